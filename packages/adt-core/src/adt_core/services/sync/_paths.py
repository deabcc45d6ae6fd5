"""The files that a folder has, or that a pull of a package would write."""

from adt_core._context.base import ServiceContext
from adt_core._repository import packages
from adt_core._repository.source_paths import SourcePaths
from adt_core.errors import InvalidInput
from adt_core.objects import file_names
from adt_core.services.sync import _layout, _manifest
from adt_core.services.sync._folder import SyncFolder
from adt_core.services.sync._state import SyncState


def in_folder(ctx: ServiceContext, folder: SyncFolder) -> SourcePaths:
    if not folder.root.is_dir():
        raise InvalidInput(f"There is no folder {folder.root}.")
    contents = _manifest.read(folder)
    if contents is None:
        state = SyncState(folder, ctx.config, dry_run=True)
        contents = _layout.discover(folder, _layout.AbapGitLayout.of(folder), state, "")
    if not contents.items:
        raise InvalidInput(f"{folder.root} has no manifest.json and no abapGit source files.")
    sources = {item.ref: item.sources for item in contents.items if item.sources}
    xml = [*(name for item in contents.items for name in item.xml), *contents.package_files]
    return SourcePaths(
        sources=sources, others=dict.fromkeys(xml, "abapGit's XML") | dict(contents.skipped)
    )


async def of_package(ctx: ServiceContext, package: str) -> SourcePaths:
    tree = await packages.walk(ctx, package, max_packages=packages.MAX_PACKAGES)
    folders = _layout.AbapGitLayout.fitting(tree).folders(tree)
    subfolders = {}
    for hit in tree.objects:
        ref, kind = packages.reference(hit), hit.type.partition("/")[0]
        name = (
            file_names.metadata_file_name(ref) if ref else file_names.escaped(hit.name, kind, "xml")
        )
        subfolders[name] = str(folders[hit.package])
    return SourcePaths(subfolders=subfolders)
