"""Where an abapGit import would write.

abapGit overwrites an object of the remote in whatever package that object is. The gate judges the
repository's packages; this judges the rest.
"""

from collections.abc import Sequence
from contextlib import suppress

from adt_core._context.base import ServiceContext
from adt_core._repository.object_package import UNKNOWN_PACKAGE, package_of
from adt_core._repository.packages import whole_tree
from adt_core._repository.system import is_cloud
from adt_core._util.tasks import gather
from adt_core.errors import InvalidInput, NotFound, Refused
from adt_core.objects import types
from adt_core.ops import abapgit
from adt_core.ops.abapgit import StagedObject
from adt_core.ops.gcts_abapgit import ANY_PACKAGE, GitCredentials, GitObject, RepositoryHandle
from adt_core.ops.packages import read_package
from adt_core.policy import refusal, setting


async def is_add_on(ctx: ServiceContext, handle: RepositoryHandle) -> bool:
    """Whether abapGit is the on-premise add-on, which unlike ABAP Cloud's has no status."""
    return not (handle.repository.status or handle.repository.status_text or await is_cloud(ctx))


def judge_clone(ctx: ServiceContext) -> None:
    """Refuse unless every package is allowed: nothing lists a remote's objects beforehand."""
    if not _allows_every_package(ctx):
        with ctx.executor.auditing_refusals():
            raise _undetermined("SAP does not tell what a remote holds before it is cloned")


async def judge_pull(
    ctx: ServiceContext, handle: RepositoryHandle, credentials: GitCredentials
) -> None:
    """Refuse unless each object that differs from the remote is in an allowed package."""
    if _allows_every_package(ctx):
        return
    with ctx.executor.auditing_refusals():
        if not await is_add_on(ctx, handle):
            raise _undetermined("this backend is not known to list them")
        staging = await ctx.executor.run(abapgit.stage(handle, credentials))
        rows = (*staging.changed, *staging.ignored)
        named = [x.object for x in rows if x.type and not x.is_in_repository]
        for each, package in zip(named, await gather(_package(ctx, x) for x in named), strict=True):
            if package == UNKNOWN_PACKAGE:
                raise _undetermined(f"SAP does not tell where {each} is")
            if package:
                ctx.executor.policy.check_package(package, f"{each}, which the pull would write,")
        await _judge_folders(ctx, handle.repository.package.upper(), rows)


async def _judge_folders(ctx: ServiceContext, top: str, rows: Sequence[StagedObject]) -> None:
    """A folder stands for a package even without a file for that. SAP does not tell for which."""
    files = [(row, file["path"]) for row in rows for file in row.files if "path" in file]
    judged = {path for row, path in files if row.is_in_repository or row.object.type == "DEVC"}
    if folders := {path for row, path in files if row.type} - judged - {"/", "/src/"}:
        own = {package.name for package in (await whole_tree(ctx, top)).packages}
        for folder in sorted(folders):
            start, *steps = folder.strip("/").upper().split("/")
            full = "$" * top.startswith("$") + (steps or [start])[-1].replace("#", "/")
            if steps:  # Its package by each of abapGit's folder logics: prefix, mixed and full.
                names = ["_".join([top, *steps]), f"{top}_{steps[-1]}", full]
            else:  # The starting folder, unless that is the root and this one names a package.
                is_taken = await _package_exists(ctx, full)
                names = [full] if is_taken else []
            for name in names if own.isdisjoint(names) else ():
                ctx.executor.policy.check_package(name, f"the remote's folder {folder} perhaps")


async def _package_exists(ctx: ServiceContext, name: str) -> bool:
    with suppress(InvalidInput, NotFound):
        return bool(await ctx.executor.run(read_package(name)))
    return False


async def _package(ctx: ServiceContext, each: GitObject) -> str | None:
    """The object's package, or None if it is new. Of a type without a row, that is unknown."""
    if each.type == "DEVC":
        return each.name
    try:
        package = await package_of(ctx, each.type, each.name)
    except InvalidInput:
        return UNKNOWN_PACKAGE
    return package or (None if types.find_type(each.type) else UNKNOWN_PACKAGE)


def _allows_every_package(ctx: ServiceContext) -> bool:
    try:
        ctx.executor.policy.check_package(ANY_PACKAGE, "")
    except Refused:
        return False
    return True


def _undetermined(cause: str) -> Refused:
    return refusal(
        f"abapGit overwrites objects of the same name in any package, and {cause}, so"
        f" {setting('allowed_packages')} must be *"
    )
