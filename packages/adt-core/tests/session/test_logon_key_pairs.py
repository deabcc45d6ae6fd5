"""Certificates from a .p12 file and from a service key."""

import json
import ssl
import tempfile
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs12

import adt_core
from adt_core import SystemConfig, errors
from adt_core._session import tls
from adt_testkit import OAuthServer

pytestmark = pytest.mark.parametrize("sim", [{"tls": True}], indirect=True)


@pytest.fixture
def by_file(connect, sim):
    return lambda file, passphrase="": connect(
        user="",
        password="",
        ca_file=sim.ca_file,
        client_cert=file,
        client_key_passphrase=passphrase,
    )


@pytest.fixture
def handed_over(monkeypatch, tmp_path):
    """The content of each file that OpenSSL gets a key from. None of them may stay."""
    seen, load, folder = [], ssl.SSLContext.load_cert_chain, tmp_path / "temp"

    def spy(context, certfile, keyfile=None, password=None):
        if folder in Path(certfile).parents and context.protocol == ssl.PROTOCOL_TLS_CLIENT:
            seen.append(Path(certfile).read_text())
        load(context, certfile, keyfile, password)

    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(ssl.SSLContext, "load_cert_chain", spy)
    yield seen
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("passphrase", ["", "pässphrase"])
async def test_a_p12_file_logs_on_and_its_key_is_never_written_plain(
    by_file, sim, handed_over, passphrase
):
    sap = by_file(sim.client_certificate(passphrase=passphrase).p12_file, passphrase)
    assert (await sap.logon.refresh()).user == "DEVELOPER"
    (text,) = handed_over
    assert (text.count("BEGIN CERTIFICATE"), text.count("PRIVATE KEY-")) == (2, 2)
    assert "BEGIN ENCRYPTED PRIVATE KEY" in text


async def test_the_old_ciphers_of_a_windows_export_are_read(by_file, sim, tmp_path):
    key, own, chain = pkcs12.load_key_and_certificates(
        sim.client_certificate().p12_file.read_bytes(), None
    )
    old = serialization.PrivateFormat.PKCS12.encryption_builder().hmac_hash(hashes.SHA1())
    lock = old.key_cert_algorithm(pkcs12.PBES.PBESv1SHA1And3KeyTripleDESCBC).build(b"x")
    file = tmp_path / "ME.PFX"
    file.write_bytes(pkcs12.serialize_key_and_certificates(b"me", key, own, chain, lock))
    assert (await by_file(file, "x").logon.refresh()).user == "DEVELOPER"


async def test_faults_of_a_p12_file_are_named(by_file, sim, tmp_path, monkeypatch):
    locked = sim.client_certificate(passphrase="right")
    own = x509.load_pem_x509_certificate(locked.cert_file.read_bytes())
    files = {
        "der.cer": own.public_bytes(serialization.Encoding.DER),
        "cut.p12": locked.p12_file.read_bytes()[:200],
        "keyless.p12": pkcs12.serialize_key_and_certificates(
            None, None, own, None, serialization.NoEncryption()
        ),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for file, passphrase, message in [
        (locked.p12_file, "", "is encrypted.*SAP_CLIENT_KEY_PASSPHRASE"),
        (locked.p12_file, "wrong", "passphrase .* does not open"),
        (tmp_path / "der.cer", "", "neither PEM.*has no key"),
        (tmp_path / "cut.p12", "right", "neither PEM"),
        (tmp_path / "keyless.p12", "", "no certificate with its private key"),
        (sim.client_certificate(expired=True).p12_file, "", "expired at 20"),
    ]:
        with pytest.raises(errors.ConfigError, match=f"(?s){message}"):
            await by_file(file, passphrase).admin.ping()
    monkeypatch.setattr(tls, "find_spec", lambda _: None)
    with pytest.raises(errors.ConfigError, match="extra `certificates`"):
        await by_file(locked.p12_file, "right").admin.ping()
    assert sim.requests == []


@pytest.fixture
async def oauth(sim):
    async with OAuthServer(sim, x509=True) as server:
        yield server


def by_key(sim, oauth, uaa=(), **options):
    key = oauth.service_key
    key["uaa"].update(uaa)
    options = options or {"ca_file": sim.ca_file}
    return adt_core.connect(SystemConfig(btp_service_key=json.dumps(key), **options))


async def test_an_x509_key_proves_the_client_to_the_token_service_only(sim, oauth, handed_over):
    async with by_key(sim, oauth) as sap:
        assert (await sap.logon.login(on_url=oauth.visit)).user == "DEVELOPER"
    sim.revoke_tokens()
    spelled_out = {
        n: oauth.service_key["uaa"][n].replace("\n", "\\n") for n in ("key", "certificate")
    }
    async with by_key(sim, oauth, spelled_out) as sap:
        await sap.admin.ping()
    assert oauth.requests["refresh_token"] == 1
    assert not any(request.certificate for request in sim.requests)
    assert handed_over
    assert all("BEGIN ENCRYPTED PRIVATE KEY" in text for text in handed_over)


async def test_insecure_does_not_reach_the_token_service(sim, oauth):
    async with by_key(sim, oauth) as sap:
        await sap.logon.login(on_url=oauth.visit)
    sim.revoke_tokens()
    async with by_key(sim, oauth, insecure=True) as sap:
        with pytest.raises(errors.Unreachable, match=r"(?s)token service.*not trusted.*ca_file"):
            await sap.admin.ping()
    assert not oauth.requests["refresh_token"]


async def test_faults_of_an_x509_key_are_named(sim, oauth):
    def pair(**options):
        files = sim.client_certificate(**options)
        return {"certificate": files.cert_file.read_text(), "key": files.key_file.read_text()}

    for uaa, message in [
        (pair(), "Bad credentials.*is not accepted.*Create a new one"),
        (pair(trusted=False), "token service.*refused the certificate"),
        (pair(expired=True), "certificate that expired at.*new key"),
        ({"key": pair()["key"]}, "cannot be used: KEY_VALUES_MISMATCH"),
        ({"key": pair()["key"][:90]}, "not whole PEM text"),
    ]:
        async with by_key(sim, oauth, uaa) as sap:
            with pytest.raises(errors.AdtError, match=f"(?s){message}") as raised:
                await sap.logon.login(on_url=oauth.visit)
        assert uaa["key"].splitlines()[1] not in str(raised.value)
