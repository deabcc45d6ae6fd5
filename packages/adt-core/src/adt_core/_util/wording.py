"""Phrases that messages share."""

from collections.abc import Iterable

_NAMED = 10


def listed(names: Iterable[str]) -> str:
    """The names in alphabetical order, each once. Beyond ten, the rest are counted."""
    ordered = sorted(set(names))
    more = f" and {len(ordered) - _NAMED} more" if len(ordered) > _NAMED else ""
    return ", ".join(ordered[:_NAMED]) + more
