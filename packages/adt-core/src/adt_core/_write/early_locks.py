"""Proving that nobody is editing any of several objects, before the first is written."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Self

from attrs import define, field

from adt_core._context.base import ServiceContext
from adt_core._util.tasks import gather, uninterrupted
from adt_core._write.checks import prechecks
from adt_core._write.locking.scope import LockScope, locked, locked_in_turn
from adt_core._write.model import ChangeResult, PartChange
from adt_core.errors import AdtError
from adt_core.objects.refs import ObjectRef


class _Taking(asyncio.Lock):
    """Two runs that each got some of the caller's sessions would wait for each other's."""


@define
class EarlyLocks:
    """Locks that wait for their writes. Leaving the block releases those that none has used."""

    _stacks: dict[ObjectRef, AsyncExitStack] = field(factory=dict)
    _scopes: dict[ObjectRef, LockScope] = field(factory=dict)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        for note in await self.release():
            if error:
                error.add_note(note)

    async def take(
        self, ctx: ServiceContext, previews: Sequence[ChangeResult], *, only_edits: bool
    ) -> dict[ObjectRef, AdtError]:
        """Lock for the planned changes, and return the refusals.

        The locks of a few edits are kept. Any others are only tested: a creation, a deletion or a
        second member of a function group could have to wait for a lock of the same run.
        """
        due = {x.ref: x for x in previews if x.kind == "delete" or _edited(x)}
        wholes = sorted(due, key=lambda ref: (ref.container or ref).uri)
        are_apart = len({ref.container or ref for ref in due}) == len(due)
        refusals: dict[ObjectRef, AdtError] = {}

        async def attempt(preview: ChangeResult) -> None:
            ref, parts = preview.ref, _edited(preview)
            try:
                if stack := self._stacks.get(ref):
                    scope = await stack.enter_async_context(locked_in_turn(ctx, ref, parts))
                    self._scopes[ref] = scope
                    prechecks.transport_under(scope.lock, preview.transport)
                elif preview is not previews[0]:  # The first write takes its own.
                    async with locked(ctx, ref, parts) as scope:
                        prechecks.transport_under(scope.lock, preview.transport)
            except AdtError as error:
                refusals[ref] = error

        if not (only_edits and are_apart and 1 < len(due) <= ctx.config.max_concurrent):
            await gather(map(attempt, due.values()))
            return refusals
        for ref in wholes:  # In the order of all who wait for several turns.
            self._stacks[ref] = AsyncExitStack()
            await self._stacks[ref].enter_async_context(ctx.memory.turn(ref))
        async with ctx.memory.state(_Taking):
            await gather(map(attempt, due.values()))
        # Sessions without a cookie cannot be told apart.
        if not refusals and any(x.executor.context_has_ended for x in self._scopes.values()):
            await self.release()
        return refusals

    @asynccontextmanager
    async def locked(
        self, ctx: ServiceContext, ref: ObjectRef, changes: Sequence[PartChange]
    ) -> AsyncIterator[LockScope]:
        """The lock that waits for this object, or else a new one. It ends with the block."""
        if ref in self._stacks:
            async with self._stacks.pop(ref):
                yield self._scopes.pop(ref)
        else:
            async with locked(ctx, ref, changes) as scope:
                yield scope

    async def release(self) -> list[str]:
        """Unlock what is left, and return a note on each lock that may have stayed."""
        stacks, scopes, self._stacks, self._scopes = self._stacks, self._scopes, {}, {}
        if stacks:
            await uninterrupted(gather(stack.aclose() for stack in stacks.values()))
        return [note for scope in scopes.values() for note in scope.notes]


def _edited(preview: ChangeResult) -> list[PartChange]:
    return [part for part in preview.parts if part.is_changed and preview.kind == "update"]
