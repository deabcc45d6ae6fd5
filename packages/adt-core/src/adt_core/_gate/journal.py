"""The journal: what each change replaced, on disk before the change is sent."""

import json
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, Literal

import attrs
from attrs import field, frozen

from adt_core._util import disk
from adt_core._util.log import log
from adt_core.config.storing import write_text
from adt_core.errors import StorageError
from adt_core.objects.refs import ObjectRef

FORMAT_VERSION = 2
MAX_ENTRIES = 2000
MAX_BYTES = 256 * 1024 * 1024

Kind = Literal["create", "update", "delete"]
State = Literal["sent", "confirmed", "in doubt", "not made"]


class _Ids:
    """Ids that sort in the order of their making, although Windows' clock ticks in 16 ms."""

    def __init__(self) -> None:
        self._last = datetime.min.replace(tzinfo=UTC)
        self._turn = threading.Lock()

    def new(self) -> str:
        """A new id for an entry or a batch."""
        with self._turn:
            self._last = max(datetime.now(UTC), self._last + timedelta(microseconds=1))
            return f"{self._last:%y%m%d-%H%M%S-%f}{os.urandom(1).hex()}"


new_id = _Ids().new


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _ids(listed: Iterable[str]) -> tuple[str, ...]:
    return tuple(listed)


def _records(listed: Iterable[Mapping[str, Any]]) -> tuple[Mapping[str, Any], ...]:
    return tuple(listed)


@frozen(kw_only=True)
class JournalEntry:
    """One change to one object. Texts are keyed by source part."""

    id: str = field(factory=new_id)
    time: str = field(factory=_now)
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
    change_set: str | None = None
    """The name of the change set that it belongs to."""
    is_joint: bool = False
    """Its batch was made as one change set, unlike that of a sync or of many creations."""
    undoes: tuple[str, ...] = field(default=(), converter=_ids)
    state: State = "confirmed"
    """`sent` until its outcome is known. `not made` was in doubt, and then not found on SAP."""
    is_complete: bool = True
    """False for a change that stopped halfway, and for an undo until it has run to its end."""
    awaits_activation: bool = False
    """An undo that is only a draft, while the active version is as the undone change left it."""
    displaced: Mapping[str, str] = field(factory=dict)
    """By part, the other people whose unactivated lines an update has replaced."""
    metadata: str = field(default="", repr=False)
    """SAP's document on a deleted object, with the attributes that an undo does not restore."""
    table_settings: Mapping[str, str] = field(factory=dict, repr=False)
    """The technical settings of a deleted table."""
    language_version: str | None = None
    """The one that a planned creation asks for."""
    packages: Sequence[Mapping[str, Any]] = field(default=(), converter=_records, repr=False)
    """The packages that its batch has created, by `name`, or has deleted, with their properties."""

    def anew(self) -> "JournalEntry":
        """A copy with a new id and the current time."""
        return attrs.evolve(self, id=new_id(), time=_now())

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(self.type, self.name, self.group)


