"""ATC, quick fixes and object_state, as an agent calls them."""

import json
from contextlib import AsyncExitStack
from xml.etree import ElementTree as ET

import pytest

import adt_core
from adt_core import Policy
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.settings import Settings

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
DEMO = {"type": "PROG", "name": "ZDEMO"}
SOURCE = 'REPORT zdemo.\nFORM run.\n  count = 1. " other\nENDFORM.'
DECLARE = "/sap/bc/adt/quickfixes/proposals/providers/refactoring/quickfixes/declare_local_variable"
CORE = 'xmlns:adtcore="http://www.sap.com/adt/core"'


@pytest.fixture
def diagnose(sim, call):
    sim.add("PROG", "ZDEMO", SOURCE)
    return lambda action, **arguments: call("SAPDiagnose", action=action, **arguments)


async def test_findings_are_cut_but_all_are_judged(sim, diagnose):
    sim.script_atc("FORM", "Obsolete", 3)
    sim.script_atc("count", "Unknown", 1, check="Syntax")
    reply = await diagnose("atc", **DEMO, maxResults=1)
    assert not reply.ok
    assert reply.text.split("\n") == [
        (
            "ATC FAILED: PROG ZDEMO, variant ZSYSTEM_DEFAULT (the system's)."
            " 1 object(s) checked, findings: 1 of priority 1, 2 of priority 3."
        ),
        "P1 PROG ZDEMO, line 3: Unknown [Syntax] (quick fix: manual)",
        "[2 more findings: raise maxResults.]",
    ]
    assert not (await diagnose("atc", **DEMO, failOn=0)).ok  # A filler must not make it green.
    reply = await diagnose("atc", **DEMO, maxResults=1, format="sarif")
    assert (reply.ok, len(json.loads(reply.text)["runs"][0]["results"])) == (False, 3)


async def test_a_pipeline_gets_a_file_and_an_exit_code(sim, run_command, tmp_path):
    sim.script_atc("LOOP AT", "No.")
    words = "call", "SAPDiagnose", "action=atc", "type=CLAS", "name=ZCL_ORDER", "format=junit"
    code, output = await run_command(*words, "toFile=out/atc.xml", SAP_FILE_ROOTS=str(tmp_path))
    assert (code, output.startswith("ATC FAILED")) == (1, True)
    assert ET.parse(tmp_path / "out/atc.xml").getroot().get("failures") == "1"


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"toFile": "/elsewhere/a"}, "outside"),
        ({"failOn": 7}, "failOn"),
        ({"maxResults": -1}, "max"),
    ],
)
async def test_bad_arguments_start_no_run(sim, diagnose, more, cause):
    reply = await diagnose("atc", **ORDER, **more)
    assert (reply.ok, cause in reply.text) == (False, True)
    assert not any("/atc/runs" in each.path for each in sim.requests)


@pytest.mark.parametrize("format", ["text", "json", "sarif", "junit"])
async def test_a_report_replaces_only_a_report(sim, tmp_path, format):
    (root := tmp_path / "work").mkdir()
    (root / "notes").write_text("Mine")
    system = adt_core.SystemConfig(url=sim.url, user=sim.user, password=sim.password)
    storage = adt_core.Storage(file_roots=(root,))
    app = App(adt_core.Config(systems={system.name: system}, storage=storage), Settings())
    arguments = ORDER | {"action": "atc", "format": format, "toFile": "atc"}
    async with AsyncExitStack() as stack:
        stack.push_async_callback(app.close)
        assert (
            "no ATC report" in (await app.call("SAPDiagnose", arguments | {"toFile": "notes"})).text
        )
        for fault in ({"variant": "NONE"}, {"maxResults": -1}):
            assert (await app.call("SAPDiagnose", arguments)).ok
            assert "ZSYSTEM_DEFAULT" in (root / "atc").read_text()
            assert not (await app.call("SAPDiagnose", arguments | fault)).ok
    assert [(each.name, each.read_text()) for each in root.iterdir()] == [("notes", "Mine")]


async def test_variants(diagnose):
    assert (await diagnose("atc_variants", variant="z*")).text.split("\n") == [
        "The system's variant: ZSYSTEM_DEFAULT",
        "ZSYSTEM_DEFAULT: Checks of ZSYSTEM_DEFAULT",
    ]


@pytest.mark.parametrize("column", [None, 0, 1, 3])
@pytest.mark.parametrize("source", [None, "\ufeff" + SOURCE.replace("\n", "\r\n") + "\r\n"])
async def test_a_fix_is_found_and_shown_but_not_saved(sim, diagnose, column, source):
    where = DEMO | {"line": 3, "column": column, "source": source}
    [proposal] = json.loads((await diagnose("quickfix", **where)).text)
    assert (proposal["uri"], proposal["column"]) == (DECLARE, 3)
    reply = await diagnose("apply_quickfix", **where, proposalUri=DECLARE)
    assert "\n FORM run.\n+    DATA count TYPE any.\n" in reply.text
    assert (reply.data.deltas[0].line, reply.data.deltas[0].column) == (3, 1)
    assert sim.source("PROG", "ZDEMO") == SOURCE


