"""A warm lint of a 1,000-line class through the SDK, against abaplint's own time for it."""

import asyncio
import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from adt_core import Storage, SystemConfig, connect
from adt_core.services.lint import install_abaplint
from adt_testkit import Simulator

TARGET = 1.3
WARM_UP, ROUNDS = 15, 40

# abaplint alone, with the same rules. It times itself, once for each line that it reads.
BARE = """
const { Registry, Config, MemoryFile } = require("@abaplint/core");
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { config, source } = JSON.parse(line);
  const start = performance.now();
  const file = new MemoryFile("zcl_big.clas.abap", source);
  const issues = new Registry(new Config(config)).addFile(file).parse().findIssues();
  console.log(JSON.stringify([(performance.now() - start) / 1000, issues.length]));
});
"""
METHOD = """  METHOD step_{n}.
    DATA total TYPE i.
    LOOP AT items INTO DATA(item) WHERE table_line > {n}.
      IF item MOD 2 = 0.
        total = total + item * {n}.
      ELSE.
        ADD item TO total.
      ENDIF.
    ENDLOOP.
    result = |Step {n}: {{ total }} of {{ lines( items ) }}|.
  ENDMETHOD.
"""


def big_class() -> str:
    steps = range(83)
    return (
        "CLASS zcl_big DEFINITION PUBLIC FINAL CREATE PUBLIC.\n  PUBLIC SECTION.\n"
        "    DATA items TYPE STANDARD TABLE OF i WITH EMPTY KEY.\n"
        + "".join(f"    METHODS step_{n} RETURNING VALUE(result) TYPE string.\n" for n in steps)
        + "ENDCLASS.\nCLASS zcl_big IMPLEMENTATION.\n"
        + "".join(METHOD.format(n=n) for n in steps)
        + "ENDCLASS."
    )


async def measure(storage: Storage) -> int:
    folder, source = await install_abaplint(storage), big_class()
    pipe = asyncio.subprocess.PIPE
    async with Simulator() as sim:
        system = SystemConfig(url=sim.url, user=sim.user, password=sim.password, proxy="")
        async with connect(system, storage=storage) as sap:
            start = time.perf_counter()
            await sap.lint.check(source)
            first = time.perf_counter() - start
            rules = await sap.lint.rules()
            syntax = {"version": rules.preset.abap_version, "errorNamespace": "^$"}
            config = json.dumps({"global": {}, "syntax": syntax, "rules": rules.enabled})
            bare = await asyncio.create_subprocess_exec(
                "node", "-e", BARE, cwd=folder, stdin=pipe, stdout=pipe
            )
            ours, own = [], []
            for number in range(WARM_UP + ROUNDS):  # In turns, so that both meet the same load.
                text = f"{source}\n* {number}"
                start = time.perf_counter()
                report = await sap.lint.check(text)
                ours.append(time.perf_counter() - start)
                bare.stdin.write(json.dumps({"config": config, "source": text}).encode() + b"\n")
                seconds, count = json.loads(await bare.stdout.readline())
                own.append(seconds)
                assert len(report.issues) == count == 83, (len(report.issues), count)
            bare.stdin.close()
            await bare.wait()
    warm, alone = (statistics.median(times[WARM_UP:]) for times in (ours, own))
    print(f"{len(source.splitlines())} lines, {len(rules.enabled)} rules; first call {first:.2f} s")
    print(f"Warm {warm * 1000:.1f} ms, abaplint alone {alone * 1000:.1f} ms")
    print(f"Ratio {warm / alone:.2f} (target: at most {TARGET})")
    return int(warm / alone > TARGET)


def main() -> int:
    if not shutil.which("npm"):
        print("Skipped: abaplint needs Node.js with npm.")
        return 0
    with tempfile.TemporaryDirectory() as name:
        return asyncio.run(measure(Storage(state=Path(name), cache=Path(name))))


if __name__ == "__main__":
    sys.exit(main())
