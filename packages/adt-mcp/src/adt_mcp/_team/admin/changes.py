"""The pages of all callers' journalled changes, and undoing them."""

import asyncio
import hashlib
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from attrs import frozen
from starlette.exceptions import HTTPException
from starlette.responses import Response
from structlog.contextvars import bound_contextvars

from adt_core import (
    ActivationReport,
    AdtError,
    BatchResult,
    Client,
    Decision,
    Effect,
    ObjectRef,
    Proposal,
    connect,
)
from adt_core.errors import Declined, InvalidInput
from adt_core.services.changes import Changes, JournalEntry, PastChange, combined
from adt_mcp import render
from adt_mcp._team.admin.visit import Visit, link

_PAGE = 50
_MOST = 5000


@frozen
class _Row:
    system: str
    caller: str | None
    changes: list[PastChange]
    """One change, or those of a set, newest first."""
    net: list[PastChange]
    added: int
    removed: int
    is_unfinished: bool

    @property
    def link(self) -> str:
        entry, where = self.changes[0].entry, {"system": self.system, "caller": self.caller}
        if len(self.changes) == 1:
            return link("changes", entry.id, **where)
        return _set_link(entry, **where)


def _set_link(entry: JournalEntry, **where: str | None) -> str:
    """The page of the set or batch that an entry is in."""
    if entry.change_set:
        return link("changes", "set", set=entry.change_set, **where)
    return link("changes", entry.batch or entry.id, **where)


