"""Hunks that only work together are one item of a review."""

import pytest

from adt_core.abap.hunk_groups import grouped

SOURCE = """CLASS zcl DEFINITION.
  PUBLIC SECTION.
    METHODS total IMPORTING net TYPE i.
    DATA sum TYPE i.
    METHODS print.
  PRIVATE SECTION.
    DATA count TYPE i.
ENDCLASS.
CLASS zcl IMPLEMENTATION.
  METHOD total.
    sum = net.
    count = 1.
    WRITE 'total'.
  ENDMETHOD.
  METHOD print.
    total( net = 1 ).
    count = 2.
    WRITE sum.
  ENDMETHOD.
ENDCLASS.
FORM show USING a.
  CLEAR b.
  WRITE a.
ENDFORM."""
TOTAL, PRINT = "method total", "method print"
DECLARED = "    METHODS total IMPORTING net TYPE i.\n"
LAST = "  ENDMETHOD.\nENDCLASS."


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        pytest.param(
            {"sum = net": "sum = 0", "'total'": "'all'", "CLEAR b": "CLEAR c"},
            [(1, TOTAL), (1, TOTAL), (1, "FORM show")],
            id="independent",
        ),
        pytest.param(
            {
                "  PRIVATE": "    METHODS add.\n  PRIVATE",
                "count = 1": "count = 3",
                LAST: f"  ENDMETHOD.\n  METHOD add.\n{LAST}",
            },
            [(2, "method add"), (1, TOTAL)],
            id="added",
        ),
        pytest.param(
            {
                DECLARED: "",
                SOURCE[SOURCE.index("  METHOD total") : SOURCE.index("  METHOD print")]: "",
                "WRITE sum": "WRITE 0",
            },
            [(2, TOTAL), (1, PRINT)],
            id="deleted",
        ),
        pytest.param(
            {"net": "gross", "WRITE sum": "WRITE 0"},
            [(3, TOTAL, PRINT), (1, PRINT)],
            id="signature and call",
        ),
        pytest.param(
            {DECLARED: "", "count TYPE i.\n": f"count TYPE i.\n{DECLARED}"},
            [(2, TOTAL)],
            id="visibility",
        ),
        pytest.param(
            {
                "PUBLIC SECTION.": "PUBLIC SECTION.\n    INTERFACES zif.",
                LAST: f"  ENDMETHOD.\n  METHOD zif~run.\n{LAST}",
            },
            [(2, "method zif~run")],
            id="interface",
        ),
        pytest.param(
            {"    sum = net.": "IF a = 1.\n    sum = net.", "'total'.": "'total'.\nENDIF."},
            [(2, TOTAL)],
            id="block",
        ),
        pytest.param({"USING a": "USING x", "WRITE a": "WRITE x"}, [(2, "FORM show")], id="form"),
    ],
)
def test_groups(edits, expected):
    after = SOURCE
    for old, new in edits.items():
        after = after.replace(old, new)
    groups = grouped({"main": SOURCE}, {"main": after})
    assert [(len(group.hunks), *group.units) for group in groups] == expected


def test_a_method_is_one_group_across_includes():
    before = {
        "definitions": "CLASS lcl DEFINITION.\nPUBLIC SECTION.\nENDCLASS.",
        "implementations": "CLASS lcl IMPLEMENTATION.\nENDCLASS.",
    }
    added = {"definitions": "METHODS m.", "implementations": "METHOD m.\nENDMETHOD."}
    after = {p: text.replace("ENDCLASS", f"{added[p]}\nENDCLASS") for p, text in before.items()}
    [group] = grouped(before, after)
    assert [part for part, _ in group.hunks] == list(before)
