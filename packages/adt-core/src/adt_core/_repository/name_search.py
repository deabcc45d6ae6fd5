"""The search by name, with SAP's faults in filtering and describing its hits made good."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository.lookup import named
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, MediaTypeRefused
from adt_core.objects.types import family, find_type
from adt_core.ops.search import Hit, quick_search

_WINDOW = 1000


async def by_name(
    ctx: ServiceContext, pattern: str, code: str | None, limit: int
) -> tuple[list[Hit], bool]:
    """The first hits of a type, each with its own package and description, and whether more exist.

    SAP's own filter by type ignores the subtype, drops package and description, and can miss
    objects. So it is used only where the search for all types does not settle the matter.
    """
    window = max(_WINDOW, limit + 1) if code else limit + 1
    listed = await ctx.executor.run(quick_search(pattern, window))
    doubtful, is_cut = _mispaired(listed), len(listed) >= window
    hits = {(hit.type, hit.name): hit for hit in listed if _is_of(hit, code)}
    # Only SAP can tell that a type which is new to us does not exist.
    if code and len(hits) <= limit and (is_cut or not (hits or find_type(code))):
        try:
            typed = await ctx.executor.run(quick_search(pattern, window, code))
        except MediaTypeRefused:
            raise InvalidInput(f"SAP's search does not know the object type {code}.") from None
        is_cut = len(typed) >= window
        for hit in typed:
            if _is_of(hit, code) and hits.setdefault((hit.type, hit.name), hit) is hit:
                doubtful.add(hit)
    shown = list(hits.values())[:limit]
    return await _looked_up(ctx, shown, doubtful), is_cut or len(hits) > limit


def _is_of(hit: Hit, code: str | None) -> bool:
    return not code or code in {hit.type, hit.type.partition("/")[0]}


def _mispaired(hits: Sequence[Hit]) -> set[Hit]:
    """The hits whose description may be that of another hit.

    SAP sorts the rows of one type by subtype, and deals out their descriptions by name.
    """
    by_type = defaultdict(list)
    for hit in hits:
        by_type[hit.type.partition("/")[0]].append(hit)
    by_type.pop("FUGR", None)  # Measured to be right.
    return {
        hit
        for rows in by_type.values()
        if len({row.type for row in rows}) > 1
        for hit, name in zip(rows, sorted(row.name for row in rows), strict=True)
        if hit.name != name
    }


async def _looked_up(ctx: ServiceContext, hits: Sequence[Hit], doubtful: set[Hit]) -> list[Hit]:
    """Get descriptions by searching each name alone. Where that fails, there is none."""
    alone = await named(ctx, (hit.name for hit in hits if hit in doubtful))

    def own(hit: Hit) -> Hit:
        rows = alone[hit.name]
        same = () if isinstance(rows, AdtError) else rows
        return next((row for row in same if row.type == hit.type), evolve(hit, description=""))

    return [own(hit) if hit in doubtful else hit for hit in hits]


MAX_RESULTS = 5000
_UMLAUTS = str.maketrans({"Ä": "AE", "Ö": "OE", "Ü": "UE"})


def check_limit(limit: int, most: int = MAX_RESULTS, of: str = "results") -> None:
    if not 1 <= limit <= most:
        raise LimitExceeded(f"The number of {of} is 1 to {most}, not {limit}.")


def name_pattern(query: str) -> str:
    """A checked search pattern. Object names are ASCII, so umlauts are spelt out."""
    pattern = unicodedata.normalize("NFC", query).strip().upper().translate(_UMLAUTS)
    if not pattern:
        raise InvalidInput("The search pattern is empty.")
    return pattern


def type_filter(type: str) -> str:
    """The code that SAP's search takes for an alias. Types that we do not know pass as given."""
    row = find_type(type)
    if row is None or "/" in type:
        return type.strip().upper()
    is_ambiguous = any(other.name != row.name for other in family(row.directory_type))
    return row.code if is_ambiguous else row.name
