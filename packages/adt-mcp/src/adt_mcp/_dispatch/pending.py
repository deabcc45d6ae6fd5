"""Changes that wait for a person's decision, and the decisions that were made."""

import hashlib
from datetime import UTC, datetime, timedelta

from attrs import define, field

from adt_core import Decision, Proposal, ReviewItem
from adt_core.errors import InvalidInput

_LIFETIME = timedelta(hours=1)
_PER_CALLER = 50
_REMEMBERED = 2000
"""How many declined or annotated items are remembered for each caller."""


@define
class PendingReview:
    """A change that awaits a person's decision or, once it has one, the repeated call."""

    id: str
    caller: str | None
    action: str
    proposal: Proposal
    asked: datetime = field(factory=lambda: datetime.now(UTC))
    expires: datetime = field(factory=lambda: datetime.now(UTC) + _LIFETIME)
    decision: Decision | None = None
    is_running: bool = False
    """Whether a call is applying the decision now."""
    failure: str = ""
    """Why the last call that tried to apply the decision changed nothing."""


class PendingReviews:
    """The open reviews of all callers. `url` is the admin page on which a person decides them.

    A decision holds for one caller and one exact change.
    """

    def __init__(self, url: str = "") -> None:
        self.url = url
        self._reviews: dict[str, PendingReview] = {}
        self._remembered: dict[str | None, dict[str, tuple[bool, str]]] = {}

    def all(self) -> list[PendingReview]:
        """The reviews that have not expired, oldest first."""
        now = datetime.now(UTC)
        self._reviews = {k: r for k, r in self._reviews.items() if r.expires > now or r.is_running}
        return list(self._reviews.values())

    def find(self, review_id: str) -> PendingReview:
        for review in self.all():
            if review.id == review_id:
                return review
        raise InvalidInput("This review is no longer open: it was applied, or it has expired.")

    def submit(self, caller: str | None, action: str, proposal: Proposal) -> PendingReview:
        for old in [review for review in self.all() if review.caller == caller][: 1 - _PER_CALLER]:
            del self._reviews[old.id]
        review = PendingReview(_id(caller, proposal), caller, action, proposal)
        return self._reviews.setdefault(review.id, review)

    def decide(self, review_id: str, decision: Decision) -> None:
        review = self.find(review_id)
        if review.is_running:
            raise InvalidInput("The agent is applying your earlier decision, so this one is lost.")
        review.decision, review.failure = decision, ""
        review.expires = datetime.now(UTC) + _LIFETIME
        self.remember(review.caller, review.proposal, decision)

    def take(self, caller: str | None, proposal: Proposal) -> PendingReview | None:
        """The decided review of this change. An acceptance is reserved until `settle`.

        A refusal is kept, so that the caller cannot override it with an answer of its own.
        """
        review = {review.id: review for review in self.all()}.get(_id(caller, proposal))
        if not (review and review.decision):
            return None
        if review.is_running:
            raise InvalidInput("Another call is applying this change. Wait for its answer.")
        review.is_running = bool(review.decision.accepted)
        return review

    def settle(self, review: PendingReview, failure: str = "") -> None:
        """Use up an acceptance, or release it if its call changed nothing because of `failure`."""
        if review.is_running:
            review.is_running, review.failure = False, failure
            if not failure:
                self._reviews.pop(review.id, None)

    def withdraw(self, caller: str | None, proposal: Proposal) -> None:
        """Remove a review that was decided in the caller's own client."""
        self._reviews.pop(_id(caller, proposal), None)

    def remember(self, caller: str | None, proposal: Proposal, decision: Decision) -> None:
        """Keep what a person declined or noted, for when the same item is proposed again."""
        remembered = self._remembered.get(caller, {})
        for item in proposal.items:
            key, note = _content(proposal, item), decision.notes.get(item.number, "")
            remembered.pop(key, None)
            if note or item.number not in decision.accepted:
                remembered[key] = item.number not in decision.accepted, note
        self._remembered[caller] = dict(list(remembered.items())[-_REMEMBERED:])

    def suggestion(self, caller: str | None, proposal: Proposal) -> Decision:
        """The preset of a review form: harmless items are accepted, unless declined before."""
        remembered, accepted, notes = self._remembered.get(caller, {}), set(), {}
        for item in proposal.items:
            was_declined, note = remembered.get(_content(proposal, item), (False, ""))
            if item.kind in {"create", "update"} and not (item.destructive or was_declined):
                accepted.add(item.number)
            if note:
                notes[item.number] = note
        return Decision(accepted, notes)


def _id(caller: str | None, proposal: Proposal) -> str:
    return _digest(caller, proposal.token)


def _content(proposal: Proposal, item: ReviewItem) -> str:
    """A key for an item that ignores its number, its line numbers and its context lines."""
    changed = [line for line in item.diff.split("\n") if line.startswith(("+", "-"))]
    return _digest(proposal.system, item.kind, item.subject, changed)


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
