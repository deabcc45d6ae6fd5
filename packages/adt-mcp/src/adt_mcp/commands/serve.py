"""`adt-mcp` without a command: the server."""

from argparse import Namespace
from contextlib import AsyncExitStack

from adt_core import log
from adt_core.errors import ConfigError
from adt_mcp.commands.startup import open_app
from adt_mcp.server import serve_stdio
from adt_mcp.settings import Settings


async def run(options: Namespace) -> int:
    async with AsyncExitStack() as stack:
        app = await open_app(options, Settings.from_environment(), stack)
        try:
            log.debug("serving", systems=",".join(app.config.systems))
        except ConfigError as error:
            log.error(str(error))
        await serve_stdio(app, stack.aclose)
    return 0
