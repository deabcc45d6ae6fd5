"""The client: one system, its services and its end."""

import asyncio
import hashlib
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property, partial
from types import TracebackType
from typing import TYPE_CHECKING, Self, TypeVar, cast

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._context.baseline_store import BaselineStore
from adt_core._context.baselines import Baselines
from adt_core._context.claims import DEBUGGING, SQL_TRACES, claim_files
from adt_core._context.memory import Memory
from adt_core._context.other_language import reading_in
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
    from adt_core.services.changes import Changes, SetItem
    from adt_core.services.context import Context
    from adt_core.services.data import Data
    from adt_core.services.debugger import Debugger
    from adt_core.services.documents import Documents
    from adt_core.services.dumps import Dumps
    from adt_core.services.git import Git
    from adt_core.services.launchpad import Launchpad
    from adt_core.services.lint import Lint
    from adt_core.services.logon import LogonService
    from adt_core.services.logs import Logs
    from adt_core.services.navigation import Navigation
    from adt_core.services.objects import Objects
    from adt_core.services.odata import OData
    from adt_core.services.packages import Packages
    from adt_core.services.rap import Rap
    from adt_core.services.raw import Raw
    from adt_core.services.refactor import Refactor
    from adt_core.services.revisions import Revisions
    from adt_core.services.search import Search
    from adt_core.services.sync import Sync
    from adt_core.services.system import System
    from adt_core.services.traces import Traces
    from adt_core.services.transports import Transports
    from adt_core.services.unit import Unit

T = TypeVar("T")


