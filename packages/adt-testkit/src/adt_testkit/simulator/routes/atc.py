"""ATC variants, runs and worklists. Every finding is scripted."""

import hashlib
import math
import secrets
import zlib
from collections.abc import Iterator
from datetime import datetime
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING
from urllib.parse import unquote
from xml.etree import ElementTree as ET

from attrs import Factory, define, frozen

from adt_testkit.simulator import metadata, object_sets
from adt_testkit.simulator.routes import quickfix
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import RepositoryObject, now
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import ADT, TEXT, XML, Reply, segment, vendor
from adt_testkit.simulator.wire.xml import Markup, core, element, prefixed, xmlns

if TYPE_CHECKING:
    from adt_testkit.simulator.api import Simulator

SYSTEM_VARIANT = "ZSYSTEM_DEFAULT"
_FALLBACK_VARIANT = "DEFAULT"
_SCHEME = "adt/categories/atc"
_CUSTOMIZING = Collection("atc/customizing", "ATC customizing", (_SCHEME, "atccustomizing"))
_WORKLISTS = Collection("atc/worklists", "ATC worklist", (_SCHEME, "atcworklists"))
_RUNS = Collection("atc/runs", "ATC runs", (_SCHEME, "atcruns"))
_ALL, _LAST_RUN = "0" * 32, "9" * 32
_OBJECTS = f"{ADT}atc/objects/R3TR/"
_PHASES = ("Determine Object Keys", "Check Objects", "Link to Worklist", "Postprocessing")
_RESULT_RELATION = "http://www.sap.com/abap/checks/atc/relations/results/worklistid"


@frozen
class AtcRule:
    """A finding at each line that holds a text. Without a variant it is part of all."""

    containing: str
    message: str
    priority: int
    check: str
    message_id: str
    variant: str | None
    exempted: bool


@frozen
class _Finding:
    rule: AtcRule
    location: str
    has_fix: bool


@define
class _Worklist:
    variant: str
    time: datetime = Factory(now)
    objects: dict[RepositoryObject, list[_Finding]] = Factory(dict)
    failures: tuple[str, ...] = ()
    """Of a background run, whose own reply has no room for them."""
    is_filling: bool = False
    """The next read lists only the first third of the objects, and yet says it is complete."""


@define
class _BackgroundRun:
    """It is running when first asked. Its worklist stays as it was until it has ended."""

    key: str
    result: _Worklist | None
    polls: int = 0


@define
class Atc:
    """What was scripted, and the worklists."""

    rules: list[AtcRule] = Factory(list)
    failures: list[str] = Factory(list)
    worklists: dict[str, _Worklist] = Factory(dict)
    runs: dict[str, _BackgroundRun] = Factory(dict)
    unlisted: int = 0
    """How many errors a run's statistics count beyond those in its worklist."""

    @property
    def variants(self) -> list[str]:
        """The two that every system has, and those that a rule names."""
        named = (rule.variant for rule in self.rules if rule.variant)
        return sorted({_FALLBACK_VARIANT, SYSTEM_VARIANT, *named})


def overcount(simulator: "Simulator", count: int) -> None:
    """Have each run's statistics count this many errors that its worklist never lists."""
    simulator._system.state(Atc).unlisted = count  # noqa: SLF001


@route("GET", _CUSTOMIZING.path, listed=_CUSTOMIZING)
def _customizing(call: Call) -> Reply:
    settings = {"ciCheckFlavour": "true", "systemCheckVariant": SYSTEM_VARIANT}
    properties = (element("property", {"name": k, "value": v}) for k, v in settings.items())
    reasons = (
        element("reason", {"id": key, "justificationMandatory": True, "title": title})
        for key, title in {"FPOS": "False Positive", "OTHR": "Other Reason"}.items()
    )
    root = element(
        "atc:customizing",
        xmlns("atc"),
        element("properties", *properties),
        element("exemption", element("reasons", *reasons)),
    )
    return xml.document(root, call.negotiate(XML, "application/vnd.sap.atc.customizing-v1+xml"))


@route("GET", "atc/variants")
def _variants(call: Call) -> Reply:
    """Without `name` the list is empty, and on a cloud system it always is."""
    media_type, query = call.negotiate(vendor("nameditems.v1"), XML), call.request.query
    pattern = "" if call.system.release.cloud else query.get("name", "").upper()
    names = [name for name in call.system.state(Atc).variants if fnmatchcase(name, pattern)]
    limit = query.get("maxItemCount", "")
    first = names[: int(limit) if limit.isdecimal() else None]
    root = metadata.named_items(((name, f"Checks of {name}") for name in first), len(names))
    return xml.document(root, media_type)


