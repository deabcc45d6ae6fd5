"""Activating what a sync has checked, and nothing else."""

from collections.abc import Sequence

from attrs import evolve

from adt_core._write import table_data
from adt_core._write.activation import MAX_OBJECTS, activate
from adt_core._write.review import review_ahead
from adt_core.abap.merge import hunks
from adt_core.abap.statements import split
from adt_core.errors import AdtError, Conflict
from adt_core.services.sync._comparison import (
    FileComparison,
    SyncRun,
    package_problems,
)
from adt_core.services.sync._model import ObjectOutcome, SyncReport, format_message
from adt_core.services.sync._reading import active_texts, read_texts

_SHOWN = 10
_FAILURES = {"error": "errors", "unverified": "unverified"}
_ADDITIONS = frozenset({"FOR", "PUBLIC", "INHERITING", "ABSTRACT", "FINAL", "CREATE", "SHARED"})


async def activate_all(run: SyncRun, comparisons: Sequence[FileComparison]) -> SyncReport:
    active = await active_texts(run.ctx, comparisons)
    drafts = [comparison for comparison in comparisons if comparison.item.key in active]
    refusals = [
        _refusals(run, comparison, active.get(comparison.item.key)) for comparison in comparisons
    ]
    if any(refusals):
        objects = (
            comparison.outcome("refused" if why else "not_tried", *why, ok=not why)
            for comparison, why in zip(comparisons, refusals, strict=True)
        )
        return SyncReport(
            action="activate", objects=tuple(objects), notes=("Nothing was activated.",)
        )

    outcomes = {
        comparison.item.key: comparison.outcome("unchanged", ok=True) for comparison in comparisons
    }
    notes: list[str] = []
    if run.dry_run:
        outcomes |= {
            comparison.item.key: comparison.outcome("would_activate", ok=True)
            for comparison in drafts
        }
        losses = await table_data.lost_by_drafts(run.ctx, (each.item.ref for each in drafts))
        notes += (table_data.forecast(*each) for each in table_data.by_table(losses).items())
    elif drafts:
        run.ctx = await review_ahead(run.ctx, [comparison.item.ref for comparison in drafts])
        if run.ctx.accepted_drafts:
            await _require_unchanged(run, drafts)
        done, notes = await _in_chunks(run, drafts)
        outcomes |= done
    return SyncReport(action="activate", objects=tuple(outcomes.values()), notes=tuple(notes))


async def _in_chunks(
    run: SyncRun, drafts: Sequence[FileComparison]
) -> tuple[dict[str, ObjectOutcome], list[str]]:
    """Activate in chunks. An error after the first is reported, not raised, to hide no result."""
    outcomes = {
        comparison.item.key: comparison.outcome("not_tried", ok=False) for comparison in drafts
    }
    notes: list[str] = []
    for start in range(0, len(drafts), MAX_OBJECTS):
        some = drafts[start : start + MAX_OBJECTS]
        try:
            report = await activate(
                run.ctx, [comparison.item.ref for comparison in some], members=False
            )
        except AdtError as error:
            if not start:
                raise
            outcomes |= {
                comparison.item.key: comparison.outcome("failed", ok=False) for comparison in some
            }
            notes.insert(0, f"The activation stopped after {start} objects: {error}")
            break
        notes += [*map(str, report.messages), *report.notes]
        for comparison, each in zip(some, report.objects, strict=True):
            result = "activated" if each.ok else _FAILURES[each.status]
            messages = (format_message(comparison.item, message) for message in each.messages)
            is_active = None if each.status == "unverified" else each.ok
            outcomes[comparison.item.key] = evolve(
                comparison.outcome(result, *messages, ok=each.ok), is_active=is_active
            )
    return outcomes, notes


async def _require_unchanged(run: SyncRun, drafts: Sequence[FileComparison]) -> None:
    """Refuse drafts that changed during the review, which can take minutes and holds no lock."""
    for comparison, now in zip(drafts, await read_texts(run.ctx, drafts, "inactive"), strict=True):
        parts = now.keys() | comparison.sap.keys()
        if comparison.error or any(now.get(p, "") != comparison.sap.get(p, "") for p in parts):
            why = comparison.error or f"{comparison.item.ref} changed on SAP during the review."
            raise Conflict(f"{why} Nothing was activated.", hint="Run status.")


def _refusals(run: SyncRun, comparison: FileComparison, active: dict[str, str] | None) -> list[str]:
    if comparison.error or not comparison.info:
        return [comparison.error or "It is not on SAP: sync first."]
    changed = [
        file
        for file in comparison.files
        if file.path and file.state != "same" and not comparison.is_passed_over(file.part)
    ]
    problems = package_problems(run, comparison) + [
        f"{f.path} is {f.state}: sync first." for f in changed
    ]
    if problems or active is None:
        return problems
    if comparison.record.checked != comparison.digest:
        return ["No sync has checked these texts clean: sync first."]
    for part in comparison.item.ref.type.parts if comparison.sap else ():
        old, new = _code(active.get(part, "")), _code(comparison.sap.get(part, ""))
        if part not in comparison.item.files:
            if old != new:
                problems.append(
                    f"Its part {part} has no file here, but a draft that would be activated along."
                )
        elif run.contents.is_unit_test and part != "testclasses":
            problems += _changes_other_than_friends(comparison.item.files[part], old, new)
    return problems


def _code(text: str) -> list[tuple[str, ...]]:
    """The statements, without comments, layout and the letter case of words."""
    return [
        tuple(statement.source[statement.start : statement.end].split())
        if statement.native
        else tuple(t.text if t.text[0] in "'`|}" else t.text.upper() for t in statement.tokens)
        for statement in split(text)
    ]


def _without_friends(code: list[tuple[str, ...]]) -> list[str]:
    kept = []
    for words in code:
        match words:
            case (
                ("CLASS", _, "DEFINITION", "DEFERRED")
                | ("CLASS", _, "DEFINITION", "DEFERRED", "FOR", "TESTING")
                | ("CLASS", _, "DEFINITION", "LOCAL", "FRIENDS", *_)
            ):
                pass
            case ("CLASS", _, "DEFINITION", *_) if "FRIENDS" in words:
                start = words.index("FRIENDS")
                after = next((i for i in range(start, len(words)) if words[i] in _ADDITIONS), None)
                head = words[: start - (words[start - 1] == "GLOBAL")]
                kept.append(" ".join(head + (words[after:] if after else ())))
            case _:
                kept.append(" ".join(words))
    return kept


def _changes_other_than_friends(
    name: str, old: list[tuple[str, ...]], new: list[tuple[str, ...]]
) -> list[str]:
    found = hunks(*("\n".join(_without_friends(code)) for code in (old, new)))
    lines = [
        f"  {sign} {line[:160]}."
        for hunk in found
        for sign, own in (("-", hunk.removed), ("+", hunk.added))
        for line in own
    ]
    more = [f"  and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
    head = f'With "purpose": "ut", {name} may change only in its friends, but it has:'
    return ["\n".join([head, *lines[:_SHOWN], *more])] if lines else []
