"""ATC runs: which variant ran, and that only a whole check is ever clean."""

import json
from xml.etree import ElementTree as ET

import pytest

from adt_core import ObjectRef, Policy, errors
from adt_core.services.atc import junit, sarif
from adt_testkit.simulator.routes.atc import overcount

ORDER = [ObjectRef("CLAS", "ZCL_ORDER")]
XML = {"Content-Type": "application/xml"}


def runs(sim):
    return [each for each in sim.requests if each.path.endswith("/atc/runs")]


def worklist(sim, findings="", kind="CLAS", name="ZCL_ORDER", more=""):
    body = (
        f'<worklist xmlns:adtcore="http://www.sap.com/adt/core" {more}><objects>'
        f'<object adtcore:type="{kind}" adtcore:name="{name}"><findings>{findings}</findings>'
        "</object></objects></worklist>"
    )
    sim.on("GET", "*/atc/worklists/*").status(200, body, XML)


async def test_the_systems_variant_is_sent_and_named(sim, connect):
    sim.script_atc("LOOP AT", "Of DEFAULT", variant="DEFAULT")
    report = await connect(Policy()).atc.run(ORDER)
    assert (report.verdict, report.checked) == ("clean", ("CLAS ZCL_ORDER",))
    assert (report.variant, report.is_system_variant) == ("ZSYSTEM_DEFAULT", True)


async def test_a_misspelt_variant_is_refused_before_the_run(sim, sap):
    sim.script_atc("LOOP AT", "Strict", variant="ZSTRICT")
    with pytest.raises(errors.InvalidInput, match="nearest names: ZSTRICT,"):
        await sap.atc.run(ORDER, variant="ZSTRCIT")
    assert not runs(sim)
    report = await sap.atc.run(ORDER, variant=" zstrict ")
    assert (report.variant, [x.message for x in report.findings]) == ("ZSTRICT", ["Strict"])


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_a_variant_that_cannot_be_confirmed_is_not_clean(sap):
    report = await sap.atc.run(ORDER, variant="ZSTRCIT")
    assert (report.verdict, "unconfirmed" in report.gaps[0]) == ("incomplete", True)
    assert (await sap.atc.run(ORDER, variant="zsystem_default")).verdict == "clean"


async def test_a_system_without_a_variant_says_so(sim, sap):
    sim.on("GET", "*/atc/customizing").status(200, "<customizing/>", XML)
    report = await sap.atc.run(ORDER)
    assert (report.variant, "names no check variant" in report.notes[0]) == ("DEFAULT", True)


@pytest.mark.parametrize(
    ("priority", "fail_on", "verdict"),
    [(1, 2, "failed"), (2, 2, "failed"), (3, 2, "passed"), (3, 3, "failed"), (1, 0, "passed")],
)
async def test_fail_on(sim, sap, priority, fail_on, verdict):
    sim.script_atc("LOOP AT", "No.", priority)
    report = await sap.atc.run(ORDER, fail_on=fail_on)
    assert report.verdict == verdict
    assert (ET.fromstring(junit(report)).get("failures") == "0") == report.ok


@pytest.mark.parametrize("background", [False, True])
async def test_a_tool_failure_is_never_green(sim, sap, background):
    sim.script_atc_failure("A check dumped")
    report = await sap.atc.run(ORDER, fail_on=0, background=background)
    assert (report.verdict, report.gaps) == ("incomplete", ("Tool failure: A check dumped",))
    assert ET.fromstring(junit(report)).get("errors") == "1"
    assert not json.loads(sarif(report))["runs"][0]["invocations"][0]["executionSuccessful"]


@pytest.mark.parametrize("others", [[], ORDER])
async def test_an_object_that_sap_passes_over_is_named(sap, others):
    report = await sap.atc.run([*others, missing := ObjectRef("CLAS", "ZCL_NONE")])
    assert (report.verdict, report.unchecked) == ("incomplete", (missing,))


async def test_an_empty_package_is_not_clean(sim, sap):
    sim.add_package("$EMPTY", "$TMP")
    assert (await sap.atc.run(package="$EMPTY")).verdict == "incomplete"
    assert not runs(sim)


async def test_a_result_that_sap_has_cut_is_not_clean(sim, sap):
    worklist(sim, more='objectSetIsComplete="false"')
    assert (await sap.atc.run(ORDER)).verdict == "incomplete"


