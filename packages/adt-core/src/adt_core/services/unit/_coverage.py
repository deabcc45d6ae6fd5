"""Fetching the coverage of a run."""

from collections.abc import Collection, Sequence

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._util.progress import report
from adt_core._util.tasks import gather
from adt_core.errors import AdtError, UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.ops import coverage
from adt_core.ops.coverage import CoverageNode
from adt_core.services.unit._model import Coverage

_NO_LINES = "Coverage is by procedure, not by line"
_NAMED = 8


async def read_coverage(
    ctx: ServiceContext, uri: str, programs: Collection[ObjectRef], *, lines: bool
) -> tuple[Coverage | None, list[str]]:
    """The coverage, and notes on what is missing of it. No failure here loses the test results."""
    report("Reading the coverage")
    try:
        if not uri:
            raise UnexpectedReply("SAP's result names no measurement.")
        tree = await ctx.executor.run(coverage.measurement(uri, (ref.uri for ref in programs)))
        nodes = await _completed(ctx, tree.nodes, frozenset())
    except AdtError as error:
        return None, [f"Coverage was NOT MEASURED: {error.message}"]
    found = Coverage(nodes, unmeasured=_unmeasured(programs, nodes))
    notes = []
    if found.unmeasured:
        names = ", ".join(map(str, found.unmeasured[:_NAMED]))
        notes.append(
            f"The coverage figures leave out {len(found.unmeasured)} of {len(programs)} programs,"
            f" in which no statement ran: {names}{', ...' if found.unmeasured[_NAMED:] else '.'}"
        )
    if not (lines and found.statements.total):
        return found, notes
    links = [node.statements_uri for top in found.nodes for node in top.walk()]
    try:
        op = coverage.statements(tree.statements_uri, filter(None, links))
        hits = await ctx.executor.run(op)
    except AdtError as error:
        return found, [*notes, f"{_NO_LINES}: {error.message}"]
    notes += [] if hits else [f"{_NO_LINES}: SAP listed no statements."]
    return evolve(found, lines=tuple(hits)), notes


def _unmeasured(
    programs: Collection[ObjectRef], nodes: Sequence[CoverageNode]
) -> tuple[ObjectRef, ...]:
    counted = [node for top in nodes for node in top.walk() if node.statements.total]
    refs = {ref.container or ref for node in counted if (ref := node.location.ref)}
    names = {node.name for node in counted}  # A program's node can point into one of its includes.
    return tuple(ref for ref in programs if ref not in refs and ref.name not in names)


async def _completed(
    ctx: ServiceContext, nodes: Sequence[CoverageNode], followed: frozenset[str]
) -> tuple[CoverageNode, ...]:
    async def complete(node: CoverageNode) -> CoverageNode:
        below = node.children
        if node.next_uri and not below and node.next_uri not in followed:
            below = (await ctx.executor.run(coverage.children(node.next_uri))).nodes
        if not below:
            return node
        return evolve(node, children=await _completed(ctx, below, followed | {node.next_uri}))

    return tuple(await gather(map(complete, nodes)))
