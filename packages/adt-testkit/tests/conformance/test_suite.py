"""The suite passes on the simulator, fails where a system misbehaves, and leaves nothing."""

import asyncio
import json
import sys
from urllib.parse import unquote

import pytest

from adt_core import Policy, Storage, SystemConfig, errors
from adt_testkit import Simulator
from adt_testkit.cli import main
from adt_testkit.conformance import catalog, trial
from adt_testkit.conformance.runner import Run


def run(sim, package=None, only=None, transport=None, **settings):
    logon = {"url": sim.url, "user": sim.user, "password": sim.password}
    system = SystemConfig(**logon | {"policy": Policy.permissive()} | settings)
    features = {k: v for k, v in catalog.features().items() if not only or k in only.split()}
    return Run(system, Storage(), package, transport)(features)


def snapshot(sim):
    objects = sim._system.repository.objects  # noqa: SLF001
    return {key: repr(found.parts) for key, found in objects.items()}


def having(report, status):
    return {f"{x.feature}.{x.case}": x.detail for x in report.results if x.status == status}


def command(capsys, *options):
    code = main(["conformance", "--json", *options])
    return code, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("sim", "package", "transport", "absent"),
    [
        ({}, "ZSHOP", "devk900001", set()),
        ({"release": "758"}, "$TMP", None, set()),
        (
            {"release": "cloud"},
            "/ACME/CORE",
            None,
            {"a_program", "include_in_use", "local", "new_report", "variants"}
            | {"plug_in", "program_properties", "screen_texts"},
        ),
    ],
    indirect=["sim"],
)
async def test_the_simulator_conforms_and_is_left_as_it_was(sim, package, transport, absent):
    before = snapshot(sim)
    report = await run(sim, package, transport=transport)
    assert (report.exit_code, having(report, "failed")) == (0, {})
    lacking = {name.partition(".")[2] for name in having(report, "not on this release")}
    assert lacking == absent | {"sap_text_search"}  # Simulated as off.
    assert list(having(report, "skipped")) == ([] if transport else ["transports.recorded"])
    assert snapshot(sim) == before
    assert (sim.locks, sim.contexts, sim.sessions, sim.failed_logons) == ([], [], [], 0)
    locks = (x.path for x in sim.requests if x.query.get("_action") == "LOCK")
    locked = {unquote(path.rpartition("/")[2]).upper() for path in locks}
    assert locked
    assert locked.isdisjoint(name for _, name in before)


def test_the_report_as_json(capsys):
    options = "--simulator --release 758 --package zshop --transport devk900001 --only transports"
    code, report = command(capsys, *options.split())
    assert (code, report["version"], report["ok"], report["release"]) == (0, 1, True, "758")
    assert {x["case"]: x["status"] for x in report["results"]} == {
        "local": "passed",
        "recorded": "passed",
    }


async def test_nothing_is_created_where_it_could_not_be_deleted():
    async with Simulator(release="750") as sim:
        before = snapshot(sim)
        report = await run(sim, "$TMP")
        assert snapshot(sim) == before
    assert report.exit_code == 0
    assert "abapfs_extensions" in having(report, "not on this release")["writing.merge"]


async def test_without_a_package_it_only_reads(sim):
    assert (await run(sim)).exit_code == 0
    sent = [part for request in sim.requests for part in request.parts or [request]]
    others = {(x.method, x.path.rpartition("/")[2]) for x in sent if x.method != "GET"}
    reads = "checkruns transportchecks nodestructure contents target proposal typehierarchy"
    reads += " usageReferences scope usageSnippets freestyle worklists runs prettyprinter langu"
    assert {("POST", "checkruns")} <= others <= {("POST", name) for name in reads.split()}


@pytest.mark.parametrize(
    ("method", "path", "status", "only", "failing"),
    [
        ("POST", "*/activation", 200, "activation", "activation.draft"),
        ("PUT", "*/source/main", 200, "locks", "locks.bound_to_context"),
        ("POST", "*/checkruns", 404, "checks", "checks.unsaved"),
    ],
)
async def test_a_misbehaving_system_fails(sim, method, path, status, only, failing):
    before = snapshot(sim)
    sim.on(method, path, times=None).status(status, "")
    report = await run(sim, "$TMP", only)
    assert report.exit_code == 1
    assert failing in having(report, "failed")
    assert snapshot(sim) == before


