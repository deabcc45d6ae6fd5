"""SAPLint and the lint before a write, on the real abaplint."""

import asyncio
import json
import os
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from adt_core import Storage
from adt_core._lint import engine, presets
from adt_core._lint.node.install import folder_in
from adt_core._write.checks import lint
from adt_core.errors import CheckFailed, ConfigError, InvalidInput
from adt_core.services.lint import LintUnavailable, install_abaplint

pytestmark = pytest.mark.skipif(
    not (shutil.which("npm") or os.environ.get("CI")), reason="abaplint needs Node.js with npm"
)
linux = pytest.mark.skipif(sys.platform != "linux", reason="It looks into /proc")

REPORT = "REPORT ztest.\nDATA n TYPE i.\nADD 1 TO n."
# abaplint tries this pattern on the name, which takes longer than anybody waits.
HANG = {
    "source": f"DATA {'a' * 60}1 TYPE i.",
    "rules": {"forbidden_identifier": {"check": ["^(a+)+$"]}},
}


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    """One for the whole run: of several pytest processes, the first installs it."""
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "abaplint"
    try:
        cache.mkdir()
    except FileExistsError:
        deadline = time.monotonic() + 120
        while not folder_in(cache).exists() and time.monotonic() < deadline:
            time.sleep(0.1)
    else:
        asyncio.run(install_abaplint(Storage(cache=cache)))
    return folder_in(cache)


@pytest.fixture(autouse=True)
def _installed(installation, _private_environment):
    folder = folder_in(Storage().cache)
    folder.parent.mkdir(parents=True)
    folder.symlink_to(installation, target_is_directory=True)


