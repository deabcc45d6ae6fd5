"""The public calls."""

from collections.abc import Iterable
from typing import Unpack

from adt_core._context.base import Service
from adt_core._repository import resolve
from adt_core._repository.scope import MAX_LISTED
from adt_core._write.checks import prechecks
from adt_core._write.model import WriteOptions
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.naming import TypeName, takes_ref
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.services.refactor import _elements, _members, _naming, _objects, _sources
from adt_core.services.refactor._extraction import plan_extraction
from adt_core.services.refactor._plan import Refactoring, carry_out
from adt_core.services.refactor._replacing import Replacement, plan_replacement
from adt_core.services.search import Search

_MOST_HITS = 100_000
_CODE_TYPES = tuple(
    row
    for row in types.TYPES
    if row.content in _sources.CODE and not (row.in_group or row.is_dictionary)
)


class Refactor(Service):
    """Changes that span objects. Each is one change set: made whole or not at all, with one undo.

    SAP is only asked where a name stands. The edits take the same way as any other change.
    """

    @takes_ref
    async def rename(
        self,
        type: TypeName,
        name: str,
        new_name: str,
        *,
        method: str | None = None,
        old_name: str | None = None,
        line: int | None = None,
        column: int | None = None,
        include: str | None = None,
        local_class: str | None = None,
        group: str | None = None,
        expected_hash: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> Refactoring:
        """Rename a method, attribute, parameter, type, constant, variable, FORM or CDS element.

        Args:
            type: The type of the object that declares it, or uses it at `line`.
            name: The name of that object.
            new_name: The new name. In one letter case, it takes on that of each place.
            method: Alone, the method to rename. With `old_name`, the method or FORM whose parameter
                or variable that is.
            old_name: The name to rename.
            line: Where the name stands in the newest source, counted from 1.
            column: Its column, counted from 1, in place of `old_name`.
            include: The class include that holds it.
            local_class: The class that declares it, where several do.
            group: The function group of a function module or an include.
            expected_hash: That of the version in which `line` was counted.
            **options: As for every change.

        Returns:
            The change set, the lines that still hold the old name, and where more can be.

        Raises:
            InvalidInput: The old name is not found or is ambiguous, or the new one is taken.
            Conflict: SAP's positions do not fit a source, or a colleague's change conflicts.
            ObjectLocked: Somebody is editing one of the objects.

        """
        ctx = prechecks.begin(self._ctx, options, name)
        ref = await resolve.for_changing(ctx, type, name, group)
        if ref.type.content is not Content.ABAP and ref.type is not types.DATA_DEFINITION:
            raise InvalidInput(f"Names can be renamed in ABAP and CDS views, not in {ref}.")
        texts = await _sources.own_texts(ctx, ref)
        wanted = _naming.Wanted(
            name=old_name,
            method=method,
            local_class=local_class,
            include=include,
            line=line,
            column=column,
        )
        if line:
            part = ref, ref.type.part(include)
            _sources.require_as_seen(ctx, part, texts.get(part, ""), (line, line), expected_hash)
        if ref.type.content is Content.ABAP:
            place = _naming.find(texts, wanted)
            plan = await _members.plan_rename(ctx, place, new_name, options.get("transport"))
        else:
            old = old_name.strip() if old_name else _naming.find(texts, wanted).name
            plan = await _elements.plan_rename(ctx, ref, texts[ref, MAIN], old, new_name)
        return await carry_out(ctx, plan, options)

    @takes_ref
    async def rename_object(
        self, type: TypeName, name: str, new_name: str, **options: Unpack[WriteOptions]
    ) -> Refactoring:
        """Copy a class, interface, program or CDS view to a new name, and change its users.

        With `activate`, the old object is deleted once all the rest is active. Without, it stays.

        Args:
            type: The object's type.
            name: Its name.
            new_name: The name of the copy, which gets the package, description and text elements.
            **options: As for every change.

        Returns:
            The change set, the lines that still hold the old name, and what was not copied.

        Raises:
            AlreadyExists: The new name is taken.
            InvalidInput: The object cannot be copied whole, or has a user that has no source.
            Declined: The review of the deletion was declined, or nobody could be asked.
            ObjectLocked: Somebody is editing one of the objects.

        """
        ctx = prechecks.begin(self._ctx, options, name)
        ref = await resolve.for_changing(ctx, type, name, None)
        plan = await _objects.plan_rename(ctx, ref, new_name, deletes=bool(options.get("activate")))
        return await carry_out(ctx, plan, options)

    @takes_ref
    async def extract_method(
        self,
        type: TypeName,
        name: str,
        new_name: str,
        start_line: int,
        end_line: int,
        *,
        include: str | None = None,
        group: str | None = None,
        expected_hash: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> Refactoring:
        """Move statements of a method into a new one, with the signature that SAP proposes.

        Args:
            type: The type of the object that holds the method.
            name: The name of that object.
            new_name: The name of the new method.
            start_line: The first line, counted from 1 in the newest source.
            end_line: The last line.
            include: The class include that holds them.
            group: The function group of an include.
            expected_hash: That of the version in which the lines were counted.
            **options: As for every change.

        Returns:
            The change set, with the new signature among the notes.

        Raises:
            InvalidInput: The lines are not whole statements of one method, or the name is taken.
            SapError: SAP cannot extract them.
            Conflict: The source was changed meanwhile.

        """
        ctx = prechecks.begin(self._ctx, options, name)
        ref = await resolve.for_changing(ctx, type, name, group)
        part, lines = (ref, ref.type.part(include)), (start_line, end_line)
        texts = await _sources.own_texts(ctx, ref)
        _sources.require_as_seen(ctx, part, texts.get(part, ""), lines, expected_hash)
        plan = await plan_extraction(
            ctx, part, texts, lines, new_name, transport=options.get("transport")
        )
        return await carry_out(ctx, plan, options)

    async def replace_all(
        self,
        query: str,
        replacement: str,
        packages: str | ObjectRef | Iterable[str | ObjectRef] = (),
        *,
        objects: Iterable[ObjectRef] = (),
        in_transport: str | None = None,
        regex: bool = False,
        case_sensitive: bool = False,
        everywhere: bool = False,
        include_subpackages: bool = True,
        object_types: TypeName | Iterable[TypeName] = (),
        object_filter: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> Refactoring:
        r"""Replace a text or a pattern in the newest sources of a scope, line by line.

        Give one of `packages`, `objects` and `in_transport`.

        Args:
            query: The text. It also matches within a longer word.
            replacement: What takes its place. With `regex`, `\1` stands for a group.
            packages: Names, references, or masks such as `Z*`.
            objects: Up to 500 references.
            in_transport: A request or task, whose objects are the scope.
            regex: `query` is a regular expression.
            case_sensitive: Letter case matters.
            everywhere: Also replace within literals and comments, which are else only listed.
            include_subpackages: The packages below `packages` count too.
            object_types: In packages, by default all ABAP and CDS, but no tables or structures.
            object_filter: Only objects whose names match this mask, such as `ZCL_*`.
            **options: As for every change.

        Returns:
            The change set, and the hits that were left alone.

        Raises:
            InvalidInput: Nothing matches, or a part of the scope could not be searched.
            ObjectLocked: Somebody is editing one of the objects.

        """
        ctx = prechecks.begin(self._ctx, options)
        wanted = Replacement(
            query=query,
            new=replacement,
            is_regex=regex,
            is_case_sensitive=case_sensitive,
            is_everywhere=everywhere,
        )
        scan = await Search(self._ctx).scan(
            query,
            packages,
            transport=in_transport,
            objects=objects,
            case_sensitive=case_sensitive,
            regex=regex,
            include_subpackages=include_subpackages,
            object_types=object_types or (_CODE_TYPES if packages else ()),
            object_filter=object_filter,
            version="inactive",
            max_objects=MAX_LISTED,
            max_hits_per_object=_MOST_HITS,
            max_hits=_MOST_HITS,
        )
        return await carry_out(ctx, await plan_replacement(ctx, scan, wanted), options)
