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
    "WriteOptions",
]


_SECONDS_TO_LOOK = 5


@frozen
class PastChange:
    """A journalled change. `entry.state` tells whether it is known to have reached SAP."""

    entry: JournalEntry
    is_undone: bool
    undo: JournalEntry | None = None
    """The entry that took it back."""

    @property
    def parts(self) -> list[PartChange]:
        before, after = self.entry.before, self.entry.after
        return [PartChange(p, before.get(p, ""), after.get(p, "")) for p in {**before, **after}]

    @property
    def awaits_activation(self) -> bool:
        """It is undone, or is an undo, in the draft only."""
        return (self.undo or self.entry).awaits_activation

    @property
    def marks(self) -> list[str]:
        """In a few words each, all that sets it apart from a change that is simply in force."""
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
    """`client.changes`. An `id` is that of one change or of a batch."""

    async def history(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        group: str | None = None,
        id: str | None = None,
        limit: int = 20,
    ) -> list[PastChange]:
        """Changes, newest first. SAP is asked only about those whose outcome is still open."""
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
        """Revert a change or a batch, or the latest change to an object that is not yet undone."""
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
