"""What the server's process loads at its start, and for a first read."""

import re
import subprocess
import sys

import mcp
import pytest

NEVER = r"""(jinja2|jsonschema|jwt|keyring|playwright|pygments|rich|tomlkit|adt_testkit
    |adt_core\.blocking|adt_mcp\._team)\b"""
NOT_BEFORE_A_CALL = r"(aiohttp|regex|sqlite3|adt_core\.(abap|client|ops|services))\b"
NOT_FOR_A_READ = r"adt_core\.services\.(admin|atc|data|debugger|git|rap|sync|transports|unit)\b"

# The real server. At the end of its input it prints what it has loaded.
REPORTING = """
import os, sys
from adt_mcp.cli import main
def report(code, leave=os._exit):
    with open(os.environ["LOADED"], "w") as file:
        print(*sys.modules, file=file)
    leave(code)
os._exit = report
main([])
"""


@pytest.fixture(scope="module")
def loaded_by_libraries():
    """What mcp and structlog import by themselves, such as rich. That is not ours to change."""
    program = "import sys, mcp, structlog; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def matching(pattern, names):
    return [name for name in names if re.match(pattern, name, re.VERBOSE)]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("reads", [False, True])
async def test_heavy_modules_are_not_loaded(
    sim, environment, tmp_path, loaded_by_libraries, mode, reads
):
    sim.add("PROG", "ZLIGHT", "REPORT zlight.")
    loaded = tmp_path / "loaded"
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-c", REPORTING], env=environment | {"LOADED": str(loaded)}
    )
    async with mcp.Client(server, mode=mode) as client:
        assert "SAPRead" in [tool.name for tool in (await client.list_tools()).tools]
        if reads:
            result = await client.call_tool("SAPRead", {"type": "PROG", "name": "ZLIGHT"})
            assert result.content[0].text == "REPORT zlight."
    names = set(loaded.read_text().split()) - loaded_by_libraries
    assert "adt_mcp.actions.debug" in names
    assert not matching(NEVER, names)
    assert not matching(NOT_FOR_A_READ if reads else NOT_BEFORE_A_CALL, names)
