import pytest

from adt_core import Policy, SystemConfig, connect
from adt_testkit import Simulator
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.syntax import Checker


@pytest.mark.parametrize(
    "source",
    [
        "* IF it's\nWRITE 'it''s. IF'. \" IF `",
        "x = |a. \\| { COND #( WHEN a = '|' THEN |{ b }.| ) \" it's\n } '|.",
        "CLASS a DEFINITION DEFERRED. CLASS a DEFINITION LOCAL FRIENDS b. INTERFACE i LOAD.",
        "CLASS: a DEFINITION DEFERRED, b DEFINITION DEFERRED.",
        "method = 1. form-x = 2. class->run( ). loop += 1.",
        "DEFINE open. IF &1. END-OF-DEFINITION. open a. ENDIF.",
        "METHOD m BY DATABASE PROCEDURE FOR HDB.\n-- it's\nIF :a.b THEN END IF;\nENDMETHOD.",
        "EXEC SQL.\n SELECT a.b || c FROM t\nENDEXEC.",
        "TRY ##NO_HANDLER. ENDTRY. ##NEEDED",
    ],
)
def test_valid_abap_passes(source):
    assert Checker().check(types.PROGRAM, source) == []


@pytest.mark.parametrize(
    ("row", "source", "cause", "position"),
    [
        (types.CLASS, "METHOD m.\n  IF a.\nENDMETHOD.", "ENDIF", (3, 0)),
        (types.CLASS, "a = 1.\n  ENDLOOP.", 'no open "LOOP"', (2, 2)),
        (types.CLASS, "form f.", "ENDFORM", (1, 0)),
        (types.CLASS, "a = 'b.\nc = 'd'.", "literal", (1, 4)),
        (types.CLASS, "a = |b.", "template", (1, 4)),
        (types.CLASS, "a = 1.\nb = 2", "period", (2, 0)),
        (types.VIEW, "define view v {\n '}' // }\n /* } */", "not closed", (1, 14)),
        (types.VIEW, "{ }\n}", "Unexpected", (2, 0)),
    ],
)
def test_a_fault_is_found_where_it_is(row, source, cause, position):
    (finding,) = Checker().check(row, source)
    assert cause in finding.text
    assert (finding.line, finding.column) == position


async def test_a_customer_class_must_exist():
    known = (
        "zcl_order=>a( 'zcl_no=>b' ). cl_sap=>c( ). zlocal=>d( ). \" zcl_no=>e\nWRITE |zcl_no=>f|."
    )
    async with Simulator() as sim:
        sim.add("INCL", "ZPART", "CLASS zlocal DEFINITION. ENDCLASS.")
        sim.add("PROG", "ZGOOD", known, active=False)
        sim.add("PROG", "ZBAD", f"{known}\nx = VALUE #(\n  ( zcl_no=>g ) ).", active=False)
        config = SystemConfig(
            url=sim.url, user=sim.user, password=sim.password, policy=Policy.permissive()
        )
        async with connect(config) as sap:
            assert not (await sap.objects.check("PROG", "ZGOOD")).messages
            (found,) = (await sap.objects.check("PROG", "ZBAD")).messages
            assert (found.text, found.location.line) == ('Type "ZCL_NO" is unknown.', 4)
            for name in ("ZGOOD", "ZBAD"):
                await sap.objects.activate("PROG", name)
        assert [sim.is_active("PROG", name) for name in ("ZGOOD", "ZBAD")] == [True, False]
