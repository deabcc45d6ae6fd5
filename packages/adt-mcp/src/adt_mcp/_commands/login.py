"""`adt-mcp login`: log on with a person's help, and store what later logons need."""

import asyncio
import sys
from argparse import Namespace
from contextlib import AsyncExitStack
from typing import Any

from attrs import evolve

from adt_core import Config, Secret, SystemConfig, connect, on_progress, store_secret
from adt_core.errors import ConfigError, InvalidInput, LogonFailed
from adt_mcp._commands.prompts import ask_secret, is_terminal, show
from adt_mcp._commands.startup import open_config
from adt_mcp._team.callers import read_callers

_ASKED = {
    "password": "password",
    "bearer_token": "token",
    "cookie_string": "Cookie header",
    "client_key_passphrase": "key's passphrase",
}


async def run(options: Namespace) -> int:
    async with AsyncExitStack() as stack:
        config = await open_config(options, stack)
        system = _system(config, options)
        if options.forget:
            async with connect(system, storage=config.storage) as sap:
                found = await sap.logon.forget(configured=True)
            show(f"{'Removed what' if found else 'Nothing'} was stored for {system.name}.")
        else:
            await _log_on(system, config, options)
    return 0


def _system(config: Config, options: Namespace) -> SystemConfig:
    system = config.system(options.system)
    if not options.caller:
        return system
    callers = {name.lower(): caller for name, caller in read_callers(config).items()}
    caller = callers.get(options.caller.lower())
    if caller is None or system.name not in caller.systems:
        raise ConfigError(f"No caller {options.caller} has a logon of their own to {system.name}.")
    return caller.systems[system.name]


async def _log_on(system: SystemConfig, config: Config, options: Namespace) -> None:
    if options.mode and system.logon_method != "browser":
        raise InvalidInput(
            f"--mode needs the setting sso, and {system.name} logs on by {system.logon_method}."
        )
    typed = {key: _ask(system, key) for key in _secrets_to_ask(system, options.mode or system.sso)}
    trial: dict[str, Any] = {key: Secret(value, "the prompt") for key, value in typed.items()}
    async with connect(evolve(system, **trial), storage=config.storage) as sap:
        try:
            with on_progress(lambda step: show(f"{step} ...")):
                status = await sap.logon.login(
                    options.mode, _show_url if options.no_browser else None
                )
        except LogonFailed as error:
            if typed:
                error.add_note("What you typed was not stored. Each try counts towards a lock-out.")
            raise
    show(f"Logged on to {system.name}{f' as {status.user}' if status.user else ''}.")
    for key, value in typed.items():
        name = getattr(system, key).stored_as
        reference = await asyncio.to_thread(store_secret, name or system.identity, value)
        show(f"The {_ASKED[key]} is stored as {reference}.")
        if not name:
            show(f'To use it, set {key} = "{reference}", or SAP_{key.upper()}={reference}.')


def _secrets_to_ask(system: SystemConfig, mode: str) -> list[str]:
    """The secrets to ask for. Stored ones too: trying an outdated one counts as a failed logon."""
    if system.sso:
        return ["password"] if mode == "headless" and system.password.stored_as else []
    if system.logon_method == "password":
        return ["password"]
    return [key for key in _ASKED if getattr(system, key).stored_as]


def _ask(system: SystemConfig, key: str) -> str:
    whose = f" of {system.user}" if system.user else ""
    if is_terminal(sys.stdin):
        value = ask_secret(f"The {_ASKED[key]}{whose} for {system.name}")
    else:
        try:  # Windows would read a pipe in its own code page, and so change the password.
            value = sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
        except UnicodeError:
            raise InvalidInput(f"The {_ASKED[key]} is not UTF-8, so it was not sent.") from None
    if not value:
        raise InvalidInput(f"No {_ASKED[key]} was given, so nothing was sent or stored.")
    return value


def _show_url(url: str) -> None:
    show(f"Open this address in a browser on this machine:\n{url}")
