"""Renewing an account's credentials, once for all callers that wait for them."""

import copy
import time
from collections.abc import Awaitable

from adt_core._session.account import Account, CredentialState, RenewalFailure
from adt_core._session.auth.base import OnUrl, Strategy
from adt_core._util.log import log
from adt_core.errors import AdtError

_MARGIN = 60
_MARGIN_FOR_LOCKS = 300
_PAUSE = 15


class Renewal:
    """Renews credentials. Its state is in the account, so all clients of that renew together."""

    def __init__(self, strategy: Strategy, account: Account) -> None:
        self._strategy = strategy
        self._account = account

    async def ensure(self, *, for_lock: bool, interactive: bool) -> None:
        """Obtain credentials if there are none, or they are rejected or about to expire."""
        account = self._account
        if not self._strategy.is_shared or self._is_good(for_lock=for_lock):
            return
        async with account.renewing:
            if self._is_good(for_lock=for_lock):
                return
            if account.credential and not account.credential.is_rejected:
                await self._renew_early(account.credential)
                return
            failure = account.failure
            is_recent = failure and time.monotonic() < failure.at + _PAUSE
            if failure and is_recent and (failure.was_interactive or not interactive):
                raise _copy_of(failure.error)
            await self._renew(interactive=interactive)

    async def force(self) -> None:
        """Renew the credentials even if they are valid. No person is asked."""
        before = self._account.credential
        async with self._account.renewing:
            if self._strategy.is_shared and self._account.credential is before:
                await self._renew(interactive=False)

    async def login(self, mode: str | None, on_url: OnUrl | None) -> None:
        """Obtain credentials with a person's help. It holds no lock, as the person may leave."""
        credential = await self._stamped(self._strategy.login(mode, on_url))
        if self._strategy.is_shared:
            self._account.credential, self._account.failure = credential, None

    def reject(self, credential: CredentialState, error: AdtError) -> None:
        credential.is_rejected = True
        if (
            credential.is_new
            and self._strategy.is_costly
            and credential is self._account.credential
        ):
            self._account.failure = RenewalFailure(error, was_interactive=True)

    def _is_good(self, *, for_lock: bool) -> bool:
        credential = self._account.credential
        if (
            credential is None
            or credential.is_rejected
            or credential.stamp != self._strategy.stamp()
        ):
            return False
        end = credential.proof.expires_at
        if end is None or time.monotonic() < credential.no_renewal_before:
            return True
        margin = min(_MARGIN_FOR_LOCKS if for_lock else _MARGIN, (end - credential.obtained_at) / 2)
        return time.time() < end - max(margin, 0)

    async def _renew(self, *, interactive: bool) -> None:
        account = self._account
        stale = account.credential.proof if account.credential else None
        try:
            credential = await self._stamped(self._strategy.obtain(stale, interactive=interactive))
        except AdtError as error:
            account.failure = (
                RenewalFailure(error, interactive) if self._strategy.is_costly else None
            )
            raise
        account.credential, account.failure = credential, None

    async def _renew_early(self, old: CredentialState) -> None:
        """Renew credentials that still work. If that fails, the old ones stay in use."""
        stamp = self._strategy.stamp()
        try:
            new = await self._stamped(self._strategy.obtain(old.proof, interactive=False))
        except AdtError as error:
            log.warning("credentials not renewed", error=error.message)
        else:
            if new.proof != old.proof or stamp != old.stamp:
                self._account.credential = new
                if (new.proof.expires_at or float("inf")) <= time.time():  # Our clock is ahead.
                    new.no_renewal_before = float("inf")
        old.stamp, old.no_renewal_before = stamp, time.monotonic() + _PAUSE

    async def _stamped(self, obtaining: Awaitable[CredentialState]) -> CredentialState:
        stamp = self._strategy.stamp()
        credential = await obtaining
        credential.stamp = stamp
        return credential


def _copy_of(error: AdtError) -> AdtError:
    """A copy of an error, so that one caller's notes and traceback do not show in another's."""
    duplicate = copy.copy(error)
    duplicate.__notes__ = []
    return duplicate
