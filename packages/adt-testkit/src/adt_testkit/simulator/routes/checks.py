"""The syntax check, of stored and of unsaved source."""

import base64
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree as ET

from adt_testkit.simulator import compiler
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import MAIN, Address, RepositoryObject, source_path
from adt_testkit.simulator.syntax import Finding
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import ADT, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, element, prefixed

_REPORTER = "abapCheckRun"
_CHECKS = Collection("checkruns", "Check", ("adt/categories/check", "checkruns"))
_NO_PROGRAM = "The REPORT/PROGRAM statement is missing, or the program type is INCLUDE."
_CHECKED_WHEN_ABSENT = {
    *(types.PROGRAM, types.GROUP, types.TABLE, types.STRUCTURE),
    *(types.METADATA_EXTENSION, types.SERVICE),
}


@route("GET", "checkruns/reporters")
def _reporters(call: Call) -> Reply:
    kinds = dict.fromkeys(f"{row.code[:4]}*" for row in types.SOURCE_TYPES)
    supported = (element("chkrun:supportedType", kind) for kind in kinds)
    reporter = element("chkrun:reporter", {"chkrun:name": _REPORTER}, *supported)
    root = element("chkrun:checkReporters", xml.xmlns("chkrun"), reporter)
    return xml.document(root, call.negotiate(vendor("reporters")))


@route("POST", _CHECKS.path, listed=_CHECKS)
def _run(call: Call) -> Reply:
    root = call.document("chkrun:checkObjectList", vendor("checkobjects"))
    media_type = call.negotiate(vendor("checkmessages"))
    nodes = root.findall("chkrun:checkObject", xml.NAMESPACES)
    if call.request.query.get("reporters", _REPORTER) != _REPORTER:
        nodes = []
    reports = (_report(call, node) for node in nodes)
    return xml.document(
        element("chkrun:checkRunReports", xml.xmlns("chkrun"), *reports), media_type
    )


def _report(call: Call, node: ET.Element) -> Markup:
    system, uri = call.system, xml.attribute(node, "adtcore:uri")
    address = Address.parse(uri)
    if address is None or not system.release.serves(uri.removeprefix(ADT)):
        return _verdict(uri, "notProcessed", f"No check is available for {uri}")
    found, unsaved = system.repository.find(address), _artifacts(node)
    if found is None and not (unsaved and address.type in _CHECKED_WHEN_ABSENT):
        return _verdict(uri, "notProcessed", f"Resource {address.name} does not exist.")
    if found and found.type is types.INCLUDE and not _has_context(call, found, node):
        return _verdict(uri, "notProcessed", f"Select a main program for include {found.name}")
    parts, version = found.parts if found else {}, xml.attribute(node, "chkrun:version")
    sources = {name: part.shown(version).text for name, part in parts.items()} | unsaved
    base = found.uri if found else urlsplit(uri).path.removesuffix("/source/main")
    messages = [
        element(
            "chkrun:checkMessage",
            {"chkrun:uri": f"{base}/{source_path(part)}#start={each.line},{each.column}"},
            prefixed("chkrun", type=each.severity, shortText=each.text),
        )
        for part, text in sources.items()
        for each in _findings(call, address, text, is_draft=version == "inactive" and not unsaved)
    ]
    return _verdict(uri, "processed", f"Object {address.name} has been checked", *messages)


def _findings(call: Call, address: Address, text: str, *, is_draft: bool) -> list[Finding]:
    """`is_draft` says that the stored inactive version is asked for."""
    found = call.system.repository.find(address)
    if found and is_draft and found.type in {types.PROGRAM, types.GROUP}:
        main = found.parts[MAIN]
        if not main.draft or (found.type is types.GROUP and not main.active):
            return [Finding(_NO_PROGRAM, 1, 0)]  # SAP checks an empty text.
    # A program that does not exist is checked without fixed-point arithmetic.
    fixed_point = bool(found and (found.group or found).fixed_point)
    return compiler.check(call.system, address.type, text, fixed_point=fixed_point)


def _verdict(uri: str, status: str, text: str, *messages: Markup) -> Markup:
    return element(
        "chkrun:checkReport",
        prefixed("chkrun", reporter=_REPORTER, triggeringUri=uri, status=status, statusText=text),
        element("chkrun:checkMessageList", *messages) if messages else None,
    )


def _artifacts(node: ET.Element) -> dict[str, str]:
    texts = {}
    for artifact in node.findall("chkrun:artifacts/chkrun:artifact", xml.NAMESPACES):
        address = Address.parse(xml.attribute(artifact, "chkrun:uri"))
        if address is None:
            raise errors.invalid_data("The URI of an artifact is not that of a source")
        content = "".join(artifact.findtext("chkrun:content", "", xml.NAMESPACES).split())
        try:
            text = base64.b64decode(content, validate=True).decode()
        except ValueError:
            raise errors.invalid_data("An artifact is not Base64 of UTF-8") from None
        texts[address.part or MAIN] = text.replace("\r\n", "\n")
    return texts


def _has_context(call: Call, include: RepositoryObject, node: ET.Element) -> bool:
    repository = call.system.repository
    query = parse_qs(urlsplit(xml.attribute(node, "adtcore:uri")).query)
    return repository.at(query.get("context", [""])[0]) in repository.main_programs(include)
