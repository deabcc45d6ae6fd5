"""The coverage of a run of unit tests, by procedure and by statement."""

from urllib.parse import quote, unquote

from adt_testkit.simulator import object_sets
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.repository import RepositoryObject
from adt_testkit.simulator.unit_coverage import COVERAGE, Measurement, Measurements, Procedure
from adt_testkit.simulator.wire import xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ADT, XML, Reply
from adt_testkit.simulator.wire.xml import Markup, core, element

_COV = "http://www.sap.com/adt/cov"
_NAMESPACES = {"xmlns:cov": _COV, **xml.xmlns("adtcore", "atom")}
_RELATIONS = f"http://www.sap.com/adt/relations/{COVERAGE}/results/"
_SCOV = "application/xml+scov"
_RESULT = "F"
"""A result's id is the measurement's with this in front. Statements are served under both."""

_Ran = list[tuple[Procedure, bool]]


def _measurement(call: Call, key: str) -> Measurement:
    found = call.system.state(Measurements).by_id.get(key)
    if found is None:
        text = f"Measurement {call.params['id']} does not exist"
        raise SapError(404, "ExceptionResourceNotFound", text)
    return found


@route("POST", COVERAGE + "/measurements/{id}")
def _tree(call: Call) -> Reply:
    query = call.document(f"{{{_COV}}}query", XML)
    media_type = call.negotiate(XML)
    measurement = _measurement(call, call.params["id"])
    base = f"{ADT}{COVERAGE}/results/{_RESULT}{call.params['id']}"
    programs = (
        _program(found, ran, f"{base}/statements/ADT_ROOT_NODE")
        for found in object_sets.selected(call.system.repository, query)
        if (ran := measurement.of(call.system, found))
    )
    root = element(
        "cov:result",
        {"name": "ADT_ROOT_NODE", **_NAMESPACES},
        element("atom:link", {"href": base, "rel": "self"}),
        element("atom:link", {"href": f"{base}/statements", "rel": f"{_RELATIONS}bulkstatements"}),
        element("nodes", *programs),
    )
    return xml.document(root, media_type)


def _program(found: RepositoryObject, ran: _Ran, base: str) -> Markup:
    """A program that never ran has a total of 0, however many statements it has."""
    pool, uri = object_sets.main_program(found), ran[0][0].source.at(1)
    if not any(executed for _, executed in ran):
        return _node(uri, found.type.code, pool, [])
    leaves = (
        _node(each.source.at(each.line, 9), "CLAS/OM", each.name, [(each, executed)])
        for each, executed in ran
    )
    href = f"{base}/{quote(pool, safe='')}/{quote(found.name, safe='')}"
    link = element("atom:link", {"href": href, "rel": f"{_RELATIONS}statements", "type": _SCOV})
    own = _node(uri, found.type.code, found.name, ran, link, element("nodes", *leaves))
    return _node(uri, found.type.code, pool, ran, element("nodes", own))


def _node(uri: str, code: str, name: str, ran: _Ran, *content: Markup) -> Markup:
    # Of a condition that ran, one way counts as taken.
    ways = [(len(each.conditions), executed) for each, executed in ran]
    sizes = [(len(each.statements), executed) for each, executed in ran]
    counts = {
        "branch": (2 * sum(n for n, _ in ways), sum(n for n, executed in ways if executed)),
        "procedure": (len(ran), sum(executed for _, executed in ran)),
        "statement": (sum(n for n, _ in sizes), sum(n for n, executed in sizes if executed)),
    }
    figures = (
        element("coverage", {"type": kind, "total": str(total), "executed": str(executed)})
        for kind, (total, executed) in counts.items()
    )
    reference = element("adtcore:objectReference", core(uri=uri, type=code, name=name))
    return element("node", reference, element("coverages", *figures), *content)


@route("POST", COVERAGE + "/results/{id}/statements")
def _statements(call: Call) -> Reply:
    request = call.document(f"{{{_COV}}}statementsBulkRequest", XML)
    media_type = call.negotiate(XML)
    measurement = _measurement(call, call.params["id"].removeprefix(_RESULT))
    links = (node.get("get", "").split("/") for node in request.findall("statementsRequest"))
    pools = {unquote(steps[-2]) for steps in links if len(steps) > 1}
    answers = (
        _response(pool, each, executed=executed)
        for found in call.system.repository.objects.values()
        if not found.group and (pool := object_sets.main_program(found)) in pools
        for each, executed in measurement.of(call.system, found)
    )
    return xml.document(element("cov:statementsBulkResponse", _NAMESPACES, *answers), media_type)


def _response(pool: str, procedure: Procedure, *, executed: bool) -> Markup:
    hits = str(int(executed))
    way = element("branch", {"kind": "conditional", "executedTrue": hits, "executedFalse": "0"})
    statements = (
        element(
            "statement",
            {"executed": hits},
            element("adtcore:objectReference", core(uri=procedure.source.at(line))),
            way if line in procedure.conditions else None,
        )
        for line, _ in procedure.statements
    )
    return element("cov:statementsResponse", {"name": f"{pool}.{procedure.name}"}, *statements)
