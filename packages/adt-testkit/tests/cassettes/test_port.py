import asyncio
import os
import re
import signal
import sys
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import aiohttp
import pytest
from attrs import evolve

import adt_core
from adt_testkit import Cassette, CassetteError, Simulator
from adt_testkit.simulated import system_of

REPORT = "programs/programs/zorder_report"


class At:
    def __init__(self, url):
        self.url = url


async def test_a_foreign_client_is_recorded_and_replayed(tmp_path, start_wire):
    direct = await start_wire(log_on=False)
    sim, path = direct.sim, tmp_path / "c.json"

    async def session(url, *logon):
        client = type(direct)(At(url), direct.http)
        await client.log_on(*logon)
        assert client.token
        before = await client.get(f"{REPORT}/source/main?blank=")
        assert (await client.write(REPORT, "REPORT new.")).status == 200
        assert client.cookies["sap-contextid"] != "0"
        await client.get("core/discovery", {"X-sap-adt-sessiontype": "stateless"})
        assert client.cookies["sap-contextid"] == "0"
        after = await client.get(f"{REPORT}/source/main")
        assert (await client.get("/sap/public/bc/icf/logoff")).status == 200
        return client, (before.text, after.text)

    async with Cassette(path).serve(system_of(sim)) as url:
        _, recorded = await session(url)
    assert recorded[1] == sim.source("PROG", "ZORDER_REPORT") == "REPORT new."
    assert sim.requests[1].query["blank"] == ""
    sim.requests.clear()
    async with Cassette(path).serve() as url:
        client, replayed = await session(url, "ANYBODY", "anything")
        other_logon = await client.get("compatibility/graph", {"X-CSRF-Token": "fetch"})
        miss = await client.get("programs/programs/zother/source/main")
    assert replayed == recorded
    assert other_logon.headers["x-csrf-token"]
    assert (miss.status, "nearest recording" in miss.text) == (501, True)
    assert sim.requests == []


async def test_the_proxy_reaches_its_system_only_and_lends_no_credentials(tmp_path):
    async def status(url, target, host):
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        writer.write(f"GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
        line = await reader.readline()
        writer.close()
        return int(line.split()[1])

    async with Simulator() as sim, Simulator() as other:
        elsewhere = urlsplit(other.url).netloc
        async with Cassette(tmp_path / "c.json").serve(system_of(sim)) as url:
            assert urlsplit(url).hostname == "127.0.0.1"
            assert await status(url, f"{other.url}/sap/bc/adt/discovery", elsewhere) == 421
            assert await status(url, "/sap/bc/adt/discovery", "page.invalid") == 421
            assert await status(url, "/sap/bc/adt/discovery", elsewhere) == 401
            assert await status(url, f"//{elsewhere}/x", "localhost") == 401
            sim.on("GET", "/moved").status(302, "", {"Location": other.url})
            assert await status(url, "/moved", "localhost") == 302
    assert (len(sim.requests), other.requests) == (3, [])


async def test_redirects_and_cookies_lead_back_to_the_proxy(tmp_path):
    async with Simulator() as sim, aiohttp.ClientSession() as http:
        cookie = "a=b; Domain=corp.invalid; path=/; Secure"
        sim.on("GET", "/old").status(302, "", {"Location": f"{sim.url}/new", "Set-Cookie": cookie})
        for _ in ("record", "replay"):
            cassette = Cassette(tmp_path / "c.json")
            async with cassette.serve(system_of(sim)) as url:
                reply = await http.get(f"{url}/old", allow_redirects=False)
            assert reply.headers["Location"] == f"{url}/new"
            assert (reply.headers["Set-Cookie"] == "a=b; path=/") is cassette.recording


async def test_a_taken_port_is_named():
    async with Cassette.shipped("search").serve() as url:
        with pytest.raises(CassetteError, match="Cannot listen on port"):
            await Cassette.shipped("search").serve(port=urlsplit(url).port).__aenter__()


@asynccontextmanager
async def command(*args, **variables):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "adt_testkit",
        *args,
        env=os.environ | variables,
        stdout=pipe,
        stderr=pipe,
    )
    try:
        found = re.search(r"http://\S+", (await process.stdout.readline()).decode())
        yield process, found and found[0]
    finally:
        if found:
            process.send_signal(signal.SIGTERM)
        _, process.errors = await process.communicate()


@pytest.mark.usefixtures("signals")
async def test_the_commands(tmp_path):
    async def search(url, query):
        async with adt_core.connect(evolve(system, url=url)) as sap:
            return await sap.search.objects(query)

    path = str(tmp_path / "c.json")
    async with Simulator() as sim:
        system = system_of(sim)
        variables = {"SAP_URL": sim.url, "SAP_USER": sim.user, "SAP_PASSWORD": "env:UNSET"}
        async with command("record", path, **variables) as (process, url):
            recorded = await search(url, "ZCL*")
        assert process.returncode == 0, process.errors
        async with command("record", path, **variables) as (process, url):
            assert url is None
        assert b"--overwrite" in process.errors
    async with command("replay", path) as (process, url):
        assert await search(url, "ZCL*") == recorded
        with pytest.raises(adt_core.AdtError):
            await search(url, "ZIF*")
    assert process.returncode == 1
    assert re.search(rb"-\?query=ZCL\*\r?\n\+\?query=ZIF\*", process.errors)
