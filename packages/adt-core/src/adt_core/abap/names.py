"""Where a name stands in a source: declared, used, or only mentioned in a literal or a comment."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from adt_core.abap import cds_tokens
from adt_core.abap.cds_tokens import TokenKind
from adt_core.abap.outline import Kind, opened_kind
from adt_core.abap.statements import Statement, literals_and_comments, split

Zone = Literal["code", "literal", "dynamic", "comment"]
Splice = tuple[int, int, str]
"""The offsets of a piece of text, and what takes its place."""

_DATA = {"DATA", "CLASS-DATA", "STATICS", "CONSTANTS", "TYPES", "FIELD-SYMBOLS", "RANGES"}
_SELECTIONS = {"PARAMETERS", "SELECT-OPTIONS"}
_SIGNATURES = {"METHODS", "CLASS-METHODS", "EVENTS", "CLASS-EVENTS", "FORM", "FUNCTION"}
_DIRECTIONS = {"IMPORTING", "EXPORTING", "CHANGING", "RETURNING", "USING", "TABLES"}
_BEFORE_TYPE = {"TYPE", "LIKE", "STRUCTURE", "TO", "OF", "DEFAULT", "=>", "PARAMETER"}
_INLINE = {"DATA", "FINAL", "FIELD-SYMBOL"}
_TESTS = {"", "IF", "ELSEIF", "WHILE", "CHECK", "ASSERT"}
_HEAD = re.compile(r"!?(<[\w/]+>|(?:/\w+/)?\w+)(?=-|\Z)")


class Enclosure(NamedTuple):
    """The class, the procedure and the structure around a name, in upper case or empty."""

    owner: str = ""
    procedure: str = ""
    structure: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self)) or "the program"


class DeclaredName(NamedTuple):
    """A declared name. A parameter has the scope of its procedure."""

    offset: int
    scope: Enclosure
    role: Literal["method", "parameter", "selection", "component", "other"]
    statement: Statement


class Zones:
    """Tells code from literals and comments."""

    def __init__(self, source: str, *, is_abap: bool) -> None:
        self._source = source
        self._spans = literals_and_comments(source) if is_abap else list(_cds_spans(source))
        self._starts = [start for start, _, _ in self._spans]

    def of(self, start: int, end: int) -> Zone:
        """Where a piece of text lies. One that takes in a literal's quote is code."""
        index = bisect_right(self._starts, start) - 1
        first, last, is_literal = self._spans[index] if index >= 0 else (0, 0, False)
        if not is_literal:
            return "comment" if start < last and end <= last else "code"
        if not first < start <= end < last:
            return "code"
        is_dynamic = self._source[first - 1 : first] + self._source[last : last + 1] == "()"
        return "dynamic" if is_dynamic else "literal"


def _cds_spans(source: str) -> Iterator[tuple[int, int, bool]]:
    for token in cds_tokens.tokenize(source.replace("@", " "), comments=True):
        if token.kind in {TokenKind.LITERAL, TokenKind.COMMENT}:
            yield token.start, token.end, token.kind is TokenKind.LITERAL


def occurrences(source: str, name: str) -> Iterator[re.Match[str]]:
    """Find a name as a whole word, in any letter case."""
    return re.finditer(rf"(?<![\w/<]){re.escape(name)}(?![\w/])", source, re.IGNORECASE)


def spliced(source: str, splices: Iterable[Splice]) -> str:
    """Replace pieces that do not overlap."""
    pieces, done = [], 0
    for start, end, text in sorted(set(splices)):
        pieces += [source[done:start], text]
        done = end
    return "".join([*pieces, source[done:]])


def spelt_like(old: str, new: str) -> str:
    """The new name in the letter case of the old, unless the caller has given it a mixed one."""
    if not (new.islower() or new.isupper()):
        return new
    return new.upper() if old.isupper() else new.lower() if old.islower() else new


def scoped(source: str) -> Iterator[tuple[Statement, Enclosure]]:
    """Yield each statement with its scope. One that opens a scope lies outside of it."""
    scope = Enclosure()
    structures: list[str] = []
    for statement in split(source):
        words = statement.words if statement.keyword in _DATA else []
        if words[1:3] == ["END", "OF"]:
            del structures[-1:]
        yield statement, scope._replace(structure="-".join(structures))
        kind = opened_kind(statement)
        if words[1:3] == ["BEGIN", "OF"]:
            structures += words[3:4]
        elif kind in {Kind.DEFINITION, Kind.IMPLEMENTATION, Kind.INTERFACE}:
            scope = Enclosure(statement.words[1])
        elif kind in {Kind.METHOD, Kind.FORM, Kind.FUNCTION}:
            scope = Enclosure(scope.owner, statement.words[1])
        elif statement.keyword in {"ENDMETHOD", "ENDFORM", "ENDFUNCTION"}:
            scope = Enclosure(scope.owner)
        elif statement.keyword in {"ENDCLASS", "ENDINTERFACE"}:
            scope = Enclosure()


