"""Changing a piece of an object, such as a method, without giving its whole source."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Unpack

from attrs import evolve

from adt_core._context.base import Service, ServiceContext
from adt_core._repository import resolve
from adt_core._write.class_parts import class_parts, member_edits, split_of
from adt_core._write.model import ChangeResult, Edit, WriteOptions
from adt_core._write.sets.items import ObjectEdit, collect
from adt_core._write.unused import refuse_options
from adt_core._write.update import update
from adt_core.abap import definitions, edits, members
from adt_core.abap.outline import NoSuchUnit, find_method
from adt_core.abap.replace import replace_text
from adt_core.abap.text import within_limits
from adt_core.errors import InvalidInput
from adt_core.objects.naming import TypeName, ref_of, takes_ref
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import CLASS, MAIN, object_type
from adt_core.ops.content import all_parts
from adt_core.ops.documents import text_elements
from adt_core.ops.documents.text_elements import CATEGORIES, SYMBOLS, Texts
from adt_core.policy import names_in


class EditOptions(WriteOptions, total=False):
    """The keyword arguments of a change to existing source."""

    include: str | None
    """One part of a class. Methods are found without it."""
    group: str | None
    """The function group of a module or include. By default it is searched for."""
    expected_hash: str | None
    """The text that the change is based on. By default, the nearest that was read or written."""
    overwrite: bool
    """Replace whatever SAP holds, read or not. This is for scripts that own their objects."""


def write_options(options: EditOptions) -> WriteOptions:
    rest = options.copy()
    rest.pop("include", None)
    rest.pop("group", None)
    rest.pop("expected_hash", None)
    rest.pop("overwrite", None)
    return rest


async def apply(
    ctx: ServiceContext,
    ref: ObjectRef,
    found: Sequence[Edit],
    options: EditOptions,
    then: Callable[[ChangeResult], Awaitable[None]] | None = None,
) -> ChangeResult:
    """Make edits on the base that the options name."""
    hashes = _hashes_by_part(ctx, ref, found, options.get("expected_hash") or "")
    overwrite = options.get("overwrite", False)
    based = [evolve(e, expected_hash=hashes.get(e.part), overwrite=overwrite) for e in found]
    if ctx.collected is not None:
        return collect(ctx, ObjectEdit(ref, based, then=then), write_options(options))
    result = await update(ctx, ref, based, write_options(options))
    if then:
        await then(result)
    return result


def _hashes_by_part(
    ctx: ServiceContext, ref: ObjectRef, found: Sequence[Edit], given: str
) -> dict[str, str]:
    """Each hash is for the part that it came with, or else for the one that is replaced."""
    hashes = names_in(given)
    known = {part: ctx.baselines.hashes(ref, part) for part in all_parts(ref) if hashes}
    by_part = {}
    for edit in found:
        if digest := next((each for each in hashes if each in known.get(edit.part, ())), None):
            by_part[edit.part] = digest
    if rest := [each for each in hashes if not any(each in own for own in known.values())]:
        meant = [edit.part for edit in found if edit.replaces] or [edit.part for edit in found]
        if len(meant) > 1:
            raise InvalidInput(
                f"The hash {rest[0]} came with none of the parts {' and '.join(meant)}.",
                hint="Leave it out, or change each part in a call of its own.",
            )
        by_part.setdefault(meant[0], rest[0])
    return by_part


def _class(name: str | ObjectRef, options: EditOptions) -> ObjectRef:
    """The class that a change to a method is for."""
    refuse_options(options, "a class", "group", "main_program")
    return ref_of(name, CLASS)


def _piece(text: str) -> str:
    """A piece of source, if its size is within the limits. Line lengths are checked later."""
    return within_limits(text, abap=False)


def _implementation(method: str, local_class: str | None, text: str) -> range:
    return find_method(text, method, local_class=local_class).lines


class Editing(Service):
    """The changes of `client.objects` that name only a piece of a source."""

    @takes_ref
    async def edit(
        self,
        type: TypeName,
        name: str,
        change: Callable[[str], str],
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Change a source by a function of its text.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            change: Gives the new text for the old. It may be called several times, so it must have
                no side effects.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`,
                `main_program`, `include`, `group`, `expected_hash` and `overwrite`, as for
                `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            AdtError: Any of those that `update` raises.

        """
        return await self._edit_part(type, name, Edit(change), options)

    @takes_ref
    async def replace(
        self,
        type: TypeName,
        name: str,
        pairs: Sequence[tuple[str, str]],
        *,
        method: str | None = None,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Replace pieces of text in a source. All of them are replaced, or none.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            pairs: Each old text, which must occur exactly once, with its new one.
            method: Of a class: search only the implementation of this method, in whichever include.
            local_class: The local class that has the method, where several have one of that name.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`,
                `main_program`, `include`, `group`, `expected_hash` and `overwrite`, as for
                `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: An old text is missing, occurs several times or overlaps another.
            AdtError: Any of those that `update` raises.

        """
        pairs = list(pairs)
        for pair in pairs:
            if not isinstance(pair, tuple | list):
                raise TypeError('`pairs` is a list of pairs, such as [("old", "new")].')
            for piece in pair:
                _piece(piece)
        if not method:
            refuse_options({"local_class": local_class}, "a call without `method`", "local_class")
            return await self.edit(type, name, lambda text: replace_text(text, pairs), **options)
        if (row := object_type(type)) is not CLASS:
            refuse_options({"method": method}, f"a {row.label}", "method")

        def change(text: str, owner: str | None) -> str:
            lines = _implementation(method, owner, text)
            return replace_text(text, pairs, lines, f"the method {method.strip()}")

        return await self._edit_member(name, method, local_class, change, options)

    @takes_ref
    async def replace_unit(
        self, type: TypeName, name: str, unit: str, body: str, **options: Unpack[EditOptions]
    ) -> ChangeResult:
        """Replace a FORM or a MODULE, which must have been read.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            unit: The name of the FORM or MODULE.
            body: Its new statements, or the whole block.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`,
                `main_program`, `include`, `group`, `expected_hash` and `overwrite`, as for
                `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: There is no such unit, or its name is ambiguous.
            AdtError: Any of those that `update` raises.

        """
        edit = Edit(
            lambda text: edits.replace_unit(text, unit, _piece(body)),
            replaces=True,
            piece=lambda text: edits.find_unit(text, unit).lines,
        )
        return await self._edit_part(type, name, edit, options)

    async def replace_method(
        self,
        name: str | ObjectRef,
        method: str,
        body: str,
        *,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Replace the implementation of a method, which must have been read.

        Args:
            name: The name or the `ObjectRef` of the class.
            method: A name such as `total`, `zif_order~total` or `lcl_helper=>total`.
            body: Its new statements, or the whole block from METHOD to ENDMETHOD.
            local_class: The local class that has the method, where several have one of that name.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`, `include`,
                `expected_hash` and `overwrite`, as for `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: There is no such method, or its name is ambiguous.
            AdtError: Any of those that `update` raises.

        """

        def change(text: str, owner: str | None = local_class) -> str:
            return edits.replace_method(text, method, _piece(body), local_class=owner)

        lines = partial(_implementation, method)
        edit = Edit(change, replaces=True, piece=partial(lines, local_class))
        if self._ctx.collected is None:
            with suppress(NoSuchUnit):  # Most are in the main source: this saves a request.
                return await self._edit_part(CLASS, _class(name, options).name, edit, options)
        return await self._edit_member(name, method, local_class, change, options, lines=lines)

    async def replace_signature(
        self,
        name: str | ObjectRef,
        method: str,
        declaration: str,
        *,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Replace the declaration of a method, which must have been read. Its body stays.

        Args:
            name: The name or the `ObjectRef` of the class.
            method: A name such as `total` or `lcl_helper=>total`.
            declaration: The new METHODS or CLASS-METHODS statement.
            local_class: The local class that has the method, where several have one of that name.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`, `include`,
                `expected_hash` and `overwrite`, as for `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: There is no such method, or the statement declares another one.
            AdtError: Any of those that `update` raises.

        """

        def change(text: str, owner: str | None) -> str:
            return members.replace_declaration(text, method, _piece(declaration), local_class=owner)

        def lines(owner: str | None, text: str) -> range:
            return members.declaration_lines(text, method, local_class=owner)

        return await self._edit_member(name, method, local_class, change, options, lines=lines)

    async def replace_definition(
        self, name: str | ObjectRef, definition: str, **options: Unpack[EditOptions]
    ) -> ChangeResult:
        """Replace the definition of a class, which must have been read. Its implementation stays.

        Args:
            name: The name or the `ObjectRef` of the class.
            definition: One CLASS ... DEFINITION ... ENDCLASS. block. With `include` it is that of a
                local class, or else a text for the whole include that drops none of its classes.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`, `include`,
                `expected_hash` and `overwrite`, as for `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: It defines another class, adds a method that is not implemented, or drops
                one that is.
            AdtError: Any of those that `update` raises.

        """
        ref, text = _class(name, options), _piece(definition)
        part = CLASS.part(options.get("include"))
        change = partial(definitions.replace_definition, definition=text, is_include=part != MAIN)
        lines = partial(definitions.replaced_lines, definition=text, is_include=part != MAIN)
        edit = Edit(change, part, replaces=True, piece=lines)
        return await apply(self._ctx, ref, [edit], options)

    async def change_visibility(
        self,
        name: str | ObjectRef,
        method: str,
        visibility: str,
        *,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Move the declaration of a method to another section.

        Args:
            name: The name or the `ObjectRef` of the class.
            method: A name such as `total` or `lcl_helper=>total`.
            visibility: `public`, `protected` or `private`.
            local_class: The local class that has the method, where several have one of that name.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`, `include`,
                `expected_hash` and `overwrite`, as for `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: There is no such method or visibility.
            AdtError: Any of those that `update` raises.

        """

        def change(text: str, owner: str | None) -> str:
            return members.change_visibility(text, method, visibility, local_class=owner)

        return await self._edit_member(name, method, local_class, change, options)

    async def delete_method(
        self,
        name: str | ObjectRef,
        method: str,
        *,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Remove the declaration and the implementation of a method, which must have been read.

        Args:
            name: The name or the `ObjectRef` of the class.
            method: A name such as `total` or `lcl_helper=>total`.
            local_class: The local class that has the method, where several have one of that name.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`, `include`,
                `expected_hash` and `overwrite`, as for `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: There is no such method, or its name is ambiguous.
            AdtError: Any of those that `update` raises.

        """

        def change(text: str, owner: str | None) -> str:
            return members.delete_method(text, method, local_class=owner)

        lines = partial(_implementation, method)
        return await self._edit_member(name, method, local_class, change, options, lines=lines)

    async def add_method(
        self,
        name: str | ObjectRef,
        declaration: str,
        body: str | None = None,
        *,
        visibility: str = "public",
        abstract: bool = False,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Declare and implement a new method.

        Args:
            name: The name or the `ObjectRef` of the class.
            declaration: A METHODS or CLASS-METHODS statement, or only a name. The method of an
                interface, such as `zif_order~total`, is only implemented.
            body: Its statements. By default the implementation is empty.
            visibility: `public`, `protected` or `private`.
            abstract: Declare it as abstract, without an implementation.
            local_class: The local class to add it to. By default, the global class.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint`, `preflight`, `include`,
                `expected_hash` and `overwrite`, as for `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: The method exists already, or there is no such local class.
            AdtError: Any of those that `update` raises.

        """
        ref = _class(name, options)
        declaration, body = _piece(declaration), body and _piece(body)
        local_class = members.class_name(declaration, local_class)
        defined, implemented = split_of(
            await class_parts(self._ctx, ref, options.get("include")), local_class
        )
        changes: dict[str, Callable[[str], str]] = {}
        if defined == implemented or not members.needs_implementation(
            declaration, abstract=abstract
        ):
            changes[defined] = lambda text: members.add_method(
                text,
                declaration,
                body,
                visibility=visibility,
                abstract=abstract,
                local_class=local_class,
            )
            return await self._apply(ref, changes, options)
        if "~" not in declaration or " " in declaration.strip():
            changes[defined] = lambda text: members.add_declaration(
                text, declaration, visibility=visibility, local_class=local_class
            )
        changes[implemented] = lambda text: members.add_implementation(
            text, declaration, body, local_class=local_class
        )
        return await self._apply(ref, changes, options)

    @takes_ref
    async def set_text_symbols(
        self, type: TypeName, name: str, symbols: str, **options: Unpack[EditOptions]
    ) -> ChangeResult:
        """Add, change or remove text symbols of a program, class or function group.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            symbols: Lines of `KEY=text`. `KEY=` removes a symbol. Those not mentioned stay.
            **options: `transport`, `dry_run`, `activate`, `expected_hash` and `overwrite`, as for
                `update`.

        Returns:
            What was written, with the outcome of the check and of any activation. Look at `ok`.

        Raises:
            InvalidInput: The type has no text symbols, or a line cannot be read.
            AdtError: Any of those that `update` raises.

        """
        return await self._set_texts(type, name, {SYMBOLS: symbols}, options)

    @takes_ref
    async def set_text_elements(
        self,
        type: TypeName,
        name: str,
        *,
        symbols: Texts | None = None,
        selections: Texts | None = None,
        headings: Texts | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Add, change or remove text symbols, selection texts and list headings, in one change.

        Each kind is given as lines of `KEY=text`, or as the `TextElement`s that
        `documents.text_elements` returns. An empty text removes an entry. Those not mentioned stay.

        Args:
            type: `PROG`, `FUGR` or `CLAS`, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZORDER_REPORT`, in any letter case.
            symbols: Such as `001=Open orders`. A class has only these.
            selections: Such as `P_BUKRS=Company code`. `P_BUKRS=@DDICReference` takes the label
                from the dictionary.
            headings: `listHeader`, and `columnHeader_1` to `columnHeader_4`.
            **options: `transport`, `dry_run`, `activate`, `expected_hash` and `overwrite`, as for
                `update`.

        Returns:
            What was written, with the outcome of any activation. Look at `ok`.

        Raises:
            InvalidInput: The type has no such texts, a line cannot be read, or a text is too long.
            AdtError: Any of those that `update` raises.

        """
        given = zip(CATEGORIES, (symbols, selections, headings), strict=True)
        texts = {category: own for category, own in given if own}
        if not texts:
            raise InvalidInput("Give symbols, selections or headings.")
        return await self._set_texts(type, name, texts, options)

    async def _set_texts(
        self, type: TypeName, name: str, texts: Mapping[str, Texts], options: EditOptions
    ) -> ChangeResult:
        unused = ("include", "group", "main_program", "check", "lint", "preflight")
        refuse_options(options, "text elements", *unused)
        ref, found = resolve.as_named(type, name, None), []
        for category, given in texts.items():
            text_elements.require_category(ref, category)
            merge = partial(text_elements.merged, ref, category, given)
            found.append(Edit(merge, category, replaces=True))
        return await apply(self._ctx, ref, found, options)

    async def _edit_part(
        self, type: TypeName, name: str, edit: Edit, options: EditOptions
    ) -> ChangeResult:
        ref = await resolve.for_changing(self._ctx, type, name, options.get("group"))
        part = ref.type.part(options.get("include"))
        ref.source_uri(part)  # Refuses a type without source.
        return await apply(self._ctx, ref, [evolve(edit, part=part)], options)

    async def _edit_member(
        self,
        name: str | ObjectRef,
        method: str,
        local_class: str | None,
        change: Callable[[str, str | None], str],
        options: EditOptions,
        *,
        lines: Callable[[str | None, str], range] | None = None,
    ) -> ChangeResult:
        """Change a method in each part that has it."""
        ref = _class(name, options)
        parts = await class_parts(self._ctx, ref, options.get("include"))
        found = await asyncio.to_thread(member_edits, parts, method, local_class, change, lines)
        return await apply(self._ctx, ref, found, options)

    async def _apply(
        self, ref: ObjectRef, changes: dict[str, Callable[[str], str]], options: EditOptions
    ) -> ChangeResult:
        found = [Edit(change, part) for part, change in changes.items()]
        return await apply(self._ctx, ref, found, options)
