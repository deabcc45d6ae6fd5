"""SAP's changes to ranges of a source, as quick fixes and refactorings give them."""

import re
from collections.abc import Sequence
from itertools import accumulate

from attrs import frozen

from adt_core.abap.text import to_lf, width
from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ObjectRef, locate
from adt_core.ops.where_used import member_in

_END = re.compile(r";end=(\d+)(?:,(\d+))?")


@frozen(kw_only=True)
class Delta:
    """`content` replaces a range. Lines and columns count from 1, and the end is exclusive."""

    ref: ObjectRef
    part: str
    line: int
    column: int
    end_line: int
    end_column: int
    content: str


def delta_at(uri: str, content: str) -> Delta:
    """The delta for a source's URI with a range as its fragment."""
    at, end = locate(uri), _END.search(uri)
    if not at.ref or not at.line or member_in(uri):
        raise UnexpectedReply(f"SAP changes {uri!r}, which is no position in a known source.")
    column = (at.column or 0) + 1
    return Delta(
        ref=at.ref,
        part=at.part,
        line=at.line,
        column=column,
        end_line=int(end[1]) if end else at.line,
        end_column=int(end[2] or 0) + 1 if end else column,
        content=to_lf(content),
    )


def spans(text: str, deltas: Sequence[Delta]) -> list[tuple[int, int]]:
    """The offsets in `text` at which each delta starts and ends."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int, column: int) -> int:
        if (line, column) == (len(lines) + 1, 1):
            return len(text) + 1
        own = lines[line - 1] if 1 <= line <= len(lines) else None
        if own is None or column - 1 > width(own):
            raise UnexpectedReply(f"SAP names line {line}, column {column}, outside the text.")
        head = own.encode("utf-16-le")[: 2 * (column - 1)].decode("utf-16-le", "ignore")
        return starts[line - 1] + len(head)

    return [(offset(d.line, d.column), offset(d.end_line, d.end_column)) for d in deltas]


def with_deltas(text: str, deltas: Sequence[Delta]) -> str:
    """Apply deltas whose ranges refer to `text`. Insertions at one position keep SAP's order."""
    edits = [
        (*span, delta.content) for span, delta in zip(spans(text, deltas), deltas, strict=True)
    ]
    # A stored text has lost its last line break, after which SAP may still insert.
    whole = text + "\n" if any(end > len(text) for _, end, _ in edits) else text
    pieces, done = [], 0
    for start, end, content in sorted(edits, key=lambda edit: edit[:2]):
        if not done <= start <= end:
            raise UnexpectedReply("SAP's ranges overlap, or end before they start.")
        pieces += [whole[done:start], content]
        done = end
    return "".join([*pieces, whole[done:]])
