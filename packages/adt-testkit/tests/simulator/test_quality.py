"""Unit tests, ATC and dumps."""

from datetime import UTC, datetime
from urllib.parse import quote
from xml.etree import ElementTree as ET

import pytest

ORDER = "oo/classes/zcl_order"
NAME = "{http://www.sap.com/adt/core}name"
FINDING = "{http://www.sap.com/adt/atc/finding}"
TESTS = """\
class base definition abstract for testing risk level harmless.
  methods: inherited for testing, setup. " methods commented for testing.
endclass.
class base implementation. method inherited. endmethod. endclass.
class child definition for testing inheriting from base risk level harmless.
  methods: own for testing raising cx_root, helper.
endclass.
class unrated definition for testing. methods risky for testing. endclass.
class slow definition for testing risk level harmless duration long.
  methods waits for testing.
endclass.
class double definition for testing risk level harmless. methods stub. endclass."""


def outcomes(reply):
    return {
        f"{owner.get(NAME)}->{method.get(NAME)}": [
            (alert.get("kind"), alert.get("severity")) for alert in method.iter("alert")
        ]
        for owner in ET.fromstring(reply.text).iter("testClass")
        for method in owner.iter("testMethod")
    }


async def test_tests_come_from_the_source_and_the_asked_levels(wire):
    wire.sim.add("CLAS", "ZCL_T", "", includes={"testclasses": TESTS})
    harmless = {"CHILD->INHERITED": [], "CHILD->OWN": []}
    assert outcomes(await wire.unit("oo/classes/zcl_t")) == harmless
    assert outcomes(await wire.unit("oo/classes/zcl_t", risks="critical")) == {"UNRATED->RISKY": []}
    assert "noTestClasses" in (await wire.unit("oo/classes/zcl_t", risks="")).text
    one = await wire.unit("oo/classes/zcl_t#testclass=CHILD;testmethod=OWN")
    assert list(outcomes(one)) == ["CHILD->OWN"]
    assert outcomes(await wire.unit("oo/classes/zcl_t#testclass=CHILD")) == harmless
    assert len(outcomes(await wire.unit("packages/%24tmp"))) == 4


async def test_a_program_runs_the_tests_of_its_includes(wire):
    wire.sim.add("INCL", "ZT_TESTS", TESTS)
    wire.sim.add("PROG", "ZT", "REPORT zt.\nINCLUDE zt_tests.")
    assert list(outcomes(await wire.unit("programs/programs/zt"))) == [
        *("CHILD->INHERITED", "CHILD->OWN")
    ]


async def test_drafts_do_not_run(wire):
    wire.sim.as_user("A").edit("CLAS", "ZCL_ORDER", TESTS, include="testclasses", activate=False)
    assert "LTCL_ORDER->SUMS_ITEMS" in outcomes(await wire.unit(ORDER))


@pytest.mark.parametrize(
    ("outcome", "alert"),
    [
        ("failed", ("failedAssertion", "critical")),
        ("raised", ("exception", "critical")),
        ("warned", ("failedAssertion", "tolerable")),
        ("skipped", ("abortion", "tolerable")),
    ],
)
async def test_scripted_outcomes(wire, outcome, alert):
    wire.sim.script_unit_tests("CLAS", "ZCL_ORDER", **{outcome: {"ltcl_order->sums_items": "<&"}})
    assert list(outcomes(await wire.unit(ORDER)).values()) == [[], [alert]]
    wire.sim.script_unit_tests("CLAS", "ZCL_ORDER")
    assert list(outcomes(await wire.unit(ORDER)).values()) == [[], []]


async def test_what_stops_a_class_or_a_program_leaves_no_methods(wire):
    wire.sim.script_unit_tests("CLAS", "ZCL_ORDER", raised={"LTCL_ORDER": "CX_SETUP"})
    reply = await wire.unit(ORDER)
    assert not outcomes(reply)
    assert "CX_SETUP" in ET.fromstring(reply.text).findtext(".//testClass/alerts/alert/title")
    wire.sim.script_syntax_error("LOOP AT", "Unknown field")
    assert 'hasSyntaxErrors="true"' in (await wire.unit(ORDER)).text


