"""How messages name an argument or a call, so that their reader can type it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_names: ContextVar[Mapping[str, str] | None] = ContextVar("spelling", default=None)


@contextmanager
def spelling(names: Mapping[str, str]) -> Iterator[None]:
    """Have the errors and notes of the SDK calls in this block use another program's names.

    This is for a program that offers the SDK to its own users, such as a command line.

    Args:
        names: The text for each argument or call, by its path from the client, such as
            `{"objects.update.check": "--check={}"}`. `{}` stands for the advised value, with
            `true` and `false` in lower case. What is not listed keeps Python's spelling.

    Yields:
        Nothing.

    """
    token = _names.set(names)
    try:
        yield
    finally:
        _names.reset(token)


def spelled(path: str, value: str | bool | None = None) -> str:  # noqa: FBT001
    """A service, `service.method` or `service.method.argument` for a message, with its value.

    An argument that several methods share goes by the path of one of them.
    """
    if template := (_names.get() or {}).get(path):
        return template.format(str(value).lower() if isinstance(value, bool) else value)
    match path.split("."):
        case [_]:
            return f"Client.{path}"
        case [_, _]:
            return f"{path}()"
    argument = path.rpartition(".")[2]
    if value is None:
        return argument
    return f'{argument}="{value}"' if isinstance(value, str) else f"{argument}={value}"
