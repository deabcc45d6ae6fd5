"""Clean Core levels, and the figures that follow from them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, Self

from attrs import field, frozen

from adt_core.objects.refs import ObjectRef
from adt_core.ops.atc import AtcFinding

Level = Literal["A", "B", "C", "D"]
LEVELS: tuple[Level, ...] = ("A", "B", "C", "D")

_LEVEL_OF_PRIORITY: dict[int, Level] = {1: "D", 2: "C"}
_DEBT_OF_PRIORITY = {1: 10, 2: 5}


def level_of(finding: AtcFinding) -> Level:
    """Tell which level a finding stands for.

    Args:
        finding: A finding of a Clean Core variant. The priorities of other checks are no levels.

    Returns:
        D for priority 1, C for priority 2, and else B.

    """
    return _LEVEL_OF_PRIORITY.get(finding.priority, "B")


def debt_of(findings: Iterable[AtcFinding]) -> int:
    """10 for an error, 5 for a warning, 1 for information."""
    return sum(_DEBT_OF_PRIORITY.get(finding.priority, 1) for finding in findings)


def without_duplicates(findings: Iterable[AtcFinding]) -> tuple[AtcFinding, ...]:
    """ATC repeats a finding in an include for each program that has it. Keep those of the first."""
    owners: dict[object, tuple[str, str]] = {}

    def is_first(each: AtcFinding) -> bool:
        place = (each.ref, each.part, each.line) if each.ref and each.line else each.uri
        owner = each.object_type, each.object_name
        return not place or owners.setdefault((place, each.check_id, each.message), owner) == owner

    return tuple(filter(is_first, findings))


@frozen(kw_only=True)
class ApiUse:
    """An object of SAP or of a partner that the source names."""

    type: str
    name: str
    state: str | None
    """SAP's word for its release state, such as `DEPRECATED`. None if SAP did not tell."""
    is_released: bool = False
    """For ABAP Cloud. A release for key users only does not count."""
    successors: tuple[str, ...] = ()
    """The objects that SAP names as replacements."""
    is_written: bool = False
    """A table that the source changes with ABAP SQL."""


@frozen(kw_only=True)
class Grade:
    """The Clean Core level of one object. Level A needs evidence: no findings is not enough."""

    ref: ObjectRef
    package: str
    findings: tuple[AtcFinding, ...] = ()
    uses: tuple[ApiUse, ...] = ()
    """The objects of SAP and of partners that its source names."""
    atc_gaps: tuple[str, ...] = ()
    """Why findings may be missing."""
    source_gaps: tuple[str, ...] = ()
    """Why the uses and their states may not be the whole truth."""
    at_best: Level = field(init=False)
    """The best level that the evidence leaves possible, even where `level` is None."""
    level: Level | None = field(init=False)
    """None if the object is not graded. `gaps` then says why."""
    debt: int = field(init=False)
    """10 for each error, 5 for each warning, 1 for each information."""

    @at_best.default
    def _at_best(self) -> Level:
        if any(use.is_written for use in self.uses):
            return "D"
        return max(map(level_of, self.findings), default="B" if self.unreleased else "A")

    @level.default
    def _level(self) -> Level | None:
        if self.at_best == "D":  # Nothing that is missing could make it worse.
            return "D"
        if self.atc_gaps:
            return None
        if self.findings:  # Only ATC can tell a classic API from an internal one.
            return self.at_best
        if self.unreleased:
            return "C"
        return None if self.gaps else "A"

    @debt.default
    def _debt(self) -> int:
        return debt_of(self.findings)

    @property
    def unreleased(self) -> tuple[ApiUse, ...]:
        """The uses that SAP says are not released for ABAP Cloud."""
        return tuple(use for use in self.uses if use.state and not use.is_released)

    @property
    def gaps(self) -> tuple[str, ...]:
        """Everything that is not known about it, one sentence each."""
        unknown = [use.name for use in self.uses if not use.state]
        states = [f"SAP gives no release state for {', '.join(unknown)}."] if unknown else []
        return (*self.atc_gaps, *self.source_gaps, *states)


@frozen(kw_only=True)
class Figures:
    """The share and the technical debt of some objects."""

    total: int
    """The number of objects, with those that were left out."""
    counts: dict[Level, int]
    not_graded: int
    share: dict[Level, float]
    """Per cent of `total`, so that leaving objects out never improves it."""
    debt: int
    """The sum of their debts, in which a finding in a shared include counts once."""
    debt_is_complete: bool
    """If not, ATC did not cover all objects, and the true score may be higher."""

    @classmethod
    def of(cls, grades: Sequence[Grade], left_out: int = 0) -> Self:
        total, seen = len(grades) + left_out, Counter(grade.level for grade in grades)
        return cls(
            total=total,
            counts={level: seen[level] for level in LEVELS},
            not_graded=seen[None] + left_out,
            share={level: 100 * seen[level] / (total or 1) for level in LEVELS},
            debt=debt_of(without_duplicates(_all_findings(grades))),
            debt_is_complete=not left_out and not any(grade.atc_gaps for grade in grades),
        )


def _all_findings(grades: Sequence[Grade]) -> Iterable[AtcFinding]:
    """A program and its include can hold the very same finding."""
    return {id(each): each for grade in grades for each in grade.findings}.values()


@frozen
class LeftOutObject:
    """An object that was not looked at."""

    name: str
    package: str
    reason: str


@frozen(kw_only=True)
class CleanCoreReport:
    """The result of a Clean Core grading."""

    scope: str
    """What was graded, such as `package ZSHOP`."""
    variant: str | None
    """None if SAP confirms no Clean Core variant, so that ATC did not run."""
    grades: tuple[Grade, ...]
    """The worst first."""
    left_out: tuple[LeftOutObject, ...] = ()
    allow_skipped: bool = False
    problems: tuple[str, ...] = ()
    """The gaps that all objects share."""
    notes: tuple[str, ...] = ()
    figures: Figures = field(init=False)
    """For the whole scope."""
    packages: dict[str, Figures] = field(init=False)
    """Each package without those below it, the highest debt first."""

    @figures.default
    def _figures(self) -> Figures:
        return Figures.of(self.grades, len(self.left_out))

    @packages.default
    def _packages(self) -> dict[str, Figures]:
        left_out = Counter(each.package for each in self.left_out)
        grades: dict[str, list[Grade]] = {name: [] for name in left_out}
        for grade in self.grades:
            grades.setdefault(grade.package, []).append(grade)
        found = {name: Figures.of(own, left_out[name]) for name, own in grades.items() if name}
        return dict(sorted(found.items(), key=lambda item: (-item[1].debt, item[0])))

    @property
    def ok(self) -> bool:
        """Every object has a level, whichever it is."""
        all_graded = bool(self.grades) and all(grade.level for grade in self.grades)
        return all_graded and (self.allow_skipped or not self.left_out)
