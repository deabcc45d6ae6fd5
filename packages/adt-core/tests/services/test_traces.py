"""The profiler: recorded replies, analyses, and requests under the gate."""

from datetime import UTC, datetime, timedelta

import pytest

from adt_core import Effect, Policy, errors
from adt_core.ops import traces, traces_analysis
from adt_core.wire.http import Response

REPORT = ("PROG", "ZORDER_REPORT")
CALLS = [
    (0, "main", 10),
    (1, "cheap", 40),
    (1, "load", 50),
    (2, "fetch", 300, 5),
    (2, "fetch", 200, 5),
    (1, "print", 400),
]


@pytest.fixture
def recorded(captures):
    return lambda name: Response(200, body=(captures / "traces" / name).read_bytes())


def test_the_recorded_trace_and_request(recorded):
    assert traces.decode_trace(recorded("run-entry.xml")) == traces.Trace(
        id="87C54BB3B0AE11F1A069466F46C80660",
        title="i77 nonagg",
        user="DEVELOPER",
        time=datetime(2026, 9, 15, 2, 38, 28, tzinfo=UTC),
        object_name="/sap/bc/adt/oo/classrun/ZCL_I77_PROBE",
        state="finished",
        aggregated=False,
        runtime=207455,
        abap_time=30418,
        database_time=176714,
    )
    assert traces.decode_requests(recorded("request-created.xml")) == [
        traces.TraceRequest(
            id="5%2c20260915024805",
            description="i77 e2e",
            user="DEVELOPER",
            created_by="DEVELOPER",
            client="001",
            process="http",
            object_type="url",
            object_name="/sap/bc/adt/oo/classrun/ZCL_I77_PROBE",
            aggregated=True,
            expires=datetime(2026, 9, 15, 3, 48, 5, tzinfo=UTC),
            max_executions=1,
            completed=0,
        )
    ]


async def test_the_recorded_analyses(sim, sap, recorded):
    sim.on("GET", "*/hitlist").status(200, recorded("hitlist.xml").body)
    sim.on("GET", "*/dbAccesses").status(200, recorded("db-accesses.xml").body)
    hits = await sap.traces.hitlist("E0337C54", limit=2)
    top, second = hits.rows
    assert (hits.total, top.description, top.count) == (12, "DB: Open REPOSRC", 19)
    assert (top.net_time, top.net_percent, top.gross_time) == (83333, 24.1768, 83333)
    assert (str(top.location.ref), top.location.line) == ("CLAS CL_ABAP_DOCU_CLASS_POOL", 292)
    assert (second.location.ref, second.program) == (None, "ZCL_I77_PROBE=================CP")
    assert (hits.trace, hits.notes) == (None, ("SAP does not say that the trace is complete.",))
    found = await sap.traces.db_accesses("E0337C54", limit=3)
    assert [(x.table, x.statement, x.count, x.buffered, x.time, x.percent) for x in found.rows] == [
        ("<DB Access from Kernel>", "", 161, 0, 155314, 45.1),
        ("TADIR", "select", 5, 0, 31176, 9.0),
        ("TADIR", "select single", 1, 5, 18062, 5.2),
    ]
    assert (found.total, found.total_time, found.rows[1].location.line) == (15, 248819, 25)


@pytest.mark.parametrize("name", ["st05-state.xml", "st05-directory.xml"])
def test_another_document_is_not_an_empty_result(recorded, name):
    for decode in (traces.decode_traces, traces.decode_requests, traces_analysis.decode_hitlist):
        with pytest.raises(errors.UnexpectedReply):
            decode(recorded(name))


def test_figures():
    assert [traces.number(text) for text in ("1.2E+3", " 7 ", "", "-1")] == [1200, 7, 0, -1]
    with pytest.raises(errors.UnexpectedReply):
        traces.number("nan")


async def test_analyses_are_cut_by_cost(sim, connect):
    sap, key = connect(Policy(read_only=True)), sim.add_trace(*REPORT, CALLS, state="S")
    hits = await sap.traces.hitlist(key, limit=2)
    assert [(x.description, x.count, x.net_time) for x in hits.rows] == [
        ("fetch", 2, 500),
        ("print", 1, 400),
    ]
    assert (hits.total, hits.total_time) == (5, 1000)
    assert "size limit" in hits.notes[0]
    tree = [(0, 1000), (1, 550), (2, 300), (2, 200), (1, 400), (1, 40)]
    for limit, expected in ((9, tree), (3, [tree[0], tree[1], tree[4]])):
        rows = (await sap.traces.statements(key, limit=limit)).rows
        assert [(x.level, x.gross_time) for x in rows] == expected


async def test_each_analysis_fails_alone(sim, sap):
    key = sim.add_trace(*REPORT, CALLS, aggregated=True)
    with pytest.raises(errors.SapError, match="no call tree"):
        await sap.traces.statements(key)
    assert (await sap.traces.hitlist(key)).notes == ()
    with pytest.raises(errors.NotFound, match="list of traces"):
        await sap.traces.hitlist("A" * 32)


