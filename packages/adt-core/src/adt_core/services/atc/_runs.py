"""Running ATC to its end, and comparing its result with the objects that were sent."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from functools import partial

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import lookup
from adt_core._repository.positions import line_finders
from adt_core._util import progress
from adt_core._util.notes import noting
from adt_core._util.wording import listed
from adt_core.errors import AdtError, SapError, TimedOut
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, locate
from adt_core.ops import atc
from adt_core.ops.activation import inactive_objects
from adt_core.ops.atc import AtcFinding, Key, RunInfos, Worklist
from adt_core.services.atc._report import AtcReport
from adt_core.wire.operation import Operation

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
_QUIET = 10.0
"""Seconds without a change after which a worklist that lacks counted findings has settled."""
_QUIET_WHEN_COUNTED = 0.5


async def run(
    ctx: ServiceContext,
    settings: AtcReport,
    named: Sequence[ObjectRef],
    *,
    background: bool,
    exempted: bool = False,
) -> AtcReport:
    """Fill in a report that so far has only its settings. `exempted` findings can be included."""
    check = partial(_check, ctx, settings.variant, background=background, exempted=exempted)
    refs = list(dict.fromkeys(ref.container or ref for ref in named))
    if not refs:
        return evolve(settings, problems=(f"There is nothing to check in {settings.scope}.",))
    notes = [f"{ref} is checked with all of {ref.container}." for ref in named if ref.container]
    notes += await _draft_notes(ctx, refs)
    progress.report(f"Checking {settings.scope} with {settings.variant}")
    result = await check(refs)
    rest = _unlisted(refs, result)
    if result.findings and rest and not result.infos.failures:
        # Beside objects with findings, SAP leaves clean ones out. On their own it lists them.
        progress.report(f"Checking the {len(rest)} object(s) that SAP did not list")
        result += await check(rest)
        rest = _unlisted(rest, result)
    problems = [*settings.problems, *(f"Tool failure: {text}" for text in result.infos.failures)]
    if not result.is_complete:
        problems.append("SAP marks its result as incomplete.")
    without_code = [ref for ref in rest if ref.type.content is not types.Content.ABAP]
    if unreported := await _existing(ctx, without_code):
        notes.append(
            f"SAP reports nothing on {listed(map(str, unreported))}."
            " That is usual where the variant has no check for a type."
        )
    return evolve(
        settings,
        findings=tuple(sorted(await _with_source_lines(ctx, result.findings), key=_order)),
        checked=tuple(" ".join(each) for each in dict.fromkeys(result.objects)),
        unchecked=tuple(ref for ref in rest if ref not in unreported),
        unreported=tuple(unreported),
        problems=tuple(dict.fromkeys(problems)),
        notes=tuple(dict.fromkeys([*settings.notes, *notes, *result.infos.remarks])),
    )


async def _check(
    ctx: ServiceContext,
    variant: str,
    refs: Sequence[ObjectRef],
    *,
    background: bool,
    exempted: bool,
) -> Worklist:
    """One run's final worklist, with what the run itself reported."""
    key = await ctx.executor.run(atc.create_worklist(variant))
    with noting("The ATC run may still be going on, and was not started again.", if_in_doubt=True):
        started = await ctx.executor.run(atc.run(key, map(_uri, refs), background=background))
    read = atc.worklist(key, exempted=exempted)
    if started.run_id:
        infos = await _await_end(ctx, started.run_id)
        worklist = await ctx.executor.run(read)
    else:
        infos = started.infos
        worklist = await _settled(ctx, read, infos, refs)
    return evolve(worklist, infos=infos + worklist.infos)


def _uri(ref: ObjectRef) -> str:
    """The URI to send. 7.50 cannot map that of a table, but every release takes ATC's own form."""
    is_unmapped = ref.type.shapes_tables and ref.type.is_dictionary
    return atc.object_uri(key_of(ref)) if is_unmapped else ref.uri


