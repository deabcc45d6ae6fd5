"""Finding the version that a replacement was made from, by comparing it with those the caller saw.

One caller can be several chats, each with the version that it read, and nothing tells them apart.
So each version that the caller saw is a candidate, and the one nearest to the new text wins.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import compress, zip_longest

from attrs import Factory, define

from adt_core._context.baselines import Baseline
from adt_core._write.merge.refusals import Refusals
from adt_core.abap.merge import Hunk, apply_hunks, hunks, merge
from adt_core.abap.text import source_hash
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
        dropped = self.removed - other.removed - self.added
        return [line for line in dropped if not _NO_CONTENT.fullmatch(line)]

    def beats(self, other: "Candidate") -> bool:
        """Whether the replacement was more likely made from this version than from the other.

        A smaller diff is not enough, or the shorter version would always win. The replacement must
        also keep a line that only this version has, or drop nothing that the other lacks.
        """
        is_nearer = (self.removed + self.added).total() < (other.removed + other.added).total()
        keeps_own_line = any(map(str.strip, other.added - self.added))
        return is_nearer and (keeps_own_line or self.removed <= other.removed)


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

    def _made(self, text: str) -> tuple[str, range | None]:
        if text not in self._results:
            self._results[text] = self._make(text)
        return self._results[text]

    def _changes(self, text: str) -> Sequence[Hunk]:
        if text not in self._hunks:
            self._hunks[text] = hunks(text, self._made(text)[0])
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

    def candidates(self, baselines: Sequence[Baseline]) -> list[Candidate]:
        """The versions in which the caller has seen the replaced lines. The latest is last."""
        found: dict[Patch, Candidate] = {}
        for baseline in filter(self._is_seen, baselines):
            patch = self._patch(baseline.text)
            removed = Counter(line for lines, _ in patch for line in lines)
            added = Counter(line for _, lines in patch for line in lines)
            found[patch] = found.pop(patch, Candidate(removed, added))  # Moves it to the end.
            found[patch].versions.append(baseline)
        return list(found.values())

    def is_superseded(
        self, candidate: Candidate, history: Sequence[Baseline], current: str, refusals: Refusals
    ) -> bool:
        """Whether the replacement cannot be from this version, as no chat works on it any more.

        Each read counts as one chat. A chat leaves the version when it writes, or when it reads
        after a refusal. So one chat can change the same lines again and again, while a second one
        that read them too is stopped.
        """
        own = {version.record.id for version in candidate.versions}
        texts = {source_hash(text): text for text in {each.text for each in candidate.versions}}
        records = [each.record for each in history if not each.is_pieced]
        # A refusal without an origin only repeats an earlier one.
        records = [each for each in records if each.origin or each.how != "refusal"]
        departures = []
        for record, following in zip_longest(records, records[1:]):
            if record.origin not in texts or record.id in own:
                continue
            if record.how != "refusal":
                departures.append(record)
            elif following and following.how != "refusal":
                old, refused = texts[record.origin], refusals.sent_from(record.origin)
                reverts = self._reverts(old, record.text, refused, current)
                if reverts or self._repeats(old, refused, history, current):
                    return False  # Whoever has read since, it was not the sender of this text.
                departures.append(record)
        reads = sum(v.record.how == "read" and not v.is_pieced for v in candidate.versions)
        if len(departures) < max(reads, 1):
            return False
        order = [record.id for record in records]
        if order.index(departures[-1].id) < max(map(order.index, own)):
            return False
        return any(self._builds_on(candidate.text, each.text, current) for each in departures)

    def brings_back(self, old: Candidate, new: Candidate) -> bool:
        """Made from `new`, the replacement would restore lines of `old`, beside its own change."""
        return bool(self._changes(old.text)) and self._reverts(old.text, new.text, (), new.text)

    def repeats_undone(
        self, base: Candidate, history: Sequence[Baseline], current: str, result: str
    ) -> bool:
        """Beside a new change, the result repeats an earlier one that is gone again.

        Its sender may not know that it was undone. A new attempt right after the undo is let pass.
        """
        changes = set(patch_of(hunks(current, result)))
        if len(changes) < 2:
            return False
        ids = [each.record.id for each in history]
        later = history[ids.index(base.versions[-1].record.id) + 1 :]
        writes = [each for each in history if each.record.how == "write" and not each.is_pieced]
        texts = {each.text for each in (*later, *writes[:-2])}
        made = {change for text in texts for change in patch_of(hunks(base.text, text))}
        return bool(changes & made and changes - made)

    def _reverts(self, old: str, new: str, refused: Sequence[str], current: str) -> bool:
        """On `current`, the replacement takes back one of the changes from `old` to `new`.

        A new text that does nothing but delete some lines is taken to mean just that.
        """
        try:
            patch = self._patch(current)
        except InvalidInput:
            return False
        if len(patch) == 1 and not patch[0][1] and self._made(old)[0] not in refused:
            return False
        return any((hunk.added, hunk.removed) in patch for hunk in hunks(old, new))

    def _repeats(
        self, old: str, refused: Sequence[str], history: Sequence[Baseline], current: str
    ) -> bool:
        """The replacement makes a conflicting change to `old` that was refused, and never made."""
        sent = {_key(hunk) for text in refused for hunk in hunks(old, text)}
        again = {
            _key(hunk)
            for hunk in self._changes(old)
            if _key(hunk) in sent and merge(old, apply_hunks(old, [hunk]), current) is None
        }
        for text in {each.text for each in history if again and each.record.how == "write"}:
            again -= set(map(_key, hunks(old, text)))
        return bool(again)

    def _builds_on(self, old: str, new: str, current: str) -> bool:
        """The replacement repeats, changes or just reverts what `new` did to `old`."""
        if not (changes := self._changes(old)):
            with suppress(InvalidInput):
                return self._patch(new) == self._patch(current)
            return False
        repeats = not set(map(_key, changes)).isdisjoint(map(_key, hunks(old, new)))
        return repeats or merge(old, self._made(old)[0], new) is None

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


def maybe_unseen(
    lines: Collection[str], kept: Iterable[str], baselines: Sequence[Baseline]
) -> set[str]:
    """Those of `lines` that whoever wrote a text with the lines `kept` may never have seen.

    A line was certainly seen if some kept line was never shown without it.
    """
    if not lines:
        return set()
    shown = {(b.text, b.seen) for b in baselines if not b.is_pieced}
    occasions: defaultdict[str, int] = defaultdict(
        int
    )  # By line, a bit for each time it was shown.
    for bit, (text, seen) in enumerate(shown):
        for line in compress(text.split("\n"), seen):
            occasions[line] |= 1 << bit
    proofs = {occasions[line] for line in kept if line.strip()} - {0}
    return {line for line in lines if all(proof & ~occasions[line] for proof in proofs)}


def nearest(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that no other beats. Several mean that the text leaves it open."""
    return [one for one in candidates if not any(other.beats(one) for other in candidates)]


def patch_of(changes: Iterable[Hunk]) -> Patch:
    """The removed and added lines of each hunk, wherever in the text it is."""
    return tuple((hunk.removed, hunk.added) for hunk in changes)


def _key(hunk: Hunk) -> object:
    """Equal for the same change to the same old text, whatever else was changed."""
    return hunk.old_start, hunk.removed, hunk.added
