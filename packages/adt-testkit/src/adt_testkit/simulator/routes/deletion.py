"""The deletion service. It takes the lock itself, and answers 200 when it refuses, too."""

from xml.etree import ElementTree as ET

from attrs import evolve
from multidict import CIMultiDict

from adt_testkit.simulator import in_use
from adt_testkit.simulator.routing import Call, Collection, dispatch, route
from adt_testkit.simulator.state.repository import Address
from adt_testkit.simulator.wire import xml
from adt_testkit.simulator.wire.http import Reply, Request, vendor

_DELETION = "http://www.sap.com/adt/deletion"
_REQUEST = vendor("deletion.request.v1")
_LISTED = Collection(
    "deletion/delete", "Deletion", ("adt/categories/deletion", "delete"), (_REQUEST,)
)
_CHECK_REQUEST = vendor("deletion.check.request.v1")
_CHECKS = Collection(
    "deletion/check", "Deletion check", ("adt/categories/deletion", "check"), (_CHECK_REQUEST,)
)


@route("POST", _LISTED.path, listed=_LISTED)
async def _delete(call: Call) -> Reply:
    root = call.document(f"{{{_DELETION}}}deletionRequest", _REQUEST)
    media_type = call.negotiate(vendor("deletion.response.v1"))
    rows = [await _delete_one(call, each) for each in root.iterfind(f"{{{_DELETION}}}object")]
    return xml.document(
        xml.element("del:deletionResult", {"xmlns:del": _DELETION}, *rows), media_type
    )


@route("POST", _CHECKS.path, listed=_CHECKS)
def _check(call: Call) -> Reply:
    root = call.document(f"{{{_DELETION}}}checkRequest", _CHECK_REQUEST)
    rows = []
    for asked in root.iterfind(f"{{{_DELETION}}}object"):
        uri = xml.attribute(asked, "adtcore:uri")
        found = call.system.repository.at(uri)
        users = in_use.users_of_type(call.system, found) if found else []
        texts = (xml.element("del:text", f"It is used by {name}") for name in users)
        messages = (xml.element("del:message", {"del:type": "E"}, text) for text in texts)
        verdict = {"del:isDeletable": bool(found) and not users}
        rows.append(
            xml.element("del:object", verdict, xml.core(uri=uri), xml.xmlns("adtcore"), *messages)
        )
    answer = xml.element("del:checkResponse", {"xmlns:del": _DELETION}, *rows)
    return xml.document(answer, call.negotiate(vendor("deletion.check.response.v1")))


async def _delete_one(call: Call, asked: ET.Element) -> xml.Markup:
    uri = xml.attribute(asked, "adtcore:uri")
    repository, package = call.system.repository, Address.package(uri)
    if found := repository.at(uri):
        named = xml.core(type=found.type.code, name=found.name, packageName=found.package)
    elif package in repository.packages:
        named = xml.core(type="DEVC/K", name=package, packageName=package)
    elif package or Address.parse(uri):
        return _result(uri, {}, "W", "The object does not exist")
    else:
        return _result(uri, {}, "E", "No URI-Mapping defined for URI")
    refusal = await _lock_and_delete(call, uri, asked.findtext(f"{{{_DELETION}}}transportNumber"))
    return _result(uri, named, "E" if refusal else "S", refusal)


async def _lock_and_delete(call: Call, uri: str, transport: str | None) -> str:
    """Delete by the object's own routes, so that their rules hold. Gives the text of a refusal."""
    logons = call.system.logons
    context = logons.open_context(call.session)

    async def send(method: str, **query: str) -> tuple[Reply, dict[str, str]]:
        request = Request(method, uri, list(query.items()), CIMultiDict(Accept="*/*"))
        reply = await dispatch(evolve(call, request=request, context=context))
        root = xml.parse(reply.body)
        return reply, {} if root is None else {x.tag: x.text or "" for x in root.iter()}

    try:
        reply, said = await send("POST", _action="LOCK", accessMode="MODIFY")
        if reply.status == 200:
            recorded = {"corrNr": transport.strip()} if transport and transport.strip() else {}
            reply, said = await send("DELETE", lockHandle=said["LOCK_HANDLE"], **recorded)
    finally:
        logons.end_context(context)
    return "" if reply.status == 200 else said.get("message", "The object cannot be deleted")


def _result(uri: str, named: xml.Attributes, severity: str, text: str) -> xml.Markup:
    kind = xml.prefixed("del", priority="0", type=severity)
    return xml.element(
        "del:object",
        xml.prefixed("del", isDeleted=severity == "S"),
        xml.core(uri=uri),
        named,
        xml.xmlns("adtcore"),
        xml.element("del:message", kind, xml.element("del:text", text)),
    )
