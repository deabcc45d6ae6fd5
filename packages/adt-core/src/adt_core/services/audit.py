"""Reading the audit log, which may be huge, damaged, and growing meanwhile."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from fnmatch import fnmatchcase
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Literal

from attrs import field, frozen

from adt_core._gate.audit import AuditLog
from adt_core._repository.name_search import check_limit
from adt_core.config import SystemConfig
from adt_core.errors import StorageError
from adt_core.proposal import Decision, Proposal, ReviewItem

__all__ = [
    "AuditEntry",
    "AuditFilter",
    "AuditPage",
    "AuditTrail",
    "Decision",
    "Outcome",
    "Proposal",
    "ReviewItem",
    "SystemConfig",
]


Outcome = Literal["ok", "failed", "refused", "in doubt", "accepted", "partly accepted", "declined"]
"""The last three are those of a review."""

_VERSIONS = (1, 2)
_BLOCK = 1024 * 1024
"""It is also the length from which a line may count as damaged."""
_SEARCHED = 16 * _BLOCK
_ID = re.compile(rb'"id": ?"([\w-]+)"')
_CALLER = re.compile(rb'"caller": ?("(?:[^"\\\n]|\\.)*")')


@frozen(kw_only=True)
class AuditEntry:
    """The newest line about one request, a refusal or a review. What it lacks is empty."""

    time: datetime
    outcome: Outcome
    tool: str
    caller: str
    """Who asked, as given to `connect`. `user` is the SAP user."""
    system: str
    user: str
    method: str
    path: str
    action: str
    objects: tuple[str, ...]
    package: str
    transport: str
    status: str
    """The HTTP status of SAP's reply."""
    error: str
    id: str = ""
    """All lines about one request have the same."""
    reviewer: str = ""
    review: tuple[str, ...] = ()
    """Each item with its decision and note."""


@frozen(kw_only=True)
class AuditFilter:
    """Selects entries. All that is set must hold. Days are in UTC, and `*` is any text."""

    text: str = ""
    """Each of its words stands, as a whole word, in some field."""
    name: str = ""
    """Of an object, with or without its type: `ZCL_ORDER` or `CLAS ZCL_ORDER`."""
    system: str = ""
    caller: str = ""
    outcome: str = ""
    since: date | None = None
    until: date | None = None

    def passes(self, e: AuditEntry) -> bool:
        pairs = (self.system, e.system), (self.caller, e.caller), (self.outcome, e.outcome)
        if any(wanted and wanted.lower() != found.lower() for wanted, found in pairs):
            return False
        if not (self.since or date.min) <= e.time.date() <= (self.until or date.max):
            return False
        if self.name.strip() and not any(_is_named(found, self.name) for found in e.objects):
            return False
        request = e.method, e.path, e.action, *e.objects, e.package, e.transport, e.status
        said = " ".join([e.tool, e.caller, e.system, e.user, *request, e.error, *e.review]).lower()
        return all(_has_word(said, word) for word in self.text.lower().split())


def _is_named(label: str, wanted: str) -> bool:
    """A refusal may know an object only by its name, and then fits any type."""
    pairs = zip(label.upper().split()[::-1], wanted.upper().split()[::-1], strict=False)
    return all(fnmatchcase(found, mask) for found, mask in pairs)


def _has_word(text: str, mask: str) -> bool:
    if "*" in mask:
        return any(fnmatchcase(word, mask) for word in re.findall(r"[\w$]+", text) + text.split())
    return bool(re.search(rf"(?<!\w(?=\w)){re.escape(mask)}(?!(?<=\w)\w)", text))


@frozen
class AuditPage:
    """One page of the log, newest first."""

    entries: list[AuditEntry] = field(factory=list)
    older: int | None = None
    """The `before` of the next page. None at the start of the log."""
    damaged: int = 0
    """How many lines could not be read, and were passed over."""


