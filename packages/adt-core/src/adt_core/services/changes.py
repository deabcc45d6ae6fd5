"""Change sets, the history of this user's changes on one system, and undoing them."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Unpack

from attrs import evolve

from adt_core._context.base import Service
from adt_core._gate.journal import JournalEntry
from adt_core._repository import checking
from adt_core._repository.name_search import check_limit
from adt_core._repository.scope import objects_in
from adt_core._util.log import log
from adt_core._util.tasks import gather
from adt_core._write import sets
from adt_core._write.batch import BatchResult
from adt_core._write.checks import syntax
from adt_core._write.checks.transport_choice import request_for
from adt_core._write.journal import past, reconcile
from adt_core._write.journal.past import PastChange, combined
from adt_core._write.model import (
    ActivationReport,
    ChangeResult,
    Edit,
    ObjectActivation,
    PartChange,
    WriteOptions,
)
from adt_core._write.new_object import NewObject
from adt_core._write.sets import ObjectEdit, ObjectRemoval, SetItem, unfinished
from adt_core._write.sets.activating import activate_drafts
from adt_core._write.sets.undoing import EntrySelection, undo_selected
from adt_core._write.sets.unfinished import UnfinishedSet
from adt_core.errors import AdtError, InvalidInput, LogonFailed, NetworkError
from adt_core.objects.naming import TypeName, named, wrong_naming
from adt_core.objects.refs import Location, ObjectRef
from adt_core.objects.types import Content, ObjectType
from adt_core.ops.checks import CheckReport, Message
from adt_core.ops.source import Version

__all__ = [
    "ActivationReport",
    "BatchResult",
    "ChangeResult",
    "Changes",
    "CheckReport",
    "Edit",
    "JournalEntry",
    "Location",
    "Message",
    "NewObject",
    "ObjectActivation",
    "ObjectEdit",
    "ObjectRef",
    "ObjectRemoval",
    "ObjectType",
    "PartChange",
    "PastChange",
    "SetItem",
    "TypeName",
    "UnfinishedSet",
    "Version",
    "WriteOptions",
    "combined",
]


_SECONDS_TO_LOOK = 5


class Changes(Service):
    """Make change sets, list the changes made through this toolkit, undo them: `client.changes`."""

    async def apply(self, items: Sequence[SetItem], **options: Unpack[WriteOptions]) -> BatchResult:
        """Make edits, creations and deletions as one change set: all of them, or none.

        All are checked and reviewed before the first write. Then come the edits and creations, in
        order; with `activate`, one activation of them all; and last the deletions. A write or
        deletion that fails rolls the set back. A failed activation leaves the drafts.

        Args:
            items: Any number of `ObjectEdit`, `NewObject` and `ObjectRemoval`. Several on one
                object are made one after another. `Client.collecting` gives them too.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight` and
                `main_program`, as for `objects.update`. Where objects may need each other, SAP's
                syntax check blocks only with `check=True`.

        Returns:
            A result for each object. Look at `ok`. After a failure, `problem` says what stands.

        Raises:
            AdtError: Any of those that a single change raises, before anything is written. The
                faults of further items are in its notes.

        """
        return await sets.apply(self._ctx, items, options)

    async def unfinished(self) -> list[UnfinishedSet]:
        """List the change sets that are running, or that stopped and were not rolled back.

        An undo of several objects counts too. Both `finish` and `undo` make the rest of it.

        Returns:
            Their plans, newest first. `finish` and `undo` take the `id` of one.

        Raises:
            StorageError: A newer release has stored one of them.

        """
        ctx, found = self._ctx, []
        for plan in await unfinished.every(ctx):
            if plan.is_undo:
                await self._settle_all((await unfinished.progress_of(ctx, plan)).in_doubt)
                if not (await unfinished.progress_of(ctx, plan)).is_halfway:
                    continue
            if plan.is_taken_back:  # It counts again if one of its writes has arrived since.
                await self._settle_all(change.entry for change in await past.of_batch(ctx, plan.id))
                await unfinished.close(ctx, plan.id)
                if not any(change.is_in_force for change in await past.of_batch(ctx, plan.id)):
                    continue
            found.append(plan)
        return found

    async def finish(self, id: str, **options: Unpack[WriteOptions]) -> BatchResult:
        """Make the rest of a change set that stopped halfway, as after a crash.

        Args:
            id: The id of its batch, or the name of the change set.
            **options: As for `apply`. By default, those that the set was begun with.

        Returns:
            A result for each object. Look at `ok`. After a failure it is still unfinished.

        Raises:
            InvalidInput: There is no such unfinished set.
            Conflict: It is still running, or others have changed the same lines since.

        """
        wanted = EntrySelection(change_set=past.set_name(id))
        if not (found := list(filter(wanted.names, await self.unfinished()))):
            raise InvalidInput(f"On {self._ctx.config.name}, no change set {id} is unfinished.")
        if (plan := found[-1]).is_undo:
            return await undo_selected(
                self._ctx, EntrySelection(id=plan.id), plan.options | options
            )
        return await sets.finish(self._ctx, plan, options)

    async def objects(self, change_set: str) -> list[ObjectRef]:
        """List the objects of a change set, from the local journal.

        Args:
            change_set: Its name, or the id of a batch.

        Returns:
            The objects that it has changed or created, and that exist still, in that order. Those
            whose change is undone count only while that undo waits for activation.

        Raises:
            InvalidInput: The journal has no such set, or none of its objects is left.

        """
        return await past.objects_of(self._ctx, change_set)

    async def check(
        self, change_set: str, *, version: Version = "inactive", main_program: str | None = None
    ) -> dict[ObjectRef, CheckReport]:
        """Run SAP's syntax check on each source of a change set.

        SAP checks each against the active versions of the others. So while the set is a draft, its
        own activation may resolve some errors.

        Args:
            change_set: Its name, or the id of a batch.
            version: `inactive` for the newest versions, or `active`.
            main_program: The program to check an include in, if several use it.

        Returns:
            SAP's messages on each object. Syntax errors are in the reports, and raise nothing.

        Raises:
            InvalidInput: The journal has no such set, or it has no source.

        """
        ctx, refs = self._ctx, await self.objects(change_set)
        if not (refs := [ref for ref in refs if ref.type.content is not Content.DOCUMENT]):
            raise InvalidInput(f"No object of the change set {change_set} has source to check.")

        async def check(ref: ObjectRef) -> CheckReport:
            try:
                return await checking.check(ctx, ref, version=version, program=main_program)
            except AdtError as error:
                return syntax.as_report(error)

        return dict(zip(refs, await gather(map(check, refs)), strict=True))

    async def activate(
        self,
        change_set: str | None = None,
        *,
        transport: str | None = None,
        preaudit: bool = True,
        main_program: str | None = None,
    ) -> ActivationReport:
        """Activate the drafts of a change set, or of a transport request's objects, together.

        Args:
            change_set: Its name, or the id of a batch.
            transport: The number of a request or task, in place of `change_set`.
            preaudit: Have SAP first list the drafts that belong with these objects.
            main_program: The program to activate an include in, if several use it.

        Returns:
            The verdict on each object that had a draft. Look at `ok`.

        Raises:
            InvalidInput: Not exactly one of the two is given, or the journal has no such set.
            Conflict: The set is half written, or a draft holds another person's work.
            Refused: The policy forbids it, or the reviewer declined it.

        """
        ctx, notes = self._ctx, []
        if bool(change_set) == bool(transport):
            raise InvalidInput("Name exactly one of: a change set, a transport.")
        if change_set:
            wanted = EntrySelection(change_set=past.set_name(change_set))
            stopped = filter(wanted.names, await self.unfinished())
            notes = [await sets.require_written(ctx, plan) for plan in stopped]
            refs = await self.objects(change_set)
        else:
            scope = await objects_in(ctx, transport=transport)
            refs, notes = list(scope.refs), [f"Left out {each}." for each in scope.skipped]
        report = await activate_drafts(ctx, refs, preaudit=preaudit, program=main_program)
        return evolve(report, notes=(*report.notes, *notes))

    async def history(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        group: str | None = None,
        id: str | None = None,
        change_set: str | None = None,
        limit: int = 20,
    ) -> list[PastChange]:
        """List this user's changes on this system, from the local journal.

        SAP is asked only about those whose outcome is still open.

        Args:
            type: Only changes to objects of this type, or to the object of an `ObjectRef`.
            name: Only changes to objects of this name.
            group: Only changes to this function group and its members.
            id: Only this change, or those of this batch or transport request.
            change_set: Only the changes of this set.
            limit: The most to list, from 1 to 5,000.

        Returns:
            The changes, newest first.

        Raises:
            InvalidInput: The type is unknown, or the limit is out of range.

        """
        check_limit(limit)
        wanted = EntrySelection.of(named(type, name, group), id, change_set)
        find = partial(past.find, self._ctx, lambda change: wanted.has(change.entry), limit)
        found = await find()
        entries = {e.id: e for change in found for e in (change.entry, change.undo) if e}
        if not any(map(reconcile.is_open, entries.values())):
            return found
        await self._settle_all(entries.values())
        return await find()

    async def undo(
        self,
        *which: TypeName | ObjectRef | None,
        id: str | None = None,
        type: TypeName | None = None,
        name: str | None = None,
        group: str | None = None,
        change_set: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> BatchResult:
        """Revert a change, a batch, a set or a transport's changes, or an object's latest change.

        An update is merged back as a draft, a new object is deleted, and a deleted one is created
        again. All is checked before anything is written.

        Args:
            *which: The id of a change or a batch, or the number of a transport request; or a type
                and a name; or an `ObjectRef`.
            id: The id, as a keyword. With an object too, only that object's part of a batch.
            type: The object's type, as a keyword.
            name: The object's name, as a keyword. It is enough without `type`.
            group: The function group of a module or include.
            change_set: All changes of this set. With an object too, only those to that object.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight` and
                `main_program`, as for `objects.update`. Here the three checks are off by default.
                A `transport` by itself names all that the journal has recorded in that request.

        Returns:
            What was reverted, what failed and what was not tried. Look at `ok`.

        Raises:
            InvalidInput: Nothing is named, or there is nothing left to undo.
            Conflict: The same lines were changed again, or a new object was changed since.
            Refused: The policy forbids it, or the reviewer declined it.

        """
        change, about = id, named(type, name, group)
        match which:
            case () | (None,):
                pass
            case (str() as given,) if id is None:
                change = given
            case (ObjectRef() as ref,) if type is name is None:
                about = named(ref, None, group)
            case (kind, str() as given) if type is name is None:
                about = named(kind, given, group)
            case _:
                raise wrong_naming(*which)
        if not (change or change_set or any(about)):
            change = await request_for(self._ctx, options.get("transport"))
        if not (change or change_set or about[1]):
            raise InvalidInput(
                "Name the change by its id, or an object by its type and name, or give a change"
                " set or a transport."
            )
        return await undo_selected(self._ctx, EntrySelection.of(about, change, change_set), options)

    async def _settle_all(self, entries: Iterable[JournalEntry]) -> None:
        with suppress(TimeoutError, LogonFailed, NetworkError):  # The history works without SAP.
            async with asyncio.timeout(_SECONDS_TO_LOOK):
                for entry in entries:
                    await self._settle(entry)

    async def _settle(self, entry: JournalEntry) -> None:
        try:
            await reconcile.settle(self._ctx, entry)
        except (LogonFailed, NetworkError):
            raise
        except AdtError as error:
            log.info("journal entry not settled", id=entry.id, error=error.message)
