"""SAP's own verdict on a change of an API's release state, before it is reviewed."""

from collections.abc import Sequence

from adt_core._context.base import ServiceContext
from adt_core._write.model import PartChange
from adt_core.errors import CheckFailed, SapError, UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.ops import api_release
from adt_core.ops.api_release import API_PARTS


async def check(ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange]) -> list[str]:
    """Raise SAP's errors, and return its warnings."""
    notes = []
    for change in (each for each in changes if each.part in API_PARTS and each.is_changed):
        stored = await ctx.executor.run(api_release.read(ref, change.part))
        op = api_release.validate(ref, change.part, stored, change.after)
        try:
            messages = await ctx.executor.run(op)
        except (SapError, UnexpectedReply) as error:
            notes.append(f"SAP did not validate the change beforehand: {error.message}")
            continue
        if errors := [each.text for each in messages if each.severity == "error"]:
            raise CheckFailed("\n".join([f"SAP refuses this API state for {ref}:", *errors]))
        notes += [each.text for each in messages if each.severity == "warning"]
    return notes
