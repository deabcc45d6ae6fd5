"""Reading, changing, checking and activating repository objects."""

from collections.abc import Callable, Iterable
from typing import Unpack

from adt_core.abap import edits
from adt_core.abap.text import check_limits, normalize
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import CLASS, MAIN
from adt_core.ops import checks
from adt_core.ops.activation import Draft, inactive_objects
from adt_core.ops.checks import CheckReport
from adt_core.ops.source import Version
from adt_core.runtime.tasks import gather
from adt_core.services import activation, resolve
from adt_core.services.activation import ActivationReport
from adt_core.services.reading import Reading, TypeName
from adt_core.services.writing import create, delete, update
from adt_core.services.writing.model import ChangeResult, Edit, WriteOptions, whole_text


class Objects(Reading):
    """`client.objects`. A type is a short code, a slash code or an alias, in any letter case."""

    async def resolve(self, type: TypeName, name: str, *, group: str | None = None) -> ObjectRef:
        """The reference of an existing object, as a change or an activation needs it."""
        return await resolve.for_changing(self._link, type, name, group)

    async def resolve_all(
        self, named: Iterable[tuple[TypeName, str, str | None]]
    ) -> list[ObjectRef]:
        """The references for many (type, name, group)."""
        named = list(named)
        activation.check_batch_size(len(named))
        return await gather(resolve.for_changing(self._link, *entry) for entry in named)

    async def create(
        self,
        type: TypeName,
        name: str,
        source: str = "",
        *,
        package: str = "$TMP",
        description: str | None = None,
        group: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> ChangeResult:
        """Create an object. The members of a function group take its package."""
        ref = create.new_ref(type, name, group, source)
        return await create.create(
            self._link,
            ref,
            {MAIN: source},
            package=package,
            description=description,
            options=options,
        )

    async def update(
        self,
        type: TypeName,
        name: str,
        source: str,
        *,
        include: str | None = None,
        group: str | None = None,
        expected_hash: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> ChangeResult:
        """Replace a source. What others changed since it was read is merged in, or conflicts."""
        ref = await self.resolve(type, name, group=group)
        edit = whole_text(ref.type, source, ref.type.part(include), expected_hash)
        return await update.update(self._link, ref, [edit], options)

    async def edit(
        self,
        type: TypeName,
        name: str,
        change: Callable[[str], str],
        *,
        include: str | None = None,
        group: str | None = None,
        expected_hash: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> ChangeResult:
        """Change a source by a pure function of its text, which may be called several times."""
        ref = await self.resolve(type, name, group=group)
        edit = Edit(change, ref.type.part(include), expected_hash)
        return await update.update(self._link, ref, [edit], options)

    async def replace_method(
        self,
        name: str,
        method: str,
        body: str,
        *,
        include: str | None = None,
        expected_hash: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> ChangeResult:
        """Replace a method of a class by a bare body or a whole METHOD ... ENDMETHOD block."""
        return await self.edit(
            CLASS,
            name,
            lambda text: edits.replace_method(text, method, normalize(body)),
            include=include,
            expected_hash=expected_hash,
            **options,
        )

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
        return await delete.delete(self._link, ref, expected_hash, options)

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
        ref = await resolve.for_reading(self._link, type, name, group)
        unsaved = None
        if source is not None:
            check_limits(source, abap=False)
            unsaved = {ref.type.part(include): normalize(source)}
        program = await resolve.main_program(self._link, ref, main_program)
        return await self._link.executor.run(checks.check(ref, version, unsaved, program))

    async def activate(
        self, *refs: ObjectRef, preaudit: bool = True, main_program: str | None = None
    ) -> ActivationReport:
        """Activate objects together. A failure is in the report, not an exception."""
        return await activation.activate(self._link, refs, preaudit=preaudit, program=main_program)

    async def inactive(self) -> tuple[Draft, ...]:
        """The user's objects and parts that wait for activation."""
        return await self._link.executor.run(inactive_objects())
