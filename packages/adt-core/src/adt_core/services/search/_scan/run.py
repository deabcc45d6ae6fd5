"""One scan: it waits for other scans, logs on separately, and reads in waves of batches.

Texts are matched as they are decoded and then dropped. They enter neither the source cache nor
the caller's baselines, since the caller sees only single lines of them.
"""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, aclosing
from itertools import islice
from time import monotonic

from attrs import define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._context.resume_points import resume
from adt_core._repository.packages import is_absent, members_of
from adt_core._util.progress import report
from adt_core.errors import AdtError, LimitExceeded, TimedOut
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.source import read_text
from adt_core.ops.text_search import LineHit
from adt_core.services.search._scan.model import (
    Limits,
    Pattern,
    ScannedObject,
    ScanResult,
    ScanScope,
)
from adt_core.services.search._scan.targets import (
    Gaps,
    ScanTarget,
    check_packages,
    find_targets,
    type_codes,
)
from adt_core.wire.http import Response
from adt_core.wire.operation import Operation

_ENVELOPE = 150
"""Reads per envelope. It bounds memory, and how long other calls and the time budget wait."""
_SINGLES = 20
"""The same without envelopes."""
_MATCHING = 10
"""The seconds that a regular expression may take on one wave, during which nothing else runs."""

_Found = dict[str, list[LineHit]]
"""The hits by query."""


@define
class _Scans:
    turn: asyncio.Lock = field(factory=asyncio.Lock)


@define
class _PendingObject:
    """A target whose units are being read."""

    target: ScanTarget
    unread: int = 0
    hits: list[LineHit] = field(factory=list)
    counts: Counter[str] = field(factory=Counter)
    """By query, the lines found. Each has a cap of its own, so that none hides another."""
    errors: list[str] = field(factory=list)

    def add(self, found: _Found, cap: int) -> None:
        kept = {hit for q, hits in found.items() for hit in hits[: max(cap - self.counts[q], 0)]}
        self.hits += sorted(kept, key=lambda hit: hit.line or 0)
        self.counts.update({query: len(hits) for query, hits in found.items()})


_Unit = tuple[_PendingObject, ObjectRef, str]


async def scan(
    ctx: ServiceContext, pattern: Pattern, scope: ScanScope, limits: Limits
) -> ScanResult:
    check_packages(scope)
    running = _Scan(ctx, pattern, scope, limits)
    try:
        async with asyncio.timeout(limits.timeout):
            return await running.run()
    except TimeoutError:
        goes_on = " SAP finishes the reads that it has begun: a borrowed session is not logged off."
        raise TimedOut(
            f"The scan was cancelled after its timeout of {limits.timeout:g} s."
            f" Nothing was changed.{goes_on * ctx.executor.logon.is_borrowed}",
            hint="With a time budget below the timeout, it answers what it has found so far.",
        ) from None


