import pytest

from adt_core import Decision, ObjectRef, Policy
from adt_core.errors import (
    AlreadyExists,
    Conflict,
    Declined,
    InvalidInput,
    LimitExceeded,
    ObjectLocked,
    Refused,
    SapError,
)

SHAPE = """\
INTERFACE zif_shape PUBLIC.
  TYPES: BEGIN OF ty_size,
           width TYPE i,
         END OF ty_size.
  "! @parameter scale | How much to scale
  METHODS area IMPORTING !scale TYPE i RETURNING VALUE(result) TYPE i.
ENDINTERFACE."""
BOX = """\
CLASS zcl_box DEFINITION PUBLIC CREATE PUBLIC.
  PUBLIC SECTION.
    INTERFACES zif_shape.
    ALIASES surface FOR zif_shape~area.
    DATA size TYPE zif_shape=>ty_size.
    CLASS-METHODS make RETURNING VALUE(box) TYPE REF TO zcl_box.
    METHODS grow IMPORTING step TYPE i.
ENDCLASS.

CLASS zcl_box IMPLEMENTATION.
  METHOD zif_shape~area.
    result = size-width * scale.
  ENDMETHOD.

  METHOD make.
    box = NEW zcl_box( ).
  ENDMETHOD.

  METHOD grow.
    DATA extra TYPE i.
    FIELD-SYMBOLS <width> TYPE i.
    ASSIGN size-width TO <width>.
    extra = step * 2. " extra is even
    <width> = <width> + extra.
  ENDMETHOD.
ENDCLASS."""
TESTS = """\
CLASS ltc DEFINITION FOR TESTING.
  PRIVATE SECTION.
    METHODS: setup, grows FOR TESTING.
ENDCLASS.
CLASS ltc IMPLEMENTATION.
  METHOD setup.
  ENDMETHOD.
  METHOD grows.
    zcl_box=>make( )->grow( step = 1 ).
  ENDMETHOD.
ENDCLASS."""
CUBE = """\
CLASS zcl_cube DEFINITION PUBLIC INHERITING FROM zcl_box.
  PUBLIC SECTION.
    METHODS grow REDEFINITION.
ENDCLASS.

CLASS zcl_cube IMPLEMENTATION.
  METHOD grow.
    super->grow( step = step * size-width ).
  ENDMETHOD.
ENDCLASS."""
REPORT = """\
REPORT zboxes.
PARAMETERS p_step TYPE i.
DATA grow TYPE i.
DATA(cube) = NEW zcl_cube( ).
WRITE '😀'. cube->GROW( grow ).
CALL METHOD cube->('GROW') EXPORTING step = 1.
* grow it once more
grow = cube->surface( scale = 2 ) + cube->zif_shape~area( 1 ).
PERFORM show USING grow.

FORM show USING value.
  WRITE value.
ENDFORM."""
MODULE = """\
FUNCTION /acme/grow IMPORTING VALUE(box) TYPE REF TO zcl_box.
  CALL METHOD box->grow EXPORTING step = 3.
ENDFUNCTION."""
SOURCES = {
    ("INTF", "ZIF_SHAPE"): SHAPE,
    ("CLAS", "ZCL_BOX"): BOX,
    ("CLAS", "ZCL_CUBE"): CUBE,
    ("PROG", "ZBOXES"): REPORT,
    ("FUNC", "/ACME/GROW"): MODULE,
}
THE_BOX, THE_REPORT = ("CLAS", "ZCL_BOX"), ("PROG", "ZBOXES")


@pytest.fixture(autouse=True)
def boxes(sim):
    for (kind, name), source in SOURCES.items():
        more = {"FUNC": {"group": "/ACME/BOXES"}}.get(kind, {})
        more = {"includes": {"testclasses": TESTS}} if name == "ZCL_BOX" else more
        sim.add(kind, name, source, "$BOXES", description=f"About {name}", **more)


def new_lines(sim):
    now = [sim.source(*key) for key in SOURCES] + [sim.source(*THE_BOX, include="testclasses")]
    pairs = zip([*SOURCES.values(), TESTS], now, strict=True)
    return [x.strip() for old, new in pairs for x in new.split("\n") if x not in old.split("\n")]


def left_alone(result):
    return [(each.kind, each.ref.name, each.line) for each in result.mentions]