async def test_what_cannot_be_deleted_is_named_and_ends_the_writing(sim):
    before = snapshot(sim)
    sim.on("DELETE", "*", times=None).status(403, "Not today")
    report = await run(sim, "$TMP", "locks")
    [(_, name)] = snapshot(sim).keys() - before.keys()
    assert report.exit_code == 1
    assert f"CLAS {name} in package $TMP: Not today" in report.summary()
    assert len(having(report, "skipped")) == 2


async def test_a_creation_without_a_reply_is_named(sim):
    sim.on("POST", "*/oo/classes").drop()
    [left] = (await run(sim, "$TMP", "locks")).left_behind
    assert "may yet finish" in left


async def test_a_cloud_class_that_never_got_its_source_is_removed():
    async with Simulator(release="cloud") as sim:
        before = snapshot(sim)
        sim.on("PUT", "*", times=None).status(403, "No")
        report = await run(sim, "/ACME/CORE", "locks")
        assert (report.exit_code, report.left_behind, snapshot(sim)) == (1, [], before)


async def test_a_taken_name_is_left_alone(sim, monkeypatch):
    monkeypatch.setattr(trial, "unique_name", lambda _package: "ZCL_ORDER")
    before = snapshot(sim)
    assert (await run(sim, "$TMP", "locks")).exit_code == 1
    assert snapshot(sim) == before


@pytest.mark.parametrize(
    ("only", "method", "path"),
    [
        ("locks", "POST", "*/oo/classes"),
        ("locks", "PUT", "*"),
        ("locks", "POST", "*/activation"),
        ("locks", "DELETE", "*"),
        ("documents", "POST", "*/ddic/domains"),
        ("rap", "POST", "*/ddic/tables"),
        ("rap", "POST", "*/bo/behaviordefinitions"),
    ],
)
async def test_an_interrupted_run_cleans_up(sim, only, method, path):
    before = snapshot(sim)
    task = asyncio.create_task(run(sim, "$TMP", only))
    sim.on(method, path).call(task.cancel)
    assert (await task).exit_code == 130
    assert snapshot(sim) == before
    assert (sim.locks, sim.sessions) == ([], [])


async def test_a_wrong_password_is_tried_once(sim):
    with pytest.raises(errors.LogonFailed):
        await run(sim, "$TMP", password="wrong")
    assert sim.failed_logons == 1


async def test_a_logon_lost_midway_ends_the_run(sim):
    def change_password():
        sim.set_password(sim.user, "other")
        sim.expire_sessions()

    sim.on("POST", "*/checkruns").call(change_password)
    report = await run(sim)
    assert (report.exit_code, len(having(report, "failed")), sim.failed_logons) == (1, 1, 1)


@pytest.mark.parametrize(
    "policy", [Policy(), Policy(allow_writes=True), Policy(allow_writes=True, read_only=True)]
)
async def test_the_systems_policy_holds(sim, policy):
    with pytest.raises(errors.Refused):
        await run(sim, "/ACME/CORE", policy=policy)
    assert sim.requests == []


async def test_a_system_by_url_has_a_password_of_its_own(sim, monkeypatch):
    async def start(*options):
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-m",
            "adt_testkit",
            "conformance",
            "--only=search",
            *options,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
        return (await process.communicate())[0].decode(), process.returncode

    for name, value in {"URL": sim.url, "USER": sim.user, "PASSWORD": sim.password}.items():
        monkeypatch.setenv(f"SAP_{name}", value)
    by_url = "--url", sim.url, "--user", sim.user
    assert await start(*by_url) == ("", 2)
    assert sim.requests == []
    monkeypatch.setenv("ADT_TESTKIT_PASSWORD", sim.password)
    text, code = await start(*by_url)
    assert code == 0
    assert text.splitlines()[-1] == "4 passed, 0 failed, 0 not on this release, 0 skipped"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--simulator --package ZSHOP", "needs a transport request"),
        ("--simulator --package ZNONE", "ZNONE does not exist"),
        ("--simulator --package Z*", "not an object name"),
        ("--release 750", "--release needs --simulator"),
        ("", "No SAP system is configured"),
    ],
)
def test_a_run_that_cannot_start_says_why(capsys, options, message):
    assert main(["conformance", *options.split()]) == 2
    assert message in capsys.readouterr().err


def test_cassettes_are_saved_without_credentials(capsys, tmp_path):
    folder = tmp_path / "tapes"
    options = "--simulator", "--package=$TMP", "--only=locks", "--only=search"
    assert command(capsys, *options, f"--save-cassettes={folder}")[0] == 0
    assert sorted(path.name for path in folder.iterdir()) == ["locks.json", "search.json"]
    text = (folder / "locks.json").read_text("utf-8")
    assert "LOCK" in text
    assert Simulator.password not in text
