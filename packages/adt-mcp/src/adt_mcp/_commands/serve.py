"""`adt-mcp` without a command: the server."""

import asyncio
import sys
from argparse import Namespace
from contextlib import AsyncExitStack

from adt_core import log
from adt_core.config.values import variable
from adt_core.errors import ConfigError
from adt_mcp._commands.startup import open_app, open_hub
from adt_mcp._dispatch.settings import Settings
from adt_mcp._protocol.server import build_server, run_on_stdio, serve_stdio
from adt_mcp._protocol.signals import on_stop_signal


async def run(options: Namespace) -> int:
    settings = Settings.from_environment()
    options.http |= variable("SAP_TRANSPORT").strip().lower() in {"http", "http-streamable"}
    async with AsyncExitStack() as stack:
        if options.http or options.admin:
            await _serve_with_port(options, settings, stack)
            return 0
        if options.address:
            raise ConfigError("--address needs --http or --admin.")
        app = await open_app(options, settings, stack)
        try:
            log.debug("serving", systems=",".join(app.config.systems))
        except ConfigError as error:
            log.error(str(error))
        await serve_stdio(app, stack.aclose)
    return 0


async def _serve_with_port(options: Namespace, settings: Settings, stack: AsyncExitStack) -> None:
    from adt_mcp._team.port import serving
    from adt_mcp._team.settings import Address

    address = Address.parse(options.address, "--address") if options.address else None
    hub = await open_hub(options, settings, stack)
    stop = asyncio.Event()
    on_stop_signal(stop.set)
    link = await stack.enter_async_context(serving(hub, address, mcp=options.http))
    sys.stderr.write(f"Admin: {link}\n")
    if options.http:
        sys.stderr.write(f"MCP:   {hub.url}/mcp\n")
        sys.stderr.write("The link works once, for five minutes. `adt-mcp admin` opens another.\n")
        await stop.wait()
    else:
        server = build_server(lambda _context: hub.app(), on_change=hub.listeners.append)
        await run_on_stdio(server, stack.aclose)