@route("POST", _WORKLISTS.path, listed=_WORKLISTS)
def _create_worklist(call: Call) -> Reply:
    """An unknown, absent or lower-case variant means DEFAULT, and SAP does not say so."""
    atc, media_type = call.system.state(Atc), call.negotiate(TEXT)
    variant = call.request.query.get("checkVariant", "")
    key = _identifier(secrets.token_hex())
    atc.worklists[key] = _Worklist(variant if variant in atc.variants else _FALLBACK_VARIANT)
    return Reply.of(key, media_type)


def _identifier(seed: str) -> str:
    """32 hex digits. The first is a letter, so that no client takes them for a number."""
    return "A" + hashlib.sha256(seed.encode()).hexdigest()[:31].upper()


@route("POST", _RUNS.path, listed=_RUNS)
def _run(call: Call) -> Reply:
    system, key = call.system, call.parameter("worklistId")
    atc, root = system.state(Atc), call.document("atc:run", XML)
    media_type = call.negotiate(XML)
    if root.get("maximumVerdicts") == "0":
        raise errors.invalid_data("Check of condition failed")
    result = None
    if worklist := atc.worklists.get(key):  # A made-up id is accepted, and checks nothing.
        result = _Worklist(worklist.variant)
        checked = {x: list(_check(system, x, worklist.variant)) for x in _selected(system, root)}
        result.objects = _reported(system, checked)
    if call.request.query.get("clientWait") == "false" and system.release.modern:
        if result:
            result.failures = tuple(atc.failures)
        run_id = _identifier(secrets.token_hex())
        atc.runs[run_id] = _BackgroundRun(key, result)
        reply = Reply(201)
        reply.headers["Location"] = f"{ADT}atc/runs/{run_id}"
        return reply
    priorities = []
    if result:
        atc.worklists[key], result.is_filling = result, True
        priorities = [x.rule.priority for findings in result.objects.values() for x in findings]
        priorities += [1] * atc.unlisted
    statistics = ",".join(str(priorities.count(priority)) for priority in (1, 2, 3))
    infos = [*(("TOOL_FAILURE", text) for text in atc.failures), ("FINDING_STATS", statistics)]
    summary = element(
        "atcworklist:worklistRun",
        xmlns("atcworklist"),
        element("atcworklist:worklistId", key),
        element("atcworklist:worklistTimestamp", metadata.timestamp(now())),
        element("atcworklist:infos", *(_info(*info) for info in infos)),
    )
    return xml.document(summary, media_type)


def _selected(system: System, request: ET.Element) -> list[RepositoryObject]:
    """An object is named by its own URI, if the release serves that, or by ATC's."""
    uris: list[str] = []
    for uri in object_sets.references(request):
        if uri.startswith(_OBJECTS):
            key = tuple(map(unquote, uri.removeprefix(_OBJECTS).split("/")))
            uris += (x.uri for x in system.repository.objects.values() if x.transport_key == key)
        elif system.release.serves(uri.removeprefix(ADT)) or uri.startswith(f"{ADT}packages/"):
            uris.append(uri)
        else:
            raise errors.SapError(500, "uriMappingError", f"No URI-Mapping defined for URI {uri}")
    return list(object_sets.chosen_by(system.repository, uris))


def _reported(
    system: System, checked: dict[RepositoryObject, list[_Finding]]
) -> dict[RepositoryObject, list[_Finding]]:
    """Domains and data elements are never listed. On premises, findings crowd out clean objects."""
    only_findings = any(checked.values()) and not system.release.cloud
    return {
        found: findings
        for found, findings in checked.items()
        if findings or not (only_findings or found.transport_key[0] in {"DOMA", "DTEL"})
    }


@route("GET", "atc/runs/{id}")
def _run_status(call: Call) -> Reply:
    """Cloud answers as for any background run, and other releases in ATC's own format."""
    atc, cloud = call.system.state(Atc), call.system.release.cloud
    media_type = call.negotiate(
        vendor("backgroundrun.v1") if cloud else "application/vnd.sap.atc.run.v1+xml"
    )
    if not (run := atc.runs.get(call.params["id"])):
        raise errors.not_found(call.params["id"])
    run.polls += 1
    link = None
    if run.polls > 1:
        if run.result:
            atc.worklists[run.key], run.result = run.result, None
        target = {"href": f"{ADT}atc/worklists/{run.key}", "rel": _RESULT_RELATION}
        link = element("atom:link", target, xmlns("atom"))
    return xml.document(_background_run(link) if cloud else _atc_run(link), media_type)


