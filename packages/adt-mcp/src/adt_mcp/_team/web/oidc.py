"""Checking the access tokens of an OpenID Connect issuer."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any

import httpx2
import jwt
from attrs import frozen

from adt_core import log
from adt_core.config import is_secure_url
from adt_mcp._team.settings import DISCOVERY, Oidc

_ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_ALGORITHMS.append("EdDSA")
_KEYS_MAX_AGE = 600
"""Seconds after which the keys are read again, so that a withdrawn one stops working."""
_KEYS_MAX_AGE_OFFLINE = 24 * 3600
_PAUSE = 5
"""Seconds between two reads, however many tokens name an unknown key."""


class BadToken(Exception):
    """A token is not valid. The message can be shown to whoever sent it."""


class IssuerUnreachable(Exception):
    """The issuer's keys cannot be read, so no token can be verified."""


@frozen
class TokenHolder:
    """Whom a verified token stands for. Only a person's token may be passed on towards SAP."""

    subject: str
    scopes: list[str]
    can_propagate: bool = False


class Verifier:
    """Verifies access tokens, and follows the issuer's key rotation."""

    def __init__(self, oidc: Oidc, clock: Callable[[], float] = time.monotonic) -> None:
        self.oidc = oidc
        self._clock = clock
        self._issuer = oidc.issuer
        self._keys: list[dict[str, Any]] = []
        self._read_at = self._tried_at = -math.inf
        self._reading = asyncio.Lock()

    async def holder(self, token: str) -> TokenHolder:
        claims = await self.claims(token)
        subject = claims.get(self.oidc.subject_claim)
        if not subject or not isinstance(subject, str):
            raise BadToken("The token names no subject.")
        return TokenHolder(subject, listed(claims, "scope", "scp"))

    async def has_keys(self) -> bool:
        await self._read_keys()
        return bool(self._keys)

    async def claims(self, token: str) -> dict[str, Any]:
        try:
            header = jwt.get_unverified_header(token)
            if (algorithm := header.get("alg")) not in _ALGORITHMS:
                raise BadToken("The token is not signed with a key pair.")
            key = await self._key(header.get("kid"))
            if key.get("alg", algorithm) != algorithm:
                raise BadToken("The token is not signed as its key demands.")
            return self._decode(token, jwt.PyJWK(key, algorithm))
        except jwt.ExpiredSignatureError:
            raise BadToken("The token has expired.") from None
        except jwt.InvalidAudienceError:
            raise BadToken("The token is for another audience.") from None
        except jwt.InvalidIssuerError:
            raise BadToken("The token is from another issuer.") from None
        except jwt.ImmatureSignatureError:
            raise BadToken("The token is not valid yet. Are the clocks apart?") from None
        except jwt.PyJWTError:
            raise BadToken("This is neither a known API key nor a valid token.") from None

    def _decode(self, token: str, key: jwt.PyJWK) -> dict[str, Any]:
        return jwt.decode(
            token,
            key,
            [key.algorithm_name],
            audience=self.oidc.audience,
            issuer=self._issuer,
            leeway=self.oidc.clock_tolerance,
            options={"require": ["exp", "iss", "aud"]},
        )

    async def _key(self, key_id: str | None) -> dict[str, Any]:
        is_old = self._clock() - self._read_at > _KEYS_MAX_AGE
        if not self._find(key_id) or (is_old and not self._reading.locked()):
            async with self._reading:
                if self._clock() - self._tried_at >= _PAUSE:
                    await self._read_keys()
        if self._clock() - self._read_at > _KEYS_MAX_AGE_OFFLINE:
            raise IssuerUnreachable("The issuer's keys cannot be read; the log says why.")
        if not (key := self._find(key_id)):
            raise BadToken("The token is signed with a key that the issuer does not list.")
        return key

    def _find(self, key_id: str | None) -> dict[str, Any] | None:
        found = [key for key in self._keys if key_id in {None, key.get("kid")}]
        return found[0] if len(found) == 1 else None

    async def _locate_keys(self, http: httpx2.AsyncClient) -> tuple[str, str] | None:
        """The issuer as its tokens spell it, and the URL of its keys."""
        base = self.oidc.issuer.rstrip("/")
        described = (await http.get(base + DISCOVERY)).raise_for_status().json()
        issuer, keys_url = described["issuer"], described["jwks_uri"]
        if issuer.rstrip("/") != base or not is_secure_url(keys_url):
            log.error("the issuer is not as configured", issuer=issuer, keys=keys_url)
            return None
        return issuer, keys_url

    async def _read_keys(self) -> None:
        try:
            async with asyncio.timeout(10), httpx2.AsyncClient() as http:
                if located := await self._locate_keys(http):
                    keys = (await http.get(located[1])).raise_for_status().json()["keys"]
                    self._keys = [key for key in keys if key.get("use", "sig") == "sig"]
                    self._issuer, self._read_at = located[0], self._clock()
        except (httpx2.HTTPError, OSError, ValueError, LookupError, TypeError, AttributeError) as e:
            log.error("the issuer's keys cannot be read", issuer=self.oidc.issuer, error=repr(e))
        finally:
            self._tried_at = self._clock()


def listed(claims: dict[str, Any], *names: str) -> list[str]:
    """The values of these claims. Issuers write one as a text or as a list."""
    values = [claims.get(name) or [] for name in names]
    return [
        str(item)
        for value in values
        for item in (value if isinstance(value, list) else str(value).split())
    ]
