"""What a run of unit tests or ATC covers."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree as ET

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.state.repository import (
    MAIN,
    Address,
    Repository,
    RepositoryObject,
    source_path,
)
from adt_testkit.simulator.wire import xml


class Text(NamedTuple):
    """One source part."""

    holder: RepositoryObject
    part: str
    text: str

    def at(self, line: int, column: int = 0) -> str:
        """Give the URI of a position."""
        return f"{self.holder.uri}/{source_path(self.part)}#start={line},{column}"

    @property
    def include(self) -> str:
        """The name of the include that SAP keeps it in."""
        if self.holder.type is not types.CLASS or self.part == MAIN:
            return self.holder.name
        return f"{self.holder.name:=<30}{_CLASS_SUFFIXES[self.part]}"


_CLASS_SUFFIXES = dict(zip(types.CLASS_INCLUDES, ("CCDEF", "CCIMP", "CCMAC", "CCAU"), strict=True))


def main_program(found: RepositoryObject) -> str:
    """Name the program that an object is compiled as."""
    owner = found.group or found
    if owner.type is types.GROUP:
        return types.group_program("SAPL", owner.name)
    return f"{owner.name:=<30}CP" if owner.type is types.CLASS else owner.name


def selected(repository: Repository, root: ET.Element) -> dict[RepositoryObject, list[str]]:
    """Give what the inclusive sets of a request choose."""
    return chosen_by(repository, references(root))


def references(root: ET.Element) -> list[str]:
    """List the URIs in the inclusive sets of a request."""
    nodes = root.findall(".//objectSet[@kind='inclusive']//adtcore:objectReference", xml.NAMESPACES)
    return [xml.attribute(node, "adtcore:uri") for node in nodes]


def chosen_by(repository: Repository, uris: list[str]) -> dict[RepositoryObject, list[str]]:
    """Map each object to the URIs that chose it. Unknown URIs choose none.

    A package stands for its own objects, and a member of a function group for the group.
    """
    chosen: dict[RepositoryObject, list[str]] = {}
    for uri in uris:
        for found in _at(repository, uri):
            chosen.setdefault(found.group or found, []).append(uri)
    return chosen


def _at(repository: Repository, uri: str) -> list[RepositoryObject]:
    if package := Address.package(uri):
        return [each for each in repository.objects.values() if each.package == package]
    found = repository.at(uri)
    return [found] if found else []


def texts(
    repository: Repository, found: RepositoryObject, *, drafts: bool = False
) -> Iterator[Text]:
    """Yield the active sources that compile with an object: its own, and those it includes."""
    holders = [found, *repository.members(found)] if found.type.language else []
    for holder in holders:
        for name, part in holder.parts.items():
            version = part.newest if drafts else part.active
            if version is None:
                continue
            yield Text(holder, name, version.text)
            for included in sorted(version.included) if holder.type.pool == "PROG" else ():
                other = repository.objects.get(("PROG", included))
                if other and other not in holders:
                    holders.append(other)
