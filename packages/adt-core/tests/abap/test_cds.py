import pytest
from attrs import astuple
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.cds import Association, CdsSource, elements, parse, tokenize

VIEW = """\
@EndUserText.label: 'from zfake { it''s, // no comment }'
@ObjectModel.usageType: { quality: #X, sizes: [ 1, -2 ] }
define root view entity /ACME/I_Order with parameters p_day : abap.dats
  as select from zorders as o // join zline
  inner join ( /acme/item( p : $parameters.p_day ) as i cross join zthird ) on i.id = o.id
  /* association to zblock as _Block */
  composition [0..*] of ZI_Item as _Items -- association to zdash as _Dash
  association of many to exact one I_Currency as Money on Money.code = $projection.Code
  association to parent ZI_Shop as _Shop on _Shop.id = o.shop
{
      @UI.lineItem: [{ position: 10, label: 'a, b' }]
  key o.id as OrderId,
      o.code,
      @Search.fuzziness: 0.7
      cast( o.net/o.count/2 as abap.dec(15,2) ) as Average,
      case when o.net > 0 then 'x,y' else '' end as Sign,
      _Shop._Text[1: lang = 'E'].name as ShopName : localized,
      $session.user as Caller,
      _Items,
      Money @<UI.hidden: true
}"""


def rows(source):
    return [astuple(element) for element in elements(source)]


@pytest.mark.parametrize("source", [VIEW, "\ufeff" + VIEW.replace("\n", "\r\n")])
def test_elements_of_a_view(source):
    assert rows(source) == [
        ("OrderId", "o.id", True, "field"),
        ("code", "o.code", False, "field"),
        ("Average", "cast( o.net/o.count/2 as abap.dec(15,2) )", False, "calculated"),
        ("Sign", "case when o.net > 0 then 'x,y' else '' end", False, "calculated"),
        ("ShopName", "_Shop._Text[1: lang = 'E'].name", False, "field"),
        ("Caller", "$session.user", False, "calculated"),
        ("_Items", "_Items", False, "association"),
        ("Money", "Money", False, "association"),
    ]


def test_sources_and_links_come_from_code_alone():
    view = parse(VIEW)
    assert (view.name, view.kind) == ("/ACME/I_Order", "root view entity")
    assert view.sources == (
        CdsSource("zorders", "o", "from"),
        CdsSource("/acme/item", "i", "join"),
        CdsSource("zthird", "", "join"),
    )
    assert view.compositions == (Association("_Items", "ZI_Item", "[0..*]"),)
    assert view.associations == (
        Association("Money", "I_Currency", "many to exact one"),
        Association("_Shop", "ZI_Shop", to_parent=True),
    )


def test_projection():
    view = parse(
        """define view entity ZC as projection on ZI { key Id,
        @ObjectModel.virtualElementCalculatedBy: 'ABAP:ZCL_CALC' virtual Days : abap.int4,
        _Items : redirected to composition child ZC_Item, _Up : redirected to parent ZC_Up }"""
    )
    assert [e.kind for e in view.elements] == ["field", "calculated", "association", "association"]
    assert view.sources == (CdsSource("ZI", "", "projection"),)
    assert [(x.name, x.target) for x in view.compositions + view.associations] == [
        ("_Items", "ZC_Item"),
        ("_Up", "ZC_Up"),
    ]
    assert view.classes == ("ZCL_CALC",)


def test_table():
    source = """define table zt {
      key client : abap.clnt not null with foreign key [0..*,1] t000 where mandt = zt.client;
      @Semantics.amount.currencyCode : 'zt.code'
      amount : abap.curr(15,2);
      include zadmin not null;
      other : include zadmin2 with suffix _b;
    }"""
    assert rows(source) == [
        ("client", "abap.clnt", True, "field"),
        ("amount", "abap.curr(15,2)", False, "field"),
        ("zadmin", "include zadmin", False, "include"),
        ("other", "include zadmin2 with suffix _b", False, "include"),
    ]
    assert [each.name for each in parse(source).sources] == ["zadmin", "zadmin2"]


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("define view z as select distinct key a, b as c from t", ["a", "c"]),
        ("define view z (x, y) as select from t { a, b }", ["x", "y"]),
        ("define view z as select from t { a } union select from u { b }", ["a"]),
        ("extend view entity z with { t.a as zz_a }", ["zz_a"]),
        ("define abstract entity z { a : abap.int1; _B : association to zb; }", ["a", "_B"]),
        ("define table function z returns { a : mandt; } implemented by method c=>m;", ["a"]),
        ("define view entity z as select from t { a, b", ["a", "b"]),
        ("", []),
    ],
)
def test_other_forms(source, names):
    assert [element.name for element in elements(source)] == names


WORDS = "define view table from join as key virtual association to of parent composition select a"


@given(st.lists(st.sampled_from([*WORDS.split(), *"{}()[]:;,.@#'\\\n", "/*", "*/", "--", "/x/"])))
def test_any_text_is_read_and_tokens_keep_their_place(pieces):
    source = " ".join(pieces)
    parse(source)
    tokens = tokenize(source, comments=True)
    assert all(source[token.start : token.end] == token.text for token in tokens)
    assert "".join("".join(token.text for token in tokens).split()) == "".join(source.split())
