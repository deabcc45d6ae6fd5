"""Changes to an existing object that do not resend it."""

from collections.abc import Callable, Sequence
from typing import Unpack

from adt_core.abap import edits, members
from adt_core.abap.outline import NoSuchUnit
from adt_core.abap.replace import replace_text
from adt_core.abap.text import within_limits
from adt_core.abap.text_symbols import merge_symbols
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import CLASS
from adt_core.ops.content import SYMBOLS
from adt_core.ops.documents.text_elements import pool_uri
from adt_core.services import resolve
from adt_core.services.base import Service
from adt_core.services.reading import TypeName
from adt_core.services.writing.members import class_parts, owner_of, parts_that_take, split_of
from adt_core.services.writing.model import ChangeResult, Edit, WriteOptions
from adt_core.services.writing.update import update


class EditOptions(WriteOptions, total=False):
    """The keyword arguments of a change to existing source."""

    include: str | None
    """One part of a class. Methods are found without it."""
    group: str | None
    expected_hash: str | None
    """The text that the change is based on. By default, the one that was read last."""


def write_options(options: EditOptions) -> WriteOptions:
    rest = options.copy()
    rest.pop("include", None)
    rest.pop("group", None)
    rest.pop("expected_hash", None)
    return rest


def _piece(text: str) -> str:
    """Checked before it is parsed. The length of lines is judged in the whole source."""
    return within_limits(text, abap=False)


class Editing(Service):
    """The small edits of `client.objects`."""

    async def edit(
        self,
        type: TypeName,
        name: str,
        change: Callable[[str], str],
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Change a source by a pure function of its text, which may be called several times."""
        ref = await resolve.for_changing(self._link, type, name, options.get("group"))
        part = ref.type.part(options.get("include"))
        ref.source_uri(part)  # Refuses a type without source.
        return await self._apply(ref, {part: change}, options)

    async def replace(
        self,
        type: TypeName,
        name: str,
        pairs: Sequence[tuple[str, str]],
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Replace each old text, which must occur once, by its new one. All land, or none."""
        for pair in pairs:
            for piece in pair:
                _piece(piece)
        return await self.edit(type, name, lambda text: replace_text(text, pairs), **options)

    async def replace_unit(
        self, type: TypeName, name: str, unit: str, body: str, **options: Unpack[EditOptions]
    ) -> ChangeResult:
        """Replace a FORM or a MODULE by a bare body or a whole block."""
        return await self.edit(
            type, name, lambda text: edits.replace_unit(text, unit, _piece(body)), **options
        )

    async def replace_method(
        self,
        name: str,
        method: str,
        body: str,
        *,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Replace a method of a class by a bare body or a whole METHOD ... ENDMETHOD block."""

        def change(text: str, owner: str | None = local_class) -> str:
            return edits.replace_method(text, method, _piece(body), local_class=owner)

        try:  # Most methods are in the main source, and this way costs no extra request.
            return await self.edit(CLASS, name, change, **options)
        except NoSuchUnit:
            return await self._edit_member(name, method, local_class, change, options)

    async def replace_signature(
        self,
        name: str,
        method: str,
        declaration: str,
        *,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Replace the METHODS statement of a method."""

        def change(text: str, owner: str | None) -> str:
            return members.replace_declaration(text, method, _piece(declaration), local_class=owner)

        return await self._edit_member(name, method, local_class, change, options)

    async def change_visibility(
        self,
        name: str,
        method: str,
        visibility: str,
        *,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Move the declaration of a method to the public, protected or private section."""

        def change(text: str, owner: str | None) -> str:
            return members.change_visibility(text, method, visibility, local_class=owner)

        return await self._edit_member(name, method, local_class, change, options)

    async def delete_method(
        self,
        name: str,
        method: str,
        *,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Remove the declaration and the implementation of a method."""

        def change(text: str, owner: str | None) -> str:
            return members.delete_method(text, method, local_class=owner)

        return await self._edit_member(name, method, local_class, change, options)

    async def add_method(
        self,
        name: str,
        declaration: str,
        body: str | None = None,
        *,
        visibility: str = "public",
        abstract: bool = False,
        local_class: str | None = None,
        **options: Unpack[EditOptions],
    ) -> ChangeResult:
        """Declare and implement a method. `declaration` is a METHODS statement or just a name."""
        ref = ObjectRef(CLASS, name)
        declaration, body = _piece(declaration), body and _piece(body)
        local_class = members.class_name(declaration, local_class)
        defined, implemented = split_of(
            await class_parts(self._link, ref, options.get("include")), local_class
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

    async def set_text_symbols(
        self, type: TypeName, name: str, symbols: str, **options: Unpack[WriteOptions]
    ) -> ChangeResult:
        """Add or change the text symbols given as `KEY=text` lines. `KEY=` removes one."""
        ref = resolve.as_named(type, name, None)
        pool_uri(ref)  # Refuses a type without text symbols.
        edit = Edit(lambda text: merge_symbols(text, _piece(symbols)), SYMBOLS)
        return await update(self._link, ref, [edit], options)

    async def _edit_member(
        self,
        name: str,
        method: str,
        local_class: str | None,
        change: Callable[[str, str | None], str],
        options: EditOptions,
    ) -> ChangeResult:
        ref = ObjectRef(CLASS, name)
        parts = await class_parts(self._link, ref, options.get("include"))
        owner = owner_of(parts, method, local_class)

        def bound(text: str) -> str:
            return change(text, owner)

        return await self._apply(ref, dict.fromkeys(parts_that_take(parts, bound), bound), options)

    async def _apply(
        self, ref: ObjectRef, changes: dict[str, Callable[[str], str]], options: EditOptions
    ) -> ChangeResult:
        expected = options.get("expected_hash")
        if expected and len(changes) > 1:
            raise InvalidInput(f"One hash cannot stand for the parts {' and '.join(changes)}.")
        found = [Edit(change, part, expected) for part, change in changes.items()]
        return await update(self._link, ref, found, write_options(options))
