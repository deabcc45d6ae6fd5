"""Getting a person's decision on a change, with or without a client that can ask for one.

A call that needs a review stops before it locks anything. With the answer, it runs again from the
start, and goes through only if it arrives at the very same change.
"""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from adt_core import Decision, Proposal
from adt_core.errors import Refused
from adt_mcp.render import shortened
from adt_mcp.reply import Reply

_DIFF_LINES = 60


@frozen
class Answer:
    """A decision, and the token of the proposal that it is about."""

    token: str
    decision: Decision
    is_human: bool
    """False if the model passed it as arguments."""


class ReviewNeeded(Exception):
    """Not an AdtError, so that no workflow mistakes it for a failed step."""

    def __init__(self, proposal: Proposal, *, is_outdated: bool, only_human: bool) -> None:
        self.proposal = proposal
        self.is_outdated = is_outdated
        self.only_human = only_human

    def reply(self, page: str | None = None) -> Reply:
        """For a model whose client cannot ask. A person can also decide on the admin's `page`."""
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


def decide(proposal: Proposal, answer: Answer | None, *, only_human: bool) -> Decision:
    if answer and answer.token == proposal.token and (answer.is_human or not only_human):
        return answer.decision
    raise ReviewNeeded(proposal, is_outdated=answer is not None, only_human=only_human)


def describe(proposal: Proposal) -> str:
    """What is to be written is shown whole. Of what is to be deleted, the start is enough."""
    sections = [f"On system {proposal.system}:"]
    for item in proposal.items:
        lines = shortened(item.diff, _DIFF_LINES if item.kind == "delete" else None)
        sections.append("\n".join([str(item), *lines]).rstrip())
    return "\n\n".join(sections)


def form(proposal: Proposal) -> dict[str, Any]:
    """The schema of an elicitation form. Only what can be undone freely is ticked beforehand."""
    properties: dict[str, Any] = {}
    for item in proposal.items:
        accept = {
            "type": "boolean",
            "title": f"Accept {item}",
            "default": item.kind in {"create", "update"},
        }
        properties[f"accept_{item.number}"] = accept
        properties[f"note_{item.number}"] = {"type": "string", "title": f"Note on {item.number}"}
    required = [name for name in properties if name.startswith("accept_")]
    return {"type": "object", "properties": properties, "required": required}


def from_form(token: str, content: Mapping[str, object] | None) -> Answer:
    """`content` is None if the form was dismissed. Only an explicit yes accepts."""
    fields = [(*name.partition("_")[::2], value) for name, value in (content or {}).items()]
    numbered = [(kind, int(number), value) for kind, number, value in fields if number.isdecimal()]
    decision = Decision(
        {number for kind, number, value in numbered if kind == "accept" and value is True},
        {number: str(value) for kind, number, value in numbered if kind == "note" and value},
    )
    return Answer(token, decision, is_human=True)
