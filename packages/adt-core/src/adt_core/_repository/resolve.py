"""From a type and a name to the object that SAP really has."""

import re
from contextlib import suppress

from adt_core._context.base import ServiceContext
from adt_core._util.spelling import spelled
from adt_core.errors import InvalidInput, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import TABLE_OR_STRUCTURE, ObjectType, object_type
from adt_core.ops.metadata import read_info
from adt_core.ops.search import Hit, main_programs, quick_search

_GROUP_INCLUDE_NAME = re.compile(r"(/\w+/)?L")


def as_named(type: str | ObjectType, name: str, group: str | None) -> ObjectRef:
    """The reference without asking SAP. `group` counts only for types that can be in one."""
    row = object_type(type)
    if group and row is types.INCLUDE:
        row = types.GROUP_INCLUDE
    return ObjectRef(row, name, group if row.in_group else None)


async def for_reading(
    ctx: ServiceContext, type: str | ObjectType, name: str, group: str | None
) -> ObjectRef:
    """Like `for_changing`, but remembered, and a table may be read as a structure."""
    row, name = object_type(type), object_name(name)
    if group and row not in (*TABLE_OR_STRUCTURE, *types.ENHANCEMENTS):
        return as_named(row, name, group)
    key = (row.name, name)
    if key not in ctx.memory.resolved:
        is_table = row in TABLE_OR_STRUCTURE
        ref = await (_readable_table(ctx, name) if is_table else for_changing(ctx, row, name, None))
        if ref is None:  # Not remembered, since it may yet be created as either.
            return ObjectRef(types.STRUCTURE, name)
        ctx.memory.resolved[key] = ref
    return ctx.memory.resolved[key]


async def for_changing(
    ctx: ServiceContext, type: str | ObjectType, name: str, group: str | None
) -> ObjectRef:
    """Find a member's function group, or which kind of `TABL` or `ENHO` it is."""
    row, name = object_type(type), object_name(name)
    if row in TABLE_OR_STRUCTURE:
        return await _real_table(ctx, name)
    if row in types.ENHANCEMENTS:
        return await _real_enhancement(ctx, name)
    if row.in_group and not group:
        return await _member(ctx, row, name)
    if row is types.INCLUDE and not group and _GROUP_INCLUDE_NAME.match(name):
        # A group's include can be read like any other, but must be written under its group.
        hits = await exact_hits(ctx, name, None)
        members = (hit.ref for hit in hits if hit.type == types.GROUP_INCLUDE.code)
        return next(filter(None, members), ObjectRef(row, name))
    return as_named(row, name, group)


async def require_collection(ctx: ServiceContext, ref: ObjectRef) -> None:
    """7.50 serves a table as a structure, and would turn it into one on a write."""
    if ref.type is types.TABLE:
        discovery = await ctx.executor.discovery()
        if not discovery.offers(ref.type.collection):
            raise Unsupported(
                f"This release cannot change the database table {ref.name} through ADT.",
                hint="Use transaction SE11.",
            )


async def main_program(ctx: ServiceContext, ref: ObjectRef, choice: str | None) -> ObjectRef | None:
    """The program in which an include is checked and activated. None for other objects."""
    if not ref.type.needs_main_program:
        return None
    hits = await ctx.executor.run(main_programs(ref))
    found = {hit.name: hit.ref for hit in hits}
    if choice and object_name(choice) in found:
        return found[object_name(choice)]
    if choice or len(found) > 1:
        raise InvalidInput(
            f"The main programs of {ref} are: {', '.join(found) or 'none'}.",
            hint="Name one of them as the main program"
            f" (`{spelled('objects.update.main_program')}`).",
        )
    return next(iter(found.values()), None)


async def exact_hits(ctx: ServiceContext, name: str, type_code: str | None = None) -> list[Hit]:
    hits = await ctx.executor.run(quick_search(name, 100, type_code))
    return [hit for hit in hits if hit.name == name]


async def _member(ctx: ServiceContext, row: ObjectType, name: str) -> ObjectRef:
    for hit in await exact_hits(ctx, name, row.code):
        if hit.ref and hit.ref.type is row:
            return hit.ref
    raise NotFound(
        f"The search finds no {row.label} {name}.",
        hint="Check the name, or give `group`.",
    )


async def _readable_table(ctx: ServiceContext, name: str) -> ObjectRef | None:
    for row in TABLE_OR_STRUCTURE:
        with suppress(NotFound, Unsupported):
            return (await ctx.executor.run(read_info(ObjectRef(row, name)))).ref
    return None


async def _real_table(ctx: ServiceContext, name: str) -> ObjectRef:
    for hit in await exact_hits(ctx, name, "TABL"):
        if (row := types.find_type(hit.type)) and row in TABLE_OR_STRUCTURE:
            ref = ObjectRef(row, name)
            await require_collection(ctx, ref)
            return ref
    raise NotFound(f"The search finds no table or structure {name}.")


async def _real_enhancement(ctx: ServiceContext, name: str) -> ObjectRef:
    for hit in await exact_hits(ctx, name, "ENHO"):
        if hit.ref and hit.ref.type in types.ENHANCEMENTS:
            return hit.ref
        raise Unsupported(
            f"ENHO {name} is of the kind {hit.type}, which cannot be changed here.",
            hint="Use transaction SE19 or SE80.",
        )
    raise NotFound(f"The search finds no enhancement implementation {name}.")
