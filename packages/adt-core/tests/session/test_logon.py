"""Certificates, tokens and a program's own credentials; who the user is; secrets."""

import asyncio
import base64
import json
import os
import shutil
import time
from types import SimpleNamespace

import keyring
import keyring.backend
import keyring.backends.null
import pytest

import adt_core
from adt_core import Proof, Secret, SystemConfig, TokenCallback, errors, load_config
from adt_core._util.log import mask
from adt_core.config import with_logon
from adt_core.services.admin._redaction import redact
from adt_testkit import SsoPage

ORDER = ("CLAS", "ZCL_ORDER")
TLS = pytest.mark.parametrize("sim", [{"tls": True}], indirect=True)
URL = "https://sap.invalid"
ELSEWHERE = {"systemID": "DEV", "client": "200", "userName": "ANNA", "language": "EN"}


@pytest.fixture
def by(connect):
    return lambda **options: connect(**{"user": "", "password": ""} | options)


@pytest.fixture
def by_certificate(by, sim):
    def make(files, **options):
        own = {"client_cert": files.cert_file, "client_key": files.key_file}
        return by(ca_file=sim.ca_file, **own | options)

    return make


def edit(sap):
    return sap.objects.replace_method("ZCL_ORDER", "total", "    result = 42.", overwrite=True)


class Tokens:
    def __init__(self, sim, lifetime=3600):
        self.sim, self.lifetime, self.calls = sim, lifetime, 0

    async def __call__(self):
        self.calls += 1
        return self.sim.issue_token(lifetime=self.lifetime)


@TLS
@pytest.mark.parametrize("passphrase", ["", "pässphrase"])
async def test_a_certificate_logs_on_writes_and_off(by_certificate, sim, passphrase, audit_lines):
    sap = by_certificate(
        sim.client_certificate(passphrase=passphrase), client_key_passphrase=passphrase
    )
    await edit(sap)
    sim.expire_sessions()
    await sap.objects.activate(await sap.objects.resolve(*ORDER))
    assert sap.logon.status().user == "DEVELOPER"
    await sap.close()
    assert not any("authorization" in request.headers for request in sim.requests)
    assert {line["sapUser"] for line in audit_lines()} == {"DEVELOPER"}
    assert (sim.sessions, sim.locks, sim.is_active(*ORDER)) == ([], [], True)


@TLS
async def test_a_renewed_certificate_in_one_file_needs_no_restart(by, sim, tmp_path):
    sim.set_password("ANNA", "x")
    both = tmp_path / "client.pem"
    sap = by(client_cert=both, insecure=True)
    for user in ("DEVELOPER", "ANNA"):
        files = sim.client_certificate(user)
        both.write_bytes(b"Bag Attributes\r\n" + user.encode() + b"\r\n")
        with both.open("a", newline="\r\n") as file:
            file.write(files.cert_file.read_text() + files.key_file.read_text())
        assert (await sap.system.info()).identity.user == sap.logon.status().user == user


@TLS
async def test_faults_of_a_certificate_are_named(by_certificate, sim, tmp_path):
    good, locked = sim.client_certificate(), sim.client_certificate(passphrase="right")
    (tmp_path / "c.pfx").write_bytes(b"0\x82\x01")
    for files, options, message in [
        (locked, {}, "is encrypted.*SAP_CLIENT_KEY_PASSPHRASE"),
        (locked, {"client_key_passphrase": "wrong"}, "passphrase .* does not open"),
        (good, {"client_key": sim.client_certificate().key_file}, "does not belong"),
        (good, {"client_key": None}, "holds no private key"),
        (good, {"client_cert": tmp_path / "c.pfx"}, "cannot go with SAP_CLIENT_KEY"),
        (good, {"client_key": tmp_path / "absent"}, "SAP_CLIENT_KEY .*cannot be read"),
        (sim.client_certificate(trusted=False), {}, "refused the certificate.*STRUST"),
        (sim.client_certificate(expired=True), {}, "refused the certificate.*expired"),
        (sim.client_certificate("NOBODY"), {}, "rejected the certificate.*CERTRULE"),
    ]:
        with pytest.raises(errors.AdtError, match=f"(?s){message}"):
            await by_certificate(files, **options).objects.read(*ORDER)


