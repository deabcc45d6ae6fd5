"""Who is calling `/mcp`, and with which rights."""

from typing import TYPE_CHECKING

from attrs import evolve
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from adt_core import Grant, log
from adt_mcp._team.callers import SCOPES, TOKEN_CALLER, effects_of, hashed
from adt_mcp._team.hub import Hub
from adt_mcp._team.settings import Oidc
from adt_mcp._team.web.guard import RateLimit, peer, refusal

if TYPE_CHECKING:
    from adt_mcp._team.web.oidc import Verifier

METADATA = "/.well-known/oauth-protected-resource"
_FAILURES_A_MINUTE = 120


class AuthenticatedCaller(AuthenticatedUser):
    """The caller of a request. The MCP library binds sessions and review states to it."""

    def __init__(self, grant: Grant) -> None:
        super().__init__(AccessToken(token="", client_id=grant.holder, scopes=[]))
        self.grant = grant


class Authentication:
    """Middleware that authenticates and rate-limits a request. An open server only rate-limits."""

    def __init__(self, app: ASGIApp, hub: Hub) -> None:
        self._app = app
        self._hub = hub
        self._verifier: Verifier | None = None
        self._rate, self._failures = RateLimit(), RateLimit()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._refusal(scope) or self._app)(scope, receive, send)

    async def _refusal(self, scope: Scope) -> Response | None:
        if self._hub.is_open:
            return self._rate.refusal(None, self._hub.web.rate_limit)
        found = await self._identify(Headers(scope=scope))
        if isinstance(found, Response):
            log.info("caller turned away", address=peer(scope), status=found.status_code)
            return self._failures.refusal(peer(scope), _FAILURES_A_MINUTE) or found
        scope["user"] = AuthenticatedCaller(found)
        return self._rate.refusal(found.holder, self._hub.web.rate_limit)

    async def _identify(self, headers: Headers) -> Grant | Response:
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        token = (bearer if scheme.lower() == "bearer" else headers.get("x-api-key", "")).strip()
        if not token:
            return self._challenge(401, "", "Send an API key or a token as Authorization: Bearer.")
        key_hash = hashed(token)  # Comparing hashes leaks nothing about a key through timing.
        callers = (c for c in self._hub.callers.values() if c.key_hash == key_hash)
        if caller := next(callers, None):
            grant = caller.grant
        elif oidc := self._hub.web.oidc:
            if isinstance(found := await self._by_token(token, oidc), Response):
                return found
            grant = found
        else:
            return self._challenge(401, "invalid_token", "This is not a known API key.")
        if not grant.effects:
            why = f"The caller has none of the scopes {', '.join(SCOPES)}."
            return self._challenge(403, "insufficient_scope", why)
        return grant

    async def _by_token(self, token: str, oidc: Oidc) -> Grant | Response:
        from adt_mcp._team.web.oidc import BadToken, IssuerUnreachable
        from adt_mcp._team.web.xsuaa import verifier_for

        if not self._verifier or self._verifier.oidc != oidc:
            self._verifier = verifier_for(oidc)
        try:
            holder = await self._verifier.holder(token)
        except BadToken as error:
            return self._challenge(401, "invalid_token", str(error))
        except IssuerUnreachable as error:
            return refusal(503, "issuer_unreachable", str(error), {"Retry-After": "5"})
        grant = Grant(TOKEN_CALLER + holder.subject, effects_of(holder.scopes))
        for caller in self._hub.callers.values():
            if caller.subject == holder.subject:
                grant = evolve(caller.grant, effects=caller.grant.effects & grant.effects)
        if holder.can_propagate and grant.effects:
            self._hub.present(grant.holder, token)
        return grant

    def _challenge(self, status: int, error: str, why: str) -> Response:
        fields = {"realm": "adt-mcp", "error": error, "error_description": error and why}
        if self._hub.web.oidc:
            fields["resource_metadata"] = f"{self._hub.url}{METADATA}/mcp"
        challenge = ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)
        headers = {"WWW-Authenticate": f"Bearer {challenge}"}
        return refusal(status, error or "unauthorized", why, headers)
