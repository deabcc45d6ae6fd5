import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.dependencies import behavior_dependencies, dependencies


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("DATA: a TYPE REF TO za, b TYPE REF TO data, c TYPE REF TO zb=>row.", "ZA ZB"),
        ("DATA a LIKE REF TO other. DATA b TYPE REF TO i.", ""),
        ("x = NEW za( CAST zb( y ) ). y = NEW #( ).", "ZA ZB"),
        ("CREATE OBJECT x TYPE za. CREATE OBJECT x TYPE (name). CREATE DATA d TYPE zrow.", "ZA"),
        ("RAISE EXCEPTION TYPE za. x = COND #( WHEN a THEN THROW zb( ) ).", "ZA ZB"),
        ("CATCH za zb INTO DATA(error). CATCH SYSTEM-EXCEPTIONS others = 1.", "ZA ZB"),
        ("METHODS m RAISING za RESUMABLE(zb). METHODS e FOR EVENT done OF zc.", "ZA ZB ZC"),
        ("IF x IS INSTANCE OF za. CASE TYPE OF x. WHEN TYPE zb.", "ZA ZB"),
        ("x = |{ /acme/cl_a=>name } zb=>no|. \" zc=>no\n* zd=>no\ny = 'ze=>no'.", "/ACME/CL_A"),
        ("x->za~run( ). ALIASES go FOR zb~go. CALL METHOD (name)=>run.", "ZA ZB"),
        ("SELECT o~id FROM zorders AS o INTO @za~id WHERE o~x = @zb=>c.", "ZB ZA"),
        ("METHODS m FOR MODIFY IMPORTING keys FOR ACTION travel~accept.", ""),
        ("DATA e TYPE TABLE FOR EVENT zi_a~done. METHODS m FOR EVENT za~e OF zb.", "ZB ZA"),
        ("RAISE ENTITY EVENT zi_a~done FROM rows.", ""),
        ("CALL FUNCTION 'z_one' EXPORTING a = b. CALL FUNCTION name.", "Z_ONE"),
        ("TYPES row TYPE i. DATA r TYPE REF TO row. CLASS a DEFINITION DEFERRED. a=>b( ).", ""),
        ("CLASS za DEFINITION DEFERRED PUBLIC. INCLUDE ztop. INCLUDE TYPE zrow.", "ZTOP ZA"),
    ],
)
def test_what_counts(code, names):
    assert [each.name for each in dependencies(code)] == names.split()


def test_relations_across_the_parts_of_a_class():
    main = """CLASS zcl_a DEFINITION PUBLIC INHERITING FROM zcl_base GLOBAL FRIENDS zif_friend.
      PUBLIC SECTION. DATA a TYPE REF TO zif_a. INTERFACES zif_a. DATA h TYPE REF TO helper.
    ENDCLASS."""
    local = "CLASS helper DEFINITION CREATE PUBLIC. PUBLIC SECTION. INTERFACES zif_b. ENDCLASS."
    assert [(d.name, d.types, d.relation) for d in dependencies(main, local)] == [
        ("ZCL_BASE", ("CLAS",), "EXTENDS"),
        ("ZIF_A", ("INTF",), "IMPLEMENTS"),
        ("ZIF_FRIEND", ("INTF", "CLAS"), "USES"),
        ("ZIF_B", ("INTF",), "USES"),
    ]


def test_behavior_definition():
    source = """managed implementation in class zbp_a unique; // in class zbp_old
    define behavior for ZI_A alias A persistent table za draft table za_d {
      action copy parameter ZA_In result [1] $self;
      function peek result [0..*] entity ZI_B;
      factory action twin [1]; validation check on save { create; }
      function sum result [1] ZA_Out;
      mapping for za { Id = id; } }"""
    found = [each.name for each in behavior_dependencies(source)]
    assert found == ["ZI_A", "ZBP_A", "ZA", "ZA_D", "ZA_IN", "ZI_B", "ZA_OUT"]
    [base] = behavior_dependencies("extension using interface zi_a; extend behavior for Alias {}")
    assert (base.name, base.types) == ("ZI_A", ("BDEF",))


WORDS = "CLASS CALL FUNCTION CREATE OBJECT TYPE REF TO NEW CATCH OF RAISING a a~b => ( ) . : , ' ''"


@given(st.lists(st.sampled_from(WORDS.split())))
def test_any_text_gives_only_names_that_it_holds(words):
    assert all(each.name in " ".join(words).upper() for each in dependencies(" ".join(words)))
