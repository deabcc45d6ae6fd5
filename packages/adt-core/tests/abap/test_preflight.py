import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.preflight import review_source

VIEW = "define view entity Z as select from t {{\n{}\n}}".format
TABLE = "define table z {{\n{}\n}}".format
EXTENSION = "@Metadata.layer: #CORE annotate entity v with {{\n{}\n}}".format
NONE = "managed;\ndefine behavior for Z authorization master(none) { }"


def review(type_name, source, release=758, cloud=False):
    findings = review_source(type_name, "Z", source, release=release, cloud=cloud)
    return [(finding.rule, finding.blocks, finding.line) for finding in findings]


@pytest.mark.parametrize(
    ("type_name", "source", "rule", "blocks"),
    [
        ("CLAS/OC", "\nCLASS y DEFINITION PUBLIC. ENDCLASS.", "object-name", True),
        ("intf", "\ufeff\r\nINTERFACE y PUBLIC. ENDINTERFACE.", "object-name", True),
        ("FUGR/FF", "\nFUNCTION y. ENDFUNCTION.", "object-name", True),
        ("TABL/DS", "@A: 'z'\ndefine structure y { a : b; }", "object-name", True),
        ("TABL", "extend type z\nwith y { a : b; }", "object-name", True),
        ("SRVD", "\ndefine service Y { expose Z; }", "object-name", True),
        ("DDLS", "\ndefine view Y as select from t { a }", "object-name", False),
        ("DCLS", "\ndefine role Y { }", "object-name", False),
        ("BDEF", "managed;\ndefine behavior for Y { }", "object-name", False),
        ("DDLS", VIEW("a as Position"), "reserved-word", False),
        ("DDLS", VIEW("key t.mandt as C, a"), "client-field", False),
        ("DDLS", VIEW("cast(a as abap.curr(9,2)) as B"), "currency-code", False),
        ("TABL", TABLE("include sych_bdl_draft_admin_inc;"), "draft-admin-include", False),
        ("TABL", TABLE("key a : abap.quan(9,2);"), "unit-of-measure", True),
        ("TABL", TABLE("a : abap.uname;"), "built-in-type", False),
        (
            "TABL",
            TABLE("@Semantics.amount.currencyCode: 'z.c' a : abap.curr(9,2); b : abap.curr(9,2);"),
            "currency-code",
            True,
        ),
        ("BDEF", NONE, "authorization-none", True),
        ("BDEF", "projection;\nuse etag; define behavior for Z { }", "header-etag", False),
        ("DDLX", "\nannotate entity v with { a; }", "metadata-layer", False),
        ("DDLX", EXTENSION("@ObjectModel.text.element: ['b'] a;"), "annotation-scope", False),
        (
            "DDLX",
            EXTENSION("@UI.lineItem: [{a: 1}] @UI: { hidden, lineItem: [{a: 2}] } a;"),
            "duplicate-annotation",
            False,
        ),
    ],
)
def test_findings(type_name, source, rule, blocks):
    assert review(type_name, source) == [(rule, blocks, 2)]


@pytest.mark.parametrize(
    ("type_name", "source"),
    [
        ("CLAS", "CLASS y DEFINITION DEFERRED PUBLIC. CLASS lcl DEFINITION CREATE PUBLIC."),
        ("CLAS", "class z definition public. endclass."),
        ("PROG", "REPORT y."),
        ("TABL", ""),
        ("TABL", "extend type y with z { a : b; }"),
        ("TABL", TABLE('"%admin" : include sych_bdl_draft_admin_inc; // a : abap.curr(9,2);')),
        ("TABL", TABLE("@Semantics: { amount: { currencyCode: 'z.c' } } a : abap.curr(9,2);")),
        ("DDLS", "extend view entity Y with { a }"),
        ("DDLS", VIEW("key position as Pos, 'client' as B, $session.client as C")),
        ("BDEF", "projection; define behavior for Z use etag { }"),
        ("BDEF", "extension for projection; define behavior for Y { }"),
        ("DDLX", EXTENSION("@UI.lineItem: [{a: 1}, {a: 2}] @UI.hidden a; @UI.hidden b;")),
        ("SRVD", "extend service Y with { expose A; }"),
    ],
)
def test_sound_sources(type_name, source):
    assert review(type_name, source) == []


def test_rules_that_depend_on_the_release():
    entity = "define table entity Z { key a : abap.int4; }"
    assert review("DDLS", entity, 756) == [("table-entity", True, 1)]
    assert review("DDLS", entity, 757) == review("DDLS", entity, None) == []
    assert review("DDLS", entity, 750, cloud=True) == []
    assert review("BDEF", NONE, None) == [("authorization-none", False, 2)]
    assert review("BDEF", NONE, 816) == review("BDEF", NONE, None, cloud=True) == []


WORDS = "define extend table view entity type with z key cast as abap . curr @A : ; , { } ( ) [ '\n"


@given(
    st.sampled_from(["TABL", "DDLS", "BDEF", "DDLX", "SRVD", "CLAS"]),
    st.sampled_from([str, VIEW, TABLE, EXTENSION]),
    st.lists(st.sampled_from(WORDS.split(" ")), max_size=12).map(" ".join),
)
def test_any_text_can_be_reviewed(type_name, frame, text):
    source = frame(text)
    assert all(1 <= line <= source.count("\n") + 1 for *_, line in review(type_name, source))
