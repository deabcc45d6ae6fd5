"""Destinations of SAP BTP, principal propagation, and the Cloud Connector's refusals."""

import json
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

import adt_core
from adt_core import Policy, Pool, SystemConfig, errors, load_config
from adt_core._session import renewal
from adt_core.config import Principal, with_logon
from adt_core.config.environment import without_secrets
from adt_core.wire.http import get
from adt_core.wire.operation import Effect, Operation
from adt_testkit import Cassette, CassetteError, Subaccount

ORDER = ("CLAS", "ZCL_ORDER")
TLS = pytest.mark.parametrize("sim", [{"tls": True}], indirect=True)


@pytest.fixture
async def btp(sim, monkeypatch):
    monkeypatch.setattr(renewal, "_PAUSE", 0)
    async with Subaccount(sim) as subaccount:
        monkeypatch.setenv("VCAP_SERVICES", subaccount.vcap_services)
        subaccount.add_person("anna@example.com", "ANNA")
        subaccount.add_person("ben@example.com", "BEN")
        subaccount.add_destination("DEV")
        yield subaccount


@pytest.fixture
async def make(btp, sim):
    pool = Pool()
    async with AsyncExitStack() as stack:

        def make(name="anna", **options):
            token = btp.xsuaa.token(f"{name}@example.com")
            own = {"pp_enabled": True, "principal": Principal(name, token)} if name else {}
            settings = {"btp_destination": "DEV", "ca_file": sim.ca_file} | own | options
            client = adt_core.connect(
                SystemConfig(policy=Policy.permissive(), **settings), pool=pool
            )
            stack.push_async_callback(client.close)
            return client

        yield make


def edit(sap):
    return sap.objects.replace_method("ZCL_ORDER", "total", "    result = 42.", overwrite=True)


@TLS
@pytest.mark.parametrize("kind", ["PrincipalPropagation", "OAuth2UserTokenExchange"])
async def test_each_person_is_their_own_sap_user(btp, make, sim, kind, audit_lines):
    btp.connector.location = "BERLIN"
    btp.add_destination("DEV", kind, CloudConnectorLocationId="BERLIN")
    anna, ben = make("anna"), make("ben")
    await edit(anna)
    await ben.objects.read(*ORDER)
    assert sorted(session.user for session in sim.sessions) == ["ANNA", "BEN"]
    assert [len(await sap.changes.history()) for sap in (anna, ben)] == [1, 0]
    assert {line["sapUser"] for line in audit_lines()} == {"ANNA"}
    await anna.close()
    await ben.close()
    assert (sim.sessions, sim.locks) == ([], [])
    assert not any(anna.config.principal.token in str(r.headers) for r in sim.requests)


@TLS
async def test_nobody_falls_back_to_a_technical_user(btp, make, sim):
    btp.add_destination("BASIC", "BasicAuthentication")
    btp.add_destination("CLIENT", "OAuth2ClientCredentials")
    btp.add_destination("FIXED", "OAuth2SAMLBearerAssertion", SystemUser="DEVELOPER")
    btp.add_destination("FAR", "OAuth2UserTokenExchange", tokenServiceURL="https://other.invalid")
    expired = Principal("anna", btp.xsuaa.token("anna@example.com", lasts=-1))
    for options, message in [
        ({"btp_destination": "BASIC"}, "has BasicAuthentication, so callers would not work as"),
        ({"btp_destination": "CLIENT"}, "has OAuth2ClientCredentials, so"),
        ({"btp_destination": "FIXED"}, "has a SystemUser, so"),
        ({"btp_destination": "FAR"}, r"no token for you: .* \*\*\*.*another subaccount"),
        ({"principal": None}, "no person's token.*No other user is tried"),
        ({"principal": expired}, "has expired"),
    ]:
        with pytest.raises(errors.AdtError, match=f"(?s){message}"):
            await make(**options).admin.ping()
    assert sim.requests == []
    with pytest.raises(errors.LogonFailed, match=r"(?s)rejected your identity.*CERTRULE"):
        await make("stranger").admin.ping()
    assert (sim.sessions, [r for r in sim.requests if "authorization" in r.headers]) == ([], [])