class AuditTrail:
    """Reads the audit log at `path`, such as `config.storage.audit_file`. All calls block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._callers: set[str] = set()
        self._seen = (0, 0)
        """The file's inode, and how far it has been searched for callers."""
        self._searching = threading.Lock()

    def page(
        self, wanted: AuditFilter | None = None, *, before: int | None = None, limit: int = 50
    ) -> AuditPage:
        """Read a page of entries, newest first.

        Args:
            wanted: Selects the entries. By default all.
            before: The `older` of the previous page.
            limit: The most entries to give, 1 to 5000.

        Returns:
            The page. A call searches 16 MiB at most, so a short page may have an `older` one.

        Raises:
            StorageError: The log cannot be read. One that does not exist is empty.
            LimitExceeded: `limit` is out of range.

        """
        check_limit(limit)
        entries: list[AuditEntry] = []
        damaged = 0
        with self._opened() as file:
            size = file.seek(0, os.SEEK_END)
            end = start = size if before is None else max(0, min(before, size))
            file.seek(start)
            settled = (
                {found.decode() for found in _ID.findall(file.read(_SEARCHED))} if before else set()
            )
            for offset, line in _backwards(file, start):
                if start - end >= _SEARCHED:
                    return AuditPage(entries, end, damaged)
                if not (entry := _entry(line)):
                    damaged += bool(line.strip())
                elif entry.id not in settled and (not wanted or wanted.passes(entry)):
                    if len(entries) == limit:
                        return AuditPage(entries, end, damaged)
                    entries.append(entry)
                if entry and entry.id:
                    settled.add(entry.id)
                end = offset
        return AuditPage(entries, None, damaged)

    def callers(self) -> list[str]:
        """List the callers that the log names. Only lines added since the last call are read.

        Returns:
            Their names, sorted.

        Raises:
            StorageError: The log cannot be read.

        """
        with self._searching, self._opened() as file:
            inode = 0 if isinstance(file, BytesIO) else os.fstat(file.fileno()).st_ino
            size = file.seek(0, os.SEEK_END)
            done = self._seen[1] if self._seen[0] == inode and self._seen[1] <= size else 0
            file.seek(done)
            while block := file.read(_BLOCK) + file.readline(_BLOCK):
                for name in set(_CALLER.findall(block)):
                    with suppress(ValueError):
                        self._callers.add(json.loads(name))
                if block.endswith(b"\n"):
                    done = file.tell()
            self._seen = inode, done
            return sorted(filter(None, self._callers))

    def record_review(
        self, system: SystemConfig, caller: str | None, proposal: Proposal, decision: Decision
    ) -> None:
        """Log a review that was decided outside a call. A call logs its own review.

        Args:
            system: The system that the change is for.
            caller: Who proposed the change.
            proposal: The items that were reviewed.
            decision: Which of them were accepted, and by whom.

        """
        log = AuditLog(self.path, system, caller, lambda: system.user)
        log.record_review(proposal, decision, proposal.objects, decision.by or None)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") if self.path.exists() else BytesIO() as file:
                yield file
        except OSError as error:
            raise StorageError(f"The audit log cannot be read: {error}") from None


def _backwards(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """The lines before `end`, each with its offset."""
    while end:
        start = file.seek(max(0, end - _BLOCK))
        lines = file.read(end - start).splitlines(keepends=True)
        if not lines:  # It was cut meanwhile.
            return
        for line in reversed(lines[1:] if start and len(lines) > 1 else lines):
            end -= len(line)
            yield end, line


def _entry(line: bytes) -> AuditEntry | None:
    try:
        fields: dict[str, Any] = json.loads(line)
        if fields["v"] not in _VERSIONS:
            return None
        same = "tool", "caller", "system", "method", "path", "action", "package", "transport"
        return AuditEntry(
            time=datetime.fromisoformat(fields["ts"]).astimezone(UTC),
            outcome=_outcome(fields),
            user=str(fields.get("sapUser", "")),
            objects=tuple(map(str, fields.get("objects", ()))),
            review=tuple(_review(fields)),
            **{
                key: str(fields.get(key, ""))
                for key in (*same, "status", "error", "id", "reviewer")
            },
        )
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        return None


def _review(fields: dict[str, Any]) -> Iterator[str]:
    for verdict in ("declined", "accepted"):
        for item in fields.get(verdict, ()):
            note = fields.get("notes", {}).get(item.partition(".")[0])
            yield f"{verdict.title()}: {item}" + (f" Note: {note}" if note else "")


def _outcome(fields: dict[str, Any]) -> Outcome:
    if fields.get("event") == "review":
        if not fields["accepted"]:
            return "declined"
        return "partly accepted" if fields["declined"] else "accepted"
    if fields.get("inDoubt"):
        return "in doubt"
    return "refused" if fields.get("refused") else "ok" if fields["ok"] is True else "failed"
