"""What an object offers to others: the members of a class, a view's elements, a module's call."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from attrs import frozen

from adt_core.abap import cds
from adt_core.abap.outline import Kind, outline
from adt_core.abap.statements import Statement, split

_DECLARING = frozenset(
    {
        *("METHODS", "CLASS-METHODS", "EVENTS", "CLASS-EVENTS", "DATA", "CLASS-DATA"),
        *("CONSTANTS", "TYPES", "ALIASES", "INTERFACES"),
    }
)
_TYPING = frozenset({"TYPE", "LIKE", "STRUCTURE"})


@frozen
class Component:
    """A declaration, in upper case and without layout. `start` is the offset of its name."""

    words: tuple[str, ...]
    inner: frozenset[str] = frozenset()
    """Its parameters, or the components of its structure."""
    start: int | None = None
    visibility: str = "public"


def abap_components(source: str) -> dict[str, Component]:
    """Return the members of a global class or interface, or a function module itself, by name."""
    statements = split(source)
    block = next(iter(outline(source)), None)
    if block and block.kind is Kind.FUNCTION:
        words = next(each.words for each in statements if each.start == block.start)
        return {block.name.upper(): Component(tuple(words), _typed_names(words[2:]))}
    if not block or block.kind not in {Kind.DEFINITION, Kind.INTERFACE}:
        return {}
    found = {}
    for part in [each for each in block.children if each.kind is Kind.SECTION] or [block]:
        own = [s for s in statements if part.start <= s.start < part.end and len(s.words) > 1]
        for first, *rest in _declarations(own):
            at = first.words.index("OF") + 1 if rest else 1
            at += bool(rest) and first.words[at] in {"ENUM", "MESH"}
            name = first.tokens[at]
            inner = {each.words[3 if _opens(each) else 1] for each in rest[:-1]}
            found[name.text.upper().removeprefix("!")] = Component(
                tuple(word.removeprefix("!") for each in (first, *rest) for word in each.words),
                frozenset(inner - {"END"}) if rest else _typed_names(first.words[2:]),
                name.start + name.text.startswith("!"),
                "public" if part is block else part.name,
            )
    return found


def cds_components(source: str) -> dict[str, Component]:
    """Return the elements of a view, table or structure, by name."""
    return {
        each.name.upper(): Component(("KEY",) * each.is_key + (each.expression.upper(),))
        for each in cds.elements(source)
    }


def _opens(statement: Statement) -> bool:
    return statement.words[1:3] == ["BEGIN", "OF"] and len(statement.words) > 3


def _declarations(statements: Sequence[Statement]) -> Iterator[list[Statement]]:
    """Yield the statements of each declaration. A structure has several."""
    group: list[Statement] = []
    depth = 0
    for statement in statements:
        if depth or statement.keyword in _DECLARING:
            group.append(statement)
            depth += _opens(statement) - (depth > 0 and statement.words[1:3] == ["END", "OF"])
            if not depth:
                yield group
                group = []


def _typed_names(words: Sequence[str]) -> frozenset[str]:
    bare = [word.removeprefix("!") for word in words if word != ")"]
    return frozenset(name for name, after in pairwise(bare) if after in _TYPING)
