"""Where flags, variables and the file disagree about a restriction, the stricter one holds."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from adt_core.config.model import REVIEWS, SystemConfig
from adt_core.errors import ConfigError
from adt_core.policy import Policy, common_masks, names_in

_POLICY = attrs.fields_dict(Policy)


def _all_names(first: Iterable[str], second: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names_in([*first, *second])))


def _more_review(*modes: str) -> str:
    given = [mode.strip().lower() for mode in modes]
    if not set(given) <= set(REVIEWS):
        raise ConfigError("review (SAP_REVIEW) must be destructive, always or never.")
    return max(given, key=REVIEWS.index)


STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    **{key: operator.and_ for key in _POLICY if key.startswith("allow_")},
    **dict.fromkeys(("insecure", "batch"), operator.and_),
    **dict.fromkeys(("read_only", "check_before_write", "lint_before_write"), operator.or_),
    **dict.fromkeys(("deny_actions", "blocked_tables"), _all_names),
    **dict.fromkeys(("allowed_packages", "allowed_transports", "unblocked_tables"), common_masks),
    "review": _more_review,
    "max_concurrent": min,
}
"""For each setting that can restrict: the stricter of two values."""


def limited(system: SystemConfig, limits: Mapping[str, Any]) -> SystemConfig:
    """`system` with each of these settings, where that is stricter than its own."""
    values = {key: STRICTER[key](_value(system, key), limit) for key, limit in limits.items()}
    policy = attrs.evolve(system.policy, **{k: values.pop(k) for k in limits if k in _POLICY})
    return attrs.evolve(system, policy=policy, **values)


def permits_more(key: str, value: Any, systems: Iterable[SystemConfig]) -> bool:
    """Whether `value` asks for more than any of the systems has."""
    if STRICTER[key] is _all_names:
        return False
    alone = STRICTER[key](value, value)
    found = (STRICTER[key](value, _value(system, key)) for system in systems)
    return all(set(x) != set(alone) if isinstance(x, tuple) else x != alone for x in found)


def common_folders(first: Sequence[Path], second: Sequence[Path]) -> tuple[Path, ...]:
    """The folders of each list that lie within one of the other."""
    within = (
        folder
        for own, other in ((first, second), (second, first))
        for folder in own
        if any(folder.resolve().is_relative_to(root.resolve()) for root in other)
    )
    return tuple(dict.fromkeys(within))


def _value(system: SystemConfig, key: str) -> Any:
    return getattr(system.policy if key in _POLICY else system, key)
