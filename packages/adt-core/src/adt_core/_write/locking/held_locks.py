"""Locks that last across calls, each in a session of its own that is kept alive."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress

from attrs import define, field

from adt_core._context.base import ServiceContext
from adt_core._gate.executor import Executor
from adt_core._util.log import log
from adt_core._util.tasks import uninterrupted
from adt_core.errors import AdtError, LimitExceeded, NetworkError, OutcomeUnknown
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Verb
from adt_core.ops import locks
from adt_core.ops.locks import Lock
from adt_core.wire.operation import Effect

MAX_HELD = 20
KEEP_ALIVE = 120


@define
class HeldLock:
    """A lock, the session that it lives in, and the task that looks after both."""

    lock: Lock
    executor: Executor
    session: AsyncExitStack
    watchdog: "asyncio.Task[None]" = field(init=False)
    used: float = field(factory=time.monotonic)


class HeldLocks(dict[ObjectRef, HeldLock]):
    """The locks of one caller."""

    def use(self, ref: ObjectRef) -> HeldLock | None:
        """The lock on an object, whose idle time this resets."""
        if held := self.get(ref):
            held.used = time.monotonic()
        return held


async def hold(ctx: ServiceContext, ref: ObjectRef) -> Lock:
    """Lock, or renew a lock that is held. Changes and activations then use it."""
    ctx = ctx.workflow()
    ctx.executor.require(Effect.WRITE, about=[ref])
    ref.type.require(Verb.UPDATE)
    locks_held = ctx.memory.state(HeldLocks)
    async with ctx.memory.turn(ref), AsyncExitStack() as stack:
        if held := locks_held.use(ref):
            if await _is_alive(held):
                return held.lock
            await drop(ctx, ref)
        if len(locks_held) >= MAX_HELD:
            raise LimitExceeded(f"At most {MAX_HELD} objects can be kept locked. Unlock one first.")
        executor = await stack.enter_async_context(ctx.executor.dedicated_session())
        held = HeldLock(await executor.run(locks.lock(ref)), executor, stack.pop_all())
        held.watchdog = ctx.memory.start(_keep(ctx, ref, held))
        locks_held[ref] = held
        return held.lock


async def release_held(ctx: ServiceContext, ref: ObjectRef) -> bool:
    """Unlock. Returns False if no lock was held, and raises if it may still be there."""
    async with ctx.memory.turn(ref):
        is_held = ref in ctx.memory.state(HeldLocks)
        if not await drop(ctx, ref):
            raise OutcomeUnknown(
                f"{ref} may still be locked: SAP did not answer.", hint="See SM12."
            )
        return is_held


async def drop(ctx: ServiceContext, ref: ObjectRef) -> bool:
    """End a held lock. Call it within `memory.turn(ref)`. False if the lock may still be there."""
    held = ctx.memory.state(HeldLocks).pop(ref, None)
    if held is None:
        return True
    if held.watchdog is not asyncio.current_task():
        held.watchdog.cancel()
    return await uninterrupted(_end(held))


async def _end(held: HeldLock) -> bool:
    async with held.session:
        with suppress(AdtError):  # The end of the session frees the lock as well.
            await held.executor.run(locks.unlock(held.lock))
            return True
    return held.executor.context_has_ended


async def _keep(ctx: ServiceContext, ref: ObjectRef, held: HeldLock) -> None:
    """Keep the session alive, and unlock once the lock has been idle for too long."""
    limit = ctx.config.lock_idle
    try:
        while True:
            await asyncio.sleep(min(KEEP_ALIVE, held.used + limit - time.monotonic()))
            async with ctx.memory.turn(ref):
                if time.monotonic() >= held.used + limit or not await _is_alive(held):
                    log.info("lock released", object=str(ref))
                    await drop(ctx, ref)
                    return
    finally:
        if ctx.memory.state(HeldLocks).get(ref) is held:  # The client is closing.
            await drop(ctx, ref)


async def _is_alive(held: HeldLock) -> bool:
    try:
        await held.executor.run(locks.keep_alive())
    except AdtError as error:
        return isinstance(error, NetworkError)
    return True
