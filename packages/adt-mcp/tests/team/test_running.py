import asyncio
import re
import signal
import ssl
import sys

import pytest
import trustme

from adt_core import load_config
from adt_core.errors import ConfigError
from adt_mcp import hub
from adt_mcp.callers import read_callers
from adt_mcp.web.settings import Address, WebSettings

REPORT = {"type": "PROG", "name": "ZORDER_REPORT"}


async def test_a_changed_file_applies_without_a_restart(team, sim, monkeypatch, until):
    monkeypatch.setattr(hub, "_LOOK_EVERY", 0.01)
    async with team() as t:
        anna, ben = await t.agent("anna"), await t.agent("ben")
        await anna.call("SAPWrite", action="lock", **REPORT)
        t.write("[callers.broken")
        await until(lambda: t.hub.fault)
        assert (await ben.call("SAPRead", **REPORT)).ok
        assert len(sim.locks) == 1

        t.write(system="read_only = true", callers=["anna"])
        await until(lambda: not t.hub.fault and not sim.locks)
        assert "SAPWrite" not in await anna.tools()
        assert (await ben.hello()).status == 401

        t.write(callers=())
        await until(lambda: not t.hub.callers)
        assert (await t.stranger().hello()).status == 401


async def test_a_change_of_settings_loses_neither_a_running_write_nor_what_was_read(team, sim):
    text = "REPORT zteam.\nWRITE 1.\nWRITE 2.\nWRITE 3.\nWRITE 4."
    sim.add("PROG", "ZTEAM", text)
    async with team() as t:
        anna = await t.agent("anna")
        await anna.call("SAPRead", type="PROG", name="ZTEAM")
        sim.as_user("OTHER").edit("PROG", "ZTEAM", text.replace("1", "5"))
        t.write(system="timeout = 30")
        await t.hub.reload()
        t.write(system="timeout = 40")
        sim.on("PUT", "*/source/main").call(t.hub.reload)
        source = text.replace("4", "8")
        answer = await anna.call(
            "SAPWrite", action="update", type="PROG", name="ZTEAM", source=source
        )
        assert answer.ok
    assert sim.source("PROG", "ZTEAM") == source.replace("1", "5")
    assert sim.sessions == []


async def test_clients_are_told_that_the_tools_changed(team):
    told = asyncio.Event()

    async def note(message):
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            told.set()

    async with team() as t:
        async with t.official("anna", mode="legacy", message_handler=note) as client:
            assert client.server_capabilities.tools.list_changed
            await client.list_tools()
            await t.hub.reload()
            await asyncio.wait_for(told.wait(), 30)
        async with t.official("anna") as client, client.listen(tools_list_changed=True) as events:
            await t.hub.reload()
            assert "ToolsListChanged" in repr(await asyncio.wait_for(anext(aiter(events)), 30))


async def test_an_idle_caller_is_forgotten(team, sim, monkeypatch, until):
    monkeypatch.setattr(hub, "_LOOK_EVERY", 0.01)
    async with team() as t:
        anna = await t.agent("anna")
        await anna.call("SAPRead", **REPORT)
        monkeypatch.setattr(hub, "_FORGET_AFTER", 0)
        await until(lambda: not sim.sessions)
        monkeypatch.setattr(hub, "_FORGET_AFTER", 60)
        assert "cached" not in (await anna.call("SAPRead", **REPORT)).text


@pytest.mark.parametrize(
    "options",
    [
        {"address": Address("0.0.0.0", 0)},
        {"system": '[server]\npublic_url = "https://adt.example"'},
        {"system": '[server]\nallowed_hosts = ["adt.example"]'},
    ],
)
async def test_only_loopback_is_served_without_authentication(team, options):
    with pytest.raises(ConfigError, match="without authentication"):
        async with team(callers=(), **options):
            pass


