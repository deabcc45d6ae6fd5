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
from adt_core.objects.naming import TypeName, name_of
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import PACKAGE, ObjectType, find_type, short_code
from adt_core.ops.search import Hit
from adt_core.ops.text_search import (
    LineHit,
    ReleaseState,
    is_unavailable,
    release_states,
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
from adt_core.services.search._scan.targets import ALL_TYPES


@frozen
class SearchResult:
    """The objects whose names match."""

    query: str
    """The pattern as it was sent: in upper case, with umlauts spelt out."""
    hits: tuple[Hit, ...]
    truncated: bool
    """There are more hits than these."""
    age: float | None = None
    """Seconds since SAP said this, if the answer was reused."""


@frozen
class TextResult:
    """The lines that hold a text."""

    hits: tuple[LineHit, ...]
    truncated: bool
    """There may be more hits than these."""
    scan: ScanResult | None = None
    """The scan that stood in for SAP's search, if one did."""


def _code(type: TypeName) -> str:
    return type.code if isinstance(type, ObjectType) else name_of(type)


class Search(Service):
    """Find objects by name, and source lines by their text: `client.search`."""

    async def objects(
        self, query: str, *, type: TypeName | None = None, limit: int = 100, fresh: bool = False
    ) -> SearchResult:
        """Find objects by name.

        Args:
            query: A name in any letter case, in which `*` stands for any text.
            type: Only objects of this type. It can be any that SAP's search knows, such as `TRAN`.
            limit: The most hits to give, from 1 to 5,000.
            fresh: Ask SAP even if a recent answer is at hand.

        Returns:
            The hits with their packages and descriptions, and whether there are more.

        Raises:
            InvalidInput: The query is empty, the limit out of range, or the type unknown to SAP.

        """
        check_limit(limit)
        pattern, code = name_pattern(query), type_filter(_code(type)) if type else None
        (hits, truncated), age = await recent(
            self._ctx,
            ("objects", pattern, code, limit),
            lambda: by_name(self._ctx, pattern, code, limit),
            fresh=fresh,
        )
        return SearchResult(pattern, tuple(hits), truncated, age)

    async def scan(
        self,
        query: str | Iterable[str],
        packages: str | ObjectRef | Iterable[str | ObjectRef] = (),
        *,
        transport: str | None = None,
        objects: Iterable[ObjectRef] = (),
        case_sensitive: bool = False,
        regex: bool = False,
        query2: str | None = None,
        exclude: str | Iterable[str] = (),
        exclude_comments: bool = False,
        include_subpackages: bool = True,
        object_types: TypeName | Iterable[TypeName] = (),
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
        """Find lines by reading the sources, which works on every system.

        Give one of `packages`, `transport` and `objects`. No later change is based on what is read.

        Args:
            query: The text that a line must hold, or up to 50 of which it must hold one.
            packages: Names, references, or masks such as `Z*`.
            transport: A request or task, whose objects are read as they are now.
            objects: Up to 500 references.
            case_sensitive: Letter case matters, in all the texts.
            regex: `query` is a regular expression. The other texts stay plain.
            query2: A second text that the line must hold.
            exclude: Up to three texts that the line must not hold.
            exclude_comments: Skip lines that are only a comment.
            include_subpackages: Read the packages below `packages` too.
            object_types: By default `PROG`, `FUGR` and `CLAS` in packages, and else all with
                source, which `*` asks for too.
            object_filter: Only objects whose names match this mask, such as `ZCL_*`.
            version: `active`, or `inactive` for drafts. Function groups are always read as active.
            class_includes: Read the local includes of classes too.
            start_at: How many objects to skip: the `next_start_at` of the call before.
            max_objects: The most objects to read in this call.
            max_hits_per_object: An object with more hits for one query is marked `capped`.
            max_hits: Stop after the object with which this many hits are reached.
            time_budget: Seconds after which it answers with what it has.
            timeout: Seconds after which it is cancelled.

        Returns:
            Each scanned object with its hits. `truncated` says what cut the scan short, and
            `problems` and `unreadable` say what it could not read, and `skipped_types` what it left
            out.

        Raises:
            InvalidInput: A text, a type or a limit is faulty, or not exactly one scope is given.
            NotFound: A named package or the transport does not exist, or no mask matches.
            TimedOut: `timeout` has passed.

        """
        in_packages = [packages] if isinstance(packages, str | ObjectRef) else packages
        of_types = [object_types] if isinstance(object_types, TypeName) else object_types
        pattern = Pattern(
            queries=query,
            is_regex=regex,
            required=query2 or (),
            excluded=exclude,
            skip_comments=exclude_comments,
            case_sensitive=case_sensitive,
        )
        scope = ScanScope(
            packages=[name_of(each, PACKAGE) for each in in_packages],
            subpackages=include_subpackages,
            types=[_code(each) for each in of_types],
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
        self,
        query: str,
        *,
        type: TypeName | None = None,
        package: str | ObjectRef | None = None,
        limit: int = 100,
    ) -> TextResult:
        """Find lines with SAP's text search. Where that is off, `package` is scanned instead.

        Args:
            query: The text that a line must hold.
            type: Only in objects of this type.
            package: Only in this package. A mask such as `Z*` is always scanned.
            limit: The most hits to give, from 1 to 5,000.

        Returns:
            The lines, whether there may be more, and the scan if one was made.

        Raises:
            Unsupported: SAP's text search is off, and no package is named.
            InvalidInput: The query is empty or has a line break, or the limit is out of range.

        """
        check_limit(limit)
        query, kind = search_term(query), _code(type or "")
        package = name_of(package or "", PACKAGE)
        if package and "*" in package:
            return await self._scanned(query, kind, package, limit)
        row = find_type(kind)
        # Another spelling finds nothing, without an error.
        code = short_code(row.code if row else kind.strip().upper())
        op = text_search(query, limit + 1, code, object_name(package) if package else None)
        try:
            page = await self._ctx.executor.run(op)
        except AdtError as error:
            if not is_unavailable(error):
                raise
            if package:
                return await self._scanned(query, kind, package, limit)
            raise Unsupported(
                f"SAP's text search is not available on this system: {error.message}",
                hint=f"Name a package (`{spelled('search.text.package')}`), and its sources are"
                " scanned instead.",
            ) from None
        return TextResult(page.hits[:limit], max(len(page.hits), page.entries) > limit)

    async def release_states(self) -> list[ReleaseState]:
        """List the kinds of API release that this system knows.

        Returns:
            The kinds, not the released objects. `documents.api_state` tells about one object.

        Raises:
            SapError: SAP refused the request.

        """
        return await self._ctx.executor.run(release_states())

    async def _scanned(self, query: str, type: str, package: str, limit: int) -> TextResult:
        found = await self.scan(
            query,
            package,
            object_types=type or ALL_TYPES,
            max_objects=MAX_RESULTS,
            max_hits_per_object=limit + 1,
            max_hits=limit + 1,
        )
        hits = found.hits
        return TextResult(tuple(hits[:limit]), len(hits) > limit or bool(found.truncated), found)
