"""Runs of unit tests against the simulator."""

import asyncio
from xml.etree import ElementTree as ET

import pytest

from adt_core import ObjectRef, Policy, errors
from adt_core.ops import coverage, unit
from adt_testkit.simulator.unit_tests import limit_risk_level

ORDER, MIXED = [ObjectRef("CLAS", "ZCL_ORDER")], [ObjectRef("CLAS", "ZCL_MIXED")]
RUNS = "*/abapunit/testruns"
TESTS = """\
class base definition abstract for testing risk level harmless.
  methods: inherited for testing, setup. " methods commented for testing.
endclass.
class ltc_job definition for testing inheriting from base risk level harmless.
  methods: t26_a for testing raising cx_root, t26_b for testing, t27 for testing, helper.
endclass.
class ltc_other definition for testing risk level harmless. methods t26_c for testing. endclass.
class ltc_db definition for testing risk level dangerous. methods commits for testing. endclass.
class unrated definition for testing. methods risky for testing. endclass.
class double definition for testing. methods stub. endclass."""
BOTH_FORMS = pytest.mark.parametrize("sim", [{"release": "750"}, {"release": "758"}], indirect=True)


@pytest.fixture(autouse=True)
def _mixed(sim):
    sim.add("CLAS", "ZCL_MIXED", includes={"testclasses": TESTS})


def runs(sim):
    return sum(request.path.endswith("/testruns") for request in sim.requests)


@BOTH_FORMS
async def test_a_harmless_run_is_a_read_and_names_what_it_left_out(connect):
    report = await connect(Policy()).unit.run(MIXED)
    assert (report.verdict, report.count("passed"), report.notes) == ("skipped", 5, ())
    assert list(map(str, report.left_out)) == [
        "ZCL_MIXED LTC_DB (dangerous)",
        "ZCL_MIXED UNRATED (critical, as it has no RISK LEVEL)",
    ]


async def test_a_failing_class_without_a_risk_level_does_not_pass_unseen(sim, sap):
    sim.script_unit_tests("CLAS", "ZCL_MIXED", failed={"UNRATED->RISKY": "No."})
    report = await sap.unit.run(MIXED)
    assert (report.ok, ET.fromstring(sap.unit.junit(report)).get("errors")) == (False, "1")
    assert (await sap.unit.run(MIXED, risk="critical")).verdict == "failed"
    assert (await sap.unit.run(MIXED, test_class="LTC_JOB")).verdict == "passed"


@pytest.mark.parametrize("refs", [ORDER, [ObjectRef("CLAS", "ZCL_SHOP_STOCK")]])
async def test_tests_that_could_not_be_looked_for_are_no_pass(sim, sap, refs):
    sim.on("GET", "*/includes/testclasses", times=None).status(403, "No.")
    report = await sap.unit.run(refs)
    assert (report.verdict, len(report.unread)) == ("skipped", 1)


async def test_riskier_tests_need_execute_and_are_audited(sim, connect, audit_lines):
    with pytest.raises(errors.Refused, match="SAP_ALLOW_EXECUTE"):
        await connect(Policy()).unit.run(MIXED, risk="dangerous")
    with pytest.raises(errors.Refused):
        await connect(Policy()).run(unit.run_tests([MIXED[0].uri], "critical"))
    assert not sim.requests
    for risk, passed in (("dangerous", 6), ("critical", 7)):
        assert (await connect().unit.run(MIXED, risk=risk)).count("passed") == passed
    assert len(audit_lines()) == 4


@BOTH_FORMS
@pytest.mark.parametrize(
    ("test_class", "method", "ran"),
    [
        ("ltc_job", "t26_*", "T26_A T26_B"),
        ("", "T26_?", "T26_A T26_B T26_C"),
        ("", " t27 , inherited,", "INHERITED T27"),
        ("ltc_o*", "", "T26_C"),
        (["ltc_job", "ltc_other"], "t27,t26_c", "T27 T26_C"),
        ("ltc_job", "*", "INHERITED T26_A T26_B T27"),
    ],
)
async def test_filters(sap, test_class, method, ran):
    report = await sap.unit.run(MIXED, test_class=test_class, method=method)
    assert (report.verdict, " ".join(x.method for x in report.results)) == ("passed", ran)


