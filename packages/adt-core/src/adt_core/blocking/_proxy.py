"""Blocking proxies of async functions and objects, derived from them on first use."""

import contextvars
import inspect
import typing
from collections import abc
from collections.abc import AsyncIterable, Callable, Iterator
from functools import cache, partial, wraps
from typing import Any

from adt_core.blocking._loop import Loop, run_on_caller, run_on_caller_blocking
from adt_core.client import Client
from adt_core.objects.naming import bind

_PROTOCOLS = ("__bool__", "__call__", "__contains__", "__getitem__", "__iter__", "__len__")
_END = object()


class _Proxy:
    """The base of the classes that `proxy_class` makes."""

    _proxy_target: Any
    _proxy_loop: Loop
    _proxy_contexts: list[contextvars.Context]

    def __init__(self, loop: Loop, target: object) -> None:
        vars(self).update(_proxy_target=target, _proxy_loop=loop, _proxy_contexts=[])

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_proxy_")):
            raise AttributeError(name)
        return to_blocking(self._proxy_loop, getattr(self._proxy_target, name))

    def __setattr__(self, name: str, value: object) -> None:
        _invoke(self._proxy_loop, setattr, (self._proxy_target, name, value), {})

    def __dir__(self) -> list[str]:
        return [name for name in dir(self._proxy_target) if not name.startswith("_")]

    def __eq__(self, other: object) -> bool:
        return bool(self._proxy_target == _to_async(other))

    def __hash__(self) -> int:
        return hash(self._proxy_target)

    def __repr__(self) -> str:
        return f"blocking {self._proxy_target!r}"


def _enter(self: _Proxy) -> Any:
    context = contextvars.copy_context()  # What entering sets, leaving must be able to reset.
    entered = self._proxy_loop.wait_for(self._proxy_target.__aenter__, context)
    self._proxy_contexts.append(context)
    return self if entered is self._proxy_target else to_blocking(self._proxy_loop, entered)


def _exit(self: _Proxy, *failure: object) -> Any:
    context = self._proxy_contexts.pop() if self._proxy_contexts else None
    return _invoke(self._proxy_loop, self._proxy_target.__aexit__, failure, {}, context)


def _method(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def method(self: _Proxy, /, *args: Any, **kwargs: Any) -> Any:
        return _invoke(self._proxy_loop, getattr(self._proxy_target, name), args, kwargs)

    return method


def _property(name: str, original: property) -> property:
    def read(self: _Proxy) -> Any:
        return _invoke(self._proxy_loop, getattr, (self._proxy_target, name), {})

    return property(read, doc=original.__doc__)


@cache
def proxy_class(cls: type) -> type[_Proxy] | None:
    """The class of the proxies for `cls`. None if nothing in it is async, so that it needs none."""
    members = {
        name: inspect.getattr_static(cls, name, None)
        for name in dir(cls)
        if not name.startswith("_") or name in _PROTOCOLS
    }
    proxied: dict[str, object] = {}
    if hasattr(cls, "__aenter__"):
        proxied |= {"__enter__": _enter, "__exit__": _exit}
    if hasattr(cls, "__aiter__"):
        proxied["__iter__"] = lambda self: _iterate(self._proxy_loop, self._proxy_target)
    if not (proxied or any(map(_is_async, members.values()))):
        return None
    for name, member in members.items():
        if inspect.isfunction(member):
            proxied.setdefault(name, _method(name, member))
        elif isinstance(member, property):
            proxied[name] = _property(name, member)
    return type(
        cls.__name__, (_Proxy,), proxied | {"__doc__": cls.__doc__, "__module__": __package__}
    )


def _is_async(member: object) -> bool:
    if not inspect.isroutine(member):
        return False
    inner = inspect.unwrap(member)  # Such as the generator under `asynccontextmanager`.
    return any(
        inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each)
        for each in (member, inner)
    )


