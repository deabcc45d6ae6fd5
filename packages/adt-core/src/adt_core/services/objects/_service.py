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
from adt_core._write.locking import held_locks
from adt_core._write.model import (
    ActivationReport,
    ChangeResult,
    Edit,
    WriteOptions,
    document_fields,
    field_edit,
    is_alike,
    storable,
    whole_text,
)
from adt_core._write.new_object import NewObject
from adt_core._write.review import review_activation
from adt_core._write.sets.items import ObjectRemoval, collect
from adt_core._write.unused import refuse_options
from adt_core.abap.function_source import compose
from adt_core.abap.signature import FunctionParameter
from adt_core.abap.text import check_limits, normalize
from adt_core.errors import InvalidInput
from adt_core.objects.naming import TypeName, takes_ref, wrong_naming
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content, ObjectType
from adt_core.ops.activation import Draft, inactive_objects
from adt_core.ops.checks import CheckReport
from adt_core.ops.documents.text_elements import Texts
from adt_core.ops.source import Version
from adt_core.services.objects import _origins
from adt_core.services.objects._editing import Editing, EditOptions, apply
from adt_core.services.objects._reading import Reading


def _replacements(
    ref: ObjectRef,
    include: str | None,
    source: str,
    fields: Mapping[str, object],
    parameters: Sequence[FunctionParameter] | None,
) -> list[Edit]:
    """The edits of an update: that of the source, if there is one, and then that of the fields."""
    part, given = ref.type.part(include), document_fields(ref, fields, source)
    if not ref.type.has_signature:
        refuse_options({"parameters": parameters}, ref, "parameters")
    if ref.type.content is Content.DOCUMENT:
        if not given:
            raise InvalidInput(f"No field of {ref} is given.")
        return [field_edit(ref, given)]
    properties = [field_edit(ref, given)] if given else []
    if ref.type.has_signature and (source.strip() or parameters is not None):
        text = storable(ref.type, source)
        composed = partial(compose, ref.name, text, parameters)
        return [Edit(composed, part, is_whole=bool(text), replaces=True), *properties]
    if properties and not source:
        refuse_options({"include": part != MAIN}, "the properties of an object", "include")
        return properties
    return [whole_text(ref.type, source, part), *properties]


