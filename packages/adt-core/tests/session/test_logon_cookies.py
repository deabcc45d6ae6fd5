"""A borrowed session: its cookies as people save them, and no lock left without a logoff."""

import asyncio
import time
from contextlib import suppress

import pytest

from adt_core import errors
from adt_core._session.cookies import parse_file, parse_header
from adt_testkit import SsoPage

ORDER = ("CLAS", "ZCL_ORDER")
LOCK = {"_action": "LOCK"}
URL = "https://dev.corp.example:44300"
FILE = """# Netscape HTTP Cookie File
#HttpOnly_dev.corp.example\tFALSE\t/\tTRUE\t0\tSAP_SESSIONID_DEV_100\tab%2f=
.corp.example\tTRUE\t/sap\tTRUE\t4102444800\tMYSAPSSO2\tticket
dev.corp.example\tFALSE\t/sap/bc/adt\tFALSE\t0\tsap-contextid\ttheirs
dev.corp.example\tFALSE\t/other\tFALSE\t0\tpath\tx
dev.corp.example\tFALSE\t/\tFALSE\t1000\told\tx
dev.corp.example\tFALSE\t/\tFALSE\t0\tempty\t
corp.example\tFALSE\t/\tFALSE\t0\tparent\tx
.orp.example\tTRUE\t/\tFALSE\t0\tsuffix\tx
bank.example\tFALSE\t/\tTRUE\t0\tSAP_SESSIONID_DEV_100\tforeign ä
"""
OURS = {"SAP_SESSIONID_DEV_100": "ab%2f=", "MYSAPSSO2": "ticket"}


@pytest.fixture
def jar(sim, tmp_path):
    return sim.cookie_file(tmp_path / "cookies.txt")


@pytest.fixture
async def sap(connect, sim, jar):
    client = connect(user="", password="", cookie_file=jar)
    yield client
    await client.close()
    assert not any("logoff" in r.path or "authorization" in r.headers for r in sim.requests)


def edit(sap):
    return sap.objects.replace_method("ZCL_ORDER", "total", "    result = 42.", overwrite=True)


@pytest.mark.parametrize(
    "saved",
    [
        FILE,
        FILE.replace("\n", "\r\n\r\n"),
        FILE.replace("\t", "    "),
        FILE.replace("TRUE", "true")
        .replace("dev.corp", "DEV.Corp")
        .replace("HttpOnly", "httponly"),
        FILE.partition("\n")[2].rstrip(),
        FILE.replace("\t0\t", "\t\t"),
        FILE.replace("\t0\t", "\t-1\t").replace("4102444800", "4102444800.25"),
        FILE.replace("dev.corp.example", "dev.corp.example:44300"),
        "SAP_SESSIONID_DEV_100=ab%2f=\nMYSAPSSO2 = ticket\n",
        "Cookie: SAP_SESSIONID_DEV_100=ab%2f=; MYSAPSSO2=ticket; sap-contextid=theirs;",
    ],
)
def test_only_the_systems_own_live_cookies_are_taken(saved):
    assert parse_file(saved, URL, "f") == OURS


@pytest.mark.parametrize(
    ("text", "url", "message"),
    [
        (FILE, "https://10.0.0.1", "no cookie for 10.0.0.1 .*for .corp.example, bank.example, dev"),
        (FILE, "http://dev.corp.example", "HTTPS only"),
        (FILE.replace("\t0\t", "\t9\t").replace("4102444800", "9"), URL, "have expired"),
        ('[{"name": "a"}]', URL, "Line 1 of f looks like JSON"),
        (FILE + "dev.corp.example\t/\ts3cr3t=\n", URL, "Line 11 of f is not a cookie"),
        (FILE.replace("4102444800", "4 102 444 800"), URL, "Line 3 of f is not a cookie"),
        (FILE.replace("ticket", "s3cr3t…"), URL, "line 3 of f is damaged"),
        ("", URL, "no cookie for"),
    ],
)
def test_faults_in_a_cookie_file_are_named(text, url, message):
    with pytest.raises(errors.ConfigError, match=message) as caught:
        parse_file(text, url, "f")
    assert "s3cr3t" not in str(caught.value)


def test_a_cookie_header_as_people_copy_it():
    assert parse_header("'cookie: a=1=; b=\"2\";a=3'\n", "h") == {"a": "1=", "b": '"2"'}
    for text in ("s3cr3t", "a=s3…cr3t"):
        with pytest.raises(errors.ConfigError, match="Cookie 1 in h is not like name=value"):
            parse_header(text, "h")


