"""How long workflows tell their caller what they are doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("progress", default=None)


@contextmanager
def on_progress(listener: Callable[[str], None]) -> Iterator[None]:
    """Report the steps of the SDK calls in this block.

    Args:
        listener: Called with each step, as one line of text.

    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(step: str) -> None:
    if listener := _listener.get():
        listener(step)
