"""A classic application, from nothing and back, through the tools."""

import json

import pytest

TABLE = """@EndUserText.label : 'Tickets'
@AbapCatalog.enhancement.category : #NOT_EXTENSIBLE
@AbapCatalog.tableCategory : #TRANSPARENT
@AbapCatalog.deliveryClass : #A
@AbapCatalog.dataMaintenance : #RESTRICTED
define table ztickets {
  key client : abap.clnt not null;
  key id : zticket_id not null;
}"""
REPORT = "REPORT ztickets_list.\nPARAMETERS: p_id TYPE zticket_id, p_test AS CHECKBOX."
ID = {"kind": "importing", "name": "id", "type": "zticket_id", "byValue": True}
APPLICATION = [
    {"type": "DOMA", "name": "ZTICKET_ID", "dataType": "NUMC", "length": 8},
    {"type": "DTEL", "name": "ZTICKET_ID", "typeName": "ZTICKET_ID", "longLabel": "Ticket"},
    {"type": "TABL", "name": "ZTICKETS", "source": TABLE},
    {"type": "ENQU", "name": "EZTICKETS", "primaryTable": "ZTICKETS", "allowRFC": True},
    {"type": "MSAG", "name": "ZTICKETS", "messages": [{"number": "1", "shortText": "No &1"}]},
    {"type": "FUGR", "name": "ZTICKETS"},
    {"type": "FUNC", "name": "Z_CLOSE", "group": "ZTICKETS", "source": "MESSAGE e001(ztickets)."}
    | {"parameters": [ID], "processingType": "rfc"},
    {"type": "PROG", "name": "ZTICKETS_LIST", "source": REPORT, "selectionTexts": "P_TEST=Trial"},
]
TEXTS = {"action": "edit_text_symbols", "type": "PROG", "name": "ZTICKETS_LIST"}
TEXTS |= {"textPart": "selections", "source": "P_ID=@DDICReference", "textSymbols": "001=One"}


@pytest.mark.parametrize("at_once", [True, False])
async def test_it_is_built_and_one_undo_removes_it(call, sim, at_once):
    async def done(tool, **arguments):
        reply = await call(tool, **arguments)
        assert reply.ok, reply.text
        return reply.text

    steps = [*({"action": "create"} | each for each in APPLICATION), TEXTS]
    for step in [{"action": "batch_edit", "objects": steps}] if at_once else steps:
        await done("SAPWrite", **step, activate=True, changeSet="tickets")
    assert all(sim.is_active(each["type"], each["name"]) for each in APPLICATION)
    assert "processingType: rfc" in await done(
        "SAPRead", type="FUNC", name="Z_CLOSE", format="info"
    )
    lock = json.loads(await done("SAPRead", type="ENQU", name="EZTICKETS"))
    assert (lock["allowRfc"], lock["lockModules"][0]) == (True, "ENQUEUE_EZTICKETS")
    pool = json.loads(await done("SAPRead", type="TEXT_ELEMENTS", name="ZTICKETS_LIST"))
    assert [each["text"] for each in pool["selections"]] == ["Ticket", "Trial"]
    assert (pool["symbols"][0]["text"], "headings" in pool) == ("One", False)

    await done("SAPWrite", action="undo", changeSet="tickets")
    assert not any(sim.exists(each["type"], each["name"]) for each in APPLICATION)
    assert not sim.locks


async def test_an_update_of_the_description_alone_shows_what_it_replaced(call):
    report = {"type": "PROG", "name": "ZORDER_REPORT"}
    reply = await call(
        "SAPWrite", action="update", **report, description="New", processingType="rfc"
    )
    assert '\n-  "description"' in reply.text
    assert "ZORDER_REPORT New" in (await call("SAPRead", **report, format="info")).text
