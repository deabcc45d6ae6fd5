"""From a behaviour definition to the methods of its pools."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adt_core.abap.rap import behavior as bdl
from adt_core.abap.rap import handlers, pool
from adt_core.errors import InvalidInput


def definition(body="", traits="", header="managed", more=""):
    return (
        f"{header} implementation in class zbp unique;\n"
        f"define behavior for ZI_Ship alias Ship {traits} {{ {body} }}\n{more}"
    )


def derive(source, targets=None):
    return handlers.required(bdl.parse(source), targets)


def purposes(source, targets=None):
    return {str(each.purpose) for each in derive(source, targets) if not each.optional}


def complete(source, **includes):
    return pool.complete(bdl.parse(source), derive(source), includes)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("action sail;", "sail FOR MODIFY IMPORTING keys FOR ACTION Ship~sail."),
        ("internal static action a;", "a FOR MODIFY IMPORTING keys FOR ACTION Ship~a."),
        (
            "action a parameter ZD_Result result [1] $self;",
            "a FOR MODIFY IMPORTING keys FOR ACTION Ship~a RESULT result.",
        ),
        (
            "action a deep result selective [1] ZD_X;",
            "a FOR MODIFY IMPORTING keys FOR ACTION Ship~a REQUEST requested_fields RESULT result.",
        ),
        ("static default factory action a [1];", "a FOR MODIFY IMPORTING keys FOR ACTION Ship~a."),
        ("save ( finalize ) action a;", "a FOR MODIFY IMPORTING keys FOR ACTION Ship~a."),
        ("action /NS/a external 'result';", "a FOR MODIFY IMPORTING keys FOR ACTION Ship~/NS/a."),
        (
            "static function f result [0..*] $self;",
            "f FOR READ IMPORTING keys FOR FUNCTION Ship~f RESULT result.",
        ),
        (
            "create { default function GetDefaultsForNew; }",
            (
                "GetDefaultsForNew FOR READ IMPORTING"
                " keys FOR FUNCTION Ship~GetDefaultsForNew RESULT result."
            ),
        ),
        (
            "determination d on save { create; }",
            "d FOR DETERMINE ON SAVE IMPORTING keys FOR Ship~d.",
        ),
        (
            "determination d on modify { field Save; }",
            "d FOR DETERMINE ON MODIFY IMPORTING keys FOR Ship~d.",
        ),
        ("validation v on save { update; }", "v FOR VALIDATE ON SAVE IMPORTING keys FOR Ship~v."),
        ("delete ( precheck );", "precheck_delete FOR PRECHECK IMPORTING keys FOR DELETE Ship."),
        (
            "association _Crew { create ( precheck ); }",
            "precheck_cba_Crew FOR PRECHECK IMPORTING entities FOR CREATE Ship\\_Crew.",
        ),
        (
            "draft action Edit with additional implementation;",
            "Edit FOR MODIFY IMPORTING keys FOR ACTION Ship~Edit.",
        ),
        (
            "update ( features : global );",
            (
                "get_global_features FOR GLOBAL FEATURES"
                " IMPORTING REQUEST requested_features FOR Ship RESULT result."
            ),
        ),
    ],
)
def test_the_declaration_of_each_member(body, expected):
    [added] = complete(definition(body)).additions
    assert added.declaration == f"METHODS {expected}"


def test_what_the_runtime_provides_needs_no_method():
    body = """create; update; delete; // action commented;
        /* validation v on save { create; } */
        draft action Activate optimized; draft determine action Prepare { validation Crew~v; }
        determine action now { determination ( always ) d; } event sunk;
        side effects { action a affects field *; } association _Crew { create; with draft; }
        mapping for zship { action = action; } field ( readonly ) Function;"""
    source = definition(body, "lock master").replace(
        "\n", "\nextensible { with additional save; }\n", 1
    )
    assert derive(source) == []


def test_unmanaged_implements_everything():
    source = definition(
        "create; internal update; delete; association _Crew { create; }",
        "late numbering lock master authorization master ( global, instance )",
        "unmanaged",
    )
    assert purposes(source) == {
        *(f"MODIFY {change} SHIP" for change in ("CREATE", "UPDATE", "DELETE")),
        *("READ READ SHIP", "LOCK LOCK SHIP", "READ READ SHIP\\_CREW", "MODIFY CREATE SHIP\\_CREW"),
        *("GLOBAL AUTHORIZATION SHIP", "INSTANCE AUTHORIZATION SHIP"),
        *("SAVER SAVE", "SAVER ADJUST_NUMBERS"),
    }


@pytest.mark.parametrize(
    ("header", "traits", "expected"),
    [
        ("managed with additional save", "", {"SAVER SAVE_MODIFIED"}),
        ("managed", "with unmanaged save and cleanup", {"SAVER SAVE_MODIFIED", "SAVER CLEANUP"}),
        ("managed", "late numbering", {"SAVER ADJUST_NUMBERS"}),
        ("managed", "lock master unmanaged", {"LOCK LOCK SHIP"}),
        ("managed", "authorization master ( none )", set()),
        ("projection", "authorization ( instance )", {"INSTANCE AUTHORIZATION SHIP"}),
    ],
)
def test_traits(header, traits, expected):
    assert purposes(definition("", traits, header)) == expected


def test_a_projection_implements_only_what_it_adds():
    body = """use create ( augment, precheck ); use update; use action a; action own;
        use action ( precheck ) b as c; use association _Crew { create ( augment ); }"""
    assert purposes(definition(body, header="projection")) == {
        *("MODIFY CREATE SHIP", "PRECHECK CREATE SHIP", "MODIFY ACTION SHIP~OWN"),
        *("PRECHECK ACTION SHIP~C", "MODIFY CREATE SHIP\\_CREW"),
    }


@pytest.mark.parametrize(
    ("body", "checks"),
    [
        ("update; internal action a; action ( authorization : update ) b;", set()),
        ("action a;", {"GLOBAL", "INSTANCE"}),
        ("static action a;", {"GLOBAL"}),
    ],
)
def test_a_dependent_entity_checks_its_own_actions(body, checks):
    child = f"define behavior for Crew authorization dependent by _Ship {{ {body} }}"
    found = purposes(definition("", "authorization master ( global, instance )", more=child))
    assert {each.split()[0] for each in found if each.endswith("AUTHORIZATION CREW")} == checks


def test_a_parent_numbers_the_children_that_ask_for_it():
    source = definition(
        "create; association _A { create; } association _B { create; }",
        more="define behavior for ZI_Crew early numbering { } define behavior for ZI_Load { }",
    )
    targets = {("ZI_SHIP", "_A"): "ZI_LOAD", ("ZI_SHIP", "_B"): "ZI_CREW"}
    assert purposes(source, targets) == {"NUMBERING CREATE SHIP\\_B"}


def test_groups_and_entities_have_their_own_pools():
    source = definition(
        """group g1 implementation in class zbp_one unique
        { read; action ( features : instance ) a; }
        group g2 implementation in class zbp_two unique { lock; create; }""",
        "lock master",
        "unmanaged",
        "define behavior for Crew implementation in class zbp_crew unique { }",
    )
    assert {str(x.purpose): x.pool for x in derive(source) if not x.optional} == {
        "READ READ SHIP": "ZBP_ONE",
        "MODIFY ACTION SHIP~A": "ZBP_ONE",
        "INSTANCE FEATURES SHIP~G1": "ZBP_ONE",
        "LOCK LOCK SHIP": "ZBP_TWO",
        "MODIFY CREATE SHIP": "ZBP_TWO",
        "READ READ CREW": "ZBP_CREW",
        "SAVER SAVE": "ZBP",
    }


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "lacks a header"),
        ("managed;", "lacks `define behavior for`"),
        ("managed;\ndefine behavior for X {\naction a;", "Line 2 .* never closed"),
        ("managed;\ndefine behavior for X {\naction ( a; }", "Line 3 .* unexpected }"),
    ],
)
def test_a_broken_definition_is_refused(source, message):
    with pytest.raises(InvalidInput, match=message):
        bdl.parse(source)


def test_a_definition_as_people_save_it():
    source = definition("action a;\n validation v on save { create; }")
    assert purposes("\ufeff" + source.upper().replace("\n", "\r\n\r\n")) == purposes(source)


SHIP = definition(
    "action sail; action dock; validation v on save { create; } update ( features : instance );",
    "with additional save",
)
DEFINITIONS = """\
CLASS lcl_any DEFINITION INHERITING FROM cl_abap_behavior_handler.
  PRIVATE SECTION.
    CONSTANTS dock TYPE i VALUE 1.
