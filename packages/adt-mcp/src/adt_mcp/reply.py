"""What an action answers."""

import json
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Self

from attrs import evolve, frozen

from adt_core import AdtError, Proposal

if TYPE_CHECKING:
    from adt_core import RevocableReads


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def from_json(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or array that a text spells, if it is one."""
    try:
        return json.loads(text) if text.lstrip()[:1] in {"{", "["} else None
    except (ValueError, RecursionError):
        return None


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
    rest: str = ""
    """What was cut from `text` to keep it short. It follows on a page of its own."""
    proposal: Proposal | None = None
    """The change that needs a person's review before the call can go on."""
    reads: "RevocableReads | None" = None
    """The reads behind `text`. They do not count as seen until it is `delivered`."""
    error: AdtError | None = None
    """What the action raised, if it did not come to a result."""
    members: dict[str, Any] | None = None
    """The JSON object that `text` spells, if it is ours to add `notes` to."""
    as_json: "Reply | None" = None
    """The same answer as JSON, of an action with the parameter `format`. See `Shaped`."""

    def delivered(self) -> None:
        """Note that the caller has been given all of `text`."""
        if self.reads:
            self.reads.confirm()

    def noting(self, *notes: str) -> Self:
        """With notes that leave the text what it is: in an object's `notes`, or as the remark."""
        if not (notes := tuple(filter(None, notes))):
            return self
        if self.members is None:
            lines = [self.remark, *(f"[{note}]" for note in notes)]
            return evolve(self, remark="\n".join(filter(None, lines)))
        members = self.members | {"notes": [*self.members.get("notes", ()), *notes]}
        return evolve(self, text=to_json(members), members=members)

    def or_json(self, value: object, *notes: str) -> Self:
        """With a second form: `value` and its notes, for the callers that get JSON."""
        return evolve(self, as_json=Reply.json(value, *notes, ok=self.ok, data=self.data))

    @classmethod
    def json(cls, value: Any, *notes: str, ok: bool = True, data: object = None) -> Self:
        """A reply that is JSON to its end. Beside an array, note only what was left out."""
        if not (ok or value) and any(notes):  # The reason is all that there is to say.
            return cls("\n".join(filter(None, notes)), value if data is None else data, ok)
        members = value if isinstance(value, dict) else None
        reply = cls(to_json(value), value if data is None else data, ok, members=members)
        return reply.noting(*notes)
