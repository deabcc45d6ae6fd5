"""A transport on a loopback port, for clients other than the SDK."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from aiohttp import web
from attrs import field, frozen

from adt_core import AdtError, Request, Response, Transport
from adt_core.config import is_secure_url
from adt_core.errors import InvalidInput, NetworkError, TimedOut, Unreachable
from adt_testkit.cassettes.errors import CassetteError, CassetteMiss

_PER_HOP = frozenset(
    {
        *("host", "connection", "keep-alive", "upgrade", "te", "trailer", "expect"),
        *("transfer-encoding", "content-length", "content-encoding", "accept-encoding"),
        *("proxy-authorization", "proxy-connection", "strict-transport-security"),
    }
)
_BINDS_COOKIE = re.compile(r";\s*(?:domain=[^;]*|secure\b|samesite=[^;]*)", re.IGNORECASE)
_STATUSES = {CassetteMiss: 501, InvalidInput: 400, TimedOut: 504}


@frozen
class _Verbatim(Request):
    """A foreign client's request. Its query goes on as it came, blank values included."""

    raw_target: str = field(kw_only=True)

    @property
    def target(self) -> str:
        return self.raw_target


@asynccontextmanager
async def serving(transport: Transport, upstream: str, port: int) -> AsyncIterator[str]:
    """Nothing in a request decides where it goes: `transport` knows one system."""
    server = web.Server(partial(_handle, transport, upstream), access_log=None)
    runner = web.ServerRunner(server, shutdown_timeout=2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except (OSError, OverflowError) as error:
            raise CassetteError(f"Cannot listen on port {port}: {error}") from None
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def _handle(transport: Transport, upstream: str, incoming: web.BaseRequest) -> web.Response:
    target = incoming.raw_path
    # The name also keeps out a web page whose own host name was made to resolve to this machine.
    if not target.startswith("/") or not is_secure_url(
        f"http://{incoming.headers.get('Host', '')}"
    ):
        return web.Response(
            status=421, text="Use this address as the system's URL. It is no forward proxy.\n"
        )
    try:
        return _outgoing(await transport.send(await _read(incoming)), upstream, incoming.host)
    except ConnectionError:
        return web.Response(status=400)
    except AdtError as error:
        dropped = isinstance(error, NetworkError) and not isinstance(error, TimedOut | Unreachable)
        if dropped and incoming.transport:
            incoming.transport.abort()
        return web.Response(status=_STATUSES.get(type(error), 502), text=f"{error}\n")


async def _read(incoming: web.BaseRequest) -> Request:
    path, _, query = incoming.raw_path.partition("?")
    headers = {
        name: ("; " if name == "cookie" else ", ").join(incoming.headers.getall(name))
        for name in map(str.lower, incoming.headers)
        if name not in _PER_HOP
    }
    body = await incoming.content.read()
    return _Verbatim(
        incoming.method,
        path,
        parse_qsl(query),
        headers,
        body,
        slow=True,
        raw_target=incoming.raw_path,
    )


def _outgoing(reply: Response, upstream: str, host: str) -> web.Response:
    headers = {name: value for name, value in reply.headers.items() if name not in _PER_HOP}
    if "location" in headers:
        system = urlsplit(upstream)
        own = rf"^https?://{re.escape(system.hostname or '')}(?::\d+)?{re.escape(system.path)}(?=/)"
        headers["location"] = re.sub(own, f"http://{host}", headers["location"])
    cookies = [("Set-Cookie", _BINDS_COOKIE.sub("", cookie)) for cookie in reply.cookies]
    return web.Response(status=reply.status, body=reply.body, headers=[*headers.items(), *cookies])
