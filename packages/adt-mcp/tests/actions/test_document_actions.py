"""SAPRead of everything that is not plain source."""

import json

import pytest

from adt_core import Policy
from adt_mcp._coerce import build
from adt_mcp.actions.write._fields import DocumentFields

ON_750 = pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)


@pytest.fixture
def read(call):
    async def ask(type, name=None, **more):
        reply = await call("SAPRead", type=type, name=name, **more)
        assert reply.ok, reply.text
        return json.loads(reply.text)

    return ask


async def test_dictionary_objects_under_all_their_names(read):
    for kind in ("DOMA", "doma/dd", "domain"):
        domain = await read(kind, "zorder_status")
        assert domain["fixedValues"][0] == {"low": "N", "description": "New"}
    element = await read("DTEL", "ZORDER_STATE")
    assert (element["typeName"], element["dataType"]) == ("ZORDER_STATUS", "CHAR")
    assert (await read("TTYP", "ZORDER_TAB"))["rowType"] == "ZORDERS"


async def test_a_draft_is_flagged_and_read_on_request(sim, read):
    assert (
        "No inactive draft" in (await read("DOMA", "ZORDER_STATUS", version="inactive"))["notes"][0]
    )
    sim.as_user("ANNA").edit_document("DOMA", "ZORDER_STATUS", length=2, activate=False)
    active = await read("DOMA", "ZORDER_STATUS")
    assert (active["length"], "draft exists" in active["notes"][0]) == (1, True)
    draft = await read("DOMA", "ZORDER_STATUS", version="auto")
    assert (draft["length"], draft["inactive"], draft["changedBy"]) == (2, True, "ANNA")
    sim.add_document("DOMA", "ZNEW", data_type="DATS", active=False)
    assert "no active version" in (await read("DOMA", "ZNEW"))["notes"][0]


async def test_a_read_is_the_base_of_later_changes_but_a_lookup_is_not(sim, sap):
    sim.add_document("SKTD", "ZI_ORDER", nodes=[{"id": "ZI_ORDER", "text": "# Orders"}])
    ref, baselines = await sap.objects.resolve("SKTD", "ZI_ORDER"), sap._ctx.baselines  # noqa: SLF001
    assert await sap.documents.documentation("zi_order") == "# Orders"
    assert await sap.documents.documentation("ZCL_ORDER") is None
    assert baselines.get(ref, "main") is None
    await sap.documents.knowledge_document("ZI_ORDER")
    assert json.loads(baselines.get(ref, "main").text)["source"] == ["# Orders"]


async def test_long_texts_are_batched_bounded_and_all_reachable(sim, read):
    messages = [{"number": f"{n:03}", "text": "t", "long_text": f"a < {n}"} for n in range(60)]
    sim.add_document("MSAG", "ZMANY", messages=messages)
    await read("MESSAGES", "ZORDER_MSG")
    sim.requests.clear()
    found = await read("MSAG", "ZMANY")
    assert len(sim.requests) <= 10
    assert found["notes"][0].startswith("10 long text(s) were not read")
    assert found["messages"][49:51] == [
        {"number": "049", "shortText": "t", "longText": "a < 49"},
        {"number": "050", "shortText": "t", "documented": True},
    ]
    rest = await read("MSAG", "ZMANY", include="3, 58-59")
    assert [message["longText"] for message in rest["messages"]] == ["a < 3", "a < 58", "a < 59"]
    assert rest["total"] == 60


async def test_binding_documentation_field_and_toggle(sim, read, call):
    sim.add_document("SRVB", "/ACME/UI", service_definition="ZSD", category="1")
    binding = await read("SRVB", "/acme/ui")
    assert binding["type"] == "SRVB/SVB"
    expected = {"bindingCategory": "Web API", "serviceDefinition": "ZSD", "published": False}
    assert binding.items() >= expected.items()
    sim.add_document("SKTD", "ZI_ORDER", nodes=[{"id": "ZI_ORDER.Id"}])
    assert (
        "empty. Its nodes: ZI_ORDER.Id" in (await call("SAPRead", type="KTD", name="ZI_ORDER")).text
    )
    sim.add_document("AUTH", "ZFIELD", data_element="ZORDER_STATE")
    assert (await read("AUTH", "ZFIELD"))["rollName"] == "ZORDER_STATE"
    sim.set_feature_toggle("ZNEW", on=True)
    assert (await read("FTG2", "znew"))["clientState"] == "on"


