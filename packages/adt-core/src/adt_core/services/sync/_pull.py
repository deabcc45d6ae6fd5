"""Bringing SAP's sources into a folder, without ever losing a local change."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from attrs import evolve

from adt_core._repository import packages
from adt_core._repository.packages import PackageTree
from adt_core._util import progress
from adt_core.abap.text import source_hash
from adt_core.errors import AdtError, StorageError
from adt_core.objects import file_names
from adt_core.objects.types import MAIN, Content
from adt_core.services.sync import _conflicts
from adt_core.services.sync._comparison import FileComparison, SyncRun, package_problems
from adt_core.services.sync._layout import is_generated
from adt_core.services.sync._model import FileState, FileStatus, FolderObject, ObjectOutcome, key_of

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
        if ref and ref.type.content is not Content.DOCUMENT:
            places[ref] = run.folders[hit.package]
        else:
            skipped[f"{hit.type} {hit.name}"] = "on SAP, of a type without source"
    for group, members in (await packages.members_of(run.ctx, places)).items():
        if isinstance(members, AdtError):
            members.add_note(f"This happened while listing {group}.")
            raise members
        for member in members:
            if not is_generated(member):
                places.setdefault(member, places[group])
    # By file name, since the folder may have taken an include for a program.
    local = {file_names.source_file_name(item.ref): item for item in run.contents.items}
    items = []
    for ref, place in places.items():
        own = local.pop(file_names.source_file_name(ref), None)
        files = dict(own.files) if own else {}
        beside = PurePosixPath(next(iter(files.values()))).parent if files else place
        if not files and beside.parts:
            beside = PurePosixPath(run.folder.name_on_disk(str(beside)))
        for part in ref.type.parts:
            files.setdefault(part, str(beside / file_names.source_file_name(ref, part)))
        items.append(FolderObject(ref=ref, files={part: files[part] for part in ref.type.parts}))
    return sorted([*items, *local.values()], key=lambda item: key_of(item.ref)), skipped


def pull(
    run: SyncRun, comparisons: Sequence[FileComparison], *, merge: bool
) -> list[ObjectOutcome]:
    progress.report(f"Writing the files of {len(comparisons)} objects")
    outcomes = []
    for comparison in comparisons:
        try:
            outcomes.append(_pull(run, comparison, merge=merge))
        except StorageError as error:
            outcomes.append(comparison.outcome("failed", str(error), ok=False))
    return outcomes


def _pull(run: SyncRun, comparison: FileComparison, *, merge: bool) -> ObjectOutcome:
    if comparison.error:
        return comparison.outcome("failed", comparison.error, ok=False)
    if problems := package_problems(run, comparison):
        return comparison.outcome("refused", *problems, ok=False)
    if comparison.info:
        comparison.record.type, comparison.record.description = (
            comparison.item.ref.type.code,
            comparison.info.description,
        )
    files, done = [], {}
    for part, name in comparison.item.files.items():
        if part in comparison.local or comparison.on_sap(part):
            state = comparison.state(part)
            done[part], note = _pull_part(run, comparison, part, merge=merge)
            if not run.dry_run:
                state = _STATE_AFTER.get(done[part], state)
            file = FileStatus(part=part, path=name, state=state, note=note or done[part])
            is_open = done[part] == "conflict" and not note
            files.append(_conflicts.explain(run.state, comparison, file) if is_open else file)
        else:
            comparison.record.parts.pop(part, None)
    order = ("conflict", "merged", "pulled", "removed", "kept")
    result = next((word for word in order if word in done.values()), "unchanged")
    if result == "removed" and not comparison.info:
        run.state.objects.pop(comparison.item.key, None)
    changed = tuple(part for part, word in done.items() if word in {"merged", "pulled", "removed"})
    return evolve(
        comparison.outcome(result, ok=result != "conflict"),
        files=tuple(file for file in files if file.note != "unchanged"),
        written_roles=() if run.dry_run else changed,
    )


def _pull_part(
    run: SyncRun, comparison: FileComparison, part: str, *, merge: bool
) -> tuple[str, str]:
    """Pull one file. Returns what was done, in a word, and a note on it."""
    key, state, sap = comparison.item.key, comparison.state(part), comparison.sap.get(part, "")
    if state == "same":
        run.state.set_baseline(key, part, sap, source_hash(comparison.local[part]))
        return "unchanged", ""
    if state == "local_changed":
        return "kept", ""
    if not comparison.on_sap(part):
        return _pull_deletion(run, comparison, part)
    if state in {"missing", "sap_changed"}:
        _replace(run, comparison, part, sap)
        run.state.set_baseline(key, part, sap, None)
        comparison.record.part(part).pulled = source_hash(sap)
        return "pulled", ""
    return _pull_conflict(run, comparison, part, merge=merge)


def _pull_conflict(
    run: SyncRun, comparison: FileComparison, part: str, *, merge: bool
) -> tuple[str, str]:
    has_baseline = comparison.state(part) != "differs"
    merged = _conflicts.merged(run.state, comparison, part) if has_baseline else None
    if merged is None or not (merge or merged == comparison.local[part]):
        return "conflict", ""
    _replace(run, comparison, part, merged)
    run.state.set_baseline(comparison.item.key, part, comparison.sap[part], None)
    return "merged", ""


def _pull_deletion(run: SyncRun, comparison: FileComparison, part: str) -> tuple[str, str]:
    base, local = comparison.baseline(part), source_hash(comparison.local[part])
    if base.sap is None or (comparison.info and comparison.state(part) == "missing"):
        return "kept", "kept: not on SAP yet" if part == MAIN else ""
    if base.pulled != local:
        return "conflict", "kept: gone from SAP, but not as a pull wrote it"
    _replace(run, comparison, part, None)
    del comparison.record.parts[part]
    return "removed", ""


def _replace(run: SyncRun, comparison: FileComparison, part: str, text: str | None) -> None:
    name, known = comparison.item.files[part], comparison.local.get(part)
    now = run.folder.read(name)
    if now is not None and (known is None or source_hash(now) != source_hash(known)):
        raise StorageError(f"{name} was changed during the pull, and is kept.")
    if run.dry_run:
        return
    if text is None:
        run.folder.remove(name)
    else:
        run.folder.write(name, f"{text}\n")
