import asyncio
import subprocess
import sys

import aiohttp
import pytest

ORDER = "oo/classes/zcl_order"
SOURCE = f"{ORDER}/source/main"
STATEFUL = {"X-sap-adt-sessiontype": "stateful"}


def test_importing_the_package_loads_no_server():
    code = "import sys, adt_testkit; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


async def test_refusals_come_in_saps_order(start_wire):
    wire = await start_wire(log_on=False)
    assert (await wire.send("PUT", "nowhere")).status == 401
    await wire.log_on()
    refused = await wire.send("PUT", "nowhere", headers={"X-CSRF-Token": None})
    assert (refused.status, refused.headers["x-csrf-token"]) == (403, "Required")
    assert (await wire.send("PUT", "nowhere", headers={"Accept": None})).status == 404
    assert (await wire.send("PUT", "discovery", headers={"Accept": None})).status == 405
    assert "acceptHeaderMissing" in (await wire.get("discovery", {"Accept": None})).text
    assert (await wire.get("discovery", {"Accept": "text/plain"})).status == 406
    assert (await wire.post("checkruns", "<a/>", "text/plain")).status == 415
    assert "contentTypeMissing" in (await wire.post("checkruns", "<a/>", None)).text
    assert "ExceptionInvalidData" in (await wire.post("checkruns", "<a")).text


@pytest.mark.parametrize(("failures", "status"), [(2, 200), (3, 401)])
async def test_three_wrong_passwords_lock_the_user(start_wire, failures, status):
    wire = await start_wire(log_on=False)
    for _ in range(failures):
        assert (await wire.log_on(password="wrong")).status == 401
    assert wire.sim.failed_logons == failures
    assert (await wire.log_on()).status == status


async def test_the_user_exists_in_one_client_only(start_wire):
    wire = await start_wire(log_on=False)
    assert (await wire.log_on(client="200")).status == 401


async def test_a_cookie_outlives_a_password_and_its_expiry_is_no_failed_logon(wire):
    wire.sim.set_password("DEVELOPER", "new")
    assert (await wire.get(SOURCE)).status == 200
    wire.sim.expire_sessions()
    assert (await wire.get(SOURCE)).status == 401
    assert wire.sim.failed_logons == 0


async def test_a_token_belongs_to_its_session(wire):
    other = wire.fork()
    other.cookies = {}
    await other.log_on()
    other.token = wire.token
    assert (await other.try_lock(ORDER)).text == "CSRF token validation failed"


async def test_a_stateless_request_ends_the_context_that_it_names(wire):
    await wire.lock(ORDER)
    cookie = wire.cookies["sap-contextid"]
    await wire.fork().get(SOURCE, {"X-sap-adt-sessiontype": "stateless"})
    assert [lock.name for lock in wire.sim.locks] == ["ZCL_ORDER"]
    assert (await wire.get(SOURCE, {"X-sap-adt-sessiontype": "stateless"})).status == 200
    assert wire.sim.locks == wire.sim.contexts == []
    wire.cookies["sap-contextid"] = cookie
    dead = await wire.get(SOURCE, STATEFUL)
    assert (dead.status, dead.headers["sap-err-id"]) == (400, "ICMENOSESSION")
    assert wire.cookies["sap-contextid"] == "0"


async def test_logoff_frees_everything(wire):
    await wire.lock(ORDER)
    assert (await wire.get("/sap/public/bc/icf/logoff")).status == 200
    assert wire.sim.locks == wire.sim.contexts == wire.sim.sessions == []


async def test_deleting_the_security_session_logs_off(wire):
    await wire.send("DELETE", f"core/http/sessions/{wire.sim.sessions[0].id}")
    assert wire.sim.sessions == []