async def test_a_token_goes_with_every_request_and_its_session_is_deleted(by, sim):
    token = sim.issue_token()
    sap = by(bearer_token=f"Bearer {token}\r\n")
    await edit(sap)
    assert {request.headers["authorization"] for request in sim.requests} == {f"Bearer {token}"}
    await sap.close()
    assert (sim.requests[-1].method, sim.sessions) == ("DELETE", [])


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_without_the_session_resource_a_token_logs_off_as_on_premise(by, sim):
    sap = by(bearer_token=sim.issue_token())
    await sap.objects.read(*ORDER)
    await sap.close()
    assert sim.sessions == []


async def test_an_expired_token_is_named_and_a_new_one_is_picked_up(by, sim):
    sap = by(bearer_token=adt_core.store_secret("T", sim.issue_token(lifetime=-60)))
    with pytest.raises(errors.LogonFailed, match="token from keyring:T, which expired at"):
        await sap.objects.read(*ORDER)
    assert (sap.logon.status().state, len(sim.requests)) == ("failed", 1)
    adt_core.store_secret("T", sim.issue_token())
    await sap.objects.read(*ORDER)
    assert (sap.logon.status().state, sap.logon.status().problem) == ("logged_on", None)


async def test_a_callback_is_asked_once_for_all_who_meet_a_revoked_token(by, sim):
    tokens = Tokens(sim)
    sap = by(credentials=TokenCallback(tokens))
    await sap.objects.read(*ORDER)
    sim.revoke_tokens()
    await asyncio.gather(*(sap.objects.read(*ORDER) for _ in range(20)))
    assert (tokens.calls, len(sim.sessions)) == (2, 1)


async def test_a_token_is_renewed_ahead_of_a_lock_and_never_under_it(by, sim, monkeypatch):
    tokens, now, seen = Tokens(sim, lifetime=1000), time.time, []
    sap = by(credentials=TokenCallback(tokens))
    await sap.objects.read(*ORDER)
    monkeypatch.setattr(time, "time", lambda: now() + 800)
    await sap.objects.read(*ORDER)
    assert tokens.calls == 1

    def expire():
        seen.append(tokens.calls)
        monkeypatch.setattr(time, "time", lambda: now() + 5000)
        sim.on("PUT", "*").call(lambda: seen.append(tokens.calls))
        sim.on("POST", "*", query={"_action": "UNLOCK"}).call(sim.revoke_tokens)

    sim.on("POST", "*", query={"_action": "LOCK"}).call(expire)
    await edit(sap)
    assert (seen, sim.locks) == ([2, 2], [])
    assert "result = 42" in sim.source(*ORDER)


async def test_a_token_revoked_under_the_lock_fails_the_write_and_frees_the_lock(by, sim):
    tokens = Tokens(sim)
    sap = by(credentials=TokenCallback(tokens))
    await sap.objects.lock("PROG", "ZORDER_REPORT")
    sim.on("PUT", "*").call(sim.revoke_tokens)
    with pytest.raises(errors.LockLost):
        await edit(sap)
    assert [lock.name for lock in sim.locks] == ["ZORDER_REPORT"]
    assert sum(request.method == "PUT" for request in sim.requests) == 1


def test_a_pool_never_takes_new_credentials_for_those_of_a_closed_client():
    pool = adt_core.Pool()
    configs = (SystemConfig(url=URL, credentials=TokenCallback(print)) for _ in range(50))
    # Python soon gives the address of a dropped object to a new one.
    assert len({pool.account(config) for config in configs}) == 50
    shared = SystemConfig(url=URL, credentials=SimpleNamespace(obtain=print))  # It has no hash.
    assert pool.account(shared) is pool.account(shared)


@pytest.mark.parametrize("sim", [{"latency_ms": 20, "batch": False}], indirect=True)
async def test_reads_that_each_open_a_session_leave_only_one(by, sim):
    sap = by(bearer_token=sim.issue_token())
    await sap.admin.ping()
    sim.expire_sessions()
    await asyncio.gather(*(sap.search.objects(f"Z{number}*") for number in range(6)))
    assert len(sim.sessions) == 1
    await edit(sap)
    await sap.close()
    assert sim.sessions == []


