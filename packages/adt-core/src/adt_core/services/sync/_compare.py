"""The actions that only look at SAP: status, check and accept_sap."""

from collections.abc import Sequence

from attrs import evolve

from adt_core._util import progress
from adt_core._write.checks import prechecks
from adt_core._write.merge.ancestry import lost_lines
from adt_core.abap.merge import hunks
from adt_core.abap.text import source_hash
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.ops import checks
from adt_core.ops.checks import CheckReport
from adt_core.services.sync._model import FileStatus, ObjectOutcome, at_file
from adt_core.services.sync._survey import Pair, Run, active_texts, misplaced

MERGES = "merges cleanly: pull with merge"
NO_BASELINE = "it lacks lines that SAP has: compare the two, then accept_sap"
CONFLICTS = "no clean merge: merge it by hand, or accept_sap"


async def status(run: Run, pairs: Sequence[Pair]) -> list[ObjectOutcome]:
    active = await active_texts(run.ctx, pairs)
    return [_status(run, pair, active.get(pair.item.key)) for pair in pairs]


def _status(run: Run, pair: Pair, active: dict[str, str] | None) -> ObjectOutcome:
    if pair.error:
        return pair.outcome("failed", pair.error, ok=False)
    for part, text in (active or {}).items():
        # A file that is the active version was made from that, and not from the draft.
        if pair.state(part) == "differs" and source_hash(pair.local[part]) == source_hash(text):
            run.state.settle(pair.item.key, part, text, None)
    files = tuple(_explained(run, pair, file, active) for file in pair.files)
    problems = misplaced(run, pair)
    ok = bool(pair.info) and not problems and all(file.state == "same" for file in files)
    result = "ok" if ok else "different" if pair.info else "missing"
    outcome = evolve(pair.outcome(result, *problems, ok=ok), files=files)
    for file in files:
        part = file.part
        if file.path and pair.info and pair.baseline(part).sap is None and holds_sap(pair, part):
            local = source_hash(pair.local[part]) if file.state == "same" else None
            text = pair.sap[part] if pair.on_sap(part) else ""
            run.state.settle(pair.item.key, part, text, local)
    return outcome


def holds_sap(pair: Pair, part: str) -> bool:
    """Writing the file would drop nothing of SAP's text, so that can be its baseline."""
    if pair.state(part) == "same" or not pair.on_sap(part):
        return True
    return part in pair.local and not lost_lines(hunks(pair.sap[part], pair.local[part]), None)


def _explained(run: Run, pair: Pair, file: FileStatus, active: dict[str, str] | None) -> FileStatus:
    notes, part = [], file.part
    if file.state == "missing":
        notes.append("not on SAP" if part in pair.local else "no such file")
    if file.state == "differs" and not holds_sap(pair, part):
        notes.append(NO_BASELINE)
    if file.state == "both_changed":
        notes.append(CONFLICTS if pair.merged(run.state, part) is None else MERGES)
    if active is not None and part in pair.local:
        is_same = source_hash(active.get(part, "")) in {
            source_hash(pair.local[part]),
            source_hash(pair.sap.get(part, "")) if file.state == "same" else "",
        }
        notes.append("the active version is the same" if is_same else "the active version differs")
    return evolve(file, note="; ".join(notes))


async def check(run: Run, pairs: Sequence[Pair]) -> list[ObjectOutcome]:
    outcomes, asked = {}, []
    for pair in pairs:
        key = pair.item.key
        if problems := [pair.error] if pair.error else absent_files(pair):
            outcomes[key] = pair.outcome("failed", *problems, ok=False)
        elif not pair.info:
            why = "NOT CHECKED: it is not on SAP yet. Sync it first."
            outcomes[key] = pair.outcome("not_checked", why, ok=False)
        elif not pair.item.files:
            outcomes[key] = pair.outcome("no_source", ok=True)
        else:
            try:
                asked.append((pair, {part: pair.outgoing(part) for part in pair.local}))
            except InvalidInput as error:
                outcomes[key] = pair.outcome("errors", str(error), ok=False)
    for (pair, _), report in zip(asked, await run_checks(run, asked), strict=True):
        result = "clean" if report.ok else "errors" if report.errors else "not_checked"
        outcomes[pair.item.key] = pair.outcome(result, *findings(pair, report), ok=report.ok)
    return [outcomes[pair.item.key] for pair in pairs]


def absent_files(pair: Pair) -> list[str]:
    files = pair.item.files
    return [f"There is no file {name}." for part, name in files.items() if part not in pair.local]


async def run_checks(
    run: Run, asked: Sequence[tuple[Pair, dict[str, str] | None]]
) -> list[CheckReport]:
    """SAP's syntax check of each object, with the given texts in place of the stored ones."""
    if asked:
        progress.report(f"Checking the syntax of {len(asked)} objects")
    refs = [(pair.item.ref, texts) for pair, texts in asked]
    ops = {
        r: checks.check(r, "inactive", texts)
        for r, texts in refs
        if r.type not in {types.INCLUDE, types.FUNCTION_GROUP}  # These need a lookup first.
    }
    results = await run.ctx.executor.batch(ops.values())
    return [
        prechecks.as_report(results.get(ops[ref]))
        if ref in ops
        else await prechecks.run_check(run.ctx, ref, texts, {})
        for ref, texts in refs
    ]


def findings(pair: Pair, report: CheckReport) -> list[str]:
    skipped = [f"NOT CHECKED: {report.not_checked}"] if report.not_checked else []
    ordered = sorted(report.messages, key=lambda message: message.severity != "error")
    return [*(at_file(pair.item, message) for message in ordered), *skipped]


def accept_sap(run: Run, pair: Pair) -> ObjectOutcome:
    if pair.error:
        return pair.outcome("failed", pair.error, ok=False)
    if not pair.info:
        pair.record.parts.clear()
        return pair.outcome("accepted", "It is not on SAP, so its baselines are dropped.", ok=True)
    for part in pair.item.files:
        local = source_hash(pair.local[part]) if pair.state(part) == "same" else None
        run.state.settle(pair.item.key, part, pair.sap.get(part, ""), local)
    return pair.outcome("accepted", ok=True)
