"""The service `client.objects`."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from attrs import evolve

from adt_core._gate import files
from adt_core._repository import checking, resolve
from adt_core._util.tasks import gather
from adt_core._write import activation, batch, create, delete
from adt_core._write.batch import BatchResult
from adt_core._write.create import NewObject
from adt_core._write.locking import held_locks
from adt_core._write.model import (
    ActivationReport,
    ChangeResult,
    Edit,
    WriteOptions,
    document_fields,
    is_alike,
    storable,
    whole_text,
)
from adt_core._write.review import review_activation
from adt_core.abap.function_source import compose
from adt_core.abap.signature import FunctionParameter
from adt_core.abap.text import check_limits, normalize
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.naming import TypeName, takes_ref, wrong_naming
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content, ObjectType
from adt_core.ops import documents
from adt_core.ops.activation import Draft, inactive_objects
from adt_core.ops.checks import CheckReport
from adt_core.ops.source import Version
from adt_core.services.objects import _origins
from adt_core.services.objects._editing import Editing, EditOptions, apply
from adt_core.services.objects._reading import Reading


def _replacement(
    ref: ObjectRef,
    include: str | None,
    source: str,
    fields: Mapping[str, object],
    parameters: Sequence[FunctionParameter] | None,
) -> Edit:
    part, given = ref.type.part(include), document_fields(ref, fields, source)
    if ref.type.content is Content.DOCUMENT:
        if not given:
            raise InvalidInput(f"No field of {ref} is given.")
        return Edit(lambda old: documents.change(ref, old, given), part, replaces=True)
    if ref.type is types.FUNCTION and (source.strip() or parameters is not None):
        text = storable(ref.type, source)
        composed = partial(compose, ref.name, text, parameters)
        return Edit(composed, part, is_whole=bool(text), replaces=True)
    return whole_text(ref.type, source, part)


class Objects(Reading, Editing):
    """`client.objects`. A type is a short code, a slash code or an alias, in any letter case."""

    @takes_ref
    async def resolve(self, type: TypeName, name: str, *, group: str | None = None) -> ObjectRef:
        """The reference of an existing object, as a change or an activation needs it."""
        return await resolve.for_changing(self._ctx, type, name, group)

    async def resolve_all(
        self, named: Iterable[tuple[TypeName, str, str | None]]
    ) -> list[ObjectRef]:
        """The references for many (type, name, group)."""
        named = list(named)
        activation.check_batch_size(len(named))
        return await gather(resolve.for_changing(self._ctx, *entry) for entry in named)

    @takes_ref
    async def create(
        self,
        type: TypeName,
        name: str,
        source: str = "",
        *,
        package: str | None = None,
        description: str | None = None,
        group: str | None = None,
        fields: Mapping[str, object] | None = None,
        parameters: Sequence[FunctionParameter] | None = None,
        **options: Unpack[WriteOptions],
    ) -> ChangeResult:
        """Create an object. See `NewObject` for the arguments."""
        new = NewObject(
            type=type,
            name=name,
            source=source,
            package=package,
            description=description,
            group=group,
            fields=fields or {},
            parameters=parameters,
        )
        return await create.create(self._ctx, new, options)

    async def create_all(
        self,
        items: Sequence[NewObject],
        *,
        activate_at_end: bool = False,
        **options: Unpack[WriteOptions],
    ) -> BatchResult:
        """Check all, then create them in order. Activate each at once, or all at the end."""
        return await batch.create_all(
            self._ctx, items, activate_at_end=activate_at_end, options=options
        )

    @takes_ref
    async def update(
        self,
        type: TypeName,
        name: str,
        source: str = "",
        *,
        fields: Mapping[str, object] | None = None,
        parameters: Sequence[FunctionParameter] | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Replace a source, or set fields of an object that has none.

        What others changed since it was read is merged in, or conflicts. Text that was never read
        is replaced only with `overwrite`. Fields that are not given survive, and so does a
        function module's signature.
        """
        ref = await self.resolve(type, name, group=options.get("group"))
        edit = _replacement(ref, options.get("include"), source, fields or {}, parameters)
        result = await apply(self._ctx, ref, [edit], options)
        return result.noted(create.comment_block_note(ref, source))

    @takes_ref
    async def upload(
        self,
        type: TypeName,
        name: str,
        path: str | Path,
        *,
        parameters: Sequence[FunctionParameter] | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Like `update`, from a file. One that was downloaded or pulled is based on that text."""
        ctx = self._ctx
        file, text = ctx.local_path(path), await self.read_file(path)
        ref = await self.resolve(type, name, group=options.get("group"))
        options["group"] = ref.group
        origin = await asyncio.to_thread(_origins.origin_of, ctx, file, ref)
        if not origin:
            return await self.update(ref.type, ref.name, text, parameters=parameters, **options)
        if ref.type.part(options.get("include") or origin.part) != origin.part:
            raise InvalidInput(f"{file.name} was downloaded from the part {origin.part} of {ref}.")
        if origin.text is None and not options.get("overwrite"):
            options["expected_hash"] = options.get("expected_hash") or origin.hash
        edit = evolve(_replacement(ref, origin.part, text, {}, parameters), base=origin.text)
        result = await apply(ctx, ref, [edit], options)
        change, text = result.parts[0], storable(ref.type, text)
        if result.written and change.after != change.before and not result.is_partial:
            # After a merge, the file lacks what was merged in, and must not pass for SAP's text.
            base = text if change.merged or not is_alike(text, change.after) else change.after
            await origin.move(base, text)
        return result.noted(create.comment_block_note(ref, text))

    async def read_file(self, path: str | Path) -> str:
        """The text of a local file under the file roots."""
        return await asyncio.to_thread(files.read_text, self._ctx.local_path(path))

    @takes_ref
    async def delete(
        self,
        type: TypeName,
        name: str,
        *,
        group: str | None = None,
        expected_hash: str | None = None,
        transport: str | None = None,
        dry_run: bool = False,
    ) -> ChangeResult:
        """Delete an object, unless it has changed since it was read."""
        ref = await self.resolve(type, name, group=group)
        options = WriteOptions(transport=transport, dry_run=dry_run)
        return await delete.delete(self._ctx, ref, expected_hash, options)

    @takes_ref
    async def lock(self, type: TypeName, name: str, *, group: str | None = None) -> str | None:
        """Keep an object locked until `unlock`, the idle limit or the end of the client.

        The result is the transport request that holds it, if any.
        """
        return (
            await held_locks.hold(self._ctx, await self.resolve(type, name, group=group))
        ).transport

    @takes_ref
    async def unlock(self, type: TypeName, name: str, *, group: str | None = None) -> bool:
        """False if this client did not hold the lock, or no longer did."""
        return await held_locks.release_held(self._ctx, await self.resolve(type, name, group=group))

    @takes_ref
    async def check(
        self,
        type: TypeName,
        name: str,
        source: str | None = None,
        *,
        include: str | None = None,
        group: str | None = None,
        version: Version = "inactive",
        main_program: str | None = None,
    ) -> CheckReport:
        """SAP's syntax check of the newest or the active version, or of unsaved `source`."""
        ref = await resolve.for_reading(self._ctx, type, name, group)
        unsaved = None
        if source is not None:
            check_limits(source, abap=False)
            unsaved = {ref.type.part(include): normalize(source)}
        return await checking.check(self._ctx, ref, unsaved, version=version, program=main_program)

    async def activate(
        self,
        *objects: TypeName | ObjectRef,
        group: str | None = None,
        preaudit: bool = True,
        main_program: str | None = None,
    ) -> ActivationReport:
        """Activate objects together. A failure is in the report, not an exception.

        A draft that holds another person's work is put before the reviewer, if there is one.
        """
        refs = [each for each in objects if isinstance(each, ObjectRef)]
        match objects:
            case (str() | ObjectType() as kind, str() as name):
                refs = [await self.resolve(kind, name, group=group)]
            case _ if len(refs) < len(objects):
                raise wrong_naming(*objects)
            case _ if group:
                raise TypeError("`group` goes with a type and a name. A ref has its own.")
        return await activation.activate(
            self._ctx, refs, preaudit=preaudit, program=main_program, ask=review_activation
        )

    async def inactive(self) -> tuple[Draft, ...]:
        """The user's objects and parts that wait for activation."""
        return await self._ctx.executor.run(inactive_objects())
