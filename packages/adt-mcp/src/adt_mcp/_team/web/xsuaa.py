"""Checking the access tokens of XSUAA, which has rules of its own for keys, audience and scopes."""

from typing import Any

import httpx2
import jwt

from adt_mcp._team.settings import Oidc, Xsuaa
from adt_mcp._team.web.oidc import BadToken, TokenHolder, Verifier, listed


def verifier_for(oidc: Oidc) -> Verifier:
    return _XsuaaVerifier(oidc, oidc.xsuaa) if oidc.xsuaa else Verifier(oidc)


class _XsuaaVerifier(Verifier):
    """The keys and the tenant are the binding's, whatever a token says of them."""

    def __init__(self, oidc: Oidc, app: Xsuaa) -> None:
        super().__init__(oidc)
        self._app = app

    async def holder(self, token: str) -> TokenHolder:
        claims, prefix = await self.claims(token), f"{self._app.app_name}."
        scopes = [s.removeprefix(prefix) for s in listed(claims, "scope") if s.startswith(prefix)]
        match claims:
            case {"grant_type": "client_credentials" | "client_x509", "cid": str(client)}:
                return TokenHolder(f"client:{client}", scopes)
            # Two identity providers can each have a user of one name.
            case {"origin": str(origin), "user_name": str(name)} if name and "/" not in origin:
                return TokenHolder(f"{origin}/{name}", scopes, can_propagate=True)
        raise BadToken("The token names neither a user nor a client.")

    def _decode(self, token: str, key: jwt.PyJWK) -> dict[str, Any]:
        claims = jwt.decode(
            token,
            key,
            ["RS256"],
            leeway=self.oidc.clock_tolerance,
            options={"require": ["exp"], "verify_aud": False},
        )
        if claims.get("zid") != self._app.zone:
            raise jwt.InvalidIssuerError
        named = [*(listed(claims, "aud") or listed(claims, "scope")), *listed(claims, "cid")]
        ours = f"{self.oidc.audience}.", f"{self._app.app_name}."
        if not any(f"{name}.".startswith(ours) for name in named):
            raise jwt.InvalidAudienceError
        return claims

    async def _locate_keys(self, http: httpx2.AsyncClient) -> tuple[str, str]:  # noqa: ARG002
        return self.oidc.issuer, self._app.keys_url