async def test_a_method_is_renamed_in_every_kind_of_user_and_one_undo_takes_it_back(sap, sim):
    result = await sap.refactor.rename(*THE_BOX, "widen", method="grow", activate=True)

    assert result.ok
    assert new_lines(sim) == [
        "METHODS widen IMPORTING step TYPE i.",
        "METHOD widen.",
        "METHODS widen REDEFINITION.",
        "METHOD widen.",
        "super->widen( step = step * size-width ).",
        "WRITE '😀'. cube->WIDEN( grow ).",
        "CALL METHOD box->widen EXPORTING step = 3.",
        "zcl_box=>make( )->widen( step = 1 ).",
    ]
    assert result.places == 8
    assert left_alone(result) == [("dynamic", "ZBOXES", 6), ("comment", "ZBOXES", 7)]
    assert all(sim.is_active(*key) for key in SOURCES)
    steps = [r.query["step"] for r in sim.requests if r.path.endswith("/refactorings")]
    assert steps == ["evaluate", "preview"]
    await sap.changes.undo(id=result.changes.batch_id)
    assert new_lines(sim) == []


@pytest.mark.parametrize(
    ("where", "arguments", "expected"),
    [
        (
            THE_BOX,
            {"method": "zif_shape~area"},
            [
                "METHODS other IMPORTING !scale TYPE i RETURNING VALUE(result) TYPE i.",
                "ALIASES surface FOR zif_shape~other.",
                "METHOD zif_shape~other.",
                "grow = cube->surface( scale = 2 ) + cube->zif_shape~other( 1 ).",
            ],
        ),
        (
            THE_BOX,
            {"method": "zif_shape~area", "old_name": "scale"},
            [
                '"! @parameter other | How much to scale',
                "METHODS area IMPORTING !other TYPE i RETURNING VALUE(result) TYPE i.",
                "result = size-width * other.",
                "grow = cube->surface( other = 2 ) + cube->zif_shape~area( 1 ).",
            ],
        ),
        (
            ("CLAS", "ZCL_CUBE"),
            {"line": 8, "column": 32},
            [
                "DATA other TYPE zif_shape=>ty_size.",
                "result = other-width * scale.",
                "ASSIGN other-width TO <width>.",
                "super->grow( step = step * other-width ).",
            ],
        ),
        (
            ("INTF", "ZIF_SHAPE"),
            {"old_name": "TY_SIZE"},
            ["TYPES: BEGIN OF other,", "END OF other.", "DATA size TYPE zif_shape=>other."],
        ),
        (
            THE_BOX,
            {"old_name": "<width>"},
            [
                "FIELD-SYMBOLS <other> TYPE i.",
                "ASSIGN size-width TO <other>.",
                "<other> = <other> + extra.",
            ],
        ),
        (
            THE_REPORT,
            {"old_name": "show"},
            ["PERFORM other USING grow.", "FORM other USING value."],
        ),
        (
            THE_REPORT,
            {"method": "show", "old_name": "value"},
            ["FORM show USING other.", "WRITE other."],
        ),
        (THE_BOX, {"method": "grows"}, ["METHODS: setup, other FOR TESTING.", "METHOD other."]),
    ],
)
async def test_each_kind_of_name(sap, sim, where, arguments, expected):
    assert (await sap.refactor.rename(*where, "other", **arguments)).ok
    assert new_lines(sim) == expected


async def test_a_variable_is_told_from_a_column_of_its_name(sap, sim):
    text = "REPORT zboxes.\nDATA {0} TYPE i.\nSELECT pos FROM t INTO {0} WHERE pos = sy-uname+{0}."
    sim.add(*THE_REPORT, text.format("pos") + " ENDSELECT.")
    await sap.refactor.rename(*THE_REPORT, "other", old_name="pos")
    assert sim.source(*THE_REPORT) == text.format("other") + " ENDSELECT."


async def test_a_dry_run_writes_nothing_and_says_what_no_check_would_find(sap, sim):
    result = await sap.refactor.rename("INTF", "ZIF_SHAPE", "edge", old_name="width", dry_run=True)
    assert (result.places, new_lines(sim)) == (4, [])
    assert "CORRESPONDING" in result.notes[-2]
    assert "NOT BE ACTIVATED" in result.notes[-1]


@pytest.mark.parametrize(
    ("old", "rest", "is_held"),
    [
        ("part", "", True),
        ("p_in", "", True),
        ("whole", "CALL SCREEN 1.", True),
        ("whole", "", False),
    ],
)
async def test_a_name_that_is_found_at_run_time_stays_a_draft(sap, sim, old, rest, is_held):
    text = "PARAMETERS p_in TYPE i.\nDATA: BEGIN OF row, part TYPE i, END OF row.\nDATA whole."
    sim.add(*THE_REPORT, f"REPORT zboxes.\n{text}\n{rest}")
    result = await sap.refactor.rename(*THE_REPORT, "other", old_name=old, activate=True)
    assert "other" in sim.source(*THE_REPORT)
    assert (result.ok, sim.is_active(*THE_REPORT)) == (not is_held, not is_held)


