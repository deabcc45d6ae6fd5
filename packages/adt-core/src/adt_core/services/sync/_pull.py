"""Bringing SAP's objects into a folder, without ever losing a local change."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import PurePosixPath

from attrs import evolve

from adt_core._repository import packages
from adt_core._repository.packages import PackageTree
from adt_core._util import progress
from adt_core._util.tasks import uninterrupted
from adt_core._util.wording import listed
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, InvalidInput, StorageError
from adt_core.objects import file_names
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.services.sync import _abapgit, _attributes, _conflicts, _types, _xml_edits
from adt_core.services.sync._abapgit import DEFINITION, FORMATS
from adt_core.services.sync._comparison import FileComparison, SyncRun, package_problems
from adt_core.services.sync._layout import IGNORED, described, is_generated
from adt_core.services.sync._model import (
    FileState,
    FileStatus,
    FolderObject,
    ObjectOutcome,
    SyncReport,
    key_of,
)
from adt_core.services.sync._object_files import ObjectFiles

_STATE_AFTER: dict[str, FileState] = {
    "pulled": "same",
    "merged": "local_changed",
    "removed": "missing",
}


async def with_package(
    run: SyncRun, tree: PackageTree
) -> tuple[list[FolderObject], dict[str, str]]:
    """The folder's objects and the tree's, with a path for every part; and what is skipped."""
    places, skipped = {}, {}
    for hit in tree.objects:
        ref = packages.reference(hit)
        if ref and (ref.type.content is not Content.DOCUMENT or _has_xml(run, ref)):
            places[ref] = run.folders[hit.package]
        else:
            skipped[f"{hit.type} {hit.name}"] = "on SAP, of a type that is not synced"
    for group, members in (await packages.members_of(run.ctx, places)).items():
        if isinstance(members, AdtError):
            members.add_note(f"This happened while listing {group}.")
            raise members
        for member in members:
            if not is_generated(member):
                places.setdefault(member, places[group])
    # By file name, since the folder may have taken an include for a program.
    local = {file_names.source_file_name(item.ref): item for item in run.contents.items}
    known = [*run.contents.skipped, *(name for item in local.values() for name in item.xml)]
    on_disk, spelled = {name.lower(): name for name in known}, cache(run.folder.name_on_disk)
    items = []
    for ref, place in places.items():
        own = local.pop(file_names.source_file_name(ref), None)
        beside = PurePosixPath(next(iter(own.files.values()))).parent if own else place
        if not own and beside.parts:
            beside = PurePosixPath(spelled(str(beside)))
        item = FolderObject(ref=ref, files=_source_files(run, ref, own, beside))
        item = described(item, beside, on_disk) if _has_xml(run, ref) else item
        if run.layout.ignores(item.files[MAIN]):
            skipped[item.key] = IGNORED
        else:
            items.append(item)
    return sorted([*items, *local.values()], key=lambda item: key_of(item.ref)), skipped


def _has_xml(run: SyncRun, ref: ObjectRef) -> bool:
    return bool(run.language) and ref.type in FORMATS


def _source_files(
    run: SyncRun, ref: ObjectRef, own: FolderObject | None, beside: PurePosixPath
) -> dict[str, str]:
    """What the folder has as XML alone stays so, unless its source file was removed."""
    had_source = DEFINITION in run.state.record(key_of(ref)).parts
    if ref.type.content is Content.DOCUMENT or (own and MAIN in own.in_xml and not had_source):
        return {}
    usual = {part: str(beside / file_names.source_file_name(ref, part)) for part in ref.type.parts}
    return usual | (own.sources if own else {})


async def pull(run: SyncRun, comparisons: Sequence[FileComparison], *, merge: bool) -> SyncReport:
    found = () if run.contents.has_manifest else comparisons
    unserved = {each.item.key for each in found if not (each.info or each.local or each.error)}
    why = dict.fromkeys(sorted(unserved), "on SAP, which does not serve it through ADT")
    run.contents = evolve(run.contents, skipped={**run.contents.skipped, **why})
    comparisons = [each for each in comparisons if each.item.key not in unserved]
    facts = await _types.facts_for(run.ctx, comparisons)
    progress.report(f"Writing the files of {len(comparisons)} objects")
    begun: list[ObjectRef] = []
    user, baselines = await run.ctx.user(), run.ctx.baselines.bound()

    def one(comparison: FileComparison) -> ObjectOutcome:
        try:
            _attributes.leave_out_inexpressible(comparison)
            outcome = _pull(ObjectFiles(run, comparison, facts), merge=merge)
        except (StorageError, InvalidInput) as error:
            return comparison.outcome("failed", str(error), ok=False)
        item, remarks = comparison.item, _attributes.remarks(comparison) if outcome.ok else []
        if item.in_xml and item.in_xml[0] not in comparison.local and outcome.result == "pulled":
            begun.append(item.ref)
        if outcome.result in {"pulled", "merged"}:
            remarks += _on_drafts(comparison, user)
        return evolve(outcome, messages=(*outcome.messages, *remarks))

    def every() -> tuple[ObjectOutcome, ...]:
        unedited = [each for each in comparisons if not _xml_edits.is_edited(run, each)]
        outcomes = tuple(map(one, comparisons))
        _xml_edits.remember(run, unedited)
        baselines.pulled(
            (each.item.ref, part, each.sap[part])
            for each, outcome in zip(comparisons, outcomes, strict=True)
            for part in outcome.written_roles
            if part in each.item.sources and each.on_sap(part)
        )
        return outcomes

    outcomes = await uninterrupted(asyncio.to_thread(every))
    return SyncReport(action="pull", objects=outcomes, notes=_on_unseen(begun))


def _on_unseen(begun: Sequence[ObjectRef]) -> tuple[str, ...]:
    """What the new XML files of these objects lack. SAP does not tell which of them have it."""
    lacking = defaultdict(list)
    for ref in (each for each in begun if FORMATS[each.type].unseen):
        lacking[ref.type.name, FORMATS[ref.type].unseen].append(ref.name)
    lines = [f"{kind} {listed(names)}: {what}." for (kind, what), names in lacking.items()]
    head = (
        "The new XML lacks what a pull cannot get. If these objects have it, an import with abapGit"
        " over them can REMOVE it."
    )
    return ("\n  ".join([head, *lines]),) if lines else ()


def _on_drafts(comparison: FileComparison, user: str) -> list[str]:
    others = comparison.info.drafts_of_others(user) if comparison.info else {}
    return [f"It holds unactivated changes by {listed(others.values())}."] * bool(others)


def _pull(files: ObjectFiles, *, merge: bool) -> ObjectOutcome:
    run, comparison = files.run, files.comparison
    if comparison.error:
        return comparison.outcome("failed", comparison.error, ok=False)
    if problems := package_problems(run, comparison):
        return comparison.outcome("refused", *problems, ok=False)
    item = comparison.item
    if comparison.info:
        comparison.record.type = item.ref.type.code
        comparison.record.description = comparison.info.description
    shown, done = [], {}
    for part, name in item.files.items():
        if item.is_side(part) and not comparison.info:
            continue
        if part in comparison.local or comparison.on_sap(part):
            state = comparison.state(part)
            done[part], note = _pull_part(files, part, merge=merge)
            if not run.dry_run:
                state = _STATE_AFTER.get(done[part], state)
            file = FileStatus(part=part, path=name, state=state, note=note or done[part])
            is_open = done[part] == "conflict" and not note
            shown.append(_conflicts.explain(run.state, comparison, file) if is_open else file)
        else:
            comparison.record.parts.pop(part, None)
    if comparison.info and item.xml and files.change_xml({}):
        done.setdefault(item.in_xml[0], "pulled")
        done |= {part: "pulled" for part in item.in_xml[:1] if done[part] == "unchanged"}
    order = ("conflict", "merged", "pulled", "removed", "kept")
    result = next((word for word in order if word in done.values()), "unchanged")
    if result == "removed" and not comparison.info:
        _remove_object(files)
    changed = tuple(part for part, word in done.items() if word in {"merged", "pulled", "removed"})
    return evolve(
        comparison.outcome(result, *_left_out(run, comparison, changed), ok=result != "conflict"),
        files=tuple(file for file in shown if file.note != "unchanged"),
        written_roles=() if run.dry_run else changed,
    )


def _left_out(run: SyncRun, comparison: FileComparison, changed: Sequence[str]) -> list[str]:
    """What the files that were just written lack for abapGit."""
    item = comparison.item
    is_whole = item.xml or item.ref.type.content is Content.JSON
    if changed and run.language and not is_whole:
        return [*comparison.left_out, "abapGit cannot import it: its metadata file is not written."]
    lost = [
        name
        for part in changed
        if part in comparison.stored
        for name in _abapgit.not_in_xml(item.ref, part, comparison.stored[part])
    ]
    lacks = f"Its XML lacks {', '.join(lost)}, which an import with abapGit would remove or reset."
    return comparison.left_out + [lacks] * bool(lost)


def _pull_part(files: ObjectFiles, part: str, *, merge: bool) -> tuple[str, str]:
    """Pull one file. Returns what was done, in a word, and a note on it."""
    run, comparison = files.run, files.comparison
    state, sap = comparison.state(part), comparison.sap.get(part, "")
    if state == "same" and not _has_old_form(comparison, part):
        comparison.take_over(run.state, part, comparison.local[part])
        return "unchanged", ""
    if state == "local_changed":
        return "kept", ""
    if not comparison.on_sap(part):
        return _pull_deletion(files, part)
    if state in {"same", "missing", "sap_changed"}:
        was = comparison.local.get(part)
        files.replace(part, text := comparison.as_file(part, sap))
        comparison.take_over(run.state, part, text, was)
        comparison.record.part(part).pulled = source_hash(text)
        return "pulled", ""
    return _pull_conflict(files, part, merge=merge)


def _has_old_form(comparison: FileComparison, part: str) -> bool:
    """Whether a pull wrote a module's file with ADT's signature, which abapGit cannot import."""
    local = comparison.local[part]
    is_ours = comparison.baseline(part).pulled == source_hash(local)
    return is_ours and bool(comparison.item.xml) and comparison.as_file(part, local) != local


def _pull_conflict(files: ObjectFiles, part: str, *, merge: bool) -> tuple[str, str]:
    state, comparison = files.run.state, files.comparison
    has_baseline = comparison.state(part) != "differs"
    merged = _conflicts.merged(state, comparison, part) if has_baseline else None
    if merged is None or not (merge or merged == comparison.local[part]):
        return "conflict", ""
    files.replace(part, merged)
    comparison.take_over(state, part, None)
    return "merged", ""


def _pull_deletion(files: ObjectFiles, part: str) -> tuple[str, str]:
    comparison = files.comparison
    base = comparison.baseline(part)
    if base.sap is None or (comparison.info and comparison.state(part) == "missing"):
        return "kept", "kept: not on SAP yet" if part == MAIN else ""
    if not _is_as_pulled(files, [part]):
        return "conflict", "kept: gone from SAP, but not as a pull wrote it"
    files.replace(part, None)
    del comparison.record.parts[part]
    return "removed", ""


def _is_as_pulled(files: ObjectFiles, parts: Sequence[str]) -> bool:
    comparison = files.comparison
    if any(comparison.baseline(p).pulled != source_hash(comparison.local[p]) for p in parts):
        return False
    return not (set(parts) & set(comparison.item.in_xml) and files.has_more_than_sap())


def _remove_object(files: ObjectFiles) -> None:
    """Forget an object whose sources were removed. Its XML goes if it is as a pull wrote it."""
    comparison, item = files.comparison, files.comparison.item
    parts = [part for part in comparison.local if item.is_side(part)]
    if parts and _is_as_pulled(files, parts):
        files.change_xml(None)
    elif parts:
        comparison.left_out.append(f"{item.xml[0]} is kept, as it is not as a pull wrote it.")
        if _abapgit.can_stand_alone(item.ref):
            return  # Without its baseline, the next sync would create it again from the XML.
    files.run.state.objects.pop(item.key, None)
