"""The source of source code plug-ins, and the places that a program offers them."""

import re

from adt_testkit.simulator import metadata, workbench
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import MAIN, Address, RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.syntax import statements
from adt_testkit.simulator.wire import xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import TEXT, Reply, vendor
from adt_testkit.simulator.workbench import typed_route

EMPTY = "ENHANCEMENT 1  .\nENDENHANCEMENT."

_SOURCE = "enhancements/enhoxhh/{name}/source/main"
_FRAMED = re.compile(r"(?ims)^\s*ENHANCEMENT\s+\d+\s*\..*^\s*ENDENHANCEMENT\s*\.")


@route("GET", _SOURCE)
def _read(call: Call) -> Reply:
    part = workbench.target(call, types.PLUG_IN).parts[MAIN]
    version = part.shown(call.request.query.get("version"))
    return Reply.of(store.load(version)["source"].replace("\n", "\r\n"), call.negotiate(TEXT))


@route("PUT", _SOURCE)
def _write(call: Call) -> Reply:
    """The source must stand in its block, whose head has a number and no name."""
    found = workbench.target(call, types.PLUG_IN)
    call.expect(TEXT)
    workbench.require_lock(call, found)
    text = call.request.body.decode(errors="replace").replace("\r\n", "\n").rstrip("\n")
    if not _FRAMED.search(text):
        raise SapError(400, "ExceptionResourceScanDuringSaveFailure", "Scan of resource failed")
    workbench.record_change(call, found)
    store.save(call.system, found, store.newest(found) | {"source": text}, call.user)
    return Reply()


@typed_route("GET", "/{name}/enhancements/options", types.TEXT_POOLS.values())
def _list_options(call: Call, row: ObjectType) -> Reply:
    host = workbench.target(call, row)
    options = (
        xml.element(
            "enho:option",
            {"xmlns:enhocore": "http://www.sap.com/abapsource/enhancementscore"},
            {"enhocore:full_name": name, "enho:fullDescription": text, "enho:mode": "any"},
            metadata.link(f"{host.uri}/source/main#start={line},0", "source", type=TEXT),
        )
        for name, (text, line) in _options(host).items()
    )
    namespace = {"xmlns:enho": "http://www.sap.com/adt/enhancementOptions/enho"}
    root = xml.element("enho:enhancementOption", namespace, *options)
    return xml.document(root, call.negotiate(vendor("enhancementoptions.v2")))


def is_offered(system: System, program: str, option: str) -> bool:
    """Tell whether a program has an option of this full name."""
    host = system.repository.find(Address(types.PROGRAM, program))
    return bool(host and option in _options(host))


def _options(host: RepositoryObject) -> dict[str, tuple[str, int]]:
    """Give the description and line of each, by full name. Only a program has any."""
    if host.type is not types.PROGRAM:
        return {}
    text, found, form = host.parts[MAIN].shown("active").text, {}, ""
    for offset, words in statements(text):
        if words[0] in {"FORM", "ENDFORM"}:
            form = words[1] if words[1:] else form
            place, label = ("BEGIN", "Start") if words[0] == "FORM" else ("END", "End")
            name = rf"\PR:{host.name}\FO:{form}\SE:{place}\EI"
            found[name] = f"Form {form}, {label}", text.count("\n", 0, offset) + 1
    end = rf"\PR:{host.name}\IC:{host.name}\SE:END\EI"
    return found | {end: (f"Include {host.name}, End", text.count("\n") + 2)}
