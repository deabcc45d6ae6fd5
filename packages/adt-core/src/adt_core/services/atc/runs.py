"""One ATC run: started once, seen to its end, and compared with what was asked for."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from attrs import evolve

from adt_core import progress
from adt_core.errors import AdtError, SapError, TimedOut
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, locate
from adt_core.ops import atc
from adt_core.ops.activation import inactive_objects
from adt_core.ops.atc import Finding, Infos, Key, Worklist
from adt_core.services.atc.report import AtcReport
from adt_core.services.base import Link
from adt_core.services.navigation.positions import placers

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
_NAMED_DRAFTS = 10
_BACKGROUND = "SAP ran this in the background, where it may not report checks that failed to run."


async def run(
    link: Link, blank: AtcReport, named: Sequence[ObjectRef], *, background: bool
) -> AtcReport:
    """Fill in a report that so far has only its settings."""
    refs = list(dict.fromkeys(ref.container or ref for ref in named))
    if not refs:
        return evolve(blank, problems=(f"There is nothing to check in {blank.scope}.",))
    notes = [f"{ref} is checked with all of {ref.container}." for ref in named if ref.container]
    notes += await _draft_notes(link, refs)
    key = await link.executor.run(atc.create_worklist(blank.variant))
    progress.report(f"Checking {blank.scope} with {blank.variant}")
    try:
        started = await link.executor.run(
            atc.run(key, (ref.uri for ref in refs), background=background)
        )
    except AdtError as error:
        if error.leaves_doubt:
            error.add_note(
                "The ATC run may still be going on, and was not started again."
                " With `background`, a long run needs no long request."
            )
        raise
    infos = await _await_end(link, started.run_id) if started.run_id else started.infos
    worklist = await link.executor.run(atc.worklist(key))
    findings = await _placed(link, worklist.findings)
    seen = {*worklist.objects, *(key_of(each.ref) for each in findings if each.ref)}
    problems = [*blank.problems]
    problems += [f"Tool failure: {text}" for text in (*infos.failures, *worklist.infos.failures)]
    if not worklist.is_complete:
        problems.append("SAP marks its result as incomplete.")
    problems += _missing_findings(infos, worklist, blank.fail_on)
    notes += [*infos.remarks, *worklist.infos.remarks, *([_BACKGROUND] if started.run_id else [])]
    return evolve(
        blank,
        findings=tuple(sorted(findings, key=_order)),
        checked=tuple(" ".join(each) for each in dict.fromkeys(worklist.objects)),
        unchecked=tuple(ref for ref in refs if key_of(ref) not in seen),
        problems=tuple(dict.fromkeys(problems)),
        notes=tuple(dict.fromkeys([*blank.notes, *notes])),
    )


def key_of(ref: ObjectRef) -> Key:
    """The name under which a worklist has the object."""
    whole = ref.container or ref
    return "PROG" if whole.type is types.INCLUDE else whole.type.name, whole.name


def _order(finding: Finding) -> tuple[int, str, str, int]:
    source = finding.ref.label(finding.part) if finding.ref else ""
    return finding.priority, finding.object_name, source, finding.line or 0


async def _draft_notes(link: Link, refs: Sequence[ObjectRef]) -> list[str]:
    """Whoever has just saved a change would take the verdict for one on that change."""
    try:
        drafts = await link.executor.run(inactive_objects())
    except SapError as error:
        return [f"It is unknown whether these objects have drafts: {error.message}"]
    wanted = set(map(key_of, refs))
    names = sorted({str(x.ref) for x in drafts if x.ref and key_of(x.ref) in wanted})
    more = f" and {len(names) - _NAMED_DRAFTS} more" if len(names) > _NAMED_DRAFTS else ""
    listed = ", ".join(names[:_NAMED_DRAFTS]) + more
    return [f"ATC checks active versions. Activate your draft of {listed} first."] if names else []


async def _await_end(link: Link, run_id: str) -> Infos:
    """A worklist that is read too early is empty, and looks complete."""
    clock, pause = asyncio.get_running_loop().time, _FIRST_PAUSE
    deadline = clock() + link.config.slow_timeout
    while (status := await link.executor.run(atc.run_status(run_id))).state == "running":
        if clock() >= deadline:
            raise TimedOut(
                f"The ATC run {run_id} has not ended after {link.config.slow_timeout:g} s."
                f" SAP says: {status.text}.",
                hint="It goes on in SAP. Check fewer objects, or raise slow_timeout.",
            )
        progress.report(f"ATC: {status.text}")
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    if status.state == "failed":
        return Infos(failures=(f"the run did not finish ({status.text})",))
    return status.infos


def _missing_findings(infos: Infos, worklist: Worklist, fail_on: int) -> list[str]:
    """SAP's count can be off by one. That is let pass unless it would change the verdict."""
    listed = Counter(finding.priority for finding in worklist.findings)
    missing = (infos.statistics or Counter()) - listed
    decides = any(x <= fail_on for x in missing) and not any(x <= fail_on for x in listed)
    if missing.total() > 1 or decides or (missing and not listed):
        return [f"SAP counted {missing.total()} more finding(s) than its result lists."]
    return []


async def _placed(link: Link, findings: Sequence[Finding]) -> list[Finding]:
    """Give the findings whose position counts from a method their line in the whole source."""
    placer = await placers(link, (each.uri for each in findings))

    def place(finding: Finding) -> Finding:
        line = placer(finding.uri).line(finding.uri)
        if not line:
            return finding
        return evolve(finding, line=line, column=(locate(finding.uri).column or 0) + 1)

    return list(map(place, findings))
