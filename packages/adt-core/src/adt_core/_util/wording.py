"""Phrases that messages share."""

from collections.abc import Iterable, Sequence


def listing(names: Sequence[str], most: int = 100) -> str:
    """The names for a message, in their order. Those beyond `most` are only counted."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def listed(names: Iterable[str]) -> str:
    """A short `listing`: in alphabetical order, each once, and ten at most."""
    return listing(sorted(set(names)), 10)
