"""Carrying an edit over to the text that SAP holds now, without losing anyone's change."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from attrs import evolve, frozen

from adt_core._context.baseline_store import SeenText
from adt_core._context.baselines import Baseline, latest, since_reset
from adt_core._util.spelling import spelled
from adt_core._write.merge.ancestry import Ancestry, Candidate, lost_lines, nearest, unproven
from adt_core._write.model import Edit, PartChange, storable
from adt_core.abap.merge import hunks, merge, unified_diff
from adt_core.abap.text import source_hash
from adt_core.errors import Conflict, InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import SYMBOLS

_MAX_SHOWN = 50_000
"""Characters of SAP's text in a refusal."""
_MAX_QUOTED = 8
_AMBIGUOUS = (
    "was shown to you in several versions, and your text may be made from one that lacks these"
    " changes"
)

OnRefusal = Callable[[SeenText], None]
"""Is told what a refusal shows to the caller."""


@frozen
class Intent:
    """An edit together with the text that it was meant for."""

    ref: ObjectRef
    edit: Edit
    base: str
    wanted: str
    """What the caller takes the result to be."""
    picture: SeenText | None = None
    """What the caller will know afterwards, if a review has made that something else."""
    note: str = ""

    @classmethod
    def on(cls, ref: ObjectRef, edit: Edit, base: str) -> "Intent":
        return cls(ref, edit, base, _apply(ref, edit, base))

    def onto(self, current: str, on_refusal: OnRefusal | None = None) -> PartChange:
        if current == self.base:
            return PartChange(self.edit.part, current, self.wanted)
        if self.edit.is_own_merge:
            return PartChange(self.edit.part, current, _apply(self.ref, self.edit, current))
        if (result := self.result_on(current)) is None:
            why = "is no longer as you read it, and your change conflicts with that"
            raise self.refusal(why, current, on_refusal)
        return PartChange(self.edit.part, current, result, _diff(self.base, current))

    def result_on(self, current: str) -> str | None:
        """None if the edit conflicts with what has changed since its base."""
        if current == self.base:
            return self.wanted
        result = self._repeat_on(current) or merge(self.base, self.wanted, current)
        # Sending back the text as it was read is an attempt to revert, which a merge would ignore.
        if result is None or (self.wanted == self.base and result == current):
            return None
        return storable(self.ref.type, result)

    def piece_in(self, text: str) -> range:
        """The lines of the piece that the edit replaces. There may be none."""
        with suppress(InvalidInput):
            return self.edit.piece(text) if self.edit.piece else range(0)
        return range(0)

    def seen_text(self, text: str | None = None) -> SeenText:
        """What the caller knows by this write. `text` stands in for the wanted one."""
        if self.picture:
            return self.picture
        edit, text = self.edit, self.wanted if text is None else text
        # Whoever writes from a file, or needs no read to write, may not be the one who read.
        has_left = edit.is_own_merge or (edit.replaces and edit.base is None)
        lines = [range(hunk.new_start, hunk.new_end) for hunk in hunks(self.base, text)]
        if piece := self.piece_in(text):
            lines.append(piece)
        origin = source_hash(self.base) if has_left else None
        return SeenText(text, None if edit.is_whole else tuple(lines), origin=origin)

    def refusal(self, why: str, current: str, on_refusal: OnRefusal | None) -> Conflict:
        """It shows what the caller has to know, and the hash with which it can then go on."""
        lines, shown = None, _diff(self.base, current)
        if not shown:
            shown = current
            if piece := self.piece_in(current):
                lines = (piece,)
                shown = "\n".join(current.split("\n")[piece.start : piece.stop])
        head = f"{self.ref.label(self.edit.part)} {why}. Nothing was written."
        if len(shown) > _MAX_SHOWN:
            return Conflict(head, hint=_read_again())
        if on_refusal:
            on_refusal(SeenText(current, lines, "refusal", source_hash(self.base)))
        return Conflict(
            f"{head}\n{shown}",
            hint="Keep what should stay of the text on SAP now, and send the change again with"
            f" {spelled('objects.update.expected_hash', source_hash(current))}.",
        )

    def _repeat_on(self, current: str) -> str | None:
        """A partial edit applies directly if it meets the very lines that it met before."""
        if not self.edit.is_whole:
            with suppress(InvalidInput):
                result = _apply(self.ref, self.edit, current)
                if _patch(current, result) == _patch(self.base, self.wanted):
                    return result
        return None


