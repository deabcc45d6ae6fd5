"""Add a parameter to a method of abapGit and to its five callers, test and gate it, and undo it."""

import asyncio
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from mcp_process import serve

from adt_testkit import Simulator

MAX_CALLS, MAX_BYTES = 10, 25_000
CLASS, METHOD, SET = "ZCL_ABAPGIT_LOG_VIEWER", "show_log", "log-title"
PARAMETER = "        !iv_title TYPE string"


async def job(call) -> None:
    """The edits are made from the answers before them."""
    target = {"type": "CLAS", "name": CLASS}
    body = await call("SAPRead", **target, method=METHOD)
    declared = await call("SAPRead", **target, grep=f"METHODS {METHOD}")
    uses = json.loads(await call("SAPNavigate", action="references", **target, method=METHOD))
    new = {"description": "Title of the log", "package": uses[0]["packageName"]}
    created = await call("SAPTransport", action="create", **new)
    transport = re.search(r"\w{3}K9\d{5}", created)[0]

    head = re.search(rf"CLASS-METHODS {METHOD}\b", declared)[0]
    title = re.search(r"set_list_header\( .* \)", body)[0]
    own = [
        {"old": f"{head}\n      IMPORTING", "new": f"{head}\n      IMPORTING\n{PARAMETER}"},
        {"old": title, "new": "set_list_header( |{ iv_title }| )"},
    ]
    items = [target | {"edits": own}]
    for use in uses:
        text = use["snippet"].replace(f"{METHOD}( ", f"{METHOD}( iv_title = `Log` ii_log = ")
        edits = [{"old": use["snippet"], "new": text}]
        items.append({"type": use["type"], "name": use["name"], "edits": edits})
    await call(
        "SAPWrite",
        action="batch_edit",
        objects=items,
        changeSet=SET,
        transport=transport,
        activate=True,
    )
    await call("SAPDiagnose", action="unittest", changeSet=SET)
    await call("SAPTransport", action="gate", id=transport)
    await call("SAPWrite", action="undo", changeSet=SET, activate=True)


async def measure(project: str, home: Path, *, verbose: bool) -> list[str]:
    """The result is the targets that were missed."""
    missed, sizes = [], []
    async with Simulator(sample=False) as sim:
        loaded = sim.load_abapgit(project, "ZABAPGIT", transportable=True)
        parts = [(x.type, x.name, part) for x in loaded.objects for part in x.files]

        def running() -> dict[tuple[str, str, str], str]:
            return {key: sim.source(*key[:2], "active", key[2]) for key in parts}

        before, changed = running(), set()
        rights = {"SAP_ALLOWED_PACKAGES": "Z*", "SAP_ALLOW_TRANSPORT_WRITES": "true"}
        async with serve(sim.url, home, SAP_REVIEW="destructive", **rights) as server:

            async def call(tool: str, **arguments) -> str:
                sim.requests.clear()
                answer = await server.call(tool, arguments)
                sizes.append(len(answer.text.encode()))
                label = f"{tool} {arguments.get('action', '')}"
                print(f"{label:24} {sizes[-1]:6} bytes {len(sim.requests):4} requests")
                if verbose:
                    print(answer.text)
                if not answer.ok:
                    missed.append(f"{label}: {answer.text}")
                changed.update(key[1] for key, text in running().items() if text != before[key])
                return answer.text

            await job(call)
        print(f"{len(sizes)} calls, {sum(sizes)} bytes answered, {len(changed)} objects changed")
        if len(changed) != 6 or running() != before:
            missed.append("six objects must be changed, and then be as before")
    if len(sizes) > MAX_CALLS or sum(sizes) > MAX_BYTES:
        missed.append(f"over {MAX_CALLS} calls or {MAX_BYTES} bytes")
    return missed


def main() -> int:
    project = os.environ.get("ADT_ABAPGIT")
    if not project:
        print("Skipped: ADT_ABAPGIT does not name a checkout of abapGit.")
        return 0
    with tempfile.TemporaryDirectory() as home:
        missed = asyncio.run(measure(project, Path(home), verbose="--verbose" in sys.argv))
    for line in missed:
        print(f"MISSED {line[:600]}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
