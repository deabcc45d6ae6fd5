"""A gateway may differ from SAP."""

import asyncio

import pytest

from adt_core import Effect, Operation, Response, errors
from adt_core._session import password_guard
from adt_core._session.cookies import cookies_of
from adt_core.wire import faults
from adt_core.wire.http import get, post

ORDER = ("CLAS", "ZCL_ORDER")


async def edit(sap, value=42):
    await sap.objects.read(*ORDER)
    return await sap.objects.replace_method(
        "ZCL_ORDER", "total", f"result = {value}.", activate=True, overwrite=True
    )


def status_of(request, effect=Effect.READ):
    return Operation(request, lambda reply: reply.status, effect, packageless=True)


@pytest.mark.parametrize(
    "gateway",
    [
        "needs-password",
        "needs-password logon-page-200",
        "keeps-cookies",
        "keeps-context",
        "adds-cookies",
        "redirects",
        "needs-password adds-cookies redirects",
    ],
)
async def test_the_edit_loop_works_and_leaves_nothing(connect, sim, gateway):
    sim.set_gateway(*gateway.split())
    for first in (1, 3):  # The second client meets what the gateway has kept of the first.
        sap = connect()
        await asyncio.gather(*(sap.objects.read(*ORDER) for _ in range(5)))
        for value in (first, first + 1):
            assert (await edit(sap, value)).is_active
            assert f"result = {value}." in sim.source(*ORDER, "active")
        await sap.close()
        assert (sim.locks, sim.contexts, sim.sessions, sim.failed_logons) == ([], [], [], 0)
    assert sum(request.method == "PUT" for request in sim.requests) == 4


async def test_a_resource_that_asks_for_a_logon_does_not_get_the_password(sap, sim):
    sim.on("GET", "*/source/main", times=None).status(401)
    with pytest.raises(errors.LogonFailed):
        await sap.objects.read(*ORDER)
    assert {r.path for r in sim.requests if "authorization" in r.headers} == {
        "/sap/bc/adt/core/discovery"
    }


async def test_behind_a_gateway_a_changed_password_does_not_lock_the_user(sap, sim):
    sim.set_gateway("needs-password")
    await sap.objects.read(*ORDER)
    sim.set_password(sim.user, "Another")
    reads = (sap.objects.read(*ORDER) for _ in range(10))
    outcomes = await asyncio.gather(*reads, return_exceptions=True)
    await sap.close()
    assert all(isinstance(outcome, errors.LogonFailed) for outcome in outcomes)
    assert sim.failed_logons == 2


async def test_behind_a_gateway_an_expired_session_does_not_use_up_the_logon(sap, sim):
    sim.set_gateway("needs-password")
    await sap.objects.read(*ORDER)
    sim.on("GET", "*/source/main", times=1).status(401)
    sim.expire_sessions()
    sources = await asyncio.gather(*(sap.objects.read(*ORDER) for _ in range(10)))
    assert all(source.text for source in sources)


@pytest.mark.parametrize("status", [200, 403, 500])
async def test_a_page_that_says_the_logon_failed_counts_as_one(connect, sim, status):
    sim.set_gateway(f"logon-page-{status}")
    sap = connect(password="wrong")
    for _ in range(6):
        with pytest.raises(errors.LogonFailed, match="not sent again"):
            await sap.objects.read(*ORDER)
    assert sim.failed_logons == 1


@pytest.mark.parametrize(("headers", "sent"), [({"sap-system": "DEV"}, 1), ({}, 3)])
async def test_a_page_in_any_language_counts_if_it_comes_from_sap(sap, sim, headers, sent):
    sim.on("GET", "*", times=None).status(200, "<html><title>ログオン失敗</title>", headers)
    for _ in range(3):
        with pytest.raises(errors.LogonFailed):
            await sap.objects.read(*ORDER)
    assert len(sim.requests) == sent


def test_a_dump_about_another_logon_is_no_failed_logon(captures):
    page = (captures / "errors/short-dump-500.html").read_bytes()
    assert not faults.wants_logon(Response(500, {}, page.replace(b"Division", b"Logon failed")))


async def test_without_any_cookie_reads_work_and_a_change_names_the_cause(sap, sim):
    sim.set_gateway("drops-cookies")
    assert (await sap.objects.read(*ORDER)).text
    with pytest.raises(errors.LogonFailed, match="cookies"):
        await edit(sap)
    assert (sim.locks, sim.is_active(*ORDER)) == ([], True)


async def test_a_dropped_context_cookie_strands_no_lock(sap, sim):
    sim.set_gateway("drops-context")
    with pytest.raises(errors.LockLost, match="sap-contextid"):
        await edit(sap)
    assert (sim.locks, sim.contexts, sim.is_active(*ORDER)) == ([], [], True)


