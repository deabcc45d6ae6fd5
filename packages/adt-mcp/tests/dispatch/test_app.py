"""Arguments, schemas, help, paging and jobs."""

import asyncio
import json
from pathlib import Path

import pytest

import config_reference
import tool_reference
from adt_core import Effect, Policy
from adt_mcp import _coerce
from adt_mcp._dispatch import reference
from adt_mcp._dispatch.catalog import all_actions
from adt_mcp.declare import arg, arguments

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}


@arguments
class Sample:
    names: list[str] | None = arg("", default=None)
    max_rows: int = arg("", default=1)
    activate: bool = arg("", default=True)
    text: str | None = arg("", default=None)
    new: str | None = arg("", default=None, keep_blank=True)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (
            {"names": '["ZA","ZB"]', "max_rows": "5", "activate": "false"},
            Sample(names=["ZA", "ZB"], max_rows=5, activate=False),
        ),
        (
            {"names": "ZA", "maxRows": 5.0, "text": 100},
            Sample(names=["ZA"], max_rows=5, text="100"),
        ),
        ({"text": '["ZA"]'}, Sample(text='["ZA"]')),
        ({"text": " ", "names": [], "activate": None, "maxRows": "", "new": ""}, Sample(new="")),
        ({"maxRows": 0}, Sample()),
        (json.dumps({"text": "x"}), Sample(text="x")),
    ],
)
def test_arguments_are_read_by_their_declared_type(raw, expected):
    assert _coerce.convert(raw, Sample, "sample") == expected


@pytest.mark.parametrize(
    ("tool", "raw", "message"),
    [
        ("SAPRead", {"object_name": "X", "object_type": "PROG/I"}, "object_name, write name"),
        ("SAPRead", {"type": "CLAS"}, "needs type and name"),
        ("SAPRead", {"type": "KLAS", "name": "X"}, "Unknown object type 'KLAS'"),
        ("SAPRead", {"type": "CLAS", "name": "../x"}, "not an object name"),
        ("SAPRead", ORDER | {"version": "old"}, "one of active, inactive, auto"),
        ("SAPRead", ORDER | {"include": "tests"}, "has no include 'tests'"),
        ("SAPRead", ORDER | {"system": "QAS"}, "There is no system QAS"),
        ("SAPSearch", {"query": "Z*", "maxResults": "many"}, "must be a whole number"),
        ("SAPSearch", {"query": "\ud800"}, "not valid Unicode"),
        ("SAPWrite", ORDER, "needs action as one of: "),
        ("SAPWrite", ORDER | {"action": "update", "source": " \n"}, "needs source"),
        ("SAPWrite", ORDER | {"action": "delete", "method": "total"}, "Use delete_method"),
        ("SAPWrite", ORDER | {"action": "delete", "dryRun": "maybe"}, "must be true or false"),
        ("SAPWrite", ORDER | {"action": "delete", "page": 2}, "Nothing was run"),
        ("SAPActivate", {"objects": "[{"}, "not valid JSON"),
        ("SAPActivate", {"objects": [ORDER] * 501}, "limit of 500"),
        ("SAPWrite", ORDER | {"action": "update", "method": "a", "source": "x"}, "use edit_method"),
        (
            "SAPWrite",
            ORDER | {"action": "update", "unit": "a", "source": "x"},
            "Nothing was changed",
        ),
        ("SAPWrite", ORDER | {"action": "create", "include": "macros"}, "Nothing was changed"),
        ("SAPWrite", ORDER | {"action": "unlock", "dryRun": True}, "no dry run"),
        ("SAPFly", {}, "There is no tool"),
    ],
)
async def test_bad_arguments_name_their_cause_and_reach_no_system(call, sim, tool, raw, message):
    reply = await call(tool, **raw)
    assert not reply.ok
    assert message in reply.text
    assert sim.requests == []


async def test_blank_and_foreign_fields_are_ignored(call, sim):
    await call("SAPRead", **ORDER)
    padding = {"transport": " ", "include": "", "group": None, "package": "ZOTHER", "page": 0}
    reply = await call(
        "SAPWrite", action="EDIT_METHOD", **ORDER, method="total", source="RETURN.", **padding
    )
    assert reply.ok
    assert reply.remark == "[Ignored, as SAPWrite.edit_method does not take them: package.]"
    assert not any("corrNr" in request.query for request in sim.requests)


