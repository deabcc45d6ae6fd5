"""The service `client.sync`."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from attrs import evolve, fields

from adt_core._context.base import Service, ServiceContext
from adt_core._gate.journal import new_id
from adt_core._repository import packages
from adt_core._util.tasks import uninterrupted
from adt_core._write.checks import prechecks
from adt_core._write.model import WriteOptions
from adt_core.config import SystemConfig
from adt_core.errors import InvalidInput, LimitExceeded, Refused
from adt_core.objects.refs import object_name
from adt_core.objects.types import Content, object_type
from adt_core.services.sync import _activating, _clone, _compare, _layout, _manifest, _pull, _push
from adt_core.services.sync._clone import CloneReport
from adt_core.services.sync._folder import Folder
from adt_core.services.sync._model import Case, Item, SyncReport, key_of
from adt_core.services.sync._state import STATE_FILE, State, exclusively
from adt_core.services.sync._survey import Pair, Run, misplaced, survey


class Sync(Service):
    """`client.sync`. A folder has a `manifest.json`, or files with abapGit's names.

    `phase` or `objects` (each `TYPE:NAME`) limit a call. Without a manifest, `package` is the
    folder's top package, and is remembered. A dry run changes no source and no baseline.
    """

    async def pull(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str] = (),
        merge: bool = False,
        dry_run: bool = False,
    ) -> SyncReport:
        """Write SAP's newest sources into the folder. `merge` applies clean three-way merges."""
        async with _opened(self._ctx, folder, package, dry_run=dry_run, is_pull=True) as run:
            if not run.case.has_manifest:
                items, skipped = await _pull.with_package(run, await _list_packages(run))
                run.case = evolve(
                    run.case, items=tuple(items), skipped={**run.case.skipped, **skipped}
                )
            pairs = await _survey(run, _scope(run.case, phase, objects))
            work = asyncio.to_thread(_pull.pull, run, pairs, merge=merge)
            return _report(run, SyncReport(action="pull", objects=tuple(await uninterrupted(work))))

    async def status(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str] = (),
        dry_run: bool = False,
    ) -> SyncReport:
        """Compare each file with SAP, and record the baselines that the texts prove."""
        async with _opened(self._ctx, folder, package, dry_run=dry_run) as run:
            outcomes = await _compare.status(
                run, await _pairs(run, phase, objects, unfiled=not objects)
            )
            return _report(run, SyncReport(action="status", objects=tuple(outcomes)))

    async def check(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str] = (),
    ) -> SyncReport:
        """Have SAP check the syntax of the files. Nothing is saved."""
        async with _opened(self._ctx, folder, package, dry_run=True) as run:
            outcomes = await _compare.check(
                run, await _pairs(run, phase, objects, needs_scope=True)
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
        objects: Sequence[str] = (),
        transport: str | None = None,
        dry_run: bool = False,
    ) -> SyncReport:
        """Create what is missing, save changed files as drafts, and check them."""
        ctx = evolve(prechecks.begin(self._ctx, WriteOptions(transport=transport)), batch=new_id())
        async with _opened(ctx, folder, package, dry_run=dry_run) as run:
            pairs = await _pairs(run, phase, objects, needs_scope=True)
            return _report(run, await _push.push(run, await _in_order(run, pairs), transport))

    async def activate(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        phase: int | None = None,
        objects: Sequence[str] = (),
        dry_run: bool = False,
    ) -> SyncReport:
        """Activate the drafts that the last sync checked clean. One refusal stops all."""
        async with _opened(prechecks.begin(self._ctx, {}), folder, package, dry_run=dry_run) as run:
            pairs = await _pairs(run, phase, objects, needs_scope=True)
            return _report(run, await _activating.activate_all(run, await _in_order(run, pairs)))

    async def accept_sap(
        self,
        folder: str | Path,
        package: str | None = None,
        *,
        objects: Sequence[str],
        dry_run: bool = False,
    ) -> SyncReport:
        """Take SAP's texts as the baselines, so that the next sync writes the files over them."""
        if not objects:
            raise InvalidInput("accept_sap needs objects, each as TYPE:NAME.")
        async with _opened(self._ctx, folder, package, dry_run=dry_run) as run:
            outcomes = [_compare.accept_sap(run, pair) for pair in await _pairs(run, None, objects)]
            return _report(run, SyncReport(action="accept_sap", objects=tuple(outcomes)))

    async def clone_package(
        self,
        package: str,
        target: str,
        *,
        suffix: str | None = None,
        prefix: str = "",
        objects: Sequence[str] = (),
        transport: str | None = None,
        activate: bool = False,
        dry_run: bool = True,
    ) -> CloneReport:
        """Copy a package's objects into `target`. Without a prefix, the suffix is `_VN`."""
        options = WriteOptions(transport=transport, check=False, activate=activate, dry_run=dry_run)
        ctx = evolve(prechecks.begin(self._ctx, options), batch=new_id())
        affixes = prefix.strip(), (("" if prefix else "_VN") if suffix is None else suffix.strip())
        return await _clone.clone(
            ctx, package, target, affixes, only=_keys(objects), options=options
        )


@asynccontextmanager
async def _opened(
    ctx: ServiceContext,
    name: str | Path,
    package: str | None,
    *,
    dry_run: bool,
    is_pull: bool = False,
) -> AsyncIterator[Run]:
    """Lock and read the folder. SAP is not asked anything."""
    folder = Folder(ctx, name)
    if not (folder.root.is_dir() or (is_pull and package and not folder.root.exists())):
        raise InvalidInput(f"There is no folder {folder.root}.", hint="Pull a package to make one.")
    package = object_name(package) if package else None
    async with exclusively(folder):
        state = State(folder, ctx.config, dry_run=dry_run)
        case = await asyncio.to_thread(_read, folder, state, package)
        _require_system(ctx, case)
        if not (case.items or is_pull):
            raise InvalidInput(f"{folder.root} has no manifest.json and no abapGit source files.")
        try:
            yield Run(ctx, folder, state, case, dry_run)
        finally:
            await uninterrupted(asyncio.to_thread(state.finish))


