"""Put text into ABAP source and take it out, so that the lines around it stay as they are."""

import re

_INDENT = re.compile(r"[ \t]*+")
_REST_OF_LINE = re.compile(r'(?>[ \t]|##\w++(?>\[[^\[\]\n]*+\])*+)*+(?:"[^\n]*+)?(?=\n|\Z)')
_BLANK_LINES = re.compile(r"(?>[ \t]*+\n)*+")


def line_start(source: str, at: int) -> int:
    return source.rfind("\n", 0, at) + 1


def indent_at(source: str, at: int) -> str:
    """Return the indentation of the line that holds the offset."""
    found = _INDENT.match(source, line_start(source, at))
    return found[0] if found else ""


def starts_line(source: str, at: int) -> bool:
    return not source[line_start(source, at) : at].strip()


def line_end(source: str, at: int) -> int | None:
    """Return the end of the line, unless more code follows the offset in it."""
    found = _REST_OF_LINE.match(source, at)
    return found.end() if found else None


def doc_start(source: str, at: int) -> int:
    """Return the start of the ABAP Doc lines above the code at the offset, else of its line."""
    start = line_start(source, at)
    while start and starts_line(source, at):
        above = line_start(source, start - 1)
        if not source[above:start].lstrip().startswith('"!'):
            break
        start = above
    return start


def doc_above(source: str, at: int) -> str:
    """Return those lines, each with its line break."""
    return source[doc_start(source, at) : line_start(source, at)]


def blank_lines_before(source: str, start: int) -> str:
    """Return the empty lines above the line that starts at the offset."""
    first = start
    while first and not source[(above := line_start(source, first - 1)) : first].strip():
        first = above
    return source[first:start]


def blank_lines_after(source: str, start: int) -> str:
    """Return the empty lines from the offset on, which is the start of a line."""
    found = _BLANK_LINES.match(source, start)
    return found[0] if found else ""


def shifted(text: str, old: str, new: str) -> str:
    """Move lines from one indentation to another. An asterisk in column one marks a comment."""
    if old == new:
        return text
    lines = []
    for line in text.split("\n"):
        if line.startswith("*") or not line.strip():
            lines.append(line)
            continue
        moved = new + line[min(len(old), len(line) - len(line.lstrip(" \t"))) :]
        lines.append(f" {moved}" if moved.startswith("*") else moved)
    return "\n".join(lines)


def insert_after(source: str, at: int, lines: str) -> str:
    """Put lines after the statement that ends at the offset, and after its comment."""
    end = line_end(source, at)
    if end is None:
        return f"{source[:at]}\n{lines}\n{indent_at(source, at)}{source[at:]}"
    return f"{source[:end]}\n{lines}{source[end:]}"


def cut(source: str, start: int, end: int, *, first: bool, last: bool) -> str:
    """Remove code with its ABAP Doc, its comment, and the empty lines that set it apart.

    `first` and `last` tell its place among its siblings. The empty lines that lead and end the
    row of them stay.
    """
    stop = line_end(source, end)
    if not starts_line(source, start):
        return source[:start].rstrip(" \t") + source[end:]
    top = doc_start(source, start)
    if stop is None:
        return source[:top] + indent_at(source, start) + source[end:].lstrip(" \t")
    stop = min(stop + 1, len(source))
    above = blank_lines_before(source, top)
    below = blank_lines_after(source, stop)
    if not first and (last or above.count("\n") <= below.count("\n")):
        top -= len(above)
    elif not last:
        stop += len(below)
    return source[:top] + source[stop:]
