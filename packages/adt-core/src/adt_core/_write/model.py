"""What goes into the write path, and what comes out."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal, Self, TypedDict

from attrs import evolve, frozen

from adt_core._gate.journal import Kind
from adt_core.abap import json_source
from adt_core.abap.merge import diff_stat, unified_diff
from adt_core.abap.skeleton import in_enhancement_block
from adt_core.abap.text import source_hash, within_limits
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content, ObjectType
from adt_core.ops import documents
from adt_core.ops.checks import CheckReport, Message
from adt_core.ops.content import fields_part


class WriteOptions(TypedDict, total=False):
    """The keyword arguments that every change takes."""

    transport: str | None
    """The request to record it in. By default, the one that holds the object."""
    check: bool | None
    """Whether syntax errors that it introduces block it. By default, as configured."""
    dry_run: bool
    """Prepare and check, but write nothing."""
    preflight: bool
    """Whether our own checks of CDS and RAP rules run. They do by default."""
    lint: bool | None
    """Whether errors that abaplint finds in it block it. By default as configured, but not with
    `check=False`, which asks for a draft in spite of errors."""
    activate: bool
    main_program: str | None
    """For an include that is used by several programs."""


def check_options(options: WriteOptions) -> None:
    """Refuse unknown options, so that a misspelt `dry_run` does not become a write."""
    if unknown := options.keys() - WriteOptions.__annotations__.keys():
        raise TypeError(f"Unexpected keyword arguments: {', '.join(sorted(unknown))}")


@frozen
class Edit:
    """A change to one part, as a function from the old text to the new."""

    apply: Callable[[str], str]
    part: str = MAIN
    expected_hash: str | None = None
    """Names the text that the caller based it on. By default, that is found by content."""
    base: str | None = None
    """The text that it is based on, where a file's records say so."""
    overwrite: bool = False
    """It is based on whatever text SAP holds."""
    is_whole: bool = False
    """It replaces the text without looking at it."""
    replaces: bool = False
    """It drops lines that it does not quote, so the caller must have seen those."""
    piece: Callable[[str], range] | None = None
    """Finds the lines that it replaces in a text, such as those of a method. They count from 0."""
    is_own_merge: bool = False
    """`apply` raises conflicts itself, as an undo's does, and gets whatever text SAP holds."""


def storable(type: ObjectType, source: str, part: str = MAIN) -> str:
    """The text as SAP would store it, if it is within the limits."""
    is_abap = type.content is Content.ABAP
    return within_limits(source, abap=is_abap and part in type.parts, keep_blanks=not is_abap)


def document_fields(ref: ObjectRef, fields: Mapping[str, object], source: str) -> dict[str, object]:
    """The fields that a caller sets. The Markdown of a documentation counts as one."""
    given = {name: value for name, value in fields.items() if value is not None}
    if ref.type.content is not Content.DOCUMENT:
        known = documents.field_names(ref)
        return {name: value for name, value in given.items() if value or name in known}
    return given | ({"source": source} if source.strip() else {})


def field_edit(ref: ObjectRef, given: Mapping[str, object]) -> Edit:
    """The edit that sets fields. A property of an object with source needs no read first."""
    if ref.type.content is Content.JSON:
        raise InvalidInput(
            f"All values of {ref} are in its JSON source.",
            hint="Change them there. The description is header.description.",
        )
    change = partial(documents.change, ref, given=given)
    return Edit(change, fields_part(ref), replaces=ref.type.content is Content.DOCUMENT)


def whole_text(type: ObjectType, source: str, part: str) -> Edit:
    """The edit that replaces all of a part."""
    text = storable(type, source)
    text = in_enhancement_block(text) if type.is_hooked else text
    text = json_source.laid_out(text) if text and type.content is Content.JSON else text
    if not text:
        raise InvalidInput(
            "The source is empty, which would wipe the object.",
            hint='To clear an include, write the comment line *"* to it.',
        )
    return Edit(lambda _old: text, part, is_whole=True, replaces=True)


@frozen
class PartChange:
    """What happens to one part: a source, the fields, or one kind of text element."""

    part: str
    before: str
    after: str
    merged: str = ""
    """The diff of what had changed on SAP since the caller read it, and was kept."""

    @property
    def is_changed(self) -> bool:
        return self.after != self.before

    @property
    def hash(self) -> str:
        """The hash of the new text, for `expected_hash` in the next change."""
        return source_hash(self.after)

    @property
    def diff(self) -> str:
        return unified_diff(self.before, self.after)

    @property
    def line_counts(self) -> tuple[int, int]:
        """Lines added and removed."""
        return diff_stat(self.before, self.after)


Status = Literal["active", "warning", "error", "unverified"]


@frozen
class ObjectActivation:
    """One object after an activation.

    The status `warning` means active with warnings. An `unverified` one may or may not be active.
    """

    ref: ObjectRef
    status: Status
    messages: tuple[Message, ...] = ()

    @property
    def ok(self) -> bool:
        return self.status in {"active", "warning"}


@frozen
class ActivationReport:
    """The state of each object after the activation, as read back from SAP."""

    objects: tuple[ObjectActivation, ...]
    messages: tuple[Message, ...] = ()
    """Those that belong to none of the objects."""
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return all(item.ok for item in self.objects)


@frozen(kw_only=True)
class ChangeResult:
    """The outcome of a change, as read back from SAP, or its preview after a dry run."""

    kind: Kind
    ref: ObjectRef
    package: str
    written: bool
    """False after a dry run, and if SAP held this text already."""
    is_active: bool
    dry_run: bool = False
    parts: tuple[PartChange, ...] = ()
    transport: str | None = None
    description: str = ""
    """The one that a new object gets."""
    check: CheckReport | None = None
    """None if no syntax check was asked for."""
    activation: ActivationReport | None = None
    journal_id: str | None = None
    problem: str | None = None
    """Why the outcome falls short of what was asked, although the change was made."""
    is_partial: bool = False
    """A review declined some of it."""
    loses_data: bool = False
    """It deletes table data or, in a dry run, its activation would. The notes say which."""
    is_lossy: bool = False
    """It deletes a long text, which no undo can write. The notes have it."""
    notes: tuple[str, ...] = ()

    def noted(self, *notes: str) -> Self:
        """A copy with these notes added. Empty ones are left out."""
        return evolve(self, notes=(*self.notes, *filter(None, notes)))

    @property
    def ok(self) -> bool:
        """All that was asked for was done, including any activation."""
        return self.problem is None and (self.activation is None or self.activation.ok)


def is_alike(one: str, other: str) -> bool:
    """The texts differ at most in what SAP lays out anew: blanks, letter case, JSON's order."""
    return one.lower().split() == other.lower().split() or json_source.is_same(one, other)
