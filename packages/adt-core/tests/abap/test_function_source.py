import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.function_source import compose
from adt_core.abap.signature import FunctionParameter as P
from adt_core.abap.signature import ParameterKind as Kind
from adt_core.abap.signature import parse_signature
from adt_core.abap.statements import split
from adt_core.errors import InvalidInput

HEADER = "FUNCTION z_f\n  IMPORTING\n    iv_old TYPE any ##ADT_PARAMETER_UNTYPED."
CURRENT = f'"! Doc\n{HEADER}\n  old.\nENDFUNCTION.\n'
SE37 = """*"--------------------------
*"*"Local Interface:
*"  IMPORTING
*"     REFERENCE(IV_A) TYPE  C DEFAULT
*"       '.'
*"     VALUE(IV_B)
*"  TABLES
*"      RETURN STRUCTURE  BAPIRET2 OPTIONAL
*"  RAISING
*"      RESUMABLE(CX_X)
*"--------------------------
"""
CONVERTED = """FUNCTION z_f
  IMPORTING
    IV_A TYPE C DEFAULT '.'
    VALUE(IV_B) TYPE ANY ##ADT_PARAMETER_UNTYPED
  TABLES
    RETURN LIKE BAPIRET2 OPTIONAL
  RAISING
    RESUMABLE(CX_X)."""
OWN = "FUNCTION z_f EXPORTING b TYPE i."


def whole(header, body="  new.\n"):
    return f"{header}\n{body}ENDFUNCTION.\n"


@pytest.mark.parametrize(
    ("source", "parameters", "expected"),
    [
        ("", None, CURRENT),
        ("\ufeff  new.\r\n", None, CURRENT.replace("  old.", "  new.")),
        (" \n", [], CURRENT.replace(HEADER, "FUNCTION z_f.")),
        (whole("FUNCTION Z_F."), None, whole(HEADER)),
        (whole(OWN), None, whole(OWN)),
        (whole(OWN), [], whole("FUNCTION z_f.")),
        (whole(OWN, f"{SE37}  new.\n"), None, whole(OWN)),
        (whole("FUNCTION z_f.", f"{SE37}  new.\n"), None, whole(CONVERTED)),
        (f"{SE37}  new.", None, '"! Doc\n' + whole(CONVERTED)),
        (f"* mine\n{SE37}", [], '"! Doc\n' + whole("FUNCTION z_f.", "* mine\n")),
        ('a.\n*" mine', None, '"! Doc\n' + whole(HEADER, 'a.\n*" mine\n')),
        (whole(OWN) + "FORM a. ENDFORM.", None, whole(OWN) + "FORM a. ENDFORM."),
    ],
)
def test_what_wins(source, parameters, expected):
    assert compose("Z_F", source, parameters, CURRENT) == expected


def test_a_new_module():
    assert compose("Z_F", "", None) == "FUNCTION z_f.\nENDFUNCTION.\n"
    parameters = [
        P(Kind.RAISING, "cx_root", "ignored"),
        P(Kind.TABLES, "t", "ztab"),
        P(Kind.IMPORTING, "a", "TYPE  string", by_value=True, default="'x'", optional=True),
    ]
    assert compose("Z_F", "  new.", parameters) == whole(
        "FUNCTION z_f\n  IMPORTING\n    VALUE(A) TYPE string DEFAULT 'x'\n"
        "  TABLES\n    T TYPE ztab\n  RAISING\n    CX_ROOT."
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (whole("FUNCTION z_g."), "z_g, not Z_F"),
        (whole(OWN) * 2, "2 function modules"),
        ("FUNCTION z_f.\n a.", "is not ENDFUNCTION"),
        ("a.\nENDFUNCTION.", "Line 2 .* has ENDFUNCTION"),
        ("a = 1", "period"),
        ("a.\n" + whole(OWN), "before FUNCTION"),
        ("FUNCTION z_f\n  a = 1.\nENDFUNCTION.", "period"),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(InvalidInput, match=message):
        compose("Z_F", source, None, CURRENT)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ([P(Kind.IMPORTING, "a. x", "i")], "not the name"),
        ([P(Kind.IMPORTING, "a")], "has no type"),
        *(
            ([P(Kind.IMPORTING, "a", type_)], "not one type")
            for type_ in ["i. x", 'i "', "i b TYPE i", "REF TO", "LIKE", "i OPTIONAL", "i TABLES"]
        ),
        *(
            ([P(Kind.IMPORTING, "a", "i", default=default)], "not one ABAP literal")
            for default in ["1.5", "'x", "'a' b", "'a\nb'", "|a{"]
        ),
        ([P(Kind.EXPORTING, "a", "i", default="1")], "cannot have a default"),
        ([P(Kind.TABLES, "a", "t", by_value=True)], "by value"),
        ([P(Kind.CHANGING, "a", "i"), P(Kind.CHANGING, "A", "i")], "twice"),
        ([P(Kind.EXCEPTIONS, "a"), P(Kind.RAISING, "b")], "not both"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(InvalidInput, match=message):
        compose("Z_F", "", parameters)


NAMES = st.sampled_from(["A", "/NS/B", "TYPE", "TABLES", "OPTIONAL", "OF", "TABLE", "VALUE"])
TYPES = st.sampled_from(["i", "any", "REF TO zcl_a", "LIKE sy-datum", "ANY TABLE", "zif=>ty"])
INPUTS = st.sampled_from([Kind.IMPORTING, Kind.CHANGING])
PARAMETERS = st.one_of(
    st.builds(P, INPUTS, NAMES, TYPES, st.booleans(), st.sampled_from(["'a. \"'''", "-1", "``"])),
    st.builds(P, INPUTS, NAMES, TYPES, st.booleans(), st.just(""), st.booleans()),
    st.builds(P, st.just(Kind.EXPORTING), NAMES, TYPES, st.booleans()),
    st.builds(P, st.just(Kind.TABLES), NAMES, st.sampled_from(["LIKE s", "TYPE STANDARD TABLE"])),
    st.builds(P, st.just(Kind.EXCEPTIONS), NAMES),
)


@given(st.lists(PARAMETERS, max_size=6, unique_by=lambda p: (p.kind, p.name)))
def test_round_trip(parameters):
    source = compose("Z_F", "a.", parameters)
    in_order = sorted(parameters, key=lambda p: list(Kind).index(p.kind))
    assert list(parse_signature(source).parameters) == in_order
    assert compose("Z_F", source, None) == compose("Z_F", "", None, source) == source


FIELD = st.lists(st.sampled_from([*"a.'\"`|:,\n *", "TYPE ", " OPTIONAL"]), max_size=4).map("".join)


@given(FIELD, FIELD)
def test_no_field_breaks_out(type_, default):
    try:
        source = compose("Z_F", "", [P(Kind.IMPORTING, "a", f"i{type_}", default=default)])
    except InvalidInput:
        return
    assert [s.keyword for s in split(source)] == ["FUNCTION", "ENDFUNCTION"]
    assert len(parse_signature(source).parameters) == 1
