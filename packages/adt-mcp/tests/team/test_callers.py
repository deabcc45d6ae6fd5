import asyncio
import json

import pytest
from mcp import types

from adt_core import Decision
from adt_mcp._dispatch.catalog import all_actions

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
REPORT = {"type": "PROG", "name": "ZTEAM"}
TEXT = "REPORT zteam.\nWRITE 1.\nWRITE 2.\nWRITE 3.\nWRITE 4."


@pytest.fixture(autouse=True)
def _report(sim):
    sim.add("PROG", "ZTEAM", TEXT)


def update(agent, old, new, **more):
    return agent.call("SAPWrite", action="update", source=TEXT.replace(old, new), **REPORT, **more)


async def test_a_viewer_cannot_call_what_is_not_listed(team, sim):
    async with team() as t:
        vic = await t.agent("vic")
        listed = await vic.tools()
        assert not {"SAPWrite", "SAPActivate", "SAPQuery", "SAPDebug"} & set(listed)
        assert (
            "release" not in listed["SAPTransport"]["inputSchema"]["properties"]["action"]["enum"]
        )
        assert "SAPWrite" in await (await t.agent("anna")).tools()
        hidden = [action for action in all_actions() if action.needs.name != "READ"]
        assert len(hidden) > 50
        for action in hidden:
            chosen = {action.tool.selector: action.name} if action.tool.selector else {}
            answer = await vic.call(action.tool.name, **chosen | dict(action.example))
            assert not answer.ok
            assert "caller vic does not have the right" in answer.text, action.id
        assert sim.requests == []
        raw = await vic.call(
            "SAPRequest", method="DELETE", path="/sap/bc/adt/programs/programs/zteam"
        )
        assert "caller vic" in raw.text
        assert not (await vic.call("SAPHelp", tool="SAPWrite")).ok
        [system] = json.loads((await vic.call("SAPManage", action="systems")).text)["systems"]
        assert system["allows"] == ["read"]


async def test_scopes_end_at_the_switches_and_packages(team):
    async with team() as t:
        anna, dora = await t.agent("anna"), await t.agent("dora")
        assert "SAP_ALLOW_GIT_WRITES" in (await anna.call("SAPGit", action="pull", repoId="x")).text
        refused = await dora.call("SAPActivate", type="CLAS", name="ZCL_SHOP_STOCK")
        assert "allowed_packages of caller dora are $TMP" in refused.text
        assert (await update(dora, "1", "5", overwrite=True)).ok


async def test_a_caller_has_their_own_logon_and_name_in_the_audit(
    team, sim, monkeypatch, audit_lines
):
    sim.set_password("BEN", "Ben-Passw0rd")
    monkeypatch.setenv("BEN_DEV", "Ben-Passw0rd")
    async with team('[callers.ben.systems.dev]\nuser = "BEN"\npassword = "env:BEN_DEV"') as t:
        assert (await (await t.agent("ben")).call("SAPActivate", **REPORT)).ok
        assert (await update(await t.agent("anna"), "1", "5", overwrite=True)).ok
    assert {(x["caller"], x["sapUser"]) for x in audit_lines()} == {
        ("ben", "BEN"),
        ("anna", sim.user),
    }
    assert sim.sessions == []


async def test_cached_source_and_sessions_stay_with_their_caller(team, sim):
    async with team() as t:
        anna, ben = await t.agent("anna"), await t.agent("ben")
        await anna.call("SAPRead", **ORDER)
        assert "cached" in (await anna.call("SAPRead", **ORDER)).text
        sim.requests.clear()
        assert "cached" not in (await ben.call("SAPRead", **ORDER)).text
        sent = [part for request in sim.requests for part in (request, *request.parts)]
        assert not any("if-none-match" in map(str.lower, part.headers) for part in sent)
        assert len(sim.sessions) == 2
        ben.headers["Mcp-Session-Id"] = anna.headers["Mcp-Session-Id"]
        assert (await ben.post("tools/list", {}, id=1)).status == 404


@pytest.mark.parametrize("second", ["ben", "anna"])
async def test_what_another_agent_wrote_is_merged_even_under_one_key(team, sim, second):
    async with team() as t:
        first, other = await t.agent("anna"), await t.agent(second)
        for agent in (first, other):
            await agent.call("SAPRead", **REPORT)
        assert (await update(other, "1", "5")).ok
        assert "Merged" in (await update(first, "4", "8")).text
    assert sim.source("PROG", "ZTEAM") == TEXT.replace("1", "5").replace("4", "8")


