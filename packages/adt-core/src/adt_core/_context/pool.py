"""What the clients of one process have in common."""

from collections.abc import Hashable

from adt_core._context.memory import Memory
from adt_core._session.account import Account
from adt_core._session.slots import Slots
from adt_core.config import SystemConfig


class Pool:
    """Clients that are connected with one pool count as one program towards SAP.

    They share each system's `max_concurrent` fairly, a password that SAP rejected from one is not
    sent by another, and they use one abaplint process. Nothing that they read is shared.
    """

    def __init__(self) -> None:
        self.memory = Memory()
        self._slots: dict[tuple[str, str], Slots] = {}
        self._accounts: dict[Hashable, Account] = {}

    def slots(self, config: SystemConfig) -> Slots:
        """The cap on requests that this pool's clients of a system share."""
        slots = self._slots.setdefault((config.name, config.url), Slots(config.max_concurrent))
        slots.resize(config.max_concurrent)
        return slots

    def account(self, config: SystemConfig) -> Account:
        """The logon state that this pool's clients of one user share."""
        key = Account.key(config)
        if key not in self._accounts:
            self._accounts[key] = Account()
        return self._accounts[key]

    async def close(self) -> None:
        """Stop the shared abaplint process. Call this after closing the clients."""
        await self.memory.stop()
