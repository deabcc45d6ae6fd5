"""The MCP protocol over stdio."""

import itertools
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from adt_mcp.app import App
from adt_mcp.signals import on_stop_signal

_INSTRUCTIONS = (
    "Tools for ABAP development on SAP systems that many people share. Read an object before you"
    " change it. A change is a draft until it is activated. SAPHelp explains each action."
)


def build_server(app: App) -> Server[Any]:
    async def list_tools(
        _context: ServerRequestContext[Any], _params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, app.tools())))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        steps = itertools.count(1)

        async def send_progress(step: str) -> None:
            await context.session.report_progress(next(steps), None, _encodable(step))

        reply = await app.call(params.name, params.arguments or {}, send_progress)
        content = types.TextContent(type="text", text=_encodable(reply.text))
        return types.CallToolResult(content=[content], is_error=not reply.ok)

    return Server(
        "adt-mcp",
        version=version("adt-mcp"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _encodable(text: str) -> str:
    """One lone surrogate in a message would end the server."""
    return text.encode(errors="replace").decode()


async def serve_stdio(app: App, clean_up: Callable[[], Awaitable[None]]) -> None:
    """Serve until stdin closes or a signal arrives, clean up, and end the process."""
    server = build_server(app)
    async with stdio_server() as (incoming, outgoing):
        try:
            with anyio.CancelScope() as scope:
                on_stop_signal(scope.cancel)
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            with anyio.CancelScope(shield=True):
                await clean_up()
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(0)  # The thread that reads stdin would hold up an ordinary exit.
