"""gCTS, abapGit and the launchpad. Nothing is changed, and no Git host is contacted."""

from adt_core import errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect, refused


@case("gCTS knows the user, and lists repositories with their commits", optional=True)
async def gcts(trial: Trial) -> None:
    expect((await trial.sap.git.whoami()).user, "gCTS names no user.")
    listed = (await trial.sap.git.repositories(backend="gcts")).repositories
    for each in [x for x in listed if x.commit][:1]:
        expect(await trial.sap.git.history(each.id), f"{each.id} has no commits.")


@case("Every abapGit repository has a key and a package", optional=True)
async def abapgit(trial: Trial) -> None:
    for each in (await trial.sap.git.repositories(backend="abapgit")).repositories:
        expect(each.id and each.package, f"The repository of {each.url} lacks one.")


@case("Launchpad catalogs, groups and tiles are listed", optional=True)
async def launchpad(trial: Trial) -> None:
    catalogs = await trial.sap.launchpad.catalogs()
    expect(all(x.id for x in await trial.sap.launchpad.groups()), "A group has no id.")
    for each in [x for x in catalogs if x.chip_count and x.type == "CATALOG_PAGE"][:1]:
        expect(await trial.sap.launchpad.tiles(each.id), f"{each.id} shows no tiles.")
    with refused(errors.NotFound, "SAP listed the tiles of a catalog that does not exist."):
        await trial.sap.launchpad.tiles("ZADTK_NO_SUCH_CATALOG")
