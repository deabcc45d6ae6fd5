"""What a CDS data definition, or the definition of a table or structure, consists of."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from attrs import evolve, frozen

from adt_core.abap.cds_tokens import (
    CdsToken,
    TokenKind,
    after_group,
    group_ends,
    key_at,
    one_line,
    tokenize,
    top_level,
    without_annotations,
)

__all__ = [
    "Association",
    "CdsDefinition",
    "CdsElement",
    "CdsSource",
    "CdsToken",
    "ElementKind",
    "TokenKind",
    "elements",
    "parse",
    "tokenize",
]


class ElementKind(StrEnum):
    """What an element is. An include stands for the fields of another structure."""

    FIELD = "field"
    CALCULATED = "calculated"
    ASSOCIATION = "association"
    INCLUDE = "include"


@frozen
class CdsElement:
    """An element as it is written. `expression` is what it selects, or else its type."""

    name: str
    expression: str
    is_key: bool
    kind: ElementKind


@frozen
class CdsSource:
    """What a definition builds on. `relation` is from, join, projection, extends or include."""

    name: str
    alias: str
    relation: str


@frozen
class Association:
    """An association or composition. One that a projection redirects has no cardinality."""

    name: str
    target: str
    cardinality: str = ""
    to_parent: bool = False


@frozen
class CdsDefinition:
    """A parsed source. Names keep their letter case.

    `kind` is the words before the name, such as `root view entity` or `extend view`. `classes`
    implement a table function, a custom query or a virtual element.
    """

    name: str
    kind: str
    elements: tuple[CdsElement, ...]
    sources: tuple[CdsSource, ...]
    associations: tuple[Association, ...]
    compositions: tuple[Association, ...]
    classes: tuple[str, ...]

    @property
    def is_typed(self) -> bool:
        """Whether it declares its elements by type, as a table does. A view selects them."""
        return not {"view", "hierarchy"} & set(self.kind.split())


_HEADER_WORDS = frozenset(
    {
        *("DEFINE", "EXTEND", "ROOT", "TRANSIENT", "VIEW", "ENTITY", "ABSTRACT", "CUSTOM"),
        *("EXTERNAL", "TABLE", "FUNCTION", "STRUCTURE", "TYPE", "HIERARCHY"),
    }
)
_CARDINALITY_WORDS = frozenset({"OF", "TO", "EXACT", "ONE", "MANY"})
_LINKS = frozenset({"ASSOCIATION", "COMPOSITION", "REDIRECTED"})
_IMPLEMENTED_BY = re.compile(r"'ABAP:([\w/]+)'", re.IGNORECASE)


def elements(source: str) -> list[CdsElement]:
    """Return the elements of a view, entity, table or structure; of a union, its first branch."""
    return list(parse(source).elements)


def parse(source: str) -> CdsDefinition:
    """Read a definition. Of a source with syntax errors, it holds what could be recognised."""
    everything = tokenize(source)
    tokens = without_annotations(everything)
    at = 0
    while key_at(tokens, at) in _HEADER_WORDS:
        at += 1
    header = [token.key for token in tokens[:at]]
    name = _word(tokens, at) if header else ""
    body, typed = _element_list(tokens, header)
    links = list(_links(tokens))
    known = {link.name.upper() for _, link in links}
    found = [
        _declared(item) if typed else _selected(item, known)
        for item in _items(body, ";" if typed else ",")
    ]
    if key_at(tokens, at + 1) == "(":
        names = _items(tokens[at + 2 : after_group(tokens, at + 1) - 1], ",")
        for index, item in enumerate(names[: len(found)]):
            found[index] = evolve(found[index], name=item[0].text)

    sources = [CdsSource(name, "", "extends")] if name and header[0] == "EXTEND" else []
    sources += _sources(tokens)
    return CdsDefinition(
        name=name,
        kind=" ".join(word.lower() for word in header if word != "DEFINE"),
        elements=tuple(found),
        sources=tuple(dict.fromkeys(sources)),
        associations=tuple(dict.fromkeys(link for owns, link in links if not owns)),
        compositions=tuple(dict.fromkeys(link for owns, link in links if owns)),
        classes=tuple(dict.fromkeys(_classes(everything))),
    )


def _word(tokens: Sequence[CdsToken], index: int) -> str:
    is_word = 0 <= index < len(tokens) and tokens[index].kind is TokenKind.WORD
    return tokens[index].text if is_word else ""


def _element_list(tokens: Sequence[CdsToken], header: list[str]) -> tuple[Sequence[CdsToken], bool]:
    """Return the tokens of the element list, and whether its elements are declared by type."""
    typed = not {"VIEW", "HIERARCHY"} & set(header)
    select = None
    for index in top_level(tokens):
        key = tokens[index].key
        if key == "{":
            end = after_group(tokens, index)
            return tokens[index + 1 : end - (key_at(tokens, end - 1) == "}")], typed
        if key == "SELECT":
            select = index + 1 + (key_at(tokens, index + 1) == "DISTINCT")
        elif key == "FROM" and select is not None and select < index:
            return tokens[select:index], False
    return [], typed


def _items(tokens: Sequence[CdsToken], separator: str) -> list[Sequence[CdsToken]]:
    cuts = [index for index in top_level(tokens) if tokens[index].text == separator]
    spans = zip([-1, *cuts], [*cuts, len(tokens)], strict=True)
    return [tokens[start + 1 : end] for start, end in spans if start + 1 < end]


def _without(item: Sequence[CdsToken], word: str) -> tuple[bool, Sequence[CdsToken]]:
    """Take a leading keyword off an element."""
    present = len(item) > 1 and item[0].key == word and item[1].key not in {":", ".", "AS"}
    return present, item[present:]


def _declared(item: Sequence[CdsToken]) -> CdsElement:
    """Read `key name : type not null with foreign key ...`."""
    is_key, item = _without(item, "KEY")
    name, rest = (item[0].text, item[2:]) if key_at(item, 1) == ":" else ("", item)
    if key_at(rest, 0) in _LINKS:
        return CdsElement(name, one_line(rest), is_key, ElementKind.ASSOCIATION)
    kind = ElementKind.INCLUDE if key_at(rest, 0) == "INCLUDE" else ElementKind.FIELD
    ends = (
        index
        for index in top_level(rest)
        if rest[index].key in {"NOT", "WITH", "EXTEND"} and key_at(rest, index + 1) != "SUFFIX"
    )
    text = one_line(rest[: next(ends, len(rest))])
    return CdsElement(name or _word(rest, 1) or text, text, is_key, kind)


def _selected(item: Sequence[CdsToken], associations: set[str]) -> CdsElement:
    """Read `key expression as alias : addition`."""
    is_key, item = _without(item, "KEY")
    virtual, item = _without(item, "VIRTUAL")
    if virtual:
        return CdsElement(
            item[0].text, f"virtual {one_line(item[2:])}", is_key, ElementKind.CALCULATED
        )
    addition: Sequence[CdsToken] = []
    for index in top_level(item):
        # After an operator, a colon opens the name of a parameter.
        if item[index].key == ":" and key_at(item, index + 1) in {*_LINKS, "LOCALIZED"}:
            item, addition = item[:index], item[index + 1 :]
            break
    alias = ""
    if key_at(item, len(item) - 2) == "AS":
        item, alias = item[:-2], item[-1].text
    last = _end_of_path(item)
    if key_at(addition, 0) in _LINKS or last.upper() in associations or last.startswith("_"):
        kind = ElementKind.ASSOCIATION
    else:
        kind = ElementKind.FIELD if last else ElementKind.CALCULATED
    return CdsElement(alias or last or one_line(item), one_line(item), is_key, kind)


def _end_of_path(item: Sequence[CdsToken]) -> str:
    """Return the last name of `a._b[filter].c`, or nothing for any other expression."""
    steps: list[CdsToken] = []
    for index in top_level(item):
        parameters = item[index].key == "(" and key_at(item, index + 2) == ":"
        if item[index].key != "[" and not parameters:
            steps.append(item[index])
    names, dots = steps[::2], steps[1::2]
    if len(names) == len(dots) or any(dot.key != "." for dot in dots):
        return ""
    if names[0].key in {"$SESSION", "$PARAMETERS"} or names[0].key.startswith("#"):
        return ""
    is_path = all(name.kind is TokenKind.WORD or name.key == "*" for name in names)
    return names[-1].text if is_path else ""


def _sources(tokens: Sequence[CdsToken]) -> Iterator[CdsSource]:
    ends = group_ends(tokens)
    for index, token in enumerate(tokens):
        before = key_at(tokens, index - 1)
        if token.key in {"FROM", "JOIN"} and before != ".":
            relation = token.key.lower()
        elif (before, token.key) == ("PROJECTION", "ON"):
            relation = "projection"
        elif (key_at(tokens, index - 2), before, token.key) == ("HIERARCHY", "(", "SOURCE"):
            relation = "from"
        elif token.key == "INCLUDE" and before in {"{", ";", ":", "KEY"}:
            relation = "include"
        else:
            continue
        at = index + 1
        while key_at(tokens, at) == "(":
            at += 1
        name, at = _word(tokens, at), at + 1
        if key_at(tokens, at) == "(":
            at = ends[at]
        if name:
            alias = _word(tokens, at + 1) if key_at(tokens, at) == "AS" else ""
            yield CdsSource(name, alias, relation)


def _links(tokens: Sequence[CdsToken]) -> Iterator[tuple[bool, Association]]:
    """Yield each association, and whether it is a composition."""
    at = 0
    while at < len(tokens):
        start, at = at, at + 1
        if tokens[start].key not in _LINKS or key_at(tokens, start - 1) == ".":
            continue
        if key_at(tokens, at) == "[":
            at = after_group(tokens, at)
        while key_at(tokens, at) in _CARDINALITY_WORDS:
            at += 1
        if key_at(tokens, at - 1) not in {"TO", "OF", "ONE", "MANY"}:
            continue
        cardinality = one_line(tokens[start + 1 : at]).lower()
        cardinality = cardinality.removesuffix("to").removesuffix("of").removeprefix("of").strip()
        to_parent, child = key_at(tokens, at) == "PARENT", key_at(tokens, at) == "COMPOSITION"
        at += to_parent + 2 * child
        target = _word(tokens, at)
        if key_at(tokens, start - 1) == ":":
            name = _word(tokens, start - 2)
        else:
            name = _word(tokens, at + 2) if key_at(tokens, at + 1) == "AS" else target
        if target:
            owns = child or tokens[start].key == "COMPOSITION"
            yield owns, Association(name, target, cardinality, to_parent)


def _classes(tokens: Sequence[CdsToken]) -> Iterator[str]:
    for index, token in enumerate(tokens):
        if token.kind is TokenKind.ANNOTATION:
            yield from _IMPLEMENTED_BY.findall(token.text)
        elif token.key == "=>" and key_at(tokens, index - 2) == "METHOD":
            yield tokens[index - 1].text
