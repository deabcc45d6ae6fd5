"""From the names in a source to the objects that they stand for."""

from collections.abc import Iterable

from adt_core._context.base import ServiceContext
from adt_core._repository.packages import reference
from adt_core.errors import AdtError, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops.search import Hit, quick_search

_CDS_ENTITY = "STOB/DO"


async def named(ctx: ServiceContext, names: Iterable[str]) -> dict[str, list[Hit] | AdtError]:
    """The objects of any type that have each name."""
    found = await ctx.executor.run_each({name: quick_search(name, 100) for name in names})
    return {
        name: hits if isinstance(hits, AdtError) else [hit for hit in hits if hit.name == name]
        for name, hits in found.items()
    }


def choose(name: str, hits: list[Hit] | AdtError, kinds: Iterable[str]) -> ObjectRef | AdtError:
    """The object of one of these types. A CDS entity leads to its source, whatever its name."""
    if isinstance(hits, AdtError):
        return hits
    entities_first = sorted(hits, key=lambda hit: hit.type != _CDS_ENTITY)
    refs = [hit.ref if hit.type == _CDS_ENTITY else reference(hit) for hit in entities_first]
    for kind in kinds:
        if ref := next((ref for ref in refs if ref and ref.type.name == kind), None):
            return ref
    others = ", ".join(sorted({hit.type for hit in hits}))
    return NotFound(f"{name} exists only as {others}." if hits else f"No object is named {name}.")
