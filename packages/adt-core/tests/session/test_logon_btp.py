"""A BTP service key, against an OAuth server that checks PKCE and rotates refresh tokens."""

import asyncio
import json
import re
import socket
from contextlib import AsyncExitStack
from urllib.parse import parse_qsl, urlsplit

import aiohttp
import pytest

import adt_core
from adt_core import Pool, SystemConfig, errors, load_config
from adt_core._session.auth import base, callback
from adt_core.ops import users
from adt_core.services.admin._redaction import redact
from adt_core.wire.http import Response
from adt_testkit import OAuthServer

KEY = {
    "url": "https://a.example/",
    "uaa": {"url": "https://uaa.example", "clientid": "id", "clientsecret": "s3cr3t"},
}


@pytest.fixture(autouse=True)
def _no_real_browser(monkeypatch):
    monkeypatch.setattr(callback, "_OPEN", "raise SystemExit(1)")


@pytest.fixture
async def oauth(sim):
    async with OAuthServer(sim) as server:
        yield server


@pytest.fixture
async def make(oauth):
    """Each client is like a process of its own, unless it is given a pool."""
    async with AsyncExitStack() as stack:

        def make(pool=None, caller="anna", **options):
            config = SystemConfig(**{"btp_service_key": json.dumps(oauth.service_key)} | options)
            client = adt_core.connect(config, pool=pool, caller=caller)
            stack.push_async_callback(client.close)
            return client

        yield make


async def test_fifty_callers_cause_one_refresh(make, oauth, sim):
    pool = Pool()
    clients = [make(pool, f"c{number}") for number in range(50)]
    status = await clients[0].logon.login(on_url=oauth.visit)
    assert (status.method, status.user, status.interactive) == ("btp", "DEVELOPER", True)
    for refreshes in (1, 2):
        sim.revoke_tokens()
        await asyncio.gather(*(client.admin.ping() for client in clients))
        assert oauth.requests == {
            "authorize": 1,
            "authorization_code": 1,
            "refresh_token": refreshes,
        }


async def test_other_processes_use_the_stored_logon_and_share_its_rotation(make, oauth, sim):
    await make().logon.login(on_url=oauth.visit)
    others = [make() for _ in range(3)]
    await asyncio.gather(*(other.admin.ping() for other in others))
    assert oauth.requests["refresh_token"] == 0
    sim.revoke_tokens()
    await asyncio.gather(*(other.admin.ping() for other in others))
    assert oauth.requests["refresh_token"] == 1
    assert await others[0].logon.forget()
    for client in (others[0], make(), make(user="somebody@else.example")):
        with pytest.raises(errors.LogonFailed, match="Nobody has logged on"):
            await client.admin.ping()


async def test_a_stored_logon_that_has_ended_too_is_renewed_in_the_same_call(make, oauth, sim):
    idle, busy = make(), make()
    await idle.logon.login(on_url=oauth.visit)
    for client in (busy, idle):
        sim.revoke_tokens()
        await client.admin.ping()
    assert oauth.requests["refresh_token"] == 2


async def test_forgetting_keeps_the_key_that_the_configuration_needs(make, oauth):
    with pytest.raises(errors.ConfigError, match="one line, with `keyring set adt-mcp K`"):
        make(btp_service_key="keyring:K")
    sap = make(btp_service_key=adt_core.store_secret("K", json.dumps(oauth.service_key)))
    assert not await sap.logon.forget(configured=True)
    assert make(btp_service_key="keyring:K").config.url == sap.config.url


async def test_only_a_local_client_opens_the_browser_and_only_once(make, oauth, monkeypatch):
    opens = "import sys, urllib.request as u; print('noise'); u.urlopen(sys.argv[1])"
    monkeypatch.setattr(callback, "_OPEN", opens)
    for attempt in (make().admin.ping, make(caller=None).logon.refresh):
        with pytest.raises(errors.LogonFailed, match="adt-mcp login DEFAULT"):
            await attempt()
    assert not oauth.requests
    local = make(caller=None)
    await asyncio.gather(*(local.admin.ping() for _ in range(5)))
    oauth.revoke()
    oauth.user = None
    failures = await asyncio.gather(*(local.admin.ping() for _ in range(5)), return_exceptions=True)
    assert all("access_denied: The user is not assigned" in str(each) for each in failures)
    assert oauth.requests == {"authorize": 2, "authorization_code": 1, "refresh_token": 1}


