"""Each limit, just and grossly exceeded, through the real server under a memory cap.

Arguments pick the cases whose label holds one of them.
"""

import asyncio
import re
import sys
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from aiohttp import web
from mcp_process import MIB, Answer, serve

from adt_testkit import Simulator
from adt_testkit.simulator.server import Front

CAP = 640 * MIB
MAX_SECONDS = 5
"""Of the server's CPU time, which other load on the machine does not distort."""

_PROGRAM = {"type": "PROG", "name": "ZORDER_REPORT"}
_SWITCHES = {"SAP_ALLOW_FREE_SQL": "true", "SAP_ALLOW_DATA_PREVIEW": "true"}


class Case(NamedTuple):
    """`named` is a pattern that the error must hold. `reply` replaces SAP's next real answer."""

    label: str
    named: str
    tool: str
    arguments: dict[str, object]
    reply: tuple[dict[str, str], Iterable[bytes]] | None = None
    file_size: int = 0


class ReplacingFront(Front):
    """The simulator builds each reply in memory; this one streams."""

    reply: tuple[dict[str, str], Iterable[bytes]] | None = None

    async def handle(self, incoming: web.BaseRequest) -> web.StreamResponse:
        if not self.reply:
            return await super().handle(incoming)
        (headers, chunks), self.reply = self.reply, None
        response = web.StreamResponse(headers=headers)
        with suppress(ConnectionError):
            await response.prepare(incoming)
            for chunk in chunks:
                await response.write(chunk)
                await asyncio.sleep(0)
        return response


