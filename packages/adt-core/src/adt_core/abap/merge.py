"""Line-based differences, and the three-way merge that stands on them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import frozen

from adt_core.abap._matching import common_lines
from adt_core.errors import InvalidInput

_CONTEXT = 3
"""The unchanged lines that a diff shows on each side of a change."""


@frozen
class Hunk:
    """Adjacent lines that were replaced, removed or added. The starts count from 0."""

    old_start: int
    new_start: int
    removed: tuple[str, ...]
    added: tuple[str, ...]

    @property
    def old_end(self) -> int:
        """The index of the first old line after the hunk."""
        return self.old_start + len(self.removed)

    @property
    def new_end(self) -> int:
        """The index of the first new line after the hunk."""
        return self.new_start + len(self.added)


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def hunks(old: str, new: str) -> list[Hunk]:
    """Return the changes in order. At least one unchanged line lies between any two."""
    before, after = _lines(old), _lines(new)
    found = []
    i = j = 0
    for x, y in [*common_lines(before, after), (len(before), len(after))]:
        if i < x or j < y:
            found.append(Hunk(i, j, tuple(before[i:x]), tuple(after[j:y])))
        i, j = x + 1, y + 1
    limit = len(before)
    for index in reversed(range(len(found))):
        found[index] = _lowest(found[index], before, after, limit)
        limit = found[index].old_start - 1
    return found


def _lowest(hunk: Hunk, old: Sequence[str], new: Sequence[str], limit: int) -> Hunk:
    """Slide an insertion or removal down over equal lines, so that it is always found alike."""
    if hunk.removed and hunk.added:
        return hunk
    i, j = hunk.old_start, hunk.new_start
    while i + len(hunk.removed) < limit and old[i] == new[j]:
        i, j = i + 1, j + 1
    return Hunk(i, j, tuple(old[i : i + len(hunk.removed)]), tuple(new[j : j + len(hunk.added)]))


def apply_hunks(old: str, hunks: Iterable[Hunk]) -> str:
    """Apply any of the hunks that were computed from `old`, given in any order."""
    lines = _lines(old)
    result: list[str] = []
    done = 0
    for hunk in sorted(hunks, key=lambda hunk: hunk.old_start):
        fits = done <= hunk.old_start <= len(lines)
        if not fits or tuple(lines[hunk.old_start : hunk.old_end]) != hunk.removed:
            raise InvalidInput(f"The change at line {hunk.old_start + 1} does not fit this text.")
        result += lines[done : hunk.old_start]
        result += hunk.added
        done = hunk.old_end
    return "\n".join(result + lines[done:])


class _Reach(NamedTuple):
    """A hunk, and the range of base lines in which it could as well have been found."""

    low: int
    high: int
    hunk: Hunk


def merge(base: str, ours: str, theirs: str) -> str | None:
    """Combine two edits of `base`, or return None if they conflict.

    A change that both sides made is applied once. Different changes conflict if they overlap or
    touch, or if repeated lines leave it open whether they are at the same place.
    """
    if theirs in {base, ours}:
        return ours
    if ours == base:
        return theirs
    lines = _lines(base)
    mine, other = (
        _reaches(lines, hunks(base, ours)),
        _reaches(lines, hunks(base, theirs)),
    )
    shared = {_change(reach) for reach in mine} & {_change(reach) for reach in other}
    other = [reach for reach in other if _change(reach) not in shared]
    for reach in mine:
        first = bisect_left(other, reach.low, key=lambda near: near.high)
        last = bisect_right(other, reach.high, key=lambda near: near.low)
        if _change(reach) not in shared and any(_clash(reach, near) for near in other[first:last]):
            return None
    return apply_hunks(base, [reach.hunk for reach in mine + other])


def _change(reach: _Reach) -> tuple[int, int, tuple[str, ...]]:
    return reach.hunk.old_start, reach.hunk.old_end, reach.hunk.added


def _reaches(base: Sequence[str], changes: Sequence[Hunk]) -> list[_Reach]:
    """Slide the lines that each hunk gains or loses over equal lines, as far as the next hunk."""
    reaches = []
    for index, hunk in enumerate(changes):
        low, high = hunk.old_start, hunk.old_end
        if size := abs(len(hunk.added) - len(hunk.removed)):
            longer = max(hunk.added, hunk.removed, key=len)
            head, tail = longer[:size], longer[-size:]
            floor = changes[index - 1].old_end if index else 0
            ceiling = changes[index + 1].old_start if index + 1 < len(changes) else len(base)
            while low > floor and base[low - 1] == head[(low - 1 - hunk.old_start) % size]:
                low -= 1
            while high < ceiling and base[high] == tail[(high - hunk.old_end) % size]:
                high += 1
        reaches.append(_Reach(low, high, hunk))
    return reaches


def _clash(one: _Reach, other: _Reach) -> bool:
    """Judge two changes whose ranges meet at least at their ends."""
    a, b = one.hunk, other.hunk
    if a.old_start <= b.old_end and b.old_start <= a.old_end:
        return True
    if one.low < other.high and other.low < one.high:
        return True
    # They only touch if one slides. That matters if one may contain the other.
    return not (set(a.added).isdisjoint(b.added) and set(a.removed).isdisjoint(b.removed))


def diff_stat(old: str, new: str) -> tuple[int, int]:
    """Return the numbers of added and of removed lines."""
    changes = hunks(old, new)
    return sum(len(hunk.added) for hunk in changes), sum(len(hunk.removed) for hunk in changes)


def unified_diff(old: str, new: str, *, old_label: str = "before", new_label: str = "after") -> str:
    """Show the hunks in the unified format, without a final newline. Equal texts give ""."""
    shown = show_hunks(_lines(old), hunks(old, new))
    return shown and f"--- {old_label}\n+++ {new_label}\n{shown}"


def show_hunks(lines: Sequence[str], chosen: Iterable[Hunk]) -> str:
    """Show some hunks of the old `lines`, given in order, as if there were no others."""
    groups: list[list[Hunk]] = []
    for hunk in chosen:
        if groups and hunk.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    shown, shift = [], 0
    for group in groups:
        first, last = group[0], group[-1]
        lead, trail = (
            min(_CONTEXT, first.old_start),
            min(_CONTEXT, len(lines) - last.old_end),
        )
        old_range = _range(first.old_start - lead, last.old_end + trail)
        new_start = first.old_start + shift
        shift += sum(len(hunk.added) - len(hunk.removed) for hunk in group)
        new_range = _range(new_start - lead, last.old_end + shift + trail)
        shown.append(f"@@ -{old_range} +{new_range} @@")
        done = first.old_start - lead
        for hunk in group:
            shown += (f" {line}" for line in lines[done : hunk.old_start])
            shown += (f"-{line}" for line in hunk.removed)
            shown += (f"+{line}" for line in hunk.added)
            done = hunk.old_end
        shown += (f" {line}" for line in lines[done : done + trail])
    return "\n".join(shown)


def _range(start: int, end: int) -> str:
    if end - start == 1:
        return str(end)
    return f"{start + 1 if end > start else start},{end - start}"
