"""`adt-mcp call TOOL key=value ...`: any action from a shell or a pipeline."""

import asyncio
import json
import re
import sys
from argparse import Namespace
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import attrs

from adt_core import ObjectType, Proposal, outages
from adt_core.errors import InvalidInput
from adt_mcp._commands.exit_codes import FAILED, UNREACHABLE, exit_code
from adt_mcp._commands.prompts import is_terminal
from adt_mcp._commands.startup import open_app
from adt_mcp._dispatch import review
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.settings import Settings
from adt_mcp._protocol.signals import on_stop_signal
from adt_mcp.declare import Listener
from adt_mcp.reply import Reply

_PACKAGE = re.compile(r"(?i)(new|old|super)?_?package(s|_?name)?")
_JSON_WITHOUT_QUOTES = re.compile(r"\[?\s*\{\s*\w+\s*:")
_JSON_HINT = "Windows PowerShell removes double quotes. Give JSON in a file, as key:=FILE."


async def run(options: Namespace) -> int:
    arguments = dict(map(_argument, options.arguments))
    async with AsyncExitStack() as stack:
        settings = Settings(job_after=None, paged=False, strict=True, one_shot=True, format="text")
        app = await open_app(options, settings, stack)
        with outages() as unanswered:
            task = asyncio.create_task(_call_with_reviews(app, options.tool, arguments))
        on_stop_signal(task.cancel)
        reply = await task
        _print(reply, options)
        reply.delivered()
    if reply.ok:
        return 0
    code = exit_code(reply.error) if reply.error else FAILED
    return UNREACHABLE if unanswered and code == FAILED else code


def _print(reply: Reply, options: Namespace) -> None:
    if reply.remark:
        sys.stderr.write(reply.remark + "\n")
    if isinstance(reply.error, InvalidInput) and _has_lost_quotes(options.arguments):
        sys.stderr.write(_JSON_HINT + "\n")
    if options.json:
        document = {"ok": reply.ok, "text": reply.text, "data": reply.data}
        sys.stdout.write(
            json.dumps(document, default=_jsonable, ensure_ascii=False, indent=2) + "\n"
        )
    else:
        sys.stdout.write(reply.text + "\n")
    sys.stdout.flush()  # Only what has been written counts as read.


async def _call_with_reviews(app: App, tool: str, arguments: dict[str, str]) -> Reply:
    """Make the call. On a terminal, show progress and ask for reviews."""
    can_ask, answer = is_terminal(sys.stdin) and is_terminal(sys.stderr), None
    while True:
        with ExitStack() as stack:
            listener = _spinner(stack) if is_terminal(sys.stderr) else None
            reply = await app.call(tool, arguments, listener, can_ask=can_ask, answer=answer)
        if not reply.proposal:
            return reply
        answer = _ask(reply.proposal)


def _ask(proposal: Proposal) -> review.Answer:
    """Ask about each item; only y or yes accepts. Blocking is harmless, as no lock is held."""
    sys.stderr.write(review.describe(proposal) + "\n\n")
    content: dict[str, object] = {}
    for item in proposal.items:
        sys.stderr.write(f"Accept {item} [y/N, or a note] ")
        sys.stderr.flush()
        text = sys.stdin.readline().strip()
        content[f"accept_{item.number}"] = text.lower() in {"y", "yes"}
        content[f"note_{item.number}"] = "" if text.lower() in {"y", "yes", "n", "no"} else text
    return review.from_form(proposal.token, content)


def _argument(word: str) -> tuple[str, str]:
    key, equals, value = word.partition("=")
    if not equals:
        raise InvalidInput(
            f"{word!r} is not of the form key=value.",
            hint="Put an argument with blanks in single quotes, or in a file: key:=FILE.",
        )
    if not value and _PACKAGE.fullmatch(key):  # Left out, it would stand for another package.
        raise InvalidInput(
            f"{key} is empty.",
            hint=f"A shell takes $TMP for a variable, so write '{key}=$TMP' in single quotes.",
        )
    if not key.endswith(":"):
        return key, value
    try:
        return key.removesuffix(":"), Path(value).read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{value} cannot be read as UTF-8 text: {error}") from None


def _has_lost_quotes(words: list[str]) -> bool:
    return any(_JSON_WITHOUT_QUOTES.match(word.partition("=")[2]) for word in words)


def _spinner(stack: ExitStack) -> Listener:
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
