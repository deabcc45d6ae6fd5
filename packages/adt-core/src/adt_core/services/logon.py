"""Logging on ahead of the first call, anew, or with a person's help."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal

from attrs import frozen

from adt_core._context.base import Service
from adt_core.config import forget_secret
from adt_core.config.model import SECRET_KEYS, LogonMethod

__all__ = ["LogonMethod", "LogonService", "LogonStatus"]


@frozen(kw_only=True)
class LogonStatus:
    """What this process knows of a logon. It holds no secret."""

    method: LogonMethod
    source: str
    """Where the credentials come from: a file, reference, variable, service or browser mode."""
    state: Literal["untried", "logged_on", "failed"]
    """A session that SAP has ended since counts as `logged_on` until the next call."""
    user: str | None
    """The SAP user, once known."""
    expires_at: datetime | None
    """Of the token, if there is one and it tells."""
    problem: str | None
    """Cause and cure of the last failure."""
    interactive: bool
    """Whether `login` involves a person and a browser."""
    borrowed: bool = False
    """The session is a browser's. It is never logged off, so a running read is not cut short."""


class LogonService(Service):
    """The logon to the system: `client.logon`. Other calls log on by themselves."""

    def status(self) -> LogonStatus:
        """Tell the state of the logon, without sending or reading anything.

        Returns:
            Its method, state, user, expiry and last problem.

        """
        config, logon = self._ctx.config, self._ctx.executor.logon
        end = logon.expires_at
        works: Literal["logged_on", "untried"] = "logged_on" if logon.is_open else "untried"
        return LogonStatus(
            method=config.logon_method,
            source=config.logon_source,
            state="failed" if logon.problem else works,
            user=logon.known_user or None,
            expires_at=datetime.fromtimestamp(end, UTC) if end and 0 < end < 2**34 else None,
            problem=logon.problem,
            interactive=logon.is_interactive,
            borrowed=logon.is_borrowed,
        )

    async def refresh(self) -> LogonStatus:
        """Renew the credentials and log on anew. Locks that are held stay.

        No window opens. A rejected password is tried again, unless that could lock the user.

        Returns:
            The state after the logon.

        Raises:
            LogonFailed: SAP rejects the credentials, or new ones need `login`.
            NetworkError: The system does not answer.

        """
        await self._ctx.executor.logon.refresh()
        return self.status()

    async def verify(self) -> LogonStatus:
        """Try the credentials on a new logon, whatever session is open.

        Unlike `refresh`, it keeps a token or cookies that have not expired.

        Returns:
            The state after the logon.

        Raises:
            LogonFailed: SAP rejects the credentials, or new ones need `login`.
            NetworkError: The system does not answer.

        """
        await self._ctx.executor.logon.verify()
        return self.status()

    async def check_route(self) -> str:
        """Test a destination and the Cloud Connector behind it, without logging anybody on.

        Returns:
            A sentence on where it leads, and how. It is empty for a system without a destination.

        Raises:
            ConfigError: A binding or the destination is missing, or does not fit the settings.
            LogonFailed: The token service refuses a binding.
            NetworkError: A service or the Cloud Connector does not answer.

        """
        return await self._ctx.executor.logon.check_route()

    async def login(
        self, mode: str | None = None, on_url: Callable[[str], object] | None = None
    ) -> LogonStatus:
        """Log on, with a person's help where the method needs it. They have five minutes.

        Args:
            mode: Overrides the setting `sso`, which says how a browser is used.
            on_url: With a service key, it gets the address of the logon page in place of the
                browser. It may be async. Other logon methods never call it.

        Returns:
            The state after the logon.

        Raises:
            InvalidInput: `mode` is unknown, or this logon method has none.
            LogonFailed: The person did not finish in time, or SAP rejects the credentials.
            NetworkError: The system does not answer.

        """
        await self._ctx.executor.logon.login(mode, on_url)
        return self.status()

    async def forget(self, *, configured: bool = False) -> bool:
        """Remove what logons have left: tokens, cookies, browser profile and failed attempts.

        Sessions that other processes have open go on.

        Args:
            configured: Also remove the secrets behind this system's `keyring:` references. A
                service key stays, since the configuration would not load without it.

        Returns:
            Whether there was anything to remove.

        Raises:
            StorageError: What is stored cannot be removed.

        """
        found = [await self._ctx.executor.logon.forget()]
        keys = set(SECRET_KEYS) - {"btp_service_key"} if configured else ()
        origins = [getattr(self._ctx.config, key).origin for key in keys]
        found += [await asyncio.to_thread(forget_secret, origin) for origin in origins]
        return any(found)
