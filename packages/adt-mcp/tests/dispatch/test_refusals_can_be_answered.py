"""What a refusal tells the model to send next is listed, and goes through."""

import re

import pytest

REPORT = {"type": "PROG", "name": "ZORDER_REPORT"}


def answer_to(text):
    token, numbers = re.search(r"reviewToken=(\w+).*accept=\[(.*)]", text).groups()
    return {"reviewToken": token, "accept": [int(each) for each in numbers.split(",")]}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("SAPActivate", REPORT),
        ("SAPActivate", {"objects": [REPORT]}),
        (
            "SAPWrite",
            REPORT
            | {
                "action": "replace",
                "edits": [{"old": "REPORT zorder_report.", "new": 'REPORT zorder_report. "x'}],
                "activate": True,
            },
        ),
    ],
)
async def test_a_colleagues_draft_is_activated_by_one_more_call(make_app, sim, tool, arguments):
    anna = sim.as_user("ANNA")
    anna.edit(*REPORT.values(), lambda text: f"{text}\n* Half", activate=False)
    anna.edit_text_elements(*REPORT.values(), "P_CUST=Her label", "selections", activate=False)
    asked = await make_app(review="destructive").call(tool, arguments)
    assert "+* Half" in asked.text
    assert "P_CUST=Her label" in asked.text
    assert not sim.is_active(*REPORT.values())
    done = await make_app(review="destructive").call(tool, arguments | answer_to(asked.text))
    assert done.ok, done.text
    assert sim.is_active(*REPORT.values())


async def test_core_mode_lists_what_refusals_ask_for(start_server):
    tools = await (await start_server(ADT_MCP_TOOLS="core")).tools()
    listed = {name: tool["inputSchema"]["properties"].keys() for name, tool in tools.items()}
    assert {"expectedHash", "reviewToken", "accept"} <= listed["SAPWrite"]
    assert {"reviewToken", "accept"} <= listed["SAPActivate"]


async def test_a_failed_undo_names_one_next_step(call, sim):
    before = sim.source(*REPORT.values())
    await call("SAPWrite", action="update", source=f"{before}\n* Bad", **REPORT)
    sim.on("PUT", "*").drop()
    failed = await call("SAPWrite", action="undo", **REPORT)
    assert "Repeat it" in failed.text
    assert "action=undo id=" not in failed.text
    assert (await call("SAPWrite", action="undo", **REPORT)).ok
    assert sim.source(*REPORT.values()) == before
