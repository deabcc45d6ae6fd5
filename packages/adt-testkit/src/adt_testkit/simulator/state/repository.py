"""Packages, objects, and the versions of their sources."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from typing import Any
from urllib.parse import unquote

from attrs import Factory, define, evolve, frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.wire.http import ADT, segment

MAIN = "main"
Key = tuple[str, str]

_SERIALS = count(1)
_INCLUDE = re.compile(
    r"(?im)^(?:(?!\*)[^\"'\n]*\.)?[ \t]*INCLUDE(?:\s+|\s*:\s*)(?!(?:TYPE|STRUCTURE)\s)([^.]+)\."
)
_PACKAGE_URI = re.compile(rf"(?i){ADT}(?:packages|vit/wb/object_type/devck/object_name)/([^/?#]+)")
_URIS = [
    (
        row,
        re.compile(
            ADT
            + row.collection.replace("{group}", "(?P<group>[^/]+)")
            + r"/(?P<name>[^/]+)(?:/source/(?P<main>main)"
            + ("|/includes/(?P<part>[a-z]+))?" if row is types.CLASS else ")?"),
            re.IGNORECASE,
        ),
    )
    for row in types.TYPES
]


def now() -> datetime:
    """Read the system clock."""
    return datetime.now(UTC)


def next_serial() -> int:
    """Give a number above that of every version so far."""
    return next(_SERIALS)


@frozen
class Version:
    """One saved text, with LF line ends and no final one."""

    text: str
    author: str
    active: bool
    time: datetime = Factory(now)
    serial: int = Factory(next_serial)

    @property
    def etag(self) -> str:
        """The unquoted entity tag."""
        return f"{self.time:%Y%m%d%H%M%S}{self.active:03d}{self.serial}"

    @cached_property
    def included(self) -> frozenset[str]:
        """The names in this text's INCLUDE statements."""
        chains = (re.sub(r'".*', "", chain) for chain in _INCLUDE.findall(self.text))
        links = (link.split() for chain in chains for link in chain.upper().split(","))
        return frozenset(words[0] for words in links if words)


@define
class Part:
    """The main source or a class include: an active version, a draft, or both."""

    active: Version | None = None
    draft: Version | None = None
    history: tuple[Version, ...] = ()
    """The active versions before this one, oldest first."""

    @property
    def newest(self) -> Version:
        """The draft if there is one."""
        version = self.draft or self.active
        if version is None:
            raise LookupError("This part has never been saved.")
        return version

    def shown(self, version: str | None) -> Version:
        """The active version if that is asked for and exists, and else the newest."""
        return self.active if self.active and version == "active" else self.newest

    def activate(self) -> None:
        """Make the draft the active version."""
        if self.draft:
            self.history += (self.active,) if self.active else ()
            self.active, self.draft = Version(self.draft.text, self.draft.author, active=True), None


@frozen
class TextDraft:
    """Says that an object's text elements wait for activation."""

    author: str
    active: dict[str, str]
    """The texts that are in force meanwhile, by category."""


@frozen
class Header:
    """The description and the attributes of a source object."""

    description: str
    fixed_point: bool
    attributes: dict[str, str]


@define
class Package:
    """A development package."""

    name: str
    parent: str | None = None
    transportable: bool = False
    description: str = ""
    responsible: str = "SAP"
    created: datetime = Factory(now)
    type: str = "development"
    layer: str = ""
    """Its transport layer, if not the system's standard one."""

    @property
    def uri(self) -> str:
        """Where ADT serves it."""
        return f"{ADT}packages/{segment(self.name)}"

    @property
    def component(self) -> str:
        """Its software component."""
        return "HOME" if self.transportable else "LOCAL"


