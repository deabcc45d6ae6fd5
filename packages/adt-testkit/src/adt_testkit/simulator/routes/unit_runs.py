"""The asynchronous run of ABAP Unit: its start, its status, and its result in two formats."""

from datetime import datetime
from xml.etree import ElementTree as ET

from attrs import Factory, define, frozen

from adt_testkit.simulator import metadata, object_sets
from adt_testkit.simulator.routes import unit
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import Repository, RepositoryObject, now
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import ADT, Reply, vendor
from adt_testkit.simulator.wire.xml import Markup, element

_API = "http://www.sap.com/adt/api/aunit"
_RUNS = Collection("abapunit/runs", "ABAP Unit", ("adt/categories/api/abapunit", "runs"))
_JUNIT, _NATIVE = (vendor(f"api.{name}.run-result.v1") for name in ("junit", "abapunit"))
_FORMATS = {_JUNIT: "JUnit", _NATIVE: "ABAP Unit"}
_TALLIES = {"failures": "failure", "errors": "error", "skipped": "skipped", "tests": "testcase"}


@define
class _Run:
    """It is running when first asked, unless that request waits for the end."""

    title: str
    context: str
    user: str
    result: Markup
    time: datetime = Factory(now)
    is_running: bool = True


@frozen
class _Runs:
    by_id: dict[str, _Run] = Factory(dict)


@route("POST", _RUNS.path, listed=_RUNS)
def _start(call: Call) -> Reply:
    root = call.document(f"{{{_API}}}run", *(vendor(f"api.abapunit.run.v{n}") for n in "12"))
    result = unit.run(
        call.system,
        _selected(call.system.repository, root),
        risks=unit.switched_on(root, "{*}options/{*}riskLevel"),
        durations=unit.switched_on(root, "{*}options/{*}duration"),
        coverage=root.find("{*}options/{*}measurements[@type='coverage']") is not None,
    )
    runs = call.system.state(_Runs).by_id
    key = f"A{len(runs) + 1:031X}"
    runs[key] = _Run(root.get("title", ""), root.get("context", ""), call.user, result)
    reply = Reply(201)
    reply.headers["Location"] = f"{ADT}{_RUNS.path}/{key}"
    return reply


def _selected(repository: Repository, root: ET.Element) -> dict[RepositoryObject, list[str]]:
    """Tests are chosen by object, by package or by test class."""
    names = {(x.get("type"), x.get("name")) for x in root.iterfind(".//{*}objectSet/{*}object")}
    packages = {x.get("value") for x in root.iterfind(".//{*}property[@key='package']")}
    uris = [
        found.uri
        for found in repository.objects.values()
        if found.package in packages
        or found.transport_key in names
        or (found.group and ("FUNC", found.name) in names)
    ]
    uris += (
        f"{owner.uri}#testclass={test.get('class', '')}"
        for test in root.iterfind("{*}tests/{*}test")
        if (owner := repository.objects.get(("CLAS", test.get("containerClass", ""))))
    )
    return object_sets.chosen_by(repository, uris)


def _run(call: Call) -> _Run:
    if not (run := call.system.state(_Runs).by_id.get(call.params["id"])):
        raise errors.not_found(call.params["id"])
    return run


@route("GET", _RUNS.path + "/{id}")
def _status(call: Call) -> Reply:
    run, media_type = _run(call), call.negotiate(vendor("api.abapunit.run-status.v1"))
    ended = not run.is_running or call.request.query.get("withLongPolling") == "true"
    run.is_running = False
    time, href = metadata.timestamp(run.time), f"{ADT}abapunit/results/{call.params['id']}"
    progress = {"status": "FINISHED" if ended else "RUNNING", "percentage": "100" if ended else "0"}
    links = (
        metadata.link(href, "api/abapunit/run-result", type=kind, title=f"Run Result ({x} Format)")
        for kind, x in _FORMATS.items()
        if ended
    )
    root = element(
        "aunit:run",
        {"title": run.title, "context": run.context, "xmlns:aunit": _API},
        element("aunit:progress", progress),
        element("aunit:executedBy", {"user": run.user}),
        element("aunit:time", {"started": time, "ended": time if ended else None}),
        *links,
    )
    return xml.document(root, media_type)


@route("GET", "abapunit/results/{id}")
def _result(call: Call) -> Reply:
    run, media_type = _run(call), call.negotiate(*_FORMATS)
    return xml.document(_junit(call, run) if media_type == _JUNIT else run.result, media_type)


def _junit(call: Call, run: _Run) -> Markup:
    """One suite for each test class, and for each program that does not compile."""
    head = {"time": "0", "timestamp": metadata.timestamp(run.time), "asserts": "0"}
    about = {"title": run.title, "system": call.system.sid, "executedBy": run.user}
    root = ET.Element("testsuites", about | head)
    for program in ET.fromstring(run.result).iter("program"):  # noqa: S314 (our own text)
        found = call.system.repository.at(xml.attribute(program, "adtcore:uri"))
        package = found.package.lower() if found else ""
        kind = xml.attribute(program, "adtcore:type")[:4].lower()
        for holder in program.findall("testClasses/testClass") or [program]:
            suite = ET.SubElement(root, "testsuite", head, name="", package=package)
            owner = f"{package}.{kind}:{_name(program)}---{_name(holder)}"
            for test in holder.findall("testMethods/testMethod") or [holder]:
                case = ET.SubElement(suite, "testcase", classname=owner, name=_name(test), time="0")
                for alert in test.iterfind("alerts/alert"):
                    if tag := _junit_tag(alert):
                        title = alert.findtext("title", "")
                        ET.SubElement(case, tag, message=title, type=alert.get("kind", ""))
    for node in (root, *root):
        node.attrib |= {name: str(len(list(node.iter(tag)))) for name, tag in _TALLIES.items()}
    return Markup(ET.tostring(root, encoding="unicode"))


def _name(node: ET.Element) -> str:
    return xml.attribute(node, "adtcore:name").lower()


def _junit_tag(alert: ET.Element) -> str | None:
    if alert.get("severity") != "tolerable":
        return "failure" if alert.get("kind") == "failedAssertion" else "error"
    return None if alert.get("kind") == "failedAssertion" else "skipped"
