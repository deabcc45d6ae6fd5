"""`adt-testkit serve`."""

import argparse
import asyncio
import math
import sys
from contextlib import suppress
from pathlib import Path

from adt_testkit.simulator.abapgit import LoadReport
from adt_testkit.simulator.api import Simulator
from adt_testkit.simulator.releases import RELEASES


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "Serve a simulated SAP system on a loopback port."
    parser = subparsers.add_parser("serve", help=summary, description=summary)
    add = parser.add_argument
    add("--port", type=port, default=0, metavar="N", help="default: a free one")
    add("--release", choices=RELEASES, default="816", help="default: %(default)s")
    add("--latency-ms", type=duration, default=0, metavar="N", help="wait per round trip")
    add(
        "--from",
        dest="folder",
        type=Path,
        metavar="DIR",
        help="serve this abapGit folder in place of the sample application",
    )
    add("--package", help="the folder's top package (default: $ and the folder's name)")
    add(
        "--transportable",
        action="store_true",
        help="changes to the folder's objects need a transport request; Z then replaces the $",
    )
    parser.set_defaults(run=_serve)


def port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"a port is 0 to 65535, not {text}")
    return int(text)


def duration(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"a wait is 0 or more milliseconds, not {text}")
    return float(text)


async def _serve(arguments: argparse.Namespace) -> int:
    folder = arguments.folder
    for option in ("package", "transportable"):
        if getattr(arguments, option) and not folder:
            raise argparse.ArgumentError(None, f"--{option} needs --from.")
    simulator = Simulator(
        release=arguments.release,
        latency_ms=arguments.latency_ms,
        port=arguments.port,
        sample=not folder,
    )
    if folder:
        try:
            report = simulator.load_abapgit(
                folder, arguments.package, transportable=arguments.transportable
            )
        except ValueError as error:
            raise argparse.ArgumentError(None, str(error)) from None
        sys.stderr.write(_summary(report))
    async with simulator:
        sys.stderr.write(f"Simulating release {simulator.release}. Ctrl+C stops it.\n")
        sys.stdout.write(
            f"SAP_URL={simulator.url}\nSAP_CLIENT={simulator.client}\n"
            f"SAP_USER={simulator.user}\nSAP_PASSWORD={simulator.password}\n"
        )
        sys.stdout.flush()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
    return 0


def _summary(report: LoadReport) -> str:
    lines = [f"Not loaded: {path}: {reason}" for path, reason in report.skipped.items()]
    lines.append(
        f"Loaded {len(report.objects)} objects into {len(report.packages)} packages,"
        f" from {report.packages[0]} down. Files not loaded: {len(report.skipped)}."
    )
    return "\n".join(lines) + "\n"
