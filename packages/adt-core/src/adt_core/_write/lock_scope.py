"""The time between LOCK and UNLOCK."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from attrs import define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._gate.executor import Executor
from adt_core._gate.journal import JournalEntry
from adt_core._write.held import HeldLocks, drop
from adt_core._write.model import ChangeResult, PartChange
from adt_core.errors import AdtError, LockLost, StorageError
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops import locks
from adt_core.ops.documents import messages
from adt_core.ops.documents.text_elements import CATEGORIES, pool_uri
from adt_core.ops.locks import Lock
from adt_core.wire.operation import Operation


@define
class LockScope:
    """A held lock, and the executor of the session that holds it."""

    executor: Executor
    lock: Lock
    is_kept: bool = False
    """The lock was taken before this change, and stays after it."""
    notes: list[str] = field(factory=list)
    writes: dict[str, Operation[None]] = field(factory=dict)
    """By part."""
    _released: bool = False
    unlock_failed: bool = False

    async def release(self) -> None:
        """Unlock, once. A failure is no error: the end of the session frees the lock as well."""
        if not (self._released or self.is_kept):
            self._released = True
            try:
                await self.executor.run(locks.unlock(self.lock))
                if numbers := list(self.lock.messages):
                    await self.executor.run(locks.unlock_messages(self.lock.ref, numbers))
            except AdtError:
                self.unlock_failed = True

    async def settle(self) -> None:
        """Wait until SAP has finished the last request in this session."""
        await self.executor.run(locks.keep_alive())


@asynccontextmanager
async def locked(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange] = ()
) -> AsyncIterator[LockScope]:
    """Lock in a session of its own, and unlock on every way out. A held lock is used and kept.

    The planned `changes` tell what to lock: text elements and messages have locks of their own.
    """
    text_pool = any(change.part in CATEGORIES for change in changes)
    is_messages = changes and ref.type is types.MESSAGE_CLASS
    numbers = messages.touched(changes[0].before, changes[0].after) if is_messages else []
    async with ctx.memory.turn(ref):
        held = None if text_pool else ctx.memory.state(HeldLocks).use(ref)
        if held is None:
            uri = pool_uri(ref) if text_pool else None
            async with _locked_anew(ctx, ref, uri, numbers) as window:
                yield window
            return
        try:
            yield LockScope(ctx.executor.in_session_of(held.executor), held.lock, is_kept=True)
        except LockLost as error:
            await drop(ctx, ref)
            error.add_note(f"{ref} is no longer kept locked.")
            raise


@asynccontextmanager
async def _locked_anew(
    ctx: ServiceContext, ref: ObjectRef, uri: str | None, numbers: Sequence[str]
) -> AsyncIterator[LockScope]:
    window = None
    try:
        async with ctx.executor.stateful() as executor:
            # If a later lock is refused, the end of the session frees the earlier ones.
            handles = {n: (await executor.run(locks.lock_message(ref, n))).handle for n in numbers}
            held = await executor.run(
                locks.lock(ref, uri, message=numbers[-1] if numbers else None)
            )
            window = LockScope(executor, evolve(held, messages=handles))
            try:
                yield window
            finally:
                await window.release()
    except AdtError as error:
        if window and _may_be_stranded(window):
            error.add_note(_stranded(ref))
        elif not window and "Logon Error Message" in error.message:
            error.add_note(f"On 7.50, this page can also mean that somebody is editing {ref}.")
        elif not window and error.leaves_doubt:
            error.add_note(
                f"If SAP did lock {ref}, ending that session frees it in a moment;"
                " otherwise see SM12."
            )
        raise
    if _may_be_stranded(window):
        window.notes.append(_stranded(ref))


def _may_be_stranded(window: LockScope) -> bool:
    return window.unlock_failed and not window.executor.context_has_ended


def _stranded(ref: ObjectRef) -> str:
    return f"{ref} may still be locked: neither its unlock nor its session end worked. See SM12."


def journal_entry(ctx: ServiceContext, change: ChangeResult, description: str) -> JournalEntry:
    return JournalEntry(
        kind=change.kind,
        type=change.ref.type.code,
        name=change.ref.name,
        group=change.ref.group,
        package=change.package,
        description=description,
        transport=change.transport,
        before={p.part: p.before for p in change.parts if change.kind != "create"},
        after={p.part: p.after for p in change.parts if change.kind != "delete"},
        batch=ctx.batch,
        undoes=ctx.undoes,
        state="sent",
        is_complete=not ctx.undoes,
    )


async def amend(
    ctx: ServiceContext, entry: JournalEntry, *, was: JournalEntry | None = None
) -> None:
    """Journal what has become known. If that fails, a later look finds it out again."""
    with suppress(StorageError):
        await asyncio.to_thread(ctx.journal.replace, entry, was=was)


@asynccontextmanager
async def journalled(ctx: ServiceContext, entry: JournalEntry) -> AsyncIterator[list[str]]:
    """Journal before the block. The entry stays unless it is certain that nothing was changed.

    The block adds to the list whatever it has written. Confirming the entry is up to the caller.
    """
    await asyncio.to_thread(ctx.journal.add, entry)
    written: list[str] = []
    try:
        yield written
    except AdtError as error:
        if written:
            error.add_note(f"Written before this failure: {', '.join(written)}.")
        if written or error.leaves_doubt:
            await amend(ctx, evolve(entry, state="in doubt"))
        else:
            with suppress(OSError):
                ctx.journal.discard(entry)
        raise
