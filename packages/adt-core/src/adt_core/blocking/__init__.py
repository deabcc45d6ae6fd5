"""The SDK without `await`, for scripts and notebooks. Start with `connect`."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, overload

from adt_core import client as _async
from adt_core.blocking import _loop, _proxy

if TYPE_CHECKING:
    from adt_core.blocking._stub import Client
else:
    Client = _proxy.proxy_class(_async.Client)

__all__ = ["Client", "connect", "wrap"]

P = ParamSpec("P")
R = TypeVar("R")


def _takes_arguments_of(
    original: Callable[P, object],
) -> Callable[[Callable[..., R]], Callable[P, R]]:
    def decorate(function: Callable[..., R]) -> Callable[P, R]:
        function.__signature__ = inspect.signature(original)  # type: ignore[attr-defined]
        return function

    return decorate


@_takes_arguments_of(_async.connect)
def connect(*args: Any, **kwargs: Any) -> Client:
    """Like `adt_core.connect`, and with its arguments, but each call waits for its result.

    Returns:
        A client that logs off at the end of a `with` block, on `close`, or else when the
        interpreter exits.

    Raises:
        ConfigError: The configuration is faulty, or has no such system.

    """
    client: Client = _proxy.blocking_function(_loop.current(), _async.connect)(*args, **kwargs)
    return client


@overload
def wrap(
    target: Callable[Concatenate[_async.Client, _async.Client, P], Awaitable[R]],
) -> Callable[Concatenate[Client, Client, P], R]: ...
@overload
def wrap(
    target: Callable[Concatenate[_async.Client, P], Awaitable[R]],
) -> Callable[Concatenate[Client, P], R]: ...
@overload
def wrap(
    target: Callable[Concatenate[Sequence[_async.Client], P], Awaitable[R]],
) -> Callable[Concatenate[Sequence[Client], P], R]: ...
@overload
def wrap(target: object) -> Any: ...
def wrap(target: Any) -> Any:
    """Make a function or an object outside the client block too.

    Args:
        target: Such as `compare.package` or a `Pool`.

    Returns:
        Its blocking form, which takes blocking clients where the original takes clients.

    """
    if inspect.isroutine(target) or isinstance(target, type | partial):
        return _proxy.blocking_function(_loop.current(), target)
    return _proxy.to_blocking(_loop.current(), target)
