"""The base classes of the logon strategies."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from attrs import frozen

from adt_core._session.account import Account, CredentialState
from adt_core._util.log import log
from adt_core._util.process_lock import locked
from adt_core.config import Proof, SystemConfig
from adt_core.config.vault import Vault
from adt_core.errors import ConfigError, InvalidInput, LogonFailed, StorageError
from adt_core.wire.http import Request, Response, Send

FORMAT_VERSION = 1
LOGON_TIMEOUT = 300
"""How long a person has to log on, in seconds."""

OnUrl = Callable[[str], object]
TryCookies = Callable[[Mapping[str, str]], Awaitable[dict[str, str] | None]]


@frozen
class StrategyContext:
    """What a strategy works with.

    `try_cookies` sends cookies to SAP, and returns them with SAP's updates if they open a session.
    """

    config: SystemConfig
    vault: Vault
    account: Account
    try_cookies: TryCookies | None = None


class Strategy(ABC):
    """One way to obtain a proof of identity. State that outlasts a call is kept in the account."""

    is_shared = True
    """One proof serves all logons until it is rejected or expires."""
    is_costly = False
    """Obtaining asks a server or a person, so a failure is not repeated at once."""
    is_interactive = False
    may_change_user = False
    """The same proof can lead to another user at the next logon."""

    def __init__(self, ctx: StrategyContext) -> None:
        self._ctx = ctx
        self._config = ctx.config
        self.target = ctx.config
        """Where `carry` sends to: the URL and the proxy."""

    @abstractmethod
    async def obtain(self, stale: Proof | None, *, interactive: bool) -> CredentialState:
        """Obtain a proof, if possible not `stale`. Only with `interactive` may a window open."""

    @abstractmethod
    def rejection(self, proof: Proof) -> tuple[str, str]:
        """For the error message: a description of the rejected proof, and a hint."""

    async def carry(self, request: Request, send: Send) -> Response:
        """Send a request, with whatever must be made anew for each."""
        return await send(request)

    async def check_route(self, send: Send) -> str:
        """Test and describe the services on the way to SAP, if there are any."""
        return ""

    async def logon_name(self) -> str:
        """The name that goes with a password."""
        return self._config.user

    async def login(self, mode: str | None, on_url: OnUrl | None) -> CredentialState:
        self._refuse_mode(mode)
        credential = self._ctx.account.credential
        return await self.obtain(credential.proof if credential else None, interactive=True)

    async def forget(self) -> bool:
        """Remove what was obtained and stored. False if there was nothing."""
        return False

    def stamp(self) -> Hashable:
        """A value that changes with the files that the proof is read from."""
        return None

    def secrets(self) -> Iterable[str]:
        """The secrets to mask: parts of the configured ones, and those obtained. This blocks."""
        return ()

    @staticmethod
    def maskable(values: Iterable[str]) -> list[str]:
        """The values that can be masked. Short ones, such as `EN`, occur in any text."""
        return [value for value in values if len(value) >= 12 and not value.startswith("sap-")]

    def _refuse_mode(self, mode: str | None) -> None:
        if mode:
            raise InvalidInput(
                f"{self._config.name} logs on by {self._config.logon_method}, which has no mode.",
                hint="Modes belong to a logon through the browser, which the setting sso turns on.",
            )


class StoringStrategy(Strategy):
    """A strategy that stores what it obtains, for all of the user's processes."""

    is_costly = True
    is_interactive = True

    @property
    def _name(self) -> str:
        return f"logon-{self._config.logon_method}-{self._config.identity}"

    @property
    def _login_command(self) -> str:
        return f"adt-mcp login {self._config.name}"

    async def forget(self) -> bool:
        self._ctx.account.unsaved = None
        return await asyncio.to_thread(self._ctx.vault.remove, self._name)

    def _load(self) -> dict[str, Any]:
        """The stored logon. An unreadable one counts as empty, and the next logon replaces it."""
        try:
            text = self._ctx.account.unsaved or self._ctx.vault.read(self._name)
            stored = json.loads(text or "{}")
        except (ConfigError, ValueError) as error:
            log.warning("stored logon not read", error=str(error))
            return {}
        return stored if isinstance(stored, dict) and stored.get("v") == FORMAT_VERSION else {}

    def _save(self, **values: object) -> None:
        account, text = self._ctx.account, json.dumps({"v": FORMAT_VERSION, **values})
        try:
            self._ctx.vault.write(self._name, text)
            account.unsaved = None
        except StorageError as error:
            log.warning("logon not stored, so it ends with this process", error=error.message)
            account.unsaved = text

    def _process_lock(self) -> AbstractAsyncContextManager[None]:
        """A lock among processes: a refresh token works once, and a profile fits one browser."""
        busy = LogonFailed(
            f"Another logon to {self._config.name} is under way.",
            hint="Finish it or close its window, and try again.",
        )
        path = self._ctx.vault.file(self._name).with_suffix(".lock")
        return locked(path, self._config.timeout, busy)
