"""Clean Core levels: from recorded replies, on the simulator, and what must never be level A."""

import pytest

from adt_core import ObjectRef, Policy, errors
from adt_core.abap.table_access import table_accesses

VARIANT = "Z_CLEAN_CORE"
XML = {"Content-Type": "application/xml"}
PROGRAM = ObjectRef("PROG", "ZP")
RELEASED = "cl_released=>run( )."


@pytest.fixture
def sap(sim, connect):
    for name in ("CL_RELEASED", "CL_INTERNAL", "CL_OLD", "/PARTNER/CL_X"):
        sim.add("CLAS", name, f"CLASS {name} DEFINITION PUBLIC.\nENDCLASS.", "SABP")
    sim.add("TABL", "MARA", "define table mara { key matnr : abap.char(40); }", "MG")
    sim.set_api_state("CLAS", "CL_RELEASED", "RELEASED")
    sim.set_api_state("CLAS", "CL_OLD", "DEPRECATED", successor="CL_RELEASED")
    for priority in (1, 2, 3):
        sim.script_atc(f"prio{priority}", f"Priority {priority}", priority, variant=VARIANT)
    return connect(Policy())


@pytest.fixture
def grade(sim, sap):
    async def run(code, **options):
        sim.add("PROG", "ZP", f"REPORT zp.\n{code}")
        [only] = (await sap.atc.clean_core([PROGRAM], **options)).grades
        return only

    return run


@pytest.mark.parametrize(
    ("code", "level", "debt"),
    [
        (f"{RELEASED}\nNEW zcl_order( ).\nUPDATE zorders SET a = 1.", "A", 0),
        ('cl_internal=>run( ). " prio3', "B", 1),
        ('" prio3\n" prio2\n" prio2', "C", 11),
        ('" prio1\n" prio2\n" prio3', "D", 16),
        ("cl_internal=>run( ).", "C", 0),
        ("cl_old=>run( ).", "C", 0),
        ("/partner/cl_x=>run( ).", "C", 0),
        ("SELECT * FROM mara INTO TABLE @DATA(rows).", "C", 0),
        ("cl_unknown=>run( ).", None, 0),
        ("CALL FUNCTION 'UNKNOWN'.", None, 0),
        ("SELECT * FROM unknown INTO TABLE @DATA(rows).", None, 0),
        ("DATA x TYPE REF TO ty_inherited.\nMODIFY inherited_rows FROM x.", "A", 0),
        ('MODIFY mara FROM row. " prio3', "D", 1),
        ("DATA mara TYPE TABLE OF i.\nMODIFY mara FROM 1.", "A", 0),
    ],
)
async def test_levels(grade, code, level, debt):
    found = await grade(code)
    assert (found.level, found.debt) == (level, debt)


def _worklist(sim, body):
    sim.on("GET", "*/atc/worklists/*", times=None).status(200, body, XML)


FAULTS = {
    "Tool failure": lambda sim: sim.script_atc_failure("Check crashed"),
    "does not list it": lambda sim: _worklist(sim, "<worklist/>"),
    "broke down": lambda sim: sim.script_atc("REPORT", "No RFC", 3, message_id="RFC_ERROR"),
    "no Clean Core variant": lambda sim: sim.on("GET", "*/atc/variants", times=2).status(404),
    "no release state for CL_RELEASED": lambda sim: sim.on("GET", "*/apireleases/*").status(404),
    "could not be looked up": lambda sim: sim.on("GET", "*/search", times=None).status(500),
    "could not be read": lambda sim: sim.on("GET", "*/zp/source/main", times=None).status(500),
    "whether it is active": lambda sim: sim.on("GET", "*/programs/zp", times=None).status(500),
}


@pytest.mark.parametrize("gap", FAULTS)
async def test_what_was_not_checked_has_no_level(sim, sap, grade, gap):
    assert (await grade(RELEASED)).level == "A"
    FAULTS[gap](sim)
    report = await sap.atc.clean_core([PROGRAM])
    [found] = report.grades
    assert (found.level, report.ok, report.figures.share["A"]) == (None, False, 0)
    assert gap in " ".join(found.gaps)


async def test_a_broken_run_leaves_a_bound_and_only_d_as_a_level(sim, grade):
    sim.script_atc_failure("Check crashed")
    codes = ('" prio2', "cl_internal=>run( ).", '" prio1', "DELETE FROM mara.")
    found = [await grade(code) for code in codes]
    assert [(x.level, x.at_best) for x in found] == [(None, "C"), (None, "B"), *[("D", "D")] * 2]