@pytest.mark.parametrize(
    ("path", "status", "body"),
    [
        ("*/systeminformation", 200, json.dumps(ELSEWHERE)),
        ("*/discovery", 403, "No authorization"),
    ],
)
async def test_a_token_for_the_wrong_client_or_user_is_not_clung_to(by, sim, path, status, body):
    sim.set_password("ANNA", "x")
    sap = by(bearer_token=adt_core.store_secret("T", sim.issue_token("ANNA")))
    sim.on("GET", path, times=1 if status == 200 else 2).status(status, body)
    with pytest.raises(errors.SapError):
        await sap.admin.ping()
    adt_core.store_secret("T", sim.issue_token())
    assert (await sap.system.info()).identity.user == "DEVELOPER"


@pytest.mark.parametrize(
    ("variable", "content"),
    [
        ("SAP_BTP_SERVICE_KEY_FILE", '{"uaa": {"clientsecret": "s3cr3t"}}'),
        ("SAP_COOKIE_FILE", "a=b; SAP_SESSIONID_DEV_100=s3cr3t"),
        ("SAP_COOKIE_FILE", "host\tFALSE\t/\tFALSE\t0\tGATE\ts3cr3t"),
        ("SAP_CLIENT_CERT", "-----BEGIN PRIVATE KEY----- s3cr3t"),
    ],
)
def test_a_secret_in_place_of_its_file_name_is_not_quoted(monkeypatch, variable, content):
    monkeypatch.setenv("SAP_URL", URL)
    monkeypatch.setenv(variable, content)
    with pytest.raises(errors.ConfigError, match="name of a file") as caught:
        load_config()
    assert "s3cr3t" not in str(caught.value)


def test_two_browsers_are_two_logons():
    first, second = (SystemConfig(url=URL, sso="cdp", cdp_url=f"http://[::1]:{n}") for n in (1, 2))
    assert first.identity != second.identity


async def test_a_wrong_password_from_own_credentials_goes_again_only_on_request(by, sim):
    class Basic:
        async def obtain(self, *, renew):
            return Proof(authorization=f"Basic {base64.b64encode(b'DEVELOPER:no').decode()}")

    sap = by(credentials=Basic())
    for attempt in (sap.admin.ping, sap.admin.ping, sap.logon.refresh, sap.admin.ping):
        with pytest.raises(errors.LogonFailed, match="credentials from Basic"):
            await attempt()
    assert sim.failed_logons == 2


async def test_a_failing_callback_is_not_quoted_nor_repeated_at_once(by):
    calls = []

    async def fetch():
        calls.append(1)
        raise KeyError("s3cr3t")

    sap = by(credentials=TokenCallback(fetch))
    failures = await asyncio.gather(*(sap.admin.ping() for _ in range(9)), return_exceptions=True)
    assert {str(failure) for failure in failures} == {
        "TokenCallback failed with KeyError, so there are no credentials for DEFAULT."
    }
    assert calls == [1]


async def test_refresh_keeps_locks_and_a_working_session_and_spares_the_account(sap, sim):
    await sap.objects.lock(*ORDER)
    await sap.logon.refresh()
    sim.set_password(sim.user, "changed")
    for attempt in (sap.logon.refresh, sap.logon.login) * 3:
        with pytest.raises(errors.LogonFailed, match="not sent again"):
            await attempt()
    await edit(sap)
    assert (sim.failed_logons, len(sim.locks)) == (2, 1)


async def test_a_password_logon_does_not_ask_for_the_user(sap, sim):
    await edit(sap)
    assert not any("systeminformation" in request.path for request in sim.requests)


@pytest.mark.parametrize(
    ("tells", "configured", "is_own"),
    [(True, "", True), (True, "ANNA", True), (False, "developer", True), (False, "", False)],
)
async def test_only_a_known_user_has_drafts_of_their_own(by, sim, tells, configured, is_own):
    sim.add("PROG", "ZDRAFT", "REPORT zdraft.", active=False)
    if not tells:
        sim.on("GET", "*/systeminformation", times=None).status(404)
    sap = by(bearer_token=sim.issue_token(), user=configured)
    change = sap.objects.update("PROG", "ZDRAFT", "REPORT zdraft.\nWRITE 1.", activate=True)
    if is_own:
        assert (await change).is_active
        return
    with pytest.raises(errors.Conflict, match="by DEVELOPER"):
        await change
    with pytest.raises(errors.Unsupported, match="SAP_USER"):
        await sap.debugger.set_breakpoint("CLAS", "ZDEMO_RUN", line=17)


