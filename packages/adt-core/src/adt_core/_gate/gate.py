"""The gate: what the policy says about an operation, with the facts that only SAP can give."""

import asyncio
import math
from collections.abc import Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import Factory, define, evolve

from adt_core._gate.lineage import check_sources
from adt_core._gate.tree import list_nodes
from adt_core.abap.sql import select_from
from adt_core.errors import AdtError, LogonFailed, NoSourceYet, SapError, ShortDump, UnexpectedReply
from adt_core.objects.refs import ADT, ObjectRef
from adt_core.objects.types import PACKAGE
from adt_core.ops import raw_scope, system
from adt_core.ops.data import freestyle
from adt_core.ops.metadata import read_info
from adt_core.ops.raw_request import folded
from adt_core.ops.transport_check import transport_check
from adt_core.policy import matches, refusal, setting
from adt_core.wire.http import Request
from adt_core.wire.operation import Effect, Operation

if TYPE_CHECKING:
    from adt_core._gate.executor import Executor

T = TypeVar("T")

_ASK_AGAIN = 10
"""Seconds for which a failed question stays unanswered. One change sends several requests."""
_MAX_SUBPACKAGES = 5000
_CLIENTS = 1000


@define
class ClientFacts:
    """What SAP has said about this logon. It is asked once, when the gate first needs it."""

    is_productive: bool | None = None
    expires: float = math.inf
    """When to ask about the client again, because SAP failed to answer."""
    users: dict[str, str] = Factory(dict)
    """The ABAP user by logon name, which can be an alias or a mail address."""
    asking: asyncio.Lock = Factory(asyncio.Lock)


@define
class TaskFacts:
    """What SAP has said during one short task, and is not asked again in it."""

    packages: dict[ObjectRef, str] = Factory(dict)
    open_tables: set[str] = Factory(set)


async def admit(executor: "Executor", ops: Sequence[Operation[Any]], known: TaskFacts) -> None:
    """Raise `Refused` unless all may be sent. What needs no request is judged first."""
    policy = executor.policy
    for op in ops:
        with executor.auditing_refusals(op):
            executor.check_effect(op.effect)
            if policy.deny_actions:
                policy.check_request(denial_form(op.request), raw=op.raw)
            for table in op.tables:
                policy.check_table(table)
    for op in (op for op in ops if op.tables and policy.blocks_tables):
        with executor.auditing_refusals(op):
            source = dict(op.request.query).get("ddlSourceName")
            await check_sources(executor, set(op.tables) - known.open_tables, source)
            known.open_tables.update(() if source else op.tables)
    changes = [op for op in ops if op.effect.changes]
    packages = await _packages_of(executor, {r for op in changes for r in op.targets}, known)
    for op in changes:
        with executor.auditing_refusals(op):
            _check_place(executor, op, packages)
            if Effect.GIT in op.effect and op.package and op.request.method != "DELETE":
                await _check_subpackages(executor, op.package)
            if Effect.DEBUG in op.effect:
                await _check_debuggee(executor, op)
            await _learn_if_productive(executor)
            executor.check_effect(op.effect)


def denial_form(request: Request) -> str:
    """The request in the form that the patterns in `_denials` match."""
    method = "get" if request.method == "HEAD" else request.method.lower()
    path = folded(request.path).removeprefix(ADT).removeprefix("/")
    query = "&".join(f"{name}={value.strip()}" for name, value in request.query).lower()
    return f"{method} {path}?{query}" if query else f"{method} {path}"


async def _packages_of(
    executor: "Executor", refs: set[ObjectRef], known: TaskFacts
) -> dict[ObjectRef, str]:
    packages = {ref: known.packages[ref] for ref in refs if ref in known.packages}
    infos = await executor.run_each({ref: read_info(ref) for ref in refs - packages.keys()})
    for ref, info in infos.items():
        if isinstance(info, NoSourceYet):
            packages[ref] = (await executor.run(transport_check(ref))).package
        elif isinstance(info, AdtError):
            raise info
        else:
            packages[ref] = info.package
    return packages


