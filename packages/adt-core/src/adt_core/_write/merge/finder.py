"""Choosing the text that an edit was made from, and refusing the edit where that is in doubt."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from attrs import evolve

from adt_core._context.baselines import Baseline, Baselines, hash_for_file, latest, since_reset
from adt_core._write.merge import knowledge
from adt_core._write.merge.ancestry import (
    Ancestry,
    Candidate,
    lost_lines,
    nearest,
)
from adt_core._write.merge.rebase import CONFLICT, UNREAD, BasedEdit, applied
from adt_core._write.model import Edit
from adt_core.abap.merge import hunks
from adt_core.abap.text import source_hash
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef

_AMBIGUOUS = (
    "was shown to you or another of your chats in several versions, and your text does not tell"
    " which one it is made from"
)
_UNDONE = "has had a change taken back, which your text would make again"
_UNKNOWN_HASH = "has no version with that hash, now or among those that you were shown"


class BaseFinder:
    """Finds the text that one edit was made from, among the versions that the caller knows."""

    def __init__(self, ref: ObjectRef, edit: Edit, baselines: Baselines) -> None:
        self.ref, self._history = ref, baselines.all(ref, edit.part)
        self._own = baselines.own(self._history)
        digest = edit.expected_hash
        self._hashed = [each for each in self._history if digest and each.record.has_hash(digest)]
        self.edit = edit = evolve(
            edit, apply=cache(edit.apply), piece=edit.piece and cache(edit.piece)
        )
        self._ancestry = Ancestry(lambda text: applied(ref, edit, text), edit.piece)

    @property
    def last_known(self) -> str:
        known = latest(self._own) or latest(self._history)
        return known.text if known else ""

    def find(self, current: str, author: str = "", shown: Baselines | None = None) -> BasedEdit:
        """The edit with its base. If that is unknown or in doubt, this raises a conflict.

        `author` is the other person whose draft `current` is. `shown` records a conflict's text.
        """
        if why := self._fault_of_hash(current):
            raise self._on(current).refusal(why, current, shown, is_base_known=False)
        if (base := self._given_base(current)) is not None:
            with suppress(InvalidInput):  # It may aim at something that only the new text has.
                return self._on(base)
        elif not self._changes_nothing(current) and (candidates := self._candidates(current)):
            return self._likeliest(candidates, current, shown)
        based = self._on(current)
        if self.edit.replaces and self._drops_lines(current):
            whose = f", in an unactivated draft by {author}" if author else ""
            raise based.refusal(UNREAD + whose, current, shown)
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
        every = self._known_among([*self._history, *self._own])
        recent = since_reset(self._history)
        if len(recent) < len(self._history):
            is_repeat = any(not (each.removed or each.added) for each in every)
            with suppress(InvalidInput):
                if is_repeat or not self._drops_lines(current):
                    recent = [*recent, *since_reset(self._own)]
                    return self._known_among(recent)
        return every

    def _known_among(self, baselines: Sequence[Baseline]) -> list[Candidate]:
        """Pulled files are among them only if the replaced lines were seen in some version too."""
        found = self._ancestry.candidates(_possible_bases(baselines))
        return found if any(v.record.how != "file" for c in found for v in c.versions) else []

    def _changes_nothing(self, current: str) -> bool:
        with suppress(InvalidInput):
            return self._on(current).wanted == current
        return False

    def _fault_of_hash(self, current: str) -> str | None:
        """Why the hash cannot be used.

        SAP's own can be looked up, which does not make a text from an older version a newer one.
        """
        if not self.edit.expected_hash:
            return None
        if self._hashed:
            is_borrowed = self._borrows_hash(current)
            return _AMBIGUOUS if is_borrowed else _UNDONE if self._outdates_hash(current) else None
        if self.edit.expected_hash != source_hash(current):
            return _UNKNOWN_HASH
        if not self.edit.replaces:
            return None
        named = self._ancestry.candidate(current)
        return UNREAD if any(map(named.is_in_doubt_beside, self._candidates(current))) else None

    def _borrows_hash(self, current: str) -> bool:
        """Whether a text from an older version comes with the hash of a colleague's newer one."""
        digest = self.edit.expected_hash
        is_own = any(each.record.hash == digest for each in self._own)
        written = {each.text for each in self._history if each.record.how == "write"}
        is_news = all(e.record.how == "read" and e.record.text not in written for e in self._hashed)
        if self.edit.replaces and self.edit.base is None and is_news and not is_own:
            with suppress(InvalidInput):
                named = self._ancestry.candidate(base := self._named())
                nearer = (each for each in self._candidates(current) if each.beats(named))
                return any(self._ancestry.brings_back(each, base) for each in nearer)
        return False

    def _outdates_hash(self, current: str) -> bool:
        """Whether a text from a newer version, since taken back, comes with an older hash."""
        later = {each.text for each in self._history[self._history.index(self._hashed[-1]) + 1 :]}
        if later and self.edit.replaces and self.edit.base is None:
            with suppress(InvalidInput):
                return self._ancestry.repeats_later(self._named(), later, current)
        return False

    def _given_base(self, current: str) -> str | None:
        """The base that the caller names or implies, or None if it must be found by content."""
        edit = self.edit
        # A file keeps its base, whatever was read or written beside it, until it is merged by hand.
        if edit.expected_hash and (edit.base is None or self._is_merged_into(edit.base)):
            base = self._named() if self._hashed else current
            return None if edit.replaces and self._exceeds_hash(base, current) else base
        if edit.overwrite or edit.is_own_merge:
            return current
        if edit.base is not None:
            return edit.base
        return None if edit.replaces else self.last_known or current

    def _is_merged_into(self, base: str) -> bool:
        return any(each.record.hash == hash_for_file(each.record, base) for each in self._hashed)

    def _exceeds_hash(self, base: str, current: str) -> bool:
        """Whether the edit goes beyond the lines that came with its hash, where versions differ.

        Whoever has changed one method gets the hash of the whole source, without seeing the rest.
        """
        digest = self.edit.expected_hash
        reads = (each for each in self._own if each.record.how == "read" and not each.is_pieced)
        if any(each.record.hash == digest and self._covers(each) for each in reads):
            return False
        answers = [e for e in self._hashed if e.record.own_hash == digest and not e.is_pieced]
        if answers and answers[0].record.how == "refusal" and answers[0].record.lines == ():
            return not self._is_read_after(answers[0])
        if not (given := [each for each in answers if not self._covers(each)]):
            return False
        with suppress(InvalidInput):
            if not (every := self._candidates(current)):
                return self._drops_lines(base)
            named = self._ancestry.candidate(base)
            known = knowledge.lines_behind(given, self._history)
            unknown = {line for each in every for line in named.lines_beyond(each)} - known
            return bool(unknown) or any(each.has_line_beyond(named) for each in every)
        return False

    def _is_read_after(self, refusal: Baseline) -> bool:
        """Whether the text that was too long for a refusal has been read since."""
        later = self._history[self._history.index(refusal) :]
        reads = (each for each in later if each.record.how == "read" and not each.is_pieced)
        return any(each.text == refusal.text and self._covers(each) for each in reads)

    def _covers(self, baseline: Baseline) -> bool:
        """Whether all that the edit replaces was seen in this version."""
        with suppress(InvalidInput):
            if self.edit.piece and (piece := self.edit.piece(baseline.text)):
                return all(baseline.seen[piece.start : piece.stop])
        return baseline.is_whole

    def _named(self) -> str:
        """The base that the hash names.

        That need not be the text with this hash: after a merge or a partial read, the caller knows
        only some of it.
        """
        named = self._hashed
        if self.edit.replaces:
            refused = [each for each in named if each.record.how == "refusal"]
            if found := self._ancestry.candidates(refused) or self._ancestry.candidates(named):
                return nearest(found)[0].text
        return named[-1].text

    def _likeliest(
        self, candidates: list[Candidate], current: str, shown: Baselines | None
    ) -> BasedEdit:
        """The edit on the nearest version, unless an equally near one gives another result."""
        in_use = self._in_use(candidates)
        # Whoever keeps a version's own lines still works on it, whatever the count says.
        likeliest = nearest(in_use)[-1].text
        in_use = [c for c in candidates if c in in_use or self._ancestry.brings_back(c, likeliest)]
        *rivals, base = nearest(in_use)
        based = self._on(base.text)
        if self._ancestry.repeats_undone(base, _possible_bases(self._history), current):
            raise based.refusal(_UNDONE, current, shown, is_base_known=False)
        refused = self._shown_in_refusals(candidates)
        rivals += filter(base.is_in_doubt_beside, [*in_use, *refused])
        result = based.result_on(current)
        others = (self._on(each.text).result_on(current) for each in rivals)
        is_ambiguous = any(other != result for other in others)
        if result is not None and not is_ambiguous:
            return based
        with suppress(InvalidInput):  # No base is needed to add new lines to all that SAP has.
            if self._ancestry.candidate(current).is_only_extended([*candidates, *refused]):
                return self._on(current)
        if is_ambiguous:
            raise based.refusal(_AMBIGUOUS, current, shown, is_base_known=False)
        raise based.refusal(CONFLICT, current, shown, is_base_known=len(in_use) == 1)

    def _is_from_a_chat(self, candidates: list[Candidate]) -> bool:
        """Whether the sender is unknown, as it has not seen the replaced lines in its own task."""
        return set(candidates[-1].versions).isdisjoint(self._own)

    def _shown_in_refusals(self, candidates: list[Candidate]) -> list[Candidate]:
        """The sender may have taken over what a refusal showed, and send that without the hash.

        A known reader has moved on from it once it has read or written all the replaced lines.
        """
        refusals: list[Baseline] = []
        is_chat = self._is_from_a_chat(candidates)
        for each in self._history if is_chat else self._own:
            if each.record.how == "refusal":
                refusals.append(each)
            elif refusals and not (is_chat or each.is_pieced) and self._covers(each):
                refusals.clear()
        if self.edit.is_whole:  # It may hold the piece that was shown, in a text from elsewhere.
            refusals = [evolve(each, seen=b"\1" * len(each.seen)) for each in refusals]
        return self._ancestry.candidates(refusals)

    def _in_use(self, candidates: list[Candidate]) -> list[Candidate]:
        """The versions that the sender may still work on. The latest is always among them.

        A chat may hold any. No write shows that it has moved on, as another chat may have sent it.
        """
        if self._is_from_a_chat(candidates):
            return candidates
        *older, last = candidates
        result = self._ancestry.result
        return [*(c for c in older if knowledge.still_holds(self._own, c, result(c.text))), last]


def _possible_bases(baselines: Sequence[Baseline]) -> list[Baseline]:
    """Without the texts that a refusal showed. Those are a base only if their hash is named."""
    return [each for each in baselines if each.record.how in {"read", "write", "file"}]
