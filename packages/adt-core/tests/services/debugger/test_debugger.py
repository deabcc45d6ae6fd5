import asyncio
from xml.etree import ElementTree as ET

import pytest

from adt_core import Effect, Policy, errors
from adt_core.ops import debugger as ops
from adt_core.ops import debugger_variables as variable_ops
from adt_core.services.debugger import _session, _state
from adt_core.wire.http import Response
from adt_testkit import ProgramStep

DEMO = ("CLAS", "ZDEMO_RUN")
WHO = ops.Listener("DEVELOPER", "T", "I")


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(_session, "ARMING", 0.15)


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def remains(sim):
    return sim.stopped_programs + sim.breakpoints + sim.listeners + sim.contexts


async def stopped(sap, line=18, **options):
    await sap.debugger.set_breakpoint(*DEMO, line=line, **options)
    return (await sap.debugger.run_class("zdemo_run")).stop


def values(variables):
    return {each.id: each.value for each in variables}


def test_every_recording_is_decoded(captures):
    def reply(name, status=200):
        return Response(status, body=(captures / "debugger" / f"{name}.xml").read_bytes())

    at = "KIND=0.SOURCETYPE=ABAP.MAIN_PROGRAM=ZMCP_DBG_DEMO.INCLUDE=ZMCP_DBG_DEMO.LINE_NR="
    assert ops.decode_breakpoints(reply("breakpoint-set")) == {
        "bp84": ops.Placed(f"{at}84", "", 84)
    }
    assert ops.decode_debuggee(reply("listener-hit")) == ops.Debuggee(
        "1A2263E0A4E31FE1A3A74D40077B3650", "DEVELOPER", "ZMCP_DBG_DEMO", True, "a4hsandbox_A4H_00"
    )
    assert ops.decode_halt(reply("attach")) == ops.Halt((f"{at}84",))
    assert ops.step("return").finish(reply("step-return")) == ops.Halt((f"{at}93",))
    assert ops.step("over").finish(reply("step-after-end-500", 500)) is None
    assert ops.step("terminate").finish(reply("terminate-500", 500)) is None
    with pytest.raises(errors.SapError) as conflict:
        ops.listen(WHO, 1).finish(reply("listener-conflict-409", 409))
    assert ops.subtype(conflict.value) == "conflictDetected"
    stack = ops.decode_stack(reply("stack-2-frames"))
    assert [(x.position, x.event, x.uri.partition("#")[2]) for x in stack] == [
        (2, "LINE_VALUE", "start=42,0"),
        (1, "START-OF-SELECTION", "start=87"),
    ]
    watch = ops.Watchpoint("1", "LV_TOTAL", "0")
    assert ops.decode_watchpoints(reply("watchpoint-create")) == [watch]
    scopes = variable_ops.decode_children(reply("child-variables-root"))["@ROOT"]
    assert [x.id for x in scopes] == ["@GLOBALS", "@PARAMETERS", "@LOCALS"]
    found = variable_ops.decode_children(reply("child-variables-locals"))
    assert values(found["@LOCALS"]) == {"LV_RAW": "0.00"}
    assert values(variable_ops.decode_variables(reply("variables-negative-numbers"))) == {
        "LV_ZMCP_NEG": "-123.45",
        "LV_ZMCP_NEGI": "-42",
        "LV_GRAND_TOTAL": "0.00",
        "LT_ITEMS[1]-UNIT_PRICE": "12.50",
    }


async def test_the_simulator_uses_recorded_names(sap, captures, monkeypatch):
    def names(body):
        nodes = ET.fromstring(body).iter()
        return {(x.tag, name) for x in nodes for name in (*x.attrib, *(y.tag for y in x))}

    seen, finish = set(), ops.Operation.finish

    def spy(op, response):
        if "/debugger" in op.request.path and response.body:
            seen.update(names(response.body))
        return finish(op, response)

    monkeypatch.setattr(ops.Operation, "finish", spy)
    await stopped(sap, 22)
    await sap.debugger.set_watchpoint("metres")
    await sap.debugger.step("continue")
    recorded = set().union(*(names(x.read_bytes()) for x in (captures / "debugger").iterdir()))
    assert len(seen) > 30
    # No recording shows a watchpoint that is reached.
    assert {name for _, name in seen - recorded} == {"reachedWatchpoints", "watchpoint"}


