"""What a name in a source stands for. The rules are those of tokens, not of a compiler."""

import re
from collections.abc import Iterator
from functools import cached_property

from attrs import frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routes.navigation.tokens import Declaration, Parsed, Place, Token, parse
from adt_testkit.simulator.state.repository import (
    MAIN,
    Address,
    Repository,
    RepositoryObject,
    Version,
    source_path,
)
from adt_testkit.simulator.wire import errors

SELECTORS = {"=>", "->", "~"}
_POSITION = re.compile(r"#start=(\d+),(\d+)")
_ENTITY_MARKS = {"VIEW", "ENTITY", "FUNCTION", "HIERARCHY"}
_TYPE_POOLS = ("CLAS", "TABL", "DDLS", "DTEL", "DRTY", "TTYP", "VIEW", "DOMA", "MSAG", "SRVD")


@frozen(slots=False)
class Text:
    """One version of one part."""

    item: RepositoryObject
    part: str
    source: str

    @cached_property
    def parsed(self) -> Parsed:
        """Its tokens and declarations."""
        return parse(self.source, self.item.type.language)

    @property
    def uri(self) -> str:
        """Where ADT serves it."""
        return f"{self.item.uri}/{source_path(self.part)}"


@frozen
class Symbol:
    """A declaration, and the text that holds it."""

    text: Text
    declaration: Declaration

    @property
    def identity(self) -> tuple[RepositoryObject, str, Token]:
        """What no other symbol has."""
        return self.text.item, self.text.part, self.declaration.token

    @property
    def uri(self) -> str:
        """The position of its name."""
        token = self.declaration.token
        return f"{self.text.uri}#start={token.line},{token.column}"


def addressed(repository: Repository, uri: str) -> tuple[RepositoryObject, str | None]:
    """Look up the object and the part that a `uri` parameter names."""
    address = Address.parse(uri)
    if address is None:
        raise errors.bad_request(f"No URI-Mapping defined for URI {uri}")
    found = repository.find(address)
    if found is None:
        raise errors.not_found(address.name)
    return found, address.part


def position(uri: str) -> tuple[int, int] | None:
    """Read the line and the column of a fragment."""
    found = _POSITION.search(uri)
    return (int(found[1]), int(found[2])) if found else None


def active_texts(item: RepositoryObject) -> list[Text]:
    """List the active parts of an object that has source."""
    parts = item.parts.items() if item.type.language else ()
    return [Text(item, name, part.active.text) for name, part in parts if part.active]


def main_text(item: RepositoryObject) -> Text:
    """Give the active main source, which may be empty."""
    return next((text for text in active_texts(item) if text.part == MAIN), Text(item, MAIN, ""))


def own_name(item: RepositoryObject) -> Token:
    """Find where an object names itself. A CDS entity's name can differ from its source's."""
    parsed = main_text(item).parsed
    for index, token in enumerate(parsed.tokens):
        if item.type is types.VIEW:
            if parsed.before(index) in _ENTITY_MARKS and token.text not in _ENTITY_MARKS:
                return token if "EXTEND" not in _texts(parsed, index) else Token(item.name, 1, 0)
        elif token.text == item.name:
            return token
    return Token(item.name, 1, 0)


def _texts(parsed: Parsed, end: int) -> list[str]:
    return [token.text for token in parsed.tokens[:end]]


def global_object(repository: Repository, name: str) -> RepositoryObject | None:
    """Look up a class, a dictionary object or a CDS entity."""
    for pool in _TYPE_POOLS:
        if found := repository.objects.get((pool, name)):
            return found
    views = (item for item in repository.objects.values() if item.type is types.VIEW)
    named = (item for item in views if name in main_text(item).source.upper())
    return next((item for item in named if own_name(item).text == name), None)