async def test_the_callback_takes_only_its_own_state_and_then_closes(make, oauth):
    statuses, backs = [], []

    async def visit(url):
        backs.append(dict(parse_qsl(urlsplit(url).query))["redirect_uri"])
        async with aiohttp.ClientSession() as http:
            for query in ("?code=x&state=ä", "?error=x", ""):
                statuses.append((await http.get(backs[0] + query)).status)  # noqa: PERF401
        statuses.append(await oauth.visit(url))

    await make().logon.login(on_url=visit)
    assert statuses == [400, 400, 400, 200]
    with pytest.raises(ConnectionError):
        await asyncio.open_connection("127.0.0.1", urlsplit(backs[0]).port)


async def test_faults_of_the_flow_are_named(make, oauth, sim, monkeypatch):
    def other_challenge(url):
        return oauth.visit(re.sub("challenge=.", "challenge=~", url))

    with pytest.raises(errors.LogonFailed, match="invalid_grant"):
        await make().logon.login(on_url=other_challenge)
    with pytest.raises(errors.LogonFailed, match="--no-browser"):
        await make(caller=None).admin.ping()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        sap = make(btp_oauth_callback_port=taken.getsockname()[1])
        with pytest.raises(errors.LogonFailed, match=r"(?s)is in use.*SAP_BTP_OAUTH_CALLBACK_PORT"):
            await sap.logon.login(on_url=oauth.visit)
    oauth.user = "NOBODY"
    with pytest.raises(errors.LogonFailed, match="business user"):
        await make().logon.login(on_url=oauth.visit)
    sap, oauth.client_secret = make(), "deleted"
    with pytest.raises(errors.LogonFailed, match=r"service key in .* is not accepted"):
        await sap.logon.refresh()
    monkeypatch.setattr(base, "LOGON_TIMEOUT", 0.01)
    with pytest.raises(errors.LogonFailed, match="not finished within"):
        await make().logon.login(on_url=lambda _: None)


async def test_a_refresh_token_goes_to_no_other_issuer(make, oauth, sim):
    await make().logon.login(on_url=oauth.visit)
    sim.revoke_tokens()
    async with OAuthServer(sim) as other:
        with pytest.raises(errors.LogonFailed):
            await make(btp_service_key=json.dumps(other.service_key)).admin.ping()
        assert not other.requests


async def test_stored_tokens_are_versioned_and_kept_out_of_reports(
    make, oauth, tmp_path, is_private
):
    sap = make()
    await sap.logon.login(on_url=oauth.visit)
    [file] = (tmp_path / "home" / "state" / "secrets").glob("*.json")
    stored = json.loads(json.loads(file.read_text())["value"])
    assert stored["v"] == 1
    text = f"{stored['refresh']} {stored['access']} {oauth.client_secret}"
    assert redact(text, [sap.config]) == "[secret] [secret] [secret]"
    assert is_private(file)


@pytest.mark.parametrize(
    ("key", "variables", "expected"),
    [
        (KEY, {}, ("https://a.example", "100")),
        ({"credentials": KEY}, {}, ("https://a.example", "100")),
        (
            KEY | {"abap": {"url": "https://b.example", "sapClient": 80}},
            {},
            ("https://b.example", "080"),
        ),
        (
            KEY | {"abap": {"sapClient": "080"}},
            {"URL": "https://c.example", "CLIENT": "100"},
            ("https://c.example", "100"),
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", None])
def test_url_and_client_come_from_the_key(
    key, variables, expected, encoding, tmp_path, monkeypatch
):
    text, file = json.dumps(key, indent=1).replace("\n", "\r\n"), tmp_path / "key.json"
    file.write_bytes(text.encode(encoding or "ascii"))
    source = {"BTP_SERVICE_KEY_FILE": str(file)} if encoding else {"BTP_SERVICE_KEY": text}
    for name, value in (source | variables).items():
        monkeypatch.setenv(f"SAP_{name}", value)
    system = load_config().system()
    assert (system.url, system.client, system.logon_method) == (*expected, "btp")
    assert "s3cr3t" not in repr(system)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Getting key k as me...\n" + json.dumps(KEY), "not JSON.* line 1"),
        (json.dumps(KEY["uaa"]), "lacks uaa.url, uaa.clientid, uaa.clientsecret"),
        (json.dumps(KEY).replace("clientsecret", "certificate"), "lacks uaa.key, uaa.certurl"),
        (json.dumps(KEY).replace("https://uaa", "http://uaa"), "not like https"),
        ("[]", "lacks"),
    ],
)
def test_faults_in_a_key_are_named(text, message):
    with pytest.raises(errors.ConfigError, match=message) as caught:
        SystemConfig(btp_service_key=text)
    assert "s3cr3t" not in str(caught.value)


def test_the_recorded_link_for_the_logoff(captures):
    reply = Response(200, {}, (captures / "system" / "http-session.xml").read_bytes())
    assert re.fullmatch(
        r"/sap/bc/adt/core/http/sessions/\w{32}", users.decode_security_session(reply)
    )
