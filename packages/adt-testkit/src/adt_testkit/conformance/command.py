"""`adt-testkit conformance`."""

import argparse
import getpass
import io
import os
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import evolve

from adt_core import Policy, Secret, Storage, SystemConfig, errors, load_config
from adt_core.config.values import as_boolean, variable
from adt_core.objects.refs import object_name
from adt_testkit.conformance import catalog
from adt_testkit.conformance.runner import Run
from adt_testkit.simulated import system_of
from adt_testkit.simulator import Simulator
from adt_testkit.simulator.releases import RELEASES

_PASSWORD_VARIABLE = "ADT_TESTKIT_PASSWORD"  # noqa: S105
# Each option, and the one that it makes no sense without.
_NEEDS = {
    "release": "simulator",
    "transport": "package",
    "url": "user",
    **dict.fromkeys(("user", "client", "language", "ca_file", "insecure"), "url"),
}


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "Prove the toolkit on a system. Read-only unless given a scratch package."
    parser = subparsers.add_parser("conformance", help=summary, description=summary)
    target = parser.add_mutually_exclusive_group().add_argument
    target("--system", metavar="NAME", help="a configured system (default: the default one)")
    target("--url", help=f"any other system; the password is ${_PASSWORD_VARIABLE}, or asked for")
    target("--simulator", action="store_true", help="a simulator with the sample application")
    add = parser.add_argument
    add("--release", choices=RELEASES, help="of the simulator (default: 816)")
    add("--package", help="create, change and delete scratch objects in this package")
    add("--transport", metavar="REQUEST", help="for a transportable scratch package")
    add("--only", action="append", choices=catalog.features(), help="a feature; can be repeated")
    add("--json", action="store_true", help="print the report as JSON")
    add("--save-cassettes", type=Path, metavar="DIR", help="record one cassette per feature")
    add = parser.add_argument_group("with --url").add_argument
    add("--user")
    add("--client", help="default: 100")
    add("--language", help="default: EN")
    add("--ca-file", type=Path, metavar="PEM")
    add("--insecure", action="store_true", help="do not verify the certificate")
    parser.set_defaults(run=_conformance)


async def _conformance(arguments: argparse.Namespace) -> int:
    for option, needed in _NEEDS.items():
        if getattr(arguments, option) not in {None, False} and not getattr(arguments, needed):
            raise errors.InvalidInput(f"--{option.replace('_', '-')} needs --{needed}.")
    package = None if arguments.package is None else object_name(arguments.package)
    features = {
        name: cases
        for name, cases in catalog.features().items()
        if not arguments.only or name in arguments.only
    }
    if arguments.save_cassettes:
        arguments.save_cassettes.mkdir(parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        system, storage = await _target(arguments, stack)
        # Changes are audited as always, but stay out of the user's undo history.
        journal = Path(stack.enter_context(TemporaryDirectory()))
        storage = evolve(storage, journal_path=journal)
        run = Run(system, storage, package, arguments.transport, arguments.save_cassettes)
        if not arguments.json:
            run.show = _show
        report = await run(features)
    if arguments.json:
        _show(report.json())
    return report.exit_code


def _show(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


async def _target(
    arguments: argparse.Namespace, stack: AsyncExitStack
) -> tuple[SystemConfig, Storage]:
    if arguments.simulator:
        simulator = await stack.enter_async_context(Simulator(release=arguments.release or "816"))
        return evolve(system_of(simulator), name="SIMULATOR"), Storage(audit_enabled=False)
    if arguments.url is not None:
        return _unconfigured(arguments), Storage()
    config = load_config()
    return config.system(arguments.system), config.storage


def _reads_nul() -> bool:
    """Windows calls NUL a terminal, and `getpass` would wait there for ever."""
    raw = getattr(sys.stdin.buffer, "raw", None)
    return sys.platform == "win32" and isinstance(raw, io.FileIO)


def _unconfigured(arguments: argparse.Namespace) -> SystemConfig:
    """SAP_PASSWORD is not used: it is another system's, and would count as a failed logon."""
    if os.environ.get(_PASSWORD_VARIABLE):
        password = Secret(f"env:{_PASSWORD_VARIABLE}")
    elif sys.stdin.isatty() and not _reads_nul():
        password = Secret(getpass.getpass(f"Password of {arguments.user}: "), "the prompt")
    else:
        raise errors.ConfigError(
            f"--url needs the password in {_PASSWORD_VARIABLE}.",
            hint="For any other way to log on, configure the system and use --system.",
        )
    read_only = as_boolean(variable("SAP_READ_ONLY") or False, "SAP_READ_ONLY")
    return SystemConfig(
        name="SYSTEM",
        url=arguments.url,
        user=arguments.user,
        password=password,
        client=arguments.client or "100",
        language=arguments.language or "EN",
        ca_file=arguments.ca_file,
        insecure=arguments.insecure,
        policy=Policy(allow_writes=True, allowed_packages="*", read_only=read_only),
    )
