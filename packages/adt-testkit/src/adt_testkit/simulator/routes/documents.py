"""Reading, creating and changing the objects that are XML documents."""

import base64
from html import escape
from xml.etree import ElementTree as ET

from adt_testkit.simulator import metadata, workbench
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import message_locks, store
from adt_testkit.simulator.documents.layouts import LAYOUTS
from adt_testkit.simulator.documents.schema import Values
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.routes import objects, plug_ins
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import MAIN, Address, RepositoryObject
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import HTML, TEXT, XML, Reply, base_type
from adt_testkit.simulator.workbench import typed_route

_KEPT_ON_CREATE = {
    types.DATA_ELEMENT: {"type_kind", "type_name", "data_type", "length", "decimals"},
    types.TABLE_TYPE: set(),
    types.MESSAGE_CLASS: set(),
    types.DOCUMENTATION: {"ref_type"},
}

typed_route("GET", "", [row for row in LAYOUTS if row.category])(objects.bare_collection)
_LOCKED_WHOLE = [row for row in types.WRITABLE_DOCUMENTS if row is not types.MESSAGE_CLASS]
typed_route("POST", "/{name}", _LOCKED_WHOLE)(objects.lock_or_unlock)
route("POST", "messageclass/{name}")(message_locks.lock_or_unlock_class)
route("POST", "messageclass/{name}/messages/{number}")(message_locks.lock_or_unlock_message)


@typed_route("DELETE", "/{name}", types.WRITABLE_DOCUMENTS)
def _delete(call: Call, row: ObjectType) -> Reply:
    found = workbench.target(call, row)
    reply = objects.delete(call, row)
    # The deletion service comes here too, but not over HTTP. Older releases are unmeasured.
    is_direct = "X-sap-adt-sessiontype" in call.request.headers
    if row is types.MESSAGE_CLASS and is_direct and call.system.release.serves("deletion"):
        message_locks.leave_enqueue(call, found)
    return reply


@typed_route("GET", "/{name}", LAYOUTS)
def _read(call: Call, row: ObjectType) -> Reply:
    found = workbench.target(call, row)
    if row is types.DOCUMENTATION and call.params["name"] != found.name.lower():
        raise errors.not_found(found.name)
    media_type = call.negotiate(*call.system.media_types(row) or [XML])
    version = found.parts[MAIN].shown(call.request.query.get("version"))
    etag = version.etag + "P" * found.published
    reply = Reply(304)
    if call.request.headers.get("If-None-Match") != etag:
        reply = xml.document(
            store.describe(call.system, found, version, call.session.language), media_type
        )
    reply.headers["ETag"] = etag
    return reply


@typed_route("POST", "", types.WRITABLE_DOCUMENTS)
def _create(call: Call, row: ObjectType) -> Reply:
    system = call.system
    root = call.document(row.tag, *system.media_types(row))
    new, sent = objects.admit(call, row, root), _values(row, root)
    if row is types.DOCUMENTATION:
        _check_documented(call, new, root)
    elif row is types.MESSAGE_CLASS:
        message_locks.require_no_enqueue(call, new)
    kept = _KEPT_ON_CREATE.get(row, set(sent)) | {"description"}
    values = store.blank(row) | {key: value for key, value in sent.items() if key in kept}
    _check(row, values)
    _check_new(call, new, values)
    workbench.record_change(call, new)
    store.save(system, new, values, call.user)
    system.repository.add(new)
    if row is types.MESSAGE_CLASS and call.context:
        system.logons.lock(new, call.user, call.context.id)
    if row is types.PLUG_IN:
        return Reply.of("", TEXT, 201, {"Location": f"{new.uri}/source/main"})
    described = store.describe(system, new, new.parts[MAIN].newest, call.session.language)
    reply = xml.document(described, system.media_types(row)[0], 201)
    reply.headers["Location"] = new.uri
    return reply


def _check_new(call: Call, new: RepositoryObject, values: Values) -> None:
    refusal = ""
    if new.type is types.LOCK_OBJECT and not new.name.rpartition("/")[2].startswith("E"):
        refusal = f"{new.name} is not a valid name for a lock object"
    elif new.type is types.BADI_IMPLEMENTATION:
        if values["implementations"] or not values["ref_name"]:
            refusal = "The enhancement implementation cannot be created"
    elif new.type is types.PLUG_IN:
        values["source"] = plug_ins.EMPTY
        if not plug_ins.is_offered(call.system, values["ref_name"], values["option"]):
            refusal = f"Enhancement option {values['option']} does not exist"
    if refusal:
        raise SapError(400, "ExceptionResourceCreationFailure", refusal)


