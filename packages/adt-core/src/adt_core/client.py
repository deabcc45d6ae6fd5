"""The client: one system, its services and its end."""

import asyncio
import hashlib
import importlib
from types import TracebackType
from typing import TYPE_CHECKING, Generic, Self, TypeVar, cast

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._context.baseline_store import BaselineStore
from adt_core._context.baselines import Baselines
from adt_core._context.memory import Memory
from adt_core._context.pool import Pool
from adt_core._gate.audit import AuditLog
from adt_core._gate.denied_calls import without_denied
from adt_core._gate.executor import Executor
from adt_core._gate.journal import Journal
from adt_core._session.authenticator import Authenticator
from adt_core._session.channel import Channel
from adt_core._session.connection import Connection
from adt_core._session.session import Session
from adt_core._util.tasks import uninterrupted
from adt_core.config import Storage, SystemConfig, load_config
from adt_core.policy import Grant
from adt_core.proposal import Reviewer
from adt_core.wire.http import Transport
from adt_core.wire.operation import Effect, Operation

if TYPE_CHECKING:
    from adt_core.services.admin import Admin
    from adt_core.services.atc import Atc
    from adt_core.services.changes import Changes
    from adt_core.services.context import Context
    from adt_core.services.data import Data
    from adt_core.services.debugger import Debugger
    from adt_core.services.documents import Documents
    from adt_core.services.dumps import Dumps
    from adt_core.services.git import Git
    from adt_core.services.launchpad import Launchpad
    from adt_core.services.lint import Lint
    from adt_core.services.logon import LogonService
    from adt_core.services.navigation import Navigation
    from adt_core.services.objects import Objects
    from adt_core.services.packages import Packages
    from adt_core.services.rap import Rap
    from adt_core.services.raw import Raw
    from adt_core.services.revisions import Revisions
    from adt_core.services.search import Search
    from adt_core.services.sync import Sync
    from adt_core.services.system import System
    from adt_core.services.traces import Traces
    from adt_core.services.transports import Transports
    from adt_core.services.unit import Unit

T = TypeVar("T")


class _Service(Generic[T]):
    """A class in the module `services.<attribute>`, imported and made when it is first used."""

    def __init__(self, class_name: str) -> None:
        self._class_name = class_name

    def __set_name__(self, owner: type, attribute: str) -> None:
        self._attribute = attribute

    def __get__(self, client: "Client | None", owner: type) -> T:
        if client is None:
            return cast("T", self)
        module = importlib.import_module(f"adt_core.services.{self._attribute}")
        service: T = getattr(module, self._class_name)(client._ctx)  # noqa: SLF001
        service = without_denied(service, self._attribute, client._ctx.executor)  # noqa: SLF001
        setattr(client, self._attribute, service)
        return service


