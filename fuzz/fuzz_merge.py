"""Differences and the merge. The input is a base and two scripts that edit it.

Each byte of the base is a line, so repeated lines, which are the hard case, are common.
"""

from collections import Counter

from common import contents

from adt_core.abap.merge import apply_hunks, diff_stat, hunks, merge, unified_diff

MAX_BYTES = 240
WORDS = ["\xff"]
_SCRIPT = 8


def seeds(files):
    yield bytes(range(40))
    for text in contents(files, ".abap"):
        numbers: dict[str, int] = {}
        lines = text.split("\n")[-200:]
        yield bytes(range(2 * _SCRIPT)) + bytes(numbers.setdefault(x, len(numbers)) for x in lines)


def _edited(base: list[str], script: bytes, side: str) -> list[str]:
    """A pair of bytes removes a line, adds a new one, copies one or changes one."""
    lines = list(base)
    for step, (place, what) in enumerate(zip(script[::2], script[1::2], strict=False)):
        at = place % (len(lines) + 1)
        added = [[], [f"{side} {step}"], base[what // 5 :][:1], [f"{side} {step}"], None][what % 5]
        if added is not None:
            lines[at : at + (what % 5 in {0, 3})] = added
    return lines


def check(data: bytes) -> None:
    lines = [f"line {byte}" for byte in data[2 * _SCRIPT :]]
    mine = _edited(lines, data[:_SCRIPT], "ours")
    other = _edited(lines, data[_SCRIPT : 2 * _SCRIPT], "theirs")
    base, ours, theirs = ("\n".join(each) for each in (lines, mine, other))
    assert apply_hunks(base, hunks(base, ours)) == ours
    added, removed = diff_stat(base, ours)
    assert added - removed == len(mine) - len(lines)
    assert bool(unified_diff(base, ours)) == (base != ours)
    merged = merge(base, ours, theirs)
    assert merged == merge(base, theirs, ours)
    if merged is None:
        return
    before, one, two, after = map(Counter, (lines, mine, other, merged.splitlines()))
    for line in {*one, *two, *after}:
        if not before[line]:
            assert after[line] == 1, "a new line is lost or doubled"
        elif before[line] == 1 and {one[line], two[line]} == {0, 1}:
            assert after[line] <= 1, "a removed line is doubled"
        elif min(one[line], two[line]) >= before[line] == 1:
            assert after[line] >= 1, "a line that both kept is lost"