class _Scan:
    def __init__(
        self, ctx: ServiceContext, pattern: Pattern, scope: ScanScope, limits: Limits
    ) -> None:
        self._ctx, self._pattern, self._scope, self._limits = ctx, pattern, scope, limits
        self._codes = type_codes(scope)
        self._scans = ctx.memory.state(_Scans)
        self._gaps = Gaps()
        self._started = monotonic()
        self._matching_time = 0.0
        self._counts = dict.fromkeys(pattern.queries, 0)
        self._overrun: LimitExceeded | None = None

    async def run(self) -> ScanResult:
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(self._limits.time_budget):
                    if self._scans.turn.locked():
                        report("Waiting for another scan of this system")
                    await stack.enter_async_context(self._scans.turn)
                    main = self._ctx
                    executor = await stack.enter_async_context(main.executor.separate_logon())
                    self._ctx = evolve(main, executor=executor)
                    targets = await self._targets(main)
            except TimeoutError:
                self._gaps.cuts.add("by_timeout")
                return self._result([], None)
            by_ref, query = {each.ref: each for each in targets}, (self._pattern, self._scope)
            point = await resume(main, query, list(by_ref), self._limits.start_at)
            done = await self._collect([by_ref[ref] for ref in point.rest])
        await point.after(len(done))
        return self._result(done, point.total)

    async def _targets(self, main: ServiceContext) -> list[ScanTarget]:
        """While the scan logs on, the `main` logon lists a few named packages.

        No logoff cuts that short, so it gets no request that can take long.
        """
        names = self._scope.packages
        is_brief = 0 < len(names) < main.config.max_concurrent and "*" not in "".join(names)
        if not (is_brief and main.executor.logon.is_open):
            return await find_targets(self._ctx, self._scope, self._gaps)
        logon = asyncio.create_task(self._ctx.executor.logon.open())
        try:
            targets = await find_targets(self._ctx, self._scope, self._gaps, main)
            await logon
        finally:
            logon.cancel()
            await asyncio.gather(logon, return_exceptions=True)
        return targets

    def _result(self, done: list[ScannedObject], total: int | None) -> ScanResult:
        end = self._limits.start_at + len(done)
        if any(each.capped for each in done):
            self._gaps.cuts.add("by_object_cap")
        return ScanResult(
            objects=tuple(done),
            total_targets=total,
            next_start_at=None if end == total else end,
            truncated=frozenset(self._gaps.cuts),
            problems=tuple(self._gaps.problems),
            hits_by_query=self._counts,
            skipped_types=dict(self._gaps.skipped.most_common()),
            unsearchable_types=dict(self._gaps.unsearchable.most_common()),
        )

    async def _collect(self, targets: list[ScanTarget]) -> list[ScannedObject]:
        taken = targets[: self._limits.max_objects]
        done: list[ScannedObject] = []
        hits = 0
        try:
            async with aclosing(self._objects(taken)) as objects:
                async for scanned in objects:
                    done.append(scanned)
                    hits += len(scanned.hits)
                    if hits >= self._limits.max_hits and len(done) < len(targets):
                        self._gaps.cuts.add("by_total_hits")
                        break
        except AdtError as error:
            if not done:
                raise
            self._gaps.cuts.add("by_error")
            self._gaps.problems.append(f"The scan stopped early: {error}")
        if len(taken) < len(targets):
            self._gaps.cuts.add("by_max_objects")
        return done

    async def _objects(self, targets: list[ScanTarget]) -> AsyncGenerator[ScannedObject, None]:
        """Whole objects, in order. One with many units can span several waves."""
        waiting, opened, units = deque(targets), deque[_PendingObject](), deque[_Unit]()
        while waiting or opened:
            report(f"Scanned {len(targets) - len(waiting) - len(opened)} of {len(targets)} objects")
            single = self._ctx.executor.has_batch is False
            size = self._ctx.config.max_concurrent * (_SINGLES if single else _ENVELOPE)
            if self._out_of_time():
                return
            if len(units) < size:
                fresh = [_PendingObject(waiting.popleft()) for _ in range(min(size, len(waiting)))]
                opened += fresh
                units += await self._units(fresh)
                if self._out_of_time():
                    return
            await self._read([units.popleft() for _ in range(min(size, len(units)))])
            while opened and not opened[0].unread:
                yield self._closed(opened.popleft())

    def _out_of_time(self) -> bool:
        budget = self._limits.time_budget
        if budget is not None and monotonic() - self._started >= budget:
            self._gaps.cuts.add("by_timeout")
        return "by_timeout" in self._gaps.cuts

    async def _units(self, fresh: list[_PendingObject]) -> list[_Unit]:
        groups = await members_of(self._ctx, (each.target.ref for each in fresh))
        units: list[_Unit] = []
        for each in fresh:
            root = each.target.ref
            members = groups.get(root, [])
            if isinstance(members, AdtError):
                each.errors.append(f"The members of {root}: {members.message}")
                members = []
            # A group can also include programs' includes. They belong to its code.
            inner = [ref for ref in members if self._reads(ref, root)]
            own = root.type.parts if self._scope.class_includes else (MAIN,)
            parts = [(root, part) for part in own if root.type.code in self._codes]
            parts += [(ref, MAIN) for ref in inner]
            each.unread = len(parts)
            units += [(each, ref, part) for ref, part in parts]
        return units

    def _reads(self, member: ObjectRef, group: ObjectRef) -> bool:
        return member.type.code in self._codes or group.type.code in self._codes

    async def _read(self, units: list[_Unit]) -> None:
        ops = [self._matching(*unit) for unit in units]
        self._matching_time = 0
        results = await self._ctx.executor.batch(ops)
        outcomes = [results.get(op) for op in ops]
        if self._overrun:
            raise self._overrun
        for (each, ref, part), outcome in zip(units, outcomes, strict=True):
            each.unread -= 1
            if isinstance(outcome, dict):
                each.add(outcome, self._limits.max_hits_per_object)
            elif not is_absent(part, outcome):
                each.errors.append(f"{ref.label(part)}: {outcome.message}")

    def _matching(self, each: _PendingObject, ref: ObjectRef, part: str) -> Operation[_Found]:
        in_group = each.target.ref.type.has_members
        read = read_text(ref, part, "active" if in_group else self._scope.version)

        def decode(reply: Response) -> _Found:
            queries = self._pattern.candidates(reply.text)
            if self._overrun or (reply.status == 200 and not queries):
                return {}
            lines = read.decode(reply).text.split("\n")
            return {query: self._find(query, ref, part, lines) for query in queries}

        return Operation(read.request, decode, read.effect)

    def _find(self, query: str, ref: ObjectRef, part: str, lines: list[str]) -> list[LineHit]:
        """An expression that is too slow ends the scan, or each source would pay for it."""
        if self._overrun:
            return []
        started, most = monotonic(), self._limits.max_hits_per_object + 1
        try:
            hits = list(islice(self._pattern.find(query, ref, part, lines), most))
        except LimitExceeded as error:
            hits, self._overrun = [], error
        self._matching_time += monotonic() - started
        if self._pattern.is_regex and self._matching_time > _MATCHING:
            self._overrun = LimitExceeded(f"The pattern ran over the limit of {_MATCHING} s.")
        return hits

    def _closed(self, each: _PendingObject) -> ScannedObject:
        cap = self._limits.max_hits_per_object
        for query, count in each.counts.items():
            self._counts[query] += min(count, cap)
        return ScannedObject(
            ref=each.target.ref,
            package=each.target.package,
            hits=tuple(each.hits),
            capped=any(count > cap for count in each.counts.values()),
            errors=tuple(each.errors),
        )
