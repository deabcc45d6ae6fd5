"""Find the lines that two texts have in common.

Lines that occur once on each side anchor the comparison, so that repeated ones such as
`ENDMETHOD.` cannot pair up parts that have nothing to do with each other. difflib, which is
quadratic or worse, only sees what lies between anchors. All work is charged to a budget that is
linear in the input. A stretch that it cannot pay for counts as replaced: coarse, but correct.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

_Pair = tuple[int, int]

_MAX_DIFFLIB_PAIRS = 250_000
_WINDOWS = (4, 16)


def common_lines(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    """Return the indexes of the lines that stay, ascending on both sides."""
    pairs: list[_Pair] = []
    budget = 2_000_000 + 10 * (len(old) + len(new))
    stretches = [(0, len(old), 0, len(new))]
    while stretches:
        i, i_end, j, j_end = stretches.pop()
        while i < i_end and j < j_end and old[i] == new[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        while i < i_end and j < j_end and old[i_end - 1] == new[j_end - 1]:
            i_end, j_end = i_end - 1, j_end - 1
            pairs.append((i_end, j_end))
        if i == i_end or j == j_end or budget < 0:
            continue
        anchors, cost = _anchors(old[i:i_end], new[j:j_end])
        budget -= cost
        if anchors:
            anchors = [(i + x, j + y) for x, y in anchors]
            pairs += anchors
            for x, y in [*anchors, (i_end, j_end)]:
                if i < x and j < y:
                    stretches.append((i, x, j, y))
                i, j = x + 1, y + 1
    return sorted(pairs)


def _anchors(old: Sequence[str], new: Sequence[str]) -> tuple[list[_Pair], int]:
    """Return some lines to keep, and the work that it took to find them."""
    cost = len(old) + len(new)
    counts = Counter(new)
    candidates = sum(counts[line] for line in old)
    if not candidates:
        return [], cost
    if anchors := _unique(old, new):
        return anchors, cost
    if candidates <= _MAX_DIFFLIB_PAIRS:
        i, j, size = SequenceMatcher(None, old, new, autojunk=False).find_longest_match()
        return [(i + k, j + k) for k in range(size)], cost + candidates
    for width in _WINDOWS:
        if anchors := _unique(_windows(old, width), _windows(new, width)):
            break
    return anchors, 4 * cost


def _windows(lines: Sequence[str], width: int) -> list[tuple[str, ...]]:
    return list(zip(*(lines[shift:] for shift in range(width)), strict=False))


def _unique(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[_Pair]:
    """Pair the items that occur once on each side, and keep the longest ascending row of them."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {item: j for j, item in enumerate(new) if new_counts[item] == 1 == old_counts[item]}
    pairs = [(i, places[item]) for i, item in enumerate(old) if item in places]
    tails: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(tails, j)
        tails[length : length + 1] = [j]
        lengths.append(length)
    row: list[_Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - len(row) - 1:
            row.append(pair)
    return row[::-1]
