"""Setting an object's release state as an API, as an update of that part."""

from adt_core._context.base import ServiceContext
from adt_core._write import update
from adt_core._write.model import ChangeResult, Edit, WriteOptions
from adt_core.errors import Conflict
from adt_core.objects.refs import ObjectRef
from adt_core.ops import api_release


async def set_state(
    ctx: ServiceContext,
    ref: ObjectRef,
    part: str,
    state: str,
    *,
    flags: dict[str, bool | None],
    options: WriteOptions,
) -> ChangeResult:
    stored = await ctx.executor.run(api_release.read(ref, part))
    wanted = api_release.changed(ref, part, stored, state, flags)

    def apply(now: str) -> str:
        if now not in {stored.text, wanted}:
            raise Conflict(f"Somebody has just changed {ref.label(part)}. It now is:\n{now}")
        return wanted

    return await update.update(ctx, ref, [Edit(apply, part, is_own_merge=True)], options)
