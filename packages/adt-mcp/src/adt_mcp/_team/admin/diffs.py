"""A unified diff as numbered rows, with the changed part of a line marked."""

import os.path
import re
from itertools import groupby, pairwise

from attrs import define

_RANGE = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]")
_KINDS = {"+": "add", "-": "del"}


@define
class Row:
    """A row of a diff. `kind` is add, del, same, gap or note; the text is head, marked, tail."""

    kind: str
    head: str
    old: int | None = None
    new: int | None = None
    marked: str = ""
    tail: str = ""


def spelt_out(text: str) -> str:
    """The text with codes in place of the characters that would hide or reorder text."""
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def rows(diff: str) -> list[Row]:
    """The rows of a unified diff. Any other text, such as a request's contents, gives notes."""
    found: list[Row] = []
    old = new = old_left = new_left = 0
    for line in spelt_out(diff).split("\n"):
        if old_left > 0 or new_left > 0:
            kind = _KINDS.get(line[:1], "same")
            in_old, in_new = kind != "add", kind != "del"
            found.append(Row(kind, line[1:], old if in_old else None, new if in_new else None))
            old, old_left = old + in_old, old_left - in_old
            new, new_left = new + in_new, new_left - in_new
        elif span := _RANGE.fullmatch(line):
            old, old_left, new, new_left = (int(number or 1) for number in span.groups())
            found += [Row("gap", "")] if found and found[-1].kind != "note" else []
        elif line.startswith("--- "):
            found += [Row("note", line[4:])] if line[4:] not in {"before", "main"} else []
        elif line and not line.startswith("+++ "):
            found.append(Row("note", line))
    runs = [list(run) for _, run in groupby(found, lambda row: row.kind)]
    for removed, added in pairwise(runs):
        if (removed[0].kind, added[0].kind) == ("del", "add") and len(removed) == len(added):
            for pair in zip(removed, added, strict=True):
                _mark(*pair)
    return found


def _mark(*pair: Row) -> None:
    words = [re.findall(r"\w+|\W", row.head) for row in pair]
    head = len(os.path.commonprefix(words))  # noqa: RUF071 - These are not paths.
    tail = len(os.path.commonprefix([own[head:][::-1] for own in words]))  # noqa: RUF071
    for row, own in zip(pair, words, strict=True):
        end = len(own) - tail
        row.head, row.marked, row.tail = map("".join, (own[:head], own[head:end], own[end:]))
