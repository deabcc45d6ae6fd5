"""The commands `adt-testkit record` and `adt-testkit replay`."""

import argparse
import asyncio
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from adt_core import load_config
from adt_core.errors import ConfigError
from adt_testkit.cassettes.cassette import Cassette
from adt_testkit.cassettes.errors import CassetteError

_LOGONS = {
    "certificate": "Every program on this machine is logged on there with your certificate.",
    "kerberos": "The client must send a Kerberos token for the system's own service name.",
    "bearer": "The client must send a bearer token of its own.",
    "btp": "The client must send a bearer token of its own.",
    "cookies": "The client must send a session's cookies itself.",
    "browser": "The client must send a session's cookies itself: no browser can log on here.",
}


def add_commands(subparsers: "argparse._SubParsersAction[Any]") -> None:
    record = _command(subparsers, "record", "Record any client, as a proxy to one system.")
    record.add_argument("--system", metavar="NAME", help="a configured system, if not the default")
    record.add_argument("--overwrite", action="store_true", help="replace an existing cassette")
    record.add_argument(
        "--lend-certificate", action="store_true", help="show the system's client certificate"
    )
    _repeatable(record, "--secret-env", "VARIABLE", "also scrub the value of this variable")
    _repeatable(record, "--keep", "NAME", "do not scrub this user or host")
    record.set_defaults(run=_record)

    replay = _command(subparsers, "replay", "Answer any client from a cassette.")
    replay.add_argument("--shipped", action="store_true", help="CASSETTE names a shipped one")
    _repeatable(replay, "--ignore-query", "NAME", "do not compare this query parameter")
    replay.set_defaults(run=_replay)


def _command(
    subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]", name: str, summary: str
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=summary, description=summary)
    parser.add_argument("cassette", type=Path, metavar="CASSETTE", help="a JSON file")
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1; by default a free one")
    return parser


def _repeatable(parser: argparse.ArgumentParser, flag: str, metavar: str, summary: str) -> None:
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=summary)


async def _record(args: argparse.Namespace) -> int:
    _check_target(args.cassette, overwrite=args.overwrite)
    secrets = [_variable(name) for name in args.secret_env]
    system = load_config().system(args.system)
    cassette = Cassette(args.cassette, "all", secrets=secrets, keep=args.keep)
    async with cassette.serve(
        system, port=args.port, lend_certificate=args.lend_certificate
    ) as url:
        logon = _LOGONS.get(system.logon_method, "The client logs on itself.")
        await _until_stopped(
            f"Recording {system.name} at {url}\n{logon}\n"
            "The system's permission switches do not apply. Ctrl-C stops and saves."
        )
    if not cassette.saved:
        _say("Nothing was saved: no request got an answer.")
        return 1
    _say(f"Saved {args.cassette}. Read it before you share it.")
    return 0


async def _replay(args: argparse.Namespace) -> int:
    path = Cassette.shipped(str(args.cassette)).path if args.shipped else args.cassette
    cassette = Cassette(path, "none", ignore_query=args.ignore_query)
    async with cassette.serve(port=args.port) as url:
        await _until_stopped(
            f"Replaying {args.cassette} at {url}\nAny user and password will do. Ctrl-C stops."
        )
    for miss in cassette.misses:
        sys.stderr.write(f"{miss}\n")
    _say(f"Misses: {len(cassette.misses)}. Answers not asked for: {len(cassette.unplayed)}.")
    return 1 if cassette.misses else 0


def _check_target(path: Path, *, overwrite: bool) -> None:
    """Find out now, not after an hour of recording, that the file cannot be written."""
    if path.is_dir():
        raise CassetteError(f"{path} is a folder.", hint="Name the cassette's file.")
    if path.exists() and not overwrite:
        raise CassetteError(f"{path} exists already.", hint="--overwrite replaces it.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise CassetteError(f"The cassette {path} cannot be written: {error}") from None


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise ConfigError(f"--secret-env names the variable {name}, which is not set.")
    return os.environ[name]


async def _until_stopped(announcement: str) -> None:
    _say(announcement)
    with suppress(asyncio.CancelledError):
        await asyncio.Event().wait()


def _say(text: str) -> None:
    sys.stdout.write(f"{text}\n")
    sys.stdout.flush()
