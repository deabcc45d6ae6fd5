"""The launchpad actions of SAPManage."""

from attrs import asdict

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.services.launchpad import NewTile, Tile
from adt_mcp import tools
from adt_mcp.app import Call
from adt_mcp.declare import action, arg, arguments
from adt_mcp.reply import Reply

_CATALOG = {"catalogId": "ZORDERS"}


def _row(tile: Tile) -> dict[str, str]:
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


@action(tools.MANAGE, "flp_list_catalogs", needs=Effect.READ, example={})
class ListCatalogs:
    """Fiori launchpad.

    All catalogs, with the number of their tiles and target mappings.
    """

    async def run(self, call: Call) -> Reply:
        return Reply.json(
            [
                {"id": x.id, "domainId": x.domain_id, "title": x.title, "chipCount": x.chip_count}
                for x in await call.sap.launchpad.catalogs()
            ]
        )


@action(tools.MANAGE, "flp_list_groups", needs=Effect.READ, example={})
class ListGroups:
    """All groups."""

    async def run(self, call: Call) -> Reply:
        return Reply.json([asdict(group) for group in await call.sap.launchpad.groups()])


@action(tools.MANAGE, "flp_list_tiles", needs=Effect.READ, example=_CATALOG)
class ListTiles(_InCatalog):
    """With target mappings."""

    async def run(self, call: Call) -> Reply:
        return Reply.json(list(map(_row, await call.sap.launchpad.tiles(self.catalog_id))))


@action(
    tools.MANAGE,
    "flp_create_catalog",
    needs=Effect.WRITE,
    example={"domainId": "ZSALES", "title": "Sales"},
)
class CreateCatalog:
    """Empty.

    Launchpad content belongs to no package, and no transport request is named.
    """

    domain_id: str = arg("")
    title: str = arg("")

    async def run(self, call: Call) -> Reply:
        catalog = await call.sap.launchpad.create_catalog(self.domain_id, self.title)
        return Reply(f"Created catalog {catalog.domain_id} ({catalog.id}).", catalog)


@action(
    tools.MANAGE,
    "flp_create_group",
    needs=Effect.WRITE,
    example={"groupId": "ZSALES_GROUP", "title": "Sales"},
)
class CreateGroup:
    """Empty.

    Launchpad content belongs to no package, and no transport request is named.
    """

    group_id: str = arg("")
    title: str = arg("")

    async def run(self, call: Call) -> Reply:
        group = await call.sap.launchpad.create_group(self.group_id, self.title)
        return Reply(f"Created group {group.id}.", group)


@arguments
class TileFields:
    """A static tile."""

    LISTED = ("title", "semanticObject", "semanticAction", "url", "icon")

    title: str = arg("")
    semantic_object: str = arg("", default="")
    semantic_action: str = arg("", default="")
    url: str = arg("", default="", more="Opened in place of the intent.")
    icon: str = arg("", default="", more="Such as sap-icon://cart.")
    subtitle: str = arg("", default="")
    info: str = arg("", default="")
    id: str = arg("", default="", more="A label. SAP assigns the instance id.")


@action(
    tools.MANAGE,
    "flp_create_tile",
    needs=Effect.WRITE,
    example=_CATALOG
    | {"tile": {"title": "Sales", "semanticObject": "SalesOrder", "semanticAction": "display"}},
)
class CreateTile(_InCatalog):
    """Static tile.

    It needs a url, or a semantic object and action. No target mapping is created.
    """

    tile: TileFields = arg("", more="Also takes subtitle, info and id.")

    async def run(self, call: Call) -> Reply:
        tile = await call.sap.launchpad.create_tile(self.catalog_id, NewTile(**vars(self.tile)))
        note = "" if self.tile.url else f" It opens an app only if {tile.url} has a target mapping."
        return Reply(f"Created the tile, with tileInstanceId {tile.instance_id}.{note}", tile)


@action(
    tools.MANAGE,
    "flp_add_tile_to_group",
    needs=Effect.WRITE,
    example=_CATALOG | {"groupId": "ZORDERS_GROUP", "tileInstanceId": "00O2TILE00000000000000001"},
)
class AddTileToGroup(_InCatalog):
    """Show it there."""

    group_id: str = arg("")
    tile_instance_id: str = arg("", more="From flp_list_tiles.")

    async def run(self, call: Call) -> Reply:
        entry = await call.sap.launchpad.add_tile_to_group(
            self.group_id, self.catalog_id, self.tile_instance_id
        )
        return Reply(f"Added tile {self.tile_instance_id} to group {self.group_id}.", entry)


@action(tools.MANAGE, "flp_delete_catalog", needs=Effect.WRITE, destructive=True, example=_CATALOG)
class DeleteCatalog(_InCatalog):
    """With its tiles.

    This cannot be undone.
    """

    tile_instance_id: str = arg("", default="", more="Refused: one tile cannot be deleted.")

    async def run(self, call: Call) -> Reply:
        if self.tile_instance_id:
            raise InvalidInput("This deletes the catalog with all tiles: leave tileInstanceId out.")
        old = await call.sap.launchpad.delete_catalog(self.catalog_id)
        return Reply(f"Deleted catalog {old.domain_id} with its tiles. This cannot be undone.", old)