async def test_enhancements_of_both_kinds(sim, read, call):
    sim.add_document("ENHO", "ZBADI", implementations=[{"name": "A", "implementing_class": "ZCL"}])
    sim.add_document("ENHO/XHH", "ZHOOK", source="ENHANCEMENT 1.\nENDENHANCEMENT.")
    assert (await read("ENHO", "ZBADI"))["badiImplementations"][0]["implementingClass"] == "ZCL"
    assert (await read("ENHO", "ZHOOK"))["source"] == "ENHANCEMENT 1.\nENDENHANCEMENT."
    assert "finds no enhancement" in (await call("SAPRead", type="ENHO", name="ZNONE")).text


async def test_every_listed_version_can_be_read(sim, read, call):
    for number in (1, 2, 3):
        sim.as_user("ANNA").edit("DDLS", "ZI_ORDER", f"// {number}", activate=number < 3)
    found = await read("VERSIONS", "zi_order")
    assert found["object"] == {"name": "ZI_ORDER", "type": "DDLS"}
    assert [each["id"] for each in found["revisions"]] == ["99999", "00000", "00002", "00001"]
    for revision, text in zip(found["revisions"], ("// 3", "// 2", "// 1"), strict=False):
        assert (
            await call("SAPRead", type="VERSION_SOURCE", versionUri=revision["uri"])
        ).text == text
    [version] = (await read("VERSIONS", "ZORDER_STATUS"))["revisions"]
    assert (await read("VERSION_SOURCE", versionUri=version["uri"]))["dataType"] == "CHAR"


async def test_versions_of_members_and_ambiguous_names(sim, read, call):
    assert (await read("VERSIONS", "Z_ORDER_PRICE"))["object"]["type"] == "FUNC"
    assert (await read("VERSIONS", "ZCL_SHOP_PRICING"))["revisions"][0]["transport"] == "DEVK900001"
    tests = await read("VERSIONS", "ZCL_ORDER", include="testclasses")
    assert "/includes/testclasses/" in tests["revisions"][0]["uri"]
    sim.add("BDEF", "ZI_ORDER", "managed;")
    assert "BDEF/BDO, DDLS/DF" in (await call("SAPRead", type="VERSIONS", name="ZI_ORDER")).text
    assert (await read("VERSIONS", "ZI_ORDER", objectType="BDEF"))["object"]["type"] == "BDEF"


async def test_without_permission_no_table_is_read_and_the_gap_is_named(sim, make_app):
    sim.add_document("VIEW", "ZV", description="A view")
    app = make_app(Policy())
    for kind, name in {"TRAN": "ZORDER_LIST", "VIEW": "ZV"}.items():
        found = json.loads((await app.call("SAPRead", {"type": kind, "name": name})).text)
        assert "left out" in found["notes"][0]
        assert "SAP_ALLOW_DATA_PREVIEW" in found["notes"][0]
    assert not [request for request in sim.requests if "datapreview" in request.path]


def rows(**columns):
    listed = "".join(
        f'<d:columns><d:metadata d:name="{name}" d:type="C"/><d:dataSet>'
        + "".join(f"<d:data>{value}</d:data>" for value in values)
        + "</d:dataSet></d:columns>"
        for name, values in columns.items()
    )
    return f'<d:tableData xmlns:d="http://www.sap.com/adt/dataPreview">{listed}</d:tableData>'


async def test_with_permission_the_tables_fill_the_gaps(sim, read):
    sim.add_document("TRAN", "F.01")
    sim.on("POST", "*/freestyle").status(200, rows(PGMNA=["RFBILA00"], DYPNO=["1000"]))
    found = await read("TRAN", "f.01")
    assert (found["code"], found["program"], "notes" in found) == ("F.01", "RFBILA00", False)
    assert b"'F.01'" in sim.requests[-1].body
    sim.add_document("VIEW", "ZV")
    fields = rows(
        OBJPOS=["0002", "0001"], VIEWFIELD="BA", TABNAME="TT", FIELDNAME="YX", KEYFLAG=["", "X"]
    )
    sim.on("POST", "*/freestyle").status(200, fields)
    assert (await read("VIEW", "ZV"))["fields"][0] == {
        "name": "A",
        "table": "T",
        "field": "X",
        "key": True,
    }


