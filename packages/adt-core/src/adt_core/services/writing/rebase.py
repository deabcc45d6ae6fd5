"""Carrying an edit over to the text that SAP holds now, without losing anyone's change."""

from contextlib import suppress

from attrs import frozen

from adt_core.abap.merge import hunks, merge, unified_diff
from adt_core.abap.text import source_hash
from adt_core.errors import Conflict, InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import SYMBOLS
from adt_core.services.baselines import Known
from adt_core.services.writing.model import Edit, PartChange, storable


@frozen
class Intent:
    """An edit together with the text that it was meant for."""

    ref: ObjectRef
    edit: Edit
    base: str
    wanted: str
    """What the caller takes the result to be."""
    picture: Known | None = None
    """What the caller will know afterwards, if a review has made that something else."""

    @classmethod
    def of(cls, ref: ObjectRef, edit: Edit, known: str | None, current: str) -> "Intent":
        """`known` is the caller's baseline, if there is one."""
        if known is None and edit.expected_hash not in {None, source_hash(current)}:
            raise Conflict(
                f"{ref.label(edit.part)} now has the hash {source_hash(current)}, not"
                f" {edit.expected_hash}. Nothing was written.",
                hint="Read it again with version=auto, and redo the change on that text.",
            )
        if known is not None and known != current and not edit.is_own_merge:
            with suppress(InvalidInput):  # It may aim at something that only the new text has.
                return cls(ref, edit, known, _apply(ref, edit, known))
        return cls(ref, edit, current, _apply(ref, edit, current))

    def onto(self, current: str) -> PartChange:
        if current == self.base:
            return PartChange(self.edit.part, current, self.wanted)
        if self.edit.is_own_merge:
            return PartChange(self.edit.part, current, _apply(self.ref, self.edit, current))
        theirs = unified_diff(
            self.base, current, old_label="as you read it", new_label="on SAP now"
        )
        result = self._repeat_on(current) or merge(self.base, self.wanted, current)
        # Sending back the text as it was read is an attempt to revert, which a merge would ignore.
        if result is None or (self.wanted == self.base and result == current):
            raise Conflict(
                f"{self.ref.label(self.edit.part)} is no longer as you read it, and your"
                f" change conflicts with that. Nothing was written.\n{theirs}",
                hint="Read it again with version=auto, and redo the change on that text.",
            )
        return PartChange(self.edit.part, current, storable(self.ref.type, result), theirs)

    def _repeat_on(self, current: str) -> str | None:
        """A partial edit applies directly if it meets the very lines that it met before."""
        if not self.edit.is_whole:
            with suppress(InvalidInput):
                result = _apply(self.ref, self.edit, current)
                if _patch(current, result) == _patch(self.base, self.wanted):
                    return result
        return None


def _apply(ref: ObjectRef, edit: Edit, text: str) -> str:
    result = storable(ref.type, edit.apply(text))
    if text and not (result or edit.is_own_merge or edit.part == SYMBOLS):
        raise InvalidInput(f"The edit would wipe {ref.label(edit.part)}.")
    return result


def _patch(old: str, new: str) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    return [(hunk.removed, hunk.added) for hunk in hunks(old, new)]
