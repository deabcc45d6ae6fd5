"""The texts that one caller was shown or wrote on one system, in a file that processes share."""

import hashlib
import json
import os
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from attrs import field, frozen

from adt_core._util import disk
from adt_core._util.log import log
from adt_core.abap.text import source_hash

if TYPE_CHECKING:
    from sqlite3 import Connection

T = TypeVar("T")

FORMAT_VERSION = 1
"""Each version has a file of its own."""
MAX_BYTES = 64 * 1024 * 1024
MAX_AGE = 30 * 24 * 3600
MAX_TEXTS = 32
"""How many texts of a source are kept: so many read ones, and as many others."""

_MAX_RECORDS = 500
_MAX_UNSAVED = 1000
_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -256;  -- KiB. The file stays open, and the system caches it too.
CREATE TABLE IF NOT EXISTS texts (digest TEXT PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS sightings (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, source TEXT NOT NULL, time REAL NOT NULL,
    how TEXT NOT NULL, digest TEXT NOT NULL, lines TEXT NOT NULL, hash TEXT NOT NULL, origin TEXT);
CREATE INDEX IF NOT EXISTS by_source ON sightings (source);
CREATE INDEX IF NOT EXISTS by_id ON sightings (id);
CREATE INDEX IF NOT EXISTS by_time ON sightings (time);
CREATE INDEX IF NOT EXISTS by_digest ON sightings (digest);
CREATE TRIGGER IF NOT EXISTS drop_unused_text AFTER DELETE ON sightings
    WHEN NOT EXISTS (SELECT 1 FROM sightings WHERE digest = old.digest)
    BEGIN DELETE FROM texts WHERE digest = old.digest; END;
"""
_PRUNE_SOURCE = """
DELETE FROM sightings WHERE source = :source AND (how = 'read') = :is_read AND number NOT IN (
    SELECT number FROM sightings WHERE source = :source AND (how = 'read') = :is_read
    AND digest IN (
        SELECT digest FROM sightings WHERE source = :source AND (how = 'read') = :is_read
        GROUP BY digest ORDER BY max(number) DESC LIMIT :texts)
    ORDER BY number DESC LIMIT :records)
"""
_PRUNE_FILE = """
DELETE FROM sightings WHERE source IN (
    SELECT source FROM sightings GROUP BY source ORDER BY max(number)
    LIMIT (SELECT count(DISTINCT source) / 8 + 1 FROM sightings))
"""


@frozen
class SeenText:
    """One occasion on which the caller came to know a text, or some lines of it."""

    text: str
    lines: tuple[range, ...] | None = None
    """The lines that were seen, from 0; None for all. An empty range marks removed lines."""
    how: Literal["read", "write", "refusal", "file", "reset"] = "write"
    """A `file` was pulled, perhaps unread. With a `reset`, the object was deleted or created."""
    origin: str | None = None
    """The hash that the writer named, or of a refused text, or what a download has replaced."""
    hash: str = ""
    """The hash of the text on SAP, which after a merge holds more than `text`."""
    id: str = field(factory=lambda: os.urandom(8).hex(), eq=False)
    """Once it is recorded, this starts with the name of its reader."""
    offers_hash: bool = field(default=True, eq=False, kw_only=True)
    """Whether the answer to a read should name `own_hash`. This is not stored."""

    @property
    def is_read_or_written(self) -> bool:
        return self.how in {"read", "write"}

    @cached_property
    def own_hash(self) -> str:
        """The hash that stands for these very lines. Anybody can look up `hash`, without a read."""
        return source_hash(f"{self.hash} read {self.lines}") if self.how == "read" else self.hash

    def has_hash(self, digest: str) -> bool:
        return digest in {self.hash, self.own_hash}


class BaselineStore:
    """The SQLite file of seen texts. A record that cannot be saved stays in memory for a retry."""

    def __init__(self, folder: Path, owner: str, *, keeps_open: bool = False) -> None:
        """`keeps_open` saves opening the file for each read, and calls for a `close`."""
        self.path = folder / f"{owner}-{FORMAT_VERSION}.sqlite"
        self._unsaved: deque[tuple[str, SeenText]] = deque(maxlen=_MAX_UNSAVED)
        self._keeps_open = keeps_open
        self._db: Connection | None = None
        self._inode = 0
        self._turn = threading.Lock()

    async def close(self) -> None:
        with self._turn:
            self._keeps_open = False
            self._disconnect()

    def add(self, records: Iterable[tuple[str, SeenText]]) -> None:
        """Save records, each with the name of its source."""
        pending = [*self._unsaved, *records]
        self._unsaved.clear()
        if pending and not self._run(lambda db: _insert(db, pending)):
            self._unsaved.extend(pending)

    def of(self, source: str, *, with_texts: bool = True) -> list[SeenText]:
        """The records of one source, oldest first."""
        saved = self._run(lambda db: _select(db, source, with_texts=with_texts)) or []
        return saved + [record for name, record in list(self._unsaved) if name == source]

    def has_other_text(self, source: str, text: str) -> bool:
        query = "SELECT 1 FROM sightings WHERE source = ? AND digest != ? AND how != 'reset'"
        return bool(self._run(lambda db: db.execute(query, (source, _encoded(text)[0])).fetchone()))

    def remove(self, id: str) -> None:
        for entry in list(self._unsaved):
            if entry[1].id == id:
                self._unsaved.remove(entry)
        self._run(lambda db: db.execute("DELETE FROM sightings WHERE id = ?", (id,)))

    def _run(self, work: "Callable[[Connection], T]") -> T | None:
        """Run `work` in one transaction. None if it failed."""
        import sqlite3

        with self._turn:
            try:
                with self._connect() as db:
                    return work(db)
            except (OSError, sqlite3.Error, zlib.error) as error:
                log.warning("shown versions not on disk", path=str(self.path), error=str(error))
                self._disconnect()
                if type(error) in {sqlite3.DatabaseError, zlib.error}:  # The file is damaged.
                    with suppress(OSError):
                        self.path.unlink()
                return None
            finally:
                if not self._keeps_open:
                    self._disconnect()

    def _connect(self) -> "Connection":
        """A connection to the file that has the name now. Another process may have replaced it."""
        import sqlite3

        try:
            inode = self.path.stat().st_ino
        except FileNotFoundError:
            disk.private_folder(self.path.parent)
            self.path.touch(mode=0o600)
            inode = self.path.stat().st_ino
        if self._db is None or inode != self._inode:
            self._disconnect()
            self._db = sqlite3.connect(self.path, timeout=2, check_same_thread=False)
            self._inode = inode
            self._db.executescript(_SCHEMA)
        return self._db

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None


def _insert(db: "Connection", records: list[tuple[str, SeenText]]) -> bool:
    now = time.time()
    db.execute("DELETE FROM sightings WHERE time < ?", (now - MAX_AGE,))
    for source, each in records:
        digest, data = _encoded(each.text)
        if not db.execute("SELECT 1 FROM texts WHERE digest = ?", (digest,)).fetchone():
            db.execute("INSERT INTO texts VALUES (?, ?)", (digest, zlib.compress(data, 1)))
        lines = json.dumps(each.lines and [(span.start, span.stop) for span in each.lines])
        db.execute(
            "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (each.id, source, now, each.how, digest, lines, each.hash, each.origin),
        )
        limits = {"texts": MAX_TEXTS, "records": _MAX_RECORDS}
        [count] = db.execute(
            "SELECT count(*) FROM sightings WHERE source = ?", (source,)
        ).fetchone()
        if count > min(limits.values()):
            db.execute(_PRUNE_SOURCE, {"source": source, "is_read": each.how == "read", **limits})
    # Whole sources go, so that a change to one is refused rather than based on a wrong version.
    while _size(db) > MAX_BYTES and db.execute(_PRUNE_FILE).rowcount:
        pass
    return True


def _encoded(text: str) -> tuple[str, bytes]:
    """The key of a text, and its bytes."""
    data = text.encode(errors="surrogatepass")
    return hashlib.sha256(data).hexdigest()[:32], data


def _size(db: "Connection") -> int:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _select(db: "Connection", source: str, *, with_texts: bool) -> list[SeenText]:
    rows = db.execute(
        "SELECT digest, packed, lines, how, origin, hash, id FROM sightings JOIN texts"
        " USING (digest) WHERE source = ? AND time >= ? ORDER BY number",
        (source, time.time() - MAX_AGE),
    )
    texts: dict[str, str] = {}
    found = []
    for digest, packed, lines, *rest in rows:
        if with_texts and digest not in texts:
            texts[digest] = zlib.decompress(packed).decode(errors="surrogatepass")
        spans = json.loads(lines)
        ranges = None if spans is None else tuple(range(*span) for span in spans)
        found.append(SeenText(texts.get(digest, ""), ranges, *rest))
    return found
