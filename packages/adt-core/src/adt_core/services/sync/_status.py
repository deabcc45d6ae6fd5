"""The actions that write neither to SAP nor to source files: status, check and accept_sap."""

from collections.abc import Sequence

from attrs import evolve

from adt_core._util import progress
from adt_core._write.checks import syntax
from adt_core._write.merge.ancestry import lost_lines
from adt_core.abap.merge import hunks
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.text import source_hash
from adt_core.errors import InvalidInput
from adt_core.objects.types import Content
from adt_core.ops import checks
from adt_core.ops.checks import CheckReport
from adt_core.ops.content import is_source
from adt_core.ops.documents.text_elements import CATEGORIES
from adt_core.services.sync import _attributes, _conflicts
from adt_core.services.sync._comparison import (
    FileComparison,
    SyncRun,
    package_problems,
)
from adt_core.services.sync._model import FileStatus, ObjectOutcome, format_message
from adt_core.services.sync._reading import active_texts


async def status(run: SyncRun, comparisons: Sequence[FileComparison]) -> list[ObjectOutcome]:
    active = await active_texts(run.ctx, comparisons)
    return [_status(run, comparison, active.get(comparison.item.key)) for comparison in comparisons]


def _status(
    run: SyncRun, comparison: FileComparison, active: dict[str, str] | None
) -> ObjectOutcome:
    if comparison.error:
        return comparison.outcome("failed", comparison.error, ok=False)
    for part, text in (active or {}).items():
        # A file that is the active version was made from that, and not from the draft.
        if comparison.state(part) == "differs" and source_hash(
            comparison.local[part]
        ) == source_hash(text):
            run.state.set_baseline(comparison.item.key, part, text, None)
    files = tuple(_with_notes(run, comparison, file, active) for file in comparison.files)
    problems = package_problems(run, comparison)
    ok = bool(comparison.info) and not problems and all(file.state == "same" for file in files)
    result = "ok" if ok else "different" if comparison.info else "missing"
    remarks = [*comparison.left_out, *_attributes.remarks(comparison)]
    outcome = evolve(comparison.outcome(result, *problems, *remarks, ok=ok), files=files)
    for file in files:
        part = file.part
        if (
            file.path
            and comparison.info
            and comparison.baseline(part).sap is None
            and can_take_baseline(comparison, part)
        ):
            local = source_hash(comparison.local[part]) if file.state == "same" else None
            text = comparison.sap[part] if comparison.on_sap(part) else ""
            run.state.set_baseline(comparison.item.key, part, text, local)
    return outcome


def can_take_baseline(comparison: FileComparison, part: str) -> bool:
    """Whether SAP's text is the file's, or has no content that writing the file could revert.

    A file with more lines than SAP's text may be older than the deletion of those.
    """
    if comparison.state(part) == "same" or not comparison.on_sap(part):
        return True
    sap = comparison.sap[part]
    is_bare = comparison.item.ref.type.content is Content.ABAP and is_skeleton(sap)
    return (
        is_bare
        and part in comparison.local
        and not lost_lines(hunks(sap, comparison.local[part]), None)
    )


def _with_notes(
    run: SyncRun, comparison: FileComparison, file: FileStatus, active: dict[str, str] | None
) -> FileStatus:
    notes, part = [], file.part
    if file.state == "missing":
        absent = "not in this file" if part in comparison.item.in_xml else "no such file"
        notes.append("not on SAP" if part in comparison.local else absent)
    if file.state != "differs" or not can_take_baseline(comparison, part):
        file = _conflicts.explain(run.state, comparison, file)
        notes += filter(None, [file.note])
    if active is not None and part in comparison.local and not comparison.item.is_side(part):
        is_same = source_hash(active.get(part, "")) in {
            source_hash(comparison.local[part]),
            source_hash(comparison.sap.get(part, "")) if file.state == "same" else "",
        }
        notes.append("the active version is the same" if is_same else "the active version differs")
    return evolve(file, note="; ".join(notes))


