"""The deletion service, as sapcli and fr0ster's client call it."""

import re

import pytest

MEDIA_TYPE = "application/vnd.sap.adt.deletion.request.v1+xml"


async def delete(wire, uri, transport=""):
    body = (
        '<del:deletionRequest xmlns:del="http://www.sap.com/adt/deletion"'
        ' xmlns:adtcore="http://www.sap.com/adt/core">'
        f'<del:object adtcore:uri="/sap/bc/adt/{uri}">'
        f"<del:transportNumber>{transport}</del:transportNumber></del:object></del:deletionRequest>"
    )
    return await wire.post("deletion/delete", body, MEDIA_TYPE)


def verdict(reply):
    found = re.search(r'del:isDeleted="(\w+)".*del:type="(\w)"', reply.text)
    return reply.status, *found.groups()


@pytest.mark.parametrize(
    ("uri", "type", "name", "transport"),
    [
        ("programs/programs/zorder_report", "PROG", "ZORDER_REPORT", ""),
        ("ddic/tabletypes/zorder_tab", "TTYP", "ZORDER_TAB", ""),
        ("oo/classes/zcl_shop_pricing", "CLAS", "ZCL_SHOP_PRICING", "DEVK900001"),
    ],
)
async def test_deletes_without_the_callers_lock(wire, uri, type, name, transport):
    assert verdict(await delete(wire, uri, transport)) == (200, "true", "S")
    assert not wire.sim.exists(type, name)
    assert (wire.sim.locks, wire.sim.contexts) == ([], [])
    assert verdict(await delete(wire, uri, transport)) == (200, "false", "W")


async def test_refuses_under_200(wire):
    wire.sim.as_user("ANNA").lock("CLAS", "ZCL_ORDER")
    locked = await delete(wire, "oo/classes/zcl_order")
    assert verdict(locked) == (200, "false", "E")
    assert "ANNA is currently editing" in locked.text
    assert verdict(await delete(wire, "packages/zshop", "DEVK900001")) == (200, "false", "E")
    assert verdict(await delete(wire, "no/such/thing")) == (200, "false", "E")
    assert wire.sim.exists("CLAS", "ZCL_ORDER")


async def test_750_lacks_it(start_wire):
    wire = await start_wire(release="750")
    assert (await delete(wire, "programs/programs/zorder_report")).status == 404


async def test_750_takes_writes_with_the_enhancement_for_stateful_sessions(start_wire):
    for stateful, status in [(None, 423), (True, 200)]:
        wire = await start_wire(release="750", stateful=stateful)
        reply = await wire.write("programs/programs/zorder_report", "REPORT zorder_report.")
        assert reply.status == status
