"""Copying skills into a user's folder, without losing what the user changed there.

A record in the folder has the hash of each file as it was installed. It tells a file of an older
release, which may be replaced, from one that was edited.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from adt_core.errors import InvalidInput, StorageError
from adt_mcp._protocol.workflows.library import Page, pages

RECORD = ".adt-mcp-skills.json"
_VERSION = 1

State = Literal["missing", "current", "outdated", "edited"]


def select(names: Sequence[str]) -> list[Page]:
    """The pages of these skills, or of all."""
    known = dict.fromkeys(page.skill for page in pages())
    wanted = {name.strip().lower() for name in names}
    if unknown := sorted(wanted - known.keys()):
        raise InvalidInput(f"There is no skill {unknown[0]!r}. There are: {', '.join(known)}.")
    return [page for page in pages() if not wanted or page.skill in wanted]


def states(folder: Path, chosen: Sequence[Page]) -> dict[Page, State]:
    record = _read_record(folder)
    return {page: _state(folder / page.path, page, record.get(page.path)) for page in chosen}


def install(folder: Path, chosen: Sequence[Page], *, force: bool = False) -> dict[Page, State]:
    """Copy the skills, and return their former states. Only `force` replaces an edited file."""
    found, record = states(folder, chosen), _read_record(folder)
    for page, state in found.items():
        if state == "edited" and not force:
            continue
        if state != "current":
            _write(folder / page.path, page.text)
        record[page.path] = _hash(page.text)
    _write(folder / RECORD, json.dumps({"version": _VERSION, "files": record}, indent=2) + "\n")
    return found


def _state(path: Path, page: Page, installed: str | None) -> State:
    try:
        found = _hash(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return "missing"
    except UnicodeDecodeError:
        return "edited"
    except OSError as error:
        raise StorageError(f"{path} cannot be read: {error}") from None
    if found == _hash(page.text):
        return "current"
    return "outdated" if found == installed else "edited"


def _hash(text: str) -> str:
    """The hash of a text, read without CRLF and byte order mark: Git's conversion is no edit."""
    return hashlib.sha256(text.strip().encode()).hexdigest()


def _read_record(folder: Path) -> dict[str, str]:
    path = folder / RECORD
    hint = "Without that file, every skill that differs from this release's counts as edited."
    try:
        document = json.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise StorageError(f"{path} cannot be read: {error}") from None
    except ValueError as error:
        raise StorageError(f"{path} is not JSON in UTF-8: {error}", hint=hint) from None
    match document:
        case {"version": version, "files": dict(files)} if version == _VERSION:
            return files
    raise StorageError(f"{path} is not a record of version {_VERSION}.", hint=hint)


def _write(path: Path, text: str) -> None:
    """Write a file atomically. A half-written one would count as edited from then on."""
    try:
        target = path.resolve()
        draft = target.with_name(f"{target.name}.{os.getpid()}.tmp")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(text, "utf-8", newline="\n")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error}") from None