@pytest.mark.parametrize("sim", [{"release": "750"}, {"release": "758"}], indirect=True)
@pytest.mark.parametrize("background", [False, True])
async def test_statistics_are_no_count_of_the_worklist(sim, sap, monkeypatch, background):
    monkeypatch.setattr("adt_core.services.atc._runs._QUIET", 0.2)
    sim.script_atc("LOOP AT", "No.", 3)
    overcount(sim, 44)
    report = await sap.atc.run(ORDER, background=background)
    assert (report.verdict, report.counts, report.gaps) == ("passed", {3: 1}, ())


@pytest.mark.parametrize("sim", [{"release": x} for x in ("750", "758", "cloud")], indirect=True)
@pytest.mark.parametrize("background", [False, True])
async def test_a_worklist_that_still_fills_is_read_again(sim, sap, background):
    sim.script_atc("ENDCLASS", "No.")
    names = ["ZCL_ORDER", "ZCL_SHOP_PRICING", "ZCL_SHOP_STOCK"]
    report = await sap.atc.run([ObjectRef("CLAS", name) for name in names], background=background)
    assert (sorted({x.object_name for x in report.findings}), report.gaps) == (names, ())


async def test_a_worklist_that_never_settles_has_no_verdict(sim, connect):
    overcount(sim, 1)
    with pytest.raises(errors.TimedOut, match="not settled"):
        await connect(slow_timeout=0.3).atc.run(ORDER, background=False)


async def test_clean_objects_that_findings_crowd_out_are_checked_again(sim, sap):
    sim.script_atc("LOOP AT items", "No.", 3)
    report = await sap.atc.run([*ORDER, ObjectRef("INTF", "ZIF_ORDER")])
    assert (report.verdict, report.checked) == ("passed", ("CLAS ZCL_ORDER", "INTF ZIF_ORDER"))
    assert [b"zcl_order" in each.body for each in runs(sim)] == [True, False]
    assert len(report.findings) == 1


@pytest.mark.parametrize("sim", [{"release": "750"}, {"release": "758"}], indirect=True)
async def test_dictionary_objects_that_sap_is_silent_on_are_named(sap):
    element, table = ObjectRef("DTEL", "BUKRS"), ObjectRef("TABL", "T000")
    report = await sap.atc.run([*ORDER, element, table])
    assert (report.verdict, report.unreported, report.gaps) == ("passed", (element,), ())
    assert "TABL T000" in report.checked
    assert "nothing on DTEL BUKRS" in report.notes[0]
    assert (await sap.atc.run([element])).verdict == "incomplete"
    misspelt = await sap.atc.run([*ORDER, missing := ObjectRef("DTEL", "BUKRZ")])
    assert (misspelt.verdict, misspelt.unchecked) == ("incomplete", (missing,))


async def test_a_run_that_was_not_created_is_not_waited_for(sim, sap):
    sim.on("GET", "*/atc/runs/*", times=None).status(200, '<run status="Not Created"/>', XML)
    report = await sap.atc.run(ORDER)
    assert report.verdict == "incomplete"
    assert report.gaps[0] == "Tool failure: the run did not finish (Not Created)"


@pytest.mark.parametrize(
    ("method", "path"), [("POST", "*/worklists"), ("POST", "*/runs"), ("GET", "*/worklists/*")]
)
@pytest.mark.parametrize("body", ["", "<other/>"])
async def test_an_unreadable_reply_is_an_error(sim, sap, method, path, body):
    sim.on(method, path).status(200, body, XML)
    with pytest.raises(errors.UnexpectedReply):
        await sap.atc.run(ORDER)


async def test_a_lost_run_is_not_started_again(sim, sap):
    sim.on("POST", "*/atc/runs").drop(after=True)
    with pytest.raises(errors.NetworkError, match="not started again"):
        await sap.atc.run(ORDER)
    assert len(runs(sim)) == 1


@pytest.mark.parametrize(
    ("sim", "status"), [({}, 201), ({"release": "750"}, 200)], indirect=["sim"]
)
async def test_a_background_run_is_read_after_its_end(sim, sap, status):
    sim.script_atc("LOOP AT", "No.")
    report = await sap.atc.run(ORDER)
    assert [x.place for x in report.findings] == ["CLAS ZCL_ORDER, line 35"]
    assert [each.status for each in runs(sim)] == [status]


async def test_a_background_run_that_fails_or_never_ends(sim, connect):
    sim.on("GET", "*/atc/runs/*").status(200, '<run status="cancelled"/>', XML)
    assert "did not finish (cancelled)" in (await connect().atc.run(ORDER, background=True)).gaps[0]
    sim.on("GET", "*/atc/runs/*", times=None).status(200, '<run status="running"/>', XML)
    with pytest.raises(errors.TimedOut, match="slow_timeout"):
        await connect(slow_timeout=0.5).atc.run(ORDER, background=True)


