"""Activating what a sync has checked, and nothing else."""

from collections.abc import Sequence

from attrs import evolve

from adt_core._write.activation import MAX_OBJECTS, activate
from adt_core._write.review import review_ahead
from adt_core.abap.merge import hunks
from adt_core.abap.statements import split
from adt_core.errors import AdtError, Conflict
from adt_core.services.sync._model import ObjectOutcome, SyncReport, at_file
from adt_core.services.sync._survey import Pair, Run, active_texts, misplaced, read_texts

_SHOWN = 10
_FAILURES = {"error": "errors", "unverified": "unverified"}
_ADDITIONS = frozenset({"FOR", "PUBLIC", "INHERITING", "ABSTRACT", "FINAL", "CREATE", "SHARED"})


async def activate_all(run: Run, pairs: Sequence[Pair]) -> SyncReport:
    active = await active_texts(run.ctx, pairs)
    drafts = [pair for pair in pairs if pair.item.key in active]
    refusals = [_refusals(run, pair, active.get(pair.item.key)) for pair in pairs]
    if any(refusals):
        objects = (
            pair.outcome("refused" if why else "not_tried", *why, ok=not why)
            for pair, why in zip(pairs, refusals, strict=True)
        )
        return SyncReport(
            action="activate", objects=tuple(objects), notes=("Nothing was activated.",)
        )

    outcomes = {pair.item.key: pair.outcome("unchanged", ok=True) for pair in pairs}
    notes: list[str] = []
    if run.dry_run:
        outcomes |= {pair.item.key: pair.outcome("would_activate", ok=True) for pair in drafts}
    elif drafts:
        run.ctx = await review_ahead(run.ctx, [pair.item.ref for pair in drafts])
        if run.ctx.accepted_drafts:
            await _require_unchanged(run, drafts)
        done, notes = await _in_chunks(run, drafts)
        outcomes |= done
    return SyncReport(action="activate", objects=tuple(outcomes.values()), notes=tuple(notes))


async def _in_chunks(
    run: Run, drafts: Sequence[Pair]
) -> tuple[dict[str, ObjectOutcome], list[str]]:
    """Once a chunk has run, an error is part of the report, so that it hides no result."""
    outcomes = {pair.item.key: pair.outcome("not_tried", ok=False) for pair in drafts}
    notes: list[str] = []
    for start in range(0, len(drafts), MAX_OBJECTS):
        some = drafts[start : start + MAX_OBJECTS]
        try:
            report = await activate(run.ctx, [pair.item.ref for pair in some], members=False)
        except AdtError as error:
            if not start:
                raise
            outcomes |= {pair.item.key: pair.outcome("failed", ok=False) for pair in some}
            notes.insert(0, f"The activation stopped after {start} objects: {error}")
            break
        notes += [*map(str, report.messages), *report.notes]
        for pair, each in zip(some, report.objects, strict=True):
            result = "activated" if each.ok else _FAILURES[each.status]
            messages = (at_file(pair.item, message) for message in each.messages)
            is_active = None if each.status == "unverified" else each.ok
            outcomes[pair.item.key] = evolve(
                pair.outcome(result, *messages, ok=each.ok), is_active=is_active
            )
    return outcomes, notes


async def _require_unchanged(run: Run, drafts: Sequence[Pair]) -> None:
    """A review can take minutes, and holds no lock."""
    for pair, now in zip(drafts, await read_texts(run.ctx, drafts, "inactive"), strict=True):
        if pair.error or now != pair.sap:
            why = pair.error or f"{pair.item.ref} changed on SAP during the review."
            raise Conflict(f"{why} Nothing was activated.", hint="Run status.")


def _refusals(run: Run, pair: Pair, active: dict[str, str] | None) -> list[str]:
    if pair.error or not pair.info:
        return [pair.error or "It is not on SAP: sync first."]
    changed = [file for file in pair.files if file.path and file.state != "same"]
    problems = misplaced(run, pair) + [f"{f.path} is {f.state}: sync first." for f in changed]
    if problems or active is None:
        return problems
    if pair.record.checked != pair.digest:
        return ["No sync has checked these texts clean: sync first."]
    for part in pair.item.ref.type.parts if pair.sap else ():
        old, new = _code(active.get(part, "")), _code(pair.sap.get(part, ""))
        if part not in pair.item.files:
            if old != new:
                problems.append(
                    f"Its part {part} has no file here, but a draft that would be activated along."
                )
        elif run.case.is_unit_test and part != "testclasses":
            problems += _beyond_friends(pair.item.files[part], old, new)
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


def _beyond_friends(name: str, old: list[tuple[str, ...]], new: list[tuple[str, ...]]) -> list[str]:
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
