"""Where a source names the fields of a table or view, and under which names it offers them on."""

import re
from collections.abc import Collection, Iterable, Sequence

from attrs import frozen

from adt_core.abap import cds
from adt_core.abap.cds_tokens import CdsToken, TokenKind, key_at, tokenize
from adt_core.abap.statements import Token, split

_PATH = re.compile(r"[-~]")
_SQL_WORD = re.compile(r"[\w/]+")


@frozen
class FieldUse:
    """What a source does with some fields."""

    lines: tuple[int, ...]
    elements: frozenset[str] = frozenset()
    """Its own elements that are made of them, in upper case."""


def in_abap(source: str, names: Collection[str]) -> FieldUse:
    """Find the names as words, components or columns. Whose they are is not examined."""
    starts = []
    for statement in split(source):
        tokens = statement.tokens
        if statement.native:
            words = _SQL_WORD.finditer(source, statement.start, statement.end)
            tokens = [Token(word[0], word.start()) for word in words]
        starts += [t.start for t in tokens if any(p in names for p in _PATH.split(t.text.upper()))]
    return FieldUse(_lines(source, starts))


def in_ddl(source: str, names: Collection[str]) -> FieldUse:
    """Find the names in a source that accompanies an entity, such as its behaviour definition."""
    return FieldUse(_lines(source, (t.start for t in _words(source) if t.key in names)))


def in_definition(source: str, owner: str, names: Collection[str]) -> FieldUse:
    """Find the fields of `owner` in the definition of a view, a table or a structure."""
    definition = cds.parse(source)
    targets = {(each.alias or each.name).upper(): each.name.upper() for each in definition.sources}
    links = (*definition.associations, *definition.compositions)
    targets |= {link.name.upper(): link.target.upper() for link in links}
    foreign = {name for name, target in targets.items() if target != owner}
    is_source = any(each.name.upper() == owner for each in definition.sources)
    is_typed = definition.is_typed

    def is_use(tokens: Sequence[CdsToken], at: int) -> bool:
        before, after = key_at(tokens, at - 1), key_at(tokens, at + 1)
        if tokens[at].key not in names:
            return False
        if before == ".":
            return key_at(tokens, at - 2) not in {*foreign, "$PROJECTION", "$PARAMETERS"}
        if tokens[at].key == owner:  # A data element, and not a column or alias of that name.
            return after != ":" and (before == ":" or after in {")", "PRESERVING"})
        return after != ":" if is_typed else is_source and before != "AS"

    elements: set[str] = set()
    for element in definition.elements:
        tokens = tokenize(f": {element.expression}" if is_typed else element.expression)
        keys = [token.key for token in tokens]
        if any(is_use(tokens, at) for at in range(len(tokens))) and (
            owner in names or not is_typed
        ):
            elements.add(element.name.upper())
        elif is_typed and owner in keys:  # An include, or a component with that structure.
            elements.update(name + (keys[-1] if "SUFFIX" in keys else "") for name in names)
        elif keys[-1:] == ["*"] and is_source and keys[0] not in foreign:
            elements.update(names)
    tokens = _words(source)
    starts = (token.start for at, token in enumerate(tokens) if is_use(tokens, at))
    return FieldUse(_lines(source, starts), frozenset(elements))


def _words(source: str) -> list[CdsToken]:
    """Return the tokens. An annotation names an element in a literal, which counts as a word."""
    found = []
    for token in tokenize(source):
        if token.kind is TokenKind.ANNOTATION:
            literals = (t for t in tokenize(token.text[1:]) if t.kind is TokenKind.LITERAL)
            start = token.start + 1
            found += [
                CdsToken(TokenKind.WORD, t.text.strip("'"), start + t.start) for t in literals
            ]
        else:
            found.append(token)
    return found


def _lines(source: str, starts: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted({source.count("\n", 0, start) + 1 for start in starts}))