@frozen(slots=False)
class Resolver:
    """Resolves names as they are seen from one text."""

    repository: Repository
    text: Text

    @cached_property
    def _unit(self) -> list[Text]:
        """The text first, then all that is compiled with it."""
        item, objects = self.text.item, self.repository.objects
        is_part = item.group or item.type is types.INCLUDE
        items = [item, *(self.repository.main_programs(item) if is_part else ())]
        for each in items:
            is_own = (each, MAIN) == (item, self.text.part)
            source = (self.text if is_own else main_text(each)).source
            keys = [("PROG", name) for name in sorted(Version(source, "", active=True).included)]
            items += [objects[key] for key in keys if key in objects and objects[key] not in items]
        texts = [text for each in items for text in active_texts(each)]
        return [self.text, *(t for t in texts if (t.item, t.part) != (item, self.text.part))]

    def _declared(self, place: Place, texts: list[Text]) -> Iterator[Symbol]:
        for text in texts:
            for found in text.parsed.declarations:
                if found.place == place and found.kind != "METHOD":
                    yield Symbol(text, found)

    def type_named(self, name: str) -> Symbol | None:
        """Look up a local or global class or interface."""
        item = self.repository.objects.get(("CLAS", name))
        for found in self._declared(Place(), [*self._unit, *([main_text(item)] if item else [])]):
            kind, token = found.declaration.kind, found.declaration.token
            if token.text == name and kind in {"CLASS", "INTERFACE"}:
                return found
        return None

    def lineage(self, name: str) -> Iterator[Symbol]:
        """Walk from a class up through its superclasses."""
        seen = set()
        while name not in seen and (found := self.type_named(name)):
            seen.add(name)
            yield found
            name = found.text.parsed.superclass[name]

    def members(self, name: str) -> Iterator[Symbol]:
        """List the components of a class, its own first."""
        for each in self.lineage(name):
            yield from self._declared(Place(each.declaration.token.text), [each.text])

    def visible(self, place: Place) -> Iterator[Symbol]:
        """List what needs no qualifier at a place, the nearest first."""
        if place.procedure:
            yield from self._declared(place, self._unit)
            interface, _, method = place.procedure.rpartition("~")
            for each in self.lineage(interface or place.owner):
                yield from self._declared(Place(each.declaration.token.text, method), [each.text])
        yield from self.members(place.owner)
        yield from self._declared(Place(), self._unit)

    def qualifier(self, index: int) -> str:
        """Name the class or interface before the selector at an index."""
        parsed = self.text.parsed
        left, owner = parsed.before(index), parsed.places.get(parsed.tokens[index], Place()).owner
        if parsed.tokens[index].text != "->":
            return left
        if left in {"ME", "SUPER"}:
            names = [each.declaration.token.text for each in self.lineage(owner)]
            return next(iter(names[left == "SUPER" :]), "")
        found = self.resolve(index - 1) if index else None
        return found.declaration.refers_to if isinstance(found, Symbol) else ""

    def resolve(self, index: int) -> Symbol | RepositoryObject | None:
        """Find the declaration, or the global object, that the token at an index names."""
        parsed = self.text.parsed
        token, before = parsed.tokens[index], parsed.before(index)
        is_abap = self.text.item.type.language == "abap"
        previous = parsed.tokens[index - 1]
        if before == ("-" if is_abap else ".") and previous.end == token.column:
            return None
        if not is_abap:
            return None if before in {"ROLE", "SERVICE"} else self._global(index)
        if before in SELECTORS and parsed.before(min(index + 2, len(parsed.tokens))) == "~":
            before = ""  # The name of an interface, whatever leads to it.
        if before in SELECTORS:
            candidates = self.members(self.qualifier(index - 1))
        else:
            candidates = self.visible(parsed.places.get(token, Place()))
        found = next((s for s in candidates if s.declaration.token.text == token.text), None)
        if found and found.declaration.token.text == found.text.item.name:
            return found.text.item if found.declaration.place == Place() else found
        return found or (None if before in SELECTORS else self._global(index))

    def _global(self, index: int) -> RepositoryObject | None:
        parsed, objects = self.text.parsed, self.repository.objects
        name, before = parsed.tokens[index].text, parsed.before(index)
        if name.startswith("'"):
            return objects.get(("FUNC", name.strip("'"))) if before == "FUNCTION" else None
        if before == "OF" and parsed.before(index, 2) in {"BEHAVIOR", "ENTITIES"}:
            return objects.get(("BDEF", name)) or global_object(self.repository, name)
        if before in {"INCLUDE", "SUBMIT", "PROGRAM", "REPORT", ":", ","} and (
            program := objects.get(("PROG", name))
        ):
            return program
        return global_object(self.repository, name)
