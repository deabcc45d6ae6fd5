"""The repository tree: what packages and function groups contain."""

import re
from collections.abc import Sequence

from attrs import frozen

from adt_core.objects.refs import ADT, ObjectRef
from adt_core.ops.search import Hit
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, post
from adt_core.wire.operation import Effect, Operation

ROOT_KEY = "000000"

_KEYS = "application/vnd.sap.as+xml; charset=UTF-8; dataname=null"
_FOLDERS = f"{VENDOR}repository.virtualfolders"
_UNUSED = re.compile(rb"<(?!OBJECT_(?:TYPE|NAME|URI)>|NODE_ID>)([A-Z_]+)(?:/>|>[^<]*</\1>)")
"""Fields that are not read. They are four fifths of a reply, and of the time to parse it."""


@frozen
class Nodes:
    """The children of one node. They have no descriptions: SAP can put those on the wrong row."""

    rows: tuple[Hit, ...] = ()
    closed: tuple[str, ...] = ()
    """The keys of the folders that SAP named without listing what is in them."""


def node_structure(parent: ObjectRef, keys: Sequence[str] = ()) -> Operation[Nodes]:
    """List the children of a node: all at once, or with `keys` those of these folders."""
    query = {
        "parent_type": parent.type.code,
        "parent_name": parent.name,
        "parent_tech_name": parent.name,
        "withShortDescriptions": "true",
    }
    body = xml.abap_document(*(xml.element("TV_NODEKEY", None, key) for key in keys))
    request = post(
        f"{ADT}/repository/nodestructure",
        query,
        body=body if keys else b"",
        content_type=_KEYS if keys else None,
    )
    return Operation(request, decode_nodes, Effect.READ)


def decode_nodes(response: Response) -> Nodes:
    """Decode a node's children. Both an empty parent and a missing one give an empty body."""
    if not response.body.strip():
        return Nodes()
    data = xml.abap_values(_UNUSED.sub(b"", response.body))
    rows = tuple(
        Hit(type=row.text("OBJECT_TYPE"), name=name.upper(), uri=row.text("OBJECT_URI"))
        for row in data.children("TREE_CONTENT/SEU_ADT_REPOSITORY_OBJ_NODE")
        if (name := row.text("OBJECT_NAME").strip())
    )
    listed = {"DEVC/K", *(row.type for row in rows)}
    closed = tuple(
        folder.text("NODE_ID")
        for folder in data.children("OBJECT_TYPES/SEU_ADT_OBJECT_TYPE_INFO")
        if folder.text("NODE_ID") and folder.text("OBJECT_TYPE") not in listed
    )
    return Nodes(rows, closed)


def descriptions(package: str) -> Operation[dict[tuple[str, str], str]]:
    """The short texts of the objects directly in a package, by type and name."""
    value = xml.element("vfs:value", None, f"..{package}")
    body = xml.element(
        "vfs:virtualFoldersRequest",
        {"xmlns:vfs": f"{xml.SAP}adt/ris/virtualFolders", "objectSearchPattern": "*"},
        xml.element("vfs:preselection", {"facet": "package"}, value),
        xml.element("vfs:facetorder"),
    )
    request = post(
        f"{ADT}/repository/informationsystem/virtualfolders/contents",
        body=body.document(),
        content_type=f"{_FOLDERS}.request.v1+xml",
        accept=f"{_FOLDERS}.result.v1+xml",
    )
    return Operation(request, decode_descriptions, Effect.READ)


def decode_descriptions(response: Response) -> dict[tuple[str, str], str]:
    root = xml.parse(response.body, "virtualFoldersResult")
    return {(row["type"], row["name"].upper()): row["text"] for row in root.children("object")}