async def test_what_cannot_be_right_is_refused(sap, sim):
    for where, new, arguments, message in [
        (THE_BOX, "make", {"method": "grow"}, "make is taken in line 6"),
        (THE_BOX, "step", {"old_name": "extra"}, "step is taken in line 7"),
        (THE_BOX, "size", {"old_name": "extra"}, "size is taken in line 22"),
        (THE_BOX, "extra", {"old_name": "size"}, "extra is taken in line 20"),
        (THE_BOX, "GROW", {"method": "grow"}, "named grow already"),
        (THE_BOX, "a" * 31, {"method": "grow"}, "31 characters"),
        (THE_BOX, "a b", {"method": "grow"}, "not a name"),
        (THE_BOX, "constructor", {"method": "grow"}, "because of its name"),
        (THE_BOX, "prepare", {"method": "setup"}, "because of its name"),
        (THE_BOX, "other", {"method": "shrink"}, "declares no shrink"),
        (THE_BOX, "other", {}, "Say what to rename"),
        (THE_BOX, "other", {"line": 1, "old_name": "zcl_box"}, "rename_object"),
        (THE_BOX, "other", {"line": 24, "old_name": "<width>"}, "columns 5, 15"),
        (THE_REPORT, "other", {"line": 7, "column": 3}, "has no name there"),
        (THE_REPORT, "p_too_long", {"old_name": "p_step"}, "may have 8"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            await sap.refactor.rename(*where, new, **arguments)
    assert new_lines(sim) == []


async def test_sap_can_refuse_the_new_name(sap, sim):
    sim.add("CLAS", "ZCL_CUBE", CUBE.replace("REDEFINITION.", "REDEFINITION. METHODS own."))
    with pytest.raises(SapError, match="MAKE has already been declared"):
        await sap.refactor.rename("CLAS", "ZCL_CUBE", "make", method="own")


async def test_a_line_that_would_be_too_long_stops_it(sap, sim):
    sim.add(*THE_REPORT, "REPORT zboxes.\n" + "NEW zcl_box( )->grow( 1 ).".rjust(255))
    with pytest.raises(LimitExceeded, match="PROG ZBOXES"):
        await sap.refactor.rename(*THE_BOX, "widen", method="grow")
    assert sim.source(*THE_BOX) == BOX


async def test_a_lock_or_a_forbidden_package_stops_it_before_the_first_write(connect, sim):
    sim.add(*THE_REPORT, REPORT, "$OTHER")
    limited = connect(Policy(allow_writes=True, allowed_packages=("$BOXES",)))
    with pytest.raises(Refused, match=r"\$OTHER"):
        await limited.refactor.rename(*THE_BOX, "widen", method="grow")
    sim.as_user("MARIA").lock(*THE_REPORT)
    with pytest.raises(ObjectLocked, match="MARIA"):
        await connect().refactor.rename(*THE_BOX, "widen", method="grow")
    assert not [each for each in sim.requests if each.method == "PUT"]


async def test_a_colleagues_draft_is_merged_and_its_new_use_is_listed(sap, sim):
    draft = REPORT.replace("zboxes.\n", "zboxes.\nNEW zcl_box( )->grow( 7 ).\n")
    sim.as_user("MARIA").edit(*THE_REPORT, draft, activate=False)
    result = await sap.refactor.rename(*THE_BOX, "widen", method="grow")
    assert sim.source(*THE_REPORT) == draft.replace("cube->GROW", "cube->WIDEN")
    assert left_alone(result) == [
        ("draft", "ZBOXES", 2),
        ("dynamic", "ZBOXES", 7),
        ("comment", "ZBOXES", 8),
    ]


async def test_a_colleagues_change_to_a_renamed_line_is_a_conflict(sap, sim):
    sim.as_user("MARIA").edit(*THE_REPORT, REPORT.replace("WRITE '", "WRITE / '"), activate=False)
    with pytest.raises(Conflict, match="PROG ZBOXES"):
        await sap.refactor.rename(*THE_BOX, "widen", method="grow")
    assert sim.source(*THE_BOX) == BOX


async def test_positions_of_another_text_are_not_applied(sap, sim):
    maria = sim.as_user("MARIA")
    sim.on("GET", "*/zcl_cube/source/main").call(
        lambda: maria.edit("CLAS", "ZCL_CUBE", f"\n{CUBE}")
    )
    with pytest.raises(Conflict, match="do not fit the text of CLAS ZCL_CUBE"):
        await sap.refactor.rename(*THE_BOX, "widen", method="grow")
    assert sim.source(*THE_BOX) == BOX


async def test_an_own_draft_that_the_index_does_not_know_is_listed(sap):
    await sap.objects.create("PROG", "ZNEW", "REPORT znew.\nNEW zcl_box( )->grow( 1 ).")
    result = await sap.refactor.rename(*THE_BOX, "widen", method="grow")
    assert left_alone(result)[0] == ("draft", "ZNEW", 2)


async def test_an_object_is_copied_its_users_follow_and_the_old_one_goes_last(sap, sim):
    sim.as_user(sim.user).edit_text_elements(*THE_BOX, "@MaxLength:10\n001=Box")
    result = await sap.refactor.rename_object(*THE_BOX, "zcl_crate", activate=True)

    assert result.ok
    assert not sim.exists(*THE_BOX)
    assert sim.source("CLAS", "ZCL_CRATE", "active") == BOX.replace("zcl_box", "zcl_crate")
    assert "zcl_crate=>make" in sim.source("CLAS", "ZCL_CRATE", "active", "testclasses")
    assert "FROM zcl_crate" in sim.source("CLAS", "ZCL_CUBE", "active")
    assert "REF TO zcl_crate" in sim.source("FUNC", "/ACME/GROW", "active")
    info = await sap.objects.info("CLAS", "ZCL_CRATE")
    assert (info.description, info.package) == ("About ZCL_BOX", "$BOXES")
    assert "Box" in str(await sap.documents.text_elements("CLAS", "ZCL_CRATE"))
    assert (await sap.changes.undo(id=result.changes.batch_id, activate=True)).ok
    assert (new_lines(sim), sim.exists("CLAS", "ZCL_CRATE")) == ([], False)


async def test_without_activation_the_old_object_stays(sap, sim):
    result = await sap.refactor.rename_object("INTF", "ZIF_SHAPE", "zif_form")
    assert "cube->zif_form~area" in sim.source(*THE_REPORT)
    assert sim.exists("INTF", "ZIF_SHAPE")
    assert "NOT DELETED" in result.notes[-1]


async def test_a_declined_deletion_leaves_everything_as_it_was(connect, sim):
    async def only_harmless(proposal):
        return Decision([each.number for each in proposal.items if not each.destructive])

    sap = connect(review="destructive").reviewed_by(only_harmless)
    with pytest.raises(Declined):
        await sap.refactor.rename_object(*THE_BOX, "zcl_crate", activate=True)
    assert (new_lines(sim), sim.exists("CLAS", "ZCL_CRATE")) == ([], False)


async def test_a_program_is_renamed_only_where_it_is_meant(sap, sim):
    caller = "REPORT zcaller.\nSUBMIT zboxes.\nPERFORM show IN PROGRAM zboxes.\nSUBMIT ('ZBOXES')."
    sim.add("PROG", "ZCALLER", f"{caller}\nSELECT * FROM zboxes INTO @DATA(row). ENDSELECT.")
    result = await sap.refactor.rename_object(*THE_REPORT, "zcrates", activate=True)
    assert sim.source("PROG", "ZCALLER").startswith(caller.replace("zboxes", "zcrates"))
    assert "FROM zboxes" in sim.source("PROG", "ZCALLER")
    assert left_alone(result) == [("dynamic", "ZCALLER", 4)]
    assert "NOT DELETED" in result.problem
    assert sim.exists(*THE_REPORT)


async def test_an_object_that_a_copy_would_not_replace_is_refused(sap, sim):
    with pytest.raises(AlreadyExists, match="taken"):
        await sap.refactor.rename_object(*THE_BOX, "zorders")
    sim.add("INCL", "ZBOXES_F01", "CALL SCREEN 100.")
    sim.add(*THE_REPORT, "REPORT zboxes.\nINCLUDE zboxes_f01.")
    with pytest.raises(InvalidInput, match="has screens"):
        await sap.refactor.rename_object(*THE_REPORT, "zcrates")
    sim.as_user("MARIA").edit(*THE_BOX, f"{BOX}\n* More", activate=False)
    with pytest.raises(InvalidInput, match="draft by MARIA"):
        await sap.refactor.rename_object(*THE_BOX, "zcl_crate")
    with pytest.raises(InvalidInput, match="cannot be renamed"):
        await sap.refactor.rename_object("TABL", "ZORDERS", "zorders2")


async def test_statements_move_into_a_method_with_saps_signature(sap, sim):
    result = await sap.refactor.extract_method(*THE_BOX, "double", 23, 23, activate=True)
    text = sim.source(*THE_BOX, "active")
    assert 'double( EXPORTING step = step CHANGING extra = extra ). " extra is even' in text
    assert "  METHOD double.\n    extra = step * 2.\n  ENDMETHOD." in text
    assert result.notes == (
        "SAP's signature: METHODS double IMPORTING step TYPE i CHANGING extra TYPE i.",
    )


async def test_lines_that_cannot_be_extracted(sap, sim):
    for name, lines, error, message in [
        ("part", (12, 16), InvalidInput, "one METHOD"),
        ("part", (14, 14), InvalidInput, "no statement"),
        ("part", (23, 99), InvalidInput, "no line 99"),
        ("make", (23, 23), InvalidInput, "taken"),
        ("part", (20, 20), SapError, "lines 20 to 20"),
    ]:
        with pytest.raises(error, match=message):
            await sap.refactor.extract_method(*THE_BOX, name, *lines)
    assert new_lines(sim) == []


async def test_a_pattern_is_replaced_in_code_and_listed_elsewhere(sap, sim):
    result = await sap.refactor.replace_all(r"step = (\d)", r"step = \1 + 1", "$BOXES", regex=True)
    assert new_lines(sim) == [
        "CALL METHOD cube->('GROW') EXPORTING step = 1 + 1.",
        "CALL METHOD box->grow EXPORTING step = 3 + 1.",
        "zcl_box=>make( )->grow( step = 1 + 1 ).",
    ]
    only = {"objects": [ObjectRef(*THE_BOX)]}
    result = await sap.refactor.replace_all("EXTRA", r"m\1", **only, dry_run=True, check=False)
    assert (result.places, left_alone(result)) == (3, [("comment", "ZCL_BOX", 23)])
    await sap.refactor.replace_all("extra", "more", **only, everywhere=True)
    assert 'more = step * 2. " more is even' in sim.source(*THE_BOX)


async def test_a_replacement_that_cannot_be_meant(sap, sim):
    for query, new, packages, message in [
        ("nowhere", "x", "$BOXES", "nothing to replace"),
        ("grow", "x", ["$BOXES", "$NONE*"], "Not all of the scope"),
        ("(grow)", "$1", "$BOXES", r"written as \\1"),
        ("grow", r"\2", "$BOXES", "does not fit"),
        ("x*", "y", "$BOXES", "no text"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            await sap.refactor.replace_all(query, new, packages, regex=True)
    assert new_lines(sim) == []


async def test_line_numbers_do_not_hit_other_code_after_her_edit(sap, sim):
    await sap.objects.read(*THE_BOX)
    sim.as_user("ANNA").edit(*THE_BOX, f"* One more line\n{BOX}")
    with pytest.raises(Conflict, match="line 7 may be other code"):
        await sap.refactor.rename(*THE_BOX, "larger", line=7, column=13)
    with pytest.raises(Conflict, match="line 12 may be other code"):
        await sap.refactor.extract_method(*THE_BOX, "part", 12, 12)
    await sap.objects.read(*THE_BOX)
    assert (
        "Rename grow" in (await sap.refactor.rename(*THE_BOX, "larger", line=8, column=13)).summary
    )


@pytest.mark.usefixtures("as_chats")
async def test_a_line_number_takes_the_hash_where_chats_have_counted_differently(sap, sim):
    await sap.objects.read(*THE_BOX)
    sim.as_user("ANNA").edit(*THE_BOX, f"* One more line\n{BOX}")
    digest = (await sap.objects.read(*THE_BOX)).hash
    await sap.objects.read_lines(*THE_BOX, 1, 2)
    with pytest.raises(Conflict, match="line 8 may be other code"):
        await sap.refactor.rename(*THE_BOX, "larger", line=8, old_name="grow")
    with pytest.raises(Conflict, match="line 13 may be other code"):
        await sap.refactor.extract_method(*THE_BOX, "part", 13, 13)
    with pytest.raises(Conflict, match="may be other code"):
        await sap.refactor.rename(*THE_BOX, "larger", line=1, column=13, expected_hash="0123")
    done = await sap.refactor.rename(*THE_BOX, "larger", line=8, column=13, expected_hash=digest)
    assert "Rename grow" in done.summary


async def test_an_object_stays_while_an_active_version_under_a_draft_uses_it(sap, sim):
    sim.add("PROG", "ZW", "REPORT zw.\nzcl_box=>make( ).")
    sim.as_user("ANNA").edit("PROG", "ZW", "REPORT zw.", activate=False)
    result = await sap.refactor.rename_object(*THE_BOX, "zcl_crate", activate=True)
    assert (result.ok, sim.exists(*THE_BOX)) == (False, True)
