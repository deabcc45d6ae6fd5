"""Pull packages of 1,250 and 5,000 objects, and check that time and memory grow in proportion."""

import asyncio
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import adt_core
from adt_core.config import Storage

SIZES = (1250, 5000)
MOST_GROWTH = 1.3
"""How much more an object may cost in the larger package."""
CLASS = "CLASS {0} DEFINITION PUBLIC.\nENDCLASS.\nCLASS {0} IMPLEMENTATION.\nENDCLASS.\n"
TABLE = "@EndUserText.label : 'T'\ndefine table {0} {{\n  key id : {1} not null;\n}}"


async def pull_twice(url: str, user: str, password: str) -> None:
    """Print the CPU seconds of both pulls, and the megabytes that they added."""

    def usage() -> tuple[float, float]:
        own = resource.getrusage(resource.RUSAGE_SELF)
        return own.ru_utime + own.ru_stime, own.ru_maxrss / 1024

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        storage = Storage(state=scratch / "state", cache=scratch / "cache", file_roots=(scratch,))
        config = adt_core.SystemConfig(url=url, user=user, password=password)
        async with adt_core.connect(config, storage=storage) as sap:
            await sap.sync.pull(scratch / "warm", "$SMALL")
            marks = [usage()]
            for result in ("pulled", "unchanged"):
                report = await sap.sync.pull(scratch / "folder", "$BIG")
                if list(report.counts) != [result]:
                    sys.exit(f"Not all were {result}: {report.counts}")
                marks.append(usage())
    print(marks[1][0] - marks[0][0], marks[2][0] - marks[1][0], marks[2][1] - marks[0][1])


async def measure(size: int) -> list[float]:
    """The client runs in a process of its own, so that the simulator is not counted."""
    from adt_testkit import Simulator

    async with Simulator(sample=False) as sim:
        sim.add("PROG", "ZSMALL", "REPORT zsmall.", "$SMALL")
        for number in range(size // 5):
            sim.add_document("DOMA", f"ZD{number}", "$BIG")
            sim.add_document("DTEL", f"ZE{number}", "$BIG")
            sim.add("TABL", f"ZT{number}", TABLE.format(f"zt{number}", f"ze{number}"), "$BIG")
            sim.add(
                "CLAS", f"ZC{number}", CLASS.format(f"zc{number}") + "* comment\n" * 200, "$BIG"
            )
            sim.add("PROG", f"ZP{number}", f"REPORT zp{number}." + "\nWRITE 1." * 200, "$BIG")
        # Through a shell that forks, the child does not inherit this process's peak memory.
        command = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, __file__, sim.url, sim.user]
        environment = os.environ | {"SAP_PASSWORD": sim.password}
        output = await asyncio.to_thread(subprocess.check_output, command, env=environment)
        first, second, memory = map(float, output.split())
        print(
            f"{size:5} objects: {len(sim.requests):4} requests, {first:5.1f} s and {second:5.1f} s"
            f" of CPU for the first and the second pull, {memory:4.0f} MB"
        )
    return [first / size, second / size, memory / size]


def main() -> int:
    if sys.argv[1:]:
        asyncio.run(pull_twice(sys.argv[1], sys.argv[2], os.environ["SAP_PASSWORD"]))
        return 0
    small, large = (asyncio.run(measure(size)) for size in SIZES)
    growth = [after / before for before, after in zip(small, large, strict=True)]
    print("Cost of an object, large to small:", ", ".join(f"{each:.2f}" for each in growth))
    return int(max(growth) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
