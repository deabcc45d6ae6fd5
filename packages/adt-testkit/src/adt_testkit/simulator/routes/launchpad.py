"""Launchpad customizing, an OData V2 service."""

import json
import re
from collections.abc import Callable
from typing import Any

from attrs import Factory, define

from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.wire.http import Reply

Row = dict[str, str]

_JSON = "application/json"
_CATALOG = "X-SAP-UI2-CATALOGPAGE:"
_GROUPS = "/UI2/FLPD_CATALOG"
_STATIC = "X-SAP-UI2-CHIP:/UI2/STATIC_APPLAUNCHER"


class _Fault(Exception):
    """Status, code and text."""


@define
class Launchpad:
    """A catalog is a page too."""

    pages: dict[str, Row] = Factory(dict)
    chips: list[Row] = Factory(list)
    serial: int = 0

    def __attrs_post_init__(self) -> None:
        self.add_page(f"{_CATALOG}ZORDERS", "Orders", "")
        self.add_page("ZORDERS_GROUP", "Orders", _GROUPS)
        self.add_chip({"pageId": f"{_CATALOG}ZORDERS", "chipId": _STATIC, "title": "Orders"})

    def page(self, key: str) -> Row:
        """Find a page."""
        if key not in self.pages:
            raise _Fault(404, "/IWBEP/CM_MGW_RT/020", "Resource not found for segment 'Page'")
        return self.pages[key]

    def add_page(self, key: str, title: str, catalog: str) -> Row:
        """Add a catalog or a group."""
        if key in self.pages:
            raise _Fault(400, "/UI2/PAGE", f"Page {key} already exists")
        return self.pages.setdefault(key, {"id": key, "title": title, "catalogId": catalog})

    def add_chip(self, row: Row) -> Row:
        """Add a tile, or a reference to one."""
        self.page(row["pageId"])
        references = {f"X-SAP-UI2-PAGE:{x['pageId']}:{x['instanceId']}" for x in self.chips}
        if row["chipId"] not in {_STATIC, "X-SAP-UI2-CHIP:/UI2/ACTION", *references}:
            raise _Fault(400, "/UI2/PAGE", f"Chip {row['chipId']} does not exist")
        self.serial += 1
        blank = {"title": "", "configuration": ""}
        self.chips.append(blank | row | {"instanceId": f"00O2TILE{self.serial:017d}"})
        return self.chips[-1]

    def catalog(self, key: str) -> Row:
        """Describe a catalog."""
        return {
            "id": key,
            "domainId": key.removeprefix(_CATALOG),
            "title": self.page(key)["title"],
            "type": "CATALOG_PAGE",
            "scope": "CUSTOMIZING",
            "chipCount": f"{sum(x['pageId'] == key for x in self.chips):04d}",
        }


Handler = Callable[[Call, Launchpad], Any]


def _serves(method: str, path: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        @route(method, f"/sap/opu/odata/UI2/PAGE_BUILDER_CUST/{path}")
        def serve(call: Call) -> Reply:
            call.negotiate(_JSON)
            try:
                try:
                    data = handler(call, call.system.state(Launchpad))
                except (KeyError, ValueError, TypeError):
                    raise _Fault(400, "CX_SXML_PARSE_ERROR", "Malformed request body") from None
            except _Fault as fault:
                status, code, text = fault.args
                error = {"code": code, "message": {"lang": "en", "value": text}}
                return Reply.of(json.dumps({"error": error}), _JSON, status)
            if isinstance(data, list):
                return Reply.of(json.dumps({"d": {"results": data}}), _JSON)
            return Reply.of(json.dumps({"d": data}), _JSON, 201) if data else Reply(204)

        return handler

    return register


def _body(call: Call) -> Row:
    call.expect(_JSON)
    return dict(json.loads(call.request.body))


def _key(call: Call) -> str:
    if not re.fullmatch("(?:[^']|'')*", call.params["key"]):
        raise _Fault(400, "/IWCOR/CX_OD_URI_SYNTAX_ERROR", "Invalid key predicate")
    return call.params["key"].replace("''", "'")


@_serves("GET", "Catalogs")
def _catalogs(_call: Call, state: Launchpad) -> list[Row]:
    return [state.catalog(key) for key in state.pages if key.startswith(_CATALOG)]


@_serves("POST", "Catalogs")
def _new_catalog(call: Call, state: Launchpad) -> Row:
    body = _body(call)
    return state.catalog(state.add_page(_CATALOG + body["domainId"], body["title"], "")["id"])


@_serves("DELETE", "Catalogs('{key}')")
def _delete_catalog(call: Call, state: Launchpad) -> None:
    key = _key(call)
    del state.pages[state.page(key if key.startswith(_CATALOG) else "")["id"]]
    state.chips = [chip for chip in state.chips if chip["pageId"] != key]


@_serves("GET", "Pages")
def _pages(call: Call, state: Launchpad) -> list[Row]:
    wanted = re.fullmatch("catalogId eq '(.*)'", call.request.query.get("$filter", ""))
    return [x for x in state.pages.values() if not wanted or x["catalogId"] == wanted[1]]


@_serves("POST", "Pages")
def _new_page(call: Call, state: Launchpad) -> Row:
    body = _body(call)
    return state.add_page(body["id"], body["title"], body["catalogId"])


@_serves("GET", "PageChipInstances")
@_serves("GET", "Pages('{key}')/PageChipInstances")
def _chips(call: Call, state: Launchpad) -> list[Row]:
    if "$filter" in call.request.query:
        raise _Fault(500, "ASSERTION_FAILED", "The ASSERT condition was violated.")
    page = state.page(_key(call))["id"] if call.params else None
    return [chip for chip in state.chips if page in {None, chip["pageId"]}]


@_serves("POST", "PageChipInstances")
def _new_chip(call: Call, state: Launchpad) -> Row:
    return state.add_chip(_body(call))
