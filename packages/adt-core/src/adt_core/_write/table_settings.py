"""Giving a new table its technical settings. They are activated and deleted along with it."""

from collections.abc import Mapping

from adt_core._context.base import ServiceContext
from adt_core._write.checks import prechecks
from adt_core._write.locking.scope import LockScope
from adt_core.objects.refs import ObjectRef
from adt_core.ops import locks
from adt_core.ops.table_settings import changes_to, read_settings, settings_uri, write_settings


async def give(
    ctx: ServiceContext, ref: ObjectRef, values: Mapping[str, str], transport: str | None
) -> None:
    """Replace SAP's defaults, in a table that this call has created. The caller reads them back."""
    if not changes_to(await ctx.executor.run(read_settings(ref)), values):
        return
    async with ctx.memory.turn(ref), ctx.executor.stateful() as executor:
        scope = LockScope(executor, await executor.run(locks.lock(ref, settings_uri(ref))))
        try:
            stored = await executor.run(read_settings(ref))
            transport = prechecks.transport_under(scope.lock, transport)
            changes = changes_to(stored, values)
            await executor.run(write_settings(scope.lock, stored, changes, transport))
        finally:
            await scope.release()
