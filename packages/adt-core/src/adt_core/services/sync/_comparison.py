"""Comparing files with SAP and with their baselines, in few round trips."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from attrs import Factory, define, evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._util import progress
from adt_core._write.model import is_alike
from adt_core.abap.function_source import compose
from adt_core.abap.skeleton import is_skeleton
from adt_core.abap.statements import split
from adt_core.abap.text import is_template, normalize, source_hash
from adt_core.errors import AdtError, InvalidInput, LogonFailed, NoSourceYet, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.types import MAIN, Content
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.source import StoredText, Version
from adt_core.ops.transport_check import transport_check
from adt_core.services.sync._folder import SyncFolder
from adt_core.services.sync._model import (
    FileState,
    FileStatus,
    FolderContents,
    FolderObject,
    ObjectOutcome,
)
from adt_core.services.sync._state import ObjectRecord, PartRecord, SyncState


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

    def baseline(self, part: str) -> PartRecord:
        return self.record.parts.get(part) or PartRecord()

    def on_sap(self, part: str) -> bool:
        """False for an include that is absent, or holds only SAP's template comment."""
        return bool(self.info) and (part == MAIN or not is_template(self.sap.get(part, "")))

    def text_to_send(self, part: str) -> str:
        """The file as SAP takes it. abapGit has a module's signature in a comment."""
        ref, text = self.item.ref, self.local[part]
        if ref.type.has_signature and text:
            return compose(ref.name, text, None, self.sap.get(part, ""))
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
        if base.sap is None or (base.sap == source_hash("") and not self.on_sap(part)):
            return self._state_of_new(part)
        if local != (base.local or base.sap):
            return "local_changed" if sap == base.sap else "both_changed"
        return "same" if sap == base.sap else "sap_changed"

    def _state_of_new(self, part: str) -> FileState:
        if not self.on_sap(part):
            return "missing"
        # A part without a baseline, of an object that has one, was begun on both sides.
        is_known = self.item.action == "either" and self.baseline(MAIN).sap
        return "both_changed" if is_known else "differs"

    def _is_equivalent(self, part: str) -> bool:
        """Whether the texts differ only by a template comment or a module signature's layout."""
        if not self.local[part]:
            return not self.on_sap(part)
        if self.item.ref.type.has_signature and '\n*"' in self.local[part]:
            with suppress(InvalidInput):
                return _as_module(self.text_to_send(part)) == _as_module(self.sap[part])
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
        both = [(p, self.local.get(p, ""), self.sap.get(p, "")) for p in self.item.files]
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


async def compare(run: SyncRun, items: Sequence[FolderObject]) -> list[FileComparison]:
    """Read the files and SAP. What cannot be read, on either side, is the `error` of its object."""
    comparisons = [FileComparison(item, run.state.record(item.key)) for item in items]
    for comparison in comparisons:
        is_abap = comparison.item.ref.type.content is Content.ABAP
        try:
            for part, name in comparison.item.files.items():
                if (text := run.folder.read(name)) is not None:
                    comparison.local[part] = normalize(text, keep_blanks=not is_abap)
        except AdtError as error:
            comparison.error = str(error)
    progress.report(f"Comparing {len(comparisons)} objects with SAP")
    await _look_up(run.ctx, comparisons)
    # A file does not say whether SAP has its TABL as a table or as a structure.
    tables = [p for p in comparisons if p.item.ref.type is types.TABLE and not (p.info or p.error)]
    for comparison in tables:
        comparison.item = evolve(
            comparison.item, ref=evolve(comparison.item.ref, type=types.STRUCTURE)
        )
    await _look_up(run.ctx, tables)
    present = [comparison for comparison in comparisons if comparison.info and not comparison.error]
    for comparison, texts in zip(
        present, await read_texts(run.ctx, present, "inactive"), strict=True
    ):
        comparison.sap = texts
        if not comparison.error:
            _recover_interrupted_run(run, comparison, await run.ctx.user())
    return comparisons


async def _look_up(ctx: ServiceContext, comparisons: Sequence[FileComparison]) -> None:
    ops = [read_info(comparison.item.ref) for comparison in comparisons]
    results = await ctx.executor.batch(ops)
    for comparison, op in zip(comparisons, ops, strict=True):
        ref, info = comparison.item.ref, results.get(op)
        if isinstance(info, NoSourceYet):
            package = (await ctx.executor.run(transport_check(ref))).package
            comparison.info = ObjectInfo(ref=ref, package=package, is_active=False)
        elif isinstance(info, ObjectInfo):
            comparison.info = info
        elif isinstance(info, LogonFailed):
            raise info
        elif isinstance(info, Unsupported) and comparison.record.type != ref.type.code:
            continue  # It is absent, unless it was pulled from here: then it is an error.
        elif not isinstance(info, NotFound):
            comparison.error = str(info)


async def read_texts(
    ctx: ServiceContext, comparisons: Sequence[FileComparison], version: Version
) -> list[dict[str, str]]:
    """For each pair the texts by part. A failed read becomes the pair's error."""
    refs = [comparison.item.ref for comparison in comparisons]
    keys = [
        [
            (ref, part, version)
            for part in ref.type.parts
            if ref.type.content is not Content.DOCUMENT
        ]
        for ref in refs
    ]
    found = await sources.fetch(ctx, (key for own in keys for key in own))
    texts: list[dict[str, str]] = []
    for comparison, own in zip(comparisons, keys, strict=True):
        texts.append({})
        for key in own:
            if isinstance(got := found[key], StoredText):
                texts[-1][key[1]] = got.text
            elif not isinstance(got, NotFound) or key[1:] == (MAIN, "inactive"):
                comparison.error = str(got)
    return texts


async def active_texts(
    ctx: ServiceContext, comparisons: Sequence[FileComparison]
) -> dict[str, dict[str, str]]:
    """By key, the active version of each object that has a draft."""
    drafts = [
        comparison
        for comparison in comparisons
        if comparison.info and not (comparison.info.is_active or comparison.error)
    ]
    texts = await read_texts(ctx, drafts, "active")
    return {comparison.item.key: own for comparison, own in zip(drafts, texts, strict=True)}


def _recover_interrupted_run(run: SyncRun, comparison: FileComparison, user: str) -> None:
    """Record the writes of an earlier run that landed after its last save of the state."""
    record, info, key = comparison.record, comparison.info, comparison.item.key
    us = {"", user}
    if record.creating and info:
        if info.created_by.upper() in us and run.covers(info.package):
            record.created_by_this_manifest = record.creating
        else:
            record.parts.clear()
        record.creating = None
    for part, base in record.parts.items():
        now = comparison.sap.get(part, "")
        if base.sending is None or source_hash(now) == base.sap:
            continue
        sent = run.state.text(base.sending)
        if source_hash(now) == base.sending or (sent is not None and is_alike(sent, now)):
            run.state.set_baseline(key, part, now, base.sending_from)
        elif (
            base.sap is None
            and info
            and info.changed_by.upper() in us
            and _is_as_created(info, now)
        ):
            run.state.set_baseline(key, part, now, None)


def _is_as_created(info: ObjectInfo, text: str) -> bool:
    """Whether the text is what SAP gives a new object. A new table has one field."""
    if info.ref.type.content is Content.ABAP:
        return is_skeleton(text)
    is_table = info.ref.type in types.TABLE_OR_STRUCTURE
    return not text or (is_table and not info.is_active and text.count(";") < 2)
