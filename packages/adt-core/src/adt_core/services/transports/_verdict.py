"""What the gate answers."""

from collections.abc import Iterable
from typing import Literal

from attrs import field, frozen

Status = Literal["passed", "failed", "not checked", "not tested", "not applicable"]
"""`not tested` is code without any test. `not applicable` is a check with nothing to look at."""


@frozen
class GateCheck:
    """One check of the gate. `summary` says what it looked at; `reasons` prevent a go."""

    name: str
    status: Status
    summary: str = ""
    reasons: tuple[str, ...] = ()


@frozen
class GateReport:
    """The gate's verdict: a `go` only if no check has a reason against it."""

    number: str
    checks: tuple[GateCheck, ...]
    notes: tuple[str, ...] = ()
    go: bool = field(init=False)

    @go.default
    def _go(self) -> bool:
        return bool(self.checks) and not any(each.reasons for each in self.checks)


def check_result(
    name: str, summary: str, failures: Iterable[str], gaps: Iterable[str]
) -> GateCheck:
    """A check with what it found, and with what it could not look at. Both prevent a go."""
    failed, missing = tuple(dict.fromkeys(failures)), tuple(dict.fromkeys(gaps))
    status: Status = "failed" if failed else "not checked" if missing else "passed"
    return GateCheck(name, status, summary, failed + missing)
