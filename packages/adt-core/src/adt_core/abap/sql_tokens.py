"""ABAP SQL as tokens, and back as lines that SAP's data preview takes whole.

Only tokens are ever sent, never the caller's text. So what was judged is what SAP compiles.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from adt_core.abap.text import width
from adt_core.errors import InvalidInput, LimitExceeded

MAX_LINE = 255
"""SAP drops the rest of a longer line, and runs what remains."""
MAX_STATEMENT = 1_000_000

_WIDTH = 120
_TOKEN = re.compile(
    r"""
      (?P<blank>[\s\ufeff]+)
    | (?P<comment>"[^\r\n]*|--++(?!\S)[^\r\n]*|/\*.*?\*/)
    | (?P<literal>'(?>[^']|'')*+'|`(?>[^`]|``)*+`)
    | (?P<foreign>!=|\|\||=>|->|/\*|--)
    | (?P<word>@?(?:[A-Za-z0-9_$~]|/(?!\*)|-(?=[A-Za-z]))+)
    | (?P<symbol><>|<=|>=|&&|[(),=<>+*-])
    """,
    re.VERBOSE | re.DOTALL,
)
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_ALL_COLUMNS = re.compile(r"\*\s*(?:$|\)|FROM\b)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ONE_STATEMENT = "Send one SELECT at a time."
_NO_ABAP = "Use literals: ABAP expressions are not allowed."
_ADVICE = {
    "!=": "Write <>.",
    "||": "Write && or CONCAT( a, b ).",
    ".": f"Write alias~field, and quote decimals: '1.5'. {_ONE_STATEMENT}",
    ";": _ONE_STATEMENT,
    "\\": "The tables behind a path expression cannot be told. Write a JOIN.",
    "'": "The literal is not closed. A quote inside one is doubled.",
    "`": "The literal is not closed.",
    "/*": "The comment is not closed.",
    "--": "A comment needs a blank after it, and so does each minus sign.",
    "%": "Database hints are not allowed, and a LIKE pattern needs quotes.",
    "@": _NO_ABAP,
    "=>": _NO_ABAP,
    "->": _NO_ABAP,
    "|": _NO_ABAP,
}
_USE_LIKE = "Use LIKE, with _ in its place."


class SqlToken(NamedTuple):
    """A token of ABAP SQL. `spaced` tells whether a blank precedes it, which matters in ABAP."""

    kind: Literal["word", "literal", "symbol", "end"]
    text: str
    spaced: bool = True

    @property
    def key(self) -> str:
        """The text to compare with keywords and symbols. A literal equals none."""
        return self.text if self.kind == "literal" else self.text.upper()


END = SqlToken("end", "")


def tokenize(text: str) -> list[SqlToken]:
    """The tokens without comments, and without a final `.` or `;`."""
    if len(text) > MAX_STATEMENT:
        raise LimitExceeded(f"The SQL is over the limit of {MAX_STATEMENT:,} characters.")
    tokens: list[SqlToken] = []
    position, spaced, closer = 0, True, ""
    while position < len(text):
        last = tokens[-1] if tokens else END
        match = _comment_line(text, position, last) or _TOKEN.match(text, position)
        kind, found = (match.lastgroup, match[0]) if match else ("foreign", text[position])
        position += len(found)
        if kind in {None, "blank", "comment"}:
            _check_not_meant_as_text(found, last)
            spaced = True
        elif found in {".", ";"} and not closer:
            closer = found
        elif closer or kind == "foreign":
            culprit = closer or found
            raise InvalidInput(
                f"The SQL cannot have {culprit!r} after {last.text[:40]!r}.",
                hint=_ADVICE.get(culprit, "Outside a literal, that is not ABAP SQL."),
            )
        else:
            tokens.append(_token(kind, found, spaced=spaced))
            spaced = False
    return tokens


def quote(value: object) -> str:
    """A literal that stands for exactly this text."""
    return _checked_literal("'" + str(value).replace("'", "''") + "'")


def one_line(tokens: Sequence[SqlToken]) -> str:
    return "".join(" " * token.spaced + token.text for token in tokens).lstrip()


def wrap(tokens: Sequence[SqlToken]) -> str:
    """Short lines, none of which starts with `*`. SAP_BASIS 7.40 splits them only at CRLF."""
    lines: list[str] = []
    for piece in _pieces(tokens):
        text = one_line(piece)
        if width(text) > MAX_LINE:
            raise LimitExceeded(
                f"{text[:40]}... cannot be broken into lines of {MAX_LINE} characters,"
                " and SAP would drop the rest."
            )
        if lines and width(lines[-1] + text) < _WIDTH:
            lines[-1] += " " * piece[0].spaced + text
        else:
            lines.append(text)
    return "\r\n".join(lines)


def _pieces(tokens: Sequence[SqlToken]) -> Iterator[Sequence[SqlToken]]:
    """The runs that stay on one line. Only a literal of nearly a line parts from its brackets."""
    start = 0
    for index in range(1, len(tokens)):
        before, token = tokens[index - 1], tokens[index]
        apart = (
            token.spaced
            or before.text == ","
            or (before.text == "(" and width(token.text) > _WIDTH)
            or (token.text in {")", ","} and width(before.text) > _WIDTH)
        )
        if apart and token.text != "*":
            yield tokens[start:index]
            start = index
    yield tokens[start:]


def _token(kind: str | None, text: str, *, spaced: bool) -> SqlToken:
    if kind == "literal":
        return SqlToken("literal", _checked_literal(text), spaced)
    return SqlToken("word" if kind == "word" else "symbol", text, spaced)


def _comment_line(text: str, position: int, last: SqlToken) -> re.Match[str] | None:
    """The comment line at this position, if there is one.

    A `*` in the first column starts a comment, unless it plainly means all columns.
    """
    if text[position] != "*" or text[max(position - 1, 0) : position] not in "\r\n\ufeff":
        return None
    line = _REST_OF_LINE.match(text, position)
    expected = last.key in {"SELECT", "DISTINCT", "FIELDS", "("}
    return None if expected and line and _ALL_COLUMNS.match(line[0]) else line


def _check_not_meant_as_text(skipped: str, last: SqlToken) -> None:
    if skipped[0] == '"' and '"' in skipped[1:] and last.key in {"=", "<>", "<", ">", "LIKE"}:
        raise InvalidInput(
            f"In ABAP SQL {skipped[:40]} is a comment.", hint="Put text in single quotes."
        )


def _checked_literal(literal: str) -> str:
    """Refuse a literal that SAP would silently change, and so compare with another value."""
    shown, content = literal[:40], literal[1:-1]
    if found := _CONTROL.search(content):
        raise InvalidInput(
            f"The literal {shown!r} holds the character U+{ord(found[0]):04X}, which SAP alters.",
            hint=f"Check that the literal is closed. {_USE_LIKE}",
        )
    if '"' in content:
        raise InvalidInput(f'SAP takes the " in {shown} for a comment.', hint=_USE_LIKE)
    if "  " in (content.rstrip(" ") if literal[0] == "'" else content):
        raise InvalidInput(
            f"SAP turns the run of blanks in {shown} into one blank.",
            hint="Use LIKE, with _ for each blank.",
        )
    if width(literal) > MAX_LINE:
        raise LimitExceeded(f"The literal {shown}... is over the limit of 253 characters.")
    return literal
