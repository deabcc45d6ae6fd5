import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.outline import (
    NoSuchUnit,
    declarations,
    find_method,
    methods,
    outline,
    public_section,
)
from adt_core.errors import InvalidInput

CLASSES = """\
CLASS lcl_b DEFINITION DEFERRED. CLASS x DEFINITION LOAD. INTERFACE lif DEFERRED.
CLASS zcl_a DEFINITION LOCAL FRIENDS lcl_b.
CLASS zcl_a DEFINITION PUBLIC ABSTRACT. " why
  PUBLIC SECTION.
* old
    ALIASES: go FOR zif_x~run, halt FOR zif_x~stop.
    METHODS: total IMPORTING a TYPE c DEFAULT '"' " note
               RETURNING VALUE(r) TYPE i,
             Later ABSTRACT.
  PRIVATE SECTION.
    CLASS-METHODS make.
    METHODS check FOR TESTING.
ENDCLASS.
CLASS zcl_a IMPLEMENTATION.
  METHOD total.
    method = 1. " ENDMETHOD.
  ENDMETHOD.
  METHOD zif_x~run. ENDMETHOD.
  METHOD halt. ENDMETHOD.
  METHOD zif_x~open. ENDMETHOD.
  METHOD zif_y~open. ENDMETHOD.
ENDCLASS.
CLASS lcl_b IMPLEMENTATION.
  METHOD total. ENDMETHOD.
ENDCLASS."""

REPORT = """\
REPORT z.
DEFINE m.
  FORM &1. ENDFORM.
END-OF-DEFINITION.
INITIALIZATION.
  GET TIME.
AT SELECTION-SCREEN ON p_a.
  LOOP AT t. AT NEW a. ENDAT. ENDLOOP.

GET spfli LATE.
FORM f USING a.
ENDFORM.
MODULE status OUTPUT. ENDMODULE.
FUNCTION /a/f IMPORTING VALUE(a) TYPE c DEFAULT '.'.
ENDFUNCTION.
INTERFACE lif. METHODS m. ENDINTERFACE."""


def rows(blocks):
    return [(block.kind, block.name, block.start_line, block.end_line) for block in blocks]


def test_classes():
    blocks = outline(CLASSES)
    assert rows(blocks) == [
        ("definition", "zcl_a", 3, 13),
        ("implementation", "zcl_a", 14, 22),
        ("implementation", "lcl_b", 23, 25),
    ]
    assert rows(blocks[0].children) == [("section", "public", 4, 9), ("section", "private", 10, 12)]
    assert rows(blocks[1].children)[0] == ("method", "total", 15, 17)
    assert [method.owner for method in methods(CLASSES)] == ["zcl_a"] * 5 + ["lcl_b"]


def test_report():
    assert rows(outline(REPORT)) == [
        ("macro", "m", 2, 4),
        ("event", "INITIALIZATION", 5, 6),
        ("event", "AT SELECTION-SCREEN ON p_a", 7, 8),
        ("event", "GET spfli LATE", 10, 10),
        ("form", "f", 11, 12),
        ("module", "status", 13, 13),
        ("function", "/a/f", 14, 15),
        ("interface", "lif", 16, 16),
    ]


def test_a_broken_method_does_not_swallow_the_next():
    found = methods("METHOD a. x.\nMETHOD b. y\nENDMETHOD.\nMETHOD c. 'z.\nENDMETHOD.")
    assert [(m.name, m.end_line, m.closed) for m in found] == [
        ("a", 1, False),
        ("b", 3, True),
        ("c", 5, True),
    ]


@pytest.mark.parametrize(
    ("name", "local_class", "line"),
    [
        ("ZCL_A=>Total", None, 15),
        ("lcl_b->total", None, 24),
        ("total", "LCL_B", 24),
        ("ZIF_X~RUN", None, 18),
        ("run", None, 18),
        ("me->go", None, 18),
        ("zif_x~stop", None, 19),
    ],
)
def test_find_method(name, local_class, line):
    assert find_method(CLASSES, name, local_class=local_class).start_line == line


@pytest.mark.parametrize(
    ("name", "local_class", "error", "message"),
    [
        ("total", None, InvalidInput, "zcl_a=>total, lcl_b=>total"),
        ("open", None, InvalidInput, "zcl_a=>zif_x~open, zcl_a=>zif_y~open"),
        ("later", None, NoSuchUnit, "It implements: zcl_a=>total, zcl_a=>zif_x~run"),
        ("total", "lcl_c", NoSuchUnit, "in class lcl_c"),
        ("zcl_a=>total", "lcl_b", InvalidInput, "local class is lcl_b"),
        (" ", None, InvalidInput, "empty"),
    ],
)
def test_find_method_says_what_there_is(name, local_class, error, message):
    with pytest.raises(InvalidInput, match=message) as caught:
        find_method(CLASSES, name, local_class=local_class)
    assert caught.type is error


def test_declarations():
    found = declarations(f"{CLASSES}\n{REPORT}")
    assert [(d.owner, d.name, d.visibility, d.static, d.abstract) for d in found] == [
        ("zcl_a", "total", "public", False, False),
        ("zcl_a", "Later", "public", False, True),
        ("zcl_a", "make", "private", True, False),
        ("zcl_a", "check", "private", False, False),
        ("lif", "m", "public", False, False),
    ]
    assert (found[0].start_line, found[0].end_line) == (7, 8)
    assert found[0].signature == (
        "METHODS total IMPORTING a TYPE c DEFAULT '\"' RETURNING VALUE(r) TYPE i"
    )
    assert found[1].signature == "METHODS Later ABSTRACT"


def test_public_section():
    assert public_section(f"CLASS l DEFINITION CREATE PUBLIC. ENDCLASS.\n{CLASSES}") == (
        "CLASS zcl_a DEFINITION PUBLIC ABSTRACT.\n"
        "  PUBLIC SECTION.\n"
        "    ALIASES: go FOR zif_x~run, halt FOR zif_x~stop.\n"
        "    METHODS: total IMPORTING a TYPE c DEFAULT '\"'\n"
        "               RETURNING VALUE(r) TYPE i,\n"
        "             Later ABSTRACT.\n"
        "ENDCLASS."
    )
    assert public_section(REPORT) == "INTERFACE lif. METHODS m. ENDINTERFACE."
    hidden = "CLASS a DEFINITION. PRIVATE SECTION. DATA b. ENDCLASS."
    assert public_section(hidden) == "CLASS a DEFINITION.\nENDCLASS."
    with pytest.raises(NoSuchUnit, match="no class or interface"):
        public_section("REPORT z.")


@given(st.lists(st.sampled_from(f"{CLASSES}\n{REPORT}".split("\n")), max_size=30).map("\n".join))
def test_blocks_of_any_text_are_ordered_and_nested(source):
    def check(blocks, start, end):
        for block in blocks:
            assert start <= block.start < block.body_start <= block.body_end <= block.end <= end
            check(block.children, block.body_start, block.end)
            start = block.end

    check(outline(source), 0, len(source))
