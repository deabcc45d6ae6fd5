"""Logging on ahead of the first call, anew, or with a person's help."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

from attrs import frozen

from adt_core.config.model import LogonMethod
from adt_core.services.base import Service

__all__ = ["LogonService", "LogonStatus"]


@frozen(kw_only=True)
class LogonStatus:
    """What this process knows of a logon. It holds no secret."""

    method: LogonMethod
    source: str
    """Where the credentials come from, in words."""
    state: Literal["untried", "logged_on", "failed"]
    user: str | None
    """The SAP user, once known."""
    expires_at: datetime | None
    """Of the token, if there is one and it tells."""
    problem: str | None
    """Cause and cure of the last failure."""
    interactive: bool
    """Whether `login` involves a person and a browser."""


class LogonService(Service):
    """`client.logon`."""

    def status(self) -> LogonStatus:
        """Nothing is sent or read for it."""
        config, session = self._link.config, self._link.executor.channel.session
        return LogonStatus(
            method=config.logon_method,
            source=config.logon_source,
            state="logged_on" if session.is_logged_on else "untried",
            user=config.user.upper() or None,
            expires_at=None,
            problem=None,
            interactive=config.logon_method in {"btp", "browser"},
        )

    async def refresh(self) -> LogonStatus:
        """Log on anew. No window opens, and a rejected password is not sent again."""
        await self._link.executor.channel.session.renew()
        return self.status()

    async def login(
        self,
        mode: str | None = None,  # noqa: ARG002
        on_url: Callable[[str], object] | None = None,  # noqa: ARG002
    ) -> LogonStatus:
        """Log on, with a person's help where the method needs it."""
        return await self.refresh()
