"""`adt-mcp init`: from nothing to a system that works, and a client that uses it."""

import sys
from argparse import Namespace
from pathlib import Path

from adt_core import AdtError, load_config
from adt_core.config import config_file, home
from adt_core.config.editing import ConfigFile
from adt_core.config.values import variable
from adt_core.errors import InvalidInput
from adt_mcp._commands import doctor
from adt_mcp._commands.init_system import add_system
from adt_mcp._commands.prompts import agrees, choose, is_terminal, say, show
from adt_mcp._team.client_entries import (
    Entry,
    as_command,
    as_json,
    client_files,
    entries_in,
    stdio_entry,
    write_entry,
)


async def run(options: Namespace) -> int:
    used = config_file(options.config)
    file = ConfigFile(used or home("config") / "config.toml")
    if not is_terminal(sys.stdin):
        raise InvalidInput(
            "adt-mcp init asks questions, so it needs a terminal. Nothing was changed.",
            hint="Run it in PowerShell or another terminal (in Git Bash: winpty adt-mcp init). Or"
            " run `adt-mcp --http`, and open the link that it prints. A script can write"
            f" {file.path}, and pipe the password into `adt-mcp login`.",
        )
    if options.demo:
        _connect_client("adt-demo", stdio_entry(["--demo"], {}))
        return 0
    say("This sets up a SAP system and your MCP client. Enter takes what stands in [brackets].")
    code, names = 0, ", ".join(file.entries())
    if not names or agrees(f"\nYou have set up {names}. Add another system?"):
        name, works = await add_system(file, options.places)
        say(f"\n{name} is saved in {file.path}. `adt-mcp doctor` checks it at any time.\n")
        if works:  # Or else the doctor would spend a further logon.
            config = load_config(file.path)
            code = await doctor.check_system(config.system(name), config)
    if not used:
        say("\nIn this terminal, SAP_* variables name a system, and commands use that one instead.")
    _connect_client("adt", stdio_entry(["--config", str(file.path)], _variables()))
    return code


def _variables() -> dict[str, str]:
    """Without these, a server that a client starts would look for the secrets elsewhere."""
    names = filter(variable, ("ADT_MCP_HOME", "XDG_STATE_HOME"))
    return {name: str(Path(variable(name)).expanduser().absolute()) for name in names}


def _connect_client(name: str, entry: Entry) -> None:
    files = client_files()
    clients = [*files, "Claude Code", "Another one"]
    present = [clients.index(client) for client, (file, _) in files.items() if file.parent.is_dir()]
    say("\nWhich MCP client do you use?")
    client = clients[choose("Client", clients, next(iter(present), -1))]
    if client == "Claude Code":
        show(f"\nRun this command:\n\n{as_command(name, entry, '--scope', 'user')}")
    elif client not in files:
        show(f"\nAdd this to the client's servers:\n\n{as_json('mcpServers', name, entry)}")
    else:
        file, key = files[client]
        show(f"\n{as_json(key, name, entry)}\n")
        if not _written(file, key, name, entry):
            say(f"Add the entry above to {file} yourself.")
    say('\nThen quit the client, start it again, and ask it: "Which SAP release am I on?"')


def _written(file: Path, key: str, name: str, entry: Entry) -> bool:
    try:
        former = entries_in(file, key).get(name)
        if former == entry:
            say(f"{file} has this entry already.")
            return True
        if former is not None:
            say(f'The client has another entry "{name}". It would be replaced, settings and all.')
        if not agrees(f"Write this to {file}?"):
            return False
        backup = write_entry(file, key, name, entry)
    except AdtError as error:
        say(str(error))
        return False
    say(f"It is written. The former file is kept as {backup}." if backup else "It is written.")
    return True
