"""Object structures, and the stand-ins for SAP's own objects."""

from xml.etree import ElementTree as ET

import pytest

CORE = "{http://www.sap.com/adt/core}"
SOURCE = """\
CLASS zcl_x DEFINITION PUBLIC FINAL.
  PUBLIC SECTION.
    INTERFACES zif_order.
    METHODS hello
      IMPORTING name TYPE string. " Not. Here.
  PRIVATE SECTION.
    CLASS-DATA: BEGIN OF pair, left TYPE i, END OF pair.
    DATA counter TYPE i.
ENDCLASS.
CLASS zcl_x IMPLEMENTATION.
  METHOD hello.
    DATA local TYPE i.
  ENDMETHOD.
  METHOD zif_order~total.
  ENDMETHOD.
ENDCLASS."""


def spans(element):
    links = element.findall("{http://www.w3.org/2005/Atom}link")
    return {x.get("rel").rpartition("/")[2]: x.get("href").partition("#")[2] for x in links}


def members(text):
    found = (x for x in ET.fromstring(text) if x.get(f"{CORE}name"))
    return {(x.get(f"{CORE}type"), x.get(f"{CORE}name")): x for x in found}


async def test_a_block_ends_before_its_period(wire):
    wire.sim.add("CLAS", "ZCL_X", SOURCE)
    reply = await wire.get("oo/classes/zcl_x/objectstructure")
    found = members(reply.text)
    assert list(found) == [
        ("CLAS/OM", "HELLO"),
        ("CLAS/OA", "COUNTER"),
        ("CLAS/OM", "ZIF_ORDER~TOTAL"),
    ]
    assert spans(ET.fromstring(reply.text))["definitionBlock"] == "start=1,0;end=9,8"
    assert spans(found["CLAS/OM", "HELLO"]) == {
        "definitionIdentifier": "start=4,12;end=4,17",
        "definitionBlock": "start=4,4;end=5,32",
        "implementationIdentifier": "start=11,9;end=11,14",
        "implementationBlock": "start=11,2;end=13,11",
    }
    assert found["CLAS/OA", "COUNTER"].get("visibility") == "private"


async def test_750_lists_a_method_twice(start_wire):
    wire = await start_wire(release="750")
    wire.sim.add("CLAS", "ZCL_X", SOURCE)
    found = members((await wire.get("oo/classes/zcl_x/objectstructure")).text)
    assert "implementationBlock" not in spans(found["CLAS/OO", "HELLO"])
    assert "definitionBlock" not in spans(found["CLAS/OM", "HELLO"])


@pytest.mark.parametrize(
    ("path", "recording"),
    [("oo/classes/zcl_x", "class-758"), ("functions/groups/zorder_api", "function-group")],
)
async def test_has_only_what_sap_sends(wire, names, captures, path, recording):
    wire.sim.add("CLAS", "ZCL_X", SOURCE)
    recorded = (captures / f"objects/objectstructure-{recording}.xml").read_text("utf-8")
    assert names((await wire.get(f"{path}/objectstructure")).text) <= names(recorded)


@pytest.mark.parametrize("release", ["750", "cloud"])
async def test_a_class_has_only_what_its_release_sends(start_wire, names, captures, release):
    wire = await start_wire(release=release)
    wire.sim.add("CLAS", "ZCL_X", SOURCE.replace(" FINAL", ""))  # The recorded one of 750 is not.
    recorded = (captures / f"objects/objectstructure-class-{release}.xml").read_text("utf-8")
    assert names((await wire.get("oo/classes/zcl_x/objectstructure")).text) <= names(recorded)


async def test_750_has_a_groups_members_only_in_the_generic_tree(start_wire):
    wire = await start_wire(release="750")
    assert (await wire.get("functions/groups/zorder_api/objectstructure")).status == 404
    tree = "repository/objectstructure?objectname=ZORDER_API&objecttype=FUGR%2FF"
    named = {x.get("objectname") for x in ET.fromstring((await wire.get(tree)).text)}
    assert {"LZORDER_APITOP", "Z_ORDER_PRICE"} <= named
    assert (await wire.get(tree.replace("objectname", "objectName"))).status == 400


async def test_the_sample_has_objects_that_every_system_has(sap):
    for kind, name, word in [
        ("TABL", "T000", "cccategory"),
        ("TABL", "BAPIRET2", "message_v4"),
        ("CLAS", "CL_ABAP_CHAR_UTILITIES", "cr_lf"),
        ("PROG", "RSHOWTIM", "sy-uzeit"),
    ]:
        assert word in (await sap.objects.read(kind, name)).text
    for name, length in [("MANDT", 3), ("BUKRS", 4)]:
        assert (await sap.documents.domain(name)).length == length
        assert (await sap.documents.data_element(name)).type_name == name
