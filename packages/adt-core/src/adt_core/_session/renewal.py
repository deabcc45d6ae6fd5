"""Keeping an account's ticket good, with one renewal for all who wait."""

import copy
import time
from collections.abc import Awaitable

from adt_core._session.account import Account, Failure, Ticket
from adt_core._session.auth.base import OnUrl, Strategy
from adt_core._util.log import log
from adt_core.errors import AdtError

_MARGIN = 60
_MARGIN_FOR_LOCKS = 300
_REST = 15


class Renewal:
    """The state is the account's, so any number of these act as one."""

    def __init__(self, strategy: Strategy, account: Account) -> None:
        self._strategy = strategy
        self._account = account

    async def ensure(self, *, for_lock: bool, interactive: bool) -> None:
        """Have a ticket that is not known to be bad, and not about to expire if that can be had."""
        account = self._account
        if not self._strategy.is_shared or self._is_good(for_lock=for_lock):
            return
        async with account.renewing:
            if self._is_good(for_lock=for_lock):
                return
            if account.ticket and not account.ticket.is_rejected:
                await self._renew_early(account.ticket)
                return
            failure = account.failure
            is_recent = failure and time.monotonic() < failure.at + _REST
            if failure and is_recent and (failure.was_interactive or not interactive):
                raise _again(failure.error)
            await self._renew(interactive=interactive)

    async def force(self) -> None:
        """Renew whatever the ticket's state, without a person."""
        before = self._account.ticket
        async with self._account.renewing:
            if self._strategy.is_shared and self._account.ticket is before:
                await self._renew(interactive=False)

    async def login(self, mode: str | None, on_url: OnUrl | None) -> None:
        """It takes no turn: a person who walks away must not hold up the others."""
        ticket = await self._stamped(self._strategy.login(mode, on_url))
        if self._strategy.is_shared:
            self._account.ticket, self._account.failure = ticket, None

    def reject(self, ticket: Ticket, error: AdtError) -> None:
        ticket.is_rejected = True
        if ticket.is_new and self._strategy.is_costly and ticket is self._account.ticket:
            self._account.failure = Failure(error, was_interactive=True)

    def _is_good(self, *, for_lock: bool) -> bool:
        ticket = self._account.ticket
        if ticket is None or ticket.is_rejected or ticket.stamp != self._strategy.stamp():
            return False
        end = ticket.proof.expires_at
        if end is None or time.monotonic() < ticket.rests_until:
            return True
        margin = min(_MARGIN_FOR_LOCKS if for_lock else _MARGIN, (end - ticket.obtained_at) / 2)
        return time.time() < end - max(margin, 0)

    async def _renew(self, *, interactive: bool) -> None:
        account = self._account
        stale = account.ticket.proof if account.ticket else None
        try:
            ticket = await self._stamped(self._strategy.obtain(stale, interactive=interactive))
        except AdtError as error:
            account.failure = Failure(error, interactive) if self._strategy.is_costly else None
            raise
        account.ticket, account.failure = ticket, None

    async def _renew_early(self, old: Ticket) -> None:
        """If that fails, the old one serves for as long as SAP takes it."""
        stamp = self._strategy.stamp()
        try:
            new = await self._stamped(self._strategy.obtain(old.proof, interactive=False))
        except AdtError as error:
            log.warning("credentials not renewed", error=error.message)
        else:
            if new.proof != old.proof or stamp != old.stamp:
                self._account.ticket = new
                if (new.proof.expires_at or float("inf")) <= time.time():  # Our clock is ahead.
                    new.rests_until = float("inf")
        old.stamp, old.rests_until = stamp, time.monotonic() + _REST

    async def _stamped(self, obtaining: Awaitable[Ticket]) -> Ticket:
        stamp = self._strategy.stamp()
        ticket = await obtaining
        ticket.stamp = stamp
        return ticket


def _again(error: AdtError) -> AdtError:
    """A twin, so that one waiter's notes and traceback do not show in another's."""
    twin = copy.copy(error)
    twin.__notes__ = []
    return twin
