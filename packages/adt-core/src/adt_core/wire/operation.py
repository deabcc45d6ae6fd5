"""An operation is a value: a request, how to read its reply, and what it does to the system."""

from collections.abc import Callable
from enum import Flag, auto
from functools import cached_property
from typing import Any, Generic, TypeVar

from attrs import field, frozen

from adt_core.errors import AdtError
from adt_core.objects.refs import ObjectRef
from adt_core.wire.faults import raise_for_fault
from adt_core.wire.http import Request, Response

T_co = TypeVar("T_co", covariant=True)


class Effect(Flag):
    """What an operation does. It is declared, never inferred: ADT reads by POST as well."""

    READ = auto()
    DATA = auto()
    SQL = auto()
    WRITE = auto()
    TRANSPORT = auto()
    GIT = auto()
    EXECUTE = auto()
    DEBUG = auto()
    RAW = auto()
    """A change by a raw request, which cannot be tied to a package."""

    @cached_property
    def changes(self) -> bool:
        """Whether it changes or runs something. If so, it is audited and never sent twice."""
        return bool(self & ~(Effect.READ | Effect.DATA | Effect.SQL))


@frozen(eq=False)
class Operation(Generic[T_co]):
    """One ADT call."""

    request: Request
    decode: Callable[[Response], T_co]
    effect: Effect
    targets: tuple[ObjectRef, ...] = ()
    """The existing objects that it changes. The gate asks SAP for their packages."""
    package: str | None = field(default=None, kw_only=True)
    """The package that it puts something into."""
    packageless: bool = field(default=False, kw_only=True)
    """It changes something that belongs to no package, such as a setting or launchpad content."""
    creates: ObjectRef | None = field(default=None, kw_only=True)
    transport: str | None = field(default=None, kw_only=True)
    tables: tuple[str, ...] = field(default=(), kw_only=True)
    """The tables and views whose data it reads."""
    cleanup: bool = field(default=False, kw_only=True)
    """It only releases what this process holds, which no policy may prevent."""
    raw: bool = field(default=False, kw_only=True)
    """The caller wrote the request, so it is not a step of one of the SDK's calls."""
    expects_page: bool = field(default=False, kw_only=True)
    """The answer is HTML, which is otherwise the sign of a logon page."""
    failure: Callable[[Any], AdtError | None] = field(default=lambda _result: None, kw_only=True)
    """Finds a refusal in a decoded result, so that the audit log does not call it a success."""

    def finish(self, response: Response) -> T_co:
        """Decode a reply, or raise the error that it reports."""
        raise_for_fault(response, expects_page=self.expects_page)
        return self.decode(response)


def no_content(_response: Response) -> None:
    """The decoder of a reply whose status says it all."""