class Client:
    """Made by `connect`. It can be shared by the tasks of one event loop."""

    admin: "_Service[Admin]" = _Service("Admin")
    atc: "_Service[Atc]" = _Service("Atc")
    changes: "_Service[Changes]" = _Service("Changes")
    context: "_Service[Context]" = _Service("Context")
    data: "_Service[Data]" = _Service("Data")
    debugger: "_Service[Debugger]" = _Service("Debugger")
    documents: "_Service[Documents]" = _Service("Documents")
    dumps: "_Service[Dumps]" = _Service("Dumps")
    git: "_Service[Git]" = _Service("Git")
    launchpad: "_Service[Launchpad]" = _Service("Launchpad")
    lint: "_Service[Lint]" = _Service("Lint")
    logon: "_Service[LogonService]" = _Service("LogonService")
    navigation: "_Service[Navigation]" = _Service("Navigation")
    objects: "_Service[Objects]" = _Service("Objects")
    packages: "_Service[Packages]" = _Service("Packages")
    rap: "_Service[Rap]" = _Service("Rap")
    raw: "_Service[Raw]" = _Service("Raw")
    revisions: "_Service[Revisions]" = _Service("Revisions")
    search: "_Service[Search]" = _Service("Search")
    sync: "_Service[Sync]" = _Service("Sync")
    system: "_Service[System]" = _Service("System")
    traces: "_Service[Traces]" = _Service("Traces")
    transports: "_Service[Transports]" = _Service("Transports")
    unit: "_Service[Unit]" = _Service("Unit")

    def __init__(self, ctx: ServiceContext) -> None:
        self._ctx = ctx
        self.config = ctx.config

    async def run(self, operation: Operation[T]) -> T:
        """Run a single operation, through the same gate as every other call."""
        return await self._ctx.executor.run(operation)

    def limited_to(
        self, effects: Effect, *, may: Effect = Effect.READ, action: str | None = None
    ) -> "Client":
        """A view of this client that can only read, and have `effects` and those that it `may`.

        It is refused at once if the system forbids `effects`, or denies the named `Tool.action`.
        """
        self._ctx.executor.require(effects, action)
        return Client(evolve(self._ctx, executor=self._ctx.executor.limited_to(effects | may)))

    def granted(self, grant: Grant) -> "Client":
        """A view of this client that may only do what both the system and `grant` permit."""
        ctx = self._ctx
        policy = grant.within(ctx.executor.policy)
        config, executor = evolve(ctx.config, policy=policy), evolve(ctx.executor, policy=policy)
        return Client(evolve(ctx, config=config, executor=executor))

    def on_behalf(self) -> "Client":
        """A view of this client for somebody who acts for its caller, such as an administrator.

        What it reads and writes does not count as seen, so the caller's changes merge with it.
        """
        return Client(evolve(self._ctx, baselines=self._ctx.baselines.unrecorded()))

    def reviewed_by(self, reviewer: Reviewer) -> "Client":
        """A view of this client that asks `reviewer` where the system's `review` says so."""
        return Client(evolve(self._ctx, reviewer=reviewer))

    async def close(self) -> None:
        """Log off, which releases all locks. A cancellation does not cut this short."""
        await uninterrupted(self._close())

    async def _close(self) -> None:
        await self._ctx.memory.run_close_hooks()
        # Side by side: the logoff frees every lock, and must not wait for a stuck unlock.
        await asyncio.gather(self._ctx.executor.channel.session.close(), self._ctx.memory.stop())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        await self.close()


def connect(
    system: str | SystemConfig | None = None,
    *,
    storage: Storage | None = None,
    transport: Transport | None = None,
    pool: Pool | None = None,
    caller: str | None = None,
) -> Client:
    """A client for a configured system, the default one, or a `SystemConfig`.

    Nothing is sent until the first call. `transport` takes the place of the network.
    A program that serves several people gives each a client from one `pool`. `caller` names the
    person in the audit log, and keeps their journal and usage index apart. A client with
    a `caller` opens no browser window, except in `logon.login`.
    """
    if not isinstance(system, SystemConfig):
        config = load_config()
        system, storage = config.system(system), storage or config.storage
    storage = storage or Storage()
    if unlisted := [file for file in system.logon_files if file not in storage.private_files]:
        storage = evolve(storage, private_files=(*storage.private_files, *unlisted))
    shared, memory = pool or Pool(), Memory()
    line = Connection(system, transport, shared.slots(system))
    authenticator = Authenticator(system, line, shared.account(system), storage.state)
    context_slots = asyncio.Semaphore(system.max_concurrent)
    session = Session(authenticator, context_slots, interactive=caller is None)
    audit = AuditLog(storage.audit_file, system, caller, lambda: session.known_user)
    executor = Executor(Channel(session), system.policy, audit)
    owner = system.identity
    if caller:
        owner += f"-{hashlib.sha256(caller.encode(errors='replace')).hexdigest()[:16]}"
    journal = Journal(storage.journal / owner)
    common = pool.memory if pool else memory
    baselines = Baselines(BaselineStore(storage.state / "shown", owner))
    return Client(
        ServiceContext(system, executor, memory, journal, storage, common, owner, baselines, caller)
    )