async def test_steps_frames_and_variables(sap, sim):
    async with sap.debugger as debugger:
        stop = await stopped(sap, 15, condition="lap-metres > 400")
        assert (stop.breakpoints, dict(stop.source)[15].strip()) == (("1",), "add( lap-metres ).")
        laps, me, nothing = await debugger.variables(["laps", "me", "nope"], offset=1)
        [row] = laps.children
        assert values(row.children) == {"LAPS[2]-RUNNER": "Bo", "LAPS[2]-METRES": "800"}
        assert (values(me.children), nothing.kind) == ({"ME->DISTANCE": "400"}, "unknown")
        stop = (await debugger.step("into")).stop
        assert [frame.location.line for frame in stop.stack] == [22, 15]
        assert (await debugger.set_variable("metres", "-500")).value == "-500"
        assert "LAPS" in values((await debugger.select_frame(1)).stop.variables)
        assert (await debugger.step("return")).stop.frame.location.line == 16
        watch = await debugger.set_watchpoint("covered")
        stop = (await debugger.step("continue")).stop
        assert stop.watchpoints == (ops.Watchpoint(watch.id, "COVERED", "-100"),)
        assert values(stop.variables)["COVERED"] == "-100"
        await debugger.delete_watchpoint(watch.id)
        assert (await debugger.step("jumpToLine", line=17)).stop.frame.location.line == 17
        assert (await debugger.step("runToLine", line=18)).stop.frame.location.line == 18
        end = await debugger.step("over")
        assert (end.state, end.ok, end.output) == ("ended", True, "Covered: -100 m")
        assert (await debugger.run_class("ZDEMO_RUN")).stop.frame.location.line == 15
    await until(lambda: not remains(sim))


async def test_breakpoints_change_while_stopped_and_bad_ones_are_errors(sap, sim):
    debugger = sap.debugger
    with pytest.raises(errors.SapError, match="refused the breakpoint"):
        await debugger.set_breakpoint(*DEMO, line=20)
    with pytest.raises(errors.InvalidInput, match="line 17"):
        await debugger.set_breakpoint(*DEMO, statement="distance")
    await stopped(sap, 15)
    await debugger.set_breakpoint(uri="/sap/bc/adt/oo/classes/zdemo_run/source/main#start=17")
    await debugger.delete_breakpoint("1")
    assert (await debugger.step("continue")).stop.breakpoints == ("2",)
    assert (await debugger.step("terminate")).ok
    assert (await debugger.run_class("ZDEMO_RUN")).stop.frame.location.line == 17
    assert (await debugger.stop()).output == "Covered: 1200 m"
    assert remains(sim) == []


async def test_a_request_from_elsewhere_is_caught_in_a_local_class(connect, sim):
    local = "CLASS lhc IMPLEMENTATION.\nMETHOD go.\nREAD  ENTITIES OF x.\nENDMETHOD.\nENDCLASS."
    sim.add("CLAS", "ZBP", "CLASS zbp DEFINITION.\nENDCLASS.", includes={"implementations": local})
    sim.script_program("CLAS", "ZBP", [ProgramStep(line=3, include="implementations", writes="ok")])
    wanted = {"statement": "read entities", "user": "anna"}
    with pytest.raises(errors.Refused, match="SAP_ALLOW_DEBUG_OTHER_USERS"):
        await connect().debugger.set_breakpoint("CLAS", "ZBP", **wanted)
    debugger = connect(Policy(allow_debug=True, allow_debug_other_users=True)).debugger
    await debugger.set_breakpoint("CLAS", "ZBP", **wanted)
    assert await sim.start_program("CLAS", "ZBP", "ANNA") == "ok"
    assert (await debugger.listen()).state == "listening"
    request = sim.start_program("CLAS", "ZBP", "ANNA")
    assert (await debugger.poll(10)).stop.frame.location.part == "implementations"
    for change in (debugger.set_variable("x", "1"), debugger.step("jumpToLine", line=3)):
        with pytest.raises(errors.Refused, match="SAP_ALLOW_WRITES"):
            await change
    await debugger.stop()
    assert (await request, remains(sim)) == ("ok", [])


