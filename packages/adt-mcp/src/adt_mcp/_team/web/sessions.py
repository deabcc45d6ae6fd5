"""A share of the MCP sessions for each caller, so that none can use up the library's 10,000."""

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
"""On an open server all are one caller, and there is no other to leave room for."""

_ID = "mcp-session-id"


@define
class _Share:
    sessions: dict[str, Counter[str]] = field(factory=dict)
    """The longest unused first, each with its requests under way by method."""
    opening: int = 0

    def spare(self) -> str | None:
        """Never one with a running call, and one whose client listens only as the last resort."""
        idle = (key for key, running in self.sessions.items() if not running["POST"])
        return min(idle, key=lambda key: self.sessions[key]["GET"] > 0, default=None)


class SessionShares:
    """At the limit, a new session ends an old one: many clients never end theirs."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._shares: LRUCache[str | None, _Share] = LRUCache(10_000)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        version = headers.get("mcp-protocol-version")
        if version is not None and version not in HANDSHAKE_PROTOCOL_VERSIONS:  # No sessions.
            await self._app(scope, receive, send)
            return
        caller = scope["user"].grant.holder if "user" in scope else None
        share = self._shares.setdefault(caller, _Share())
        if (key := headers.get(_ID)) is None:
            limit = WITHOUT_CALLERS if caller is None else PER_CALLER
            await self._open(share, limit, scope, receive, send)
        elif key in share.sessions:
            await self._use(share, key, scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _open(
        self, share: _Share, limit: int, scope: Scope, receive: Receive, send: Send
    ) -> None:
        old = None
        if len(share.sessions) + share.opening >= limit:
            if (old := share.spare()) is None:
                why = f"All {limit} sessions of this caller have a call running."
                answer = refusal(429, "too_many_sessions", why, {"Retry-After": "5"})
                await answer(scope, receive, send)
                return
            del share.sessions[old]
        share.opening += 1
        is_opening = True

        async def noting(message: Message) -> None:
            nonlocal is_opening
            if _status(message) == 200 and (key := Headers(raw=message["headers"]).get(_ID)):
                share.sessions[key], is_opening = Counter(), False
                share.opening -= 1
            await send(message)

        try:
            if old:
                await self._end(old, scope)
            await self._app(scope, receive, noting)
        finally:
            share.opening -= is_opening

    async def _use(
        self, share: _Share, key: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        running = share.sessions[key] = share.sessions.pop(key)
        method, under_way = scope["method"], ExitStack()

        async def noting(message: Message) -> None:
            if (method, _status(message)) == ("DELETE", 200):
                share.sessions.pop(key, None)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                under_way.close()  # The client can go on before the library has tidied up.
            await send(message)

        running[method] += 1
        under_way.callback(running.subtract, [method])
        with under_way:
            await self._app(scope, receive, noting)

    async def _end(self, key: str, scope: Scope) -> None:
        """As its client would. One that has expired answers 404, which is as good."""

        async def no_body() -> Message:
            return {"type": "http.request"}

        async def ignore(_message: Message) -> None:
            pass

        request = {**scope, "method": "DELETE", "headers": [(_ID.encode(), key.encode())]}
        await self._app(request, no_body, ignore)


def _status(message: Message) -> int | None:
    return message["status"] if message["type"] == "http.response.start" else None