async def test_a_fix_that_sap_does_not_propose_is_not_sent(sim, diagnose):
    assert (await diagnose("quickfix", **DEMO, line=1)).text == "[]"
    assert "no line 9" in (await diagnose("quickfix", **DEMO, line=9)).text
    for uri, cause in {
        DECLARE: "does not propose",
        "/sap/bc/adt/activation": "not the URI",
    }.items():
        reply = await diagnose("apply_quickfix", **DEMO, line=1, proposalUri=uri)
        assert (reply.ok, cause in reply.text) == (False, True)
        assert uri not in {each.path for each in sim.requests}


async def test_a_failed_evaluation_is_not_an_empty_list(sim, diagnose):
    sim.on("POST", "*/evaluation", times=None).status(500, "Broken")
    assert not (await diagnose("quickfix", **DEMO, line=3)).ok


async def test_a_fix_that_changes_nothing_fails(sim, diagnose):
    sim.on("POST", DECLARE).status(200, "<proposalResult><deltas/></proposalResult>")
    reply = await diagnose("apply_quickfix", **DEMO, line=3, proposalUri=DECLARE)
    assert (reply.ok, "changes nothing" in reply.text) == (False, True)


async def test_a_fix_across_includes(sim, sap, call):
    tests = adt_core.ObjectRef("CLAS", "ZCL_ORDER").source_uri("testclasses")
    offer = (
        f"<evaluationResults {CORE}><evaluationResult>"
        f'<adtcore:objectReference adtcore:uri="{DECLARE}"/><userContent>&lt;x/></userContent>'
        f'<affectedObjects><adtcore:objectReference adtcore:uri="{tests}"/>'
        "</affectedObjects></evaluationResult></evaluationResults>"
    )
    result = (
        f"<proposalResult {CORE}><deltas><unit><content> new\n</content><adtcore:objectReference"
        f' adtcore:uri="{tests}#start=1,0;end=2,0"/></unit></deltas></proposalResult>'
    )
    sim.on("POST", "*/evaluation").status(200, offer)
    sim.on("POST", DECLARE).status(200, result)
    [fixed] = (await sap.atc.apply_quickfix("CLAS", "ZCL_ORDER", DECLARE, 1, 1)).sources
    stored = sim.source("CLAS", "ZCL_ORDER", include="testclasses")
    assert (fixed.part, fixed.text) == ("testclasses", " new\n" + stored.partition("\n")[2])
    sent = ET.fromstring(next(x.body for x in sim.requests if x.path == DECLARE))
    assert sent.findtext("affectedObjects/unit/content") == stored
    assert sent.findtext("userContent") == "<x/>"

    sim.on("POST", "*/evaluation").status(200, offer)
    sim.on("POST", DECLARE).status(200, result)
    unsaved = [{"uri": tests, "name": "ZCL_ORDER", "content": "old\nunsaved"}]
    asked = ORDER | {"line": 1, "column": 1, "proposalAffectedObjects": unsaved}
    reply = await call("SAPDiagnose", action="apply_quickfix", proposalUri=DECLARE, **asked)
    assert reply.data.sources[0].text == " new\nunsaved"


async def test_applying_needs_no_permission_as_it_saves_nothing(sim, make_app):
    sim.add("PROG", "ZDEMO", SOURCE, "ZSHOP")
    asked = DEMO | {"action": "apply_quickfix", "line": 3, "proposalUri": DECLARE}
    [delta] = json.loads((await make_app(Policy(), format="json").call("SAPDiagnose", asked)).text)
    assert delta["range"]["start"] == {"line": 3, "column": 0}
    assert delta["uri"] == "/sap/bc/adt/programs/programs/zdemo/source/main"
    assert sim.source("PROG", "ZDEMO") == SOURCE


async def test_object_state(sim, diagnose, sap):
    assert not json.loads((await diagnose("object_state", **ORDER)).text)["divergent"]
    sim.as_user("COLLEAGUE").edit("CLAS", "ZCL_ORDER", "* ä", activate=False)
    sim.requests.clear()
    state = json.loads((await diagnose("object_state", **ORDER)).text)
    assert len(sim.requests) == 2  # An envelope for each version.
    main, *includes = state["parts"]
    assert (state["isActive"], state["divergent"], main["divergent"]) == (False, True, True)
    assert [part["divergent"] for part in includes] == [False] * 4
    assert main["inactive"]["byteLength"] == 4
    assert main["inactive"]["etag"] != main["active"]["etag"]
    assert main["active"]["sha256"][:16] == (await sap.objects.read(**ORDER, version="active")).hash
    assert not (await diagnose("object_state", type="CLAS", name="ZCL_NONE")).ok


async def test_the_state_of_an_object_that_was_never_active(sim, sap):
    sim.add("PROG", "ZNEW", "REPORT znew.", active=False)
    state = await sap.atc.object_state("PROG", "ZNEW")
    assert (state.is_active, state.parts[0].inactive.byte_length) == (False, 12)
