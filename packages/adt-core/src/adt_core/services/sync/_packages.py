"""A folder's packages: the files that describe them, and creating those that SAP lacks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.packages import PackageTree
from adt_core._util.wording import listed
from adt_core._write.undo import new_packages
from adt_core.abap.text import source_hash
from adt_core.errors import InvalidInput, StorageError
from adt_core.objects import types
from adt_core.objects.refs import object_name
from adt_core.ops.packages import PackageInfo, read_package
from adt_core.services.sync._abapgit import markup
from adt_core.services.sync._comparison import SyncRun
from adt_core.services.sync._layout import PACKAGE_FILE, SETTINGS_FILE
from adt_core.services.sync._state import ObjectRecord

_ONLY_DESCRIPTION = (
    "has only the description. An import with abapGit over a package RESETS its type, application"
    " component, encapsulation, language version and use accesses."
)


@frozen
class NewPackage:
    name: str
    parent: str | None
    description: str
    folder: PurePosixPath


def _record(run: SyncRun, name: str) -> ObjectRecord:
    """Its description is the baseline: the one that the file and SAP last shared."""
    return run.state.record(f"{types.PACKAGE.name}:{name}")


def _files(run: SyncRun) -> dict[str, str]:
    """By folder in lower case, the path of its package's file."""
    return {str(PurePosixPath(name).parent).lower(): name for name in run.contents.package_files}


def describes_top(run: SyncRun) -> bool:
    return str(PurePosixPath(run.layout.start.lower())) in _files(run)


def _description(run: SyncRun, name: str) -> str:
    try:
        return markup.parse(run.folder.read(name) or "")["DEVC/CTEXT"]
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error.message}") from None


def _fault(run: SyncRun, name: str) -> str:
    try:
        _description(run, name)
    except (InvalidInput, StorageError) as error:
        return error.message
    return ""


async def _descriptions(run: SyncRun, names: Iterable[str]) -> dict[str, str]:
    """Those that SAP serves, which release 7.50 does not."""
    ops = {name: read_package(name) for name in names}
    results = await run.ctx.executor.batch(ops.values())
    found = {name: results.get(op) for name, op in ops.items()}
    served = {name: own for name, own in found.items() if isinstance(own, PackageInfo)}
    return {name: own.description or name for name, own in served.items()}


async def pull(run: SyncRun, tree: PackageTree) -> list[str]:
    """Write `.abapgit.xml` and each package's file, or bring them up to date. Returns notes."""
    notes, written, files = [], {}, _files(run)
    begun: list[str] = []
    unserved: list[str] = []
    if not run.layout.is_stated:
        written[SETTINGS_FILE] = run.layout.settings(run.language)
    if misnamed := run.layout.misnamed(tree):
        notes.append(
            f"With the folder logic {run.layout.logic}, abapGit would give other names to the"
            f" packages {', '.join(misnamed)}."
        )
    stored = await _descriptions(run, run.folders)
    for package, place in run.folders.items():
        record, now = _record(run, package), stored.get(package)
        name = files.get(str(place).lower())
        if name is None:
            name = run.folder.name_on_disk(str(place / PACKAGE_FILE))
            if not run.layout.ignores(name):
                (begun if now else unserved).append(package)
                written |= {name: markup.document({"DEVC": {"CTEXT": now}}, "DEVC")} if now else {}
        elif fault := _fault(run, name):
            notes.append(f"{fault} It is kept as it is.")
            continue
        elif now is not None and (own := _description(run, name)) != now:
            if not record.type or own != record.description:
                notes.append(_differs(name, now))
                continue
            old, new = ({"DEVC": {"CTEXT": text}} for text in (own, now))
            written[name] = markup.patched(run.folder.read_exactly(name) or "", old, new)
        record.type, record.description = types.PACKAGE.code, now or package
    for name, text in () if run.dry_run else written.items():
        run.folder.write(name, text)
    notes += [f"SAP does not serve {listed(unserved)}, so no {PACKAGE_FILE} is written."] * bool(
        unserved
    )
    notes += [f"The new {PACKAGE_FILE} of {listed(begun)} {_ONLY_DESCRIPTION}"] * bool(begun)
    shown = ", ".join(written) if len(written) < 5 else f"{len(written)} files for the packages"
    return [f"Also {'due' if run.dry_run else 'written'}: {shown}."] * bool(written) + notes


