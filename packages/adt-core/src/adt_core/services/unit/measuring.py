"""Fetching the coverage of a run."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from adt_core.errors import AdtError, UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.ops import coverage
from adt_core.ops.coverage import CoverageNode
from adt_core.progress import report
from adt_core.runtime.tasks import gather
from adt_core.services.base import Link
from adt_core.services.unit.model import Coverage

_NO_LINES = "Coverage is by procedure, not by line"


async def measured(
    link: Link, uri: str, programs: Iterable[ObjectRef], *, lines: bool
) -> tuple[Coverage | None, list[str]]:
    """The coverage, and notes on what is missing of it. No failure here loses the test results."""
    report("Reading the coverage")
    try:
        if not uri:
            raise UnexpectedReply("SAP's result names no measurement.")
        tree = await link.executor.run(coverage.measurement(uri, (ref.uri for ref in programs)))
        found = Coverage(await _completed(link, tree.nodes, frozenset()))
    except AdtError as error:
        return None, [f"Coverage was NOT MEASURED: {error.message}"]
    if not (lines and found.statements.total):
        return found, []
    links = [node.statements_uri for top in found.nodes for node in top.walk()]
    try:
        op = coverage.statements(tree.statements_uri, filter(None, links))
        hits = await link.executor.run(op)
    except AdtError as error:
        return found, [f"{_NO_LINES}: {error.message}"]
    notes = [] if hits else [f"{_NO_LINES}: SAP listed no statements."]
    return evolve(found, lines=tuple(hits)), notes


async def _completed(
    link: Link, nodes: Sequence[CoverageNode], followed: frozenset[str]
) -> tuple[CoverageNode, ...]:
    async def complete(node: CoverageNode) -> CoverageNode:
        below = node.children
        if node.next_uri and not below and node.next_uri not in followed:
            below = (await link.executor.run(coverage.children(node.next_uri))).nodes
        if not below:
            return node
        return evolve(node, children=await _completed(link, below, followed | {node.next_uri}))

    return tuple(await gather(map(complete, nodes)))
