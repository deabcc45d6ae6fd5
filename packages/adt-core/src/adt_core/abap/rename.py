"""Renaming global objects in a source, token by token.

Longer names, components, comments and prose stay. `names` maps old to new, in upper case. Those
in `type_names` count only where a type stands, since fields are often named like their types.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from adt_core.abap.cds_tokens import TokenKind, key_at, tokenize
from adt_core.abap.names import spliced
from adt_core.abap.statements import Statement, split

_Place = tuple[int, str, bool]
"""An offset, the name there, and whether a type can stand there."""

_NAME = re.compile(r"(?:/\w+/)?\w+")
_HEAD = re.compile(r"!?((?:/\w+/)?\w+)(?=[~-]|\Z)")
_NAMING_LITERAL = re.compile(r"['`](?:ABAP:)?((?:/\w+/)?\w+)['`]", re.IGNORECASE)
_DYNAMIC_NAME = re.compile(r"['`]((?:/\w+/)?\w+)(?:(?:=>|[-~])[\w/~-]+)?['`]")
_BEFORE_LITERAL = re.compile(r" (FUNCTION|MESSAGE ID|MSGID =|SYMSGID VALUE|SY-MSGID VALUE)\Z")
_BEFORE_TYPE = re.compile(r" (TYPE|LIKE|REF TO|(TABLE|RANGE|LINE) OF|FOR)\Z")
_CONSTRUCTORS = frozenset(
    {"NEW", "VALUE", "CONV", "CAST", "EXACT", "REF", "COND", "SWITCH", "REDUCE", "FILTER"}
    | {"CORRESPONDING"}
)
_SQL_WORD = re.compile(r"--[^\n]*|^\*[^\n]*|'[^'\n]*'|(?<![\w.:])((?:/\w+/)?\w+)", re.MULTILINE)
_PROSE = frozenset({"LABEL", "QUICKINFO", "HEADING", "TYPENAME", "TYPENAMEPLURAL"})


def rename_abap(source: str, names: Mapping[str, str], type_names: Collection[str] = ()) -> str:
    """Rename objects in ABAP source.

    A literal counts after FUNCTION, as a message class, and in brackets as a dynamic name.
    """
    places = (place for statement in split(source) for place in _in_statement(statement))
    return _replaced(source, places, names, type_names)


def rename_cds(source: str, names: Mapping[str, str], type_names: Collection[str] = ()) -> str:
    """Rename objects in a source of the CDS family.

    A literal counts in an annotation that is no label, if it is the name and nothing else.
    """
    return _replaced(source, _in_cds(source, 0, is_annotation=False), names, type_names)


def uses_in_abap(source: str, name: str, *, is_program: bool) -> list[int]:
    """Find the offsets of a global object's name in code. A program is named in few statements."""
    found = set()
    for statement in split(source):
        if name not in source[statement.start : statement.end].upper():
            continue
        tokens = statement.tokens
        quoted = {token.start + 1 for token in tokens if token.text[0] in "'`"}
        named = {start for start, word, _ in _in_statement(statement) if word.upper() == name}
        if is_program:
            leads = zip(statement.words, tokens[1:], strict=False)
            marks = {"REPORT", "PROGRAM", "SUBMIT", *("(" * (statement.keyword == "PERFORM"))}
            named &= {token.start for word, token in leads if word in marks}
        found |= named - quoted
    return sorted(found)


def uses_in_cds(source: str, name: str) -> Iterator[tuple[int, bool]]:
    """Find the offsets of a global object's name, and whether a service exposes it by that name.

    A role or a service that is named like the object keeps its name.
    """
    tokens = tokenize(source)
    around = {t.start: (key_at(tokens, i - 1), key_at(tokens, i + 1)) for i, t in enumerate(tokens)}
    for start, word, _ in _in_cds(source, 0, is_annotation=False):
        before, after = around.get(start, ("", ""))
        if word.upper() == name and before not in {"ROLE", "SERVICE"}:
            yield start, before == "EXPOSE" and after != "AS"


def _in_statement(statement: Statement) -> Iterator[_Place]:
    source = statement.source
    if statement.native:
        matches = _SQL_WORD.finditer(source, statement.start, statement.end)
        yield from ((word.start(1), word[1], False) for word in matches if word[1])
        return
    words = ["", "", *statement.words, ""]
    for index, token in enumerate(statement.tokens):
        earlier, before, _, after = words[index : index + 4]
        lead = f" {earlier} {before}"
        if found := _DYNAMIC_NAME.fullmatch(token.text):
            is_tight = source[max(token.start - 2, 0) : token.start] in {" (", "\n("}
            if (is_tight and after == ")" and earlier != "IN") or _BEFORE_LITERAL.search(lead):
                yield token.start + found.start(1), found[1], True
        elif (found := _HEAD.match(token.text)) and (
            before not in {"->", "=>"} or "~" in token.text
        ):
            is_type = (
                (after != "=" and bool(_BEFORE_TYPE.search(lead)))
                or (before in _CONSTRUCTORS and after == "(")
                or (before == "AS" and after == ")")
            )
            yield token.start + found.start(1), found[1], is_type


def _in_cds(source: str, offset: int, *, is_annotation: bool) -> Iterator[_Place]:
    before = word = ""
    tokens = tokenize(source)
    for index, token in enumerate(tokens):
        start = offset + token.start
        if token.kind is TokenKind.ANNOTATION:
            # Without any @, so that annotations which are left open do not nest.
            yield from _in_cds(token.text.replace("@", " "), start, is_annotation=True)
        elif token.kind is TokenKind.WORD:
            word = token.key
            if not is_annotation and before != "." and _NAME.fullmatch(token.text):
                is_cast = key_at(tokens, index + 1) in {")", "PRESERVING"}
                is_type = before in {":", "TYPE", "RETURNS"} or (before == "AS" and is_cast)
                yield start, token.text, is_type
        elif (
            is_annotation
            and word not in _PROSE
            and (found := _NAMING_LITERAL.fullmatch(token.text))
        ):
            yield start + found.start(1), found[1], False
        before = token.text.upper()


def _replaced(
    source: str, places: Iterable[_Place], names: Mapping[str, str], type_names: Collection[str]
) -> str:
    found = (
        (start, start + len(old), _spelt_like(old, names[old.upper()]))
        for start, old, is_type in places
        if old.upper() in names and (is_type or old.upper() not in type_names)
    )
    return spliced(source, found)


def _spelt_like(old: str, new: str) -> str:
    return new.lower() if old.islower() else new.replace(old.upper(), old, 1)
