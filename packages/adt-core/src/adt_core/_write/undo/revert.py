"""Reverting journalled changes through the write path, so that later work is never overwritten.

A change counts as undone only once its undo has run to the end. Each step can be repeated, so an
undo that failed anywhere is finished by calling it again.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

from attrs import Factory, define, evolve

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry, new_id
from adt_core._repository import presence
from adt_core._util.tasks import gather
from adt_core._util.wording import listed
from adt_core._write import authors, bindings, create, delete, update
from adt_core._write.batch import BatchResult, activate_together, run_after, run_steps
from adt_core._write.checks import prechecks
from adt_core._write.create import Creation
from adt_core._write.delete import Deletion
from adt_core._write.deletion_order import still_needed, users_first
from adt_core._write.early_locks import EarlyLocks
from adt_core._write.journal import backup, reconcile
from adt_core._write.journal.entries import amend
from adt_core._write.model import ChangeResult, Edit, WriteOptions
from adt_core._write.overlap import Overlapping, Work, WriteTurn
from adt_core._write.review import ReviewResult, as_dry_run, require_somebody, review_change
from adt_core._write.undo import restore, untouched
from adt_core._write.update import Plan
from adt_core.errors import AdtError, Conflict, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops.api_release import API_PARTS
from adt_core.ops.content import PROPERTIES, SYMBOLS, all_parts, draft_part

_AnyPlan = Plan | Creation | Deletion


@define
class _Reversal:
    """All that the chosen entries did to one object, newest first, and how to take it back."""

    entries: list[JournalEntry]
    plan: _AnyPlan | None = None
    members: list[ChangeResult] = Factory(list)
    """The includes that came back with a function group."""
    others: dict[str, str] = Factory(dict)
    """Who else had a share in each draft of an object that comes back."""
    is_finished: bool = False
    was_draft: bool = False
    """We have not activated the change, so only a colleague can have."""

    @property
    def ref(self) -> ObjectRef:
        return self.entries[0].ref

    @property
    def made(self) -> list[JournalEntry]:
        """The entries whose change did, or may, reach SAP."""
        return _net([entry for entry in self.entries if entry.state != "not made"])

    @property
    def deletion(self) -> JournalEntry:
        """What to bring back, if it `restores`."""
        newest, *updates = self.made
        return _without_updates(newest, updates) if updates else newest

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(entry.id for entry in self.entries)

    @property
    def restores(self) -> bool:
        """The object existed before these entries, and the last of them deleted it."""
        return self.made[0].kind == "delete" and self.made[-1].kind != "create"


_Planned = tuple[_Reversal, _AnyPlan]


async def undo(
    ctx: ServiceContext,
    entries: Sequence[JournalEntry],
    options: WriteOptions,
    *,
    is_rollback: bool = False,
    batch_id: str | None = None,
) -> BatchResult:
    """Revert `entries`, which are newest first. All is checked before anything is written.

    A rollback is of what the same call has written, and needs no review of its own. `batch_id` is
    that of an earlier attempt, which this one continues.
    """
    ctx = evolve(prechecks.begin(ctx, options), batch=batch_id or new_id(), change_set=None)
    entries = [await reconcile.settle(ctx, entry) for entry in entries]
    reversals: dict[ObjectRef, _Reversal] = {}
    was_draft = is_rollback and not options.get("activate")
    for entry in entries:
        reversals.setdefault(entry.ref, _Reversal([], was_draft=was_draft)).entries.append(entry)
    # No checks by default: the old text may have faults, and a batch's objects need each other.
    options = options | WriteOptions(
        check=options.get("check") or False, preflight=options.get("preflight", False)
    )
    made = [entry for entry in entries if entry.state != "not made"]

    async def prepare(each: _Reversal) -> None:
        async with _naming_the_author(ctx, each.ref):
            each.plan = await _prepare(ctx, each, made, options)

    ordered, ahead = list(reversals.values()), ctx.config.max_concurrent
    for some in (ordered[:ahead], ordered[ahead:]):  # The first find out about the system for all.
        await gather(map(prepare, some))
    idle = [each for each in reversals.values() if not each.plan]
    notes = tuple(
        f"{each.ref} is gone already."
        if each.made and each.made[-1].kind == "create"
        else f"{each.ref} is back already."
        if each.made and each.restores
        else f"The change to {each.ref} never reached SAP, so there is nothing to take back."
        for each in idle
    )
    plans = _in_order([(each, each.plan) for each in reversals.values() if each.plan])
    previews = [plan.preview for _, plan in plans]
    if options.get("dry_run"):
        return BatchResult(results=await as_dry_run(ctx, previews), notes=notes)

    updates = [plan for _, plan in plans if isinstance(plan, Plan)]
    late = await still_needed(ctx, updates, [p for _, p in plans if isinstance(p, Deletion)])
    if late and not options.get("activate"):
        raise Conflict(
            f"This would delete {', '.join(map(str, late))}, which the active versions of the other"
            " objects still use. Nothing was undone.",
            hint="Undo with activate, which deletes last.",
        )
    pending = [draft for plan in updates for draft in plan.pending]
    verdict = ReviewResult([{part.part: part.after for part in p.parts} for p in previews])
    if not is_rollback:
        _require_no_loss(ctx, [each for each, _ in plans], previews, options)
        ctx, verdict = await review_change(ctx, previews, pending, options)
    else:  # Their draft was accepted only with our change to it.
        back = {draft.key for draft in pending if draft.returning}
        ctx = evolve(ctx, accepted_drafts=ctx.accepted_drafts - back)
    steps = [
        (each.ref, _work(evolve(ctx, undoes=each.ids), each, plan, texts, options))
        for (each, plan), texts in zip(plans, verdict.texts, strict=True)
        if texts is not None
    ]
    async with EarlyLocks() as locks:
        if not is_rollback:
            await _lock_early(ctx, locks, dict(steps), previews)
        early = [step for step in steps if step[0] not in late]
        batch = await run_steps(ctx, early, notes + verdict.notes, locks)
    members = [member for each in reversals.values() for member in each.members]
    batch = evolve(batch, results=(*batch.results, *members))
    if options.get("activate") and (batch.ok or is_rollback):  # Half an undo must not go live.
        batch = await activate_together(ctx, batch, options)
    batch = await run_after(ctx, batch, [step for step in steps if step[0] in late])
    for each in idle:
        await _finish(ctx, each, awaits_activation=False)
    results = [
        await _conclude(ctx, reversals[r.ref], r, batch, options) if r.ref in reversals else r
        for r in batch.results
    ]
    again = ("The undo is not finished. Repeat it: it goes on, and no further back.",)
    is_open = not all(each.is_finished for each in reversals.values())
    return evolve(batch, results=tuple(results), notes=batch.notes + (again if is_open else ()))


async def _lock_early(
    ctx: ServiceContext,
    locks: EarlyLocks,
    works: Mapping[ObjectRef, Work],
    previews: Sequence[ChangeResult],
) -> None:
    due = [preview for preview in previews if preview.ref in works]
    only_edits = all(isinstance(work, Overlapping) for work in works.values())
    if refusals := await locks.take(ctx, due, only_edits=only_edits):
        raise next(iter(refusals.values()))


async def _prepare(
    ctx: ServiceContext,
    reversal: _Reversal,
    everything: Sequence[JournalEntry],
    options: WriteOptions,
) -> _AnyPlan | None:
    """The deletion, creation or update that takes the entries back. None if none is needed."""
    own, ref = reversal.made, reversal.ref
    if not own:
        return None
    if own[-1].kind == "create":
        members = [entry for entry in everything if entry.ref.container == ref]
        try:
            plan = await delete.prepare(ctx, ref, options, {entry.ref for entry in members})
        except NotFound:
            if await presence.exists(ctx, ref):
                raise
            return None
        await untouched.require(ctx, plan, own, members)
        return plan
    if reversal.restores:
        groups = (e for e in everything if e.kind == "delete" and e.ref == ref.container)
        package = next((entry.package for entry in groups), None)
        reversal.others = await restore.other_authors(ctx, reversal.deletion)
        if await restore.has_drafts_back(ctx, reversal.deletion):
            return None
        return await restore.prepare(ctx, reversal.deletion, reversal.others, options, package)
    return await _prepare_update(ctx, ref, own, options)


async def _prepare_update(
    ctx: ServiceContext, ref: ObjectRef, own: Sequence[JournalEntry], options: WriteOptions
) -> Plan | None:
    edits = [
        Edit(partial(_revert, own, part), part, is_own_merge=True)
        for part in (*all_parts(ref), *API_PARTS)
        if any(part in entry.after for entry in own)
    ]
    if not edits:
        return None
    returning = {part: names for entry in own for part, names in entry.displaced.items()}
    reverting = await update.prepare(ctx, ref, edits, options, returning=returning)
    if reverting.lost:
        raise Conflict(
            f"{ref} has got its {listed(reverting.lost)} since. Nothing was undone.",
            hint="Delete the message, if it should still go.",
        )
    return reverting


def _require_no_loss(
    ctx: ServiceContext,
    reversals: Sequence[_Reversal],
    previews: Sequence[ChangeResult],
    options: WriteOptions,
) -> None:
    """Refuse to leave out an active version, or to drop rows that a table may have gained."""
    for each in (each for each in reversals if each.restores):
        restore.require_both_versions(ctx, each.deletion, each.others, options)
    require_somebody(ctx, [f"Deleting {x.ref}: {x.notes[0]}" for x in previews if x.loses_data])


def _in_order(plans: list[_Planned]) -> list[_Planned]:
    """The plans with each deletion after those of its users."""
    deletions = iter(users_first([plan for _, plan in plans if isinstance(plan, Deletion)]))
    reversals = {each.ref: each for each, _ in plans}
    ordered = (next(deletions) if isinstance(plan, Deletion) else plan for _, plan in plans)
    return [(reversals[plan.preview.ref], plan) for plan in ordered]


def _net(entries: Sequence[JournalEntry]) -> list[JournalEntry]:
    """The entries of one object, in which a deletion and a new creation count as an update."""
    net: list[JournalEntry] = []
    for entry in entries:
        if entry.kind == "delete" and net and net[-1].kind == "create":
            old, new = restore.deleted_texts(entry), dict(net[-1].after)
            if PROPERTIES in old:
                new.setdefault(PROPERTIES, untouched.plain_properties(net[-1]))
            else:
                new.pop(PROPERTIES, None)
            parts = [part for part in all_parts(entry.ref) if old.get(part) != new.get(part)]
            before, after = ({p: texts.get(p, "") for p in parts} for texts in (old, new))
            net[-1] = evolve(net[-1], kind="update", before=before, after=after)
        else:
            net.append(entry)
    return net


def _without_updates(deletion: JournalEntry, updates: Sequence[JournalEntry]) -> JournalEntry:
    """The deletion with the texts that the object had before these updates."""
    texts = restore.deleted_texts(deletion)
    for part in {part for entry in updates for part in entry.after} - API_PARTS.keys():
        texts[part] = _revert(updates, part, texts.get(part, ""))
        if (active := backup.ACTIVE + part) in texts:
            with suppress(Conflict):  # The updates never were active.
                texts[active] = _revert(updates, part, texts[active])
    return evolve(deletion, before={part: text for part, text in texts.items() if text})


def _work(
    ctx: ServiceContext,
    reversal: _Reversal,
    plan: _AnyPlan,
    texts: dict[str, str],
    options: WriteOptions,
) -> Work:
    async def commit(turn: WriteTurn | None = None) -> ChangeResult:
        async with _naming_the_author(ctx, reversal.ref):
            if isinstance(plan, Deletion):
                if reversal.ref.type.is_publishable:
                    await bindings.set_published(ctx, reversal.ref, published=False)
                return await delete.commit(ctx, plan)
            if isinstance(plan, Plan):
                rest = await update.narrowed(ctx, plan, texts, options)
                result = await update.commit(ctx, rest, options, turn)
            else:
                result = await create.commit(ctx, plan, options)
            if reversal.restores and result.ok:
                result, *reversal.members = await restore.complete(
                    ctx, reversal.deletion, result, options
                )
            return result

    return Overlapping(commit) if isinstance(plan, Plan) and not reversal.restores else commit


async def _conclude(
    ctx: ServiceContext,
    reversal: _Reversal,
    result: ChangeResult,
    batch: BatchResult,
    options: WriteOptions,
) -> ChangeResult:
    """Record that the object's undo is done, if it is, and say what SAP runs now."""
    is_draft = result.kind != "delete" and not result.is_active
    verdicts = batch.activation.objects if batch.activation else ()
    is_judged = any(v.ref == result.ref and v.status != "unverified" for v in verdicts)
    is_broken = result.problem or result.is_partial or not all(m.ok for m in reversal.members)
    if is_broken or (is_draft and options.get("activate") and not is_judged):
        return result
    runs = is_draft and (reversal.restores or await _is_still_active(ctx, reversal))
    awaits = not reversal.was_draft if runs is None else runs
    if reversal.restores:
        undoing = evolve(ctx, undoes=reversal.ids)  # Or the next undo would take the drafts away.
        result = await restore.add_drafts(undoing, reversal.deletion, result, options)
        if result.problem:
            return result
    elif not result.written:
        result = result.noted("An earlier undo, or somebody else, had taken the change back.")
    await _finish(ctx, reversal, awaits_activation=awaits)
    if not awaits:
        return result
    now = (
        "THE UNDONE CHANGE STILL RUNS" if runs else "IF IT WAS ACTIVE, THE UNDONE CHANGE STILL RUNS"
    )
    now = "it cannot be used yet" if reversal.restores else now
    return result.noted(f"The undo is only a draft: {now}. Activate {result.ref}.")


