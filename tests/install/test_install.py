"""The commands of docs/installation.md, run outside the checkout by `nox -s install`."""

import asyncio
import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import mcp
import pytest

from adt_core import blocking
from adt_testkit import Simulator

PAGE = (Path(__file__).parents[2] / "docs" / "installation.md").read_text("utf-8")
ENVIRONMENT = "python3 -m venv venv"


@pytest.fixture
def sim(shell):
    """A system outside the installation under test, which the shell's variables name."""
    with blocking.wrap(Simulator()) as sim:
        shell.env |= {"SAP_URL": sim.url, "SAP_USER": sim.user, "SAP_PASSWORD": sim.password}
        shell.env |= {"SAP_ALLOW_WRITES": "true"}
        yield sim


def assert_serves(command, shell):
    async def talk():
        start = mcp.StdioServerParameters(command=str(command), env=shell.env, cwd=shell.home)
        async with mcp.Client(start) as client:
            read = await client.call_tool("SAPRead", {"type": "CLAS", "name": "ZCL_ORDER"})
            return [tool.name for tool in (await client.list_tools()).tools], read.content[0].text

    tools, text = asyncio.run(talk())
    assert {"SAPRead", "SAPWrite", "SAPHelp"} <= set(tools)
    assert "CLASS zcl_order DEFINITION" in text


def installed(shell, environment):
    listed = json.loads(shell.run(f"uv pip list -q --format json -p '{shell.home / environment}'"))
    assert not any("editable_project_location" in package for package in listed)
    return {package["name"]: package["version"] for package in listed}


def assert_pinned(packages, repository):
    pins = {line.split()[0] for line in (repository / "constraints.txt").read_text().splitlines()}
    others = {f"{name}=={version}" for name, version in packages.items() if name[:4] != "adt-"}
    assert {pin.partition("==")[0] for pin in others - pins} <= {"pip", "setuptools"}


def test_a_bare_name_does_fall_for_the_decoy(shell, decoy):
    """Without this, the decoy's silence in the other tests would prove nothing."""
    shell.run(ENVIRONMENT)
    for installer in ("pip", "uv pip"):
        decoy.asked.clear()
        # An empty index takes the place of the real one, which is not to be asked here either.
        shell.run(f"{installer} install --target '{installer}' -i {decoy.url}empty/ adt-core")
        assert "/adt-core/" in decoy.asked
        assert (shell.home / installer / "decoy.py").exists()


@pytest.mark.parametrize("package", ["adt-core", "adt-mcp", "adt-testkit"])
def test_a_wheel_holds_exactly_the_tracked_files(built, package):
    source = built / "packages" / package / "src"
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=source, encoding="utf-8")
    [path] = built.glob(f"dist/{package.replace('-', '_')}-*.whl")
    with zipfile.ZipFile(path) as wheel:
        shipped = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}
    assert set(shipped) == set(tracked.strip("\0").split("\0"))
    assert [name for name, data in shipped.items() if data != (source / name).read_bytes()] == []


def test_uv_installs_beside_a_managed_python(shell):
    (shell.home / "bin" / "uv").unlink()
    assert re.search(r"^uv \d", shell.follow("uv", then="uv --version"), re.MULTILINE)


def test_the_server_from_git_through_upgrade_and_uninstall(shell, sim, repository):
    assert "Activated" in shell.follow("The server", then="keyring --help")
    shell.cwd /= "adt"
    command = shell.home / "commands" / "adt-mcp"
    assert_serves(command, shell)
    assert_pinned(packages := installed(shell, "tools/adt-mcp"), repository)
    assert "playwright" not in packages
    change = f"{command} call SAPWrite action=create type=PROG name=ZKEPT 'source=REPORT zkept.'"
    shell.run(change)

    shell.publish("packages/adt-core/src/adt_core/newer.py", "")
    shell.follow("Upgrading, and adding an extra")
    shell.run(f"{shell.home}/tools/adt-mcp/bin/python -c 'import adt_core.newer, playwright'")
    assert "ZKEPT" in shell.run(f"{command} call SAPWrite action=history")

    stored = sorted((shell.home / "stored").rglob("*"))
    shell.follow("Uninstalling")
    assert not command.exists()
    assert sorted((shell.home / "stored").rglob("*")) == stored != []


def test_the_wheels_with_and_without_the_demo(shell, sim, built, repository):
    shutil.copytree(built / "dist", shell.home / "dist")
    shutil.copy(built / "constraints.txt", shell.home)
    shell.run(ENVIRONMENT)
    shell.follow("From wheels")
    assert_pinned(installed(shell, "venv"), repository)
    assert "Activated" in shell.run("adt-mcp tour")

    shell.run("pip uninstall -y adt-testkit")
    assert_serves(shell.home / "venv" / "bin" / "adt-mcp", shell)
    assert "docs/installation.md" in shell.run("adt-mcp tour", code=2)


SDK_ALONE = """
import importlib, pkgutil, adt_core
for module in pkgutil.walk_packages(adt_core.__path__, "adt_core."):
    if module.name != "adt_core._util.windows_files":
        importlib.import_module(module.name)
with adt_core.blocking.connect() as sap:
    sap.objects.read_method("ZCL_ORDER", "total")
    assert sap.objects.replace_method("ZCL_ORDER", "total", "    result = 7.", activate=True).ok
"""
WITH_THE_KIT = """
import pytest

@pytest.mark.asyncio
async def test_read(adt_simulator):
    assert "zcl_order" in adt_simulator.source("CLAS", "ZCL_ORDER")
"""


def test_the_sdk_alone_and_then_with_the_test_kit(shell, sim):
    shell.run(ENVIRONMENT)
    shell.follow("The SDK alone")
    assert not {"adt-mcp", "adt-testkit", "mcp", "playwright"} & set(installed(shell, "venv"))
    (shell.home / "script.py").write_text(SDK_ALONE)
    shell.run("python script.py")
    assert "result = 7." in sim.source("CLAS", "ZCL_ORDER", version="active")

    shell.follow("The test kit")
    (shell.home / "test_mine.py").write_text(WITH_THE_KIT)
    assert "1 passed" in shell.run("pytest -q test_mine.py")


def test_the_clients_get_the_same_settings():
    blocks = map(json.loads, re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL))
    [desktop], [code] = (block.values() for block in blocks)
    assert (
        desktop["adt"]["env"] == code["adt"]["env"] == dict(re.findall(r"--env (\w+)=(\S+)", PAGE))
    )