@pytest.fixture
def workers(monkeypatch):
    """The processes that the test starts."""
    started, start = [], asyncio.create_subprocess_exec

    async def spy(*arguments, **options):
        started.append(await start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", spy)
    return started


def found(report):
    return [(issue.rule, issue.line, issue.severity) for issue in report.issues]


def parsed(reply):
    return json.loads(reply.text)


async def test_the_actions_answer_in_their_shapes(call):
    reply = await call("SAPLint", action="lint", source=REPORT)
    assert reply.ok
    assert parsed(reply) == [
        {"rule": "obsolete_statement", "message": 'Statement "ADD" is obsolete', "line": 3}
        | {"column": 1, "endLine": 3, "endColumn": 12, "severity": "warning"}
    ]
    assert not reply.remark

    strict = '{"Line_Length": {"severity": "error", "length": 13}, "obsolete_statement": false}'
    reply = await call("SAPLint", action="lint", source=REPORT, rules=strict)
    assert not reply.ok
    assert [(row["rule"], row["line"]) for row in parsed(reply)] == [("line_length", 2)]

    listed = parsed(await call("SAPLint", action="list_rules", rules=strict))
    assert (listed["preset"], listed["abapVersion"]) == ("onprem", "v816")
    assert {"rule": "line_length", "severity": "Error", "length": 13} in listed["rules"]
    assert {"cloud_types", "obsolete_statement"} <= set(listed["disabledRuleNames"])
    assert listed["enabledRules"] == len(listed["rules"])

    reply = await call("SAPLint", action="lint_and_fix", source="data n type i.\r\nadd 1 to n.")
    fixed = parsed(reply)
    assert fixed["fixedSource"] == "DATA n TYPE i.\nn = n + 1."
    assert (fixed["remainingIssues"], reply.ok) == ([], True)
    assert "keyword_case" in fixed["fixedRules"]

    reply = await call("SAPLint", action="lint", source="write 1. \n" * 250 + "WRTE 2.")
    assert (len(parsed(reply)), parsed(reply)[0]["line"], reply.ok) == (200, 251, False)
    assert "Cut at 200 of 352: whitespace_end 250, keyword_case 101, parser_error 1" in reply.remark
    assert "keyword_case stopped after 101 issues" in reply.remark

    for rules, message in [
        ({"line_lenght": False}, "no rule 'line_lenght'.\nDid you mean line_length?"),
        ({"line_length": 80}, "takes true, false or options"),
        ({"line_length": {"length": "long"}}, "line_length.length must be a whole number"),
        ({"line_length": {"severity": "fatal"}}, "must be one of Error, Warning, Info"),
        ({"forbidden_identifier": {"check": ["("]}}, "Invalid regular expression"),
    ]:
        reply = await call("SAPLint", action="lint", source=REPORT, rules=rules)
        assert not reply.ok
        assert message in reply.text


async def test_each_kind_of_source_is_read_as_what_it_is(sap, sim):
    check, fix = sap.lint.check, sap.lint.fix
    for kind, name in [
        ("CLAS", "ZCL_ORDER"),
        ("INTF", "ZIF_ORDER"),
        ("PROG", "ZORDER_REPORT"),
        ("FUNC", "Z_ORDER_PRICE"),
        ("FUGR", "ZORDER_API"),
        ("DDLS", "ZI_ORDER"),
    ]:
        assert (await check(type=kind, name=name)).errors == ()
        assert (await check(sim.source(kind, name))).errors == ()
    assert found(await check("define view entity Z as select from {")) == [
        ("cds_parser_error", 1, "error")
    ]
    assert found(await check("IF 1 = 2.\n  WRITE 1."))[0][::2] == ("structure", "error")
    assert await check("\ufeff" + REPORT.replace("\n", "\r\n")) == await check(REPORT)

    signature = "FUNCTION z_f\n  IMPORTING\n    VALUE(a) TYPE i.\n"
    assert found(await check(f"{signature}  WRTE a.\nENDFUNCTION.")) == [
        ("parser_error", 4, "error")
    ]
    fixed = await fix(f"{signature}write 'Größe 数量'.\nendfunction.")
    assert fixed.source == f"{signature}  WRITE 'Größe 数量'.\nENDFUNCTION."
    fixed = await fix("method m.\n  write 1.\nendmethod.")
    assert (fixed.source, fixed.issues) == ("METHOD m.\n  WRITE 1.\nENDMETHOD.", ())
    assert (await fix("write 1.\n" * 150)).source == "WRITE 1.\n" * 150

    await sap.objects.update(
        "CLAS",
        "ZCL_ORDER",
        "WRTE 1.",
        include="testclasses",
        check=False,
        lint=False,
        overwrite=True,
    )
    [error] = (await check(type="CLAS", name="ZCL_ORDER")).errors
    assert (error.part, error.line) == ("testclasses", 1)
    assert (await check(type="CLAS", name="ZCL_ORDER", include="main")).ok

    for valid in ("CREATE OBJECT cut FOR TESTING.", "my_macro 1 2."):
        assert found(await check(valid)) == [("parser_error", 1, "warning")]
    assert not (await check("REPORT z.\nmy_macro 1 2.")).ok
    assert not (await check("my_total = 1 +.")).ok
    with pytest.raises(InvalidInput, match="cannot read a behavior definition"):
        await check("managed;\ndefine behavior for ZI_X\n{ create; }")


async def test_a_fix_that_is_written_back_keeps_what_others_changed(sap, sim):
    sim.add("PROG", "ZFIX", "REPORT zfix.\nwrite 1.\nWRITE 2.\nWRITE 3.\nWRITE 4.")
    fixed = await sap.lint.fix(type="PROG", name="ZFIX")
    other = "REPORT zfix.\nwrite 1.\nWRITE 2.\nWRITE 3.\nWRITE 44."
    sim.as_user("OTHER").edit("PROG", "ZFIX", other)
    await sap.objects.update("PROG", "ZFIX", fixed.source)
    assert sim.source("PROG", "ZFIX").splitlines() == other.replace("write", "WRITE").split("\n")


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_the_release_decides_the_syntax_also_when_sap_is_down(connect, sim, monkeypatch):
    newer = "DATA n TYPE i.\nn += 1."
    down = sim.on("GET", "*/system/components", times=1).status(500)
    sap = connect()
    report = await sap.lint.check(newer)
    assert (report.ok, report.preset.abap_version) == (True, "v816")
    assert report.preset.origin.startswith("the default; SAP was not reached")
    assert (await sap.lint.check(newer), down.hits) == (report, 1)

    later = time.monotonic() + 3600
    monkeypatch.setattr(presets, "time", SimpleNamespace(monotonic=lambda: later))
    assert found(await sap.lint.check(newer)) == [("parser_error", 2, "error")]
    sim.on("GET", "*/system/components", times=None).drop()
    report = await connect().lint.check(newer)
    assert (report.ok, report.preset.abap_version) == (False, "v750")
    assert report.preset.origin.startswith("as last seen; SAP was not reached")


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_cloud_is_strict_and_remembered_for_writes(connect, sim):
    lint = connect().lint
    assert found(await lint.check("DATA n TYPE i.\nn += 1.")) == []
    assert ("cloud_types", 1, "error") in found(await lint.check(REPORT))
    enabled = (await lint.rules()).enabled
    assert {enabled[r]["severity"] for r in ("strict_sql", "obsolete_statement")} == {"Error"}

    sap = connect()
    with pytest.raises(CheckFailed, match='"CALL"'):
        await sap.objects.replace_method(
            "ZCL_ORDER", "discount", "CALL SCREEN 100.", check=False, lint=True, overwrite=True
        )
    assert (
        await sap.objects.replace_method("ZCL_ORDER", "discount", "result = 1.", overwrite=True)
    ).written


async def test_the_configuration_file_lies_between_preset_and_call(connect, tmp_path):
    file = tmp_path / "abaplint.jsonc"
    sap = connect(abaplint_config=file)
    with pytest.raises(ConfigError, match=r"(?s)There is no file.*SAP_ABAPLINT_CONFIG"):
        await sap.lint.check(REPORT)
    text = """\ufeff// Ours
    { "dependencies": [{"url": "https://example.com/deps"}], /* unused */
      "syntax": {"version": "V702", "errorNamespace": "."},
      "rules": {"line_length": {"length": 13, "severty": 1,}, "obsolete_statement": false,
                "check_syntax": true, "of_tomorrow": true,},
    }"""
    file.write_bytes(text.replace("\n", "\r\n").encode())
    report = await sap.lint.check(REPORT)
    assert (found(report), report.preset.abap_version) == ([("line_length", 2, "warning")], "v702")
    assert report.notes == (
        "NOT RUN, since this abaplint has no such rule: of_tomorrow.",
        "NOT RUN, since they need a whole repository: check_syntax.",
        "line_length may have no option severty. Did you mean severity?",
    )
    assert not (await sap.lint.check("DATA(n) = 1.")).ok
    report = await sap.lint.check(REPORT, rules={"line_length": {"severity": "Error"}})
    assert found(report) == [("line_length", 2, "error")]

    for text, message in [
        ('{\n"rules": {"a" 1}}', "at 2:15"),
        ("[]", "must be an object"),
        ('{"line_length": false}', 'Rules go under "rules"'),
        ('{"syntax": {"version": "v999"}}', "syntax.version must be one of"),
    ]:
        file.write_text(text)
        with pytest.raises(ConfigError, match=message):
            await sap.lint.check(REPORT)
    result = await sap.objects.create("PROG", "ZNEW", "REPORT znew.")
    assert result.written
    assert result.notes[0].startswith("NOT LINTED: ")


async def test_what_abaplint_cannot_parse_is_left_to_sap(call, sim):
    source = "REPORT znew.\nREAD TABLE rows INTO DATA(row) WHERE id > 1 AND LOOKS NEWER."
    new = {"type": "PROG", "name": "ZNEW", "source": source}
    reply = await call("SAPWrite", action="create", activate=True, **new)
    assert (reply.ok, sim.is_active("PROG", "ZNEW")) == (True, True)
    assert "warning: " in reply.text
    assert "[parser_error, line 2]" in reply.text
    assert (await call("SAPWrite", action="batch_create", objects=[new | {"name": "ZMORE"}])).ok
    sim.script_syntax_error("WRTE", "Unknown statement")
    reply = await call("SAPWrite", action="update", **new | {"source": f"{source}\nWRTE 1."})
    assert (reply.ok, "Unknown statement" in reply.text) == (False, True)


async def test_asked_for_alone_only_the_parser_errors_of_a_change_block_it(call, sim):
    def write(body, **options):
        source = f"REPORT zold.\n{body}"
        options = {"checkBeforeWrite": False, "lintBeforeWrite": True} | options
        return call("SAPWrite", action="update", type="PROG", name="ZOLD", source=source, **options)

    sim.add("PROG", "ZOLD", "REPORT zold.\nWRTE 1.")
    assert (await write("add 1 to n.\nWRTE 1.")).ok
    reply = await write("WRTE 0.\nWRTE 1.")
    assert not reply.ok
    assert "[parser_error, line 2]" in reply.text
    assert "line 3" not in reply.text
    assert "lintBeforeWrite=false" in reply.text
    assert ("WRTE 0" in sim.source("PROG", "ZOLD"), sim.locks) == (False, [])
    assert (await write("WRTE 0.\nWRTE 1.", lintBeforeWrite=False)).ok

    reply = await write("CREATE OBJECT cut FOR TESTING.", overwrite=True)
    assert reply.ok
    assert "warning: " in reply.text
    assert (await call("SAPWrite", action="undo", type="PROG", name="ZOLD")).ok
    assert "WRTE 0" in sim.source("PROG", "ZOLD")

    assert not (await write("OOPS 1.", preflightBeforeWrite=False)).ok
    objects = [{"type": "PROG", "name": "ZNEW", "source": "REPORT znew.\nWRTE 1."}]
    assert not (
        await call("SAPWrite", action="batch_create", objects=objects, lintBeforeWrite=True)
    ).ok
    assert not sim.exists("PROG", "ZNEW")
    assert (
        await call("SAPWrite", action="batch_create", objects=objects, lintBeforeWrite=False)
    ).ok


async def test_a_write_sends_no_more_for_its_lint_and_outlives_it(
    connect, sim, workers, monkeypatch
):
    async def requests_of_an_edit(sap, value):
        await sap.objects.read_method("ZCL_ORDER", "discount", version="auto")
        start = len(sim.requests)
        result = await sap.objects.replace_method(
            "ZCL_ORDER", "discount", f"result = {value}.", overwrite=True
        )
        assert result.written
        return [(r.method, r.path, len(r.parts)) for r in sim.requests[start:]], result.notes

    without, _ = await requests_of_an_edit(connect(lint_before_write=False), 1)
    assert workers == []
    assert await requests_of_an_edit(connect(), 2) == (without, ())
    assert len(workers) == 1
    monkeypatch.setattr(lint, "_TIME_LIMIT", 1e-6)
    _, [note] = await requests_of_an_edit(connect(), 3)
    assert note.startswith("NOT LINTED: abaplint did not answer")


async def test_a_crashed_hung_or_cancelled_worker_is_replaced(sap, workers, monkeypatch):
    reports = await asyncio.gather(*(sap.lint.check("\n" * n + "WRTE.") for n in range(5)))
    assert [report.errors[0].line for report in reports] == [1, 2, 3, 4, 5]
    assert len(workers) == 1

    async def is_replaced():
        assert found(await sap.lint.check(REPORT)) == [("obsolete_statement", 3, "warning")]
        assert [worker.returncode is None for worker in workers[-2:]] == [False, True]

    workers[-1].kill()
    await is_replaced()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(sap.lint.check(**HANG), 0.2)
    await is_replaced()
    with monkeypatch.context() as patch:
        patch.setattr(engine, "TIME_LIMIT", 0.2)
        with pytest.raises(LintUnavailable, match=r"did not answer in 0\.2 s"):
            await sap.lint.check(**HANG)
    await is_replaced()

    busy = asyncio.ensure_future(sap.lint.check(**HANG))
    await asyncio.sleep(0.1)
    await sap.close()
    with pytest.raises(LintUnavailable, match="closed"):
        await busy
    assert [worker.returncode is None for worker in workers] == [False] * 4


@linux
async def test_the_worker_has_no_secret_and_ends_when_its_parent_is_gone(sap, workers, monkeypatch):
    monkeypatch.setenv("SAP_PASSWORD", "s3cret")
    monkeypatch.setenv("PRD_PASSWORD", "s3cret")
    await sap.lint.rules()
    [worker] = workers
    assert b"s3cret" not in await asyncio.to_thread(Path(f"/proc/{worker.pid}/environ").read_bytes)

    busy = asyncio.ensure_future(sap.lint.check(**HANG))
    await asyncio.sleep(0.2)
    worker.stdin.close()  # All that it sees of a parent's death.
    await asyncio.wait_for(worker.wait(), 20)
    assert worker.returncode >= 0, "It had to be killed"
    busy.cancel()
    await asyncio.gather(busy, return_exceptions=True)


async def test_doctor_sets_lint_up_and_names_the_preset(run_command):
    code, output = await run_command("doctor", "--setup-lint")
    assert code == 0
    assert "ok   abaplint is in " in output
    assert "preset onprem, syntax v816" in output


async def test_a_package_and_its_folder_lint_alike(sim, make_app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = make_app().call
    sim.add_package("$P", "$TMP")
    sim.add_package("$P_SUB", "$P")
    sim.add("PROG", "ZBAD", "REPORT zbad.\nnonsense here.", "$P_SUB")
    sim.add("SRVD", "ZS", "define service ZS { expose ZI_ORDER; }", "$P")
    await call("SAPSync", {"action": "pull", "folder": "f", "package": "$P"})
    stored = await call("SAPLint", {"action": "lint", "package": "$P", "format": "text"})
    assert not stored.ok
    assert "sub/zbad.prog.abap:2:1 error" in stored.text
    assert "cannot read these types: 1 SRVD" in stored.text

    (tmp_path / "f/sub/zbad.prog.abap").write_bytes(b"\xef\xbb\xbfREPORT zbad.\r\nnonsense here.")
    local = await call("SAPLint", {"action": "lint", "folder": "f", "format": "text"})
    assert local.text == stored.text

    (tmp_path / "f/sub/zbad.prog.abap").write_text("REPORT zbad.")
    (tmp_path / "f/zodd.prog.abap").write_bytes(b"\xff")
    assert not (await call("SAPLint", {"action": "lint", "folder": "f", "toFile": "l.sarif"})).ok
    [run] = json.loads((tmp_path / "l.sarif").read_text())["runs"]
    assert (run["results"], run["invocations"][0]["executionSuccessful"]) == ([], False)


async def test_one_source_as_text(call):
    reply = await call("SAPLint", action="lint", source="nonsense here.", format="text")
    assert reply.text.startswith("1 error(s)")
    assert "\nmain:1:1 error" in reply.text
