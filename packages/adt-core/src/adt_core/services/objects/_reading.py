"""The reads of `client.objects`: a source whole, or just the piece that is needed."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict, Unpack

from adt_core._context.base import Service
from adt_core._repository import includes, resolve, sources
from adt_core._repository.includes import IncludeSize
from adt_core._repository.packages import group_members
from adt_core._repository.sources import Source, Wanted
from adt_core.abap import outline
from adt_core.abap.grep import matching_lines
from adt_core.abap.outline import MethodDeclaration, NoSuchUnit
from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.objects import types
from adt_core.objects.naming import TypeName, name_of, ref_of, takes_ref
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops import documents
from adt_core.ops.content import PROPERTIES, fields_part
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.services.objects import _download
from adt_core.services.objects._download import Download
from adt_core.services.objects._excerpts import (
    Excerpt,
    Matches,
    Outline,
    draft_hint,
    locate_methods,
)
from adt_core.wire.operation import Operation


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that every read of source takes."""

    include: str | None
    """One part of a class."""
    group: str | None
    """The function group of a module or include. By default it is searched for."""
    version: Wanted
    """`active` by default. `inactive` and `auto` give the draft if there is one."""
    force_refresh: bool
    """Have SAP send the text even if the cached one still holds."""


class Reading(Service):
    """The reads of `client.objects`.

    The client remembers the lines that a read returns. A later change is based on them, so that
    what others have changed since is merged in and not overwritten.
    """

    @takes_ref
    async def info(self, type: TypeName, name: str, *, group: str | None = None) -> ObjectInfo:
        """Read an object's metadata.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            group: The function group of a module or include. By default it is searched for.

        Returns:
            Its package, description and last change, and whether it is active.

        Raises:
            NotFound: There is no such object.

        """
        ref = await resolve.for_reading(self._ctx, type, name, group)
        op = read_info(ref)
        info, body = await self._ctx.executor.run(
            Operation(op.request, lambda reply: (op.decode(reply), reply.body), op.effect)
        )
        if fields_part(ref) == PROPERTIES:
            with suppress(UnexpectedReply):
                self._ctx.baselines.saw(ref, PROPERTIES, documents.editable_text(ref, body))
        return info

    @takes_ref
    async def read(self, type: TypeName, name: str, **options: Unpack[ReadOptions]) -> Source:
        """Read the main source of an object, or one include of a class.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            **options: `include` names a part of a class: `definitions`, `implementations`, `macros`
                or `testclasses`. `group` is the function group of a module or include, which is
                otherwise searched for. `version` is `active` by default; `inactive` and `auto` give
                the draft if there is one. `force_refresh` has SAP send the text even if the cached
                one still holds.

        Returns:
            The text, with its version and whether there is a draft. For a type without source, such
            as a domain, the text is its fields as JSON.

        Raises:
            NotFound: There is no such object or include.
            InvalidInput: The type is unknown, has no text to read, or has no such include.

        """
        source = await self.peek(type, name, **options)
        self._record(source)
        return source

    async def includes_behind(self, source: Source) -> list[IncludeSize]:
        """Find the includes with code, if a class's main source shows that there may be some.

        Args:
            source: What `read` gave. SAP is asked only if it is a behavior pool, has no method or
                names a local class. `outline` always gives all parts.

        Returns:
            The includes that hold code or could not be read. They do not count as read.

        Raises:
            LogonFailed: SAP refuses the logon.

        """
        return await includes.with_code(self._ctx, source)

    @takes_ref
    async def peek(self, type: TypeName, name: str, **options: Unpack[ReadOptions]) -> Source:
        """Like `read`, but no later change is based on the text. Use it to summarise a source.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            The text, with its version and whether there is a draft.

        Raises:
            NotFound: There is no such object or include.

        """
        [source] = await self.peek_all(
            type, name, **options | {"include": options.get("include") or MAIN}
        )
        return source

    @takes_ref
    async def peek_all(
        self, type: TypeName, name: str, **options: Unpack[ReadOptions]
    ) -> list[Source]:
        """Like `read_all`, but no later change is based on the texts.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            The main source first, then the other parts. With `include`, only that part.

        Raises:
            NotFound: There is no such object or include.

        """
        if unknown := options.keys() - ReadOptions.__annotations__.keys():
            raise TypeError(f"Unexpected keyword arguments: {', '.join(sorted(unknown))}")
        ctx, include = self._ctx, options.get("include")
        version, fresh = options.get("version", "active"), options.get("force_refresh", False)
        ref = await resolve.for_reading(ctx, type, name, options.get("group"))
        if include:
            return [
                await sources.read_source(ctx, ref, ref.type.part(include), version, fresh=fresh)
            ]
        refs = [ref, *await group_members(ctx, ref)]
        parts = [(member, part) for member in refs for part in member.type.parts]
        return await sources.read_parts(ctx, parts, version, fresh=fresh)

    @takes_ref
    async def read_all(
        self, type: TypeName, name: str, **options: Unpack[ReadOptions]
    ) -> list[Source]:
        """Read the main source with a class's includes, or with a function group's members.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            The main source first, then the other parts. With `include`, only that part.

        Raises:
            NotFound: There is no such object or include.

        """
        found = await self.peek_all(type, name, **options)
        texts = ((s.ref, s.part, s.text) for s in found)
        self._ctx.baselines.saw_all(texts, is_newest=all(map(_is_newest, found)))
        return found

    async def members(self, group: str | ObjectRef) -> list[ObjectRef]:
        """List the function modules and includes of a function group.

        Args:
            group: The name or the `ObjectRef` of the function group.

        Returns:
            A reference to each.

        Raises:
            NotFound: There is no such group.

        """
        return await group_members(self._ctx, ref_of(group, types.FUNCTION_GROUP))

    @takes_ref
    async def outline(
        self, type: TypeName, name: str, **options: Unpack[ReadOptions]
    ) -> list[Outline]:
        """Read the structure of ABAP source. No later change is based on it.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            The blocks and methods of the main source, and of each other part that holds code.

        Raises:
            NotFound: There is no such object or include.
            InvalidInput: The type does not hold ABAP source.

        """
        if types.object_type(type).content is not types.Content.ABAP:
            raise InvalidInput("Only ABAP source has an outline.")
        found = await self.peek_all(type, name, **options)
        outlines = [Outline(source) for source in found if source.part == MAIN or source.has_code]
        await asyncio.to_thread(lambda: [each.blocks for each in outlines])
        return outlines

    @takes_ref
    async def list_methods(
        self,
        type: TypeName,
        name: str,
        *,
        local_class: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[Outline]:
        """Like `outline`, but the methods' signatures count as read, so they can be replaced.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            local_class: Only the signatures of this class count as read. The result stays whole.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            An outline of each part that holds code. Its `methods` are the listing.

        Raises:
            NotFound: There is no such object or include.
            InvalidInput: The type does not hold ABAP source.

        """
        found = await self.outline(type, name, **options)
        await asyncio.to_thread(lambda: [each.methods for each in found])
        for each in found:
            await self._record_declarations(
                each.source, lambda d: d.owner.lower() == (local_class or d.owner).lower()
            )
        return found

    @takes_ref
    async def read_public(
        self, type: TypeName, name: str, **options: Unpack[ReadOptions]
    ) -> tuple[Source, str]:
        """Read the public section of a class or interface. Only its methods count as read.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            The whole source, and its public section without comments.

        Raises:
            NotFound: There is no such object or include.
            InvalidInput: The source defines no class or interface.

        """
        source = await self.peek(type, name, **options)
        section = await asyncio.to_thread(outline.public_section, source.text)
        await self._record_declarations(source, lambda declared: declared.visibility == "public")
        return source, section

    async def read_methods(
        self,
        name: str | ObjectRef,
        methods: Sequence[str],
        *,
        local_class: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[Excerpt]:
        """Read methods of a class, from its main source or else from its local classes.

        Args:
            name: The name or the `ObjectRef` of the class.
            methods: Names such as `total`, `zif_order~total` or `lcl_helper=>total`.
            local_class: The local class that has the method, where several have one of that name.
            **options: `include`, `version` and `force_refresh`, as for `read`.

        Returns:
            The implementation of each method, in the order asked for.

        Raises:
            NotFound: There is no such object.
            InvalidInput: A method is not implemented there, or its name is ambiguous.

        """
        name = name_of(name, types.CLASS)
        methods = [methods] if isinstance(methods, str) else methods
        parts = [await self.peek(types.CLASS, name, **options)]
        try:
            found = await asyncio.to_thread(locate_methods, parts, methods, local_class)
        except NoSuchUnit:
            parts = await self.peek_all(types.CLASS, name, **options)
            found = await asyncio.to_thread(locate_methods, parts, methods, local_class)
        return self._record_seen(found)

    async def read_method(
        self, name: str | ObjectRef, method: str, **options: Unpack[ReadOptions]
    ) -> Excerpt:
        """Read one method of a class, from its main source or else from its local classes.

        Args:
            name: The name or the `ObjectRef` of the class.
            method: A name such as `total`, `zif_order~total` or `lcl_helper=>total`.
            **options: `include`, `version` and `force_refresh`, as for `read`.

        Returns:
            Its lines, from METHOD to ENDMETHOD.

        Raises:
            NotFound: There is no such object.
            InvalidInput: The method is not implemented there, or its name is ambiguous.

        """
        return (await self.read_methods(name, [method], **options))[0]

    @takes_ref
    async def read_lines(
        self, type: TypeName, name: str, start: int, end: int | None, **options: Unpack[ReadOptions]
    ) -> Excerpt:
        """Read a range of lines. Only these count as read.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            start: The first line, counted from 1 within the part.
            end: The last line, or None for the end of the part.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            The lines, as far as the part has them.

        Raises:
            NotFound: There is no such object or include.
            InvalidInput: The range holds no line of the part.

        """
        source = await self.peek(type, name, **options)
        last = min(end or source.line_count, source.line_count)
        if not 1 <= start <= last:
            raise InvalidInput(
                f"{source.ref.label(source.part)} has lines 1 to {source.line_count},"
                f" not {start} to {end or 'the end'}.",
                hint=draft_hint(source),
            )
        return self._record_seen([Excerpt(source, start, last)])[0]

    @takes_ref
    async def grep(
        self,
        type: TypeName,
        name: str,
        pattern: str,
        *,
        around: int = 2,
        **options: Unpack[ReadOptions],
    ) -> Matches:
        """Find the lines of all parts of an object that match a regular expression.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            pattern: A regular expression, matched within each line and in any letter case.
            around: How many lines to add before and after each match.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            The excerpts, joined where they touch, and the texts that were searched.

        Raises:
            NotFound: There is no such object or include.
            InvalidInput: The pattern is faulty, too long or too slow.

        """
        found: list[Excerpt] = []
        searched = await self.peek_all(type, name, **options)
        for source in searched:
            for number in await asyncio.to_thread(matching_lines, pattern, source.lines):
                start, end = max(number - around, 1), min(number + around, source.line_count)
                if found and found[-1].source is source and start <= found[-1].end_line + 1:
                    start = found.pop().start_line
                found.append(Excerpt(source, start, end))
        return Matches(tuple(self._record_seen(found)), tuple(searched))

    @takes_ref
    async def download(
        self, type: TypeName, name: str, path: str | Path, **options: Unpack[ReadOptions]
    ) -> Download:
        """Write the source, and a class's includes, to local files for a later `upload`.

        A file is replaced or removed only while it is as an earlier download left it.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZCL_ORDER`, in any letter case.
            path: The file for the main source, under the file roots. Includes go next to it.
            **options: `include` (one part of a class), `group`, `version` and `force_refresh`, as
                for `read`.

        Returns:
            The files that were written, and the sidecar that records where they came from.

        Raises:
            NotFound: There is no such object or include.
            Conflict: A file holds text that is not from an earlier download.
            InvalidInput: The object is a function group. Download its members one by one.
            Refused: The path is outside the file roots.

        """
        target = self._ctx.local_path(path)
        if str(path).endswith(("/", "\\")):
            raise InvalidInput(f"{path} names a folder. Give the path of a file.")
        if types.object_type(type).has_members:
            raise InvalidInput("Download the modules and includes of a function group one by one.")
        found = await self.peek_all(type, name, **options)
        info = await self._ctx.executor.run(read_info(found[0].ref))
        result, replaced = await asyncio.to_thread(_download.save, self._ctx, target, info, found)
        self._ctx.baselines.downloaded(
            (s.ref, s.part, s.text, replaced.get(s.part, "")) for s in found
        )
        return result

    async def _record_declarations(
        self, source: Source, is_shown: Callable[[MethodDeclaration], bool]
    ) -> None:
        found = filter(is_shown, await asyncio.to_thread(outline.declarations, source.text))
        self._record_seen([Excerpt(source, each.start_line, each.end_line) for each in found])

    def _record(self, source: Source, lines: list[range] | None = None) -> None:
        ref, part = source.ref, source.part
        self._ctx.baselines.saw(ref, part, source.text, lines, is_newest=_is_newest(source))

    def _record_seen(self, excerpts: list[Excerpt]) -> list[Excerpt]:
        spans: defaultdict[Source, list[range]] = defaultdict(list)
        for each in excerpts:
            spans[each.source].append(range(each.start_line - 1, each.end_line))
        for source, lines in spans.items():
            self._record(source, lines)
        return excerpts


def _is_newest(source: Source) -> bool:
    return source.version == "inactive" or not source.has_draft