async def _is_still_active(ctx: ServiceContext, reversal: _Reversal) -> bool | None:
    """Whether the active version holds a change that was undone. None if that cannot be told."""
    parts = {part for entry in reversal.made for part in entry.after}
    if SYMBOLS in map(draft_part, parts):  # They cannot be read by version.
        return None
    try:
        active = await reconcile.read_texts(ctx, reversal.ref, parts, "active")
    except AdtError as error:
        return False if isinstance(error, NotFound) else None
    verdicts = {reconcile.holds(e, part, active[part]) for e in reversal.made for part in e.after}
    return True if True in verdicts else None if None in verdicts else False


async def _finish(ctx: ServiceContext, reversal: _Reversal, *, awaits_activation: bool) -> None:
    """Mark the undo's journal entry as complete.

    If nothing was left to write, that is the entry of an earlier attempt, or else a new empty one.
    """
    reversal.is_finished = True
    for part, author in reversal.others.items():
        await authors.note_write(ctx, reversal.ref, part, author)
    newest, done = reversal.entries[0], None
    for entry in await reconcile.entries_since(ctx, newest):
        if set(entry.undoes) & set(reversal.ids) and not entry.is_complete:
            with suppress(AdtError):
                settled = await reconcile.settle(ctx, entry)
                done = settled if settled.state == "confirmed" else done
    if not done:  # Somebody has taken it back already.
        blank = evolve(
            newest, kind="update", before={}, after={}, displaced={}, metadata="", batch=ctx.batch
        )
        done = blank.anew()
        with suppress(AdtError):
            await asyncio.to_thread(ctx.journal.add, done)
    await amend(
        ctx,
        evolve(
            done,
            state="confirmed",
            undoes=reversal.ids,
            is_complete=True,
            awaits_activation=awaits_activation,
        ),
    )


def _revert(entries: Sequence[JournalEntry], part: str, text: str) -> str:
    """`text` with the updates of these entries taken out, newest first."""
    for entry in (entry for entry in entries if part in entry.after):
        reverted = reconcile.without(entry, part, text)
        if reverted is None:
            raise Conflict(
                f"{entry.ref.label(part)} was changed again in the same lines after {entry.id}."
                " Nothing was undone.\n" + untouched.later(entry.after[part], text),
                hint="Undo the later change first, or make the edit by hand.",
            )
        text = reverted
    return text


@asynccontextmanager
async def _naming_the_author(ctx: ServiceContext, ref: ObjectRef) -> AsyncIterator[None]:
    """Add to a conflict in the block who else has changed the object."""
    try:
        yield
    except Conflict as conflict:
        with suppress(AdtError):
            info, user = await presence.find(ctx, ref), await ctx.user()
            names = {info.changed_by, *(part.changed_by for part in info.parts)} if info else ()
            if others := sorted(name for name in names if authors.is_another(name, user)):
                conflict.message = (
                    f"{ref} was last changed by {', '.join(others)}. {conflict.message}"
                )
        raise
