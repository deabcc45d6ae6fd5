"""Creating an object part by part, also where SAP has generated it along with its group."""

from collections.abc import Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import presence
from adt_core._write import create, update
from adt_core._write.create import Creation
from adt_core._write.model import ChangeResult, Edit, PartChange, WriteOptions, field_edit
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.text import is_template
from adt_core.errors import AlreadyExists, Conflict
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN


async def create_with(
    ctx: ServiceContext, plan: Creation, parts: Sequence[PartChange], options: WriteOptions
) -> ChangeResult:
    """Create the object with these of its parts."""
    ref = plan.header.ref
    if ref.type is types.GROUP_INCLUDE and await presence.exists(ctx, ref):
        try:
            return await fill(ctx, ref, parts[0], options, _described(plan))
        except Conflict:
            raise AlreadyExists(f"{ref} exists already.") from None
    narrowed = evolve(plan, preview=evolve(plan.preview, parts=tuple(parts)))
    return await create.commit(ctx, narrowed, options)


def _described(plan: Creation) -> list[Edit]:
    """The edit that gives a generated include its description, if it has one of its own."""
    ref, description = plan.header.ref, plan.header.description
    return [] if description == ref.name else [field_edit(ref, {"description": description})]


async def fill(
    ctx: ServiceContext,
    ref: ObjectRef,
    change: PartChange,
    options: WriteOptions,
    more: Sequence[Edit] = (),
) -> ChangeResult:
    """Give a new object's part its first text, which was reviewed with the creation."""
    is_unused = is_skeleton if change.part == MAIN else is_template

    def first_text(old: str) -> str:
        if old != change.after and not is_unused(old):
            raise Conflict(f"{ref.label(change.part)} was written by somebody else meanwhile.")
        return change.after

    edits = [Edit(first_text, change.part, is_own_merge=True), *more]
    return await update.commit(ctx, await update.prepare(ctx, ref, edits, options), options)