class Client:
    """A connection to one SAP system, with a service for each kind of work.

    `connect` makes it, and leaving `async with` logs it off. The tasks of one event loop can share
    it. `config` is the system's configuration.

    A verdict, such as that of an activation, is a result with `ok`. What stops a call is an
    `AdtError`, with the next step in `hint`. Besides the errors that it lists, any call can raise
    `InvalidInput` for a faulty argument, `Refused` where the policy forbids it, `SapError` where
    SAP does, and `NetworkError`.
    """

    def __init__(self, ctx: ServiceContext) -> None:
        self._ctx = ctx
        self.config = ctx.config

    @cached_property
    def admin(self) -> "Admin":
        """Create, move and delete packages, and find out which features the system has."""
        return cast("Admin", self._service("admin", "Admin"))

    @cached_property
    def atc(self) -> "Atc":
        """Run the ABAP Test Cockpit, grade code for clean core, and apply quick fixes."""
        return cast("Atc", self._service("atc", "Atc"))

    @cached_property
    def changes(self) -> "Changes":
        """Make change sets, list the changes made through this toolkit, and undo them."""
        return cast("Changes", self._service("changes", "Changes"))

    @cached_property
    def context(self) -> "Context":
        """Find out what an object depends on, and what depends on it."""
        return cast("Context", self._service("context", "Context"))

    @cached_property
    def data(self) -> "Data":
        """Read table contents, run SQL queries and look up value helps."""
        return cast("Data", self._service("data", "Data"))

    @cached_property
    def debugger(self) -> "Debugger":
        """Set breakpoints, run code, step through it and inspect variables."""
        return cast("Debugger", self._service("debugger", "Debugger"))

    @cached_property
    def documents(self) -> "Documents":
        """Read what is not plain source: domains, message classes, text elements and more."""
        return cast("Documents", self._service("documents", "Documents"))

    @cached_property
    def dumps(self) -> "Dumps":
        """List and read short dumps."""
        return cast("Dumps", self._service("dumps", "Dumps"))

    @cached_property
    def git(self) -> "Git":
        """Work with abapGit and gCTS repositories."""
        return cast("Git", self._service("git", "Git"))

    @cached_property
    def launchpad(self) -> "Launchpad":
        """Manage the catalogs, groups and tiles of the Fiori launchpad."""
        return cast("Launchpad", self._service("launchpad", "Launchpad"))

    @cached_property
    def lint(self) -> "Lint":
        """Check and fix source with abaplint, and format it with SAP's pretty printer."""
        return cast("Lint", self._service("lint", "Lint"))

    @cached_property
    def logon(self) -> "LogonService":
        """Log on in the browser, and show, refresh or forget the stored logon."""
        return cast("LogonService", self._service("logon", "LogonService"))

    @cached_property
    def logs(self) -> "Logs":
        """Read gateway errors, application logs, the authorization trace and system messages."""
        return cast("Logs", self._service("logs", "Logs"))

    @cached_property
    def navigation(self) -> "Navigation":
        """Find definitions, references, completions and class hierarchies."""
        return cast("Navigation", self._service("navigation", "Navigation"))

    @cached_property
    def objects(self) -> "Objects":
        """Read, create, change, check, activate and delete repository objects."""
        return cast("Objects", self._service("objects", "Objects"))

    @cached_property
    def odata(self) -> "OData":
        """Describe an OData service, read a few of its rows, and time a request."""
        return cast("OData", self._service("odata", "OData"))

    @cached_property
    def packages(self) -> "Packages":
        """List the objects and subpackages of a package, and read its source."""
        return cast("Packages", self._service("packages", "Packages"))

    @cached_property
    def rap(self) -> "Rap":
        """Generate RAP business objects and handlers, and publish service bindings."""
        return cast("Rap", self._service("rap", "Rap"))

    @cached_property
    def raw(self) -> "Raw":
        """Send an ADT request that no other service covers, under the same policy."""
        return cast("Raw", self._service("raw", "Raw"))

    @cached_property
    def refactor(self) -> "Refactor":
        """Rename, extract and replace across objects, each as one change set."""
        return cast("Refactor", self._service("refactor", "Refactor"))

    @cached_property
    def revisions(self) -> "Revisions":
        """List and read the earlier versions of an object."""
        return cast("Revisions", self._service("revisions", "Revisions"))

    @cached_property
    def search(self) -> "Search":
        """Find objects by name, and source lines by their text."""
        return cast("Search", self._service("search", "Search"))

    @cached_property
    def sync(self) -> "Sync":
        """Pull objects into a local folder, push them back, and clone them."""
        return cast("Sync", self._service("sync", "Sync"))

    @cached_property
    def system(self) -> "System":
        """Ask for the system's release, components and platform."""
        return cast("System", self._service("system", "System"))

    @cached_property
    def traces(self) -> "Traces":
        """Request ABAP profiler traces, and analyse them."""
        return cast("Traces", self._service("traces", "Traces"))

    @cached_property
    def transports(self) -> "Transports":
        """List, create, fill, check and release transport requests."""
        return cast("Transports", self._service("transports", "Transports"))

    @cached_property
    def unit(self) -> "Unit":
        """Run ABAP Unit tests, with coverage."""
        return cast("Unit", self._service("unit", "Unit"))

    def _service(self, feature: str, class_name: str) -> object:
        """Import a feature, which start-up does not do, and make its service."""
        module = importlib.import_module(f"adt_core.services.{feature}")
        return without_denied(getattr(module, class_name)(self._ctx), feature, self._ctx.executor)

    async def run(self, operation: Operation[T]) -> T:
        """Run an operation of your own, under the same policy and audit as every other call.

        Args:
            operation: A request, its decoder and the effect that it has.

        Returns:
            What its decoder makes of the reply.

        Raises:
            Refused: The policy forbids its effect or its target.
            SapError: SAP answered with an error.

        """
        return await self._ctx.executor.run(operation)

    def limited_to(
        self, effects: Effect, *, may: Effect = Effect.READ, action: str | None = None
    ) -> "Client":
        """Make a view of this client that can read, and beyond that only have the given effects.

        Args:
            effects: What the view needs. The system must permit these.
            may: What it can do as well, where the system permits it.
            action: A `Tool.action` that must not be among the system's `deny_actions`.

        Returns:
            A view that shares this client's logon. Closing either closes both.

        Raises:
            Refused: The system forbids `effects`, or denies `action`.

        """
        self._ctx.executor.require(effects, action)
        return Client(evolve(self._ctx, executor=self._ctx.executor.limited_to(effects | may)))

    def granted(self, grant: Grant) -> "Client":
        """Make a view of this client that may only do what the system and a grant both permit.

        Args:
            grant: The rights of one caller.

        Returns:
            A view that shares this client's logon. Closing either closes both.

        """
        ctx = self._ctx
        policy = grant.within(ctx.executor.policy)
        config, executor = evolve(ctx.config, policy=policy), evolve(ctx.executor, policy=policy)
        return Client(evolve(ctx, config=config, executor=executor))

    def on_behalf(self) -> "Client":
        """Make a view of this client for somebody who acts for its caller, such as an admin.

        What the view reads and writes does not count as seen by the caller, whose later changes
        therefore merge with it.

        Returns:
            A view that shares this client's logon. Closing either closes both.

        """
        return Client(evolve(self._ctx, baselines=self._ctx.baselines.unrecorded()))

    @asynccontextmanager
    async def in_language(self, language: str) -> AsyncIterator["Client"]:
        """Read texts in another language, in a logon that lasts for an `async with` block.

        Where a text is not translated, SAP may serve the original in its place.

        Args:
            language: A code such as `DE`.

        Yields:
            A view that can only read. No later change is based on what it reads.

        Raises:
            Unsupported: SAP does not log on in this language, or the session is a browser's.

        """
        async with reading_in(self._ctx, language) as ctx:
            yield Client(ctx)

    def in_change_set(self, name: str) -> "Client":
        """Make a view of this client whose changes join a named change set.

        The set is a name in this caller's journal, so other processes can add to it too. While a
        change stays a draft, syntax errors are reported and do not block it: the set's other
        changes may resolve them.

        Args:
            name: Up to 60 letters, digits and `. / # - _`, in any letter case.

        Returns:
            A view that shares this client's logon. Closing either closes both.

        Raises:
            InvalidInput: That cannot be a name.

        """
        from adt_core._write.journal.past import set_name

        return Client(evolve(self._ctx, change_set=set_name(name)))

    def collecting(self, items: "list[SetItem]") -> "Client":
        """Make a view of this client that gathers changes for `changes.apply`, and makes none.

        Each call of `objects` that creates, edits or deletes one object adds an item to the list.
        Of the options of a change it takes only `transport`. Otherwise the view can only read.

        Args:
            items: The list to add to.

        Returns:
            A view that shares this client's logon. Closing either closes both.

        """
        ctx = self._ctx
        return Client(evolve(ctx, collected=items, executor=ctx.executor.limited_to(Effect.READ)))

    def reviewed_by(self, reviewer: Reviewer) -> "Client":
        """Make a view of this client that asks a reviewer where the setting `review` says so.

        Args:
            reviewer: An async function that gets a `Proposal` and gives a `Decision`.

        Returns:
            A view that shares this client's logon. Closing either closes both.

        """
        return Client(evolve(self._ctx, reviewer=reviewer))

    async def close(self) -> None:
        """Log off, which releases all locks. A cancellation does not cut this short."""
        await uninterrupted(self._close())

    async def _close(self) -> None:
        await self._ctx.memory.run_close_hooks()
        # Side by side: the logoff frees every lock, and must not wait for a stuck unlock.
        await asyncio.gather(self._ctx.executor.close(), self._ctx.memory.stop())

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
    """Make a client. Nothing is sent until its first call.

    Args:
        system: The name of a configured system, or a `SystemConfig`. By default, the
            configuration's default system.
        storage: Where the journal, the audit log and other state are kept, and which local files
            may be used.
        transport: Takes the place of the network, as a cassette does.
        pool: Shared by the clients of a program that serves several people.
        caller: Names the person in the audit log, and keeps their journal and usage index apart.
            Such a client opens no browser window, except in `logon.login`.

    Returns:
        The client. Use it in `async with`, or call `close`.

    Raises:
        ConfigError: The configuration is faulty, or has no such system.

    """
    if not isinstance(system, SystemConfig):
        config = load_config()
        system, storage = config.system(system), storage or config.storage
    storage = storage or Storage()
    if unlisted := [file for file in system.logon_files if file not in storage.private_files]:
        storage = evolve(storage, private_files=(*storage.private_files, *unlisted))
    shared, memory = pool or Pool(), Memory()
    connection = Connection(system, transport, shared.slots(system))
    authenticator = Authenticator(system, connection, shared.account(system), storage.state)
    context_slots = asyncio.Semaphore(system.max_concurrent)
    session = Session(authenticator, context_slots, interactive=caller is None)
    audit = AuditLog(storage.audit_file, system, caller, lambda: session.known_user)
    executor = Executor(Channel(session), system.policy, audit)
    owner = system.identity
    if caller:
        owner += f"-{hashlib.sha256(caller.encode(errors='replace')).hexdigest()[:16]}"
    journal = Journal(storage.journal / owner)
    common = pool.memory if pool else memory
    store = BaselineStore(storage.state / "shown", owner, keeps_open=True)
    memory.before_close(store.close)
    baselines = Baselines(store)
    ctx = ServiceContext(
        system, executor, memory, journal, storage, common, owner, baselines, caller
    )
    authenticator.after_logon.append(partial(_end_abandoned, ctx))
    return Client(ctx)


def _end_abandoned(ctx: ServiceContext) -> None:
    if claim_files(ctx, SQL_TRACES):
        from adt_core._write.sql_trace import SqlTrace

        ctx.memory.state(SqlTrace).end_abandoned(ctx)
    if ctx.executor.policy.allows(Effect.DEBUG) and claim_files(ctx, DEBUGGING):
        from adt_core.services.debugger import Debugger

        Debugger(ctx)._end_abandoned()  # noqa: SLF001