def _differs(name: str, stored: str) -> str:
    return f"{name} is kept and not sent: SAP's description is {stored!r}. Change that in SE21."


async def unsent(run: SyncRun, new: Sequence[NewPackage]) -> list[str]:
    """Notes on what SAP does not get of the package files that are new to it, or were changed."""
    files = _files(run)
    names = {p: files[key] for p, at in run.folders.items() if (key := str(at).lower()) in files}
    own = {package: _description(run, name) for package, name in names.items()}
    changed = [
        package for package, text in own.items() if text != _record(run, package).description
    ]
    stored = await _descriptions(run, changed)
    notes = [
        _differs(names[package], now) for package, now in stored.items() if now != own[package]
    ]
    lost = defaultdict(list)
    for package, name in names.items():
        record, text = _record(run, package), run.folder.read(name) or ""
        if record.xml != source_hash(text) or any(each.name == package for each in new):
            paths = (path.removeprefix("DEVC/") for path, _ in markup.parse(text).leaves())
            lost[listed({path.split("/")[0] for path in paths} - {"CTEXT"})].append(name)
            record.xml = source_hash(text)
    lost.pop("", None)
    return notes + [f"Not sent to SAP from {listed(at)}: {tags}." for tags, at in lost.items()]


def missing(run: SyncRun, needed: Iterable[PurePosixPath], *, with_empty: bool) -> list[NewPackage]:
    """The packages to create for these folders, each after its parent.

    In a repository each folder is one, as in abapGit. Elsewhere that takes a `package.devc.xml`.
    `with_empty` adds all others that have the file, except those whose package was deleted on SAP.
    """
    files, start = _files(run), PurePosixPath(run.layout.start.lower())
    known = {PurePosixPath(str(place).lower()): name for name, place in run.folders.items()}
    new: dict[PurePosixPath, NewPackage] = {}

    def name_of(place: PurePosixPath) -> str:
        if place == start or place in known:
            return known.get(place, run.contents.package)
        return run.layout.package_name(run.contents.package, name_of(place.parent), place.name)

    def add(place: PurePosixPath) -> None:
        if place in known or place in new:
            return
        if place != start:
            add(place.parent)
        name, file = object_name(name_of(place)), files.get(str(place))
        if len(name) > types.PACKAGE.max_name:
            raise InvalidInput(
                f"The folder {place} would be package {name}, which has over"
                f" {types.PACKAGE.max_name} characters.",
                hint="Give the top package a shorter name.",
            )
        parent = name_of(place.parent) if place != start else None
        new[place] = NewPackage(name, parent, (file and _description(run, file)) or name, place)

    described = [PurePosixPath(place) for place in files]
    for place in (each for each in described if with_empty):
        if not _record(run, name_of(place)).type:
            add(place)
    for place in (PurePosixPath(str(each).lower()) for each in needed):
        above = (each for each in (place, *place.parents) if str(each) in files)
        add(place if run.layout.is_stated else next(above, start))
    return list(new.values())


def require_allowed(ctx: ServiceContext, packages: Sequence[NewPackage]) -> None:
    """Refuse early what creating them would refuse."""
    policy = ctx.executor.policy
    with ctx.executor.auditing_refusals():
        if packages and (denied := policy.denied_calls("admin").get("create_package")):
            raise denied
        for each in packages:
            policy.check_package(each.name, "creating it")


async def create(run: SyncRun, package: NewPackage, transport: str | None) -> None:
    """Create a package that was reviewed with the objects."""
    name, description = package.name, package.description
    await new_packages.create(run.ctx, name, description, transport, parent=package.parent)
    record = _record(run, package.name)
    record.type, record.description = types.PACKAGE.code, package.description


async def take_back(run: SyncRun, made: Sequence[NewPackage], transport: str | None) -> list[str]:
    """Delete the packages that this run has created. Returns a note on each that stays."""
    gone, notes = await new_packages.delete(run.ctx, [each.name for each in made], transport)
    for package in gone:
        del run.state.objects[f"{types.PACKAGE.name}:{package.name}"]
    return notes
