"""abapGit's XML, to and from ADT's texts. SAP is not asked."""

import json
import random

import pytest

from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.services.sync import _abapgit
from adt_core.services.sync._abapgit import DEFINITION, Subject, TypeFacts, functions, markup

TABLE = """@EndUserText.label : 'It''s <stock> & more'
@AbapCatalog.enhancement.category : #EXTENSIBLE_ANY
@AbapCatalog.tableCategory : #TRANSPARENT
@AbapCatalog.deliveryClass : #A
@AbapCatalog.dataMaintenance : #ALLOWED
define table zstock {

  key client : abap.clnt not null;
  @AbapCatalog.foreignKey.keyType : #KEY
  @AbapCatalog.foreignKey.screenCheck : true
  key plant : zplant not null
    with foreign key [0..*,1] zplants
      where client = zstock.client
        and kind = 'a'
    with value help zplant_help
      where plant = zstock.plant;
  @EndUserText.label : 'Quantity'
  @Semantics.quantity.unitOfMeasure : 'zstock.u'
  amount : abap.quan(13,3);
  u : abap.unit(3);
  stamp : abap.utclong;
  "%admin" : include zadmin;
  include zmore with suffix ab not null;

}"""
REF = ObjectRef("TABL", "ZSTOCK")


def xml_of(ref, texts, files=(None,), **facts):
    return _abapgit.written(
        Subject(ref, types=facts),
        files,
        texts,
        {},
        {"DD09L/TABKAT": "0"} if files == (None,) and ref == REF else {},
    )


def test_a_table_comes_back_from_its_xml():
    [text] = xml_of(REF, {DEFINITION: TABLE}, ZPLANT=TypeFacts(has_fixed_values=True))
    assert _abapgit.read(REF, [text]) == {DEFINITION: TABLE}
    assert _abapgit.not_in_xml(REF, DEFINITION, TABLE) == []
    file = markup.parse(text)
    assert (file["DD02V/CLIDEP"], file["DD02V/DDTEXT"]) == ("X", "It's <stock> & more")
    assert dict(file.at("DD03P_TABLE").children[2].leaves()) == {
        "FIELDNAME": "AMOUNT",
        "ADMINFIELD": "0",
        "INTTYPE": "P",
        "INTLEN": "000007",
        "REFTABLE": "ZSTOCK",
        "REFFIELD": "U",
        "DATATYPE": "QUAN",
        "LENG": "000013",
        "DECIMALS": "000003",
        "MASK": "  QUAN",
        "DDTEXT": "Quantity",
    }
    assert dict(file.at("DD08V_TABLE/DD08V").leaves()) == {
        "FIELDNAME": "PLANT",
        "CHECKTABLE": "ZPLANTS",
        "FRKART": "KEY",
        "CARD": "CN",
        "CARDLEFT": "1",
    }


