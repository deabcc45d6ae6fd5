"""Launchpad customizing, an OData V2 service. Tiles are never filtered by SAP: that dumps."""

import json
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote

from attrs import frozen

from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.ops.odata.calls import ODataCall
from adt_core.wire.http import Response, get, post
from adt_core.wire.operation import Effect, Operation, no_content

T = TypeVar("T")
Json = dict[str, Any]

BASE = "/sap/opu/odata/UI2/PAGE_BUILDER_CUST"
CATALOG = "X-SAP-UI2-CATALOGPAGE:"
GROUPS = "/UI2/FLPD_CATALOG"
_JSON = "application/json"
_MAPPING = "X-SAP-UI2-CHIP:/UI2/ACTION"


@frozen
class TileCatalog:
    """A catalog of tiles. `id` is its full key, and `domain_id` the name that people use."""

    id: str
    domain_id: str
    title: str
    type: str
    scope: str
    chip_count: int | None
    """How many tiles and target mappings it has, if SAP tells."""


@frozen
class TileGroup:
    """A group of tiles on the home page."""

    id: str
    title: str


@frozen(kw_only=True)
class Tile:
    """A tile or a target mapping in a catalog, or a group's reference to a tile."""

    instance_id: str
    """Its id within its catalog or group."""
    chip_id: str
    """The kind of tile, or in a group the catalog's tile that it refers to."""
    title: str
    semantic_object: str = ""
    semantic_action: str = ""
    url: str = ""

    @property
    def is_mapping(self) -> bool:
        return self.chip_id == _MAPPING


@frozen(kw_only=True)
class NewTile:
    """A static tile. It opens `url`, or else its intent. `id` is a label kept in its settings."""

    title: str
    semantic_object: str = ""
    semantic_action: str = ""
    url: str = ""
    subtitle: str = ""
    info: str = ""
    icon: str = ""
    id: str = ""


def _object(value: object) -> Json:
    """The object that a value is, or holds as JSON text. Anything else is empty."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _text(row: Json, *keys: str) -> str:
    return next((str(row[key]) for key in keys if row.get(key)), "")


def _key(key: str) -> str:
    return "('{}')".format(quote(key.replace("'", "''"), safe=""))


def identifier(text: str, what: str) -> str:
    if not text.strip() or not text.strip().isprintable():
        raise InvalidInput(f"The {what} is empty, or holds a control character.")
    return text.strip()


def catalog_key(catalog: str) -> str:
    """The full key, given that or the domain id."""
    name = identifier(catalog, "catalog id")
    return name if name.startswith("X-SAP-UI2-") else CATALOG + name


def _catalog(row: Json) -> TileCatalog:
    count = _text(row, "chipCount").strip()
    return TileCatalog(
        _text(row, "id"),
        _text(row, "domainId"),
        _text(row, "title"),
        _text(row, "type"),
        _text(row, "scope"),
        int(count) if count.isdecimal() else None,
    )


def _tile(row: Json) -> Tile:
    settings = _object(_object(row.get("configuration")).get("tileConfiguration"))
    return Tile(
        instance_id=_text(row, "instanceId"),
        chip_id=_text(row, "chipId", "id"),
        title=_text(settings, "display_title_text") or _text(row, "title"),
        semantic_object=_text(settings, "navigation_semantic_object", "semantic_object"),
        semantic_action=_text(settings, "navigation_semantic_action", "semantic_action"),
        url=_text(settings, "navigation_target_url", "url"),
    )


def _list(
    path: str, query: dict[str, str], read: Callable[[list[Json]], list[T]]
) -> Operation[list[T]]:
    def decode(response: Response) -> list[T]:
        data = _object(_object(response.text).get("d"))
        rows = data.get("results")
        if not isinstance(rows, list) or data.get("__next"):
            raise UnexpectedReply("The launchpad service did not answer with a whole list.")
        return read(list(map(_object, rows)))

    request = get(f"{BASE}/{path}", {"$format": "json"} | query, accept=_JSON)
    return ODataCall(request, decode, Effect.READ)


def catalogs() -> Operation[list[TileCatalog]]:
    query = {"$select": "id,domainId,title,type,scope,chipCount"}
    return _list("Catalogs", query, lambda rows: list(map(_catalog, rows)))


def groups() -> Operation[list[TileGroup]]:
    def read(rows: list[Json]) -> list[TileGroup]:
        return [
            TileGroup(_text(x, "id"), _text(x, "title"))
            for x in rows
            if x.get("catalogId") == GROUPS
        ]

    return _list("Pages", {"$filter": f"catalogId eq '{GROUPS}'"}, read)


def tiles(page: str) -> Operation[list[Tile]]:
    """The content of a catalog, by its full key, or of a group."""
    return _list(f"Pages{_key(page)}/PageChipInstances", {}, lambda rows: list(map(_tile, rows)))


def decode_tile(response: Response) -> Tile:
    return _tile(_object(_object(response.text).get("d")))


def _create(collection: str, body: Json, decode: Callable[[Response], T]) -> Operation[T]:
    request = post(f"{BASE}/{collection}", body=json.dumps(body), content_type=_JSON, accept=_JSON)
    return ODataCall(request, decode, Effect.WRITE, packageless=True)


def create_catalog(domain_id: str, title: str) -> Operation[None]:
    body = {"domainId": domain_id, "title": title, "type": "CATALOG_PAGE"}
    return _create("Catalogs", body, no_content)


def create_group(group: str, title: str) -> Operation[None]:
    body = {"id": group, "title": title, "catalogId": GROUPS, "layout": ""}
    return _create("Pages", body, no_content)


def create_tile(catalog: str, tile: NewTile) -> Operation[Tile]:
    settings = {
        "display_title_text": tile.title,
        "display_subtitle_text": tile.subtitle,
        "display_info_text": tile.info,
        "display_icon_url": tile.icon,
        "navigation_use_semantic_object": not tile.url,
        "navigation_semantic_object": tile.semantic_object,
        "navigation_semantic_action": tile.semantic_action,
        "navigation_target_url": tile.url or f"#{tile.semantic_object}-{tile.semantic_action}",
    } | ({"id": tile.id} if tile.id else {})
    body = {
        "pageId": catalog,
        "chipId": "X-SAP-UI2-CHIP:/UI2/STATIC_APPLAUNCHER",
        "scope": "CUSTOMIZING",
        "title": tile.title,
        "configuration": json.dumps({"tileConfiguration": json.dumps(settings)}),
    }
    return _create("PageChipInstances", body, decode_tile)


def reference(catalog: str, instance_id: str) -> str:
    """The chip id by which a group refers to a tile."""
    return f"X-SAP-UI2-PAGE:{catalog}:{instance_id}"


def add_to_group(group: str, chip_id: str) -> Operation[Tile]:
    return _create("PageChipInstances", {"pageId": group, "chipId": chip_id}, decode_tile)


def delete_catalog(catalog: str) -> Operation[None]:
    request = post(f"{BASE}/Catalogs{_key(catalog)}", accept=_JSON, method="DELETE")
    return ODataCall(request, no_content, Effect.WRITE, packageless=True)