def filler(size: int) -> Iterator[bytes]:
    yield from repeat(b"*" * MIB, size // MIB)
    yield b"*" * (size % MIB)


def gzipped(size: int) -> Iterator[bytes]:
    """After a full flush each MiB compresses alike, so a bomb costs nothing to make."""
    packer = zlib.compressobj(9, wbits=31)
    first, rest = (packer.compress(b"*" * MIB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    yield first + rest * (size // MIB)


def sources() -> Iterator[Case]:
    update = _PROGRAM | {"action": "update"}
    line = "*" + "x" * 62 + "\n"
    for label, size in (("16 MiB + 1", 16 * MIB + 1), ("60 MiB", 60 * MIB), ("512 MiB", 512 * MIB)):
        source = (line * (size // 64 + 1))[:size]
        yield Case(f"source, {label}", "16 MiB", "SAPWrite", update | {"source": source})
    del source
    short = {"source": "A.\n" * (20 * MIB // 3)}
    for action, more in {
        "create": {"type": "PROG", "name": "ZNEW"},
        "edit_method": {"name": "ZCL_ORDER", "method": "total"},
        "add_method": {"name": "ZCL_ORDER", "method": "more"},
        "edit_unit": _PROGRAM | {"unit": "show_orders"},
    }.items():
        arguments = short | more | {"action": action}
        yield Case(f"source, 20 MiB of short lines, {action}", "16 MiB", "SAPWrite", arguments)
    for label, tool, more in (
        ("create FUNC", "SAPWrite", {"type": "FUNC", "name": "Z_NEW", "group": "ZORDER_API"}),
        ("create TABL", "SAPWrite", {"type": "TABL", "name": "ZNEW"}),
        ("update FUNC", "SAPWrite", {"type": "FUNC", "name": "Z_ORDER_PRICE"}),
        ("syntax", "SAPDiagnose", _PROGRAM),
    ):
        arguments = short | more | {"action": label.split()[0]}
        yield Case(f"source, 20 MiB of short lines, {label}", "16 MiB", tool, arguments)
    edit = {"action": "replace", "edits": [{"old": "ENDFORM", "new": short["source"]}]}
    yield Case("source, 20 MiB of short lines, replace", "16 MiB", "SAPWrite", _PROGRAM | edit)
    for label, size in (("16 MiB + 1", 16 * MIB + 1), ("4 GiB", 4096 * MIB)):
        arguments = update | {"sourceFile": "big.abap"}
        yield Case(f"source file, {label}", "(16|64) MiB", "SAPWrite", arguments, file_size=size)
    for length in (256, 15_000_000):
        arguments = update | {"source": "REPORT zorder_report.\n*" + "x" * (length - 1)}
        yield Case(f"line, {length:,} characters", "255", "SAPWrite", arguments)


def replies() -> Iterator[Case]:
    text, xml = {"Content-Type": "text/plain"}, {"Content-Type": "application/xml"}
    for label, size in (("256 MiB + 1", 256 * MIB + 1), ("16 GiB", 16384 * MIB)):
        for how, reply in {
            "announced": (text | {"Content-Length": str(size)}, filler(size)),
            "chunked": (text, filler(size)),
            "gzip": (text | {"Content-Encoding": "gzip"}, gzipped(size)),
        }.items():
            yield Case(f"reply, {label}, {how}", "256 MiB", "SAPRead", _PROGRAM, reply)
    laughs = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    for label, named, body in (
        ("201 levels", "200", "<a>" * 201 + "</a>" * 201),
        ("10,000,000 levels", "200", "<a>" * 10_000_000 + "</a>" * 10_000_000),
        ("one entity", "entities", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>'),
        ("entities of 100 GB", "entities", f'<!DOCTYPE a [<!ENTITY e0 "x">{laughs}]><a>&e11;</a>'),
    ):
        yield Case(f"XML, {label}", named, "SAPSearch", {"query": "Z*"}, (xml, [body.encode()]))


def counts() -> Iterator[Case]:
    for count in (501, 200_000):
        objects = [{"type": "PROG", "name": f"Z{number}"} for number in range(count)]
        for tool, action in (("SAPActivate", "activate"), ("SAPWrite", "batch_create")):
            arguments = {"action": action, "objects": objects}
            yield Case(f"objects, {count:,}, {action}", r"\b500\b", tool, arguments)
    for rows in (5001, 10**12):
        arguments = {"sql": "SELECT * FROM zorders", "maxRows": rows}
        yield Case(f"rows, {rows:,}, sql", "5,?000", "SAPQuery", arguments)
        arguments = {"action": "preview", "name": "ZORDERS", "maxRows": rows}
        yield Case(f"rows, {rows:,}, preview", "5,?000", "SAPQuery", arguments)
    for count in (201, 200_000):
        queries = [{"id": f"q{number}", "sql": "ZORDERS"} for number in range(count)]
        arguments = {"action": "batch", "queries": queries}
        yield Case(f"queries, {count:,}", r"\b200\b", "SAPQuery", arguments)


def patterns() -> Iterator[Case]:
    for label, pattern in {
        "catastrophic": r"(a|aa)+$",
        "nested repeats": r"(?:(?:(?:a{999}b?){999}b?){999}b?)",
        "nested +": "(" * 40 + "a" + "b?)+" * 40,
        "endless recursion": r"(?R)",
        "1,000,000 characters": "a" * 1_000_000,
    }.items():
        arguments = {"type": "CLAS", "name": "ZCL_LETTERS", "grep": pattern}
        yield Case(f"pattern, {label}", r"limit of|at most \d", "SAPRead", arguments)


def cap_memory() -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))


def peak_memory(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


async def measure(case: Case, front: ReplacingFront, url: str, home: Path) -> list[str]:
    """The result is what went wrong."""
    (home / "files").mkdir()
    with (home / "files/big.abap").open("wb") as file:
        file.writelines(repeat(b"*" * 63 + b"\n", min(case.file_size, 16 * MIB) // 64))
        file.write(b"*")
        file.truncate(case.file_size)
    roots = str(home / "files")
    async with serve(url, home, cap_memory, SAP_FILE_ROOTS=roots, **_SWITCHES) as server:
        await server.call("SAPRead", _PROGRAM)
        front.reply = case.reply
        front.requests.clear()
        start, spent = time.perf_counter(), sum(server.usage.cpu_times()[:2])
        try:
            answer = await server.call(case.tool, case.arguments)
            seconds, cpu = time.perf_counter() - start, sum(server.usage.cpu_times()[:2]) - spent
            peak = peak_memory(server.process.pid)
            after = await server.call("SAPRead", _PROGRAM)
        except (ConnectionError, TimeoutError) as error:
            answer = after = Answer(repr(error), ok=False)
            seconds, cpu, peak = time.perf_counter() - start, 0, 0
    checks = {
        "the limit is not named": not answer.ok and re.search(case.named, answer.text),
        "no answer afterwards": after.ok,
        "slow": cpu <= MAX_SECONDS,
        "it locked": not any("_action" in sent.query for sent in front.requests),
    }
    missed = [what for what, holds in checks.items() if not holds]
    print(
        f"{case.label:44} {seconds:6.2f} s {cpu:6.2f} s CPU {peak / MIB:4.0f} MiB "
        f" {'MISSED ' + ', '.join(missed) if missed else 'ok'}  {answer.text[:70]!r}",
        flush=True,
    )
    return missed


async def main() -> int:
    if sys.platform != "linux":
        print("Skipped: the memory cap and the peak need Linux.")
        return 0
    sim, missed = Simulator(), []
    front = sim._front = ReplacingFront(sim._system, 0)  # noqa: SLF001
    letters = f"* {'a' * 200}!"
    parts = dict.fromkeys(("definitions", "implementations", "macros", "testclasses"), letters)
    sim.add("CLAS", "ZCL_LETTERS", letters, includes=parts)
    async with sim:
        for group in (sources, replies, counts, patterns):
            for case in group():
                if any(word in case.label for word in sys.argv[1:] or [""]):
                    with tempfile.TemporaryDirectory() as home:
                        missed += await measure(case, front, sim.url, Path(home))
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
