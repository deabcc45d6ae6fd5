import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adt_core.abap.edits import replace_method
from adt_core.abap.outline import methods
from adt_core.errors import InvalidInput

BEFORE = 'CLASS a IMPLEMENTATION.\n  METHOD first. ENDMETHOD.\n  " about\n  '
AFTER = ' " end\n  METHOD last. ENDMETHOD.\nENDCLASS.'
PLAIN = 'METHOD zif~run. "#EC NEEDED\n    old.\n  ENDMETHOD.'
AMDP_HEADER = "METHOD run BY DATABASE PROCEDURE\n    FOR HDB LANGUAGE SQLSCRIPT."


def edit(body, method=PLAIN):
    result = replace_method(BEFORE + method + AFTER, "run", body)
    assert result.startswith(BEFORE)
    assert result.endswith(AFTER)
    return result[len(BEFORE) : -len(AFTER)]


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("    new.", "    new.\n"),
        ("\ufeffa.\r\nb.\r\n", "a.\nb.\n"),
        ("", ""),
        ("* ENDMETHOD.\nmethod = 'ENDCLASS.'. \" x", "* ENDMETHOD.\nmethod = 'ENDCLASS.'. \" x\n"),
        ("CLASS x DEFINITION LOAD.", "CLASS x DEFINITION LOAD.\n"),
        ("DEFINE m. a. END-OF-DEFINITION.", "DEFINE m. a. END-OF-DEFINITION.\n"),
    ],
)
def test_bare_body(body, lines):
    assert edit(body) == f'METHOD zif~run. "#EC NEEDED\n{lines}  ENDMETHOD.'


def test_code_on_the_lines_of_method_and_endmethod():
    assert edit("x.", "METHOD run. a.\n b. ENDMETHOD.") == "METHOD run.\nx.\n  ENDMETHOD."
    source = "METHOD a. ENDMETHOD. METHOD b.ENDMETHOD. METHOD c. ENDMETHOD."
    assert replace_method(source, "b", 'x. " y') == source.replace("b.", 'b.\nx. " y\n')


def test_an_amdp_header_survives():
    sql = "  r = select t.a || 'x' from :t; -- it's"
    method = f"{AMDP_HEADER}\n old;\n  ENDMETHOD."
    assert edit(sql, method) == f"{AMDP_HEADER}\n{sql}\n  ENDMETHOD."
    for body in ("a; /* open", "a;\nENDMETHOD.\nMETHOD b."):
        with pytest.raises(InvalidInput, match=r"open comment|has ENDMETHOD"):
            edit(body, method)


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("  method ZIF~RUN.\n x.\n  endmethod.\n", "method ZIF~RUN.\n x.\n  endmethod."),
        ("METHOD run. x. ENDMETHOD.", "METHOD zif~run. x. ENDMETHOD."),
        ('" about\nMETHOD zif~run. ENDMETHOD. " end', "METHOD zif~run. ENDMETHOD."),
        (
            '* new\nMETHOD zif~run.\n x.\nENDMETHOD. " too',
            'METHOD zif~run.\n* new\n x.\n    " too\nENDMETHOD.',
        ),
        ('" new\nMETHOD zif~run. x. ENDMETHOD.', 'METHOD zif~run.\n    " new\n x. ENDMETHOD.'),
        ('" new\nMETHOD run. "#EC X\nENDMETHOD.', 'METHOD zif~run. "#EC X\n    " new\nENDMETHOD.'),
        ('" new\nMETHOD run.* x.\nENDMETHOD.', 'METHOD zif~run.\n    " new\n * x.\nENDMETHOD.'),
    ],
)
def test_whole_block(block, expected):
    assert edit(block) == expected


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a.\nENDMETHOD.", "Line 2 .* has ENDMETHOD"),
        ("a. ENDCLASS.", "has ENDCLASS"),
        ("a. METHOD b.", "has METHOD"),
        ("FORM f.", "has FORM"),
        ("a.\n\nb = 1", "Line 3 .* period"),
        ("DATA: a,", "period"),
        ("ENDMETHOD:", "period"),
        ("a = 'b.", "unclosed literal"),
        ("a = |b.", "unclosed literal"),
        ("a = |{ b.", "braces"),
        ("DEFINE m. a.", "END-OF-DEFINITION"),
        ("EXEC SQL. a", "never ended"),
        ("METHOD last. ENDMETHOD.", "implements method last, not zif~run"),
        ("METHOD unknown. ENDMETHOD.", "implements method unknown"),
        ("METHOD run\0. ENDMETHOD.", "implements method run\0"),
        ("METHOD run. a.", "not ENDMETHOD"),
        ("METHOD run. ENDMETHOD. METHOD b. ENDMETHOD.", "has ENDMETHOD"),
    ],
)
def test_text_that_would_break_out_is_refused(body, message):
    with pytest.raises(InvalidInput, match=message):
        edit(body)


@pytest.mark.parametrize("old", ["a = 'b.", "a = 1"])
def test_a_draft_with_a_syntax_error_can_be_repaired(old):
    assert edit("x.", f"METHOD run.\n{old}\n  ENDMETHOD.") == "METHOD run.\nx.\n  ENDMETHOD."


@pytest.mark.parametrize("method", ["METHOD run. a.", "METHOD run. ENDMETHOD"])
def test_a_method_without_an_end_is_not_guessed_at(method):
    with pytest.raises(InvalidInput, match="no complete ENDMETHOD"):
        edit("x.", method)


PIECES = [
    *".,:'`|{}\"*\n ",
    *("a.", "a.\n", " b = 'c.'.", "ENDMETHOD", "ENDMETHOD.", "METHOD run.", "ENDCLASS.", "/*"),
    *("DEFINE m.", "END-OF-DEFINITION.", "EXEC SQL.", "ENDEXEC."),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@settings(max_examples=500)
@given(
    TEXTS | st.builds("{}\nMETHOD run.{}ENDMETHOD.{}".format, TEXTS, TEXTS, TEXTS),
    st.sampled_from([PLAIN, "METHOD run. ENDMETHOD.", f"{AMDP_HEADER} a; ENDMETHOD."]),
)
def test_an_edit_changes_nothing_outside_its_method(body, method):
    try:
        block = edit(body, method)
    except InvalidInput:
        return
    source = BEFORE + block + AFTER
    assert [(source[m.start : m.end], m.closed) for m in methods(source)] == [
        ("METHOD first. ENDMETHOD.", True),
        (block, True),
        ("METHOD last. ENDMETHOD.", True),
    ]
