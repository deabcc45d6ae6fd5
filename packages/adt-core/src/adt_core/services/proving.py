"""Proving a change by reading it back, as SAP can answer 200 and do nothing."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from adt_core.errors import AdtError, OutcomeUnknown
from adt_core.services.base import Link
from adt_core.wire.operation import Operation

T = TypeVar("T")


async def prove(
    link: Link,
    op: Operation[Any],
    find: Callable[[], Awaitable[T | None]],
    what: str,
    failure: Callable[[str], AdtError],
) -> T:
    """What `find` gives after `op` was accepted. Nothing is a `failure`, in the audit log too."""
    try:
        found = await find()
    except AdtError as error:
        raise OutcomeUnknown(
            f"SAP accepted the call, but '{what}' is not confirmed: {error.message}",
            hint="It was not sent again. Look at the state before you repeat it.",
        ) from error
    if not found:
        link.executor.record_read_back(op, landed=False)
        raise failure(
            "SAP reported no error, but the change was not made:"
            f" reading back does not show '{what}'."
        )
    return found
