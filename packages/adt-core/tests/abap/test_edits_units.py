import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.edits import replace_unit
from adt_core.abap.outline import NoSuchUnit, outline
from adt_core.errors import InvalidInput

CALC = "FORM calc USING a TYPE i.\n  old.\nENDFORM."
SOURCE = f"""REPORT z.
{CALC} " calc
MODULE status OUTPUT.
  pbo.
ENDMODULE.
MODULE status.
  pai.
ENDMODULE.
FORM set-up.
  form.
ENDFORM.
MODULE set-up INPUT.
ENDMODULE.
"""


@pytest.mark.parametrize(
    ("name", "body", "old", "new"),
    [
        ("CALC", "  new.\r\n", "  old.", "  new."),
        ("calc", "form Calc.\n  x.\nendform.\n", CALC, "form Calc.\n  x.\nendform."),
        ("status output", "  x.", "pbo", "x"),
        ("MODULE status INPUT", "  x.", "pai", "x"),
        ("status input", "MODULE status INPUT.\n  x.\nENDMODULE.", ".\n  pai", " INPUT.\n  x"),
        ("form set-up", "FORM set-up.\n  x.\nENDFORM.", "form.", "x."),
    ],
)
def test_replaces_one_unit(name, body, old, new):
    assert replace_unit(SOURCE, name, body) == SOURCE.replace(old, new)


@pytest.mark.parametrize(
    ("name", "body", "message"),
    [
        (" ", "", "is empty"),
        ("status", "", r"MODULE STATUS OUTPUT \(line 5\), MODULE STATUS INPUT \(line 8\)"),
        ("set-up", "", "ambiguous"),
        ("calc", "FORM other.\nENDFORM.", "is FORM OTHER, not FORM CALC"),
        ("status output", "MODULE status.\nENDMODULE.", "INPUT, not MODULE STATUS OUTPUT"),
        ("calc", "a.\nENDFORM.\nFORM b.", "Line 2 of the new form text has ENDFORM"),
        ("calc", "a.\nSTART-OF-SELECTION.", "has START-OF-SELECTION"),
        ("calc", "METHOD calc.\nENDMETHOD.", "cannot stand inside a form"),
        ("calc", "a = 1", "does not end with a period"),
    ],
)
def test_refusals(name, body, message):
    with pytest.raises(InvalidInput, match=message):
        replace_unit(SOURCE, name, body)


def test_missing_and_unfinished_units():
    with pytest.raises(NoSuchUnit, match="no FORM or MODULE print"):
        replace_unit(SOURCE, "print", "")
    with pytest.raises(InvalidInput, match="no complete ENDFORM"):
        replace_unit("FORM a.\n x.\nFORM b.\nENDFORM.", "a", "")


PIECES = ["a.", "\n", " ", "'", '"', "*", ":", ",", "ENDFORM.", "FORM calc.", "INITIALIZATION."]


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_nothing_outside_the_unit_changes(body):
    try:
        result = replace_unit(SOURCE, "calc", body)
    except InvalidInput:
        return
    before, after = SOURCE.split(CALC)
    assert result.startswith(before)
    assert result.endswith(after)
    assert [(b.name, b.closed) for b in outline(result)] == [
        (b.name, True) for b in outline(SOURCE)
    ]
