"""A stand-in for XSUAA, the token issuer of a subaccount on SAP BTP."""

import base64
import secrets
import time
import uuid
from collections import Counter
from typing import Any

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

from adt_testkit.logon.site import Site

_SERVICES = ("xsuaa", "destination", "connectivity")


class Xsuaa(Site):
    """It has one tenant, and a client for the app and for each service that is bound to it."""

    _host = "127.0.0.1"
    app_name = "adt-mcp!t1"

    def __init__(self) -> None:
        self.zone = str(uuid.uuid4())
        self.secrets = {service: f"{secrets.token_urlsafe(16)}$=" for service in _SERVICES}
        self.requests: Counter[str] = Counter()
        """The tokens that it has issued to clients, by service."""
        self._key = rsa.generate_private_key(65537, 2048)
        self._issued: dict[str, str] = {}

    def credentials(self, service: str) -> dict[str, str]:
        """What each binding has."""
        return {
            "url": self.url,
            "uaadomain": self.url.removeprefix("http://"),
            "identityzoneid": self.zone,
            "xsappname": self._app(service),
            "clientid": f"sb-{self._app(service)}",
            "clientsecret": self.secrets[service],
        }

    def token(
        self, user: str | None, scopes: str = "read", *, lasts: float = 600, **claims: Any
    ) -> str:
        """The token of a person, or with None of a program. `claims` replace the usual ones."""
        client = f"sb-{self.app_name}"
        who = {"grant_type": "client_credentials", "sub": client}
        if user:
            who = {
                "grant_type": "authorization_code",
                "sub": uuid.uuid5(uuid.NAMESPACE_DNS, user).hex,
            }
            who |= {"user_name": user, "email": user, "origin": "sap.default"}
        usual = {
            "jti": secrets.token_hex(8),
            "iss": f"{self.url}/oauth/token",
            "zid": self.zone,
            "cid": client,
            "aud": [client, self.app_name, "openid"],
            "scope": ["openid", *(f"{self.app_name}.{name}" for name in scopes.split())],
            "exp": int(time.time() + lasts),
        }
        stated = {
            name: value for name, value in (usual | who | claims).items() if value is not None
        }
        return jwt.encode(stated, self._key, "RS256", {"kid": "key-1"})

    def person(self, token: str) -> str:
        """The mail address in a person's token that is good, and else an empty text."""
        try:
            claims = jwt.decode(token, self._key.public_key(), ["RS256"], audience=self.app_name)
        except jwt.InvalidTokenError:
            return ""
        return str(claims.get("email", "")) if claims.get("zid") == self.zone else ""

    def admits(self, service: str, authorization: str) -> bool:
        """Whether a header has a token that was issued to this service's client."""
        scheme, _, token = authorization.partition(" ")
        return scheme == "Bearer" and self._issued.get(token) == service

    def revoke(self) -> None:
        """End the tokens that the services' clients hold."""
        self._issued.clear()

    def _app(self, service: str) -> str:
        return self.app_name if service == "xsuaa" else f"clone!b1|{service}!b2"

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path == "/token_keys" and request.query.get("zid") == self.zone:
            key = jwt.get_algorithm_by_name("RS256").to_jwk(self._key.public_key(), as_dict=True)
            return web.json_response({"keys": [dict(key, kid="key-1", alg="RS256", use="sig")]})
        if (request.method, request.path) != ("POST", "/oauth/token"):
            return web.Response(status=404)
        if (await request.post()).get("grant_type") != "client_credentials":
            return web.json_response({"error": "unsupported_grant_type"}, status=400)
        for service, secret in self.secrets.items():
            client = f"sb-{self._app(service)}"
            basic = base64.b64encode(f"{client}:{secret}".encode()).decode()
            if request.headers.get("Authorization") == f"Basic {basic}":
                token = self.token(None, "", lasts=43_199, cid=client, sub=client, aud=[client])
                self._issued[token] = service
                self.requests[service] += 1
                issued = {"access_token": token, "token_type": "bearer", "expires_in": 43_199}
                return web.json_response(issued)
        refusal = {"error": "unauthorized", "error_description": "Bad credentials"}
        return web.json_response(refusal, status=401)
