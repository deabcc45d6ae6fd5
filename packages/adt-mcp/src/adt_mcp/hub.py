"""What a running server holds: the configuration, and an app for each caller."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from attrs import evolve

from adt_core import Config, Pool, log
from adt_core.errors import ConfigError
from adt_mcp.app import App
from adt_mcp.callers import Caller, read_callers
from adt_mcp.catalog import all_actions
from adt_mcp.pending import PendingReviews
from adt_mcp.plugins import load_plugins
from adt_mcp.settings import Settings
from adt_mcp.web.settings import WebSettings

_LOOK_EVERY = 1
_FORGET_AFTER = 24 * 3600
"""Seconds without a call, after which a caller's memory is freed."""


class Hub:
    """`load` reads the configuration. `file` is where it is, or would be; None if in no file."""

    def __init__(self, load: Callable[[], Config], file: Path | None, settings: Settings) -> None:
        self.file = file
        self.settings = settings
        self.url = ""
        """Where the admin is reached, without a closing slash. It is set once the port is open."""
        self.serves_mcp = False
        """MCP is at `/mcp` of that URL, and not on stdio."""
        self.reviews = PendingReviews("")
        self.fault: ConfigError | None = None
        """Why the configuration was not taken, the last time that it was read."""
        self.listeners: list[Callable[[], Awaitable[None]]] = []
        """Called after the configuration has changed."""
        self.pool = Pool()
        self._load = load
        self._apps: dict[str | None, App] = {}
        self._last_call: dict[str | None, float] = {}
        self._stamp = self._file_stamp()
        self._config: Config | None = None
        try:
            self._config = load()
        except ConfigError as error:
            self.fault = error
        self.callers, self.web = self._checked(self._config)

    @property
    def config(self) -> Config:
        if self._config is None:
            raise (self.fault or ConfigError("There is no configuration.")).with_traceback(None)
        return self._config

    @property
    def recent_callers(self) -> list[str]:
        return list(filter(None, self._apps))

    def app(self, caller: str | None = None) -> App:
        """With all that the systems permit. None is whoever sits at this machine."""
        if caller not in self._apps:
            config: Config | ConfigError
            try:
                config = self._config_of(caller)
            except ConfigError as error:
                config = error
            self._apps[caller] = App(
                config, self.settings, caller=caller, pool=self.pool, reviews=self.reviews
            )
        self._last_call[caller] = time.monotonic()
        return self._apps[caller]

    async def reload(self) -> None:
        """Apply the configuration as it is now. A faulty one raises, and the former one stays."""
        self._stamp = self._file_stamp()
        try:
            config = await asyncio.to_thread(self._load)
            self.callers, self.web = await asyncio.to_thread(self._checked, config)
        except ConfigError as error:
            self.fault = error
            raise
        self._config, self.fault = config, None
        for caller, app in self._apps.items():
            app.reconfigure(self._config_of(caller))
        for listener in self.listeners:
            await listener()

    async def keep_up(self) -> None:
        """Follow edits of the file, and forget idle callers, until cancelled."""
        before = self._stamp
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            now = self._file_stamp()
            if now == before != self._stamp:  # Twice the same, so it is not being written.
                try:
                    await self.reload()
                except ConfigError as error:
                    log.error("the former configuration stays", error=str(error))
            before = now
            await self._forget_idle()

    async def drain(self, patience: float) -> None:
        """Wait for the calls that are running."""
        if running := [task for app in self._apps.values() for task in app.jobs.tasks]:
            await asyncio.wait(running, timeout=patience)

    async def close(self) -> None:
        await asyncio.gather(*(app.close() for app in self._apps.values()))
        await self.pool.close()

    @staticmethod
    def _checked(config: Config | None) -> tuple[dict[str, Caller], WebSettings]:
        load_plugins(config.plugins if config else (), all_actions())
        return read_callers(config), WebSettings.read(config)

    def _config_of(self, caller: str | None) -> Config:
        own = self.callers[caller].systems if caller in self.callers else {}
        return evolve(self.config, systems={**self.config.systems, **own})

    def _file_stamp(self) -> object:
        try:
            status = self.file.stat() if self.file else None
        except OSError:
            return None
        return status and (status.st_mtime_ns, status.st_size, status.st_ino)

    async def _forget_idle(self) -> None:
        for caller in filter(None, list(self._apps)):
            is_idle = time.monotonic() - self._last_call[caller] > _FORGET_AFTER
            if is_idle and not self._apps[caller].jobs.tasks:
                del self._last_call[caller]
                await self._apps.pop(caller).close()
