"""Classes and interfaces, cut to the members that some code uses."""

from collections.abc import Sequence
from contextlib import suppress

from attrs import Factory, define

from adt_core.abap.dependencies import Dependency, dependencies
from adt_core.abap.outline import Block, Kind, NoSuchUnit, find_method, outline
from adt_core.abap.scopes import Member, Program, Scope, read_definition, read_program
from adt_core.abap.used_members import used_members


@define
class Excerpts:
    """Takes the code and the definitions as they are read. `resolve` brings it up to date."""

    unplaced: set[str] = Factory(set)
    """The members whose class is unknown."""
    _users: list[tuple[Program, Scope | None]] = Factory(list)
    """Each program, with its procedure if only one counts."""
    _definitions: dict[str, Scope] = Factory(dict)
    _used: set[Member] = Factory(set)
    _types: set[Scope] = Factory(set)
    _method: tuple[Program, str] | None = None
    """The program of the one method that counts, and the method's text."""

    def add_user(self, texts: Sequence[str], method: str | None = None) -> None:
        """Count what the parts of an object use, or only one of its methods or forms."""
        program, only = read_program(*texts), None
        if method:
            source, block = _unit(texts, method)
            alike = [each for each in program.procedures if each.name == block.name.upper()]
            owned = (
                each for each in alike if each.outer and each.outer.name == block.owner.upper()
            )
            only = next(owned, None) or next(iter(alike), Scope())
            self._method = program, source[block.start : block.end]
        self._users.append((program, only))

    def add_definition(self, name: str, source: str) -> None:
        if definition := read_definition(source):
            self._definitions[name] = definition

    def resolve(self) -> dict[str, str]:
        """Return the types that are still to be looked into, each with the one that names it."""
        wanted: dict[str, str] = {}
        self._used, self._types, self.unplaced = set(), set(), set()
        for program, only in self._users:
            found = used_members(program, self._definitions, only)
            self._used |= found.members
            self.unplaced |= found.unplaced
            self._types |= found.types
            wanted = found.wanted | wanted
        return wanted

    def narrowed(self, direct: list[Dependency]) -> list[Dependency]:
        """Keep the dependencies that the one method names, or the own members that it uses."""
        if not self._method:
            return direct
        self.resolve()
        names = {each.name for each in dependencies(self.own(), self._method[1])}
        return [each for each in direct if each.name in names]

    def own(self) -> str:
        """Return the object's own definitions, cut to what the one method uses."""
        scopes = self._method[0].types.values() if self._method else ()
        return "\n".join(each.excerpt(self._used) for each in scopes if each in self._types)

    def is_used(self, name: str) -> bool:
        return self._definitions.get(name) in self._types

    def of(self, name: str) -> str | None:
        """Return the excerpt of a global type, if its definition was added."""
        definition = self._definitions.get(name)
        return definition.excerpt(self._used) if definition else None


def _unit(texts: Sequence[str], name: str) -> tuple[str, Block]:
    """Find a method or a form, and the text that it is in. The main source has precedence."""
    with suppress(NoSuchUnit):
        return texts[0], find_method(texts[0], name)
    source, wanted = "\n".join(texts), (Kind.FORM, name.strip().upper())
    forms = (block for block in outline(source) if (block.kind, block.name.upper()) == wanted)
    return source, next(forms, None) or find_method(source, name)