def properties(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from properties(child)


async def test_each_property_has_one_plain_type(make_app):
    for tool in make_app().tools():
        for schema in properties(tool["inputSchema"]):
            assert isinstance(schema["type"], str)
            assert ("items" in schema) == (schema["type"] == "array")
            assert set(schema) <= {"type", "description", "enum", "items", "properties", "required"}


@pytest.mark.parametrize("action", all_actions(), ids=lambda action: action.id)
async def test_each_example_is_a_valid_call_of_its_action(make_app, action):
    selected, given = make_app().catalog.select(
        action.tool.name, reference.example_arguments(action)
    )
    assert selected is action
    assert isinstance(_coerce.build(action.cls, given, action.id), action.cls)


def test_the_reference_page_is_current():
    page = Path(__file__).parents[4] / "docs" / "tools.md"
    assert page.read_text("utf-8") == tool_reference.page(), "Run `uv run nox -s docs`."


def test_the_configuration_reference_is_current():
    page = (Path(__file__).parents[4] / "docs" / "configuration.md").read_text("utf-8")
    assert page == config_reference.refreshed(page), "Run `uv run nox -s docs`."
    assert "| `max_concurrent` | `SAP_MAX_CONCURRENT` | number | `8` | Requests in flight." in page


async def test_a_denied_action_is_absent_everywhere(make_app, sim):
    app = make_app(Policy(allow_writes=True, deny_actions="sapwrite.delete,SAPManage"))
    tools = {tool["name"]: tool for tool in app.tools()}
    assert "SAPManage" not in tools
    assert "delete" not in tools["SAPWrite"]["inputSchema"]["properties"]["action"]["enum"]
    assert "SAPWrite.delete\n" not in (await app.call("SAPHelp", {"tool": "SAPWrite"})).text
    for tool, raw in [
        ("SAPWrite", {"action": "delete", **ORDER}),
        ("SAPManage", {"action": "job"}),
    ]:
        assert "SAP_DENY_ACTIONS" in (await app.call(tool, raw)).text
    assert sim.requests == []


async def test_core_mode_lists_fewer_tools(make_app):
    names = [tool["name"] for tool in make_app(core_only=True).tools()]
    assert "SAPWrite" in names
    assert "SAPManage" not in names


async def test_annotations_follow_the_effects(make_app):
    app = make_app()
    for tool, actions in zip(app.tools(), app.catalog.offered.values(), strict=True):
        writes = any(Effect.WRITE in action.needs or action.destructive for action in actions)
        assert not (writes and tool["annotations"]["readOnlyHint"])


async def test_draft_notes(call, sim):
    assert (await call("SAPRead", **ORDER, version="inactive")).text.startswith(
        "[No inactive draft"
    )
    sim.as_user("COLLEAGUE").edit(
        "CLAS", "ZCL_ORDER", lambda text: text + "\n* new", activate=False
    )
    active, auto = (
        await call("SAPRead", **ORDER),
        await call("SAPRead", **ORDER, version="auto", force_refresh=True),
    )
    assert "An inactive draft exists" in active.text
    assert "* new" not in active.text
    assert auto.text == sim.source("CLAS", "ZCL_ORDER")


async def test_a_long_source_is_paged_and_not_written_back_in_part(call, sim):
    source = "\n".join(["REPORT zlong.", *(f"WRITE 'line {n:020}'." for n in range(4000))])
    sim.add("PROG", "ZLONG", source)
    long = {"type": "PROG", "name": "ZLONG"}
    pages = [(await call("SAPRead", **long)).text]
    assert pages[0].endswith("Repeat this call with page=2 for more.]")

    cut_off = await call("SAPWrite", action="update", **long, source=pages[0].rpartition("\n")[0])
    assert "You have not read page 2" in cut_off.text

    sim.requests.clear()
    pages += [(await call("SAPRead", **long, page=number)).text for number in (2, 3)]
    assert sim.requests == []
    assert all(len(page) <= 60_000 for page in pages)
    assert "".join(page.rpartition("\n")[0] for page in pages) == source
    assert "pages 1 to 3" in (await call("SAPRead", **long, page=4)).text
    assert (await call("SAPWrite", action="update", **long, source=source + "\nSKIP.")).ok
    assert "a change has outdated it" in (await call("SAPRead", **long, page=2)).text


async def test_a_cancelled_job_releases_its_lock(make_app, sim, until):
    app, proceed = make_app(job_after=0.05), asyncio.Event()
    sim.on("POST", "*", query={"_action": "LOCK"}).call(proceed.wait)
    edit = {"action": "edit_method", **ORDER, "method": "total", "source": "RETURN."}
    job = (await app.call("SAPWrite", edit | {"overwrite": True})).data["job"]
    await until(lambda: any("_action" in request.query for request in sim.requests))
    asyncio.get_running_loop().call_later(0.05, proceed.set)
    assert (
        "was cancelled" in (await app.call("SAPManage", {"action": "job_cancel", "id": job})).text
    )
    assert (sim.locks, sim.contexts, sim.is_active("CLAS", "ZCL_ORDER")) == ([], [], True)


async def test_a_job_from_before_a_change_does_not_answer_a_call_after_it(make_app, sim):
    app, proceed = make_app(job_after=0.05), asyncio.Event()
    sim.on("POST", "*/checkruns", times=None).call(proceed.wait)
    check = {"action": "syntax", **ORDER}
    first = (await app.call("SAPDiagnose", check)).data["job"]
    assert (await app.call("SAPDiagnose", check)).data["job"] == first
    await app.call("SAPActivate", ORDER)
    assert (await app.call("SAPDiagnose", check)).data["job"] != first
    proceed.set()


async def test_a_read_that_the_model_never_got_is_not_the_base_of_its_write(call, sim):
    text = (await call("SAPRead", **ORDER)).text
    sim.as_user("COLLEAGUE").edit(*ORDER.values(), text.replace("five", "six"))
    assert not (await call("SAPRead", **ORDER, page=2)).ok
    assert (await call("SAPWrite", action="update", **ORDER, source=text + "\n* ours")).ok
    assert "six percent" in sim.source(*ORDER.values())
