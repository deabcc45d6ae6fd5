"""The launchpad actions of SAPManage."""

from typing import TYPE_CHECKING

from attrs import asdict

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.launchpad import Tile

_CATALOG = {"catalogId": "ZORDERS"}


def _row(tile: "Tile") -> dict[str, str]:
    row = {
        "instanceId": tile.instance_id,
        "chipId": tile.chip_id,
        "title": tile.title,
        "semanticObject": tile.semantic_object,
        "semanticAction": tile.semantic_action,
        "url": tile.url,
    }
    return {name: value for name, value in row.items() if value}


@arguments
class _InCatalog:
    catalog_id: str = arg("", more="The domain id, or the full key.")


@action(tools.MANAGE, "flp_list_catalogs", needs=Effect.READ, example={}, listed="")
class ListCatalogs:
    """The catalogs of the Fiori launchpad.

    All catalogs, with the number of their tiles and target mappings.
    """

    async def run(self, call: Call) -> Reply:
        return Reply.json(
            [
                {"id": x.id, "domainId": x.domain_id, "title": x.title, "chipCount": x.chip_count}
                for x in await call.sap.launchpad.catalogs()
            ]
        )


@action(tools.MANAGE, "flp_list_groups", needs=Effect.READ, example={}, listed="")
class ListGroups:
    """All groups."""

    async def run(self, call: Call) -> Reply:
        return Reply.json([asdict(group) for group in await call.sap.launchpad.groups()])


@action(tools.MANAGE, "flp_list_tiles", needs=Effect.READ, example=_CATALOG, listed="")
class ListTiles(_InCatalog):
    """A catalog's tiles and target mappings."""

    async def run(self, call: Call) -> Reply:
        return Reply.json(list(map(_row, await call.sap.launchpad.tiles(self.catalog_id))))


@action(
    tools.MANAGE,
    "flp_create_catalog",
    needs=Effect.WRITE,
    example={"domainId": "ZSALES", "title": "Sales"},
    listed="",
)
class CreateCatalog:
    """A new, empty catalog.

    Launchpad content belongs to no package, and no transport request is named.
    """

    domain_id: str = arg("", more="Technical name of the new catalog.")
    title: str = arg("", more="As users see it.")

    async def run(self, call: Call) -> Reply:
        catalog = await call.sap.launchpad.create_catalog(self.domain_id, self.title)
        return Reply(f"Created catalog {catalog.domain_id} ({catalog.id}).", catalog)


@action(
    tools.MANAGE,
    "flp_create_group",
    needs=Effect.WRITE,
    example={"groupId": "ZSALES_GROUP", "title": "Sales"},
    listed="",
)
class CreateGroup:
    """A new, empty group.

    Launchpad content belongs to no package, and no transport request is named.
    """

    group_id: str = arg("", more="Technical name of the new group.")
    title: str = arg("", more="As users see it.")

    async def run(self, call: Call) -> Reply:
        group = await call.sap.launchpad.create_group(self.group_id, self.title)
        return Reply(f"Created group {group.id}.", group)


@arguments
class TileFields:
    """A static tile."""

    title: str = arg("", more="As users see it.")
    semantic_object: str = arg("", default="", more="Of the intent that it opens.")
    semantic_action: str = arg("", default="", more="Of the intent that it opens.")
    url: str = arg("", default="", more="Opened in place of the intent.")
    icon: str = arg("", default="", more="Such as sap-icon://cart.")
    subtitle: str = arg("", default="", more="Shown below the title.")
    info: str = arg("", default="", more="Shown at the bottom.")
    id: str = arg("", default="", more="A label. SAP assigns the instance id.")


@action(
    tools.MANAGE,
    "flp_create_tile",
    needs=Effect.WRITE,
    example=_CATALOG
    | {"tile": {"title": "Sales", "semanticObject": "SalesOrder", "semanticAction": "display"}},
    listed="",
)
class CreateTile(_InCatalog):
    """A new static tile.

    It needs a url, or a semantic object and action. No target mapping is created.
    """

    tile: TileFields = arg("", more="Also takes subtitle, info and id.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services.launchpad import NewTile

        tile = await call.sap.launchpad.create_tile(self.catalog_id, NewTile(**vars(self.tile)))
        note = "" if self.tile.url else f" It opens an app only if {tile.url} has a target mapping."
        return Reply(f"Created the tile, with tileInstanceId {tile.instance_id}.{note}", tile)


@action(
    tools.MANAGE,
    "flp_add_tile_to_group",
    needs=Effect.WRITE,
    example=_CATALOG | {"groupId": "ZORDERS_GROUP", "tileInstanceId": "00O2TILE00000000000000001"},
    listed="",
)
class AddTileToGroup(_InCatalog):
    """Show a tile in a group."""

    group_id: str = arg("", more="From flp_list_groups.")
    tile_instance_id: str = arg("", more="From flp_list_tiles.")

    async def run(self, call: Call) -> Reply:
        entry = await call.sap.launchpad.add_tile_to_group(
            self.group_id, self.catalog_id, self.tile_instance_id
        )
        return Reply(f"Added tile {self.tile_instance_id} to group {self.group_id}.", entry)


@action(
    tools.MANAGE,
    "flp_delete_catalog",
    needs=Effect.WRITE,
    destructive=True,
    example=_CATALOG,
    listed="",
)
class DeleteCatalog(_InCatalog):
    """Delete a catalog with its tiles.

    This cannot be undone.
    """

    tile_instance_id: str = arg("", default="", more="Refused: one tile cannot be deleted.")

    async def run(self, call: Call) -> Reply:
        if self.tile_instance_id:
            raise InvalidInput("This deletes the catalog with all tiles: leave tileInstanceId out.")
        old = await call.sap.launchpad.delete_catalog(self.catalog_id)
        return Reply(f"Deleted catalog {old.domain_id} with its tiles. This cannot be undone.", old)
