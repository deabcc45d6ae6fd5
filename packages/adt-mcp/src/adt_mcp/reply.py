"""What an action answers."""

import json
from collections.abc import Callable, Hashable
from typing import Any, Self

from attrs import frozen

from adt_core import Proposal


@frozen
class Reply:
    """The result of an action. `text` is for the model; `adt-mcp call --json` prints `data`."""

    text: str
    data: object = None
    ok: bool = True
    whole_of: Hashable = None
    """Identifies the source, if `text` is a complete one.

    It can be replaced only after all pages were read.
    """
    remark: str = ""
    """A note about the call itself. It is sent separately, so that `text` stays source or JSON."""
    proposal: Proposal | None = None
    """The change that needs a person's review before the call can go on."""
    delivered: Callable[[], None] = lambda: None
    """Called once the caller has been given all of `text`."""

    @classmethod
    def json(cls, data: Any, *, ok: bool = True) -> Self:
        return cls(json.dumps(data, ensure_ascii=False, separators=(",", ":")), data, ok)