def blocking_function(loop: Loop, original: Callable[..., Any]) -> Callable[..., Any]:
    """A function that runs `original` on the loop, and waits for its result."""

    @wraps(original, updated=())
    def function(*args: Any, **kwargs: Any) -> Any:
        return _invoke(loop, original, args, kwargs)

    return function


def _invoke(
    loop: Loop,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    context: contextvars.Context | None = None,
) -> Any:
    """Call `function` on the loop, and wait. Plain methods run there too: they share its state."""
    args, kwargs = _with_callbacks(loop, function, _to_async(args), _to_async(kwargs))

    async def work() -> Any:
        result = function(*args, **kwargs)
        if inspect.isawaitable(result):
            result = await result
        if getattr(function, "__func__", None) in {Client.close, Client.__aexit__}:
            loop.at_exit.pop(_connection_id(function.__self__), None)  # type: ignore[attr-defined]
        return to_blocking(loop, result)

    return loop.wait_for(work, context)


def _with_callbacks(
    loop: Loop, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments, with each callback made to run on the calling thread.

    The annotation of a parameter tells whether it is a callback, and whether it is awaited.
    """
    if not any(map(callable, [*args, *kwargs.values()])):
        return args, kwargs
    bound = bind(inspect.signature(function), args, kwargs)
    for name, value in bound.arguments.items():
        annotation = bound.signature.parameters[name].annotation
        for option in (annotation, *typing.get_args(annotation)):  # Also `Callable | None`.
            if typing.get_origin(option) is abc.Callable and callable(value):
                returned = typing.get_origin(typing.get_args(option)[-1])
                is_awaited = returned in {abc.Awaitable, abc.Coroutine}
                bound.arguments[name] = _callback(loop, value, is_awaited=is_awaited)
                break
    return bound.args, bound.kwargs


def _callback(loop: Loop, given: Callable[..., Any], *, is_awaited: bool) -> Callable[..., Any]:
    def plain(*args: Any, **kwargs: Any) -> Any:
        return _to_async(run_on_caller_blocking(partial(given, *to_blocking(loop, args), **kwargs)))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        result = await run_on_caller(partial(given, *to_blocking(loop, args), **kwargs))
        return _to_async(await result if inspect.isawaitable(result) else result)

    if inspect.iscoroutinefunction(given):
        return given
    return awaited if is_awaited else plain


def _iterate(loop: Loop, source: AsyncIterable[Any]) -> Iterator[Any]:
    context, items = contextvars.copy_context(), aiter(source)
    try:
        while (item := loop.wait_for(lambda: anext(items, _END), context)) is not _END:
            yield to_blocking(loop, item)
    except GeneratorExit:  # The caller left the loop early.
        if close := getattr(items, "aclose", None):
            loop.wait_in_finalizer(close, context)
        raise


def to_blocking(loop: Loop, value: Any) -> Any:
    """What a blocking caller gets for a value of the SDK."""
    if inspect.isasyncgen(value):
        return _iterate(loop, value)
    if _is_async(value):
        return blocking_function(loop, value)
    if isinstance(value, Client):
        loop.at_exit.setdefault(_connection_id(value), value.close)
    cls: type = type(value)
    if proxy := proxy_class(cls):
        return proxy(loop, value)
    return _convert_items(partial(to_blocking, loop), value)


def _to_async(value: Any) -> Any:
    """What the SDK gets for a value of a blocking caller: proxies become their targets."""
    return value._proxy_target if isinstance(value, _Proxy) else _convert_items(_to_async, value)  # noqa: SLF001


def _convert_items(convert: Callable[[Any], Any], value: Any) -> Any:
    """A plain container with its items converted. If none changes, it is the same container."""
    if type(value) not in {list, tuple, dict}:
        return value
    old = list(value.values() if isinstance(value, dict) else value)
    new = list(map(convert, old))
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    return dict(zip(value, new, strict=True)) if isinstance(value, dict) else type(value)(new)


def _connection_id(client: Client) -> int:
    """A key that is the same for a client and its views."""
    return id(client._ctx.journal)  # noqa: SLF001