async def test_packages_and_members(sap):
    report = await sap.atc.run(package="ZSHOP")
    assert {"CLAS ZCL_SHOP_PRICING", "CLAS ZCL_SHOP_STOCK"} <= set(report.checked)
    assert (await sap.atc.run(transport="DEVK900001")).checked == ("CLAS ZCL_SHOP_PRICING",)
    module, include = (
        ObjectRef("FUNC", "Z_ORDER_PRICE", "ZORDER_API"),
        ObjectRef("INCL", "ZORDER_TOP"),
    )
    report = await sap.atc.run([module, include])
    assert (report.verdict, report.checked) == ("clean", ("FUGR ZORDER_API", "PROG ZORDER_TOP"))


async def test_what_was_left_out_is_never_clean(sim, sap, monkeypatch):
    from adt_core._repository import scope
    from adt_core.services.atc import _service

    async def listed(*_, **__):
        return scope.ObjectScope(
            tuple(ORDER), (scope.Skipped("XSLT ZX", "no such type"),), "package Z"
        )

    monkeypatch.setattr(_service, "objects_in", listed)
    assert (await sap.atc.run(package="Z")).gaps == ("Left out XSLT ZX: no such type.",)
    report = await sap.atc.run(package="Z", allow_skipped=True)
    assert (report.verdict, ET.fromstring(junit(report)).get("skipped")) == ("passed", "1")
    assert len(runs(sim)) == 2


async def test_a_draft_is_pointed_out(sim, sap):
    sim.as_user(sim.user).edit("CLAS", "ZCL_ORDER", "* new", activate=False)
    assert "draft of CLAS ZCL_ORDER" in (await sap.atc.run(ORDER)).notes[0]


async def test_a_line_that_counts_from_a_method(sim, sap):
    at = f"{ORDER[0].source_uri()}#type=CLAS%2FOM;name=NAME;start=2,4"
    rows = (f'<finding priority="1" location="{at.replace("NAME", x)}"/>' for x in ("TOTAL", "NO"))
    worklist(sim, "".join(rows))
    report = await sap.atc.run(ORDER)
    assert [(x.line, x.column) for x in report.findings] == [(None, None), (35, 5)]


async def test_the_verdict_outlives_a_failure_to_place_a_line(sim, sap):
    at = f"{ORDER[0].source_uri()}#type=CLAS%2FOM;name=TOTAL;start=2,4"
    worklist(sim, f'<finding priority="1" location="{at}"/>')
    sim.on("GET", "*/source/main", times=None).drop()
    report = await sap.atc.run(ORDER)
    assert (report.verdict, report.findings[0].line) == ("failed", None)


@pytest.mark.parametrize(
    ("path", "file"),
    [
        ("oo/classes/%2fa%2fcl_x/source/main", "%23a%23cl_x.clas.abap"),
        ("oo/classes/zx/includes/implementations", "zx.clas.locals_imp.abap"),
        ("programs/includes/zi/source/main", "zi.prog.abap"),
        ("functions/groups/zg/fmodules/z_f/source/main", "zg.fugr.z_f.abap"),
        ("functions/groups/%2fa%2fg/source/main", "%23a%23g.fugr.%23a%23saplg.abap"),
        ("ddic/ddl/sources/zv/source/main", "zv.ddls.asddls"),
        ("ddic/tables/zt/source/main", "zt.tabl.xml"),
        ("unknown/zo", "zo.wdyn.xml"),
    ],
)
async def test_sarif_names_abapgit_files(sim, sap, path, file):
    about = 'priority="2" checkId="C" messageId="1" messageTitle="a &lt;b> &amp; ä"'
    worklist(sim, f'<finding {about} location="/sap/bc/adt/{path}#start=7,2"/>', "WDYN", "ZO")
    report = await sap.atc.run(ORDER)
    [result] = json.loads(sarif(report))["runs"][0]["results"]
    region = {} if file.endswith(".xml") else {"region": {"startLine": 7, "startColumn": 3}}
    assert result["locations"] == [
        {"physicalLocation": {"artifactLocation": {"uri": file}} | region}
    ]
    assert (result["ruleId"], result["level"]) == ("C/1", "warning")
    assert "a <b> & ä" in ET.fromstring(junit(report)).findtext(".//failure")