@pytest.mark.parametrize("ending", ["stop", "idle", "cancel", "close"])
async def test_nothing_remains_and_other_work_goes_on(connect, sim, ending):
    sap = connect(max_concurrent=1, debug_idle=1 if ending == "idle" else 60)
    await stopped(sap)
    await sap.objects.create("PROG", "ZMEANWHILE", "REPORT zmeanwhile.", package="$TMP")
    assert (await sap.objects.read("PROG", "ZMEANWHILE")).text == "REPORT zmeanwhile."
    assert sim.stopped_programs == ["ZDEMO_RUN"]
    if ending == "cancel":
        sim.on("GET", "*/debugger/stack").call(lambda: asyncio.sleep(0.2))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(sap.debugger.stack(), 0.05)
    elif ending != "idle":
        await (sap.debugger.stop() if ending == "stop" else sap.close())
    await until(lambda: not remains(sim) and len(sim.sessions) == (ending != "close"))


async def test_closing_gets_past_a_step_that_hangs(sap, sim, monkeypatch):
    monkeypatch.setattr(_state, "GRACE", 0.3)
    await stopped(sap)
    sim.on("POST", "*/debugger", query={"method": "stepOver"}).call(asyncio.Event().wait)
    assert (await sap.debugger.step(seconds=0.1)).state == "running"
    await asyncio.wait_for(sap.close(), 20)
    await until(lambda: not remains(sim) and not sim.sessions)


async def test_a_late_attach_and_another_debugger_are_reported(sap, connect, sim):
    sim.set_attach_window(0.05)
    sim.on("POST", "*/debugger", query={"method": "attach"}).call(lambda: asyncio.sleep(0.2))
    await sap.debugger.set_breakpoint(*DEMO, line=18)
    await sap.debugger.listen()
    with pytest.raises(errors.SapError, match="Another debugger listens"):
        await connect().debugger.set_breakpoint(*DEMO, line=17)
    await sim.start_program(*DEMO)
    assert "no longer available" in (await sap.debugger.poll(10)).error
    assert (sim.listeners, len(sap.debugger.breakpoints)) == ([], 1)


async def test_a_run_needs_only_execute_and_is_sent_once(connect, sim):
    debugger = connect(Policy(allow_execute=True)).debugger
    assert (await debugger.run_class("ZDEMO_RUN")).output == "Covered: 1200 m"
    for name, text in (("ZCL_ORDER", "does not implement"), ("ZNONE", "does not exist")):
        with pytest.raises(errors.SapError, match=text):
            await debugger.run_class(name)
    sim.requests.clear()
    sim.on("POST", "*/classrun/*").drop()
    with pytest.raises(errors.NetworkError, match="not sent again"):
        await debugger.run_class("ZDEMO_RUN")
    assert sum("classrun" in request.path for request in sim.requests) == 1


async def test_each_call_brings_its_own_limits(sap):
    await stopped(sap.limited_to(Effect.DEBUG | Effect.EXECUTE))
    with pytest.raises(errors.Refused):
        await sap.limited_to(Effect.DEBUG).debugger.set_variable("covered", "1")
    assert (await sap.debugger.set_variable("covered", "1")).value == "1"