async def test_a_new_session_still_knows_what_its_caller_read(team, sim):
    async with team() as t:
        await (await t.agent("anna")).call("SAPRead", **REPORT)
        sim.as_user("OTHER").edit("PROG", "ZTEAM", TEXT.replace("1", "5"))
        assert "Merged" in (await update(await t.agent("anna"), "4", "8")).text


async def test_locks_and_undo_stay_with_their_caller(team, sim):
    async with team() as t:
        anna, ben = await t.agent("anna"), await t.agent("ben")
        await update(anna, "1", "5", overwrite=True)
        assert "ZTEAM" in (await anna.call("SAPWrite", action="history")).text
        assert "ZTEAM" not in (await ben.call("SAPWrite", action="history")).text
        assert "nothing left to undo" in (await ben.call("SAPWrite", action="undo", **REPORT)).text
        assert (await anna.call("SAPWrite", action="lock", **REPORT)).ok
        await ben.call("SAPWrite", action="unlock", **REPORT)
        assert len(sim.locks) == 1
        assert not (await update(ben, "2", "6", overwrite=True)).ok
        assert sim.source("PROG", "ZTEAM") == TEXT.replace("1", "5")
    assert (sim.locks, sim.contexts) == ([], [])


async def test_jobs_and_pages_stay_with_their_caller(team, sim):
    proceed = asyncio.Event()
    sim.add("PROG", "ZLONG", "REPORT zlong.\n" + "WRITE 'a long line of text'.\n" * 3000)
    sim.on("POST", "*/activation", times=None).call(proceed.wait)
    async with team(job_after=0.2) as t:
        anna, ben = await t.agent("anna"), await t.agent("ben")
        assert "job j1" in (await anna.call("SAPActivate", **ORDER)).text
        for action in ("job", "job_cancel"):
            assert "There is no job" in (await ben.call("SAPManage", action=action, id="j1")).text
        proceed.set()
        await t.hub.drain(30)
        assert "Activated" in (await anna.call("SAPManage", action="job", id="j1")).text
        while "Page 1 of 2" not in (await anna.call("SAPRead", type="PROG", name="ZLONG")).text:
            await t.hub.drain(30)
        assert not (await ben.call("SAPRead", type="PROG", name="ZLONG", page=2)).ok


async def test_a_debug_session_stays_with_its_caller(team, sim):
    async with team() as t:
        anna, ben = await t.agent("anna"), await t.agent("ben")
        assert (await anna.call("SAPDebug", action="set_breakpoint", line=2, **REPORT)).ok
        placed = list(sim.breakpoints)
        second = await ben.call("SAPDebug", action="set_breakpoint", line=3, **REPORT)
        assert "Another caller" in second.text
        for action in ("clear_breakpoints", "stop"):
            await ben.call("SAPDebug", action=action)
        assert list(sim.breakpoints) == placed != []
        await anna.call("SAPDebug", action="stop")
        assert (await ben.call("SAPDebug", action="set_breakpoint", line=3, **REPORT)).ok