*   METHODS dock FOR MODIFY IMPORTING keys FOR ACTION ship~dock.
    METHODS: go FINAL FOR MODIFY k FOR ACTION zi_ship~SAIL,
      old FOR VALIDATION ship~v IMPORTING keys FOR ship,
      f FOR FEATURES IMPORTING keys REQUEST r FOR ship RESULT result.
ENDCLASS."""
IMPLEMENTATIONS = """\
CLASS lcl_any IMPLEMENTATION.
  METHOD go. " ENDCLASS.
    work( ).
  ENDMETHOD.
  METHOD old.
  ENDMETHOD.
ENDCLASS."""


def test_methods_are_recognised_by_their_for_clause_wherever_they_are():
    done = complete(SHIP, definitions=DEFINITIONS, implementations=IMPLEMENTATIONS)
    assert [(x.local_class, x.method, bool(x.declaration)) for x in done.additions] == [
        ("lcl_any", "f", False),
        ("lcl_any", "dock_2", True),
        ("lsc_zi_ship", "save_modified", True),
        ("lsc_zi_ship", "cleanup_finalize", True),
    ]
    assert done.texts["definitions"] == DEFINITIONS.replace(
        "ENDCLASS.",
        "    METHODS dock_2 FOR MODIFY\n      IMPORTING keys FOR ACTION Ship~dock.\nENDCLASS.",
    )
    assert "METHOD dock_2." in done.texts["implementations"]
    assert "CLASS lsc_zi_ship DEFINITION" in done.texts["implementations"]
    assert not complete(SHIP, **done.texts).texts


def test_a_saver_method_goes_before_the_private_section():
    saver = """CLASS s DEFINITION INHERITING FROM cl_abap_behavior_saver.
  PRIVATE SECTION.
    DATA x TYPE i.
