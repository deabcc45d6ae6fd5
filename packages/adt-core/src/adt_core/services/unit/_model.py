"""What a run of unit tests found, and its verdict."""

from typing import Literal

from attrs import field, frozen

from adt_core.objects.refs import ObjectRef
from adt_core.ops.coverage import CoverageNode, Ratio, StatementHits
from adt_core.ops.unit import Risk, Status, UnitResult

Verdict = Literal["passed", "failed", "skipped", "no tests"]


@frozen
class LeftOutClass:
    """A test class above the risk level of the run. One that states no level is critical."""

    program: str
    test_class: str
    risk: Risk
    states_risk: bool = True
    """False if it has no RISK LEVEL addition."""

    def __str__(self) -> str:
        why = "" if self.states_risk else ", as it has no RISK LEVEL"
        return f"{self.program} {self.test_class} ({self.risk}{why})"


@frozen
class Coverage:
    """The code coverage of a run."""

    nodes: tuple[CoverageNode, ...]
    """SAP's tree, down to the procedures."""
    lines: tuple[StatementHits, ...] = ()
    """Each statement. Empty unless the run had `coverage="lines"`, and SAP gave them."""
    unmeasured: tuple[ObjectRef, ...] = ()
    """Programs that no test reached, or that have no statements. SAP counts none of theirs."""

    @property
    def statements(self) -> Ratio:
        return sum((node.statements for node in self.nodes), Ratio())

    @property
    def branches(self) -> Ratio:
        return sum((node.branches for node in self.nodes), Ratio())

    @property
    def procedures(self) -> Ratio:
        return sum((node.procedures for node in self.nodes), Ratio())

    @property
    def leaves(self) -> list[CoverageNode]:
        """The methods, forms and modules that have statements."""
        nodes = (node for top in self.nodes for node in top.walk())
        return [node for node in nodes if not node.children and node.statements.total]


@frozen(kw_only=True)
class UnitReport:
    """A finished run. One that broke off, was refused or timed out raises an error instead."""

    label: str
    """What was tested, such as `CLAS ZCL_ORDER` or `package ZSHOP`."""
    risk: Risk
    """The highest risk level that was run."""
    results: tuple[UnitResult, ...] = ()
    """Every method that ran, and every class or program that failed or was skipped as a whole."""
    left_out: tuple[LeftOutClass, ...] = ()
    unmatched: tuple[str, ...] = ()
    """The names and patterns of the filter that select no test."""
    available: tuple[str, ...] = ()
    """With `unmatched`, the tests that the source declares."""
    drafts: tuple[ObjectRef, ...] = ()
    """Objects with changes that are not active, and so were not tested."""
    unread: tuple[str, ...] = ()
    """Why sources that may declare tests could not be read. These are among the `notes` too."""
    coverage: Coverage | None = None
    """None if it was not asked for, or not measured. In that case the first note says why."""
    notes: tuple[str, ...] = ()
    verdict: Verdict = field(init=False)

    @verdict.default
    def _verdict(self) -> Verdict:
        """A test may skip itself in a passing run. Nothing else may stay untested."""
        if self.count("failed"):
            return "failed"
        if not (self.results or self.left_out or self.unread):
            return "no tests"
        not_run = any(not result.method for result in self.results)
        incomplete = not_run or self.left_out or self.unmatched or self.unread
        return "passed" if self.count("passed") and not incomplete else "skipped"

    @property
    def ok(self) -> bool:
        """Whether the verdict is `passed`."""
        return self.verdict == "passed"

    @property
    def seconds(self) -> float:
        return sum(result.seconds for result in self.results)

    def count(self, status: Status) -> int:
        """The number of results with this status."""
        return sum(result.status == status for result in self.results)
