"""Following a service from its publication to the line at which it fails, as a model does."""

import asyncio
import json
import re
import signal

import pytest

from adt_core import Policy

SCAFFOLD = {"action": "rap_scaffold", "table": "ZORDERS", "name": "SALES", "dryRun": False}
V4 = "/sap/opu/odata4/sap/zui_sales_o4/srvd/sap/zui_sales_o4/0001"
QUERY = """\
CLASS zcl_stock_query DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES if_rap_query_provider.
ENDCLASS.
CLASS zcl_stock_query IMPLEMENTATION.
  METHOD if_rap_query_provider~select.
    DATA(paging) = io_request->get_paging( ).
    RAISE EXCEPTION TYPE cx_sy_zerodivide.
  ENDMETHOD.
ENDCLASS."""
STOCK = """\
@ObjectModel.query.implementedBy: 'ABAP:ZCL_STOCK_QUERY'
define custom entity ZCE_STOCK { key Article : abap.char(10); Pieces : abap.int4; }"""


async def test_from_a_table_to_the_failing_line(start_server):
    server = await start_server(SAP_ALLOW_DATA_PREVIEW="true")

    async def works(tool, **arguments):
        text, ok = await server.call(tool, **arguments)
        assert ok, text
        return text

    await works("SAPWrite", **SCAFFOLD)
    published = await works("SAPActivate", action="publish_srvb", name="ZUI_SALES_O4")
    url = re.search(r"URL: (\S+)", published)[1]
    assert "/businessservices/odatav4/feap/" in published
    assert json.loads(await works("SAPRead", type="SRVB", name="ZUI_SALES_O4"))["url"] == url
    assert "\nSales(OrderID)\n" in await works("SAPDiagnose", action="service", url=url)
    text = await works("SAPDiagnose", action="service", url=url, entitySet="sales", maxResults=1)
    filtered = {"name": "ZUI_SALES_O4", "url": "?$filter=Amount gt 5", "entitySet": "sales"}
    assert (
        "name the set in it" in (await server.call("SAPDiagnose", action="service", **filtered))[0]
    )
    assert "Amount Decimal(15,2)" in text
    assert '"Customer":"ACME","Amount":"1250.0","OrderedOn":"2025-04-22"}\n[More rows' in text

    for kind, name, source in (("CLAS", "ZCL_STOCK_QUERY", QUERY), ("DDLS", "ZCE_STOCK", STOCK)):
        await works("SAPWrite", action="create", type=kind, name=name, source=source, activate=True)
    edit = {"old": "as Sales;", "new": "as Sales; expose ZCE_STOCK as Stock;"}
    await works(
        "SAPWrite", action="replace", type="SRVD", name="ZUI_SALES", edits=[edit], activate=True
    )

    # From the symptom, three calls reach the line.
    failed = await server.call("SAPDiagnose", action="odata_perf", url=f"{V4}/Stock")
    entry = re.search(r"action=gateway_errors id=(BackendError/\w+)", failed.text)[1]
    error = json.loads(await works("SAPDiagnose", action="gateway_errors", id=entry))
    assert error["raisedAt"] == {"object": "CLAS ZCL_STOCK_QUERY", "line": 8}
    assert "    7|    DATA(paging)" in error["sourceCode"]
    assert [frame["line"] for frame in error["callStack"]] == [8]
    line = await works("SAPRead", type="CLAS", name="ZCL_STOCK_QUERY", startLine=8, endLine=8)
    assert (failed.ok, "RAISE EXCEPTION" in line) == (False, True)


async def test_without_the_data_switch_a_set_has_only_its_properties(call, make_app, sim):
    await call("SAPWrite", **SCAFFOLD, publish=True)
    sim.requests.clear()
    asked = {"action": "service", "name": "ZUI_SALES_O4"}
    reply = await make_app(Policy()).call("SAPDiagnose", asked | {"entitySet": "Sales"})
    assert (reply.ok, "OrderID" in reply.text) == (True, True)
    assert "SAP_ALLOW_DATA_PREVIEW" in reply.text
    assert not (await make_app(Policy()).call("SAPDiagnose", asked | {"url": "Sales"})).ok
    assert [x.path for x in sim.requests if "/opu/" in x.path] == [f"{V4}/$metadata"]


async def test_a_set_that_fails_still_shows_its_properties(call, sim):
    await call("SAPWrite", **SCAFFOLD, publish=True)
    sim.on("GET", "*/Sales").status(400, '{"error":{"code":"X","message":"Parameter missing"}}')
    reply = await call("SAPDiagnose", action="service", name="ZUI_SALES_O4", entitySet="Sales")
    assert not reply.ok
    assert re.search(r"Amount Decimal.*\n\[No rows\. Parameter missing", reply.text)


