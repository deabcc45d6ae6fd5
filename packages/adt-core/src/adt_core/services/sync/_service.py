"""The service `client.sync`."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from attrs import evolve, fields

from adt_core._context.base import Service, ServiceContext
from adt_core._gate.journal import new_id
from adt_core._repository import packages
from adt_core._repository.activation_order import in_activation_order
from adt_core._repository.language_keys import language_key
from adt_core._repository.origins import FileOrigin
from adt_core._repository.source_paths import SourcePaths
from adt_core._util.tasks import uninterrupted
from adt_core._write.checks import prechecks
from adt_core._write.model import WriteOptions
from adt_core.config import SystemConfig
from adt_core.errors import InvalidInput, LimitExceeded, NotFound, Refused
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN, Category, Content, object_type
from adt_core.services.sync import (
    _activate,
    _clone,
    _layout,
    _manifest,
    _packages,
    _paths,
    _pull,
    _push,
    _status,
)
from adt_core.services.sync._abapgit import FORMATS
from adt_core.services.sync._clone import CloneReport
from adt_core.services.sync._comparison import FileComparison, SyncRun, package_problems
from adt_core.services.sync._folder import SyncFolder
from adt_core.services.sync._model import FolderContents, FolderObject, SyncReport, key_of
from adt_core.services.sync._origin import origin_of
from adt_core.services.sync._reading import compare
from adt_core.services.sync._state import STATE_FILE, SyncState, lock_folder


class Sync(Service):
    """`client.sync`: keeps a folder and SAP in step.

    The folder has a `manifest.json`, or files with abapGit's names. Each file has a baseline: SAP's
    text when the two were last in step. What fails for one object is in the report, and is not
    raised.
    """

    async def pull(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str | ObjectRef] = (),
        merge: bool = False,
        dry_run: bool = False,
    ) -> SyncReport:
        """Write SAP's newest objects into the folder, as abapGit has them. No local change is lost.

        Args:
            folder: The folder, under the file roots.
            package: Without a manifest, the folder's top package. It is remembered. Given one, a
                missing folder is made.
            phase: Only the manifest's objects of this phase.
            objects: Only these, each an `ObjectRef` or `TYPE:NAME`.
            merge: Where both sides changed, apply a clean three-way merge.
            dry_run: Report, but change no file and no baseline.

        Returns:
            For each object `pulled`, `merged`, `removed`, `kept`, `unchanged`, `conflict`,
            `refused` or `failed`.

        Raises:
            InvalidInput: The folder, its manifest or the choice of objects is faulty.
            Refused: A path is outside the file roots, or the manifest is for another system.
            Conflict: Another run is working on the folder.

        """
        async with _open_folder(self._ctx, folder, package, dry_run=dry_run, is_pull=True) as run:
            tree = None if run.contents.has_manifest else await _list_packages(run, is_pull=True)
            if tree:
                items, skipped = await _pull.with_package(run, tree)
                paths = {name for item in items for name in item.xml}
                left = {
                    name: why for name, why in run.contents.skipped.items() if name not in paths
                }
                run.contents = evolve(run.contents, items=tuple(items), skipped=left | skipped)
            comparisons = await _compare_and_bind(run, _scope(run.contents, phase, objects))
            report = await _pull.pull(run, comparisons, merge=merge)
            notes = await _packages.pull(run, tree) if tree and run.language else []
            return _report(run, evolve(report, notes=(*notes, *report.notes)))

    async def status(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str | ObjectRef] = (),
        dry_run: bool = False,
    ) -> SyncReport:
        """Compare each file with SAP, and give a baseline to those that lack none of SAP's lines.

        Args:
            folder: The folder, under the file roots.
            package: Without a manifest, the folder's top package. It is remembered.
            phase: Only the manifest's objects of this phase.
            objects: Only these, each an `ObjectRef` or `TYPE:NAME`.
            dry_run: Record no baselines.

        Returns:
            For each object `ok`, `different`, `missing` or `failed`, and the state of each file.

        Raises:
            InvalidInput: The folder, its manifest or the choice of objects is faulty.
            Refused: A path is outside the file roots, or the manifest is for another system.
            Conflict: Another run is working on the folder.

        """
        async with _open_folder(self._ctx, folder, package, dry_run=dry_run) as run:
            outcomes = await _status.status(
                run, await _compare_scope(run, phase, objects, report_missing_files=not objects)
            )
            return _report(run, SyncReport(action="status", objects=tuple(outcomes)))

    async def check(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str | ObjectRef] = (),
    ) -> SyncReport:
        """Have SAP check the syntax of the files. Nothing is saved.

        Args:
            folder: The folder, under the file roots.
            package: Without a manifest, the folder's top package. It is remembered.
            phase: Only the manifest's objects of this phase.
            objects: Only these, each an `ObjectRef` or `TYPE:NAME`. With a manifest, give this or
                `phase`.

        Returns:
            For each object `clean`, `errors`, `not_checked`, `no_source` or `failed`, with SAP's
            findings.

        Raises:
            InvalidInput: The folder, its manifest or the choice of objects is faulty.
            Refused: A path is outside the file roots, or the manifest is for another system.
            Conflict: Another run is working on the folder.

        """
        async with _open_folder(self._ctx, folder, package, dry_run=True) as run:
            outcomes = await _status.check(
                run, await _compare_scope(run, phase, objects, needs_scope=True)
            )
            return evolve(
                _report(run, SyncReport(action="check", objects=tuple(outcomes))), dry_run=False
            )

    async def sync(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str | ObjectRef] = (),
        transport: str | None = None,
        dry_run: bool = False,
    ) -> SyncReport:
        """Create what is missing, save changed files as drafts, and check them. It never deletes.

        A repository with `.abapgit.xml` goes into a system that has none of its objects whole, with
        its packages, or not at all.

        Args:
            folder: The folder, under the file roots.
            package: Without a manifest, the folder's top package. It is remembered.
            phase: Only the manifest's objects of this phase.
            objects: Only these, each an `ObjectRef` or `TYPE:NAME`. With a manifest, give this or
                `phase`.
            transport: The request to record the changes in. By default, the one that holds each
                object.
            dry_run: Report what would be written, and write nothing.

        Returns:
            For each object a result such as `created`, `written`, `unchanged`, `errors` or
            `refused`. Its `batch_id` undoes the run.

        Raises:
            InvalidInput: The folder, its manifest or the choice of objects is faulty.
            Refused: Writes are not allowed, a path is outside the file roots, or the manifest is
                for another system.
            Conflict: Another run is working on the folder.

        """
        ctx = evolve(prechecks.begin(self._ctx, WriteOptions(transport=transport)), batch=new_id())
        async with _open_folder(ctx, folder, package, dry_run=dry_run) as run:
            comparisons = await _compare_scope(run, phase, objects, needs_scope=True)
            ordered = await _in_order(run, comparisons)
            return _report(run, await _push.push(run, ordered, transport, is_all=not objects))

    async def activate(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str | ObjectRef] = (),
        dry_run: bool = False,
    ) -> SyncReport:
        """Activate the drafts that the last sync checked clean. If one object is refused, none is.

        Args:
            folder: The folder, under the file roots.
            package: Without a manifest, the folder's top package. It is remembered.
            phase: Only the manifest's objects of this phase.
            objects: Only these, each an `ObjectRef` or `TYPE:NAME`. With a manifest, give this or
                `phase`.
            dry_run: Report what would be activated, and activate nothing.

        Returns:
            For each object a result such as `activated`, `unchanged`, `errors` or `refused`.

        Raises:
            InvalidInput: The folder, its manifest or the choice of objects is faulty.
            Refused: Writes are not allowed, a path is outside the file roots, or the manifest is
                for another system.
            Conflict: Another run is working on the folder, or a draft changed during the review.

        """
        async with _open_folder(
            prechecks.begin(self._ctx, {}), folder, package, dry_run=dry_run
        ) as run:
            comparisons = await _compare_scope(run, phase, objects, needs_scope=True)
            return _report(
                run, await _activate.activate_all(run, await _in_order(run, comparisons))
            )

    async def accept_sap(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        objects: Sequence[str | ObjectRef],
        dry_run: bool = False,
    ) -> SyncReport:
        """Keep the files, and let the next sync overwrite SAP's texts: these become the baselines.

        Args:
            folder: The folder, under the file roots.
            package: Without a manifest, the folder's top package. It is remembered.
            objects: The objects to do it for, each an `ObjectRef` or `TYPE:NAME`.
            dry_run: Change no baseline.

        Returns:
            For each object `accepted` or `failed`.

        Raises:
            InvalidInput: The folder, its manifest or the choice of objects is faulty.
            Refused: A path is outside the file roots, or the manifest is for another system.
            Conflict: Another run is working on the folder.

        """
        if not objects:
            raise InvalidInput("accept_sap needs objects, each as TYPE:NAME.")
        async with _open_folder(self._ctx, folder, package, dry_run=dry_run) as run:
            outcomes = [
                _status.accept_sap(run, comparison)
                for comparison in await _compare_scope(run, None, objects)
            ]
            return _report(run, SyncReport(action="accept_sap", objects=tuple(outcomes)))

    async def clone_package(
        self,
        package: str,
        target: str,
        *,
        suffix: str | None = None,
        prefix: str = "",
        objects: Sequence[str | ObjectRef] = (),
        transport: str | None = None,
        activate: bool = False,
        dry_run: bool = True,
    ) -> CloneReport:
        """Copy a package's objects under new names, with their references to each other.

        Args:
            package: The package to copy, without its subpackages.
            target: The existing package that gets the copies.
            suffix: Added to each name. Without a prefix, it is `_VN` by default.
            prefix: Put before each name, after its namespace.
            objects: Only these, each an `ObjectRef` or `TYPE:NAME`.
            transport: The request to record the copies in.
            activate: Activate the copies together.
            dry_run: Only plan the names. This is the default.

        Returns:
            The new names, and either the problems that prevent the copy or the result of the
            writes.

        Raises:
            InvalidInput: The suffix or prefix is faulty, or there is nothing to copy.
            LimitExceeded: There are too many objects for one batch.
            NotFound: One of the two packages does not exist.
            Refused: The policy or the reviewer does not allow the writes.

        """
        options = WriteOptions(transport=transport, check=False, activate=activate, dry_run=dry_run)
        ctx = evolve(prechecks.begin(self._ctx, options), batch=new_id())
        affixes = prefix.strip(), (("" if prefix else "_VN") if suffix is None else suffix.strip())
        return await _clone.clone(
            ctx, package, target, affixes, only=_keys(objects), options=options
        )

    async def paths(
        self, folder: str | Path | None = None, *, package: str | None = None
    ) -> SourcePaths:
        """Tell which file holds each source, for reports such as SARIF. Nothing is written.

        Args:
            folder: A folder with a manifest or abapGit's file names. SAP is then not asked.
            package: Without `folder`: the layout that a pull of this package into a new folder has.

        Returns:
            The paths, from the folder. With neither argument, they are abapGit's file names alone.

        Raises:
            InvalidInput: The folder is missing, has no sources, or its manifest is faulty.
            NotFound: There is no such package.
            Refused: The folder is outside the file roots.

        """
        if folder:
            return await asyncio.to_thread(
                _paths.in_folder, self._ctx, SyncFolder(self._ctx, folder)
            )
        return await _paths.of_package(self._ctx, package) if package else SourcePaths()

    def origin_of(self, file: str | Path, ref: ObjectRef) -> FileOrigin | None:
        """Find the text on SAP that a file of a synced folder was made from. SAP is not asked.

        Args:
            file: A source file, under the file roots.
            ref: The object that it is taken to hold.

        Returns:
            The file's baseline. None unless a folder above it has one for this object and system.

        Raises:
            Refused: The file is outside the file roots.
            InvalidInput: The folder's manifest is faulty.
            StorageError: The folder's state cannot be read.

        """
        return origin_of(self._ctx, self._ctx.local_path(file), ref)


@asynccontextmanager
async def _open_folder(
    ctx: ServiceContext,
    name: str | Path,
    package: str | None,
    *,
    dry_run: bool,
    is_pull: bool = False,
) -> AsyncIterator[SyncRun]:
    """Lock and read the folder."""
    folder = SyncFolder(ctx, name)
    if not (folder.root.is_dir() or (is_pull and package and not folder.root.exists())):
        raise InvalidInput(f"There is no folder {folder.root}.", hint="Pull a package to make one.")
    package = object_name(package) if package else None
    async with lock_folder(folder):
        state = SyncState(folder, ctx.config, dry_run=dry_run)
        contents = await asyncio.to_thread(_read, folder, state, package)
        _require_system(ctx, contents)
        if not (contents.items or is_pull):
            raise InvalidInput(f"{folder.root} has no manifest.json and no abapGit source files.")
        run = SyncRun(ctx, folder, state, contents, dry_run)
        if not contents.has_manifest:
            await _settle_language(run)
        try:
            yield run
        finally:
            await uninterrupted(asyncio.to_thread(state.finish))


def _read(folder: SyncFolder, state: SyncState, package: str | None) -> FolderContents:
    if contents := _manifest.read(folder):
        if package not in {None, contents.package}:
            raise InvalidInput(f"The manifest is for package {contents.package}, not {package}.")
        return contents
    if not (package := package or state.package):
        raise InvalidInput(
            f"{folder.root} has no manifest.json, and no {STATE_FILE} that names its package.",
            hint="Give the package.",
        )
    return _layout.discover(folder, _layout.AbapGitLayout.of(folder), state, object_name(package))


async def _settle_language(run: SyncRun) -> None:
    """Leave the XML out under another logon language, where its texts would be translations."""
    run.layout, key = _layout.AbapGitLayout.of(run.folder), await language_key(run.ctx)
    if run.layout.language in {"", key}:
        run.language = key
        return
    contents = run.contents
    xml = [*(name for item in contents.items for name in item.xml), *contents.package_files]
    why = f"XML in the language {run.layout.language}, under a logon in {run.ctx.config.language}"
    run.contents = evolve(
        contents,
        items=tuple(item.without(*item.in_xml) for item in contents.items if item.sources),
        skipped={**contents.skipped, **dict.fromkeys(xml, why)},
        package_files=(),
    )


def _require_system(ctx: ServiceContext, contents: FolderContents) -> None:
    """Refuse a manifest for another system. A system without a name of its own is not compared."""
    name = ctx.config.name
    if (
        contents.system.upper() not in {"", name.upper()}
        and name != fields(SystemConfig).name.default
    ):
        with ctx.executor.auditing_refusals():
            raise Refused(
                f"Refused: the manifest is for system {contents.system}, and this is {name}.",
                hint="Name that system, or change the manifest.",
            )


async def _list_packages(run: SyncRun, *, is_pull: bool = False) -> packages.PackageTree | None:
    """None if SAP lacks the top package, and the folder describes it."""
    try:
        tree = await packages.walk(
            run.ctx, run.contents.package, max_packages=packages.MAX_PACKAGES
        )
    except NotFound:
        if is_pull or not _packages.describes_top(run):
            raise
        return None
    if tree.truncated:
        raise LimitExceeded(f"{run.contents.package} has over {packages.MAX_PACKAGES} packages.")
    if is_pull and not run.layout.is_stated:
        fitting = _layout.AbapGitLayout.fitting(tree)
        if not run.contents.items or fitting.folders(tree) == run.layout.folders(tree):
            run.layout = fitting
    run.folders = run.layout.folders(tree)
    return tree


async def _compare_and_bind(run: SyncRun, items: Sequence[FolderObject]) -> list[FileComparison]:
    """Compare, and record the package. That may change only if the objects have moved there."""
    comparisons = await compare(run, items)
    if run.contents.has_manifest:
        return comparisons
    if (old := run.state.bound_package) not in {"", run.contents.package}:
        for comparison in comparisons:
            if comparison.record.parts and (problems := package_problems(run, comparison)):
                raise InvalidInput(
                    f"{run.folder.root} holds package {old}, with {comparison.item.ref}."
                    f" {problems[0]}",
                    hint="Use a folder of its own for each package.",
                )
    if (
        not any(comparison.record.parts for comparison in comparisons)
        and _has_baselines(run)
        and old
    ):
        return comparisons  # No object in this scope shows whether they have moved.
    run.state.bind(run.contents.package)
    return comparisons


def _has_baselines(run: SyncRun) -> bool:
    return any(run.state.record(item.key).parts for item in run.contents.items)


async def _compare_scope(
    run: SyncRun,
    phase: int | None,
    objects: Sequence[str | ObjectRef],
    *,
    needs_scope: bool = False,
    report_missing_files: bool = False,
) -> list[FileComparison]:
    """Compare the chosen objects. `report_missing_files` lists the package's others as skipped."""
    if needs_scope and run.contents.has_manifest and phase is None and not objects:
        raise InvalidInput("With a manifest, give either phase or objects.")
    items = _scope(run.contents, phase, objects)
    if not run.contents.has_manifest:
        tree = await _list_packages(run)
        if report_missing_files and tree:
            refs = filter(None, map(packages.reference, tree.objects))
            keys = {
                key_of(ref)
                for ref in refs
                if ref.type.content is not Content.DOCUMENT or ref.type in FORMATS
            }
            left = dict.fromkeys(sorted(keys - {i.key for i in items}), "on SAP, without a file")
            run.contents = evolve(run.contents, skipped={**run.contents.skipped, **left})
    comparisons = await _compare_and_bind(run, items)
    return _without_early_documentation(run, comparisons) if needs_scope else comparisons


