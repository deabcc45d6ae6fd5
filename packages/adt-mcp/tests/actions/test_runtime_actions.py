"""SAPDiagnose on dumps and traces."""

import json
from datetime import UTC, datetime

from adt_core import Policy


def rows(reply):
    assert reply.ok, reply.text
    return json.loads(reply.text)


async def test_from_families_to_one_dump(sim, call, monkeypatch):
    monkeypatch.setattr(
        "adt_testkit.simulator.routes.dumps.now", lambda: datetime(2026, 3, 3, tzinfo=UTC)
    )
    assert rows(await call("SAPDiagnose", action="dumps")) == []
    for day, error in enumerate(["TIME_OUT", "TIME_OUT", "CONVT_NO_NUMBER"], 1):
        time = datetime(2026, 3, day, tzinfo=UTC)
        sim.add_dump(error, "CLAS", "ZCL_ORDER", 5, time=time, variables={"PAY": "4711"})
    cut = await call("SAPDiagnose", action="dumps", maxResults="1")
    assert [row["updated"] for row in rows(cut)] == ["2026-03-03T00:00:00Z"]
    assert "More than 1 match" in cut.remark
    wanted = {"from": 20260302, "to": "2026-03-02", "name": "zcl_order", "host": "simulator"}
    assert len(rows(await call("SAPDiagnose", action="dumps", errorType="TIME*", **wanted))) == 1
    families = rows(await call("SAPDiagnose", action="dumps", analysis="families"))
    assert [family["count"] for family in families] == [2, 1]
    for options in ({}, {"full": True}):
        text = (await call("SAPDiagnose", action="dumps", id=families[0]["id"], **options)).text
        assert text.startswith("TIME_OUT in CLAS ZCL_ORDER line 5\n")
        assert ">>>>>|" in text
        assert "4711" not in text
    asked = await call("SAPDiagnose", action="dumps", id=families[0]["id"], chapters="variables")
    assert "## variables\nPAY\n    4711" in asked.text


async def test_from_a_request_to_its_analyses(sim, call):
    subject = {"type": "PROG", "name": "ZORDER_REPORT"}
    request = rows(await call("SAPDiagnose", action="trace_start", maxExecutions=2, **subject))
    calls = [(0, "main", 1000), (1, "DB: Fetch ZORDERS", 3000, 7)]
    sim.add_trace(*subject.values(), calls, [("ZORDERS", "select", 4, 3000, 7)])
    assert rows(await call("SAPDiagnose", action="trace_requests"))[0]["executions"] == "1 of 2"
    [trace] = rows(await call("SAPDiagnose", action="traces"))
    assert (trace["ms"], trace["databaseMs"], trace["state"]) == (4, 3, "finished")
    for analysis, line in {
        "": "3.0 | 75.0 | 3.0 | 1 | DB: Fetch ZORDERS | PROG ZORDER_REPORT line 7",
        "statements": "3.0 | 75.0 | 3.0 | 1 | . DB: Fetch ZORDERS | PROG ZORDER_REPORT line 7",
        "dbaccesses": "3.0 | 75.0 | 4 | 0 | select ZORDERS | PROG ZORDER_REPORT line 7",
    }.items():
        reply = await call("SAPDiagnose", action="traces", id=trace["id"], analysis=analysis)
        assert line in reply.text.split("\n")
    cut = await call("SAPDiagnose", action="traces", id=trace["id"], maxResults=1)
    assert "[1 of 2: raise maxResults" in cut.text
    assert not (await call("SAPDiagnose", action="traces", analysis="hitlist")).ok
    assert (await call("SAPDiagnose", action="trace_cancel", id=request["id"])).ok
    assert rows(await call("SAPDiagnose", action="trace_requests")) == []


async def test_tracing_is_offered_only_with_execute(make_app):
    app = make_app(Policy())
    [tool] = [tool for tool in app.tools() if tool["name"] == "SAPDiagnose"]
    offered = set(tool["inputSchema"]["properties"]["action"]["enum"])
    assert {name for name in offered if "trace" in name} == {
        "traces",
        "trace_requests",
        "sql_trace_state",
        "sql_trace_directory",
    }
    assert "SAP_ALLOW_EXECUTE" in (await app.call("SAPDiagnose", {"action": "trace_start"})).text
