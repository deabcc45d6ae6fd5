"""Metadata, creation, locking and deletion of source objects."""

import re
from xml.etree import ElementTree as ET

from adt_testkit.simulator import json_sources, metadata, workbench
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.in_use import require_unused
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import MAIN, Address, Header, Key, RepositoryObject
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ABAP_XML, XML, Reply
from adt_testkit.simulator.workbench import typed_route

_NAME = re.compile(r"(/[A-Z0-9_]+/)?[A-Z0-9_]+")
_LONGEST_USER = 12
_FIXED_POINT = "{http://www.sap.com/adt/abapsource}fixPointArithmetic"
_CHOICES = {
    "processingType": {"normal", "rfc", "update"},
    "updateTaskKind": {
        "startImmediate",
        "immediateStartNoRestart",
        "startDelayed",
        "collectiveRun",
    },
}
_BASES = {types.BEHAVIOR: "base_bdef", types.STRUCTURE: "base_structure"}


@typed_route("GET", "")
def bare_collection(call: Call, row: ObjectType) -> Reply:
    """Refuse a GET without a name."""
    if row.name_parameter:
        raise errors.missing_parameter(row.name_parameter)
    text = f"URI-Mapping cannot be performed due to invalid URI: {call.request.path}"
    raise SapError(400 if call.system.release.modern else 500, "uriMappingError", text)


@typed_route("GET", "/{name}")
def _metadata(call: Call, row: ObjectType) -> Reply:
    found = workbench.readable(call, row)
    media_type = call.negotiate(*call.system.media_types(row), listed=row.language != "abap")
    version = call.request.query.get("version", "")
    return xml.document(
        metadata.describe(call.system, found, row, version, call.session.language), media_type
    )


@typed_route("PUT", "/{name}")
def _change_attributes(call: Call, row: ObjectType) -> Reply:
    """Replace the metadata, which leaves a draft. A module's create ignores its attributes."""
    found = workbench.target(call, row)
    root = call.document(row.tag, *call.system.media_types(row))
    workbench.require_lock(call, found)
    own, given = f"{{{row.namespace}}}", found.attributes
    if row is types.FUNCTION:
        given = {key.removeprefix(own): value for key, value in root.items() if key.startswith(own)}
    description = xml.attribute(root, "adtcore:description")
    is_known = all(given[key] in values for key, values in _CHOICES.items() if key in given)
    if not is_known or len(description) > metadata.longest_description(row):
        raise errors.invalid_data("Unexpected Case in Branch")
    fixed_point = found.fixed_point
    if row in {types.PROGRAM, types.GROUP}:
        fixed_point = root.get(_FIXED_POINT) == "true"
    workbench.record_change(call, found)
    found.save_header(Header(description, fixed_point, given), call.user)
    return Reply()


@route("GET", "programs/includes/{name}/mainprograms")
def _main_programs(call: Call) -> Reply:
    programs = call.system.repository.main_programs(workbench.target(call, types.INCLUDE))
    return xml.document(metadata.references([metadata.reference(x) for x in programs]), XML)


@typed_route("POST", "")
def _create(call: Call, row: ObjectType) -> Reply:
    system = call.system
    new = admit(call, row, call.document(row.tag, *system.media_types(row)))
    workbench.record_change(call, new)
    text = row.template.format(name=new.name.lower())
    text = json_sources.first_source(new) if row.language == "json" else text
    new.save(MAIN, text, call.user, active=not row.has_drafts)
    new.readable = not (system.release.cloud and row is types.CLASS)
    system.repository.add(new)
    if row is types.GROUP:
        _add_frame(call, new)
    if new.group and row is types.GROUP_INCLUDE:
        _name_in_frame(call, new.group, new)
    if row.language != "cds" and row not in types.SERVER_DRIVEN:
        return Reply()
    reply = xml.document(
        metadata.describe(system, new, row, "", call.session.language),
        system.media_types(row)[0],
        201,
    )
    reply.headers["Location"] = new.uri
    return reply


