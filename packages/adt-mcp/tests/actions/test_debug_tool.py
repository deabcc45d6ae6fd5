import asyncio
import json
import signal

import pytest


@pytest.mark.usefixtures("signals")
@pytest.mark.parametrize("ending", ["eof", "sigterm"])
async def test_debugging_through_the_process(start_server, sim, ending):
    server = await start_server(SAP_ALLOW_DEBUG="true", SAP_ALLOW_EXECUTE="true")

    async def debug(action, **arguments):
        answer = await server.call("SAPDebug", action=action, **arguments)
        assert answer.ok, answer.text
        return answer.text

    assert "IDE" in await debug("set_breakpoint", type="CLAS", name="ZDEMO_RUN", line=17)
    stop = await debug("run_class", name="ZDEMO_RUN")
    assert ">  17     DATA(covered) = distance." in stop
    assert "COVERED = 0" in stop
    if ending == "eof":
        assert 'LAPS[2]-RUNNER = "Bo"' in await debug("variables", names=["laps"])
        await debug("set_variable", name="me->distance", value="7")
        assert "COVERED = 7" in await debug("step")
    assert sim.stopped_programs == ["ZDEMO_RUN"]
    if ending == "eof":
        server.process.stdin.close()
    else:
        server.process.send_signal(signal.SIGTERM)
    assert await asyncio.wait_for(server.process.wait(), 30) == 0
    assert sim.stopped_programs + sim.breakpoints + sim.listeners == []
    assert (sim.contexts, sim.sessions) == ([], [])


async def test_the_step_that_ends_a_run_has_its_output(call, monkeypatch):
    monkeypatch.setattr("adt_core.services.debugger._session.ARMING", 0.15)
    await call("SAPDebug", action="set_breakpoint", type="CLAS", name="ZDEMO_RUN", line=17)
    await call("SAPDebug", action="run_class", name="ZDEMO_RUN", seconds=0)
    await call("SAPDebug", action="set_variable", name="me->distance", value="7")
    assert "Covered: 7 m" in (await call("SAPDebug", action="step", kind="continue")).text


async def test_group_user_and_id_are_honoured(call, sim):
    sim.add("FUNC", "Z_GO", "FUNCTION z_go.\n  CLEAR sy-subrc.\nENDFUNCTION.", group="ZGO")
    place = {"action": "set_breakpoint", "type": "FUNC", "name": "Z_GO", "statement": "CLEAR"}
    assert not (await call("SAPDebug", **place, group="ZORDER_API")).ok
    assert "OTHER_USERS" in (await call("SAPDebug", **place, requestUser="anna")).text
    assert (await call("SAPDebug", **place, group="ZGO")).ok
    await call("SAPDebug", action="set_breakpoint", type="CLAS", name="ZDEMO_RUN", line=17)
    await call("SAPDebug", action="clear_breakpoints", id="1")
    assert ["ZDEMO_RUN" in each for each in sim.breakpoints] == [True]
    assert ((await call("SAPDebug", action="detach")).ok, sim.breakpoints) == (True, [])


async def test_the_tool_keeps_to_its_share_of_the_listing(make_app):
    [tool] = [each for each in make_app().tools() if each["name"] == "SAPDebug"]
    assert len(json.dumps(tool, separators=(",", ":"))) <= 1650
