"""The chapters of a dump, from its formatted text or from the feed's summary.

Titles follow the language of the dump, so chapters are known by SAP's technical names.
"""

import html
import re
from collections.abc import Collection, Sequence

from attrs import frozen

VARIABLES = "variables"
NAMES = {
    "kap0": "shortText",
    "kap1": "whatHappened",
    "kap3": "errorAnalysis",
    "kap4": "howToCorrect",
    "kap7": "whereTerminated",
    "kap8": "sourceCodeExtract",
    "kap11": "callStack",
    "kap10": VARIABLES,
}
WORDING = frozenset(NAMES.get(f"kap{number}", f"kap{number}") for number in range(5))
"""The chapters that put the error into words, which may quote the value that caused it."""
HIDDEN = "[Left out, as it can hold business data.]"

# Chapters that describe the code and the system. The others list variables, system fields, the
# caller's URL, attributes of exceptions, rows of internal tables or memory, or are not known to us.
_WITHOUT_DATA = {NAMES.get(f"kap{x}", f"kap{x}") for x in (5, 6, 7, 8, 11, 14)}
_OF_CODE_ALONE = re.compile(
    r"SYNTAX_ERROR|DDIC_TYPE_INCONSISTENCY|LOAD_\w+|CALL_FUNCTION_NOT_FOUND|GETWA_NOT_ASSIGNED"
    r"|OBJECTS_OBJREF_NOT_ASSIGNED(_NO)?|COMPUTE_INT_ZERODIVIDE|STRING_OFFSET_TOO_LARGE|TIME_OUT"
)
"""Runtime errors whose wording names programs, types and variables, but no contents."""

_ANCHORS = {
    "WHATHAPPENED": "kap1",
    "ERROR": "kap3",
    "TERMINATION": "kap7",
    "SOURCE": "kap8",
    "STACK": "kap11",
}
_RULE = re.compile(r"\|?-{20,}\|?\s*")
# SAP's summary has unbalanced quotes in attributes, at which an HTML parser swallows text.
_SECTION = re.compile(r'<h4 id="(\w+)">([^<]*)</h4>')
_TAG = re.compile(r"<style>[^<]*</style>|<[^<>]*>")
_HEADER_VALUE = re.compile(r"</b></td><td[^<>]*>([^<]*)</td>")
_SOURCE_LINE = re.compile(r'<div class="sourceline( highlight)?">(.*?)</div>', re.DOTALL)
_POSITION = re.compile(r'href="\w+://[^/"]*([^"]*#start=(\d+)[^"]*)"')
_EXCEPTION = re.compile(r"(/\w+/|[YZ])?CX_\w+")


@frozen
class Heading:
    """An entry of a dump's table of contents. `line` counts from 1."""

    key: str
    title: str
    line: int

    @property
    def name(self) -> str:
        return NAMES.get(self.key, self.key)


@frozen
class Chapter:
    """A chapter of a dump. `name` is the same in every language, and `title` is SAP's."""

    name: str
    title: str
    text: str


def holds_data(name: str) -> bool:
    return name not in _WITHOUT_DATA | WORDING


def may_quote_data(error: str) -> bool:
    """Whether the `WORDING` of a runtime error may hold business data."""
    return not _OF_CODE_ALONE.fullmatch(error)


def chapters(text: str, headings: Sequence[Heading]) -> list[Chapter]:
    """The chapters that the text has, in its order and without their frames."""
    lines = text.split("\n")
    found = []
    for heading, start, end in _spans(lines, headings):
        framed = lines[start + 1 : _frame_end(lines, start, end)]
        body = [_unframed(line) for line in framed if not _RULE.fullmatch(line)]
        found.append(Chapter(heading.name, heading.title, _dedented(body)))
    return found


def without_data(text: str, headings: Sequence[Heading], hidden: Collection[str]) -> str | None:
    """The whole text except the `hidden` chapters, and those that SAP does not list.

    None if there is no telling where one of them stands.
    """
    lines = text.split("\n")
    spans = _spans(lines, headings)
    if not headings or {x for x in headings if x.name in hidden} - {span[0] for span in spans}:
        return None
    for heading, start, end in reversed(spans):
        rest = start + 1 if heading.name in hidden else _frame_end(lines, start, end)
        if any(line.strip("-| ") for line in lines[rest:end]):
            lines[rest:end] = [HIDDEN, ""]
    return "\n".join(lines)


def _frame_end(lines: list[str], start: int, end: int) -> int:
    """Where a chapter's frame is closed. Any text from there to `end` is of an unlisted chapter."""
    gaps = (n for n in range(start + 1, end) if not lines[n].strip())
    return next((n for n in gaps if _RULE.fullmatch(lines[n - 1])), end)


def _spans(lines: list[str], headings: Sequence[Heading]) -> list[tuple[Heading, int, int]]:
    starts = {at: each for each in headings if (at := _start(lines, each)) is not None}
    order = sorted(starts)
    return [(starts[a], a, b) for a, b in zip(order, [*order[1:], len(lines)], strict=False)]


def _start(lines: list[str], heading: Heading) -> int | None:
    """The line that SAP names if the title stands there, else the top of a frame with it."""
    title, named = heading.title.strip(), heading.line - 1
    if 0 <= named < len(lines) and _unframed(lines[named]) == title:
        return named
    tops = (n for n in range(1, len(lines)) if _unframed(lines[n]) == title)
    return next((n for n in tops if _RULE.fullmatch(lines[n - 1])), None)


def _unframed(line: str) -> str:
    line = line.rstrip()
    return line[1:].removesuffix("|").rstrip() if line.startswith("|") else line


def _dedented(lines: list[str]) -> str:
    margin = min((len(line) - len(line.lstrip()) for line in lines if line), default=0)
    return "\n".join(line[margin:] for line in lines).strip("\n")


def short_text(summary: str) -> str:
    return next(iter(_header_values(summary)), "")


def exception(summary: str) -> str:
    return next(filter(_EXCEPTION.fullmatch, _header_values(summary)[2:3]), "")


def termination(summary: str) -> str:
    """The URI of the line at which the program ended, or an empty text."""
    return html.unescape(found[1]) if (found := _POSITION.search(summary)) else ""


def summary_chapters(summary: str) -> list[Chapter]:
    """The few chapters that a summary has. Variables are not among them."""
    pieces = _SECTION.split(summary)[1:]
    return [
        Chapter(
            NAMES[_ANCHORS[anchor]],
            html.unescape(title),
            extract(body) if anchor == "SOURCE" else _dedented(plain(body).split("\n")),
        )
        for anchor, title, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
        if anchor in _ANCHORS
    ]


def _header_values(summary: str) -> list[str]:
    return [plain(value).strip() for value in _HEADER_VALUE.findall(summary)]


def extract(markup: str) -> str:
    """SAP's source extract, numbered by its link: its own numbers count within the include."""
    rows = _SOURCE_LINE.findall(markup)
    marked = next((index for index, (mark, _) in enumerate(rows) if mark), 0)
    first = int(found[2]) - marked if (found := _POSITION.search(markup)) else None
    return "\n".join(
        f"{'>>>>>' if mark else '' if first is None else first + index:>5}|{plain(code)}"
        for index, (mark, code) in enumerate(rows)
    )


def plain(markup: str) -> str:
    """The text of SAP's HTML."""
    spaced = re.sub("</t[dh]>", "  ", re.sub("<br ?/?>|</tr>|</p>", "\n", markup))
    text = html.unescape(_TAG.sub("", spaced)).replace("\xa0", " ")
    return "\n".join(line.rstrip() for line in text.split("\n"))
