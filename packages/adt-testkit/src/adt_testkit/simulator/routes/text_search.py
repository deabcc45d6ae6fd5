"""SAP's text search, switched off as on every measured system, and the release states."""

from adt_testkit.simulator.metadata import named_items
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import XML, Reply
from adt_testkit.simulator.wire.xml import document

_TEXT = "repository/informationsystem/textsearch"
_STATES = "repository/informationsystem/releasestates"
_SCHEME = "adt/categories/respository"
_RELEASE_STATES = {
    "USE_IN_CLOUD_DEVELOPMENT": "Use in Cloud Development",
    "USE_IN_KEY_USER_APPS": "Use in Key User Apps",
}


def _require_modern(call: Call) -> None:
    if not call.system.release.modern:
        raise errors.not_found(call.request.path)


@route("GET", _TEXT)
def _search(call: Call) -> Reply:
    _require_modern(call)
    call.parameter("searchString")
    text = "Source code search is not supported"
    raise SapError(400, "ExceptionResourceBadRequest", text, "SRIS_SEARCH/006")


@route("GET", f"{_TEXT}/support")
def _support(call: Call) -> Reply:
    _require_modern(call)
    raise SapError(403, "ExceptionResourceNoAccess", "The action is not supported", "SADT_REST/020")


@route("GET", _STATES, listed=Collection(_STATES, "Release States", (_SCHEME, "releasestates")))
def _states(call: Call) -> Reply:
    root = named_items(_RELEASE_STATES.items(), len(_RELEASE_STATES))
    return document(root, call.negotiate(XML))