def test_what_a_table_has_beyond_the_xml_is_named():
    source = "@A.b : 1 define structure zstock { a : zb boxed; include zc extend d : remove x; }"
    assert _abapgit.not_in_xml(REF, DEFINITION, source) == ["@A.B", "boxed at a", "extend d at zc"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_patch_keeps_all_that_it_does_not_know(end):
    [plain] = xml_of(REF, {DEFINITION: TABLE})

    def own(text):
        text = text.replace("<TABKAT>0<", "<TABKAT>4<").replace("&apos;", "'")
        text = text.replace("<FIELDNAME>U</FIELDNAME>", "<FIELDNAME>U</FIELDNAME><!-- é --><X/>")
        return text.replace("</DD09L>", '</DD09L>\n   <DD12V a=">"> <I>1</I></DD12V>').replace(
            "\n", end
        )

    lines = TABLE.split("\n")
    simple = [n for n, line in enumerate(lines) if line.startswith(("  u :", "  stamp", '  "%'))]
    for seed in range(8):
        fields = [lines[n] for n in simple if seed % 2 or "stamp" not in lines[n]]
        fields.append("  extra : abap.int4;")
        random.Random(seed).shuffle(fields)
        changed = {DEFINITION: "\n".join([*lines[: simple[0]], *fields, *lines[simple[-1] + 1 :]])}
        assert xml_of(REF, changed, [own(plain)]) == [own(xml_of(REF, changed)[0])]


def test_a_signature_goes_into_the_xml_and_into_the_comment():
    ref = ObjectRef("FUNC", "Z_F", "ZG")
    source = """FUNCTION z_f
  IMPORTING
    VALUE(a) TYPE c DEFAULT 'x y'
    a_parameter_with_a_long_name TYPE REF TO /acme/if_something_with_a_name OPTIONAL
    c TYPE ANY ##ADT_PARAMETER_UNTYPED
  CHANGING
    d LIKE sy-datum
  TABLES
    t LIKE zline OPTIONAL
  RAISING
    zcx_a.
  WRITE a.
ENDFUNCTION."""
    written = functions.as_abapgit_has_it(source, is_update=False)
    assert max(map(len, written.split("\n"))) == 72
    assert '*"      T STRUCTURE  ZLINE OPTIONAL\n' in written
    assert _abapgit.view(ref, {DEFINITION: written}) == _abapgit.view(ref, {DEFINITION: source})
    own = markup.parse(xml_of(ref, {DEFINITION: source})[0]).at("FUNCTIONS/item")
    assert [dict(row.leaves()) for row in own.at("IMPORT").children][::2] == [
        {"PARAMETER": "A", "DEFAULT": "'x y'", "OPTIONAL": "X", "TYP": "C"},
        {"PARAMETER": "C", "REFERENCE": "X"},
    ]
    assert (own["TABLES/RSTBL/DBSTRUCT"], own["CHANGING/RSCHA/DBFIELD"]) == ("ZLINE", "SY-DATUM")
    assert (own["EXCEPTION/RSEXC/EXCEPTION"], own["EXCEPTION_CLASSES"]) == ("ZCX_A", "X")


def test_a_change_keeps_what_only_sap_has():
    ref = ObjectRef("MSAG", "ZM")
    first = {"number": "001", "shortText": "One", "selfExplanatory": False}
    stored = json.dumps({"description": "M", "messages": [first]})
    messages = [{"number": "001", "shortText": "Uno"}, {"number": "002", "shortText": "Due"}]
    sent = _abapgit.to_send(ref, "main", json.dumps({"messages": messages}), stored)
    assert [each["selfExplanatory"] for each in json.loads(sent)["messages"]] == [False, True]
    assert _abapgit.not_in_xml(ref, "main", stored) == ["selfExplanatory"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<DD01V><LENG>ten</LENG></DD01V>", "<LENG> must be a number, not 'TEN'"),
        ("<DD01V><LOWERCASE>yes</LOWERCASE></DD01V>", "<LOWERCASE> must be one of X, empty"),
        (f"<DD01V><DDTEXT>{'a' * 61}</DDTEXT></DD01V>", "61 characters; the limit is 60"),
        ("<DD01V><LENG>1</LENG><LENG>2</LENG></DD01V>", "<LENG> is given twice"),
        ("<DD04V/>", "lacks <DD01V>"),
        ("<DD01V>", "not XML: mismatched tag: line 1"),
    ],
)
def test_faulty_xml_is_refused_with_its_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        _abapgit.read(ObjectRef("DOMA", "ZD"), [f"<asx:values>{content}</asx:values>"])


def test_a_collective_run_has_saps_code_and_resumable_exceptions_are_named():
    ref = ObjectRef("FUNC", "Z_F", "ZG")
    values = {"description": "F", "processingType": "update", "updateTaskKind": "collectiveRun"}
    [text] = xml_of(ref, {"properties": json.dumps(values)})
    assert markup.parse(text)["FUNCTIONS/item/UPDATE_TASK"] == "5"
    assert _abapgit.not_in_xml(ref, "properties", json.dumps(values)) == []
    source = "FUNCTION z_f RAISING RESUMABLE(zcx_a) zcx_b.\nENDFUNCTION."
    assert _abapgit.not_in_xml(ref, DEFINITION, source) == ["RESUMABLE for ZCX_A"]
