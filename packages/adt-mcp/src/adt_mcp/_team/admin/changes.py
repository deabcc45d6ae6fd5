"""The pages of all callers' journalled changes, and undoing them."""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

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
from adt_core.errors import InvalidInput
from adt_core.services.changes import PastChange
from adt_mcp import render
from adt_mcp._team.admin.visit import Visit, link

_PAGE = 50
_MOST = 5000


@frozen
class _Row:
    system: str
    caller: str | None
    change: PastChange
    added: int
    removed: int


async def overview(visit: Visit) -> Response:
    hub, callers = visit.hub, await visit.admin.callers()
    asked = {key: visit.param(key) for key in ("system", "caller", "name")}
    number = visit.param("page")
    page = min(max(int(number[:4]), 1), _MOST // _PAGE - 1) if number.isdecimal() else 1
    # Two names for the same system and user share a journal. The one that can undo is shown.
    systems = sorted(hub.config.systems.values(), key=lambda s: not s.policy.allows(Effect.WRITE))
    found: dict[str, tuple[str, str | None, PastChange]] = {}
    problem = None
    for caller in [None, *callers]:
        for system in (system.name for system in systems):
            if asked["system"] in {"", system} and asked["caller"] in {"", caller}:
                changes = hub.app(caller).client(system).changes
                try:
                    listed = await changes.history(*_object(asked["name"]), limit=page * _PAGE + 1)
                except InvalidInput as error:
                    listed, problem = [], str(error)
                for change in listed:
                    found.setdefault(change.entry.id, (system, caller, change))
    shown = [found[key] for key in sorted(found, reverse=True)[(page - 1) * _PAGE : page * _PAGE]]
    return visit.page(
        "changes",
        rows=await asyncio.to_thread(lambda: [_row(*each) for each in shown]),
        asked=asked,
        page=page,
        has_older=len(found) > page * _PAGE,
        systems=list(hub.config.systems),
        callers=callers,
        problem=problem,
    )


def _object(asked: str) -> tuple[str | None, str]:
    """The type and the name in `ZCL_ORDER` or, as the list shows it, `CLAS ZCL_ORDER`."""
    kind, _, name = " ".join(asked.split()).rpartition(" ")
    return kind or None, name


def _row(system: str, caller: str | None, change: PastChange) -> _Row:
    counts = [part.line_counts for part in change.parts]
    return _Row(system, caller, change, sum(c[0] for c in counts), sum(c[1] for c in counts))


async def details(visit: Visit) -> Response:
    return await _page(visit, await _owner(visit))


async def undo(visit: Visit) -> Response:
    """Undo a change in two posts: the first shows the plan, the second confirms exactly that."""
    owner = await _owner(visit)
    preview = problem = None
    try:
        if "activate_undo" in visit.form:
            report = await visit.admin.run_shielded(_activate(visit, owner))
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
    chosen = visit.param("id")
    transport, activate = visit.form.get("transport", "").strip() or None, "activate" in visit.form
    async with _acting_for(visit, owner) as sap:
        plan = await sap.changes.undo(chosen, transport=transport, dry_run=True)
        if visit.form.get("confirmed") != _plan_hash(plan):
            return plan, None
        return plan, await sap.changes.undo(chosen, transport=transport, activate=activate)


async def _activate(visit: Visit, owner: Client) -> ActivationReport:
    async with _acting_for(visit, owner) as sap:
        refs = await _drafts_of_undo(
            sap, await sap.changes.history(id=visit.param("id"), limit=_MOST)
        )
        if not refs:
            raise InvalidInput("Nothing was activated: the undo is active, or no longer the draft.")
        return await sap.objects.activate(*refs)


async def _drafts_of_undo(sap: Client, changes: Sequence[PastChange]) -> list[ObjectRef]:
    """The objects whose draft is an undo, without a later change that would go live with it."""
    undos = {c.entry.ref: (c.undo or c.entry).id for c in changes if c.awaits_activation}
    return [
        ref
        for ref, undo_id in undos.items()
        if (await sap.changes.history(ref.type, ref.name, limit=1))[0].entry.id == undo_id
    ]


def _activates_by_default(preview: BatchResult) -> bool:
    """Whether "activate" is preset: the undone code is active, and no table could lose data."""
    kept = [result for result in preview.results if result.kind != "delete"]
    return all((r.kind == "create" or r.is_active) and not r.ref.type.shapes_tables for r in kept)


async def _confirmed_on_the_page(proposal: Proposal) -> Decision:
    """Accept what the page has shown. A colleague's draft that would be activated is declined."""
    unseen = [i.number for i in proposal.items if i.kind == "activate" and i.destructive]
    return Decision(
        [item.number for item in proposal.items if item.number not in unseen],
        dict.fromkeys(unseen, "It would put a draft in force that this page has not shown."),
    )


def _report(result: BatchResult) -> str:
    """The result of an undo as a model would read it, without hashes and tool calls."""
    lines = render.batch(result).text.split("\n")
    return "\n".join(line for line in lines if not re.search(r", hash \w+$|SAPWrite action=", line))


def _plan_hash(preview: BatchResult) -> str:
    facts = [(r.kind, str(r.ref), [(p.before, p.after) for p in r.parts]) for r in preview.results]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


async def _owner(visit: Visit) -> Client:
    caller = visit.param("caller") or None
    if caller and caller not in await visit.admin.callers():
        raise HTTPException(404, f"There is no caller {caller}.")
    return visit.hub.app(caller).client(visit.param("system"))


def _own_link(visit: Visit) -> str:
    where = {key: visit.param(key) for key in ("system", "caller")}
    return link("changes", visit.param("id"), **where)


async def _page(
    visit: Visit, owner: Client, preview: BatchResult | None = None, problem: str | None = None
) -> Response:
    chosen = visit.param("id").strip()
    if not (changes := chosen and await owner.changes.history(id=chosen, limit=_MOST)):
        raise HTTPException(404, f"The journal of {owner.config.name} has no change {chosen}.")
    batch = changes[0].entry.batch
    others = await owner.changes.history(id=batch, limit=2) if batch and batch != chosen else []
    return visit.page(
        "change",
        409 if problem else 200,
        changes=changes,
        batch=batch if len(others) > 1 else None,
        system=owner.config.name,
        caller=visit.param("caller"),
        may_write=owner.config.policy.allows(Effect.WRITE),
        here=_own_link(visit),
        preview=preview,
        seal=preview and _plan_hash(preview),
        activates=preview and _activates_by_default(preview),
        drafts=await _drafts_of_undo(owner, changes),
        problem=problem,
        transport=visit.form.get("transport", ""),
    )
