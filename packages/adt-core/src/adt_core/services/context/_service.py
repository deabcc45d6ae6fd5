"""The service `client.context`."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import Any, cast

from attrs import evolve, frozen

from adt_core._context.base import Service
from adt_core._repository import resolve
from adt_core._repository.name_search import check_limit
from adt_core._util.tasks import gather
from adt_core.abap.text import check_limits, to_lf
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, LogonFailed
from adt_core.objects import types
from adt_core.objects.naming import TypeName, name_of, named_or_searched, takes_ref
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import DEPENDENCY_ROOTS
from adt_core.services.context._contracts import (
    Collector,
    DependencyContext,
    own_dependencies,
)
from adt_core.services.context._downstream import has_fields
from adt_core.services.context._impact import MAX_SIBLINGS, Impact, impact, subject
from adt_core.services.context._structure import Structure, structure
from adt_core.services.context._usages import IndexState, Usages, index_state, usages
from adt_core.services.context._warmup import WarmupReport, store_of, warm_up
from adt_core.services.documents import Documents

MAX_DEPTH = 3
MAX_DEPENDENCIES = 200


@frozen(kw_only=True)
class CacheStats:
    """What a client has cached."""

    sources: int
    """The number of texts in this client's memory."""
    characters: int
    """Their total length."""
    index: IndexState | None
    """The usage index on disk, if there is one."""


