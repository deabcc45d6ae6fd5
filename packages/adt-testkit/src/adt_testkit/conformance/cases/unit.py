"""ABAP Unit. Only tests that the cases write themselves are run."""

from adt_core import ObjectRef, errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect, refused, unique_name

_TESTS = """\
CLASS ltcl_safe DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS first FOR TESTING.
    METHODS second FOR TESTING.
ENDCLASS.

CLASS ltcl_safe IMPLEMENTATION.
  METHOD first.
    cl_abap_unit_assert=>assert_not_initial( NEW {name}( )->one( ) ).
  ENDMETHOD.

  METHOD second.
    cl_abap_unit_assert=>assert_not_initial( 2 ).
  ENDMETHOD.
ENDCLASS.

CLASS ltcl_risky DEFINITION FINAL FOR TESTING RISK LEVEL CRITICAL DURATION SHORT.
  PRIVATE SECTION.
    METHODS third FOR TESTING.
ENDCLASS.

CLASS ltcl_risky IMPLEMENTATION.
  METHOD third.
    cl_abap_unit_assert=>assert_not_initial( 3 ).
  ENDMETHOD.
ENDCLASS."""
_UNTESTED = """\
CLASS {name} DEFINITION PUBLIC CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS idle RETURNING VALUE(result) TYPE i.
ENDCLASS.

CLASS {name} IMPLEMENTATION.
  METHOD idle.
    result = 1.
  ENDMETHOD.
ENDCLASS."""


async def _tested_class(trial: Trial) -> ObjectRef:
    ref = await trial.create()
    result = await trial.sap.objects.update(
        "CLAS",
        ref.name,
        _TESTS.format(name=ref.name.lower()),
        include="testclasses",
        transport=trial.transport,
        activate=True,
    )
    expect(result.ok, "The test include was not activated.")
    return ref


@case("A transport request that does not exist is an error, not an empty run")
async def missing_transport(trial: Trial) -> None:
    with refused(errors.SapError, "The run took place."):
        await trial.sap.unit.run(transport="ZZZK999999")


@case("A class that does not exist is not called free of tests")
async def missing_class(trial: Trial) -> None:
    with refused(errors.NotFound, "The run took place."):
        await trial.sap.unit.run([ObjectRef("CLAS", unique_name())])


@case("A harmless run leaves the riskier class out, and is no pass", writes=True)
async def harmless(trial: Trial) -> None:
    report = await trial.sap.unit.run([await _tested_class(trial)])
    expect(not report.ok and report.count("passed") == 2, f"The results are {report.results}.")
    left_out = [each.test_class for each in report.left_out]
    expect(left_out == ["LTCL_RISKY"], f"Left out are {left_out}.")


@case("A filter runs one test method", writes=True)
async def one_method(trial: Trial) -> None:
    report = await trial.sap.unit.run([await _tested_class(trial)], method="sec*")
    ran = [result.method for result in report.results]
    expect(ran == ["SECOND"], f"SAP ran {ran}.")


@case("Coverage tells the method that ran from the one that did not", writes=True)
async def coverage(trial: Trial) -> None:
    report = await trial.sap.unit.run([await _tested_class(trial)], coverage="lines")
    leaves = report.coverage.leaves if report.coverage else []
    rates = {node.name: node.statements.rate for node in leaves}
    expect(rates == {"ONE": 1, "TWO": 0}, f"The rates are {rates}. {' '.join(report.notes)}")
    expect(report.coverage and report.coverage.lines, " ".join(report.notes))


@case("Coverage names a class that no test reached", writes=True)
async def unreached(trial: Trial) -> None:
    tested, other = await _tested_class(trial), await trial.create(source=_UNTESTED)
    report = await trial.sap.unit.run([tested, other], coverage=True)
    found = report.coverage
    counted = found and any(node.location.ref == other for node in found.leaves)
    expect(counted or (found and found.unmeasured == (other,)), f"The coverage is {found}.")
