"""What a program implements to log on in a way of its own."""

import base64
import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol, Self

from attrs import define, field, frozen


@frozen(kw_only=True)
class Proof:
    """The proof of identity that SAP is sent: an Authorization header, cookies, or both.

    Cookies stand for a session that somebody else opened. It is never logged off.
    """

    authorization: str = field(default="", repr=False)
    cookies: Mapping[str, str] = field(factory=dict, repr=False)
    expires_at: float | None = None
    """In seconds since the epoch. If it is known, the proof is renewed ahead of it."""

    @classmethod
    def bearer(cls, token: str, expires_at: float | None = None) -> Self:
        """Make a proof from a bearer token.

        Args:
            token: Without the word `Bearer`.
            expires_at: In seconds since the epoch. By default a JWT's own expiry.

        Returns:
            A proof with the Authorization header.

        """
        return cls(authorization=f"Bearer {token}", expires_at=expires_at or _expiry(token))


class Credentials(Protocol):
    """A program's own source of proofs. Pass one as `SystemConfig(credentials=...)`."""

    async def obtain(self, *, renew: bool) -> Proof:
        """Obtain a proof of identity. This is never called twice at a time.

        Args:
            renew: The last proof was rejected or is about to expire, so do not use a cache.

        Returns:
            What SAP is sent from now on.

        """
        ...


@frozen
class TokenCallback:
    """`Credentials` from an async function that returns a bearer token.

    The function is called again when its token is rejected or about to expire.
    """

    _fetch: Callable[[], Awaitable[str]]

    async def obtain(self, *, renew: bool) -> Proof:  # noqa: ARG002
        """Call the function, whatever `renew` says."""
        return Proof.bearer(await self._fetch())


@define(eq=False)
class Principal:
    """The person as whom a destination logs on. Pass one as `SystemConfig(principal=...)`.

    `name` keeps their sessions and stored state apart from all others', so it must be theirs alone.
    """

    name: str
    token: str = field(default="", repr=False)
    """Their access token of XSUAA, which you have verified. It is read for each request."""

    def present(self, token: str) -> None:
        """Take a token of the same person, unless the one at hand lasts longer.

        Args:
            token: A JWT that you have verified.

        """
        if (_expiry(token) or 0) >= (_expiry(self.token) or 0):
            self.token = token


def _expiry(token: str) -> float | None:
    try:
        return float(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"])
    except (ValueError, LookupError, TypeError):
        return None
