"""A 20 MB where-used reply: how long it holds up the event loop, and how much memory it takes.

The simulator runs in this process and the client in a child, so neither is measured as the other.
"""

import asyncio
import json
import os
import sys
import tempfile
import tracemalloc
from time import perf_counter

import adt_core
from adt_core.ops import where_used
from adt_core.wire import xml
from adt_testkit import Simulator

SIZE = 20_000_000
MAX_STALL = 0.1
MAX_MEMORY_SHARE = 0.6
URI = "/sap/bc/adt/oo/classes/zcl_order"


def reply():
    """Classes with one test include each, in rows of the size and shape that SAP sends."""

    def row(uri, parent, name, about, *, traits="", identifier=""):
        return (
            f'<usageReferences:referencedObject uri="{uri}" parentUri="{parent}" isResult="false"'
            f' canHaveChildren="true"{traits}><usageReferences:adtObject adtcore:name="{name}"'
            f' adtcore:responsible="SAP"{about} xmlns:adtcore="http://www.sap.com/adt/core">'
            '<adtcore:packageRef adtcore:uri="/sap/bc/adt/packages/zshop" adtcore:type="DEVC/K"'
            f' adtcore:name="ZSHOP"/></usageReferences:adtObject>{identifier}'
            "</usageReferences:referencedObject>"
        )

    def pair(number):
        name = f"ZCL_USER_{number:06}"
        uri = f"/sap/bc/adt/oo/classes/{name.lower()}"
        key = f"ABAPFullName;{name:=<30}CP;{name:=<30}CCAU;\\TY:ZCL_ORDER"
        return row(uri, "/sap/bc/adt/packages/zshop", name, ' adtcore:type="CLAS/OC"') + row(
            f"{uri}/includes/testclasses",
            uri,
            "Local Test Classes",
            "",
            traits=' usageInformation="gradeDirect,includeTest"',
            identifier=f"<objectIdentifier>{key}</objectIdentifier>",
        )

    count = SIZE // len(pair(0)) + 1
    return count, (
        '<?xml version="1.0" encoding="utf-8"?><usageReferences:usageReferenceResult'
        f' numberOfResults="{count}" xmlns:usageReferences="http://www.sap.com/adt/ris/usageReferences">'
        f"<usageReferences:referencedObjects>{''.join(map(pair, reversed(range(count))))}"
        "</usageReferences:referencedObjects></usageReferences:usageReferenceResult>"
    ).encode()


async def streamed(sap):
    found = await sap.navigation.references(uri=URI, snippets=False, fresh=True)
    assert [x.name for x in found.usages] == [f"ZCL_USER_{n:06}" for n in range(200)]
    assert found.truncated
    return found.found


async def plain(sap):
    """What the same request costs if its reply is decoded like any other."""
    root = xml.parse(await sap.run(where_used.usages(URI)))
    rows = root.children("referencedObjects/referencedObject")
    return sum(bool(row["usageInformation"]) for row in rows)


async def longest(step, work):
    """The longest that `step` takes, repeated until `work` is done."""
    worst = 0.0
    while not work.done():
        start = perf_counter()
        await step()
        worst = max(worst, perf_counter() - start)
    return worst


async def measure(sap, read):
    async def other_call():
        await sap.objects.info("CLAS", "ZCL_ORDER")
        await asyncio.sleep(0.01)

    start = perf_counter()
    work = asyncio.ensure_future(read(sap))
    stall, call = await asyncio.gather(
        longest(lambda: asyncio.sleep(0.001), work), longest(other_call, work)
    )
    figures = {"usages": await work, "seconds": perf_counter() - start}
    tracemalloc.start()  # In a second run, because tracing distorts the times.
    await read(sap)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return figures | {"stall": stall, "call": call - 0.01, "peak": peak}


async def client(url, user):
    config = adt_core.SystemConfig(url=url, user=user, password=Simulator.password)
    async with adt_core.connect(config) as sap:
        await sap.navigation.hierarchy(name="ZCL_ORDER")  # Logs on.
        print(json.dumps({read.__name__: await measure(sap, read) for read in (streamed, plain)}))


async def main(home):
    count, body = reply()
    async with Simulator() as sim:
        sim.on("POST", "*/usageReferences", times=None).status(200, body)
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, __file__, sim.url, sim.user),
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"ADT_MCP_HOME": home, "no_proxy": "127.0.0.1"},
        )
        output, _ = await child.communicate()
    if child.returncode:
        return 1
    results = json.loads(output)
    print(f"Where-used reply of {len(body) / 1e6:.1f} MB with {count:,} usages")
    for name, x in results.items():
        print(
            f"{name:>9}: {x['seconds']:.2f} s, longest stall {x['stall'] * 1000:.0f} ms,"
            f" slowest other call {x['call'] * 1000:.0f} ms, peak {x['peak'] / 1e6:.0f} MB"
        )
    ours, theirs = results["streamed"], results["plain"]
    targets = {
        "every usage is counted": ours["usages"] == theirs["usages"] == count,
        f"no stall over {MAX_STALL * 1000:.0f} ms": ours["stall"] <= MAX_STALL,
        f"at most {MAX_MEMORY_SHARE:.0%} of the plain parse's memory": (
            ours["peak"] <= MAX_MEMORY_SHARE * theirs["peak"]
        ),
    }
    for target, met in targets.items():
        print("met:   " if met else "MISSED:", target)
    return int(not all(targets.values()))


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run(client(*sys.argv[1:]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(asyncio.run(main(folder)))
