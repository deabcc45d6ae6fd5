"""Pull abapGit from one simulated system, and sync it into an empty one."""

import asyncio
import os
import sys
import tempfile
import time
from pathlib import Path

import adt_core
from adt_core.config import Storage
from adt_testkit import Simulator

TOP = "$ABAPGIT"
MAX_REQUESTS = 60


async def measure(project: str, scratch: Path) -> list[str]:
    """The result is the targets that were missed."""
    storage = Storage(state=scratch / "state", cache=scratch / "cache", file_roots=(scratch,))
    missed: list[str] = []

    async def step(label: str, sim: Simulator, action: str, folder: str, *, reads: bool) -> None:
        config = adt_core.SystemConfig(
            url=sim.url, user=sim.user, password=sim.password, policy=adt_core.Policy.permissive()
        )
        sim.requests.clear()
        start = time.perf_counter()
        async with adt_core.connect(config, storage=storage) as sap:
            report = await getattr(sap.sync, action)(scratch / folder, TOP)
        count, seconds = len(sim.requests), time.perf_counter() - start
        print(f"{label:12} {count:5} requests {seconds:6.1f} s  {report.counts}")
        missed.extend(f"{label}: {x.ref} {x.messages}" for x in report.objects if not x.ok)
        if reads and count > MAX_REQUESTS:
            missed.append(f"{label}: over {MAX_REQUESTS} requests")
        if reads and (report.batch_id or any(sent.method == "PUT" for sent in sim.requests)):
            missed.append(f"{label}: it wrote to SAP")

    async with Simulator(sample=False) as full, Simulator(sample=False) as empty:
        loaded = full.load_abapgit(project, TOP)
        empty.add_package(TOP)
        await step("pull", full, "pull", "first", reads=True)
        await step("status", full, "status", "first", reads=True)
        await step("sync", empty, "sync", "first", reads=False)
        await step("second sync", empty, "sync", "first", reads=True)
        parts = [(each, part) for each in loaded.objects for part in each.files]
        for each, part in parts:
            one, other = (sim.source(each.type, each.name, include=part) for sim in (full, empty))
            # A signature travels as SE37's comment, which is in upper case.
            if one != other and not (each.type == "FUNC" and one.lower() == other.lower()):
                missed.append(f"{each.type} {each.name} {part} differs")
        print(f"{len(parts)} sources of {len(loaded.objects)} objects compared")
    return missed


def main() -> int:
    project = os.environ.get("ADT_ABAPGIT")
    if not project:
        print("Skipped: ADT_ABAPGIT does not name a checkout of abapGit.")
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        missed = asyncio.run(measure(project, Path(scratch)))
    for line in missed[:20]:
        print(f"MISSED {line}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
