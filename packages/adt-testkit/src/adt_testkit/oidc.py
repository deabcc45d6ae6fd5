"""A stand-in for an OpenID Connect issuer, for tests of servers that check access tokens."""

import itertools
import time
from typing import Any

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from adt_testkit.logon.site import Site


class Issuer(Site):
    """It publishes its metadata and keys on loopback. `token` stands in for a user's logon."""

    _host = "127.0.0.1"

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

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path == "/keys":
            return self._list_keys()
        if request.path != "/.well-known/openid-configuration":
            return web.Response(status=404)
        if self.is_down:
            return web.Response(status=503)
        return web.json_response({"issuer": self.url, "jwks_uri": f"{self.url}/keys"})

    def _list_keys(self) -> web.Response:
        self.key_requests += 1
        codec = jwt.get_algorithm_by_name(self._algorithm)
        keys = [
            dict(codec.to_jwk(key.public_key(), as_dict=True), kid=key_id, use="sig")
            for key_id, key in self._keys.items()
        ]
        return web.json_response({"keys": keys})
