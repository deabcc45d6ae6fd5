"""What an action answers."""

import json
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Self

from attrs import frozen

from adt_core import AdtError, Proposal

if TYPE_CHECKING:
    from adt_core import RevocableReads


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
    reads: "RevocableReads | None" = None
    """The reads behind `text`. They do not count as seen until it is `delivered`."""
    error: AdtError | None = None
    """What the action raised, if it did not come to a result."""

    def delivered(self) -> None:
        """Note that the caller has been given all of `text`."""
        if self.reads:
            self.reads.confirm()

    @classmethod
    def json(cls, data: Any, *, ok: bool = True) -> Self:
        return cls(json.dumps(data, ensure_ascii=False, separators=(",", ":")), data, ok)
