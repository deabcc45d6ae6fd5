"""The `adt-mcp` command line."""

import argparse
import asyncio
import errno
import gc
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from adt_mcp._commands import flags

_CLOSED_PIPE = {errno.EPIPE, errno.EINVAL} if os.name == "nt" else {errno.EPIPE}


def parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument(
        "--demo", action="store_true", help="use the simulated systems DEV, QAS and PRD"
    )
    shared.add_argument("--config", metavar="FILE", help="the TOML file of your systems")
    shared.add_argument("--verbose", action="store_true", help="log each request to stderr")
    root = argparse.ArgumentParser(
        prog="adt-mcp",
        description="Without a command: an MCP server for SAP's ABAP Development Tools, on stdio.",
        epilog=f"{flags.HELP} The exit code is 1 for a failed verdict, 2 for a wrong call or"
        " configuration, and 3 if the system cannot be reached.",
        parents=[shared],
    )
    root.add_argument("--http", action="store_true", help="serve MCP at /mcp and the admin at /")
    root.add_argument("--admin", action="store_true", help="on stdio, serve the web admin too")
    root.add_argument("--address", metavar="HOST:PORT", help="default: 127.0.0.1:8765")
    root.add_argument("--validate-config", action="store_true", help="the same as `doctor`")
    commands = root.add_subparsers(dest="command", metavar="COMMAND")
    commands.add_parser("tour", help="watch an MCP client work on the demo systems")
    init = commands.add_parser("init", help="set up a system and an MCP client", parents=[shared])
    init.add_argument(
        "places", nargs="*", metavar="PLACE", help="a further landscape file or Eclipse workspace"
    )
    doctor = commands.add_parser(
        "doctor", help="check configuration, logon and features", parents=[shared]
    )
    doctor.add_argument("--setup-lint", action="store_true", help="install abaplint, with npm")
    login = commands.add_parser("login", help="log on, and store the secret", parents=[shared])
    login.add_argument("system", nargs="?", metavar="SYSTEM", help="default: the default system")
    login.add_argument("--mode", choices=("visible", "headless", "cdp"), help="in place of sso")
    login.add_argument("--no-browser", action="store_true", help="BTP: print the address to open")
    login.add_argument("--caller", metavar="NAME", help="that caller's own logon")
    login.add_argument("--forget", action="store_true", help="remove the stored secrets instead")
    call = commands.add_parser("call", help="run one action", parents=[shared])
    call.add_argument("tool", help="such as SAPRead; SAPHelp lists them")
    call.add_argument("arguments", nargs="*", metavar="key=value", help="key:=FILE reads a file")
    call.add_argument("--json", action="store_true", help="print the result as JSON")
    skills = commands.add_parser("skills", help="list or install the skills for AI agents")
    verbs = skills.add_subparsers(dest="verb", required=True)
    listing = verbs.add_parser("list", help="name them, with their state in DIR")
    listing.add_argument("folder", nargs="?", metavar="DIR")
    install = verbs.add_parser("install", help="copy them into DIR, such as .claude/skills")
    install.add_argument("folder", metavar="DIR")
    install.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    install.add_argument("--force", action="store_true", help="overwrite files that you edited")
    admin = commands.add_parser("admin", help="open the web admin of a running server")
    admin.add_argument("server", nargs="?", metavar="PORT|LINK", help="default: the newest server")
    admin.add_argument("--print", action="store_true", help="print the link, and open no browser")
    take = commands.add_parser(
        "import-config", help="take over a config.json or systems.json", parents=[shared]
    )
    take.add_argument("file", metavar="FILE", help="the other server's file, which stays as it is")
    take.add_argument("--dry-run", action="store_true", help="only show what would be added")
    return root


def _apply(variables: Sequence[tuple[str, str]], *, demo: bool) -> None:
    if not variables:  # Without flags, start-up does not wait for these imports.
        return
    from adt_core.config import STRICTER, set_variable
    from adt_core.errors import ConfigError

    for name, text in variables:
        if demo and name.removeprefix("SAP_").lower() not in STRICTER:
            raise ConfigError(f"The demo systems take only restrictions, and not {name}.")
        set_variable(name, text)


def _import_command(name: str) -> ModuleType:
    """Import a command with the garbage collector paused, which saves a quarter of the time.

    Imports create many objects that live as long as the process, and little garbage.
    """
    gc.disable()
    try:
        return importlib.import_module(f"adt_mcp._commands.{name}")
    finally:
        gc.freeze()  # Later collections skip these objects.
        # Few collections during a call, yet old garbage must not pile up in a long-lived server.
        gc.set_threshold(2_000, 3, 3)
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    root = parser()
    variables, words = flags.split_settings(argv)
    options, rest = root.parse_known_args(
        words, argparse.Namespace(demo=False, config=None, verbose=False, setup_lint=False)
    )
    if options.command == "call" and not any(word.startswith("-") for word in rest):
        options.arguments += rest  # Those that follow a flag.
    elif rest:
        root.error(f"unrecognized arguments: {' '.join(rest)}")
    if variables and options.command in {"tour", "init"}:
        root.error(f"{options.command} takes no settings, such as {variables[0][0]}")
    logging.basicConfig(stream=sys.stderr, format="%(asctime)s %(levelname)s %(message)s")
    verbose = os.environ.get("SAP_VERBOSE") or os.environ.get("SAP_ADT_MCP_DEBUG", "")
    if options.verbose or verbose.lower() in {"1", "true", "yes"}:
        logging.getLogger("adt_core").setLevel(logging.DEBUG)

    name = "doctor" if options.validate_config else (options.command or "serve").replace("-", "_")
    return _run(_import_command(name), options, variables)


def _run(
    command: ModuleType, options: argparse.Namespace, variables: Sequence[tuple[str, str]]
) -> int:
    from adt_core import AdtError
    from adt_mcp._commands.exit_codes import exit_code

    try:
        _apply(variables, demo=options.demo)
        code = int(asyncio.run(command.run(options)))
        sys.stdout.flush()
    except OSError as error:
        if error.filename or error.errno not in _CLOSED_PIPE:
            raise
        # The reader, such as `head`, has gone. The exit would flush again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except AdtError as error:
        sys.stderr.write(f"{error}\n")
        return exit_code(error)
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.stderr.write("Interrupted.\n")
        return 130
    return code
