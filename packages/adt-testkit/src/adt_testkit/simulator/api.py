"""The simulator as tests see it."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Self
from urllib.parse import quote

from aiohttp import web
from attrs import evolve

from adt_testkit.simulator import abapgit, object_sets, routes
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.actors import Actor, check_include, lookup, require, stored_version
from adt_testkit.simulator.batch_faults import BatchSetup
from adt_testkit.simulator.debugger_setup import DebuggerSetup
from adt_testkit.simulator.documents.setup import DocumentSetup
from adt_testkit.simulator.faults import Rule
from adt_testkit.simulator.git_setup import GitSetup
from adt_testkit.simulator.logon_setup import Authority, LogonSetup
from adt_testkit.simulator.operations_setup import OperationsSetup
from adt_testkit.simulator.releases import BATCH, RELEASES
from adt_testkit.simulator.routes.activation import Preaudits
from adt_testkit.simulator.routes.atc import Atc, AtcRule
from adt_testkit.simulator.sample import load_sample
from adt_testkit.simulator.server import Front
from adt_testkit.simulator.sql.setup import TableSetup
from adt_testkit.simulator.state.dumps import Dump, Dumps
from adt_testkit.simulator.state.repository import MAIN, Package, RepositoryObject, now, source_path
from adt_testkit.simulator.state.sessions import Context, Lock, Session, User
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.syntax import Checker, extended
from adt_testkit.simulator.trace_setup import TraceSetup
from adt_testkit.simulator.transport_setup import TransportSetup
from adt_testkit.simulator.unit_tests import Outcome, UnitScript, declared
from adt_testkit.simulator.wire.http import Request

routes.load()


class Simulator(
    BatchSetup,
    DebuggerSetup,
    DocumentSetup,
    GitSetup,
    LogonSetup,
    OperationsSetup,
    TableSetup,
    TraceSetup,
    TransportSetup,
):
    """An SAP system that serves ADT on a loopback port inside `async with`.

    Args:
        sid: The system id.
        release: `750`, `758`, `816` or `cloud`.
        sample: Whether to load the sample application.
        latency_ms: The wait for each request.
        part_latency_ms: The wait for each part of a batch.
        batch: Whether it serves batches. By default as the release does.
        stateful: Whether it honours stateful sessions. By default as the release does.
        port: 0 takes a free port.
        tls: Serve HTTPS, and accept client certificates.

    """

    client = "100"
    user = "DEVELOPER"
    password = "Demo-Passw0rd"  # noqa: S105

    def __init__(
        self,
        *,
        sid: str = "DEV",
        release: str = "816",
        sample: bool = True,
        latency_ms: float = 0,
        part_latency_ms: float = 0,
        batch: bool | str | None = None,
        stateful: bool | None = None,
        port: int = 0,
        tls: bool = False,
    ) -> None:
        if release not in RELEASES:
            raise ValueError(f"Unknown release {release!r}. Known: {', '.join(RELEASES)}.")
        profile = RELEASES[release]
        if batch is not None:
            others = tuple(path for path in profile.missing if path != BATCH)
            profile = evolve(profile, missing=others if batch else (*others, BATCH))
        if stateful is not None:
            profile = evolve(profile, stateful=stateful)
        self.sid, self.release = sid.upper(), release
        self._system = System(self.sid, self.client, profile, part_latency_ms)
        if isinstance(batch, str):
            self.break_batch(batch)
        self._front = Front(self._system, latency_ms)
        self._port, self._tls = port, tls
        self._authority = None
        self._runner: web.ServerRunner | None = None
        self.set_password(self.user, self.password)
        self.add_package("$TMP", description="Temporary Objects (never transported!)")
        if sample:
            load_sample(self)

    async def __aenter__(self) -> Self:
        server = web.Server(self._front.handle, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        self._authority = Authority() if self._tls else None
        context = self._authority.server_context() if self._authority else None
        await web.TCPSite(runner, "127.0.0.1", self._port, ssl_context=context).start()
        self._runner, self._port = runner, runner.addresses[0][1]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._front.stop()
        if self._runner:
            await self._runner.cleanup()
        await self._front.stop()
        if self._authority:
            self._authority.folder.cleanup()

    @property
    def url(self) -> str:
        """The base URL, without a trailing slash."""
        if self._runner is None:
            raise RuntimeError("The simulator has no URL yet: start it with `async with`.")
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self._port}"

    def add_package(
        self,
        name: str,
        parent: str | None = None,
        *,
        transportable: bool = False,
        description: str = "",
    ) -> None:
        """Add or redefine a package. A missing parent is added too."""
        repository = self._system.repository
        name, parent = name.upper(), parent.upper() if parent else None
        if parent and parent not in repository.packages:
            self.add_package(parent, transportable=transportable)
        if parent and name in repository.ancestry(parent):
            raise ValueError(f"Package {name} cannot lie below itself.")
        repository.packages[name] = Package(name, parent, transportable, description, self.user)

    def add(
        self,
        type: str,
        name: str,
        source: str = "",
        package: str = "$TMP",
        *,
        description: str = "",
        includes: Mapping[str, str] | None = None,
        group: str | None = None,
        active: bool = True,
    ) -> None:
        """Add or replace an object, unchecked. A missing package or group is added too."""
        repository, row = self._system.repository, types.named(type)
        if group and row is types.INCLUDE:
            row = types.GROUP_INCLUDE
        if row.in_group != bool(group):
            raise ValueError(f"A {row.label} {'needs' if row.in_group else 'takes no'} group=.")
        texts = {MAIN: source, **(includes or {})}
        for include in texts:
            check_include(row, include)
        if package.upper() not in repository.packages:
            self.add_package(package)
        if group and not self.exists("FUGR", group):
            self.add("FUGR", group, package=package)
        owner = require(self._system, "FUGR", group) if group else None
        new = RepositoryObject(row, name.upper(), package.upper(), self.user, description, owner)
        new.extends = extended(source) if row.language == "cds" else None
        for include, text in texts.items():
            new.save(include, text, self.user, active=active)
        earlier = now() - timedelta(seconds=1)  # Than any change: ADT tells times to the second.
        for part in new.parts.values():
            part.active = part.active and evolve(part.active, time=earlier)
        if old := repository.objects.get(new.key):
            for member in repository.members(old):
                member.group = new
        repository.add(new)

    def load_abapgit(
        self,
        folder: str | PathLike[str],
        package: str | None = None,
        *,
        transportable: bool = False,
    ) -> abapgit.LoadReport:
        """Add the objects of an abapGit repository as active. `package` is its top package."""
        return abapgit.load(self, self._system, Path(folder), package, transportable=transportable)

    def add_transport(
        self, description: str, owner: str | None = None, objects: Iterable[tuple[str, str]] = ()
    ) -> str:
        """Open a request with one task that holds the objects, and give the request's number."""
        transports = self._system.transports
        keys = [require(self._system, *each).transport_key for each in objects]
        for key in keys:
            if holder := transports.holder(key):
                raise ValueError(f"{' '.join(key)} is in request {holder.number} already.")
        request = transports.create(description, (owner or self.user).upper())
        for key in keys:
            request.tasks[0].hold(key)
        return request.number

    def source(self, type: str, name: str, version: str = "inactive", include: str = MAIN) -> str:
        """Give a source with LF line ends and no final one. `inactive` means the newest."""
        return stored_version(require(self._system, type, name), include, version).text

    def exists(self, type: str, name: str) -> bool:
        """Tell whether the object exists, active or not."""
        return lookup(self._system, type, name) is not None

    def is_active(self, type: str, name: str) -> bool:
        """Tell whether no part of the object has a draft."""
        found = require(self._system, type, name)
        return not (found.drafts or found.text_draft)

    def as_user(self, user: str) -> Actor:
        """Act as somebody else. A new user can also log on, with `password`."""
        self._system.logons.users.setdefault(user.upper(), User(self.password))
        return Actor(self._system, user.upper())

    def script_syntax_error(self, containing: str, message: str, severity: str = "E") -> None:
        """Report a message at every line that holds the text, in checks and activations."""
        if not containing or severity not in {"E", "A", "X", "W", "I"}:
            raise ValueError("Give a text to look for, and a severity of E, A, X, W or I.")
        self._system.state(Checker).scripted.append((containing, message, severity))

    def script_preaudit(self, type: str, name: str) -> None:
        """Make the object's activation ask which drafts to take, when the client allows that."""
        self._system.state(Preaudits).keys.add(require(self._system, type, name).key)

    def script_unit_tests(
        self,
        type: str,
        name: str,
        *,
        failed: Mapping[str, str] | None = None,
        raised: Mapping[str, str] | None = None,
        warned: Mapping[str, str] | None = None,
        skipped: Mapping[str, str] | None = None,
    ) -> None:
        """Give messages by `CLASS->METHOD` or `CLASS`. The object's other tests pass."""
        found = require(self._system, type, name)
        repository = self._system.repository
        classes = declared(repository, object_sets.texts(repository, found, drafts=True))
        known = {x.name for x in classes} | {f"{x.name}->{m}" for x in classes for m in x.methods}
        given: dict[Outcome, Mapping[str, str] | None]
        given = {"warned": warned, "skipped": skipped, "raised": raised, "failed": failed}
        script = {
            test.upper(): (outcome, message)
            for outcome, tests in given.items()
            for test, message in (tests or {}).items()
        }
        if unknown := sorted(script.keys() - known):
            listed = ", ".join(sorted(known)) or "none"
            raise LookupError(f"{type} {name} has no test {unknown[0]}. Its tests: {listed}.")
        self._system.state(UnitScript).outcomes[found.key] = script

    def script_atc(
        self,
        containing: str,
        message: str,
        priority: int = 2,
        *,
        check: str = "Scripted check",
        message_id: str = "0001",
        variant: str | None = None,
        exempted: bool = False,
    ) -> None:
        """Report an ATC finding at each active line with the text; an exempted one on request."""
        if not containing or priority not in {1, 2, 3}:
            raise ValueError("Give a text to look for, and a priority of 1, 2 or 3.")
        only = variant.upper() if variant else None
        rule = AtcRule(containing, message, priority, check, message_id, only, exempted)
        self._system.state(Atc).rules.append(rule)

    def script_atc_failure(self, message: str) -> None:
        """Make every ATC run report a check that could not be executed."""
        self._system.state(Atc).failures.append(message)

    def add_dump(
        self,
        error: str,
        type: str,
        name: str,
        line: int = 1,
        *,
        include: str = MAIN,
        text: str = "",
        exception: str = "",
        user: str | None = None,
        time: datetime | None = None,
        host: str = "simulator",
        variables: Mapping[str, str] | None = None,
        language: str = "EN",
    ) -> str:
        """Record a runtime error at a line of active source, and give its id as URIs spell it.

        The zone of `time` is taken for the system's.
        """
        found, source = (
            require(self._system, type, name),
            self.source(type, name, "active", include),
        )
        if not 1 <= line <= source.count("\n") + 1:
            raise ValueError(f"{type} {name} has no line {line} in {include!r}.")
        dumps, time = self._system.state(Dumps).by_id, time or now()
        time = time if time.tzinfo else time.astimezone(UTC)
        server, user = f"{host}_{self.sid}_00", (user or self.user).upper()
        dump = Dump(
            id=f"{time:%Y%m%d%H%M%S}{server:<32}{user:<12}{self.client}{len(dumps) + 1:>9}",
            server=server,
            time=time,
            user=user,
            error=error.upper(),
            exception=exception.upper(),
            text=text or error.upper(),
            program=object_sets.main_program(found),
            include=object_sets.Text(found, include, source).include,
            object_name=(found.group or found).name,
            package=found.package,
            responsible=found.author,
            source_uri=f"{found.uri}/{source_path(include)}",
            source=source,
            line=line,
            variables=dict(variables or {}),
            language=language.upper(),
        )
        dumps[dump.id] = dump
        return quote(dump.id, safe="")

    def set_password(self, user: str, password: str) -> None:
        """Add a user, or give one a new password and lift the user lock. Sessions live on."""
        self._system.logons.users[user.upper()] = User(password)

    def expire_sessions(self) -> None:
        """End every session, with its contexts and their locks."""
        for session in self.sessions:
            self._system.logons.end_session(session.id)

    def on(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        times: int | None = 1,
    ) -> Rule:
        """Start a rule for the next `times` matching requests; None is all of them."""
        rule = Rule(method, path, query or {}, times)
        self._system.faults.rules.append(rule)
        return rule

    @property
    def failed_logons(self) -> int:
        """How many passwords were refused so far."""
        return self._system.logons.failed

    @property
    def locks(self) -> list[Lock]:
        """The locks held now."""
        return list(self._system.logons.locks.values())

    @property
    def contexts(self) -> list[Context]:
        """The stateful contexts alive now."""
        return list(self._system.logons.contexts.values())

    @property
    def sessions(self) -> list[Session]:
        """The logons alive now."""
        return list(self._system.logons.sessions.values())

    @property
    def requests(self) -> list[Request]:
        """Every round trip in order of arrival. The list can be cleared."""
        return self._front.requests

    @property
    def peak_in_flight(self) -> int:
        """The most requests that were being served at one time."""
        return self._front.peak_in_flight
