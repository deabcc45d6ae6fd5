"""Certificates whose key is in no PEM file: that of a .p12 file, and that of a service key."""

import secrets
import ssl
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, pkcs12

from adt_core.config import Secret
from adt_core.config.service_key import OAuthClient
from adt_core.errors import ConfigError
from adt_core.policy import setting

_NEW_KEY = "Create a new key or binding in the BTP cockpit."


def load_p12(context: ssl.SSLContext, path: Path, content: bytes, secret: Secret) -> None:
    passphrase = secret.reveal("passphrase").encode() if secret else None
    try:
        key, own, others = pkcs12.load_key_and_certificates(content, passphrase)
    except (ValueError, UnsupportedAlgorithm) as error:
        if "password" not in str(error):
            raise ConfigError(
                f"{path} is neither PEM text nor a .p12 file that can be read.",
                hint="A .cer or .crt file has no key. Export the certificate with its private key.",
            ) from None
        if secret:
            raise ConfigError(
                f"The passphrase from {secret.origin} does not open {path}."
            ) from None
        raise ConfigError(
            f"{path} is encrypted.", hint=f"Set {setting('client_key_passphrase')}."
        ) from None
    if not (key and own):
        raise ConfigError(
            f"{path} holds no certificate with its private key.",
            hint="Export it again, with the key. Where that is forbidden, log on in the browser.",
        )
    _load(context, key, [own, *others], str(path), "Get a new one from whoever issued it.")


def load_client(context: ssl.SSLContext, client: OAuthClient) -> None:
    try:
        key = serialization.load_pem_private_key(client.key.encode(), None)
        chain = x509.load_pem_x509_certificates(client.certificate.encode())
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise ConfigError(
            f"{client.place} has a certificate or key that is not whole PEM text.", hint=_NEW_KEY
        ) from None
    _load(context, key, chain, client.place, _NEW_KEY)


def _load(
    context: ssl.SSLContext,
    key: PrivateKeyTypes,
    chain: Sequence[x509.Certificate],
    place: str,
    cure: str,
) -> None:
    """Hand a key to OpenSSL, which reads only files. Its passphrase never leaves this process."""
    if (end := chain[0].not_valid_after_utc) < datetime.now(UTC):
        raise ConfigError(
            f"{place} has a certificate that expired at {end:%Y-%m-%d %H:%M} UTC.", hint=cure
        )
    passphrase = secrets.token_hex(32).encode()
    lock = serialization.BestAvailableEncryption(passphrase)
    parts = [certificate.public_bytes(Encoding.PEM) for certificate in chain]
    parts.append(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, lock))
    try:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "pair.pem")
            file.write_bytes(b"".join(parts))
            context.load_cert_chain(file, password=passphrase)
    except ssl.SSLError as error:
        raise ConfigError(
            f"{place} has a certificate and a key that cannot be used: {error.reason}.", hint=cure
        ) from None
    except OSError as error:
        raise ConfigError(f"The folder for temporary files cannot be used: {error}") from None
