import random

import pytest

from adt_core.abap.scopes import read_definition, read_program
from adt_core.abap.used_members import used_members

LIBRARY = {
    "ZIF_T": """INTERFACE zif_t PUBLIC.
      TYPES id TYPE i.
      TYPES: BEGIN OF base, item TYPE REF TO zcl_item, END OF base.
      TYPES BEGIN OF row. INCLUDE TYPE base. TYPES END OF row.
      TYPES rows TYPE STANDARD TABLE OF row WITH EMPTY KEY.
      TYPES: BEGIN OF ENUM colour, red, green, END OF ENUM colour.
      CONSTANTS: BEGIN OF c, a TYPE id VALUE 1, BEGIN OF b, x TYPE i VALUE 2, END OF b, END OF c.
    ENDINTERFACE.""",
    "ZIF_RUN": "INTERFACE zif_run PUBLIC. METHODS: go, stop. DATA state TYPE i. ENDINTERFACE.",
    "ZCL_BASE": """CLASS zcl_base DEFINITION PUBLIC.
      PUBLIC SECTION. INTERFACES zif_run. ALIASES start FOR zif_run~go.
        METHODS: constructor IMPORTING id TYPE i, text. EVENTS done.
      PROTECTED SECTION. DATA item TYPE REF TO zcl_item. METHODS set.
    ENDCLASS.""",
    "ZCL_ITEM": """CLASS zcl_item DEFINITION PUBLIC. PUBLIC SECTION.
      METHODS: constructor, text. ENDCLASS.""",
    "ZCL_SHOP": """CLASS zcl_shop DEFINITION PUBLIC INHERITING FROM zcl_base. PUBLIC SECTION.
      CLASS-METHODS get RETURNING VALUE(shop) TYPE REF TO zcl_shop.
      METHODS first RETURNING VALUE(item) TYPE REF TO zcl_item.
      METHODS take IMPORTING !in TYPE REF TO zcl_item EXPORTING !out TYPE REF TO zcl_item.
      METHODS text REDEFINITION.
      DATA all TYPE zif_t=>rows.
    ENDCLASS.""",
}
DEFINITIONS = {name: read_definition(source) for name, source in LIBRARY.items()}
ROWS = "SHOP.ALL T.ROWS T.ROW T.BASE"


def used(source):
    found = used_members(read_program(source), DEFINITIONS)
    return {
        f"{name[4:]}.{member.name}"
        for name, scope in DEFINITIONS.items()
        for member in scope.declared
        if member in found.members
    }


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("zcl_shop=>get( )->first( )->text( ).", "SHOP.GET SHOP.FIRST ITEM.TEXT"),
        ("DATA(i) = s->first( ). i->text( ).", "SHOP.FIRST ITEM.TEXT"),
        ("s->take( IMPORTING out = FINAL(i) ). i->text( ).", "SHOP.TAKE ITEM.TEXT"),
        ("CALL METHOD s->take IMPORTING out = DATA(i). i->text( ).", "SHOP.TAKE ITEM.TEXT"),
        ("s->take( in = NEW #( ) ).", "SHOP.TAKE ITEM.CONSTRUCTOR"),
        ("s = NEW #( 1 ).", "BASE.CONSTRUCTOR"),
        ("CREATE OBJECT s EXPORTING id = 1.", "BASE.CONSTRUCTOR"),
        ("CREATE OBJECT s TYPE zcl_item.", "ITEM.CONSTRUCTOR"),
        ("RAISE EXCEPTION TYPE zcl_item.", "ITEM.CONSTRUCTOR"),
        ("CAST zcl_item( s )->text( ).", "ITEM.TEXT"),
        ("CATCH zcl_item INTO DATA(e). e->text( ).", "ITEM.TEXT"),
        ("s->text( ).", "SHOP.TEXT BASE.TEXT"),
        ("s->start( ).", "BASE.START BASE.ZIF_RUN RUN.GO"),
        ("x = s->zif_run~state.", "BASE.ZIF_RUN RUN.STATE"),
        ("LOOP AT s->all ASSIGNING FIELD-SYMBOL(<r>). <r>-item->text( ).", f"{ROWS} ITEM.TEXT"),
        ("s->all[ 1 ]-item->text( ).", f"{ROWS} ITEM.TEXT"),
        ("x = VALUE #( FOR r IN s->all ( r-item->text( ) ) ).", f"{ROWS} ITEM.TEXT"),
        ('x = |{ s->first( )->text( ) } s->take( )|. " s->all', "SHOP.FIRST ITEM.TEXT"),
        ("x = zif_t=>green.", "T.COLOUR"),
        ("x = zif_t=>c-a.", "T.C T.ID"),
        ("x = zif_t=>c-b-x.", "T.C"),
        ("cl_other=>get( )->text( ).", ""),
        ("DATA d TYPE zddic. d-ref->text( ).", "BASE.TEXT ITEM.TEXT SHOP.TEXT"),
    ],
)
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_name_is_the_member_of_its_operand(code, expected, case):
    assert used(case(f"DATA s TYPE REF TO zcl_shop. {code}")) == set(expected.split())


