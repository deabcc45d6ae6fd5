"""The real `adt-mcp` process behind a minimal JSON-RPC client, and the app without a process."""

import asyncio
import itertools
import json
import os
import runpy
import sys
from contextlib import AsyncExitStack, ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import pytest

from adt_core import Config, Policy, SystemConfig
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.settings import Settings


class Answer(NamedTuple):
    text: str
    ok: bool


class Server:
    """Any line on stdout that is not JSON-RPC fails the calls in flight."""

    def __init__(self, process):
        self.process = process
        self.notifications = []
        self._ids = itertools.count(1)
        self._waiting = {}
        self._reader = asyncio.create_task(self._read())

    async def _read(self):
        try:
            async for line in self.process.stdout:
                message = json.loads(line)
                if "method" in message:
                    self.notifications.append(message)
                else:
                    self._waiting.pop(message["id"]).set_result(message)
        finally:
            for future in self._waiting.values():
                future.cancel()

    def send(self, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        self.process.stdin.write(json.dumps(message, ensure_ascii=False).encode() + b"\n")

    def begin(self, method, params):
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self.send(method, params, id=number)
        return number, self._waiting[number]

    async def request(self, method, params):
        return (await asyncio.wait_for(self.begin(method, params)[1], 180))["result"]

    async def call(self, tool, **arguments):
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": "p"}}
        result = await self.request("tools/call", params)
        return Answer(result["content"][0]["text"], not result.get("isError"))

    async def tools(self):
        return {tool["name"]: tool for tool in (await self.request("tools/list", {}))["tools"]}

    async def stop(self):
        self.process.stdin.close()
        try:
            return await asyncio.wait_for(self.process.wait(), 30)
        finally:
            if self.process.returncode is None:
                self.process.kill()
            await self._reader


@pytest.fixture
def environment(sim):
    return os.environ | {
        "SAP_URL": sim.url,
        "SAP_USER": sim.user,
        "SAP_PASSWORD": sim.password,
        "SAP_ALLOW_WRITES": "true",
    }


@pytest.fixture(scope="session")
def start_process():
    """Starts `adt-mcp ARGUMENTS` with pipes. On Linux it is forked, which spares its imports."""
    with ExitStack() as stack:
        templates = None
        if sys.platform == "linux":
            template = runpy.run_path(str(Path(__file__).with_name("warm_start.py")))["Template"]
            # Two take turns, so that a process does not hash texts as the one before it did.
            templates = itertools.cycle(
                [stack.enter_context(closing(template())) for _ in range(2)]
            )

        async def start(arguments, env, *, merges_stderr=False):
            if templates and (warm := next(templates)).suits(env):
                return await warm.start(arguments, env, merges_stderr=merges_stderr)
            return await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "adt_mcp", *arguments),
                env=env,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT if merges_stderr else None,
                limit=2**24,
            )

        yield start


@pytest.fixture
async def start_server(start_process, environment):
    """Starts `adt-mcp` on `sim`, with writes to $TMP. Keyword arguments are further variables."""
    async with AsyncExitStack() as stack:

        async def start(*arguments, **variables):
            server = Server(await start_process(arguments, environment | variables))
            stack.push_async_callback(server.stop)
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
            await server.request(
                "initialize", hello | {"clientInfo": {"name": "t", "version": "1"}}
            )
            server.send("notifications/initialized", {})
            return server

        yield start


@pytest.fixture
async def server(start_server):
    return await start_server()


@pytest.fixture
def run_command(start_process, environment):
    """Runs `adt-mcp ARGUMENTS` to its end, and gives the exit code and the output."""

    async def run(*arguments, **variables):
        process = await start_process(arguments, environment | variables, merges_stderr=True)
        process.stdin.close()
        async with asyncio.timeout(120):
            output = await process.stdout.read()
            return await process.wait(), output.decode()

    return run


@pytest.fixture
async def make_app(sim):
    """Makes the app in this process: `await app.call(tool, arguments)` gives a Reply.

    It answers as on the command line, unless it is made with `format="json"`.
    """
    async with AsyncExitStack() as stack:

        def make(policy=None, review="never", **settings):
            system = SystemConfig(
                url=sim.url,
                user=sim.user,
                password=sim.password,
                review=review,
                policy=policy or Policy.permissive(),
            )
            app = App(
                Config(systems={system.name: system}), Settings(**{"format": "text"} | settings)
            )
            stack.push_async_callback(app.close)
            return app

        yield make


@pytest.fixture
def call(make_app):
    """Calls a tool in this process, with everything permitted."""
    app = make_app()
    return lambda tool, **arguments: app.call(tool, arguments)


@pytest.fixture
def until():
    async def wait(condition):
        async with asyncio.timeout(30):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    return wait
