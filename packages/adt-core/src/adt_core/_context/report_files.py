"""The files that runs write their reports to."""

import re
from pathlib import Path

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._gate import files
from adt_core._util import disk
from adt_core.errors import Conflict, StorageError


@frozen
class ReportFile:
    """A place under the file roots that is free for a report."""

    path: Path

    def write(self, text: str) -> None:
        files.write_text(self.path, text.rstrip("\n") + "\n")


def claim(ctx: ServiceContext, name: str | Path, start: re.Pattern[str], kind: str) -> ReportFile:
    """Free a path by removing an old report, known by its `start`. Any other file is refused."""
    path = ctx.local_path(name)
    if path.exists() and not (path.is_file() and start.match(files.read_text(path))):
        raise Conflict(f"{path} exists, and is no {kind}.", hint="Choose another path.")
    try:
        disk.remove(path)
    except OSError as error:
        raise StorageError(f"{path} cannot be replaced: {error}") from None
    return ReportFile(path)
