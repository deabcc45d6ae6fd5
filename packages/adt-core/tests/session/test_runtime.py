"""Logon, sessions, retries, media types, TLS and proxies."""

import asyncio
import ssl
from contextlib import asynccontextmanager

import pytest
import trustme
from aiohttp import web

import adt_core
from adt_core import Effect, ObjectRef, Operation, Response, SystemConfig, errors
from adt_core.wire.http import get

ORDER = ("CLAS", "ZCL_ORDER")


def edit(sap, **options):
    return sap.objects.replace_method(
        "ZCL_ORDER", "total", "    result = 42.", overwrite=True, **options
    )


def count(sim, method):
    return sum(request.method == method for request in sim.requests)


async def test_the_password_goes_once_and_every_request_names_client_and_language(connect, sim):
    sap = connect(language="de")
    await asyncio.gather(*(sap.objects.read(*ORDER) for _ in range(10)), edit(sap))
    await sap.close()
    assert sum("authorization" in request.headers for request in sim.requests) == 1
    assert {(r.query["sap-client"], r.query["sap-language"]) for r in sim.requests} == {
        ("100", "DE")
    }
    assert sim.sessions == []


async def test_an_expired_session_is_renewed_once_for_all(sap, sim):
    await sap.objects.read(*ORDER)
    sim.expire_sessions()
    await asyncio.gather(*(sap.search.objects("Z*") for _ in range(10)), edit(sap))
    assert sum("authorization" in request.headers for request in sim.requests) == 2
    assert len(sim.sessions) == 1


async def test_a_corrected_password_is_tried_without_a_restart(connect, sim, monkeypatch):
    monkeypatch.setenv("PW", "wrong")
    sap = connect(password="env:PW")
    for _ in range(3):
        with pytest.raises(errors.LogonFailed, match="env:PW"):
            await sap.objects.read(*ORDER)
    sap.system.retry_logon()
    with pytest.raises(errors.LogonFailed):
        await sap.objects.read(*ORDER)
    monkeypatch.setenv("PW", sim.password)
    assert (await sap.objects.read(*ORDER)).text
    assert sim.failed_logons == 2


async def test_the_token_comes_from_the_full_discovery_where_the_short_one_has_none(sap, sim):
    sim.on("GET", "*/core/discovery").status(200, "", {"Content-Type": "text/html"})
    assert (await edit(sap)).written
    assert sim.requests[1].path == "/sap/bc/adt/discovery"


async def test_only_a_csrf_refusal_is_answered_with_a_new_token(sap, sim):
    sim.on("POST", "*/checkruns").status(403, "failed", {"x-csrf-token": "Required"})
    assert (await sap.objects.check(*ORDER)).ok
    assert len(sim.sessions) == 1
    sim.requests.clear()
    sim.on("POST", "*/checkruns").status(403, "No authorization")
    with pytest.raises(errors.NotAuthorized, match="SU53"):
        await sap.objects.check(*ORDER)
    sent = [request.path.rpartition("/")[2] for request in sim.requests]
    assert (sent.count("checkruns"), "discovery" in sent) == (1, False)


@pytest.mark.parametrize("fault", ["expire_session", "logon_page"])
async def test_a_session_lost_under_the_lock_is_no_success(sap, sim, fault):
    getattr(sim.on("PUT", "*"), fault)()
    with pytest.raises(errors.LockLost):
        await edit(sap)
    assert (count(sim, "PUT"), sim.is_active(*ORDER), sim.locks) == (1, True, [])
    assert (await edit(sap)).written


async def test_a_lock_whose_reply_is_lost_is_freed_by_logging_off(sap, sim):
    sim.on("POST", "*", query={"_action": "LOCK"}).drop(after=True)
    with pytest.raises(errors.NetworkError):
        await edit(sap)
    assert (sim.locks, sim.contexts) == ([], [])
    assert (await edit(sap)).written


async def test_a_failed_unlock_keeps_the_first_error(sap, sim):
    sim.on("PUT", "*").status(400, "The first error")
    sim.on("POST", "*", query={"_action": "UNLOCK"}).status(500)
    with pytest.raises(errors.SapError, match="The first error") as caught:
        await edit(sap)
    assert "SM12" not in str(caught.value)
    assert sim.locks == []


