"""Fixtures and settings that the tests of all packages share."""

import ast
import json
import os
import re
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from hypothesis import settings

import adt_core
from adt_testkit import Simulator

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
# No test touches a real keyring, nor does a process that it starts.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"


@pytest.fixture(scope="session")
def captures():
    """The folder of bodies that real SAP systems sent."""
    folder = os.environ.get("ADT_CAPTURES")
    if not folder:
        pytest.skip("ADT_CAPTURES does not name the folder of recorded SAP replies")
    return Path(folder)


@pytest.fixture(autouse=True)
def _private_environment(monkeypatch, tmp_path):
    """Keep every test away from the developer's systems, proxies and stored state."""
    for name in list(os.environ):
        if name.startswith(("SAP_", "ADT_MCP_", "ARC1_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ADT_MCP_HOME", str(tmp_path / "home"))


@pytest.fixture
async def sim(request):
    """A simulated system with the sample application. Parametrize it indirectly with options."""
    async with Simulator(**getattr(request, "param", {})) as simulator:
        yield simulator


@pytest.fixture
async def connect(sim):
    """Makes clients of `sim`. By default they may do everything."""
    async with AsyncExitStack() as stack:

        def make(policy=None, **options):
            config = adt_core.SystemConfig(
                **{"url": sim.url, "user": sim.user, "password": sim.password} | options,
                policy=policy or adt_core.Policy.permissive(),
            )
            client = adt_core.connect(config)
            stack.push_async_callback(client.close)
            return client

        yield make


@pytest.fixture
def sap(connect):
    return connect()


@pytest.fixture
def audit_lines(tmp_path):
    """Reads the audit log of this test, without the lines that announce a request."""
    path = tmp_path / "home" / "state" / "audit.jsonl"

    def read():
        lines = map(json.loads, path.read_text("utf-8").splitlines())
        return [line for line in lines if line.get("event") != "sending"]

    return read


@pytest.fixture
def examples():
    """Gives the Python examples of a page of the manual, in order."""

    def of(page):
        text = (Path(__file__).parent / "docs" / page).read_text("utf-8")
        return re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)

    return of


@pytest.fixture
def run_example():
    """Runs an example, which may await, and gives the names that it leaves."""

    async def run(example, **names):
        code = compile(example, "<example>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if waiting := eval(code, names):  # noqa: S307
            await waiting
        return names

    return run
