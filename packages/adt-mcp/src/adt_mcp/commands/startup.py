"""What the commands do first."""

from argparse import Namespace
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING

from attrs import evolve

from adt_core import Config, load_config, log
from adt_core.config.locating import config_file, is_blank_config
from adt_core.errors import ConfigError
from adt_mcp.app import App
from adt_mcp.demo import start_demo
from adt_mcp.settings import Settings

if TYPE_CHECKING:
    from adt_mcp.hub import Hub


async def open_config(options: Namespace, stack: AsyncExitStack) -> Config:
    return (await start_demo(stack)).config if options.demo else load_config(options.config)


async def open_app(options: Namespace, settings: Settings, stack: AsyncExitStack) -> App:
    """The app, closed with `stack`. A fault in the configuration is left for its calls to tell."""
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
    """Without any configuration it starts too, so that the admin can make the first one."""
    from adt_mcp.hub import Hub

    if options.demo:
        demo = (await start_demo(stack)).config
        if options.http:
            demo = evolve(demo, storage=evolve(demo.storage, file_roots=()))
        return Hub(lambda: demo, None, settings)
    load = partial(load_config, options.config, in_cwd=not options.http, may_be_empty=True)
    hub = Hub(load, config_file(options.config), settings)
    if hub.fault and options.http and not is_blank_config(hub.file):
        raise hub.fault  # The file may hold the keys, and without them the port would be open.
    for message in [str(hub.fault)] if hub.fault else hub.config.warnings:
        log.warning(message)
    return hub
