"""The supertypes and subtypes of a class or an interface.

SAP's lists do not reliably tell a direct supertype from a remote one, but the source does.
"""

from itertools import pairwise

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.subjects import SourceDocument
from adt_core._util.tasks import gather
from adt_core.abap.outline import Block, Kind, outline
from adt_core.abap.statements import split
from adt_core.errors import InvalidInput
from adt_core.objects.refs import locate
from adt_core.objects.types import MAIN
from adt_core.ops.navigation import TypeEntry, type_hierarchy

_UNSORTED = "SAP did not say which subtypes are direct, so all are listed."


@frozen(kw_only=True)
class Hierarchy:
    """The supertypes and subtypes of a class or an interface. Names are in upper case."""

    name: str
    is_interface: bool
    superclass: str | None
    interfaces: tuple[str, ...]
    """Those that it names itself."""
    inherited: tuple[str, ...]
    """All further classes and interfaces above it."""
    subtypes: tuple[str, ...]
    """Direct subclasses; for an interface, the classes and interfaces that name it."""
    found: int
    """The number of subtypes before `limit` was applied."""
    truncated: bool
    notes: tuple[str, ...] = ()


async def hierarchy(
    ctx: ServiceContext, document: SourceDocument, line: int | None, limit: int
) -> Hierarchy:
    block, text = _declaration(document, line), document.text
    header, *members = (s for s in split(text) if block.start <= s.start < block.end)
    name, start = block.name.upper(), header.tokens[1].start
    position = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start) - 1
    above, below = await gather(
        ctx.executor.run(type_hierarchy(document.uri, text, *position, upwards=upwards))
        for upwards in (True, False)
    )
    superclass = next((word for mark, word in pairwise(header.words) if mark == "FROM"), None)
    interfaces = [word for s in members if s.keyword == "INTERFACES" for word in s.words[1:2]]
    own = {name, superclass, *interfaces}
    others = [entry for entry in below if entry.name != name]
    direct = _direct(document, name, below)
    subtypes = sorted({entry.name for entry in direct or others})
    return Hierarchy(
        name=name,
        is_interface=block.kind is Kind.INTERFACE,
        superclass=superclass,
        interfaces=tuple(interfaces),
        inherited=tuple(dict.fromkeys(entry.name for entry in above if entry.name not in own)),
        subtypes=tuple(subtypes[:limit]),
        found=len(subtypes),
        truncated=len(subtypes) > limit,
        notes=document.notes + ((_UNSORTED,) if others and not direct else ()),
    )


def _declaration(document: SourceDocument, line: int | None) -> Block:
    """The type around a line; without one, the global type or the only one."""
    blocks, label = outline(document.text), document.ref.label(document.part)
    declared = [block for block in blocks if block.kind in {Kind.DEFINITION, Kind.INTERFACE}]
    if not declared:
        raise InvalidInput(f"{label} declares no class or interface.")
    if line is None:
        wanted = {document.ref.name, *([declared[0].name.upper()] if len(declared) == 1 else [])}
    else:
        wanted = {b.name.upper() for b in blocks if b.start_line <= line <= b.end_line}
    for block in declared:
        if block.name.upper() in wanted:
            return block
    listed = ", ".join(f"{block.name} at {block.start_line}" for block in declared[:50])
    raise InvalidInput(f"Give the `line` of a class or an interface of {label}: {listed}.")


def _direct(document: SourceDocument, name: str, entries: list[TypeEntry]) -> list[TypeEntry]:
    """The direct subtypes. Each names its parent by that entry's URI, or by a global type's."""
    own = {entry.uri for entry in entries if entry.name == name and entry.uri}

    def is_subject(uri: str) -> bool:
        at = locate(uri)
        return uri in own or (
            name == document.ref.name and (at.ref, at.part) == (document.ref, MAIN)
        )

    return [entry for entry in entries if entry.name != name and is_subject(entry.parent_uri)]
