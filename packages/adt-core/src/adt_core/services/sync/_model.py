"""The objects of a folder, and the report of a run."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from attrs import evolve, field, frozen

from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.checks import Message

FileState = Literal[
    "same", "local_changed", "sap_changed", "both_changed", "differs", "missing", "extra_on_sap"
]
"""How a file relates to SAP's text. `differs` means that there is no baseline to tell why."""


def key_of(ref: ObjectRef) -> str:
    """The name of an object in the state file, such as `CLAS:ZCL_ORDER`."""
    return f"{ref.type.name}:{ref.name}"


@frozen(kw_only=True)
class FolderObject:
    """One object of a folder."""

    ref: ObjectRef
    files: Mapping[str, str]
    """By part, the path from the folder with forward slashes."""
    action: Literal["create", "edit", "either"] = "either"
    """From the manifest. Without one it is `either`: create it or change it."""
    phase: int | None = None
    description: str | None = None
    fields: Mapping[str, object] = field(factory=dict)
    xml: tuple[str, ...] = ()
    """The paths of abapGit's XML for it."""
    in_xml: tuple[str, ...] = ()
    """The parts that are read from there."""

    @property
    def key(self) -> str:
        return key_of(self.ref)

    @property
    def sources(self) -> dict[str, str]:
        """The files that hold nothing but the text of their part."""
        return {part: name for part, name in self.files.items() if part not in self.in_xml}

    def is_side(self, part: str) -> bool:
        """Whether the part only accompanies the main one in the XML, as a description does."""
        return part in self.in_xml and part != MAIN

    def without(self, *parts: str) -> "FolderObject":
        files = {part: name for part, name in self.files.items() if part not in parts}
        in_xml = tuple(part for part in self.in_xml if part not in parts)
        return evolve(self, files=files, in_xml=in_xml, xml=self.xml if in_xml else ())


@frozen(kw_only=True)
class FolderContents:
    """The objects of a folder in the order in which they are written."""

    items: tuple[FolderObject, ...]
    package: str
    has_manifest: bool
    name: str = ""
    """The manifest's `"case"`."""
    system: str = ""
    is_unit_test: bool = False
    """The manifest has `"purpose": "ut"`, so only tests and friends may change."""
    skipped: Mapping[str, str] = field(factory=dict)
    package_files: tuple[str, ...] = ()
    """The paths of each `package.devc.xml`."""

    @property
    def owner(self) -> str:
        """The mark that the state file puts on the objects that this folder created."""
        return f"{self.package} {self.name}".strip()


@frozen(kw_only=True)
class FileStatus:
    """One part of an object, as the run left it."""

    part: str
    path: str | None
    """From the folder. None for a part that SAP has, and the folder has no file for."""
    state: FileState
    note: str = ""
    diff: str = ""
    """For a conflict: SAP's change since the baseline. Without one, from the file to SAP's text."""


@frozen(kw_only=True)
class ObjectOutcome:
    """What a run did with one object."""

    ref: ObjectRef
    result: str
    """One word, such as `written`, `unchanged` or `refused`."""
    ok: bool
    files: tuple[FileStatus, ...] = ()
    written_roles: tuple[str, ...] = ()
    """The parts that were written: to SAP by a sync, to files by a pull."""
    messages: tuple[str, ...] = ()
    """SAP's findings start with `file:line:col`."""
    package: str | None = None
    is_active: bool | None = None
    """None if it is not on SAP, or its state is not known."""
    changed_at: str | None = None
    changed_by: str | None = None
    transport: str | None = None


@frozen(kw_only=True)
class SyncReport:
    """The outcome of one run on a folder."""

    action: str
    objects: tuple[ObjectOutcome, ...]
    skipped: Mapping[str, str] = field(factory=dict)
    """The files and objects that cannot be synced, each with the reason."""
    notes: tuple[str, ...] = ()
    batch_id: str | None = None
    """Undoes all that the run wrote to SAP. None if it wrote nothing."""
    dry_run: bool = False

    @property
    def ok(self) -> bool:
        return all(each.ok for each in self.objects)

    @property
    def counts(self) -> dict[str, int]:
        """The number of objects by `result`."""
        return dict(Counter(each.result for each in self.objects))


def format_message(item: FolderObject, message: Message) -> str:
    """A finding as `file:line:col E: text`, with columns from 1."""
    at, kind = message.location, message.severity[0].upper()
    place = item.files.get(at.part) if at.ref in {None, item.ref} else None
    place = place or (at.ref or item.ref).label(at.part)
    position = f":{at.line}:{(at.column or 0) + 1}" if at.line else ""
    return f"{place}{position} {kind}: {message.text}"
