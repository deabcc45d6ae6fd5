"""Merging an edit into the text that SAP holds now, without losing anyone's change.

`BaseFinder` finds the text that the edit was made from. `BasedEdit.onto` then merges three-way,
once for the checks and again under the lock.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from attrs import evolve, frozen

from adt_core._context.baseline_store import SeenText
from adt_core._context.baselines import Baseline, Baselines, latest, since_reset
from adt_core._util.spelling import spelled
from adt_core._write.merge.ancestry import (
    Ancestry,
    Candidate,
    lost_lines,
    maybe_unseen,
    nearest,
    patch_of,
)
from adt_core._write.merge.refusals import Refusals
from adt_core._write.model import Edit, PartChange, storable
from adt_core.abap.merge import hunks, merge, unified_diff
from adt_core.abap.text import source_hash
from adt_core.errors import Conflict, InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import PROPERTIES
from adt_core.ops.documents.text_elements import CATEGORIES

_MAX_SHOWN = 50_000
"""Characters of SAP's text in a refusal."""
_MAX_QUOTED = 8
_AMBIGUOUS = (
    "was shown to you in several versions, and your text may be made from one that lacks these"
    " changes"
)
_UNDONE = "has had a change taken back, which your text would make again"


@frozen
class BasedEdit:
    """An edit together with the text that it was made from."""

    ref: ObjectRef
    edit: Edit
    base: str
    wanted: str
    """The result of the edit on `base`, which is the text that the caller has in mind."""
    baseline_after: SeenText | None = None
    """Set if a review declined some hunks: the caller's text without those."""
    note: str = ""

    @classmethod
    def on(cls, ref: ObjectRef, edit: Edit, base: str) -> "BasedEdit":
        return cls(ref, edit, base, _apply(ref, edit, base))

    def onto(self, current: str, refusals: Refusals | None = None) -> PartChange:
        """The change to `current`. A conflict is raised, and added to `refusals`."""
        if current == self.base:
            return PartChange(self.edit.part, current, self.wanted)
        if self.edit.is_own_merge:
            return PartChange(self.edit.part, current, _apply(self.ref, self.edit, current))
        if (result := self.result_on(current)) is None:
            why = "is no longer as you read it, and your change conflicts with that"
            raise self.refusal(why, current, refusals)
        return PartChange(self.edit.part, current, result, _diff(self.base, current))

    def result_on(self, current: str) -> str | None:
        """The merged text, or None if the edit conflicts with a change since its base."""
        if current == self.base:
            return self.wanted
        result = self._repeat_on(current) or merge(self.base, self.wanted, current)
        # Sending back the text as it was read is an attempt to revert, which a merge would ignore.
        if result is None or (self.wanted == self.base and result == current):
            return None
        return storable(self.ref.type, result, self.edit.part)

    def piece_in(self, text: str) -> range:
        """The lines of the piece that the edit replaces. There may be none."""
        with suppress(InvalidInput):
            return self.edit.piece(text) if self.edit.piece else range(0)
        return range(0)

    def seen_text(self, text: str | None = None) -> SeenText:
        """What the caller has seen by writing `text`, which by default is the wanted one."""
        if self.baseline_after:
            return self.baseline_after
        edit, text = self.edit, self.wanted if text is None else text
        # An edit from a file, or one that needs no read, may come from a chat that never read the
        # base. It does not show that a reader has left that version.
        leaves_base = edit.is_own_merge or (edit.replaces and edit.base is None)
        lines = [range(hunk.new_start, hunk.new_end) for hunk in hunks(self.base, text)]
        if piece := self.piece_in(text):
            lines.append(piece)
        origin = source_hash(self.base) if leaves_base else None
        return SeenText(text, None if edit.is_whole else tuple(lines), origin=origin)

    def refusal(self, why: str, current: str, refusals: Refusals | None) -> Conflict:
        """The error to raise. It shows SAP's text or its diff, and the hash to go on with."""
        lines, shown = None, _diff(self.base, current)
        if not shown:
            shown = current
            if piece := self.piece_in(current):
                lines = (piece,)
                shown = "\n".join(current.split("\n")[piece.start : piece.stop])
        head = f"{self.ref.label(self.edit.part)} {why}. Nothing was written."
        if len(shown) > _MAX_SHOWN:
            return Conflict(head, hint=_read_again(self.edit.part))
        if refusals:
            seen = SeenText(current, lines, "refusal", source_hash(self.base))
            refusals.add(self.wanted, seen, current)
        return Conflict(
            f"{head}\n{shown}",
            hint="Keep what should stay of the text on SAP now, and send the change again with"
            f" {spelled('objects.update.expected_hash', source_hash(current))}.",
        )

    def _repeat_on(self, current: str) -> str | None:
        """The result of a partial edit on `current`, if it changes the same lines there."""
        if not self.edit.is_whole:
            with suppress(InvalidInput):
                result = _apply(self.ref, self.edit, current)
                if patch_of(hunks(current, result)) == patch_of(hunks(self.base, self.wanted)):
                    return result
        return None


