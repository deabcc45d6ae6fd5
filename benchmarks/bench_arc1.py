"""adt-mcp beside the npm release of ARC-1, on the same simulators. See docs/performance.md."""

import argparse
import asyncio
import compileall
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import arc1_system as content
import platformdirs
from arc1_system import NEEDLE, PACKAGE, ROOT, SOURCES
from mcp_process import ADT_MCP, serve

import adt_core
import adt_mcp

RELEASE = "arc-1@1.0.0"
OWN_READ_MS = 5
SWITCHES = ("TRANSPORT_WRITES", "GIT_WRITES", "DATA_PREVIEW", "FREE_SQL")
OUR_SWITCHES = (*SWITCHES, "RAW_WRITES", "EXECUTE", "DEBUG")


class Row(NamedTuple):
    """A measure. Ours must be under `share` of ARC-1's; without one, it is only shown."""

    label: str
    unit: str
    share: float | None = 1


START = Row("Start-up: spawn to `tools/list`", "ms", 0.65)
FIRST = Row("Spawn to the first read's answer", "ms")
MEMORY_START = Row("Memory at `tools/list`", "MB", 0.65)
MEMORY_FIRST = Row("Memory after the first read", "MB", 0.65)
MEMORY_END = Row("Memory after the workload", "MB", 0.65)
SCHEMA = Row("Size of `tools/list`", "kB")
CPU_READ = Row("Server's CPU time for a read", "ms")
OWN_READ = Row("Read, without latency", "ms")
OWN_REREAD = Row("Read again, without latency", "ms")
READ = Row("Read", "ms", 1.05)
REREAD = Row("Read again", "ms", 1.05)
DEPS = Row(f"Dependencies, {content.USED} classes", "ms")
DEPS_AGAIN = Row("Dependencies again", "ms", None)
SCAN = Row(f"Scan {content.CLASSES} classes", "ms", 0.4)
EDIT = Row("Edit a method", "ms", 0.95)
ROWS = [row for row in list(globals().values()) if isinstance(row, Row)]


class Contender:
    """A server's command, and what was measured of it."""

    def __init__(self, command, switches=(), scan=None):
        self._command, self.scan = command, scan
        self._switches = {f"SAP_ALLOW_{name}": "true" for name in switches}
        self.values, self.requests = defaultdict(list), defaultdict(list)

    @asynccontextmanager
    async def started(self, system):
        with tempfile.TemporaryDirectory() as home:
            async with serve(system.url, Path(home), None, self._command, **self._switches) as run:
                yield run

    @asynccontextmanager
    async def timing(self, row, system):
        before, started = await system.requests(), time.perf_counter()
        yield
        self.values[row].append((time.perf_counter() - started) * 1000)
        self.requests[row].append(await system.requests() - before)

    def weigh(self, row, server):
        processes = [server.usage, *server.usage.children(recursive=True)]
        self.values[row].append(sum(each.memory_info().rss for each in processes) / 1e6)

    def median(self, row):
        return statistics.median(self.values[row])

    def cell(self, row):
        if row not in self.values:
            return ""
        value = self.median(row)
        text = f"{value:,.{0 if value >= 100 else 1}f} {row.unit}"
        sent = self.requests.get(row)
        return f"{text} ({statistics.median_low(sent)})" if sent else text


async def ask(server, tool, **arguments):
    answer = await server.call(tool, arguments)
    assert answer.ok, f"{tool} {arguments}: {answer.text}"
    return answer.text.replace("\r\n", "\n")


async def list_tools(server):
    answer = await server.request("tools/list", {})[1]
    return {tool["name"]: tool for tool in answer.result["tools"]}


async def read(server, name):
    assert SOURCES[name] in await ask(server, "SAPRead", type="CLAS", name=name), name


async def dependencies(server):
    text = await ask(server, "SAPContext", action="deps", type="CLAS", name=ROOT)
    for name in list(SOURCES)[: content.USED]:
        assert f"CLASS-METHODS {content.method(name)} RETURNING" in text, name
    assert "MOD 97" not in text, "A contract has no implementation."


async def our_scan(server):
    text = await ask(server, "SearchSource", query=NEEDLE, packages=[PACKAGE], class_includes=False)
    results = json.loads(text)["results"]
    return [(each["name"], hit["line"]) for each in results for hit in each["hits"]]


async def arc1_scan(server):
    """It has none. Reading all classes in parallel calls is several times faster than its grep."""
    listed = json.loads(await ask(server, "SAPRead", type="DEVC", name=PACKAGE, maxResults=1000))
    names = [each["name"] for each in listed if each["type"] == "CLAS/OC"]
    texts = await asyncio.gather(*(ask(server, "SAPRead", type="CLAS", name=n) for n in names))
    return hits_in(zip(names, texts, strict=True))


def hits_in(texts):
    return [
        (name, text[text.index("CLASS ") : text.index(NEEDLE)].count("\n") + 1)
        for name, text in texts
        if NEEDLE in text
    ]


async def time_reads(who, server, system, rows, names):
    for row in rows:
        for name in names:
            async with who.timing(row, system):
                await read(server, name)


async def time_edit(who, server, system, body, last):
    """Returns the answer. Our server's has a hash, which the next edit of that line passes on."""
    method = content.method(ROOT)
    edit = {"action": "edit_method", "type": "CLAS", "name": ROOT, "method": method}
    if digest := re.search(r", hash (\w+)", last):
        edit["expectedHash"] = digest[1]
    async with who.timing(EDIT, system):
        answer = await ask(server, "SAPWrite", **edit, source=body)
    place = rf"(?<=METHOD {method}\.\n).*?(?=\n  ENDMETHOD)"
    expected = re.sub(place, body, content.ROOT_SOURCE, count=1, flags=re.DOTALL)
    stored, locks = await system.root()
    assert (stored.split(), locks) == (expected.split(), 0)
    return answer


