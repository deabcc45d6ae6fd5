"""One caller's connections to SAP, which follow the configuration when it changes."""

import asyncio
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from adt_core import Config
from adt_core.errors import ConfigError

if TYPE_CHECKING:
    from adt_core import Client, Pool


class Clients:
    """A client for each system, made on first use."""

    def __init__(
        self, config: Config | ConfigError, caller: str | None, pool: "Pool | None"
    ) -> None:
        self.loaded = config
        self._caller = caller
        self._pool = pool
        self._current: dict[str, Client] = {}
        self._retiring: dict[Client, asyncio.Task[None]] = {}

    @property
    def config(self) -> Config:
        if isinstance(self.loaded, ConfigError):
            raise self.loaded.with_traceback(None)
        return self.loaded

    def get(self, name: str | None) -> "Client":
        from adt_core import connect

        system = self.config.system(name)
        if system.name not in self._current:
            self._current[system.name] = connect(
                system, storage=self.config.storage, pool=self._pool, caller=self._caller
            )
        return self._current[system.name]

    def reconfigure(
        self, config: Config, running: Collection["asyncio.Task[Any]"], *, replace_all: bool
    ) -> None:
        """Replace each client whose settings differ.

        The old one logs off when `running` have ended.
        """
        is_moved = isinstance(self.loaded, Config) and self.loaded.storage != config.storage
        self.loaded = config
        for name, old in list(self._current.items()):
            if replace_all or is_moved or config.systems.get(name) != old.config:
                del self._current[name]
                self._retiring[old] = asyncio.create_task(self._retire(old, running))

    async def close(self, grace: float) -> None:
        clients = [*self._current.values(), *self._retiring]
        if closing := [asyncio.create_task(client.close()) for client in clients]:
            await asyncio.wait([*closing, *self._retiring.values()], timeout=grace)

    async def _retire(self, client: "Client", running: Collection["asyncio.Task[Any]"]) -> None:
        try:
            if running:
                await asyncio.wait(running)
            await client.close()
        finally:
            del self._retiring[client]