class Rebase:
    """Finds the text that one edit was made from, among the versions that the caller knows."""

    def __init__(self, ref: ObjectRef, edit: Edit, baselines: Sequence[Baseline]) -> None:
        self.ref, self._baselines = ref, baselines
        self.edit = edit = evolve(
            edit, apply=cache(edit.apply), piece=edit.piece and cache(edit.piece)
        )
        self._ancestry = Ancestry(lambda text: _apply(ref, edit, text), edit.piece)

    @property
    def last_known(self) -> str:
        known = latest(self._baselines)
        return known.text if known else ""

    def intent(self, current: str, author: str = "", on_refusal: OnRefusal | None = None) -> Intent:
        """`author` is the other person whose draft `current` is."""
        if (base := self._given_base(current)) is not None:
            with suppress(InvalidInput):  # It may aim at something that only the new text has.
                return self._on(base)
        elif not self._changes_nothing(current) and (candidates := self._candidates(current)):
            return self._likeliest(candidates, current, on_refusal)
        intent = self._on(current)
        if self.edit.replaces and self._drops_lines(current):
            whose = f", in an unactivated draft by {author}" if author else ""
            why = f"holds text that you have not read and this would replace{whose}"
            raise intent.refusal(why, current, on_refusal)
        return intent

    def _on(self, base: str) -> Intent:
        return Intent.on(self.ref, self.edit, base)

    def _drops_lines(self, text: str) -> bool:
        piece = self.edit.piece(text) if self.edit.piece else None
        return bool(lost_lines(hunks(text, self._on(text).wanted), piece))

    def _candidates(self, current: str) -> list[Candidate]:
        """Those of a deleted object count too, unless its history is just being repeated."""
        every = self._ancestry.candidates(_shown(self._baselines))
        recent = since_reset(self._baselines)
        if len(recent) < len(self._baselines):
            is_repeat = any(not (each.removed or each.added) for each in every)
            with suppress(InvalidInput):
                if is_repeat or not self._drops_lines(current):
                    return self._ancestry.candidates(_shown(recent))
        return every

    def _changes_nothing(self, current: str) -> bool:
        with suppress(InvalidInput):
            return self._on(current).wanted == current
        return False

    def _given_base(self, current: str) -> str | None:
        """None if only the edit's content can tell."""
        edit = self.edit
        if edit.expected_hash:
            return self._named(edit.expected_hash, current)
        if edit.overwrite or edit.is_own_merge:
            return current
        if edit.base is not None:
            return edit.base
        return None if edit.replaces else self.last_known or current

    def _named(self, hash: str, current: str) -> str:
        """After a merge or a partial read, the caller knows less than the text with that hash."""
        named = [each for each in self._baselines if each.record.hash == hash]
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
                hint=_read_again(),
            )
        return current

    def _likeliest(
        self, candidates: list[Candidate], current: str, on_refusal: OnRefusal | None
    ) -> Intent:
        held = [
            each
            for each in candidates
            if each is candidates[-1]
            or not self._ancestry.is_outgrown(each, self._baselines, current)
        ]
        *rivals, base = nearest(held)
        intent = self._on(base.text)
        if (result := intent.result_on(current)) is None:
            return intent
        # The nearest can be pieced together from what different chats saw.
        doubtful = self._doubtful(intent, base, candidates)
        rivals += [each for each in held if doubtful.intersection(base.lines_beyond(each))]
        for rival in (self._on(each.text) for each in reversed(rivals)):
            if rival.result_on(current) != result:
                stale = intent if rival.base == current else rival
                raise stale.refusal(_AMBIGUOUS, current, on_refusal)
        gone = doubtful - set(result.split("\n"))
        return evolve(intent, note=_replaced([line for line in base.removed if line in gone]))

    def _doubtful(self, intent: Intent, base: Candidate, every: Sequence[Candidate]) -> set[str]:
        """The lines that it drops, although its text does not prove that they were known."""
        kept = intent.wanted.split("\n")
        if not self.edit.is_whole:
            piece = intent.piece_in(intent.wanted)
            kept = kept[piece.start : piece.stop]
        younger = {line for other in every for line in base.lines_beyond(other)}
        return unproven(younger, kept, _shown(self._baselines))


def _shown(baselines: Sequence[Baseline]) -> list[Baseline]:
    """What a refusal showed is a base only for who names its hash."""
    return [each for each in baselines if each.record.how in {"read", "write"}]


def _read_again() -> str:
    newest = spelled("objects.read.version", "auto")
    return f"Read it with {newest}, and make the change on that text."


def _replaced(lines: Sequence[str]) -> str:
    if not lines:
        return ""
    quoted = [f"-{line}" for line in lines[:_MAX_QUOTED]]
    more = [f"and {len(lines) - _MAX_QUOTED} more"] if len(lines) > _MAX_QUOTED else []
    return "\n".join(["It replaces these lines of an earlier change:", *quoted, *more])


def _diff(base: str, current: str) -> str:
    return unified_diff(base, current, old_label="as you read it", new_label="on SAP now")


def _apply(ref: ObjectRef, edit: Edit, text: str) -> str:
    result = storable(ref.type, edit.apply(text))
    if text and not (result or edit.is_own_merge or edit.part == SYMBOLS):
        raise InvalidInput(f"The edit would wipe {ref.label(edit.part)}.")
    return result


def _patch(old: str, new: str) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    return [(hunk.removed, hunk.added) for hunk in hunks(old, new)]
