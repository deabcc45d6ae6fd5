"""Proving that nobody is editing an object, before the first of several writes."""

from adt_core._context.base import ServiceContext
from adt_core._write.checks import prechecks
from adt_core._write.create import Creation
from adt_core._write.delete import Deletion
from adt_core._write.locking.scope import locked
from adt_core._write.update import Plan


async def try_lock(ctx: ServiceContext, plan: Plan | Creation | Deletion) -> None:
    """Take and release the lock that the plan will need."""
    preview = plan.preview
    changed = [part for part in preview.parts if part.is_changed]
    if isinstance(plan, Deletion) or (isinstance(plan, Plan) and changed):
        async with locked(ctx, preview.ref, changed if isinstance(plan, Plan) else ()) as scope:
            prechecks.transport_under(scope.lock, preview.transport)
