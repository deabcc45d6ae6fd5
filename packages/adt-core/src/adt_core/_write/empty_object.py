"""The empty object that a create makes, before its first text is written."""

from contextlib import suppress

from adt_core._context.base import ServiceContext
from adt_core._repository import presence
from adt_core._repository.system import release
from adt_core._write import outcome
from adt_core._write.locking.scope import LockScope
from adt_core.errors import AdtError, SapError, Unsupported
from adt_core.objects.refs import ObjectRef
from adt_core.ops import lifecycle, locks
from adt_core.ops.lifecycle import CreationHeader

_FIRST_RELEASE_WITH_SESSIONS = 751


async def require_locks(ctx: ServiceContext) -> None:
    """Refuse a system that keeps no locks: a new object could be neither written nor deleted."""
    number = (await release(ctx)).number
    if not number or number >= _FIRST_RELEASE_WITH_SESSIONS:
        return
    async with ctx.executor.stateful() as session:
        await session.run(locks.keep_alive())
        if session.context_has_ended:
            raise Unsupported(
                f"This system (release {number}) keeps no lock between requests, so the new object"
                " could not be written. Nothing was created.",
                hint="Below 7.51, writing needs the enhancement abapfs_extensions on the server.",
            )


async def create(
    ctx: ServiceContext, header: CreationHeader, transport: str | None
) -> tuple[str, ...]:
    """Create the object without content. Returns notes for the result."""

    async def is_made(answer: outcome.Answer[None]) -> bool:
        # After a success, the lock or read that follows fails if the object is not there.
        if not answer.failure:
            return True
        return await _is_ours(ctx, header.ref)

    op = lifecycle.create(header, transport)
    return (await outcome.send(ctx.executor, op, is_made, f"the creation of {header.ref}")).notes


async def delete(
    ctx: ServiceContext, scope: LockScope, refusal: AdtError, transport: str | None
) -> bool:
    """Take the create back, if SAP has refused the first text. False if the object stays."""
    ref = scope.lock.ref
    if type(refusal) is not SapError or refusal.status >= 500 or ref.type.delete_leaves_lock:
        return False

    async def is_gone(_answer: outcome.Answer[None]) -> bool:
        await scope.wait_for_sap()
        return not await presence.exists(ctx, ref)

    with suppress(AdtError):
        if await _is_ours(ctx, ref):
            op, what = lifecycle.delete(scope.lock, transport), f"the deletion of {ref}"
            await outcome.send(scope.executor, op, is_gone, what, in_order=True)
            return True
    return False


async def _is_ours(ctx: ServiceContext, ref: ObjectRef) -> bool:
    """It exists, and nobody else has saved it."""
    info = await presence.find(ctx, ref)
    return bool(info and info.changed_by.upper() in {"", (await ctx.user()).upper()})