@define(eq=False)
class RepositoryObject:
    """An object. A member of a function group has the group's package and transport entry."""

    type: ObjectType
    name: str
    own_package: str
    author: str
    description: str = ""
    group: "RepositoryObject | None" = None
    parts: dict[str, Part] = Factory(dict)
    created: datetime = Factory(now)
    readable: bool = True
    """False for a class on cloud between its creation and its first source."""
    language: str = "EN"
    """Its original language."""
    program_type: str = "executableProgram"
    """Only an import sets another, since ADT ignores the one that a request names."""
    language_version: str = "standard"
    """On a cloud system, every object is served as `cloudDevelopment`."""
    translations: dict[str, dict[str, Any]] = Factory(dict)
    """By language, the fields and the categories of text elements that read differently."""
    text_pool: dict[str, str] = Factory(dict)
    """Its newest text elements, by category."""
    text_draft: TextDraft | None = None
    published: bool = False
    """Of a service binding."""
    withdrawn: bool = False
    """A service that was withdrawn in the gateway. Its binding still says that it is published."""
    fixed_point: bool = True
    """Whether a program or function group has fixed-point arithmetic."""
    extends: str | None = None
    """Of an extension or append structure: its base, which is empty for a service."""
    attributes: dict[str, str] = Factory(dict)
    """Of a function module, such as `processingType`."""
    settings: dict[str, str] = Factory(dict)
    """Of a table: the technical settings that are not those of a new one, by ADT's names."""
    old_header: tuple[Version, Header] | None = None
    """What goes with this active version of the main source, if a draft has changed that."""

    def header(self, version: str | None) -> Header:
        """Give the active description and attributes if they are asked for, or the newest."""
        if (
            version == "active"
            and self.old_header
            and self.old_header[0] is self.parts[MAIN].active
        ):
            return self.old_header[1]
        return Header(self.description, self.fixed_point, self.attributes)

    def save_header(self, header: Header, author: str) -> None:
        """Store the description and attributes as a draft."""
        if active := self.parts[MAIN].active:
            self.old_header = active, self.header("active")
        self.description, self.fixed_point = header.description, header.fixed_point
        self.attributes = header.attributes
        self.save(MAIN, self.parts[MAIN].newest.text, author)

    @property
    def key(self) -> Key:
        """What no other object has."""
        return self.type.pool, self.name

    @property
    def package(self) -> str:
        """The name of its package."""
        return (self.group or self).own_package

    @property
    def transport_key(self) -> Key:
        """Type and name of the entry that records it in a transport."""
        owner = self.group or self
        return owner.type.code[:4], owner.name

    @property
    def uri(self) -> str:
        """Where ADT serves it."""
        collection = self.type.collection.format(group=self.group and segment(self.group.name))
        name = segment(self.name)
        return f"{ADT}{collection}/{name.upper() if collection.startswith('vit/') else name}"

    @property
    def drafts(self) -> dict[str, Version]:
        """The inactive versions, by part."""
        return {name: part.draft for name, part in self.parts.items() if part.draft}

    @property
    def claims_published(self) -> bool:
        """What a binding's own document says."""
        return self.published or self.withdrawn

    @property
    def text_key(self) -> Key:
        """What its text elements are locked with."""
        return f"REPT {self.type.pool}", self.name

    @property
    def text_uri(self) -> str:
        """Where ADT serves its text elements."""
        kind = next(kind for kind, row in types.TEXT_POOLS.items() if row is self.type)
        return f"{ADT}textelements/{kind}/{segment(self.name)}"

    def save_texts(self, category: str, text: str, author: str) -> None:
        """Store one category of its text elements as a draft."""
        active = self.text_draft.active if self.text_draft else dict(self.text_pool)
        self.text_draft = TextDraft(author, active)
        self.text_pool[category] = text

    def save(self, part: str, text: str, author: str, *, active: bool = False) -> None:
        """Store a text as SAP does: as lines, which in ABAP have no trailing blanks."""
        lines = text.replace("\r\n", "\n").split("\n")
        if self.type.language == "abap":
            lines = [line.rstrip(" ") for line in lines]
        version = Version("\n".join(lines).rstrip("\n"), author, active=False)
        self.parts[part] = evolve(self.parts.get(part, Part()), draft=version)
        if active:
            self.parts[part].activate()
        self.readable = self.readable or part == MAIN


def source_path(part: str) -> str:
    """Give the path of a part, relative to its object."""
    return "source/main" if part == MAIN else f"includes/{part}"


@frozen
class Address:
    """What a URI names, whether or not it exists. `part` is None for the whole object."""

    type: ObjectType
    name: str
    group: str | None = None
    part: str | None = None

    @classmethod
    def parse(cls, uri: str) -> "Address | None":
        """Read an object or source URI, without regard to its query and fragment."""
        path = re.split(r"[?#]", uri)[0]
        for row, pattern in _URIS:
            if found := pattern.fullmatch(path):
                at = {key: unquote(value) for key, value in found.groupdict("").items()}
                part = (at["main"] or at.get("part", "")).lower()
                return cls(
                    row, at["name"].upper(), at.get("group", "").upper() or None, part or None
                )
        return None

    @staticmethod
    def package(uri: str) -> str | None:
        """Read the name in a package's URI, of either form."""
        found = _PACKAGE_URI.fullmatch(uri)
        return unquote(found[1]).upper() if found else None


@define
class Repository:
    """All packages and objects."""

    packages: dict[str, Package] = Factory(dict)
    objects: dict[Key, RepositoryObject] = Factory(dict)
    deleted: set[Key] = Factory(set)

    def find(self, address: Address) -> RepositoryObject | None:
        """Look up the object of exactly this type, name and group."""
        found = self.objects.get((address.type.pool, address.name))
        if found is None or found.type is not address.type:
            return None
        return found if (found.group and found.group.name) == address.group else None

    def at(self, uri: str) -> RepositoryObject | None:
        """Look up the object that a URI lies in."""
        address = Address.parse(uri)
        return self.find(address) if address else None

    def add(self, new: RepositoryObject) -> None:
        """Store an object. A class has three of its includes from the start."""
        if new.type is types.CLASS:
            for part in ("definitions", "implementations", "macros"):
                comment = f'*"* local {part} of this class'
                new.parts.setdefault(part, Part(Version(comment, new.author, active=True)))
        self.objects[new.key] = new
        self.deleted.discard(new.key)

    def remove(self, old: RepositoryObject) -> None:
        """Delete an object, and a function group's members with it."""
        for gone in [old, *self.members(old)]:
            del self.objects[gone.key]
            self.deleted.add(gone.key)

    def members(self, group: RepositoryObject) -> list[RepositoryObject]:
        """List the modules and includes of a function group."""
        if group.type is not types.GROUP:
            return []
        return [each for each in self.objects.values() if each.group is group]

    def ancestry(self, package: str) -> Iterator[str]:
        """Walk from a package up to its root."""
        name: str | None = package
        while name:
            yield name
            name = self.packages[name].parent

    def main_programs(self, include: RepositoryObject) -> list[RepositoryObject]:
        """Find the programs and groups that include it, directly or through other includes."""
        if include.group:
            return [include.group]
        hosts = [each for each in self.objects.values() if each.type.pool in {"PROG", "FUGR"}]
        found: dict[Key, RepositoryObject] = {}
        names = [include.name]
        for name in names:
            for host in hosts:
                if name not in host.parts[MAIN].newest.included:
                    continue
                if host.type is not types.INCLUDE:
                    found[(host.group or host).key] = host.group or host
                elif host.name not in names:
                    names.append(host.name)
        return [found[key] for key in sorted(found)]
