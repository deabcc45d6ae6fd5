"""Fifty callers on one `adt-mcp --http` for 60 s. From the 20th second on, one of them scans.

The simulator takes 50 ms a request and 13 ms a batch part. It, the server and the clients are three
processes. The others pause for up to 2 s between calls, of which one in ten is an edit with its
activation.
"""

import asyncio
import itertools
import json
import os
import random
import re
import statistics
import sys
import tempfile
import time

import aiohttp
import psutil

CLIENTS, SECONDS, SCAN_FROM, CLASSES, CAP = 50, 60, 20, 2000, 8
PIPE = asyncio.subprocess.PIPE


def program(number, value):
    return f"REPORT zteam_{number}.\nWRITE 'v{value}'." + "\nWRITE 'and another line'." * 200


async def simulate():
    """Prints its address, and at the end of its input what it saw."""
    from adt_testkit import Simulator

    sim = Simulator(sample=False, latency_ms=50, part_latency_ms=13)
    for number in range(CLASSES):
        lines = "  total = total + 1.\n" * 200 + ("  CALL TRANSACTION 'X'.\n" * (number % 100 == 0))
        sim.add("CLAS", f"ZCL_{number}", f"CLASS zcl_{number} IMPLEMENTATION.\n{lines}", "ZBENCH")
    for number in range(CLIENTS):
        sim.add("PROG", f"ZTEAM_{number}", program(number, 0))
    async with sim:
        print(json.dumps([sim.url, sim.user, sim.password]), flush=True)
        await asyncio.to_thread(sys.stdin.read)
        print(json.dumps([sim.peak_in_flight, len(sim.locks) + len(sim.sessions)]), flush=True)


class Agent:
    """One MCP session, with a key of its own."""

    def __init__(self, http, url, number):
        self.http, self.url, self.number, self.ids = http, url, number, itertools.count()
        self.headers = {
            "Authorization": f"Bearer key-{number:016}",
            "Accept": "application/json, text/event-stream",
        }

    async def send(self, method, params, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        async with self.http.post(self.url, json=message, headers=self.headers) as reply:
            reply.raise_for_status()
            self.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]
            return await reply.text()

    async def greet(self):
        hello = {"capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        await self.send("initialize", hello | {"protocolVersion": "2025-06-18"}, id="hello")
        await self.send("notifications/initialized", {})

    async def call(self, tool, **arguments):
        events = await self.send(
            "tools/call", {"name": tool, "arguments": arguments}, id=next(self.ids)
        )
        result = json.loads(re.findall(r"^data: (.*)", events, re.MULTILINE)[-1])["result"]
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    async def work(self, clock, reads):
        chance, value, base = random.Random(self.number), 0, None
        own = {"type": "PROG", "name": f"ZTEAM_{self.number}"}
        await self.call("SAPRead", **own)
        while clock() < SECONDS:
            await asyncio.sleep(chance.uniform(0, 2))
            began = clock()
            if chance.random() < 0.1:
                value += 1
                answer = await self.call(
                    "SAPWrite",
                    action="update",
                    source=program(self.number, value),
                    activate=True,
                    expectedHash=base,  # Its many reads of one line could be those of many chats.
                    **own,
                )
                base = re.search(r"hash (\w+)", answer)[1]
            else:
                assert program(self.number, value) in await self.call("SAPRead", **own)
                reads.append((began, clock() - began))

    async def scan(self, clock, scans):
        await asyncio.sleep(SCAN_FROM)
        while clock() < SECONDS:
            began = clock()
            found = await self.call(
                "SearchSource",
                query="CALL TRANSACTION",
                packages="ZBENCH",
                max_objects=CLASSES,
                class_includes=False,
            )
            assert len(set(re.findall(r"ZCL_\d*00?\b", found))) == CLASSES // 100, found
            scans.append(clock() - began)


async def drive(url, server):
    reads, scans, memory = [], [], []
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        agents = [Agent(http, url, number) for number in range(CLIENTS)]
        await asyncio.gather(*(agent.greet() for agent in agents))
        started = time.monotonic()

        def clock():
            return time.monotonic() - started

        async def watch():
            while clock() < SECONDS:
                memory.append((clock(), server.memory_info().rss / 1e6))
                await asyncio.sleep(0.5)

        work = [agent.work(clock, reads) for agent in agents[1:]]
        ends = await asyncio.gather(
            watch(), agents[0].scan(clock, scans), *work, return_exceptions=True
        )
    calls = sum(next(agent.ids) for agent in agents)
    return calls, [end for end in ends if end], reads, scans, memory


def between(samples, start, end):
    return [value for moment, value in samples if start <= moment < end]


async def main():
    run = asyncio.create_subprocess_exec
    simulator = await run(sys.executable, __file__, "simulate", stdin=PIPE, stdout=PIPE)
    url, user, password = json.loads(await simulator.stdout.readline())
    with tempfile.TemporaryDirectory() as home:
        own = {k: v for k, v in os.environ.items() if not k.startswith(("SAP_", "ADT_MCP_"))} | {
            "SAP_URL": url,
            "SAP_USER": user,
            "SAP_PASSWORD": password,
            "SAP_ALLOW_WRITES": "true",
            "ADT_MCP_HOME": home,
            "ADT_MCP_API_KEYS": ",".join(f"key-{n:016}:developer" for n in range(CLIENTS)),
        }
        command = (sys.executable, "-m", "adt_mcp", "--http", "--address", "0")
        server = await run(*command, env=own, stderr=PIPE)
        try:
            endpoint = re.search(rb"http://\S+/mcp", await server.stderr.readuntil(b"/mcp"))
            figures = await drive(endpoint[0].decode(), psutil.Process(server.pid))
        finally:
            server.terminate()
            await server.communicate()
            seen, _ = await simulator.communicate(b"")
    return report(*figures, *json.loads(seen))


def report(calls, errors, reads, scans, memory, peak, left):  # noqa: PLR0917
    quiet, beside = between(reads, 5, SCAN_FROM), between(reads, SCAN_FROM, SECONDS)
    for label, times in (("without a scan", quiet), ("beside a scan", beside)):
        cuts = statistics.quantiles(times, n=100)
        print(
            f"{len(times)} reads {label}: median {cuts[49] * 1000:.0f} ms,"
            f" 99% {cuts[98] * 1000:.0f} ms, longest {max(times) * 1000:.0f} ms"
        )
    print(f"{len(scans)} scans of {CLASSES} classes, {statistics.mean(scans or [0]):.1f} s each")
    before, after = max(between(memory, 30, 45)), max(between(memory, 45, SECONDS))
    envelope = 0.05 + 0.013 * 300
    targets = {
        f"{calls} calls, {len(errors)} errors {errors[-1:] or ''}": scans and not errors,
        f"at most {peak} requests in flight, of {CAP}": peak <= CAP,
        f"no read waited for half of a full envelope, {envelope / 2:.1f} s": max(beside)
        < envelope / 2,
        f"{before:.0f} MB in the third quarter, {after:.0f} in the last, within 5%": after
        <= before * 1.05,
        f"{left} locks and sessions after SIGTERM": not left,
    }
    for text, met in targets.items():
        print("met:   " if met else "MISSED:", text)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(simulate() if sys.argv[1:] else main()))