class BaseFinder:
    """Finds the text that one edit was made from, among the versions that the caller knows."""

    def __init__(self, ref: ObjectRef, edit: Edit, baselines: Baselines) -> None:
        self.ref, self._history = ref, baselines.all(ref, edit.part)
        self.refusals = Refusals(baselines, ref, edit.part, self._history)
        self.edit = edit = evolve(
            edit, apply=cache(edit.apply), piece=edit.piece and cache(edit.piece)
        )
        self._ancestry = Ancestry(lambda text: _apply(ref, edit, text), edit.piece)

    @property
    def last_known(self) -> str:
        known = latest(self._history)
        return known.text if known else ""

    def find(self, current: str, author: str = "", refusals: Refusals | None = None) -> BasedEdit:
        """The edit with its base. If that is unknown or in doubt, this raises a conflict.

        `author` is the other person whose draft `current` is. A conflict is added to `refusals`.
        """
        if (base := self._given_base(current)) is not None:
            with suppress(InvalidInput):  # It may aim at something that only the new text has.
                return self._on(base)
        elif not self._changes_nothing(current) and (candidates := self._candidates(current)):
            return self._likeliest(candidates, current, refusals)
        based = self._on(current)
        if self.edit.replaces and self._drops_lines(current):
            whose = f", in an unactivated draft by {author}" if author else ""
            why = f"holds text that you have not read and this would replace{whose}"
            raise based.refusal(why, current, refusals)
        return based

    def _on(self, base: str) -> BasedEdit:
        return BasedEdit.on(self.ref, self.edit, base)

    def _drops_lines(self, text: str) -> bool:
        piece = self.edit.piece(text) if self.edit.piece else None
        return bool(lost_lines(hunks(text, self._on(text).wanted), piece))

    def _candidates(self, current: str) -> list[Candidate]:
        """The versions that the edit may be from.

        If the caller has deleted the object and created it again, another chat may still hold a
        text of the old one. Those count too, unless the edit gives one of them exactly, as that of
        a script that runs again does, or drops nothing.
        """
        every = self._ancestry.candidates(_read_or_written(self._history))
        recent = since_reset(self._history)
        if len(recent) < len(self._history):
            is_repeat = any(not (each.removed or each.added) for each in every)
            with suppress(InvalidInput):
                if is_repeat or not self._drops_lines(current):
                    return self._ancestry.candidates(_read_or_written(recent))
        return every

    def _changes_nothing(self, current: str) -> bool:
        with suppress(InvalidInput):
            return self._on(current).wanted == current
        return False

    def _given_base(self, current: str) -> str | None:
        """The base that the caller names or implies, or None if it must be found by content."""
        edit = self.edit
        if edit.expected_hash:
            return self._named(edit.expected_hash, current)
        if edit.overwrite or edit.is_own_merge:
            return current
        if edit.base is not None:
            return edit.base
        return None if edit.replaces else self.last_known or current

    def _named(self, hash: str, current: str) -> str:
        """The base that a hash names.

        That need not be the text with this hash: after a merge or a partial read, the caller knows
        only some of it.
        """
        named = [each for each in self._history if each.record.hash == hash]
        if self.edit.replaces:
            refused = [each for each in named if each.record.how == "refusal"]
            if found := self._ancestry.candidates(refused) or self._ancestry.candidates(named):
                return nearest(found)[0].text
        if named:
            return named[-1].text
        if hash != source_hash(current):
            raise Conflict(
                f"{self.ref.label(self.edit.part)} now has the hash {source_hash(current)}, not"
                f" {hash[:40]}. Nothing was written.",
                hint=_read_again(self.edit.part),
            )
        return current

    def _likeliest(
        self, candidates: list[Candidate], current: str, refusals: Refusals | None
    ) -> BasedEdit:
        """The edit on the nearest version, unless an equally near one gives another result."""
        in_use = [
            each
            for each in candidates
            if each is candidates[-1]
            or not self._ancestry.is_superseded(each, self._history, current, self.refusals)
        ]
        # Chats cannot be counted for sure. Whoever keeps a version's own lines still works on it.
        likeliest = nearest(in_use)[-1]
        in_use = [c for c in candidates if c in in_use or self._ancestry.brings_back(c, likeliest)]
        *rivals, base = nearest(in_use)
        based = self._on(base.text)
        if (result := based.result_on(current)) is None:
            return based
        if self._ancestry.repeats_undone(base, _read_or_written(self._history), current, result):
            raise based.refusal(_UNDONE, current, refusals)
        # The nearest version may combine what several chats saw, and be no chat's own.
        doubtful = self._doubtful(based, base, candidates)
        rivals += [each for each in in_use if doubtful.intersection(base.lines_beyond(each))]
        for rival in (self._on(each.text) for each in reversed(rivals)):
            if rival.result_on(current) != result:
                stale = based if rival.base == current else rival
                raise stale.refusal(_AMBIGUOUS, current, refusals)
        gone = doubtful - set(result.split("\n"))
        return evolve(
            based, note=_note_on_replaced([line for line in base.removed if line in gone])
        )

    def _doubtful(self, based: BasedEdit, base: Candidate, every: Sequence[Candidate]) -> set[str]:
        """The lines that the edit drops, although its sender may never have seen them."""
        kept = based.wanted.split("\n")
        if not self.edit.is_whole:
            piece = based.piece_in(based.wanted)
            kept = kept[piece.start : piece.stop]
        newer = {line for other in every for line in base.lines_beyond(other)}
        return maybe_unseen(newer, kept, _read_or_written(self._history))