@pytest.mark.parametrize(
    ("chosen", "verdict", "unmatched"),
    [
        ({"method": "set*"}, "no tests", ("SET*",)),
        ({"test_class": "ltc_jbo"}, "no tests", ("LTC_JBO",)),
        ({"method": "t27,typo"}, "skipped", ("TYPO",)),
        ({"test_class": "ltc_db"}, "skipped", ()),
        ({"method": "t27,risky"}, "skipped", ()),
        ({"method": "comm*"}, "skipped", ()),
    ],
)
async def test_a_filter_that_is_not_fulfilled_is_no_pass(sap, chosen, verdict, unmatched):
    report = await sap.unit.run(MIXED, **chosen)
    assert (report.verdict, report.unmatched) == (verdict, unmatched)
    assert ("LTC_JOB->T27" in report.available) == bool(unmatched)
    assert ET.fromstring(sap.unit.junit(report)).get("errors") == "1"


@pytest.mark.parametrize(
    "bad",
    [
        {"method": "a;testmethod=b"},
        {"method": ","},
        {"risk": "mild"},
        {"timeout": 0},
        {"timeout": 901},
        {"objects": (), "package": "$TMP", "method": "x"},
    ],
)
async def test_bad_input_sends_nothing(sim, sap, bad):
    with pytest.raises(errors.InvalidInput):
        await sap.unit.run(**{"objects": MIXED} | bad)
    assert not sim.requests


async def test_an_aborted_class_setup_is_a_failure(sim, sap):
    sim.script_unit_tests("CLAS", "ZCL_MIXED", raised={"LTC_JOB": "CX_SETUP"})
    report = await sap.unit.run(MIXED)
    assert [(x.name, x.status) for x in report.results] == [
        ("ZCL_MIXED LTC_JOB", "failed"),
        ("ZCL_MIXED LTC_OTHER->T26_C", "passed"),
    ]
    assert report.verdict == "failed"


async def test_a_class_above_the_clients_limit_is_a_skip(sim, sap):
    limit_risk_level(sim, "harmless")
    report = await sap.unit.run(MIXED, risk="dangerous")
    [skipped] = [x for x in report.results if x.status == "skipped"]
    assert (report.verdict, skipped.test_class) == ("skipped", "LTC_DB")
    assert "exceeds upper limit" in skipped.alerts[0].title


async def test_a_test_may_skip_itself_in_a_passing_run(sim, sap):
    sim.script_unit_tests("CLAS", "ZCL_ORDER", skipped={"LTCL_ORDER->SUMS_ITEMS": "No data"})
    assert (await sap.unit.run(ORDER)).verdict == "passed"
    assert (await sap.unit.run(ORDER, method="sums_items")).verdict == "skipped"


async def test_declared_tests_that_sap_passes_over_are_a_skip(sim, sap):
    sim.on("POST", RUNS).status(200, "<runResult/>")
    assert (await sap.unit.run(ORDER)).verdict == "skipped"


async def test_a_syntax_error_is_a_failure_and_not_no_tests(sim, sap):
    sim.script_syntax_error("LOOP AT", "Unknown field")
    [result] = (await sap.unit.run(ORDER)).results
    assert (result.name, result.status) == ("ZCL_ORDER", "failed")


@pytest.mark.parametrize(
    "fault",
    [
        lambda rule: rule.drop(after=True),
        lambda rule: rule.status(503),
        lambda rule: rule.status(429),
        lambda rule: rule.status(406),
        lambda rule: rule.status(403, "No authorization"),
        lambda rule: rule.status(200, ""),
        lambda rule: rule.status(200, "<runResult><program>"),
        lambda rule: rule.status(200, "<other/>"),
    ],
)
@pytest.mark.parametrize("method", ["", "sums_items"])
async def test_a_broken_run_is_an_error_and_is_not_sent_again(sim, sap, fault, method):
    fault(sim.on("POST", RUNS))
    with pytest.raises(errors.AdtError):
        await sap.unit.run(ORDER, method=method)
    assert runs(sim) == 1


async def test_runs_stay_out_of_envelopes_and_are_not_sent_again(sim, sap):
    rule = sim.on("POST", RUNS, times=None).drop(after=True)
    with pytest.raises(errors.NetworkError):
        await sap._ctx.executor.batch(unit.run_tests([r.uri]) for r in ORDER + MIXED)  # noqa: SLF001
    bodies = [request.body for request in sim.requests if request.method == "POST"]
    assert 0 < rule.hits == len(bodies) == len(set(bodies))


