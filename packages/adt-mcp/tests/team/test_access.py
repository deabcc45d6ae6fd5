import base64
import json
import time

import jwt
import pytest

from adt_mcp._team.settings import Oidc
from adt_mcp._team.web.guard import RateLimit
from adt_mcp._team.web.oidc import BadToken, IssuerUnreachable, Verifier
from adt_testkit.oidc import Issuer

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
ROUTES = ["/mcp", "/health", "/", "/.well-known/oauth-protected-resource", "/nowhere"]


def oidc(issuer, more=""):
    return f'[server]\noidc_issuer = "{issuer.url}"\noidc_audience = "adt-mcp"\n{more}'


async def test_only_a_known_key_gets_in(team, sim):
    async with team() as t:
        for key in (None, "wrong", t.key("anna") + "x", t.key("anna").upper(), "ä" * 20):
            reply = await t.stranger(key).hello()
            assert reply.status == 401
            assert reply.headers["WWW-Authenticate"].startswith("Bearer ")
        assert (await t.stranger("anna").hello()).status == 200
        assert (await t.stranger(**{"X-API-Key": t.key("anna")}).hello()).status == 200
        assert await (await t.http.get(f"{t.url}/health")).json() == {"status": "ok"}
    assert sim.requests == []


async def test_keys_in_a_variable_have_profiles(team, monkeypatch, audit_lines):
    monkeypatch.setenv("ARC1_API_KEYS", " with:colon-0123456789:Viewer ,\r\n")
    async with team(callers=()) as t:
        agent = await t.agent("with:colon-0123456789")
        assert not (await agent.call("SAPActivate", **ORDER)).ok
    assert audit_lines()[0]["caller"].startswith("key:")
    assert "colon" not in json.dumps(audit_lines())


async def test_every_route_checks_host_and_origin(team):
    async with team('[server]\nallowed_origins = ["https://ide.example:443/"]') as t:

        async def status(path, **headers):
            headers["Authorization"] = f"Bearer {t.key('anna')}"
            return (await t.http.post(t.url + path, headers=headers)).status

        for path in ROUTES:
            for host in ("evil.example", "localhost.evil.example", "10.0.0.1", "x@localhost", "["):
                assert await status(path, Host=host) == 421
            for origin in ("https://evil.example", "null", "", "http://127.0.0.1:1"):
                assert await status(path, Origin=origin) == 403
        assert await status("/", Origin="https://ide.example") == 403
        assert (await t.stranger("anna", Origin=t.url).hello()).status == 200
        listed = await t.stranger("anna", Origin="https://ide.example").hello()
        assert listed.headers["Access-Control-Allow-Origin"] == "https://ide.example"
        asking = {"Origin": "https://ide.example", "Access-Control-Request-Method": "POST"}
        assert (await t.http.options(f"{t.url}/mcp", headers=asking)).status == 200


async def test_bad_expired_and_foreign_tokens_get_401(team, issuer):
    claims = {"iss": issuer.url, "aud": "adt-mcp", "sub": "x", "exp": time.time() + 60}
    head, _, signature = issuer.token("x").split(".")
    raised = base64.urlsafe_b64encode(json.dumps(claims | {"scope": "admin"}).encode()).decode()
    async with team(oidc(issuer)) as t, Issuer() as other:
        tokens = {
            "expired": issuer.token("x", lasts=-5),
            "another audience": issuer.token("x", aud="mail"),
            "another issuer": issuer.token("x", iss=other.url),
            "not valid yet": issuer.token("x", nbf=time.time() + 600),
            "no subject": issuer.token(""),
            "key pair": jwt.encode(claims, None, "none"),
            "with a key pair": jwt.encode(claims, "s" * 32, "HS256", {"kid": "key-1"}),
            "valid token": other.token("x", iss=issuer.url),
            "a valid token": f"{head}.{raised.rstrip('=')}.{signature}",
            "nor a valid token": issuer.token("x", exp=None),
            "API key": "a.b.c",
        }
        for cause, token in tokens.items():
            reply = await t.stranger(token).hello()
            assert reply.status == 401, cause
            assert cause in (await reply.json())["error_description"]
        assert (await t.stranger(issuer.token("x", "openid profile")).hello()).status == 403
        assert (await t.stranger(issuer.token("x")).hello()).status == 200
    assert issuer.key_requests == 1


