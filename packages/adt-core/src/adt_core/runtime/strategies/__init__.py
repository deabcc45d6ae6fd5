"""The ways to log on. Each only obtains a proof; sessions and renewal are the same for all."""

from contextlib import suppress
from pathlib import Path

from adt_core.config import SystemConfig
from adt_core.config.model import SECRET_KEYS, LogonMethod
from adt_core.config.vault import Vault
from adt_core.errors import AdtError
from adt_core.runtime.account import Account
from adt_core.runtime.strategies.base import Means, Strategy
from adt_core.runtime.strategies.browser import Browser
from adt_core.runtime.strategies.btp import Btp
from adt_core.runtime.strategies.given import Bearer, Certificate, Cookies, Custom, Password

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


def known_secrets(
    config: SystemConfig, state: Path | None = None, account: Account | None = None
) -> list[str]:
    """What opens this system, configured or obtained, longest first: for masking. This blocks."""
    found: set[str] = set()
    for key in SECRET_KEYS:
        with suppress(AdtError):
            found.add(getattr(config, key).reveal())
    means = Means(config, Vault(state) if state else Vault(), account or Account())
    with suppress(AdtError):
        found.update(strategy_for(means).secrets())
    if account and (ticket := account.ticket):
        cookies = [*ticket.proof.cookies.values(), *list(ticket.cookies.values())]
        found.update(Strategy.telling([ticket.proof.authorization.partition(" ")[2], *cookies]))
    return sorted(filter(None, found), key=len, reverse=True)
