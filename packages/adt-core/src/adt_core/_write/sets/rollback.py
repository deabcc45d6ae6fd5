"""Taking a change set back after a failure, and finding out what stands afterwards."""

from collections.abc import Sequence
from contextlib import suppress

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._util import progress
from adt_core._write.activation import activate
from adt_core._write.activation.scope import survey
from adt_core._write.create import Creation
from adt_core._write.delete import Deletion
from adt_core._write.journal import backup, past, reconcile
from adt_core._write.journal.past import PastChange
from adt_core._write.model import WriteOptions
from adt_core._write.sets import unfinished
from adt_core._write.undo.revert import undo
from adt_core._write.update import Plan
from adt_core.errors import AdtError, LogonFailed, NetworkError
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Verb
from adt_core.ops.content import draft_part

_STANDS = {"create": "is created", "update": "holds the change", "delete": "is deleted"}


@frozen
class Standing:
    """What has become of the objects that a set has written."""

    rolled_back: tuple[ObjectRef, ...]
    left: dict[ObjectRef, str]
    """Those that are not as before, or may not be, each with a sentence on its state."""
    notes: tuple[str, ...] = ()
    in_force: tuple[ObjectRef, ...] = ()
    """Those of `left` whose newest version has the change, or may have it."""


async def roll_back(
    ctx: ServiceContext,
    batch: str,
    plans: Sequence[Plan | Creation | Deletion],
    options: WriteOptions,
) -> Standing:
    """Undo as much of the batch as can be. With `activate`, it had been activated already."""
    progress.report("Rolling back")
    for change in await past.of_batch(ctx, batch):
        with suppress(AdtError):
            await reconcile.settle(ctx, change.entry)
    if not options.get("activate"):  # A deleted object comes back as active as it was.
        ran = {each.info.ref for each in plans if isinstance(each, Deletion) and _has_run(each)}
        deleted = [entry for entry in await _in_force(ctx, batch) if entry.ref in ran]
        await _undo(ctx, deleted, options | WriteOptions(activate=True))
    notes = await _undo(ctx, await _in_force(ctx, batch), options)
    if notes:
        with suppress(LogonFailed, NetworkError):
            await _undo_singly(ctx, batch, options)
    found = await standing(ctx, batch)
    updates = (each for each in plans if isinstance(each, Plan) and not options.get("activate"))
    clean = [plan for plan in updates if plan.info.ref in found.rolled_back and not plan.drafts]
    drafts = await _clear_drafts(ctx, clean, options) if clean else []
    notes = notes if found.left else []
    if drafts:
        names = ", ".join(map(str, drafts))
        notes.append(f"These have their former text again, but as an inactive draft: {names}.")
    had_drafts = (x.info.ref for x in plans if isinstance(x, Plan) and x.drafts)
    if options.get("activate") and (
        live := [ref for ref in had_drafts if ref in found.rolled_back]
    ):
        notes.append(f"The earlier drafts of these STAY ACTIVE: {', '.join(map(str, live))}.")
    if not found.left:
        await unfinished.close(ctx, batch)
    return evolve(found, notes=(*notes, *found.notes))


async def standing(ctx: ServiceContext, batch: str) -> Standing:
    """What the journal knows, without asking SAP."""
    later = await past.find(ctx, lambda _: True, since=batch)
    made = (each.entry for each in reversed(later) if each.entry.state != "not made")
    begun = {undone: entry for entry in made for undone in entry.undoes}
    own = [change for change in reversed(later) if change.entry.batch == batch]
    left = {}
    for change in own:
        if state := _state(change, begun.get(change.entry.id)):
            left[change.entry.ref] = f"{change.entry.ref} {state}."
    refs = dict.fromkeys(change.entry.ref for change in own if change.is_undone)
    late = (
        f"The write to {change.entry.ref} does not show on SAP, but may still arrive. The history"
        " then lists the set as unfinished."
        for change in own
        if change.entry.state == "not made"
    )
    in_force = tuple(change.entry.ref for change in own if change.is_in_force)
    return Standing(tuple(ref for ref in refs if ref not in left), left, tuple(late), in_force)


def _has_run(plan: Deletion) -> bool:
    return plan.info.is_active or any(part.startswith(backup.ACTIVE) for part in plan.texts)


async def _in_force(ctx: ServiceContext, batch: str) -> list[JournalEntry]:
    return [change.entry for change in await past.of_batch(ctx, batch) if change.is_in_force]


async def _undo(
    ctx: ServiceContext, entries: Sequence[JournalEntry], options: WriteOptions
) -> list[str]:
    """Undo the entries together. Returns why that failed, if it did."""
    try:
        result = await undo(ctx, entries, options, is_rollback=True)
    except AdtError as error:
        return [f"The rollback failed: {error}"]
    verdicts = result.activation.objects if result.activation else ()
    problems = [result.problem, *(each.problem for each in result.results)]
    problems += [f"{each.ref}: {m}" for each in verdicts if not each.ok for m in each.messages]
    return [f"The rollback failed: {problem}" for problem in problems if problem]


async def _undo_singly(ctx: ServiceContext, batch: str, options: WriteOptions) -> None:
    """Undo what is left one by one, so that one object does not hold back the others."""
    entries = await _in_force(ctx, batch)
    created = {entry.ref for entry in entries if entry.kind == "create"}
    is_clean = True
    for ref in sorted(dict.fromkeys(entry.ref for entry in entries), key=created.__contains__):
        if ref in created and options.get("activate") and not is_clean:
            return  # Running code may still need the new objects.
        try:
            own = [entry for entry in entries if entry.ref == ref]
            is_clean &= (await undo(ctx, own, options, is_rollback=True)).ok
        except (LogonFailed, NetworkError):
            raise
        except AdtError:
            is_clean = False


def _state(change: PastChange, attempt: JournalEntry | None) -> str:
    """`attempt` is the entry of the latest undo of this change that was begun."""
    entry = change.entry
    if change.is_undone:
        if not change.awaits_activation:
            return ""
        cost = "it cannot be used" if entry.kind == "delete" else "the change still runs"
        return f"is rolled back in its draft only: {cost} until you activate it"
    if entry.state == "not made":
        return ""
    if entry.state != "confirmed":
        return "may or may not be changed, as its write could not be read back"
    if attempt:
        return (
            "is rolled back in its draft at most: the change may still run"
            if (attempt.state, attempt.kind) == ("confirmed", "update")
            else "may or may not be rolled back, as that could not be read back"
        )
    return _STANDS[entry.kind] + ("" if entry.is_complete else ", but only in part")


async def _clear_drafts(
    ctx: ServiceContext, plans: Sequence[Plan], options: WriteOptions
) -> list[ObjectRef]:
    """Activate what had no draft before, if that puts nothing new in force. Returns the rest."""
    before = {
        plan.info.ref: {change.part: change.before for change in plan.preview.parts}
        for plan in plans
        if Verb.ACTIVATE in plan.info.ref.type.verbs
    }
    left = list(before)
    with suppress(AdtError):
        pending = (await survey(ctx, left, members=False)).pending
        more = {d.ref for d in pending if d.part not in map(draft_part, before.get(d.ref, ()))}
        if same := [
            ref
            for ref, texts in before.items()
            if not any(ref in {other, other.container} or ref.container == other for other in more)
            and await reconcile.read_texts(ctx, ref, texts) == texts
        ]:
            report = await activate(ctx, same, program=options.get("main_program"), members=False)
            active = {each.ref for each in report.objects if each.ok}
            left = [ref for ref in left if ref not in active]
    return left
