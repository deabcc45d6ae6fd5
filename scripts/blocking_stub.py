"""Writes the stub that gives type checkers and editors the blocking client.

The stub is little more than a list of the methods: they take their signatures and docstrings from
the async ones through a `ParamSpec`. The few that cannot are written out.
"""

import inspect
import re
import typing
from collections import abc
from pathlib import Path

from adt_core import Client, SystemConfig, blocking, connect
from adt_core.objects.naming import takes_ref

STUB = Path(blocking.__file__).with_name("_stub.pyi")
SPELLINGS = {Client: "Client", type(None): "None", ...: "..."}

HEAD = """\
# The types of the blocking client. Written by `uv run nox -s docs`: do not edit.
# ruff: noqa: E501, PYI021
# fmt: off

{imports}
from adt_core.objects.naming import ObjectCall

_P = typing.ParamSpec("_P")
_R = typing.TypeVar("_R")
_Method: typing.TypeAlias = typing.Callable[typing.Concatenate[typing.Any, _P], _R]

def _awaited(method: _Method[_P, typing.Awaitable[_R]]) -> _Method[_P, _R]: ...
def _awaited_with_ref(method: ObjectCall[_P, typing.Awaitable[_R]]) -> ObjectCall[_P, _R]: ...
def _plain(method: _Method[_P, _R]) -> _Method[_P, _R]: ...
def _view(method: _Method[_P, adt_core.Client]) -> _Method[_P, Client]: ...

"""


def stub() -> str:
    """The text of the stub, for the client as it is now."""
    client = connect(SystemConfig(url="http://127.0.0.1", user="NOBODY", password="unused"))  # noqa: S106
    classes = dict(_classes(client, "adt_core.Client"))
    body = "\n".join(f"class {name}:\n{members}" for name, members in classes.items())
    modules = {"builtins", "typing", *re.findall(r"\b([a-z_]\w*(?:\.[a-z_]\w*)*)\.[A-Z]", body)}
    own = sorted(module for module in modules if module.startswith("adt_core"))
    groups = [sorted(modules.difference(own)), own]
    imports = "\n\n".join("\n".join(f"import {module}" for module in group) for group in groups)
    return HEAD.format(imports=imports) + body


def _classes(target: object, path: str) -> abc.Iterator[tuple[str, str]]:
    """The name and body of the class of `target`, whose import path is `path`, and its services."""
    cls, lines = type(target), []
    services: list[tuple[str, str]] = []
    for name in (name for name in dir(target) if not name.startswith("_")):
        member = inspect.getattr_static(cls, name, None)
        if isinstance(member, staticmethod):
            lines.append(f"{name} = staticmethod({path}.{name})")
        elif inspect.isfunction(member):
            lines += _method(name, member, path)
        elif isinstance(member, property) and member.fget:
            lines += ["@property", *_written_out(name, member.fget)]
        elif _is_proxied(value := getattr(target, name)):
            lines.append(f"{name}: {type(value).__name__}")
            services += _classes(value, f"adt_core.services.{name}.{type(value).__name__}")
        else:
            lines.append(f"{name}: {_spell(type(value))}")
    if hasattr(cls, "__aenter__"):
        lines.append("def __enter__(self) -> typing.Self: ...")
        lines.append("def __exit__(self, *failure: object) -> None: ...")
    yield cls.__name__, "".join(f"    {line}\n" for line in lines)
    yield from services


def _is_proxied(value: object) -> bool:
    return blocking.wrap(value) is not value


def _method(name: str, method: abc.Callable[..., object], path: str) -> list[str]:
    if overloads := typing.get_overloads(method):  # A ParamSpec would keep only the first.
        return [
            line for one in overloads for line in ("@typing.overload", *_written_out(name, one))
        ]
    hints = inspect.get_annotations(inspect.unwrap(method))
    result = hints.pop("return")
    if "Awaitable[" in str(hints):  # An async callback, which may be a plain function here.
        return _written_out(name, method)
    if method.__code__.co_qualname.startswith(f"{takes_ref.__name__}."):
        return [f"{name} = _awaited_with_ref({path}.{name})"]
    if inspect.iscoroutinefunction(method):
        return [f"{name} = _awaited({path}.{name})"]
    return [f"{name} = {'_view' if result in (Client, 'Client') else '_plain'}({path}.{name})"]


def _written_out(name: str, function: abc.Callable[..., object]) -> list[str]:
    """A whole `def`, with the summary of its docstring, for what a `ParamSpec` cannot carry."""
    hints = {key: _Text(_spell(hint)) for key, hint in typing.get_type_hints(function).items()}
    parameters = [
        each.replace(
            annotation=hints.get(each.name, each.empty),
            default=each.empty if each.default is each.empty else _Text("..."),
        )
        for each in inspect.signature(function).parameters.values()
    ]
    head = f"def {name}{inspect.Signature(parameters, return_annotation=hints['return'])}:"
    summary = (inspect.getdoc(function) or "").partition("\n")[0]
    return [head, f'    """{summary}"""'] if summary else [f"{head} ..."]


class _Text(str):
    """Source text, which a signature prints without quotes."""

    __slots__ = ()
    __repr__ = str.__str__


def _spell(hint: typing.Any) -> str:
    """An annotation as source text, as it holds for the blocking client."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(hint, list):
        return f"[{', '.join(map(_spell, hint))}]"
    if origin is abc.Awaitable:
        return f"{_spell(arguments[0])} | {_spell(origin)}{_spell([*arguments])}"
    if origin in {typing.Union, type(int | str)}:
        return " | ".join(map(_spell, arguments))
    if origin:
        return _spell(origin) + _spell([*arguments])
    name = f"{hint.__module__}.{hint.__qualname__}" if inspect.isclass(hint) else repr(hint)
    return SPELLINGS.get(hint, name)


if __name__ == "__main__":
    STUB.write_text(stub(), "utf-8", newline="\n")
