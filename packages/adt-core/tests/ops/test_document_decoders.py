"""The readers of documents, revisions and states, on what real systems sent."""

import json

import pytest
from attrs import astuple

from adt_core.errors import InvalidInput, NotFound
from adt_core.objects.refs import ObjectRef
from adt_core.ops import filestore, revisions, states, system
from adt_core.ops.documents import models, reads, text_elements
from adt_core.wire import xml
from adt_core.wire.http import Response


@pytest.fixture
def reply(captures):
    def load(name):
        raw = (captures / name).read_bytes()
        return Response(200, {}, json.loads(raw)["body"] if name.startswith("probe/") else raw)

    return load


@pytest.fixture
def root(reply):
    return lambda name: xml.parse(reply(name).body)


def test_domains(root):
    company = models.domain(root("ddic/domain-bukrs.xml"))
    assert (company.name, company.package, company.description) == ("BUKRS", "BF", "Company code")
    assert (company.data_type, company.length, company.value_table) == ("CHAR", 4, "T001")
    values = models.domain(root("ddic/domain-fixed-values.xml")).fixed_values
    assert ("".join(value.low for value in values), values[4].description) == ("SEWIA", "Abort")
    for release in ("abap-816", "s4-758"):
        client = models.domain(root(f"probe/{release}/ddic_domains_MANDT.json"))
        assert (client.data_type, client.output_length, client.value_table) == ("CLNT", 3, "T000")


def test_data_elements(root):
    found = models.data_element(root("ddic/data-element-bukrs.xml"))
    assert astuple(found)[7:] == (
        *("domain", "BUKRS", "CHAR", 4, 0, "CoCd", "Company Code", "Company Code", "CoCd"),
        *("C_T001", "BUKRS", "BUK", "COMP_CODE", True),
    )
    for release in ("abap-816", "s4-758", "nw-750-sp02", "ecc-750-sp31"):
        found = models.data_element(root(f"probe/{release}/ddic_dataelements_MANDT.json"))
        assert (found.type_name, found.data_type, found.length) == ("MANDT", "CLNT", 3)


def test_table_type(root):
    found = models.table_type(root("ddic/table-type-stringtab.xml"))
    assert (found.row_type, found.row_type_kind) == ("STRING", "predefinedAbapType")
    assert (found.access_type, found.key_kind, found.length) == ("standard", "nonUnique", None)


def test_message_class(root):
    document = root("probe/nw-750-sp02/messageclass_00.json")
    found = models.message_class(document)
    assert found.messages[:2] == (
        models.MessageText("000", "", documented=False),
        models.MessageText("001", "&1&2&3&4&5&6&7&8", documented=True),
    )
    long_texts = reads.long_texts(ObjectRef("MSAG", "00"), document)
    assert len(long_texts) == sum(message.documented for message in found.messages) > 100
    target = "/sap/bc/adt/messageclass/00/messages/002/longtext?language=E"
    assert long_texts["002"].request.target == target


def test_a_long_text_is_its_words():
    page = "<html><head><title>T</title></head><h3>Cause</h3><p>a &amp;\n <b>b</b><br>c</html>"
    assert reads.decode_page(Response(200, {}, page)) == "Cause\na & b\nc"


def test_service_binding(root):
    found = models.service_binding(root("objects/service-binding-v4.xml"))
    assert astuple(found)[7:13] == ("ODATA", "V4", "UI", True, True, "C1")
    name = "/DMO/UI_TRAVEL_D_D"
    assert found.services == (models.BoundService(name, "0001", name, "NOT_RELEASED"),)


def test_authorization_fields(root):
    found = models.authorization_field(root("objects/authorization-field.xml"))
    assert astuple(found)[7:11] == ("BUKRS", "T001", "BUKRS", 4)
    for release in ("abap-816", "s4-758"):
        found = models.authorization_field(root(f"probe/{release}/aps_iam_auth_ACTVT.json"))
        assert (found.roll_name, found.check_table, found.has_draft) == (
            "ACTIV_AUTH",
            "TACT",
            False,
        )


def test_enhancement(root):
    found = models.enhancement(root("objects/enhancement-implementation.xml"))
    assert found.technology == "BADI_IMPL"
    assert found.referenced_objects == (models.NamedObject("ENHS/XSB", "BCF_REMOTE_TCD"),)
    assert [astuple(each)[2:] for each in found.badi_implementations] == [
        ("CL_SFW_TCD", "BCF_TCD_REMOTE_BADI", "BCF_REMOTE_TCD", True, False, False, False),
        ("CL_SFW_TCD_B", "BCF_TCD_REMOTE_BADI", "", False, True, False, False),
    ]