def _read(folder: Folder, state: State, package: str | None) -> Case:
    if case := _manifest.read(folder):
        if package not in {None, case.package}:
            raise InvalidInput(f"The manifest is for package {case.package}, not {package}.")
        return case
    if not (package := package or state.package):
        raise InvalidInput(
            f"{folder.root} has no manifest.json, and no {STATE_FILE} that names its package.",
            hint="Give the package.",
        )
    return _layout.discover(folder, _layout.Layout.of(folder), state, object_name(package))


def _require_system(ctx: ServiceContext, case: Case) -> None:
    """A system that was given no name cannot be told from the manifest's."""
    name = ctx.config.name
    if case.system.upper() not in {"", name.upper()} and name != fields(SystemConfig).name.default:
        with ctx.executor.auditing_refusals():
            raise Refused(
                f"Refused: the manifest is for system {case.system}, and this is {name}.",
                hint="Name that system, or change the manifest.",
            )


async def _list_packages(run: Run) -> packages.PackageTree:
    tree = await packages.walk(run.ctx, run.case.package, max_packages=packages.MAX_PACKAGES)
    if tree.truncated:
        raise LimitExceeded(f"{run.case.package} has over {packages.MAX_PACKAGES} packages.")
    run.folders = _layout.Layout.of(run.folder).folders(tree)
    return tree


async def _survey(run: Run, items: Sequence[Item]) -> list[Pair]:
    """The folder takes on another package only if its objects have moved there."""
    pairs = await survey(run, items)
    if run.case.has_manifest:
        return pairs
    if (old := run.state.bound_package) not in {"", run.case.package}:
        for pair in pairs:
            if pair.record.parts and (problems := misplaced(run, pair)):
                raise InvalidInput(
                    f"{run.folder.root} holds package {old}, with {pair.item.ref}. {problems[0]}",
                    hint="Use a folder of its own for each package.",
                )
    if not any(pair.record.parts for pair in pairs) and _has_baselines(run) and old:
        return pairs  # Nothing in this scope tells whether they have.
    run.state.bind(run.case.package)
    return pairs


def _has_baselines(run: Run) -> bool:
    return any(run.state.record(item.key).parts for item in run.case.items)


async def _pairs(
    run: Run,
    phase: int | None,
    objects: Sequence[str],
    *,
    needs_scope: bool = False,
    unfiled: bool = False,
) -> list[Pair]:
    """With `unfiled`, the package's objects that have no file count as left out."""
    if needs_scope and run.case.has_manifest and phase is None and not objects:
        raise InvalidInput("With a manifest, give either phase or objects.")
    items = _scope(run.case, phase, objects)
    if not run.case.has_manifest:
        tree = await _list_packages(run)
        if unfiled:
            refs = filter(None, map(packages.reference, tree.objects))
            keys = {key_of(ref) for ref in refs if ref.type.content is not Content.DOCUMENT}
            left = dict.fromkeys(sorted(keys - {i.key for i in items}), "on SAP, without a file")
            run.case = evolve(run.case, skipped={**run.case.skipped, **left})
    return await _survey(run, items)


async def _in_order(run: Run, pairs: list[Pair]) -> list[Pair]:
    """Only what may be written or activated is worth parsing."""
    if run.case.has_manifest:
        return pairs
    by_ref = {pair.item.ref: pair for pair in pairs}
    texts = {
        ref: []
        if pair.info and pair.info.is_active and pair.local.items() <= pair.sap.items()
        else list(pair.local.values())
        for ref, pair in by_ref.items()
    }
    return [by_ref[ref] for ref in await asyncio.to_thread(_layout.in_order, texts)]


def _keys(objects: Sequence[str]) -> list[str]:
    keys = []
    for entry in [objects] if isinstance(objects, str) else objects:
        kind, colon, name = entry.partition(":")
        if not colon:
            raise InvalidInput(f"{entry!r} must be TYPE:NAME, as in CLAS:ZCL_ORDER.")
        keys.append(f"{object_type(kind).name}:{object_name(name)}")
    return keys


def _scope(case: Case, phase: int | None, objects: Sequence[str]) -> list[Item]:
    if phase is not None and objects:
        raise InvalidInput("Give either phase or objects, not both.")
    if phase is not None:
        phases = sorted({item.phase for item in case.items if item.phase is not None})
        if phase not in phases:
            listed = ", ".join(map(str, phases)) or "none"
            raise InvalidInput(f"There is no phase {phase}. The folder's phases are: {listed}.")
        return [item for item in case.items if item.phase == phase]
    keys = set(_keys(objects))
    if unknown := sorted(keys - {item.key for item in case.items}):
        raise InvalidInput(f"The folder does not have {', '.join(unknown)}.")
    return [item for item in case.items if not keys or item.key in keys]


def _report(run: Run, report: SyncReport) -> SyncReport:
    skipped = dict(run.case.skipped)
    if run.case.has_manifest:
        done = {key_of(each.ref) for each in report.objects}
        loose = [i.key for i in run.case.items if i.phase is None and i.key not in done]
        if any(item.phase is not None for item in run.case.items):
            skipped |= dict.fromkeys(loose, "in no phase")
    else:
        present = {item.key for item in run.case.items}
        gone = [key for key, own in run.state.objects.items() if own.parts and key not in present]
        skipped |= dict.fromkeys(gone, "its files are gone, and a sync never deletes")
    return evolve(report, skipped=skipped, dry_run=run.dry_run)
