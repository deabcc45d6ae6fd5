"""The product's promises, through the real process and real HTTP."""

import asyncio
import os
import re
import signal
import subprocess
import sys

import pytest

ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
AFTER_READ = {"action": "edit_method", **ORDER, "method": "total", "source": "    result = 42."}
EDIT = AFTER_READ | {"overwrite": True}
LOCK = {"_action": "LOCK"}


def colleague_edits(sim, old="five percent", new="ten percent"):
    sim.as_user("COLLEAGUE").edit("CLAS", "ZCL_ORDER", lambda text: text.replace(old, new))


def puts(sim):
    return [request for request in sim.requests if request.method == "PUT"]


@pytest.mark.parametrize("moment", ["after our read", "just before our lock"])
async def test_a_colleagues_change_survives_update_and_edit_method(server, sim, moment):
    def interfere(old, new):
        if moment == "after our read":
            colleague_edits(sim, old, new)
        else:
            sim.on("POST", "*", query=LOCK).call(lambda: colleague_edits(sim, old, new))

    read = (await server.call("SAPRead", **ORDER)).text
    interfere("five percent", "ten percent")
    answer = await server.call(
        "SAPWrite", action="update", **ORDER, source=read.replace("<= 0", "< 1")
    )
    assert answer.ok
    assert '+    " Large orders get ten percent off.' in answer.text

    interfere("A sales order", "A purchase order")
    assert (await server.call("SAPWrite", **AFTER_READ)).ok
    for piece in ("ten percent", "A purchase order", "quantity < 1", "result = 42."):
        assert piece in sim.source("CLAS", "ZCL_ORDER")


async def test_a_change_to_the_same_method_is_refused_with_the_diff(server, sim):
    await server.call("SAPRead", **ORDER, method="total")
    colleague_edits(sim, "result + item-quantity", "result + 2 * item-quantity")
    answer = await server.call("SAPWrite", **AFTER_READ)
    assert not answer.ok
    assert "+      result = result + 2 * item-quantity" in answer.text
    assert puts(sim) == []

    await server.call("SAPRead", **ORDER, method="total", version="auto")
    assert not (await server.call("SAPWrite", **AFTER_READ)).ok  # Another chat may have read it.
    known = re.search(r"expectedHash=(\w+)", answer.text)[1]
    assert (await server.call("SAPWrite", **AFTER_READ, expectedHash=known)).ok


async def twenty_calls(server):
    answers = []
    for _ in range(2):
        calls = [server.call("SAPRead", **ORDER) for _ in range(4)]
        calls += [server.call("SAPSearch", query="Z*") for _ in range(3)]
        calls += [server.call("SAPWrite", **EDIT) for _ in range(3)]
        answers += await asyncio.gather(*calls)
    return answers


async def test_a_wrong_password_costs_one_failed_logon(start_server, sim):
    answers = await twenty_calls(await start_server(SAP_PASSWORD="wrong"))
    assert all(not answer.ok and "SAP_PASSWORD" in answer.text for answer in answers)
    assert sim.failed_logons == 1


async def test_a_changed_password_costs_one_failed_logon(start_server, sim):
    server = await start_server(SAP_CACHE_TTL="0")
    assert (await server.call("SAPRead", **ORDER)).ok
    sim.set_password(sim.user, "changed")
    assert all(answer.ok for answer in await twenty_calls(server))
    assert sim.failed_logons == 0

    sim.expire_sessions()
    assert not any(answer.ok for answer in await twenty_calls(server))
    assert sim.failed_logons == 1


async def test_nothing_remains_after_a_failed_put(server, sim):
    sim.on("PUT", "*").status(500)
    assert not (await server.call("SAPWrite", **EDIT)).ok
    assert (sim.locks, sim.contexts) == ([], [])


@pytest.mark.parametrize("during", ["LOCK", "PUT"])
@pytest.mark.usefixtures("signals")
@pytest.mark.parametrize("ending", ["cancel", "eof", "sigterm"])
async def test_nothing_remains_after_an_interruption(server, sim, until, ending, during):
    arrived, proceed = asyncio.Event(), asyncio.Event()

    async def hold():
        arrived.set()
        await proceed.wait()

    (sim.on("PUT", "*") if during == "PUT" else sim.on("POST", "*", query=LOCK)).call(hold)
    number, _ = server.begin("tools/call", {"name": "SAPWrite", "arguments": EDIT})
    await arrived.wait()
    if ending == "cancel":
        server.send("notifications/cancelled", {"requestId": number})
    elif ending == "eof":
        server.process.stdin.close()
    else:
        server.process.send_signal(signal.SIGTERM)
    await asyncio.sleep(0.5)
    proceed.set()

    if ending == "cancel":
        await until(lambda: sim.requests[-1].headers.get("x-sap-adt-sessiontype") == "stateless")
        await until(lambda: sim.requests[-1].status)
    else:
        assert await asyncio.wait_for(server.process.wait(), 30) == 0
        assert sim.sessions == []
    assert (sim.locks, sim.contexts) == ([], [])
    assert len(puts(sim)) == (during == "PUT")


