"""A quota of MCP sessions for each caller, so that none can use up the library's 10,000."""

from collections import Counter
from contextlib import ExitStack

from attrs import define, field
from cachetools import LRUCache
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adt_mcp._team.web.guard import refusal

PER_CALLER = 200
WITHOUT_CALLERS = 5000
"""The quota on a server without authentication, where all clients count as one caller."""

_ID = "mcp-session-id"


@define
class _Quota:
    sessions: dict[str, Counter[str]] = field(factory=dict)
    """The running requests of each session by HTTP method, least recently used session first."""
    opening: int = 0

    def evictable(self) -> str | None:
        """A session to end: one without a running call, and if possible without a listener."""
        idle = (key for key, running in self.sessions.items() if not running["POST"])
        return min(idle, key=lambda key: self.sessions[key]["GET"] > 0, default=None)


class SessionQuotas:
    """Middleware that ends an old session when a caller at the quota opens a new one.

    Many clients never end their sessions.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._quotas: LRUCache[str | None, _Quota] = LRUCache(10_000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        version = headers.get("mcp-protocol-version")
        if version is not None and version not in HANDSHAKE_PROTOCOL_VERSIONS:  # No sessions.
            await self._app(scope, receive, send)
            return
        caller = scope["user"].grant.holder if "user" in scope else None
        quota = self._quotas.setdefault(caller, _Quota())
        if (key := headers.get(_ID)) is None:
            limit = WITHOUT_CALLERS if caller is None else PER_CALLER
            await self._open(quota, limit, scope, receive, send)
        elif key in quota.sessions:
            await self._use(quota, key, scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _open(
        self, quota: _Quota, limit: int, scope: Scope, receive: Receive, send: Send
    ) -> None:
        old = None
        if len(quota.sessions) + quota.opening >= limit:
            if (old := quota.evictable()) is None:
                why = f"All {limit} sessions of this caller have a call running."
                answer = refusal(429, "too_many_sessions", why, {"Retry-After": "5"})
                await answer(scope, receive, send)
                return
            del quota.sessions[old]
        quota.opening += 1
        is_opening = True

        async def noting(message: Message) -> None:
            nonlocal is_opening
            if _status(message) == 200 and (key := Headers(raw=message["headers"]).get(_ID)):
                quota.sessions[key], is_opening = Counter(), False
                quota.opening -= 1
            await send(message)

        try:
            if old:
                await self._end(old, scope)
            await self._app(scope, receive, noting)
        finally:
            quota.opening -= is_opening

    async def _use(
        self, quota: _Quota, key: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        running = quota.sessions[key] = quota.sessions.pop(key)
        method, under_way = scope["method"], ExitStack()

        async def noting(message: Message) -> None:
            if (method, _status(message)) == ("DELETE", 200):
                quota.sessions.pop(key, None)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                under_way.close()  # The client can go on before the library has tidied up.
            await send(message)

        running[method] += 1
        under_way.callback(running.subtract, [method])
        with under_way:
            await self._app(scope, receive, noting)

    async def _end(self, key: str, scope: Scope) -> None:
        """End a session with a DELETE request.

        One that has expired answers 404, which is as good.
        """

        async def no_body() -> Message:
            return {"type": "http.request"}

        async def ignore(_message: Message) -> None:
            pass

        request = {**scope, "method": "DELETE", "headers": [(_ID.encode(), key.encode())]}
        await self._app(request, no_body, ignore)


def _status(message: Message) -> int | None:
    return message["status"] if message["type"] == "http.response.start" else None
