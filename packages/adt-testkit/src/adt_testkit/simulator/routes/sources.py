"""Reading and writing source text."""

import re
from email.utils import format_datetime

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator import workbench
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import TEXT, Reply, vendor
from adt_testkit.simulator.workbench import typed_route

_LONGEST_LINE = 255
_SIGNATURE_COMMENT = re.compile(r'(?im)^\*"\s*(?:\*"|IMPORTING|EXPORTING|CHANGING|TABLES)')
_SAVE_FAILURE = "ExceptionResourceSaveFailure"


def _part(call: Call) -> str:
    part = call.params.get("part", MAIN)
    if part not in {MAIN, *types.CLASS_INCLUDES}:
        raise errors.not_found(part)
    return part


@typed_route("GET", "/{name}/source/main")
@typed_route("GET", "/{name}/includes/{part}", [types.CLASS])
def _read(call: Call, row: ObjectType) -> Reply:
    key = row.pool, call.params["name"].upper()
    if row in {types.VIEW, types.SERVICE} and key in call.system.repository.deleted:
        return Reply.of("", TEXT)
    found, name = workbench.readable(call, row), _part(call)
    if name not in found.parts:
        raise errors.not_found(f"{found.name:=<30}CCAU")
    call.negotiate(TEXT)
    part = found.parts[name]
    version = part.active if call.request.query.get("version") == "active" else part.newest
    if version is None:
        # Never activated: the active version is what SAP generated at creation, if anything.
        text = row.template.format(name=found.name.lower()) if name == MAIN else ""
        return Reply.of(text.replace("\n", "\r\n"), TEXT)
    headers = {"ETag": version.etag, "Last-Modified": format_datetime(version.time, usegmt=True)}
    if call.request.headers.get("If-None-Match") == version.etag:
        reply = Reply(304)
        reply.headers.update(headers)
        return reply
    text = version.text + ("\n" if row is types.FUNCTION else "")
    return Reply.of(text.replace("\n", "\r\n"), TEXT, headers=headers)


@typed_route("HEAD", "/{name}/source/main")
def _head(_call: Call, _row: ObjectType) -> Reply:
    return Reply(400)


@typed_route("PUT", "/{name}/source/main")
@typed_route("PUT", "/{name}/includes/{part}", [types.CLASS])
def _write(call: Call, row: ObjectType) -> Reply:
    found, part = workbench.target(call, row), _part(call)
    call.expect(TEXT)
    workbench.require_lock(call, found)
    if part not in found.parts:
        text = f"{found.name:=<30}CCAU does not have any inactive version"
        raise SapError(500, _SAVE_FAILURE, text)
    if call.request.headers.get("If-Match") not in {None, found.parts[part].newest.etag}:
        raise SapError(412, "ExceptionPreconditionFailed", "The client's ETag is out of date")
    text = _acceptable_text(call, found)
    workbench.record_change(call, found)
    found.save(part, text, call.user)
    return Reply()


def _acceptable_text(call: Call, found: RepositoryObject) -> str:
    try:
        text = call.request.body.decode()
    except UnicodeDecodeError:
        raise errors.invalid_data("The source is not UTF-8") from None
    if found.type.language == "abap":
        for number, line in enumerate(text.split("\n"), 1):
            if len(line.rstrip("\r ")) > _LONGEST_LINE:
                message = f"Line {number} is longer than {_LONGEST_LINE} characters"
                raise SapError(400, _SAVE_FAILURE, message)
    if found.type is types.FUNCTION and _SIGNATURE_COMMENT.search(text):
        message = "Parameter comment blocks are not allowed"
        raise SapError(400, _SAVE_FAILURE, message, "FUNC_ADT/028")
    return text


@route("POST", "oo/classes/{name}/includes")
@route("POST", "oo/classes/{name}/includes/{part}")
def _create_include(call: Call) -> Reply:
    found = workbench.target(call, types.CLASS)
    workbench.require_lock(call, found)
    if "part" not in call.params:
        root = call.document("class:abapClassInclude", vendor("oo.classincludes"))
        call.params["part"] = xml.attribute(root, "class:includeType")
    part = _part(call)
    if part in found.parts:
        text = f"Include {part} of {found.name} does already exist."
        raise SapError(400, "ExceptionResourceAlreadyExists", text)
    workbench.record_change(call, found)
    found.save(part, '*"* local test classes of this class', call.user)
    return Reply(201)