async def test_the_calls_of_arc1s_skills(call, make_app, sim):
    """debug-slow-sql, sap-transport-review and sap-transport-overview."""
    await call("SAPWrite", **SCAFFOLD, publish=True)
    trace = sim.add_trace(
        "CLAS", "ZCL_ORDER", [(0, "Call M. TOTAL", 9)], [("ZORDERS", "select", 3, 7)]
    )
    sim.add_table("DD12L", {"sqltab": "char(30)", "indexname": "char(3)", "full_text": "char(1)"})
    view, order = {"type": "DDLS", "name": "ZI_SALES"}, {"type": "CLAS", "name": "ZCL_ORDER"}
    await call("SAPWrite", action="replace", **order, edits=[{"old": "* 5 /", "new": "* 6 /"}])
    where = [{"field": "customer", "op": "=", "value": "ACME"}]
    app, answers = make_app(format="json"), {}
    for tool, action, arguments in [
        ("SAPContext", "deps", view),
        ("SAPContext", "impact", view),
        ("SAPRead", None, view),
        ("SAPRead", None, {"type": "SRVB", "name": "ZUI_SALES_O4"}),
        ("SAPRead", None, {"type": "SRVD", "name": "ZUI_SALES"}),
        ("SAPRead", None, {"type": "TABLE_QUERY", "name": "ZORDERS", "where": where}),
        ("SAPRead", None, {"type": "VERSIONS", "name": "ZCL_ORDER", "objectType": "CLAS"}),
        ("SAPRead", "diff", order | {"from": "active", "to": "inactive"}),
        ("SAPSearch", None, {"query": "ZUI_SALES*"}),
        ("SAPQuery", None, {"sql": "SELECT indexname, full_text FROM dd12l WHERE sqltab = 'X'"}),
        ("SAPDiagnose", "odata_perf", {"url": f"{V4}/Sales?$filter=Customer eq 'ACME'&$top=20"}),
        ("SAPDiagnose", "cds_sql", {"name": "ZI_Sales"}),
        ("SAPDiagnose", "traces", {}),
        ("SAPDiagnose", "traces", {"id": trace, "analysis": "hitlist"}),
        ("SAPDiagnose", "traces", {"id": trace, "analysis": "dbAccesses"}),
        ("SAPDiagnose", "trace_start", {}),
        ("SAPDiagnose", "trace_requests", {}),
        ("SAPDiagnose", "sql_trace_state", {}),
        ("SAPDiagnose", "set_sql_trace_state", {"sqlOn": True, "user": "DEVELOPER"}),
        ("SAPDiagnose", "sql_trace_directory", {}),
        ("SAPDiagnose", "set_sql_trace_state", {"sqlOn": False}),
        ("SAPDiagnose", "atc", view | {"variant": "DEFAULT"}),
        ("SAPDiagnose", "syntax", order),
        ("SAPTransport", "list", {"summary": True}),
        ("SAPTransport", "list", {"summary": True, "user": "*", "status": "D"}),
        ("SAPTransport", "get", {"id": "DEVK900001"}),
        ("SAPTransport", "history", {"type": "CLAS", "name": "ZCL_SHOP_PRICING"}),
        ("SAPActivate", None, order),
        ("SAPTransport", "release_recursive", {"id": "DEVK900001"}),
    ]:
        reply = await app.call(tool, ({"action": action} if action else {}) | arguments)
        assert reply.ok, (tool, action, reply.text)
        answers[action or tool] = reply.text
    assert json.loads(answers["SAPQuery"])["queryExecutionTimeMs"] == 0.1
    perf = json.loads(answers["odata_perf"])
    assert (perf["verdict"]["bound"], perf["statistics"]["gwappdb"]) == ("db", 4)
    assert {"url", "statusCode", "wallClockMs", "clientWaitMs", "responseBytes"} <= perf.keys()


@pytest.mark.parametrize(
    "action", ["gateway_errors", "system_messages", "authorization_trace", "application_log"]
)
async def test_an_empty_log_says_what_it_does_not_prove(call, action):
    reply = await call("SAPDiagnose", action=action)
    assert reply.ok
    assert "does not prove" in reply.text + reply.remark


async def test_a_command_records_only_while_it_runs(make_app, sim, until):
    app, asked = make_app(one_shot=True), {"action": "set_sql_trace_state", "sqlOn": True}
    reply = await app.call("SAPDiagnose", asked)
    assert (reply.ok, "timeout=60" in reply.text, sim.requests) == (False, True, [])
    running = asyncio.create_task(app.call("SAPDiagnose", asked | {"timeout": 1}))
    await until(lambda: sim.sql_traces)
    assert ((await running).ok, sim.sql_traces) == (True, {})


@pytest.mark.usefixtures("signals")
@pytest.mark.parametrize("end", ["terminate", "kill"])
async def test_a_trace_does_not_outlast_its_server(start_server, sim, sap, end):
    server = await start_server(SAP_ALLOW_EXECUTE="true")
    assert (await server.call("SAPDiagnose", action="set_sql_trace_state", sqlOn=True)).ok
    if end == "kill":
        server.process.kill()
    else:
        server.process.send_signal(signal.SIGTERM)
    await server.process.wait()
    assert sim.sql_traces == ({"simulator": "DEVELOPER"} if end == "kill" else {})
    await sap.search.objects("ZCL_ORDER")
    await sap.close()
    assert sim.sql_traces == {}
