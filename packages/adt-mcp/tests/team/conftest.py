"""A server on a port, in this process, with a configuration file that tests can rewrite."""

import itertools
import json
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import NamedTuple

import aiohttp
import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from adt_core import load_config
from adt_mcp._dispatch.settings import Settings
from adt_mcp._team.hub import Hub
from adt_mcp._team.port import serving
from adt_mcp._team.settings import Address
from adt_testkit.oidc import Issuer

CALLERS = {"anna": "admin", "ben": "admin", "dora": "developer", "vic": "viewer"}
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


class Answer(NamedTuple):
    text: str
    ok: bool


class Agent:
    """One MCP session."""

    def __init__(self, team, headers):
        self.team, self.headers, self._ids = team, headers, itertools.count(1)

    async def post(self, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        accept = {"Accept": "application/json, text/event-stream"}
        url, headers = f"{self.team.url}/mcp", accept | self.headers
        reply = await self.team.http.post(url, json=message, headers=headers)
        await reply.read()
        return reply

    async def hello(self):
        return await self.post("initialize", HELLO, id=0)

    async def request(self, method, params):
        reply = await self.post(method, params, id=next(self._ids))
        reply.raise_for_status()
        events = [line[5:] for line in (await reply.text()).split("\r\n") if line[:5] == "data:"]
        return json.loads(events[-1])["result"]

    async def call(self, tool, /, **arguments):
        result = await self.request("tools/call", {"name": tool, "arguments": arguments})
        return Answer(result["content"][0]["text"], not result.get("isError"))

    async def tools(self):
        return {tool["name"]: tool for tool in (await self.request("tools/list", {}))["tools"]}


class Team:
    """`key` is a caller's name, or any text to send as the token."""

    def __init__(self, sim, file, http, stack):
        self.sim, self.file, self.http, self._stack = sim, file, http, stack
        self.hub = self.url = None

    @staticmethod
    def key(name):
        return f"{name}-0123456789abcdef" if name in CALLERS else name

    def write(self, more="", *, system="", callers=CALLERS):
        switches = ["writes", "transport_writes", "data_preview", "free_sql", "execute", "debug"]
        lines = [
            f'[systems.DEV]\nurl = "{self.sim.url}"\nuser = "{self.sim.user}"',
            'password = "env:DEV_PASSWORD"\nallowed_packages = ["$TMP", "Z*"]',
            *(f"allow_{switch} = true" for switch in switches),
            system,
            *(f'[callers.{n}]\napi_key = "env:KEY_{n}"\nprofile = "{CALLERS[n]}"' for n in callers),
            more,
        ]
        self.file.write_text("\n".join(lines), "utf-8")

    async def start(self, more="", *, address=None, job_after=45, **options):
        self.write(more, **options)
        load = partial(load_config, self.file, in_cwd=False)
        self.hub = Hub(load, self.file, Settings(job_after=job_after))
        await self._stack.enter_async_context(
            serving(self.hub, address or Address(port=0), mcp=True)
        )
        self.url = self.hub.url
        return self

    def stranger(self, key=None, **headers):
        return Agent(self, headers | ({"Authorization": f"Bearer {self.key(key)}"} if key else {}))

    async def agent(self, key=None):
        agent = self.stranger(key)
        reply = await agent.hello()
        reply.raise_for_status()
        agent.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]
        await agent.post("notifications/initialized", {})
        return agent

    @asynccontextmanager
    async def official(self, key, **options):
        headers = {"Authorization": f"Bearer {self.key(key)}"}
        async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
            transport = streamable_http_client(f"{self.url}/mcp", http_client=http)
            async with mcp.Client(transport, **options) as client:
                yield client


@pytest.fixture
async def team(sim, tmp_path, monkeypatch):
    """Use `async with team() as t` in the test: the MCP library ties a server to one task."""
    monkeypatch.setenv("DEV_PASSWORD", sim.password)
    for name in CALLERS:
        monkeypatch.setenv(f"KEY_{name}", Team.key(name))

    @asynccontextmanager
    async def make(*more, start=True, **options):
        async with AsyncExitStack() as stack, aiohttp.ClientSession() as http:
            made = Team(sim, tmp_path / "team.toml", http, stack)
            yield await made.start(*more, **options) if start else made

    return make


@pytest.fixture
async def issuer():
    async with Issuer() as running:
        yield running
