"""What an action answers."""

import json
from collections.abc import Callable, Hashable
from typing import Any, Self

from attrs import frozen

from adt_core import Proposal


@frozen
class Reply:
    """`text` is for the model. `data` is the SDK's result, which `adt-mcp call --json` prints."""

    text: str
    data: object = None
    ok: bool = True
    whole_of: Hashable = None
    """Names the source that `text` is all of, so that a part of it is never written back."""
    remark: str = ""
    """About the call itself. It stands apart, so that `text` stays source or JSON."""
    proposal: Proposal | None = None
    """The call waits for a review, which the caller of the app can get from a person."""
    delivered: Callable[[], None] = lambda: None
    """Called once the caller has been given all of `text`."""

    @classmethod
    def json(cls, data: Any, *, ok: bool = True) -> Self:
        return cls(json.dumps(data, ensure_ascii=False, separators=(",", ":")), data, ok)
