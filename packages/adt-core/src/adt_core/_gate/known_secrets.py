"""The secrets of a system, so that they can be masked in what a caller is shown."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from adt_core._session.account import Account
from adt_core._session.auth import strategy_for
from adt_core._session.auth.base import Strategy, StrategyContext
from adt_core.config import SystemConfig
from adt_core.config.model import SECRET_KEYS
from adt_core.config.vault import Vault
from adt_core.errors import AdtError


class KnownSecrets:
    """What opens a system, for masking: longest first. Making one blocks, and iterating does not.

    It follows the account, whose token can be renewed between a request and its reply.
    """

    def __init__(
        self, config: SystemConfig, state: Path | None = None, account: Account | None = None
    ) -> None:
        self._account = account or Account()
        self._principal = config.principal
        self._found: set[str] = set()
        for key in SECRET_KEYS:
            with suppress(AdtError):
                self._found.add(getattr(config, key).reveal())
        ctx = StrategyContext(config, Vault(state) if state else Vault(), self._account)
        with suppress(AdtError):
            self._found.update(strategy_for(ctx).secrets())

    def __iter__(self) -> Iterator[str]:
        if credential := self._account.credential:
            token = credential.proof.authorization.partition(" ")[2]
            cookies = [*credential.proof.cookies.values(), *credential.cookies.values()]
            self._found.update([token, *Strategy.maskable(cookies)])
        if self._principal:
            self._found.add(self._principal.token)
        return iter(sorted(filter(None, self._found), key=len, reverse=True))
