"""A process dies between a class's creation and its first write."""

import re

import pytest

CLASS = """CLASS zcl_new DEFINITION PUBLIC.
  PUBLIC SECTION.
    DATA n TYPE i.
ENDCLASS.
CLASS zcl_new IMPLEMENTATION.
ENDCLASS."""
OBJECTS = [
    {"type": "PROG", "name": "ZA", "source": "REPORT za.\nWRITE 1."},
    {"type": "CLAS", "name": "ZCL_NEW", "source": CLASS},
    {"type": "PROG", "name": "ZB", "source": "REPORT zb.\nWRITE 2."},
]
BATCH = {"action": "batch_create", "objects": OBJECTS}


@pytest.mark.parametrize("then", ["undo", "repeat"])
async def test_the_batch_can_be_undone_or_repeated(start_server, sim, then):
    first = await start_server()

    async def kill():
        first.process.kill()
        await first.process.wait()

    sim.on("POST", "*/zcl_new", query={"_action": "LOCK"}).call(kill).drop()
    first.begin("tools/call", {"name": "SAPWrite", "arguments": BATCH})
    await first.process.wait()

    second = await start_server(SAP_REVIEW="never")
    if then == "repeat":
        assert (await second.call("SAPWrite", **BATCH)).ok
        assert [sim.source(o["type"], o["name"], "active") for o in OBJECTS] == [
            o["source"] for o in OBJECTS
        ]
    history = (await second.call("SAPWrite", action="history")).text
    assert re.search(r"create CLAS ZCL_NEW.*UNFINISHED", history)
    undone = await second.call(
        "SAPWrite", action="undo", id=re.search(r"batch ([\w-]+)", history)[1]
    )
    assert undone.ok, undone.text
    assert not any(sim.exists(each["type"], each["name"]) for each in OBJECTS)