async def test_a_client_is_led_to_the_issuer(team, issuer):
    async with team(oidc(issuer)) as t:
        challenge = (await t.stranger().hello()).headers["WWW-Authenticate"]
        url = challenge.partition('resource_metadata="')[2].rstrip('"')
        described = await (await t.http.get(url)).json()
        assert described["resource"] == f"{t.url}/mcp"
        assert described["authorization_servers"] == [issuer.url]
        issuer.is_down = True
        assert (await t.stranger(issuer.token("x")).hello()).status == 503
        assert (await t.stranger("anna").hello()).status == 200


async def test_each_token_brings_its_own_scopes(team, issuer, audit_lines):
    capped = '[callers.cap]\nsubject = "s2"\nprofile = "viewer-data"'
    async with team(oidc(issuer, capped)) as t:
        agent = await t.agent(issuer.token("s1", scope=None, scp=["write"]))
        assert "SAPWrite" in await agent.tools()
        agent.headers["Authorization"] = f"Bearer {issuer.token('s1', 'read')}"
        assert "SAPWrite" not in await agent.tools()
        assert not (await agent.call("SAPActivate", **ORDER)).ok
        named_like_a_key = await t.agent(issuer.token("anna"))
        assert not (await named_like_a_key.call("SAPActivate", **ORDER)).ok
        limited = await t.agent(issuer.token("s2", "admin"))
        assert {"SAPQuery", "SAPWrite"} & set(await limited.tools()) == {"SAPQuery"}
    assert [line["caller"] for line in audit_lines()] == ["oidc:s1", "oidc:anna"]


@pytest.mark.parametrize("algorithm", ["ES256", "RS256"])
async def test_keys_are_followed_through_a_rotation(algorithm):
    now = [0]
    async with Issuer(algorithm=algorithm) as issuer:
        verifier = Verifier(Oidc(issuer.url + "/", "adt-mcp"), lambda: now[0])
        old = issuer.token("old")
        assert (await verifier.claims(old))["sub"] == "old"
        issuer.rotate()
        now[0] += 6
        assert (await verifier.claims(issuer.token("new")))["sub"] == "new"
        assert (await verifier.claims(old))["sub"] == "old"
        assert issuer.key_requests == 2

        issuer.rotate(keep_old=False)
        now[0] += 601
        for _ in range(5):
            with pytest.raises(BadToken, match="does not list"):
                await verifier.claims(old)
        assert issuer.key_requests == 3

        issuer.is_down = True
        now[0] += 601
        assert (await verifier.claims(issuer.token("kept")))["sub"] == "kept"
        now[0] += 86_400
        with pytest.raises(IssuerUnreachable):
            await verifier.claims(issuer.token("late"))


async def test_the_clock_tolerance_admits_a_token_that_just_expired(issuer):
    verifier = Verifier(Oidc(issuer.url, "adt-mcp", clock_tolerance=60))
    assert (await verifier.claims(issuer.token("x", lasts=-5)))["sub"] == "x"


async def test_limits_of_rate_and_size(team):
    async with team("[server]\nrate_limit = 3\nmax_body = 2000") as t:
        replies = [await t.stranger("anna").hello() for _ in range(4)]
        assert [reply.status for reply in replies] == [200, 200, 200, 429]
        assert 0 < int(replies[-1].headers["Retry-After"]) <= 20
        assert (await t.stranger("ben").hello()).status == 200
        assert (await t.stranger("ben").post("ping", {"x": "x" * 2000}, id=1)).status == 413


def test_a_bucket_refills_evenly():
    now = [0]
    limit = RateLimit(lambda: now[0])
    assert [limit.refusal("a", 2) is None for _ in range(3)] == [True, True, False]
    now[0] = 30
    assert [limit.refusal("a", 2) is None for _ in range(2)] == [True, False]
    now[0] = 9999
    assert [limit.refusal("a", 2) is None for _ in range(3)] == [True, True, False]
