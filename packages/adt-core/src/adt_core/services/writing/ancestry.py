"""Telling from its content which of the versions that a caller knows a replacement was made from.

A caller can be several chats, each with the version that it read. The nearest version wins. Where
the text leaves it open, all that are plausible are returned.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import zip_longest

from attrs import Factory, define

from adt_core.abap.merge import Hunk, hunks, merge
from adt_core.abap.text import source_hash
from adt_core.errors import InvalidInput
from adt_core.services.baselines import Baseline

_NO_CONTENT = re.compile(r'\*"\*.*|[\s\[\]{},]*|\s*"\w+": (""|\[\]?|\{\}?|0|false|null),?')
"""SAP's template comment, an empty line, and in a document a bracket or a field that is not set."""


@define(eq=False)
class Candidate:
    """The versions in which the replacement would change the same lines, oldest first."""

    removed: Counter[str]
    added: Counter[str]
    versions: list[Baseline] = Factory(list)

    @property
    def text(self) -> str:
        return self.versions[-1].text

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
        self._apply = apply
        self._piece = cache(piece) if piece else lambda _text: None
        self._changes = cache(lambda text: hunks(text, apply(text)))

    def candidates(self, baselines: Sequence[Baseline]) -> list[Candidate]:
        """Only versions count of which the caller has seen what it replaces. The latest is last."""
        found: dict[object, Candidate] = {}
        for baseline in filter(self._is_seen, baselines):
            changes = self._changes(baseline.text)
            key = tuple((hunk.removed, hunk.added) for hunk in changes)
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
        own = {version.sighting.id for version in candidate.versions}
        hashes = set(map(source_hash, {version.text for version in candidate.versions}))
        sightings = [b.sighting for b in baselines if not b.is_pieced]
        exits = [
            sighting
            for sighting, following in zip_longest(sightings, sightings[1:])
            if sighting.origin in hashes
            and sighting.id not in own
            and (sighting.how == "write" or (following and following.how != "refusal"))
        ]
        reads = sum(v.sighting.how == "read" and not v.is_pieced for v in candidate.versions)
        order = [sighting.id for sighting in sightings]
        if len(exits) < max(reads, 1) or order.index(exits[-1].id) < max(map(order.index, own)):
            return False
        return any(self._builds_on(candidate.text, each.text, current) for each in exits)

    def _builds_on(self, old: str, new: str, current: str) -> bool:
        """The replacement repeats, changes or just reverts what `new` did to `old`."""
        if not (changes := self._changes(old)):
            return new == current
        mine = {(hunk.old_start, hunk.removed, hunk.added) for hunk in changes}
        repeats = any((h.old_start, h.removed, h.added) in mine for h in hunks(old, new))
        return repeats or merge(old, self._apply(old), new) is None

    def _is_seen(self, baseline: Baseline) -> bool:
        try:
            changes = self._changes(baseline.text)
            if baseline.is_whole:
                return True
            piece = self._piece(baseline.text)
        except InvalidInput:  # It aims at something that this version lacks.
            return False
        needed = lost_lines(changes, piece)
        if not needed:  # Whoever only adds lines has seen the place for them.
            needed = [max(h.old_start - 1, 0) for h in changes] or list(piece or ())
        return bool(needed) and all(baseline.seen[index] for index in needed)


def nearest(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that no other beats."""
    return [one for one in candidates if not any(other.beats(one) for other in candidates)]
