"""Five whole jobs on real sources, by adt-mcp and by ARC-1. See docs/performance.md."""

import argparse
import asyncio
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import jobs_content as task
from arc1_system import LATENCY_MS, PART_LATENCY_MS
from bench_arc1 import RELEASE, find_node, install_arc1
from jobs_calls import Arc1, Ours
from jobs_content import World
from mcp_process import ADT_MCP, serve

from adt_testkit import Simulator

MEASURES = {"Calls": 0.5, "Bytes answered": 0.5, "Bytes sent": None, "Requests": None, "ms": 1}
"""Our sum must be at most this share of ARC-1's. Without one, it is only shown."""
PARAMETER_JOB = {"Calls": 10, "Bytes answered": 25_000}
SETTINGS = {
    "SAP_ALLOWED_PACKAGES": "Z*,/DMO/*",
    "SAP_ALLOW_TRANSPORT_WRITES": "true",
    "SAP_REVIEW": "destructive",
}


async def understand(world, calls):
    source, context = await calls.understand()
    assert world.text("CLAS", task.STUDIED) in source
    assert not task.undescribed(source, context)
    world.require({})


async def add_parameter(world, calls):
    transport = await calls.add_parameter(world.package)
    world.require(task.PARAMETER_CHANGE, transport)
    await calls.check(transport)
    await calls.take_back(transport)
    world.require({})


async def rename(world, calls):
    transport = world.sim.add_transport("Rename")
    await calls.rename(transport)
    world.require(task.RENAME, transport)


async def add_field(world, calls):
    transport = world.sim.add_transport("Remark")
    await calls.add_field(transport)
    world.require(task.NEW_FIELD, transport)


async def review(world, calls):
    transport = world.sim.add_transport("Title of the log", "ANNA", task.PARAMETER_CHANGE)
    for key, change in task.PARAMETER_CHANGE.items():
        world.sim.as_user("ANNA").edit(*key, change)
    world.sim.script_atc("ii_log = mi_common_log", task.FINDING)
    diff, checks = await calls.review(transport)
    for key, change in task.PARAMETER_CHANGE.items():
        old = world.text(*key)
        for line in set(change(old).split("\n")) - set(old.split("\n")):
            assert f"\n+{line}" in diff, f"The review lacks {line}"
    assert task.FINDING in checks
    world.require(task.PARAMETER_CHANGE, transport)


ABAPGIT, FLIGHT = ("ADT_ABAPGIT", "ZABAPGIT"), ("ADT_FLIGHT", "/DMO/FLIGHT")
JOBS = {
    "Understand a class": (understand, ABAPGIT),
    "Add a parameter": (add_parameter, ABAPGIT),
    "Rename a method": (rename, ABAPGIT),
    "Add a RAP field": (add_field, FLIGHT),
    "Review a request": (review, ABAPGIT),
}


async def measure(label, command, kind, *, verbose):
    """Do one job with a new server on a new system."""
    (job, (variable, package)), cost = JOBS[label], Counter()
    sim = Simulator(latency_ms=LATENCY_MS, part_latency_ms=PART_LATENCY_MS)
    world, open_calls, since = World(sim, os.environ[variable], package), 0, 0

    async def call(tool, **arguments):
        """The clock runs while a call is open. A confirmation is one more call."""
        nonlocal open_calls, since
        since, open_calls = since if open_calls else time.perf_counter(), open_calls + 1
        answer = await server.call(tool, arguments)
        if not (open_calls := open_calls - 1):
            cost["ms"] += (time.perf_counter() - since) * 1000
        cost["Calls"] += 1
        cost["Bytes answered"] += len(answer.text.encode())
        cost["Bytes sent"] += len(json.dumps(arguments, separators=(",", ":")).encode())
        if verbose:
            print(f"--- {tool} {json.dumps(arguments)[:150]}\n{answer.text}")
        if asked := re.search(r"reviewToken=(\w+).* accept=(\[.*?\])", answer.text):
            return await call(tool, **arguments, reviewToken=asked[1], accept=json.loads(asked[2]))
        assert answer.ok or answer.text.startswith("NO-GO"), f"{tool} {arguments}: {answer.text}"
        return answer.text.replace("\r\n", "\n")

    with tempfile.TemporaryDirectory() as home:
        async with sim, serve(sim.url, Path(home), None, command, **SETTINGS) as server:
            await server.call("SAPRead", {"type": "CLAS", "name": "ZCL_ORDER"})
            while sim.requests:  # The logon and ARC-1's probes do not count.
                sim.requests.clear()
                await asyncio.sleep(0.25)
            await job(world, kind(call))
            cost["Requests"] = len(sim.requests)
    return cost


def report(ours, theirs):
    """Print the table. The result is the targets that were missed."""
    print(f"| adt-mcp / ARC-1 | {' | '.join(MEASURES)} |\n|---|{'--:|' * len(MEASURES)}")
    for costs in (ours, theirs):
        costs["Sum"] = sum(costs.values(), Counter())
    for label in ours:
        cells = (f"{ours[label][x]:,.0f} / {theirs[label][x]:,.0f}" for x in MEASURES)
        print(f"| {label} | {' | '.join(cells)} |")
    ratios = {x: ours["Sum"][x] / theirs["Sum"][x] for x in MEASURES}
    missed = [x for x, share in MEASURES.items() if share and ratios[x] > share]
    print(f"| Ratio | {' | '.join(f'{ratio:.2f}' for ratio in ratios.values())} |")
    verdicts = (
        f"at most {share}: {'**missed**' if x in missed else 'met'}" if share else ""
        for x, share in MEASURES.items()
    )
    print(f"| Target | {' | '.join(verdicts)} |")
    own = ours["Add a parameter"]
    return missed + [f"{x} of the parameter job" for x, n in PARAMETER_JOB.items() if own[x] > n]


async def main(*, verbose):
    if not all(os.environ.get(variable) for variable, _ in (ABAPGIT, FLIGHT)):
        print("Skipped: ADT_ABAPGIT and ADT_FLIGHT do not name checkouts of abapGit and flight.")
        return 0
    if not (found := find_node()):
        print("Skipped: ARC-1 needs Node.js 22 or newer, on PATH or named in ADT_NODE.")
        return 0
    node, version = found
    arc1, ours, theirs = (node, install_arc1(node)), {}, {}
    for label in JOBS:
        ours[label] = await measure(label, ADT_MCP, Ours, verbose=verbose)
        theirs[label] = await measure(label, arc1, Arc1, verbose=verbose)
    print(
        f"Python {sys.version.split()[0]}, Node.js {version}, {RELEASE}, {os.cpu_count()} cores.\n"
    )
    missed = report(ours, theirs)
    for target in missed:
        print(f"MISSED {target}")
    return 1 if missed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="print each call and its answer")
    sys.exit(asyncio.run(main(verbose=parser.parse_args().verbose)))