@pytest.mark.parametrize(
    ("declared", "method", "code", "expected"),
    [
        ("METHODS m.", "m", "item->text( ). SET BIT 1 OF x.", "BASE.ITEM ITEM.TEXT"),
        ("METHODS m IMPORTING item TYPE i.", "m", "x = item. me->set( ).", "BASE.SET"),
        ("METHODS constructor.", "constructor", "super->constructor( 1 ).", "BASE.CONSTRUCTOR"),
        ("METHODS take REDEFINITION.", "take", "in->text( ).", "SHOP.TAKE ITEM.TEXT"),
        ("METHODS m FOR EVENT done OF zcl_base.", "m", "", "BASE.DONE"),
        ("INTERFACES zif_run.", "zif_run~go", "", "RUN.GO RUN.STOP"),
    ],
)
def test_a_class_uses_what_it_inherits_and_implements(declared, method, code, expected):
    source = f"""CLASS lcl DEFINITION INHERITING FROM zcl_shop. PUBLIC SECTION. {declared} ENDCLASS.
      CLASS lcl IMPLEMENTATION. METHOD {method}. {code} ENDMETHOD. ENDCLASS."""
    assert used(source) == set(expected.split())


def test_an_excerpt_keeps_sections_and_counts_the_constants_that_it_leaves_out():
    found = used_members(read_program("x = zif_t=>c-b. DATA r TYPE zif_t=>row."), DEFINITIONS)
    assert DEFINITIONS["ZIF_T"].excerpt(found.members).split("\n")[2:] == [
        "  TYPES BEGIN OF row. INCLUDE TYPE base. TYPES END OF row.",
        '  CONSTANTS: BEGIN OF c, BEGIN OF b, x TYPE i VALUE 2, END OF b, END OF c. " 1 more',
        "ENDINTERFACE.",
    ]


def test_only_a_type_that_is_looked_into_is_wanted():
    source = "DATA: a TYPE REF TO zcl_a, o TYPE REF TO object. zcl_shop=>get( )->start( ). o->x( )."
    known = {"ZCL_SHOP": DEFINITIONS["ZCL_SHOP"]}
    assert used_members(read_program(source), known).wanted == {"ZCL_BASE": "ZCL_SHOP"}


def test_cycles_deep_nesting_and_broken_drafts_end():
    chain = "".join(f"TYPES t{n} TYPE t{n + 1}. " for n in range(2000))
    cycle = """CLASS a DEFINITION INHERITING FROM a. PUBLIC SECTION. INTERFACES a.
      ALIASES x FOR a~x. TYPES t TYPE t. ENDCLASS. a=>x( ). a=>y~z~x( )."""
    assert used(f"{chain}{cycle} x = {'( ' * 5000} zif_t=>red.") == {"T.COLOUR"}
    words, rng = " ".join(LIBRARY.values()).replace("(", " ( ").split(), random.Random(1)
    words += ["->", "=>", "DATA(", ")", "NEW", "#", "-", "=", ".", "~", "!", "METHOD", "FORM"] * 5
    for _ in range(300):
        program = read_program(" ".join(rng.choices(words, k=60)))
        members = used_members(program, DEFINITIONS).members
        assert all(scope.excerpt(members).endswith(".") for scope in program.types.values())
