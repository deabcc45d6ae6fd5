"""What our libraries cost by themselves: an MCP server whose one tool sends one GET."""

import asyncio
import os
from functools import cache

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server


@cache
def session():
    import aiohttp

    logon = aiohttp.encode_basic_auth(os.environ["SAP_USER"], os.environ["SAP_PASSWORD"])
    jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
    headers = {"Authorization": logon, "Accept": "text/plain"}
    return aiohttp.ClientSession(os.environ["SAP_URL"], headers=headers, cookie_jar=jar)


async def list_tools(_context, _params):
    tool = types.Tool(name="SAPRead", input_schema={"type": "object"})
    return types.ListToolsResult(tools=[tool])


async def call_tool(_context, params):
    path = f"/sap/bc/adt/oo/classes/{params.arguments['name']}/source/main"
    async with session().get(path) as reply:
        return types.CallToolResult(content=[types.TextContent(text=await reply.text("utf-8"))])


async def main():
    server = Server("bare", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())
    await session().close()


if __name__ == "__main__":
    asyncio.run(main())