def admit(call: Call, row: ObjectType, root: ET.Element) -> RepositoryObject:
    """Check the header of a create, and give the object without storing it."""
    system = call.system
    name = xml.attribute(root, "adtcore:name").upper()
    description = xml.attribute(root, "adtcore:description")
    group = _group(call, root) if row.in_group else None
    holder = root.find(xml.qualified("adtcore:packageRef"))
    package = group.package if group else xml.attribute(holder, "adtcore:name").upper()
    new = RepositoryObject(row, name, package, call.user, description, group)
    stated = xml.attribute(root, "adtcore:masterLanguage").upper()
    stated = "" if row in types.SERVER_DRIVEN else stated
    new.language = group.language if group else stated or call.session.language
    version = xml.attribute(root, "adtcore:abapLanguageVersion") if system.release.modern else ""
    new.language_version = group.language_version if group else version or "standard"
    _check_header(new, root)
    if row in {types.PROGRAM, types.GROUP}:
        new.fixed_point = root.get(_FIXED_POINT) == "true"
    new.extends = _base(row, root)
    if row is types.TRANSFORMATION:
        kind = root.get(f"{{{row.namespace}}}transformationType", "")
        if kind not in {"XSLTProgram", "SimpleTransformation"}:
            raise errors.invalid_data("The type of the transformation is missing")
        new.attributes = {"transformationType": kind}
    if system.release.cloud:
        _check_cloud(call, new, root)
    if package not in system.repository.packages:
        raise errors.no_access(f"Package {package} does not exist")
    if new.key in system.repository.objects:
        text = f"Resource {row.label} {name} does already exist."
        raise SapError(400, "ExceptionResourceAlreadyExists", text)
    return new


def _base(row: ObjectType, root: ET.Element) -> str | None:
    """Read what makes an extension. A template that follows the package is ignored."""
    if row is types.SERVICE:
        return "" if root.get(f"{{{row.namespace}}}srvdSourceType") == "X" else None
    if len(root) and root[0].tag == xml.qualified("adtcore:adtTemplate"):
        for each in root[0]:
            if xml.attribute(each, "adtcore:key") == _BASES.get(row) and each.text:
                return each.text.upper()
    return None


def _group(call: Call, root: ET.Element) -> RepositoryObject:
    name = call.params["group"].upper()
    group = call.system.repository.find(Address(types.GROUP, name))
    if group is None:
        raise errors.not_found(name)
    if root.find(xml.qualified("adtcore:containerRef")) is None:
        raise errors.invalid_data("System expected the element 'containerRef'")
    return group


def _check_header(new: RepositoryObject, root: ET.Element) -> None:
    row = new.type
    if (
        not new.package
        or new.language_version not in metadata.LANGUAGE_VERSIONS
        or len(xml.attribute(root, "adtcore:responsible")) > _LONGEST_USER
        or len(new.description) > metadata.longest_description(row)
        or xml.attribute(root, "adtcore:type") not in {"", row.code}
    ):
        raise errors.invalid_data("Check of condition failed")
    prefix = (
        types.group_program("L", new.group.name) if new.group and row is types.GROUP_INCLUDE else ""
    )
    well_formed = _NAME.fullmatch(new.name) and len(new.name) <= row.longest_name
    if not well_formed or not new.name.startswith(prefix):
        text = f"{new.name} is not a valid name for the type {row.label}"
        raise SapError(400, "ExceptionResourceCreationFailure", text)


def _check_cloud(call: Call, new: RepositoryObject, root: ET.Element) -> None:
    if new.type in {types.PROGRAM, types.INCLUDE} or new.package == "$TMP":
        raise errors.no_access("You are not authorized to make changes (object S_DEVELOP)")
    if new.group:
        return
    dialect = xml.attribute(root, "adtcore:abapLanguageVersion")
    if dialect != "cloudDevelopment" or new.package not in call.system.repository.packages:
        raise errors.no_access("You are not authorized to make changes (object S_ABPLNGVS)")
    for name in ("adtcore:language", "adtcore:masterLanguage"):
        if xml.attribute(root, name) not in {"", call.session.language}:
            raise errors.invalid_data("The original language is not the logon language")


