"""Documents as editable texts, on what real systems sent."""

import base64
import json
from xml.etree import ElementTree as ET

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adt_core.errors import InvalidInput, NotFound, UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents import change, create_content, editable_text, write_document
from adt_core.ops.locks import Lock

RECORDED = {
    "ddic/domain-bukrs.xml": "DOMA",
    "ddic/domain-fixed-values.xml": "DOMA",
    "probe/abap-816/ddic_domains_MANDT.json": "DOMA",
    "probe/s4-758/ddic_domains_MANDT.json": "DOMA",
    "ddic/data-element-bukrs.xml": "DTEL",
    "probe/abap-816/ddic_dataelements_MANDT.json": "DTEL",
    "probe/s4-758/ddic_dataelements_MANDT.json": "DTEL",
    "probe/nw-750-sp02/ddic_dataelements_MANDT.json": "DTEL",
    "probe/ecc-750-sp31/ddic_dataelements_MANDT.json": "DTEL",
    "ddic/table-type-stringtab.xml": "TTYP",
    "probe/nw-750-sp02/messageclass_00.json": "MSAG",
    "objects/service-binding-v4.xml": "SRVB",
}
CHANGES = {
    "DOMA": {
        "dataType": "char",
        "length": 7,
        "valueTable": "t002",
        "fixedValues": [{"low": "<", "description": "&"}],
    },
    "DTEL": {"dataType": "dec", "length": 9, "decimals": 2, "longLabel": 'Größe "数量"'},
    "TTYP": {"rowType": "bapiret2", "accessType": "hashed", "keyComponents": ["type", "id"]},
    "MSAG": {"messages": [{"number": 1, "delete": True}, {"number": "999", "shortText": "<&1>"}]},
    "SRVB": {"serviceDefinition": "zother", "version": "2", "category": "web api"},
}
MC = "{http://www.sap.com/adt/MessageClass}"


@pytest.fixture
def recorded(captures):
    def load(name):
        raw = (captures / name).read_bytes()
        body = json.loads(raw)["body"].encode() if name.endswith(".json") else raw
        return ObjectRef(RECORDED[name], "ZX"), body

    return load


def put(ref, body, fields):
    text = change(ref, editable_text(ref, body), fields)
    return text, write_document(Lock(ref, "H"), body, text, None, "EN").request.body


def new(type, **fields):
    return json.loads(change(ObjectRef(type, "ZX"), "", fields))


def edited(type, first, **fields):
    ref = ObjectRef(type, "ZX")
    return json.loads(change(ref, change(ref, "", first), fields))


@pytest.mark.parametrize("name", RECORDED)
def test_no_change_sends_the_document_back_as_it_came(recorded, name):
    ref, body = recorded(name)
    text, sent = put(ref, body, {})
    assert text == editable_text(ref, body)
    assert ET.canonicalize(sent) == ET.canonicalize(body)


@pytest.mark.parametrize("name", RECORDED)
def test_a_change_reads_back_as_announced_and_can_be_undone(recorded, name):
    ref, body = recorded(name)
    before = editable_text(ref, body)
    text, sent = put(ref, body, CHANGES[ref.type.name] | {"description": "A & B "})
    assert editable_text(ref, sent) == text != before
    undone = write_document(Lock(ref, "H"), sent, before, None, "EN").request.body
    assert editable_text(ref, undone) == before


def test_one_label_changes_one_element(recorded):
    ref, body = recorded("ddic/data-element-bukrs.xml")
    _, sent = put(ref, body, {"mediumLabel": "Firm"})
    expected = body.replace(b"mediumFieldLabel>Company Code", b"mediumFieldLabel>Firm")
    assert ET.canonicalize(sent) == ET.canonicalize(expected)
    assert b"<dtel:shortFieldLength>10<" in put(ref, body, {"shortLabel": "Company"})[1]


@pytest.mark.parametrize("name", ["ddic/domain-bukrs.xml", "ddic/data-element-bukrs.xml"])
def test_the_create_has_the_recorded_elements_in_their_order(recorded, name):
    ref, body = recorded(name)
    [content] = create_content(ref, editable_text(ref, body))
    ours, theirs = ET.fromstring(content.markup), ET.fromstring(body)[-1]
    assert [(x.tag, x.attrib) for x in ours.iter()] == [(x.tag, x.attrib) for x in theirs.iter()]


