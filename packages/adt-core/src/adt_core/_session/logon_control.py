"""What a caller can ask about a client's logon, and do to it. `client.logon` builds on this."""

from collections.abc import Awaitable, Callable

from adt_core._session.auth.base import OnUrl
from adt_core._session.password_guard import basic
from adt_core._session.session import Session


class LogonControl:
    """The state of a session's logon, and the ways to renew it. It cannot send other requests."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._authenticator = session.authenticator
        self._account = session.authenticator.account

    @property
    def is_open(self) -> bool:
        """Whether a logon has succeeded, and is not known to have ended."""
        return self._session.logons.current is not None

    @property
    def is_borrowed(self) -> bool:
        """Whether the session is a browser's, which is never logged off."""
        return bool(self._account.credential and self._account.credential.proof.cookies)

    @property
    def is_interactive(self) -> bool:
        """Whether `login` involves a person and a browser."""
        return self._authenticator.strategy.is_interactive

    @property
    def known_user(self) -> str:
        """The SAP user as far as is known without a request, or an empty text."""
        return self._session.known_user

    @property
    def expires_at(self) -> float | None:
        """When the token expires, in seconds since the epoch, if there is one and it tells."""
        return self._account.credential.proof.expires_at if self._account.credential else None

    @property
    def problem(self) -> str | None:
        """Why the latest logon failed, if it did."""
        return self._account.problem

    def allow_retry(self) -> None:
        """Permit one more try with a rejected password, if that cannot lock the user."""
        self._account.rejections.may_retry, self._account.failure = True, None

    async def open(self) -> None:
        """Log on now, if that has not happened yet."""
        await self._session.logons.get()

    async def check_route(self) -> str:
        """Test and describe the services on the way to SAP, without logging on."""
        return await self._authenticator.connection.check_route()

    async def refresh(self) -> None:
        """Renew the credentials, and log on anew."""
        await self._log_on_after(self._authenticator.renewal.force)

    async def verify(self) -> None:
        """Log on anew, and renew the credentials only if they are known to need it."""
        renewal = self._authenticator.renewal
        await self._log_on_after(lambda: renewal.ensure(for_lock=False, interactive=False))

    async def login(self, mode: str | None, on_url: OnUrl | None) -> None:
        """Obtain credentials, with a person's help where the method needs it, and log on anew."""
        await self._log_on_after(lambda: self._authenticator.renewal.login(mode, on_url))

    async def forget(self) -> bool:
        """Remove stored tokens, cookies and failed attempts. False if there were none."""
        authenticator = self._authenticator
        had_secrets = await authenticator.strategy.forget()
        name = await authenticator.strategy.logon_name()
        had_failures = authenticator.guard(basic(name, "")).clear()
        self._account.credential = self._account.failure = None
        return had_secrets or had_failures

    async def _log_on_after(self, obtain: Callable[[], Awaitable[None]]) -> None:
        self.allow_retry()
        try:
            await self._session.logons.renew(obtain)
        finally:
            self._account.rejections.may_retry = False