async def test_twenty_parallel_writes_all_land(server, sim):
    names = [f"m{number}" for number in range(10)]
    declared = "".join(f"    METHODS {name}.\n" for name in names)
    bodies = "".join(f"  METHOD {name}.\n  ENDMETHOD.\n" for name in names)
    head = f"CLASS zcl_many DEFINITION PUBLIC.\n  PUBLIC SECTION.\n{declared}ENDCLASS.\n"
    sim.add("CLAS", "ZCL_MANY", f"{head}CLASS zcl_many IMPLEMENTATION.\n{bodies}ENDCLASS.")
    edits = [EDIT | {"name": "ZCL_MANY", "method": n, "source": f"    WRITE '{n}'."} for n in names]
    creates = [
        {"action": "create", "type": "PROG", "name": f"Z{n.upper()}", "source": f"REPORT z{n}."}
        for n in names
    ]
    answers = await asyncio.gather(*(server.call("SAPWrite", **a) for a in edits + creates))
    assert [answer.text for answer in answers if not answer.ok] == []
    for name in names:
        assert f"WRITE '{name}'." in sim.source("CLAS", "ZCL_MANY")
        assert sim.source("PROG", f"Z{name.upper()}") == f"REPORT z{name}."
    assert (sim.locks, sim.contexts, len(sim.sessions)) == ([], [], 1)
    assert sim.peak_in_flight <= 8


@pytest.mark.parametrize("sim", [{"batch": True}, {"batch": False}], indirect=True)
async def test_a_logon_page_is_never_source(server, sim):
    await server.call("SAPRead", **ORDER)
    sim.on("GET", "*/source/main", times=2).logon_page()
    answer = await server.call("SAPRead", **ORDER)
    assert not answer.ok
    assert "logon" in answer.text
    assert "<" not in answer.text
    assert (await server.call("SAPRead", **ORDER)).text.endswith("ENDCLASS.")


async def test_the_package_is_the_one_that_sap_reports(server, sim, audit_lines):
    pricing = {"type": "CLAS", "name": "ZCL_SHOP_PRICING"}
    sim.as_user(sim.user).edit(*pricing.values(), lambda text: text + '\n" draft', activate=False)
    calls = [
        ("SAPWrite", EDIT | pricing | {"method": "net_price", "package": "$TMP"}),
        ("SAPWrite", {"action": "update", **pricing, "source": "* x", "package": "$TMP"}),
        ("SAPWrite", {"action": "delete", **pricing, "package": "$TMP"}),
        ("SAPWrite", {"action": "create", "type": "PROG", "name": "ZNEW", "package": "ZSHOP"}),
        ("SAPActivate", {"objects": [ORDER, pricing]}),
    ]
    for tool, arguments in calls:
        answer = await server.call(tool, **arguments)
        assert not answer.ok
        assert "package ZSHOP, and SAP_ALLOWED_PACKAGES" in answer.text
    assert [(line["refused"], line["ok"]) for line in audit_lines()] == [(True, False)] * 5
    assert not any("_action" in request.query for request in sim.requests)
    assert not sim.is_active(*pricing.values())


async def test_namespaced_names_and_any_script_work(start_server, sim):
    server = await start_server(
        SAP_ALLOWED_PACKAGES="/ACME/*", PYTHONIOENCODING="cp1252", LC_ALL="C"
    )
    acme, body = {"type": "class", "name": "/acme/cl_x"}, "    WRITE 'Größe 数量 <&>'."
    answer = await server.call(
        "SAPWrite", **EDIT | acme | {"method": "run", "source": body}, activate=True
    )
    assert answer.ok
    assert body in (await server.call("SAPRead", **acme)).text
    assert puts(sim)[0].path == "/sap/bc/adt/oo/classes/%2facme%2fcl_x/source/main"


@pytest.mark.parametrize("landed", [False, True])
async def test_a_put_on_a_dropped_connection_is_not_sent_twice(server, sim, landed):
    sim.on("PUT", "*").drop(after=landed)
    answer = await server.call("SAPWrite", **EDIT)
    assert answer.ok == landed == ("result = 42." in sim.source("CLAS", "ZCL_ORDER"))
    assert f"the change was {'made' if landed else 'not made'}" in answer.text
    assert (len(puts(sim)), sim.locks, sim.contexts) == (1, [], [])


async def test_round_trips(server, sim):
    assert sim.requests == []
    await server.call("SAPRead", **ORDER)
    sim.requests.clear()
    assert (await server.call("SAPRead", **ORDER)).text.startswith("[cached:revalidated]\n")
    assert [request.status for request in sim.requests] == [304]

    sim.requests.clear()
    assert "Syntax check: no errors" in (await server.call("SAPWrite", **AFTER_READ)).text
    assert (await server.call("SAPActivate", **ORDER)).ok
    once = [request for request in sim.requests if b"T000" in request.body.upper()]
    assert (len(once), len(sim.requests) - len(once)) == (1, 12)  # Is the client productive?
    assert sim.requests[-1].path.endswith("/zcl_order")
    assert "result = 42." in sim.source("CLAS", "ZCL_ORDER", version="active")


def test_a_closed_output_ends_a_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "adt_mcp", "skills", "list"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