def test_a_removed_message_is_named_last_and_the_language_is_stated(recorded):
    ref, body = recorded("probe/nw-750-sp02/messageclass_00.json")
    text = change(ref, editable_text(ref, body), CHANGES["MSAG"])
    op = write_document(Lock(ref, "H"), body, text, "DEVK900001", "DE")
    root = ET.fromstring(op.request.body)
    assert (root[-1].tag, root[-1].get(f"{MC}msgno")) == (f"{MC}deletedmessages", "001")
    assert "001" not in [node.get(f"{MC}msgno") for node in root.findall(f"{MC}messages")]
    assert root.get("{http://www.sap.com/adt/core}language") == "DE"
    assert op.request.target == "/sap/bc/adt/messageclass/zx?lockHandle=H&corrNr=DEVK900001"


@pytest.mark.parametrize(
    ("type", "fields", "expected"),
    [
        ("DOMA", {"dataType": "dats"}, {"length": 8, "outputLength": 10, "description": "ZX"}),
        ("DOMA", {"dataType": "STRG"}, {"dataType": "STRING", "length": 0}),
        ("DOMA", {"dataType": "DEC", "length": 13, "decimals": 3}, {"outputLength": 17}),
        ("DOMA", {"dataType": "INT4", "shortLabel": "", "changeDocument": False}, {"length": 10}),
        ("DTEL", {"domainName": "zd", "dataType": "CHAR"}, {"typeKind": "domain", "dataType": ""}),
        ("DTEL", {"dataType": "tims"}, {"typeKind": "predefinedAbapType", "length": 6}),
        ("DTEL", {"typeKind": "predefinedAbapType", "typeName": "int4"}, {"dataType": "INT4"}),
        ("TTYP", {"rowType": "i"}, {"rowType": "INT4", "rowTypeKind": "predefinedAbapType"}),
        ("TTYP", {"rowType": "lang", "rowTypeKind": "structure"}, {"length": 0}),
        ("TTYP", {"rowType": "zs", "accessType": "hashed"}, {"keyKind": "unique"}),
        ("SRVB", {"serviceDefinition": "zs"}, {"odataVersion": "V2", "category": "0"}),
        (
            "SRVB",
            {"serviceDefinition": "zs", "bindingType": "OData V4 - Web API"},
            {"bindingType": "ODATA", "odataVersion": "V4", "category": "1"},
        ),
        ("SKTD", {"refObjectType": "cds", "source": "\ufeffa\r\nb\r\n"}, {"source": ["a", "b"]}),
    ],
)
def test_defaults_and_spellings(type, fields, expected):
    assert new(type, **fields).items() >= expected.items()


def test_what_is_not_mentioned_survives():
    first = {
        "dataType": "CHAR",
        "length": 2,
        "conversionExit": "alpha",
        "fixedValues": [{"low": "A", "description": "Kept"}],
    }
    longer = edited("DOMA", first, length=4, fixedValues=[{"low": "A"}, {"low": "B"}])
    assert (longer["outputLength"], longer["conversionExit"]) == (4, "ALPHA")
    assert [value["description"] for value in longer["fixedValues"]] == ["Kept", ""]
    assert edited("DOMA", first | {"outputLength": 9}, length=4)["outputLength"] == 9
    cleared = edited("DOMA", first, clear=["conversionExit", "fixedValues"])
    assert (cleared["conversionExit"], cleared["fixedValues"], cleared["length"]) == ("", [], 2)


