"""Finding objects."""

import unicodedata

from attrs import frozen

from adt_core.errors import InvalidInput, LimitExceeded, MediaTypeRefused
from adt_core.objects.types import find_type
from adt_core.ops.search import Hit, quick_search
from adt_core.services.base import Service

MAX_RESULTS = 5000

_UMLAUTS = str.maketrans({"Ä": "AE", "Ö": "OE", "Ü": "UE"})


@frozen
class SearchResult:
    """`query` is what was sent. If `truncated`, there are more hits than these."""

    query: str
    hits: tuple[Hit, ...]
    truncated: bool


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_RESULTS:
        raise LimitExceeded(f"The number of results is 1 to {MAX_RESULTS}, not {limit}.")


def name_pattern(query: str) -> str:
    """Object names are ASCII, with umlauts spelt out."""
    pattern = unicodedata.normalize("NFC", query).strip().upper().translate(_UMLAUTS)
    if not pattern:
        raise InvalidInput("The search pattern is empty.")
    return pattern


def type_filter(type: str) -> str:
    """The code that SAP's search takes for an alias. Types that we do not know pass as given."""
    row = find_type(type)
    if row is None or "/" in type:
        return type.strip().upper()
    return row.code if row.name in {"INCL", "FUNC", "FUGR", "PROG"} else row.name


class Search(Service):
    """`client.search`."""

    async def objects(
        self, query: str, *, type: str | None = None, limit: int = 100
    ) -> SearchResult:
        """Find objects by name. `*` stands for any text."""
        check_limit(limit)
        pattern, code = name_pattern(query), type_filter(type) if type else None
        try:
            hits = await self._link.executor.run(quick_search(pattern, limit + 1, code))
        except MediaTypeRefused:
            if not code:
                raise
            raise InvalidInput(f"SAP's search does not know the object type {code}.") from None
        return SearchResult(pattern, tuple(hits[:limit]), len(hits) > limit)
