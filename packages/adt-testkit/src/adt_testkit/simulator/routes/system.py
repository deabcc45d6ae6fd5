"""What a system says about itself and about the caller's session."""

import json

from adt_testkit.simulator.metadata import timestamp
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.server import LOGOFF
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import ADT, FEED, Reply, vendor
from adt_testkit.simulator.wire.xml import document, element, xmlns

_IDENTITY = "core/http/systeminformation"
_IDENTITY_TYPE = "application/vnd.sap.adt.core.http.systeminformation.v1+json"
_RELATIONS = "http://www.sap.com/adt/categories/core/http/"
_COMPONENTS = Collection(
    "system/components", "Installed Components", ("adt/categories/system", "components")
)
_INFORMATION = Collection(
    "system/information", "System Information", ("adt/categories/system", "information")
)


@route("GET", _IDENTITY)
def _identity(call: Call) -> Reply:
    values = {
        "systemID": call.system.sid,
        "userName": call.user,
        "userFullName": call.user.title(),
        "client": call.system.client,
        "language": call.session.language,
    }
    return Reply.of(json.dumps(values), call.negotiate(_IDENTITY_TYPE))


@route("GET", _COMPONENTS.path, listed=_COMPONENTS)
def _components(call: Call) -> Reply:
    entries = {
        name: f"{release};SAPK-{release}02IN{name.replace('_', '')};0002;Component {name}"
        for name, release in call.system.release.components.items()
    }
    return _feed(call, _COMPONENTS.title, entries)


@route("GET", _INFORMATION.path, listed=_INFORMATION)
def _information(call: Call) -> Reply:
    entries = {
        "ApplicationServerName": f"simulator_{call.system.sid}_00",
        "DBRelease": "2.00.080",
        "DBSystem": call.system.release.database,
        "KernelPatchLevel": "100",
        "KernelRelease": call.system.release.kernel,
        "OSName": "Linux",
        "SAPSystemID": "390",
        "UnicodeSystem": "True",
    }
    return _feed(call, _INFORMATION.title, entries)


def _feed(call: Call, title: str, entries: dict[str, str]) -> Reply:
    root = element(
        "atom:feed",
        xmlns("atom"),
        element("atom:author", element("atom:name", "SAP SE")),
        element("atom:title", title),
        element("atom:updated", timestamp(now())),
        *(
            element("atom:entry", element("atom:id", key), element("atom:title", value))
            for key, value in entries.items()
        ),
    )
    return document(root, call.negotiate(FEED))


@route("GET", "core/http/sessions")
def _session(call: Call) -> Reply:
    own = f"{ADT}core/http/sessions/{call.session.id}"
    links = [
        (own, "sessions/securitysession", None, "Security session"),
        (LOGOFF, "sessions/logoff", None, "Logoff resource"),
        (ADT + _IDENTITY, "system/systeminformation", _IDENTITY_TYPE, "System information"),
    ]
    root = element(
        "http:session",
        xmlns("http", "atom"),
        *(
            element("atom:link", {"href": to, "rel": _RELATIONS + rel, "type": kind, "title": text})
            for to, rel, kind, text in links
        ),
        element("http:properties", element("http:property", {"name": "inactivityTimeout"}, "1800")),
    )
    return document(root, call.negotiate(vendor("core.http.session.v3")))


@route("DELETE", "core/http/sessions/{id}")
def _end_session(call: Call) -> Reply:
    if call.params["id"] != call.session.id:
        raise errors.not_found(call.params["id"])
    call.system.logons.end_session(call.session.id)
    return Reply()
