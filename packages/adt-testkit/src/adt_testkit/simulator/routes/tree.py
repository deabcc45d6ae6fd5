"""The repository tree: node structure, and the object list of virtual folders."""

from typing import NamedTuple
from urllib.parse import quote

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import Package, RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import ABAP_XML, ADT, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, abap_data, document, element, fields

_NODES = "repository/nodestructure"
_FOLDERS = "repository/informationsystem/virtualfolders/contents"
_TREE = f"{ABAP_XML}; charset=utf-8; dataname=com.sap.adt.RepositoryObjectTreeContent"
_VFS = "http://www.sap.com/adt/ris/virtualFolders"
_PACKAGE, _ROOT_KEY = "DEVC/K", "000000"
_FLAGS = (
    *("IS_FINAL", "IS_ABSTRACT", "IS_FOR_TESTING", "IS_EVENT_HANDLER", "IS_CONSTRUCTOR"),
    *("IS_REDEFINITION", "IS_STATIC", "IS_READ_ONLY", "IS_CONSTANT"),
)


class _Child(NamedTuple):
    code: str
    name: str
    label: str
    item: RepositoryObject | Package


def _children(system: System, kind: str, name: str) -> list[_Child]:
    repository = system.repository
    if kind == _PACKAGE:
        below = [each for each in repository.packages.values() if each.parent == name]
        objects = [x for x in repository.objects.values() if x.own_package == name and not x.group]
    elif kind == types.GROUP.code:
        group = repository.objects.get((types.GROUP.pool, name))
        below, objects = [], repository.members(group) if group else []
    else:
        raise errors.bad_request(f"Parent type {kind} is not simulated")
    return [
        *(_Child(_PACKAGE, each.name, "Subpackages", each) for each in below),
        *(_Child(each.type.code, each.name, each.type.label, each) for each in objects),
    ]


@route(
    "POST",
    _NODES,
    listed=Collection(_NODES, "Node Structure", ("adt/categories/respository", "nodestructure")),
)
def _nodes(call: Call) -> Reply:
    call.negotiate(ABAP_XML)
    kind, parent = call.parameter("parent_type"), call.parameter("parent_name").upper()
    children = _children(call.system, kind, parent)
    if not children:
        return Reply()
    labels = {child.code: child.label for child in children}
    keys = {code: f"{number:06d}" for number, code in enumerate(sorted(labels), 2)}
    if call.request.body:
        asked = {key.text for key in call.document("asx:abap", ABAP_XML).iter("TV_NODEKEY")}
        asked |= {keys.get(_PACKAGE)} if _ROOT_KEY in asked else set()
        rows = [_row(call.system, child) for child in children if keys[child.code] in asked]
    else:
        rows = [_folder(code, parent, key) for code, key in keys.items()]
        rows += [_row(call.system, child) for child in children]
    category = fields(CATEGORY="source_library", CATEGORY_LABEL="Source Code Library")
    infos = (
        fields(
            OBJECT_TYPE=code,
            CATEGORY_TAG="source_library",
            OBJECT_TYPE_LABEL=labels[code],
            NODE_ID=key,
        )
        for code, key in keys.items()
    )
    data = abap_data(
        element("TREE_CONTENT", *(element("SEU_ADT_REPOSITORY_OBJ_NODE", row) for row in rows)),
        element("CATEGORIES", element("SEU_ADT_OBJECT_CATEGORY_INFO", category)),
        element("OBJECT_TYPES", *(element("SEU_ADT_OBJECT_TYPE_INFO", info) for info in infos)),
    )
    return document(data, _TREE)


def _folder(code: str, parent: str, key: str) -> Markup:
    return fields(OBJECT_TYPE=code, OBJECT_NAME="", TECH_NAME=parent, EXPANDABLE="X", NODE_ID=key)


def _row(system: System, child: _Child) -> Markup:
    code, name, _, item = child
    gui = f"{ADT}vit/wb/object_type/{code.replace('/', '').lower()}/object_name/{quote(name, '')}"
    values = {
        "OBJECT_TYPE": code,
        "OBJECT_NAME": name,
        "TECH_NAME": name,
        "OBJECT_URI": item.uri if system.release.serves(item.uri.removeprefix(ADT)) else gui,
        "OBJECT_VIT_URI": gui,
        "EXPANDABLE": "X" if code in {_PACKAGE, types.GROUP.code, types.CLASS.code} else "",
    }
    if system.release.modern:
        values |= dict.fromkeys(_FLAGS, "") | {"VISIBILITY": "0", "NODE_ID": "", "PARENT_NAME": ""}
        values |= {"DESCRIPTION": item.description, "DESCRIPTION_TYPE": ""}
        values |= {"VERSION": "", "INACTIVE_TYPE": ""}
    return fields(**values)


@route("POST", _FOLDERS)
def _objects(call: Call) -> Reply:
    if not call.system.release.modern:
        raise errors.not_found(call.request.path)
    media_type = call.negotiate(vendor("repository.virtualfolders.result.v1"))
    root = call.document(
        f"{{{_VFS}}}virtualFoldersRequest", vendor("repository.virtualfolders.request.v1")
    )
    value = root.findtext("v:preselection[@facet='package']/v:value", "", {"v": _VFS}).upper()
    if not value.startswith("..") or root.find("v:facetorder/v:facet", {"v": _VFS}) is not None:
        text = "Only the objects directly in one package are simulated"
        raise errors.bad_request(text)
    rows = [
        element(
            "vfs:object",
            {"uri": item.uri, "text": item.description, "name": name},
            {"package": value[2:], "type": code, "expandable": False},
        )
        for code, name, _, item in _children(call.system, _PACKAGE, value[2:])
        if code != _PACKAGE
    ]
    head = {"objectCount": str(len(rows)), "xmlns:vfs": _VFS}
    return document(element("vfs:virtualFoldersResult", head, *rows), media_type)
