"""The real `adt-mcp` process on stdio, behind a JSON-RPC client that can cancel."""

import asyncio
import itertools
import json
import os
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from adt_testkit import Simulator

MIB = 1024 * 1024
ADT_MCP = (sys.executable, "-m", "adt_mcp")


class Answer(NamedTuple):
    """The text of a tool's result. A JSON-RPC error counts as a failed one."""

    text: str
    ok: bool
    result: dict | None = None


class Server:
    """Calls that are open when the process ends fail with ConnectionError."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self.usage = psutil.Process(process.pid)
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Answer]] = {}
        self._reader = asyncio.create_task(self._read())

    async def _read(self) -> None:
        async for line in self.process.stdout:
            message = json.loads(line)
            if "method" not in message and (future := self._waiting.pop(message["id"], None)):
                result = message.get("result", {"isError": True})
                texts = [each["text"] for each in result.get("content", [])]
                text = "\n".join(texts) or message.get("error", {}).get("message", "")
                if not future.done():
                    future.set_result(Answer(text, not result.get("isError"), result))
        for future in self._waiting.values():
            if not future.done():
                future.set_exception(ConnectionError("The server has ended."))

    def notify(self, method: str, params: object, **more: object) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")

    def request(self, method: str, params: object) -> tuple[int, asyncio.Future[Answer]]:
        if self._reader.done():
            raise ConnectionError("The server has ended.")
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self.notify(method, params, id=number)
        return number, self._waiting[number]

    async def call(
        self, tool: str, arguments: dict[str, object], cancel_after: float | None = None
    ) -> Answer | None:
        """None if it was cancelled. As MCP asks, an answer that comes after that is dropped."""
        number, answer = self.request("tools/call", {"name": tool, "arguments": arguments})
        if cancel_after is None:
            return await asyncio.wait_for(answer, 60)
        await asyncio.wait([answer], timeout=cancel_after)
        if answer.done():
            return answer.result()
        self.notify("notifications/cancelled", {"requestId": number})
        del self._waiting[number]
        return None

    async def stop(self) -> None:
        self.process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.wait(), 30)
        if self.process.returncode is None:
            self.process.kill()
        await self._reader


@asynccontextmanager
async def serve(
    url: str,
    home: Path,
    before: Callable[[], None] | None = None,
    command: Sequence[str] = ADT_MCP,
    **variables: str,
) -> AsyncIterator[Server]:
    """Start it with writes to $TMP. `before` runs in the child. Its log goes to `home`."""
    settings = ("SAP_", "ADT_MCP_", "ARC1_")
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(settings)}
    own = {
        "SAP_URL": url,
        "SAP_USER": Simulator.user,
        "SAP_PASSWORD": Simulator.password,
        "SAP_ALLOW_WRITES": "true",
        "SAP_REVIEW": "never",
        "ADT_MCP_HOME": str(home),
        "NO_PROXY": "127.0.0.1",
    }
    with (home / "server.log").open("ab") as log:
        process = await asyncio.create_subprocess_exec(
            *command,
            env=inherited | own | variables,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            limit=64 * MIB,
            preexec_fn=before,
        )
    server = Server(process)
    try:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        await server.request("initialize", hello | {"clientInfo": {"name": "b", "version": "1"}})[1]
        server.notify("notifications/initialized", {})
        yield server
    finally:
        await server.stop()