@TLS
@pytest.mark.parametrize(
    ("name", "former", "message"),
    [
        (None, "BasicAuthentication", "no person's token"),
        ("anna", "PrincipalPropagation", "has changed its .* kind of logon"),
    ],
)
async def test_a_changed_destination_is_not_sent_the_former_logon(
    btp, make, sim, name, former, message
):
    btp.add_destination("DEV", former)
    await make(name).admin.ping()
    btp.add_destination("DEV", "OAuth2UserTokenExchange")
    sim.requests.clear()
    with pytest.raises(errors.AdtError, match=message):
        await make(name, pp_enabled=True).admin.ping()
    assert sim.requests == []


@TLS
async def test_a_new_token_keeps_the_session_and_an_expired_one_leaves_no_lock(btp, make, sim):
    sap = make()
    principal = sap.config.principal
    await sap.objects.lock(await sap.objects.resolve(*ORDER))
    await sap.admin.ping()
    sessions = sim.sessions
    newer = btp.xsuaa.token("anna@example.com", lasts=900)
    for token in (newer, btp.xsuaa.token("anna@example.com", lasts=60)):
        principal.present(token)
    await sap.admin.ping()
    assert (principal.token, sim.sessions, len(sim.locks)) == (newer, sessions, 1)
    principal.token, sent = btp.xsuaa.token("anna@example.com", lasts=-1), len(sim.requests)
    with pytest.raises(errors.LogonFailed, match="has expired"):
        await sap.admin.ping()
    await sap.close()
    assert (sim.sessions, sim.locks) == ([], [])
    assert {request.path for request in sim.requests[sent:]} == {"/sap/public/bc/icf/logoff"}


@TLS
async def test_a_request_cannot_name_another_person_or_connector(btp, make, sim):
    btp.add_destination("DEV", "BasicAuthentication")
    headers = {
        "SAP-Connectivity-Authentication": f"Bearer {btp.xsuaa.token('ben@example.com')}",
        "SAP-Connectivity-SCC-Location_ID": "ELSEWHERE",
    }
    request = get("/sap/bc/adt/core/discovery").with_headers(headers)
    assert await make(None).run(Operation(request, lambda reply: reply.status, Effect.READ)) == 200
    assert {request.certificate for request in sim.requests} == {""}


@TLS
async def test_the_apps_own_tokens_are_kept_and_renewed_when_refused(btp, make):
    sap = make()
    await sap.admin.ping()
    await edit(sap)
    assert btp.xsuaa.requests == {"destination": 1, "connectivity": 1}
    btp.xsuaa.revoke()
    await sap.logon.refresh()
    assert btp.xsuaa.requests == {"destination": 2, "connectivity": 2}


@TLS
async def test_a_technical_users_wrong_password_is_sent_once(btp, make, sim):
    btp.add_destination("DEV", "BasicAuthentication", Password="wrong")
    sap = make(None)
    for _ in range(3):
        with pytest.raises(errors.LogonFailed, match="password of the destination DEV"):
            await sap.admin.ping()
    assert len(sim.requests) == 1
    assert await make(None).logon.forget()
    btp.add_destination("DEV", "BasicAuthentication")
    await sap.admin.ping()
    assert sap.logon.status().user == "DEVELOPER"


@TLS
async def test_faults_on_the_way_are_named_and_need_no_restart(btp, make):
    sap = make()
    for properties, message in [
        ({"URL": "https://dev.virtual.invalid"}, "must be like http://virtual-host"),
        ({"URL": "http://u:secret@dev.virtual.invalid"}, "URL with a user"),
        ({"ProxyType": "Internet"}, "needs ProxyType OnPremise"),
        ({"sap-client": "200"}, "for client 200, not 100.*SAP_CLIENT"),
        ({"URL": "http://other.invalid:80"}, "no mapping for http://other.invalid"),
        ({"CloudConnectorLocationId": "X"}, "No Cloud Connector with the location id X"),
    ]:
        btp.add_destination("DEV", **properties)
        for call in (sap.logon.check_route, sap.admin.ping):
            with pytest.raises(errors.AdtError, match=f"(?s){message}"):
                await call()
    btp.add_destination("DEV")
    btp.connector.resources.pop()
    with pytest.raises(errors.NotAuthorized, match="does not expose /sap/public/bc/icf/logoff"):
        await sap.logon.check_route()
    btp.connector.resources.append("/sap/public")
    await sap.admin.ping()
    assert "through the Cloud Connector, with PrincipalProp" in await sap.logon.check_route()
    btp.add_destination("DEV", URL="http://other.invalid:80")
    with pytest.raises(errors.ConfigError, match="has changed its address"):
        await sap.logon.refresh()