class Journal:
    """One JSON file per entry, readable by its owner only. Processes can share the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sizes: dict[str, int] = {}
        """The size of each file by name, so that pruning need not ask for it with each change."""
        self._batches: dict[str, str | None] = {}
        self._refs: dict[str, int] = {}
        """The hash of each file's object, or undoing a batch would read all for each object."""

    def add(self, entry: JournalEntry) -> None:
        try:
            self._write(entry)
        except StorageError as error:
            raise StorageError(
                f"The change was not made, as it cannot be journalled. {error}",
                hint="Free some space, or move the folder with ADT_MCP_HOME.",
            ) from None
        self._prune()

    def replace(self, entry: JournalEntry, *, was: JournalEntry | None = None) -> None:
        """Overwrite an entry, unless it is gone or, with `was`, has been changed since."""
        path = self._path(entry.id)
        if _load(path) == was if was else path.exists():
            self._write(entry)

    def discard(self, entry: JournalEntry) -> None:
        """Drop the entry of a change that SAP refused."""
        disk.remove(self._path(entry.id))

    def __iter__(self) -> Iterator[JournalEntry]:
        """The entries, newest first. A damaged one is logged and passed over."""
        return filter(None, map(self._entry, self._names()))

    def since(self, entry_id: str, ref: ObjectRef) -> list[JournalEntry]:
        """The entries on an object after this one, oldest first."""
        first, found = self._path(entry_id).name, []
        for name in reversed(self._names()):
            is_due = name > first and self._refs.get(name) in {None, hash(ref)}
            if is_due and (entry := self._entry(name)):
                self._refs[name] = hash(entry.ref)
                if entry.ref == ref:
                    found.append(entry)
        return found

    def _write(self, entry: JournalEntry) -> None:
        document = json.dumps({"version": FORMAT_VERSION, **attrs.asdict(entry)}, indent=1)
        write_text(self._path(entry.id), document)
        self._sizes.pop(self._path(entry.id).name, None)

    def _entry(self, name: str) -> JournalEntry | None:
        # A Path interns its name, and Python then rebuilds that table of 2 MB again and again.
        return _load(os.path.join(self.folder, name))  # noqa: PTH118

    def _path(self, entry_id: str) -> Path:
        return self.folder / f"{entry_id}.json"

    def _names(self) -> list[str]:
        try:
            names = os.listdir(self.folder)  # noqa: PTH208 - Paths are slow to make and to sort.
        except OSError:
            return []
        return sorted((name for name in names if name.endswith(".json")), reverse=True)

    def _prune(self) -> None:
        """Delete the oldest entries over the limits. A batch or set is deleted only as a whole."""
        total, sizes = 0, {}
        kept: list[str] = []
        old: list[str] = []
        for count, name in enumerate(self._names()):
            with suppress(OSError):  # Another process is pruning too.
                sizes[name] = self._sizes.get(name) or (self.folder / name).stat().st_size
                total += sizes[name]
                is_over = count and (count >= MAX_ENTRIES or total > MAX_BYTES)
                (old if is_over else kept).append(name)
        self._sizes = sizes
        self._batches = {name: batch for name, batch in self._batches.items() if name in sizes}
        self._refs = {name: ref for name, ref in self._refs.copy().items() if name in sizes}

        @cache
        def is_needed(batch: str | None) -> bool:
            return bool(batch) and any(self._batch(name) == batch for name in reversed(kept))

        for name in [name for name in old if not is_needed(self._batch(name))]:
            with suppress(OSError, StorageError):
                if (entry := self._entry(name)) and entry.transport:
                    self._pruned(entry.transport).touch(mode=0o600)
                (self.folder / name).unlink()

    def has_pruned(self, transport: str) -> bool:
        """Whether changes in this request are no longer on record."""
        return self._pruned(transport).exists()

    def _pruned(self, transport: str) -> Path:
        name = re.sub(r"[^A-Z0-9]", "_", transport[:40])
        return self.folder / f"{name}.pruned-1"

    def _batch(self, name: str) -> str | None:
        if name not in self._batches:
            self._batches[name] = None
            with suppress(OSError, ValueError, AttributeError):
                document = json.loads(disk.read(self.folder / name))
                self._batches[name] = str(document.get("change_set") or document.get("batch") or "")
        return self._batches[name]


def _load(path: Path | str) -> JournalEntry | None:
    try:
        document = json.loads(disk.read(path))
        # What version 1 lacks has its default: each of its entries counted as made.
        if (version := document.pop("version")) not in {1, FORMAT_VERSION}:
            raise StorageError(
                f"{path} has version {version!r}, not {FORMAT_VERSION}: use a newer release."
            )
        return JournalEntry(**document)
    except FileNotFoundError:  # Discarded or pruned since the folder was listed.
        return None
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        log.warning("journal entry unreadable", path=str(path), error=str(error))
        return None