async def test_a_clean_up_that_sap_does_not_confirm_is_reported(sap, sim, monkeypatch):
    monkeypatch.setattr(_session, "GRACE", 0.5)
    await stopped(sap)
    sim.on("DELETE", "*/debugger/breakpoints/*").call(asyncio.Event().wait)
    status = await asyncio.wait_for(sap.debugger.stop(), 20)
    assert (status.ok, status.output) == (False, "Covered: 1200 m")
    assert "the breakpoints of DEVELOPER" in status.error
    assert sim.stopped_programs + sim.listeners + sim.contexts == []


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_the_attach_goes_to_the_programs_server(sap):
    assert (await stopped(sap)).frame.location.line == 18


async def test_a_program_that_dumps_is_shown_as_dead(sap, sim):
    steps = [ProgramStep(line=15, declares={"ZERO": 0}, dumps="COMPUTE_INT_ZERODIVIDE")]
    sim.script_program(*DEMO, steps)
    with pytest.raises(errors.ShortDump, match="COMPUTE_INT_ZERODIVIDE"):
        await sap.debugger.run_class("ZDEMO_RUN")
    stop = await stopped(sap)
    assert (stop.runtime_error, values(stop.variables)) == ("COMPUTE_INT_ZERODIVIDE", {"ZERO": "0"})
    with pytest.raises(errors.InvalidInput, match="has ended with COMPUTE_INT_ZERODIVIDE"):
        await sap.debugger.step()
    assert not (await sap.debugger.stop()).ok
    assert remains(sim) == []


async def test_deleting_a_breakpoint_may_be_slow(sap, sim, monkeypatch):
    monkeypatch.setattr(_session, "GRACE", 0.5)
    await stopped(sap)
    sim.on("DELETE", "*/debugger/breakpoints/*").call(lambda: asyncio.sleep(0.6))
    assert (await sap.debugger.stop()).error == ""


async def test_a_released_program_is_not_caught_again(sap, sim):
    await stopped(sap, 15)
    sim.on("DELETE", "*/debugger/listeners").call(lambda: asyncio.sleep(0.2))
    assert (await sap.debugger.stop()).output == "Covered: 1200 m"


async def test_the_stack_tells_whether_a_refused_step_ended_the_program(sap, sim):
    await stopped(sap)
    refusal = sim.on("POST", "*/debugger", query={"method": "stepContinue"})
    refusal.status(400, "Invalid data")
    status = await sap.debugger.step("continue")
    assert (status.state, "Invalid data" in status.error) == ("stopped", True)
    sim.on("POST", "*/debugger", query={"method": "stepContinue"}).status(400, "No", after=True)
    status = await sap.debugger.step("continue")
    assert (status.state, status.ok, status.output) == ("ended", True, "Covered: 1200 m")


async def test_a_breakpoint_stands_where_sap_put_it(sap, sim):
    uri = "/sap/bc/adt/oo/classes/zdemo_run/source/main#start=18"
    moved = f'<breakpoints><breakpoint clientId="1" id="X" uri="{uri}"/></breakpoints>'
    moved = moved.replace(" uri", ' xmlns:adtcore="http://www.sap.com/adt/core" adtcore:uri')
    sim.on("POST", "*/debugger/breakpoints").status(200, moved)
    point = await sap.debugger.set_breakpoint(*DEMO, line=17)
    assert (point.location.line, "out->write" in point.code) == (18, True)
    assert [each.uri for each in sap.debugger.breakpoints] == [uri]


async def test_the_variable_tells_whether_it_was_set(sap, sim):
    await stopped(sap)
    setting = {"method": "setVariableValue"}
    sim.on("POST", "*/debugger", query=setting).status(500, "Connection timed out", after=True)
    assert (await sap.debugger.set_variable("covered", "7")).value == "7"
    sim.on("POST", "*/debugger", query=setting).status(200)
    with pytest.raises(errors.SapError, match="still reads '7'"):
        await sap.debugger.set_variable("covered", "8")
