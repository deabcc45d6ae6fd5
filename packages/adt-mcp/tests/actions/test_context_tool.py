import base64
import json

import pytest


@pytest.fixture
def views(sim):
    def view(name, source, package="$TMP"):
        sim.add("DDLS", name, f"define view entity {name} as {source} {{ key OrderId }}", package)

    view("ZC_ORDER", "projection on ZI_Order")
    view("ZC_TOP", "select from ZC_ORDER association to ZI_X as _X on 1 = 1")
    view("ZI_ORDER2", "select from zorders")
    view("ZI_ORDER3", "select from zorders")
    view("ZI_ORDER4", "select from zorders", "ZELSEWHERE")
    sim.add("DDLX", "ZI_ORDER2", "annotate entity ZI_ORDER2 with { OrderId; }")
    sim.add("BDEF", "ZI_ORDER", "managed;\ndefine behavior for ZI_Order { }")
    sim.add("PROG", "ZREAD", "REPORT zread.\nSELECT * FROM zi_order INTO TABLE @DATA(rows).")


@pytest.fixture
def ask(call):
    async def ask(tool, **arguments):
        return json.loads((await call(tool, **arguments)).text)

    return ask


async def test_deps_is_the_default_and_names_what_it_left_out(call):
    source = "DATA a TYPE REF TO zif_order.\r\nzcl_gone=>x( ).\r\nNEW zcl_order( )."
    reply = await call("SAPContext", type="PROG", name="znew", source=source, maxDeps="1")
    assert reply.text.startswith("* === Dependency context for ZNEW (1 deps resolved) ===")
    assert "* --- ZIF_ORDER (intf) ---" in reply.text
    assert "* Not read (raise maxDeps): ZCL_GONE, ZCL_ORDER" in reply.text


async def test_deps_says_that_it_is_cut_and_gives_the_whole_on_request(sim, call):
    header = "CLASS zcl_a DEFINITION PUBLIC FINAL CREATE PRIVATE GLOBAL FRIENDS zcl_final."
    sim.add("CLAS", "ZCL_A", f"{header} PUBLIC SECTION. CLASS-METHODS: used, idle. ENDCLASS.")
    asked = {"type": "PROG", "name": "ZNEW", "source": "zcl_a=>used( ). zcl_x=>a( ). zcl_y=>a( )."}
    text = (await call("SAPContext", **asked)).text
    assert "whole=true" in text
    assert "* --- ZCL_A (clas, final, create private) ---\nCLASS-METHODS used.\n\n" in text
    assert "* Unresolved, as no object has the name: ZCL_X, ZCL_Y\n" in text
    text = (await call("SAPContext", **asked, whole=True)).text
    assert "idle" in text
    assert "whole=true" not in text


async def test_impact_sorts_consumers_and_compares_siblings(ask, views):
    found = await ask("SAPContext", action="impact", name="ZI_ORDER")
    assert found["upstream"]["tables"] == [{"name": "ZORDERS"}]
    assert found["downstream"]["projectionViews"] == [
        {"name": "ZC_ORDER", "type": "DDLS/DF"},
        {"name": "ZC_TOP", "type": "DDLS/DF", "indirect": True, "via": "ZC_ORDER"},
    ]
    buckets = found["downstream"]["summary"]["byBucket"]
    assert buckets == {"projectionViews": 2, "bdefs": 1, "abapConsumers": 1}
    checked = found["siblingExtensionAnalysis"]["checkedCandidates"]
    assert [(x["name"], x["metadataExtensions"]) for x in checked] == [
        ("ZI_ORDER2", 1),
        ("ZI_ORDER3", 0),
    ]
    [hint] = found["consistencyHints"]
    assert "ZI_ORDER2 has 1" in hint


async def test_impact_options(ask, views):
    impact = {"action": "impact", "name": "ZI_ORDER"}
    found = await ask(
        "SAPContext", **impact, includeIndirect=True, siblingCheck=False, maxResults=1
    )
    assert found["downstream"]["summary"]["indirect"] == 1
    assert "siblingExtensionAnalysis" not in found
    assert "projectionViews lists 1 of 2: raise maxResults." in found["warnings"]
    found = await ask("SAPContext", **impact, siblingMaxCandidates=1)
    siblings = found["siblingExtensionAnalysis"]
    assert (siblings["consideredCandidates"], len(siblings["checkedCandidates"])) == (2, 1)
    upstream = (await ask("SAPContext", action="impact", name="ZC_TOP"))["upstream"]
    assert upstream["views"] == [{"name": "ZC_ORDER"}]
    assert upstream["associations"] == [{"name": "ZI_X", "alias": "_X"}]


