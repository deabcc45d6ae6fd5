"""Runs every Python block of the manual, against the simulator.

A page that has blocks needs a test here with its name: `test_reading` for reading.md.
The test sets up what the page assumes, and fails if it leaves a block out.
"""

import ast
import asyncio
import os
import re
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from adt_core import blocking
from adt_testkit import Simulator

ORDER = ("CLAS", "ZCL_ORDER")


def name_of_test(page):
    return f"test_{Path(page).stem.lower().replace('-', '_')}"


class Page:
    """The blocks of one page. Methods take the numbers of blocks, and by default all unused."""

    def __init__(self, name, blocks):
        self.name, self.blocks, self.unused = name, blocks, set(range(len(blocks)))

    def take(self, *numbers):
        numbers = numbers or sorted(self.unused)
        self.unused -= set(numbers)
        return "\n".join(self.blocks[number] for number in numbers)

    async def run(self, *numbers, **names):
        """Run blocks here, where they may await, and give the names that they leave."""
        code = compile(self.take(*numbers), self.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if waiting := eval(code, names):
            await waiting
        return names

    def run_as_tests(self, *numbers):
        """Run blocks as a test file of a user's project: once recording, and once replaying."""
        Path("test_page.py").write_text(code := self.take(*numbers), "utf-8")
        plugins = ("-p", "pytest_asyncio.plugin", "-p", "adt_testkit.pytest_plugin")
        for options in (("--adt-record=once", "--adt-system=simulator"), ()):
            arguments = ("-q", "--strict-markers", *plugins, *options)
            output = python("pytest", *arguments, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
            assert re.search(rf"^{code.count('def test_')} passed in", output, re.MULTILINE), output

    async def run_as_plugin(self, *call):
        """Install the blocks as a plugin, and give the output of `adt-mcp call`."""
        (info := Path("page-1.dist-info")).mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: page\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[adt_mcp.plugins]\npage = page_plugin\n")
        (info.parent / "page_plugin.py").write_text(self.take(), "utf-8")
        return await asyncio.to_thread(python, "adt_mcp", "call", *call, ADT_MCP_PLUGINS="page")


def python(module, *arguments, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "PYTHONPATH"))}
    command = [sys.executable, "-m", module, *arguments]
    done = subprocess.run(
        command, env=inherited | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def page(request, examples, monkeypatch, tmp_path):
    """The page that the test is named for. Its blocks run in an empty folder."""
    [name] = [name for name in examples if name_of_test(name) == request.function.__name__]
    monkeypatch.chdir(tmp_path)
    yield (page := Page(name, examples[name]))
    assert not page.unused, f"These blocks of {name} did not run, counting from 0."


@pytest.fixture
def make_default(monkeypatch):
    """Makes a simulator the system of `connect()`, with writes to $TMP."""

    def use(sim):
        values = {"URL": sim.url, "USER": sim.user, "PASSWORD": sim.password, "ALLOW_WRITES": "1"}
        for name, value in values.items():
            monkeypatch.setenv(f"SAP_{name}", value)

    return use


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """Writes a configuration file with these simulators, and gives its path."""

    def write(*sims):
        table = '[systems.{0.sid}]\nurl="{0.url}"\nuser="{0.user}"\npassword="env:WORD"\n'
        (path := tmp_path / "config.toml").write_text("".join(map(table.format, sims)))
        monkeypatch.setenv("WORD", Simulator.password)
        monkeypatch.setenv("ADT_MCP_CONFIG", str(path))
        return path

    return write


def test_each_page_with_a_block_has_a_test(examples):
    assert "sdk.md" in examples
    untested = [page for page in examples if name_of_test(page) not in globals()]
    assert untested == ["tutorial-script.md"]  # test_tutorials.py follows that one.


@pytest.mark.skipif(
    not (os.environ.get("CI") or (shutil.which("node") and shutil.which("npm"))),
    reason="abaplint needs Node.js with npm",
)
async def test_checking(page, sap, sim, capsys, tmp_path):
    names = await page.run(0, sap=sap)
    assert names["report"].ok
    junit, cobertura = names["xml"]
    assert ("sums_items" in junit.lower(), "<coverage" in cobertura) == (True, True)

    sim.script_atc("CLASS zcl_shop_stock DEFINITION", "Look again")
    await page.run(1, sap=sap)
    assert "Look again" in capsys.readouterr().out
    assert "Look again" in next(tmp_path.rglob("atc.sarif")).read_text("utf-8")

    assert "DATA n TYPE i." in (await page.run(sap=sap))["fixed"].source


async def test_debugging(page, sap, sim):
    sim.add_dump("COMPUTE_INT_ZERODIVIDE", *ORDER)
    sim.add_trace("PROG", "ZORDER_REPORT", [(0, "Perform TOTAL", 900)])
    names = await page.run(sap=sap)
    assert "COMPUTE_INT_ZERODIVIDE" in repr(names["dump"])
    assert "Perform TOTAL" in repr(names["hits"])
    assert names["stop"].variables
    assert sap.debugger.breakpoints == []


async def test_objects(page, sap, sim):
    tables = {
        "ztour": "key tour_uuid : sysuuid_x16 not null; changed_at : abp_lastchange_tstmpl;",
        "ztour_stop": "key stop_uuid : sysuuid_x16 not null; parent_uuid : sysuuid_x16;",
    }
    for name, fields in tables.items():
        source = f"define table {name} {{ key client : abap.clnt not null; {fields} }}"
        sim.add("TABL", name.upper(), source.replace("; ", ";\n").replace("{ ", "{\n"))
    assert (await page.run(sap=sap))["done"].ok
    assert sim.is_active("DDLS", "ZI_TOUR")
    assert sim.document("DOMA", "ZORDER_STATUS")["length"] == 2
    assert sim.text_elements("PROG", "ZOPEN_ORDERS", "selections") == "P_DATE=Key date"


async def test_reading(page, sap, sim):
    for package, name in {"ZSD_SALES": "ZSD_JUMP", "/ACME/CORE": "/ACME/JUMP"}.items():
        sim.add_package(package)
        sim.add("PROG", name, f"REPORT {name}.\nCALL TRANSACTION 'VA03'.", package)
    hits = (await page.run(0, sap=sap))["found"].hits
    assert {(hit.name, hit.line) for hit in hits} == {("ZSD_JUMP", 2), ("/ACME/JUMP", 2)}

    rows = (await page.run(sap=sap))["table"].rows
    assert rows == [{"ORDER_ID": "0000000002", "AMOUNT": Decimal("-19.90")}]


async def test_writing(page, sap, sim):
    names = await page.run(sap=sap)
    assert (names["check"].ok, names["report"].ok) == (True, True)
    assert sim.is_active("PROG", "ZDEMO")
    assert (len(names["result"].results), names["tests"].ok, names["undone"].ok) == (2, True, True)
    assert not sim.exists("PROG", "ZORDER_RATES")


async def test_sdk(page, sap, sim, make_default, capsys):
    make_default(sim)
    await page.run(0)
    assert "result = 1." in sim.source(*ORDER, version="active")
    assert (await page.run(1, sap=sap))["history"].revisions
    assert sim.source(*ORDER, version="active").endswith("* Reviewed")

    # The next block blocks this thread's running loop, so its simulator needs the other one.
    with blocking.wrap(Simulator()) as other:
        make_default(other)
        await page.run(2)
        assert not other.exists("PROG", "ZSCRATCH")
        assert "Activating PROG ZSCRATCH" in capsys.readouterr().out
        logoffs = sum(request.path.endswith("/logoff") for request in other.requests)
        assert (other.locks, logoffs) == ([], 1)

    make_default(sim)
    await page.run_as_plugin("SAPWrite", "action=stamp", "type=CLAS", "name=ZCL_ORDER")
    assert sim.source(*ORDER).startswith("* Checked")


async def test_testkit(page, sim, configure, tmp_path):
    await asyncio.to_thread(page.run_as_tests, *range(4))
    assert (tmp_path / "cassettes/test_page/test_recorded.json").exists()
    config = configure(sim)
    assert (await page.run(4))["cassette"].saved
    config.unlink()
    assert not (await page.run(4))["cassette"].recording


async def test_transports(page, connect, sim):
    async with Simulator(sid="QAS", sample=False) as qas, Simulator(sid="PRD") as prd:
        clients = {
            each.sid.lower(): connect(name=each.sid, url=each.url) for each in (sim, qas, prd)
        }
        names = await page.run(**clients)
    assert (await clients["dev"].transports.get(names["number"])).is_released
