"""Starting the HTTP server, and shutting it down in order."""

import asyncio
import errno
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

import uvicorn
from attrs import evolve
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Route

from adt_core import log
from adt_core.config import is_loopback
from adt_core.errors import ConfigError
from adt_mcp._team.admin.site import admin_site
from adt_mcp._team.hub import Hub
from adt_mcp._team.settings import Address
from adt_mcp._team.web.guard import Guard
from adt_mcp._team.web.site import health, mcp_routes

_SHUTDOWN_TIMEOUT = 10


class _Server(uvicorn.Server):
    """A uvicorn server that leaves the signals to us."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Install no handlers: calls must end and unlock before the connections close."""
        yield


@asynccontextmanager
async def serving(hub: Hub, address: Address | None = None, *, mcp: bool) -> AsyncIterator[str]:
    """Serve the admin, and with `mcp` the MCP endpoint. Gives the admin's logon link.

    Leaving the block closes `hub`. New requests then get 503, and running calls have 10 s to
    finish before they are cancelled.
    """
    _check_tls(hub)
    async with AsyncExitStack() as stack:
        hub.serves_mcp = mcp
        listener, address = _listen_for_mcp(hub, address) if mcp else _listen_locally(hub, address)
        stack.enter_context(listener)
        _publish(hub, address)
        routes: list[BaseRoute] = [Route("/health", health)]
        sessions = await stack.enter_async_context(AsyncExitStack())
        admin, link = await sessions.enter_async_context(admin_site(hub, address.port))
        if mcp:
            routes += await sessions.enter_async_context(mcp_routes(hub))
        guard = Guard(Starlette(routes=[*routes, admin]), lambda: hub.web, address)
        server = _Server(_configure(guard, hub))
        running = asyncio.create_task(server.serve([listener]))
        upkeep = asyncio.create_task(hub.watch())
        try:
            yield link
        finally:
            guard.is_closing = True
            upkeep.cancel()
            await hub.drain(_SHUTDOWN_TIMEOUT if mcp else 0)
            await hub.close()
            await asyncio.sleep(0.05)  # For the last replies to leave.
            await sessions.aclose()
            server.should_exit = True
            await running


def _listen_for_mcp(hub: Hub, chosen: Address | None) -> tuple[socket.socket, Address]:
    address = chosen or hub.web.address or Address()
    remote = hub.web.remote_names if is_loopback(address.host) else [address.host]
    hub.require_authentication(remote)
    if remote and not (hub.web.tls or hub.web.public_url.startswith("https:")):
        log.warning("Keys travel unencrypted. Set server.tls_cert, or use a proxy with TLS.")
    return _listen(address)


def _listen_locally(hub: Hub, chosen: Address | None) -> tuple[socket.socket, Address]:
    if chosen and not is_loopback(chosen.host):
        raise ConfigError(f"--admin listens on loopback only, not {chosen}.", hint="Use --http.")
    if chosen:
        return _listen(chosen)
    usual = hub.web.address
    try:
        return _listen(usual if usual and is_loopback(usual.host) else Address())
    except ConfigError:
        return _listen(Address(port=0))  # Each window of an editor starts a server.


def _listen(address: Address) -> tuple[socket.socket, Address]:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        said = (error.strerror or str(error)).partition(" (while ")[0].rstrip(".")
        reason = "Address already in use" if error.errno == errno.EADDRINUSE else said
        raise ConfigError(
            f"Cannot listen on {address}: {reason}.", hint="Choose another with --address."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else 40 ms on each reply.
    return listener, evolve(address, port=listener.getsockname()[1])


def _publish(hub: Hub, address: Address) -> None:
    is_any = address.host in {"0.0.0.0", "::"}  # noqa: S104
    named = evolve(address, host=socket.gethostname().lower()) if is_any else address
    own = f"{'https' if hub.web.tls else 'http'}://{named}"
    hub.url = (hub.serves_mcp and hub.web.public_url) or own
    hub.reviews.url = f"{hub.url}/reviews"


def _configure(app: Guard, hub: Hub) -> uvicorn.Config:
    certificate, key = hub.web.tls or (None, None)
    return uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # It would hold the admin's token.
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )


def _check_tls(hub: Hub) -> None:
    if not hub.web.tls:
        return
    certificate, key = hub.web.tls
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise ConfigError(f"{certificate} and {key} are no usable PEM pair: {error}") from None
