"""`adt-mcp import-config`: taking over the systems of another ADT server."""

import asyncio
import sys
from argparse import Namespace

from adt_core.config import config_file, home
from adt_core.config.editing import ConfigFile
from adt_core.config.importing import ImportedSystem, import_config


async def run(options: Namespace) -> int:
    used = config_file(options.config)
    target = ConfigFile(used or home("config") / "config.toml")
    report = await asyncio.to_thread(import_config, options.file, target, dry_run=options.dry_run)
    added = [system for system in report.systems if system.outcome == "added"]
    lines = [line for system in report.systems for line in _lines(system, dry_run=options.dry_run)]
    lines += report.notes
    if options.dry_run or not added:
        lines.append(f"{'Dry run: ' if options.dry_run else ''}{target.path} is unchanged.")
    else:
        lines.append(f"Wrote {target.path}. Check it with `adt-mcp doctor`.")
        if any(system.profile.secrets for system in added):
            lines.append(f"{options.file} still holds secrets in plain text.")
    if not used:
        lines.append("While the SAP_* variables name a system, that file is not read.")
    sys.stdout.write("\n".join(lines) + "\n")
    return int(not report.ok)


def _lines(system: ImportedSystem, *, dry_run: bool) -> list[str]:
    verdict = {
        "added": "would be added" if dry_run else "added",
        "exists": "exists already, and stays as it is",
        "failed": "NOT taken over",
    }[system.outcome]
    shown = {key: value for key, value in system.profile.settings.items() if value is not None}
    shown |= dict.fromkeys(system.profile.secrets, "(in the secret store)")
    return [
        f"{system.name}: {verdict}",
        *(f"  {key} = {_plain(value)}" for key, value in shown.items()),
        *(f"  - {note}" for note in system.notes),
    ]


def _plain(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