async def test_what_cannot_be_done_is_refused(wire):
    with pytest.raises(LookupError, match="LTCL_ORDER->SUMS_ITEMS"):
        wire.sim.script_unit_tests("CLAS", "ZCL_ORDER", failed={"LTCL_ORDER->TYPO": ""})
    with pytest.raises(ValueError, match="priority"):
        wire.sim.script_atc("x", "y", 4)
    with pytest.raises(ValueError, match="no line 999"):
        wire.sim.add_dump("X", "CLAS", "ZCL_ORDER", 999)


def findings(run):
    nodes = ET.fromstring(run.worklist.text).iter(FINDING + "finding")
    return [(x.get(FINDING + "messageTitle"), x.get(FINDING + "location")) for x in nodes]


async def test_a_finding_lasts_until_its_line_is_mended(wire):
    wire.sim.add("PROG", "ZP", "REPORT zp.\nBREAK-POINT.")
    wire.sim.script_atc("BREAK-POINT", "Remove it", 1)
    run = await wire.atc("programs/programs/zp")
    assert findings(run) == [
        ("Remove it", "/sap/bc/adt/programs/programs/zp/source/main#start=2,0")
    ]
    assert ">1,0,0<" in run.text
    wire.sim.as_user("A").edit("PROG", "ZP", "REPORT zp.")
    run = await wire.atc("programs/programs/zp")
    assert not findings(run)
    assert 'adtcore:name="ZP"' in run.worklist.text


async def test_a_misspelt_variant_runs_default(wire):
    wire.sim.script_atc("LOOP AT", "strict", variant="ZSTRICT")
    wire.sim.script_atc("LOOP AT", "default", variant="DEFAULT")
    for variant, expected in {"ZSTRICT": "strict", "zstrict": "default", "": "default"}.items():
        assert [text for text, _ in findings(await wire.atc(ORDER, variant=variant))] == [expected]


async def test_a_run_of_nothing_looks_clean(wire):
    wire.sim.script_atc("LOOP AT", "No.")
    wire.sim.script_atc_failure("1 tool failure")
    for run in (await wire.atc("oo/classes/zcl_no"), await wire.atc(ORDER, worklist="MADEUP")):
        assert 'objectSetIsComplete="true"' in run.worklist.text
        assert "LAST_RUN" not in run.worklist.text
        assert "TOOL_FAILURE" in run.text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "C B A"),
        ("$top=1&user=BERT", "C"),
        ("from=20260102000000&to=20260102235959", "B"),
        ("$query=" + quote("and ( equals ( user , bert ) )"), "B"),
        ("$query=or(equals(user,BERT),and(contains(runtimeError,C),equals(package,$TMP)))", "C B"),
        ("$query=equals(user,BERT)", None),
        ("$query=and(equals(colour,RED))", None),
        ("$query=and(equals(user,BERT)", None),
        ("$top=many", None),
        ("$query=and(notEquals(user,ANNA))", "B"),
        ("$query=and(contains(user,ANN))", None),
    ],
)
async def test_the_dump_feed_filters(wire, query, expected, monkeypatch):
    monkeypatch.setattr(
        "adt_testkit.simulator.routes.dumps.now", lambda: datetime(2026, 1, 3, tzinfo=UTC)
    )
    for day, (error, user) in enumerate({"A": "ANNA", "B": "BERT", "C": "ANNA"}.items(), 1):
        time = datetime(2026, 1, day, tzinfo=UTC)
        wire.sim.add_dump(error, "CLAS", "ZCL_ORDER", user=user, time=time)
    reply = await wire.get(f"runtime/dumps?{query}")
    entries = ET.fromstring(reply.text).findall("{*}entry")
    errors = " ".join(entry.find("{*}category").get("term") for entry in entries)
    assert (reply.status, errors) == ((200, expected) if expected else (400, ""))


async def test_chapters_point_into_the_text(wire):
    key = wire.sim.add_dump("X", "FUNC", "Z_ORDER_PRICE", 8)
    detail = ET.fromstring((await wire.get(f"runtime/dump/{key}")).text)
    lines = (await wire.get(f"runtime/dump/{key}/formatted")).text.split("\n")
    assert detail.get("terminatedProgram") == "SAPLZORDER_API"
    chapters = detail.findall(".//{*}chapter")
    assert len(chapters) == 6
    for chapter in chapters:
        assert lines[int(chapter.get("line")) - 1].strip("| ") == chapter.get("title")
    assert any(line.startswith("|>>>>>|  DATA(order)") for line in lines)
    assert (await wire.get(f"runtime/dump/{key.replace('%20', '')}")).status == 404
