"""Kerberos. The tests with `realm` run MIT's KDC on loopback: `uv run nox -s kerberos`."""

import asyncio
import base64
import os
import shutil
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest
import spnego

import adt_core
from adt_core import SystemConfig, errors
from adt_core._session.auth import kerberos
from adt_core.config import with_logon
from adt_testkit import Cassette

ORDER = ("CLAS", "ZCL_ORDER")
SPN = "HTTP/sap.adt.test"
TOOLS = ("kdb5_util", "kadmin.local", "krb5kdc", "kinit")
CONFIG = """
[libdefaults]
default_realm = ADT.TEST
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
clockskew = 1
[kdcdefaults]
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
[realms]
ADT.TEST = {{
  kdc = 127.0.0.1:{port}
  database_name = {folder}/db
  key_stash_file = {folder}/stash
}}
[logging]
kdc = FILE:{folder}/kdc.log
"""


class Realm:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, config = folder, folder / "krb5.conf"
        config.write_text(CONFIG.format(port=self.port, folder=folder))
        self.variables = {"KRB5_CONFIG": str(config), "KRB5_KDC_PROFILE": str(config)}

    def run(self, *command, text=""):
        env = os.environ | self.variables
        subprocess.run(command, input=text.encode(), env=env, check=True, capture_output=True)

    def kinit(self, user, lifetime="1h"):
        self.run("kinit", "-k", "-t", self.folder / "people", "-l", lifetime, user)


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    if not (find_spec("gssapi") and all(map(shutil.which, TOOLS))):
        pytest.skip("needs MIT Kerberos and gssapi: run `uv run nox -s kerberos`")
    realm = Realm(tmp_path_factory.mktemp("kdc"))
    realm.run("kdb5_util", "create", "-s", "-P", "master")
    keytabs = {
        "people": ["developer", "anna", "stranger"],
        "sap": [SPN, "HTTP/127.0.0.1"],
        "other": ["HTTP/other.adt.test"],
    }
    script = "".join(
        f"addprinc -randkey {name}\nktadd -k {realm.folder / file} {name}\n"
        for file, names in keytabs.items()
        for name in names
    )
    realm.run("kadmin.local", "-p", "admin", text=script)
    with subprocess.Popen(["krb5kdc", "-n"], env=os.environ | realm.variables) as server:
        try:
            while server.poll() is None and not is_open(realm.port):
                time.sleep(0.05)
            yield realm
        finally:
            server.terminate()


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def realm(kdc, sim, monkeypatch, tmp_path):
    own = {"KRB5CCNAME": f"FILE:{tmp_path}/tickets", "KRB5_CLIENT_KTNAME": f"{tmp_path}/none"}
    for name, value in (kdc.variables | own).items():
        monkeypatch.setenv(name, value)
    sim.accept_kerberos(kdc.folder / "sap")
    return kdc


@pytest.fixture
def by_ticket(connect):
    return lambda spn=SPN: connect(user="", password="", kerberos=True, kerberos_spn=spn)


def tokens(sim):
    return [token for request in sim.requests if (token := request.headers.get("authorization"))]


@pytest.mark.parametrize("spn", [SPN, "HTTP@sap.adt.test", ""])
async def test_one_ticket_opens_the_session_and_cookies_do_the_rest(
    realm, by_ticket, sim, spn, audit_lines
):
    realm.kinit("developer")
    sap = by_ticket(spn)
    await sap.objects.replace_method("ZCL_ORDER", "total", "    result = 42.", overwrite=True)
    await sap.close()
    assert [token.split()[0] for token in tokens(sim)] == ["Negotiate"]
    assert {line["sapUser"] for line in audit_lines()} == {"DEVELOPER"}
    assert (sim.sessions, sim.locks) == ([], [])


async def test_each_logon_has_a_new_token_and_asks_who_it_is(realm, by_ticket, connect, sim):
    sim.set_password("ANNA", "x")
    sap = by_ticket()
    for user in ("developer", "developer", "anna"):
        realm.kinit(user)
        sim.expire_sessions()
        await asyncio.gather(sap.admin.ping(), sap.admin.ping())
        assert sap.logon.status().user == user.upper()
    assert len(set(tokens(sim))) == len(tokens(sim)) == 3

    class Replay:
        async def obtain(self, *, renew):
            return adt_core.Proof(authorization=tokens(sim)[2])

    with pytest.raises(errors.LogonFailed):
        await connect(user="", password="", credentials=Replay()).admin.ping()


async def test_without_a_good_ticket_nothing_is_sent_until_there_is_one(realm, by_ticket, sim):
    sap = by_ticket()
    with pytest.raises(errors.LogonFailed, match=r"(?s)you have no Kerberos ticket.*kinit"):
        await sap.admin.ping()
    realm.kinit("developer", "1s")
    await asyncio.sleep(3)
    with pytest.raises(errors.LogonFailed, match=r"(?s)ticket has expired.*kinit"):
        await sap.admin.ping()
    assert sim.requests == []
    realm.kinit("developer")
    await sap.admin.ping()


