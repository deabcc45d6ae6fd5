"""Reports of faults in this toolkit. They stay on this machine unless an endpoint is set."""

import asyncio
import hashlib
import json
import platform
import traceback
import urllib.request
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from attrs import frozen

from adt_core._gate.files import read_text
from adt_core.config import Config, is_secure_url
from adt_core.config.storing import write_text
from adt_core.errors import AdtError, InvalidInput, LimitExceeded, SapError, StorageError
from adt_core.services.admin._redaction import redact

FORMAT = 1
MAX_REPORTS = 100
MAX_TEXT = 4000
_MAX_FRAMES = 30
_SEND_SECONDS = 5


@frozen
class FiledReport:
    """A stored report. `problem` says why it did not reach the endpoint."""

    path: Path
    content: dict[str, Any]
    sent: bool
    problem: str = ""


@frozen
class Reports:
    """Stores one file per distinct fault, counts its repeats, and sends it to `endpoint` once."""

    config: Config
    endpoint: str | None = None

    async def issue(self, description: str, *, tool: str = "") -> FiledReport:
        """File a fault that a caller noticed. Secrets and the systems' details are redacted.

        Args:
            description: What went wrong. With `tool`, at most 4000 characters.
            tool: The tool that it is about.

        Returns:
            The stored report, and whether it was sent.

        Raises:
            InvalidInput: The description is empty or too long.
            StorageError: The file cannot be written.

        """
        if not description.strip():
            raise InvalidInput("The description is empty.")
        if len(description) + len(tool) > MAX_TEXT:
            raise LimitExceeded(f"A report has at most {MAX_TEXT} characters. Leave source out.")
        systems = self.config.systems.values()
        said = {"tool": redact(tool, systems), "description": redact(description.strip(), systems)}
        return await asyncio.to_thread(self._file, {"kind": "issue", **said}, {})

    async def crash(
        self, error: BaseException, *, tool: str, parameters: Iterable[str]
    ) -> FiledReport:
        """File where an exception arose. Its message can quote anything, so it is left out.

        Args:
            error: The exception, of which the class and the stack are kept.
            tool: The tool that was running.
            parameters: The names of its arguments, without their values.

        Returns:
            The stored report, and whether it was sent.

        Raises:
            StorageError: The file cannot be written.

        """
        frames = [
            f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        kind = "reply" if isinstance(error, AdtError) else "crash"
        fault: dict[str, Any] = {"kind": kind, "tool": tool, "error": type(error).__name__}
        if isinstance(error, SapError):
            fault["status"] = error.status
        return await asyncio.to_thread(
            self._file,
            fault | {"frames": frames[-_MAX_FRAMES:]},
            {"parameters": sorted(parameters)},
        )

    def _file(self, fault: dict[str, Any], more: dict[str, Any]) -> FiledReport:
        fault = {"format": FORMAT, "toolkit": version("adt-core"), **fault}
        fingerprint = hashlib.sha256(json.dumps(fault).encode()).hexdigest()[:16]
        path = self.config.storage.state / "reports" / f"{fingerprint}.json"
        count, sent = 1, False
        with suppress(StorageError, ValueError, LookupError, TypeError):
            earlier = json.loads(read_text(path))
            count, sent = earlier["count"] + 1, earlier["sent"] is True
        content = (
            fault
            | more
            | {
                "fingerprint": fingerprint,
                "count": count,
                "time": datetime.now(UTC).isoformat(timespec="seconds"),
                "python": platform.python_version(),
                "os": platform.system(),
            }
        )
        write_text(path, json.dumps(content | {"sent": sent}, indent=1))
        with suppress(OSError):
            others = sorted(
                set(path.parent.glob("*.json")) - {path}, key=lambda p: p.stat().st_mtime
            )
            for old in others[: 1 - MAX_REPORTS]:
                old.unlink()
        if sent or not self.endpoint:
            return FiledReport(path, content, sent)
        if problem := _send(self.endpoint, content):
            return FiledReport(path, content, sent=False, problem=problem)
        write_text(path, json.dumps(content | {"sent": True}, indent=1))
        return FiledReport(path, content, sent=True)


def _send(endpoint: str, content: dict[str, Any]) -> str:
    """Post a report, and return what went wrong, without the URL, which may hold a key."""
    if not is_secure_url(endpoint):
        return "The endpoint must be an https URL, or http on loopback."
    # Built by hand, so that it follows no redirect and opens nothing but HTTP.
    opener = urllib.request.OpenerDirector()
    try:
        if urlsplit(endpoint).scheme == "https":
            opener.add_handler(urllib.request.ProxyHandler())
            opener.add_handler(urllib.request.HTTPSHandler())
        else:
            opener.add_handler(urllib.request.HTTPHandler())
        request = urllib.request.Request(  # noqa: S310
            endpoint, json.dumps(content).encode(), {"Content-Type": "application/json"}
        )
        with opener.open(request, timeout=_SEND_SECONDS) as reply:
            return "" if reply.status // 100 == 2 else f"The endpoint answered {reply.status}."
    except (OSError, ValueError, HTTPException) as error:
        return f"The endpoint was not reached ({type(error).__name__})."
