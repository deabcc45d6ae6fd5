"""The package of an object of any type, also of one that this toolkit cannot read."""

from contextlib import suppress

from adt_core._context.base import ServiceContext
from adt_core._repository.resolve import exact_hits
from adt_core.errors import (
    NoSourceYet,
    NotFound,
    Unsupported,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.metadata import read_info

UNKNOWN_PACKAGE = "(unknown)"
"""In place of a package. Only the mask `*` admits it."""


async def package_of(ctx: ServiceContext, code: str, name: str) -> str | None:
    """The package that SAP reports for an object that exists."""
    hits = await exact_hits(ctx, name)
    prefix = types.FUNCTION.code if code == "FUNC" else code
    hit = next((each for each in hits if each.type.startswith(prefix)), None)
    if hit and code == "DEVC":
        return name
    row = types.find_type(code)
    ref = (hit and hit.ref) or (ObjectRef(row, name) if row and not row.in_group else None)
    if ref:
        with suppress(NotFound, NoSourceYet, Unsupported):
            return (await ctx.executor.run(read_info(ref))).package or UNKNOWN_PACKAGE
    return (hit.package or UNKNOWN_PACKAGE) if hit else None
