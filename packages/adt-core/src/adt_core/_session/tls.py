"""The TLS context: which certificates are trusted, and the client's own."""

import ssl
import sys
from importlib.util import find_spec
from pathlib import Path

import truststore

from adt_core.config import SystemConfig
from adt_core.config.service_key import OAuthClient
from adt_core.errors import ConfigError
from adt_core.policy import setting

_DER = b"\x30"
"""How a .p12 file starts, whatever its name."""


def tls_context(config: SystemConfig, client: OAuthClient | None = None) -> ssl.SSLContext:
    """Make the TLS context for a system, or for the token service of `client`. This blocks."""
    context: ssl.SSLContext
    if config.insecure:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    else:
        if config.ca_file and sys.platform == "win32":
            # truststore hands Windows only authorities, and so drops a self-signed server's own.
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.load_default_certs()
        else:
            context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            if config.ca_file:
                context.load_verify_locations(config.ca_file)
        except OSError as error:
            raise ConfigError(
                f"{setting('ca_file')}: {config.ca_file} is no readable PEM file: {error}"
            ) from None
    if client and client.certificate:
        _require_cryptography(f"{client.place} has a certificate")
        from adt_core._session.key_pairs import load_client

        load_client(context, client)
    elif cert := config.client_cert:
        content = _read(cert, "client_cert")
        if content.startswith(_DER) and b"-----BEGIN" not in content:
            _load_container(context, config, cert, content)
        else:
            _load_pem(context, config, cert)
    return context


def _load_container(
    context: ssl.SSLContext, config: SystemConfig, cert: Path, content: bytes
) -> None:
    if config.client_key:
        raise ConfigError(
            f"{cert} is not PEM text, so it cannot go with {setting('client_key')}.",
            hint="A .p12 or .pfx file holds its own key.",
        )
    _require_cryptography(f"{cert} is not PEM text")
    from adt_core._session.key_pairs import load_p12

    load_p12(context, cert, content, config.client_key_passphrase)


def _require_cryptography(reason: str) -> None:
    if not find_spec("cryptography"):
        raise ConfigError(
            f"{reason}, and reading that needs the package cryptography.",
            hint="Add it, as the extra `certificates` does: docs/installation.md.",
        )


def _load_pem(context: ssl.SSLContext, config: SystemConfig, cert: Path) -> None:
    key, secret = config.client_key or cert, config.client_key_passphrase
    _require(cert, "CERTIFICATE", "client_cert")
    is_encrypted = b"ENCRYPTED" in _require(key, "PRIVATE KEY", "client_key")
    if is_encrypted and not secret:
        raise ConfigError(
            f"The key in {key} is encrypted.", hint=f"Set {setting('client_key_passphrase')}."
        )
    try:  # Given no passphrase, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(cert, key, secret.reveal("passphrase") if is_encrypted else "")
    except (OSError, ValueError) as error:
        reason = str(getattr(error, "reason", None) or "")
        if "MISMATCH" in reason or reason == "NO_CERTIFICATE_ASSIGNED":
            raise ConfigError(
                f"The key in {key} does not belong to the certificate in {cert}.",
                hint="Your own certificate must be the first in its file.",
            ) from None
        if is_encrypted and not reason:
            raise ConfigError(f"The passphrase from {secret.origin} does not open {key}.") from None
        raise ConfigError(
            f"{cert} and its key cannot be used: {reason or 'the PEM text is damaged'}."
        ) from None


def _read(path: Path, key: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{setting(key)}: {path} cannot be read: {error.strerror}.") from None


def _require(path: Path, kind: str, key: str) -> bytes:
    if f"{kind}-----".encode() not in (content := _read(path, key)):
        raise ConfigError(
            f"{path} holds no {kind.lower()} in PEM format.",
            hint=f"Check {setting(key)}. A .p12 or .pfx file belongs in client_cert.",
        )
    return content
