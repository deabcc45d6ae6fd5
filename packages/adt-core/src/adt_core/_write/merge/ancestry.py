"""Telling from its content which of the versions that a caller knows a replacement was made from.

A caller can be several chats, each with the version that it read. The nearest version wins. Where
the text leaves it open, all that are plausible are returned.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import compress, zip_longest

from attrs import Factory, define

from adt_core._context.baselines import Baseline
from adt_core.abap.merge import Hunk, hunks, merge
from adt_core.abap.text import source_hash
from adt_core.errors import InvalidInput

_NO_CONTENT = re.compile(r'\*"\*.*|[\s\[\]{},]*|\s*"\w+": (""|\[\]?|\{\}?|0|false|null),?')
"""SAP's template comment, an empty line, and in a document a bracket or a field that is not set."""
_BLOCK_END = re.compile(r"\s*END(METHOD|FORM|MODULE)\b", re.IGNORECASE)


@define(eq=False)
class Candidate:
    """The versions in which the replacement would change the same lines, oldest first."""

    removed: Counter[str]
    added: Counter[str]
    versions: list[Baseline] = Factory(list)

    @property
    def text(self) -> str:
        return self.versions[-1].text

    def lines_beyond(self, other: "Candidate") -> list[str]:
        """The lines that the replacement drops from this version, and that the other never had."""
        dropped = self.removed - other.removed - self.added
        return [line for line in dropped if not _NO_CONTENT.fullmatch(line)]

    def beats(self, other: "Candidate") -> bool:
        """It is nearer, and not just because the replacement drops fewer lines of it."""
        is_nearer = (self.removed + self.added).total() < (other.removed + other.added).total()
        is_quoted = any(map(str.strip, other.added - self.added))
        return is_nearer and (is_quoted or self.removed <= other.removed)


def lost_lines(changes: Sequence[Hunk], piece: range | None) -> list[int]:
    """The indexes of the lines with content that the changes remove from `piece`, or anywhere."""
    kept = {line.strip(" ,") for hunk in changes for line in hunk.added}
    return [
        index
        for hunk in changes
        for index, line in enumerate(hunk.removed, hunk.old_start)
        if line.strip(" ,") not in kept and not _NO_CONTENT.fullmatch(line)
        if piece is None or index in piece
    ]


class Ancestry:
    """For one replacement. `apply` makes it on a text, and `piece` finds what it replaces."""

    def __init__(
        self, apply: Callable[[str], str], piece: Callable[[str], range] | None = None
    ) -> None:
        self._edit, self._find = apply, piece
        self._block: tuple[str, str, list[str]] | None = None
        """The first and last line of a block that it replaces, and the lines that it puts there."""
        self._made = cache(self._make)
        self._changes = cache(lambda text: hunks(text, self._made(text)[0]))

    def _make(self, text: str) -> tuple[str, range | None]:
        """The result on a version, and the piece in it. Only the first is parsed."""
        lines = text.split("\n")
        if self._block and lines.count(self._block[0]) == 1:
            first, last, new = self._block
            with suppress(ValueError):
                start = lines.index(first)
                stop = lines.index(last, start) + 1
                if not any(map(_BLOCK_END.match, lines[start : stop - 1])):
                    return "\n".join(lines[:start] + new + lines[stop:]), range(start, stop)
        result, piece = self._edit(text), self._find(text) if self._find else None
        if piece and _BLOCK_END.match(lines[piece[-1]]) and lines.count(lines[piece.start]) == 1:
            head, tail, after = lines[: piece.start], lines[piece.stop :], result.split("\n")
            new = after[len(head) : len(after) - len(tail)]
            if head + new + tail == after:
                self._block = lines[piece.start], lines[piece[-1]], new
        return result, piece

    def candidates(self, baselines: Sequence[Baseline]) -> list[Candidate]:
        """Only versions count of which the caller has seen what it replaces. The latest is last."""
        found: dict[object, Candidate] = {}
        for baseline in filter(self._is_seen, baselines):
            changes = self._changes(baseline.text)
            key = self._patch(baseline.text)
            found[key] = (
                found.pop(key)
                if key in found
                else Candidate(
                    Counter(line for hunk in changes for line in hunk.removed),
                    Counter(line for hunk in changes for line in hunk.added),
                )
            )
            found[key].versions.append(baseline)
        return list(found.values())

    def is_outgrown(
        self, candidate: Candidate, baselines: Sequence[Baseline], current: str
    ) -> bool:
        """Each reader of this version has gone on to another, which the replacement builds on.

        A reader goes on with a write, or with the read that follows a refusal. So one chat can
        change the same lines again and again, while a second one that read them too is stopped.
        """
        own = {version.record.id for version in candidate.versions}
        hashes = set(map(source_hash, {version.text for version in candidate.versions}))
        records = [b.record for b in baselines if not b.is_pieced]
        exits = [
            record
            for record, following in zip_longest(records, records[1:])
            if record.origin in hashes
            and record.id not in own
            and (record.how != "refusal" or (following and following.how != "refusal"))
        ]
        reads = sum(v.record.how == "read" and not v.is_pieced for v in candidate.versions)
        order = [record.id for record in records]
        if len(exits) < max(reads, 1) or order.index(exits[-1].id) < max(map(order.index, own)):
            return False
        return any(self._builds_on(candidate.text, each.text, current) for each in exits)

    def _builds_on(self, old: str, new: str, current: str) -> bool:
        """The replacement repeats, changes or just reverts what `new` did to `old`."""
        if not (changes := self._changes(old)):
            with suppress(InvalidInput):
                return self._patch(new) == self._patch(current)
            return False
        mine = {(hunk.old_start, hunk.removed, hunk.added) for hunk in changes}
        repeats = any((h.old_start, h.removed, h.added) in mine for h in hunks(old, new))
        return repeats or merge(old, self._made(old)[0], new) is None

    def _patch(self, text: str) -> tuple[object, ...]:
        return tuple((hunk.removed, hunk.added) for hunk in self._changes(text))

    def _is_seen(self, baseline: Baseline) -> bool:
        try:
            changes, piece = self._changes(baseline.text), self._made(baseline.text)[1]
        except InvalidInput:  # It aims at something that this version lacks.
            return False
        if baseline.is_whole:
            return True
        needed = lost_lines(changes, piece)
        if not needed:  # Whoever only adds lines has seen the place for them.
            needed = [max(h.old_start - 1, 0) for h in changes] or list(piece or ())
        return bool(needed) and all(baseline.seen[index] for index in needed)


def unproven(
    lines: Collection[str], kept: Iterable[str], baselines: Sequence[Baseline]
) -> set[str]:
    """Those of `lines` that whoever wrote a text with the lines `kept` may never have seen.

    A line is proven by a kept one that was never shown without it.
    """
    if not lines:
        return set()
    shown = {(b.text, b.seen) for b in baselines if not b.is_pieced}
    occasions: defaultdict[str, int] = defaultdict(int)
    for bit, (text, seen) in enumerate(shown):
        for line in compress(text.split("\n"), seen):
            occasions[line] |= 1 << bit
    proofs = {occasions[line] for line in kept if line.strip()} - {0}
    return {line for line in lines if all(proof & ~occasions[line] for proof in proofs)}


def nearest(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that no other beats."""
    return [one for one in candidates if not any(other.beats(one) for other in candidates)]