def _read_or_written(baselines: Sequence[Baseline]) -> list[Baseline]:
    """Without the texts that a refusal showed. Those are a base only if their hash is named."""
    return [each for each in baselines if each.record.how in {"read", "write"}]


def _read_again(part: str) -> str:
    newest = spelled("objects.read.version", "auto")
    if part in CATEGORIES:
        newest = spelled("documents.text_elements")
    elif part == PROPERTIES:
        newest = spelled("objects.info")
    return f"Read it with {newest}, and make the change on that text."


def _note_on_replaced(lines: Sequence[str]) -> str:
    if not lines:
        return ""
    quoted = [f"-{line}" for line in lines[:_MAX_QUOTED]]
    more = [f"and {len(lines) - _MAX_QUOTED} more"] if len(lines) > _MAX_QUOTED else []
    return "\n".join(["It replaces these lines of an earlier change:", *quoted, *more])


def _diff(base: str, current: str) -> str:
    return unified_diff(base, current, old_label="as you read it", new_label="on SAP now")


def _apply(ref: ObjectRef, edit: Edit, text: str) -> str:
    result = storable(ref.type, edit.apply(text), edit.part)
    if text and not (result or edit.is_own_merge or edit.part in CATEGORIES):
        raise InvalidInput(f"The edit would wipe {ref.label(edit.part)}.")
    return result