def _without_early_documentation(
    run: SyncRun, comparisons: list[FileComparison]
) -> list[FileComparison]:
    """SAP makes a documentation's nodes from its object, which must be active for that."""
    drafts = {
        (each.item.ref.type.code, each.item.ref.name)
        for each in comparisons
        if not (each.info and each.info.is_active)
    }
    early = {
        each.item.key
        for each in comparisons
        if each.item.ref.type.category is Category.DOCUMENTS
        and MAIN in each.local
        and not each.info
        if (json.loads(each.local[MAIN])["refObjectType"], each.item.ref.name) in drafts
    }
    why = dict.fromkeys(early, "its object is not active yet: sync again once it is")
    run.contents = evolve(run.contents, skipped={**run.contents.skipped, **why})
    return [each for each in comparisons if each.item.key not in early]


async def _in_order(run: SyncRun, comparisons: list[FileComparison]) -> list[FileComparison]:
    """The manifest's order, or else that of activation. Unchanged active objects are not parsed."""
    if run.contents.has_manifest:
        return comparisons
    by_ref = {comparison.item.ref: comparison for comparison in comparisons}
    texts = {
        ref: []
        if comparison.info
        and comparison.info.is_active
        and comparison.local.items() <= comparison.sap.items()
        else [t for p, t in comparison.local.items() if not comparison.item.is_side(p)]
        for ref, comparison in by_ref.items()
    }
    return [by_ref[ref] for ref in await asyncio.to_thread(in_activation_order, texts)]


