"""The usage index, as SAPContext and SAPManage show it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from adt_mcp.render import filled, first

if TYPE_CHECKING:
    from adt_core.services.context import IndexState

_LISTED = 30


def abridged(names: Sequence[str]) -> list[str]:
    return first(names, _LISTED, "and {} more")


def index_summary(state: "IndexState") -> dict[str, object]:
    return {
        "ageSeconds": round(state.age),
        "packages": abridged(state.packages),
        **filled(unreadable=abridged(state.unreadable)),
    }
