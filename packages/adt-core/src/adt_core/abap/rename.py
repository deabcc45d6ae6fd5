"""Renaming global objects in a source, token by token.

Longer names, components, comments and prose stay. `names` maps old to new, in upper case.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from adt_core.abap.cds_tokens import TokenKind, tokenize
from adt_core.abap.statements import Statement, split

_Place = tuple[int, str]

_NAME = re.compile(r"(?:/\w+/)?\w+")
_HEAD = re.compile(r"!?((?:/\w+/)?\w+)(?=[~-]|\Z)")
_NAMING_LITERAL = re.compile(r"['`](?:ABAP:)?((?:/\w+/)?\w+)['`]", re.IGNORECASE)
_SQL_WORD = re.compile(r"--[^\n]*|^\*[^\n]*|'[^'\n]*'|(?<![\w.:])((?:/\w+/)?\w+)", re.MULTILINE)
_PROSE = frozenset({"LABEL", "QUICKINFO", "HEADING", "TYPENAME", "TYPENAMEPLURAL"})


def rename_abap(source: str, names: Mapping[str, str]) -> str:
    """A literal counts after FUNCTION or ID, and in brackets as a dynamic name."""
    places = (place for statement in split(source) for place in _in_statement(statement))
    return _replaced(source, places, names)


def rename_cds(source: str, names: Mapping[str, str]) -> str:
    """A literal counts in an annotation that is no label, if it is the name and nothing else."""
    return _replaced(source, _in_cds(source, 0, is_annotation=False), names)


def _in_statement(statement: Statement) -> Iterator[_Place]:
    source = statement.source
    if statement.native:
        words = _SQL_WORD.finditer(source, statement.start, statement.end)
        yield from ((word.start(1), word[1]) for word in words if word[1])
        return
    before = ""
    for token in statement.tokens:
        if found := _NAMING_LITERAL.fullmatch(token.text):
            is_dynamic = source[max(token.start - 2, 0) : token.start] in {" (", "\n("}
            if is_dynamic or before in {"FUNCTION", "ID"}:
                yield token.start + found.start(1), found[1]
        elif (found := _HEAD.match(token.text)) and (
            before not in {"->", "=>"} or "~" in token.text
        ):
            yield token.start + found.start(1), found[1]
        before = token.text.upper()


def _in_cds(source: str, offset: int, *, is_annotation: bool) -> Iterator[_Place]:
    before = word = ""
    for token in tokenize(source):
        start = offset + token.start
        if token.kind is TokenKind.ANNOTATION:
            yield from _in_cds(token.text[1:], start + 1, is_annotation=True)
        elif token.kind is TokenKind.WORD:
            word = token.key
            if not is_annotation and before != "." and _NAME.fullmatch(token.text):
                yield start, token.text
        elif (
            is_annotation
            and word not in _PROSE
            and (found := _NAMING_LITERAL.fullmatch(token.text))
        ):
            yield start + found.start(1), found[1]
        before = token.text


def _replaced(source: str, places: Iterable[_Place], names: Mapping[str, str]) -> str:
    pieces, end = [], 0
    for start, old in sorted({place for place in places if place[1].upper() in names}):
        pieces += [source[end:start], _spelt_like(old, names[old.upper()])]
        end = start + len(old)
    return "".join([*pieces, source[end:]])


def _spelt_like(old: str, new: str) -> str:
    return new.lower() if old.islower() else new.replace(old.upper(), old, 1)
