"""The usage index on disk. Every method blocks, so the callers run it in a thread."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from attrs import frozen

from adt_core._util import disk
from adt_core.abap.dependencies import Dependency
from adt_core.errors import LimitExceeded, StorageError

if TYPE_CHECKING:
    from sqlite3 import Connection

T = TypeVar("T")

VERSION = 1
"""Of the tables and of the rules that find dependencies. Each version has a file of its own."""
MAX_BYTES = 256 * 1024 * 1024

_PAGE = 4096
_SCHEMA = """
CREATE TABLE IF NOT EXISTS packages (name TEXT PRIMARY KEY, parent TEXT, checked REAL NOT NULL);
CREATE TABLE IF NOT EXISTS objects (
    id INTEGER PRIMARY KEY, type TEXT NOT NULL, name TEXT NOT NULL, package TEXT NOT NULL,
    etags TEXT NOT NULL, checked REAL NOT NULL, problem TEXT NOT NULL, UNIQUE (type, name));
CREATE TABLE IF NOT EXISTS edges (
    object INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    target TEXT NOT NULL, types TEXT NOT NULL, relation TEXT NOT NULL,
    PRIMARY KEY (object, target, types)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS edges_by_target ON edges (target);
CREATE INDEX IF NOT EXISTS objects_by_package ON objects (package);
"""


@frozen(kw_only=True)
class IndexEntry:
    """The outcome for one object. Without `uses`, what the index has for it stays."""

    type: str
    name: str
    package: str
    etags: dict[str, str]
    uses: Sequence[Dependency] | None = None
    problem: str = ""


@frozen(kw_only=True)
class IndexCoverage:
    """What the index holds. `checked` is when its oldest package was refreshed, in Unix time."""

    packages: tuple[str, ...]
    checked: float | None
    objects: int
    edges: int
    unreadable: tuple[str, ...]
    size: int


@frozen
class Edge:
    """An object that uses the name asked for, as one of `types`."""

    name: str
    type: str
    package: str
    relation: str
    types: str


@frozen
class Store:
    """The SQLite file, which processes can share. Each call is a transaction of its own."""

    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / f"usages-{VERSION}.sqlite"

    def etags(self, packages: Iterable[str]) -> dict[tuple[str, str], dict[str, str]]:
        """The ETags of the sources that each object's entry was made from."""
        query = "SELECT type, name, etags FROM objects WHERE package = ?"
        names = list(packages)
        return self._run(
            lambda db: {
                (kind, name): json.loads(etags)
                for package in names
                for kind, name, etags in db.execute(query, (package,))
            }
        )

    def save(self, entries: Sequence[IndexEntry], checked: float) -> None:
        """Store entries, unless a run that began later has stored them already."""

        def work(db: "Connection") -> None:
            for entry in entries:
                _save(db, entry, checked)

        self._run(work, writes=True)

    def finish(
        self, parents: dict[str, str | None], gone: Iterable[str], checked: float, expected: int
    ) -> int:
        """Mark packages as covered, and drop what the run did not meet. Return how many."""
        stale = [(name, checked) for name in (*parents, *gone)]

        def work(db: "Connection") -> int:
            query = "SELECT count(*) FROM objects WHERE checked >= ?"
            if db.execute(query, (checked,)).fetchone()[0] < expected:
                raise StorageError(
                    "The usage index was damaged or removed while it was being built.",
                    hint="Run the warm-up again.",
                )
            delete = "DELETE FROM objects WHERE package = ? AND checked < ?"
            removed = db.executemany(delete, stale).rowcount
            db.executemany("DELETE FROM packages WHERE name = ? AND checked < ?", stale)
            rows = [(name, parent, checked) for name, parent in parents.items()]
            db.executemany("INSERT OR IGNORE INTO packages VALUES (?, ?, ?)", rows)
            return max(removed, 0)

        return self._run(work, writes=True)

    def parents(self) -> dict[str, str | None]:
        """The covered packages, each with the package through which it was reached."""
        return self._run(lambda db: dict(db.execute("SELECT name, parent FROM packages")))

    def coverage(self) -> IndexCoverage:
        return self._run(_coverage)

    def users(self, name: str) -> tuple[IndexCoverage, list[Edge], set[str]]:
        """In one snapshot: the coverage, the users of a name, and the types that have the name."""
        edges = (
            "SELECT name, type, package, relation, types FROM edges JOIN objects ON id = object"
            " WHERE target = ? AND package IN (SELECT name FROM packages) ORDER BY name, type"
        )
        kinds = "SELECT type FROM objects WHERE name = ?"
        return self._run(
            lambda db: (
                _coverage(db),
                [Edge(*row) for row in db.execute(edges, (name,))],
                {kind for (kind,) in db.execute(kinds, (name,))},
            )
        )

    def _run(self, work: Callable[["Connection"], T], *, writes: bool = False) -> T:
        import sqlite3

        try:
            try:
                return self._attempt(work, writes=writes)
            except sqlite3.DatabaseError as error:
                damage = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
                if getattr(error, "sqlite_errorcode", 0) & 0xFF not in damage:
                    raise
            disk.remove(self.path)
            return self._attempt(work, writes=writes)
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL:
                raise LimitExceeded(
                    f"The usage index has reached its limit of {MAX_BYTES // 2**20} MiB,"
                    " or the disk is full.",
                    hint=f"Delete {self.path}, and index fewer packages.",
                ) from None
            raise StorageError(f"Cannot use the usage index {self.path}: {error}.") from None

    def _attempt(self, work: Callable[["Connection"], T], *, writes: bool) -> T:
        import sqlite3

        if writes:
            disk.private_folder(self.folder)
        place = self.path if writes or self.path.exists() else ":memory:"
        with closing(sqlite3.connect(place, timeout=30, isolation_level=None)) as db:
            db.executescript(
                f"PRAGMA page_size = {_PAGE}; PRAGMA max_page_count = {MAX_BYTES // _PAGE};"
                f" PRAGMA foreign_keys = ON; {_SCHEMA}"
            )
            db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            with db:
                return work(db)


def _save(db: "Connection", entry: IndexEntry, checked: float) -> None:
    key = (entry.type, entry.name)
    row = db.execute("SELECT id, checked, etags FROM objects WHERE type = ? AND name = ?", key)
    known = row.fetchone()
    if known and known[1] > checked:
        return
    etags = json.dumps(entry.etags)
    if entry.uses is None and not entry.problem and not (known and known[2] == etags):
        return  # The entry that SAP confirmed is gone, which `finish` notices.
    number = db.execute(
        "INSERT OR REPLACE INTO objects VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        if not known or entry.uses is not None
        else "UPDATE objects SET package = ?3, etags = ?4, checked = ?5, problem = ?6"
        " WHERE type = ?1 AND name = ?2",
        (*key, entry.package, etags, checked, entry.problem),
    ).lastrowid
    db.executemany(
        "INSERT OR IGNORE INTO edges VALUES (?, ?, ?, ?)",
        [(number, use.name, " ".join(use.types), use.relation.value) for use in entry.uses or ()],
    )


def _coverage(db: "Connection") -> IndexCoverage:
    def value(query: str) -> int:
        return int(db.execute(query).fetchone()[0])

    packages = dict(db.execute("SELECT name, checked FROM packages ORDER BY name"))
    problems = db.execute("SELECT type, name FROM objects WHERE problem != '' ORDER BY 1, 2")
    return IndexCoverage(
        packages=tuple(packages),
        checked=min(packages.values(), default=None),
        unreadable=tuple(f"{kind} {name}" for kind, name in problems),
        objects=value("SELECT count(*) FROM objects"),
        edges=value("SELECT count(*) FROM edges"),
        size=value("PRAGMA page_count") * _PAGE if packages else 0,
    )