async def test_it_serves_tls(team, tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "tls.pem")
    async with team('[server]\ntls_cert = "tls.pem"\ntls_key = "tls.pem"') as t:
        assert t.url.startswith("https:")
        assert (await t.http.get(f"{t.url}/health", ssl=trust)).status == 200
        with pytest.raises(ConfigError, match="already in use"):
            async with team(address=Address.parse(t.url.rpartition(":")[2], "")):
                pass
    with pytest.raises(ConfigError, match="no usable PEM pair"):
        async with team('[server]\ntls_cert = "none.pem"\ntls_key = "tls.pem"'):
            pass


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("[server]\nadress = 1", "Did you mean address"),
        ('[server]\naddress = "a:b"', "HOST:PORT"),
        ('[server]\npublic_url = "https://x/adt"', "without a path"),
        ('[server]\nallowed_origins = "*"', "like https://"),
        ("[server]\nrate_limit = -1", "negative"),
        ('[server]\noidc_issuer = "https://x"', "oidc_audience"),
        ('[server]\noidc_issuer = "http://x"\noidc_audience = "a"', "https URL"),
        ('[callers.x]\napi_key = "plain-0123456789abcdef"\nprofile = "admin"', "reference"),
        ('[callers.x]\napi_key = "env:DEV_PASSWORD"\nprofile = "admin"', "at least 16"),
        ('[callers.x]\napi_key = "env:KEY_anna"', "profile or scopes"),
        ('[callers.x]\napi_key = "env:KEY_anna"\nprofile = "viewer"', "anna and x have the same"),
        ('[callers.x]\nsubject = "s"\nprofile = "boss"', "one of viewer"),
        ('[callers.x]\nsubject = "s"\nscopes = ["transport"]', "transports"),
        ('[callers."oidc:x"]\nsubject = "s"', "letters, digits"),
        ('[callers.ben.systems.QAS]\nuser = "BEN"', "no such system"),
        ('[callers.ben.systems.DEV]\nuser = "BEN"', "password"),
        ('[callers.ben.systems.DEV]\nurl = "https://x"', "not a setting"),
    ],
)
async def test_a_faulty_setting_is_named(team, table, cause):
    async with team(start=False) as t:
        t.write(table)
        config = load_config(t.file)
    with pytest.raises(ConfigError, match=cause):
        _ = read_callers(config), WebSettings.read(config)


def test_a_faulty_key_is_not_quoted(monkeypatch):
    monkeypatch.setenv("ADT_MCP_API_KEYS", "secret-0123456789:part-of-it")
    with pytest.raises(ConfigError, match="Entry 1") as caught:
        read_callers(None)
    assert "part-of-it" not in str(caught.value)


@pytest.mark.parametrize(
    ("variables", "address"),
    [
        ({"SAP_HTTP_ADDR": "[::1]:81"}, "[::1]:81"),
        ({"ADT_MCP_PORT": "82"}, "127.0.0.1:82"),
        ({"ARC1_HTTP_ADDR": "LocalHost"}, "localhost:8765"),
    ],
)
def test_the_address_comes_from_variables(monkeypatch, variables, address):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert str(WebSettings.read(None).address) == address


async def test_a_faulty_file_does_not_leave_the_port_open(team, run_command):
    async with team(start=False) as t:
        t.write("[callers.broken")
        code, output = await run_command("--http", "--address", "0", "--config", str(t.file))
    assert code == 2
    assert "cannot be read as TOML" in output


@pytest.mark.skipif(sys.platform == "win32", reason="It needs SIGTERM")
async def test_sigterm_lets_a_write_finish_and_leaves_nothing(team, sim):
    async with team(start=False) as t:
        t.write()
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "adt_mcp", "--http", "--address", "0", "--config", t.file),
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            while not (found := re.search(rb"(http://\S+)/mcp", await process.stderr.readline())):
                assert not process.stderr.at_eof()
            t.url = found[1].decode()
            anna, ben = await t.agent("anna"), await t.agent("ben")
            await ben.call("SAPWrite", action="lock", type="CLAS", name="ZCL_ORDER")
            listening = {"Accept": "text/event-stream"} | ben.headers
            stream = await t.http.get(f"{t.url}/mcp", headers=listening)

            async def stop():
                process.send_signal(signal.SIGTERM)
                while (await t.http.get(f"{t.url}/health")).status != 503:  # noqa: ASYNC110
                    await asyncio.sleep(0.02)

            sim.on("PUT", "*/source/main").call(stop)
            answer = await anna.call("SAPWrite", action="update", source="REPORT z.", **REPORT)
            assert answer.ok
            assert await asyncio.wait_for(process.wait(), 30) == 0
            stream.close()
        finally:
            if process.returncode is None:
                process.kill()
    assert b"ERROR" not in await process.stderr.read()
    assert (sim.locks, sim.contexts, sim.sessions) == ([], [], [])


async def test_the_doctor_checks_the_callers(team, run_command):
    async with team(start=False) as t:
        t.write('[callers.x]\nsubject = "s"\nprofile = "boss"', callers=())
        code, output = await run_command("doctor", "--config", str(t.file), DEV_PASSWORD="x")
    assert code == 1
    assert "callers.x.profile" in output
