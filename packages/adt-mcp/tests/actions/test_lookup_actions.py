"""Languages, server-driven types, API states, search helps and keyword documentation."""

import json

import pytest


@pytest.fixture
async def call(make_app):
    app = make_app()

    async def run(tool, **arguments):
        reply = await app.call(tool, arguments)
        assert reply.ok, reply.text
        return json.loads(reply.text) if reply.text[0] == "{" else reply.text

    return run


async def test_texts_in_another_language(call, sim):
    sim.add_document("DTEL", "ZSTATE", "ZTEXTS", description="State", short_label="State")
    sim.translate("DTEL", "ZSTATE", "DE", short_label="Stand")
    assert (await call("SAPRead", type="DTEL", name="ZSTATE", language="de"))[
        "shortLabel"
    ] == "Stand"
    found = await call("SAPCompare", action="languages", package="ZTEXTS", language="DE")
    assert [each["text"] for each in found["missing"]] == ["description"]


async def test_a_log_object_is_written_as_it_was_read(call, sim):
    assert "subobjects" in (await call("SAPRead", type="APLO", include="schema"))["properties"]
    await call("SAPWrite", action="create", type="APLO", name="ZLOG", description="Log")
    source = (await call("SAPRead", type="APLO/TYP", name="ZLOG"))["source"]
    source["subobjects"] = [{"name": "POST", "description": "Posting"}]
    await call("SAPWrite", action="update", type="APLO", name="ZLOG", source=source)
    assert json.loads(sim.source("APLO", "ZLOG", "active")) == source


async def test_the_state_of_an_api(call):
    uri = "/sap/bc/adt/oo/classes/zcl_order"
    found = await call("SAPManage", action="set_api_state", objectUri=uri, dryRun=True)
    assert (found["state"], found["changed"]) == ("RELEASED", False)
    assert found["before"] == {"state": "NOT_RELEASED"}
    both = {"objectUri": f"{uri}_2", "name": "ZCL_ORDER", "dryRun": True}
    found = await call("SAPManage", action="set_api_state", **both)
    assert "No effect, as name is given: objectUri." in found["notes"]


async def test_search_helps(call):
    found = await call("SAPRead", type="SHLP", name="h_t005")
    assert (found["description"], found["selectionMethod"]) == ("Countries", "T005")
    assert [(x["name"], x["isExport"]) for x in found["parameters"]] == [
        ("LAND1", True),
        ("LANDX", False),
    ]
    assert (await call("SAPRead", type="SHLP", name="ZPLACES"))["included"] == ["H_T005"]


async def test_keyword_documentation(call):
    where = {"type": "CLAS", "name": "ZCL_ORDER", "source": "\n  LOOP AT rows."}
    page = await call("SAPNavigate", action="documentation", line=2, column=3, **where)
    assert page.startswith("LOOP\n")
