"""Go or no-go for a request. Nothing here changes or releases it."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.scope import MAX_NAMED
from adt_core._util import progress
from adt_core._util.spelling import spelled
from adt_core._util.tasks import gather
from adt_core._util.wording import listed
from adt_core.errors import AdtError, InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops import checks
from adt_core.ops.search import main_programs
from adt_core.ops.transports import TransportRequest
from adt_core.ops.unit import Risk
from adt_core.services.atc import Atc, AtcFinding
from adt_core.services.transports import _sourceless
from adt_core.services.transports._contents import Contents, inspect
from adt_core.services.transports._dependencies import dependencies
from adt_core.services.transports._landscape import QueueClient
from adt_core.services.transports._left_behind import left_behind
from adt_core.services.transports._sequence import overtaking, route
from adt_core.services.transports._verdict import GateCheck, GateReport, check_result
from adt_core.services.unit import Unit


@frozen(kw_only=True)
class Criteria:
    """How strict the checks are, and which other systems they ask."""

    variant: str | None
    fail_on: int
    risk: Risk
    allow_skipped: bool
    allow_split: bool
    require_tests: bool
    target: ServiceContext | None
    log: tuple[QueueClient, ServiceContext] | None
    """The system whose transport log shows what is imported."""


async def gate(
    ctx: ServiceContext, request: TransportRequest, number: str, rules: Criteria
) -> GateReport:
    if not 0 <= rules.fail_on <= 4:
        raise InvalidInput(
            f"{spelled('atc.run.fail_on')} is a priority from 1 to 4, or 0 for none,"
            f" not {rules.fail_on}."
        )
    progress.report(f"Looking at the objects of {number}")
    holder = request.task(number) or request
    try:
        contents = await inspect(ctx.at_once(), request, number)
        others = await _sourceless.judge(ctx, holder.entries, contents)
    except AdtError as error:
        return GateReport(number, (check_result("objects", "", (), [str(error)]),))
    left_out = [f"Left out {each}." for each in others.skipped.values()]
    gaps = [] if rules.allow_skipped else list(left_out)
    if gaps:
        gaps.append(
            f"Check these in another way; {spelled('transports.gate.allow_skipped')} then lets"
            " them pass."
        )
    if not (contents.refs or others.judged):
        nothing = [f"{number} holds no object that can be checked.", *left_out]
        return GateReport(number, (check_result("objects", "", (), nothing),))
    notes = others.notes(has_target=bool(rules.target)) + (left_out if rules.allow_skipped else [])
    if not holder.is_modifiable:
        notes.append(f"{number} is no longer modifiable. Its objects were checked as they are now.")
    steps: dict[str, Callable[[str], Awaitable[GateCheck]]] = {
        "route": partial(route, ctx, request, contents),
        "dependencies": partial(
            dependencies, ctx.at_once(), request, contents, others, target=rules.target
        ),
        "left behind": partial(left_behind, ctx, request, contents, allow_split=rules.allow_split),
        "overtaking": partial(overtaking, ctx, request, contents, rules.log),
        "syntax": partial(_syntax, ctx, contents.refs),
        "ATC": partial(_atc, ctx, contents, number, rules),
        "unit tests": partial(_unit, ctx, contents.refs, number, rules),
    }
    count = len(contents.refs) + others.judged
    found = (
        check_result("objects", f"{count} to check", others.failures, gaps),
        check_result("inactive objects", "", contents.inactive, ()),
        *await gather(_attempt(*each) for each in steps.items()),
    )
    return GateReport(number, found, tuple(notes))


async def _attempt(name: str, check: Callable[[str], Awaitable[GateCheck]]) -> GateCheck:
    try:
        found = await check(name)
    except AdtError as error:
        found = check_result(name, "", (), [str(error)])
    progress.report(f"Gate: {name} {found.status}")
    return found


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
    return check_result(name, f"{len(sources)} source(s)", failures, gaps)


async def _atc(
    ctx: ServiceContext, contents: Contents, number: str, rules: Criteria, name: str
) -> GateCheck:
    if not contents.refs:
        return GateCheck(name, "not applicable", "no object has source")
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
    has_source = any(ref.type.content is not types.Content.DOCUMENT for ref in contents.refs)
    if unconfirmed and not (has_source or report.gaps or failures):
        return GateCheck(name, "not applicable", summary)
    return check_result(name, summary, failures, report.gaps or unconfirmed)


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
    return check_result(name, counts, lines["failed"], gaps)