def declarations_of(source: str, name: str) -> list[DeclaredName]:
    """Find every declaration of a name. A METHOD statement counts as one."""
    name = name.upper()
    if name not in source.upper():
        return []
    return [
        found
        for statement, scope in scoped(source)
        if name in source[statement.start : statement.end].upper()
        for index, word in enumerate(statement.words)
        if word.removeprefix("!") == name and (found := _declaration(statement, scope, index))
    ]


def _declaration(statement: Statement, scope: Enclosure, index: int) -> DeclaredName | None:
    words, keyword, token = statement.words, statement.keyword, statement.tokens[index]
    offset = token.start + token.text.startswith("!")
    lead = words[:index]
    if keyword in _DATA and (index == 1 or lead[1:] == ["BEGIN", "OF"]):
        return DeclaredName(offset, scope, "component" if scope.structure else "other", statement)
    if index == 1 and keyword in {"METHODS", "CLASS-METHODS", "METHOD"}:
        return DeclaredName(offset, scope, "method", statement)
    if index == 1 and keyword in _SELECTIONS:
        return DeclaredName(offset, scope, "selection", statement)
    is_class = opened_kind(statement) in {Kind.DEFINITION, Kind.INTERFACE}
    is_inline = len(lead) > 1 and lead[-2] in _INLINE and lead[-1] == "("
    if is_inline or (index == 1 and (is_class or keyword in {*_SIGNATURES, "ALIASES"})):
        return DeclaredName(offset, scope, "other", statement)
    listed = [word for word in lead if word in {*_DIRECTIONS, "RAISING"}]
    if keyword in _SIGNATURES and listed[-1:] not in ([], ["RAISING"]):
        is_keyword = words[index] in _BEFORE_TYPE or words[index + 1 : index + 2] == ["("]
        if lead[-1] not in _BEFORE_TYPE and not is_keyword:
            return DeclaredName(offset, Enclosure(scope.owner, words[1]), "parameter", statement)
    return None


def _variables(source: str, name: str) -> Iterator[tuple[int, Enclosure]]:
    """Where a name stands for a variable within a procedure, without a qualifier."""
    for statement, scope in scoped(source):
        if not scope.procedure or name not in source[statement.start : statement.end].upper():
            continue
        words = ["", *statement.words, ""]
        for index, token in enumerate(statement.tokens):
            before, word, after = words[index : index + 3]
            is_call = source[token.end : token.end + 1] == "("
            is_label = after == "=" and word == name and before not in _TESTS
            is_other = is_call or is_label or before in {"->", "=>"} or scope.structure
            head = _HEAD.match(word)
            if head and head[1] == name and not (is_other or (not index and statement.keyword)):
                yield token.start, scope


def clash(source: str, offsets: Collection[int], old: str, new: str) -> int | None:
    """The offset of a `new` that the `old` at these offsets would collide with, hide or become."""
    old, new = old.upper(), new.upper()
    if not any(occurrences(source, new)):
        return None
    renamed = {each.scope for each in declarations_of(source, old) if each.offset in offsets}
    renamed |= {scope for offset, scope in _variables(source, old) if offset in offsets}
    taken = [(each.offset, each.scope) for each in declarations_of(source, new)]
    return next((at for at, scope in (*taken, *_variables(source, new)) if scope in renamed), None)


def documented(source: str, parameter: DeclaredName, name: str) -> list[tuple[int, int]]:
    """The span of a parameter's name in the ABAP Doc above its method, if it is there."""
    statement = parameter.statement
    end = source.rfind("\n", 0, statement.tokens[1].start)
    if not statement.prefix and ":" not in source[statement.start : statement.tokens[1].start]:
        end = source.rfind("\n", 0, statement.start)
    start = max(end, 0)
    while start and source[(above := source.rfind("\n", 0, start)) + 1 :].lstrip(" ")[:2] == '"!':
        start = max(above, 0)
    pattern = re.compile(rf"@parameter\s+({re.escape(name)})(?![\w/])", re.IGNORECASE)
    return [found.span(1) for found in pattern.finditer(source, start, end)]