def _add_frame(call: Call, group: RepositoryObject) -> None:
    """Give a new function group its frame program and the two includes named there."""
    prefix = types.group_program("L", group.name)
    texts = {f"{prefix}TOP": f"FUNCTION-POOL {group.name.lower()}.", f"{prefix}UXX": "* generated"}
    group.save(MAIN, "\n".join(f"  INCLUDE {name.lower()}." for name in texts), call.user)
    for name, text in texts.items():
        include = RepositoryObject(types.GROUP_INCLUDE, name, group.package, call.user, group=group)
        include.language_version = group.language_version
        include.save(MAIN, text, call.user, active=True)
        call.system.repository.add(include)


def _name_in_frame(call: Call, group: RepositoryObject, include: RepositoryObject) -> None:
    """A new include leaves the main program of its group with a draft that names it."""
    frame = group.parts[MAIN].newest
    line = "" if include.name in frame.included else f"\nINCLUDE {include.name.lower()}."
    group.save(MAIN, frame.text + line, call.user)


@typed_route("POST", "/{name}")
def lock_or_unlock(call: Call, row: ObjectType) -> Reply:
    """Serve `_action=LOCK` and `_action=UNLOCK`."""
    if call.parameter("_action") == "LOCK":
        return lock(call, workbench.target(call, row))
    return unlock(call, (row.pool, call.params["name"].upper()))


def unlock(call: Call, key: Key) -> Reply:
    """Release a lock. A wrong handle releases nothing, and is answered alike."""
    action, logons = call.parameter("_action"), call.system.logons
    if action != "UNLOCK":
        raise errors.bad_request(f"Action {action} is not supported")
    handle, held = call.parameter("lockHandle"), logons.holds(call.context, key)
    if held and held.handle == handle:
        del logons.locks[key]
    return Reply()


def lock(call: Call, found: RepositoryObject) -> Reply:
    """Take a lock for the caller's context."""
    system = call.system
    call.parameter("accessMode")
    media_type = call.negotiate(f"{ABAP_XML}; charset=utf-8; dataname=com.sap.adt.lock.Result")
    held = system.logons.lock(found, call.user, call.context.id if call.context else None)
    if call.context is None:
        del system.logons.locks[found.key]  # It ends with the request, and SAP does not say so.
    local = not system.repository.packages[found.package].transportable
    holder = None if local else system.transports.holder(found.transport_key)
    data = xml.fields(
        LOCK_HANDLE=held.handle,
        CORRNR=holder.number if holder else "",
        CORRUSER=holder.owner if holder else "",
        CORRTEXT=holder.description if holder else "",
        IS_LOCAL="X" if local else "",
        IS_LINK_UP="",
        MODIFICATION_SUPPORT="NoModification" if local else "",
        SCOPE_MESSAGES="",
    )
    return xml.document(xml.abap_data(data), media_type)


@typed_route("DELETE", "/{name}")
def delete(call: Call, row: ObjectType) -> Reply:
    """Delete under a lock, which stays until UNLOCK or the end of its context."""
    found = workbench.target(call, row)
    workbench.require_lock(call, found)
    for member in call.system.repository.members(found):
        if held := call.system.logons.locks.get(member.key):
            raise errors.being_edited(held.user, member.name)
    require_unused(call.system, found)
    workbench.record_change(call, found)
    call.system.repository.remove(found)
    if found.group and found.type is types.GROUP_INCLUDE:
        _comment_out(call, found.group, found)
    return Reply()


def _comment_out(call: Call, group: RepositoryObject, include: RepositoryObject) -> None:
    """The main program keeps the line of a deleted include, as a comment."""
    frame = group.parts[MAIN].newest
    line = rf"(?im)^[ \t]*(INCLUDE {re.escape(include.name)}\.)"
    if (text := re.sub(line, r"*\1", frame.text)) != frame.text:
        group.save(MAIN, text, call.user, active=frame.active)