async def test_a_logon_that_leads_to_another_client_is_refused(by, sim):
    sim.on("GET", "*/systeminformation", times=None).status(200, json.dumps(ELSEWHERE))
    with pytest.raises(errors.LogonFailed, match="leads to client 200, not 100"):
        await edit(by(bearer_token=sim.issue_token()))
    assert sim.sessions == []


async def test_disable_saml_reaches_the_password_logon_behind_single_sign_on(connect, sim):
    async with SsoPage(sim):
        with pytest.raises(errors.LogonFailed, match="SAP_DISABLE_SAML"):
            await connect().admin.ping()
        assert "x-sap-saml2" not in sim.requests[-1].headers
        await connect(disable_saml=True).admin.ping()
    last = sim.requests[-1]
    assert (last.query["saml2"], last.headers["x-sap-saml2"]) == ("disabled", "disabled")


async def test_disable_saml_does_not_add_a_third_failed_logon(connect, sim):
    for disable_saml in (False, False, True, True):
        sap = connect(password="wrong", disable_saml=disable_saml)
        sap.system.retry_logon()
        with pytest.raises(errors.LogonFailed):
            await sap.admin.ping()
    assert sim.failed_logons == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"password": "x", "user": "ME", "cookie_file": "c"}, "cookie_file and password are diff"),
        ({"sso": "cdp", "bearer_token": "x"}, "bearer_token and sso are different"),
        ({"sso": "visible", "disable_saml": True}, "disable_saml turns off"),
        ({"cookie_string": "a=b", "disable_saml": True}, "disable_saml turns off"),
        ({"sso": "yes"}, "visible, headless or cdp"),
        ({"sso": "headless", "password": "x"}, "needs user"),
        ({"bearer_token": "x", "client_key": "k"}, "need client_cert"),
        ({"client_cert": "c", "url": "http://sap.invalid"}, "needs an https url"),
        ({"password": "x"}, "user must not be empty"),
    ],
)
def test_settings_that_do_not_fit_are_named(options, message):
    with pytest.raises(errors.ConfigError, match=message):
        SystemConfig(**{"url": URL} | options)


def test_the_identity_of_a_password_logon_is_as_released():
    assert SystemConfig(url=URL, user="me", password="x").identity == "51e7cfcd64465dff"


def test_a_callers_logon_takes_nothing_from_the_systems(tmp_path):
    system = SystemConfig(url=URL, user="TECH", password="x", disable_saml=True)
    own = with_logon(system, {"Cookie_File": "a.txt"}, "c.", tmp_path)
    assert (own.logon_method, own.user, own.cookie_file) == ("cookies", "", tmp_path / "a.txt")
    assert (bool(own.password), own.disable_saml) == (False, False)
    assert own.identity != with_logon(system, {"cookie_file": "b.txt"}, "c.", tmp_path).identity
    for table, message in [
        ({"sso": "visible"}, "Not set: c.user"),
        ({"user": "ANNA"}, "Not set: c.password"),
        ({"bearer_token": "abc"}, "c.bearer_token must be a reference"),
        ({"bearer_token": "env:T", "cookie_file": "a"}, "c: .*different ways"),
    ]:
        with pytest.raises(errors.ConfigError, match=message):
            with_logon(system, table, "c.", tmp_path)


async def test_the_files_of_all_logons_are_out_of_reach(tmp_path, monkeypatch):
    (tmp_path / "c.toml").write_text(
        f'[systems.A]\nurl = "{URL}"\ncookie_file = "a.txt"\n'
        f'[systems.B]\nurl = "{URL}"\nclient_cert = "b.pem"\nclient_key = "b.key"\n'
        '[callers.anna.systems.A]\ncookie_file = "anna.txt"\n'
    )
    for name in ("a.txt", "b.pem", "b.key", "other.txt"):
        (tmp_path / name).write_text("text")
    os.link(tmp_path / "b.key", tmp_path / "linked.txt")
    monkeypatch.chdir(tmp_path)
    config = load_config(tmp_path / "c.toml")
    async with adt_core.connect(config.system("A"), storage=config.storage) as sap:
        assert await sap.objects.read_file("other.txt") == "text"
        for name in ("a.txt", "b.pem", "b.key", "anna.txt", "linked.txt"):
            with pytest.raises(errors.Refused, match="credentials"):
                await sap.objects.read_file(name)
    async with adt_core.connect(SystemConfig(url=URL, cookie_file="other.txt")) as sap:
        with pytest.raises(errors.Refused, match="credentials"):
            await sap.objects.read_file("other.txt")


