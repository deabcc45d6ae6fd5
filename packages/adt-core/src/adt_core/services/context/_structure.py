"""The includes and appends of a table or structure, from its active source."""

from collections.abc import Iterator
from typing import Literal

from attrs import define, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve, sources
from adt_core._repository.where_used import references
from adt_core._util.progress import report
from adt_core.abap import cds
from adt_core.errors import AdtError, LogonFailed, NetworkError
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN

MAX_NODES = 200
MAX_CANDIDATES = 500

Kind = Literal["root", "include", "append"]


@frozen(kw_only=True)
class StructureNode:
    """A table or structure, with its includes and appends as children."""

    structure: str
    """Its name."""
    kind: Kind
    attribute: str = ""
    """The group name of an include, if it has one."""
    children: tuple["StructureNode", ...] = ()
    problem: str = ""
    """Why its children are unknown."""

    def walk(self) -> Iterator["StructureNode"]:
        """The node and all below it."""
        yield self
        for child in self.children:
            yield from child.walk()


@frozen
class Structure:
    """The includes and appends of a table or structure."""

    tree: StructureNode
    warnings: tuple[str, ...]
    """Why appends may be missing."""


async def structure(ctx: ServiceContext, name: str, *, appends: bool) -> Structure:
    walk = _Walk(ctx, appends)
    tree = await walk.node(name, "root", "", ())
    return Structure(tree, tuple(dict.fromkeys(walk.warnings)))


@define
class _Walk:
    ctx: ServiceContext
    with_appends: bool
    warnings: list[str] = field(factory=list)
    count: int = 0

    async def node(self, name: str, kind: Kind, group: str, path: tuple[str, ...]) -> StructureNode:
        self.count += 1
        children, problem = [], ""
        if name in path:
            problem = "It contains itself."
        elif self.count > MAX_NODES:
            problem = f"Not read: the tree has more than {MAX_NODES} nodes."
        else:
            try:
                found = await self._parts(name, kind)
            except AdtError as error:
                if not path or isinstance(error, LogonFailed | NetworkError):
                    raise
                found, problem = [], error.message
            children = [await self.node(*each, (*path, name)) for each in found]
        return StructureNode(
            structure=name, kind=kind, attribute=group, children=tuple(children), problem=problem
        )

    async def _parts(self, name: str, kind: Kind) -> list[tuple[str, Kind, str]]:
        report(f"Reading {name}")
        ref = await resolve.for_reading(self.ctx, "TABL", name, None)
        source = await sources.read_source(self.ctx, ref, MAIN, "active")
        if source.version != "active":
            self.warnings.append(f"{name} has no active version; its draft was read.")
        parts: list[tuple[str, Kind, str]] = []
        for each in cds.elements(source.text):
            if each.kind is cds.ElementKind.INCLUDE:
                included = each.expression.split()[1].upper()
                is_grouped = each.name.upper() != included
                parts.append((included, "include", each.name.strip('"') if is_grouped else ""))
        if self.with_appends and kind != "append":
            parts += [(append, "append", "") for append in await self._appends(ref)]
        return parts

    async def _appends(self, base: ObjectRef) -> list[str]:
        """The base does not name them. They are those of its users that say `extend type`."""
        try:
            found = await references(
                self.ctx, base.uri, object_type="TABL", limit=MAX_CANDIDATES, fresh=True
            )
        except (LogonFailed, NetworkError):
            raise
        except AdtError as error:
            self.warnings.append(f"The appends of {base.name} are unknown: {error.message}")
            return []
        self.warnings += found.notes
        if found.truncated:
            self.warnings.append(f"Only {MAX_CANDIDATES} users of {base.name} were examined.")
        users = sorted({each.name for each in found.usages if each.type != "TABL/DT"})
        keys: list[sources.Key] = [(ObjectRef("TABL/DS", x), MAIN, "active") for x in users]
        appends = []
        for (ref, _, _), stored in (await sources.fetch(self.ctx, keys)).items():
            if isinstance(stored, AdtError):
                self.warnings.append(f"{ref.name} may be an append: {stored.message}")
            elif any(
                (each.relation, each.name.upper()) == ("extends", base.name)
                for each in cds.parse(stored.text).sources
            ):
                appends.append(ref.name)
        return appends
