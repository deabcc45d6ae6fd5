"""Mixed calls through the real server, with faults and a colleague. See docs/performance.md."""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

from mcp_process import MIB
from soak_caller import Chat, Work
from soak_oracle import Oracle
from soak_process import Process
from soak_sets import Sets
from soak_system import TIMEOUT, StormyFront

from adt_testkit import Simulator

PROCESSES, CHATS = 3, 2
"""The first process runs throughout, so that its memory can be watched."""
RESTART_AFTER = 150
"""Calls, on average, until one of the others is ended."""
ROUND = 500
"""Calls between two pauses, in which locks, contexts and memory are looked at."""
SETTLES_WITHIN = 5
MAX_GROWTH = 3 * MIB
"""Over the second half of the run."""

# Lines that are appended to modules in a copy of adt_core, and the fault that must then be found.
SABOTAGE = {
    "merge": (
        "lost change",
        {"_write/merge/rebase.py": "merge = lambda base, ours, theirs: ours"},
    ),
    "base": (
        "lost change",
        {"_context/baselines.py": "Baselines.all = lambda *on, was=Baselines.all: was(*on)[-1:]"},
    ),
    "undo": (
        "wrong undo",
        {
            "_write/undo/revert.py": "async def undo(ctx, entries, options, undo=undo, **more):\n"
            "    result = await undo(ctx, entries, options, **more)\n"
            "    if entries and not result.ok:\n"
            "        await _finish(ctx, _Reversal(list(entries)), awaits_activation=False)\n"
            "    return result"
        },
    ),
    "rollback": (
        "half applied",
        {
            "_write/sets/rollback.py": "async def roll_back(ctx, batch, *_):\n"
            "    unfinished.forget(ctx, batch)\n    return Standing((), {})"
        },
    ),
    "plan": (
        "half applied",
        {"_write/sets/unfinished.py": "async def store(*_):\n    pass"},
    ),
    "kill": ("left behind", {"_session/open_sessions.py": "OpenSessions.adopt = lambda *_: []"}),
    "unlock": (
        "left behind",
        {
            "_write/locking/scope.py": "async def _stay(self):\n    pass\n"
            "LockScope.release = _stay",
            "_session/stateful_context.py": "StatefulContext.end = lambda *_: asyncio.sleep(0)",
            "_gate/executor.py": "Executor.run_last = Executor.run",
        },
    ),
    "read-back": (
        "applied though reported as not made",
        {
            "errors.py": "NetworkError.leaves_doubt = False",
            "_write/outcome.py": "_NO_READ_BACK += (errors.NetworkError,)",
        },
    ),
    "errors": (
        "false success",
        {
            "_write/parts.py": "write = lambda *_: __import__('asyncio').sleep(0)\n"
            "async def read_back(ctx, scope, result, *_):\n    return evolve(result, written=True)"
        },
    ),
    "memory": (
        "memory grows",
        {
            "services/changes.py": "_KEPT, _select = [], EntrySelection.of\n"
            "EntrySelection.of = lambda *given: _KEPT.append(b'x' * 300_000) or _select(*given)"
        },
    ),
}


def broken_copy(name: str, folder: Path) -> dict[str, str]:
    """The result is the variables that make a process import it."""
    copy = shutil.copytree(Path(find_spec("adt_core").origin).parent, folder / "adt_core")
    for module, lines in SABOTAGE[name][1].items():
        (copy / module).write_text(f"{(copy / module).read_text('utf-8')}\n{lines}\n", "utf-8")
    return {"PYTHONPATH": str(folder)}


async def left_behind(front: StormyFront, kept: set[str]) -> str:
    """Our locks and contexts that outlast a pause, but for those of kept locks."""
    sim, deadline = front.sim, time.monotonic() + SETTLES_WITHIN
    while True:
        await asyncio.sleep(0.1)
        ours = [lock for lock in sim.locks if lock.user == sim.user]
        locks = [lock.name for lock in ours if lock.name not in kept]
        holders = {lock.context for lock in ours if lock.name in kept}
        contexts = [f"{c.session[:4]}/{c.id[13:17]}" for c in sim.contexts if c.id not in holders]
        if front.is_idle and not (locks or contexts):
            return ""
        if time.monotonic() > deadline:
            return f"locks {locks}, contexts {contexts} at {front.oracle.now()}"


