"""The `adt-testkit` command. Each subcommand's `run` is async, and gives the exit code."""

import argparse
import asyncio
import io
import signal
import sys
from collections.abc import Sequence

from adt_core import AdtError
from adt_core.errors import NetworkError
from adt_testkit.cassettes import commands as cassettes
from adt_testkit.conformance import command as conformance
from adt_testkit.simulator import command as serve

_CANNOT_RUN, _UNREACHABLE, _INTERRUPTED = 2, 3, 130


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="adt-testkit", description="A stand-in for SAP in tests of ADT clients."
    )
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")
    for module in (serve, cassettes, conformance):
        module.add_commands(subparsers)
    return root


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = parser().parse_args(argv)
    try:
        return asyncio.run(_until_stopped(arguments))
    except (AdtError, OSError, argparse.ArgumentError) as error:
        sys.stderr.write(f"adt-testkit: {error}\n")
        return _UNREACHABLE if isinstance(error, NetworkError) else _CANNOT_RUN
    except (asyncio.CancelledError, KeyboardInterrupt):
        return _INTERRUPTED


async def _until_stopped(arguments: argparse.Namespace) -> int:
    """Run the command. A signal to stop cancels it, so that it can clean up."""
    loop = asyncio.get_running_loop()
    work: asyncio.Task[int] = asyncio.create_task(arguments.run(arguments))
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(work.cancel))
        for number in (getattr(signal, name) for name in names if hasattr(signal, name))
    }
    try:
        return await work
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
