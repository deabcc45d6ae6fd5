"""Reverting journalled changes through the write path, so that later work is never overwritten."""

from collections.abc import Sequence
from functools import partial

from attrs import evolve, frozen

from adt_core.abap.merge import merge, unified_diff
from adt_core.abap.text import is_template
from adt_core.errors import Conflict, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops.content import SYMBOLS
from adt_core.ops.documents.revert import revert
from adt_core.runtime.journal import JournalEntry, new_id
from adt_core.services import bindings
from adt_core.services.base import Link
from adt_core.services.writing import create, delete, guards, update
from adt_core.services.writing.batch import BatchResult, Step, activate_together, run_steps
from adt_core.services.writing.create import Creation, NewObject
from adt_core.services.writing.delete import Deletion
from adt_core.services.writing.model import ChangeResult, Edit, WriteOptions
from adt_core.services.writing.parts import amend
from adt_core.services.writing.review import review
from adt_core.services.writing.update import Plan
from adt_core.services.writing.window import journal_entry


@frozen
class _Reversal:
    """All that the chosen entries did to one object, newest first, and how to take it back."""

    entries: list[JournalEntry]
    plan: Plan | Creation | Deletion | None


async def undo(link: Link, entries: Sequence[JournalEntry], options: WriteOptions) -> BatchResult:
    """Revert `entries`, which are newest first. All is checked before anything is written."""
    link = evolve(guards.begin(link, options), batch=new_id())
    by_object: dict[ObjectRef, list[JournalEntry]] = {}
    for entry in entries:
        by_object.setdefault(entry.ref, []).append(entry)
    # What was there before may have had faults, and objects of a batch build on each other.
    options = options | WriteOptions(check=options.get("check") or False, preflight=False)
    planned = [
        _Reversal(own, await _prepare(link, own, entries, options)) for own in by_object.values()
    ]
    plans = [(r.entries, r.plan) for r in planned if r.plan]
    notes = tuple(f"{r.entries[0].ref} is gone already." for r in planned if not r.plan)
    if options.get("dry_run"):
        return BatchResult(
            results=tuple(evolve(p.preview, dry_run=True) for _, p in plans), notes=notes
        )

    verdict = await review(link, [plan.preview for _, plan in plans], options)
    steps: list[Step] = []
    for (own, plan), texts in zip(plans, verdict.texts, strict=True):
        if texts is not None:
            marked = evolve(link, undoes=tuple(entry.id for entry in own))
            steps.append((own[0].ref, partial(_commit, marked, plan, texts, own[-1], options)))
    batch = await run_steps(link, steps, notes + verdict.notes)
    return await activate_together(link, batch, options) if options.get("activate") else batch


async def _prepare(
    link: Link, own: list[JournalEntry], everything: Sequence[JournalEntry], options: WriteOptions
) -> Plan | Creation | Deletion | None:
    oldest, ref = own[-1], own[0].ref
    if oldest.kind == "create":
        created = [entry.ref for entry in everything if entry.kind == "create"]
        try:
            plan = await delete.prepare(link, ref, options, going_too=created)
        except NotFound:
            return None
        _require_untouched(
            plan, {part: text for e in reversed(own) for part, text in e.after.items()}
        )
        return plan
    if own[0].kind == "delete":
        deleted = {
            e.name: e.package
            for e in everything
            if e.kind == "delete" and e.ref.type is types.FUNCTION_GROUP
        }
        return await create.prepare(
            link, _as_it_was(own[0], options), options, deleted.get(ref.group or "")
        )
    edits = [
        Edit(partial(_revert, own, part), part, is_own_merge=True)
        for part in dict.fromkeys(part for entry in own for part in entry.after)
    ]
    return await update.prepare(link, ref, edits, options)


async def _commit(
    link: Link,
    plan: Plan | Creation | Deletion,
    texts: dict[str, str],
    entry: JournalEntry,
    options: WriteOptions,
) -> ChangeResult:
    ref = plan.preview.ref
    if isinstance(plan, Plan):
        plan = await update.narrowed(link, plan, texts, options)
        # What is only partly taken back does not count as undone.
        link = evolve(link, undoes=()) if plan.preview.is_partial else link
        result = await update.commit(link, plan, options)
        if not result.written and link.undoes:  # Somebody has taken it back already.
            await amend(link, journal_entry(link, evolve(result, parts=()), plan.info.description))
        return result
    if isinstance(plan, Deletion):
        if ref.type is types.SERVICE_BINDING:
            await bindings.set_published(link, ref, published=False)
        return await delete.commit(link, plan)
    result = await create.commit(link, plan, options)
    if symbols := entry.before.get(SYMBOLS):
        options = options | WriteOptions(transport=result.transport)
        edit = Edit(lambda _old: symbols, SYMBOLS, is_own_merge=True)
        pool = await update.commit(link, await update.prepare(link, ref, [edit], options), options)
        result = evolve(result, problem=result.problem or pool.problem).noted(*pool.notes)
    return result


def _revert(entries: Sequence[JournalEntry], part: str, text: str) -> str:
    for entry in (entry for entry in entries if part in entry.after):
        before, after = entry.before[part], entry.after[part]
        is_document = entry.ref.type.content is Content.DOCUMENT
        reverted = revert(before, after, text) if is_document else merge(after, before, text)
        if reverted is None:
            raise Conflict(
                f"{entry.ref.label(part)} was changed again in the same lines after {entry.id}."
                " Nothing was undone.\n" + _later(entry.after[part], text),
                hint="Undo the later change first, or make the edit by hand.",
            )
        text = reverted
    return text


def _require_untouched(plan: Deletion, written: dict[str, str]) -> None:
    """An object that was created is deleted only while it holds nothing but what we put in."""
    for part, text in plan.texts.items():
        if text != written.get(part) and (part in written or not is_template(text)):
            raise Conflict(
                f"{plan.info.ref.label(part)} was changed after its creation. Nothing was undone.\n"
                + _later(written.get(part, ""), text),
                hint="Undo the later change first, or delete the object.",
            )


def _as_it_was(entry: JournalEntry, options: WriteOptions) -> NewObject:
    ref, main = entry.ref, entry.before.get(MAIN, "")
    is_document = ref.type.content is Content.DOCUMENT
    return NewObject(
        type=ref.type,
        name=ref.name,
        group=ref.group,
        package=entry.package,
        description=entry.description,
        transport=options.get("transport"),
        source="" if is_document else main,
        document=main if is_document else None,
        includes={part: text for part, text in entry.before.items() if part in ref.type.includes},
    )


def _later(ours: str, now: str) -> str:
    return unified_diff(ours, now, old_label="as we left it", new_label="on SAP now")