async def test_a_wrong_service_an_unknown_user_and_a_silent_kdc_are_named(
    realm, by_ticket, sim, monkeypatch, tmp_path
):
    realm.kinit("developer")
    with pytest.raises(errors.LogonFailed, match=r"(?s)HTTP/alias.adt.test: .*not know.*_SPN"):
        await by_ticket("HTTP/alias.adt.test").admin.ping()
    with pytest.raises(errors.LogonFailed, match=r"(?s)rejected .* HTTP/other.*keytab"):
        await by_ticket("HTTP/other.adt.test").admin.ping()
    realm.kinit("stranger")
    with pytest.raises(errors.LogonFailed, match=r"(?s)rejected your Kerberos.*SU01"):
        await by_ticket().admin.ping()
    assert [token.split()[0] for token in tokens(sim)] == ["Negotiate"] * 2
    realm.kinit("developer")
    monkeypatch.setenv("KRB5_CONFIG", Realm(tmp_path).variables["KRB5_CONFIG"])
    with pytest.raises(errors.Unreachable, match="no domain controller"):
        await by_ticket().admin.ping()


async def test_a_cassette_holds_no_token_and_plays_without_a_ticket(realm, sim, tmp_path):
    realm.kinit("developer")
    config, file = SystemConfig(url=sim.url, kerberos=True), tmp_path / "tape.json"
    async with adt_core.connect(config, transport=Cassette(file).transport(config)) as sap:
        recorded = await sap.objects.read(*ORDER)
    assert tokens(sim)[0].split()[1][:40] not in file.read_text()
    (tmp_path / "tickets").unlink()
    tape = Cassette(file)
    async with adt_core.connect(tape.system, transport=tape.transport()) as sap:
        assert (await sap.objects.read(*ORDER)).text == recorded.text


@pytest.mark.parametrize("size", [3, 127, 128, 70_000])
def test_the_offer_names_kerberos_alone(size):
    from spnego._spnego import unpack_token

    offer = kerberos._offer(b"t" * size)  # noqa: SLF001
    read = unpack_token(offer)
    assert (read.mech_types, read.mech_token) == (["1.2.840.113554.1.2.2"], b"t" * size)
    assert read.pack() == offer


async def test_a_refused_token_is_followed_by_no_other_kind(by_ticket, sim, monkeypatch):
    asked = []

    class Context:
        def step(self):
            return b"ticket"

    monkeypatch.setattr(spnego, "client", lambda **given: asked.append(given) or Context())
    with pytest.raises(errors.LogonFailed, match="rejected your Kerberos ticket for HTTP/sap"):
        await by_ticket().admin.ping()
    assert asked == [{"hostname": "sap.adt.test", "service": "HTTP", "protocol": "kerberos"}]
    (token,) = tokens(sim)
    assert base64.b64decode(token.removeprefix("Negotiate ")).endswith(b"ticket")


@pytest.mark.parametrize(
    ("code", "cause"),
    [(-2146893042, "no Kerberos ticket"), (-2146893053, "not know"), (-2146893039, "no domain")],
)
async def test_windows_errors_are_known_by_number(by_ticket, monkeypatch, code, cause):
    def refuse(**_):
        error = OSError("Übersetzt")
        error.winerror = code
        raise error

    monkeypatch.setattr(spnego, "client", refuse)
    with pytest.raises(errors.AdtError, match=cause):
        await by_ticket().admin.ping()


async def test_the_missing_extra_is_named(by_ticket, monkeypatch):
    monkeypatch.setitem(sys.modules, "spnego", None)
    with pytest.raises(errors.ConfigError, match="extra `kerberos`"):
        await by_ticket().admin.ping()


def test_settings_that_cannot_work_are_refused():
    url = "https://sap.invalid"
    for settings, message in [
        ({"kerberos": True, "user": "A", "password": "x"}, "different ways to log on"),
        ({"kerberos": True, "kerberos_spn": "HTTP/sap@ADT.TEST"}, "without a realm"),
        ({"bearer_token": "x", "kerberos_spn": SPN}, "needs kerberos"),
    ]:
        with pytest.raises(errors.ConfigError, match=message):
            SystemConfig(url=url, **settings)
    system = SystemConfig(url=url, kerberos=True, kerberos_spn=SPN)
    with pytest.raises(errors.ConfigError, match="ticket of the server"):
        with_logon(system, {"kerberos": True}, "callers.anna.", Path())
    own = with_logon(system, {"user": "ANNA", "password": "env:X"}, "callers.anna.", Path())
    assert own.logon_method == "password"
