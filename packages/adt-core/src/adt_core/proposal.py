"""What a reviewer is shown, and what it answers."""

from collections.abc import Awaitable, Callable, Collection, Mapping

from attrs import field, frozen


@frozen
class ReviewItem:
    """One hunk of an update, or a whole change such as a deletion. `kind` is a verb."""

    number: int
    kind: str
    subject: str
    diff: str

    def __str__(self) -> str:
        return f"{self.number}. {self.kind} {self.subject}."


@frozen
class Proposal:
    """`token` is the same exactly as long as the change and the text under it are."""

    system: str
    items: tuple[ReviewItem, ...]
    token: str


@frozen
class Decision:
    """The numbers of the accepted items, and notes on any item for whoever made the change."""

    accepted: Collection[int] = ()
    notes: Mapping[int, str] = field(factory=dict)


Reviewer = Callable[[Proposal], Awaitable[Decision]]
