"""A team server on SAP BTP: tokens of XSUAA, and each caller as their own SAP user."""

import asyncio
from argparse import Namespace
from contextlib import asynccontextmanager

import pytest
from mcp.shared.auth import OAuthMetadata

from adt_core import errors
from adt_mcp._commands import doctor
from adt_testkit import Subaccount
from adt_testkit.logon.xsuaa import Xsuaa

pytestmark = pytest.mark.parametrize("sim", [{"tls": True}], indirect=True)
ANNA, BEN = "anna@example.com", "ben@example.com"
ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
SETTINGS = """
[server]
xsuaa_auth = true
[systems.DEV]
btp_destination = "DEV"
pp_enabled = true
allow_writes = true
allowed_packages = ["$TMP", "Z*"]
"""
KEY = '[callers.vic]\napi_key = "env:KEY_vic"\nprofile = "viewer"\n'


@pytest.fixture
async def btp(sim, monkeypatch):
    async with Subaccount(sim) as subaccount:
        monkeypatch.setenv("VCAP_SERVICES", subaccount.vcap_services)
        subaccount.add_person(ANNA, "ANNA")
        subaccount.add_person(BEN, "BEN")
        subaccount.add_destination("DEV")
        yield subaccount


@pytest.fixture
def server(team, btp):
    @asynccontextmanager
    async def start(more=""):
        async with team(start=False) as made:
            made.write = lambda more: made.file.write_text(SETTINGS + more)
            yield await made.start(more)

    return start


async def test_two_callers_share_nothing(server, btp, sim, audit_lines, tmp_path):
    tokens = [btp.xsuaa.token(name, "write") for name in (ANNA, BEN)]
    async with server() as team:
        anna, ben = [await team.agent(token) for token in tokens]
        reads = [agent.call("SAPRead", **ORDER) for agent in (anna, ben) * 3]
        assert all(answer.ok for answer in await asyncio.gather(*reads))
        edit = {"action": "edit_method", "method": "total", "source": "    result = 42."}
        assert (await anna.call("SAPWrite", **ORDER, **edit)).ok
        histories = [await agent.call("SAPWrite", action="history") for agent in (anna, ben)]
        assert ["ZCL_ORDER" in answer.text for answer in histories] == [True, False]
        users = {session.id: session.user for session in sim.sessions}
        assert sorted(users.values()) == ["ANNA", "BEN"]
        for request in sim.requests:
            session = request.cookie("SAP_SESSIONID_DEV_100")
            assert users.get(session, request.certificate) == request.certificate
    assert sim.sessions == []
    written = {(line["caller"], line["sapUser"]) for line in audit_lines()}
    assert written == {(f"oidc:sap.default/{ANNA}", "ANNA")}
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    for secret in (*tokens, *btp.xsuaa.secrets.values()):
        assert secret[-20:].encode() not in stored


async def test_a_key_or_a_programs_token_needs_a_logon_of_its_own(server, btp, sim):
    btp.add_destination("ROBOT", "BasicAuthentication")
    async with server(KEY) as team:
        assert (await (await team.agent(btp.xsuaa.token(ANNA))).call("SAPRead", **ORDER)).ok
        sent = len(sim.requests)
        for key in ("vic", btp.xsuaa.token(None, user_name=ANNA, origin="sap.default")):
            answer = await (await team.agent(key)).call("SAPRead", **ORDER)
            assert (answer.ok, "No other user is tried" in answer.text) == (False, True)
        assert len(sim.requests) == sent
        team.write(f'{KEY}[callers.vic.systems.DEV]\nbtp_destination = "ROBOT"')
        await team.hub.reload()
        assert (await (await team.agent("vic")).call("SAPRead", **ORDER)).ok
        assert sorted(session.user for session in sim.sessions) == ["ANNA", "DEVELOPER"]
        team.write(f'{KEY}subject = "sap.default/{ANNA}"')
        with pytest.raises(errors.ConfigError, match="key would work on SAP with that person's"):
            await team.hub.reload()


async def test_a_table_that_gets_another_subject_keeps_nothing_of_the_first(server, btp, sim):
    async with server() as team:
        for mail, lasts in ((ANNA, 900), (BEN, 60)):
            team.write(f'[callers.lead]\nsubject = "sap.default/{mail}"')
            await team.hub.reload()
            agent, sent = await team.agent(btp.xsuaa.token(mail, lasts=lasts)), len(sim.requests)
            assert (await agent.call("SAPRead", **ORDER)).ok
        reads = [request for request in sim.requests[sent:] if "logoff" not in request.path]
        assert {request.certificate for request in reads} == {"BEN"}


async def test_only_this_apps_tokens_and_scopes_count(server, btp):
    token, app = btp.xsuaa.token, btp.xsuaa.app_name
    async with server() as team, Xsuaa() as other:
        for given, status in [
            (token(ANNA, aud=None, cid="sb-other"), 200),
            (token(ANNA, aud=["other"]), 200),
            (token(ANNA, aud=[f"{app}0"], cid="sb-other"), 401),
            (token(ANNA, zid="another-tenant"), 401),
            (token(ANNA, lasts=-5), 401),
            (token(ANNA, origin=None), 401),
            (other.token(ANNA, zid=btp.xsuaa.zone), 401),
            (token(ANNA, scope=["admin", "other!t1.admin", f"{app}0.admin"]), 403),
        ]:
            assert (await team.stranger(given).hello()).status == status
        await (await team.agent(token(ANNA, origin="guests"))).tools()
        assert f"oidc:guests/{ANNA}" in team.hub.recent_callers


async def test_the_metadata_leads_a_client_to_xsuaa(server, btp):
    async with server() as team:
        known = f"{team.url}/.well-known/oauth-"
        resource = await (await team.http.get(f"{known}protected-resource/mcp")).json()
        described = await (await team.http.get(f"{known}authorization-server")).json()
    assert (resource["authorization_servers"], "scopes_supported" in resource) == (
        [team.url],
        False,
    )
    assert str(OAuthMetadata(**described).token_endpoint) == f"{btp.xsuaa.url}/oauth/token"


async def test_the_doctor_tests_the_way_without_a_caller(btp, sim, tmp_path, capsys):
    async def examine(settings=SETTINGS):
        (file := tmp_path / "team.toml").write_text(settings)
        code = await doctor.run(Namespace(config=file, demo=False, setup_lint=False))
        return bool(code), capsys.readouterr().out

    failed, said = await examine()
    assert (failed, "through the Cloud Connector, with" in said, sim.sessions) == (False, True, [])
    failed, said = await examine(SETTINGS.replace("xsuaa_auth = true", ""))
    assert (failed, "SAP_XSUAA_AUTH" in said) == (True, True)
    btp.connector.is_connected, btp.xsuaa.zone = False, "deleted"
    failed, said = await examine()
    assert (failed, "No Cloud Connector" in said, "lists no keys" in said) == (True, True, True)
