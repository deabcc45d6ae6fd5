"""Reading and writing source text."""

import re
from email.utils import format_datetime

from adt_testkit.simulator import json_sources, workbench
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject
from adt_testkit.simulator.syntax import extended, has_stray_comment
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import TEXT, Reply, vendor
from adt_testkit.simulator.workbench import typed_route

_LONGEST_LINE = 255
_SIGNATURE_COMMENT = re.compile(r'(?im)^\*"\s*(?:\*"|IMPORTING|EXPORTING|CHANGING|TABLES)')
_EMPTY_UNTIL_ACTIVE = {types.VIEW, types.SERVICE}
"""A class that was never activated reads as SAP's skeleton, and other types as their draft."""
_SCAN_FAILURE = "ExceptionResourceScanDuringSaveFailure"
_SAVE_FAILURE = "ExceptionResourceSaveFailure"


def _media_type(row: ObjectType) -> str:
    return json_sources.JSON if row.language == "json" else TEXT


def _part(call: Call) -> str:
    part = call.params.get("part", MAIN)
    if part not in {MAIN, *types.CLASS_INCLUDES}:
        raise errors.not_found(part)
    return part


@typed_route("GET", "/{name}/source/main")
@typed_route("GET", "/{name}/includes/{part}", [types.CLASS])
def _read(call: Call, row: ObjectType) -> Reply:
    key = row.pool, call.params["name"].upper()
    if row in _EMPTY_UNTIL_ACTIVE and key in call.system.repository.deleted:
        return Reply.of("", TEXT)
    if row is types.FUNCTION and key not in call.system.repository.objects:
        error = SapError(500, "FUNCTION", "An exception was raised", "SY/530")
        error.properties["LONGTEXT"] = f"Function module {key[1]} does not exist"
        raise error
    found, name = workbench.readable(call, row), _part(call)
    if name not in found.parts:
        raise errors.not_found(f"{found.name:=<30}CCAU")
    kind = call.negotiate(_media_type(row))
    part = found.parts[name]
    wanted = call.request.query.get("version")
    if wanted == "active" and not part.active and (name != MAIN or row in _EMPTY_UNTIL_ACTIVE):
        return Reply.of("", TEXT)
    if wanted == "active" and not part.active and row is types.CLASS:
        skeleton = row.template.format(name=found.name.lower())
        return Reply.of(skeleton.replace("\n", "\r\n"), TEXT)
    version = part.shown(wanted)
    headers = {"ETag": version.etag, "Last-Modified": format_datetime(version.time, usegmt=True)}
    if call.request.headers.get("If-None-Match") == version.etag:
        reply = Reply(304)
        reply.headers.update(headers)
        return reply
    text = version.text + ("\n" if row is types.FUNCTION else "")
    return Reply.of(text.replace("\n", "\r\n"), kind, headers=headers)


@typed_route("HEAD", "/{name}/source/main")
def _head(_call: Call, _row: ObjectType) -> Reply:
    return Reply(400)


@typed_route("PUT", "/{name}/source/main")
@typed_route("PUT", "/{name}/includes/{part}", [types.CLASS])
def _write(call: Call, row: ObjectType) -> Reply:
    found, part = workbench.target(call, row), _part(call)
    call.expect(_media_type(row))
    workbench.require_lock(call, found)
    if part not in found.parts:
        text = f"{found.name:=<30}CCAU does not have any inactive version"
        raise SapError(500, _SAVE_FAILURE, text)
    if call.request.headers.get("If-Match") not in {None, found.parts[part].newest.etag}:
        raise SapError(412, "ExceptionPreconditionFailed", "The client's ETag is out of date")
    text = _acceptable_text(call, found)
    description = found.description
    if row.language == "json":
        text, description = json_sources.accept(found, text)
    workbench.record_change(call, found)
    found.description = description
    found.save(part, text, call.user, active=not row.has_drafts)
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
        raise SapError(400, _SCAN_FAILURE, message, "FUNC_ADT/028")
    if found.type is types.CLASS and _part(call) == MAIN and has_stray_comment(text):
        message = "The class contains unknown comments which can't be stored"
        raise SapError(400, _SCAN_FAILURE, message, "OO_SOURCE_BASED/012")
    if found.type.language == "cds":
        _check_kind(call, found, text)
    return text


def _check_kind(call: Call, found: RepositoryObject, text: str) -> None:
    """What an object was created as cannot be changed by its source."""
    message = "Can't save due to errors in source"
    if found.extends is None and extended(text) and found.type is not types.VIEW:
        raise SapError(400, _SAVE_FAILURE, message, "SBD_MESSAGES/007")
    if not call.system.release.modern and re.search(r"(?im)^\s*define\s+structure\s", text):
        raise SapError(405, _SAVE_FAILURE, message)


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
