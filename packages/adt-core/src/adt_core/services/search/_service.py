"""The service `client.search`."""

from collections.abc import Iterable
from typing import Literal

from attrs import frozen

from adt_core._context.base import Service
from adt_core._context.recent import recent
from adt_core._repository.name_search import (
    MAX_RESULTS,
    by_name,
    check_limit,
    name_pattern,
    type_filter,
)
from adt_core._util.spelling import spelled
from adt_core.errors import AdtError, Unsupported
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import find_type
from adt_core.ops.search import Hit
from adt_core.ops.text_search import (
    LineHit,
    ReleaseState,
    is_unavailable,
    release_states,
    short_type,
    text_search,
)
from adt_core.services.search._scan.model import (
    Limits,
    Pattern,
    ScanResult,
    ScanScope,
    search_term,
)
from adt_core.services.search._scan.run import scan
from adt_core.services.search._scan.targets import DEFAULT_TYPES


@frozen
class SearchResult:
    """`query` is what was sent. If `truncated`, there are more hits than these."""

    query: str
    hits: tuple[Hit, ...]
    truncated: bool
    age: float | None = None
    """Seconds since SAP said this, if the answer was reused."""


@frozen
class TextResult:
    """If `truncated`, there may be more hits than these."""

    hits: tuple[LineHit, ...]
    truncated: bool
    scan: ScanResult | None = None
    """The scan that stood in for SAP's search, if one did."""


class Search(Service):
    """`client.search`."""

    async def objects(
        self, query: str, *, type: str | None = None, limit: int = 100, fresh: bool = False
    ) -> SearchResult:
        """Find objects by name. `*` stands for any text. A recent answer serves unless `fresh`."""
        check_limit(limit)
        pattern, code = name_pattern(query), type_filter(type) if type else None
        (hits, truncated), age = await recent(
            self._ctx,
            ("objects", pattern, code, limit),
            lambda: by_name(self._ctx, pattern, code, limit),
            fresh=fresh,
        )
        return SearchResult(pattern, tuple(hits), truncated, age)

    async def scan(
        self,
        query: str,
        packages: str | Iterable[str] = (),
        *,
        transport: str | None = None,
        objects: Iterable[ObjectRef] = (),
        case_sensitive: bool = False,
        regex: bool = False,
        query2: str | None = None,
        exclude: str | Iterable[str] = (),
        exclude_comments: bool = False,
        include_subpackages: bool = True,
        object_types: str | Iterable[str] = (),
        object_filter: str | None = None,
        version: Literal["active", "inactive"] = "active",
        class_includes: bool = True,
        start_at: int = 0,
        max_objects: int = 500,
        max_hits_per_object: int = 100,
        max_hits: int = 10_000,
        time_budget: float | None = None,
        timeout: float | None = None,
    ) -> ScanResult:
        """Find lines by reading the sources in packages, which may be masks such as `Z*`.

        In their place, `transport` or `objects` can say what to read.
        With `regex`, `query` is a regular expression; the other texts stay plain.
        After `time_budget` seconds it answers what it has. After `timeout` it raises `TimedOut`.
        """
        plain = [] if regex else [query]
        pattern = Pattern(
            required=[*plain, query2] if query2 else plain,
            expression=search_term(query) if regex else "",
            excluded=exclude,
            skip_comments=exclude_comments,
            case_sensitive=case_sensitive,
        )
        scope = ScanScope(
            packages=packages,
            subpackages=include_subpackages,
            types=object_types,
            names=name_pattern(object_filter or "*"),
            version=version,
            class_includes=class_includes,
            transport=(transport or "").strip().upper(),
            objects=tuple(objects),
        )
        limits = Limits(
            start_at=start_at,
            max_objects=max_objects,
            max_hits_per_object=max_hits_per_object,
            max_hits=max_hits,
            time_budget=time_budget,
            timeout=timeout,
        )
        return await scan(self._ctx, pattern, scope, limits)

    async def text(
        self, query: str, *, type: str | None = None, package: str | None = None, limit: int = 100
    ) -> TextResult:
        """Find lines with SAP's text search. Where that is off, `package` is scanned instead."""
        check_limit(limit)
        query = search_term(query)
        if package and "*" in package:
            return await self._scanned(query, type, package, limit)
        row = find_type(type or "")
        code = short_type(row.code if row else (type or "").strip().upper())
        op = text_search(query, limit + 1, code, object_name(package) if package else None)
        try:
            page = await self._ctx.executor.run(op)
        except AdtError as error:
            if not is_unavailable(error):
                raise
            if package:
                return await self._scanned(query, type, package, limit)
            raise Unsupported(
                f"SAP's text search is not available on this system: {error.message}",
                hint=f"Name a package (`{spelled('search.text.package')}`), and its sources are"
                " scanned instead.",
            ) from None
        return TextResult(page.hits[:limit], max(len(page.hits), page.entries) > limit)

    async def release_states(self) -> list[ReleaseState]:
        """The kinds of API release that this system knows."""
        return await self._ctx.executor.run(release_states())

    async def _scanned(self, query: str, type: str | None, package: str, limit: int) -> TextResult:
        found = await self.scan(
            query,
            package,
            object_types=type or (*DEFAULT_TYPES, "INTF", "DDLS"),
            max_objects=MAX_RESULTS,
            max_hits_per_object=limit + 1,
            max_hits=limit + 1,
        )
        hits = found.hits
        return TextResult(tuple(hits[:limit]), len(hits) > limit or bool(found.truncated), found)
