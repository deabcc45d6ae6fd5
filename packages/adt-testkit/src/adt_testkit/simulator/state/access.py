"""What a system accepts in place of a password."""

import base64
import binascii
import secrets
import time
from collections.abc import Callable

from attrs import Factory, define

from adt_testkit.simulator.wire.http import Reply, Request


@define
class Access:
    """The key of the system's bearer tokens, and the single sign-on that stands before it."""

    key: bytes = Factory(lambda: secrets.token_bytes(32))
    sign_on: Callable[[Request], Reply] | None = None
    """Answers those who are not logged on, and the identity provider's assertion."""
    negotiate: Callable[[bytes], str] | None = None
    """Gives the user of a SPNEGO token that is good, and else an empty text."""

    def kerberos(self, token: str) -> str:
        try:
            return self.negotiate(base64.b64decode(token)).upper() if self.negotiate else ""
        except binascii.Error:
            return ""

    def issue(self, user: str, audience: str, lifetime: float) -> str:
        import jwt

        claims = {"user_name": user.upper(), "aud": audience, "jti": secrets.token_hex(8)}
        return jwt.encode(claims | {"exp": int(time.time() + lifetime)}, self.key)

    def bearer(self, token: str, audience: str) -> str:
        """The user of a token that is good, and else an empty text."""
        try:
            import jwt
        except ImportError:  # Then none was issued.
            return ""
        try:
            return str(jwt.decode(token, self.key, ["HS256"], audience=audience)["user_name"])
        except jwt.InvalidTokenError:
            return ""
