"""The commands of docs/installation.md, run outside the checkout by `nox -s install`."""

import asyncio
import json
import re
import shlex
import shutil
import socket
import subprocess
import zipfile
from pathlib import Path

import mcp
import pytest

from adt_core import blocking
from adt_testkit import Simulator

ROOT = Path(__file__).parents[2]
ENVIRONMENT = "python3 -m venv venv"


@pytest.fixture
def sim(shell):
    """A system outside the installation under test, which the shell's variables name."""
    with blocking.wrap(Simulator()) as sim:
        shell.env |= {"SAP_URL": sim.url, "SAP_USER": sim.user, "SAP_PASSWORD": sim.password}
        shell.env |= {"SAP_ALLOW_WRITES": "true"}
        yield sim


def tools_of(command, shell, arguments=()):
    """The tools of the server that this command starts. It must be able to read."""

    async def talk():
        start = mcp.StdioServerParameters(
            command=str(command), args=list(arguments), env=shell.env, cwd=shell.home
        )
        async with mcp.Client(start) as client:
            read = await client.call_tool("SAPRead", {"type": "CLAS", "name": "ZCL_ORDER"})
            return [tool.name for tool in (await client.list_tools()).tools], read.content[0].text

    tools, text = asyncio.run(talk())
    assert "CLASS zcl_order DEFINITION" in text
    return set(tools)


def assert_serves(command, shell):
    assert {"SAPRead", "SAPWrite", "SAPHelp"} <= tools_of(command, shell)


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


def test_the_server_with_only_python_through_upgrade_and_uninstall(shell, sim, repository):
    (uv := shell.home / "bin" / "uv").unlink()
    shell.clone(with_uv=False)
    assert "Activated" in shell.follow("The server")
    uv.symlink_to(shell.cwd / ".uv/bin/uv")
    command = shell.home / "commands" / "adt-mcp"
    assert_serves(command, shell)
    assert_pinned(packages := installed(shell, "tools/adt-mcp"), repository)
    assert "playwright" in packages
    change = f"{command} call SAPWrite action=create type=PROG name=ZKEPT 'source=REPORT zkept.'"
    shell.run(change)

    shell.publish("packages/adt-core/src/adt_core/newer.py", "")
    shell.run("git pull -q")
    shell.follow("The server")
    shell.run(f"{shell.home}/tools/adt-mcp/bin/python -c 'import adt_core.newer'")
    assert "ZKEPT" in shell.run(f"{command} call SAPWrite action=history")

    stored = sorted((shell.home / "stored").rglob("*"))
    shell.follow("Uninstalling")
    assert not command.exists()
    assert sorted((shell.home / "stored").rglob("*")) == stored != []


def test_the_wheels_with_and_without_the_demo(shell, sim, built, repository):
    shutil.copytree(built / "dist", shell.home / "dist")
    shutil.copy(built / "constraints.txt", shell.home)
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


def test_the_bundle_starts_as_its_manifest_says(shell, sim, decoy, repository):
    shell.clone()
    shell.follow("A bundle for Claude Desktop")
    shutil.unpack_archive(shell.cwd / "dist/adt-mcp.mcpb", folder := shell.home / "a bundle", "zip")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    form = {key: field["default"] for key, field in manifest["user_config"].items()}
    form |= {"url": sim.url, "user": sim.user, "password": sim.password}
    values = {f"user_config.{key}": value for key, value in form.items()} | {"__dirname": folder}
    text = json.dumps(manifest["server"]["mcp_config"])
    start = json.loads(re.sub(r"\$\{(.*?)\}", lambda found: str(values[found[1]]), text))
    caches = {"UV_CACHE_DIR": shell.run("uv cache dir").strip()}
    shell.env |= start["env"] | caches | {"HOME": str(shell.home)}
    assert "SAPWrite" not in tools_of(start["command"], shell, start["args"])
    assert decoy.asked == []
    assert_pinned(installed(shell, folder / ".venv"), repository)


def test_the_commands_of_the_dockerfile(shell, sim, decoy):
    """Without an engine, so with scratch folders for those of the image, and on loopback."""
    shell.clone()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    text = (shell.cwd / "Dockerfile").read_text().replace("\\\n", "").replace("8765", port)
    text = re.sub(r"/(opt|data)\b", rf"{shell.home}\g<0>", text).replace("/src/", "./")
    install, _user = re.findall(r"(?m)^RUN (.*)", text)
    [variables] = re.findall(r"(?m)^ENV (.*)", text.replace("0.0.0.0", "127.0.0.1"))
    health, program, words = (shlex.join(json.loads(x)) for x in re.findall(r"(?m)\[.*\]$", text))
    decoy.asked.clear()
    shell.run(install)
    assert decoy.asked == []
    shell.env["ADT_MCP_API_KEYS"] = "a-key-of-sixteen-characters:viewer"
    shell.run(f"""
        export {variables}
        if {health}; then exit 9; fi
        {program} {words} &
        for try in $(seq 100); do {health} && break; sleep 0.3; done
        trap "kill $!" EXIT
        {health}
        adt-mcp admin --print
        trap - EXIT
        kill $! && wait $!
    """)
    assert (shell.home / "data" / "state").is_dir()


def test_the_pipeline_installs_a_commit(shell, sim, decoy):
    text = (ROOT / "examples" / "gate-transport.yml").read_text("utf-8")
    script = re.findall(r"(?s)run: \|\n(.*?)\n\n", text)[0]
    shell.env |= {"TOOLKIT": shell.env["REPO"], "REF": "HEAD", "RUNNER_TEMP": str(shell.home)}
    shell.env["GITHUB_PATH"] = str(path := shell.home / "path")
    decoy.asked.clear()
    shell.run(script)
    assert decoy.asked == []
    assert_serves(Path(path.read_text().strip(), "adt-mcp"), shell)
