"""What an object offers to others: the members of a class, a view's elements, a module's call."""

from attrs import frozen

from adt_core.abap import cds
from adt_core.abap.scopes import Member, Scope, read_definition, read_program


@frozen
class Offer:
    """A declaration, in upper case and without layout. `start` is the offset of its name."""

    words: tuple[str, ...]
    inner: frozenset[str] = frozenset()
    """Its parameters, or the components of its structure."""
    start: int | None = None
    visibility: str = "PUBLIC"


def type_components(source: str) -> dict[str, Offer]:
    """Return the members of a global class or interface, by name."""
    return scope_components(scope) if (scope := read_definition(source)) else {}


def scope_components(scope: Scope) -> dict[str, Offer]:
    return {name: _offer(name, each) for name, each in scope.members.items()}


def function_components(source: str) -> dict[str, Offer]:
    """Return a function module itself, by name."""
    return {
        each.name: Offer(
            tuple(each.header.words),
            frozenset(name for name, member in each.members.items() if not member.statements),
        )
        for each in read_program(source).procedures[:1]
        if each.header
    }


def cds_components(source: str) -> dict[str, Offer]:
    """Return the elements of a view, table or structure, by name."""
    return {
        each.name.upper(): Offer(("KEY",) * each.is_key + (each.expression.upper(),))
        for each in cds.elements(source)
    }


def _offer(name: str, member: Member) -> Offer:
    tokens = (token for each in member.statements for token in each.tokens[1:])
    token = next(
        each for each in tokens if each.text.upper().removeprefix("!") == name.removeprefix("!")
    )
    statements = (each for part in member.walk() for each in part.statements)
    return Offer(
        tuple(word.removeprefix("!") for each in statements for word in each.words),
        frozenset(part.name for part in member.parts),
        token.start + token.text.startswith("!"),
        member.visibility or "PUBLIC",
    )
