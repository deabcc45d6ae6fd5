"""Noticing a file that is older than its baseline, as after a Git checkout or from a stale editor.

Such a file takes back what has come from SAP since, which would pass for the user's own edit. No
line shows that a file is newer, since two people can write the same one. Indentation is ignored.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from attrs import evolve, frozen

from adt_core._write.merge.ancestry import core_of
from adt_core.abap.merge import Hunk, hunks, unified_diff
from adt_core.abap.text import source_hash

_CHANGES, _LINES = 500, 200
"""How many changes are remembered beside the newest, and how many lines of each."""


@frozen
class IncomingChange:
    """A change on SAP that has reached a file: the hashes of its lines, and its place now."""

    added: list[str]
    removed: list[str]
    start: int = 0
    end: int = 0
    is_vague: bool = False
    """All its lines have twins, so a diff can show its absence as any change at that place."""

    def touches(self, hunk: Hunk) -> bool:
        return hunk.old_start <= self.end and self.start <= hunk.old_end


def moved_on(
    changes: Sequence[IncomingChange], old: str, new: str, *, is_incoming: bool
) -> list[IncomingChange]:
    """The changes once the baseline has moved from `old` to `new`, which can be a further one."""
    steps = _hunks(old, new) if changes or is_incoming else []
    if not is_incoming:
        return [_carried(change, steps) for change in changes]
    lines, kept = _stripped(new), [_carried(change, steps) for change in changes[-_CHANGES:]]
    counts = Counter(_stripped(old)) | Counter(lines)
    counts.update(_moved(steps))  # A moved line has its twin in the other text.
    # The way back is what an older file shows, and among twin lines it can take another path.
    back = (Hunk(h.new_start, h.old_start, h.added, h.removed) for h in _hunks(new, old))
    both = dict.fromkeys([*steps, *back])
    return kept + [_placed(h, lines, counts) for h in both if any(h.added + h.removed)]


def with_merged(changes: Sequence[IncomingChange], base: str, file: str) -> list[IncomingChange]:
    """With the lines of a file that was merged by hand, where they stand for these changes."""
    merged = (h for h in _hunks(base, file) if h.removed and any(c.touches(h) for c in changes))
    return [
        *changes,
        *(
            IncomingChange(_hashes(map(core_of, h.added)), [], h.old_start, h.old_end)
            for h in merged
        ),
    ]


def taken_back(changes: Sequence[IncomingChange], base: str, file: str) -> str:
    """The diff from the baseline to the file, if that undoes any of these changes. Else empty."""
    own = _hunks(base, file) if changes else []
    moved = _moved(own)

    def undoes(hunk: Hunk, change: IncomingChange) -> bool:
        lost = {*map(core_of, hunk.removed)} - {*map(core_of, hunk.added)}
        return (
            change.is_vague
            or not {*change.added}.isdisjoint(_hashes(lost))
            or not {*change.removed}.isdisjoint(_hashes(hunk.added))
            # A diff may show a line that moves past others as their move.
            or any(moved.intersection(hunk.removed + hunk.added))
        )

    new = {*_hashes({x for hunk in own for x in hunk.added}.difference(_stripped(base)))}
    is_old = any(new.intersection(each.removed) for each in changes) or any(
        undoes(hunk, each) for hunk in own for each in changes if each.touches(hunk)
    )
    return unified_diff(base, file, old_label="baseline", new_label="file") if is_old else ""


def _placed(hunk: Hunk, lines: Sequence[str], counts: Counter[str]) -> IncomingChange:
    """Its place takes in the lines around it that a diff cannot tell apart from its own."""
    alike, start, end = {"", *hunk.added, *hunk.removed}, hunk.new_start, hunk.new_end
    if is_vague := all(counts[line] > 1 for line in alike if line):
        alike |= {line for line in lines if counts[line] > 1}
    while start and lines[start - 1] in alike:
        start -= 1
    while end < len(lines) and lines[end] in alike:
        end += 1
    added, removed = _hashes(map(core_of, hunk.added)), _hashes(hunk.removed)
    return IncomingChange(added[:_LINES], removed[:_LINES], start, end, is_vague)


def _carried(change: IncomingChange, steps: Sequence[Hunk]) -> IncomingChange:
    """The change at its place after the steps. It grows by those that touch it."""
    start, end = change.start, change.end
    for hunk in (each for each in steps if each.old_start <= change.end):
        end = hunk.new_end + max(change.end - hunk.old_end, 0)
        if hunk.old_end < change.start:
            start = hunk.new_end + change.start - hunk.old_end
        else:
            start = min(start, hunk.new_start)
    return evolve(change, start=start, end=end)


def _moved(steps: Sequence[Hunk]) -> set[str]:
    return {x for hunk in steps for x in hunk.removed} & {x for hunk in steps for x in hunk.added}


def _hunks(*texts: str) -> list[Hunk]:
    return hunks(*("\n".join(_stripped(text)) for text in texts))


def _stripped(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]


def _hashes(lines: Iterable[str]) -> list[str]:
    return [source_hash(line) for line in lines if line]
