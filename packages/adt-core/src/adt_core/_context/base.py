"""What every workflow works with."""

from collections.abc import Hashable
from pathlib import Path
from typing import Self

from attrs import evolve, frozen

from adt_core._context.baselines import Baselines
from adt_core._context.memory import Memory
from adt_core._gate.executor import Executor
from adt_core._gate.files import confined
from adt_core._gate.journal import Journal
from adt_core.config import Storage, SystemConfig
from adt_core.errors import Unsupported
from adt_core.policy import setting
from adt_core.proposal import Reviewer


@frozen
class ServiceContext:
    """One caller's link to one system."""

    config: SystemConfig
    executor: Executor
    memory: Memory
    journal: Journal
    storage: Storage
    common: Memory
    """For tools that all clients of a pool use together. Nothing from SAP goes in."""
    owner: str
    """Names the folders that belong to this caller on this system."""
    baselines: Baselines
    caller: str | None = None
    reviewer: Reviewer | None = None
    accepted_drafts: frozenset[Hashable] = frozenset()
    """The drafts of others whose activation has passed the review."""
    batch: str | None = None
    undoes: tuple[str, ...] = ()
    """With `batch`, what the journal notes about the changes made through this link."""

    def workflow(self) -> Self:
        """The link for one task, in which the gate need not ask twice for a package."""
        return evolve(self, executor=self.executor.workflow())

    async def user(self) -> str:
        """The SAP user in upper case. It is empty if unknown, and then nothing counts as theirs."""
        return await self.executor.user()

    async def known_user(self) -> str:
        """The SAP user, for what cannot be done without."""
        if user := await self.user():
            return user
        raise Unsupported(
            f"{self.config.name} does not tell which user is logged on.",
            hint=f"Name your SAP user in {setting('user')}.",
        )

    def local_path(self, name: str | Path) -> Path:
        """The real path of a caller's file, if it lies under the file roots."""
        with self.executor.auditing_refusals():
            return confined(self.storage, name)


class Service:
    """A group of public calls."""

    def __init__(self, ctx: ServiceContext) -> None:
        self._ctx = ctx
