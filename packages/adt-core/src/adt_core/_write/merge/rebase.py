"""Merging an edit into the text that SAP holds now, without losing anyone's change.

`BaseFinder` finds the text that the edit was made from. `BasedEdit.onto` then merges three-way,
once for the checks and again under the lock.
"""

from collections.abc import Sequence
from contextlib import suppress

from attrs import frozen

from adt_core._context.baseline_store import SeenText
from adt_core._context.baselines import Baselines
from adt_core._util.spelling import spelled
from adt_core._write.merge.ancestry import patch_of
from adt_core._write.model import Edit, PartChange, storable
from adt_core.abap.merge import hunks, merge, unified_diff
from adt_core.abap.text import source_hash
from adt_core.errors import Conflict, InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import PROPERTIES
from adt_core.ops.documents.text_elements import CATEGORIES

_MAX_SHOWN = 50_000
"""Characters of SAP's text in a refusal."""
CONFLICT = "is no longer as you read it, and your change conflicts with that"
UNREAD = "holds text that you have not read and this would replace"
_KEEP = "Keep what should stay of the text on SAP now, and send the change again"
_CONFIRM = (
    "The + lines are on SAP and would go. Take over any that should stay. Then, or if none should,"
    " send the change again"
)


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

    @classmethod
    def on(cls, ref: ObjectRef, edit: Edit, base: str) -> "BasedEdit":
        return cls(ref, edit, base, applied(ref, edit, base))

    def onto(self, current: str, shown: Baselines | None = None) -> PartChange:
        """The change to `current`. A conflict is raised, and its text recorded in `shown`."""
        if current == self.base:
            return PartChange(self.edit.part, current, self.wanted)
        if self.edit.is_own_merge:
            return PartChange(self.edit.part, current, applied(self.ref, self.edit, current))
        if (result := self.result_on(current)) is None:
            raise self.refusal(CONFLICT, current, shown)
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
        lines = [range(hunk.new_start, hunk.new_end) for hunk in hunks(self.base, text)]
        if piece := self.piece_in(text):
            lines.append(piece)
        return SeenText(text, None if edit.is_whole else tuple(lines), origin=edit.expected_hash)

    def refusal(
        self, why: str, current: str, shown: Baselines | None, *, is_base_known: bool = True
    ) -> Conflict:
        """The error to raise. It shows SAP's text or its diff, and the hash to go on with.

        Only the diff from the sender's own text is sure to show all that it lacks, so that is the
        one to show if its base is in doubt. If it is too long, the hash counts only after a read.
        """
        piece, text, advice = self.piece_in(current), _diff(self.base, current), _KEEP
        lines: tuple[range, ...] | None = (piece,) if piece else None
        if not is_base_known or not 0 < len(text) <= _MAX_SHOWN:
            text = "\n".join(current.split("\n")[piece.start : piece.stop]) if piece else current
        if not is_base_known:
            with suppress(InvalidInput):
                text = _diff(applied(self.ref, self.edit, current), current, "your text")
                advice, lines = _CONFIRM, lines if self.edit.replaces else ()
        if len(text) > _MAX_SHOWN:
            lines, text, advice = (), "", f"{_read_again(self.edit.part)} Then send it"
        seen = SeenText(current, lines, "refusal", source_hash(self.wanted))
        digest = (
            shown.refused(self.ref, self.edit.part, seen, self.edit.base)
            if shown
            else source_hash(current)
        )
        head = f"{self.ref.label(self.edit.part)} {why}. Nothing was written."
        return conflict(f"{head}\n{text}" if text else head, advice, digest)

    def _repeat_on(self, current: str) -> str | None:
        """The result of a partial edit on `current`, if it changes the same lines there."""
        if not self.edit.is_whole:
            with suppress(InvalidInput):
                result = applied(self.ref, self.edit, current)
                if patch_of(hunks(current, result)) == patch_of(hunks(self.base, self.wanted)):
                    return result
        return None


def joined(conflicts: Sequence[Conflict], other_hashes: Sequence[str]) -> Conflict:
    """One refusal for the parts of a change, which names the hashes of all, the others' too."""
    if len(conflicts) == 1 and not other_hashes:
        return conflicts[0]
    own = [each.expected_hash for each in conflicts if each.expected_hash]
    steps = dict.fromkeys(each.hint.rpartition(" with ")[0] for each in conflicts)
    message = "\n".join(each.message for each in conflicts)
    return conflict(message, ". ".join(steps), ",".join([*own, *other_hashes]))


def conflict(message: str, advice: str, digest: str) -> Conflict:
    argument = spelled("objects.update.expected_hash", digest)
    error = Conflict(message, hint=f"{advice} with {argument}.")
    error.expected_hash = digest
    return error


def _read_again(part: str) -> str:
    newest = spelled("objects.read.version", "auto")
    if part in CATEGORIES:
        newest = spelled("documents.text_elements")
    elif part == PROPERTIES:
        newest = spelled("objects.info")
    return f"Read it with {newest}, and make the change on that text."


def _diff(old: str, current: str, label: str = "as you read it") -> str:
    return unified_diff(old, current, old_label=label, new_label="on SAP now")


def applied(ref: ObjectRef, edit: Edit, text: str) -> str:
    result = storable(ref.type, edit.apply(text), edit.part)
    if text and not (result or edit.is_own_merge or edit.part in CATEGORIES):
        raise InvalidInput(f"The edit would wipe {ref.label(edit.part)}.")
    return result
