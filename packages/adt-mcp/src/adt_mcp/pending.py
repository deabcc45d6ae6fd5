"""Changes that wait for a person's decision on the admin page."""

import hashlib
from datetime import UTC, datetime, timedelta

from attrs import define, field

from adt_core import Decision, Proposal
from adt_core.errors import InvalidInput

LIFETIME = timedelta(hours=1)
_PER_CALLER = 50


@define
class PendingReview:
    """With a `decision`, it waits for the caller to repeat the call."""

    id: str
    caller: str | None
    action: str
    proposal: Proposal
    asked: datetime = field(factory=lambda: datetime.now(UTC))
    decision: Decision | None = None


class PendingReviews:
    """A decision holds for one caller and one exact change. `url` is where a person makes it."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._reviews: dict[str, PendingReview] = {}

    def all(self) -> list[PendingReview]:
        """Oldest first."""
        self._drop_expired()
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
        self.find(review_id).decision = decision

    def take(self, caller: str | None, proposal: Proposal) -> Decision | None:
        """An acceptance counts once. A refusal stays, so that the caller cannot outvote it."""
        self._drop_expired()
        review = self._reviews.get(_id(caller, proposal))
        if not (review and review.decision):
            return None
        if review.decision.accepted:
            del self._reviews[review.id]
        return review.decision

    def withdraw(self, caller: str | None, proposal: Proposal) -> None:
        """It was decided in the caller's own client."""
        self._reviews.pop(_id(caller, proposal), None)

    def _drop_expired(self) -> None:
        expiry = datetime.now(UTC) - LIFETIME
        self._reviews = {key: r for key, r in self._reviews.items() if r.asked > expiry}


def _id(caller: str | None, proposal: Proposal) -> str:
    return hashlib.sha256(ascii((caller, proposal.token)).encode()).hexdigest()[:16]
