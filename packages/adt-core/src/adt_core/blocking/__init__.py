"""The SDK without `await`, for scripts and notebooks. Start with `connect`."""

import inspect
from typing import Any

from adt_core.blocking._proxy import wrap
from adt_core.client import connect as _connect

__all__ = ["connect", "wrap"]


def connect(*args: Any, **kwargs: Any) -> Any:
    """Like `adt_core.connect`, but each call of this client waits for its result.

    It logs off at the end of a `with` block, on `close`, or else when the interpreter exits.
    """
    return wrap(_connect)(*args, **kwargs)


connect.__signature__ = inspect.signature(_connect)  # type: ignore[attr-defined]
