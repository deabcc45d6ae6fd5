"""The plan of a change set on disk, from before its first write until all or none of it stands.

One JSON file for each set lies in the journal's folder `unfinished`. The process that works on a
set holds a lock on it, which the operating system frees if that process dies.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import attrs
from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._util import disk, process_lock
from adt_core._util.log import log
from adt_core._write.journal import past, reconcile
from adt_core._write.model import WriteOptions
from adt_core.config.storing import write_text
from adt_core.errors import Conflict, StorageError
from adt_core.objects.refs import ObjectRef

FORMAT_VERSION = 1


@frozen(kw_only=True)
class UnfinishedSet:
    """A change set that is still running, or that stopped with a part of it made."""

    id: str
    """That of its batch. An undo has one of its own."""
    change_set: str | None
    planned: tuple[JournalEntry, ...]
    """All its changes in their order, as the journal would hold them."""
    options: WriteOptions
    is_taken_back: bool = False
    """It was rolled back or undone, but one of its writes might still have been on its way."""
    is_undo: bool = False
    """It is an undo of several objects, and `planned` has the changes that it takes back."""

    @property
    def batches(self) -> set[str]:
        """The ids of the batches of which only a part may stand."""
        return {x.batch for x in self.planned if x.batch} if self.is_undo else {self.id}


@asynccontextmanager
async def working_on(ctx: ServiceContext, id: str) -> AsyncIterator[None]:
    """Keep other calls and processes from finishing or undoing the set meanwhile."""
    path = _path(ctx, id)
    busy = Conflict(f"The change set {id} is still running.", hint="Wait for its answer.")
    async with process_lock.locked(path.with_suffix(".lock"), 0, busy):
        try:
            yield
        finally:
            if not path.exists():
                with suppress(OSError):
                    path.with_suffix(".lock").unlink()


async def store(ctx: ServiceContext, plan: UnfinishedSet) -> None:
    document = json.dumps({"version": FORMAT_VERSION, **attrs.asdict(plan)}, indent=1)
    try:
        await asyncio.to_thread(write_text, _path(ctx, plan.id), document)
    except StorageError as error:
        raise StorageError(f"Nothing was changed, as the plan cannot be stored. {error}") from None


def forget(ctx: ServiceContext, id: str) -> None:
    with suppress(OSError):
        disk.remove(_path(ctx, id))


async def every(ctx: ServiceContext) -> list[UnfinishedSet]:
    """The caller's unfinished sets, newest first. A damaged file is logged and passed over."""

    def read() -> list[UnfinishedSet]:
        return list(filter(None, map(_load, sorted(_folder(ctx).glob("*.json"), reverse=True))))

    return await asyncio.to_thread(read)


async def close(ctx: ServiceContext, batch: str) -> None:
    """Drop the plan of a set that was taken back, unless some of it stands or may still arrive."""
    changes = await past.of_batch(ctx, batch)
    if any(change.is_in_force for change in changes):
        return
    if not any(c.entry.state == "not made" and reconcile.is_open(c.entry) for c in changes):
        forget(ctx, batch)
    elif (plan := _load(_path(ctx, batch))) and not plan.is_taken_back:
        with suppress(StorageError):
            await store(ctx, evolve(plan, is_taken_back=True))


@frozen
class UndoProgress:
    """How far an undo of several objects has come, according to the journal."""

    is_halfway: bool
    unwritten: list[ObjectRef]
    in_doubt: list[JournalEntry]
    """Its writes that may have arrived, or may still."""
    batch: str | None
    """That of its writes so far."""


async def progress_of(ctx: ServiceContext, undo: UnfinishedSet) -> UndoProgress:
    ids = {entry.id for entry in undo.planned}
    later = await past.find(
        ctx, lambda c: not ids.isdisjoint([c.entry.id, *c.entry.undoes]), since=min(ids)
    )
    left = [c.entry for c in later if c.entry.id in ids and not c.is_undone]
    tries = [c.entry for c in later if left and ids & set(c.entry.undoes) and not c.is_undone]
    begun = {each for entry in tries if entry.state != "not made" for each in entry.undoes}
    unwritten = dict.fromkeys(entry.ref for entry in left if entry.id not in begun)
    in_doubt = list(filter(reconcile.is_open, tries))
    return UndoProgress(bool(begun), list(unwritten), in_doubt, tries[0].batch if tries else None)


def _folder(ctx: ServiceContext) -> Path:
    return ctx.journal.folder / "unfinished"


def _path(ctx: ServiceContext, id: str) -> Path:
    return _folder(ctx) / f"{id}.json"


def _load(path: Path) -> UnfinishedSet | None:
    try:
        document = json.loads(disk.read(path))
        if (version := document.pop("version")) != FORMAT_VERSION:
            raise StorageError(
                f"{path} has version {version!r}, not {FORMAT_VERSION}: use a newer release."
            )
        planned = tuple(JournalEntry(**entry) for entry in document.pop("planned"))
        return UnfinishedSet(planned=planned, **document)
    except FileNotFoundError:  # Finished since the folder was listed.
        return None
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        log.warning("plan of a change set unreadable", path=str(path), error=str(error))
        return None