async def test_a_raw_reply_does_not_show_an_obtained_token(by, sim):
    token = sim.issue_token()

    async def fetch():
        return token

    sim.on("GET", "*/zorder_report/source/main").status(200, f"You sent {token}.")
    sap = by(credentials=TokenCallback(fetch))
    reply = await sap.raw.request("GET", "/sap/bc/adt/programs/programs/zorder_report/source/main")
    assert reply.body == b"You sent ***."


def test_reports_and_logs_hide_the_new_secrets():
    systems = [
        SystemConfig(url=URL, bearer_token="Bearer shortish"),
        SystemConfig(url=URL, cookie_string="sap-language=EN; GATE=plainwordsonly"),
        SystemConfig(url=URL, client_cert="c", client_key_passphrase="open sesame"),
    ]
    said = redact("In EN: shortish, plainwordsonly, open sesame", systems)
    assert said == "In EN: [secret], [secret], [secret]"
    text = "MYSAPSSO2=s3; /callback?code=s3&x=1 'refresh_token': 's3' eyJs3.s3.s3 Bearer s3"
    assert "s3" not in str(mask(None, "", {"event": text, "passphrase": "s3", "service_key": "s3"}))


class WindowsLike(keyring.backend.KeyringBackend):
    priority = -1

    def __init__(self):
        super().__init__()
        self.entries, self.writes_left = {}, 1000

    def get_password(self, service, username):
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        self.writes_left -= 1
        if len(password.encode("utf-16-le")) > 2560 or self.writes_left < 0:
            raise OSError("The stub received bad data")
        self.entries[service, username] = password

    def delete_password(self, service, username):
        del self.entries[service, username]


@pytest.fixture
def use_keyring():
    before = keyring.get_keyring()
    yield lambda backend: keyring.set_keyring(backend) or backend
    keyring.set_keyring(before)


def test_long_secrets_fit_a_small_keyring_and_leave_nothing_behind(use_keyring, tmp_path):
    ring = use_keyring(WindowsLike())
    for value in ("😀" * 5000, "x" * 601, "adt-mcp-parts:1:ab:2", "short"):
        assert Secret(adt_core.store_secret("DEV", value)).reveal() == value
    assert ring.entries == {("adt-mcp", "DEV"): "short"}
    assert not (tmp_path / "home").exists()
    ring.writes_left = 2
    assert Secret(adt_core.store_secret("DEV", "y" * 5000)).reveal() == "y" * 5000
    assert adt_core.forget_secret("keyring:DEV")
    assert (ring.entries, list(tmp_path.rglob("*.json"))) == ({}, [])


@pytest.mark.parametrize("backend", [None, keyring.backends.null.Keyring()])
def test_without_a_keyring_a_secret_is_in_a_private_file(
    use_keyring, tmp_path, backend, is_private
):
    use_keyring(backend or keyring.get_keyring())
    reference = adt_core.store_secret("../a b", "pässword\n")
    [file] = (tmp_path / "home" / "state" / "secrets").iterdir()
    assert json.loads(file.read_text()) == {"version": 1, "name": "../a b", "value": "pässword\n"}
    assert (is_private(file), is_private(file.parent)) == (True, True)
    assert Secret(reference).reveal() == "pässword\n"
    file.write_text('{"version": 2}')
    with pytest.raises(errors.ConfigError, match="has version 2"):
        Secret(reference).reveal()
    assert [adt_core.forget_secret(each) for each in (reference, reference, "env:X")] == [1, 0, 0]
    shutil.rmtree(file.parent)
    with pytest.raises(errors.ConfigError, match="adt-mcp login"):
        Secret(reference).reveal()
