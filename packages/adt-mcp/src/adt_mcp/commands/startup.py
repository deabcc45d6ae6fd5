"""What the commands do first."""

from argparse import Namespace
from contextlib import AsyncExitStack

from adt_core import Config, load_config, log
from adt_core.errors import ConfigError
from adt_mcp.app import App
from adt_mcp.demo import start_demo
from adt_mcp.settings import Settings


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