def test_views_and_transactions(reply):
    op = reads.classic_object("TRAN/T", "/NS/X")
    assert op.request.path.endswith("/trant/object_name/%2FNS%2FX")
    head = models.header(op.finish(reply("objects/transaction.xml")))
    assert (head["name"], head["description"], head["package"]) == ("SE38", "ABAP Editor", "SEDT")
    for release in ("abap-816", "s4-758", "nw-750-sp02"):
        name = f"probe/{release}/vit_wb_object_type_viewdv_object_name_V_USR_NAME.json"
        head = models.header(op.finish(reply(name)))
        assert (head["name"], head["package"]) == ("V_USR_NAME", "SUSR")
    with pytest.raises(NotFound):
        op.finish(Response(200, {}, f'<c:mainObject xmlns:c="{xml.SAP}adt/core" c:name="X"/>'))


def test_states(reply):
    state = states.decode_api_state(reply("objects/api-release-unreleased.xml"))
    assert (state.name, state.type, state.usable_in_cloud) == ("ZCL_ARC1_APIFIX", "CLAS/OC", False)
    assert [(each.contract, each.state, each.successors) for each in state.contracts] == [
        ("C1", "NOT_RELEASED", ()),
        ("C4", "NOT_RELEASED", ()),
    ]
    toggle = states.decode_toggle(reply("objects/feature-toggle-states.json"))
    assert astuple(toggle)[:3] == ("SFW_SWITCH_TOGGLE", "off", "undefined")
    assert toggle.states[1] == states.ToggleState("001", "off", "SAP SE")


def test_file_store(reply):
    found = filestore.decode_applications(reply("bsp/app-list.xml"))
    assert (len(found), found[0]) == (3, filestore.Application("ZAPP_BOOKING", "Manage Bookings"))
    entries = filestore.decode_folder("ZAPP_BOOKING", reply("bsp/folder-listing.xml"))
    assert list(map(astuple, entries))[1:3] == [("manifest.json", False), ("i18n", True)]


def test_components(reply):
    basis = system.decode_components(reply("system/components.xml"))[0]
    assert astuple(basis) == ("SAP_BASIS", "753", "SAPKB75308", "0099", "SAP Basis Component")


def test_text_elements():
    body = "@MaxLength:20\r\n001=a=b\r\n\r\n@DDICReference\r\nP_BUKRS =.\r\nP_X=\r\n"
    assert list(map(astuple, text_elements.parse_elements(body))) == [
        ("001", "a=b", 20, None),
        ("P_BUKRS", ".", None, True),
        ("P_X", "", None, None),
    ]


def test_revisions(reply):
    found = revisions.decode_feed(reply("revisions/class-include-5-versions.xml"))
    assert [each.id for each in found] == ["00000", "00004", "00003", "00002", "00001"]
    assert astuple(found[1])[1:5] == (
        *("DEVELOPER", "2018-02-05T08:16:49Z", "sum required notes", "A4HK900021"),
    )
    assert astuple(found[4])[1:5] == ("", "", "", "")
    assert [revisions.content(each.uri).request.path for each in found] == [x.uri for x in found]


@pytest.mark.parametrize(
    "place",
    [
        "oo/classes/%2facme%2fcl_x/includes/main",
        "functions/groups/zg/fmodules/z_f/source/main",
        "functions/groups/zg/includes/lzgtop/source/main",
        "programs/includes/ztop/source/main",
        "ddic/ddl/sources/zi_x",
    ],
)
def test_a_version_uri_is_read(place):
    uri = f"/sap/bc/adt/{place}/versions/20260410185851/00001/content"
    assert revisions.content(uri).request.target == uri


@pytest.mark.parametrize(
    "uri",
    [
        "/sap/bc/adt/oo/classes/zcl_x/source/main",
        "/sap/bc/adt/navigation/indexupdate/versions/1/00000/content",
        "/sap/bc/adt/oo/classes/zcl_x/../../../debugger/actions/versions/1/00000/content",
        "/sap/bc/adt/oo/classes/%2e%2e/versions/1/00000/content",
        "/sap/bc/adt/oo/classes/zcl_x/versions/1/00000/content?_action=LOCK",
        "/sap/bc/adt/oo/classes/zcl_x?x=/versions/1/00000/content",
        "https://other.invalid/sap/bc/adt/oo/classes/zcl_x/versions/1/00000/content",
    ],
)
def test_no_other_uri_is(uri):
    with pytest.raises(InvalidInput, match="not the URI of a version"):
        revisions.content(uri)