async def test_a_logon_page_is_no_result(sim, sap):
    sim.on("POST", RUNS, times=None).logon_page()
    with pytest.raises(errors.LogonFailed) as caught:
        await sap.unit.run(ORDER)
    assert "<" not in str(caught.value)


async def test_a_timeout_says_that_the_tests_may_go_on(sim, sap):
    proceed = asyncio.Event()
    sim.on("POST", RUNS).call(proceed.wait)
    with pytest.raises(errors.TimedOut, match="may still be running"):
        await sap.unit.run(ORDER, timeout=0.3)
    proceed.set()
    assert runs(sim) == 1


async def test_a_draft_is_named_and_not_run(sim, sap):
    assert (await sap.unit.run(ORDER)).drafts == ()
    sim.as_user("A").edit("CLAS", "ZCL_ORDER", TESTS, include="testclasses", activate=False)
    report = await sap.unit.run(ORDER)
    assert (list(report.drafts), report.count("passed"), report.left_out) == (ORDER, 2, ())


async def test_packages_and_transports(sim, sap):
    sim.add_package("ZLOW", parent="ZTOP", transportable=True)
    sim.add("INCL", "ZT_TESTS", TESTS, "ZLOW")
    sim.add("PROG", "ZT", "REPORT zt.\nINCLUDE zt_tests.\nINCLUDE zt_gone IF FOUND.", "ZLOW")
    sim.add("INCL", "LZGT99", TESTS, "ZTOP", group="ZG")
    sim.add("FUNC", "Z_F", "FUNCTION z_f.\nENDFUNCTION.", "ZTOP", group="ZG")
    number = sim.add_transport("Work", objects=[("INCL", "ZT_TESTS")])
    for how, programs in (
        ({"package": "ZTOP"}, {"ZT", "ZG"}),
        ({"transport": number}, {"ZT"}),
        ({"objects": [ObjectRef("FUNC", "Z_F", "ZG")]}, {"ZG"}),
    ):
        report = await sap.unit.run(**how)
        assert {x.program for x in report.results} == {x.program for x in report.left_out}
        assert (report.verdict, {x.program for x in report.results}) == ("skipped", programs)


async def test_no_tests_and_no_object_differ(sim, sap):
    for ref in (ObjectRef("CLAS", "ZCL_SHOP_STOCK"), ObjectRef("INTF", "ZIF_ORDER")):
        assert (await sap.unit.run([ref])).verdict == "no tests"
    with pytest.raises(errors.NotFound):
        await sap.unit.run([*ORDER, ObjectRef("CLAS", "ZCL_NONE")])
    assert runs(sim) == 1


async def test_a_line_within_a_method_becomes_one_of_the_source(sim, sap):
    uri = f"{ORDER[0].source_uri()}#type=CLAS%2FOM;name=TOTAL;start=2"
    text = (
        '<runResult xmlns:c="http://www.sap.com/adt/core"><alerts><alert severity="fatal">'
        f'<stack><stackEntry c:uri="{uri}"/></stack></alert></alerts></runResult>'
    )
    sim.on("POST", RUNS).status(200, text)
    [result] = (await sap.unit.run(ORDER)).results
    lines = [line.strip() for line in sim.source("CLAS", "ZCL_ORDER").split("\n")]
    assert result.alerts[0].stack[0].location.line == lines.index("METHOD total.") + 2


async def test_text_stays_text_in_junit(sim, sap):
    message = "<a b=\"c\"> & ]]> 'ü'"
    sim.script_unit_tests("CLAS", "ZCL_ORDER", failed={"LTCL_ORDER->SUMS_ITEMS": message})
    root = ET.fromstring(sap.unit.junit(await sap.unit.run(ORDER)))
    case = root.find(".//testcase[failure]")
    assert message in case[0].get("message")
    assert (case.get("file"), case.get("line")) == ("zcl_order.clas.testclasses.abap", "9")
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("2", "1", "0")


async def test_coverage_by_line(sap):
    found = (await sap.unit.run(ORDER, method="sums_items", coverage="lines")).coverage
    assert {node.name for node in found.leaves if node.statements.executed} >= {"ADD_ITEM", "TOTAL"}
    assert 0 < found.statements.rate < 1
    hits = [int(x.get("hits")) for x in ET.fromstring(sap.unit.cobertura(found)).iter("line")]
    assert (sum(hits), len(hits)) == (found.statements.executed, found.statements.total)


