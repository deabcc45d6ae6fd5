"""The Node.js process that runs abaplint. It starts on first use, and is replaced when it fails."""

import asyncio
import json
import os
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from adt_core._lint.node.install import SETUP, SHIPPED, LintUnavailable, end, program

Start = Callable[[Coroutine[Any, Any, None]], "asyncio.Task[None]"]

_MAX_REPLY = 256 * 1024 * 1024
# A password can be in any variable (`env:NAME`), so only what Node.js needs to start is passed on.
_VARIABLES = {"PATH", "PATHEXT", "HOME", "USERPROFILE", "SYSTEMROOT", "LOCALAPPDATA", "APPDATA"}
_VARIABLES |= {"LD_LIBRARY_PATH", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "VOLTA_HOME", "NODENV_ROOT"}
_VARIABLES |= {"NODENV_VERSION", "ASDF_DIR", "ASDF_DATA_DIR", "ASDF_NODEJS_VERSION"}


class DamagedInstallation(LintUnavailable):
    """Files of the installation are missing or broken."""

    hint = f"Run {SETUP} to repair it."


class Worker:
    """Answers one request at a time. Cancelling the task that `start` makes ends it for good."""

    def __init__(self, folder: Path, start: Start) -> None:
        self._folder = folder
        self._start = start
        self._lock = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._stderr_tail = b""

    async def ask(self, request: Mapping[str, object], timeout: float) -> Any:
        line = json.dumps(request).encode() + b"\n"
        async with self._lock:
            try:
                async with asyncio.timeout(timeout):
                    # A request changes nothing, so after a crash it is safe to repeat.
                    reply = await self._exchange(line) or await self._exchange(line)
            except TimeoutError:
                raise LintUnavailable(
                    f"abaplint did not answer in {timeout:g} s, and was stopped.",
                    hint="The next call starts it anew. Try a smaller source, or fewer rules.",
                ) from None
            if not reply:
                said = self._stderr_tail.decode(errors="replace").strip() or "It gave no reason."
                raise LintUnavailable(f"abaplint's process ended twice without an answer. {said}")
            if "damaged" in reply:
                await self._stop()
                raise DamagedInstallation(
                    f"abaplint in {self._folder} cannot be loaded: {reply['damaged']}"
                )
        if "error" in reply:
            raise LintUnavailable(f"abaplint failed on this source or rule: {reply['error']}")
        return reply["result"]

    async def _exchange(self, line: bytes) -> dict[str, Any] | None:
        """Send a request, and read its reply.

        Without a whole reply the process is ended, or a late one would answer the next request.
        """
        process, reply = self._process or await self._spawn(), None
        try:
            if process.stdin and process.stdout:
                with suppress(ConnectionError, ValueError):
                    process.stdin.write(line)
                    await process.stdin.drain()
                    reply = dict(json.loads(await process.stdout.readline()))
        finally:
            if reply is None:
                await self._stop()
        return reply

    async def _spawn(self) -> asyncio.subprocess.Process:
        if self._watcher and self._watcher.cancelling():
            raise LintUnavailable("The client is closed.")
        node = program("node")
        try:
            self._process = await asyncio.create_subprocess_exec(
                *(node, SHIPPED / "worker.cjs", self._folder),
                cwd=self._folder.parent,
                env={k: v for k, v in os.environ.items() if k.upper() in _VARIABLES},
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                limit=_MAX_REPLY,
            )
        except OSError as error:
            raise LintUnavailable(f"{node} cannot be started: {error}") from None
        self._stderr_tail = b""
        self._watcher = self._start(self._watch(self._process))
        return self._process

    async def _watch(self, process: asyncio.subprocess.Process) -> None:
        try:
            while process.stderr and (said := await process.stderr.read(4096)):
                self._stderr_tail = (self._stderr_tail + said)[-600:]
            await process.wait()
        finally:
            if self._process is process:
                self._process = None
            await _close(process)

    async def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            await _close(process)


async def _close(process: asyncio.subprocess.Process) -> None:
    if process.stdin:  # Where `node` is a launcher, this is what ends the real process.
        process.stdin.close()
    await end(process)
