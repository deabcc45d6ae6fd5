"""Several edits of one object as one, with the result that they would have one after another."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from attrs import define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._context.baselines import Baselines, latest
from adt_core._write.merge.ancestry import lost_lines
from adt_core._write.merge.finder import BaseFinder
from adt_core._write.merge.knowledge import lines_behind
from adt_core._write.merge.rebase import UNREAD, BasedEdit
from adt_core._write.model import Edit, storable
from adt_core._write.new_object import NewObject, from_texts
from adt_core._write.sets.items import ObjectEdit, SetItem
from adt_core.abap.merge import hunks, merge
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, Conflict, InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import all_parts, fields_part

Numbered = tuple[int, Edit]
"""An edit, and the number of its item in the set."""


@define
class Chain:
    """The edits of one part. Each must hold against SAP's text, and is made on those before it."""

    baselines: Baselines
    ref: ObjectRef
    edits: list[Numbered] = field(factory=list)
    merged: str = ""
    """What others have changed on SAP since the caller's read, as of the last run."""

    @property
    def edit(self) -> Edit:
        (_, first), *rest = self.edits
        return Edit(self._run, first.part, is_own_merge=True) if rest else first

    def _run(self, stored: str) -> str:
        text, self.merged = stored, ""
        faults: list[AdtError] = []
        for number, edit in self.edits:
            try:
                text = self._based(edit, stored, text).onto(text).after
            except AdtError as error:
                error.add_note(f"(Item {number}, {self.ref}.)")
                faults.append(error)
                if not isinstance(error, Conflict):
                    break
        if faults:  # All conflicts at once, so that one more call suffices.
            for fault in (each for each in faults[1:] if isinstance(each, Conflict)):
                faults[0].add_note(str(fault))
            raise faults[0]
        return text

    def _based(self, edit: Edit, stored: str, text: str) -> BasedEdit:
        """The edit with its base. `text` is SAP's `stored` one with the earlier edits."""
        finder = BaseFinder(self.ref, edit, self.baselines)
        try:
            alone = finder.find(stored, shown=self.baselines)
        except InvalidInput:  # It may aim at something that an earlier edit has made.
            return self._on_own_text(edit, stored, text, None)
        self.merged = alone.onto(stored, self.baselines).merged or self.merged
        if edit.base is not None:
            return alone
        in_mind = merge(stored, text, alone.base)
        if in_mind is None:
            return self._on_own_text(edit, stored, text, alone.base)
        return BasedEdit.on(self.ref, edit, in_mind)

    def _on_own_text(self, edit: Edit, stored: str, text: str, base: str | None) -> BasedEdit:
        """The edit on `text`, if it drops only lines that the caller has written or seen.

        A line counts as seen only if the edit's `base` has it, or without one all shown versions.
        """
        based = BasedEdit.on(self.ref, edit, text)
        if edit.overwrite or not edit.replaces:
            return based
        history = self.baselines.all(self.ref, edit.part)
        bases = [each.text for each in history if each.text] if base is None else [base]
        named = [b for b in history if b.record.own_hash == edit.expected_hash and not b.is_pieced]
        is_looked_up = edit.expected_hash == source_hash(stored) and not named
        if not is_looked_up:
            known = {line for hunk in hunks(stored, text) for line in hunk.added}
            known |= lines_behind(named, history) if named else set()
            if seen := latest(history):
                known |= seen.seen_lines.intersection(*(each.split("\n") for each in bases))
            lost = lost_lines(hunks(text, based.wanted), based.piece_in(text) or None)
            lines = text.split("\n")
            if any(lines[index] not in known for index in lost):
                raise evolve(based, base=stored).refusal(UNREAD, stored, self.baselines)
        return based


def chains(ctx: ServiceContext, ref: ObjectRef, edits: Sequence[Numbered]) -> dict[str, Chain]:
    """The chain of each part, in the order in which the parts are written."""
    found: dict[str, Chain] = defaultdict(lambda: Chain(ctx.baselines, ref))
    for number, edit in edits:
        found[edit.part].edits.append((number, edit))
    return {part: found[part] for part in all_parts(ref) if part in found}


def folded(new: NewObject, edits: Sequence[Numbered]) -> NewObject:
    """A new object with the edits made in its texts."""
    ref = new.ref
    texts = {fields_part(ref): new.fields_text} | new.texts
    for number, edit in edits:
        try:
            texts[edit.part] = storable(ref.type, edit.apply(texts.get(edit.part, "")), edit.part)
        except InvalidInput as error:
            error.add_note(f"(Item {number}, {ref}. It edits the text that this set creates.)")
            raise
    return from_texts(
        ref,
        texts,
        new.package,
        new.description,
        new.transport,
        language_version=new.language_version,
    )


def planned_texts(items: Sequence[SetItem], stored: Mapping[str, str]) -> dict[str, str]:
    """About what its parts hold after these items on an object, to find a method in."""
    texts = dict(stored)
    for item in items:
        if isinstance(item, NewObject):
            texts = item.texts
        elif isinstance(item, ObjectEdit):
            for edit in (each for each in item.edits if each.part in item.ref.type.parts):
                with suppress(InvalidInput):  # It is reported when the set is planned.
                    texts[edit.part] = edit.apply(texts.get(edit.part, ""))
    return texts
