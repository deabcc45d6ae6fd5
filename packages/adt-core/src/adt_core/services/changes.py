"""The history of this user's changes on one system, and undoing them."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Unpack

from attrs import frozen

from adt_core._context.base import Service
from adt_core._gate.journal import JournalEntry
from adt_core._repository.name_search import check_limit
from adt_core._util.log import log
from adt_core._write.batch import BatchResult
from adt_core._write.journal import reconcile
from adt_core._write.model import (
    ActivationReport,
    ChangeResult,
    ObjectActivation,
    PartChange,
    WriteOptions,
)
from adt_core._write.undo.revert import undo
from adt_core.errors import AdtError, InvalidInput, LogonFailed, NetworkError
from adt_core.objects.naming import TypeName, named, wrong_naming
from adt_core.objects.refs import Location, ObjectRef, object_name
from adt_core.objects.types import ObjectType, object_type
from adt_core.ops.checks import CheckReport, Message

__all__ = [
    "ActivationReport",
    "BatchResult",
    "ChangeResult",
    "Changes",
    "CheckReport",
    "JournalEntry",
    "Location",
    "Message",
    "ObjectActivation",
    "ObjectRef",
    "ObjectType",
    "PartChange",
    "PastChange",
    "TypeName",
    "WriteOptions",
]


_SECONDS_TO_LOOK = 5


@frozen
class PastChange:
    """A change in the journal. `entry.state` tells whether it is known to have reached SAP."""

    entry: JournalEntry
    is_undone: bool
    undo: JournalEntry | None = None
    """The entry that took it back."""

    @property
    def parts(self) -> list[PartChange]:
        """The text of each part before and after the change."""
        before, after = self.entry.before, self.entry.after
        return [PartChange(p, before.get(p, ""), after.get(p, "")) for p in {**before, **after}]

    @property
    def awaits_activation(self) -> bool:
        """Whether it is undone, or is an undo, in the draft only."""
        return (self.undo or self.entry).awaits_activation

    @property
    def marks(self) -> list[str]:
        """Short labels, such as `undone` or `in doubt`. A change that is in force has none."""
        entry = self.entry
        marks = {
            "sent, outcome not known yet": entry.state == "sent",
            entry.state: entry.state in {"in doubt", "not made"},
            "unfinished": entry.state == "confirmed" and not entry.is_complete,
            "undone": self.is_undone,
            "undo not activated": self.awaits_activation,
        }
        return [mark for mark, applies in marks.items() if applies]


class Changes(Service):
    """List the changes made through this toolkit, and undo them: `client.changes`."""

    async def history(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        group: str | None = None,
        id: str | None = None,
        limit: int = 20,
    ) -> list[PastChange]:
        """List this user's changes on this system, from the local journal.

        SAP is asked only about those whose outcome is still open.

        Args:
            type: Only changes to objects of this type, or to the object of an `ObjectRef`.
            name: Only changes to objects of this name.
            group: Only changes to this function group and its members.
            id: Only this change, or those of this batch.
            limit: The most to list, from 1 to 5,000.

        Returns:
            The changes, newest first.

        Raises:
            InvalidInput: The type is unknown, or the limit is out of range.

        """
        check_limit(limit)
        selects = _selection(*named(type, name, group), id)
        find = partial(self._find, lambda change: selects(change.entry), limit)
        found = await find()
        entries = {e.id: e for change in found for e in (change.entry, change.undo) if e}
        if not (unsettled := list(filter(reconcile.is_open, entries.values()))):
            return found
        with suppress(TimeoutError, LogonFailed, NetworkError):  # The history works without SAP.
            async with asyncio.timeout(_SECONDS_TO_LOOK):
                for entry in unsettled:
                    await self._settle(entry)
        return await find()

    async def undo(
        self,
        *which: TypeName | ObjectRef | None,
        id: str | None = None,
        type: TypeName | None = None,
        name: str | None = None,
        group: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> BatchResult:
        """Revert a change or a batch, or the latest change to an object that is not yet undone.

        An update is merged back as a draft, a new object is deleted, and a deleted one is created
        again. All is checked before anything is written.

        Args:
            *which: The id of a change or a batch; or a type and a name; or an `ObjectRef`.
            id: The id, as a keyword. With an object too, only that object's part of a batch.
            type: The object's type, as a keyword.
            name: The object's name, as a keyword. It is enough without `type`.
            group: The function group of a module or include.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight` and
                `main_program`, as for `objects.update`. Here the three checks are off by default.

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
        if not (change or about[1]):
            raise InvalidInput("Name the change by its id, or an object by its type and name.")
        return await self._undo(change, *about, options)

    async def _undo(
        self,
        id: str | None,
        type: TypeName | None,
        name: str | None,
        group: str | None,
        options: WriteOptions,
    ) -> BatchResult:
        selects = _selection(type, name, group, id)

        def is_open(change: PastChange) -> bool:
            return (
                selects(change.entry)
                and not change.is_undone
                and bool(id or not change.entry.undoes)
            )

        found = await self._find(is_open, None if id else 1)
        if not found and id and await self._find(lambda c: c.entry.name == id.strip().upper(), 1):
            raise InvalidInput(
                f"{id} is the name of an object, not the id of a change.",
                hint="Give its type and its name.",
            )
        if not found:
            raise InvalidInput(
                f"On {self._ctx.config.name} there is nothing left to undo for {id or name}.",
                hint="The history lists what it has.",
            )
        return await undo(self._ctx, [change.entry for change in found], options)

    async def _settle(self, entry: JournalEntry) -> None:
        try:
            await reconcile.settle(self._ctx, entry)
        except (LogonFailed, NetworkError):
            raise
        except AdtError as error:
            log.info("journal entry not settled", id=entry.id, error=error.message)

    async def _find(
        self, wanted: Callable[[PastChange], bool], limit: int | None
    ) -> list[PastChange]:
        undone: dict[str, JournalEntry] = {}

        def judge(entry: JournalEntry) -> PastChange:
            # An undo that was itself undone no longer counts.
            if entry.is_complete and entry.id not in undone:
                undone.update(dict.fromkeys(entry.undoes, entry))
            return PastChange(entry, entry.id in undone, undone.get(entry.id))

        found = islice(filter(wanted, map(judge, self._ctx.journal)), limit)
        return await asyncio.to_thread(lambda: list(found))


def _selection(
    type: str | ObjectType | None, name: str | None, group: str | None, id: str | None
) -> Callable[[JournalEntry], bool]:
    kind, wanted = type and object_type(type).name, name and object_name(name)
    within = group and object_name(group)
    return lambda entry: (
        (not id or id.strip() in {entry.id, entry.batch})
        and (not wanted or entry.name == wanted)
        and (not within or (entry.ref.container or entry.ref).name == within)
        and (not kind or object_type(entry.type).name == kind)
    )
