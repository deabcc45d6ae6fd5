"""The TLS context: which certificates are trusted, and the client's own."""

import ssl
from pathlib import Path

import truststore

from adt_core.config import SystemConfig
from adt_core.errors import ConfigError
from adt_core.policy import setting

_CONVERT = "Convert a .p12 or .pfx file with `openssl pkcs12 -in FILE -out client.pem`."


def tls_context(config: SystemConfig) -> ssl.SSLContext:
    """Make a system's TLS context. This blocks: it reads files, and perhaps the keyring."""
    context: ssl.SSLContext
    if config.insecure:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    else:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            if config.ca_file:
                context.load_verify_locations(config.ca_file)
        except OSError as error:
            raise ConfigError(
                f"{setting('ca_file')}: {config.ca_file} is no readable PEM file: {error}"
            ) from None
    if config.client_cert:
        _load_own(context, config, config.client_cert)
    return context


def _load_own(context: ssl.SSLContext, config: SystemConfig, cert: Path) -> None:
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


def _require(path: Path, kind: str, key: str) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{setting(key)}: {path} cannot be read: {error.strerror}.") from None
    if f"{kind}-----".encode() not in content:
        raise ConfigError(
            f"{path} holds no {kind.lower()} in PEM format.",
            hint=f"Check {setting(key)}. {_CONVERT}",
        )
    return content
