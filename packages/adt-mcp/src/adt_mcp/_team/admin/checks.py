"""Testing a system and logging on to it, in the background: a person may take minutes."""

import asyncio
from datetime import UTC, datetime

from attrs import define, field

from adt_core import AdtError, Client, SystemConfig, log
from adt_core.errors import LogonFailed
from adt_core.services.admin import Features
from adt_core.services.system import SystemInfo

_WAIT_SECONDS = 3


@define
class Check:
    """The last test of a system. Unless it `is_running`, it has a `problem` or all results."""

    system: SystemConfig
    awaits_person: bool
    task: "asyncio.Task[None]" = field(init=False)
    started: datetime = field(factory=lambda: datetime.now(UTC))
    url: str | None = None
    """Where the person is to log on."""
    problem: str | None = None
    is_rejected: bool = False
    info: SystemInfo | None = None
    features: Features | None = None
    seconds: float = 0

    @property
    def is_running(self) -> bool:
        return not self.task.done()


class Checks:
    """The last test of each system. A result holds until the system's settings change."""

    def __init__(self) -> None:
        self._last: dict[str, Check] = {}

    def of(self, system: SystemConfig) -> Check | None:
        check = self._last.get(system.name)
        return check if check and check.system == system else None

    async def start(self, sap: Client, *, login: bool, mode: str | None = None) -> None:
        """Start a test unless one is running, and wait a few seconds for its result."""
        check = self.of(sap.config)
        if not (check and check.is_running):
            former = self._last.get(sap.config.name)
            check = self._last[sap.config.name] = Check(sap.config, awaits_person=login)
            check.task = asyncio.create_task(_run(check, sap, mode))
            if former:
                former.task.cancel()
        await asyncio.wait([check.task], timeout=1 if login else _WAIT_SECONDS)

    async def cancel(self, name: str) -> None:
        if (check := self._last.pop(name, None)) and check.task.cancel():
            await asyncio.wait([check.task], timeout=_WAIT_SECONDS)

    async def close(self) -> None:
        await asyncio.gather(*map(self.cancel, list(self._last)))


async def _run(check: Check, sap: Client, mode: str | None) -> None:
    def show(url: str) -> None:
        if url.startswith(("https://", "http://")):
            check.url = url

    try:
        if sap.config.pp_enabled:
            route = await sap.logon.check_route()
            check.problem = f"{route} Only a caller's first call can test SAP's logon."
            return
        if check.awaits_person:
            await sap.logon.login(mode, show)
            check.awaits_person = False
        else:  # An open session would outlast a changed password.
            await sap.logon.verify()
        info, features = await sap.system.info(), await sap.admin.probe()
        check.seconds = await sap.admin.ping()
        check.info, check.features = info, features
    except AdtError as error:
        check.problem = str(error)
        check.is_rejected = isinstance(error, LogonFailed)
    except Exception as error:  # noqa: BLE001 - Else the page would show a test without an end.
        log.exception("test failed", system=check.system.name)
        check.problem = f"Internal error ({type(error).__name__}); the log has the details."
