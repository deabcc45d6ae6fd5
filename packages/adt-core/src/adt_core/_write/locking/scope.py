"""Holding an object's lock for the length of one change."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from attrs import define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._gate.executor import Executor
from adt_core._write.locking.held_locks import HeldLocks, drop
from adt_core._write.model import PartChange
from adt_core.errors import AdtError, LockLost
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops import locks
from adt_core.ops.api_release import API_PARTS
from adt_core.ops.documents.codecs import messages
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
    """The write that was sent for each part, for the audit log."""
    pool: Lock | None = None
    """The lock of the text elements, if it is held beside that of the object."""
    _released: bool = False
    unlock_failed: bool = False

    def lock_for(self, part: str) -> Lock:
        return self.pool if self.pool and part in CATEGORIES else self.lock

    async def lock_pool(self) -> None:
        self.pool = await self.executor.run(locks.lock(self.lock.ref, pool_uri(self.lock.ref)))

    async def release(self) -> None:
        """Unlock, once. A failure is no error: the end of the session frees the lock as well."""
        if pool := self.pool:
            self.pool = None
            try:
                await self.executor.run(locks.unlock(pool))
            except AdtError:
                self.unlock_failed = True
        if not (self._released or self.is_kept):
            self._released = True
            try:
                await self.executor.run(locks.unlock(self.lock))
                if numbers := list(self.lock.messages):
                    await self.executor.run(locks.unlock_messages(self.lock.ref, numbers))
            except AdtError:
                self.unlock_failed = True

    async def wait_for_sap(self) -> None:
        """Wait until SAP has finished the last request in this session."""
        await self.executor.run(locks.keep_alive())


@asynccontextmanager
async def locked(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange] = ()
) -> AsyncIterator[LockScope]:
    """Lock in a session of its own, and unlock on every way out. A held lock is used and kept.

    The planned `changes` tell what to lock: text elements and messages have locks of their own.
    """
    async with ctx.memory.turn(ref), locked_in_turn(ctx, ref, changes) as scope:
        yield scope


@asynccontextmanager
async def locked_in_turn(
    ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange]
) -> AsyncIterator[LockScope]:
    """Like `locked`, within `memory.turn(ref)`."""
    in_pool = [change.part in CATEGORIES for change in changes]
    text_pool = any(in_pool) and all(in_pool)
    needs_both = any(in_pool) and not text_pool
    is_messages = changes and ref.type is types.MESSAGE_CLASS
    numbers = messages.touched(changes[0].before, changes[0].after) if is_messages else []
    if changes and all(change.part in API_PARTS for change in changes):  # These take no lock.
        yield LockScope(ctx.executor, Lock(ref, ""), is_kept=True)
        return
    held = None if text_pool else ctx.memory.state(HeldLocks).use(ref)
    if held is None:
        uri = pool_uri(ref) if text_pool else None
        async with locked_anew(ctx, ref, uri, numbers) as scope:
            if needs_both:
                await scope.lock_pool()
            yield scope
        return
    scope = LockScope(ctx.executor.in_session_of(held.executor), held.lock, is_kept=True)
    try:
        if needs_both:
            await scope.lock_pool()
        yield scope
    except LockLost as error:
        await drop(ctx, ref)
        error.add_note(f"{ref} is no longer kept locked.")
        raise
    finally:
        await scope.release()


@asynccontextmanager
async def locked_anew(
    ctx: ServiceContext, ref: ObjectRef, uri: str | None, numbers: Sequence[str] = ()
) -> AsyncIterator[LockScope]:
    """Lock the object, or its resource at `uri`, in a new session. The caller has the turn."""
    scope = None
    try:
        async with ctx.executor.stateful() as executor:
            # If a later lock is refused, the end of the session frees the earlier ones.
            handles = {n: (await executor.run(locks.lock_message(ref, n))).handle for n in numbers}
            held = await executor.run(
                locks.lock(ref, uri, message=numbers[-1] if numbers else None)
            )
            scope = LockScope(executor, evolve(held, messages=handles))
            try:
                yield scope
            finally:
                await scope.release()
    except AdtError as error:
        if scope and _may_be_stranded(scope):
            error.add_note(_stranded(ref))
        elif not scope and "Logon Error Message" in error.message:
            error.add_note(f"On 7.50, this page can also mean that somebody is editing {ref}.")
        elif not scope and error.leaves_doubt:
            error.add_note(
                f"If SAP did lock {ref}, ending that session frees it in a moment;"
                " otherwise see SM12."
            )
        raise
    if _may_be_stranded(scope):
        scope.notes.append(_stranded(ref))


def _may_be_stranded(scope: LockScope) -> bool:
    return scope.unlock_failed and not scope.executor.context_has_ended


def _stranded(ref: ObjectRef) -> str:
    return f"{ref} may still be locked: neither its unlock nor its session end worked. See SM12."
