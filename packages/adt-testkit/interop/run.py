#!/usr/bin/env python3
"""Runs the given Node test files against a simulator of each release. `nox -s interop` calls it."""

import asyncio
import os
import sys
from pathlib import Path

from adt_testkit import Simulator

RELEASES = ("816", "758", "750", "cloud")


def prepare(sim: Simulator) -> None:
    """Script what the tests cannot bring about over HTTP."""
    sim.as_user("COLLEAGUE").lock("CLAS", "ZCL_SHOP_STOCK")
    sim.script_unit_tests("CLAS", "ZCL_ORDER", failed={"LTCL_ORDER->SUMS_ITEMS": "Wrong total"})
    sim.script_atc("LOOP AT", "Loop without a key", 1, check="Performance", message_id="LOOP")
    sim.add_dump("COMPUTE_INT_ZERODIVIDE", "PROG", "ZORDER_REPORT", 3, text="Division by zero")
    sim.add_dump("CONVT_NO_NUMBER", "CLAS", "ZCL_ORDER", 5, user="COLLEAGUE")


async def passes(release: str, tests: list[str]) -> bool:
    sys.stdout.write(f"Release {release}\n")
    sys.stdout.flush()
    async with Simulator(release=release) as sim:
        prepare(sim)
        foreign_locks = sim.locks
        inherited = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        logon = {"URL": sim.url, "USER": sim.user, "PASSWORD": sim.password, "CLIENT": sim.client}
        own = {f"SIMULATOR_{name}": value for name, value in (logon | {"RELEASE": release}).items()}
        node = await asyncio.create_subprocess_exec(
            "node", "--test", "--test-reporter=spec", *tests, env=inherited | own
        )
        if await node.wait():
            return False
        logs_off = Path(tests[0]).parent.name != "arc-1"  # It lets its contexts time out.
        clean = sim.locks == foreign_locks and not (
            sim.failed_logons or (logs_off and sim.contexts)
        )
        if not (clean and sim.requests):
            sys.stderr.write(f"No request, a failed logon, or left: {sim.locks} {sim.contexts}\n")
            return False
    return True


if __name__ == "__main__":
    verdicts = [asyncio.run(passes(release, sys.argv[1:])) for release in RELEASES]
    sys.exit(not all(verdicts))
