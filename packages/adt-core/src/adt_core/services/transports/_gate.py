"""Go or no-go for a request. Nothing here changes or releases it."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Literal

from attrs import field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.scope import MAX_NAMED
from adt_core._util import progress
from adt_core._util.spelling import spelled
from adt_core._util.wording import listed
from adt_core.errors import AdtError, InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops import checks
from adt_core.ops.search import main_programs
from adt_core.ops.transports import TransportRequest
from adt_core.ops.unit import Risk
from adt_core.services.atc import Atc, AtcFinding
from adt_core.services.transports._contents import Contents, inspect
from adt_core.services.unit import Unit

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
    """The gate's verdict: a `go` only if every check ran, and none has a reason against it."""

    number: str
    checks: tuple[GateCheck, ...]
    notes: tuple[str, ...] = ()
    go: bool = field(init=False)

    @go.default
    def _go(self) -> bool:
        return bool(self.checks) and not any(each.reasons for each in self.checks)


@frozen(kw_only=True)
class Criteria:
    """How strict the checks are."""

    variant: str | None
    fail_on: int
    risk: Risk
    allow_skipped: bool
    require_tests: bool


async def gate(
    ctx: ServiceContext, request: TransportRequest, number: str, rules: Criteria
) -> GateReport:
    if not 0 <= rules.fail_on <= 4:
        raise InvalidInput(
            f"{spelled('atc.run.fail_on')} is a priority from 1 to 4, or 0 for none,"
            f" not {rules.fail_on}."
        )
    progress.report(f"Looking at the objects of {number}")
    try:
        contents = await inspect(ctx, request, number)
    except AdtError as error:
        return GateReport(number, (_check_result("objects", "", (), [str(error)]),))
    left_out = [f"Left out {each}." for each in contents.skipped]
    gaps = [] if rules.allow_skipped else list(left_out)
    if gaps:
        gaps.append(
            f"Check these in another way; {spelled('transports.gate.allow_skipped')} then lets"
            " them pass."
        )
    if not contents.refs:
        nothing = [f"{number} holds no object that can be checked.", *left_out]
        return GateReport(number, (_check_result("objects", "", (), nothing),))
    notes = left_out if rules.allow_skipped else []
    if not (request.task(number) or request).is_modifiable:
        notes.append(f"{number} is no longer modifiable. Its objects were checked as they are now.")
    found = (
        _check_result("objects", f"{len(contents.refs)} to check", (), gaps),
        _check_result("inactive objects", "", contents.inactive, ()),
        await _attempt("syntax", partial(_syntax, ctx, contents.refs)),
        await _attempt("ATC", partial(_atc, ctx, contents, number, rules)),
        await _attempt("unit tests", partial(_unit, ctx, contents.refs, number, rules)),
    )
    return GateReport(number, found, tuple(notes))


def _check_result(
    name: str, summary: str, failures: Iterable[str], gaps: Iterable[str]
) -> GateCheck:
    failed, missing = tuple(dict.fromkeys(failures)), tuple(gaps)
    status: Status = "failed" if failed else "not checked" if missing else "passed"
    return GateCheck(name, status, summary, failed + missing)


async def _attempt(name: str, check: Callable[[str], Awaitable[GateCheck]]) -> GateCheck:
    progress.report(f"Gate: {name}")
    try:
        return await check(name)
    except AdtError as error:
        return _check_result(name, "", (), [str(error)])


async def _syntax(ctx: ServiceContext, refs: Sequence[ObjectRef], name: str) -> GateCheck:
    """An include is checked in each of its main programs."""
    sources = [ref for ref in refs if ref.type.content is not types.Content.DOCUMENT]
    if not sources:
        return GateCheck(name, "not applicable", "no object has source")
    lookups = {ref: main_programs(ref) for ref in sources if ref.type.needs_main_program}
    mains = await ctx.executor.batch(lookups.values())
    runs = []
    for ref in sources:
        programs = [hit.ref for hit in mains[lookups[ref]]] if ref in lookups else []
        runs += [(ref, checks.check(ref, "active", None, each)) for each in programs or [None]]
    results = await ctx.executor.batch(op for _, op in runs)
    failures, gaps = [], []
    for ref, op in runs:
        report = results.get(op)
        if isinstance(report, AdtError):
            gaps.append(f"{ref}: {report.message}")
            continue
        failures += [str(x) if x.location.ref else f"{ref}: {x}" for x in report.errors]
        if report.not_checked is not None:
            gaps.append(f"{ref}: {report.not_checked}")
    return _check_result(name, f"{len(sources)} source(s)", failures, gaps)


async def _atc(
    ctx: ServiceContext, contents: Contents, number: str, rules: Criteria, name: str
) -> GateCheck:
    named = len(contents.refs) <= MAX_NAMED  # Naming them keeps deleted objects out of the run.
    report = await Atc(ctx).run(
        contents.refs if named else (),
        transport=None if named else number,
        variant=rules.variant,
        fail_on=rules.fail_on,
        allow_skipped=True,
    )
    failures = [_finding(each) for each in report.findings if report.fails(each)]
    unconfirmed = ("SAP confirms no checked object.",) if report.verdict == "incomplete" else ()
    summary = f"variant {report.variant}, {len(report.findings)} finding(s)"
    if report.unreported:
        summary += f"; SAP reports nothing on {listed(map(str, report.unreported))}"
    return _check_result(name, summary, failures, report.gaps or unconfirmed)


def _finding(found: AtcFinding) -> str:
    where = found.ref.label(found.part) if found.ref else found.object_name
    line = f", line {found.line}" if found.line else ""
    return f"priority {found.priority}: {found.message} [{where}{line}]"


async def _unit(
    ctx: ServiceContext, refs: Sequence[ObjectRef], number: str, rules: Criteria, name: str
) -> GateCheck:
    if not any(ref.type.holds_tests for ref in refs):
        return GateCheck(name, "not applicable", "no object can hold tests")
    report = await Unit(ctx).run(transport=number, risk=rules.risk)
    if report.verdict == "no tests" and not report.unread:
        missing = f"{spelled('transports.gate.require_tests')} asks for at least one."
        reasons = (missing,) if rules.require_tests else ()
        return GateCheck(name, "not tested", "its code has no tests", reasons)
    lines = {
        status: [
            f"{x.name} {status}: {'; '.join(alert.title for alert in x.alerts)}"
            for x in report.results
            if x.status == status
        ]
        for status in ("failed", "skipped")
    }
    gaps = [f"{each} was not run: it is riskier than {rules.risk}." for each in report.left_out]
    gaps += report.unread
    if report.verdict == "skipped":
        gaps = [*gaps, *lines["skipped"]] or ["No test passed."]
    counts = f"{report.count('passed')} of {len(report.results)} passed"
    return _check_result(name, counts, lines["failed"], gaps)
