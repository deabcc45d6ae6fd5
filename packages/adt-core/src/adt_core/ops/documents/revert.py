"""Taking one change out of a document, field by field."""

import json
from typing import Any

_CONFLICT = object()
_KEYS = ("number", "name")
"""A list whose entries have one of these is sorted by it, and reverted entry by entry."""


def revert(before: str, after: str, now: str) -> str | None:
    """`now` without the change from `before` to `after`. None if a value was changed again."""
    reverted = _revert(*map(json.loads, (before, after, now)))
    return None if reverted is _CONFLICT else json.dumps(reverted, indent=2, ensure_ascii=False)


def _revert(before: Any, after: Any, now: Any) -> Any:
    if before in (after, now):
        return now
    if now == after:
        return before
    values = (before, after, now)
    if all(isinstance(value, dict) for value in values):
        merged = {key: _revert(*(v.get(key) for v in values)) for key in {**now, **before}}
        kept = {key: value for key, value in merged.items() if value is not None}
        return _CONFLICT if _CONFLICT in kept.values() else kept
    for key in _KEYS:
        if all(isinstance(v, list) and all(_has(key, item) for item in v) for v in values):
            found = _revert(*({item[key]: item for item in value} for value in values))
            return found if found is _CONFLICT else [found[each] for each in sorted(found)]
    return _CONFLICT


def _has(key: str, item: object) -> bool:
    return isinstance(item, dict) and key in item
