"""The SQL of a CDS view, as a sketch that names its sources, and an SQL trace that is off."""

import re

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routes.navigation import symbols
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import Reply, vendor
from adt_testkit.simulator.wire.xml import core, document, element, xmlns

_PERFORMANCE = "http://www.sap.com/adt/tools/performance/"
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
    instance = element(
        "ts:traceStateInstance",
        element("ts:instance", f"simulator_{call.system.sid}_00"),
        element("ts:traceTypes", *(element(f"ts:{kind}On", "false") for kind in _KINDS)),
        element("ts:traceFilter", *(element(f"ts:{name}") for name in _FILTERS)),
    )
    namespace = {"xmlns:ts": f"{_PERFORMANCE}tracestate"}
    root = element("ts:traceStateInstanceTable", namespace, instance)
    return document(root, call.negotiate(vendor("perf.trace.state.v1")))


@route("GET", "st05/trace/directory")
def _directory(call: Call) -> Reply:
    url = f"https://sap.invalid/sap/bc/stmc/ui5/?sap-client={call.system.client}"
    namespace = {"xmlns:td": f"{_PERFORMANCE}tracedirectory"}
    root = element("td:traceDirectory", namespace, element("td:uri", url))
    return document(root, "application/xml")
