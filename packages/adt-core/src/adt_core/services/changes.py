"""The history of this user's changes on one system, and undoing them."""

import asyncio
from collections.abc import Callable
from itertools import islice
from typing import Unpack

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.objects.refs import object_name
from adt_core.objects.types import ObjectType, object_type
from adt_core.runtime.journal import JournalEntry
from adt_core.services.base import Service
from adt_core.services.search import check_limit
from adt_core.services.writing.batch import BatchResult
from adt_core.services.writing.model import PartChange, WriteOptions
from adt_core.services.writing.undo import undo

__all__ = ["Changes", "JournalEntry", "PastChange"]


@frozen
class PastChange:
    """A journalled change. It may be one whose outcome never became known."""

    entry: JournalEntry
    is_undone: bool

    @property
    def parts(self) -> list[PartChange]:
        before, after = self.entry.before, self.entry.after
        return [PartChange(p, before.get(p, ""), after.get(p, "")) for p in {**before, **after}]


class Changes(Service):
    """`client.changes`. An `id` is that of one change or of a batch."""

    async def history(
        self,
        type: str | ObjectType | None = None,
        name: str | None = None,
        *,
        id: str | None = None,
        limit: int = 20,
    ) -> list[PastChange]:
        """Changes, newest first. Nothing is asked of SAP."""
        check_limit(limit)
        selects = _selection(type, name, id)
        return await self._find(lambda change: selects(change.entry), limit)

    async def undo(
        self,
        id: str | None = None,
        *,
        type: str | ObjectType | None = None,
        name: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> BatchResult:
        """Revert a change or a batch, or the latest change to an object that is not yet undone."""
        if not (id or name):
            raise InvalidInput("Name the change by its id, or an object by its type and name.")
        selects = _selection(type, name, id)

        def is_open(change: PastChange) -> bool:
            return (
                selects(change.entry)
                and not change.is_undone
                and bool(id or not change.entry.undoes)
            )

        found = await self._find(is_open, None if id else 1)
        if not found:
            raise InvalidInput(
                f"On {self._link.config.name} there is nothing left to undo for {id or name}.",
                hint="The history lists what it has.",
            )
        return await undo(self._link, [change.entry for change in found], options)

    async def _find(
        self, wanted: Callable[[PastChange], bool], limit: int | None
    ) -> list[PastChange]:
        undone: set[str] = set()

        def judge(entry: JournalEntry) -> PastChange:
            if entry.id not in undone:  # An undo that was itself undone no longer counts.
                undone.update(entry.undoes)
            return PastChange(entry, entry.id in undone)

        found = islice(filter(wanted, map(judge, self._link.journal)), limit)
        return await asyncio.to_thread(lambda: list(found))


def _selection(
    type: str | ObjectType | None, name: str | None, id: str | None
) -> Callable[[JournalEntry], bool]:
    kind, wanted = type and object_type(type).name, name and object_name(name)
    return lambda entry: (
        (not id or id.strip() in {entry.id, entry.batch})
        and (not wanted or entry.name == wanted)
        and (not kind or object_type(entry.type).name == kind)
    )
