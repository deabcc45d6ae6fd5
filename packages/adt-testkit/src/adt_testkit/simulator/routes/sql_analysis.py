"""The SQL of a CDS view, as a sketch that names its sources, and the switch of ST05."""

import re

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.metadata import timestamp
from adt_testkit.simulator.routes.navigation import symbols
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.operations import Operations, ServerTrace
from adt_testkit.simulator.state.repository import now
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import Reply, vendor
from adt_testkit.simulator.wire.xml import core, document, element, xmlns

_PERFORMANCE = "http://www.sap.com/adt/tools/performance/"
_TS = {"ts": f"{_PERFORMANCE}tracestate"}
_STATE = vendor("perf.trace.state.v1")
_KINDS = ("sql", "buf", "enq", "rfc", "http", "apc", "amc", "auth")
_FILTERS = ("traceUser", "transactionCode", "program", "rfcFunction", "url", "wpId")


@route("POST", "ddic/ddl/createstatements/{name}")
def _create_statements(call: Call) -> Reply:
    media_type, name = call.negotiate(vendor("ddl.createStatements")), call.params["name"].upper()
    view = call.system.repository.objects.get((types.VIEW.pool, name))
    if view is None:
        raise errors.not_found(name)
    words = " ".join(token.text for token in symbols.main_text(view).parsed.tokens)
    tables = ", ".join(f'"{x}"' for x in re.findall(r"\b(?:FROM|JOIN|PROJECTION ON) (\S+)", words))
    text = f'CREATE OR REPLACE VIEW "{name}" AS SELECT * FROM {tables}'  # noqa: S608 - Never run.
    sql = element("ddl:statement", text)
    one = element("ddl:createStatement", core(name=name, type="1"), {"state": "A"}, sql)
    root = element(
        "ddl:source",
        {"xmlns:ddl": "http://www.sap.com/adt/ddl", **xmlns("adtcore")},
        core(name=name, type="DDLS/DF"),
        element("ddl:createStatements", one if tables else None),
    )
    return document(root, media_type)


@route("GET", "st05/trace/state")
def _state(call: Call) -> Reply:
    instances = (
        element(
            "ts:traceStateInstance",
            element("ts:instance", f"{host}_{call.system.sid}_00"),
            element("ts:modificationUser", trace.changed_by),
            element("ts:modificationDateTime", trace.changed_at),
            element(
                "ts:traceTypes",
                *(element(f"ts:{x}On", str(x in trace.kinds).lower()) for x in _KINDS),
            ),
            element(
                "ts:traceFilter", *(element(f"ts:{x}", trace.filters.get(x)) for x in _FILTERS)
            ),
        )
        for host, trace in call.system.state(Operations).traces.items()
    )
    root = element("ts:traceStateInstanceTable", {"xmlns:ts": _TS["ts"]}, *instances)
    return document(root, call.negotiate(_STATE))


@route("PUT", "st05/trace/state")
def _switch(call: Call) -> Reply:
    """Like SAP, it lets anybody overwrite anybody's trace."""
    root = call.document(f"{{{_TS['ts']}}}traceStateInstanceTable", _STATE)
    traces = call.system.state(Operations).traces
    for row in root:
        host = row.findtext("ts:instance", "", _TS).rsplit("_", 2)[0]
        if host not in traces:
            raise errors.invalid_data(f"Unknown instance {host}")
        kinds = {x for x in _KINDS if row.findtext(f"ts:traceTypes/ts:{x}On", "", _TS) == "true"}
        filters = {
            x: text for x in _FILTERS if (text := row.findtext(f"ts:traceFilter/ts:{x}", "", _TS))
        }
        if (kinds, filters) != (traces[host].kinds, traces[host].filters):
            traces[host] = ServerTrace(kinds, filters, call.user, timestamp(now()))
    return _state(call)


@route("GET", "st05/trace/directory")
def _directory(call: Call) -> Reply:
    url = f"https://sap.invalid/sap/bc/stmc/ui5/?sap-client={call.system.client}"
    namespace = {"xmlns:td": f"{_PERFORMANCE}tracedirectory"}
    root = element("td:traceDirectory", namespace, element("td:uri", url))
    return document(root, "application/xml")