async def test_callers_cannot_reach_the_servers_files(team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with team() as t:
        answer = await (await t.agent("anna")).call("SAPRead", toFile="x.abap", **REPORT)
    assert "SAP_FILE_ROOTS" in answer.text
    assert not (tmp_path / "x.abap").exists()


async def test_callers_are_not_told_the_servers_paths(team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with team() as t:
        anna, state = await t.agent("anna"), t.hub.config.storage.state
        answers = [
            await anna.call("SAPManage", action="report_issue", description="It is slow."),
            await anna.call("SAPRead", toFile="x.abap", **REPORT),
        ]
        (state / "journal").write_text("A file is in the way.")
        answers.append(await update(anna, "1", "5", overwrite=True))
    assert "<state>" in answers[-1].text
    assert [answer.text for answer in answers if str(tmp_path) in answer.text] == []


async def test_an_answer_that_is_cancelled_late_does_not_count_as_read(team, sim):
    async with team() as t:
        anna = await t.agent("anna")
        await anna.call("SAPRead", **REPORT)
        sim.as_user("OTHER").edit("PROG", "ZTEAM", TEXT.replace("1", "5"))
        await anna.call("SAPRead", **REPORT)
        await anna.post("notifications/cancelled", {"requestId": 2})
        await anna.request("ping", {})
        assert "Merged" in (await update(anna, "4", "8")).text


async def test_the_configuration_file_is_out_of_reach_inside_a_root(team, tmp_path, monkeypatch):
    monkeypatch.setenv("SAP_FILE_ROOTS", str(tmp_path))
    async with team() as t:
        anna = await t.agent("anna")
        answer = await anna.call("SAPWrite", action="update", sourceFile=str(t.file), **REPORT)
        assert answer.text.startswith("Refused")
        assert (await anna.call("SAPRead", toFile="x.abap", **REPORT)).ok


async def test_a_wrong_password_costs_one_failed_logon_for_all_callers(team, sim):
    sim.set_password(sim.user, "Changed-1")
    async with team() as t:
        agents = [await t.agent(name) for name in ("anna", "ben", "dora", "vic")]
        answers = await asyncio.gather(*(agent.call("SAPRead", **ORDER) for agent in agents * 3))
    assert not any(answer.ok for answer in answers)
    assert sim.failed_logons == 1


@pytest.mark.parametrize("sim", [{"latency_ms": 10}], indirect=True)
async def test_all_callers_share_the_cap(team, sim):
    async with team(system="max_concurrent = 2") as t:
        agents = [await t.agent(name) for name in ("anna", "ben", "dora", "vic")]
        answers = await asyncio.gather(*(agent.call("SAPRead", **ORDER) for agent in agents * 3))
        assert all(answer.ok for answer in answers)
        assert sim.peak_in_flight == 2


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_official_client_reviews_a_deletion(team, sim, mode):
    async def accept(_context, _params):
        return types.ElicitResult(action="accept", content={"accept_1": True})

    async with team() as t, t.official("anna", mode=mode, elicitation_callback=accept) as client:
        result = await client.call_tool("SAPWrite", {"action": "delete", **REPORT})
        assert not result.is_error
        assert t.hub.reviews.all() == []
    assert not sim.exists("PROG", "ZTEAM")


async def test_a_decision_on_the_page_holds_once_and_for_one_caller(team, sim):
    async with team(system='review = "always"') as t:
        anna, ben = await t.agent("anna"), await t.agent("ben")
        source = TEXT.replace("1", "5").replace("4", "8")
        change = {"action": "update", "source": source, **REPORT}
        for agent in (anna, ben):
            await agent.call("SAPRead", **REPORT)
        asked = await anna.call("SAPWrite", **change)
        [review] = t.hub.reviews.all()
        assert f"{t.url}/reviews/{review.id}" in asked.text
        own = {"reviewToken": review.proposal.token, "accept": [1, 2]}
        assert not (await anna.call("SAPWrite", **change, **own)).ok
        t.hub.reviews.decide(review.id, Decision({2}, {1: "Keep the one."}))
        assert not (await ben.call("SAPWrite", **change)).ok
        assert sim.source("PROG", "ZTEAM") == TEXT
        assert "Keep the one." in (await anna.call("SAPWrite", **change)).text
        assert [review.caller for review in t.hub.reviews.all()] == ["ben"]
    assert sim.source("PROG", "ZTEAM") == TEXT.replace("4", "8")


async def test_a_model_cannot_outvote_a_refusal_on_the_page(team, sim):
    async with team() as t:
        anna = await t.agent("anna")
        await anna.call("SAPWrite", action="delete", **REPORT)
        [review] = t.hub.reviews.all()
        t.hub.reviews.decide(review.id, Decision())
        own = {"reviewToken": review.proposal.token, "accept": [1]}
        for _ in range(2):
            assert (
                "Declined" in (await anna.call("SAPWrite", action="delete", **REPORT, **own)).text
            )
    assert sim.exists("PROG", "ZTEAM")


@pytest.mark.parametrize("sim", [{"latency_ms": 10}], indirect=True)
async def test_the_logoffs_at_the_end_keep_to_the_cap(team, sim):
    async with team(system="max_concurrent = 1") as t:
        for name in ("anna", "ben", "dora"):
            await (await t.agent(name)).call("SAPRead", **ORDER)
    assert (sim.peak_in_flight, sim.sessions) == (1, [])
