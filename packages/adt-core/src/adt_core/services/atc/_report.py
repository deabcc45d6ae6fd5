"""The result of an ATC run, and its verdict."""

from collections import Counter
from typing import Literal

from attrs import field, frozen

from adt_core._repository.scope import Skipped
from adt_core.objects.refs import ObjectRef
from adt_core.ops.atc import AtcFinding

Verdict = Literal["clean", "passed", "failed", "incomplete"]


@frozen(kw_only=True)
class AtcReport:
    """The result of an ATC run."""

    scope: str
    """What was checked, such as `CLAS ZCL_ORDER` or `package ZSHOP`."""
    variant: str
    is_system_variant: bool
    fail_on: int
    """Findings of this priority and graver ones fail the run. With 0, none does."""
    findings: tuple[AtcFinding, ...] = ()
    """All of them, the gravest first."""
    checked: tuple[str, ...] = ()
    """The objects that SAP confirms, such as `CLAS ZCL_ORDER`."""
    unchecked: tuple[ObjectRef, ...] = ()
    """Sent to SAP, but missing from its result."""
    unreported: tuple[ObjectRef, ...] = ()
    """Likewise missing, but they exist and hold no ABAP. Most variants have no check for them."""
    skipped: tuple[Skipped, ...] = ()
    """In the package or transport, but never sent."""
    allow_skipped: bool = False
    problems: tuple[str, ...] = ()
    """Other reasons why findings may be missing."""
    notes: tuple[str, ...] = ()
    verdict: Verdict = field(init=False)
    """`failed` by a finding, else `incomplete` by a gap, else `passed` or `clean`."""

    @verdict.default
    def _verdict(self) -> Verdict:
        if any(map(self.fails, self.findings)):
            return "failed"
        if self.gaps or not self.checked:
            return "incomplete"
        return "passed" if self.findings or self.skipped or self.unreported else "clean"

    @property
    def ok(self) -> bool:
        """Whether the verdict is `clean` or `passed`."""
        return self.verdict in {"clean", "passed"}

    @property
    def counts(self) -> dict[int, int]:
        """The number of findings by priority."""
        return dict(sorted(Counter(finding.priority for finding in self.findings).items()))

    @property
    def gaps(self) -> tuple[str, ...]:
        """Everything that makes the run incomplete, one sentence each."""
        return (
            *self.problems,
            *(f"{ref} was not checked: SAP's result does not list it." for ref in self.unchecked),
            *(f"Left out {each}." for each in self.skipped if not self.allow_skipped),
        )

    def fails(self, finding: AtcFinding) -> bool:
        """Whether the finding fails the run, by `fail_on`."""
        return finding.priority <= self.fail_on