async def test_a_draft_is_not_level_a(sim, sap):
    sim.add("PROG", "ZP", "REPORT zp.\nDELETE FROM mara.", active=False)
    [found] = (await sap.atc.clean_core([PROGRAM])).grades
    assert (found.level == "A", "draft" in found.gaps[0]) == (False, True)


async def test_share_and_debt_by_package(sim, sap):
    sim.add_package("ZSUB", "ZTOP")
    sim.add("INCL", "ZSHARED", '" prio2', "ZSUB")
    for name, code in {
        "ZA": RELEASED,
        "ZC1": "INCLUDE zshared.",
        "ZC2": "INCLUDE zshared.",
    }.items():
        sim.add("PROG", name, f"REPORT {name}.\n{RELEASED}\n{code}", "ZTOP")
    sim.add("PROG", "ZD", 'REPORT zd.\n" prio1\n" prio3', "ZSUB")
    report = await sap.atc.clean_core(package="ZTOP")
    assert [(x.ref.name, x.level, x.debt) for x in report.grades] == [
        ("ZD", "D", 11),
        *[(name, "C", 5) for name in ("ZC1", "ZC2", "ZSHARED")],
        ("ZA", "A", 0),
    ]
    assert (report.ok, report.variant, report.figures.debt) == (True, VARIANT, 16)
    assert report.figures.share == {"A": 20, "B": 0, "C": 60, "D": 20}
    assert [(k, x.total, x.debt) for k, x in report.packages.items()] == [
        ("ZSUB", 2, 16),
        ("ZTOP", 3, 5),
    ]
    assert sum("apireleases" in request.path for request in sim.requests) == 1

    cut = await sap.atc.clean_core(package="ZTOP", max_objects=1)
    figures = cut.figures
    assert (figures.total, figures.not_graded, figures.debt_is_complete) == (5, 4, False)
    assert (cut.ok, sum(x.total for x in cut.packages.values())) == (False, 5)
    assert (await sap.atc.clean_core(package="ZTOP", max_objects=1, allow_skipped=True)).ok


async def test_includes_modules_and_views_are_read(sim, sap, grade):
    sim.add("INCL", "ZOUTER", "INCLUDE zinner.")
    sim.add("INCL", "ZINNER", "INCLUDE zouter.\ncl_old=>run( ).")
    [use] = (await grade("INCLUDE zouter.")).uses
    assert (use.name, use.state, use.successors) == ("CL_OLD", "DEPRECATED", ("CL_RELEASED",))
    sim.add("FUNC", "Z_F", "FUNCTION z_f.\nDELETE FROM mara.\nENDFUNCTION.", group="ZG")
    sim.add("DDLS", "ZV", "define view entity ZV as select from mara { key matnr }")
    report = await sap.atc.clean_core([ObjectRef("FUNC", "Z_F", "ZG"), ObjectRef("DDLS", "ZV")])
    assert [(str(x.ref), x.level) for x in report.grades] == [("FUGR ZG", "D"), ("DDLS ZV", "C")]


async def test_nothing_is_no_success(sim, sap):
    sim.add_package("ZEMPTY")
    assert not (await sap.atc.clean_core(package="ZEMPTY")).ok
    with pytest.raises(errors.NotFound):
        await sap.atc.clean_core([PROGRAM])
    with pytest.raises(errors.InvalidInput, match="no check variant"):
        await sap.atc.clean_core(package="ZSHOP", variant="Z_CLEAN")


async def test_another_variant_counts_only_if_it_is_named(sim, connect):
    sim.script_atc("METHOD", "Slow", 1)
    atc, order = connect().atc, [ObjectRef("CLAS", "ZCL_ORDER")]
    report = await atc.clean_core(order)
    assert (report.variant, report.grades[0].level) == (None, None)
    assert not any("atc/runs" in request.path for request in sim.requests)
    named = await atc.clean_core(order, variant="default")
    assert (named.grades[0].level, "hold only if DEFAULT" in named.notes[0]) == ("D", True)


async def test_an_unconfirmed_variant_gives_no_level(sim, grade):
    """SAP would run DEFAULT for it, whose errors are not level D."""
    sim.script_atc("REPORT", "Slow", 1)
    sim.on("GET", "*/atc/variants", times=2).status(404)
    found = await grade(RELEASED, variant="Z_TYPO")
    assert (found.level, found.debt, "cannot be confirmed" in found.gaps[0]) == (None, 0, True)


