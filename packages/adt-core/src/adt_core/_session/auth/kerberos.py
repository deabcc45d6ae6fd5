"""Kerberos over HTTP (SPNEGO), with the ticket that the operating system holds."""

import asyncio
import base64

from adt_core._session.account import CredentialState
from adt_core._session.auth.base import Strategy
from adt_core._session.logon import NEGOTIATE
from adt_core.config import Proof
from adt_core.errors import AdtError, ConfigError, LogonFailed, Unreachable
from adt_core.policy import setting
from adt_core.wire.http import Request, Response, Send

_SPNEGO_OID = bytes.fromhex("06062b0601050502")
_KERBEROS_OID = bytes.fromhex("06092a864886f712010202")

_GET_ONE = (
    "Run `kinit`. On Windows, sign in with your domain account, or lock and unlock the screen while"
    " on the company's network. `klist` shows your tickets. No restart is needed."
)
_NO_TICKET = LogonFailed, "you have no Kerberos ticket", _GET_ONE
_EXPIRED = LogonFailed, "your Kerberos ticket has expired", _GET_ONE
_UNKNOWN = (
    LogonFailed,
    "the domain does not know that service",
    f"The host may be an alias. Set {setting('kerberos_spn')} to the name that transaction SPNEGO"
    " lists. On Windows, `setspn -Q HTTP/HOST` looks one up.",
)
_NO_KDC = Unreachable, "no domain controller (KDC) answers", "Check the VPN, and krb5.conf."
_SKEW = LogonFailed, "this machine's clock is wrong", "Kerberos allows five minutes."
_CAUSES: dict[int, tuple[type[AdtError], str, str]] = {
    # The minor codes of GSSAPI:
    0x96C73A07: _UNKNOWN,
    0x96C73A20: _EXPIRED,
    0x96C73A25: _SKEW,
    0x96C73A8D: _NO_TICKET,
    0x96C73A9A: _NO_KDC,
    0x96C73A9C: _NO_KDC,
    0x96C73AC3: _NO_TICKET,
    # Those of Windows:
    0x80090303: _UNKNOWN,
    0x8009030E: _NO_TICKET,
    0x80090311: _NO_KDC,
    0x80090324: _SKEW,
}
"""By number, since the texts are translated."""


class Kerberos(Strategy):
    """Each request that opens a session gets a new token. It never offers NTLM."""

    may_change_user = True

    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        return CredentialState(Proof(authorization=NEGOTIATE))

    async def carry(self, request: Request, send: Send) -> Response:
        if request.headers.get("authorization") == NEGOTIATE:
            token = base64.b64encode(_offer(await asyncio.to_thread(self._token))).decode()
            request = request.with_headers({"authorization": f"{NEGOTIATE} {token}"})
        return await send(request)

    def rejection(self, proof: Proof) -> tuple[str, str]:
        return (
            f"your Kerberos ticket for {self._config.logon_source} in client {self._config.client}",
            "SAP needs spnego/enable, that service's keytab (transaction SPNEGO), and your Kerberos"
            " name on your user (SU01, tab SNC). Single sign-on in SAP GUI does not prove that. If"
            f" SAP is another service, set {setting('kerberos_spn')}. Where SAML takes over the"
            f" logon, turn on {setting('disable_saml')}.",
        )

    def _token(self) -> bytes:
        """Ask for a ticket. This blocks while the domain controller is asked."""
        name = self._config.logon_source
        service, _, host = name.partition("/")
        try:
            import spnego

            return spnego.client(hostname=host, service=service, protocol="kerberos").step() or b""
        except ImportError:
            raise ConfigError(
                f"{setting('kerberos')} needs pyspnego with Kerberos, which is not installed.",
                hint="Add pyspnego[kerberos], as the extra `kerberos` does: docs/installation.md.",
            ) from None
        except Exception as error:  # noqa: BLE001 - Each platform's library has errors of its own.
            kind, cause, hint = _cause(error)
            raise kind(f"There is no ticket for {name}: {cause}.", hint=hint) from None


def _cause(error: Exception) -> tuple[type[AdtError], str, str]:
    native = getattr(error, "base_error", None) or error
    code = getattr(native, "min_code", None) or getattr(native, "winerror", None) or 0
    if known := _CAUSES.get(code & 0xFFFFFFFF):
        return known
    by_kind = {"NoCredentialError": _NO_TICKET, "CredentialsExpiredError": _EXPIRED}
    return by_kind.get(type(error).__name__, (LogonFailed, str(native).rstrip("."), _GET_ONE))


def _offer(token: bytes) -> bytes:
    """SPNEGO's first message (RFC 4178), with Kerberos as the only mechanism.

    The platforms' own Negotiate would offer NTLM too, and use it where there is no ticket.
    """
    fields = _der(0xA0, _der(0x30, _KERBEROS_OID)) + _der(0xA2, _der(0x04, token))
    return _der(0x60, _SPNEGO_OID + _der(0xA0, _der(0x30, fields)))


def _der(tag: int, content: bytes) -> bytes:
    size = len(content).to_bytes((len(content).bit_length() + 7) // 8 or 1)
    return bytes([tag, *([0x80 + len(size)] if len(content) > 127 else [])]) + size + content