def _check_documented(call: Call, new: RepositoryObject, root: ET.Element) -> None:
    repository = call.system.repository
    uri = xml.attribute(root.find(f"{{{new.type.namespace}}}refObject"), "adtcore:uri")
    found, package = repository.at(uri), Address.package(uri)
    name = found.name if found else package if package in repository.packages else None
    if name != new.name:
        text = f"There is no object {new.name} to document"
        raise SapError(400, "ExceptionResourceCreationFailure", text)


@typed_route("PUT", "/{name}", types.WRITABLE_DOCUMENTS)
def _write(call: Call, row: ObjectType) -> Reply:
    system, found = call.system, workbench.target(call, row)
    workbench.require_lock(call, found)
    is_text = base_type(call.request.headers.get("Content-Type", "")) == TEXT
    if row is types.DOCUMENTATION and is_text:
        return Reply()
    root = call.document(row.tag, *system.media_types(row))
    old, values = store.newest(found), store.blank(row) | _values(row, root)
    if row is types.MESSAGE_CLASS:
        _check_handles(call, found, root)
        values["messages"] = _merged_messages(old, values, root)
    elif row is types.DOCUMENTATION:
        values = old | {"description": values["description"], "nodes": _nodes(old, values)}
    elif row is types.PLUG_IN:
        values = old | {"description": values["description"]}
    elif row is types.LOCK_OBJECT:
        values |= {"was_updated": "X", "modules": old["modules"]}
    _check(row, values)
    workbench.record_change(call, found)
    store.save(system, found, values, call.user)
    described = store.describe(system, found, found.parts[MAIN].newest, call.session.language)
    return xml.document(described, system.media_types(row)[0])


def _values(row: ObjectType, root: ET.Element) -> Values:
    description = xml.attribute(root, "adtcore:description").rstrip(" ")
    if len(description) > metadata.longest_description(row):
        raise errors.invalid_data("Check of condition failed")
    values = LAYOUTS[row].shape.read(LAYOUTS[row].namespace, root)
    if row is types.BINDING:  # All services have one tag, so the list starts with the first.
        values["further_services"] = values["further_services"][1:]
    return {"description": description} | values


def _check(row: ObjectType, values: Values) -> None:
    if row is types.BINDING and not values["service_definition"]:
        raise errors.invalid_data("A service binding needs a service definition")
    if row is types.LOCK_OBJECT and not values["table"]:
        raise errors.invalid_data("Primary table name must not be empty")
    if row.kind == "ENHO" and not values["description"]:
        raise errors.invalid_data("The description is missing")


def _check_handles(call: Call, found: RepositoryObject, root: ET.Element) -> None:
    """A message is deleted only under its lock. It can be changed without one."""
    namespace = f"{{{types.MESSAGE_CLASS.namespace}}}"
    for node in root:
        handle = node.get(f"{namespace}lockhandle", "")
        if handle or node.tag == f"{namespace}deletedmessages":
            message_locks.require_handle(call, found, node.get(f"{namespace}msgno", ""), handle)


def _merged_messages(old: Values, sent: Values, root: ET.Element) -> list[Values]:
    """A PUT only adds and changes. Without a language the texts are never found again."""
    messages = {entry["number"]: entry for entry in old["messages"]}
    for entry in sent["messages"] if xml.attribute(root, "adtcore:language") else ():
        if len(entry["number"]) != 3 or not entry["number"].isdecimal():
            raise errors.invalid_data(f"{entry['number']} is not a message number")
        messages[entry["number"]] = messages.get(entry["number"], {}) | entry
    namespace = f"{{{types.MESSAGE_CLASS.namespace}}}"
    for node in root.findall(f"{namespace}deletedmessages"):
        messages.pop(node.get(f"{namespace}msgno"), None)
    return list(messages.values())


def _nodes(old: Values, sent: Values) -> list[Values]:
    blank = {"text": "", "short_text": ""}
    try:
        texts = {
            node["id"]: {key: base64.b64decode(node[key]).decode() for key in blank}
            for node in sent["nodes"]
        }
    except ValueError:
        raise errors.invalid_data("A text is not Base64 of UTF-8") from None
    return [node | texts.get(node["id"], blank) for node in old["nodes"]]


@route("GET", "messageclass/{name}/messages/{number}/longtext")
def _long_text(call: Call) -> Reply:
    messages = store.newest(workbench.target(call, types.MESSAGE_CLASS))["messages"]
    for entry in messages:
        if entry["number"] == call.params["number"] and entry["documented"]:
            body = "".join(f"<p>{escape(line)}</p>" for line in entry["long_text"].split("\n"))
            head = "<head><style>p { margin: 0 }</style></head>"
            return Reply.of(f"<html>{head}<body>{body}</body></html>", call.negotiate(HTML))
    raise errors.not_found(call.params["number"])
