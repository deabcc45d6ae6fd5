"""From a name to its object, where the caller need not say the type."""

from collections.abc import Collection

from adt_core._context.base import ServiceContext
from adt_core._repository.resolve import exact_hits, for_reading
from adt_core._util.spelling import spelled
from adt_core.errors import InvalidInput, NotFound
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import ObjectType


async def identify(
    ctx: ServiceContext,
    type: str | ObjectType | None,
    name: str,
    among: Collection[ObjectType],
    group: str | None = None,
    *,
    type_argument: str = "revisions.list.type",
) -> ObjectRef:
    """Without `type`, the search must find just one object of this name `among` those types.

    `type_argument` is how the caller can give the type, as a path for `spelled`.
    """
    if type:
        return await for_reading(ctx, type, name, group)
    name = object_name(name)
    rows = {row.code: row for row in among}
    hits = {hit.type: hit for hit in await exact_hits(ctx, name) if hit.type in rows}
    if not hits:
        kinds = ", ".join(dict.fromkeys(row.name for row in among))
        raise NotFound(f"The search finds no object {name} of any of the types {kinds}.")
    if len(hits) > 1:
        raise InvalidInput(
            f"There are several objects named {name}: {', '.join(hits)}.",
            hint=f"Say which type you mean (`{spelled(type_argument)}`).",
        )
    [(code, hit)] = hits.items()
    if hit.ref and hit.ref.type is rows[code]:
        return hit.ref
    return await for_reading(ctx, rows[code], name, group)
