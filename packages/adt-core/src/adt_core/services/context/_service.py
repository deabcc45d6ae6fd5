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
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import DEPENDENCY_ROOTS
from adt_core.services.context._contracts import (
    Collector,
    DependencyContext,
    own_dependencies,
)
from adt_core.services.context._impact import MAX_SIBLINGS, Impact, impact
from adt_core.services.context._structure import Structure, structure
from adt_core.services.context._usages import IndexState, Usages, index_state, usages
from adt_core.services.context._warmup import WarmupReport, store_of, warm_up
from adt_core.services.documents import Documents

MAX_DEPTH = 3
MAX_DEPENDENCIES = 200


@frozen(kw_only=True)
class CacheStats:
    """The texts in this client's memory, and the usage index on disk, if there is one."""

    sources: int
    characters: int
    index: IndexState | None


class Context(Service):
    """`client.context`."""

    async def dependencies(
        self,
        type: str,
        name: str,
        *,
        group: str | None = None,
        source: str | None = None,
        depth: int = 1,
        limit: int = 20,
        documentation: bool = True,
    ) -> DependencyContext:
        """The public contracts of what an object uses, each confirmed by SAP, drafts included.

        `source` stands in for the object's own text; the object then need not exist.
        """
        if not 1 <= depth <= MAX_DEPTH:
            raise LimitExceeded(f"The depth is 1 to {MAX_DEPTH}, not {depth}.")
        if not 1 <= limit <= MAX_DEPENDENCIES:
            raise LimitExceeded(
                f"The number of dependencies is 1 to {MAX_DEPENDENCIES}, not {limit}."
            )
        if (row := types.object_type(type)).name not in DEPENDENCY_ROOTS:
            raise InvalidInput(
                f"Dependencies are known for {', '.join(DEPENDENCY_ROOTS)}, not {row.name}."
            )
        if source is not None:
            check_limits(source, abap=False)
            source = to_lf(source)
        ctx = self._ctx
        ref = await resolve.for_reading(ctx, row, name, group)
        direct, unread = await own_dependencies(ctx, ref, source)
        contracts = Collector(ctx, ref, limit, unread).collect(direct, depth)
        if not documentation:
            return await contracts
        works: list[Awaitable[Any]] = [contracts, self._documentation(ref)]
        found, fields = await gather(works)
        return evolve(cast("DependencyContext", found), **fields)

    async def _documentation(self, ref: ObjectRef) -> dict[str, object]:
        """The fields that it adds to a `DependencyContext`."""
        try:
            return {"documentation": await Documents(self._ctx).documentation(ref.name)}
        except LogonFailed:
            raise
        except AdtError as error:
            return {"warnings": (f"Its documentation could not be read: {error.message}",)}

    async def impact(self, name: str, *, indirect: bool = False, siblings: int = 4) -> Impact:
        """The sources and consumers of a CDS data definition.

        Up to `siblings` variants of it, at most 10, are compared for metadata extensions.
        """
        if siblings < 0:
            raise InvalidInput(f"The number of siblings is 0 or more, not {siblings}.")
        ref = ObjectRef(types.DATA_DEFINITION, name)
        return await impact(
            self._ctx, ref, indirect=indirect, max_siblings=min(siblings, MAX_SIBLINGS)
        )

    async def structure(self, name: str, *, appends: bool = True) -> Structure:
        """The tree of includes and appends of an active table or structure.

        Finding the appends takes a where-used list for each node.
        """
        return await structure(self._ctx, object_name(name), appends=appends)

    async def usages(
        self, name: str, *, type: str | None = None, limit: int = 100, live: bool = False
    ) -> Usages:
        """The objects that use this one.

        The index answers for classes, interfaces and function modules, unless `live` is set.
        Its answer holds for its packages, as of its age. Anything else is asked of SAP.
        """
        check_limit(limit)
        return await usages(self._ctx, object_name(name), type, limit, live=live)

    async def warmup(self, packages: str | Iterable[str] = ()) -> WarmupReport:
        """Add packages, by name or `*` mask, and their subpackages to the usage index.

        Without any, all that it covers are refreshed. Only changed sources are transferred.
        """
        return await warm_up(self._ctx, [packages] if isinstance(packages, str) else [*packages])

    async def cache_stats(self) -> CacheStats:
        """What is cached. Nothing is sent to SAP."""
        coverage = await asyncio.to_thread(store_of(self._ctx).coverage)
        texts = self._ctx.memory.texts
        return CacheStats(
            sources=len(texts),
            characters=sum(len(stored.text) for stored in texts.values()),
            index=index_state(coverage),
        )
