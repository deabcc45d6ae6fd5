"""Unit results and coverage: recorded bodies, the levels of alerts, and the report formats."""

from xml.etree import ElementTree as ET

import pytest

from adt_core import Response, errors
from adt_core.ops import coverage, unit
from adt_core.ops.coverage import Ratio
from adt_core.services.unit import Coverage, Unit, UnitReport

MEASUREMENTS = "/sap/bc/adt/runtime/traces/coverage/measurements"


@pytest.fixture
def body(captures):
    return lambda name: Response(200, body=(captures / "unit" / f"{name}.xml").read_bytes())


def report_of(response):
    return UnitReport(label="X", risk="harmless", results=unit.decode_run(response).results)


@pytest.mark.parametrize(
    ("name", "verdict", "passed", "failures"),
    [
        ("run-752", "failed", 0, {"MAKE_ACTION": 16, "SUBMIT_RESULT": 20}),
        ("run-no-tests", "no tests", 0, {}),
        ("run-old-format", "passed", 6, {}),
        ("run-old-format-failure", "failed", 1, {"PRODUCT_COUCH_TEST": 23}),
        ("run-one-failure-754", "failed", 1, {"TEST_FAILS": 17}),
        ("run-sample-class", "failed", 1, {"TEST_ALWAYS_FAILS": 30}),
        ("run-with-coverage", "passed", 4, {}),
    ],
)
def test_recorded_runs(body, name, verdict, passed, failures):
    report = report_of(body(name))
    assert (report.verdict, report.count("passed")) == (verdict, passed)
    places = {x.method: x.alerts[-1].stack[0].location for x in report.results if x.alerts}
    assert {method: at.line for method, at in places.items()} == failures
    assert all(at.part == "testclasses" for at in places.values())
    assert unit.decode_run(body(name)).remarks == ()
    root = ET.fromstring(Unit.junit(report))
    assert int(root.get("failures")) == len(failures)
    assert int(root.get("errors")) == (verdict == "no tests")


def test_a_recorded_failure_in_full(body):
    failed = unit.decode_run(body("run-one-failure-754")).results[0]
    [alert] = failed.alerts
    assert (failed.name, failed.seconds) == ("ZCL_ZMCP_UT_PROBE LTCL_PROBE->TEST_FAILS", 0.05)
    assert alert.details[:2] == ("Different Values:", "Expected [43] Actual [42]")
    assert str(alert.stack[0]) == "CLAS ZCL_ZMCP_UT_PROBE (testclasses) line 17"


def test_recorded_coverage_of_a_class(body):
    uri = unit.decode_run(body("run-with-coverage")).coverage_uri
    assert uri == f"{MEASUREMENTS}/8EDEEFE4F3661FE19C834C526BB2B8A2"
    tree = coverage.decode_measurement(body("coverage-measurement-class"))
    found = Coverage(tree.nodes)
    assert tree.statements_uri.endswith("/results/8EDEEFE4F3661FE19C834C526BB2F8A2/statements")
    assert (found.statements, found.branches) == (Ratio(30, 49), Ratio(5, 14))
    assert (len(found.leaves), found.procedures) == (8, Ratio(3, 8))
    first = found.leaves[0]
    assert (first.name, first.location.line, str(first.statements)) == (
        "ADLER32",
        71,
        "87% (14/16)",
    )
    link = tree.nodes[0].children[0].statements_uri
    assert link.endswith("%3dCP/ZCL_ABAPGIT_HASH")
    assert coverage.children(link).request.path == link


def test_recorded_coverage_of_a_package_as_cobertura(body):
    found = Coverage(coverage.decode_measurement(body("coverage-measurement-package")).nodes)
    assert (found.nodes[0].name, found.statements) == ("ZSAMPLE_3", Ratio(2, 5))
    root = ET.fromstring(Unit.cobertura(found))
    assert (root.get("line-rate"), root.get("branch-rate")) == ("0.4000", "0.5000")
    assert [each.get("filename") for each in root.iter("class")] == ["zcl_sample3.clas.abap"]
    assert {x.get("number"): x.get("hits") for x in root.iter("line")} == {"18": "0", "24": "1"}


def test_recorded_cds_test_cases(body):
    cases = unit.decode_cds_test_cases(body("cds-testcases-i_currency"))
    assert [case.kind for case in cases] == ["CALCULATION"] * 3 + ["CAST"] * 2 + ["JOIN"] * 3
    assert (cases[0].method, cases[0].field) == ("calculate_altcurrkey", "ALTERNATIVECURRENCYKEY")
    assert [case.scenario for case in cases[5:]] == ["NEGATIVE", "POSITIVE", ""]
    [whole] = unit.decode_cds_test_cases(body("cds-testcases-i_language"))
    assert (whole.method, whole.title, whole.kind) == ("test_cds_view", "Test I_LANGUAGE.", "NONE")


@pytest.mark.parametrize(
    ("level", "kind", "severity", "methods", "verdict"),
    [
        ("run", "exception", "fatal", True, "failed"),
        ("program", "warning", "critical", False, "failed"),
        ("class", "exception", "critical", False, "failed"),
        ("class", "exception", "critical", True, "failed"),
        ("class", "warning", "tolerable", False, "skipped"),
        ("class", "abortion", "tolerable", True, "skipped"),
        ("class", "warning", "tolerable", True, "passed"),
        ("method", "failedAssertion", "tolerable", True, "passed"),
        ("method", "failedAssertion", "tolerant", True, "passed"),
        ("method", "abortion", "tolerable", True, "skipped"),
        ("method", "novel", "", True, "failed"),
    ],
)
def test_alerts_at_every_level(level, kind, severity, methods, verdict):
    alert = (
        f'<alerts><alert kind="{kind}" severity="{severity}"><title>Why</title></alert></alerts>'
    )
    at = dict.fromkeys(("run", "program", "class", "method"), "") | {level: alert}
    method = f'<testMethod c:name="M">{at["method"]}</testMethod>' if methods else ""
    text = (
        f'<runResult xmlns:c="http://www.sap.com/adt/core">{at["run"]}<program c:name="P">'
        f'{at["program"]}<testClasses><testClass c:name="C">{at["class"]}<testMethods>{method}'
        "</testMethods></testClass></testClasses></program></runResult>"
    )
    assert report_of(Response(200, body=text)).verdict == verdict
    assert "Why" in repr(unit.decode_run(Response(200, body=text)))


def test_statement_counts_can_be_lower_bounds():
    text = (
        '<r xmlns:c="http://www.sap.com/adt/core"><statementsResponse><statement executed="3">'
        '<c:objectReference c:uri="/sap/bc/adt/oo/classes/foo/source/main#start=54,1;end=54,64"/>'
        '<branch executedTrue="&gt;= 3" executedFalse="0"/></statement></statementsResponse></r>'
    )
    [hit] = coverage.decode_statements(Response(200, body=text))
    assert (hit.location.line, hit.hits, hit.branches) == (54, 3, Ratio(1, 2))


def test_nothing_to_measure_is_not_zero_and_almost_all_is_not_all():
    assert (Ratio().rate, str(Ratio())) == (None, "not measurable")
    assert str(Ratio(999, 1000)).startswith("99%")


@pytest.mark.parametrize("uri", ["", "/sap/bc/adt/oo/classrun/zcl_x", f"{MEASUREMENTS}/../../x"])
def test_a_coverage_link_must_lead_to_coverage(uri):
    with pytest.raises(errors.UnexpectedReply):
        coverage.measurement(uri, [])
