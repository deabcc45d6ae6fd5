"""What every request must pass, whatever its route."""

import ipaddress
import math
import socket
import time
from collections.abc import Callable, Hashable, Mapping
from urllib.parse import urlsplit

from cachetools import LRUCache
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from adt_core.config import is_loopback
from adt_mcp._team.settings import Address, WebSettings

FOR_CLIENTS = ("/mcp", "/.well-known/")
"""The paths that pages of the `allowed_origins` may use. The admin is never among them."""


def refusal(status: int, error: str, why: str, headers: Mapping[str, str] = {}) -> Response:
    return JSONResponse({"error": error, "error_description": why}, status, headers)


def peer(scope: Scope) -> str:
    return str((scope.get("client") or [""])[0])


class RateLimit:
    """A bucket for each key, which holds a minute's requests and refills evenly."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._buckets: LRUCache[Hashable, tuple[float, float]] = LRUCache(10_000)

    def refusal(self, key: Hashable, per_minute: int) -> Response | None:
        """Count a request, and return the 429 response if it is over the limit. 0 is no limit."""
        if not per_minute:
            return None
        now = self._clock()
        left, then = self._buckets.get(key, (per_minute, now))
        left = min(per_minute, left + (now - then) * per_minute / 60)
        self._buckets[key] = (left - 1 if left >= 1 else left), now
        if left >= 1:
            return None
        wait = math.ceil((1 - left) * 60 / per_minute)
        why = f"Over the limit of {per_minute} requests a minute. Try again in {wait} s."
        return refusal(429, "rate_limited", why, {"Retry-After": str(wait)})


class Guard:
    """Middleware that checks Host and Origin, against DNS rebinding and cross-site requests."""

    def __init__(self, app: ASGIApp, settings: Callable[[], WebSettings], address: Address) -> None:
        self._app = app
        self._settings = settings
        self._is_local = is_loopback(address.host)
        self._own_names = set() if self._is_local else {address.host, socket.gethostname().lower()}
        self._rate = RateLimit()
        self.is_closing = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, settings = Headers(scope=scope), self._settings()
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._knows(host, settings):
            why = "This server does not go by that name. Its operator can set server.public_url."
            return refusal(421, "unknown_host", why)
        origins = {f"http://{host}", f"https://{host}", settings.public_url or f"http://{host}"}
        if scope["path"].startswith(FOR_CLIENTS):
            origins.update(settings.allowed_origins)
        if origin is not None and origin.lower() not in origins:
            return refusal(403, "foreign_origin", "Pages of that origin may not use this server.")
        if self.is_closing:
            return refusal(503, "closing", "The server is shutting down.", {"Retry-After": "5"})
        # MCP has a limit per caller. Health checks have none: behind a proxy, all share an address.
        if scope["path"] in {"/mcp", "/mcp/", "/health"}:
            return None
        return self._rate.refusal(peer(scope), 1200)

    def _knows(self, host: str, settings: WebSettings) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        known = {*self._own_names, *settings.allowed_hosts, urlsplit(settings.public_url).hostname}
        if "@" in host or "/" in host:
            return False
        return is_loopback(name) or name in known or (not self._is_local and _is_ip_address(name))


def _is_ip_address(host: str) -> bool:
    """Whether a host is an IP address, which DNS rebinding cannot redirect."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
