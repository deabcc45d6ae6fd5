"""The simulated systems of bench_arc1.py, in a process of their own."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

from adt_testkit import Simulator

LATENCY_MS, PART_LATENCY_MS = 50, 13
PACKAGE, CLASSES = "$BENCH", 300
ROOT, USED = "ZCL_ROOT", 10
NEEDLE, EVERY = "CALL TRANSACTION", 10


def name(number):
    return f"ZCL_{number:03}"


def source(name, first=()):
    """About 10 kB in 10 methods. `first` are the first statements of the first one."""
    methods = [f"{name[4:].lower()}_step_{number}" for number in range(10)]
    lines = [f"CLASS {name.lower()} DEFINITION PUBLIC FINAL CREATE PUBLIC.", "  PUBLIC SECTION."]
    lines += [f"    CLASS-METHODS m_{each} RETURNING VALUE(result) TYPE i." for each in methods]
    lines += ["ENDCLASS.", "", f"CLASS {name.lower()} IMPLEMENTATION."]
    for each in methods:
        body = [f"result = result + {line} * ( result MOD 97 )." for line in range(21)]
        body = [*first, *body] if each == methods[0] else body
        lines += [f"  METHOD m_{each}.", *(f"    {line}" for line in body), "  ENDMETHOD."]
    return "\n".join([*lines, "ENDCLASS."])


def method(name):
    return f"m_{name[4:].lower()}_step_0"


SOURCES = {
    name(number): source(name(number), [] if number % EVERY else [f"{NEEDLE} 'VA03'."])
    for number in range(CLASSES)
}
ROOT_SOURCE = source(
    ROOT, [f"result = {name(number).lower()}=>{method(name(number))}( )." for number in range(USED)]
)


class System:
    """The benchmark's end of the pipe."""

    def __init__(self, child, url):
        self._child, self.url = child, url

    async def _ask(self, question):
        self._child.stdin.write(f"{question}\n".encode())
        return json.loads(await self._child.stdout.readline())

    async def requests(self):
        return await self._ask("requests")

    async def root(self):
        """Its newest source, and the number of locks."""
        return await self._ask("root")

    async def reset(self):
        await self._ask("reset")

    async def settle(self):
        """Wait until the requests that a server sends unasked have ended."""
        count = None
        while count != (count := await self.requests()):  # noqa: ASYNC110
            await asyncio.sleep(0.25)


@asynccontextmanager
async def system(*, distant):
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, __file__, str(distant), stdin=pipe, stdout=pipe
    )
    try:
        yield System(child, json.loads(await child.stdout.readline()))
    finally:
        child.stdin.close()
        await child.wait()


async def _serve(distant):
    latency = {"latency_ms": LATENCY_MS, "part_latency_ms": PART_LATENCY_MS} if distant else {}
    sim = Simulator(sample=False, **latency)
    for each, text in SOURCES.items():
        sim.add("CLAS", each, text, PACKAGE)
    sim.add("CLAS", ROOT, ROOT_SOURCE)
    async with sim:
        print(json.dumps(sim.url), flush=True)
        while question := (await asyncio.to_thread(sys.stdin.readline)).strip():
            if question == "reset":
                sim.add("CLAS", ROOT, ROOT_SOURCE)
            if question == "root":
                print(json.dumps([sim.source("CLAS", ROOT), len(sim.locks)]), flush=True)
            else:
                print(len(sim.requests), flush=True)


if __name__ == "__main__":
    asyncio.run(_serve(sys.argv[1] == "True"))
