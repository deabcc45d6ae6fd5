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
    """How many lines the diff adds."""
    removed: int


@frozen
class ObjectDiff:
    """One object. With `problems`, there may be more differences than `parts` shows."""

    name: str
    """With its type, such as `CLAS ZCL_ORDER`."""
    status: Status
    """`only_a` and `only_b` say which side has it. `not_compared` comes with `problems`."""
    parts: tuple[PartDiff, ...] = ()
    problems: tuple[str, ...] = ()
    """What could not be read or compared, and why."""
    note: str = ""


@frozen
class Comparison:
    """The differences between two systems, or between two versions."""

    subject: str
    """The object, package or transport that was compared."""
    a: str
    """The name of the system or version that the diffs lead from."""
    b: str
    """The name of the one that they lead to."""
    objects: tuple[ObjectDiff, ...]
    notes: tuple[str, ...] = ()

    @property
    def totals(self) -> dict[Status, int]:
        """How many objects have each status."""
        return dict(Counter(each.status for each in self.objects))

    @property
    def added(self) -> int:
        return sum(part.added for each in self.objects for part in each.parts)

    @property
    def removed(self) -> int:
        return sum(part.removed for each in self.objects for part in each.parts)

    @property
    def is_complete(self) -> bool:
        """No object has `problems`."""
        return not any(each.problems for each in self.objects)

    @property
    def is_same(self) -> bool:
        """Everything was compared, and nothing differs."""
        return self.is_complete and self.totals.keys() <= {"same", "on_neither"}
