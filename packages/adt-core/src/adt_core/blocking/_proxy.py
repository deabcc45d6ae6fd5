"""Blocking twins of async functions and objects, derived from them on first use."""

import contextvars
import inspect
import typing
from collections import abc
from collections.abc import AsyncIterable, Callable, Iterator
from functools import cache, partial, wraps
from typing import Any

from adt_core.blocking._loop import Loop, ask_caller, ask_caller_now, current
from adt_core.client import Client
from adt_core.objects.naming import bind

_PROTOCOLS = ("__bool__", "__call__", "__contains__", "__getitem__", "__iter__", "__len__")
_END = object()


def wrap(target: Any) -> Any:
    """The blocking twin of a function or an object, such as `compare.package` or a `Pool`.

    It takes blocking clients where the original takes clients.
    """
    if inspect.isroutine(target) or isinstance(target, type | partial):
        return _function(current(), target)
    return _outward(current(), target)


class _Twin:
    """The base of the classes that `_twin_class` makes."""

    _twin_of: Any
    _twin_loop: Loop
    _twin_contexts: list[contextvars.Context]

    def __init__(self, loop: Loop, target: object) -> None:
        vars(self).update(_twin_of=target, _twin_loop=loop, _twin_contexts=[])

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_twin_")):
            raise AttributeError(name)
        return _outward(self._twin_loop, getattr(self._twin_of, name))

    def __setattr__(self, name: str, value: object) -> None:
        _invoke(self._twin_loop, setattr, (self._twin_of, name, value), {})

    def __dir__(self) -> list[str]:
        return [name for name in dir(self._twin_of) if not name.startswith("_")]

    def __eq__(self, other: object) -> bool:
        return bool(self._twin_of == _inward(other))

    def __hash__(self) -> int:
        return hash(self._twin_of)

    def __repr__(self) -> str:
        return f"blocking {self._twin_of!r}"


def _enter(self: _Twin) -> Any:
    context = contextvars.copy_context()  # What entering sets, leaving must be able to reset.
    entered = self._twin_loop.wait_for(self._twin_of.__aenter__, context)
    self._twin_contexts.append(context)
    return self if entered is self._twin_of else _outward(self._twin_loop, entered)


def _exit(self: _Twin, *failure: object) -> Any:
    context = self._twin_contexts.pop() if self._twin_contexts else None
    return _invoke(self._twin_loop, self._twin_of.__aexit__, failure, {}, context)


def _method(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def method(self: _Twin, /, *args: Any, **kwargs: Any) -> Any:
        return _invoke(self._twin_loop, getattr(self._twin_of, name), args, kwargs)

    return method


def _property(name: str, original: property) -> property:
    def read(self: _Twin) -> Any:
        return _invoke(self._twin_loop, getattr, (self._twin_of, name), {})

    return property(read, doc=original.__doc__)


@cache
def _twin_class(cls: type) -> type[_Twin] | None:
    """None for a class with nothing async about it, whose instances are handed out as they are."""
    members = {
        name: inspect.getattr_static(cls, name, None)
        for name in dir(cls)
        if not name.startswith("_") or name in _PROTOCOLS
    }
    made: dict[str, object] = {}
    if hasattr(cls, "__aenter__"):
        made |= {"__enter__": _enter, "__exit__": _exit}
    if hasattr(cls, "__aiter__"):
        made["__iter__"] = lambda self: _iterate(self._twin_loop, self._twin_of)
    if not (made or any(map(_is_async, members.values()))):
        return None
    for name, member in members.items():
        if inspect.isfunction(member):
            made.setdefault(name, _method(name, member))
        elif isinstance(member, property):
            made[name] = _property(name, member)
    return type(cls.__name__, (_Twin,), made | {"__doc__": cls.__doc__, "__module__": __package__})


def _is_async(member: object) -> bool:
    if not inspect.isroutine(member):
        return False
    inner = inspect.unwrap(member)  # Such as the generator under `asynccontextmanager`.
    return any(
        inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each)
        for each in (member, inner)
    )


def _function(loop: Loop, original: Callable[..., Any]) -> Callable[..., Any]:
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
    """Plain methods run on the loop too, as they share its state."""
    args, kwargs = _with_callbacks(loop, function, _inward(args), _inward(kwargs))

    async def work() -> Any:
        result = function(*args, **kwargs)
        if inspect.isawaitable(result):
            result = await result
        if getattr(function, "__func__", None) in {Client.close, Client.__aexit__}:
            loop.at_exit.pop(_connection(function.__self__), None)  # type: ignore[attr-defined]
        return _outward(loop, result)

    return loop.wait_for(work, context)


def _with_callbacks(
    loop: Loop, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The annotation of a parameter tells whether it is a callback, and whether it is awaited."""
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
        return _inward(ask_caller_now(partial(given, *_outward(loop, args), **kwargs)))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        result = await ask_caller(partial(given, *_outward(loop, args), **kwargs))
        return _inward(await result if inspect.isawaitable(result) else result)

    if inspect.iscoroutinefunction(given):
        return given
    return awaited if is_awaited else plain


def _iterate(loop: Loop, source: AsyncIterable[Any]) -> Iterator[Any]:
    context, items = contextvars.copy_context(), aiter(source)
    try:
        while (item := loop.wait_for(lambda: anext(items, _END), context)) is not _END:
            yield _outward(loop, item)
    except GeneratorExit:  # The caller left the loop early.
        if close := getattr(items, "aclose", None):
            loop.discard(close, context)
        raise


def _outward(loop: Loop, value: Any) -> Any:
    """What a blocking caller gets for a value of the SDK."""
    if inspect.isasyncgen(value):
        return _iterate(loop, value)
    if _is_async(value):
        return _function(loop, value)
    if isinstance(value, Client):
        loop.at_exit.setdefault(_connection(value), value.close)
    cls: type = type(value)
    if twin := _twin_class(cls):
        return twin(loop, value)
    return _each(partial(_outward, loop), value)


def _inward(value: Any) -> Any:
    return value._twin_of if isinstance(value, _Twin) else _each(_inward, value)  # noqa: SLF001


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    """A plain container with its items converted. If none changes, it is the same container."""
    if type(value) not in {list, tuple, dict}:
        return value
    old = list(value.values() if isinstance(value, dict) else value)
    new = list(map(convert, old))
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    return dict(zip(value, new, strict=True)) if isinstance(value, dict) else type(value)(new)


def _connection(client: Client) -> int:
    """The same for a client and its views."""
    return id(client._ctx.memory)  # noqa: SLF001
