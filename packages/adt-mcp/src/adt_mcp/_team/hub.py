"""What a running server holds: the configuration, and an app for each caller."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from attrs import evolve

from adt_core import Config, Grant, Pool, SystemConfig, log
from adt_core.config import Principal
from adt_core.config.storing import stamp_of
from adt_core.errors import ConfigError, Unreachable
from adt_mcp._dispatch.app import App
from adt_mcp._dispatch.catalog import all_actions
from adt_mcp._dispatch.pending import PendingReviews
from adt_mcp._dispatch.plugins import load_plugins
from adt_mcp._dispatch.settings import Settings
from adt_mcp._team.callers import SCOPES, TOKEN_CALLER, Caller, effects_of, read_callers
from adt_mcp._team.settings import WebSettings

_POLL_INTERVAL = 1
_FORGET_AFTER = 24 * 3600
"""Seconds without a call, after which a caller's app is closed."""
_NEED_A_RESTART = ("address", "public_url", "tls", "max_body")


class Hub:
    """The state that all callers share.

    `load` reads the configuration. `file` is where that is or would be; None for variables.
    """

    def __init__(self, load: Callable[[], Config], file: Path | None, settings: Settings) -> None:
        self.file = file
        self.settings = settings
        self.url = ""
        """Where the admin is reached, without a closing slash. It is set once the port is open."""
        self.serves_mcp = False
        """Whether MCP is at `/mcp` of that URL, and not on stdio."""
        self.reviews = PendingReviews()
        self.fault: ConfigError | None = None
        """Why the configuration was rejected at the last reading."""
        self.listeners: list[Callable[[], Awaitable[None]]] = []
        """Called after the configuration has changed."""
        self.pool = Pool()
        self._load = load
        self._apps: dict[str | None, App] = {}
        self._last_call: dict[str | None, float] = {}
        self._principals: dict[str, Principal] = {}
        self._reloading = asyncio.Lock()
        self._is_closed = False
        self._stamp = self._file_stamp()
        self._config: Config | None = None
        try:
            self._config = load()
        except ConfigError as error:
            self.fault = error
        self.callers, self.web = self._checked(self._config)
        self.is_open = not (self.callers or self.web.oidc)
        """Whether no authentication was ever set up. Removing the last key does not reopen it."""

    @property
    def config(self) -> Config:
        if self._config is None:
            raise (self.fault or ConfigError("There is no configuration.")).with_traceback(None)
        return self._config

    @property
    def recent_callers(self) -> list[str]:
        return list(filter(None, self._apps))

    def app(self, caller: str | None = None) -> App:
        """A caller's app, with all that the systems permit. None is the local user."""
        if self._is_closed:
            raise Unreachable("The server is shutting down. Nothing was run.")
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

    def app_within(self, grant: Grant) -> App:
        """A caller's app, limited to those rights in `grant` that the configuration still gives."""
        caller = self._rights_of(grant.holder)
        now = caller.grant if caller else Grant(grant.holder, effects_of(()))
        return self.app(grant.holder).within(evolve(now, effects=now.effects & grant.effects))

    def present(self, caller: str, token: str) -> None:
        """Keep a person's verified token, if a system logs them on with it."""
        if self._config and any(system.pp_enabled for system in self._systems_of(caller).values()):
            self._principal(caller).present(token)

    def require_authentication(self, remote_names: Sequence[str]) -> None:
        if remote_names and self.serves_mcp and self.is_open:
            raise ConfigError(
                f"Refused to serve as {remote_names[0]} without authentication: anyone who reaches"
                " it could act on SAP with your logon.",
                hint="Set ADT_MCP_API_KEYS or SAP_OIDC_ISSUER, or add a [callers.NAME] table.",
            )

    async def reload(self) -> None:
        """Apply the configuration as it is now. A faulty one raises, and the former one stays."""
        async with self._reloading:  # Else an older reading could be the last to arrive.
            self._stamp = self._file_stamp()
            try:
                config = await asyncio.to_thread(self._load)
                callers, web = await asyncio.to_thread(self._checked, config)
                if not (callers or web.oidc):
                    self.require_authentication(web.remote_names)
            except ConfigError as error:
                self.fault = error
                raise
            self._apply(config, callers, web)
        for listener in self.listeners:
            await listener()

    async def watch(self) -> None:
        """Follow edits of the file, and forget idle callers, until cancelled."""
        before = self._stamp
        while True:
            await asyncio.sleep(_POLL_INTERVAL)
            now = self._file_stamp()
            if now == before != self._stamp:  # Changed, and no longer being written.
                try:
                    await self.reload()
                except ConfigError as error:
                    log.error("the former configuration stays", error=str(error))
                except Exception:  # noqa: BLE001 - Else no later edit could take a key away.
                    log.exception("the former configuration stays")
            before = now
            await self._forget_idle()

    async def drain(self, timeout: float) -> None:
        """Wait for the calls that are running."""
        if running := [task for app in self._apps.values() for task in app.jobs.tasks]:
            await asyncio.wait(running, timeout=timeout)

    async def close(self) -> None:
        self._is_closed = True
        await asyncio.gather(*(app.close() for app in self._apps.values()))
        await self.pool.close()

    @staticmethod
    def _checked(config: Config | None) -> tuple[dict[str, Caller], WebSettings]:
        load_plugins(config.plugins if config else (), all_actions())
        return read_callers(config), WebSettings.read(config)

    def _apply(self, config: Config, callers: dict[str, Caller], web: WebSettings) -> None:
        before = {name: self._rights_of(name) for name in self._apps}
        started = evolve(web, **{key: getattr(self.web, key) for key in _NEED_A_RESTART})
        if started != web:
            log.warning("address, public_url, max_body and the TLS files change with a restart")
        self._config, self.callers, self.web, self.fault = config, callers, started, None
        self.is_open = self.is_open and not (callers or web.oidc)
        for name, app in self._apps.items():
            old, new = before[name], self._rights_of(name)
            has_lost = bool(old and not (new and new.keeps_rights_of(old)))
            app.reconfigure(self._config_of(name), end_work=has_lost)

    def _rights_of(self, name: str | None) -> Caller | None:
        """The most rights that a caller of this name can have now. None if it has no access."""
        anybody = Caller(name=name or "", grant=Grant(name or "", effects_of(SCOPES)))
        if name is None:
            return anybody if self.is_open or not self.serves_mcp else None
        if caller := self.callers.get(name):
            return caller if self.web.oidc else evolve(caller, subject=None)
        named = {f"{TOKEN_CALLER}{c.subject}" for c in self.callers.values() if c.subject}
        is_by_token = self.web.oidc and name.startswith(TOKEN_CALLER) and name not in named
        return anybody if is_by_token else None

    def _systems_of(self, caller: str | None) -> dict[str, SystemConfig]:
        own = self.callers[caller].systems if caller in self.callers else {}
        return {**self.config.systems, **own}

    def _config_of(self, caller: str | None) -> Config:
        systems = self._systems_of(caller)
        for name, system in systems.items():
            if caller and system.pp_enabled:
                systems[name] = evolve(system, principal=self._principal(caller))
        return evolve(self.config, systems=systems)

    def _principal(self, caller: str) -> Principal:
        """The person behind a caller. A table that gets another subject has another."""
        subject = self.callers[caller].subject if caller in self.callers else None
        name = TOKEN_CALLER + subject if subject else caller
        if caller not in self._principals or self._principals[caller].name != name:
            self._principals[caller] = Principal(name)
        return self._principals[caller]

    def _file_stamp(self) -> object:
        return stamp_of([self.file] if self.file else [])

    async def _forget_idle(self) -> None:
        for caller in filter(None, list(self._apps)):
            is_idle = time.monotonic() - self._last_call[caller] > _FORGET_AFTER
            if is_idle and not self._apps[caller].jobs.tasks:
                del self._last_call[caller]
                self._principals.pop(caller, None)
                await self._apps.pop(caller).close()
