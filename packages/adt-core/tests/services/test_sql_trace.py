"""ST05 is shared by all users of a server, so it is neither taken over nor left on."""

import asyncio
import json

import pytest

import adt_core
from adt_core import Policy, errors

OWN = {"simulator": "DEVELOPER"}


async def test_it_is_off_when_the_client_closes(sap, sim, tmp_path):
    sim.set_sql_trace(by="ANNA", user="ANNA", program="ZOLD", host="second")
    result = await sap.traces.set_sql_trace(on=True, user="developer")
    assert [x.filters for x in result.states] == [{"traceUser": "DEVELOPER"}] * 2
    assert not (await sap.traces.set_sql_trace(on=True)).changed
    await sap.close()
    assert (sim.sql_traces, list(tmp_path.rglob("sql-traces/*"))) == ({}, [])


async def test_it_is_off_when_its_time_is_over_or_the_wait_is_cancelled(sap, sim):
    await sap.traces.set_sql_trace(on=True, seconds=0.01)
    async with asyncio.timeout(30):
        while sim.sql_traces:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        waiting = asyncio.create_task(sap.traces.set_sql_trace(on=True, wait=True))
        while not sim.sql_traces:  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    waiting.cancel()
    await asyncio.wait([waiting])
    assert sim.sql_traces == {}


@pytest.mark.parametrize(
    ("kind", "by", "user"),
    [("sql", "ANNA", "DEVELOPER"), ("rfc", "ANNA", ""), ("enq", "DEVELOPER", "ANNA")],
)
async def test_a_running_trace_is_not_taken_over(sap, sim, kind, by, user):
    sim.set_sql_trace(kind, by=by, user=user, host="second")
    with pytest.raises(errors.Conflict, match=f"{by} has been tracing"):
        await sap.traces.set_sql_trace(on=True)
    assert not (await sap.traces.set_sql_trace(on=False)).changed
    assert not any(x.method == "PUT" for x in sim.requests)


async def test_one_that_somebody_has_taken_over_stays(sap, sim):
    sim.set_sql_trace(by="ANNA", host="second")
    await sap.traces.set_sql_trace(on=True)
    sim.set_sql_trace("sql", by="ANNA", user="BEN", host="second")
    await sap.close()
    assert sim.sql_traces == {"second": "BEN"}


async def test_ones_own_from_the_gui_ends_only_when_asked(sap, connect, sim):
    sim.set_sql_trace("sql", "rfc", by="DEVELOPER", user="DEVELOPER")
    assert "elsewhere" in (await sap.traces.set_sql_trace(on=True)).notes[0]
    await sap.close()
    assert sim.sql_traces == OWN
    [state] = (await connect().traces.set_sql_trace(on=False)).states
    assert (state.recording, state.filters) == (("rfc",), {"traceUser": "DEVELOPER"})


async def test_callers_who_share_a_user_are_kept_apart(sap, sim):
    await sap.traces.set_sql_trace(on=True)
    async with adt_core.connect(sap.config, caller="ben") as other:
        with pytest.raises(errors.Conflict):
            await other.traces.set_sql_trace(on=False)
    assert sim.sql_traces == OWN


async def test_a_lost_reply_does_not_leave_it_on(sap, sim):
    sim.on("PUT", "*st05*").drop(after=True)
    assert (await sap.traces.set_sql_trace(on=True)).changed
    await sap.close()
    assert sim.sql_traces == {}


@pytest.mark.parametrize("is_the_same", [True, False])
async def test_what_a_dead_client_has_stored(connect, sim, tmp_path, is_the_same):
    sim.set_sql_trace("sql", by="DEVELOPER", user="DEVELOPER")
    [state] = await connect().traces.sql_trace_state()
    sap = connect(Policy())
    time = state.changed_at if is_the_same else "2020-01-01T00:00:00Z"
    stored = {"version": 1, "owner": "x", "stamps": {state.instance: f"DEVELOPER {time} DEVELOPER"}}
    file = tmp_path / "home/state/sql-traces" / f"{sap.config.identity}-0.json"
    file.parent.mkdir()
    file.write_text(json.dumps(stored))
    await sap.search.objects("ZCL_ORDER")
    await sap.close()
    assert (sim.sql_traces, file.exists()) == ({} if is_the_same else OWN, False)


async def test_what_is_refused(sap, connect, sim):
    for user in ("ANNA", "*", " "):
        with pytest.raises(errors.InvalidInput):
            await sap.traces.set_sql_trace(on=True, user=user)
    raw = Policy(allow_writes=True, allow_raw_writes=True, allowed_packages="*")
    with pytest.raises(errors.Refused, match="SAP_ALLOW_EXECUTE"):
        await connect(raw).raw.request("PUT", "/sap/bc/adt/st05/trace/state")
    assert not any(x.method == "PUT" for x in sim.requests)
