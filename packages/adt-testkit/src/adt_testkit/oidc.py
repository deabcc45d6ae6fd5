"""A stand-in for an OpenID Connect issuer, for tests of servers that check access tokens."""

import itertools
import time
from typing import Any, Self

import jwt
from aiohttp import web
from aiohttp.test_utils import TestServer
from cryptography.hazmat.primitives.asymmetric import ec, rsa


class Issuer:
    """It publishes its metadata and keys on loopback. `token` stands in for a user's logon."""

    def __init__(self, audience: str = "adt-mcp", *, algorithm: str = "ES256") -> None:
        if algorithm not in {"ES256", "RS256"}:
            raise ValueError(f"The algorithm is ES256 or RS256, not {algorithm!r}.")
        self.audience = audience
        self.key_requests = 0
        self.is_down = False
        self._algorithm = algorithm
        self._numbers = itertools.count(1)
        self._keys: dict[str, ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey] = {}
        self.rotate()
        app = web.Application()
        app.router.add_get("/.well-known/openid-configuration", self._describe)
        app.router.add_get("/keys", self._list_keys)
        self._server = TestServer(app, host="127.0.0.1")

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.port}"

    def rotate(self, *, keep_old: bool = True) -> None:
        """Sign with a new key from now on."""
        if not keep_old:
            self._keys.clear()
        self._keys[f"key-{next(self._numbers)}"] = (
            rsa.generate_private_key(65537, 2048)
            if self._algorithm == "RS256"
            else ec.generate_private_key(ec.SECP256R1())
        )

    def token(self, subject: str, scope: str = "read", *, lasts: float = 600, **claims: Any) -> str:
        """`claims` add to the usual ones, or replace them. One that is None is left out."""
        usual = {"iss": self.url, "aud": self.audience, "exp": int(time.time() + lasts)}
        stated = usual | {"sub": subject, "scope": scope} | claims
        key_id, key = list(self._keys.items())[-1]
        payload = {name: value for name, value in stated.items() if value is not None}
        return jwt.encode(payload, key, self._algorithm, {"kid": key_id})

    async def __aenter__(self) -> Self:
        await self._server.start_server()
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._server.close()

    async def _describe(self, _request: web.Request) -> web.Response:
        if self.is_down:
            raise web.HTTPServiceUnavailable
        return web.json_response({"issuer": self.url, "jwks_uri": f"{self.url}/keys"})

    async def _list_keys(self, _request: web.Request) -> web.Response:
        self.key_requests += 1
        codec = jwt.get_algorithm_by_name(self._algorithm)
        keys = [
            dict(codec.to_jwk(key.public_key(), as_dict=True), kid=key_id, use="sig")
            for key_id, key in self._keys.items()
        ]
        return web.json_response({"keys": keys})
