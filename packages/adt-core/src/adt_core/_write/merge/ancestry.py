"""Finding the version that a replacement was made from, by comparing it with those the caller saw.

One caller can be several chats, each with the version that it read, and nothing tells them apart.
So each version that the caller saw is a candidate, and the one nearest to the new text wins.
That guess never decides that a line goes, since two people can write the same lines.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from attrs import Factory, define

from adt_core._context.baselines import Baseline
from adt_core.abap.merge import Hunk, hunks
from adt_core.errors import InvalidInput

Patch = tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]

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
        dropped = self.removed - other.removed
        return [line for line in dropped if not _NO_CONTENT.fullmatch(line)]

    def beats(self, other: "Candidate") -> bool:
        """Whether the replacement was more likely made from this version than from the other.

        A smaller diff is not enough, or the shorter version would always win. The replacement must
        also keep a line that only this version has, or drop nothing that the other lacks.
        """
        is_nearer = (self.removed + self.added).total() < (other.removed + other.added).total()
        return is_nearer and (self.has_line_beyond(other) or self.removed <= other.removed)

    def has_line_beyond(self, other: "Candidate") -> bool:
        """Whether the replacement keeps a line that this version has, and the other lacks."""
        return any(map(str.strip, other.added - self.added))

    def is_in_doubt_beside(self, other: "Candidate") -> bool:
        """Whether this base would drop or bring back lines, if the sender had the other in mind."""
        return bool(self.lines_beyond(other)) or other.has_line_beyond(self)

    def is_only_extended(self, others: Iterable["Candidate"]) -> bool:
        """Whether the replacement drops nothing here, and brings back no line of the others."""
        removed, added = (Counter(map(core_of, x.elements())) for x in (self.removed, self.added))
        back = (line for other in others for line in self.added - other.added)
        is_moving = any(not _NO_CONTENT.fullmatch(line) for line in self.removed & self.added)
        return not is_moving and all(map(_NO_CONTENT.fullmatch, [*(removed - added), *back]))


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
    """Compares one replacement with the versions that it may have been made from.

    `apply` makes it on a text. `piece` finds the lines that it replaces, such as a method.
    """

    def __init__(
        self, apply: Callable[[str], str], piece: Callable[[str], range] | None = None
    ) -> None:
        self._edit, self._find = apply, piece
        self._block: tuple[str, str, list[str]] | None = None
        """The first and last line of a block that it replaces, and the lines that it puts there."""
        # Cached bound methods would form a cycle, which keeps all texts until a full collection.
        self._results: dict[str, tuple[str, range | None]] = {}
        self._hunks: dict[str, Sequence[Hunk]] = {}

    def result(self, text: str) -> str:
        return self._made(text)[0]

    def _made(self, text: str) -> tuple[str, range | None]:
        if text not in self._results:
            self._results[text] = self._make(text)
        return self._results[text]

    def _changes(self, text: str) -> Sequence[Hunk]:
        if text not in self._hunks:
            self._hunks[text] = hunks(text, self.result(text))
        return self._hunks[text]

    def _make(self, text: str) -> tuple[str, range | None]:
        """The result on a version, and the lines of that version which are replaced.

        Parsing a large class for each version is slow. So a method or form that was found once is
        found by its first and last line in the other versions.
        """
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

    def candidate(self, text: str) -> Candidate:
        patch = self._patch(text)
        removed = Counter(line for lines, _ in patch for line in lines)
        return Candidate(removed, Counter(line for _, lines in patch for line in lines))

    def candidates(self, baselines: Sequence[Baseline]) -> list[Candidate]:
        """The versions in which the caller has seen the replaced lines. The latest is last."""
        found: dict[Patch, Candidate] = {}
        for baseline in filter(self._is_seen, baselines):
            patch = self._patch(baseline.text)
            found[patch] = found.pop(patch, self.candidate(baseline.text))  # Moves it to the end.
            found[patch].versions.append(baseline)
        return list(found.values())

    def brings_back(self, old: Candidate, new: str) -> bool:
        """Made from `new`, the replacement would restore lines of `old`, beside its own change.

        A new text that does nothing but delete some lines is taken to mean just that.
        """
        patch = self._patch(new)
        if not self._changes(old.text) or (len(patch) == 1 and not patch[0][1]):
            return False
        return any((hunk.added, hunk.removed) in patch for hunk in hunks(old.text, new))

    def repeats_undone(self, base: Candidate, history: Sequence[Baseline], current: str) -> bool:
        """Whether the replacement holds an earlier change that is gone again, beside a new one.

        Its sender may want that change once more, or not know that it was undone.
        """
        try:
            changes = set(self._patch(current))
        except InvalidInput:
            return False
        if len(changes) < 2:
            return False
        ids = [each.record.id for each in history]
        first, last = (ids.index(base.versions[at].record.id) for at in (0, -1))
        again: set[object] = set()
        if changes - set(self._patch(base.text)) and base.versions[0].record.how == "write":
            for text in {each.text for each in history[:first]}:  # It is a part of the base.
                again |= set(patch_of(hunks(text, base.text)))
        writes = (each for each in history if each.record.how == "write" and not each.is_pieced)
        for text in {each.text for each in (*history[last + 1 :], *writes)}:
            again |= {(old, new) for old, new in patch_of(hunks(base.text, text)) if new}
        return bool(changes & again and changes - again)

    def repeats_later(self, base: str, later: Iterable[str], current: str) -> bool:
        """Whether it holds a change that came after `base` and is gone again, beside a new one."""
        changes = set(self._patch(base))
        if len(changes) < 2:
            return False
        again = {change for text in later for change in patch_of(hunks(base, text))}
        again &= changes & set(self._patch(current))
        return bool(again and changes - again)

    def _patch(self, text: str) -> Patch:
        return patch_of(self._changes(text))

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


def core_of(line: str) -> str:
    """A line without what changes when others are added around it."""
    return line.strip(" \t,.;)")


def nearest(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that no other beats. Several mean that the text leaves it open."""
    return [one for one in candidates if not any(other.beats(one) for other in candidates)]


def patch_of(changes: Iterable[Hunk]) -> Patch:
    """The removed and added lines of each hunk, wherever in the text it is."""
    return tuple((hunk.removed, hunk.added) for hunk in changes)
