"""The result of a comparison."""

from collections import Counter
from typing import Literal

from attrs import frozen

Status = Literal["different", "only_a", "only_b", "not_compared", "on_neither", "same"]


@frozen
class PartDiff:
    """One source, include or group member that differs. The diff leads from A to B."""

    name: str
    diff: str
    added: int
    removed: int


@frozen
class ObjectDiff:
    """One object. With `problems`, there may be more differences than `parts` shows."""

    name: str
    status: Status
    parts: tuple[PartDiff, ...] = ()
    problems: tuple[str, ...] = ()
    note: str = ""


@frozen
class Comparison:
    """`a` and `b` name the two systems or versions."""

    subject: str
    a: str
    b: str
    objects: tuple[ObjectDiff, ...]
    notes: tuple[str, ...] = ()

    @property
    def totals(self) -> dict[Status, int]:
        return dict(Counter(each.status for each in self.objects))

    @property
    def added(self) -> int:
        return sum(part.added for each in self.objects for part in each.parts)

    @property
    def removed(self) -> int:
        return sum(part.removed for each in self.objects for part in each.parts)

    @property
    def is_complete(self) -> bool:
        return not any(each.problems for each in self.objects)

    @property
    def is_same(self) -> bool:
        """Everything was compared, and nothing differs."""
        return self.is_complete and self.totals.keys() <= {"same", "on_neither"}