async def check(run: SyncRun, comparisons: Sequence[FileComparison]) -> list[ObjectOutcome]:
    outcomes, asked = {}, []
    for comparison in comparisons:
        key = comparison.item.key
        if problems := [comparison.error] if comparison.error else absent_files(comparison):
            outcomes[key] = comparison.outcome("failed", *problems, ok=False)
        elif not comparison.info:
            why = "NOT CHECKED: it is not on SAP yet. Sync it first."
            outcomes[key] = comparison.outcome("not_checked", why, ok=False)
        elif not has_source(comparison):
            outcomes[key] = comparison.outcome("no_source", ok=True)
        else:
            try:
                parts = (part for part in comparison.local if is_source(comparison.item.ref, part))
                asked.append((comparison, {part: comparison.text_to_send(part) for part in parts}))
            except InvalidInput as error:
                outcomes[key] = comparison.outcome("errors", str(error), ok=False)
    for (comparison, _), report in zip(asked, await run_checks(run, asked), strict=True):
        result = "clean" if report.ok else "errors" if report.errors else "not_checked"
        outcomes[comparison.item.key] = comparison.outcome(
            result, *findings(comparison, report), ok=report.ok
        )
    return [outcomes[comparison.item.key] for comparison in comparisons]


def has_source(comparison: FileComparison) -> bool:
    return any(is_source(comparison.item.ref, part) for part in comparison.item.files)


def absent_files(comparison: FileComparison) -> list[str]:
    files = comparison.item.sources
    return [
        f"There is no file {name}." for part, name in files.items() if part not in comparison.local
    ]


def _needs_lookup(comparison: FileComparison) -> bool:
    """Its main program must be found, or its only draft may be that of its text elements."""
    row, parts = comparison.item.ref.type, comparison.item.files
    return row.needs_main_program or row.has_members or not parts.keys().isdisjoint(CATEGORIES)


async def run_checks(
    run: SyncRun, asked: Sequence[tuple[FileComparison, dict[str, str] | None]]
) -> list[CheckReport]:
    """SAP's syntax check of each object, with the given texts in place of the stored ones."""
    if asked:
        progress.report(f"Checking the syntax of {len(asked)} objects")
    refs = [(comparison.item.ref, texts) for comparison, texts in asked]
    ops = {
        each.item.ref: checks.check(each.item.ref, "inactive", texts)
        for each, texts in asked
        if not _needs_lookup(each)
    }
    results = await run.ctx.executor.batch(ops.values())
    return [
        syntax.as_report(results.get(ops[ref]))
        if ref in ops
        else await syntax.run_check(run.ctx, ref, texts, {})
        for ref, texts in refs
    ]


def findings(comparison: FileComparison, report: CheckReport) -> list[str]:
    skipped = [f"NOT CHECKED: {report.not_checked}"] if report.not_checked else []
    ordered = sorted(report.messages, key=lambda message: message.severity != "error")
    return [*(format_message(comparison.item, message) for message in ordered), *skipped]


def accept_sap(run: SyncRun, comparison: FileComparison) -> ObjectOutcome:
    if comparison.error:
        return comparison.outcome("failed", comparison.error, ok=False)
    if not comparison.info:
        comparison.record.parts.clear()
        return comparison.outcome(
            "accepted", "It is not on SAP, so its baselines are dropped.", ok=True
        )
    kept = "Its files are kept as they are: the next sync writes them over SAP's text."
    for part in comparison.item.files:
        state, file = comparison.state(part), comparison.local.get(part, "")
        # The answer before has shown what such a file takes back, and not what is new on SAP.
        if not comparison.taken_back(run.state, part):
            comparison.take_over(run.state, part, file if state == "same" else None)
        elif state == "both_changed":
            kept = "Its files are kept as they are. SAP has a newer change too: run status."
        run.state.accept(comparison.item.key, part, file)
    return comparison.outcome("accepted", kept, ok=True)
