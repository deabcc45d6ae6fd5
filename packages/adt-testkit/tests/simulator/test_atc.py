"""Background ATC runs, the variant list and quick fixes."""

from xml.etree import ElementTree as ET

RUN = (
    '<a:run xmlns:a="http://www.sap.com/adt/atc" xmlns:c="http://www.sap.com/adt/core"><objectSets>'
    '<objectSet kind="inclusive"><c:objectReferences><c:objectReference'
    ' c:uri="/sap/bc/adt/oo/classes/zcl_order"/></c:objectReferences></objectSet>'
    "</objectSets></a:run>"
)


async def test_a_worklist_is_empty_until_its_background_run_has_finished(captures, wire):
    key = (await wire.send("POST", "atc/worklists")).text
    started = await wire.post(f"atc/runs?worklistId={key}&clientWait=false", RUN)
    assert (started.status, started.text) == (201, "")
    assert (await wire.get(f"atc/runs/{key}")).status == 404
    for state in ("Running", "Completed"):
        assert "ZCL_ORDER" not in (await wire.get(f"atc/worklists/{key}")).text
        status = (await wire.get(started.headers["Location"])).text
        assert f'<atc:run status="{state}"' in status
    assert "ZCL_ORDER" in (await wire.get(f"atc/worklists/{key}")).text
    recorded = ET.parse(captures / "atc/run-status-completed.xml").findall("{*}link")
    assert ET.fromstring(status).find(".//{*}link").get("rel") == recorded[-1].get("rel")


async def test_variants_are_listed_by_pattern(wire):
    wire.sim.script_atc("x", "y", variant="zstrict")
    for query, names in {"?name=Z*": ["ZSTRICT", "ZSYSTEM_DEFAULT"], "": []}.items():
        root = ET.fromstring((await wire.get(f"atc/variants{query}")).text)
        assert [node.text for node in root.findall(".//{*}name")] == names


async def test_a_fix_is_offered_on_the_name_only(wire):
    source = "CLASS a DEFINITION.\n  METHODS run.\nENDCLASS.\nCLASS a IMPLEMENTATION.\nENDCLASS."
    path = "quickfixes/evaluation?uri=/sap/bc/adt/oo/classes/zcl_order/source/main%23start=2,"
    assert "add_unimplemented_method" in (await wire.post(f"{path}10", source)).text
    assert len(ET.fromstring((await wire.post(f"{path}2", source)).text)) == 0
