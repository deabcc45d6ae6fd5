"""SAPDiagnose: unit tests, in a conversation and in a pipeline."""

import asyncio
import json
from xml.etree import ElementTree as ET

import pytest

from adt_core import Config, Policy, Storage, SystemConfig
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.settings import Settings

ORDER = {"action": "unittest", "type": "CLAS", "name": "ZCL_ORDER"}
FAILED = {"LTCL_ORDER->SUMS_ITEMS": "Expected 11.50"}


@pytest.fixture
async def diagnose(sim, tmp_path):
    """Calls the tool with nothing permitted but reads, and files under `tmp_path`."""
    system = SystemConfig(url=sim.url, user=sim.user, password=sim.password, policy=Policy())
    storage = Storage(file_roots=(tmp_path,))
    app = App(Config(systems={system.name: system}, storage=storage), Settings(format="text"))
    yield lambda **arguments: app.call("SAPDiagnose", ORDER | arguments)
    await app.close()


async def test_passes_are_counted_and_failures_placed(sim, diagnose):
    assert (await diagnose()).text == "Unit tests of CLAS ZCL_ORDER: PASSED (2 passed; 0.00 s)"
    sim.script_unit_tests("CLAS", "ZCL_ORDER", failed=FAILED)
    reply = await diagnose()
    assert not reply.ok
    assert "FAILED (1 failed, 1 passed" in reply.text
    assert "at CLAS ZCL_ORDER (testclasses) line 9" in reply.text
    assert "SMALL_ORDER" not in reply.text


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"method": "nope*"}, "The tests are: LTCL_ORDER->SUMS_ITEMS"),
        ({"riskLevel": "critical"}, "SAP_ALLOW_EXECUTE"),
        ({"timeout": 5}, "10 to 3600"),
        ({"timeout": 3600}, "SAP_SLOW_TIMEOUT"),
        ({"package": "$TMP"}, "exactly one"),
        ({"type": ""}, "both `type` and `name`"),
        ({"name": "ZCL_SHOP_STOCK", "format": "cobertura"}, "There is no Cobertura report"),
        ({"toFile": "../out.xml"}, "SAP_FILE_ROOTS"),
    ],
)
async def test_what_is_no_pass_says_why(diagnose, arguments, text):
    reply = await diagnose(**arguments)
    assert (reply.ok, text in reply.text) == (False, True), reply.text


async def test_many_failures_are_cut_and_say_so(sim, diagnose):
    methods = "".join(f"methods t{n} for testing.\n" for n in range(200))
    source = f"class t definition for testing risk level harmless.\n{methods}endclass."
    sim.add("CLAS", "ZCL_MANY", includes={"testclasses": source})
    sim.script_unit_tests("CLAS", "ZCL_MANY", failed={f"T->T{n}": "x" * 999 for n in range(200)})
    text = (await diagnose(name="ZCL_MANY")).text
    assert "... 170 more" in text
    assert len(text) < 20_000


async def test_report_files(sim, diagnose, tmp_path):
    path = tmp_path / "out" / "report.xml"
    for kind, start in (("text", "Unit"), ("cobertura", "<coverage"), ("junit", "<testsuites")):
        reply = await diagnose(format=kind, toFile="out/report.xml")
        assert (reply.ok, reply.text.splitlines()[-1]) == (True, f"Wrote {path}")
        assert start in path.read_text("utf-8")
    sim.on("POST", "*/testruns").status(500)
    assert not (await diagnose(format="junit", toFile="out/report.xml")).ok
    assert not path.exists()
    path.write_text("CLASS zcl_mine DEFINITION.", "utf-8")
    assert "is no test report" in (await diagnose(toFile="out/report.xml")).text
    assert path.read_text("utf-8") == "CLASS zcl_mine DEFINITION."


@pytest.mark.parametrize("sim", [{"release": "816"}], indirect=True)
async def test_cds_test_cases(diagnose):
    reply = await diagnose(action="cds_testcases", name="zi_order")
    assert reply.text.endswith("test_cds_view [NONE]: Test CDS View as a whole.")
    found = json.loads(
        (await diagnose(action="cds_testcases", name="zi_order", format="json")).text
    )
    assert (found["cds"], found["testCaseCount"]) == ("ZI_ORDER", 1)
    assert found["testCases"][0]["testMethod"] == "test_cds_view"
    assert "does not exist" in (await diagnose(action="cds_testcases", name="ZI_NONE")).text


async def test_the_exit_code_follows_the_verdict(sim, run_command):
    words = ["call", "SAPDiagnose", *(f"{key}={value}" for key, value in ORDER.items())]
    code, output = await run_command(*words, "coverage=true", "--json")
    assert (code, json.loads(output)["data"]["verdict"]) == (0, "passed")
    sim.script_unit_tests("CLAS", "ZCL_ORDER", failed=FAILED)
    code, output = await run_command(*words, "format=junit")
    assert (code, ET.fromstring(output).get("failures")) == (1, "1")


async def test_a_long_run_becomes_a_job_and_starts_once(sim, start_server, until):
    server, proceed = await start_server(ADT_MCP_JOB_AFTER="0.3"), asyncio.Event()
    rule = sim.on("POST", "*/testruns", times=None).call(proceed.wait)
    for _ in range(2):
        assert "goes on as job j1" in (await server.call("SAPDiagnose", **ORDER)).text
        await until(lambda: rule.hits)
    proceed.set()
    while (answer := await server.call("SAPManage", action="job", id="j1")).text.startswith("Not"):
        pass
    assert (answer.ok, len(json.loads(answer.text)), rule.hits) == (True, 2, 1)
