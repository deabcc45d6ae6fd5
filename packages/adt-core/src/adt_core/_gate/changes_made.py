"""Telling a caller whose call failed whether it had changed anything on SAP."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from adt_core.errors import AdtError

if TYPE_CHECKING:
    from adt_core.wire.operation import Operation

_made: ContextVar[list[str] | None] = ContextVar("changes_made", default=None)


@contextmanager
def changes_made() -> Iterator[list[str]]:
    """Collect the changes in this block that SAP ran, or may have run. Locks do not count.

    Yields:
        A list, to which the path of each such request is added.

    """
    made: list[str] = []
    token = _made.set(made)
    try:
        yield made
    finally:
        _made.reset(token)


def note_change(op: "Operation[Any]", error: AdtError | None) -> None:
    is_lock = op.cleanup or dict(op.request.query).get("_action") == "LOCK"
    if (made := _made.get()) is not None and not is_lock and (not error or error.leaves_doubt):
        made.append(op.request.path)
