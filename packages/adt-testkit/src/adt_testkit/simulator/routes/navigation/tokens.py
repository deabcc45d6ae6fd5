"""The tokens of a source, and what its ABAP statements declare."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from attrs import Factory, define, frozen

NAME = r"(?:/\w+/)?\w+"
_ABAP = re.compile(
    rf"""^\*.*|".*|\#\#\w+|(?P<token>'[^'\n]*'|`[^`\n]*`|<\w+>
    |(?:CLASS-(?:METHODS|DATA|EVENTS)|FIELD-SYMBOLS?|SELECT-OPTIONS)\b|{NAME}|[-=]>|\S)""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE_TEXT = re.compile(r"(?:[^|{\\\n]|\\.)*[|{]?")
_CDS = re.compile(rf"//.*|--.*|/\*[\s\S]*?\*/|(?P<token>'(?:[^'\\\n]|\\.)*'|[@#$]?{NAME}|\S)")
_DATA = {
    *("DATA", "CLASS-DATA", "CONSTANTS", "TYPES", "STATICS", "PARAMETERS"),
    *("SELECT-OPTIONS", "FIELD-SYMBOLS", "EVENTS", "CLASS-EVENTS"),
}
_STATIC = {"CLASS-DATA", "CLASS-METHODS", "CLASS-EVENTS", "CONSTANTS", "TYPES"}


class Token(NamedTuple):
    """In upper case. Lines count from 1, columns from 0."""

    text: str
    line: int
    column: int

    @property
    def end(self) -> int:
        """The column after it."""
        return self.column + len(self.text)


class Place(NamedTuple):
    """The class and the procedure around a statement; either may be empty."""

    owner: str = ""
    procedure: str = ""


@frozen
class Declaration:
    """`kind` is the keyword that declares it, and `refers_to` the class after REF TO or NEW."""

    token: Token
    kind: str
    place: Place
    refers_to: str = ""
    visibility: str = "PUBLIC"

    @property
    def static(self) -> bool:
        """Whether `=>` reaches it."""
        return self.kind in _STATIC


@define
class Parsed:
    """One source. Only ABAP has more than tokens."""

    tokens: list[Token]
    declarations: list[Declaration] = Factory(list)
    places: dict[Token, Place] = Factory(dict)
    superclass: dict[str, str] = Factory(dict)
    interfaces: dict[str, list[str]] = Factory(dict)

    def before(self, index: int, steps: int = 1) -> str:
        """Give the text of an earlier token."""
        return self.tokens[index - steps].text if index >= steps else ""

    def index_at(self, line: int, column: int) -> int | None:
        """Find the token that covers a position."""
        covering = (
            index
            for index, token in enumerate(self.tokens)
            if token.line == line and token.column <= column < token.end
        )
        return next(covering, None)


@lru_cache(maxsize=512)
def parse(text: str, language: str | None) -> Parsed:
    """Read a source of `abap` or `cds`."""
    parsed = Parsed(list(_tokens(text, _ABAP if language == "abap" else _CDS)))
    if language == "abap":
        reader = _Reader(parsed)
        for statement in chained(parsed.tokens):
            reader.read(statement)
    return parsed


def _tokens(text: str, pattern: re.Pattern[str]) -> Iterator[Token]:
    position = counted = 0
    line = 1
    while found := pattern.search(text, position):
        start, position = found.span()
        if found["token"]:
            line, counted = line + text.count("\n", counted, start), start
            yield Token(found[0].upper(), line, start - text.rfind("\n", 0, start) - 1)
        if pattern is _ABAP and found[0] in "|}" and (rest := _TEMPLATE_TEXT.match(text, position)):
            position = rest.end()


def chained(tokens: list[Token]) -> Iterator[list[Token]]:
    """Split tokens into statements, with chains expanded."""
    prefix: list[Token] = []
    words: list[Token] = []
    for token in [*tokens, Token(".", 0, 0)]:
        if token.text == ":" and not prefix:
            prefix, words = words, []
        elif token.text == "." or (token.text == "," and prefix):
            if words:
                yield prefix + words
            prefix, words = prefix if token.text == "," else [], []
        elif token.text != "!":
            words.append(token)


def _after(words: list[str], *marks: str) -> str:
    return next((word for mark, word in pairwise(words) if mark in marks), "")


@define
class _Reader:
    parsed: Parsed
    place: Place = Place()
    visibility: str = "PUBLIC"
    structures: int = 0

    def read(self, statement: list[Token]) -> None:
        words = [token.text for token in statement]
        self._block(statement, words)
        self.parsed.places.update(dict.fromkeys(statement, self.place))
        if words[0] in _DATA and words[1:2] != ["("]:
            self._data(statement, words)
        for index in range(len(words) - 3):
            inline = words[index] in {"DATA", "FINAL", "FIELD-SYMBOL"} and words[index + 1] == "("
            if inline and words[index + 3] == ")":
                created = _after(words[index + 5 : index + 7], "NEW", "CAST")
                self._declare(statement[index + 2], "DATA", created)

    def _declare(self, token: Token, kind: str, refers_to: str = "", within: str = "") -> None:
        place = Place(self.place.owner, within) if within else self.place
        self.parsed.declarations.append(Declaration(token, kind, place, refers_to, self.visibility))

    def _block(self, statement: list[Token], words: list[str]) -> None:
        match words:
            case ["CLASS", name, "IMPLEMENTATION"]:
                self.place = Place(name)
            case ["CLASS" | "INTERFACE", name, *rest] if not {"DEFERRED", "LOAD", "LOCAL"} & {
                *rest
            }:
                self._declare(statement[1], words[0])
                self.place, self.visibility = Place(name), "PUBLIC"
                self.parsed.superclass[name] = _after(rest, "FROM")
            case ["PUBLIC" | "PROTECTED" | "PRIVATE" as section, "SECTION"]:
                self.visibility = section
            case ["INTERFACES", name, *_]:
                self.parsed.interfaces.setdefault(self.place.owner, []).append(name)
            case ["METHODS" | "CLASS-METHODS" | "FORM" | "FUNCTION", _, *_]:
                self._signature(statement, words)
            case ["METHOD", name, *rest]:
                name = "".join(words[1:4]) if rest[:1] == ["~"] else name
                self._declare(statement[1]._replace(text=name), "METHOD")
                self.place = Place(self.place.owner, name)
            case ["ENDMETHOD" | "ENDFORM" | "ENDFUNCTION"]:
                self.place = Place(self.place.owner)
            case ["ENDCLASS" | "ENDINTERFACE"]:
                self.place, self.visibility = Place(), "PUBLIC"

    def _signature(self, statement: list[Token], words: list[str]) -> None:
        if "REDEFINITION" not in words:
            self._declare(statement[1], words[0])
        for index, word in enumerate(words):
            if word in {"TYPE", "LIKE"} and index > 2:
                name = statement[index - 2 if words[index - 1] == ")" else index - 1]
                self._declare(name, "DATA", _after(words[index : index + 4], "TO"), words[1])
        if words[0] in {"FORM", "FUNCTION"}:
            self.place = Place("", words[1])

    def _data(self, statement: list[Token], words: list[str]) -> None:
        match words:
            case [_, "END", "OF", *_]:
                self.structures = max(self.structures - 1, 0)
            case [kind, "BEGIN", "OF", _, *_]:
                if not self.structures:
                    self._declare(statement[3], kind)
                self.structures += 1
            case [kind, _, *rest] if not self.structures:
                self._declare(statement[1], kind, _after(rest[:4], "TO"))