@pytest.mark.parametrize("sim", [{"release": "750"}, {"release": "816"}], indirect=True)
async def test_from_request_to_trace(sim, sap, audit_lines):
    title = 'Größe & "<x>"'
    started = await sap.traces.start("prog", "zorder_report", description=title, max_executions=2)
    request = started.request
    assert (request.user, request.client, request.process) == ("DEVELOPER", "100", "dialog")
    assert (request.object_name, started.notes) == ("ZORDER_REPORT", ())
    assert timedelta(minutes=55) < request.expires - datetime.now(UTC) <= timedelta(hours=1)
    sim.add_trace(*REPORT, CALLS, user="OTHER")
    sim.add_trace(*REPORT, CALLS, time=request.expires)
    sim.add_trace(*REPORT, CALLS)
    assert [x.completed for x in await sap.traces.requests()] == [1]
    assert [x.title for x in (await sap.traces.list()).traces] == ["ZORDER_REPORT", title]
    assert (await sap.traces.list(user="other")).total == 1
    assert await sap.traces.cancel(request.id) is True
    assert await sap.traces.cancel(request.id) is False
    assert await sap.traces.requests() == []
    assert [line["method"] for line in audit_lines()][:3] == ["POST", "POST", "DELETE"]


async def test_options_reach_sap(sim, sap):
    started = await sap.traces.start(user="anna", aggregate=True, sql_trace=True)
    assert (started.request.user, started.request.created_by) == ("ANNA", "DEVELOPER")
    assert (started.request.aggregated, started.notes) == (True, ())
    assert any(b'sqlTrace value="true"' in request.body for request in sim.requests)
    assert "uses up" in (await sap.traces.start()).notes[0]
    run = (await sap.traces.start("CLAS", "zcl_order")).request
    assert (run.process, run.object_name) == ("http", "/sap/bc/adt/oo/classrun/ZCL_ORDER")
    assert (await sap.traces.start(*REPORT, process="batch")).request.process == "batch"


async def test_the_own_user_is_the_one_that_sap_names(sim, sap):
    who = '{"systemID": "DEV", "client": "080", "userName": "CB01", "language": "EN"}'
    sim.on("GET", "*/systeminformation").status(200, who)
    request = (await sap.traces.start()).request
    assert (request.user, request.client) == ("CB01", "080")


async def test_only_own_requests_are_cleaned_up_without_execute(sim, sap, connect):
    with pytest.raises(errors.Refused, match="SAP_ALLOW_EXECUTE"):
        await connect(Policy()).traces.start()
    assert sim.requests == []
    own, other = (await sap.traces.start()).request, (await connect().traces.start()).request
    reader = sap.limited_to(Effect.READ)
    with pytest.raises(errors.Refused):
        await reader.traces.cancel(other.id)
    assert await reader.traces.cancel(own.id.replace("%2c", ","))
    assert await sap.traces.cancel(f"{traces.REQUESTS}/{other.id}")
    with pytest.raises(errors.NotFound):
        await sap.traces.cancel(other.id)


async def test_a_lost_reply_is_read_back_and_never_resent(sim, sap):
    sim.on("POST", "*/abaptraces/requests").drop(after=True)
    request = (await sap.traces.start()).request
    assert await sap.traces.requests() == [request]
    sim.on("POST", "*/abaptraces/requests").drop()
    with pytest.raises(errors.OutcomeUnknown):
        await sap.traces.start()
    assert await sap.traces.requests() == [request]


async def test_the_list_tells_whether_a_request_was_cancelled(sim, sap, connect):
    request = (await sap.traces.start(user="ANNA")).request
    sim.on("DELETE", "*/requests/*").status(200)
    with pytest.raises(errors.SapError, match="does not show the removal"):
        await sap.traces.cancel(request.id)
    sim.on("DELETE", "*/requests/*").drop()
    with pytest.raises(errors.OutcomeUnknown):
        await connect().traces.cancel(request.id)
    sim.on("DELETE", "*/requests/*").status(500, "Connection timed out", after=True)
    assert await sap.traces.cancel(request.id) is True


async def test_no_parameters_no_request(sim, sap):
    sim.on("POST", "*/parameters").status(200)
    with pytest.raises(errors.UnexpectedReply, match="nothing is traced"):
        await sap.traces.start()
    assert await sap.traces.requests() == []


@pytest.mark.parametrize(
    "options",
    [
        {"type": "TABL"},
        {"name": "ZORDER_REPORT"},
        {"type": "FUNC", "process": "batch"},
        {"name": "/x", "process": "any"},
        {"user": "*"},
        {"max_executions": 0},
        {"expires_hours": 25},
        {"description": "x" * 61},
    ],
)
async def test_a_bad_request_is_not_sent(sim, sap, options):
    with pytest.raises(errors.InvalidInput):
        await sap.traces.start(**options)
    assert sim.requests == []


@pytest.mark.parametrize(
    "key", ["", "..", "../A", "A/attributes", "A?title=x", "A%2fB", "%2e%2e", "Requests", "/sap/x"]
)
async def test_an_id_stays_in_its_collection(sim, sap, key):
    for call in (sap.traces.hitlist, sap.traces.statements, sap.traces.cancel):
        with pytest.raises(errors.InvalidInput, match="is not the id"):
            await call(key)
    assert sim.requests == []


def test_a_trace_cannot_be_deleted_as_a_request():
    path = f"{traces.TRACES}/host_acd_00%2cAT000020.DAT"
    assert traces.trace_path(path) == path
    with pytest.raises(errors.InvalidInput):
        traces.cancel(path, own=False)