class Objects(Reading, Editing):
    """Read, create, change, check, activate and delete repository objects: `client.objects`.

    A call names its object by type and name, as in `read("CLAS", "ZCL_ORDER")`, or by one
    `ObjectRef`, as in `update(source.ref, text)`. A type is a short code (`CLAS`), a slash code
    (`CLAS/OC`) or an alias (`class`), in any letter case. A change leaves a draft, unless it is
    called with `activate=True`.
    """

    @takes_ref
    async def resolve(self, type: TypeName, name: str, *, group: str | None = None) -> ObjectRef:
        """Make the reference for a type and a name.

        SAP is asked only for what these leave open: a member's function group, or whether a `TABL`
        is a table or a structure. So a reference does not prove that the object exists.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            group: The function group of a module or include. By default it is searched for.

        Returns:
            The reference, which every call takes in place of a type and a name.

        Raises:
            NotFound: SAP was asked, and has no such object.
            InvalidInput: The type is unknown, or the name is not an object name.

        """
        return await resolve.for_changing(self._ctx, type, name, group)

    async def resolve_all(
        self, named: Iterable[tuple[TypeName, str, str | None]]
    ) -> list[ObjectRef]:
        """Like `resolve`, for up to 500 objects side by side.

        Args:
            named: The type, name and function group of each. The group may be None.

        Returns:
            The references, in the same order.

        Raises:
            NotFound: SAP was asked about one, and has no such object.
            InvalidInput: There are none or too many, or a type or a name is faulty.

        """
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
        text_elements: Mapping[str, Texts] | None = None,
        **options: Unpack[WriteOptions],
    ) -> ChangeResult:
        """Create an object with its first content.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: All in upper case or all in lower case.
            source: Its text. Without one it keeps what SAP generates.
            package: By default `$TMP`. A member of a function group takes the group's.
            description: Its short text.
            group: The function group of a new module or include.
            fields: The content of a type that has no source, such as a domain, or the attributes
                of one that has, as for `update`.
            parameters: The signature of a function module.
            text_elements: Its `symbols`, `selections` and `headings`, as for `set_text_elements`.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight` and
                `main_program`, as for `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            AlreadyExists: The name is taken.
            CheckFailed: The source has errors that block it.
            InvalidInput: The name, the description or a field does not suit the type.
            TransportError: The package needs a transport request, or another one.
            Refused: The policy forbids it, or the reviewer declined it.

        """
        new = NewObject(
            type=type,
            name=name,
            source=source,
            package=package,
            description=description,
            group=group,
            fields=fields or {},
            parameters=parameters,
            text_elements=text_elements or {},
        )
        if self._ctx.collected is not None:
            return collect(self._ctx, new, options)
        return await create.create(self._ctx, new, options)

    async def create_all(
        self,
        items: Sequence[NewObject],
        *,
        activate_at_end: bool = False,
        **options: Unpack[WriteOptions],
    ) -> BatchResult:
        """Check several new objects, then create them in order. The first failure ends the batch.

        Args:
            items: Up to 500 objects, each after those that it needs.
            activate_at_end: Activate them together at the end, and not each at once.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight` and
                `main_program`, as for `update`. Here `activate` is true by default.

        Returns:
            What was created, what failed and what was not tried. Look at `ok`. `changes.undo` takes
            its `batch_id`.

        Raises:
            AdtError: Any of those that `create` raises, from the checks before the first write.

        """
        if not all(isinstance(item, NewObject) for item in items):
            raise TypeError("Each item must be a NewObject.")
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
        """Replace a source, or set fields, or both.

        What others have changed since this client read the object is merged in. Fields that are not
        given stay, and so does a function module's signature.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            source: The whole new text of the part.
            fields: New values for a type that has no source, such as a domain. A type with source
                has `description`, a program or function group `fixPointArithmetic`, and a function
                module `processingType` (`normal`, `rfc` or `update`) and `updateTaskKind`.
            parameters: The signature of a function module.
            **options: `transport` is the request to record it in, by default the one that holds the
                object. `dry_run` prepares and checks, and writes nothing. `activate` activates the
                draft. `check` and `lint` say whether new errors from SAP's syntax check and from
                abaplint block the change, by default as configured. `preflight=False` skips the
                local checks of CDS and RAP rules. `main_program` is for an include that several
                programs use. `include` names a part of a class, and `group` the function group of a
                module or include. `expected_hash` names the text that the change is based on.
                `overwrite` replaces whatever SAP holds, read or not.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            NotFound: There is no such object.
            Conflict: Text that would be replaced was not read, or others changed the same lines.
            CheckFailed: The change brings errors that block it.
            ObjectLocked: Somebody else is editing the object.
            TransportError: The change needs a transport request, or another one.
            Refused: The policy forbids it, or the reviewer declined it.
            OutcomeUnknown: The change was sent, and its result could not be found out.

        """
        ref = await self.resolve(type, name, group=options.get("group"))
        edits = _replacements(ref, options.get("include"), source, fields or {}, parameters)
        result = await apply(self._ctx, ref, edits, options)
        return result.noted(create.comment_block_note(ref, source))

    @takes_ref
    async def upload(
        self,
        type: TypeName,
        name: str,
        path: str | Path,
        *,
        fields: Mapping[str, object] | None = None,
        parameters: Sequence[FunctionParameter] | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Like `update`, with the text of a local file.

        A file from `download` or from a sync folder is merged on the basis of the text that it was
        made from.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            path: A UTF-8 file under the file roots.
            fields: The description and attributes to set along, as for `update`.
            parameters: The signature of a function module.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`,
                `main_program`, `include`, `group`, `expected_hash` and `overwrite`, as for
                `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            StorageError: The file cannot be read.
            InvalidInput: The file was downloaded from another part than `include`.
            AdtError: Any of those that `update` raises.

        """
        ctx = self._ctx
        file, text = ctx.local_path(path), await self.read_file(path)
        ref = await self.resolve(type, name, group=options.get("group"))
        options["group"] = ref.group
        if fields and not text.strip():
            raise InvalidInput(f"{file.name} is empty, which would wipe {ref}.")
        origin = await asyncio.to_thread(_origins.origin_of, ctx, file, ref)
        if not origin:
            return await self.update(
                ref.type, ref.name, text, fields=fields, parameters=parameters, **options
            )
        if ref.type.part(options.get("include") or origin.part) != origin.part:
            raise InvalidInput(f"{file.name} was downloaded from the part {origin.part} of {ref}.")
        origin = await _origins.with_text(ctx, ref, origin)
        await _origins.require_not_older(ctx, ref, origin, file, text, options=options)
        if origin.text is None and not options.get("overwrite"):
            options["expected_hash"] = _origins.hash_to_go_by(ctx, ref, origin, options)
        edit, *more = _replacements(ref, origin.part, text, fields or {}, parameters)
        edit = evolve(edit, base=origin.text)
        text = storable(ref.type, text)

        async def move_origin(result: ChangeResult) -> None:
            for change in (each for each in result.parts if each.part == edit.part):
                if result.written and change.is_changed and not result.is_partial:
                    # A file that lacks what was merged in must not pass for SAP's text.
                    has_all = is_alike(text, change.after)
                    base = change.after if has_all and not change.merged else text
                    await origin.move(base, text, change.before if has_all else None)

        result = await apply(ctx, ref, [edit, *more], options, move_origin)
        return result.noted(create.comment_block_note(ref, text))

    async def read_file(self, path: str | Path) -> str:
        """Read a local file, with the limits that `upload` applies.

        Args:
            path: A UTF-8 file under the file roots. A relative path starts at the first root.

        Returns:
            Its text.

        Raises:
            Refused: The path is outside the file roots, or is one of the toolkit's own files.
            StorageError: The file is missing, or is not UTF-8.

        """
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
        """Delete an object. The journal keeps its source for `changes.undo`.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            group: The function group of a module or include. By default it is searched for.
            expected_hash: Delete it only while its source has this hash.
            transport: The request to record it in. By default, the one that holds the object.
            dry_run: Delete nothing, and say what would go and what uses it.

        Returns:
            What was deleted. Its `notes` say what an undo would not bring back.

        Raises:
            NotFound: There is no such object.
            Conflict: It has changed since it was read, or holds another person's unread draft.
            ObjectLocked: Somebody else is editing the object.
            TransportError: The deletion needs a transport request, or another one.
            Refused: The policy forbids it, or the reviewer declined it.

        """
        ref = await self.resolve(type, name, group=group)
        options = WriteOptions(transport=transport, dry_run=dry_run)
        if self._ctx.collected is not None:
            return collect(self._ctx, ObjectRemoval(ref, expected_hash=expected_hash), options)
        return await delete.delete(self._ctx, ref, expected_hash, options)

    @takes_ref
    async def lock(self, type: TypeName, name: str, *, group: str | None = None) -> str | None:
        """Keep an object locked until `unlock`, the idle limit or the end of the client.

        Changes lock by themselves. This is for keeping others out between calls.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            group: The function group of a module or include. By default it is searched for.

        Returns:
            The transport request that holds the object, if any.

        Raises:
            ObjectLocked: Somebody else is editing the object.
            LimitExceeded: This client keeps 20 locks already.
            Refused: The policy forbids changing the object.

        """
        return (
            await held_locks.hold(self._ctx, await self.resolve(type, name, group=group))
        ).transport

    @takes_ref
    async def unlock(self, type: TypeName, name: str, *, group: str | None = None) -> bool:
        """Release a lock that `lock` took.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            group: The function group of a module or include. By default it is searched for.

        Returns:
            False if this client did not hold the lock, or no longer did.

        Raises:
            OutcomeUnknown: SAP did not answer, so the lock may still be there.

        """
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
        """Run SAP's syntax check on a stored version, or on text that is not saved.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            source: Text to check in place of the stored one.
            include: The part of a class that `source` stands for.
            group: The function group of a module or include. By default it is searched for.
            version: `inactive` for the newest version, or `active`.
            main_program: The program to check an include in, if several use it.

        Returns:
            SAP's messages. Syntax errors are in the report, and raise nothing.

        Raises:
            InvalidInput: The source is over a limit, or an include's main program is not clear.

        """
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
        """Activate one object, or several together.

        A draft that holds another person's work is put before the reviewer first.

        Args:
            *objects: A type and a name, such as `"CLAS", "ZCL_ORDER"`, or up to 500 `ObjectRef`s.
            group: With a type and a name, the function group of a module or include.
            preaudit: Have SAP first list the drafts that belong with these objects.
            main_program: The program to activate an include in, if several use it.

        Returns:
            The verdict on each object. A failed activation raises nothing: look at `ok`.

        Raises:
            Conflict: A draft holds another person's work, and nobody has accepted its activation.
            InvalidInput: No object is named, or its type cannot be activated.
            Refused: The policy forbids it, or the reviewer declined it.

        """
        refs = [each for each in objects if isinstance(each, ObjectRef)]
        match objects:
            case (str() | ObjectType() as kind, str() as name):
                refs = [await self.resolve(kind, name, group=group)]
            case _ if len(refs) < len(objects):
                raise wrong_naming(*objects)
            case _ if group:
                raise TypeError("`group` goes with a type and a name. A ref has its own.")
        activation.check_batch_size(len(set(refs)))
        return await activation.activate(
            self._ctx, refs, preaudit=preaudit, program=main_program, ask=review_activation
        )

    async def inactive(self) -> tuple[Draft, ...]:
        """List what the user has changed and not yet activated.

        Returns:
            One entry for each inactive object or part.

        Raises:
            SapError: SAP refused the request.

        """
        return await self._ctx.executor.run(inactive_objects())
