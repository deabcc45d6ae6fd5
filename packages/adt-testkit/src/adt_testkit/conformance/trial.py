"""What a case works with: the client, assertions, and objects that are removed afterwards."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress

from attrs import Factory, define

from adt_core import AdtError, Client, Effect, ObjectRef, Operation, errors
from adt_core._gate.executor import Executor
from adt_core.objects.refs import ADT
from adt_core.objects.types import object_type
from adt_core.ops import deletion, lifecycle, locks
from adt_core.ops.source import Version, read_text, write_text
from adt_core.services.system import SystemInfo
from adt_core.wire.http import get
from adt_core.wire.operation import no_content

CLASS = """\
CLASS {name} DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS one RETURNING VALUE(result) TYPE string.
    METHODS two RETURNING VALUE(result) TYPE string.
ENDCLASS.

CLASS {name} IMPLEMENTATION.
  METHOD one.
    result = `first`.
  ENDMETHOD.

  METHOD two.
    result = `second`.
  ENDMETHOD.
ENDCLASS."""
BROKEN_CLASS = CLASS.replace("result = `first`.", "IF result IS INITIAL.")


class Failed(Exception):
    """The system does not keep the contract."""


class Skipped(Exception):
    """The case cannot be judged here."""


class NotOnRelease(Exception):
    """The release lacks the feature, and the SDK allows for that."""


def expect(condition: object, otherwise: str) -> None:
    """Fail with this text unless the condition holds."""
    if not condition:
        raise Failed(otherwise)


@contextmanager
def refused(kind: type[AdtError], otherwise: str) -> Iterator[None]:
    """Fail with this text unless the block raises this error."""
    try:
        yield
    except kind:
        return
    raise Failed(otherwise)


def unique_name(package: str = "") -> str:
    """A name for a new object, in the package's namespace if it has one."""
    namespace = package[: package.rfind("/") + 1]
    return f"{namespace or 'Z'}ADTK_{secrets.token_hex(5).upper()}"


