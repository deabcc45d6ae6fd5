"""Giving a new table its technical settings. They are activated and deleted along with it."""

from collections.abc import Mapping

from adt_core._context.base import ServiceContext
from adt_core._write.checks import prechecks
from adt_core._write.locking.scope import locked_anew
from adt_core.errors import SapError, TransportError, UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.ops.table_settings import changes_to, read_settings, settings_uri, write_settings

_NOT_TAKEN = "SAP did not take its technical settings:"


async def give(
    ctx: ServiceContext, ref: ObjectRef, values: Mapping[str, str], transport: str | None
) -> list[str]:
    """Replace SAP's defaults in a table that we have just created. Returns notes on a failure."""
    try:
        if not changes_to(await ctx.executor.run(read_settings(ref)), values):
            return []
        async with ctx.memory.turn(ref), locked_anew(ctx, ref, settings_uri(ref)) as scope:
            stored = await scope.executor.run(read_settings(ref))
            transport = prechecks.transport_under(scope.lock, transport)
            op = write_settings(scope.lock, stored, changes_to(stored, values), transport)
            await scope.executor.run(op)
            left = changes_to(await scope.executor.run(read_settings(ref)), values)
    except (SapError, TransportError, UnexpectedReply) as error:
        return [f"{_NOT_TAKEN} {error}"]
    wanted = ", ".join(f"{name} {value or 'empty'}" for name, value in left.items())
    return [f"{_NOT_TAKEN} {wanted}. Set that in SE13."] * bool(left) + scope.notes
