"""Comparing files with SAP and with their baselines."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from attrs import Factory, define

from adt_core._context.base import ServiceContext
from adt_core.abap import json_source
from adt_core.abap.function_source import compose
from adt_core.abap.statements import split
from adt_core.abap.text import is_template, source_hash
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops.content import PROPERTIES, is_source
from adt_core.ops.documents.properties import OPTION
from adt_core.ops.documents.text_elements import CATEGORIES
from adt_core.ops.metadata import ObjectInfo
from adt_core.services.sync import _abapgit
from adt_core.services.sync._abapgit import DEFINITION, Subject, functions, plug_ins
from adt_core.services.sync._folder import SyncFolder
from adt_core.services.sync._layout import AbapGitLayout
from adt_core.services.sync._model import (
    FileState,
    FileStatus,
    FolderContents,
    FolderObject,
    ObjectOutcome,
)
from adt_core.services.sync._state import ObjectRecord, PartRecord, SyncState

_EMPTY = source_hash("")


@define
class SyncRun:
    """One action on one folder."""

    ctx: ServiceContext
    folder: SyncFolder
    state: SyncState
    contents: FolderContents
    dry_run: bool
    folders: Mapping[str, PurePosixPath] = Factory(dict)
    """Without a manifest: the packages of the tree, and where their files are."""
    layout: AbapGitLayout = AbapGitLayout()
    language: str = ""
    """The key of the logon language. It is empty if abapGit's XML is left out of this run."""

    def covers(self, package: str) -> bool:
        return package == self.contents.package or package in self.folders