@pytest.mark.parametrize(
    ("type", "fields", "cause"),
    [
        ("DOMA", {}, "needs dataType"),
        ("DOMA", {"dataType": "CHAR"}, "needs a length"),
        ("DOMA", {"dataType": "VARCHAR"}, "must be one of"),
        ("DOMA", {"dataType": "DATS", "length": 10}, "always has the length 8"),
        ("DOMA", {"dataType": "DEC", "length": 2, "decimals": 3}, "do not fit"),
        ("DOMA", {"dataType": "INT4", "decimals": 3}, "has no decimals"),
        ("DOMA", {"dataType": "CHAR", "length": -1}, "must be a number"),
        ("DOMA", {"dataType": "LANG", "shortLabel": "x"}, "no field 'shortLabel'"),
        ("DOMA", {"dataType": "LANG", "clear": ["nothing"]}, "no field 'nothing'"),
        ("DOMA", {"dataType": "CHAR", "length": 1, "fixedValues": [{"low": "AB"}]}, "not fit"),
        ("DOMA", {"dataType": "LANG", "fixedValues": [{"low": "A"}] * 2}, "twice"),
        ("DTEL", {}, "needs typeName"),
        ("DTEL", {"typeName": "Z D"}, "typeName: 'Z D' is not"),
        ("DTEL", {"typeName": "ZD", "shortLabel": "x" * 11}, "limit is 10"),
        ("DTEL", {"typeName": "ZD", "longLabel": "a\nb"}, "one line"),
        ("TTYP", {"rowType": "ZS", "keyKind": "unique"}, "always nonUnique"),
        ("TTYP", {"rowType": "ZS", "rowTypeKind": "builtin"}, "rowType must be one of"),
        ("MSAG", {"messages": [{"number": "1", "shortText": "x" * 74}]}, "limit is 73"),
        ("MSAG", {"messages": [{"number": "1000", "shortText": "x"}]}, "0 to 999"),
        ("MSAG", {"messages": [{"number": "1", "shortText": "x", "longText": "y"}]}, "longText"),
        ("MSAG", {"messages": [{"number": "1", "delete": True}]}, "no message 001"),
        ("MSAG", {"messages": [{"number": "1"}]}, "needs shortText"),
        ("SRVB", {}, "needs serviceDefinition"),
        ("SRVB", {"serviceDefinition": "Z", "bindingType": "V4", "odataVersion": "V2"}, "contra"),
        ("SKTD", {"refObjectType": "CLAS"}, "cannot have"),
        ("AUTH", {}, "no fields"),
    ],
)
def test_bad_input_names_its_cause(type, fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        new(type, **fields)


def test_a_length_that_would_be_lost_is_refused():
    with pytest.raises(InvalidInput, match="takes its data type and length from ZD"):
        edited("DTEL", {"typeName": "ZD"}, length=20)


def test_nothing_is_built_on_a_damaged_text_or_document():
    ref = ObjectRef("DOMA", "ZX")
    with pytest.raises(InvalidInput, match="not valid JSON"):
        change(ref, '{"length": 1,}', {})
    with pytest.raises(NotFound):
        write_document(Lock(ref, "H"), b"", "{}", None, "EN")
    with pytest.raises(UnexpectedReply):
        editable_text(ref, b"<other/>")


def documentation(**texts):
    elements = "".join(
        f"<k:element><k:id>{node}</k:id><k:text>{base64.encodebytes(text.encode()).decode()}"
        '</k:text><k:shortText k:text="QQ=="/></k:element>'
        for node, text in texts.items()
    )
    return (
        '<k:docu xmlns:k="http://www.sap.com/wbobj/texts/sktd"'
        ' xmlns:c="http://www.sap.com/adt/core" c:language="EN">'
        f'<k:refObject c:type="BDEF/BDO"/>{elements}</k:docu>'
    ).encode()


def test_each_node_of_a_documentation_keeps_its_own_text():
    ref, body = ObjectRef("SKTD", "ZX"), documentation(create="Makes one.", ZX="# Own", delete="")
    assert json.loads(editable_text(ref, body))["source"] == [
        *("# Own", "", "<!-- node: create -->", "Makes one.")
    ]
    for source, expected in {
        "New": documentation(create="Makes one.", ZX="New", delete=""),
        "<!-- node: create -->\n<!-- node: delete -->\nGone.": documentation(
            create="", ZX="# Own", delete="Gone."
        ),
    }.items():
        text, sent = put(ref, body, {"source": source})
        assert text == editable_text(ref, sent) == editable_text(ref, expected)
        assert sent.count(b'k:text="QQ=="') == 3
    with pytest.raises(InvalidInput, match="Its nodes: create, delete"):
        put(ref, body, {"source": "<!-- node: update -->\nx"})


@settings(max_examples=60)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_any_markdown_reads_back_as_announced(source):
    ref = ObjectRef("SKTD", "ZX")
    text, sent = put(ref, documentation(ZX="old", field="Stays"), {"source": source})
    assert editable_text(ref, sent) == text
    assert json.loads(text)["source"][-1] == "Stays"
