"""The server's entry in an MCP client: how it is written, and where clients keep it."""

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from adt_core.config.storing import write_text
from adt_core.errors import ConfigError

Entry = dict[str, Any]

_GAP = re.compile(r"[\s,:]*")
_BOM = "\ufeff"


def stdio_entry(arguments: Sequence[str], variables: Mapping[str, str]) -> Entry:
    """An entry that starts this installation. With -P, no file of the open project is imported."""
    words = ["-P", "-m", "adt_mcp", *arguments]
    entry: Entry = {"type": "stdio", "command": sys.executable, "args": words}
    return entry | ({"env": dict(variables)} if variables else {})


def as_json(key: str, name: str, entry: Entry) -> str:
    return json.dumps({key: {name: entry}}, indent=2, ensure_ascii=False)


def as_command(name: str, entry: Entry, *options: str) -> str:
    """The command that adds the entry to Claude Code, for PowerShell or else for a POSIX shell."""
    if "url" in entry:
        headers = [f"--header={key}: {text}" for key, text in entry.get("headers", {}).items()]
        words = ["--transport", "http", name, entry["url"], *headers]
    else:
        variables = [f"--env={key}={value}" for key, value in entry.get("env", {}).items()]
        words = [name, *variables, "--", entry["command"], *entry["args"]]
    quoted = _for_powershell if os.name == "nt" else shlex.quote
    return " ".join(map(quoted, ["claude", "mcp", "add", *options, *words]))


def _for_powershell(word: str) -> str:
    is_plain = word != "--" and re.fullmatch(r"[\w-]+", word)  # A script never gets a bare --.
    return word if is_plain else "'" + word.replace("'", "''") + "'"


def client_files() -> dict[str, tuple[Path, str]]:
    """For each client, the file of the user's servers, and the key that they stand under."""
    home = Path.home()
    settings = {
        "win32": Path(os.environ.get("APPDATA") or home / "AppData/Roaming"),
        "darwin": home / "Library/Application Support",
    }.get(sys.platform, Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config"))
    # Installed as an MSIX package, Claude Desktop reads its own copy of that folder.
    local = Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local")
    packaged = sorted(local.glob("Packages/Claude_*/LocalCache/Roaming/Claude"))
    claude = next(iter(packaged), settings / "Claude")
    return {
        "Claude Desktop": (claude / "claude_desktop_config.json", "mcpServers"),
        "VS Code": (settings / "Code/User/mcp.json", "servers"),
        "Cursor": (home / ".cursor/mcp.json", "mcpServers"),
    }


def entries_in(file: Path, key: str) -> dict[str, Any]:
    """The servers in a client's file. It fails for a file that `write_entry` would not change."""
    return dict(_read(file, key)[1])


def write_entry(file: Path, key: str, name: str, entry: Entry) -> Path | None:
    """Put the entry into the file, and return the backup. All else stays, byte for byte."""
    before, _ = _read(file, key)
    text = before if before.removeprefix(_BOM).strip() else "{}\n"
    top = text.index("{")
    if servers := _members(text, top).get(key):
        text = _with_member(text, servers.start, name, entry, depth=2)
    else:
        text = _with_member(text, top, key, {name: entry}, depth=1)
    backup = None
    if before:
        backup = file.with_name(f"{file.name}.{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.bak")
        write_text(backup, before)
    write_text(file.resolve(), text)
    return backup


def _read(file: Path, key: str) -> tuple[str, Mapping[str, Any]]:
    try:
        text = file.read_bytes().decode()
        document = json.loads(text.removeprefix(_BOM).rstrip() or "{}")
    except FileNotFoundError:
        return "", {}
    except json.JSONDecodeError as error:
        problem = f"has a comment, or is not JSON, in line {error.lineno}"
    except (OSError, ValueError, RecursionError) as error:
        problem = f"cannot be read as UTF-8 text ({error})"
    else:
        if not (isinstance(document, dict) and isinstance(document.get(key, {}), dict)):
            problem = f'does not have the form {{"{key}": {{...}}}}'
        elif not os.access(file, os.W_OK):
            problem = "is write-protected"
        else:
            return text, document.get(key, {})
    raise ConfigError(f"{file} {problem}, so it stays as it is.")


def _members(text: str, start: int) -> dict[str, slice]:
    """Where each value of the object at `start` stands, in a text that is valid JSON."""

    def after_gap(position: int) -> int:
        return next(_GAP.finditer(text, position)).end()

    decode, members, position = json.JSONDecoder().raw_decode, {}, after_gap(start + 1)
    while text[position] != "}":
        key, end = decode(text, position)
        first = after_gap(end)
        members[key] = slice(first, decode(text, first)[1])
        position = after_gap(members[key].stop)
    return members


def _with_member(text: str, start: int, key: str, value: object, depth: int) -> str:
    line = ("\r\n" if "\r\n" in text else "\n") + "  " * depth
    written, members = json.dumps(value, indent=2).replace("\n", line), _members(text, start)
    if key in members:
        return text[: members[key].start] + written + text[members[key].stop :]
    rest = "," + text[start + 1 :] if members else line[:-2] + text[start + 1 :].lstrip()
    return f"{text[: start + 1]}{line}{json.dumps(key)}: {written}{rest}"
