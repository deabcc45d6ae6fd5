"""`adt-mcp admin`: getting into the web admin of a server that runs on this machine."""

import asyncio
import sys
import webbrowser
from argparse import Namespace
from urllib.parse import quote, urlsplit

from adt_core.errors import ConfigError
from adt_mcp._team.admin.running import running_servers


async def run(options: Namespace) -> int:
    servers, wanted = running_servers(), (options.server or "").strip()
    if not servers:
        raise ConfigError(
            "No server with a web admin is running for this user.",
            hint="Add --admin to its arguments in your MCP client, or start `adt-mcp --http`.",
        )
    fitting = [
        s for s in servers if wanted in {"", str(s.port)} or f"{wanted}/".startswith(f"{s.url}/")
    ]
    if not fitting:
        raise ConfigError(
            f"No server is running at {wanted}.",
            hint=f"There are: {', '.join(server.url for server in servers)}.",
        )
    link = fitting[0].link()
    if "/" in wanted and (path := urlsplit(wanted).path):
        link += f"&next={quote(path)}"
    sys.stdout.write(f"{link}\n")
    if others := [str(server.port) for server in fitting[1:]]:
        sys.stderr.write(f"That is the newest server. Others have the ports {', '.join(others)}.\n")
    if not options.print and not await asyncio.to_thread(webbrowser.open, link):
        sys.stderr.write("Open that link in a browser. It works once, within five minutes.\n")
    return 0
