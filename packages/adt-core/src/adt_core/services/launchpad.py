"""Catalogs, groups and tiles of the Fiori launchpad."""

import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar, cast

from adt_core._context.base import Service
from adt_core._write import outcome
from adt_core._write.review import confirm
from adt_core.errors import AlreadyExists, Conflict, InvalidInput, NotFound
from adt_core.ops import launchpad as ops
from adt_core.ops.launchpad import NewTile, Tile, TileCatalog, TileGroup
from adt_core.wire.operation import Effect, Operation

__all__ = ["Launchpad", "NewTile", "Tile", "TileCatalog", "TileGroup"]


T = TypeVar("T")
Named = TypeVar("Named", TileCatalog, TileGroup)


class Launchpad(Service):
    """Catalogs, groups and tiles of the Fiori launchpad: `client.launchpad`.

    Changes need the setting `allow_writes`. They are read back, but belong to no package, name no
    transport, and are not in the journal.
    """

    async def catalogs(self) -> list[TileCatalog]:
        """List the catalogs.

        Returns:
            All catalogs, without their tiles.

        Raises:
            SapError: The OData service PAGE_BUILDER_CUST is inactive, or refuses the user.

        """
        return await self._ctx.executor.run(ops.catalogs())

    async def groups(self) -> list[TileGroup]:
        """List the groups.

        Returns:
            All groups, without their tiles.

        Raises:
            SapError: The OData service PAGE_BUILDER_CUST is inactive, or refuses the user.

        """
        return await self._ctx.executor.run(ops.groups())

    async def tiles(self, catalog: str) -> list[Tile]:
        """List the contents of a catalog.

        Args:
            catalog: Its domain id or its full key.

        Returns:
            Its tiles and target mappings, which `is_mapping` tells apart.

        Raises:
            NotFound: There is no such catalog.

        """
        return await self._ctx.executor.run(ops.tiles(ops.catalog_key(catalog)))

    async def create_catalog(self, domain_id: str, title: str) -> TileCatalog:
        """Create an empty catalog.

        Args:
            domain_id: Its technical name, such as `ZORDERS`.
            title: The title that users see.

        Returns:
            The catalog as read back.

        Raises:
            AlreadyExists: The id is taken, in any letter case.
            Refused: Writes are off.
            OutcomeUnknown: It was sent, and SAP does not show whether the catalog exists.

        """
        self._ctx.executor.require(Effect.WRITE)
        name = ops.identifier(domain_id.strip().removeprefix(ops.CATALOG), "domain id")

        async def find() -> TileCatalog | None:
            return _named(await self.catalogs(), ops.CATALOG + name)

        return await self._create(ops.create_catalog(name, title), f"catalog {name}", title, find)

    async def create_group(self, group: str, title: str) -> TileGroup:
        """Create an empty group.

        Args:
            group: Its id, such as `ZORDERS_GROUP`.
            title: The title that users see.

        Returns:
            The group as read back.

        Raises:
            AlreadyExists: The id is taken, in any letter case.
            Refused: Writes are off.
            OutcomeUnknown: It was sent, and SAP does not show whether the group exists.

        """
        self._ctx.executor.require(Effect.WRITE)
        name = ops.identifier(group, "group id")

        async def find() -> TileGroup | None:
            return _named(await self.groups(), name)

        return await self._create(ops.create_group(name, title), f"group {name}", title, find)

    async def create_tile(self, catalog: str, tile: NewTile) -> Tile:
        """Add a static tile to a catalog. No target mapping is created for its intent.

        Args:
            catalog: Its domain id or its full key.
            tile: The title, and either a URL or a semantic object and action.

        Returns:
            The tile as read back, with its `instance_id`.

        Raises:
            InvalidInput: The tile has no title or no target, or its URL or intent is malformed.
            NotFound: There is no such catalog.
            Refused: Writes are off.
            OutcomeUnknown: It was sent, and SAP does not show whether the tile exists.

        """
        self._ctx.executor.require(Effect.WRITE)
        _check(tile)
        key = (await self._catalog(catalog)).id
        before = {each.instance_id for each in await self.tiles(key)}

        async def find() -> Tile | None:
            new = (each for each in await self.tiles(key) if each.instance_id not in before)
            return next((each for each in new if each.title == tile.title), None)

        await confirm(self._ctx, "create", f"a tile in {key}", repr(tile), destructive=False)
        return await self._send(ops.create_tile(key, tile), find, f"the new tile in {key}")

    async def add_tile_to_group(self, group: str, catalog: str, instance_id: str) -> Tile:
        """Show a catalog's tile in a group.

        Args:
            group: The group's id.
            catalog: The catalog's domain id or its full key.
            instance_id: The tile's id in that catalog.

        Returns:
            The group's reference to the tile.

        Raises:
            NotFound: There is no such group, catalog or tile.
            AlreadyExists: The group shows the tile already.
            Refused: Writes are off.
            OutcomeUnknown: It was sent, and SAP does not show whether the group has the tile.

        """
        self._ctx.executor.require(Effect.WRITE)
        key, instance_id = (await self._catalog(catalog)).id, instance_id.strip()
        if not (page := _named(await self.groups(), group.strip())):
            raise NotFound(f"There is no group {group!r}.", hint="List the groups.")
        tile = next((x for x in await self.tiles(key) if x.instance_id == instance_id), None)
        if tile is None or tile.is_mapping:
            raise NotFound(f"{key} has no tile {instance_id!r}.", hint="List its tiles.")
        chip = ops.reference(key, instance_id)

        async def find() -> Tile | None:
            listed = await self._ctx.executor.run(ops.tiles(page.id))
            return next((each for each in listed if each.chip_id == chip), None)

        subject = f"tile {instance_id} in group {page.id}"
        return await self._create(ops.add_to_group(page.id, chip), subject, tile.title, find)

    async def delete_catalog(self, catalog: str) -> TileCatalog:
        """Delete a catalog with its tiles. This cannot be undone.

        Args:
            catalog: Its domain id or its full key.

        Returns:
            The catalog as it was before.

        Raises:
            NotFound: There is no such catalog.
            Conflict: Its tiles changed during a review.
            Refused: Writes are off.
            OutcomeUnknown: It was sent, and SAP does not show whether the catalog is gone.

        """
        self._ctx.executor.require(Effect.WRITE)
        old = await self._catalog(catalog)
        tiles = await self.tiles(old.id)
        lines = [f"{x.instance_id} {x.title}" for x in tiles]
        head = f"{old.title}, with {len(lines)} tiles and target mappings. This cannot be undone."
        details = "\n".join([head, *lines])
        await confirm(self._ctx, "delete", f"catalog {old.id}", details, destructive=True)
        if self._ctx.reviewer and set(await self.tiles(old.id)) != set(tiles):
            raise Conflict(f"Catalog {old.id} changed during the review. Nothing was deleted.")

        async def gone() -> TileCatalog | None:
            return None if any(each.id == old.id for each in await self.catalogs()) else old

        return await self._send(ops.delete_catalog(old.id), gone, f"the deletion of {old.id}")

    async def _catalog(self, catalog: str) -> TileCatalog:
        key = ops.catalog_key(catalog)
        if found := _named(await self.catalogs(), key):
            return found
        raise NotFound(f"There is no catalog {catalog!r}.", hint="List the catalogs.")

    async def _create(
        self, op: Operation[Any], subject: str, title: str, find: Callable[[], Awaitable[T | None]]
    ) -> T:
        if await find():
            raise AlreadyExists(f"The {subject} exists already.", hint="Nothing was changed.")
        await confirm(self._ctx, "create", subject, title, destructive=False)
        return await self._send(op, find, f"the new {subject}")

    async def _send(
        self, op: Operation[Any], find: Callable[[], Awaitable[T | None]], what: str
    ) -> T:
        """Send a change, and give what reading back finds of it."""
        return cast("T", (await outcome.send(self._ctx.executor, op, lambda _: find(), what)).state)


def _named(items: Iterable[Named], key: str) -> Named | None:
    """The item of exactly this key, or else of this key in another letter case."""
    alike = [item for item in items if item.id.upper() == key.upper()]
    return next((item for item in alike if item.id == key), alike[0] if alike else None)


def _check(tile: NewTile) -> None:
    intent = (tile.semantic_object, tile.semantic_action)
    if not tile.title.strip() or not (tile.url or all(intent)):
        raise InvalidInput("A tile needs a title, and a url or a semantic object and action.")
    if not all(re.fullmatch(r"[\w/]*", part, re.ASCII) for part in intent):
        raise InvalidInput("A semantic object or action consists of letters, digits, _ and /.")
    if tile.url and not re.fullmatch(r"(?:https?://|[/#])\S*", tile.url, re.IGNORECASE):
        raise InvalidInput("A tile's url starts with https://, http://, / or #, and has no blank.")
