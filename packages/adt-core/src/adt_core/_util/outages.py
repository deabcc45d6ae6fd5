"""Telling a caller whether a result is poor because SAP was away."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from adt_core.errors import NetworkError

_lost: ContextVar[list[str] | None] = ContextVar("outages", default=None)


@contextmanager
def outages() -> Iterator[list[str]]:
    """Collect the requests in this block that SAP did not answer, even on a second try.

    A call that works through many objects reports such a failure in its result, and raises nothing.

    Yields:
        A list, to which the reason is added each time.

    """
    lost: list[str] = []
    token = _lost.set(lost)
    try:
        yield lost
    finally:
        _lost.reset(token)


def note_outage(reason: str) -> None:
    if (lost := _lost.get()) is not None:
        lost.append(reason)


@contextmanager
def noting_outages() -> Iterator[None]:
    try:
        yield
    except NetworkError as error:
        note_outage(error.message)
        raise
