"""Metadata, rows, errors and logs of OData services, on what SAP systems have sent."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree as ET

import pytest

from adt_core.objects.refs import ObjectRef
from adt_core.ops import bindings, data, gateway_log, sql_analysis
from adt_core.ops.odata import calls
from adt_core.ops.odata.metadata import decode_model
from adt_core.wire.http import Response


@pytest.fixture
def sap_metadata():
    """The documents of ABAP services among the tests of SAP's open-ux-tools, each one once."""
    if not (folder := os.environ.get("ADT_UX_TOOLS")):
        pytest.skip("Needs a checkout of SAP/open-ux-tools in ADT_UX_TOOLS.")
    bodies = {path.read_bytes(): path for path in sorted(Path(folder).glob("packages/**/*.xml"))}
    marks = (b"sap:content-version", b'Namespace="com.sap.gateway.')
    return {p: x for x, p in bodies.items() if b"<EntitySet " in x and any(m in x for m in marks)}


def test_metadata_against_an_independent_count(sap_metadata):
    versions = set()
    for path, body in sap_metadata.items():
        root, model = ET.fromstring(body.strip()), decode_model("", body)
        versions.add(model.version)
        kinds = {x.get("Name"): x for x in root.findall(".//{*}EntityType")}
        for node in root.findall(".//{*}EntitySet"):
            kind = kinds[node.get("EntityType").rpartition(".")[2]]
            found = model.entity_set(node.get("Name"))
            for tag, decoded in (
                ("Key/{*}PropertyRef", found.keys),
                ("Property", [x.name for x in found.properties]),
                ("NavigationProperty", [x.name for x in found.navigations]),
            ):
                assert [x.get("Name") for x in kind.findall("{*}" + tag)] == list(decoded), path
            bound = {
                x.get("Path"): x.get("Target") for x in node.findall("{*}NavigationPropertyBinding")
            }
            assert all(bound.get(x.name, x.target) == x.target for x in found.navigations), path
        operations = (*model.operations, *(x for y in model.entity_sets for x in y.operations))
        tags = ("Action", "Function") if model.version == "V4" else ("FunctionImport",)
        declared = {x.get("Name") for tag in tags for x in root.findall(".//{*}" + tag)}
        assert {x.name for x in operations} == declared, path
    assert versions == {"V2", "V4"}


def test_what_a_set_contains_or_inherits():
    body = b"""<Edmx Version="4.0"><DataServices><Schema Namespace="a.b" Alias="s">
    <EntityType Name="Base"><Key><PropertyRef Name="Day"/></Key></EntityType>
    <EntityType Name="P" BaseType="s.Base">
      <NavigationProperty Name="Set" Type="Collection(s.Row)" ContainsTarget="true"/></EntityType>
    <EntityType Name="Row"><NavigationProperty Name="Up" Type="s.P"/></EntityType>
    <EntityContainer Name="C"><EntitySet Name="Sales" EntityType="a.b.P">
      <NavigationPropertyBinding Path="Set/Up" Target="a.b.C/Sales"/></EntitySet></EntityContainer>
    </Schema></DataServices></Edmx>"""
    outer, inner = decode_model("", body).entity_sets
    assert (outer.keys, outer.navigations[0].target) == (("Day",), inner.name)
    assert (inner.name, inner.navigations[0].target) == ("Sales/Set", "Sales")


def test_recorded_rows(captures):
    body = (captures / "flp/catalogs.json").read_bytes()
    page = calls.decode_rows(Response(200, body=body), is_v4=False)
    assert [x["id"] for x in page.rows] == [x["id"] for x in json.loads(body)["d"]["results"]]
    assert "__metadata" not in str(page.rows)


def test_the_recorded_time_of_a_statement(captures):
    body = (captures / "datapreview/freestyle-count.xml").read_bytes()
    recorded = float(ET.fromstring(body).findtext("{*}queryExecutionTime"))
    assert data.decode_table(Response(200, body=body)).milliseconds == recorded > 0


def test_a_recorded_error(captures):
    recorded = json.loads((captures / "bsp/deploy-safe-mode-error.json").read_bytes())
    error = calls.decode_error(recorded, 400)
    assert error.text.startswith("Test run indicated an error")
    assert error.properties["transactionid"] == recorded["innererror"]["transactionid"]


def test_switching_changes_nothing_else_in_the_recorded_state(captures):
    body = (captures / "traces/st05-state.xml").read_bytes()
    sent = sql_analysis.switch_trace(body, ["saphost001_A4H_00"], "A<B").request.body
    expected = body.replace(b"sqlOn>false", b"sqlOn>true").replace(
        b"<ts:traceUser/>", b"<ts:traceUser>A&lt;B</ts:traceUser>"
    )
    assert ET.canonicalize(sent) == ET.canonicalize(expected)


def test_the_preview_link(captures):
    ref = ObjectRef("SRVB", "/DMO/UI_TRAVEL_D_D_O4")
    body = (captures / "objects/service-binding-v4.xml").read_bytes()
    reply = b"""<serviceGroup published="true"><services serviceUrl="/p/"><serviceInformation>
    <collection name="Help"/><collection name="Trip" isRoot="true">
    <navigation name="_A" target="A"/><navigation name="_B" target="B"/>
    </collection></serviceInformation></services></serviceGroup>"""
    binding = bindings.decode_binding(ref, Response(200, body=body))
    state = bindings.decode_published(binding, Response(200, body=reply))
    fields = "".join(chr(ord(x) - 20) for x in unquote(state.preview.split("/")[-2]))
    assert fields == f"/p/##Trip##_A@@_B##A@@B##/DMO/UI_TRAVEL_D_D##0001##{ref.name}"


def test_the_stack_and_extract_that_sap_also_writes_for_dumps(captures):
    feed = ET.parse(captures / "dumps/feed-750.xml")
    page = gateway_log.decode_page(feed.findall(".//{*}summary")[-1].text)
    [frame] = page.frames
    assert (frame.program, frame.uri[-8:]) == ("ZARC1_E2E_DUMP", "#start=8")
    assert re.search(r"^ +7\|.*\n>>>>>\|", page.extract, re.MULTILINE)


def test_a_page_of_another_shape_keeps_its_text():
    assert gateway_log.decode_page("<p>New &amp; other</p>").unread == "New & other"


def test_an_entry_without_a_transaction_id_is_found_by_its_time():
    entry = """<entry><id>FrontendError/AB</id><title>Frontend Error: a: b</title>
    <updated>2026-01-02T03:04:05Z</updated><author><name>ANNA (Anna)</name></author></entry>"""
    [found] = entries = gateway_log.decode_feed(Response(200, body=f"<feed>{entry}</feed>"))
    assert (found.type, found.short_text, found.user) == ("Frontend Error", "a: b", "ANNA")
    assert gateway_log.of_request(entries, "CD", "20260102030405.123") == entries
    assert gateway_log.of_request(entries, "CD", "20260102030406") == []
