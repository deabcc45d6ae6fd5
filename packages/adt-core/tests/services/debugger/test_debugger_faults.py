"""Whatever goes wrong, and whenever, the debugger leaves nothing behind and tells the truth."""

import asyncio
from contextlib import suppress

import pytest

from adt_core import errors
from adt_core.services.debugger import _session, _state
from adt_testkit import ProgramStep, Simulator

DEMO = ("CLAS", "ZDEMO_RUN")
ATTACH = {"method": "attach"}


@pytest.fixture(autouse=True)
def _quick(monkeypatch, sim):
    monkeypatch.setattr(_session, "ARMING", 0.1)
    sim.set_attach_window(0.5)


async def until(condition):
    async with asyncio.timeout(5):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def remains(sim):
    return sim.stopped_programs + sim.breakpoints + sim.listeners + sim.contexts


def runs(sim):
    return sum("classrun" in request.path for request in sim.requests)


async def journey(debugger):
    await debugger.set_breakpoint(*DEMO, line=17)
    await debugger.run_class("ZDEMO_RUN")
    await debugger.step("continue")


async def attempt(connect, sim, fault, index):
    sap, reached, seen = connect(url=sim.url), asyncio.Event(), []

    async def strike():
        seen.append(sim.requests[-1])
        if len(seen) == index:
            reached.set()
            if fault == "expire":
                sim.expire_sessions()
            await asyncio.sleep(0.02)
        # Only debugger and class requests: a logon whose reply is lost cannot be logged off.
        if fault == "lose" and len(seen) == index - 1:
            rules.append(sim.on("*", "*/adt/[do][eo]*").drop(after=True))

    sim.requests.clear()
    rules = [sim.on("*", "*", times=None).call(strike)]
    work, waiting = (asyncio.create_task(x) for x in (journey(sap.debugger), reached.wait()))
    await asyncio.wait([work, waiting], return_when="FIRST_COMPLETED")
    waiting.cancel()
    if fault == "cancel":
        work.cancel()
        await asyncio.sleep(0)
        work.cancel()
    elif fault in {"stop", "close"}:
        await (sap.debugger.stop() if fault == "stop" else sap.close())
    with suppress(errors.AdtError, asyncio.CancelledError):
        await work
    if fault == "cancel" and work.cancelled():
        await until(lambda: not remains(sim))
    await sap.close()
    await until(lambda: not remains(sim) + sim.sessions)
    assert sum("classrun" in x.path and x.status not in {401, 403} for x in sim.requests) <= 1
    for rule in rules:
        rule.times = 0
    return reached.is_set()


async def test_a_fault_at_any_request(connect):
    async def sweep(fault):
        async with Simulator() as sim, asyncio.timeout(120):
            sim.set_attach_window(0.5)
            index = 1
            while await attempt(connect, sim, fault, index):
                index += 1
        assert index > 15, fault

    await asyncio.gather(*map(sweep, ["cancel", "stop", "close", "lose", "expire"]))


async def test_output_that_looks_like_a_logon_page_is_output(sap, sim):
    page = '<html><input type="password"></html>'
    sim.script_program(*DEMO, [ProgramStep(line=17, writes=page)])
    assert ((await sap.debugger.run_class("ZDEMO_RUN")).output, runs(sim)) == (page, 1)


@pytest.mark.parametrize("sim", [{"release": "816"}, {"release": "750"}], indirect=True)
@pytest.mark.parametrize("ending", ["clear_breakpoints", "stop"])
async def test_a_breakpoint_whose_reply_was_lost_is_removed(sap, sim, ending):
    sim.on("POST", "*/debugger/breakpoints").drop(after=True)
    with pytest.raises(errors.NetworkError):
        await sap.debugger.set_breakpoint(*DEMO, line=17)
    assert len(sim.breakpoints) == 1
    await getattr(sap.debugger, ending)()
    assert sim.breakpoints == []


async def test_the_clean_up_gets_past_dropped_connections(sap, sim):
    await sap.debugger.set_breakpoint(*DEMO, line=17)
    await sap.debugger.listen()
    for path in ("*/listeners", "*/breakpoints/*"):
        sim.on("DELETE", path).drop()
    assert ((await sap.debugger.stop()).ok, remains(sim)) == (True, [])


async def test_a_listener_that_arrives_after_its_removal_is_removed(sap, sim):
    async def overtaken():
        await until(lambda: sum(x.method == "DELETE" and x.status == 200 for x in sim.requests) > 1)

    sim.on("POST", "*/listeners").call(overtaken)
    await sap.debugger.listen()
    assert ((await sap.debugger.stop()).ok, sim.listeners) == (True, [])


async def test_a_missed_attach_is_not_taken_for_a_missed_breakpoint(sap, sim):
    sim.set_attach_window(0.05)
    sim.on("POST", "*/debugger", query=ATTACH).call(lambda: until(lambda: not sim.listeners))
    await sap.debugger.set_breakpoint(*DEMO, line=17)
    status = await sap.debugger.run_class("ZDEMO_RUN")
    assert (status.output, status.notes, runs(sim)) == ("Covered: 1200 m", (), 1)
    assert "no longer available" in status.error


async def test_a_program_caught_as_a_run_ends_is_shown(sap, sim, monkeypatch):
    monkeypatch.setattr(_session, "GRACE", 0.3)
    sim.set_attach_window(10)
    others = []

    async def other_request():
        others.append(sim.start_program(*DEMO))
        await until(lambda: attach.hits)

    attach = sim.on("POST", "*/debugger", query=ATTACH).delay(0.4)
    sim.on("POST", "*/classrun/*").call(other_request).status(200, "done")
    await sap.debugger.set_breakpoint(*DEMO, line=17)
    await sap.debugger.run_class("ZDEMO_RUN")
    assert (await sap.debugger.poll(5)).state == "stopped"
    await sap.debugger.stop()
    assert await others[0] == "Covered: 1200 m"


async def test_a_poll_beside_a_step_is_no_error(sap, sim):
    await sap.debugger.set_breakpoint(*DEMO, line=17)
    await sap.debugger.run_class("ZDEMO_RUN")
    calls = (sap.debugger.stack(), sap.debugger.step("continue"), sap.debugger.poll())
    _, step, poll = await asyncio.gather(*calls)
    assert (step.output + poll.output, poll.ok) == ("Covered: 1200 m", True)


async def test_a_step_that_could_not_be_shown_says_that_it_was_made(sap, sim, audit_lines):
    await sap.debugger.set_breakpoint(*DEMO, line=17)
    await sap.debugger.run_class("ZDEMO_RUN")
    sim.on("GET", "*/debugger/stack").drop()
    with pytest.raises(errors.NetworkError, match="Call poll"):
        await sap.debugger.step()
    assert (await sap.debugger.poll()).stop.frame.location.line == 18
    assert [line.get("action") for line in audit_lines()].count("stepOver") == 1


async def test_closing_logs_a_plain_run_off(sap, sim, monkeypatch):
    monkeypatch.setattr(_state, "GRACE", 0.3)
    sim.on("POST", "*/classrun/*").call(asyncio.Event().wait)
    run = asyncio.create_task(sap.debugger.run_class("ZDEMO_RUN"))
    await until(lambda: runs(sim))
    await sap.close()
    with pytest.raises(errors.OutcomeUnknown, match="closed"):
        await run
    assert sim.sessions == []
