"""The start of the server in the MCP bundle."""

import asyncio
import os
from pathlib import Path

from adt_core.errors import ConfigError
from adt_mcp.cli import main


def typed_password(value: str) -> str:
    """The password of the form, which the manifest puts between `$[` and `]$`.

    The bundle format's library takes `$$`, `$&`, `$'` and ``$` `` for JavaScript's replacement
    patterns. With that frame, each leaves a `$` behind, so a password without one is as typed.
    """
    password = value.removeprefix("$[").removesuffix("]$")
    if "$" in password:
        raise ConfigError(
            "The password has a $, which Claude Desktop may have changed. It was not sent.",
            hint="In the extension's settings, enter it again with {dollar} in place of each $.",
        )
    return password.replace("{dollar}", "$")


async def answer_with(fault: ConfigError) -> None:
    """Serve all the same, since a server that exits shows its reason only in a log."""
    from adt_mcp._dispatch.app import App
    from adt_mcp._dispatch.settings import Settings
    from adt_mcp._protocol.server import serve_stdio

    app = App(fault, Settings.from_environment())
    await serve_stdio(app, app.close)


if __name__ == "__main__":
    # Agents may write files under the working directory, so that must not be the bundle's own code.
    folder = Path.home() / "adt-mcp-files"
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    try:
        os.environ["SAP_PASSWORD"] = typed_password(os.environ.get("SAP_PASSWORD", ""))
    except ConfigError as error:
        asyncio.run(answer_with(error))
    else:
        raise SystemExit(main())