async def _existing(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> list[ObjectRef]:
    """Those that exist. ATC is as silent on a missing object as on one without a check."""
    found = await lookup.named(ctx, (ref.name for ref in refs))
    return [
        ref
        for ref in refs
        if not isinstance(hits := found[ref.name], AdtError)
        and any(hit.type[:4] == ref.type.code[:4] for hit in hits)
    ]


def key_of(ref: ObjectRef) -> Key:
    """The name under which a worklist has the object."""
    whole = ref.container or ref
    return whole.type.directory_type, whole.name


def _order(finding: AtcFinding) -> tuple[int, str, str, int]:
    source = finding.ref.label(finding.part) if finding.ref else ""
    return finding.priority, finding.object_name, source, finding.line or 0


async def _draft_notes(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> list[str]:
    """Name the objects with drafts, so that the verdict is not taken for one on the draft."""
    try:
        drafts = await ctx.executor.run(inactive_objects())
    except SapError as error:
        return [f"It is unknown whether these objects have drafts: {error.message}"]
    wanted = set(map(key_of, refs))
    names = listed(str(x.ref) for x in drafts if x.ref and key_of(x.ref) in wanted)
    return [f"ATC checks active versions. Activate your draft of {names} first."] if names else []


async def _polls(ctx: ServiceContext) -> AsyncIterator[float]:
    """Yield the seconds that have passed, at growing intervals, until `slow_timeout`."""
    clock, pause = asyncio.get_running_loop().time, _FIRST_PAUSE
    start = clock()
    while (passed := clock() - start) < ctx.config.slow_timeout:
        yield passed
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def _not_ended(ctx: ServiceContext, state: str) -> TimedOut:
    return TimedOut(
        f"The ATC run has not ended after {ctx.config.slow_timeout:g} s. {state}.",
        hint="It goes on in SAP. Check fewer objects, or raise slow_timeout.",
    )


async def _await_end(ctx: ServiceContext, run_id: str) -> RunInfos:
    """Poll the run. A worklist that is read too early is empty or partial, and looks complete."""
    text = ""
    async for _ in _polls(ctx):
        status = await ctx.executor.run(atc.run_status(run_id))
        if status.state == "failed":
            return RunInfos(failures=(f"the run did not finish ({status.text})",))
        if status.state == "finished":
            return status.infos
        progress.report(f"ATC: {(text := status.text)}")
    raise _not_ended(ctx, f"SAP says of run {run_id}: {text}")


async def _settled(
    ctx: ServiceContext, read: Operation[Worklist], infos: RunInfos, refs: Sequence[ObjectRef]
) -> Worklist:
    """Read the worklist of a run that has no status, until it is full or has stopped growing.

    Statistics that it meets are a sign of its end. Those that it misses prove nothing.
    """
    last, changed = None, 0.0
    async for passed in _polls(ctx):
        worklist = await ctx.executor.run(read)
        found = Counter(finding.priority for finding in worklist.findings)
        is_counted = infos.statistics is not None and infos.statistics <= found
        if is_counted and not _unlisted(refs, worklist):
            return worklist
        if worklist != last:
            last, changed = worklist, passed
        elif passed - changed >= (_QUIET_WHEN_COUNTED if is_counted else _QUIET):
            return worklist
        progress.report(f"ATC: {len(worklist.findings)} finding(s) so far")
    raise _not_ended(ctx, "Its worklist has not settled")


def _unlisted(refs: Sequence[ObjectRef], worklist: Worklist) -> tuple[ObjectRef, ...]:
    """The objects that the worklist does not mention."""
    seen = {*worklist.objects, *(key_of(each.ref) for each in worklist.findings if each.ref)}
    return tuple(ref for ref in refs if key_of(ref) not in seen)


async def _with_source_lines(
    ctx: ServiceContext, findings: Sequence[AtcFinding]
) -> list[AtcFinding]:
    """Give the findings whose position counts from a method their line in the whole source."""
    finder = await line_finders(ctx, (each.uri for each in findings))

    def place(finding: AtcFinding) -> AtcFinding:
        line = finder(finding.uri).line(finding.uri)
        if not line:
            return finding
        return evolve(finding, line=line, column=(locate(finding.uri).column or 0) + 1)

    return list(map(place, findings))