def _keys(objects: Sequence[str | ObjectRef]) -> list[str]:
    keys = []
    for entry in [objects] if isinstance(objects, str | ObjectRef) else objects:
        if isinstance(entry, ObjectRef):
            keys.append(key_of(entry))
            continue
        if not isinstance(entry, str):
            raise TypeError(f"Each of `objects` is an ObjectRef or TYPE:NAME, not {entry!r}.")
        kind, colon, name = entry.partition(":")
        if not colon:
            raise InvalidInput(f"{entry!r} must be TYPE:NAME, as in CLAS:ZCL_ORDER.")
        keys.append(f"{object_type(kind).name}:{object_name(name)}")
    return keys


def _scope(
    contents: FolderContents, phase: int | None, objects: Sequence[str | ObjectRef]
) -> list[FolderObject]:
    if phase is not None and objects:
        raise InvalidInput("Give either phase or objects, not both.")
    if phase is not None:
        phases = sorted({item.phase for item in contents.items if item.phase is not None})
        if phase not in phases:
            listed = ", ".join(map(str, phases)) or "none"
            raise InvalidInput(f"There is no phase {phase}. The folder's phases are: {listed}.")
        return [item for item in contents.items if item.phase == phase]
    keys = set(_keys(objects))
    if unknown := sorted(keys - {item.key for item in contents.items}):
        raise InvalidInput(f"The folder does not have {', '.join(unknown)}.")
    return [item for item in contents.items if not keys or item.key in keys]


def _report(run: SyncRun, report: SyncReport) -> SyncReport:
    """Add to a report what the run left out."""
    skipped = dict(run.contents.skipped)
    if run.contents.has_manifest:
        done = {key_of(each.ref) for each in report.objects}
        without_phase = [i.key for i in run.contents.items if i.phase is None and i.key not in done]
        if any(item.phase is not None for item in run.contents.items):
            skipped |= dict.fromkeys(without_phase, "in no phase")
    else:
        present = {item.key for item in run.contents.items}
        gone = [key for key, own in run.state.objects.items() if own.parts and key not in present]
        skipped |= dict.fromkeys(gone, "its files are gone, and a sync never deletes")
    return evolve(report, skipped=skipped, dry_run=run.dry_run)
