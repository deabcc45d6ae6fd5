"""Opening an OAuth logon page, and receiving its redirect on a loopback port."""

import asyncio
import inspect
import secrets
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import parse_qsl

from adt_core._session.auth import base
from adt_core._util.progress import report
from adt_core.config import SystemConfig
from adt_core.config.environment import without_secrets
from adt_core.errors import LogonFailed
from adt_core.policy import setting

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"


class Callback:
    """The listener for the redirect. It accepts one, and only with the `state` that it made."""

    def __init__(self, config: SystemConfig) -> None:
        self._name = config.name
        self.state = secrets.token_urlsafe(24)
        self.uri = ""
        self.writers: set[asyncio.StreamWriter] = set()
        self._answer: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()

    async def code(self, url: str, on_url: base.OnUrl | None) -> str:
        report(f"Waiting for the logon to {self._name} in the browser")
        try:
            async with asyncio.timeout(base.LOGON_TIMEOUT):
                if on_url is None:
                    await self._open(url)
                elif inspect.isawaitable(shown := on_url(url)):
                    await shown
                answer = await self._answer
        except TimeoutError:
            raise LogonFailed(
                f"The logon to {self._name} was not finished within {base.LOGON_TIMEOUT:g} s.",
                hint=f"Run `adt-mcp login {self._name}`. The browser must reach {self.uri}: from"
                f" another machine, set {setting('btp_oauth_callback_port')} and forward it.",
            ) from None
        if not answer.get("code"):
            said = ": ".join(filter(None, map(answer.get, ("error", "error_description"))))
            raise LogonFailed(
                f"The logon to {self._name} was refused ({' '.join(said.split())[:200]}).",
                hint="The person needs a user in the subaccount of this service key.",
            )
        return answer["code"]

    async def _open(self, url: str) -> None:
        """Open the URL from a child process: a browser could write to stdout, which MCP uses."""
        opener = subprocess.Popen(  # noqa: S603, ASYNC220 - It may last as long as the browser.
            [sys.executable, "-I", "-c", _OPEN, url],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=plain_environment(),
        )
        try:
            while opener.poll() is None and not self._answer.done():
                await asyncio.wait([self._answer], timeout=0.1)
        finally:
            failed = opener.poll()
            opener.kill()  # A browser that it has started lives on.
            opener.wait()
        if failed and not self._answer.done():
            raise LogonFailed(
                f"{self._name} needs a logon in the browser, and none can be opened here.",
                hint=f"Run `adt-mcp login {self._name} --no-browser`, which prints the address.",
            )

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.writers.add(writer)
        try:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError):
                head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
                status, text = self._take([*head.split(" ", 2), ""][1])
                writer.write(
                    f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nCache-Control: no-store\r\n"
                    f"Content-Length: {len(text)}\r\nConnection: close\r\n\r\n{text}".encode()
                )
        finally:
            writer.close()

    def _take(self, target: str) -> tuple[str, str]:
        path, _, query = target.partition("?")
        answer = dict(parse_qsl(query))
        is_ours = secrets.compare_digest(answer.get("state", "").encode(), self.state.encode())
        if path != "/callback" or not is_ours or self._answer.done():
            return "400 Bad Request", "This is not the answer to the logon that is under way."
        self._answer.set_result(answer)
        outcome = "The logon was received" if answer.get("code") else "The logon was refused"
        return "200 OK", f"{outcome}. You can close this tab."


def plain_environment() -> dict[str, str]:
    """The environment for a browser: without secrets, or TERM, which selects a text browser."""
    return {k: v for k, v in without_secrets().items() if k != "TERM"}


@asynccontextmanager
async def callback(config: SystemConfig) -> AsyncIterator[Callback]:
    listener, port = Callback(config), config.btp_oauth_callback_port
    try:
        server = await asyncio.start_server(listener.serve, "127.0.0.1", port)
    except OSError:
        raise LogonFailed(
            f"Port {port}, on which the browser is to answer, is in use or not permitted.",
            hint=f"Finish the logon that is under way, or change"
            f" {setting('btp_oauth_callback_port')}. 0 takes any free port.",
        ) from None
    listener.uri = f"http://localhost:{server.sockets[0].getsockname()[1]}/callback"
    try:
        yield listener
    finally:
        server.close()
        for writer in listener.writers:
            writer.close()
