"""The audit log: one JSON line for every change that is sent, and for every refusal."""

import json
import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from structlog.contextvars import get_contextvars

from adt_core.config import SystemConfig
from adt_core.errors import AdtError, Refused, StorageError
from adt_core.runtime.log import log
from adt_core.wire.operation import Operation

FORMAT_VERSION = 1


class AuditLog:
    """Appends to a file that only its owner can read. `tool` comes from structlog's context."""

    def __init__(
        self, path: Path | None, config: SystemConfig, caller: str | None, user: Callable[[], str]
    ) -> None:
        self._user = user
        self._caller = caller
        self._path = path
        self._config = config

    def require_writable(self) -> None:
        """Called before a change, which is not made if it could not be logged."""
        try:
            if self._path:
                _open(self._path).close()
        except OSError as error:
            raise StorageError(
                f"The audit log cannot be written, so the change was not sent: {error}",
                hint="Fix the path (ADT_MCP_AUDIT_FILE), or turn the log off with ADT_MCP_AUDIT=0.",
            ) from None

    def record(
        self,
        op: Operation[object] | None,
        status: int | None,
        error: AdtError | None = None,
    ) -> None:
        if not self._path:
            return
        query = dict(op.request.query) if op else {}
        entry = {
            "v": FORMAT_VERSION,
            "ts": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "tool": get_contextvars().get("tool"),
            "caller": self._caller,
            "system": self._config.name,
            "host": self._config.url,
            "sapUser": self._config.user
            if self._config.logon_method == "password"
            else self._user() or None,
            "method": op and op.request.method,
            "path": op and op.request.path,
            "action": query.get("_action") or query.get("method"),
            "objects": op and ([str(ref) for ref in (op.creates, *op.targets) if ref] or None),
            "package": op and op.package,
            "status": status,
            "ok": error is None,
            "transport": op and op.transport,
            "refused": isinstance(error, Refused) or None,
            "inDoubt": (error and error.leaves_doubt) or None,
            "error": error and error.message,
        }
        line = json.dumps({key: value for key, value in entry.items() if value is not None})
        try:
            with _open(self._path) as file:
                file.write(line + "\n")
        except OSError as failure:
            log.error("audit line lost", error=str(failure), line=line)


def _open(path: Path) -> TextIO:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    return open(
        path,
        "a",
        encoding="utf-8",
        opener=lambda name, flags: os.open(name, flags, 0o600),
    )
