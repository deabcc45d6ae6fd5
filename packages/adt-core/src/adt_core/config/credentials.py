"""What a program implements to log on in a way of its own."""

import base64
import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol, Self

from attrs import field, frozen


@frozen(kw_only=True)
class Proof:
    """What SAP is shown: an Authorization header, cookies, or both.

    Cookies stand for a session that somebody else opened. It is never logged off.
    """

    authorization: str = field(default="", repr=False)
    cookies: Mapping[str, str] = field(factory=dict, repr=False)
    expires_at: float | None = None
    """In seconds since the epoch. If it is known, the proof is renewed ahead of it."""

    @classmethod
    def bearer(cls, token: str, expires_at: float | None = None) -> Self:
        """A bearer token. By default it expires when it says so, if it is a JWT."""
        return cls(authorization=f"Bearer {token}", expires_at=expires_at or _expiry(token))


class Credentials(Protocol):
    """Pass one as `SystemConfig(credentials=...)`. It is never called twice at a time."""

    async def obtain(self, *, renew: bool) -> Proof:
        """With `renew`, the last proof is rejected or about to expire: do not use a cache."""
        ...


@frozen
class TokenCallback:
    """`Credentials` from an async function that returns a bearer token."""

    _fetch: Callable[[], Awaitable[str]]

    async def obtain(self, *, renew: bool) -> Proof:  # noqa: ARG002
        return Proof.bearer(await self._fetch())


def _expiry(token: str) -> float | None:
    try:
        return float(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"])
    except (ValueError, LookupError, TypeError):
        return None