@define
class FileComparison:
    """An object's files and SAP's newest texts, by part. Absent ones are left out."""

    item: FolderObject
    record: ObjectRecord
    local: dict[str, str] = Factory(dict)
    sap: dict[str, str] = Factory(dict)
    info: ObjectInfo | None = None
    error: str | None = None
    iso_language: str = ""
    stored: dict[str, str] = Factory(dict)
    """SAP's own texts of the parts in XML, of which `sap` has only what the XML can hold."""
    left_out: list[str] = Factory(list)
    """Sentences on what one side has, and the other cannot get."""
    local_attributes: dict[str, str] = Factory(dict)
    sap_attributes: dict[str, str] = Factory(dict)
    """By their path in the XML, the values that belong to no part. SAP may not tell them all."""

    was_known: bool = Factory(lambda self: bool(self.record.xml), takes_self=True)
    """Whether an earlier run has left its XML in step with SAP."""

    def subject(self, run: SyncRun) -> Subject:
        sources = {part: self.local[part] for part in self.item.sources if part in self.local}
        return Subject(self.item.ref, run.language, self.iso_language, sources)

    def in_xml(self, part: str, text: str) -> str:
        """A text of SAP's, reduced to what the part's file can hold."""
        if part not in self.item.in_xml or not text:
            return text
        key = key_in_xml(self.item.ref, part)
        return _abapgit.view(self.item.ref, {key: text})[key]

    def take(self, part: str, text: str) -> None:
        """Note what SAP has of a part."""
        self.sap[part] = self.in_xml(part, text)
        if part in self.item.in_xml:
            self.stored[part] = text
        if part == MAIN and DEFINITION in self.item.in_xml:
            try:
                self.take(DEFINITION, text)
            except InvalidInput as error:
                self.left_out.append(f"Its XML cannot be made from the source. {error.message}")
                self.item = self.item.without(*self.item.in_xml)

    def as_file(self, part: str, text: str) -> str:
        """A text of SAP's as a pull writes it, where abapGit frames a source otherwise."""
        if part == MAIN and self.item.ref.type.is_hooked and PROPERTIES in self.sap:
            option = json.loads(self.sap[PROPERTIES])[OPTION]
            return plug_ins.as_abapgit_has_it(self.item.ref, option, text)
        if part == MAIN and self.item.ref.type.has_signature:
            with suppress(InvalidInput):
                is_update = bool(self.info and self.info.update_task_kind)
                return functions.as_abapgit_has_it(text, is_update=is_update)
        return text

    def baseline(self, part: str) -> PartRecord:
        return self.record.parts.get(part) or PartRecord()

    def taken_back(self, state: SyncState, part: str) -> str:
        """The diff of an edited file, if that undoes a change that has come from SAP."""
        record, sap = self.baseline(part), self.sap.get(part, "")
        if not record.incoming or self.state(part) not in {"local_changed", "both_changed"}:
            return ""
        # If the text is lost, a file is refused with its whole diff from SAP's.
        base = sap if record.sap == source_hash(sap) else state.text(record.sap)
        return "" if base is None else state.taken_back(self.item.key, part, base, self.local[part])

    def take_over(
        self, state: SyncState, part: str, local: str | None, was: str | None = None
    ) -> None:
        """Make SAP's text the baseline, as the file has all of it. `local` is an equal file."""
        # A new part goes into an existing file only if that is the XML.
        is_new = self.baseline(part).sap is None
        is_incoming = not is_new or (self.was_known and self.item.is_side(part))
        digest = None if local is None else source_hash(local)
        sap = self.sap.get(part, "")
        state.set_baseline(self.item.key, part, sap, digest, is_incoming=is_incoming, was=was)

    def on_sap(self, part: str) -> bool:
        """False for an include that is absent, or holds only SAP's template comment."""
        text = self.sap.get(part, "")
        if part in CATEGORIES:
            return bool(self.info) and (bool(text) or self.baseline(part).sap not in {None, _EMPTY})
        return bool(self.info) and (part == MAIN or not is_template(text))

    def text_to_send(self, part: str) -> str:
        """The file as SAP takes it."""
        ref, text = self.item.ref, self.local[part]
        if part in self.item.in_xml:
            key, stored = key_in_xml(ref, part), self.stored.get(part, "")
            return _abapgit.to_send(ref, key, text, stored, self.iso_language)
        if ref.type.is_hooked and self.item.xml:
            return plug_ins.as_adt_has_it(text, self.sap.get(part, ""))
        if ref.type.has_signature and text:
            # A source that says nothing of parameters keeps those that the module has.
            current = self.sap.get(part) or self.local.get(DEFINITION, "")
            return compose(
                ref.name, text, None, "" if functions.has_comment_block(text) else current
            )
        return text

    def state(self, part: str) -> FileState:
        if part not in self.item.files:
            return "extra_on_sap"
        if part not in self.local or not self.info:
            return "missing"
        base, sap = self.baseline(part), source_hash(self.sap.get(part, ""))
        local = source_hash(self.local[part])
        if local == sap or self._is_equivalent(part):
            return "same"
        if base.sap is None or (base.sap == _EMPTY and not self.on_sap(part)):
            return self._state_of_new(part)
        if local != (base.local or base.sap):
            return "local_changed" if sap == base.sap else "both_changed"
        return "same" if sap == base.sap else "sap_changed"

    def is_passed_over(self, part: str) -> bool:
        """Whether a sync leaves this part of the XML alone, and goes on with the object's others.

        It does where the file has nothing new to write, or is known to differ but not why.
        """
        if not self.item.is_side(part):
            return False
        is_unsure = self.state(part) == "differs" and bool(self.baseline(MAIN).sap)
        is_old = part not in self.local or self.state(part) == "sap_changed"
        return part == DEFINITION or is_unsure or is_old

    def _state_of_new(self, part: str) -> FileState:
        if not self.on_sap(part):
            return "missing"
        if self.item.is_side(part):
            return "differs" if self.local[part] else "sap_changed"
        # A part without a baseline, of an object that has one, was begun on both sides.
        is_known = self.item.action == "either" and self.baseline(MAIN).sap
        return "both_changed" if is_known else "differs"

    def _is_equivalent(self, part: str) -> bool:
        """Whether the texts differ only by a template comment, JSON's layout or abapGit's frame."""
        if not self.local[part]:
            return not self.on_sap(part)
        if self.item.ref.type.content is Content.JSON:
            with suppress(InvalidInput):
                return json_source.parse(self.local[part]) == json_source.parse(self.sap[part])
        if self.local[part].startswith(plug_ins.NAMED):
            return self.local[part] == self.as_file(part, self.sap[part])
        if part == MAIN and self.item.ref.type.has_signature and '\n*"' in self.local[part]:
            with suppress(InvalidInput):
                ours, theirs = (
                    self.as_file(part, t) for t in (self.text_to_send(part), self.sap[part])
                )
                return _as_module(ours) == _as_module(theirs)
        return False

    @property
    def files(self) -> list[FileStatus]:
        extra = [part for part in self.sap if part not in self.item.files and self.on_sap(part)]
        return [
            FileStatus(part=part, path=self.item.files.get(part), state=self.state(part))
            for part in [*self.item.files, *extra]
        ]

    @property
    def digest(self) -> str:
        """A hash of all texts on both sides, which tells whether any has changed since."""
        parts = (part for part in self.item.files if part != DEFINITION)
        both = [(p, self.local.get(p, ""), self.sap.get(p, "")) for p in parts]
        hashes = [(part, source_hash(local), source_hash(sap)) for part, local, sap in both]
        return hashlib.sha256(repr(hashes).encode()).hexdigest()[:16]

    def outcome(self, result: str, *messages: str, ok: bool) -> ObjectOutcome:
        info = self.info
        return ObjectOutcome(
            ref=self.item.ref,
            result=result,
            ok=ok,
            files=() if self.error else tuple(self.files),
            messages=messages,
            package=info.package if info else None,
            is_active=info.is_active if info else None,
            changed_at=info.changed_at if info else None,
            changed_by=info.changed_by if info else None,
        )


def key_in_xml(ref: ObjectRef, part: str) -> str:
    """The XML's name for a part. A table without a source file has its main part there."""
    return DEFINITION if is_source(ref, part) else part


def _as_module(text: str) -> tuple[list[str], list[str]]:
    """The signature without its layout and letter case, and the other lines that are not empty."""
    header = next((each for each in split(text) if each.keyword == "FUNCTION"), None)
    if header is None:
        return [], [text]
    words = [word.text if word.text[0] in "'`" else word.text.upper() for word in header.tokens]
    rest = text[: header.start] + text[header.end :]
    return words, [line for line in rest.split("\n") if line]


def package_problems(run: SyncRun, comparison: FileComparison) -> list[str]:
    if comparison.info and not run.covers(comparison.info.package):
        return [f"It is in package {comparison.info.package}, not in {run.contents.package}."]
    return []