async def test_the_lenders_session_survives_writes_scans_and_the_debugger(sap, sim, jar):
    jar.write_bytes(b"\xef\xbb\xbf" + jar.read_bytes() + b"x\tFALSE\t/\tFALSE\t0\tn\t\xe4\n")
    [lent] = sim.sessions
    await edit(sap)
    assert (await sap.search.text("METHOD total", package="$TMP")).hits
    await sap.debugger.set_breakpoint("CLAS", "ZDEMO_RUN", line=17)
    await sap.debugger.run_class("ZDEMO_RUN")
    assert sim.stopped_programs
    await sap.objects.lock(*ORDER)
    assert sap.logon.status().borrowed
    await sap.close()
    assert sim.sessions == [lent]
    assert sim.locks + sim.contexts + sim.stopped_programs + sim.breakpoints + sim.listeners == []


async def test_a_cookie_string_logs_on(connect, sim):
    header = "; ".join(map("=".join, sim.browser_cookies().items()))
    assert (
        await connect(user="", password="", cookie_string=header).logon.login()
    ).user == sim.user


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("index", range(5))
async def test_no_lost_reply_strands_a_lock(sap, sim, index, after):
    await sap.objects.lock("PROG", "ZORDER_REPORT")
    seen = []

    def strike():
        seen.extend(filter(None, [sim.requests[-1].headers.get("x-sap-adt-sessiontype")]))
        if len(seen) == index:
            seen.append("struck")
            sim.on("*", "*").drop(after=after)

    sim.on("*", "*", times=None).call(strike)
    with suppress(errors.AdtError):
        await edit(sap)
    assert "struck" in seen
    assert [lock.name for lock in sim.locks] == ["ZORDER_REPORT"]


async def test_a_context_that_could_not_be_ended_is_ended_before_the_next_lock(sap, sim):
    await sap.objects.lock("PROG", "ZORDER_REPORT")
    lost = sim.on("POST", "*", query=LOCK).drop(after=True)
    lost.call(lambda: sim.on("GET", "*/core/discovery", times=2).drop())
    with pytest.raises(errors.NetworkError):
        await edit(sap)
    assert len(sim.locks) == 2
    await edit(sap)
    assert [lock.name for lock in sim.locks] == ["ZORDER_REPORT"]


@pytest.mark.parametrize("stuck", [("POST", LOCK), ("PUT", None)])
async def test_closing_under_a_running_request_frees_the_lock(sap, sim, stuck):
    arrived = asyncio.Event()
    sim.on(stuck[0], "*", query=stuck[1]).call(arrived.set).delay(0.1)
    writing = asyncio.create_task(edit(sap))
    await arrived.wait()
    await sap.close()
    assert (sim.locks, sim.contexts, len(sim.sessions)) == ([], [], 1)
    await asyncio.gather(writing, return_exceptions=True)


async def test_a_stale_token_at_the_lock_is_fetched_again(sap, sim):
    sim.on("POST", "*", query=LOCK).status(403, "", {"x-csrf-token": "Required"})
    await edit(sap)
    assert (sim.locks, sim.contexts) == ([], [])


async def test_a_changed_file_is_picked_up_and_a_broken_one_does_no_harm(sap, sim, jar):
    await sap.objects.lock(*ORDER)
    jar.write_text("half a li")
    await sap.admin.ping()
    sim.set_password("ANNA", "x")
    sim.cookie_file(jar, "ANNA")
    assert (await sap.system.info()).identity.user == sap.logon.status().user == "ANNA"
    await sap.objects.unlock(*ORDER)
    assert (sim.locks, len(sim.sessions)) == ([], 2)


async def test_expired_cookies_name_the_cure_and_never_reach_the_identity_provider(sap, sim, jar):
    await sap.admin.ping()
    sim.expire_sessions()
    async with SsoPage(sim):
        with pytest.raises(errors.LogonFailed, match=r"(?s)session has ended.*needs no restart"):
            await edit(sap)
        jar.write_text(jar.read_text().replace("DEV_100", "DEV_200"))
        with pytest.raises(errors.LogonFailed, match="for client 200, not 100"):
            await edit(sap)
        jar.write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t{time.time() + 99:.0f}\ta\tb")
        with pytest.raises(errors.LogonFailed, match=r"(?s)neither SAP_SESSIONID.*HttpOnly"):
            await edit(sap)
        sim.cookie_file(jar)
        await edit(sap)
