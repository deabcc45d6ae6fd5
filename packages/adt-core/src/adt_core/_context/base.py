"""The context that every service works with, and the base class of services."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self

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
    """What a service needs to work for one caller on one system."""

    config: SystemConfig
    executor: Executor
    memory: Memory
    journal: Journal
    storage: Storage
    common: Memory
    """The memory that all clients of a pool share, for tools. Nothing from SAP goes into it."""
    owner: str
    """The name of this caller's files and folders for this system."""
    baselines: Baselines
    caller: str | None = None
    reviewer: Reviewer | None = None
    accepted_drafts: frozenset[Hashable] = frozenset()
    """The drafts of others, and the losses of table data, that have passed the review."""
    batch: str | None = None
    """The journal's batch for the changes made with this context."""
    undoes: tuple[str, ...] = ()
    """The ids of the journal entries that those changes undo."""
    change_set: str | None = None
    """The name of the change set that those changes join."""
    is_joint: bool = False
    """Those changes are made as one, so each may have syntax errors by itself."""
    collected: list[Any] | None = None
    """If set, the changes of `objects` are not made, but added here as the items of a set."""

    def at_once(self) -> Self:
        """The context for reads that the next steps wait for. See `Executor.at_once`."""
        return evolve(self, executor=self.executor.at_once())

    def workflow(self) -> Self:
        """A context for one short task, in which the gate asks SAP once for an object's package."""
        return evolve(self, executor=self.executor.workflow(), baselines=self.baselines.bound())

    async def user(self) -> str:
        """The SAP user in upper case. It is empty if unknown, and then nothing counts as theirs."""
        return await self.executor.user()

    async def known_user(self) -> str:
        """The SAP user in upper case. Raises `Unsupported` if it is unknown."""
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
