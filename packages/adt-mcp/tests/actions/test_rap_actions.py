"""The RAP actions, as a model calls them."""

import re
import sys

import mcp
import pytest

SCAFFOLD = {"action": "rap_scaffold", "table": "ZORDERS", "name": "SALES"}


async def test_a_scaffold_shows_its_sources_first(call, sim):
    reply = await call("SAPWrite", **SCAFFOLD, category="1", odataVersion="V2")
    assert reply.text.startswith("Dry run, nothing written. dryRun=false would create 7 objects.")
    assert "=== CLAS ZBP_I_SALES (implementations) ===" in reply.text
    assert "=== SRVB ZAPI_SALES_O2 ===" in reply.text
    assert "key order_id as OrderID" in reply.text
    assert not sim.exists("DDLS", "ZI_SALES")


async def test_from_a_table_to_a_published_service(call, sim):
    reply = await call("SAPWrite", **SCAFFOLD, dryRun=False)
    assert reply.ok
    assert re.search(r"action=undo id=\S+\nActivated\.", reply.text)
    reply = await call("SAPActivate", action="publish_srvb", name="ZUI_SALES_O4")
    assert reply.text.startswith("SRVB ZUI_SALES_O4 (ODATA V4) is now published.\nURL: ")
    assert (await call("SAPWrite", **SCAFFOLD, dryRun=False)).text.startswith("Nothing to create.")
    assert (await call("SAPActivate", action="unpublish_srvb", name="ZUI_SALES_O4")).ok
    assert not sim.is_published("ZUI_SALES_O4")


async def test_a_new_action_gets_its_handler(call, sim):
    await call("SAPWrite", **SCAFFOLD, dryRun=False)
    sim.add("BDEF", "ZI_SALES", sim.source("BDEF", "ZI_SALES").replace("delete;", "action ship;"))
    listing = await call("SAPWrite", action="scaffold_rap_handlers", name="ZBP_I_SALES")
    assert (
        "lhc_sales: METHODS ship FOR MODIFY IMPORTING keys FOR ACTION Sales~ship." in listing.text
    )
    generate = {"action": "generate_behavior_implementation", "name": "ZBP_I_SALES"}
    assert "+  METHOD ship." in (await call("SAPWrite", **generate, dryRun=True)).text
    assert "ship" not in sim.source("CLAS", "ZBP_I_SALES", include="implementations")
    assert "lhc_sales->ship" in (await call("SAPWrite", **generate)).text
    assert "METHOD ship." in sim.source("CLAS", "ZBP_I_SALES", "active", "implementations")
    again = await call(
        "SAPWrite", action="scaffold_rap_handlers", name="ZBP_I_SALES", autoApply=True
    )
    assert "has the 2 methods" in again.text


async def test_a_failed_activation_is_said_first(call, sim):
    sim.script_syntax_error("lock master", "No lock object")
    reply = await call("SAPWrite", **SCAFFOLD, dryRun=False, publish=True)
    assert not reply.ok
    assert reply.text.startswith("The scaffold FAILED")
    assert "No lock object" in reply.text
    assert "action=undo" in reply.text


async def test_a_name_of_the_wrong_type(call):
    reply = await call("SAPActivate", action="publish_srvb", type="SRVD", name="ZUI_SALES")
    assert not reply.ok
    assert "name of a SRVB" in reply.text


@pytest.mark.parametrize("action", ["publish_srvb", "unpublish_srvb"])
async def test_a_person_decides_on_a_publication(call, environment, sim, action):
    await call("SAPWrite", **SCAFFOLD, dryRun=False, publish=action == "unpublish_srvb")
    before, answers = sim.is_published("ZUI_SALES_O4"), [False, True]

    async def person(_context, question):
        assert f"1. {action.removesuffix('_srvb')} SRVB ZUI_SALES_O4" in question.message
        return mcp.types.ElicitResult(action="accept", content={"accept_1": answers.pop(0)})

    variables = environment | {"SAP_REVIEW": "always", "ADT_MCP_TOOLS": "core"}
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "adt_mcp"], env=variables
    )
    async with mcp.Client(command, elicitation_callback=person) as client:
        for is_declined, state in [(True, before), (False, not before), (False, not before)]:
            result = await client.call_tool(
                "SAPActivate", {"action": action, "name": "ZUI_SALES_O4"}
            )
            assert (result.is_error, sim.is_published("ZUI_SALES_O4")) == (is_declined, state)
