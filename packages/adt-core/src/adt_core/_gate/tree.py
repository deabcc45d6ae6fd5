"""Listing nodes of the repository tree, in whichever form the system answers."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from adt_core.errors import AdtError, SapError
from adt_core.objects.refs import ObjectRef
from adt_core.ops import tree
from adt_core.ops.search import Hit

if TYPE_CHECKING:
    from adt_core._gate.executor import Executor

_FORM_REFUSED = {400, 406, 415}


async def list_nodes(
    executor: "Executor", parents: Iterable[ObjectRef]
) -> dict[ObjectRef, list[Hit] | AdtError]:
    """The rows under each parent, sorted. One batch, unless SAP answers folder by folder."""
    found: dict[ObjectRef, list[Hit]] = {parent: [] for parent in parents}
    failed: dict[ObjectRef, AdtError] = {}
    asking: dict[ObjectRef, Sequence[str]] = dict.fromkeys(found, ())
    while asking:
        ops = {parent: tree.node_structure(parent, keys) for parent, keys in asking.items()}
        asked, asking = asking, {}
        for parent, nodes in (await executor.run_each(ops)).items():
            keys = asked[parent]
            if isinstance(nodes, SapError) and nodes.status in _FORM_REFUSED and not keys:
                asking[parent] = (tree.ROOT_KEY,)
            elif isinstance(nodes, AdtError):
                failed[parent] = nodes
            else:
                found[parent] += nodes.rows
                if nodes.closed and keys in {(), (tree.ROOT_KEY,)}:
                    asking[parent] = nodes.closed
    return {parent: failed.get(parent) or _in_order(rows) for parent, rows in found.items()}


def _in_order(rows: list[Hit]) -> list[Hit]:
    unique = {(row.type, row.name): row for row in rows}
    return [unique[key] for key in sorted(unique)]
