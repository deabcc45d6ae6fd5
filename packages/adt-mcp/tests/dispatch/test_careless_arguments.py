"""Arguments that would do harm if they were ignored or echoed, and what the tools admit to."""

import pytest

from adt_core import Config, Policy, Storage, SystemConfig
from adt_core.errors import InvalidInput
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.catalog import Catalog, all_actions
from adt_mcp._dispatch.settings import Settings

MESSAGES = {"type": "MSAG", "name": "ZORDER_MSG"}


@pytest.mark.parametrize(
    ("tool", "arguments", "stray"),
    [
        ("SAPWrite", {"action": "delete", **MESSAGES}, {"messages": [{"number": "001"}]}),
        ("SAPWrite", {"action": "delete", **MESSAGES}, {"edits": [{"old": "a", "new": ""}]}),
        ("SAPWrite", {"action": "delete", "type": "PROG", "name": "ZA"}, {"textPart": "symbols"}),
        ("SAPWrite", {"action": "delete", **MESSAGES, "draft": "false"}, {"textPart": "symbols"}),
        ("SAPWrite", {"action": "delete", "type": "CLAS", "name": "ZA"}, {"visibility": "public"}),
        ("SAPWrite", {"action": "undo", "type": "CLAS", "name": "ZCL_ORDER"}, {"method": "total"}),
        ("SAPTransport", {"action": "delete", "id": "DEVK900001"}, {"name": "ZCL_SHOP_PRICING"}),
        ("SAPTransport", {"action": "release_recursive", "id": "DEVK900001"}, {"owner": "ANNA"}),
        ("SAPManage", {"action": "delete_package", "name": "ZSHOP"}, {"objectName": "ZCL_X"}),
        ("SAPGit", {"action": "unlink", "repoId": "1"}, {"objects": [{"type": "PROG"}]}),
    ],
)
async def test_a_destructive_call_is_not_widened(call, sim, tool, arguments, stray):
    reply = await call(tool, **arguments, **stray)
    assert (reply.ok, sim.requests) == (False, [])
    assert f"does not take {next(iter(stray))}," in reply.text


def test_it_is_one_rule_for_every_destructive_action():
    catalog, refused = Catalog([Policy.permissive()]), 0
    for action in (each for each in all_actions() if each.destructive and each.tool.selector):
        others = {p.name for a in all_actions() if a.tool is action.tool for p in a.parameters}
        parts = {"name", "objects", "method", "include", "source", "dryRun", "id", "tile"}
        for name in parts & (others - {p.name for p in action.parameters}):
            with pytest.raises(InvalidInput, match=f"does not take {name},"):
                catalog.select(action.tool.name, {action.tool.selector: action.name, name: "true"})
            refused += 1
    assert refused > 30


async def test_what_cannot_narrow_and_fillers_pass(call, sim):
    fillers = {"messages": [], "draft": "false", "length": 0, "visibility": "public", "id": " "}
    reply = await call(
        "SAPWrite", action="delete", **MESSAGES, package="$TMP", description="Old", **fillers
    )
    assert reply.ok
    assert any(request.method == "DELETE" or "deletion" in request.path for request in sim.requests)
    edit = {"type": "CLAS", "name": "ZCL_ORDER", "edits": [{"old": "* 5 /", "new": "* 6 /"}]}
    assert (await call("SAPWrite", action="replace", **edit, **fillers, textPart="symbols")).ok


@pytest.mark.parametrize("path", ["x" * 300, "a/" * 3000, "z" * 70_000], ids=len)
@pytest.mark.parametrize(
    ("tool", "arguments", "parameter"),
    [
        ("SAPRead", {"type": "CLAS", "name": "ZCL_ORDER"}, "toFile"),
        ("SAPWrite", {"action": "update", "type": "CLAS", "name": "ZCL_ORDER"}, "sourceFile"),
        ("SAPSync", {"action": "pull", "package": "ZSHOP"}, "folder"),
        ("SAPQuery", {"action": "batch"}, "file"),
    ],
    ids=lambda value: str(value)[:10],
)
async def test_an_over_long_path_is_named_as_such(call, tool, arguments, parameter, path):
    reply = await call(tool, **arguments, **{parameter: path})
    assert (reply.ok, "is too long" in reply.text, len(reply.text) < 300) == (False, True, True)


@pytest.mark.parametrize("piece", ["Z", "Z ", "Z\n"])
@pytest.mark.parametrize("parameter", ["type", "name", "include", "system"])
async def test_no_error_echoes_a_huge_input(call, parameter, piece):
    reply = await call(
        "SAPRead", **{"type": "CLAS", "name": "ZCL_ORDER", parameter: piece * 70_000}
    )
    assert (reply.ok, "more characters" in reply.text, len(reply.text) < 5000) == (
        False,
        True,
        True,
    )


def hints(policy, roots):
    system = SystemConfig(url="https://dev.invalid", user="ME", password="x", policy=policy)
    app = App(Config(systems={system.name: system}, storage=Storage(file_roots=roots)), Settings())
    kinds = {(True, None): "reads", (False, False): "adds", (False, True): "replaces"}
    return {
        tool["name"]: kinds[hint["readOnlyHint"], hint.get("destructiveHint")]
        for tool in app.tools()
        if (hint := tool["annotations"])
    }


def test_annotations_tell_the_most_that_a_tool_can_do(tmp_path):
    full = hints(Policy.permissive(), (tmp_path,))
    reading = {name for name, kind in full.items() if kind == "reads"}
    assert reading == {
        *("SAPSearch", "SearchSource", "SAPNavigate", "SAPContext", "SAPCompare", "SAPHelp"),
    }
    assert [name for name, kind in full.items() if kind == "adds"] == ["SAPRead"]
    assert hints(Policy(), (tmp_path,))["SAPSync"] == "replaces"
    assert hints(Policy(), ())["SAPRead"] == hints(Policy(), ())["SAPSync"] == "reads"


@pytest.mark.parametrize(
    "given",
    [
        {"action": "add_method", "method": "extra", "group": "ZORDER_API", "mainProgram": "ZMAIN"},
        {
            "action": "create",
            "type": "PROG",
            "name": "ZNEW",
            "source": "REPORT znew.",
            "parameters": [{"kind": "importing", "name": "a", "type": "i"}],
        },
    ],
)
async def test_a_change_passes_over_what_its_type_has_no_use_for(make_app, given):
    reply = await make_app().call("SAPWrite", {"name": "ZCL_ORDER"} | given)
    assert reply.ok, reply.text