def _background_run(link: Markup | None) -> Markup:
    return element(
        "runs:run",
        {"runs:status": "finished" if link else "running"},
        {"xmlns:runs": "http://www.sap.com/adt/backgroundruns"},
        link and element("runs:result", link),
    )


def _atc_run(link: Markup | None) -> Markup:
    states = ["Completed"] * 4 if link else ["Completed", "In Process", "Undefined", "Undefined"]
    phases = (
        element("atc:phase", {"title": title, "status": state, "number": str(number)})
        for number, (title, state) in enumerate(zip(_PHASES, states, strict=True), 1)
    )
    progress = {
        "phase": None if link else "2",
        "description": "Run Completed" if link else _PHASES[1],
    }
    return element(
        "atc:run",
        {"status": "Completed" if link else "Running"},
        xmlns("atc"),
        element("atc:progress", progress),
        element("atc:phases", *phases),
        link,
    )


def _check(system: System, found: RepositoryObject, variant: str) -> Iterator[_Finding]:
    rules = [rule for rule in system.state(Atc).rules if rule.variant in {None, variant}]
    for source in object_sets.texts(system.repository, found) if rules else ():
        for number, line in enumerate(source.text.split("\n"), 1):
            for rule in (rule for rule in rules if rule.containing in line):
                yield _Finding(rule, source.at(number), quickfix.has_fix(source.text, number))


def _info(kind: str, text: str) -> Markup:
    content = element("atcinfo:type", kind), element("atcinfo:description", text)
    return element("atcinfo:info", xmlns("atcinfo"), *content)


@route("GET", "atc/worklists/{id}")
def _worklist(call: Call) -> Reply:
    key, media_type = call.params["id"], call.negotiate("application/atc.worklist.v1+xml")
    worklist = call.system.state(Atc).worklists.get(key, _Worklist(_FALLBACK_VARIANT))
    wants_all = call.request.query.get("includeExemptedFindings") == "true"
    objects = [
        (found, [each for each in findings if wants_all or not each.rule.exempted])
        for found, findings in worklist.objects.items()
    ]
    if worklist.is_filling:
        objects, worklist.is_filling = objects[: math.ceil(len(objects) / 3)], False
    sets = [(_ALL, "All Objects", "ALL")]
    if worklist.objects:
        sets.append((_LAST_RUN, "Last Check Run", "LAST_RUN"))
    listed = (
        element("atcworklist:objectSet", prefixed("atcworklist", name=name, title=title, kind=kind))
        for name, title, kind in sets
    )
    root = element(
        "atcworklist:worklist",
        prefixed("atcworklist", id=key, timestamp=metadata.timestamp(worklist.time)),
        prefixed("atcworklist", usedObjectSet=sets[-1][0], objectSetIsComplete=True),
        xmlns("atcworklist"),
        element("atcworklist:objectSets", *listed),
        element("atcworklist:objects", *(_object(key, *each) for each in objects)),
        element("atcworklist:infos", *(_info("TOOL_FAILURE", x) for x in worklist.failures)),
    )
    return xml.document(root, media_type)


def _object(worklist: str, found: RepositoryObject, findings: list[_Finding]) -> Markup:
    kind, name = found.transport_key
    item = _identifier(worklist + found.uri)
    rows = (_finding(item, index, each, found.author) for index, each in enumerate(findings, 1))
    return element(
        "atcobject:object",
        core(uri=f"{_OBJECTS}{kind}/{segment(name).upper()}", type=kind, name=name),
        core(packageName=found.package),
        {"atcobject:author": found.author},
        xmlns("atcobject", "adtcore"),
        element("atcobject:findings", *rows),
    )


def _finding(item: str, index: int, finding: _Finding, author: str) -> Markup:
    rule, path = finding.rule, f"itemid/{item}/index/{index}"
    checksum = zlib.crc32(f"{finding.location} {rule.message}".encode()) >> 1
    return element(
        "atcfinding:finding",
        core(uri=f"{ADT}atc/findings/{path}"),
        prefixed(
            "atcfinding",
            location=finding.location,
            processor=author,
            lastChangedBy=author,
            priority=str(rule.priority),
            checkId=_identifier(rule.check),
            checkTitle=rule.check,
            messageId=rule.message_id,
            messageTitle=rule.message,
            exemptionApproval="",
            exemptionKind="",
            checksum=str(checksum),
            quickfixInfo=f"atc:{item},{index}",
        ),
        xmlns("atcfinding"),
        metadata.link(
            f"{ADT}documentation/atc/documents/{path}", "documentation", type="text/html"
        ),
        element(
            "atcfinding:quickfixes",
            prefixed("atcfinding", manual=finding.has_fix, automatic=False, pseudo=False),
        ),
    )
