"""What a reviewer is shown, and what it answers."""

from collections.abc import Awaitable, Callable, Collection, Mapping

from attrs import field, frozen


@frozen
class ReviewItem:
    """What is accepted or declined as one: hunks of an update, or a change such as a deletion."""

    number: int
    kind: str
    """What is done, as a verb such as `update`, `delete` or `activate`."""
    subject: str
    diff: str
    """A unified diff or, for a change that is not one of text, what it does."""
    destructive: bool = False
    loses_data: bool = False
    """It can cost the contents of a table."""

    def __str__(self) -> str:
        return f"{self.number}. {self.kind} {self.subject}."


@frozen
class Proposal:
    """A change that waits for a reviewer's decision."""

    system: str
    items: tuple[ReviewItem, ...]
    token: str
    """A digest that changes whenever anything shown here does, or a text on SAP under it."""
    details: tuple[str, ...] = ()
    """What goes with the accepted items, such as their activation, transport and description."""
    objects: tuple[str, ...] = ()
    """The type and name of each object whose text is changed."""


@frozen
class Decision:
    """The numbers of the accepted items, and notes on any item for whoever made the change."""

    accepted: Collection[int] = ()
    notes: Mapping[int, str] = field(factory=dict)
    by: str = field(default="", eq=False)
    """Who decided, for the audit log."""

    def report(self, proposal: Proposal) -> tuple[str, ...]:
        """A line for each item that is declined or has a note."""
        return tuple(
            f"{'Accepted' if item.number in self.accepted else 'Declined'} in review: {item}"
            + (f" Note: {note}" if (note := self.notes.get(item.number)) else "")
            for item in proposal.items
            if item.number not in self.accepted or self.notes.get(item.number)
        )


Reviewer = Callable[[Proposal], Awaitable[Decision]]
