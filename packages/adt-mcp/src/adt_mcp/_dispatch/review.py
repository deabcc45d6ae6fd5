"""Getting a person's decision on a change, with or without a client that can ask for one.

A call that needs a review stops before it locks anything. With the answer, it runs again from the
start, and goes through only if it arrives at the very same change.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from attrs import evolve, frozen

from adt_core import AdtError, Decision, Proposal, changes_made
from adt_core.errors import Refused
from adt_mcp._dispatch.pending import PendingReview, PendingReviews
from adt_mcp.render import shortened
from adt_mcp.reply import Reply

_DIFF_LINES = 60


@frozen
class Answer:
    """A decision, and the token of the proposal that it is about."""

    token: str
    decision: Decision
    is_human: bool
    """Whether a person gave it. False if the model passed it as arguments."""


class ReviewNeeded(Exception):
    """Stops a call whose change needs a decision.

    It is not an AdtError, so that no workflow mistakes it for a failed step.
    """

    def __init__(self, proposal: Proposal, *, is_outdated: bool, only_human: bool) -> None:
        self.proposal = proposal
        self.is_outdated = is_outdated
        self.only_human = only_human

    def reply(self, page: str | None = None) -> Reply:
        """The reply to a client that cannot ask a person.

        `page` is the review's admin page, if any.
        """
        proposal = self.proposal
        if self.only_human and page:
            text = (
                f"Nothing was changed yet: a person must accept this at {page}\n"
                f"{describe(proposal)}\nGive the user that link. When they have decided, repeat"
                " this call unchanged, which applies what they accepted."
            )
            return Reply(text, proposal, ok=False)
        if self.only_human:
            raise Refused(
                "Nothing was changed. With SAP_REVIEW=always a person must accept each change, and"
                " this client cannot ask one: it does not support MCP elicitation.",
                hint="With `adt-mcp --admin` the person can accept it in a browser.",
            )
        numbers = [item.number for item in proposal.items]
        outdated = "The token is for another change, or the text on SAP has changed. "
        text = (
            f"{outdated if self.is_outdated else ''}Nothing was changed yet: this needs the user's"
            f" confirmation.\n{describe(proposal)}\nAsk the user. Then repeat the call with"
            f" reviewToken={proposal.token} and the accepted numbers, such as accept={numbers}."
        )
        return Reply(text, proposal, ok=False)


class CallReviewer:
    """The reviewer of one call: it finds the decisions, and reports them in the reply."""

    def __init__(self, reviews: PendingReviews, caller: str | None, answer: Answer | None) -> None:
        self._reviews, self._caller, self._answer = reviews, caller, answer
        self._taken: list[PendingReview] = []
        self._report: list[str] = []

    async def decide(self, proposal: Proposal, *, only_human: bool) -> Decision:
        """The decision from the admin page, or else the one that came with the call."""
        answer = self._answer
        if (review := self._reviews.take(self._caller, proposal)) and review.decision:
            self._taken.append(review)
            decision = review.decision
        elif answer and answer.token == proposal.token and (answer.is_human or not only_human):
            decision = answer.decision
            self._reviews.withdraw(self._caller, proposal)
            if answer.is_human:
                self._reviews.remember(self._caller, proposal, decision)
        else:
            raise ReviewNeeded(proposal, is_outdated=answer is not None, only_human=only_human)
        self._report += decision.report(proposal)
        return decision

    async def run(self, work: Callable[[], Awaitable[Reply]]) -> Reply:
        """Run `work`, and add what was declined or noted to its reply or error."""
        failure = ""
        with changes_made() as made:
            try:
                reply = await work()
                failure = "" if reply.ok else reply.text
            except AdtError as error:
                failure = str(error)
                for line in self._unreported(failure):
                    error.add_note(line)
                raise
            except ReviewNeeded:
                failure = "The call needs a further review."
                raise
            finally:
                for review in self._taken:
                    self._reviews.settle(review, "" if made else failure)
        if reply.members is not None:
            return reply.noting(*self._unreported(reply.text))
        remarks = filter(None, [reply.remark, *self._unreported(reply.text)])
        return evolve(reply, remark="\n".join(remarks))

    def _unreported(self, text: str) -> list[str]:
        return [line for line in self._report if line not in text]


def describe(proposal: Proposal) -> str:
    """A proposal as text. Diffs are complete, except those of deletions."""
    sections = ["\n".join([f"On system {proposal.system}:", *proposal.details])]
    for item in proposal.items:
        lines = shortened(item.diff, _DIFF_LINES if item.kind == "delete" else None)
        sections.append("\n".join([str(item), *lines]).rstrip())
    return "\n\n".join(sections)


def form(proposal: Proposal, suggestion: Decision) -> dict[str, Any]:
    """The schema of an elicitation form."""
    properties: dict[str, Any] = {}
    for item in proposal.items:
        number, note = item.number, suggestion.notes.get(item.number)
        properties[f"accept_{number}"] = {
            "type": "boolean",
            "title": f"Accept {item}",
            "default": number in suggestion.accepted,
        }
        preset = {"default": note} if note else {}
        properties[f"note_{number}"] = {"type": "string", "title": f"Note on {number}", **preset}
    required = [name for name in properties if name.startswith("accept_")]
    return {"type": "object", "properties": properties, "required": required}


def from_form(token: str, content: Mapping[str, object] | None) -> Answer:
    """The answer in a submitted form, or in a dismissed one (None).

    Only an explicit yes accepts.
    """
    fields = [(*name.partition("_")[::2], value) for name, value in (content or {}).items()]
    numbered = [(kind, int(number), value) for kind, number, value in fields if number.isdecimal()]
    decision = Decision(
        {number for kind, number, value in numbered if kind == "accept" and value is True},
        {number: str(value) for kind, number, value in numbered if kind == "note" and value},
        by="the user, in their client",
    )
    return Answer(token, decision, is_human=True)
