"""Which hunks of a change only work together, and the methods and FORMs that they are in."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from attrs import frozen

from adt_core.abap.merge import Hunk, hunks
from adt_core.abap.outline import Kind, declarations, outline, walk
from adt_core.abap.statements import split

_UNITS = {Kind.METHOD: "method", Kind.FORM: "FORM", Kind.MODULE: "MODULE", Kind.MACRO: "macro"}
_NESTING = {
    word: (opener, step)
    for opener in ("IF", "CASE", "DO", "WHILE", "LOOP", "TRY", "METHOD", "FORM", "MODULE")
    for word, step in ((opener, 1), (f"END{opener}", -1))
}
_WORD = re.compile(r"[\w/]+")


@frozen
class HunkGroup:
    """Hunks, each with its source part, and the units that they are in, such as `method total`."""

    hunks: tuple[tuple[str, Hunk], ...]
    units: tuple[str, ...] = ()


@frozen
class _Unit:
    label: str
    owner: str

    @property
    def name(self) -> str:
        return self.label.partition(" ")[2].upper()

    @property
    def key(self) -> tuple[str, str]:
        return self.label.upper(), self.owner.upper()


class _Side:
    """The parts of an object before a change, or after it."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.heads: dict[Hashable, set[str]] = defaultdict(set)
        """For each unit, its declaration and its opening statement."""
        self._units: dict[tuple[str, int], list[_Unit]] = defaultdict(list)
        self._nesting: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
        self._interfaces: dict[tuple[str, int], list[str]] = defaultdict(list)
        for part, text in texts.items():
            self._read(part, text)

    def _read(self, part: str, text: str) -> None:
        def add(unit: _Unit, head: str, first: int, last: int) -> None:
            self.heads[unit.key].add(" ".join(head.upper().split()))
            for line in range(first - 1, last):
                self._units[part, line].append(unit)

        for own in declarations(text):
            head = f"{own.visibility} {own.signature}"
            add(_Unit(f"method {own.name}", own.owner), head, own.start_line, own.end_line)
        for block in walk(outline(text)):
            if word := _UNITS.get(block.kind):
                unit = _Unit(f"{word} {block.name}", block.owner)
                add(unit, text[block.start : block.body_start], block.start_line, block.end_line)
        for statement in split(text):
            place = part, statement.last_line - 1
            if statement.keyword == "INTERFACES":
                self._interfaces[place] += statement.words[1:2]
            elif statement.keyword in _NESTING:
                opener, step = _NESTING[statement.keyword]
                self._nesting[place][opener] += step

    def units(self, part: str, lines: range) -> list[_Unit]:
        return [unit for line in lines for unit in self._units.get((part, line), ())]

    def interfaces(self, part: str, lines: range) -> set[str]:
        return {name for line in lines for name in self._interfaces.get((part, line), ())}

    def nesting(self, part: str, lines: range) -> Counter[str]:
        """How many more blocks of each kind these lines open than close."""
        total: Counter[str] = Counter()
        for line in lines:
            total.update(self._nesting.get((part, line), {}))
        return total


def grouped(before: Mapping[str, str], after: Mapping[str, str]) -> list[HunkGroup]:
    """The hunks of an object's ABAP sources, which are given by part, in their order.

    These are one group: the declaration and the body of a unit that is added, removed or given
    another signature, with the calls that follow that change; an INTERFACES statement and its
    methods; and the two ends of a block.
    """
    old, new = _Side(before), _Side(after)
    found = [(part, hunk) for part, text in before.items() for hunk in hunks(text, after[part])]
    units = [
        old.units(part, _old_lines(hunk)) + new.units(part, _new_lines(hunk))
        for part, hunk in found
    ]
    reshaped = {u for own in units for u in own if old.heads.get(u.key) != new.heads.get(u.key)}
    by_name: dict[str, list[_Unit]] = defaultdict(list)
    for unit in reshaped:
        by_name[unit.name].append(unit)

    def mentioned(lines: Sequence[str], side: _Side) -> set[Hashable]:
        words = set(_WORD.findall(" ".join(lines).upper()))
        return {u.key for word in words for u in by_name.get(word, ()) if u.key in side.heads}

    ties: dict[Hashable, list[int]] = defaultdict(list)
    interfaces: set[str] = set()
    for index, (part, hunk) in enumerate(found):
        own = old.interfaces(part, _old_lines(hunk)) ^ new.interfaces(part, _new_lines(hunk))
        interfaces |= own
        was, now = mentioned(hunk.removed, old), mentioned(hunk.added, new)
        for key in (*own, *(was | now if was and now else ())):
            ties[key].append(index)
    for index, touched in enumerate(units):
        for unit in reshaped.intersection(touched):
            ties[unit.key].append(index)
            if (interface := unit.name.partition("~")[0]) in interfaces:
                ties[interface].append(index)
    return [
        HunkGroup(
            tuple(found[index] for index in members),
            tuple({u.key: u.label for index in members for u in units[index]}.values()),
        )
        for members in _joined(len(found), [*ties.values(), *_block_ends(found, old, new)])
    ]


def _block_ends(found: Sequence[tuple[str, Hunk]], old: _Side, new: _Side) -> Iterator[list[int]]:
    """The hunks that only together open as many blocks as they close."""
    balance: Counter[str] = Counter()
    members: list[int] = []
    for index, (part, hunk) in enumerate(found):
        own = new.nesting(part, _new_lines(hunk))
        own.subtract(old.nesting(part, _old_lines(hunk)))
        if any(own.values()):
            members.append(index)
            balance.update(own)
            if not any(balance.values()):
                yield members
                members = []


def _joined(count: int, ties: Iterable[Sequence[int]]) -> list[list[int]]:
    """The numbers below `count`, grouped so that linked ones are in the same group."""
    parent = list(range(count))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    for first, *others in ties:
        for other in others:
            parent[root(other)] = root(first)
    groups = defaultdict(list)
    for index in range(count):
        groups[root(index)].append(index)
    return list(groups.values())


def _old_lines(hunk: Hunk) -> range:
    return range(hunk.old_start, hunk.old_end)


def _new_lines(hunk: Hunk) -> range:
    return range(hunk.new_start, hunk.new_end)
