"""The audit log: JSON lines for every change that is sent, every refusal and every review."""

import json
import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal
from weakref import WeakKeyDictionary

from structlog.contextvars import get_contextvars

from adt_core._util import disk
from adt_core._util.log import log
from adt_core.config import SystemConfig
from adt_core.errors import AdtError, Refused, StorageError
from adt_core.proposal import Decision, Proposal
from adt_core.wire.operation import Operation

FORMAT_VERSION = 2


class AuditLog:
    """Appends to a file that only its owner can read.

    `tool` comes from structlog's context, and so do the `objects` of a line that names none.
    """

    def __init__(
        self, path: Path | None, config: SystemConfig, caller: str | None, user: Callable[[], str]
    ) -> None:
        self._user = user
        self._caller = caller
        self._path = path
        self._config = config
        self._ids: WeakKeyDictionary[Operation[object], str] = WeakKeyDictionary()
        """The id that the lines about one request have in common."""

    def announce(self, op: Operation[object]) -> None:
        """Log a change before it is sent. A failure stops the change, unless it is a clean-up."""
        self._ids[op] = secrets.token_hex(8)
        line = self._line("sending", _request(op), id=self._ids[op], ok=False, inDoubt=True)
        self._append(line, or_refuse=not op.cleanup)

    def record(
        self,
        op: Operation[object],
        status: int | None,
        error: AdtError | None,
        event: Literal["result", "read_back"] = "result",
    ) -> None:
        """Log the outcome of an announced request."""
        fields = _request(op) | _outcome(error)
        self._append(self._line(event, fields, id=self._ids.get(op), status=status))

    def record_refusal(
        self, op: Operation[object] | None, refusal: Refused, about: Iterable[object]
    ) -> None:
        fields = (_request(op) if op else {}) | _outcome(refusal)
        if named := list(map(str, about)):
            fields["objects"] = named
        self._append(self._line("refusal", fields))

    def record_review(
        self, proposal: Proposal, decision: Decision, about: Iterable[object], by: str | None
    ) -> None:
        numbers = set(decision.accepted)
        accepted = [item for item in proposal.items if item.number in numbers]
        fields: dict[str, object] = {
            "objects": list(dict.fromkeys(map(str, about))),
            "ok": bool(accepted),
            "accepted": list(map(str, accepted)),
            "declined": [str(item) for item in proposal.items if item.number not in numbers],
            "notes": dict(decision.notes) or None,
        }
        self._append(self._line("review", fields, token=proposal.token, reviewer=by))

    def _line(self, event: str, fields: dict[str, object], **more: object) -> str:
        context, config = get_contextvars(), self._config
        entry = {
            "v": FORMAT_VERSION,
            "ts": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "event": event,
            "tool": context.get("tool"),
            "caller": self._caller,
            "system": config.name,
            "host": config.url,
            "sapUser": config.user if config.logon_method == "password" else self._user() or None,
            **fields,
            **more,
            "objects": fields.get("objects") or context.get("objects") or None,
        }
        return json.dumps({key: value for key, value in entry.items() if value is not None})

    def _append(self, line: str, *, or_refuse: bool = False) -> None:
        try:
            if self._path:
                _append(self._path, line)
        except OSError as error:
            if or_refuse:
                raise StorageError(
                    f"The audit log cannot be written, so the change was not sent: {error}",
                    hint="Free some space, fix the path (ADT_MCP_AUDIT_FILE), or turn the log off"
                    " with ADT_MCP_AUDIT=0.",
                ) from None
            log.error("audit line lost", error=str(error), line=line)


def _request(op: Operation[object]) -> dict[str, object]:
    query = dict(op.request.query)
    return {
        "method": op.request.method,
        "path": op.request.path,
        "action": query.get("_action") or query.get("method"),
        "objects": [str(each) for each in (op.creates, *op.targets, *op.tables) if each],
        "package": op.package,
        "transport": op.transport,
    }


def _outcome(error: AdtError | None) -> dict[str, object]:
    return {
        "ok": error is None,
        "refused": isinstance(error, Refused) or None,
        "inDoubt": (error and error.leaves_doubt) or None,
        "error": error and error.message,
    }


def _append(path: Path, line: str) -> None:
    disk.private_folder(path.parent)
    is_cut = False  # A full disk can leave half a line, which must not swallow the next.
    if path.is_file() and (size := path.stat().st_size):
        with path.open("rb") as file:
            file.seek(size - 1)
            is_cut = file.read(1) != b"\n"
    disk.append(path, b"\n" * is_cut + line.encode() + b"\n")
