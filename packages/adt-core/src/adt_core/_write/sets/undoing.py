"""Choosing journal entries by id, set, transport or object, and undoing them."""

from contextlib import AsyncExitStack

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._write.batch import BatchResult
from adt_core._write.journal import past, reconcile
from adt_core._write.journal.past import PastChange
from adt_core._write.model import WriteOptions
from adt_core._write.sets import unfinished
from adt_core._write.sets.rollback import standing
from adt_core._write.sets.unfinished import UnfinishedSet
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

    def names(self, plan: UnfinishedSet) -> bool:
        """Whether it means all of that set."""
        return not self.name and bool({self.id, self.change_set} & {plan.id, plan.change_set or ""})


async def undo_selected(
    ctx: ServiceContext, wanted: EntrySelection, options: WriteOptions
) -> BatchResult:
    """Undo all that an id or a set names, or else the latest change to the object."""
    is_many = bool(wanted.id or wanted.change_set)

    def is_open(change: PastChange) -> bool:
        entry = change.entry
        is_meant = not entry.undoes or wanted.id in {entry.id, entry.batch or entry.id}
        return wanted.has(entry) and not change.is_undone and is_meant

    entries = [c.entry for c in await past.find(ctx, is_open, None if is_many else 1)]
    stopped = [
        plan
        for plan in await unfinished.every(ctx)
        if any(entry.batch == plan.id for entry in entries) or wanted.names(plan)
    ]
    if not (entries or stopped):
        raise await _nothing_to_undo(ctx, wanted)
    async with AsyncExitStack() as stack:
        for plan in stopped:
            await stack.enter_async_context(unfinished.working_on(ctx, plan.id))
        if stopped:  # What has not arrived so far must not count as undone.
            entries = [await reconcile.settle(ctx, entry) for entry in entries]
            entries = [entry for entry in entries if entry.state != "not made"]
        result = await undo(ctx, entries, options)
        for plan in stopped if result.ok and not options.get("dry_run") else ():
            await unfinished.close(ctx, plan.id)
    written = {each.ref for each in result.results}
    notes = [] if entries else ["This unfinished change set has nothing left to take back."]
    for plan in stopped:  # An earlier rollback may have left drafts.
        found = await standing(ctx, plan.id)
        notes += (x for ref, x in found.left.items() if ref not in {*written, *found.in_force})
        notes += found.notes
    return evolve(result, notes=(*result.notes, *notes))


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
