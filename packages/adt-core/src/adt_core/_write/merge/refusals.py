"""Remembering refused edits, so that a stale text is still known as such when it is sent again."""

from collections.abc import Sequence
from functools import cached_property

from attrs import evolve

from adt_core._context.baseline_store import SeenText
from adt_core._context.baselines import Baseline, Baselines
from adt_core.objects.refs import ObjectRef


class Refusals:
    """The caller's refused edits of one part. `history` is what it has seen of that part."""

    def __init__(
        self, baselines: Baselines, ref: ObjectRef, part: str, history: Sequence[Baseline]
    ) -> None:
        self._baselines, self._ref, self._part, self._history = baselines, ref, part, history
        # Refused texts were never on SAP. A name of their own keeps them out of the history.
        self._name = f"{part} refused"

    def sent_from(self, origin: str | None) -> list[str]:
        """The refused texts that were made from the version with the hash `origin`."""
        return [each.text for each in self._sent if each.record.origin == origin]

    def add(self, sent: str, shown: SeenText, current: str) -> None:
        """The text `sent` was refused. The refusal has `shown` the caller SAP's `current` text."""
        if sent not in self.sent_from(shown.origin):
            refused = SeenText(sent, how="refusal", origin=shown.origin)
            self._baselines.set(self._ref, self._name, refused, current)
        elif not self._was_read_again(shown.origin):
            shown = evolve(shown, origin=None)  # The same reader, who must not be counted twice.
        self._baselines.set(self._ref, self._part, shown, current)

    @cached_property
    def _sent(self) -> list[Baseline]:
        return self._baselines.all(self._ref, self._name)

    def _was_read_again(self, origin: str | None) -> bool:
        """The version was read after the last refusal of an edit that was made from it."""
        for record in (each.record for each in reversed(self._history)):
            if record.how == "refusal" and record.origin == origin:
                return False
            if record.how == "read" and record.hash == origin:
                break
        return True
