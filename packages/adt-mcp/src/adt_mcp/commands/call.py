"""`adt-mcp call TOOL key=value ...`: any action from a shell or a pipeline."""

import asyncio
import json
import sys
from argparse import Namespace
from contextlib import AsyncExitStack
from pathlib import Path

import attrs

from adt_core import ObjectType
from adt_core.errors import InvalidInput
from adt_mcp.commands.startup import open_app
from adt_mcp.jobs import Listener
from adt_mcp.settings import Settings
from adt_mcp.signals import on_stop_signal


async def run(options: Namespace) -> int:
    arguments = dict(map(_argument, options.arguments))
    async with AsyncExitStack() as stack:
        app = await open_app(options, Settings(patience=None, paged=False), stack)
        listener = _spinner(stack) if sys.stderr.isatty() else None
        task = asyncio.create_task(app.call(options.tool, arguments, listener))
        on_stop_signal(task.cancel)
        reply = await task
    if options.json:
        document = {"ok": reply.ok, "text": reply.text, "data": reply.data}
        sys.stdout.write(
            json.dumps(document, default=_jsonable, ensure_ascii=False, indent=2) + "\n"
        )
    else:
        sys.stdout.write(reply.text + "\n")
    return 0 if reply.ok else 1


def _argument(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals:
        raise InvalidInput(f"{word!r} is not of the form key=value.")
    if not key.endswith(":"):
        return key, value
    try:
        return key.removesuffix(":"), Path(value).read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{value} cannot be read as UTF-8 text: {error}") from None


def _spinner(stack: AsyncExitStack) -> Listener:
    from rich.console import Console
    from rich.text import Text

    status = stack.enter_context(Console(stderr=True).status("Working"))

    async def show(step: str) -> None:
        status.update(Text(step))

    return show


def _jsonable(value: object) -> object:
    """A result's fields, and its verdict and hash where it has them."""
    if isinstance(value, ObjectType):
        return value.code
    if attrs.has(kind := type(value)):
        names = [*attrs.fields_dict(kind), "ok", "hash"]
        return {name: getattr(value, name) for name in names if hasattr(value, name)}
    return str(value)
