"""Whether an object exists. Only its metadata tells.

A source does not: that of a deleted CDS source can be an empty 200, and that of a deleted behavior
definition can stay readable. Nor does a lock, which 7.50 grants on a missing CDS source, or a 404
to a DELETE, with which 7.50 refuses one that is in use.
"""

from adt_core._context.base import ServiceContext
from adt_core.errors import NoSourceYet, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents.text_elements import read_pool_state
from adt_core.ops.metadata import ObjectInfo, read_info


async def find(ctx: ServiceContext, ref: ObjectRef) -> ObjectInfo | None:
    """The object's metadata, or None if it does not exist.

    The 404 of a release that lacks the type is raised: the object may well exist there.
    """
    try:
        return await ctx.executor.run(read_info(ref))
    except NoSourceYet:
        return ObjectInfo(ref=ref, package="", is_active=False)
    except NotFound:
        return None


async def exists(ctx: ServiceContext, ref: ObjectRef) -> bool:
    return await find(ctx, ref) is not None


async def has_text_draft(ctx: ServiceContext, ref: ObjectRef) -> bool:
    return not (await ctx.executor.run(read_pool_state(ref))).is_active