async def test_a_read_follows_a_redirect_and_a_change_does_not(sap, sim):
    target = {"Location": f"{sim.url}/sap/bc/adt/oo/classes/zcl_order"}
    sim.on("*", "/old", times=None).status(307, "", target)
    assert await sap.run(status_of(get("/old"))) == 200
    assert sim.requests[-1].query["sap-client"] == "100"
    sim.requests.clear()
    for op in (status_of(post("/old"), Effect.WRITE), status_of(post("/old"))):
        with pytest.raises(errors.SapError, match="redirects to"):
            await sap.run(op)
    assert not any("zcl_order" in request.path for request in sim.requests)
    assert [request.path for request in sim.requests].count("/old") == 3


@pytest.mark.parametrize(
    "target",
    ["https://127.0.0.1:{port}/x", "http://127.0.0.1:1/x", "//localhost:{port}/x", "http://[", ""],
)
async def test_credentials_follow_no_redirect_to_another_origin(sap, sim, target):
    location = target.format(port=sim.url.rpartition(":")[2])
    sim.on("GET", "*").status(302, "", {"Location": location})
    with pytest.raises(errors.AdtError):
        await sap.objects.read(*ORDER)
    assert len(sim.requests) == 1


async def test_a_redirect_in_circles_ends(sap, sim):
    sim.on("GET", "*", times=None).status(302, "", {"Location": "/again"})
    with pytest.raises(errors.Unreachable, match="redirects to /again"):
        await sap.objects.read(*ORDER)
    assert len(sim.requests) == 2


async def test_a_proxy_needs_no_scheme(connect, sim, monkeypatch):
    address = sim.url.removeprefix("http://")
    sim.on("GET", "http://127.0.0.2:1/*", times=None).status(502, "Reached the proxy")
    monkeypatch.setenv("HTTP_PROXY", address)
    for options in ({}, {"proxy": address}):
        with pytest.raises(errors.SapError, match="Reached the proxy"):
            await connect(url="http://127.0.0.2:1", **options).objects.read(*ORDER)


async def test_with_a_mail_address_as_logon_the_own_draft_is_ones_own(connect, sim):
    sim.add_alias("dev@example.com")
    sap = connect(user="dev@example.com")
    await sap.objects.read(*ORDER)
    for value in (1, 2):
        result = await sap.objects.replace_method(
            "ZCL_ORDER", "total", f"result = {value}.", overwrite=True
        )
    assert (result.notes, sap.logon.status().user) == ((), sim.user)
    assert sum(request.path.endswith("/systeminformation") for request in sim.requests) == 1


async def test_a_right_password_that_an_old_session_turns_away_is_not_blocked(sap, sim, connect):
    sim.set_gateway("needs-password")
    await sap.objects.read(*ORDER)
    sim.on("POST", "*/checkruns").status(401)
    assert (await sap.objects.check(*ORDER)).ok
    sim.on("GET", "*/search", times=2).status(401)
    with pytest.raises(errors.LogonFailed):
        await sap.search.objects("Z*")
    assert (await connect().search.objects("Z*")).hits


async def test_sap_marks_its_logon_page_with_a_header(sap, sim):
    await sap.objects.read(*ORDER)
    sim.on("PUT", "*").status(200, "", {"sap-err-id": "ICFLOGONREQUIRED"})
    with pytest.raises(errors.LockLost):
        await edit(sap)


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_a_cloud_system_is_asked_for_a_session_whose_logoff_frees_locks(connect, sim):
    sap = connect(password="", bearer_token=sim.issue_token())
    sim.on("POST", "*", query={"_action": "LOCK"}).drop(after=True)
    with pytest.raises(errors.NetworkError):
        await edit(sap)
    await sap.close()
    assert (sim.locks, sim.sessions) == ([], [])


async def test_a_lost_database_connection_gets_a_new_session(sap, sim):
    await sap.objects.read(*ORDER)
    [old] = sim.sessions
    sim.on("GET", "*/search").status(500, "Database connection is not open")
    assert (await sap.search.objects("Z*")).hits
    assert [session.id == old.id for session in sim.sessions] == [False]


@pytest.mark.parametrize(
    ("attributes", "value"),
    [
        ("Max-Age=0", ""),
        ("expires=Tue, 01-Jan-1980 00:00:01 GMT", ""),
        ("Expires=Thu, 01 Jan 1970 00:00:00 GMT; Max-Age=60", "x"),
        ("expires=Fri, 31 Dec 9999 23:59:59 GMT", "x"),
        ("expires=never", "x"),
    ],
)
def test_a_cookie_is_deleted_by_its_age(attributes, value):
    assert cookies_of(Response(200, cookies=(f"a=x; {attributes}",))) == {"a": value}


async def test_long_requests_with_the_password_hold_up_no_others(sap, sim, monkeypatch):
    monkeypatch.setattr(password_guard, "_REJECTED_WITHIN", 0.05)
    sim.set_gateway("needs-password")
    await sap.objects.read(*ORDER)
    third = asyncio.Event()
    sim.on("GET", "*/search", times=2).call(third.wait)
    sim.on("GET", "*/search").call(third.set)
    assert len(await asyncio.gather(*(sap.search.objects(f"Z{x}*") for x in "ABC"))) == 3
