"""What the admin holds between requests."""

import asyncio
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

from attrs import define, field

from adt_core.services.audit import AuditTrail
from adt_mcp._team.admin.access import AdminAccess
from adt_mcp._team.admin.checks import Checks
from adt_mcp._team.hub import Hub

T = TypeVar("T")

_SHUTDOWN_TIMEOUT = 10


@define
class Admin:
    """The admin's state. `editing` is locked from an edit of the file until it is reloaded."""

    hub: Hub
    port: int
    access: AdminAccess = field(factory=AdminAccess)
    checks: Checks = field(factory=Checks)
    editing: asyncio.Lock = field(factory=asyncio.Lock)
    _trails: dict[Path, AuditTrail] = field(factory=dict)
    _writing: set["asyncio.Task[Any]"] = field(factory=set)

    @property
    def trail(self) -> AuditTrail | None:
        path = self.hub.config.storage.audit_file
        return self._trails.setdefault(path, AuditTrail(path)) if path else None

    async def callers(self) -> list[str]:
        """The names of all callers, including those known only from the audit log."""
        logged = await asyncio.to_thread(self.trail.callers) if self.trail else []
        return sorted({*self.hub.callers, *self.hub.recent_callers, *logged})

    async def run_shielded(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a change on SAP so that it survives a closed browser, and shutdown waits for it."""
        task = asyncio.create_task(work)
        self._writing.add(task)
        task.add_done_callback(self._writing.discard)
        return await asyncio.shield(task)

    async def close(self) -> None:
        await self.checks.close()
        if self._writing and (
            late := (await asyncio.wait(self._writing, timeout=_SHUTDOWN_TIMEOUT))[1]
        ):
            for task in late:
                task.cancel()
            await asyncio.wait(late, timeout=_SHUTDOWN_TIMEOUT)
