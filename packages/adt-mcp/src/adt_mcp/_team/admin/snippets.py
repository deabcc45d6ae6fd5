"""The page of snippets that connect an MCP client to this server. They hold no secret."""

import os
import re
from typing import Any

import attrs
from starlette.responses import Response

from adt_core import Policy, SystemConfig
from adt_core.config import SECRET_KEYS
from adt_core.config.values import variable
from adt_mcp._team.admin.visit import Visit
from adt_mcp._team.client_entries import as_command, as_json, stdio_entry
from adt_mcp._team.hub import Hub

_OURS = ("SAP_", "ADT_MCP_", "ARC1_")
_SET_BY_ARGUMENTS = re.compile(
    r"SAP_(TRANSPORT|HTTP_ADDR)|ADT_MCP_CONFIG|(ADT_MCP|ARC1)_(PORT|HTTP_ADDR)"
)
"""Variables that a snippet leaves out, as its arguments replace them."""
_SETTINGS = {
    f"SAP_{key.upper()}"
    for cls in (SystemConfig, Policy)
    for key in attrs.fields_dict(cls)
    if key not in SECRET_KEYS
}
_PLAIN = re.compile(
    r"SAP_(FILE_ROOTS|VERBOSE|FEATURE_\w+|ADT_MCP_(AUDIT|REPORT|DEBUG|CACHE_TTL_MS))"
    r"|ADT_MCP_(HOME|TOOLS|PLUGINS|AUDIT|AUDIT_FILE|REPORTS|JOB_AFTER|NULLABLE_OPTIONALS|BROWSER)"
    r"|ARC1_(MAX_CONCURRENT|CACHE)"
)
"""With `_SETTINGS`, the variables that are known to hold no secret."""


async def overview(visit: Visit) -> Response:
    hub = visit.hub
    server = _over_http(hub) if hub.serves_mcp else _on_stdio(hub)
    snippets = [
        (
            "Most clients",
            ".mcp.json, or the client's own file",
            as_json("mcpServers", "adt", server),
        ),
        ("VS Code", ".vscode/mcp.json", as_json("servers", "adt", server)),
        ("Claude Code", "in a terminal", as_command("adt", server)),
    ]
    return visit.page("connect", snippets=snippets, server=server)


def _over_http(hub: Hub) -> dict[str, Any]:
    server: dict[str, Any] = {"type": "http", "url": f"{hub.url}/mcp"}
    if any(caller.key_hash for caller in hub.callers.values()):
        server["headers"] = {"Authorization": "Bearer YOUR_API_KEY"}
    return server


def _on_stdio(hub: Hub) -> dict[str, Any]:
    """The entry of a stdio server, with all our variables, as any of them may be a restriction.

    Flags are among them: the command line has turned them into variables.
    """
    arguments = ["--admin"]
    names = {n for n in os.environ if n.startswith(_OURS) and not _SET_BY_ARGUMENTS.fullmatch(n)}
    if hub.file:
        arguments += ["--config", str(hub.file)]
    elif not hub.fault and hub.config.origin == "the demo":
        arguments += ["--demo"]
    variables = {name: _shown(name) for name in sorted(filter(variable, names | _referenced(hub)))}
    return stdio_entry(arguments, variables)


def _referenced(hub: Hub) -> set[str]:
    """The variables that the systems take secrets from."""
    systems = () if hub.fault else hub.config.systems.values()
    origins = [secret.origin for s in systems for key in SECRET_KEYS if (secret := getattr(s, key))]
    return {origin.removeprefix("env:") for origin in origins if origin.startswith("env:")}


def _shown(name: str) -> str:
    value = variable(name)
    has_logon = name.endswith(("URL", "PROXY")) and "@" in value
    if has_logon or not (name in _SETTINGS or _PLAIN.fullmatch(name)):
        return f"YOUR_{name.removeprefix('SAP_')}"
    return value
