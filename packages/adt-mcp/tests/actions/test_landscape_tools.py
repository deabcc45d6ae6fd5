import json
from contextlib import AsyncExitStack

import pytest

from adt_core.services.admin import Admin
from adt_mcp._commands.demo import start_demo
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.settings import Settings


@pytest.fixture
async def demo():
    async with AsyncExitStack() as stack:
        app = App((await start_demo(stack)).config, Settings(format="text"))
        stack.push_async_callback(app.close)
        yield app


async def test_the_demo_systems_differ(demo):
    async def totals(**arguments):
        return (await demo.call("SAPCompare", arguments)).data["totals"]

    shop = {"action": "package", "package": "ZSHOP"}
    assert await totals(**shop, systemB="QAS") == {"different": 1, "same": 3}
    assert await totals(**shop, systemA="QAS", systemB="PRD") == {
        "different": 2,
        "same": 1,
        "only_a": 1,
        "only_b": 1,
    }
    assert await totals(action="transport", transport="DEVK900001", systemB="PRD") == {
        "different": 1
    }
    assert await totals(name="ZCL_ORDER", systemB="prd") == {"same": 1}
    history = {"action": "versions", "system": "PRD", "name": "ZCL_SHOP_STOCK", "from": "previous"}
    assert await totals(**history) == {"different": 1}
    cut = await demo.call("SAPCompare", shop | {"systemB": "PRD", "maxObjects": 1})
    assert (cut.text.count("\n--- "), "Diffs of 1 of 3" in cut.text) == (1, True)


async def test_the_listing_of_compare_is_small(demo):
    [tool] = (tool for tool in demo.tools() if tool["name"] == "SAPCompare")
    assert len(json.dumps(tool, separators=(",", ":"))) <= 750


async def test_systems_are_listed_without_secrets(demo):
    reply = await demo.call("SAPManage", {"action": "systems"})
    listed = [(s["name"], s["default"], "write" in s["allows"]) for s in reply.data["systems"]]
    assert listed == [("DEV", True, True), ("QAS", False, False), ("PRD", False, False)]
    assert demo.config.system().password.reveal() not in reply.text


@pytest.mark.parametrize(
    ("arguments", "transaction", "ok"),
    [
        ({"action": "note", "id": 1}, "SNOTE", False),
        ({"action": "locks"}, "SM12", False),
        ({"action": "implement_note", "id": "1"}, "SNOTE", False),
        ({"action": "schedule_job", "name": "ZORDER_REPORT", "startAt": "23:00"}, "SM36", False),
    ],
)
async def test_what_adt_lacks_names_the_transaction(call, sim, arguments, transaction, ok):
    reply = await call("SAPManage", **arguments)
    assert (reply.data["available"], reply.data["transaction"], reply.ok) == (
        False,
        transaction,
        ok,
    )
    assert sim.requests == []


async def test_deleting_a_package_waits_for_the_review(make_app, sim):
    sim.add_package("$EMPTY")
    app, delete = make_app(review="destructive"), {"action": "delete_package", "name": "$EMPTY"}
    assert (await app.call("SAPManage", delete, can_ask=True)).proposal
    assert not any(request.query.get("_action") for request in sim.requests)


async def test_a_crash_is_reported_without_values(call, monkeypatch, tmp_path):
    async def fail(_self, name, *_more, **_options):
        raise KeyError(name)

    monkeypatch.setattr(Admin, "create_package", fail)
    create = {"action": "create_package", "name": "ZPRIVATE", "description": "ZPRIVATE"}
    reply = await call("SAPManage", **create)
    [path] = (tmp_path / "home/state/reports").iterdir()
    text = path.read_text("utf-8")
    assert (reply.ok, str(path) in reply.text, "ZPRIVATE" in text) == (False, True, False)
    assert json.loads(text)["parameters"] == ["description", "name"]
    path.unlink()
    monkeypatch.setenv("ADT_MCP_REPORTS", "0")
    assert "Internal error" in (await call("SAPManage", **create)).text
    assert not (await call("SAPManage", action="report_issue", description="Wrong")).ok
    assert list(path.parent.iterdir()) == []


async def test_ping_shows_the_inactivity_timeout(sim, call):
    assert (await call("SAPManage", action="ping")).data["inactivityTimeoutSeconds"] == 1800
    sim.on("GET", "*/core/http/sessions").status(403)
    assert (await call("SAPManage", action="ping")).data.keys() == {"system", "ok", "ms"}


async def test_a_system_that_hides_its_components_is_not_called_on_premise(sim, call):
    assert (await call("SAPManage", action="probe")).data["systemType"] == "onprem"
    sim.on("GET", "*/system/components", times=2).status(403)
    assert (await call("SAPManage", action="probe")).data["systemType"] is None
