"""`adt-mcp tour`: an MCP client goes through typical tasks on the demo systems."""

import json
import re
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack
from itertools import count
from typing import Any

import mcp
from mcp.types import ElicitResult
from rich.console import Console
from rich.text import Text

from adt_core import AdtError
from adt_core.abap.edits import replace_method
from adt_mcp._commands.demo import Demo, start_demo
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.settings import Settings
from adt_mcp._protocol.server import build_server
from adt_mcp.render import shortened

_SHOWN_LINES = 24
_WIDEST = 100
_ORDER: dict[str, Any] = {"type": "CLAS", "name": "ZCL_ORDER"}


class Guide:
    """Makes the calls and prints them. It stops the tour at an unexpected outcome."""

    def __init__(self, app: App) -> None:
        self.client = mcp.Client(
            build_server(app), mode="legacy", elicitation_callback=self._accept
        )
        self._console = Console(highlight=False, soft_wrap=True)
        self._chapters = count(1)

    def chapter(self, title: str) -> None:
        heading = f"{next(self._chapters)}. {title}"
        self._console.print(Text(f"\n\n{heading}\n{'=' * len(heading)}", "bold"))

    def say(self, text: str) -> None:
        self._console.print()
        self._print(text, "bold", hanging="")

    async def call(self, tool: str, *, fails: bool = False, **arguments: object) -> str:
        self._console.print()
        for line in _shown_call(f"> {tool}", arguments):
            self._print(f"  {line}", "cyan")
        result = await self.client.call_tool(tool, arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        shown = json.dumps(json.loads(text), indent=2) if text.startswith("[{") else text
        self._console.print()
        for line in shortened(shown, _SHOWN_LINES):
            style = "yellow" if result.is_error else {"+": "green", "-": "red"}.get(line[:1], "")
            self._print(f"    {line}", style)
        if bool(result.is_error) != fails:
            raise AdtError(f"The tour went wrong at {tool}.")
        return text

    async def _accept(self, context: object, params: Any) -> ElicitResult:  # noqa: ARG002
        """Play the person whom the client asks for a review."""
        fields = params.requested_schema
        self._console.print()
        for key in fields["required"]:
            self._print(f"  ? {fields['properties'][key]['title']} Yes.", "magenta")
        return ElicitResult(action="accept", content=dict.fromkeys(fields["required"], True))

    def _print(self, line: str, style: str, hanging: str = "  ") -> None:
        """Print a line. A long one is broken between words, and goes on under its own start."""
        lines = textwrap.wrap(
            line,
            min(self._console.width, _WIDEST) - 1,
            subsequent_indent=line.removesuffix(line.lstrip()) + hanging,
            break_long_words=False,
            break_on_hyphens=False,
        )
        self._console.print(Text("\n".join(lines), style))


def _shown_call(start: str, arguments: Mapping[str, Any]) -> Iterator[str]:
    """The arguments on one line, with source code and the items of a change set under it."""
    words = (
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in arguments.items()
        if key not in {"source", "objects"}
    )
    yield " ".join([start, *words])
    yield from (f"  | {line}" for line in arguments.get("source", "").splitlines())
    for item in arguments.get("objects", ()):
        yield from (f"  {line}" for line in _shown_call("-", item))


async def run(_options: Namespace) -> int:
    async with AsyncExitStack() as stack:
        demo = await start_demo(stack)
        app = App(demo.config, Settings(format="text"))
        stack.push_async_callback(app.close)
        guide = Guide(app)
        await stack.enter_async_context(guide.client)
        guide.say(
            "This tour makes the calls that an AI agent would make, and shows the answers. The"
            " systems DEV, QAS and PRD are simulated on this machine."
        )
        try:
            await _edit_loop(guide, demo)
            await _change_set(guide)
            await _landscape(guide)
        except AdtError as error:
            guide.say(str(error))
            return 1
        dev = demo.simulators["DEV"]
        guide.say(f"Left on DEV: {len(dev.locks)} locks, {len(dev.contexts)} stateful sessions.")
        guide.say("To connect your own system, run this command with `init` in place of `tour`.")
    return 0


async def _edit_loop(guide: Guide, demo: Demo) -> None:
    guide.chapter("Find and read")
    guide.say("The agent looks for a class, and reads only the method that it needs.")
    await guide.call("SAPSearch", query="ZCL_ORD*")
    await guide.call("SAPRead", **_ORDER, method="total")

    guide.chapter("Change a method while a colleague works on the class")
    guide.say("SAP checks each change before it is saved. This one lacks an ENDIF.")
    edit = {"action": "edit_method", **_ORDER, "method": "total"}
    await guide.call(
        "SAPWrite", fails=True, **edit, source="    IF items IS INITIAL.\n      RETURN."
    )

    theirs = '    " Discounts are paused during the stocktake.\n    result = 0.'
    demo.simulators["DEV"].as_user("COLLEAGUE").edit(
        "CLAS", "ZCL_ORDER", lambda text: replace_method(text, "discount", theirs)
    )
    guide.say(
        "Meanwhile, a colleague changes the method `discount` of the same class. The agent does"
        " not know that, and saves its corrected method. Both changes are kept."
    )
    ours = "    result = REDUCE #( INIT sum = result FOR i IN items\n"
    ours += "                       NEXT sum += i-quantity * i-price )."
    await guide.call("SAPWrite", **edit, source=ours)
    await guide.call("SAPActivate", **_ORDER)

    guide.say("Undo takes the agent's change back, and leaves the colleague's.")
    await guide.call("SAPWrite", action="undo", **_ORDER, activate=True)
    await guide.call("SAPRead", **_ORDER, method="discount")


async def _change_set(guide: Guide) -> None:
    guide.chapter("Change several objects as one")
    guide.say(
        "A change set is written whole or not at all. This one adds a method, creates a report"
        " that calls it, and activates both together."
    )
    method = {
        "action": "add_method",
        "name": "ZCL_ORDER",
        "method": "clear",
        "source": "    CLEAR items.",
    }
    report = {
        "action": "create",
        "type": "PROG",
        "name": "ZORDER_RESET",
        "source": "REPORT zorder_reset.\nNEW zcl_order( )->clear( ).",
    }
    answer = await guide.call(
        "SAPWrite", action="batch_edit", activate=True, objects=[method, report]
    )
    guide.say(
        "One call takes the whole set back. As that deletes a report, the client first shows you"
        " the diff and asks. Here the tour answers for you."
    )
    [set_id] = re.findall(r"\bid=(\S+)", answer)
    await guide.call("SAPWrite", action="undo", id=set_id, activate=True)


async def _landscape(guide: Guide) -> None:
    guide.chapter("Look at production")
    guide.say("Production is read-only, so this change never leaves the machine.")
    edit = {"action": "edit_method", **_ORDER, "method": "total", "source": "    result = 0."}
    await guide.call("SAPWrite", fails=True, system="PRD", **edit)
    guide.say("How does production differ from DEV? Somebody has made a hotfix there.")
    await guide.call("SAPCompare", action="package", package="ZSHOP", systemB="PRD", maxObjects=1)

    guide.chapter("Check a transport request")
    guide.say("Is the open request fit for release? The gate checks that, and never releases.")
    await guide.call("SAPTransport", action="gate", id="DEVK900001")
