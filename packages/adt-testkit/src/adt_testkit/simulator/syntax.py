"""Syntax verdicts: the few faults that show without a compiler, and scripted ones."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from xml.parsers.expat import ExpatError, ParserCreate

from attrs import Factory, define, frozen

from adt_testkit.simulator.object_types import ObjectType

_BLOCKS = {
    *("IF", "CASE", "DO", "WHILE", "LOOP", "TRY"),
    *("METHOD", "FORM", "FUNCTION", "MODULE", "CLASS", "INTERFACE"),
}
_NO_BLOCK = {"DEFERRED", "LOAD", "LOCAL"}
_ABAP = re.compile(
    r"""(?P<comment>^\*.*|".*|\#\#\S*?(?:\[[^\]\n]*\])*(?=[\s.,:]|\Z))
    |(?P<literal>'[^'\n]*'|`[^`\n]*`)|[^\s.,:'`|"{}]+|\S""",
    re.MULTILINE | re.VERBOSE,
)
_TEMPLATE_TEXT = re.compile(r"(?:[^|{\\\n]|\\.)*([|{]?)")
_COMMENT_LINE = re.compile(r'\n(?:\*|[ \t]*")')
_ASSIGNMENT = re.compile(r"(?:[-+*/?]|&&)?=")
_NATIVE_END = {
    "METHOD": re.compile(r"(?im)^(?!\*)[^\"\n]*?\b(?=ENDMETHOD\s*\.)"),
    "EXEC": re.compile(r"(?im)^(?!\*)[^\"\n]*?\b(?=ENDEXEC\s*\.)"),
}
_CDS = re.compile(r"""//.*|--.*|/\*[\s\S]*?\*/|'(?:[^'\\\n]|\\.)*'|"[^"\n]*"|[{}]""")
_EXTENSION = re.compile(r"(?im)^\s*extend\s+(?:behavior\s+for|service|type)\s+([\w/]+)")

_Statement = tuple[int, list[str]]


@frozen
class Finding:
    """A message. Lines count from 1, columns from 0."""

    text: str
    line: int
    column: int
    severity: str = "E"

    @property
    def fails(self) -> bool:
        """Whether it prevents activation."""
        return self.severity in {"E", "A", "X"}


class _FaultError(Exception):
    def __init__(self, text: str, offset: int) -> None:
        super().__init__(text)
        self.offset = offset


@define
class Checker:
    """Judges sources. `scripted` holds triples of text to look for, message and severity."""

    scripted: list[tuple[str, str, str]] = Factory(list)

    def check(self, row: ObjectType, source: str, *, fixed_point: bool = True) -> list[Finding]:
        """Give the first computed fault, as a compiler stops there, and all scripted ones."""
        findings = []
        try:
            if row.language == "abap":
                found = list(_statements(source))
                _check_blocks(found)
                if not fixed_point:
                    _check_host_variables(found)
            elif row.language == "cds":
                _check_braces(source)
            elif row.language == "xml":
                _check_xml(source)
        except _FaultError as fault:
            before = source[: fault.offset]
            column = len(before.rpartition("\n")[2])
            findings.append(Finding(str(fault), before.count("\n") + 1, column))
        for needle, message, severity in self.scripted:
            for number, line in enumerate(source.split("\n"), 1):
                if needle in line:
                    findings.append(Finding(message, number, line.index(needle), severity))
        return findings


def statements(source: str) -> Iterator[_Statement]:
    """Yield the offset and upper-case words of each statement, up to the first fault."""
    with suppress(_FaultError):
        yield from _statements(source)


def _statements(source: str) -> Iterator[_Statement]:
    """Yield each statement's offset and upper-case words."""
    words: list[str] = []
    start = position = embedded = 0
    while token := _ABAP.search(source, position):
        text, position = token[0], token.end()
        if token.lastgroup == "comment":
            continue
        if not words:
            start = token.start()
        if text in {"'", "`"}:
            raise _FaultError(
                "The literal is not closed before the end of the line.", token.start()
            )
        if text == "|" or (text == "}" and embedded):
            rest = _TEMPLATE_TEXT.match(source, position)
            if not rest or not rest[1]:
                raise _FaultError("The string template is not closed.", token.start())
            embedded += (rest[1] == "{") - (text == "}")
            position = rest.end()
        if text != "." or embedded:
            words.append(text.upper())
        elif words:
            yield start, words
            position = _skip_native(source, position, words)
            words = []
    if words:
        raise _FaultError("The last statement is not complete (period missing).", start)


def _skip_native(source: str, position: int, words: list[str]) -> int:
    """Step over SQLScript and native SQL, which follow other rules."""
    if words[:2] == ["EXEC", "SQL"] or (words[0] == "METHOD" and words[2:4] == ["BY", "DATABASE"]):
        end = _NATIVE_END[words[0]].search(source, position)
        return end.end() if end else len(source)
    return position


def _keyword(words: list[str]) -> str:
    """Name the block keyword that a statement starts with, if it has that role."""
    first = words[0]
    if len(words) > 1 and _ASSIGNMENT.fullmatch(words[1]):
        return ""
    if first in {"CLASS", "INTERFACE"} and _NO_BLOCK.intersection(words[2:5]):
        return ""
    return first


def _check_blocks(statements: list[_Statement]) -> None:
    keywords, macro = [], None
    for offset, words in statements:
        keyword = _keyword(words)
        if keyword == "DEFINE":
            macro = 0
        elif macro is None:
            keywords.append((offset, keyword))
        elif keyword != "END-OF-DEFINITION":
            macro += (keyword in _BLOCKS) - _closes(keyword)
        elif macro:
            return  # A macro opens or closes blocks, and only expanding it would tell.
        else:
            macro = None
    _check_nesting(keywords)


def _closes(keyword: str) -> bool:
    return keyword.startswith("END") and keyword[3:] in _BLOCKS


def _check_nesting(keywords: list[tuple[int, str]]) -> None:
    stack: list[tuple[int, str]] = []
    for offset, keyword in keywords:
        if keyword in _BLOCKS:
            stack.append((offset, keyword))
        elif _closes(keyword):
            if all(name != keyword[3:] for _, name in stack):
                text = f'Incorrect nesting: "{keyword}" has no open "{keyword[3:]}".'
                raise _FaultError(text, offset)
            if (name := stack.pop()[1]) != keyword[3:]:
                text = f'Incorrect nesting: "{name}" needs its "END{name}" before "{keyword}".'
                raise _FaultError(text, offset)
    if stack:
        offset, name = stack[-1]
        raise _FaultError(f'Incorrect nesting: "{name}" is not closed by "END{name}".', offset)


def _check_host_variables(statements: list[_Statement]) -> None:
    for offset, words in statements:
        if any(word.startswith("@") for word in words):
            text = "This ABAP SQL statement needs fixed point arithmetic to be switched on."
            raise _FaultError(text, offset)


def has_stray_comment(source: str) -> bool:
    """Tell whether a class has a comment line after its definition that is in no method."""
    gap_ends = {"ENDCLASS": {"CLASS"}, "CLASS": {"METHOD"}, "ENDMETHOD": {"METHOD", "ENDCLASS"}}
    return any(
        after[0] in gap_ends.get(before[0], ()) and _COMMENT_LINE.search(source, start, end)
        for (start, before), (end, after) in pairwise(statements(source))
    )


def extended(source: str) -> str | None:
    """Name what the source of a behavior, service or structure extension extends."""
    found = _EXTENSION.search(source)
    return found[1].upper() if found else None


def _check_xml(source: str) -> None:
    try:
        ParserCreate().Parse(source, True)  # noqa: FBT003
    except ExpatError as error:
        offset = sum(len(line) + 1 for line in source.split("\n")[: error.lineno - 1])
        raise _FaultError("The transformation is not well-formed XML.", offset) from None


def _check_braces(source: str) -> None:
    stack = []
    for token in _CDS.finditer(source):
        if token[0] == "{":
            stack.append(token.start())
        elif token[0] == "}":
            if not stack:
                raise _FaultError('Unexpected "}".', token.start())
            stack.pop()
    if stack:
        raise _FaultError('"{" is not closed by "}".', stack[-1])
