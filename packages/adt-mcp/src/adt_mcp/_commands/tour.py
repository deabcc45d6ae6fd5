"""`adt-mcp tour`: an MCP client goes through typical tasks on the demo systems."""

import json
from argparse import Namespace
from contextlib import AsyncExitStack
from typing import Any

import mcp
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from adt_core import AdtError
from adt_core.abap.edits import replace_method
from adt_mcp._commands.demo import Demo, start_demo
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.settings import Settings
from adt_mcp._protocol.server import build_server
from adt_mcp.render import shortened

_SHOWN_LINES = 24


class Guide:
    """Makes the calls and prints them. It stops the tour at an unexpected outcome."""

    def __init__(self, client: mcp.Client) -> None:
        self._client = client
        self._console = Console(highlight=False)

    def say(self, text: str) -> None:
        self._console.print(Text(f"\n{text}", "bold"))

    async def call(self, tool: str, *, fails: bool = False, **arguments: object) -> str:
        shown = " ".join(f"{key}={json.dumps(value)}" for key, value in arguments.items())
        self._console.print(Text(f"> {tool} {shown}", "cyan"))
        result = await self._client.call_tool(tool, arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        body = Text("\n".join(shortened(text, _SHOWN_LINES)), "yellow" if result.is_error else "")
        self._console.print(Padding(body, (0, 2), expand=False))
        if bool(result.is_error) != fails:
            raise AdtError(f"The tour went wrong at {tool}.")
        return text


async def run(_options: Namespace) -> int:
    async with AsyncExitStack() as stack:
        demo = await start_demo(stack)
        app = App(demo.config, Settings(format="text"))
        stack.push_async_callback(app.close)
        guide = Guide(await stack.enter_async_context(mcp.Client(build_server(app), mode="legacy")))
        try:
            await _edit_loop(guide, demo)
            await _landscape(guide)
        except AdtError as error:
            guide.say(str(error))
            return 1
        dev = demo.simulators["DEV"]
        guide.say(f"Left on DEV: {len(dev.locks)} locks, {len(dev.contexts)} stateful sessions.")
    return 0


async def _edit_loop(guide: Guide, demo: Demo) -> None:
    order: dict[str, Any] = {"type": "CLAS", "name": "ZCL_ORDER"}
    guide.say("The systems DEV, QAS and PRD are simulated. First, find a class and read a method.")
    await guide.call("SAPSearch", query="ZCL_ORD*")
    await guide.call("SAPRead", **order, method="total")

    guide.say("SAP checks each change before it is saved. This one lacks an ENDIF.")
    edit = {"action": "edit_method", **order, "method": "total"}
    await guide.call(
        "SAPWrite", fails=True, **edit, source="    IF items IS INITIAL.\n      RETURN."
    )

    guide.say("Meanwhile, a second user changes the method `discount` of the same class.")
    theirs = '    " Discounts are paused during the stocktake.\n    result = 0.'
    demo.simulators["DEV"].as_user("COLLEAGUE").edit(
        "CLAS", "ZCL_ORDER", lambda text: replace_method(text, "discount", theirs)
    )
    guide.say("Our change is based on the older text. Both are kept.")
    ours = "    result = REDUCE #( INIT sum = result FOR i IN items\n"
    ours += "                       NEXT sum += i-quantity * i-price )."
    await guide.call("SAPWrite", **edit, source=ours)
    await guide.call("SAPActivate", **order)
    await guide.call("SAPRead", **order, method="discount")

    guide.say("Undo takes our change back, and leaves theirs.")
    await guide.call("SAPWrite", action="undo", **order, activate=True)

    guide.say("Production is read-only, and the request never leaves this machine.")
    await guide.call("SAPWrite", fails=True, system="PRD", **edit, source=ours)


async def _landscape(guide: Guide) -> None:
    guide.say("How does production differ from DEV? Somebody has made a hotfix there.")
    await guide.call("SAPCompare", action="package", package="ZSHOP", systemB="PRD", maxObjects=1)
    guide.say("Last, is the open request fit for release? The gate checks, and never releases.")
    await guide.call("SAPTransport", action="gate", id="DEVK900001")