async def test_a_lock_that_cannot_be_released_is_named(sap, sim):
    await sap.objects.read(*ORDER)
    sim.on("PUT", "*").call(lambda: sim.on("*", "*", times=None).status(503)).status(400, "First")
    with pytest.raises(errors.SapError, match=r"(?s)First.*ZCL_ORDER may still be locked.*SM12"):
        await edit(sap)


async def test_after_a_timeout_the_true_state_is_reported(connect, sim):
    sap = connect(timeout=1)
    proceed = asyncio.Event()

    async def until_the_next_read():
        sim.on("GET", "*/source/main").call(proceed.set)
        await asyncio.sleep(1.2)

    sim.on("PUT", "*").call(until_the_next_read)
    result = await edit(sap)
    assert "did not answer within 1 s" in result.notes[0]
    assert (result.written, proceed.is_set(), count(sim, "PUT")) == (True, True, 1)


async def test_reads_are_retried_once(connect, sim):
    sap = connect(cache_ttl=0)
    sim.on("GET", "*/search").drop()
    assert (await sap.search.objects("ZCL_ORDER")).hits
    sim.on("GET", "*/search").status(503, "busy", {"Retry-After": "0"})
    assert (await sap.search.objects("ZCL_ORDER")).hits
    sim.on("GET", "*/search", times=2).status(429, "busy", {"Retry-After": "0"})
    with pytest.raises(errors.SapError, match="Try again later"):
        await sap.search.objects("ZCL_ORDER")


@pytest.mark.parametrize("sim", [{"latency_ms": 10, "batch": False}], indirect=True)
async def test_requests_in_flight_are_capped(connect, sim):
    sap = connect(max_concurrent=3)
    await sap.search.objects("ZCL_ORDER")  # The logon is sent alone.
    sim.on("GET", "*", times=3).call(asyncio.Barrier(3).wait)
    await asyncio.gather(*(sap.objects.read(*ORDER) for _ in range(12)))
    assert sim.peak_in_flight == 3


@pytest.mark.parametrize("status", [404, 405, 403, 200])
async def test_without_the_batch_endpoint_single_requests_give_the_same(sap, sim, status):
    sim.on("POST", "*/batch", times=None).status(status, "")
    result = await edit(sap, activate=True)
    assert (result.is_active, result.check.ok) == (True, True)
    assert sum(request.path.endswith("/batch") for request in sim.requests) == 1


async def test_a_refused_accept_is_negotiated_and_remembered(sap, sim):
    for name in ("ZCL_ORDER", "ZCL_SHOP_PRICING"):
        request = get(
            ObjectRef("CLAS", name).uri, accept="application/vnd.sap.adt.oo.classes.v9+xml"
        )
        assert await sap.run(Operation(request, lambda r: r.status, Effect.READ)) == 200
    assert [r.status for r in sim.requests if "/classes/" in r.path] == [406, 200, 200]


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_an_old_release_gets_its_own_media_type_and_a_clear_423(sap, sim):
    for name in ("ZCL_A", "ZCL_B"):
        await sap.objects.create("CLAS", name)
    assert [r.status for r in sim.requests if r.path.endswith("/oo/classes")] == [415, 200, 200]
    with pytest.raises(errors.LockLost, match="abapfs_extensions"):
        await edit(sap)
    assert count(sim, "PUT") == 1


@asynccontextmanager
async def serving(tls=None):
    """A server that issues a token and finds nothing, and the targets that it was asked for."""
    targets = []

    async def handle(request):
        targets.append(request.raw_path)
        body = '<a:objectReferences xmlns:a="http://www.sap.com/adt/core"/>'
        return web.Response(text=body, headers={"x-csrf-token": "t"})

    runner = web.ServerRunner(web.Server(handle))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    try:
        yield f"127.0.0.1:{runner.addresses[0][1]}", targets
    finally:
        await runner.cleanup()


