"""MCP's stdio transport, with a limit on the size of a message."""

import json
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, BinaryIO

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

MAX_MESSAGE = 64 * 1024 * 1024
"""Room for the largest source, even if JSON escapes every letter that is not ASCII."""

_PIECE = 1024 * 1024
_EDGE = 1024
_ID = rb'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[ !#-\[\]-~]*")'
_PLAIN = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
_ID_FIRST = re.compile(rb"\s*\{(?:%s,)*\s*%s\s*," % (_PLAIN, _ID))
_ID_LAST = re.compile(rb",\s*%s\s*(?:,%s)*\}\s*\Z" % (_ID, _PLAIN))


Refuse = Callable[[int | str | None], Awaitable[None]]
"""Answers a message that is too long, given its id."""


class _BoundedInput(anyio.AsyncFile[Any]):
    """The input file, read as text lines of at most `MAX_MESSAGE` bytes."""

    def __init__(self, wire: BinaryIO, refuse: Refuse) -> None:
        super().__init__(wire)
        self._lines = messages(wire, refuse)

    async def readline(self) -> str:
        return await anext(self._lines, "")


@asynccontextmanager
async def bounded_stdio() -> AsyncIterator[tuple[Any, Any]]:
    """The streams of `stdio_server`. A message over the limit is answered without being kept."""
    # Never closed, as a thread may still wait on it. Child processes must not read the messages.
    wire = os.fdopen(os.dup(0), "rb", closefd=False)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)

    async def refuse(request_id: int | str | None) -> None:
        text = "The message is over the limit of 64 MiB; a source may have 16 MiB. Nothing was run."
        error = types.ErrorData(code=types.INVALID_REQUEST, message=text)
        reply = types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)
        await outgoing.send(SessionMessage(reply))

    async with stdio_server(_BoundedInput(wire, refuse)) as (incoming, outgoing):
        yield incoming, outgoing


async def messages(wire: BinaryIO, refuse: Refuse) -> AsyncIterator[str]:
    """The lines of `wire` as text. One that is too long is skipped and refused."""
    while line := await anyio.to_thread.run_sync(wire.readline, MAX_MESSAGE + 1):
        if len(line) <= MAX_MESSAGE or line.endswith(b"\n"):
            text, line = line.decode(errors="replace"), b""
            yield text
        else:
            head, tail, line = line[:_EDGE], line[-_EDGE:], b""
            tail = await anyio.to_thread.run_sync(_skip_line, wire, tail)
            found = _ID_FIRST.match(head) or _ID_LAST.search(tail)
            await refuse(json.loads(found[1]) if found else None)


def _skip_line(wire: BinaryIO, tail: bytes) -> bytes:
    """Read to the end of the line, and return its last bytes."""
    while not tail.endswith(b"\n") and (piece := wire.readline(_PIECE)):
        tail = (tail + piece)[-_EDGE:]
    return tail