@define
class Trial:
    """One execution of one case."""

    sap: Client
    system: SystemInfo
    package: str = ""
    transport: str | None = None
    _undo: list[tuple[str, Callable[[], Awaitable[None]]]] = Factory(list)
    _in_doubt: set[ObjectRef] = Factory(set)

    @property
    def executor(self) -> Executor:
        """Contexts and envelopes lie below the client's public calls, and behind the same gate."""
        return self.sap._ctx.executor  # noqa: SLF001

    def older_than(self, release: int) -> bool:
        """Whether SAP_BASIS is known to be below this release."""
        own = self.system.release or ""
        return own.isdecimal() and int(own) < release

    async def existing(self, type: str, *patterns: str) -> ObjectRef:
        """An object to read, from the first search pattern that finds one, else any of the type."""
        for pattern in (*patterns, "*"):
            for hit in (await self.sap.search.objects(pattern, type=type, limit=5)).hits:
                if hit.ref and hit.ref.type.name == type:
                    return hit.ref
        raise Skipped(f"Search finds no {type} to read.")

    async def existing_class(self) -> ObjectRef:
        return await self.existing("CLAS", "CL_ABAP_TYPEDESCR", "CL_*")

    async def text(self, ref: ObjectRef, version: Version, part: str = "main") -> str:
        """Read a source past the SDK's cache, and without its noticing."""
        return (await self.sap.run(read_text(ref, part, version))).text

    async def create(
        self,
        type: str = "CLAS",
        source: str = CLASS,
        *,
        group: str | None = None,
        activate: bool = True,
        name: str = "",
        fields: Mapping[str, object] | None = None,
    ) -> ObjectRef:
        """Create an object for this case alone. The source can hold its `{name}` and `{label}`."""
        ref = ObjectRef(
            type, name or unique_name(self.package)[: object_type(type).max_name], group
        )
        label = f"adt-testkit scratch object {secrets.token_hex(4)}"
        # Registered first: a creation can fail, or be cancelled, after the object exists.
        self.defer(f"{ref} in package {self.package}", lambda: self._delete(ref, label))
        try:
            result = await self.sap.objects.create(
                type,
                ref.name,
                source.replace("{name}", ref.name.lower()).replace("{label}", label),
                package=self.package,
                description=label,
                group=group,
                fields=fields,
                transport=self.transport,
            )
        except errors.OutcomeUnknown:
            self._in_doubt.add(ref)
            raise
        expect(result.ok, f"Creating {ref}: {result.problem}")
        if activate:
            await self.activate(ref)
        return ref

    async def activate(self, *refs: ObjectRef) -> None:
        """Activate, or fail with SAP's messages."""
        report = await self.sap.objects.activate(*refs)
        messages = [*report.messages, *(x for each in report.objects for x in each.messages)]
        expect(report.ok, f"The activation failed: {'; '.join(map(str, messages))}")

    @asynccontextmanager
    async def locked(self, ref: ObjectRef) -> AsyncIterator[tuple[Executor, locks.Lock]]:
        """Hold a lock in a context of its own."""
        async with self.executor.stateful() as context:
            held = await context.run(locks.lock(ref))
            try:
                yield context, held
            finally:
                with suppress(AdtError):  # The end of the context frees it too.
                    await context.run(locks.unlock(held))

    async def edit_elsewhere(self, ref: ObjectRef, old: str, new: str) -> None:
        """Save a draft as another editor would: unchecked, and unknown to the SDK."""
        text = await self.text(ref, "inactive")
        expect(old in text, f"The source of {ref} lacks {old}.")
        async with self.locked(ref) as (context, held):
            await context.run(write_text(held, "main", text.replace(old, new), self.transport))

    def defer(self, what: str, undo: Callable[[], Awaitable[None]]) -> None:
        """Have `undo` run after the case, however it ends. If it raises, `what` is left behind."""
        self._undo.append((what, undo))

    async def clean_up(self, left_behind: list[str]) -> None:
        """Undo everything, newest first."""
        while self._undo:
            what, undo = self._undo.pop()
            try:
                await undo()
            except Exception as error:  # noqa: BLE001
                left_behind.append(f"{what}: {error}")

    async def _delete(self, ref: ObjectRef, label: str) -> None:
        objects = self.sap.objects
        try:
            descriptions = [(await objects.info(ref.type, ref.name, group=ref.group)).description]
        except errors.NotFound:
            expect(ref not in self._in_doubt, "Its creation got no reply, and may yet finish.")
            return
        except errors.SapError:  # On cloud, a class is unreadable until it has a source.
            hits = (await self.sap.search.objects(ref.name, fresh=True)).hits
            descriptions = [hit.description for hit in hits if hit.ref == ref]
            if not descriptions:
                raise
        expect(label in descriptions, "It is not marked as ours, so it was not touched.")
        # Not `objects.delete`, which would take an edit made elsewhere for a colleague's.
        discovery = await self.executor.discovery()
        if ref.type.name == "MSAG" and discovery.offers(deletion.COLLECTION):  # Leaves no enqueue.
            await self.executor.run(deletion.delete(ref, self.transport))
        else:
            async with self.locked(ref) as (context, held):
                await context.run(lifecycle.delete(held, held.transport or self.transport))
        with refused(errors.NotFound, "SAP accepted the deletion, but it still exists."):
            await objects.info(ref.type, ref.name, group=ref.group)


async def require_contexts(trial: Trial) -> None:
    """Without contexts an object could be created, but neither written nor deleted."""
    async with trial.executor.stateful() as context:
        await context.run(Operation(get(f"{ADT}/core/discovery"), no_content, Effect.READ))
        if not context.context_has_ended:
            return
    problem = "SAP opens no stateful context, so no lock would hold."
    if trial.older_than(751):
        raise NotOnRelease(f"{problem} Below 7.51 that takes the add-on abapfs_extensions.")
    raise Failed(f"{problem} A proxy may drop the cookie sap-contextid.")