async def test_ui5_files(sim, read, call):
    files = {"index.html": "<!DOCTYPE html><html>ü</html>", "img/a b.png": b"\x89PNG"}
    sim.add_ui5_application("/ACME/APP", files, "Orders")
    assert (await read("BSP"))["applications"] == [{"name": "/ACME/APP", "description": "Orders"}]
    assert (await read("BSP", "Z*"))["total"] == 0
    assert (await read("BSP", "/acme/app"))[0] == {"path": "img", "isFolder": True}
    for path, said in {
        "/index.html": "ü</html>",
        "img/a b.png": "4 bytes",
        "../x": "leaves",
    }.items():
        assert said in (await call("SAPRead", type="BSP", name="/ACME/APP", include=path)).text


async def test_api_state(sim, read):
    assert (await read("API_STATE", "ZORDERS", objectType="TABL"))["usableInCloud"] is False
    sim.set_api_state("CLAS", "/ACME/CL_X", "RELEASED")
    assert (await read("API_STATE", "/ACME/CL_X"))["usableInCloud"] is True
    sim.set_api_state("CLAS", "/ACME/CL_X", "DEPRECATED", successor="CL_Y")
    found = await read("API_STATE", "/ACME/CL_X")
    assert (found["usableInCloud"], found["contracts"][0]["successors"]) == (False, ["CL_Y"])


async def test_text_elements(sim, read):
    sim.set_text_elements("PROG", "ZORDER_REPORT", "P_ID=Customer", "selections")
    found = await read("TEXT_ELEMENTS", "ZORDER_REPORT")
    assert found["symbols"] == [{"key": "001", "text": "Orders", "maxLength": 20}]
    assert found["selections"] == [{"key": "P_ID", "text": "Customer"}]
    assert (await read("TEXT_ELEMENTS", "ZCL_ORDER"))["symbols"] == []


async def test_the_system_and_its_drafts(sim, read):
    assert (await read("SYSTEM")).items() >= {"systemId": "DEV", "kernel": "916"}.items()
    assert (await read("COMPONENTS"))[0]["name"] == "SAP_BASIS"
    sim.as_user(sim.user).edit("CLAS", "ZCL_SHOP_PRICING", "* draft", activate=False)
    [draft] = (await read("INACTIVE_OBJECTS"))["objects"]
    assert (draft["type"], draft["parentTransport"]) == ("CLAS/OC", "DEVK900001")


@ON_750
async def test_what_an_old_release_lacks_is_said(sap, read, call):
    assert (await read("DTEL", "ZORDER_STATE"))["shortLabel"] == "Status"
    assert (await read("MSAG", "ZORDER_MSG"))["messages"][1]["longText"]
    assert "DOMA/DD" in (await read("SYSTEM"))["missingTypes"]
    assert await sap.documents.documentation("ZI_ORDER") is None
    for kind, name in {"DOMA": "ZORDER_STATUS", "TEXT_ELEMENTS": "ZORDER_REPORT"}.items():
        reply = await call("SAPRead", type=kind, name=name)
        assert (reply.ok, "release lacks" in reply.text) == (False, True)


def test_only_given_fields_are_passed_on():
    given = {"length": "4", "shortlabel": " ", "lowercase": False, "messages": '[{"number": 1}]'}
    assert build(DocumentFields, given, "x").fields == {
        "length": 4,
        "lowercase": False,
        "messages": [{"number": "1"}],
    }


async def test_fields_are_written_over_what_a_colleague_changed_since_the_read(sim, read, call):
    await read("DTEL", "ZORDER_STATE")
    sim.as_user("ANNA").edit_document("DTEL", "ZORDER_STATE", search_help="ZSH")
    reply = await call(
        "SAPWrite",
        action="update",
        type="DTEL",
        name="ZORDER_STATE",
        shortLabel="New",
        overwrite=True,
    )
    assert reply.ok, reply.text
    found = await read("DTEL", "ZORDER_STATE", version="auto")
    assert (found["shortLabel"], found["searchHelp"]) == ("New", "ZSH")
