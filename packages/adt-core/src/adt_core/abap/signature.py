"""The parameters of a function module, which SAP keeps in its FUNCTION statement."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from attrs import frozen

from adt_core.abap.statements import Statement, Token, split
from adt_core.errors import InvalidInput


class ParameterKind(StrEnum):
    """The clauses of a signature, in the order that SAP writes them."""

    IMPORTING = "importing"
    EXPORTING = "exporting"
    CHANGING = "changing"
    TABLES = "tables"
    EXCEPTIONS = "exceptions"
    RAISING = "raising"


@frozen
class FunctionParameter:
    """A parameter or an exception, with its name in upper case.

    `type` is what follows TYPE. It starts with its keyword if that is LIKE or STRUCTURE, and
    always under TABLES. `default` is ABAP, so a text has its quotes.
    """

    kind: ParameterKind
    name: str
    type: str = ""
    by_value: bool = False
    default: str = ""
    optional: bool = False


@frozen
class Signature:
    """`source[start:end]` is the FUNCTION statement with its period.

    With `in_comment`, the statement is bare and the parameters come from the block of `*"` lines
    after it, which SE37 and abapGit write and ADT does not accept.
    """

    name: str
    parameters: tuple[FunctionParameter, ...]
    start: int
    end: int
    in_comment: bool = False


_KINDS = {kind.name: kind for kind in ParameterKind}
_TYPINGS = frozenset({"TYPE", "LIKE", "STRUCTURE"})
_TYPE_PREFIXES = re.compile(
    r"(?:(?:STANDARD |SORTED |HASHED |INDEX |ANY )?TABLE OF |REF TO |LINE OF |RANGE OF )*"
    r"(?:(?:STANDARD|SORTED|HASHED|INDEX|ANY) (?=TABLE ))?"
)
_COMMENT_BLOCK = re.compile(r'[^\n]*+\n\s*+((?>\*"[^\n]*+\n?)++)')
_COMMENT_LINE = re.compile(r'^\*" ++([^\n]*+)', re.MULTILINE)


def parse_signature(function_source: str) -> Signature:
    """Read the signature of the first function module in the source."""
    header = next((s for s in split(function_source) if s.keyword == "FUNCTION"), None)
    if header is None or len(words := _words(header)) < 2:
        raise InvalidInput("The source has no FUNCTION statement, so it has no signature.")
    if header.terminator != ".":
        raise InvalidInput(f"The FUNCTION statement in line {header.first_line} has no period.")
    name, clauses = words[1].upper(), words[2:]
    in_comment = False
    if not clauses and (block := _COMMENT_BLOCK.match(function_source, header.end)):
        text = "\n".join(_COMMENT_LINE.findall(block[1]))
        clauses = [word for statement in split(text)[:1] for word in _words(statement)]
        in_comment = any(word.upper() in _KINDS for word in clauses)
    return Signature(name, tuple(_parameters(clauses)), header.start, header.end, in_comment)


def _words(statement: Statement) -> list[str]:
    """Join the tokens that touch, as in `VALUE(name)` and `zif_x=>type`."""
    groups: list[list[Token]] = []
    for token in statement.tokens:
        last = groups[-1][-1] if groups else None
        if last and (last.end == token.start or last.text == "(" or token.text == ")"):
            groups[-1].append(token)
        else:
            groups.append([token])
    return ["".join(token.text for token in group) for group in groups]


def _parameters(words: Sequence[str]) -> Iterator[FunctionParameter]:
    keys = [*(word.upper() for word in words), ""]
    kind = None
    at = 0
    while at < len(words):
        word, at = keys[at], at + 1
        if word in _KINDS or kind is None:
            kind = _KINDS.get(word)
            continue
        wrapper, _, name = word.removesuffix(")").rpartition("(")
        typing = default = ""
        if keys[at] in _TYPINGS:
            prefix = _TYPE_PREFIXES.match(" ".join(keys[at + 1 : at + 9]) + " ")
            end = min(at + 2 + (prefix[0].count(" ") if prefix else 0), len(words))
            implied = keys[at] == "TYPE" and kind is not ParameterKind.TABLES
            typing, at = " ".join(words[at + implied : end]), end
        if keys[at] == "DEFAULT" and at + 1 < len(words):
            default, at = words[at + 1], at + 2
        optional = keys[at] == "OPTIONAL"
        at += optional
        yield FunctionParameter(
            kind, name.removeprefix("!"), typing, wrapper == "VALUE", default, optional
        )
