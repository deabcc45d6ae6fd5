"""The journal: what each change replaced, on disk before the change is sent."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import attrs
from attrs import field, frozen

from adt_core.errors import StorageError
from adt_core.objects.refs import ObjectRef
from adt_core.runtime.files import write_text
from adt_core.runtime.log import log

FORMAT_VERSION = 1
MAX_ENTRIES = 2000
MAX_BYTES = 256 * 1024 * 1024

Kind = Literal["create", "update", "delete"]


def new_id() -> str:
    """Ids sort by time."""
    return f"{datetime.now(UTC):%y%m%d-%H%M%S-%f}{os.urandom(1).hex()}"


@frozen(kw_only=True)
class JournalEntry:
    """One change to one object. Texts are keyed by source part."""

    id: str = field(factory=new_id)
    time: str = field(factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    kind: Kind
    type: str
    name: str
    group: str | None = None
    package: str
    description: str = ""
    transport: str | None = None
    before: Mapping[str, str] = field(factory=dict)
    after: Mapping[str, str] = field(factory=dict)
    batch: str | None = None
    """The id of the group of changes that are undone together."""
    undoes: Sequence[str] = ()

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(self.type, self.name, self.group)


class Journal:
    """One JSON file per entry, readable by its owner only. Processes can share the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sizes: dict[str, int] = {}
        """By file name, so that pruning need not look at each file for each change."""

    def add(self, entry: JournalEntry) -> None:
        document = json.dumps({"version": FORMAT_VERSION, **attrs.asdict(entry)}, indent=1)
        try:
            write_text(self._path(entry.id), document)
        except StorageError as error:
            raise StorageError(
                f"The change was not made, as it cannot be journalled. {error}",
                hint="Free some space, or move the folder with ADT_MCP_HOME.",
            ) from None
        self._sizes.pop(self._path(entry.id).name, None)
        self._prune()

    def discard(self, entry: JournalEntry) -> None:
        """Drop the entry of a change that SAP refused."""
        self._path(entry.id).unlink(missing_ok=True)

    def __iter__(self) -> Iterator[JournalEntry]:
        """The entries, newest first. A damaged one is logged and passed over."""
        return filter(None, (_load(self.folder / name) for name in self._names()))

    def _path(self, entry_id: str) -> Path:
        return self.folder / f"{entry_id}.json"

    def _names(self) -> list[str]:
        try:
            names = os.listdir(self.folder)  # noqa: PTH208 - Paths are slow to make and to sort.
        except OSError:
            return []
        return sorted((name for name in names if name.endswith(".json")), reverse=True)

    def _prune(self) -> None:
        total, sizes = 0, {}
        for count, name in enumerate(self._names()):
            try:
                sizes[name] = self._sizes.get(name) or (self.folder / name).stat().st_size
                total += sizes[name]
                if count and (count >= MAX_ENTRIES or total > MAX_BYTES):
                    (self.folder / name).unlink()
            except OSError:  # Another process is pruning too.
                continue
        self._sizes = sizes


def _load(path: Path) -> JournalEntry | None:
    try:
        document = json.loads(path.read_text("utf-8-sig"))
        if (version := document.pop("version")) != FORMAT_VERSION:
            raise StorageError(
                f"{path} has version {version!r}, not {FORMAT_VERSION}: use a newer release."
            )
        return JournalEntry(**document)
    except FileNotFoundError:  # Discarded or pruned since the folder was listed.
        return None
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        log.warning("journal entry unreadable", path=str(path), error=str(error))
        return None
