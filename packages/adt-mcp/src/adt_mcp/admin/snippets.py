"""The page of snippets that connect an MCP client to this server. They hold no secret."""

import json
import os
import re
import shlex
import subprocess
import sys
from typing import Any

from starlette.responses import Response

from adt_core.config.values import variable
from adt_mcp.admin.visit import Visit
from adt_mcp.hub import Hub

_PLAIN = re.compile(r"URL|CLIENT|LANGUAGE|USER|SSO|REVIEW|READ_ONLY|INSECURE|(ALLOW|DENY)\w+")


async def overview(visit: Visit) -> Response:
    hub = visit.hub
    server = _over_http(hub) if hub.serves_mcp else _on_stdio(hub)
    if hub.serves_mcp:
        headers = [f"--header={name}: {text}" for name, text in server.get("headers", {}).items()]
        words = ["--transport", "http", "adt", server["url"], *headers]
    else:
        variables = [f"--env={name}={value}" for name, value in server.get("env", {}).items()]
        words = ["adt", *variables, "--", server["command"], *server["args"]]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    snippets = [
        ("Most clients", ".mcp.json, or the client's own file", _json("mcpServers", server)),
        ("VS Code", ".vscode/mcp.json", _json("servers", server)),
        ("Claude Code", "in a terminal", join(["claude", "mcp", "add", *words])),
    ]
    return visit.page("connect", snippets=snippets, server=server)


def _json(key: str, server: dict[str, Any]) -> str:
    return json.dumps({key: {"adt": server}}, indent=2, ensure_ascii=False)


def _over_http(hub: Hub) -> dict[str, Any]:
    server: dict[str, Any] = {"type": "http", "url": f"{hub.url}/mcp"}
    if any(caller.key_hash for caller in hub.callers.values()):
        server["headers"] = {"Authorization": "Bearer YOUR_API_KEY"}
    return server


def _on_stdio(hub: Hub) -> dict[str, Any]:
    arguments = ["-m", "adt_mcp", "--admin"]
    variables = {name: variable(name) for name in ("ADT_MCP_HOME",) if variable(name)}
    if hub.file:
        arguments += ["--config", str(hub.file)]
    elif not hub.fault and hub.config.origin == "the demo":
        arguments += ["--demo"]
    else:
        variables |= {name: _shown(name) for name in sorted(os.environ) if name.startswith("SAP_")}
    server = {"type": "stdio", "command": sys.executable, "args": arguments}
    return server | ({"env": variables} if variables else {})


def _shown(name: str) -> str:
    """Only values that are known to be no secret."""
    key, value = name.removeprefix("SAP_"), variable(name)
    is_plain = _PLAIN.fullmatch(key) and "@" not in value
    return value if is_plain else f"YOUR_{key}"
