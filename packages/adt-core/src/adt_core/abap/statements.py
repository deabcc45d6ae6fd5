"""Split ABAP source into statements, and statements into tokens.

A string template is read as a row of pieces, `|text{`, `}text{` and `}text|`, with ordinary code
between them. ABAP has no other use for braces, so nesting needs neither a stack nor recursion.
Every repetition in the patterns is possessive, which keeps them linear on any input. A repeated
group is atomic as well, because Python before 3.11.5 otherwise keeps what a failed round has read.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from adt_core.errors import LimitExceeded

_COMMENT = r'"[^\n]*+|^\*[^\n]*+'
_PRAGMA = r"\#\#\w++(?>\[[^\[\]\n]*+\])*+"
_LITERAL = (
    r"(?>'[^'\n]*+')++"
    r"|(?>`[^`\n]*+`)++"
    r"|[|}](?>[^|{\\\n]++|\\[^\n])*+[|{]"
)
_OPEN_LITERAL = r"['`|}][^\n]*+"
_GAP = rf"(?>[\s\ufeff]++|{_COMMENT}|(?<=\A\ufeff)\*[^\n]*+|{_PRAGMA})*+"
# ABAP reserves no words: `method = 1.` is an assignment, and `form( ).` is a call.
_KEYWORD = rf'[\w-]++(?![^\s.:,"])(?!{_GAP}(?:[-+*/?]|&&)?=)'
_WORD = r"(?>[\w/~$%&!]++|-(?=[\w/]))++|<[\w/]++>|[-=]>|[^\s:]"


def _statement_pattern(stops: str) -> re.Pattern[str]:
    """Match the gap before a statement, then its code up to one of `stops` or an open literal."""
    code = rf"""(?>[^{stops}'`|}}"*#]++|{_LITERAL}|{_COMMENT}|{_PRAGMA}|[*#])*+"""
    return re.compile(rf"{_GAP}({_KEYWORD}|){code}", re.MULTILINE)


def _native_pattern(closer: str) -> re.Pattern[str]:
    """Match SQL up to the word `closer`, unless that stands in SQL's own quotes or comments."""
    comment = r"--[^\n]*+|^\*[^\n]*+|/\*(?>[^*]++|\*(?!/))*+(?:\*/)?"
    quoted = r"""'[^'\n]*+'?|"[^"\n]*+"?"""
    other = rf'(?!{closer}\s*+[."#])(?:[:.]?\w++|[\s\S])'
    return re.compile(rf"(?>\s++|{comment}|{quoted}|{other})*+", re.MULTILINE | re.IGNORECASE)


_STATEMENT = _statement_pattern(".:")
_CHAIN_MEMBER = _statement_pattern(".,")
_AMDP_BODY = _native_pattern("ENDMETHOD")
_EXEC_BODY = _native_pattern("ENDEXEC")
_TOKEN = re.compile(
    rf"\s++|{_COMMENT}|{_PRAGMA}|:|({_LITERAL}|{_OPEN_LITERAL}|{_WORD})", re.MULTILINE
)
_LITERAL_OR_COMMENT = re.compile(rf"({_LITERAL}|{_OPEN_LITERAL})|{_COMMENT}", re.MULTILINE)
_MODE_KEYWORDS = frozenset({"DEFINE", "METHOD", "EXEC"})


class Token(NamedTuple):
    """A word, an operator, a literal or a piece of a string template, and its offset."""

    text: str
    start: int

    @property
    def end(self) -> int:
        """The offset after the token."""
        return self.start + len(self.text)


class Statement(NamedTuple):
    """One statement, or one member of a chain. Its tokens are read when they are asked for.

    `source[start:end]` runs from the first token through the terminator. The spans of a source's
    statements are ordered and never overlap: the part of a chain before its colon lies in the
    span of the first member, and is the `prefix` of the others.
    """

    source: str
    start: int
    end: int
    first_line: int
    last_line: int
    keyword: str
    """The first word in upper case; empty for assignments, functional calls and native SQL."""
    terminator: str
    """A period, or a comma in a chain; empty if an open literal or the source's end came first."""
    prefix: tuple[int, int] | None = None
    in_macro: bool = False
    """Whether it stands between DEFINE and END-OF-DEFINITION."""
    native: bool = False
    """Whether it is the body of an AMDP method or of EXEC SQL, which has no tokens."""

    def __repr__(self) -> str:
        return f"<Statement in line {self.first_line}: {self.source[self.start : self.end]!r}>"

    def _spans(self) -> list[tuple[int, int]]:
        if self.native:
            return []
        own = (self.start, self.end - len(self.terminator))
        return [self.prefix, own] if self.prefix else [own]

    @property
    def tokens(self) -> list[Token]:
        """The tokens of the expanded statement, without comments, pragmas and terminator."""
        return [
            Token(found[1], found.start())
            for span in self._spans()
            for found in _TOKEN.finditer(self.source, *span)
            if found[1]
        ]

    @property
    def words(self) -> list[str]:
        """The texts of the tokens in upper case, literals included."""
        return [
            word.upper()
            for span in self._spans()
            for word in _TOKEN.findall(self.source, *span)
            if word
        ]

    @property
    def text(self) -> str:
        """The tokens on one line, with one blank wherever the source has a gap."""
        parts: list[str] = []
        end = -1
        for token in self.tokens:
            parts.append(token.text if token.start == end or not parts else f" {token.text}")
            end = token.end
        return "".join(parts)


def split(source: str) -> list[Statement]:
    """Return the statements, with chains expanded. Source with syntax errors is split as well."""
    return list(each_statement(source))


def each_statement(source: str) -> Iterator[Statement]:  # noqa: C901 - calls cost speed
    """Like `split`, for a reader that may stop early."""
    position, line = 0, 1
    in_macro = False
    prefix: tuple[int, int] | None = None
    keyword = ""
    # A long prefix before many members would make the readers of tokens quadratic.
    expansion_left = 16 * len(source) + 1_000_000
    while found := (_CHAIN_MEMBER if prefix else _STATEMENT).match(source, position):
        start, end = found.start(1), found.end()
        if start == len(source):
            break
        inherited = prefix
        if prefix is None or prefix[0] == prefix[1]:
            keyword = found[1].upper()
        if prefix:
            expansion_left -= prefix[1] - prefix[0]
            if expansion_left < 0:
                raise LimitExceeded(f"The chained statement in line {line} is too long to expand.")
        elif source[end : end + 1] == ":" and (member := _CHAIN_MEMBER.match(source, end + 1)):
            prefix = (start, end)
            keyword = member[1].upper() if start == end else keyword
            end = member.end()

        terminator = source[end : end + 1]
        if terminator in {".", ","}:
            end += 1
        else:
            terminator, end = "", _end_of_unfinished(source, start, end)
        first = line + source.count("\n", position, start)
        line = first + source.count("\n", start, end)
        position = end
        if terminator != ",":
            prefix = None
        if source[start] == "." and not inherited:
            continue

        in_macro = in_macro and keyword != "END-OF-DEFINITION"
        statement = Statement(
            source, start, end, first, line, keyword, terminator, inherited, in_macro
        )
        yield statement
        if keyword in _MODE_KEYWORDS:
            in_macro = in_macro or (keyword == "DEFINE" and len(statement.words) == 2)
            if body := _native_body(statement):
                yield body
                position, line = body.end, body.last_line


def without_comments(code: str) -> str:
    """Return ABAP code without its comments. Every line keeps its number."""
    return _LITERAL_OR_COMMENT.sub(r"\1", code)


def literals_and_comments(code: str) -> list[tuple[int, int, bool]]:
    """Return where each literal or comment starts and ends, and whether it is a literal."""
    return [(*found.span(), bool(found[1])) for found in _LITERAL_OR_COMMENT.finditer(code)]


def starts_native_sql(statement: Statement) -> bool:
    """Tell whether SQL follows the statement: it is EXEC SQL, or the header of an AMDP method."""
    if statement.keyword == "METHOD":
        return statement.words[2:4] == ["BY", "DATABASE"]
    return statement.keyword == "EXEC" and statement.words[1:2] == ["SQL"]


def _end_of_unfinished(source: str, start: int, stop: int) -> int:
    """End a statement with the line of its open literal, or else after its last token."""
    if stop < len(source):
        newline = source.find("\n", stop)
        return len(source) if newline < 0 else newline
    ends = (found.end() for found in _TOKEN.finditer(source, start) if found[1] or found[0] == ":")
    return max(ends, default=stop)


def _native_body(header: Statement) -> Statement | None:
    if header.terminator != "." or not starts_native_sql(header):
        return None
    source = header.source
    found = (_EXEC_BODY if header.keyword == "EXEC" else _AMDP_BODY).match(source, header.end)
    if not found or not (sql := found[0].strip()):
        return None
    start = found.end() - len(found[0].lstrip())
    first = header.last_line + source.count("\n", header.end, start)
    last = first + sql.count("\n")
    return Statement(
        source,
        start,
        start + len(sql),
        first,
        last,
        "",
        "",
        in_macro=header.in_macro,
        native=True,
    )
