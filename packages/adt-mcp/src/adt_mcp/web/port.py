"""Opening the port, and closing it in good order."""

import asyncio
import os
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from urllib.parse import urlsplit

import uvicorn
from attrs import evolve
from starlette.applications import Starlette
from starlette.routing import BaseRoute, Route

from adt_core import log
from adt_core.errors import ConfigError
from adt_mcp.admin.site import admin_site
from adt_mcp.hub import Hub
from adt_mcp.web.access import has_authentication
from adt_mcp.web.guard import Guard
from adt_mcp.web.settings import Address, is_loopback
from adt_mcp.web.site import health, mcp_routes

_PATIENCE = 10


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They are ours: calls must end, and locks be released, before the connections close."""
        yield


@asynccontextmanager
async def serving(hub: Hub, address: Address | None = None, *, mcp: bool) -> AsyncIterator[str]:
    """Serve the admin, and with `mcp` the MCP endpoint. Gives the admin's logon link.

    Leaving the block closes `hub`. New requests then get 503, and running calls have 10 s to
    finish before they are cancelled.
    """
    _check_tls(hub)
    async with AsyncExitStack() as stack:
        listener, address = _listen(hub, address or hub.web.address, mcp=mcp)
        stack.enter_context(listener)
        hub.serves_mcp = mcp
        _publish(hub, address)
        routes: list[BaseRoute] = [Route("/health", health)]
        sessions = await stack.enter_async_context(AsyncExitStack())
        admin, link = await sessions.enter_async_context(admin_site(hub, address.port))
        if mcp:
            routes += await sessions.enter_async_context(mcp_routes(hub))
        guard = Guard(Starlette(routes=[*routes, admin]), lambda: hub.web, address)
        server = _Server(_configure(guard, hub))
        running = asyncio.create_task(server.serve([listener]))
        upkeep = asyncio.create_task(hub.keep_up())
        try:
            yield link
        finally:
            guard.is_closing = True
            upkeep.cancel()
            await hub.drain(_PATIENCE if mcp else 0)
            await hub.close()
            await asyncio.sleep(0.05)  # For the last replies to leave.
            await sessions.aclose()
            server.should_exit = True
            await running


def _listen(hub: Hub, chosen: Address | None, *, mcp: bool) -> tuple[socket.socket, Address]:
    address = chosen or Address()
    names = (address.host, urlsplit(hub.web.public_url).hostname, *hub.web.allowed_hosts)
    if remote := [name for name in names if name and not is_loopback(name)]:
        if not mcp:
            address = address if is_loopback(address.host) else Address()
        elif not has_authentication(hub):
            raise hub.fault or ConfigError(
                f"Refused to serve as {remote[0]} without authentication: anyone who reaches it"
                " could act on SAP with your logon.",
                hint="Set ADT_MCP_API_KEYS or SAP_OIDC_ISSUER, or add a [callers.NAME] table.",
            )
        elif not (hub.web.tls or hub.web.public_url.startswith("https:")):
            log.warning("Keys travel unencrypted. Set server.tls_cert, or use a proxy with TLS.")
    try:
        listener = _bind(address)
    except OSError as error:
        if mcp or chosen:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
            raise ConfigError(
                f"Cannot listen on {address}: {reason}.", hint="Choose another with --address."
            ) from None
        listener = _bind(evolve(address, port=0))  # Each window of an editor starts a server.
    return listener, evolve(address, port=listener.getsockname()[1])


def _bind(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    listener = socket.create_server((address.host, address.port), family=family)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else 40 ms on each reply.
    return listener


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