async def test_a_company_ca(connect, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    async with serving(tls) as (address, _):
        url = f"https://{address}"
        with pytest.raises(errors.Unreachable, match=r"(?s)not trusted.*SAP_CA_FILE"):
            await connect(url=url).search.objects("Z*")
        with pytest.raises(errors.ConfigError, match="no readable PEM"):
            await connect(url=url, ca_file=tmp_path / "none.pem").search.objects("Z*")
        for options in ({"ca_file": tmp_path / "ca.pem"}, {"insecure": True}):
            assert (await connect(url=url, **options).search.objects("Z*")).hits == ()


async def test_proxies(connect, sim, monkeypatch):
    async with serving() as (address, targets):
        monkeypatch.setenv("http_proxy", f"http://{address}")
        url = sim.url.replace("127.0.0.1", "127.0.0.2")  # Only the proxy answers for it.
        assert (await connect(url=url).search.objects("Z*")).hits == ()
        assert targets[0].startswith(f"{url}/sap/bc/adt/")
        targets.clear()
        assert (await connect().search.objects("Z*")).hits  # No secret for localhost gets there.
        with pytest.raises(errors.Unreachable):
            await connect(url=url, proxy="").search.objects("Z*")
        monkeypatch.setenv("no_proxy", "127.0.0.2")
        with pytest.raises(errors.Unreachable):
            await connect(url=url).search.objects("Z*")
        assert targets == []
        assert (await connect(proxy=f"http://{address}").search.objects("Z*")).hits == ()


async def test_without_session_cookies_a_changed_password_costs_three_logons_at_most():
    class Cookieless:
        changed, failures = False, 0

        async def send(self, request):
            await asyncio.sleep(0)
            self.failures += self.changed and "authorization" in request.headers
            return Response(401 if self.changed else 200, {"x-csrf-token": "t"})

        async def close(self):
            pass

    server, probe = Cookieless(), Operation(get("/x"), lambda r: r.status, Effect.READ)
    config = SystemConfig(url="http://sap.invalid", user="ME", password="old")
    async with adt_core.connect(config, transport=server) as sap:
        await sap.run(probe)
        server.changed = True
        outcomes = await asyncio.gather(
            *(sap.run(probe) for _ in range(20)), return_exceptions=True
        )
    assert all(isinstance(outcome, errors.LogonFailed) for outcome in outcomes)
    assert server.failures <= 3


async def test_a_redirect_is_not_blamed_on_the_password(sap, sim):
    sim.on("GET", "*").status(307, "", {"Location": "https://other.invalid/x?y=1"})
    with pytest.raises(errors.Unreachable, match=r"redirects to https://other.invalid/x\."):
        await sap.objects.read(*ORDER)
    assert (await sap.objects.read(*ORDER)).text


async def test_the_logoff_passes_stuck_requests(connect, sim):
    sap, arrived, proceed = connect(max_concurrent=1), asyncio.Event(), asyncio.Event()
    sim.on("PUT", "*").call(arrived.set).call(proceed.wait)
    writing = asyncio.create_task(edit(sap))
    await arrived.wait()
    await sap.close()
    assert (sim.sessions, sim.locks) == ([], [])
    proceed.set()
    with pytest.raises(errors.AdtError):
        await writing


@pytest.mark.parametrize("fault", [("drop",), ("status", 503), ("status", 429)])
async def test_a_failed_logoff_is_tried_again_at_the_end(sap, sim, fault):
    sim.on("POST", "*", query={"_action": "LOCK"}).drop(after=True)
    getattr(sim.on("GET", "*/logoff"), fault[0])(*fault[1:])
    with pytest.raises(errors.NetworkError, match="SM12"):
        await edit(sap)
    await sap.close()
    assert (sim.sessions, sim.locks) == ([], [])


@pytest.mark.parametrize("status", [400, 401, 403])
async def test_the_page_that_7_50_sends_for_a_lock_conflict_is_explained(sap, sim, status):
    page = "<html><title>Logon Error Message</title></html>"
    sim.on("POST", "*", query={"_action": "LOCK"}, times=None).status(status, page)
    with pytest.raises(errors.SapError, match="somebody is editing CLAS ZCL_ORDER"):
        await edit(sap)
    assert sim.failed_logons == 0


async def test_a_change_that_is_answered_with_a_redirect_is_not_sent_again(sap, sim):
    sim.on("POST", "*/programs/programs").status(303, "", {"Location": "/elsewhere"})
    with pytest.raises(errors.OutcomeUnknown):
        await sap.objects.create("PROG", "ZNEW")
    assert sum(request.path.endswith("/programs/programs") for request in sim.requests) == 1