@TLS
async def test_faults_of_settings_and_bindings_are_named(btp, make, monkeypatch):
    for name, options, message in [
        ("anna", {"btp_destination": "dev"}, "does not exist.*letter case"),
        ("anna", {"url": "http://qas.invalid"}, "not to http://qas.invalid"),
        (None, {}, "has PrincipalPropagation.*SAP_PP_ENABLED"),
    ]:
        with pytest.raises(errors.ConfigError, match=f"(?s){message}"):
            await make(name, **options).logon.check_route()
    good = json.loads(btp.vcap_services)
    secret = btp.xsuaa.secrets["destination"]
    for text, message in [
        ("", "no binding of the service destination.*cf bind-service"),
        (btp.vcap_services[:-9], "not JSON"),
        (json.dumps(good | {"connectivity": []}), "no binding of the service connectivity"),
        (json.dumps(good | {"destination": good["destination"] * 2}), "several bindings"),
        (btp.vcap_services.replace('"uri"', '"x"'), "destination in VCAP_SERVICES lacks uri"),
        (btp.vcap_services.replace(secret, f"{secret}x"), "Bad credentials.*is not accepted"),
    ]:
        monkeypatch.setenv("VCAP_SERVICES", text)
        with pytest.raises(errors.AdtError, match=f"(?s){message}") as raised:
            await make().logon.check_route()
        assert secret not in str(raised.value)
    assert "VCAP_SERVICES" not in without_secrets()


def test_arc1s_variables_choose_the_destination(monkeypatch, tmp_path):
    monkeypatch.setenv("SAP_BTP_PP_DESTINATION", "PERSONAL")
    with pytest.raises(errors.ConfigError, match="needs SAP_PP_ENABLED"):
        load_config()
    monkeypatch.setenv("SAP_BTP_DESTINATION", "TECHNICAL")
    monkeypatch.setenv("SAP_PP_ENABLED", "true")
    monkeypatch.setenv("SAP_PP_STRICT", "false")
    config = load_config()
    assert (config.system().url, config.system().pp_enabled) == ("destination://PERSONAL", True)
    assert [warning.split()[0] for warning in config.warnings] == ["SAP_PP_STRICT"]
    (file := tmp_path / "c.toml").write_text('[systems.DEV]\nbtp_destination = "TECHNICAL"')
    with pytest.raises(errors.ConfigError, match="DEV would log all callers on as one user"):
        load_config(file)


def test_settings_that_cannot_work_are_refused(tmp_path):
    for settings, message in [
        ({"url": "https://a.invalid", "bearer_token": "x", "pp_enabled": True}, "needs btp_dest"),
        ({"btp_destination": "A", "user": "U", "password": "x"}, "different ways to log on"),
        ({"btp_destination": "A", "pp_enabled": True, "user": "U"}, "user must not be set"),
        ({"btp_destination": "A", "principal": Principal("anna")}, "principal needs pp_enabled"),
        ({"btp_destination": ".."}, "must be a name"),
    ]:
        with pytest.raises(errors.ConfigError, match=message):
            SystemConfig(**settings)
    system = SystemConfig(btp_destination="A", pp_enabled=True)
    with pytest.raises(errors.ConfigError, match="only btp_destination can log on"):
        with_logon(system, {"user": "U", "password": "env:X"}, "callers.ci.", Path())
    with pytest.raises(CassetteError, match="cannot be recorded"):
        Cassette(tmp_path / "tape.json").transport(system)