def _check_place(executor: "Executor", op: Operation[Any], packages: dict[ObjectRef, str]) -> None:
    policy = executor.policy
    if Effect.WRITE in op.effect and not (op.targets or op.package or op.packageless):
        policy.check_package("", op.request.path)
    for ref in op.targets:
        policy.check_package(packages[ref], str(ref))
    if op.package == "*" and not matches("*", policy.allowed_packages):
        raise _undetermined("SAP ties it to no package")
    if op.package:
        is_git = Effect.GIT in op.effect
        policy.check_package(op.package, "the repository" if is_git else "the new object")
    if op.transport:
        policy.check_transport(op.transport)


async def _check_subpackages(executor: "Executor", top: str) -> None:
    """Check all packages below `top` against the policy, since a Git repository covers them."""
    if matches("*", executor.policy.allowed_packages):
        return
    seen, level = {top}, {top}
    while level:
        listed = await list_nodes(executor, (ObjectRef(PACKAGE, name) for name in sorted(level)))
        level = set()
        for rows in listed.values():
            if isinstance(rows, AdtError):
                raise _undetermined(rows.message)
            level |= {row.name for row in rows if row.type == PACKAGE.code} - seen
        for name in sorted(level):
            executor.policy.check_package(name, "a part of the repository")
        seen |= level
        if len(seen) > _MAX_SUBPACKAGES:
            raise _undetermined(f"it has more than {_MAX_SUBPACKAGES}")


def _undetermined(cause: str) -> AdtError:
    return refusal(
        f"the packages of the repository cannot be determined ({cause}), so"
        f" {setting('allowed_packages')} must be *"
    )


async def _check_debuggee(executor: "Executor", op: Operation[Any]) -> None:
    if executor.policy.allow_debug_other_users:
        return
    # Our own request for a variable has its new value as the body, which may look like XML.
    request = (
        evolve(op.request, body=b"") if Effect.WRITE in op.effect and not op.raw else op.request
    )
    named = raw_scope.debugged_users(request)
    if named is not None:
        logon = await executor.user()
        named -= {logon.upper()}
        if named:
            named -= {await _abap_user(executor, logon)}
    if named is None or named:
        who = ", ".join(sorted(named or ["another user"]))
        raise refusal(f"debugging the requests of {who} needs {setting('allow_debug_other_users')}")


async def _abap_user(executor: "Executor", logon: str) -> str:
    users = executor.facts.users
    if logon not in users:
        told = await _ask(executor, system.identity())
        if not isinstance(told, AdtError) or not told.is_passing:
            users[logon] = "" if isinstance(told, AdtError) else told.user.upper()
    return users.get(logon, "")


async def _learn_if_productive(executor: "Executor") -> None:
    """Ask SAP whether the client is productive. This read needs no switch for table data."""
    facts = executor.facts
    if executor.policy.allow_productive_changes:
        return
    async with facts.asking:
        if facts.is_productive is None or facts.expires < monotonic():
            query = freestyle(select_from("T000", ["MANDT", "CCCATEGORY"]), _CLIENTS, Effect.READ)
            told = await _ask(executor, evolve(query, request=evolve(query.request, slow=False)))
            own = {"MANDT": executor.sap_client, "CCCATEGORY": "P"}
            facts.is_productive = not isinstance(told, AdtError) and own in told.texts
            has_failed = isinstance(told, AdtError) and told.is_passing
            facts.expires = monotonic() + _ASK_AGAIN if has_failed else math.inf


async def _ask(executor: "Executor", op: Operation[T], *, is_repeat: bool = False) -> T | AdtError:
    """Run a read for the gate, or give the error with which SAP does not tell. An outage is raised.

    A dump or an odd reply can be either, so it must come twice to count as SAP's answer.
    """
    try:
        return await executor.look_up(op)
    except (SapError, UnexpectedReply) as error:
        status = error.status if isinstance(error, SapError) else 200
        is_cut_off = status == 500 and error.may_be_running and not isinstance(error, ShortDump)
        is_outage = error.is_passing and status not in {200, 500}
        if is_cut_off or is_outage or isinstance(error, LogonFailed):
            raise
        if is_repeat or not error.is_passing:
            return error
    return await _ask(executor, op, is_repeat=True)