async def without_latency(who, system):
    first, *others = list(SOURCES)
    before, spawned = await system.requests(), time.perf_counter()
    async with who.started(system) as server:
        tools = await list_tools(server)
        who.values[START].append((time.perf_counter() - spawned) * 1000)
        who.weigh(MEMORY_START, server)
        assert "SAPRead" in tools
        await read(server, first)
        who.values[FIRST].append((time.perf_counter() - spawned) * 1000)
        who.weigh(MEMORY_FIRST, server)
        await system.settle()
        who.requests[FIRST].append(await system.requests() - before)
        await time_reads(who, server, system, (OWN_READ, OWN_REREAD), others[:50])
        used = sum(server.usage.cpu_times()[:2])
        for name in others[50:]:
            await read(server, name)
        used = sum(server.usage.cpu_times()[:2]) - used
        who.values[CPU_READ].append(used * 1000 / len(others[50:]))


async def with_latency(who, system):
    async with who.started(system) as server:
        *names, last = list(SOURCES)[-6:]
        await read(server, last)
        await system.settle()
        tools = await list_tools(server)  # ARC-1 shortens it once it has probed the system.
        assert {"SAPWrite", "SAPQuery", "SAPTransport"} <= set(tools)
        compact = json.dumps([*tools.values()], ensure_ascii=False, separators=(",", ":"))
        who.values[SCHEMA].append(len(compact.encode()) / 1000)
        await time_reads(who, server, system, (READ, REREAD), names)
        for row in (DEPS, DEPS_AGAIN):
            async with who.timing(row, system):
                await dependencies(server)
        async with who.timing(SCAN, system):
            hits = await who.scan(server)
        assert sorted(hits) == hits_in(SOURCES.items())
        await ask(server, "SAPRead", type="CLAS", name=ROOT)
        last = ""
        for number in range(3):
            last = await time_edit(who, server, system, f"    result = {number}.", last)
        who.weigh(MEMORY_END, server)
    await system.reset()


def find_node():
    """Its path and version, if it is new enough for ARC-1."""
    if node := shutil.which(os.environ.get("ADT_NODE") or "node"):
        version = subprocess.check_output([node, "--version"], text=True).strip()
        if int(version.removeprefix("v").partition(".")[0]) >= 22:
            return node, version
    return None


def install_arc1(node):
    folder = platformdirs.user_cache_path("adt-bench") / RELEASE
    if not (folder / "node_modules" / ".package-lock.json").exists():  # npm writes it last.
        folder.mkdir(parents=True, exist_ok=True)
        path = os.pathsep.join([str(Path(node).parent), os.environ["PATH"]])
        options = ("--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund")
        subprocess.run(
            [shutil.which("npm", path=path) or "npm", "install", *options, RELEASE],
            env=os.environ | {"PATH": path},
            stdout=sys.stderr,
            check=True,
        )
    return str(folder / "node_modules" / "arc-1" / "bin" / "arc1.js")


def report(ours, theirs, bare):
    """Print the table. True if every target is met."""
    print("| Measure (requests) | adt-mcp | ARC-1 | Ratio | Target | Bare server |")
    print("|---|--:|--:|--:|---|--:|")
    verdicts = []
    for row in ROWS:
        ratio, target = ours.median(row) / theirs.median(row), ""
        if row.share:
            goals = {f"ratio under {row.share}": ratio < row.share}
            if row is CPU_READ:
                goals[f"under {OWN_READ_MS} ms"] = ours.median(row) < OWN_READ_MS
            verdicts += goals.values()
            target = "; ".join(f"{k}: {'met' if met else '**missed**'}" for k, met in goals.items())
        cells = row.label, ours.cell(row), theirs.cell(row), f"{ratio:.2f}", target, bare.cell(row)
        print(f"| {' | '.join(cells)} |")
    return all(verdicts)


async def main(rounds):
    if not (found := find_node()):
        print("skipped: ARC-1 needs Node.js 22 or newer, on PATH or named in ADT_NODE")
        return 0
    node, version = found
    for package in (adt_core, adt_mcp):  # As an installer does. uv has compiled the libraries.
        compileall.compile_dir(package.__path__[0], quiet=1)
    ours = Contender(ADT_MCP, OUR_SWITCHES, our_scan)
    theirs = Contender((node, install_arc1(node)), SWITCHES, arc1_scan)
    bare = Contender((sys.executable, str(Path(__file__).with_name("bare_server.py"))))
    async with content.system(distant=False) as near, content.system(distant=True) as far:
        for who in (ours, theirs, bare):  # So that all find their files in the system's cache.
            async with who.started(near) as server:
                await read(server, content.name(0))
        for number in range(rounds):
            for job, system in ((without_latency, near), (with_latency, far)):
                for who in (theirs, ours) if number % 2 else (ours, theirs):
                    await job(who, system)
            await without_latency(bare, near)
    print(
        f"Medians of {rounds} rounds. Python {sys.version.split()[0]}, Node.js {version},"
        f" {RELEASE}, {os.cpu_count()} cores.\n"
    )
    return 0 if report(ours, theirs, bare) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    sys.exit(asyncio.run(main(parser.parse_args().rounds)))
