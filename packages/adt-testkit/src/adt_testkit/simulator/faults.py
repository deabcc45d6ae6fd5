"""Rules that make chosen requests slow, or fail."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Literal, Self
from urllib.parse import unquote

from attrs import Factory, define, evolve

from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import TEXT, XML, Reply, Request


@define
class Effects:
    """What happens to one request."""

    seconds: float = 0
    calls: list[Callable[[], object]] = Factory(list)
    reply: Reply | None = None
    drop: Literal["before", "after"] | None = None
    work_first: bool = False
    cut_off: bool = False
    expire: bool = False
    outer_only: bool = False

    async def before(self) -> Reply | None:
        """Wait, run the callbacks, and give the reply that replaces SAP's, if any."""
        if self.seconds:
            await asyncio.sleep(self.seconds)
        for function in self.calls:
            if inspect.isawaitable(result := function()):
                await result
        return None if self.work_first else self._injected()

    def after(self, real: Reply) -> Reply:
        """Give the reply that the client gets, once the work is done."""
        injected = self._injected() if self.work_first else None
        if injected:
            for cookie in real.headers.getall("Set-Cookie", ()):
                injected.headers.add("Set-Cookie", cookie)
        return injected or real

    def _injected(self) -> Reply | None:
        return self.reply and evolve(self.reply, headers=self.reply.headers.copy())


class Rule:
    """Matches requests, and says what happens to them. Effects can be chained."""

    def __init__(self, method: str, path: str, query: Mapping[str, str], times: int | None) -> None:
        self._method, self._path, self._query = method.upper(), path.lower(), dict(query)
        self.times = times
        self.hits = 0
        self.effects = Effects()

    def matches(self, request: Request) -> bool:
        """Tell whether the rule is for this request, and not used up."""
        path = request.path.lower()
        return (
            (self.times is None or self.hits < self.times)
            and fnmatchcase(request.method, self._method)
            and (fnmatchcase(path, self._path) or fnmatchcase(unquote(path), self._path))
            and self._query.items() <= request.query.items()
        )

    def status(
        self,
        status: int,
        body: str | bytes | None = None,
        headers: Mapping[str, str] | None = None,
        *,
        after: bool = False,
    ) -> Self:
        """Answer this: instead of doing the work, or after it."""
        self.effects.work_first = after
        content = body.encode() if isinstance(body, str) else body or b""
        reply = Reply.of(
            "", XML if content.startswith(b"<?xml") else TEXT, status, {**(headers or {})}
        )
        self.effects.reply = evolve(reply, body=content)
        return self

    def delay(self, seconds: float) -> Self:
        """Take this long first. The request occupies its context meanwhile."""
        self.effects.seconds = seconds
        return self

    def call(self, function: Callable[[], object]) -> Self:
        """Run a function, sync or async, just before the request is handled."""
        self.effects.calls.append(function)
        return self

    def drop(self, *, after: bool = False) -> Self:
        """Close the connection without an answer: before the work is done, or after."""
        self.effects.drop = "after" if after else "before"
        self.effects.outer_only = True
        return self

    def cut_off(self) -> Self:
        """Do the work, and close the connection in the middle of the reply."""
        self.effects.cut_off = True
        self.effects.outer_only = True
        return self

    def logon_page(self) -> Self:
        """Answer 200 with an HTML logon form instead of doing the work."""
        self.effects.reply = errors.logon_page()
        self.effects.outer_only = True
        return self

    def expire_session(self) -> Self:
        """End the request's session, with its contexts and locks, just before it is handled."""
        self.effects.expire = True
        self.effects.outer_only = True
        return self


@define
class Faults:
    """The rules of a system."""

    rules: list[Rule] = Factory(list)

    def draw(self, request: Request, *, part: bool = False) -> Effects:
        """Use every matching permanent rule, and the oldest matching one that counts its uses."""
        total, counted = Effects(), False
        for rule in self.rules:
            own = rule.effects
            if (part and own.outer_only) or (counted and rule.times) or not rule.matches(request):
                continue
            rule.hits += 1
            counted = counted or rule.times is not None
            total.seconds += own.seconds
            total.calls += own.calls
            if own.reply and not total.reply:
                total.reply, total.work_first = own.reply, own.work_first
            total.cut_off = total.cut_off or own.cut_off
            total.drop = total.drop or own.drop
            total.expire = total.expire or own.expire
        return total
