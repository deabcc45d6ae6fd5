"""Loading the configuration and creating the app or hub, for all commands."""

from argparse import Namespace
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING

from attrs import evolve

from adt_core import Config, Policy, load_config, log
from adt_core.config import config_file, is_blank_config, restricted
from adt_core.errors import ConfigError
from adt_mcp._commands.demo import start_demo
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.catalog import all_actions
from adt_mcp._dispatch.plugins import load_plugins
from adt_mcp._dispatch.settings import Settings

if TYPE_CHECKING:
    from adt_mcp._team.hub import Hub


async def _demo_config(stack: AsyncExitStack) -> Config:
    config = (await start_demo(stack)).config
    systems = {name: restricted(system) for name, system in config.systems.items()}
    return _checked(evolve(config, systems=systems))


async def open_config(options: Namespace, stack: AsyncExitStack) -> Config:
    if options.demo:
        return await _demo_config(stack)
    return _checked(load_config(options.config))


def _checked(config: Config) -> Config:
    """The configuration, unless an entry of deny_actions matches no action."""
    entries = dict.fromkeys(x for s in config.systems.values() for x in s.policy.deny_actions)
    if not entries:
        return config
    actions = [*all_actions(), *load_plugins(config.plugins, all_actions())]
    for entry in entries:
        denies = Policy(deny_actions=[entry]).denies
        if any(denies(action.id) for action in actions):
            continue
        shared = (a.id for a in actions if any(denies(f"{a.tool.name}.{x}") for x in a.aliases))
        own = next(shared, None)
        raise ConfigError(
            f"{entry} in SAP_DENY_ACTIONS (deny_actions) names no tool or action,"
            " so it would deny nothing.",
            hint=f"It is served by {own}: deny that." if own else "Correct or remove it.",
        )
    return config


async def open_app(options: Namespace, settings: Settings, stack: AsyncExitStack) -> App:
    """The app, closed with `stack`. If the configuration is faulty, each call reports that."""
    try:
        config = await open_config(options, stack)
    except ConfigError as error:
        app = App(error, settings)
    else:
        app = App(config, settings)
        for warning in config.warnings:
            log.warning(warning)
    stack.push_async_callback(app.close)
    return app


async def open_hub(options: Namespace, settings: Settings, stack: AsyncExitStack) -> "Hub":
    """The hub. It also starts without a configuration, so that the admin can create one."""
    from adt_mcp._team.hub import Hub

    if options.demo:
        demo = await _demo_config(stack)
        if options.http:
            demo = evolve(demo, storage=evolve(demo.storage, file_roots=()))
        return Hub(lambda: demo, None, settings)
    load = partial(load_config, options.config, in_cwd=not options.http, may_be_empty=True)
    hub = Hub(lambda: _checked(load()), config_file(options.config), settings)
    if hub.fault and options.http and not is_blank_config(hub.file):
        raise hub.fault  # The file may hold the keys, and without them the port would be open.
    for message in [str(hub.fault)] if hub.fault else hub.config.warnings:
        log.warning(message)
    return hub
