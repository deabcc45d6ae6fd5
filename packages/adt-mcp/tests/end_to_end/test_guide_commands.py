"""The manual's calls on the demo give the answers that it shows. `...` stands for any text."""

import re
import shlex
from pathlib import Path

import pytest

from adt_core.errors import InvalidInput
from adt_mcp import cli
from adt_mcp._commands import call

DOCS = Path(__file__).parents[4] / "docs"
MANUAL = "\n".join(page.read_text("utf-8") for page in sorted(DOCS.glob("*.md")))
CALLS = dict(
    re.findall(r"(?m)^(?:\$ )?adt-mcp (call --demo .*)\n((?:(?!```|adt-mcp ).*\n)*)", MANUAL)
)


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(call, "on_stop_signal", lambda cancel: None)

    async def run(command):
        options = cli.parser().parse_args(shlex.split(command))
        options.config, options.verbose = None, False
        return await call.run(options)

    return run


@pytest.mark.parametrize("command", CALLS)
async def test_a_call_answers_as_shown(command, run, tmp_path, capsys):
    edits = re.search(r"`(.+)` in the file `edits.json`", MANUAL)[1]
    (tmp_path / "edits.json").write_text(edits, "utf-8")
    code, answer = await run(command), capsys.readouterr().out
    assert code == 0 or answer.startswith("Nothing was changed yet"), answer
    pattern = re.escape(CALLS[command].strip() or "...").replace(re.escape("..."), ".*")
    assert re.fullmatch(pattern, answer.strip(), re.DOTALL), answer


def test_each_command_means_the_same_in_bash_and_powershell():
    commands = re.findall(
        r"(?m)^ *(?:\$ )?((?:uv run )?adt-(?:mcp|testkit) .*?)(?: +#.*)?$", MANUAL
    )
    assert len(commands) > len(CALLS) > 20
    unquoted = r"(?:[\w ./:=-]|'[^'\"]*')+"  # PowerShell 5.1 drops `"` even within single quotes.
    assert [command for command in commands if not re.fullmatch(unquoted, command)] == []


@pytest.mark.parametrize("key", ["package", "packages", "superPackage", "package_name"])
async def test_a_package_that_the_shell_has_emptied_is_refused(key, run):
    with pytest.raises(InvalidInput, match=rf"'{key}=\$TMP' in single quotes"):
        await run(f"call --demo SAPWrite action=create type=PROG name=ZNEW {key}=")


async def test_json_that_has_lost_its_quotes_is_explained(run, capsys):
    edit = "call --demo SAPWrite action=replace type=CLAS name=ZCL_ORDER 'edits=[{old: a, new: b}]'"
    assert await run(edit) == 2
    assert "Give JSON in a file" in capsys.readouterr().err