ENDCLASS."""
    text = complete(definition("", "with additional save"), implementations=saver).texts
    assert text["implementations"].startswith(
        saver.replace(
            "  PRIVATE", "  PROTECTED SECTION.\n    METHODS save_modified REDEFINITION.\n  PRIVATE"
        )
        + "\n\nCLASS s IMPLEMENTATION."
    )


def test_names_stay_within_30_characters_and_apart():
    long = "association _A_very_long_name_of_a_child_{} {{ create; }}"
    source = definition(long.format(1) + long.format(2), header="unmanaged")
    done = complete(source, implementations="CLASS lhc_ship DEFINITION. ENDCLASS.")
    names = [each.method.upper() for each in done.additions]
    assert len(set(names)) == len(names)
    assert max(map(len, names)) == 30
    assert done.new_classes[0] == "lhc_ship_2"


def test_an_unclosed_class_is_not_guessed_at():
    with pytest.raises(InvalidInput, match="lcl_any in line 1 of the definitions include"):
        complete(SHIP, definitions=DEFINITIONS.removesuffix("ENDCLASS."))


MEMBERS = [
    *("create ( precheck );", "update ( features : instance );", "action read;", "action Lock;"),
    *("function f result [1] $self;", "association _X { create; }", "action /N/read;"),
]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(MEMBERS), unique=True),
    st.lists(st.sampled_from(MEMBERS), unique=True),
    st.sampled_from(["managed", "unmanaged"]),
    st.booleans(),
)
def test_growing_a_pool_only_inserts_and_then_rests(first, more, kind, on_one_line):
    old = complete(definition(" ".join(first), "late numbering", kind)).texts["implementations"]
    old = " ".join(old.split()) if on_one_line else old
    source = definition(" ".join(first + more), "late numbering lock master", kind)
    new = complete(source, implementations=old).texts.get("implementations", old)
    rest = iter(new)
    assert all(character in rest for character in old)
    declared = pool.declared(bdl.parse(source), {"implementations": new})
    assert sorted(x.purpose for x in declared) == sorted(x.purpose for x in derive(source))
    assert len({(x.local_class, x.method.upper()) for x in declared}) == len(declared)
    assert all(each.implemented for each in declared)
    assert not complete(source, implementations=new).texts
