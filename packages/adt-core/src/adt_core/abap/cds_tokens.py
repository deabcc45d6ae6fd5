"""Tokens of the CDS family: data, behaviour and service definitions, tables, access controls."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple


class TokenKind(StrEnum):
    """What a token is."""

    WORD = "word"
    NUMBER = "number"
    LITERAL = "literal"
    SYMBOL = "symbol"
    ANNOTATION = "annotation"
    COMMENT = "comment"


class CdsToken(NamedTuple):
    """A piece of source and its offset. An annotation is one token, with its value."""

    kind: TokenKind
    text: str
    start: int

    @property
    def end(self) -> int:
        """The offset after the token."""
        return self.start + len(self.text)

    @property
    def key(self) -> str:
        """The text of a word or symbol in upper case, to compare with. Else it is empty."""
        return self.text.upper() if self.kind in {TokenKind.WORD, TokenKind.SYMBOL} else ""


_TOKEN = re.compile(
    r"(?P<comment>(?://|--)[^\r\n]*+|/\*(?>[^*]++|\*(?!/))*+(?:\*/)?)"
    r"|(?P<literal>'(?>[^'\\\r\n]++|\\[^\r\n]?|'')*+'?)"
    r"|(?P<number>\d++(?:\.\d++)?(?!\w))"
    # A slash right after an operand divides; elsewhere it opens a namespace.
    r'|(?P<word>(?:(?<![\w)])/\w++/|[$#%])?\w++|"[^"\r\n]*+")'
    r"|(?P<symbol>=>|<>|<=|>=|!=|\.\.|[^\s\ufeff])"
)
_KINDS = {kind.value: kind for kind in TokenKind}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def tokenize(source: str, *, comments: bool = False) -> list[CdsToken]:
    """Return the tokens in order. Any text has some: an open literal ends with its line."""
    raw = [CdsToken(_KINDS[m.lastgroup or ""], m[0], m.start()) for m in _TOKEN.finditer(source)]
    code = [token for token in raw if token.kind is not TokenKind.COMMENT]
    tokens: list[CdsToken] = []
    index = 0
    while index < len(code):
        token = code[index]
        index += 1
        if token.text == "@":
            index = _after_annotation(code, index)
            text = source[token.start : code[index - 1].end]
            token = CdsToken(TokenKind.ANNOTATION, text, token.start)
        tokens.append(token)
    if not comments:
        return tokens
    merged: list[CdsToken] = []
    remarks = (token for token in raw if token.kind is TokenKind.COMMENT)
    for token in sorted([*tokens, *remarks], key=lambda token: token.start):
        if not merged or token.start >= merged[-1].end:
            merged.append(token)
    return merged


def without_annotations(tokens: Iterable[CdsToken]) -> list[CdsToken]:
    return [token for token in tokens if token.kind is not TokenKind.ANNOTATION]


def key_at(tokens: Sequence[CdsToken], index: int) -> str:
    """Return the key of the token at `index`, or nothing beyond either end."""
    return tokens[index].key if 0 <= index < len(tokens) else ""


def after_group(tokens: Sequence[CdsToken], index: int) -> int:
    """Return the index after the bracket that closes the one at `index`, or the end."""
    depth = 0
    for position in range(index, len(tokens)):
        depth += _DEPTH.get(tokens[position].text, 0)
        if depth <= 0:
            return position + 1
    return len(tokens)


def group_ends(tokens: Sequence[CdsToken]) -> dict[int, int]:
    """Return `after_group` of every opening bracket, for a reader that also enters the groups."""
    ends, opened = {}, []
    for index, token in enumerate(tokens):
        if (step := _DEPTH.get(token.text, 0)) > 0:
            opened.append(index)
        elif step and opened:
            ends[opened.pop()] = index + 1
    return ends | dict.fromkeys(opened, len(tokens))


def top_level(tokens: Sequence[CdsToken]) -> Iterator[int]:
    """Yield the indexes outside all brackets. An opening bracket stands for its group."""
    index = 0
    while index < len(tokens):
        yield index
        index = after_group(tokens, index)


def one_line(tokens: Sequence[CdsToken]) -> str:
    """Return the tokens with one blank wherever the source has a gap."""
    return "".join(
        token.text if not index or token.start == tokens[index - 1].end else f" {token.text}"
        for index, token in enumerate(tokens)
    )


def _after_annotation(code: Sequence[CdsToken], index: int) -> int:
    """Skip the name and the value of an annotation, from the token after its `@`."""
    index += 1 + (key_at(code, index) == "<")
    while key_at(code, index) == ".":
        index += 2
    if key_at(code, index) == ":":
        index += 1 + (key_at(code, index + 1) in {"-", "+", "#"})
        index = after_group(code, index)
    return min(index, len(code))
