"""The plugin as a user's project meets it: in a pytest process of its own."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import adt_core
from adt_testkit import OAuthServer, Simulator

PACKAGES = Path(__file__).parents[2]

RECORDED = """
import sys, adt_core, adt_testkit, pytest

assert all(package.__file__.startswith(sys.prefix) for package in (adt_core, adt_testkit))

pytestmark = pytest.mark.asyncio

@pytest.mark.adt_cassette
async def test_edit(adt_client):
    await adt_client.objects.read("PROG", "ZORDER_REPORT")
    await adt_client.objects.update("PROG", "ZORDER_REPORT", "REPORT one.", activate=True)
    assert (await adt_client.objects.read("PROG", "ZORDER_REPORT")).text == "REPORT one."

@pytest.mark.adt_cassette(shipped="read_class")
async def test_shipped(adt_client):
    assert "CLASS zcl_order" in (await adt_client.objects.read("CLAS", "ZCL_ORDER")).text

@pytest.mark.adt_simulator(release="750", tls=True)
async def test_simulated(adt_client, adt_simulator):
    assert (await adt_client.system.info()).release == "750"
    assert adt_simulator.requests
"""

OUTCOMES = """
import contextlib, os, pytest

pytestmark = [pytest.mark.asyncio, pytest.mark.adt_cassette]

async def test_fails(adt_client):
    await adt_client.search.objects("Z*")
    assert False

async def test_skips(adt_client):
    await adt_client.search.objects("Z*")
    pytest.skip()

class TestGroup:
    @pytest.mark.parametrize("name", ["/ACME/*", "/acme/*"])
    async def test_swallows(self, adt_client, name):
        with contextlib.suppress(Exception):
            await adt_client.search.objects(os.environ.get("QUERY", name))

@pytest.mark.adt_cassette("own/name.json")
async def test_named(adt_client):
    assert (await adt_client.search.objects("ZCL*")).hits
"""
ONE_READ = """
import pytest

@pytest.mark.asyncio
@pytest.mark.adt_cassette
async def test_total(adt_client):
    assert "METHOD total" in (await adt_client.objects.read("CLAS", "ZCL_ORDER")).text
"""
NOBODY_LOGS_ON = "from adt_core._session.auth import btp\ndel btp.callback"


def run(*command, cwd, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "PYTHONPATH"))}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, check=False
    )
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def pytest_run(tmp_path):
    def start(*options, **variables):
        plugins = ("-p", "pytest_asyncio.plugin", "-p", "adt_testkit.pytest_plugin")
        command = (sys.executable, "-m", "pytest", "-q", "--strict-markers", *plugins, *options)
        return run(*command, cwd=tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **variables)[1]

    return start


def test_only_passed_tests_are_saved_and_a_swallowed_miss_fails(tmp_path, pytest_run):
    (tmp_path / "test_it.py").write_text(OUTCOMES)
    output = pytest_run("--adt-record=once", "--adt-system=simulator")
    assert "1 failed, 3 passed, 1 skipped" in output, output
    saved = {path.name.lower() for path in (tmp_path / "cassettes" / "test_it").iterdir()}
    assert [name[:28] for name in saved] == ["testgroup.test_swallows-acme"] * 2
    assert "from the simulator" in (tmp_path / "own" / "name.json").read_text()

    output = pytest_run(QUERY="OTHER*")
    assert "2 failed, 1 passed, 2 errors" in output, output
    assert "+?query=OTHER*" in output
    assert "--adt-record=once" in output


def install_wheels(folder):
    """Offline: the build backend is in uv's cache, and third-party packages are borrowed."""
    python = folder / "env" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wheels = ("--no-deps", "--no-index", "--find-links", "dist", "adt-core", "adt-testkit")
    for step in (
        ("build", "--wheel", "--out-dir", folder / "dist", PACKAGES / "adt-core"),
        ("build", "--wheel", "--out-dir", folder / "dist", PACKAGES / "adt-testkit"),
        ("venv", "--python", sys.executable, "env"),
        ("pip", "install", "--python", python, *wheels),
    ):
        code, output = run(shutil.which("uv"), "--offline", "--quiet", *step, cwd=folder)
        assert code == 0, output
    site = next((folder / "env").rglob("site-packages"))
    (site / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return python


@pytest.mark.skipif(not shutil.which("uv"), reason="uv builds the wheels")
async def test_a_project_outside_the_checkout_records_and_replays(tmp_path):
    python = await asyncio.to_thread(install_wheels, tmp_path)
    project = tmp_path / "project"
    project.mkdir()
    (project / "test_it.py").write_text(RECORDED)
    command = (
        python,
        "-m",
        "pytest",
        "-q",
        "--strict-markers",
        "-Werror::pytest.PytestAssertRewriteWarning",
    )
    async with Simulator() as sim:
        sim.set_password("QUIMBY", "Planted-Passw0rd")
        code, output = await asyncio.to_thread(
            run,
            *command,
            "--adt-record=once",
            cwd=project,
            SAP_URL=sim.url,
            SAP_USER="QUIMBY",
            SAP_PASSWORD="Planted-Passw0rd",
            SAP_ALLOW_WRITES="true",
        )
        assert (code, "3 passed" in output) == (0, True), output
        assert sim.source("PROG", "ZORDER_REPORT") == "REPORT one."
    stored = (project / "cassettes" / "test_it" / "test_edit.json").read_text("utf-8").lower()
    assert not re.search(r"quimby|planted|127\.0\.0\.1", stored)

    code, output = await asyncio.to_thread(run, *command, cwd=project)
    assert (code, "3 passed" in output) == (0, True), output


async def test_a_recording_finds_the_stored_logon(sim, tmp_path, monkeypatch, pytest_run):
    (tmp_path / "test_it.py").write_text(ONE_READ)
    async with OAuthServer(sim) as oauth:
        monkeypatch.setenv("SAP_BTP_SERVICE_KEY", json.dumps(oauth.service_key))
        async with adt_core.connect() as sap:
            await sap.logon.login(on_url=oauth.visit)
        (tmp_path / "conftest.py").write_text(NOBODY_LOGS_ON)
        output = await asyncio.to_thread(pytest_run, "--adt-record=once")
    assert "1 passed" in output, output
