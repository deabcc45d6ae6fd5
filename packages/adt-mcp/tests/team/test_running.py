import asyncio
import re
import signal
import ssl
import sys
import threading

import pytest
import trustme
from mcp import types

from adt_core import load_config
from adt_core.errors import ConfigError
from adt_mcp._team import hub
from adt_mcp._team.callers import read_callers
from adt_mcp._team.port import serving
from adt_mcp._team.settings import Address, WebSettings

REPORT = {"type": "PROG", "name": "ZORDER_REPORT"}


async def test_a_changed_file_applies_without_a_restart(team, sim, monkeypatch, until):
    monkeypatch.setattr(hub, "_POLL_INTERVAL", 0.01)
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


ANNA = '[callers.anna]\napi_key = "env:KEY_anna"\n'


@pytest.mark.parametrize(
    ("table", "is_ended"),
    [
        ("", True),
        (ANNA + 'profile = "viewer"', True),
        (ANNA + 'profile = "admin"\nallowed_packages = "ZSHOP*"', True),
        ('[callers.anna]\napi_key = "env:KEY_vic"\nprofile = "admin"', True),
        (ANNA + 'profile = "admin"\nsubject = "more"', False),
    ],
)
async def test_a_caller_who_loses_a_right_keeps_no_lock_debugger_or_call(
    team, sim, until, table, is_ended
):
    sim.add("PROG", "ZTEAM", "REPORT zteam.\nWRITE 1.")
    async with team(callers=["anna", "ben"]) as t:
        anna, ben = await t.agent("anna"), await t.agent("ben")
        await ben.call("SAPWrite", action="lock", type="CLAS", name="ZCL_ORDER")
        await anna.call("SAPWrite", action="lock", **REPORT)
        await anna.call("SAPDebug", action="set_breakpoint", type="PROG", name="ZTEAM", line=2)
        assert (len(sim.locks), len(sim.breakpoints)) == (2, 1)
        t.write(table, callers=["ben"])
        sim.on("POST", "*/activation").call(t.hub.reload)
        answer = await anna.call("SAPActivate", type="PROG", name="ZTEAM")
        assert (answer.ok, "was cancelled" in answer.text) == (not is_ended, is_ended)
        left = (1, 0) if is_ended else (2, 1)
        await until(lambda: (len(sim.locks), len(sim.breakpoints)) == left)


async def test_the_first_key_ends_the_work_of_those_without_one(team, sim, until):
    async with team(callers=()) as t:
        assert (await (await t.agent()).call("SAPWrite", action="lock", **REPORT)).ok
        for callers in (["anna"], []):
            t.write(callers=callers)
            await t.hub.reload()
        await until(lambda: not sim.locks)
        assert (await t.stranger().hello()).status == 401


async def test_tokens_work_ends_with_their_issuer(team, sim, issuer, until):
    async with team(f'[server]\noidc_issuer = "{issuer.url}"\noidc_audience = "adt-mcp"') as t:
        agent = await t.agent(issuer.token("x", "write"))
        assert (await agent.call("SAPWrite", action="lock", **REPORT)).ok
        t.write()
        await t.hub.reload()
        await until(lambda: not sim.locks)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_review_does_not_keep_a_right_that_was_taken_away(team, sim, mode):
    async def accept(_context, _params):
        t.write(ANNA + 'profile = "viewer"', callers=())
        await t.hub.reload()
        return types.ElicitResult(action="accept", content={"accept_1": True})

    async with team() as t, t.official("anna", mode=mode, elicitation_callback=accept) as client:
        result = await client.call_tool("SAPWrite", {"action": "delete", **REPORT})
        assert "does not have the right write" in result.content[0].text
        assert "clean_core_create" not in [p.name for p in (await client.list_prompts()).prompts]
    assert sim.exists(**REPORT)


async def test_a_slow_reload_does_not_bring_a_removed_key_back(team, monkeypatch, until):
    has_read, may_go_on = threading.Event(), threading.Event()

    def slow_at_first(config):
        if not has_read.is_set():
            has_read.set()
            may_go_on.wait(30)
        return read_callers(config)

    async with team() as t:
        monkeypatch.setattr(hub, "read_callers", slow_at_first)
        first = asyncio.create_task(t.hub.reload())
        await until(has_read.is_set)
        t.write(callers=["ben"])
        second = asyncio.create_task(t.hub.reload())
        await asyncio.wait([second], timeout=0.1)
        may_go_on.set()
        await asyncio.gather(first, second)
        assert list(t.hub.callers) == ["ben"]


async def test_the_file_is_still_followed_after_an_internal_fault(team, monkeypatch, until, caplog):
    monkeypatch.setattr(hub, "_POLL_INTERVAL", 0.01)
    async with team() as t:
        monkeypatch.setattr(hub, "read_callers", None)
        t.write(callers=["anna", "ben"])
        await until(lambda: "former configuration stays" in caplog.text)
        monkeypatch.setattr(hub, "read_callers", read_callers)
        t.write(callers=["ben"])
        await until(lambda: list(t.hub.callers) == ["ben"])


async def test_an_edit_gives_an_open_server_no_remote_name(team):
    async with team(callers=()) as t:
        t.write('[server]\nallowed_hosts = ["adt.example"]', callers=())
        with pytest.raises(ConfigError, match="without authentication"):
            await t.hub.reload()
        assert (await t.stranger(Host="adt.example").hello()).status == 421


async def test_the_admin_beside_stdio_refuses_a_remote_address(team):
    async with team() as t:
        with pytest.raises(ConfigError, match="loopback only"):
            async with serving(t.hub, Address("0.0.0.0", 0), mcp=False):
                pass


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
    monkeypatch.setattr(hub, "_POLL_INTERVAL", 0.01)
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
        ('[server]\nallowed_hosts = "a.example b.example"', "with commas"),
        ('[server]\noidc_issuer = "https://x"\noidc_audience = ""', "oidc_audience"),
        ('[callers.x]\nsubject = " "', "needs an api_key"),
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


@pytest.mark.parametrize(
    "keys",
    [
        "secret-0123456789:part-of-it",
        "secret-0123456789:viewer;part-of-it-0123456:admin",
        '"secret-0123456789-part-of-it:viewer"',
        "env:A_LONG_NAME_part-of-it:admin",
    ],
)
def test_a_faulty_key_is_refused_and_not_quoted(monkeypatch, keys):
    monkeypatch.setenv("ADT_MCP_API_KEYS", keys)
    with pytest.raises(ConfigError, match="1 of ADT_MCP_API_KEYS") as caught:
        read_callers(None)
    assert "part-of-it" not in str(caught.value)


def test_keys_may_stand_on_lines_of_their_own(monkeypatch):
    monkeypatch.setenv("ADT_MCP_API_KEYS", f"{'a' * 16}:viewer\r\n{'b' * 16}:admin\r\n")
    assert len(read_callers(None)) == 2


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


@pytest.mark.usefixtures("signals")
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
            await anna.call("SAPRead", **REPORT)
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
    assert code == 2
    assert "callers.x.profile" in output
