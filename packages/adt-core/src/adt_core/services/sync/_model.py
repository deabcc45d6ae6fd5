"""What a folder asks for, and what a run reports."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from adt_core.objects.refs import ObjectRef
from adt_core.ops.checks import Message

FileState = Literal[
    "same", "local_changed", "sap_changed", "both_changed", "differs", "missing", "extra_on_sap"
]


def key_of(ref: ObjectRef) -> str:
    return f"{ref.type.name}:{ref.name}"


@frozen(kw_only=True)
class FolderObject:
    """One object of a folder."""

    ref: ObjectRef
    files: Mapping[str, str]
    """By part, the path from the folder with forward slashes."""
    action: Literal["create", "edit", "either"] = "either"
    phase: int | None = None
    description: str | None = None
    fields: Mapping[str, object] = field(factory=dict)

    @property
    def key(self) -> str:
        return key_of(self.ref)


@frozen(kw_only=True)
class FolderContents:
    """The objects of a folder in the order in which they are written."""

    items: tuple[FolderObject, ...]
    package: str
    has_manifest: bool
    name: str = ""
    system: str = ""
    is_unit_test: bool = False
    skipped: Mapping[str, str] = field(factory=dict)

    @property
    def owner(self) -> str:
        """The mark on the objects that this case creates."""
        return f"{self.package} {self.name}".strip()


@frozen(kw_only=True)
class FileStatus:
    """One part of an object, as the run left it."""

    part: str
    path: str | None
    state: FileState
    note: str = ""


@frozen(kw_only=True)
class ObjectOutcome:
    """`result` is one word, such as `written`, `unchanged` or `refused`."""

    ref: ObjectRef
    result: str
    ok: bool
    files: tuple[FileStatus, ...] = ()
    written_roles: tuple[str, ...] = ()
    messages: tuple[str, ...] = ()
    """SAP's findings start with `file:line:col`."""
    package: str | None = None
    is_active: bool | None = None
    changed_at: str | None = None
    changed_by: str | None = None
    transport: str | None = None


@frozen(kw_only=True)
class SyncReport:
    """The outcome of one run on a folder. `batch_id` undoes all that it wrote to SAP."""

    action: str
    objects: tuple[ObjectOutcome, ...]
    skipped: Mapping[str, str] = field(factory=dict)
    """The files and objects that cannot be synced, each with the reason."""
    notes: tuple[str, ...] = ()
    batch_id: str | None = None
    dry_run: bool = False

    @property
    def ok(self) -> bool:
        return all(each.ok for each in self.objects)

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(each.result for each in self.objects))


def format_message(item: FolderObject, message: Message) -> str:
    """A finding as `file:line:col E: text`, with columns from 1."""
    at, kind = message.location, message.severity[0].upper()
    place = item.files.get(at.part) if at.ref in {None, item.ref} else None
    place = place or (at.ref or item.ref).label(at.part)
    position = f":{at.line}:{(at.column or 0) + 1}" if at.line else ""
    return f"{place}{position} {kind}: {message.text}"
