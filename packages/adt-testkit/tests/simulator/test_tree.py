"""The simulator's node structure against a recorded one."""

from xml.etree import ElementTree as ET

NODES = "repository/nodestructure?parent_type=DEVC%2FK&parent_name="
ROOT_KEY = (
    '<asx:abap xmlns:asx="http://www.sap.com/abapxml" version="1.0"><asx:values>'
    "<DATA><TV_NODEKEY>000000</TV_NODEKEY></DATA></asx:values></asx:abap>"
)


def pairs(text):
    return {(node.tag, child.tag) for node in ET.fromstring(text).iter() for child in node}


async def test_the_root_key_gives_subpackages_as_recorded(wire, captures):
    reply = await wire.post(NODES + "ZSHOP", ROOT_KEY, "application/vnd.sap.as+xml")
    recorded = (captures / "search" / "nodestructure-subpackages.xml").read_bytes()
    assert pairs(reply.text) == pairs(recorded)
    assert [name.text for name in ET.fromstring(reply.text).iter("OBJECT_NAME")] == ["ZSHOP_STOCK"]


async def test_a_missing_package_has_an_empty_reply(wire):
    reply = await wire.send("POST", NODES + "ZNONE")
    assert (reply.status, reply.text) == (200, "")
