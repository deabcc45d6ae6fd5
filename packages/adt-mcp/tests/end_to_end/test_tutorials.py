"""Follows the tutorials: runs each command, and compares the answer with the one that is shown.

In a shown answer, `...` stands for any text, and what follows a question is typed in.
"""

import asyncio
import html
import io
import json
import os
import re
import shlex
import sys
from contextlib import AsyncExitStack, redirect_stderr, redirect_stdout
from pathlib import Path

import httpx2
import mcp
import pytest

from adt_mcp import cli
from adt_mcp._commands import call

DOCS = Path(__file__).parents[4] / "docs"
SHOWN_URL = "http://127.0.0.1:8000"


class Terminal(io.StringIO):
    """A screen that echoes the answers, as they are read."""

    def __init__(self, answers):
        super().__init__()
        self.answers = iter(answers)

    def isatty(self):
        return True

    def readline(self):
        self.write(line := next(self.answers) + "\n")
        return line


class Reader:
    """Does what a page says. Servers get free ports in place of the page's."""

    def __init__(self, start_process, monkeypatch, stack):
        self.start_process, self.monkeypatch, self.stack = start_process, monkeypatch, stack
        self.url = self.admin_link = None

    async def follow(self, page):
        parts = re.findall(r"(?ms)(.*?)^```(\w+)\n(.*?)^```", page)
        answer, exported = None, {}
        for (before, kind, code), after in zip(parts, [*parts[1:], ("", "", "")], strict=True):
            if kind == "sh" and code.startswith("export"):
                exported = dict(word.split("=") for word in shlex.split(code) if word != "export")
                for name, value in exported.items():
                    here = value.replace(SHOWN_URL, self.url).replace("$HOME", str(Path.cwd()))
                    self.monkeypatch.setenv(name, here)
            elif kind == "powershell":
                assert dict(re.findall(r'\$env:(\w+) = "(.*?)"', code)) == exported
            elif kind == "sh":
                typed = re.findall(r"or a note\] (.+)", after[2])
                answer = await self.run(*shlex.split(code.removeprefix("uv run ")), typed=typed)
            elif kind == "text":
                pattern = re.escape(code.strip()).replace(re.escape("..."), ".*")
                shown = f"\n{answer.replace(self.url, SHOWN_URL)}\n".replace("\r\n", "\n")
                assert re.fullmatch(rf"\s*{pattern}\s*", shown, re.DOTALL), answer
            elif kind != "console":  # That is the AI client's own command.
                name = re.search(r"Save this as `(.+?)`", before)[1]
                await asyncio.to_thread(Path(name).write_text, code, "utf-8")

    async def run(self, program, *arguments, typed):
        if typed:
            return await self.on_a_terminal(arguments, typed)
        if program == "adt-testkit":
            process = await self.python("-m", "adt_testkit", *arguments[:-1], "0")
            self.stack.push_async_callback(stop, process)
            await process.stdout.readuntil(b"SAP_URL=")
            self.url = (await process.stdout.readline()).decode().strip()
            rest = [(await process.stdout.readline()).decode() for _ in range(3)]
            return "".join([f"SAP_URL={self.url}\n", *rest])
        if arguments == ("--http",):
            process = await self.adt_mcp(*arguments, "--address=0")
            self.stack.push_async_callback(stop, process)
            await process.stdout.readuntil(b"Admin: ")
            self.admin_link = (await process.stdout.readline()).decode().strip()
            return ""
        if program == "adt-mcp":
            process = await self.adt_mcp(*arguments)
        else:
            process = await self.python(
                *(() if program == "python" else ("-m", program)), *arguments
            )
        output = (await process.stdout.read()).decode()
        assert await process.wait() == 0, output
        return output

    async def adt_mcp(self, *arguments):
        process = await self.start_process(arguments, dict(os.environ), merges_stderr=True)
        process.stdin.close()
        return process

    @staticmethod
    async def python(*arguments):
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        return await asyncio.create_subprocess_exec(
            *(sys.executable, *arguments),
            env=variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )

    async def on_a_terminal(self, arguments, typed):
        options = cli.parser().parse_args(arguments)
        options.demo, options.config, options.verbose = False, None, False
        screen = Terminal(typed)
        with self.monkeypatch.context() as patch, redirect_stdout(screen), redirect_stderr(screen):
            patch.setattr(sys, "stdin", screen)
            patch.setattr(call, "_spinner", lambda stack: None)
            patch.setattr(call, "on_stop_signal", lambda cancel: None)
            assert await call.run(options) == 0, screen.getvalue()
        return screen.getvalue()


async def stop(process):
    process.terminate()
    await process.stdout.read()
    await process.wait()


@pytest.fixture
async def reader(start_process, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    async with AsyncExitStack() as stack:
        yield Reader(start_process, monkeypatch, stack)


async def test_working_with_an_agent(reader, tmp_path):
    page = (DOCS / "tutorial-agent.md").read_text("utf-8")
    await asyncio.wait_for(reader.follow(page), 120)

    url, seen = reader.admin_link.partition("/login")[0], []
    order = {"type": "CLAS", "name": "ZCL_ORDER"}
    edits = json.loads((tmp_path / "edits.json").read_bytes())[:1]
    change = {"action": "replace", **order, "edits": edits, "activate": True}
    http = httpx2.AsyncClient(base_url=url, follow_redirects=True)
    async with http, mcp.Client(f"{url}/mcp") as agent:

        async def ask(tool, arguments):
            return (await agent.call_tool(tool, arguments)).content[0].text

        async def visit(path, **form):
            """Open a page, or send the form of the last one."""
            hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', "".join(seen[-1:]))
            reply = await (http.post(path, data=dict(hidden) | form) if form else http.get(path))
            seen.append(html.unescape(reply.raise_for_status().text))
            return seen[-1]

        await visit(reader.admin_link)
        assert "an undo" in await visit("/changes")
        await visit(review := re.search(r"/reviews/\w+", await ask("SAPWrite", change))[0])
        await visit(review, item_1="accept")
        assert "It is active" in await ask("SAPWrite", change)
        assert "'500.00'" in await ask("SAPRead", order)
        await visit(newest := re.search(r'"(/changes/[^"]+)"', await visit("/changes"))[1])
        await visit(newest, transport="")
        await visit(newest, activate="on")
        assert "'1000.00'" in await ask("SAPRead", order)

    labels = re.findall(r"\*\*(.+?)\*\*", page)
    assert [x for x in labels if not re.search(rf">\s*{x}\s*<", "".join(seen))] == []


async def test_a_first_script(reader):
    await asyncio.wait_for(reader.follow((DOCS / "tutorial-script.md").read_text("utf-8")), 120)
    assert reader.url
