"""`adt-mcp skills list [DIR]` and `adt-mcp skills install DIR [NAME ...]`."""

import sys
from argparse import Namespace
from pathlib import Path

from adt_mcp._protocol.workflows import installing
from adt_mcp._protocol.workflows.library import ENTRY, pages

_DONE = {"missing": "installed", "current": "unchanged", "outdated": "updated"}
_WORST_FIRST = ("edited", "outdated", "missing", "current")


async def run(options: Namespace) -> int:
    return _install(options) if options.verb == "install" else _list(options.folder)


def _list(folder: str | None) -> int:
    found = installing.states(Path(folder).expanduser(), pages()) if folder else {}
    for entry in (page for page in pages() if page.path == f"{page.skill}/{ENTRY}"):
        own = [state for page, state in found.items() if page.skill == entry.skill]
        state = f" ({min(own, key=_WORST_FIRST.index)})" if own else ""
        sys.stdout.write(f"{entry.skill}{state}: {entry.description}\n")
    return 0


def _install(options: Namespace) -> int:
    folder = Path(options.folder).expanduser()
    found = installing.install(folder, installing.select(options.names), force=options.force)
    for page, state in found.items():
        done = _DONE.get(state, "overwritten" if options.force else "kept")
        sys.stdout.write(f"{done:<12}{folder / page.path}\n")
    if "edited" in found.values() and not options.force:
        sys.stderr.write("The files that were kept have your changes. --force overwrites them.\n")
        return 1
    return 0
