"""Refusing the methods of a service that stand for a denied action."""

import copy
import inspect
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

from adt_core.errors import Refused
from adt_core.runtime.executor import Executor

S = TypeVar("S")


def without_denied(service: S, name: str, executor: Executor) -> S:
    """The service as its caller gets it. Its methods still use each other as steps."""
    denied = executor.policy.denied_calls(name)
    if not denied:
        return service
    front = copy.copy(service)
    for method, _ in inspect.getmembers(type(service), inspect.iscoroutinefunction):
        refusal = denied.get(method)
        setattr(
            front, method, _refusing(refusal, executor) if refusal else getattr(service, method)
        )
    return front


def _refusing(refusal: Refused, executor: Executor) -> Callable[..., Awaitable[NoReturn]]:
    async def refuse(*_args: object, **_options: object) -> NoReturn:
        with executor.auditing_refusals():
            raise Refused(refusal.message, hint=refusal.hint)

    return refuse