async def test_impact_of_a_field_and_of_direct_users_only(sim, ask, views):
    found = await ask("SAPContext", action="impact", name="zorders", element="order_id")
    assert (found["type"], found["field"]) == ("TABL", "ORDER_ID")
    view = found["downstream"]["projectionViews"][0]
    assert (view["name"], view["fields"]) == ("ZI_ORDER", ["ORDERID"])
    assert "order_id" in sim.source("DDLS", "ZI_ORDER").split("\n")[view["lines"][0] - 1]
    assert any("SELECT *" in each and "ZREAD" in each for each in found["warnings"])
    found = await ask("SAPContext", action="impact", name="ZI_ORDER", includeIndirect=False)
    assert found["downstream"]["summary"]["indirect"] == 0
    assert any("left out" in each and "ZC_ORDER" in each for each in found["warnings"])


async def test_a_failed_sibling_is_a_warning(sim, ask, views):
    uri = {"uri": "/sap/bc/adt/ddic/ddl/sources/zi_order2"}
    sim.on("POST", "*/usageReferences", query=uri).status(500, "Busy")
    found = await ask("SAPContext", action="impact", name="ZI_ORDER")
    assert any("ZI_ORDER2 was not checked" in warning for warning in found["warnings"])
    assert "consistencyHints" not in found


async def test_warmup_usages_and_stats(ask):
    assert not (await ask("SAPManage", action="cache_stats"))["warmupAvailable"]
    assert (await ask("SAPContext", action="usages", name="ZIF_ORDER"))["source"] == "live"
    done = await ask("SAPManage", action="warmup", packages="$TMP, ZSHOP")
    found = await ask("SAPContext", action="usages", name="ZIF_ORDER", maxResults=1)
    assert found["usages"] == [{"fromId": "ZCL_ORDER", "type": "CLAS", "relation": "IMPLEMENTS"}]
    assert found["usageCount"] > 1
    assert found["index"]["packages"] == ["$TMP", "ZSHOP", "ZSHOP_STOCK"]
    assert "ageSeconds" in found["index"]
    assert (await ask("SAPManage", action="cache_stats"))["nodeCount"] == done["indexed"]


async def test_impact_on_a_recorded_list(sim, ask, captures):
    recorded = (captures / "whereused/result-cds.xml").read_text("utf-8")
    sim.on("POST", "*/usageReferences").status(200, recorded)
    found = await ask("SAPContext", action="impact", name="ZI_ORDER", siblingCheck=False)
    assert found["downstream"]["summary"]["byBucket"] == {"accessControls": 1, "documentation": 1}


async def test_the_documentation_comes_first_and_its_failure_is_named(sim, call):
    text = base64.b64encode("# Größe".encode()).decode()
    document = f"""<sktd:docu xmlns:sktd="http://www.sap.com/wbobj/texts/sktd"
      xmlns:adtcore="http://www.sap.com/adt/core" adtcore:name="ZCL_ORDER">
      <sktd:element><sktd:id>a</sktd:id><sktd:text>{text}</sktd:text></sktd:element></sktd:docu>"""
    sim.on("GET", "*/ktd/documents/zcl_order", times=None).status(200, document)
    sim.on("GET", "*/ktd/documents/z_order_price", times=None).status(500, "Busy")
    target = {"type": "CLAS", "name": "ZCL_ORDER"}
    assert "Documentation" not in (await call("SAPContext", **target, includeKtd=False)).text
    reply = (await call("SAPContext", **target)).text
    assert reply.index("# Größe") < reply.index("* --- ZIF_ORDER")
    reply = (await call("SAPContext", type="FUNC", name="Z_ORDER_PRICE")).text
    assert "* Its documentation could not be read" in reply
    assert "* --- ZIF_ORDER" in reply
