"""A server process of the soak test, which can be ended in three ways and started again."""

import asyncio
import random
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

from mcp_process import Answer, Server, serve

_ENDS = {"SIGKILL": 2, "SIGTERM": 1, "EOF": 1}


class Process:
    """All of them use one state folder, `home`. Its chats outlive each restart."""

    def __init__(self, url: str, home: Path, variables: dict[str, str]) -> None:
        self._url, self._home, self._variables = url, home, variables
        self._stack, self._ready = AsyncExitStack(), asyncio.Event()
        self.server: Server
        self.ends: Counter[str] = Counter()
        self.kept: set[str] = set()
        """The objects that it may be keeping locked."""

    async def start(self) -> None:
        starting = serve(self._url, self._home, **self._variables)
        self.server = await self._stack.enter_async_context(starting)
        self._ready.set()

    async def stop(self) -> None:
        self._ready.clear()
        await self._stack.aclose()

    async def restart(self, dice: random.Random) -> None:
        """End it in the middle of whatever it is doing."""
        self._ready.clear()
        end = dice.choices(list(_ENDS), list(_ENDS.values()))[0]
        self.ends[end] += 1
        if end == "SIGKILL":
            self.server.process.kill()
        elif end == "SIGTERM":
            self.server.process.terminate()
        await self.stop()
        self.kept.clear()
        await self.start()

    async def ready(self) -> None:
        await self._ready.wait()

    async def call(self, tool: str, arguments, cancel_after: float | None = None) -> Answer | None:
        """None if the call was cancelled, or the process ended under it."""
        await self.ready()
        server = self.server
        try:
            answer = await server.call(tool, arguments, cancel_after)
        except ConnectionError:
            return None
        is_ending = not self._ready.is_set() or server is not self.server
        return None if is_ending and answer and "content" not in answer.result else answer
