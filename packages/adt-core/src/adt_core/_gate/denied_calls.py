"""Refusing the methods of a service that stand for a denied action."""

import copy
import inspect
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

from adt_core._gate.executor import Executor
from adt_core.errors import Refused
from adt_core.objects.naming import bind

S = TypeVar("S")


def without_denied(service: S, name: str, executor: Executor) -> S:
    """A copy of the service whose denied methods raise `Refused`.

    The other methods stay bound to the original, so they can still use a denied one as a step.
    """
    denied = executor.policy.denied_calls(name)
    if not denied:
        return service
    guarded = copy.copy(service)
    for key, _ in inspect.getmembers(type(service), inspect.iscoroutinefunction):
        method = getattr(service, key)
        setattr(guarded, key, _refusing(method, denied[key], executor) if key in denied else method)
    return guarded


def _refusing(
    method: Callable[..., object], refusal: Refused, executor: Executor
) -> Callable[..., Awaitable[NoReturn]]:
    async def refuse(*args: object, **options: object) -> NoReturn:
        signature = inspect.signature(method)
        given = bind(signature, args, options).arguments
        if "name" in signature.parameters and given.get("name") is None:
            given["name"] = given.get("type")  # A ref or a lone name stands in its place.
        about = [str(given[key]).upper() for key in ("name", "number") if given.get(key)]
        with executor.auditing_refusals(about=about):
            raise Refused(refusal.message, hint=refusal.hint)

    return refuse