@pytest.mark.parametrize(
    ("path", "note"), [("*/measurements/*", "NOT MEASURED"), ("*/statements", "not by line")]
)
async def test_missing_coverage_is_said_and_keeps_the_results(sim, sap, path, note):
    sim.on("POST", path).status(400, "No")
    report = await sap.unit.run(ORDER, coverage="lines")
    assert (report.count("passed"), bool(report.coverage)) == (2, path == "*/statements")
    assert note in report.notes[0]


async def test_children_behind_a_link_are_fetched(sim, sap, captures):
    link = '<link rel="next" href="/sap/bc/adt/runtime/traces/coverage/results/1/node?from=2"/>'
    sim.on("POST", "*/measurements/*").status(
        200, f"<result><nodes><node>{link}</node></nodes></result>"
    )
    recorded = (captures / "unit" / "coverage-measurement-class.xml").read_bytes()
    sim.on("GET", "*/results/1/node", query={"from": "2"}).status(200, recorded)
    assert len((await sap.unit.run(ORDER, coverage=True)).coverage.leaves) == 8


async def test_the_simulator_uses_the_recorded_names(sap, captures):
    def names(body):
        nodes = ET.fromstring(body).iter()
        return {(n.tag, c) for n in nodes for c in [*n.attrib, *(child.tag for child in n)]}

    run = unit.run_tests([ORDER[0].uri], coverage=True)
    for op, name in (
        (run, "run-with-coverage"),
        (
            coverage.measurement((await sap.run(run)).coverage_uri, [ORDER[0].uri]),
            "coverage-measurement-class",
        ),
    ):
        body = await sap.run(type(op)(op.request, lambda reply: reply.body, op.effect))
        assert names(body) <= names((captures / "unit" / f"{name}.xml").read_bytes())


@pytest.mark.parametrize("sim", [{"release": "758"}], indirect=True)
async def test_cds_test_cases_name_the_release_they_need(sap):
    with pytest.raises(errors.Unsupported, match=r"8\.16"):
        await sap.unit.cds_test_cases("ZI_ORDER")


async def test_tests_that_come_from_a_global_class_are_not_overlooked(sim, sap):
    base = (
        "CLASS zcl_base DEFINITION PUBLIC ABSTRACT FOR TESTING.\nPUBLIC SECTION.\n"
        "METHODS shared FOR TESTING.\nENDCLASS.\nCLASS zcl_base IMPLEMENTATION.\n"
        "METHOD shared.\nENDMETHOD.\nENDCLASS."
    )
    local = (
        "class ok definition for testing risk level harmless. methods t for testing. endclass.\n"
        "class heir definition for testing inheriting from zcl_base. endclass.\n"
        "class double definition for testing inheriting from zcl_order. endclass."
    )
    sim.add("CLAS", "ZCL_BASE", base)
    sim.add("CLAS", "ZCL_HEIR", includes={"testclasses": local})
    refs = [ObjectRef("CLAS", "ZCL_HEIR")]
    report = await sap.unit.run(refs)
    assert (report.verdict, [x.test_class for x in report.left_out]) == ("skipped", ["HEIR"])
    report = await sap.unit.run(refs, method="sha*", risk="critical")
    assert [(x.test_class, x.method) for x in report.results] == [("HEIR", "SHARED")]


async def test_coverage_names_the_programs_that_its_figures_leave_out(sap):
    untested = ObjectRef("CLAS", "ZCL_SHOP_STOCK")
    report = await sap.unit.run([*ORDER, untested], coverage=True)
    assert report.coverage.unmeasured == (untested,)
    assert "figures leave out" in report.notes[0]
    assert (await sap.unit.run(ORDER, coverage=True)).notes == ()


async def test_a_pattern_does_not_pass_over_the_tests_of_a_macro(sim, sap):
    assert (await sap.unit.run(MIXED, method="t26*")).ok
    tests = TESTS.replace("methods t26_c for testing.", "methods t26_c for testing. case_of t26_d.")
    sim.add("CLAS", "ZCL_MIXED", includes={"testclasses": tests})
    report = await sap.unit.run(MIXED, method="t26*")
    assert (report.ok, "macro may declare tests in LTC_OTHER" in report.notes[0]) == (False, True)
    assert (await sap.unit.run(MIXED, test_class="ltc_job", method="t26*")).ok
