"""The ways to log on. Each only obtains a proof; sessions and renewal are the same for all."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from adt_core._session.account import Account
from adt_core._session.auth.base import Means, Strategy
from adt_core._session.auth.browser import Browser
from adt_core._session.auth.btp import Btp
from adt_core._session.auth.given import Bearer, Certificate, Cookies, Custom, Password
from adt_core.config import SystemConfig
from adt_core.config.model import SECRET_KEYS, LogonMethod
from adt_core.config.vault import Vault
from adt_core.errors import AdtError

_STRATEGIES: dict[LogonMethod, type[Strategy]] = {
    "password": Password,
    "certificate": Certificate,
    "bearer": Bearer,
    "cookies": Cookies,
    "btp": Btp,
    "browser": Browser,
    "custom": Custom,
}


def strategy_for(means: Means) -> Strategy:
    return _STRATEGIES[means.config.logon_method](means)


class KnownSecrets:
    """What opens a system, for masking: longest first. Making one blocks, and iterating does not.

    It follows the account, whose token can be renewed between a request and its reply.
    """

    def __init__(
        self, config: SystemConfig, state: Path | None = None, account: Account | None = None
    ) -> None:
        self._account = account or Account()
        self._found: set[str] = set()
        for key in SECRET_KEYS:
            with suppress(AdtError):
                self._found.add(getattr(config, key).reveal())
        means = Means(config, Vault(state) if state else Vault(), self._account)
        with suppress(AdtError):
            self._found.update(strategy_for(means).secrets())

    def __iter__(self) -> Iterator[str]:
        if ticket := self._account.ticket:
            token = ticket.proof.authorization.partition(" ")[2]
            cookies = [*ticket.proof.cookies.values(), *ticket.cookies.values()]
            self._found.update([token, *Strategy.telling(cookies)])
        return iter(sorted(filter(None, self._found), key=len, reverse=True))
