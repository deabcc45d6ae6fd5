import pytest
from attrs import astuple

from adt_core.abap.signature import parse_signature
from adt_core.errors import InvalidInput

SOURCE = """\
* A header. With periods.
FUNCTION /acme/greet
  IMPORTING
    VALUE(iv_name) TYPE string DEFAULT 'Mr. X' " a comment.
    io_log TYPE REF TO zif_log OPTIONAL
    iv_any TYPE ANY ##ADT_PARAMETER_UNTYPED
    iv_count LIKE sy-tabix DEFAULT -1
  EXPORTING
    et_any TYPE ANY TABLE
    ev_sum TYPE zif_order=>amount
  CHANGING
    ct_rows TYPE STANDARD TABLE OF zrow
  TABLES
    rows LIKE zrow OPTIONAL
    more TYPE ztable
  RAISING
    cx_a RESUMABLE(cx_b).
  ev_sum = 1.
ENDFUNCTION."""


@pytest.mark.parametrize("source", [SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n")])
def test_parameters_and_span(source):
    signature = parse_signature(source)
    assert [astuple(parameter) for parameter in signature.parameters] == [
        ("importing", "IV_NAME", "string", True, "'Mr. X'", False),
        ("importing", "IO_LOG", "REF TO zif_log", False, "", True),
        ("importing", "IV_ANY", "ANY", False, "", False),
        ("importing", "IV_COUNT", "LIKE sy-tabix", False, "-1", False),
        ("exporting", "ET_ANY", "ANY TABLE", False, "", False),
        ("exporting", "EV_SUM", "zif_order=>amount", False, "", False),
        ("changing", "CT_ROWS", "STANDARD TABLE OF zrow", False, "", False),
        ("tables", "ROWS", "LIKE zrow", False, "", True),
        ("tables", "MORE", "TYPE ztable", False, "", False),
        ("raising", "CX_A", "", False, "", False),
        ("raising", "CX_B", "", False, "", False),
    ]
    statement = source[signature.start : signature.end]
    assert statement.startswith("FUNCTION /acme/greet")
    assert statement.endswith("(cx_b).")


def test_the_comment_block_of_se37():
    signature = parse_signature(
        'FUNCTION z.\n*"----\n*"*"Local Interface:\n*"  IMPORTING\n*"     REFERENCE(A) TYPE  I\n'
        '*"  EXCEPTIONS\n*"      NOT_FOUND\n*"----\nENDFUNCTION.'
    )
    assert signature.in_comment
    assert [astuple(parameter)[:4] for parameter in signature.parameters] == [
        ("importing", "A", "I", False),
        ("exceptions", "NOT_FOUND", "", False),
    ]


@pytest.mark.parametrize("source", ["", "REPORT z.", "FUNCTION z IMPORTING a TYPE i"])
def test_no_signature(source):
    with pytest.raises(InvalidInput, match="FUNCTION statement"):
        parse_signature(source)
