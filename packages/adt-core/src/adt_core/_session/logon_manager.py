"""When a session logs on, and when it logs off."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from adt_core._session.authenticator import Authenticator, CredentialsExpired
from adt_core._session.logon import Logon
from adt_core._util.tasks import uninterrupted
from adt_core.errors import AdtError, InvalidInput, Unreachable


class LogonManager:
    """Keeps one logon for new work, and logs a retired one off once nothing holds it."""

    def __init__(
        self, authenticator: Authenticator, *, interactive: bool, language: str = ""
    ) -> None:
        self.language = language
        """Empty for the configured one."""
        self.current: Logon | None = None
        self.is_closed = False
        self._authenticator = authenticator
        self._interactive = interactive
        self._open: set[Logon] = set()
        self._logging_on = asyncio.Lock()
        self._closing = asyncio.Lock()

    @property
    def is_in_use(self) -> bool:
        """Whether a request or a stateful context holds the current logon."""
        return bool(self.current and self.current.users)

    async def get(self, *, for_lock: bool = False, anew: bool = False) -> Logon:
        """The current logon. Log on first if there is none, or with `anew`.

        With `for_lock`, a token is renewed earlier, so that it lasts while the lock is held.
        """
        self.require_open()
        with self._noting_problems():
            for _ in ("our own credentials", "those that another process has stored"):
                with suppress(CredentialsExpired):
                    return await self._try_logon(for_lock=for_lock, anew=anew)
            return await self._try_logon(for_lock=for_lock, anew=anew)

    async def renew(self, obtain: Callable[[], Awaitable[None]]) -> None:
        """Await `obtain` for new credentials, and log on anew.

        The old logon stays current if that fails, and stays open while it holds locks.
        """
        self.require_open()
        with self._noting_problems():
            await obtain()
        await self.get(anew=True)

    def retire(self, logon: Logon) -> None:
        """Start no more work in this logon."""
        if self.current is logon:
            self.current = None

    @asynccontextmanager
    async def use(self, *, for_lock: bool) -> AsyncIterator[Logon]:
        """Get the current logon, and hold it during the block."""
        logon = await self.get(for_lock=for_lock)
        self.hold(logon)
        try:
            yield logon
        finally:
            await self.release(logon)

    def hold(self, logon: Logon) -> None:
        """Keep the logon open until a matching `release`, even if it is retired meanwhile."""
        logon.users += 1

    async def release(self, logon: Logon) -> None:
        """End one `hold`. A retired logon is logged off with its last."""
        logon.users -= 1
        await self._log_off_if_unused(logon)

    async def close(self) -> None:
        """Log off all logons, even those in use. A second caller waits until that is done."""
        self.is_closed = True
        async with self._closing:
            async with self._logging_on:
                logons, self._open, self.current = self._open, set(), None
            for logon in logons:
                await self._authenticator.log_off(logon)

    def require_open(self) -> None:
        if self.is_closed:
            raise Unreachable("The client is closed.")

    async def _try_logon(self, *, for_lock: bool, anew: bool) -> Logon:
        # This can wait for a person, so it holds no lock that closing needs, and can be cancelled.
        interactive = self._interactive and not anew
        await self._authenticator.renewal.ensure(for_lock=for_lock, interactive=interactive)
        async with self._logging_on:  # One request proves the password; the others wait for it.
            self.require_open()
            if self.current and (anew or self._authenticator.is_outdated(self.current)):
                await uninterrupted(self._log_on())
            while self.current is None:
                await uninterrupted(self._log_on())
            return self.current

    async def _log_on(self) -> None:
        new = await self._authenticator.log_on(self.language)
        old, self.current, self._authenticator.account.problem = self.current, new, None
        self._open.add(new)
        if old:
            await self._log_off_if_unused(old)

    async def _log_off_if_unused(self, logon: Logon) -> None:
        if not logon.users and logon is not self.current and logon in self._open:
            self._open.discard(logon)
            await uninterrupted(self._authenticator.log_off(logon))

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except AdtError as error:
            if not (self.is_closed or isinstance(error, InvalidInput)):
                self._authenticator.account.problem = str(error)
            raise
