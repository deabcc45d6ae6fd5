"""The service `client.navigation`."""

import re

from attrs import evolve

from adt_core._context.base import Service
from adt_core._repository.name_search import check_limit
from adt_core._repository.positions import identifier_at
from adt_core._repository.sources import Wanted
from adt_core._repository.subjects import SourceAddress
from adt_core._repository.where_used import References, references
from adt_core.errors import InvalidInput, MediaTypeRefused, NotFound
from adt_core.objects.refs import locate, object_name
from adt_core.objects.types import find_type
from adt_core.ops.cds_graph import DataSource, dependency_graph
from adt_core.ops.sql_analysis import create_statements
from adt_core.services.navigation._cursor import (
    Completion,
    SymbolDefinition,
    completion,
    definition,
)
from adt_core.services.navigation._hierarchy import Hierarchy, hierarchy
from adt_core.services.search import Search


class Navigation(Service):
    """`client.navigation`. Every call takes `type` and `name`, or `uri`.

    `line` and `column` count from 1. They refer to `source` if that is given, which need not be
    saved, and else to the stored `version`.
    """

    async def definition(
        self,
        type: str | None = None,
        name: str | None = None,
        *,
        line: int | None = None,
        column: int | None = None,
        uri: str | None = None,
        group: str | None = None,
        include: str | None = None,
        source: str | None = None,
        version: Wanted = "active",
        implementation: bool = False,
        main_program: str | None = None,
    ) -> SymbolDefinition:
        """Find where the name at a position is declared, or implemented."""
        document = await SourceAddress(type, name, uri, group, include).open(
            self._ctx, source, version
        )
        return await definition(
            self._ctx,
            document,
            document.position(line, column),
            implementation=implementation,
            main_program=main_program,
        )

    async def completion(
        self,
        type: str | None = None,
        name: str | None = None,
        *,
        line: int | None = None,
        column: int | None = None,
        uri: str | None = None,
        group: str | None = None,
        include: str | None = None,
        source: str | None = None,
        version: Wanted = "active",
        limit: int = 200,
    ) -> Completion:
        """List what could be typed with the cursor before this column."""
        check_limit(limit)
        document = await SourceAddress(type, name, uri, group, include).open(
            self._ctx, source, version
        )
        return await completion(self._ctx, document, document.position(line, column), limit)

    async def references(
        self,
        type: str | None = None,
        name: str | None = None,
        *,
        line: int | None = None,
        column: int | None = None,
        method: str | None = None,
        uri: str | None = None,
        group: str | None = None,
        include: str | None = None,
        object_type: str | None = None,
        limit: int = 200,
        snippets: bool = True,
        indirect: bool = True,
        fresh: bool = False,
    ) -> References:
        """List who uses an object, one of its methods, or the name at a position.

        SAP's index knows active sources only, so that is what a position refers to.
        """
        address = SourceAddress(type, name, uri, group, include)
        if line is None and column is None and not method:
            asked, label = await self._whole(address)
        else:
            document = await address.open(self._ctx, None, "active")
            at = document.declaration(method) if method else document.position(line, column)
            symbol = identifier_at(document.text, *at)
            asked, label = f"{document.uri}#start={at[0]},{symbol.start()}", symbol[0]
        found = await references(
            self._ctx,
            asked,
            object_type=object_type,
            limit=limit,
            snippets=snippets,
            indirect=indirect,
            fresh=fresh,
        )
        return evolve(found, subject=label)

    async def hierarchy(
        self,
        type: str | None = None,
        name: str | None = None,
        *,
        line: int | None = None,
        uri: str | None = None,
        group: str | None = None,
        include: str | None = None,
        source: str | None = None,
        version: Wanted = "active",
        limit: int = 200,
    ) -> Hierarchy:
        """Place a class or an interface among its relatives. `line` picks a local one.

        A name without a type is tried as a class, then as an interface.
        """
        check_limit(limit)
        address = SourceAddress(type or "CLAS", name, uri, group, include)
        try:
            document = await address.open(self._ctx, source, version)
        except NotFound:
            if type or uri or include:
                raise
            document = await evolve(address, type="INTF").open(self._ctx, source, version)
        return await hierarchy(self._ctx, document, line, limit)

    async def cds_dependencies(
        self, type: str | None = None, name: str | None = None, *, uri: str | None = None
    ) -> DataSource:
        """Give the tree of what an active CDS view selects from. The type may be left out."""
        ref, _ = await SourceAddress(type or "DDLS", name, uri).part(self._ctx)
        if ref.type.name != "DDLS":
            raise InvalidInput(f"Only a CDS view (DDLS) has a dependency graph, and not {ref}.")
        try:
            return await self._ctx.executor.run(dependency_graph(ref))
        except MediaTypeRefused:
            return await self._ctx.executor.run(dependency_graph(ref, old_release=True))

    async def cds_sql(self, name: str) -> list[str]:
        """Give the statements that create an active CDS view in the database."""
        ref, _ = await SourceAddress("DDLS", name, None).part(self._ctx)
        return await self._ctx.executor.run(create_statements(ref))

    async def _whole(self, address: SourceAddress) -> tuple[str, str]:
        """The URI to ask about, and what to call it. Search finds that of a type unknown to us."""
        if uri := address.checked_uri():
            ref = locate(uri).ref
            is_source = ref and re.fullmatch(r"[^#]*/(source/main|includes/\w+)", uri)
            return (ref.uri, str(ref)) if ref and is_source else (uri, uri)
        if find_type(address.type or ""):
            ref, _ = await address.part(self._ctx)
            return ref.uri, str(ref)
        name = object_name(address.name or "")
        for hit in (await Search(self._ctx).objects(name, type=address.type)).hits:
            if hit.name == name and hit.uri:
                return hit.uri, f"{hit.type} {name}"
        raise NotFound(f"The search finds no {address.type} {name}.")
