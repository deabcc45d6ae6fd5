"""Scanning the main sources of 1,000 and 10,000 classes in 11 packages.

The simulator takes 50 ms a request and 13 ms a batch part. It runs in a process of its own, so
that time and memory are the client's. Requests are counted by the simulator.
"""

import asyncio
import json
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import adt_core
from adt_core.ops.source import read_text

NEEDLE = "CALL TRANSACTION"
EVERY = 10


def source(number):
    """About 10 kB."""
    lines = [f"    total = total + line_{line:03}-amount * {number}." for line in range(230)]
    if number % EVERY == 0:
        lines[100] = f"    {NEEDLE} 'VA03'."
    return "\n".join([f"CLASS zcl_{number:05} IMPLEMENTATION.", *lines, "ENDCLASS."])


async def serve(count, batch):
    """Prints its address, and then the requests so far for each line of input."""
    from adt_testkit import Simulator

    sim = Simulator(sample=False, latency_ms=50, part_latency_ms=13, batch=batch)
    for number in range(10):
        sim.add_package(f"ZBENCH_{number}", "ZBENCH")
    packages = ["ZBENCH", *(f"ZBENCH_{number}" for number in range(10))]
    for number in range(count):
        sim.add("CLAS", f"ZCL_{number:05}", source(number), packages[number % 11])
    async with sim:
        print(json.dumps({"url": sim.url, "user": sim.user, "password": sim.password}), flush=True)
        while await asyncio.to_thread(sys.stdin.readline):
            print(len(sim.requests), flush=True)


@asynccontextmanager
async def system(count, *, batch):
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, __file__, str(count), str(batch), stdin=pipe, stdout=pipe
    )

    async def requests():
        child.stdin.write(b"\n")
        return int(await child.stdout.readline())

    try:
        config = adt_core.SystemConfig(**json.loads(await child.stdout.readline()))
        with tempfile.TemporaryDirectory() as home:
            storage = adt_core.Storage(state=Path(home))
            async with adt_core.connect(config, storage=storage) as sap:
                yield sap, requests
    finally:
        child.stdin.close()
        await child.wait()


async def scan(sap):
    found = await sap.search.scan(NEEDLE, "ZBENCH", class_includes=False, max_objects=10_000)
    assert not found.truncated
    assert not found.unreadable
    return [(hit.name, hit.line) for hit in found.hits]


async def singles(sap):
    """The same job with one request per source, 8 at a time and without a pause."""
    refs = [hit.ref for hit in (await sap.packages.walk("ZBENCH")).objects]
    texts = await asyncio.gather(*(sap.run(read_text(ref, "main", "active")) for ref in refs))
    return [
        (ref.name, stored.text[: stored.text.index(NEEDLE)].count("\n") + 1)
        for ref, stored in zip(refs, texts, strict=True)
        if NEEDLE in stored.text
    ]


async def measure(label, job, count, *, batch):
    async with system(count, batch=batch) as (sap, requests):
        started = time.perf_counter()
        hits = await job(sap)
        seconds, sent = time.perf_counter() - started, await requests()
    assert sorted(hits) == [(f"ZCL_{number:05}", 102) for number in range(0, count, EVERY)]
    print(f"{label:<38} {seconds:6.2f} s {sent:6} requests")
    return seconds, sent, hits


def peak_megabytes():
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


async def main():
    import adt_core._session.network  # noqa: F401 - Or the first job alone would pay for it.

    small, sent, hits = await measure("1,000 classes", scan, 1000, batch=True)
    single, _, _ = await measure("1,000 classes, single requests", singles, 1000, batch=False)
    _, _, same = await measure("1,000 classes, scan without envelopes", scan, 1000, batch=False)
    large, _, _ = await measure("10,000 classes", scan, 10_000, batch=True)
    targets = {
        f"{sent} requests, at most 40": sent <= 40,
        f"{single / small:.2f} times as fast as single requests, at least 3": single >= 3 * small,
        f"{large / small:.1f} times as long for 10,000, at most 11": large <= 11 * small,
        "the same hits without envelopes": hits == same,
    }
    if (peak := peak_megabytes()) is None:
        print("skipped: peak memory is not measured on Windows")
    else:
        targets[f"{peak:.0f} MB at the peak, under 200"] = peak < 200
    for text, met in targets.items():
        print("met:   " if met else "MISSED:", text)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    job = serve(int(sys.argv[1]), sys.argv[2] == "True") if sys.argv[1:] else main()
    sys.exit(asyncio.run(job))
