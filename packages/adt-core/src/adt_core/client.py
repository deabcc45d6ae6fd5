"""The client: one system, its services and its end."""

import asyncio
import hashlib
from types import TracebackType
from typing import Self, TypeVar

from attrs import evolve

from adt_core.config import Storage, SystemConfig, load_config
from adt_core.policy import Grant
from adt_core.proposal import Reviewer
from adt_core.runtime.audit import AuditLog
from adt_core.runtime.channel import Channel
from adt_core.runtime.executor import Executor
from adt_core.runtime.journal import Journal
from adt_core.runtime.session import Session
from adt_core.runtime.tasks import uninterrupted
from adt_core.services.admin import Admin
from adt_core.services.atc import Atc
from adt_core.services.base import Link
from adt_core.services.changes import Changes
from adt_core.services.context import Context
from adt_core.services.data import Data
from adt_core.services.debugger import Debugger, close_debugger
from adt_core.services.documents import Documents
from adt_core.services.dumps import Dumps
from adt_core.services.git import Git
from adt_core.services.launchpad import Launchpad
from adt_core.services.lint import Lint
from adt_core.services.logon import LogonService
from adt_core.services.memory import Memory
from adt_core.services.navigation import Navigation
from adt_core.services.objects import Objects
from adt_core.services.packages import Packages
from adt_core.services.pool import Pool
from adt_core.services.rap import Rap
from adt_core.services.raw import Raw
from adt_core.services.revisions import Revisions
from adt_core.services.search import Search
from adt_core.services.sync import Sync
from adt_core.services.system import System
from adt_core.services.traces import Traces
from adt_core.services.transports import Transports
from adt_core.services.unit import Unit
from adt_core.wire.http import Transport
from adt_core.wire.operation import Effect, Operation

T = TypeVar("T")


class Client:
    """Made by `connect`. It can be shared by the tasks of one event loop."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self.config = link.config
        self.logon = LogonService(link)
        self.objects = Objects(link)
        self.changes = Changes(link)
        self.rap = Rap(link)
        self.search = Search(link)
        self.system = System(link)
        self.debugger = Debugger(link)
        self.sync = Sync(link)
        self.raw = Raw(link)
        self.admin = Admin(link)
        self.launchpad = Launchpad(link)
        self.git = Git(link)
        self.transports = Transports(link)
        self.revisions = Revisions(link)
        self.lint = Lint(link)
        self.traces = Traces(link)
        self.dumps = Dumps(link)
        self.atc = Atc(link)
        self.unit = Unit(link)
        self.documents = Documents(link)
        self.data = Data(link)
        self.context = Context(link)
        self.navigation = Navigation(link)
        self.packages = Packages(link)

    async def run(self, operation: Operation[T]) -> T:
        """Run a single operation, through the same gate as every other call."""
        return await self._link.executor.run(operation)

    def limited_to(
        self, effects: Effect, *, may: Effect = Effect.READ, action: str | None = None
    ) -> "Client":
        """A view of this client that can only read, and have `effects` and those that it `may`.

        It is refused at once if the system forbids `effects`, or denies the named `Tool.action`.
        """
        self._link.executor.require(effects, action)
        return Client(evolve(self._link, executor=self._link.executor.limited_to(effects | may)))

    def granted(self, grant: Grant) -> "Client":
        """A view of this client that may only do what both the system and `grant` permit."""
        link = self._link
        policy = grant.within(link.executor.policy)
        config, executor = evolve(link.config, policy=policy), evolve(link.executor, policy=policy)
        return Client(evolve(link, config=config, executor=executor))

    def succeed(self, other: "Client") -> None:
        """Take over what `other` was shown, if it is the same caller's client of the same system.

        After a change of settings, this client's changes then still merge with what others did.
        """
        theirs = other._link  # noqa: SLF001
        if theirs.owner == self._link.owner:
            self._link.memory.baselines = theirs.memory.baselines

    def reviewed_by(self, reviewer: Reviewer) -> "Client":
        """A view of this client that asks `reviewer` where the system's `review` says so."""
        return Client(evolve(self._link, reviewer=reviewer))

    async def close(self) -> None:
        """Log off, which releases all locks. A cancellation does not cut this short."""
        await uninterrupted(self._close())

    async def _close(self) -> None:
        await close_debugger(self._link)  # Its breakpoints would outlive the logoff.
        # Side by side: the logoff frees every lock, and must not wait for a stuck unlock.
        await asyncio.gather(self._link.executor.channel.session.close(), self._link.memory.stop())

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
    slots, account = shared.slots(system), shared.account(system)
    session = Session(system, transport, slots, account, storage.state, interactive=caller is None)
    audit = AuditLog(storage.audit_file, system, caller, lambda: session.known_user)
    executor = Executor(Channel(session), system.policy, audit)
    owner = system.identity
    if caller:
        owner += f"-{hashlib.sha256(caller.encode(errors='replace')).hexdigest()[:16]}"
    journal = Journal(storage.state / "journal" / owner)
    common = pool.memory if pool else memory
    return Client(Link(system, executor, memory, journal, storage, common, owner))
