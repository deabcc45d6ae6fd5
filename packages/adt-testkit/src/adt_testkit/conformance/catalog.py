"""Declaring cases, and finding them."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from pkgutil import iter_modules

from attrs import frozen

from adt_testkit.conformance import cases
from adt_testkit.conformance.trial import Trial

Body = Callable[[Trial], Awaitable[None]]


@frozen
class Case:
    """One claim about a system."""

    title: str
    body: Body
    writes: bool
    optional: bool

    @property
    def feature(self) -> str:
        return self.body.__module__.rpartition(".")[2]

    @property
    def name(self) -> str:
        return self.body.__name__


def case(title: str, *, writes: bool = False, optional: bool = False) -> Callable[[Body], Case]:
    """Declare a case. Without `writes` it gets a client that can only read.

    A missing endpoint fails it, unless it is `optional`: then it is not on this release.
    """
    return lambda body: Case(title, body, writes, optional)


def features() -> dict[str, list[Case]]:
    """All cases, by the name of their module."""
    modules = (import_module(f"{cases.__name__}.{x.name}") for x in iter_modules(cases.__path__))
    found: dict[str, list[Case]] = {}
    for module in modules:
        for value in vars(module).values():
            if isinstance(value, Case) and value.body.__module__ == module.__name__:
                found.setdefault(value.feature, []).append(value)
    return found