async def overview(visit: Visit) -> Response:
    hub, callers = visit.hub, await visit.admin.callers()
    asked = {key: visit.param(key) for key in ("system", "caller", "name")}
    number = visit.param("page")
    page = min(max(int(number[:4]), 1), _MOST // _PAGE - 1) if number.isdecimal() else 1
    # Two names for the same system and user share a journal. The one that can undo is shown.
    systems = sorted(hub.config.systems.values(), key=lambda s: not s.policy.allows(Effect.WRITE))
    found: dict[str, tuple[str, str | None, list[PastChange]]] = {}
    unfinished: set[str | None] = set()
    problem = None
    for caller in [None, *callers]:
        for system in (system.name for system in systems):
            if asked["system"] in {"", system} and asked["caller"] in {"", caller}:
                changes = hub.app(caller).client(system).changes
                try:
                    listed = await _groups(changes, asked["name"], page * _PAGE + 1)
                except InvalidInput as error:
                    listed, problem = [], str(error)
                for group in listed:
                    found.setdefault(group[0].entry.id, (system, caller, group))
                unfinished |= {x for plan in await changes.unfinished() for x in plan.batches}
    shown = [found[key] for key in sorted(found, reverse=True)[(page - 1) * _PAGE : page * _PAGE]]
    return visit.page(
        "changes",
        rows=await asyncio.to_thread(lambda: [_row(*each, unfinished) for each in shown]),
        asked=asked,
        page=page,
        has_older=len(found) > page * _PAGE,
        systems=list(hub.config.systems),
        callers=callers,
        problem=problem,
    )


async def _groups(changes: Changes, name: str, count: int) -> list[list[PastChange]]:
    """At least `count` entries of the list, if there are so many. A set or batch is one."""
    listed = await changes.history(*_object(name), limit=count)
    if name:
        return [[change] for change in listed]
    if len(listed) == count and any(c.entry.change_set or c.entry.batch for c in listed):
        listed = await changes.history(limit=_MOST)
    groups = defaultdict(list)
    for change in listed:
        groups[change.entry.change_set or change.entry.batch or change.entry.id].append(change)
    return list(groups.values())


def _object(asked: str) -> tuple[str | None, str]:
    """The type and the name in `ZCL_ORDER` or, as the list shows it, `CLAS ZCL_ORDER`."""
    kind, _, name = " ".join(asked.split()).rpartition(" ")
    return kind or None, name


def _row(
    system: str, caller: str | None, changes: list[PastChange], unfinished: set[str | None]
) -> _Row:
    net = combined(changes)
    counts = [part.line_counts for change in net for part in change.parts]
    added, removed = (sum(count[side] for count in counts) for side in (0, 1))
    is_unfinished = any(change.entry.batch in unfinished for change in changes)
    return _Row(system, caller, changes, net, added, removed, is_unfinished)


async def details(visit: Visit) -> Response:
    return await _page(visit, await _owner(visit))


async def undo(visit: Visit) -> Response:
    """Undo a change in two posts: the first shows the plan, the second confirms exactly that."""
    owner = await _owner(visit)
    preview = problem = None
    try:
        if "activate_undo" in visit.form:
            report = await visit.admin.run_shielded(_activate(visit, owner))
            if isinstance(report, Proposal):
                return await _page(visit, owner, costly=report)
            text = "\n".join(render.activation_lines(report))
            return visit.redirect(_own_link(visit), text, "good" if report.ok else "bad")
        preview, result = await visit.admin.run_shielded(_undo(visit, owner))
        if result:
            return visit.redirect(_own_link(visit), _report(result), "good" if result.ok else "bad")
        if visit.form.get("confirmed"):
            problem = "Nothing was undone: the object has changed on SAP. This is the new plan."
    except AdtError as error:
        problem = str(error)
    return await _page(visit, owner, preview, problem)


@asynccontextmanager
async def _acting_for(visit: Visit, owner: Client) -> AsyncIterator[Client]:
    hub, caller = visit.hub, visit.param("caller") or None
    own = connect(owner.config, storage=hub.config.storage, pool=hub.pool, caller=caller)
    with bound_contextvars(tool="admin.undo"):
        async with own as sap:
            yield sap.on_behalf().reviewed_by(_confirmed_on_the_page)


async def _undo(visit: Visit, owner: Client) -> tuple[BatchResult, BatchResult | None]:
    """The plan and, if that is the one that the person confirmed, the result."""
    chosen = _chosen(visit)
    transport, activate = visit.form.get("transport", "").strip() or None, "activate" in visit.form
    async with _acting_for(visit, owner) as sap:
        plan = await sap.changes.undo(**chosen, transport=transport, dry_run=True)
        if visit.form.get("confirmed") != _plan_hash(plan):
            return plan, None
        return plan, await sap.changes.undo(**chosen, transport=transport, activate=activate)


async def _activate(visit: Visit, owner: Client) -> ActivationReport | Proposal:
    """The result or, if it costs table data and that is not confirmed yet, what to confirm."""
    unconfirmed: list[Proposal] = []

    async def reviewer(proposal: Proposal) -> Decision:
        is_costly = any(item.loses_data for item in proposal.items)
        if is_costly and visit.form.get("confirmed") != proposal.token:
            unconfirmed.append(proposal)
            return Decision()
        return await _confirmed_on_the_page(proposal)

    async with _acting_for(visit, owner) as sap:
        refs = await _drafts_of_undo(sap, await sap.changes.history(**_chosen(visit), limit=_MOST))
        if not refs:
            raise InvalidInput("Nothing was activated: the undo is active, or no longer the draft.")
        try:
            return await sap.reviewed_by(reviewer).objects.activate(*refs)
        except Declined:
            if not unconfirmed:
                raise
            return unconfirmed[0]


async def _drafts_of_undo(sap: Client, changes: Sequence[PastChange]) -> list[ObjectRef]:
    """The objects whose draft is an undo, without a later change that would go live with it."""
    undos = {c.entry.ref: (c.undo or c.entry).id for c in changes if c.awaits_activation}
    return [
        ref
        for ref, undo_id in undos.items()
        if (await sap.changes.history(ref.type, ref.name, limit=1))[0].entry.id == undo_id
    ]


def _activates_by_default(preview: BatchResult, changes: Sequence[PastChange]) -> bool:
    """Whether "activate" is preset: the undone code is active, and no table could lose data."""
    kept = [result for result in preview.results if result.kind != "delete"]
    drafts = {change.entry.ref for change in changes if change.deleted_only_a_draft}
    return all(
        (r.ref not in drafts if r.kind == "create" else r.is_active) and not r.loses_data
        for r in kept
    )


async def _confirmed_on_the_page(proposal: Proposal) -> Decision:
    """Accept what the page has shown. A colleague's draft that would be activated is declined."""
    risky = (item for item in proposal.items if item.kind == "activate" and item.destructive)
    unseen = [item.number for item in risky if not item.loses_data]
    return Decision(
        [item.number for item in proposal.items if item.number not in unseen],
        dict.fromkeys(unseen, "It would put a draft in force that this page has not shown."),
    )


def _report(result: BatchResult) -> str:
    """The result of an undo as a model would read it, without hashes and tool calls."""
    lines = render.batch(result).text.split("\n")
    return "\n".join(line for line in lines if not re.search(r", hash \w+$|SAPWrite action=", line))


def _plan_hash(preview: BatchResult) -> str:
    """A digest of what the plan shows. Its notes forecast any loss of table data."""
    facts = [
        (r.kind, str(r.ref), r.notes, [(p.before, p.after) for p in r.parts])
        for r in preview.results
    ]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


async def _owner(visit: Visit) -> Client:
    caller = visit.param("caller") or None
    if caller and caller not in await visit.admin.callers():
        raise HTTPException(404, f"There is no caller {caller}.")
    return visit.hub.app(caller).client(visit.param("system"))


def _chosen(visit: Visit) -> dict[str, Any]:
    """The change, batch or named set that the page is about, as arguments."""
    name = visit.param("set").strip()
    return {"change_set": name} if name else {"id": visit.param("id").strip()}


def _own_link(visit: Visit) -> str:
    where = {key: visit.param(key) for key in ("system", "caller", "set")}
    return link("changes", visit.param("id"), **where)


async def _page(
    visit: Visit,
    owner: Client,
    preview: BatchResult | None = None,
    problem: str | None = None,
    *,
    costly: Proposal | None = None,
) -> Response:
    [chosen], changes = _chosen(visit).values(), []
    with suppress(InvalidInput):
        changes = await owner.changes.history(**_chosen(visit), limit=_MOST) if chosen else []
    if not changes:
        raise HTTPException(404, f"The journal of {owner.config.name} has no change {chosen}.")
    first, batches = changes[0].entry, {change.entry.batch for change in changes}
    whole = first.change_set or first.batch
    is_part = whole and not visit.param("set")
    others = (
        await owner.changes.history(change_set=whole, limit=len(changes) + 1) if is_part else []
    )
    where = {"system": owner.config.name, "caller": visit.param("caller")}
    return visit.page(
        "change",
        409 if problem else 200,
        changes=changes,
        net=await asyncio.to_thread(combined, changes),
        set_name=visit.param("set") and first.change_set,
        whole=_set_link(first, **where) if len(others) > len(changes) else None,
        unfinished=[plan for plan in await owner.changes.unfinished() if plan.batches & batches],
        **where,
        may_write=owner.config.policy.allows(Effect.WRITE),
        here=_own_link(visit),
        preview=preview,
        seal=preview and _plan_hash(preview),
        activates=preview and _activates_by_default(preview, changes),
        drafts=await _drafts_of_undo(owner, changes),
        costly=costly,
        problem=problem,
        transport=visit.form.get("transport", ""),
    )
