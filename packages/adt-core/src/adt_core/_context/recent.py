"""Answers that are reused for a short while, because agents repeat their questions.

SAP does not confirm these, so nothing that leads to a change may rely on them.
"""

from collections.abc import Awaitable, Callable, Hashable
from time import monotonic
from typing import Any, TypeVar, cast

from attrs import define, field
from cachetools import LRUCache

from adt_core._context.base import ServiceContext

T = TypeVar("T")

_ANSWERS = 64


@define
class _Answers:
    revision: int = 0
    kept: LRUCache[Hashable, tuple[float, Any]] = field(factory=lambda: LRUCache(_ANSWERS))


async def recent(
    ctx: ServiceContext, key: Hashable, ask: Callable[[], Awaitable[T]], *, fresh: bool = False
) -> tuple[T, float | None]:
    """Return a cached answer, or else await `ask`. Also return its age in seconds, if cached.

    The caller must pass that age on. `key` names the question with all its arguments. The answer is
    shared, so it must be immutable.
    """
    answers = ctx.memory.state(_Answers)
    revision, asked = ctx.executor.revision, monotonic()
    if answers.revision != revision:
        answers.revision = revision
        answers.kept.clear()
    known = answers.kept.pop(key, None)
    if known and not fresh and asked - known[0] < ctx.config.cache_ttl:
        answers.kept[key] = known
        return cast("T", known[1]), asked - known[0]
    answer = await ask()
    if ctx.config.cache and ctx.config.cache_ttl > 0 and ctx.executor.revision == revision:
        answers.kept[key] = (asked, answer)
    return answer, None
