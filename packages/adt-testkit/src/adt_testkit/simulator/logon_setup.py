"""Other ways in than user and password: certificates, tokens, cookies, aliases and gateways."""

import secrets
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

from attrs import frozen

from adt_testkit.simulator.gateway import GATEWAYS, Gateway
from adt_testkit.simulator.state.access import Access
from adt_testkit.simulator.state.system import System


@frozen
class ClientCertificate:
    """Two PEM files, and both as one .p12 file. They last as long as the simulator runs."""

    cert_file: Path
    key_file: Path
    p12_file: Path


class Authority:
    """A certificate authority, and the folder of what it has issued."""

    def __init__(self) -> None:
        import trustme

        self.ca = trustme.CA()
        self.folder = tempfile.TemporaryDirectory(prefix="adt-testkit-")
        self.file = Path(self.folder.name, "ca.pem")
        self.ca.cert_pem.write_to_path(self.file)

    def server_context(self) -> ssl.SSLContext:
        """It asks for a client's certificate, and also admits a client without one."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.ca.issue_cert("127.0.0.1", "localhost").configure_cert(context)
        self.ca.configure_trust(context)
        context.verify_mode = ssl.CERT_OPTIONAL
        return context


class LogonSetup:
    """The part of `Simulator` that concerns logons. Certificates and tokens need `[logon]`."""

    _system: System
    _authority: Authority | None
    user: str

    @property
    def ca_file(self) -> Path:
        """The authority that a client must trust."""
        return self._require_tls().file

    def server_tls(self) -> ssl.SSLContext:
        """The TLS context for a stand-in that `ca_file` is to vouch for too."""
        return self._require_tls().server_context()

    def client_certificate(
        self,
        user: str | None = None,
        *,
        passphrase: str | None = None,
        trusted: bool = True,
        expired: bool = False,
    ) -> ClientCertificate:
        """Issue a certificate. Its common name is the user, who must exist for a logon.

        An intermediate authority signs it, so a client must send the chain.
        """
        import trustme
        from cryptography import x509
        from cryptography.hazmat.primitives import serialization as pem
        from cryptography.hazmat.primitives.serialization import pkcs12

        authority, name = self._require_tls(), user or self.user
        end = datetime.now(UTC) + timedelta(days=-1 if expired else 1)
        issuer = authority.ca.create_child_ca() if trusted else trustme.CA()
        issued = issuer.issue_cert("user@example.invalid", common_name=name, not_after=end)
        key: Any = pem.load_pem_private_key(issued.private_key_pem.bytes(), None)
        chain = b"".join(blob.bytes() for blob in issued.cert_chain_pems)
        own, *others = x509.load_pem_x509_certificates(chain)
        lock = (
            pem.BestAvailableEncryption(passphrase.encode()) if passphrase else pem.NoEncryption()
        )
        folder = Path(tempfile.mkdtemp(dir=authority.folder.name))
        files = ClientCertificate(*(folder / f"client.{end}" for end in ("pem", "key", "p12")))
        files.cert_file.write_bytes(chain)
        files.key_file.write_bytes(
            key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, lock)
        )
        files.p12_file.write_bytes(
            pkcs12.serialize_key_and_certificates(None, key, own, others, lock)
        )
        return files

    def issue_token(self, user: str | None = None, *, lifetime: float = 3600) -> str:
        """Issue a JWT that this system accepts as a bearer token for `lifetime` seconds."""
        return self._system.state(Access).issue(user or self.user, self._system.sid, lifetime)

    def revoke_tokens(self) -> None:
        """Reject all bearer tokens so far, whatever expiry they state. Sessions live on."""
        self._system.state(Access).key = secrets.token_bytes(32)

    def accept_kerberos(self, keytab: Path) -> None:
        """Accept SPNEGO tokens for the services in a keytab. That needs the package gssapi.

        The user is the principal's name without its realm. A token works once, and NTLM never.
        """
        gssapi: Any = import_module("gssapi")
        store = {"keytab": str(keytab), "rcache": f"file2:{keytab}.seen"}
        keys = gssapi.Credentials(usage="accept", store=store)

        def user_of(token: bytes) -> str:
            if bytes.fromhex("06062b0601050502") not in token[:16]:  # The OID of SPNEGO.
                return ""
            context = gssapi.SecurityContext(creds=keys, usage="accept")
            try:
                context.step(token)
                is_good = context.complete and context.mech == gssapi.MechType.kerberos
                return str(context.initiator_name).partition("@")[0] if is_good else ""
            except gssapi.exceptions.GSSError:
                return ""

        self._system.state(Access).negotiate = user_of

    def browser_cookies(self, user: str | None = None) -> dict[str, str]:
        """Open a session as a person's browser would, and give its cookies."""
        system = self._system
        session = system.logons.open_session((user or self.user).upper(), "EN")
        return {
            "sap-usercontext": f"sap-client={system.client}",
            f"SAP_SESSIONID_{system.sid}_{system.client}": session.id,
        }

    def cookie_file(self, path: Path, user: str | None = None) -> Path:
        """Write `browser_cookies` in Netscape format."""
        rows = (
            f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\t{name}\t{value}\n"
            for name, value in self.browser_cookies(user).items()
        )
        path.write_text("# Netscape HTTP Cookie File\n" + "".join(rows), "utf-8")
        return path

    def add_alias(self, alias: str, user: str | None = None) -> None:
        """Let a user log on under another name, such as a mail address."""
        self._system.logons.aliases[alias.upper()] = (user or self.user).upper()

    def set_gateway(self, *behaviours: str) -> None:
        """Put a gateway with these of `GATEWAYS` before the system. None removes it."""
        if unknown := set(behaviours) - set(GATEWAYS):
            raise ValueError(f"Unknown gateway {min(unknown)!r}. Known: {', '.join(GATEWAYS)}.")
        self._system.state(Gateway).behaviours = frozenset(behaviours)

    def _require_tls(self) -> Authority:
        if self._authority is None:
            raise RuntimeError("This needs `async with Simulator(tls=True)`.")
        return self._authority
