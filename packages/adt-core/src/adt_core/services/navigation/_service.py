"""The service `client.navigation`."""

import re

from attrs import evolve

from adt_core._context.base import Service
from adt_core._gate.lineage import read_graph
from adt_core._repository.name_search import check_limit
from adt_core._repository.positions import identifier_at
from adt_core._repository.sources import Wanted
from adt_core._repository.subjects import SourceAddress
from adt_core._repository.where_used import References, references
from adt_core.errors import InvalidInput, NotFound
from adt_core.objects.naming import TypeName, ref_of
from adt_core.objects.refs import ObjectRef, locate, object_name
from adt_core.objects.types import DATA_DEFINITION, MAIN, find_type
from adt_core.ops.cds_graph import DataSource
from adt_core.ops.sql_analysis import create_statements
from adt_core.services.navigation._cursor import (
    Completion,
    SymbolDefinition,
    completion,
    definition,
    keyword_help,
)
from adt_core.services.navigation._hierarchy import Hierarchy, hierarchy
from adt_core.services.search import Search


class Navigation(Service):
    """`client.navigation`: definitions, references, completion and hierarchies.

    An object is named by `type` and `name`, by an `ObjectRef` or by `uri`. Lines and columns count
    from 1.
    """

    async def definition(
        self,
        type: TypeName | ObjectRef | None = None,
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
        """Find where the name at a position is declared, or implemented.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, after a type.
            line: The line of the position.
            column: Its column. Both may instead be in the `#start=` of `uri`.
            uri: An ADT URI in place of `type` and `name`.
            group: The function group of a module or an include. It is looked up if left out.
            include: A class include, such as `testclasses`. By default, the main source.
            source: The whole text, which need not be saved. Positions refer to it.
            version: The stored text to use without `source`: `active`, `inactive` or `auto`.
            implementation: Go to a method's implementation instead of its declaration.
            main_program: For an include that is used by several programs.

        Returns:
            The name, and its target if SAP knows one.

        Raises:
            InvalidInput: No name stands at the position.
            NotFound: There is no such object.

        """
        document = await SourceAddress.of(type, name, uri, group, include).open(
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
        type: TypeName | ObjectRef | None = None,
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
        """List what could be typed with the cursor before a column.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, after a type.
            line: The line of the position.
            column: Its column. Both may instead be in the `#start=` of `uri`.
            uri: An ADT URI in place of `type` and `name`.
            group: The function group of a module or an include. It is looked up if left out.
            include: A class include, such as `testclasses`. By default, the main source.
            source: The whole text, which need not be saved. Positions refer to it.
            version: The stored text to use without `source`: `active`, `inactive` or `auto`.
            limit: The most proposals to return.

        Returns:
            SAP's proposals, in its order.

        Raises:
            InvalidInput: The source is not ABAP, or the position is outside it.
            NotFound: There is no such object.

        """
        check_limit(limit)
        document = await SourceAddress.of(type, name, uri, group, include).open(
            self._ctx, source, version
        )
        return await completion(self._ctx, document, document.position(line, column), limit)

    async def keyword_help(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        line: int | None = None,
        column: int | None = None,
        uri: str | None = None,
        group: str | None = None,
        include: str | None = None,
        source: str | None = None,
        version: Wanted = "active",
    ) -> str:
        """Read this release's ABAP keyword documentation on the word at a position.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, after a type.
            line: The line of the position.
            column: Its column. Both may instead be in the `#start=` of `uri`.
            uri: An ADT URI in place of `type` and `name`.
            group: The function group of a module or an include. It is looked up if left out.
            include: A class include, such as `testclasses`. By default, the main source.
            source: The whole text, which need not be saved. Positions refer to it.
            version: The stored text to use without `source`: `active`, `inactive` or `auto`.

        Returns:
            SAP's page, as plain text.

        Raises:
            InvalidInput: The source is not ABAP, or the position is outside it.
            NotFound: There is no such object, or no page for that word.

        """
        document = await SourceAddress.of(type, name, uri, group, include).open(
            self._ctx, source, version
        )
        return await keyword_help(self._ctx, document, document.position(line, column))

    async def references(
        self,
        type: TypeName | ObjectRef | None = None,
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

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: The object's name, after a type.
            line: With `column`, the position of the name to look for.
            column: See `line`.
            method: A method that the source declares, in place of a position.
            uri: An ADT URI in place of `type` and `name`.
            group: The function group of a module or an include. It is looked up if left out.
            include: A class include, such as `testclasses`. By default, the main source.
            object_type: Keep only the users of this type, such as `CLAS` or `FUGR/FF`.
            limit: The most usages to return.
            snippets: Also read the lines of each usage.
            indirect: Include indirect usages.
            fresh: Ask SAP even if it answered the same question a moment ago.

        Returns:
            The where-used list.

        Raises:
            InvalidInput: No name stands at the position, or the source declares no such method.
            NotFound: There is no such object.

        """
        address = SourceAddress.of(type, name, uri, group, include)
        has_position = line is not None or column is not None
        if method and has_position:
            raise InvalidInput("Give `method`, or `line` and `column`, but not both.")
        if not (has_position or method):
            if address.include not in {None, "", MAIN}:
                raise InvalidInput(
                    "An include has no where-used list of its own.",
                    hint="Add `method`, or `line` and `column`, or leave `include` out.",
                )
            asked, label = await self._object_uri(address)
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
        type: TypeName | ObjectRef | None = None,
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
        """List the supertypes and subtypes of a class or an interface.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`. A name alone is
                tried as a class, then as an interface.
            name: The object's name, after a type.
            line: A line within a local class or interface, to ask about that.
            uri: An ADT URI in place of `type` and `name`.
            group: The function group of a module or an include. It is looked up if left out.
            include: A class include, such as `testclasses`. By default, the main source.
            source: The whole text, which need not be saved. Positions refer to it.
            version: The stored text to use without `source`: `active`, `inactive` or `auto`.
            limit: The most subtypes to return.

        Returns:
            Its direct and inherited supertypes, and its direct subtypes.

        Raises:
            InvalidInput: The source declares no class or interface, or `line` is needed to pick
                one.
            NotFound: There is no such object.

        """
        check_limit(limit)
        kind, name = _with_optional_type(type, name, uri)
        address = SourceAddress.of(kind or "CLAS", name, uri, group, include)
        try:
            document = await address.open(self._ctx, source, version)
        except NotFound:
            if kind or uri or include:
                raise
            document = await evolve(address, type="INTF").open(self._ctx, source, version)
        return await hierarchy(self._ctx, document, line, limit)

    async def cds_dependencies(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        uri: str | None = None,
    ) -> DataSource:
        """Give the tree of what an active CDS view selects from.

        Args:
            type: `DDLS`, or an `ObjectRef` in place of `type` and `name`. A name alone will do.
            name: The view's name, after a type.
            uri: An ADT URI in place of `type` and `name`.

        Returns:
            The view, with its data sources below it.

        Raises:
            InvalidInput: The object is no CDS view.
            SapError: SAP knows no such active view.

        """
        kind, name = _with_optional_type(type, name, uri)
        ref, _ = await SourceAddress.of(kind or "DDLS", name, uri).part(self._ctx)
        if ref.type.name != "DDLS":
            raise InvalidInput(f"Only a CDS view (DDLS) has a dependency graph, and not {ref}.")
        return await read_graph(self._ctx.executor, ref)

    async def cds_sql(self, name: str | ObjectRef) -> list[str]:
        """Give the SQL that creates a CDS view in the database.

        Args:
            name: An active data definition.

        Returns:
            The CREATE statements.

        Raises:
            SapError: SAP knows no such active view, or the release does not offer this.

        """
        ref = ref_of(name, DATA_DEFINITION)
        return await self._ctx.executor.run(create_statements(ref))

    async def _object_uri(self, address: SourceAddress) -> tuple[str, str]:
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


def _with_optional_type(
    type: TypeName | ObjectRef | None, name: str | None, uri: str | None
) -> tuple[TypeName | ObjectRef | None, str | None]:
    """Where the type may be left out, a single string that is no type is the name."""
    if isinstance(type, str) and not (name or uri or find_type(type)):
        return None, type
    return type, name
