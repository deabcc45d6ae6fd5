"""No caller can use up the MCP sessions of the others."""

import asyncio

import pytest


@pytest.fixture(autouse=True)
def _two_each(monkeypatch):
    monkeypatch.setattr("adt_mcp._team.web.sessions.PER_CALLER", 2)


async def statuses(*agents):
    return [(await agent.post("ping", {}, id="p")).status for agent in agents]


async def test_a_session_for_each_call_ends_only_the_callers_longest_unused(team):
    async with team() as t:
        ben, steady, brief = await t.agent("ben"), await t.agent("anna"), []
        for _ in range(4):
            brief.append(await t.agent("anna"))
            assert await statuses(brief[-1], steady) == [200, 200]
        assert await statuses(*brief, steady, ben) == [404, 404, 404, 200, 200, 200]


async def test_an_ended_session_frees_its_place_and_a_listening_one_goes_last(team):
    async with team() as t:
        first, second = await t.agent("anna"), await t.agent("anna")
        await t.http.delete(f"{t.url}/mcp", headers=second.headers)
        third = await t.agent("anna")
        listening = first.headers | {"Accept": "text/event-stream"}
        async with t.http.get(f"{t.url}/mcp", headers=listening) as stream:
            assert stream.status == 200
            assert await statuses(first, third) == [200, 200]
            await t.agent("anna")
            assert await statuses(first, third) == [200, 404]


async def test_a_running_call_keeps_its_session(team, sim):
    arrived, go = asyncio.Queue(), asyncio.Event()

    async def wait():
        arrived.put_nowait(None)
        await go.wait()

    async with team() as t:
        sim.on("GET", "*/search", times=2).call(wait)
        calls = []
        for query in ("ZCL_*", "ZIF_*"):
            agent = await t.agent("anna")
            calls.append(asyncio.ensure_future(agent.call("SAPSearch", query=query)))
            await asyncio.wait_for(arrived.get(), 20)
        refused, other = await t.stranger("anna").hello(), await t.stranger("ben").hello()
        go.set()
        assert (refused.status, other.status) == (429, 200)
        assert [answer.ok for answer in await asyncio.gather(*calls)] == [True, True]
        assert (await t.stranger("anna").hello()).status == 200