class Context(Service):
    """`client.context`: what an object depends on, and what depends on it."""

    @takes_ref
    async def dependencies(
        self,
        type: TypeName,
        name: str,
        *,
        group: str | None = None,
        source: str | None = None,
        method: str | None = None,
        used_only: bool = False,
        depth: int = 1,
        limit: int = 20,
        documentation: bool = True,
    ) -> DependencyContext:
        """Read the contracts of what an object uses, drafts included.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, after a type.
            group: The function group of a module or an include. It is looked up if left out.
            source: A text in place of the object's own. The object then need not exist.
            method: Only what this method or FORM uses. `lcl_x=>run` is that of a local class.
            used_only: Cut classes and interfaces to the members that are used, and add the types
                that those refer to. Inherited members, and those of a call's result, count.
            depth: How many levels to follow, from 1 to 3.
            limit: The most contracts to return, from 1 to 200.
            documentation: Also read the object's knowledge transfer document.

        Returns:
            The contracts, each confirmed by SAP, and the names that were unreadable or left out.

        Raises:
            InvalidInput: Dependencies are not known for this type, or it has no such method.
            LimitExceeded: `depth` or `limit` is out of range.
            NotFound: There is no such object.

        """
        if not 1 <= depth <= MAX_DEPTH:
            raise LimitExceeded(f"The depth is 1 to {MAX_DEPTH}, not {depth}.")
        check_limit(limit, MAX_DEPENDENCIES, "dependencies")
        if (row := types.object_type(type)).name not in DEPENDENCY_ROOTS:
            raise InvalidInput(
                f"Dependencies are known for {', '.join(DEPENDENCY_ROOTS)}, not {row.name}."
            )
        if method and row.content is not types.Content.ABAP:
            raise InvalidInput(f"A {row.label} has no methods, so none can be picked.")
        if source is not None:
            check_limits(source, abap=False)
            source = to_lf(source)
        ctx = self._ctx
        ref = await resolve.for_reading(ctx, row, name, group)
        texts, direct, unread = await own_dependencies(ctx, ref, source)
        collector = Collector(ctx, ref, limit, used_only, unread)
        contracts = collector.collect(texts, direct, depth, method)
        if not documentation:
            return await contracts
        works: list[Awaitable[Any]] = [contracts, self._documentation(ref)]
        found, (text, warnings) = await gather(works)
        found = cast("DependencyContext", found)
        return evolve(found, documentation=text, warnings=found.warnings + warnings)

    async def _documentation(self, ref: ObjectRef) -> tuple[str | None, tuple[str, ...]]:
        """Its Markdown, or a warning."""
        try:
            return await Documents(self._ctx).documentation(ref.name), ()
        except LogonFailed:
            raise
        except AdtError as error:
            return None, (f"Its documentation could not be read: {error.message}",)

    async def impact(
        self,
        name: str | ObjectRef,
        *,
        type: TypeName | None = None,
        field: str | None = None,
        indirect: bool = True,
        siblings: int | None = None,
    ) -> Impact:
        """Find what a CDS view or a dictionary object builds on, and what a change can break.

        Args:
            name: A data definition, table, structure, table type, data element or domain.
            type: Its type. Without one, a view of that name is taken, and else it is searched for.
            field: Only what a change to this field or element of a table or view reaches.
            indirect: Include the consumers of its consumers.
            siblings: How many views with a similar name to compare for metadata extensions, up to
                10. By default 4, for a view as a whole.

        Returns:
            Its sources, and its consumers by kind.

        Raises:
            InvalidInput: The type is another, or `field` or `siblings` does not fit it.
            NotFound: There is no such object or field.

        """
        ref = await subject(self._ctx, name, type)
        field = (field or "").strip().upper()
        if field and not has_fields(ref):
            raise InvalidInput(f"A {ref.type.label} has no fields, so none can be picked.")
        is_view = ref.type is types.DATA_DEFINITION and not field
        if siblings is None:
            siblings = 4 if is_view else 0
        elif siblings < 0:
            raise InvalidInput(f"The number of siblings is 0 or more, not {siblings}.")
        elif siblings and not is_view:
            raise InvalidInput("Siblings are compared only for a CDS view as a whole.")
        return await impact(
            self._ctx, ref, field=field, indirect=indirect, max_siblings=min(siblings, MAX_SIBLINGS)
        )

    async def structure(self, name: str | ObjectRef, *, appends: bool = True) -> Structure:
        """Read the includes and appends of an active table or structure.

        Args:
            name: The table or structure.
            appends: Also find the appends, which takes a where-used list for each node.

        Returns:
            The tree. A node that could not be read has a `problem`.

        Raises:
            NotFound: There is no such table or structure.

        """
        name = name_of(name, types.TABLE, types.STRUCTURE)
        return await structure(self._ctx, object_name(name), appends=appends)

    async def usages(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        limit: int = 100,
        live: bool = False,
    ) -> Usages:
        """List the objects that use this one.

        The usage index answers for classes, interfaces and function modules. Its answer holds for
        its packages, as of its age. Anything else is asked of SAP.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`. Given a name
                alone, the type is searched for.
            name: The object's name, after a type.
            limit: The most users to return.
            live: Ask SAP's where-used list, even if the index could answer.

        Returns:
            The users, each once, and the index that answered, if one did.

        Raises:
            InvalidInput: Several objects have this name, and no type is given.
            NotFound: There is no such object.

        """
        check_limit(limit)
        kind, name, _ = named_or_searched(type, name)
        code = kind.code if isinstance(kind, types.ObjectType) else kind
        return await usages(self._ctx, object_name(name), code, limit, live=live)

    async def warmup(self, packages: str | Iterable[str] = ()) -> WarmupReport:
        """Add packages to the usage index, or refresh it. Only changed sources are transferred.

        Args:
            packages: Names or masks with `*`. Their subpackages are included. Without any, all that
                the index covers are refreshed.

        Returns:
            The numbers of objects that were indexed, unchanged and removed, and those that failed.

        Raises:
            InvalidInput: No package is given, and there is no index yet.
            NotFound: A name or mask matches no package.
            LimitExceeded: There are too many packages or objects, or the index is full.
            StorageError: The index cannot be written.

        """
        return await warm_up(self._ctx, [packages] if isinstance(packages, str) else [*packages])

    async def cache_stats(self) -> CacheStats:
        """Tell what is cached. Nothing is sent to SAP.

        Returns:
            The size of the cache of texts, and the state of the usage index.

        Raises:
            StorageError: The index cannot be read.

        """
        coverage = await asyncio.to_thread(store_of(self._ctx).coverage)
        texts = self._ctx.memory.texts
        return CacheStats(
            sources=len(texts),
            characters=sum(len(stored.text) for stored in texts.values()),
            index=index_state(coverage),
        )