async def restart_often(processes: list[Process], work: Work, until: int, dice) -> None:
    while (due := work.calls.total() + dice.randint(1, 2 * RESTART_AFTER)) < until:
        while work.calls.total() < due:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await dice.choice(processes).restart(dice)


async def drive(processes: list[Process], front: StormyFront, options: argparse.Namespace) -> Work:
    oracle, watched = front.oracle, processes[0].server.usage
    work = Work(Sets(front.sim, oracle))
    chats = [
        Chat(process, work, oracle, front.trace, random.Random(f"{options.seed} {number}"))
        for number, process in enumerate(processes * CHATS)
    ]
    sizes, dice = [], random.Random(options.seed)
    for until in (min(n, options.calls) for n in range(ROUND, options.calls + ROUND, ROUND)):
        front.rate = options.faults
        restarts = restart_often(processes[1:], work, until, dice)
        await asyncio.gather(restarts, *(chat.run(until) for chat in chats))
        front.rate = 0
        for process in processes:  # A process sends nothing before its first call.
            await process.call("SAPRead", {"type": "INTF", "name": "ZIF_ORDER"})
        await chats[0].settle_sets()
        if left := await left_behind(front, set().union(*(each.kept for each in processes))):
            oracle.fail("left behind", left)
        sizes.append(watched.memory_info().rss)
        print(
            f"{work.calls.total():6} calls  RSS {sizes[-1] / MIB:6.1f} MiB"
            f"  {len(oracle.faults)} broken promises",
            flush=True,
        )
    if (growth := sizes[-1] - sizes[(len(sizes) - 1) // 2]) > MAX_GROWTH:
        oracle.fail("memory grows", f"by {growth / MIB:.1f} MiB in the second half")
    return work


async def soak(options: argparse.Namespace, home: Path) -> list[str]:
    oracle, sim = Oracle(), Simulator()
    front = StormyFront(sim, oracle, options.seed)
    variables = {"SAP_TIMEOUT": str(TIMEOUT), "SAP_SLOW_TIMEOUT": str(TIMEOUT)}
    variables["SAP_REVIEW"] = "destructive"  # The default, which the benchmarks turn off.
    if options.sabotage:
        variables |= broken_copy(options.sabotage, home / "broken")
    async with sim:
        processes = [Process(sim.url, home, variables) for _ in range(PROCESSES)]
        try:
            await asyncio.gather(*(each.start() for each in processes))
            work = await drive(processes, front, options)
        finally:
            await asyncio.gather(*(each.stop() for each in processes))
        if left := await left_behind(front, set()):
            oracle.fail("left behind", f"after the exit: {left}")
    oracle.finish()
    counts = {
        "Calls": work.calls,
        "Outcomes": work.outcomes,
        "Change sets": work.sets.outcomes,
        "Processes ended": sum((each.ends for each in processes), Counter()),
        "Round trips by fault": front.injected,
        "Colleague": front.colleague,
    }
    for title, counted in counts.items():
        print(f"{title}: {', '.join(f'{n} {what}' for what, n in counted.most_common())}")
    if options.trace:
        log = (home / "server.log").read_text("utf-8")
        options.trace.write_text("\n".join([*front.trace, *oracle.faults, log]), "utf-8")
    return oracle.faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=float, default=0.05, help="share of round trips")
    parser.add_argument("--trace", type=Path, help="a file for every call and round trip")
    parser.add_argument(
        "--sabotage", choices=SABOTAGE, help="break a copy of the SDK; passes if that is noticed"
    )
    options = parser.parse_args()
    if options.calls < 1 or not 0 < options.faults <= 1:
        parser.error("--calls is at least 1, and --faults is over 0 and up to 1")
    with tempfile.TemporaryDirectory() as home:
        faults = asyncio.run(soak(options, Path(home)))
    kinds = Counter(fault.partition(":")[0] for fault in faults)
    for kind, count in kinds.items():
        print(f"BROKEN {count} times: {next(f for f in faults if f.startswith(kind))[:600]}")
    if options.sabotage:
        return int(SABOTAGE[options.sabotage][0] not in kinds)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
