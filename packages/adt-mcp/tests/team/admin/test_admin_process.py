"""The commands around the admin, and its Connect snippet, with real processes."""

import html
import json
import os
import re

import httpx2
import mcp
import pytest

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
REPLACE = {"action": "replace", **ORDER, "edits": [{"old": "five", "new": "six"}]}


@pytest.fixture
def environment():
    return dict(os.environ)


async def test_the_snippet_starts_a_server_with_the_same_limits(
    sim, start_server, run_command, tmp_path
):
    (file := tmp_path / "systems.toml").write_text(
        f'[systems.DEV]\nurl = "{sim.url}"\nuser = "{sim.user}"\npassword = "env:DEV_SECRET"\n'
        "allow_writes = true\nallow_free_sql = true\n"
    )
    limits = {"SAP_READ_ONLY": "true", "SAP_FEATURE_TRANSPORT": "off", "ADT_MCP_AUDIT": "1"}
    secrets = {"DEV_SECRET": sim.password, "ADT_MCP_ADMIN_TOKEN": "the-admins-own-token"}
    flags = "--admin", "--address=0", f"--config={file}", "--deny-actions=SAPQuery"
    server = await start_server(*flags, **limits | secrets)
    async with httpx2.AsyncClient(follow_redirects=True) as http:
        page = await http.get((await run_command("admin", "--print"))[1].strip() + "&next=/connect")
    text = html.unescape(re.search(r'(?s)id="snippet-1">(.*?)</pre>', page.text)[1])
    snippet = json.loads(text)["mcpServers"]["adt"]
    assert [snippet["env"][name] for name in secrets] == [f"YOUR_{name}" for name in secrets]

    command = mcp.StdioServerParameters(
        command=snippet["command"], args=snippet["args"], env=snippet["env"] | secrets
    )
    async with mcp.Client(command) as client:
        listed = {tool.name for tool in (await client.list_tools()).tools}
        assert not (await client.call_tool("SAPRead", ORDER)).is_error
        assert (await client.call_tool("SAPWrite", REPLACE)).is_error
    assert listed == set(await server.tools())
    assert not listed & {"SAPQuery", "SAPTransport"}

    server.process.kill()
    await server.process.wait()
    code, output = await run_command("admin", "--print")
    assert (code, "No server with a web admin is running" in output) == (2, True)


async def test_the_demo_is_reviewed_if_the_variable_says_so(start_server):
    server = await start_server("--demo", "--admin", "--address=0", SAP_REVIEW="always")
    answer = await server.call("SAPWrite", **REPLACE)
    assert (answer.ok, "a person must accept this at" in answer.text) == (False, True)


async def test_import_config_command(run_command, sim, tmp_path):
    system = {"host": sim.url, "client": sim.client, "user": sim.user, "password": sim.password}
    (source := tmp_path / "config.json").write_text(
        json.dumps({"systems": {"dev": system, "x": 1}})
    )
    code, output = await run_command("import-config", str(source))
    assert (code, "DEV: added" in output, "X: NOT taken over" in output) == (1, True, True)
    assert (await run_command("call", "SAPRead", "type=CLAS", "name=ZCL_ORDER"))[0] == 0