async def test_a_context_serves_one_request_at_a_time_and_outlives_the_socket(wire):
    handle = await wire.lock(ORDER)
    arrived, proceed = asyncio.Event(), asyncio.Event()
    wire.sim.on("PUT", "*/source/main").call(arrived.set).call(proceed.wait)
    put = asyncio.create_task(wire.put(SOURCE, handle, "* late"))
    await arrived.wait()
    put.cancel()
    unlock = asyncio.create_task(wire.unlock(ORDER, handle))
    for _ in range(3):
        assert (await wire.fork().get(SOURCE)).status == 200
    assert not unlock.done()
    proceed.set()
    await unlock
    assert wire.sim.source("CLAS", "ZCL_ORDER") == "* late"
    assert wire.sim.peak_in_flight == 3


@pytest.mark.parametrize("after", [False, True])
async def test_a_dropped_connection(wire, after):
    wire.sim.on("POST", "*", query={"_action": "LOCK"}).drop(after=after)
    with pytest.raises(aiohttp.ClientConnectionError):
        await wire.lock(ORDER)
    assert bool(wire.sim.locks) is after
    assert wire.sim.requests[-1].status is None


async def test_counted_rules_take_turns(wire):
    wire.sim.on("GET", "*/source/main", times=2).status(503, "busy", {"Retry-After": "1"})
    wire.sim.on("GET", "*/source/main").logon_page()
    wire.sim.on("GET", "*/source/main").expire_session()
    wire.sim.on("GET", "*", query={"a": "b"}, times=None).status(500)
    replies = [await wire.get(SOURCE) for _ in range(4)]
    assert [reply.status for reply in replies] == [503, 503, 200, 401]
    assert (replies[0].text, replies[0].headers["Retry-After"]) == ("busy", "1")
    assert "SAMLRequest" in replies[2].text


async def test_requests_are_logged_as_sent(wire):
    wire.sim.requests.clear()
    await wire.get("oo/classes/%2Facme%2fcl_x?version=active")
    (seen,) = wire.sim.requests
    assert seen.path == "/sap/bc/adt/oo/classes/%2Facme%2fcl_x"
    assert (seen.query, seen.headers["accept"], seen.status) == ({"version": "active"}, "*/*", 200)


def part(target, *headers, ending="\r\n\r\n\r\n"):
    head = "\r\n".join([f"GET /sap/bc/adt/{target} HTTP/1.1", *headers])
    return f"--b\r\nContent-Type: application/http\r\n\r\n{head}{ending}"


async def batch(wire, *parts):
    body = "".join(parts) + "--b--\r\n"
    return await wire.post("communication/batch", body, "multipart/mixed; boundary=b")


async def test_each_part_of_an_envelope_has_its_own_fate(wire):
    tag = (await wire.get(SOURCE)).headers["ETag"]
    wire.sim.on("GET", "*/zif_order").status(500)
    reply = await batch(
        wire,
        part(SOURCE, "Accept: text/plain"),
        part(SOURCE, "Accept:*/*", f"If-None-Match: {tag}"),
        part(SOURCE),
        part("oo/classes/zcl_none", "Accept: */*"),
        part("oo/interfaces/zif_order", "Accept: */*"),
    )
    assert reply.status == 202
    assert [each.status for each in wire.sim.requests[-1].parts] == [200, 304, 400, 404, 500]
    boundary = reply.headers["Content-Type"].split("boundary=")[1].split(";")[0]
    chunks = reply.text.split(f"\r\n--{boundary}")
    assert "HTTP/1.1 200  OK\r\n~server_protocol" in chunks[0]
    assert chunks[0].endswith("ENDCLASS.")
    assert chunks[1].endswith(" GMT\r\n")
    assert chunks[5] == "--"


async def test_a_part_without_its_empty_line_refuses_the_envelope(wire):
    reply = await batch(wire, part(SOURCE, "Accept: */*", ending="\r\n\r\n"))
    assert reply.status == 400
    assert "invalidHeaderLine" in reply.text


@pytest.mark.parametrize(
    ("release", "switch", "served"),
    [("816", None, True), ("816", False, False), ("750", None, False), ("750", True, True)],
)
async def test_batch_is_listed_where_it_is_served(start_wire, release, switch, served):
    wire = await start_wire(release=release, batch=switch)
    assert ("communication/batch" in (await wire.get("core/discovery")).text) is served
    assert (await batch(wire, part(SOURCE, "Accept: */*"))).status == (202 if served else 404)
