"""Metadata, publishing and the newer object types, on bodies that real SAP systems sent."""

import json

import pytest

from adt_core import ObjectRef, Response, errors
from adt_core.abap import json_source
from adt_core.objects import types
from adt_core.ops import bindings, checks, metadata, server_driven
from adt_core.ops.documents import models
from adt_core.ops.source import StoredText, read_text
from adt_core.wire import faults, xml


@pytest.fixture
def reply(captures):
    return lambda name, status=200: Response(status, {}, (captures / name).read_bytes())


def info(reply, name):
    return metadata.decode_info(ObjectRef("PROG", "ZANY"), reply(f"objects/{name}.xml"))


def test_a_cds_view(reply):
    view = info(reply, "cds-view")
    assert (view.package, view.is_active, view.language) == ("SACM_COMMON", True, "EN")
    assert view.description == "View of user-table: USR02, used by ACM"
    assert (view.changed_at, view.changed_by) == ("2022-10-28T12:19:39Z", "SAP")


def test_a_function_group(reply):
    group = info(reply, "function-group")
    assert (group.fixed_point_arithmetic, group.is_active, group.drafts) == (True, True, {})
    assert group.description == "Aunit Test Class Generation Wizard"
    assert (group.created_at, group.responsible) == ("2009-05-28T00:00:00Z", "SAP")


@pytest.mark.parametrize(
    ("name", "package", "kind"),
    [("function-module", "SEOK", "normal"), ("function-module-rfc", "SRCX", "rfc")],
)
def test_a_function_module_has_the_package_of_its_group(reply, name, package, kind):
    module = info(reply, name)
    assert (module.package, module.processing_type, module.is_active) == (package, kind, True)
    assert (module.changed_by, module.created_by) == ("SAP", "")


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("objects/function-group.xml", types.FUNCTION_GROUP),
        ("objects/function-module.xml", types.FUNCTION),
        ("objects/class.xml", types.CLASS),
        ("objects/interface.xml", types.INTERFACE),
        ("ddic/table-type-stringtab.xml", types.TABLE_TYPE),
    ],
)
def test_the_type_table_agrees_with_sap(reply, name, row):
    root = xml.parse(reply(name).body, row.root)
    assert root["adtcore:type"] == row.code
    assert root["adtcore:descriptionTextLimit"] == str(row.max_description)


@pytest.mark.parametrize("name", ["cds-view", "function-group", "function-module", "class"])
def test_the_tag_of_a_source_tells_whether_it_may_be_a_draft(reply, name):
    root = xml.parse(reply(f"objects/{name}.xml").body)
    for part in root.children("include") or [root]:
        tag = next(
            link["etag"] for link in part.children("link") if link["rel"].endswith("/source")
        )
        assert tag
        assert StoredText("", tag).may_be_draft != metadata.is_active(part)


def test_a_refused_publication(reply):
    verdict = bindings.decode_job(reply("objects/publish-refused.xml"))
    assert verdict.failure().message == (
        "Local Publish of ZARC1_PUBLISH failed"
        " Inbound service ZARC1_PUBLISH_0001_G4BA does not exist"
    )


def test_the_details_of_a_binding_are_asked_for_by_its_own_names(reply):
    ref = ObjectRef("SRVB", "/DMO/UI_TRAVEL_D_D_O4")
    binding = bindings.decode_binding(ref, reply("objects/service-binding-v4.xml"))
    request = bindings.read_published(binding).request
    assert request.path == "/sap/bc/adt/businessservices/odatav4/%2FDMO%2FUI_TRAVEL_D_D_O4"
    assert dict(request.query) == {
        "servicename": "/DMO/UI_TRAVEL_D_D",
        "serviceversion": "0001",
        "srvdname": "/DMO/UI_TRAVEL_D_D",
    }


def test_a_refused_activation_request(reply):
    with pytest.raises(errors.SapError, match="Check of condition failed") as caught:
        faults.raise_for_fault(reply("activation/invalid-request.xml", 400))
    assert (caught.value.type, caught.value.leaves_doubt) == ("ExceptionInvalidData", False)


def test_a_clean_check_of_two_objects(reply):
    assert checks.decode_check(reply("checks/two-objects-clean.xml")) == checks.CheckReport()


def test_a_source_plug_in(reply):
    found = models.enhancement(xml.parse(reply("objects/enhancement-source-plugin.xml").body))
    assert (found.technology, found.package) == ("HOOK_IMPL", "SEU_TEST")
    assert [(each.type, each.name) for each in found.referenced_objects] == [
        ("CLAS/OC", "CL_SPOT_ENH_TEMPLATE_001"),
        ("ENHS/XS", "SEU_TEST_CLASS_SPOT_0000001"),
    ]


def test_server_driven_objects(reply):
    ref = ObjectRef("DESD", "DEMO_CDS_LOGICL_EXTERNL_SCHEMA")
    schema = server_driven.header(xml.parse(reply("objects/server-driven-desd.xml").body))
    assert (schema.type, schema.version) == ("DESD/TYP", "active")
    text = (
        read_text(ref, "main", "active")
        .finish(reply("objects/server-driven-desd-source.json"))
        .text
    )
    assert json_source.laid_out(text) == text
    assert json.loads(text)["header"]["description"] == schema.description
    event = server_driven.header(xml.parse(reply("objects/server-driven-evtb.xml").body))
    assert (event.name, event.type) == ("S_BUSINESSPARTNER_CHANGE", "EVTB/EVB")


def test_a_table(reply):
    table = info(reply, "table")
    assert (table.package, table.description, table.is_active) == ("STRM_T000", "Clients", True)
    assert (table.changed_at, table.changed_by) == ("2018-05-28T11:14:26Z", "SAP")


def test_metadata_without_a_version_counts_as_active(reply):
    found = info(reply, "transaction-server-driven")
    assert (found.package, found.description, found.is_active) == ("$TMP", "abapgit", True)
    assert (found.language_version, found.created_by) == ("standard", "DEVELOPER")
