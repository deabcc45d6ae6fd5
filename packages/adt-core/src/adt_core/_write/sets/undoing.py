"""Choosing journal entries by id, set, transport or object, and undoing them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry, new_id
from adt_core._repository import presence
from adt_core._util.tasks import uninterrupted
from adt_core._util.wording import listed
from adt_core._write.batch import BatchResult
from adt_core._write.journal import past, reconcile
from adt_core._write.journal.past import PastChange
from adt_core._write.model import WriteOptions
from adt_core._write.sets import unfinished
from adt_core._write.sets.rollback import standing
from adt_core._write.sets.unfinished import UnfinishedSet
from adt_core._write.undo import new_packages
from adt_core._write.undo.revert import undo
from adt_core.errors import InvalidInput
from adt_core.objects.naming import TypeName
from adt_core.objects.refs import object_name
from adt_core.objects.types import object_type


@frozen
class EntrySelection:
    """Which entries are meant. What is None does not narrow them."""

    type: str | None = None
    name: str | None = None
    group: str | None = None
    id: str | None = None
    change_set: str | None = None

    @classmethod
    def of(
        cls,
        about: tuple[TypeName | None, str | None, str | None],
        id: str | None,
        change_set: str | None,
    ) -> "EntrySelection":
        kind, name, group = about
        return cls(
            object_type(kind).name if kind else None,
            name and object_name(name),
            group and object_name(group),
            id and id.strip(),
            change_set and past.set_name(change_set),
        )

    def has(self, entry: JournalEntry) -> bool:
        is_transport = bool(self.id and self.id.upper() == entry.transport)
        return (
            (not self.id or self.id in {entry.id, entry.batch} or is_transport)
            and (not self.change_set or self.change_set in {entry.change_set, entry.batch})
            and (not self.name or entry.name == self.name)
            and (not self.group or (entry.ref.container or entry.ref).name == self.group)
            and (not self.type or object_type(entry.type).name == self.type)
        )

    def takes_whole(self, entry: JournalEntry) -> bool:
        """Whether it means the whole batch of an entry that it `has`."""
        is_narrowed = self.type or self.name or self.group or self.id == entry.id
        return bool(self.id or self.change_set) and not is_narrowed

    def names(self, plan: UnfinishedSet) -> bool:
        """Whether it means all of that set."""
        known = {plan.id, plan.change_set or "", *plan.batches}
        return not self.name and bool({self.id, self.change_set} & known)


async def undo_selected(
    ctx: ServiceContext, wanted: EntrySelection, options: WriteOptions
) -> BatchResult:
    """Undo all that an id or a set names, or else the latest change to the object."""
    is_many, plans = bool(wanted.id or wanted.change_set), await unfinished.every(ctx)
    undos = [plan for plan in plans if plan.is_undo]
    resumed = {entry.id for plan in undos if plan.id == wanted.id for entry in plan.planned}

    def is_open(change: PastChange) -> bool:
        entry = change.entry
        is_meant = not entry.undoes or wanted.id in {entry.id, entry.batch or entry.id}
        is_resumed = entry.id in resumed and evolve(wanted, id=None).has(entry)
        return not change.is_undone and (is_resumed or (is_meant and wanted.has(entry)))

    _require_whole_transport(ctx, wanted)
    entries = [c.entry for c in await past.find(ctx, is_open, None if is_many else 1)]
    await _require_not_moved(ctx, () if is_many else entries)
    stopped = [
        plan
        for plan in plans
        if not plan.is_undo
        if any(entry.batch == plan.id for entry in entries) or wanted.names(plan)
    ]
    batches = {entry.batch for entry in entries if entry.batch and wanted.takes_whole(entry)}
    if entries and options.get("activate"):
        entries += await _drafted_earlier(ctx, entries, undos)
    if not (entries or stopped):
        raise await _nothing_to_undo(ctx, wanted)
    async with AsyncExitStack() as stack:
        batch = None
        for plan in stopped:
            await stack.enter_async_context(unfinished.working_on(ctx, plan.id))
        if stopped:  # What has not arrived so far must not count as undone.
            entries = [await reconcile.settle(ctx, entry) for entry in entries]
            entries = [entry for entry in entries if entry.state != "not made"]
        elif not options.get("dry_run"):
            recording = _on_record(ctx, entries, wanted, options, undos)
            batch = await stack.enter_async_context(recording)
        run = partial(undo, ctx, entries, options, batch_id=batch)
        result = await new_packages.undo_with(ctx, batches, options, run)
        for plan in stopped if result.ok and not options.get("dry_run") else ():
            await unfinished.close(ctx, plan.id)
    written = {each.ref for each in result.results}
    notes = [] if entries else ["This unfinished change set has nothing left to take back."]
    if any(wanted.id and wanted.id.upper() == entry.transport for entry in entries):
        notes += await _outside_the_request(ctx, entries)
    for plan in stopped:  # An earlier rollback may have left drafts.
        found = await standing(ctx, plan.id)
        notes += (x for ref, x in found.left.items() if ref not in {*written, *found.in_force})
        notes += found.notes
    return evolve(result, notes=(*result.notes, *notes))


def _require_whole_transport(ctx: ServiceContext, wanted: EntrySelection) -> None:
    if wanted.id and not wanted.name and ctx.journal.has_pruned(wanted.id.upper()):
        raise InvalidInput(
            f"The journal no longer has the oldest changes in {wanted.id.upper()}, so only a part"
            " of it could be taken back. Nothing was undone.",
            hint="The history lists the others. Undo those by id, by change set or by object.",
        )


async def _require_not_moved(ctx: ServiceContext, latest: Sequence[JournalEntry]) -> None:
    """A move is not in the journal, so an earlier change would pass for the latest."""
    for entry in latest:
        info = await presence.find(ctx, entry.ref)
        if info and info.package and entry.package and info.package != entry.package:
            raise InvalidInput(
                f"{entry.ref} was moved from {entry.package} to {info.package} after your last"
                " change to it, and no undo takes a move back. Nothing was undone.",
                hint=f"To undo the change before the move, give its id {entry.id}.",
            )


async def _outside_the_request(ctx: ServiceContext, entries: Sequence[JournalEntry]) -> list[str]:
    """A note on each change set of which these entries are only a part."""
    ids, notes = {entry.id for entry in entries}, []
    for name in dict.fromkeys(filter(None, map(past.set_of, entries))):
        rest = (c for c in await past.of_set(ctx, name) if c.is_in_force and c.entry.id not in ids)
        if names := listed(str(change.entry.ref) for change in rest):
            notes.append(
                f"THE CHANGE SET {name} STAYS HALF APPLIED: its change to {names} is not in this"
                " request. Undo that set to take back the rest."
            )
    return notes


async def _drafted_earlier(
    ctx: ServiceContext, rest: Sequence[JournalEntry], undos: Sequence[UnfinishedSet]
) -> list[JournalEntry]:
    """The updates that an unfinished undo has taken back as drafts. They go live with its rest."""
    refs, ids = {entry.ref for entry in rest}, {entry.id for entry in rest}
    own = (plan for plan in undos if any(entry.id in ids for entry in plan.planned))
    due = {x.id for plan in own for x in plan.planned if x.kind == "update" and x.ref not in refs}
    found = await past.find(ctx, lambda c: c.entry.id in due, len(due))
    return [change.entry for change in found if change.is_undone and change.awaits_activation]


@asynccontextmanager
async def _on_record(
    ctx: ServiceContext,
    entries: Sequence[JournalEntry],
    wanted: EntrySelection,
    options: WriteOptions,
    earlier: Sequence[UnfinishedSet],
) -> AsyncIterator[str | None]:
    """Keep the plan of an undo of several objects on disk, until all or none of it is done.

    Yields the batch of an earlier attempt, so that one id takes the whole undo back.
    """
    ids = {entry.id for entry in entries}
    plans = [plan for plan in earlier if any(entry.id in ids for entry in plan.planned)]
    known = {entry.id for plan in plans for entry in plan.planned}
    async with AsyncExitStack() as stack:
        for plan in plans:
            await stack.enter_async_context(unfinished.working_on(ctx, plan.id))
        batch = (await unfinished.progress_of(ctx, plans[0])).batch if plans else None
        if len({entry.ref for entry in entries}) > 1 and not ids <= known:
            plan = UnfinishedSet(
                id=new_id(),
                change_set=wanted.change_set or entries[0].change_set,
                planned=tuple(evolve(x, before={}, after={}, metadata="") for x in entries),
                options=options,
                is_undo=True,
            )
            await stack.enter_async_context(unfinished.working_on(ctx, plan.id))
            await unfinished.store(ctx, plan)
            plans.append(plan)
        try:
            yield batch
        finally:
            await uninterrupted(_drop_settled(ctx, plans))


async def _drop_settled(ctx: ServiceContext, undos: Sequence[UnfinishedSet]) -> None:
    for plan in undos:
        found = await unfinished.progress_of(ctx, plan)
        if not (found.is_halfway or found.in_doubt):
            unfinished.forget(ctx, plan.id)


async def _nothing_to_undo(ctx: ServiceContext, wanted: EntrySelection) -> InvalidInput:
    given = wanted.id
    if given and await past.find(ctx, lambda c: c.entry.name == given.upper(), 1):
        return InvalidInput(
            f"{given} is the name of an object, not the id of a change.",
            hint="Give its type and its name.",
        )
    return InvalidInput(
        f"On {ctx.config.name} there is nothing left to undo for"
        f" {given or wanted.change_set or wanted.name}.",
        hint="The history lists what it has.",
    )