async def test_the_limit_changes_no_level(sim, sap):
    sim.add("TABL", "/OWN/T", "define table /own/t { key id : abap.char(4); }", "/OWN/P")
    sim.add("PROG", "ZP", "REPORT zp.\nDELETE FROM /own/t.", "/OWN/P")
    [found] = (await sap.atc.clean_core(package="/OWN/P", max_objects=1)).grades
    assert (found.ref, found.level) == (PROGRAM, "A")


async def test_an_include_of_an_own_function_group_is_not_passed_over(grade):
    found = await grade("INCLUDE lzotherf01.")
    assert (found.level, "LZOTHERF01 could not be read" in found.gaps[0]) == (None, True)


async def test_ecc_is_refused(sim, sap):
    feed = (
        "<feed><entry><id>SAP_APPL</id><title>618;SAPK-61801;0001;Logistics</title></entry></feed>"
    )
    sim.on("GET", "*/system/components").status(200, feed, XML)
    with pytest.raises(errors.InvalidInput, match="ECC"):
        await sap.atc.clean_core(package="ZSHOP")


async def test_recorded_findings(sim, sap, captures, monkeypatch):
    monkeypatch.setattr("adt_core.services.atc._runs._QUIET", 0)
    name = "Z_CREATE_BOOKING_SAMPLES"
    sim.add("PROG", name, f"REPORT {name}.")

    async def graded():
        _worklist(sim, (captures / "atc/worklist-findings.xml").read_bytes())
        [found] = (await sap.atc.clean_core([ObjectRef("PROG", name)])).grades
        return found.level, found.at_best, found.debt

    assert await graded() == ("C", "C", 5)
    failure = (captures / "atc/run-tool-failure.xml").read_bytes()
    sim.on("POST", "*/atc/runs").status(200, failure, XML)
    assert await graded() == (None, "C", 5)


async def test_a_recorded_worklist_of_other_objects_grades_nothing(sim, grade, captures):
    _worklist(sim, (captures / "atc/worklist-transport.xml").read_bytes())
    assert (await grade(RELEASED)).level is None


async def test_a_recorded_release_state(sim, grade, captures):
    """It has the word RELEASED among the states that it could go to."""
    body = (captures / "objects/api-release-unreleased.xml").read_bytes()
    sim.on("GET", "*/apireleases/*").status(200, body, XML)
    found = await grade(RELEASED)
    assert (found.level, [use.state for use in found.unreleased]) == ("C", ["NOT_RELEASED"])


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("SELECT a~x FROM ( mara AS a JOIN /ns/t AS b ON a~x = b~x ) INTO @x.", "MARA /NS/T"),
        ("select x from a where y in ( select y from b ) into table @t.", "A B"),
        ("SELECT x FROM (name) INTO x. SELECT x FROM @rows AS r INTO @x.", ""),
        ("WITH +c AS ( SELECT x FROM a ) SELECT x FROM +c INTO @x.", "A"),
        ("SELECT x FROM a FOR ALL ENTRIES IN t INTO x. MODIFY a FROM TABLE t.", "A!"),
        ("UPDATE: a SET x = 1, b FROM y. INSERT INTO c VALUES y. DELETE FROM d.", "A! B! C! D!"),
        ("INSERT a FROM ( SELECT * FROM b ). MODIFY c. DELETE d FROM TABLE t.", "A! B C! D!"),
        ("INSERT a INTO TABLE t. MODIFY b FROM y INDEX 1. DELETE c WHERE x = 1.", ""),
        ("DELETE FROM MEMORY ID 'X'. MODIFY SCREEN. INSERT REPORT r FROM t.", ""),
        ("DATA(a) = t. MODIFY a FROM y. FORM f TABLES b STRUCTURE s. DELETE b.", ""),
        ("* DELETE FROM a.\nWRITE 'UPDATE b'. MODIFY ENTITIES OF c ENTITY d.", ""),
    ],
)
def test_table_accesses(code, expected):
    assert " ".join(x.name + "!" * x.writes for x in table_accesses(code)) == expected


async def test_an_exemption_does_not_improve_a_level(sap, sim, grade):
    sim.script_atc("cl_internal", "Internal API", 2, variant=VARIANT, exempted=True)
    assert (await grade('cl_internal=>run( ).\n" prio3')).level == "C"
    ordinary = await sap.atc.run([PROGRAM], variant=VARIANT)
    assert [each.priority for each in ordinary.findings] == [3]
