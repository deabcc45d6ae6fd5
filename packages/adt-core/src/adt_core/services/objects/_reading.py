"""Reading a source whole, or just the piece that is needed."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TypedDict, Unpack

from attrs import frozen

from adt_core._context.base import Service
from adt_core._repository import resolve, sources
from adt_core._repository.packages import group_members
from adt_core._repository.sources import Source, Wanted
from adt_core._util.spelling import spelled
from adt_core.abap import outline
from adt_core.abap.grep import matching_lines
from adt_core.abap.outline import Block, MethodDeclaration, NoSuchUnit
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.naming import TypeName, name_of, ref_of, takes_ref
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.services.objects import _download
from adt_core.services.objects._download import Download


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that every read of source takes."""

    include: str | None
    """One part of a class."""
    group: str | None
    version: Wanted
    """`active` by default. `inactive` and `auto` give the draft if there is one."""
    force_refresh: bool


@frozen
class Excerpt:
    """Some lines of a source, counted from 1 within its part. A method's has its names."""

    source: Source
    start_line: int
    end_line: int
    owner: str = ""
    name: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.source.lines[self.start_line - 1 : self.end_line])


@frozen
class Matches:
    """What `grep` found, and in which texts it looked. Those may have drafts that it did not."""

    excerpts: tuple[Excerpt, ...]
    searched: tuple[Source, ...]


@frozen
class MethodInfo:
    """A method in a listing. `lines` is where it is implemented, or empty if it is not."""

    owner: str
    name: str
    visibility: str
    signature: str
    lines: str


@frozen
class Outline:
    """The structure of one source part."""

    source: Source

    @cached_property
    def blocks(self) -> list[Block]:
        return outline.outline(self.source.text)

    @cached_property
    def methods(self) -> list[MethodInfo]:
        """The declared methods, then those that are only implemented here."""
        text = self.source.text
        blocks = {(b.owner.lower(), b.name.lower()): b for b in outline.methods(text)}
        lines = {key: f"{block.start_line}-{block.end_line}" for key, block in blocks.items()}
        declared = [
            MethodInfo(d.owner, d.name, d.visibility, d.signature, lines.pop(key, ""))
            for d in outline.declarations(text)
            for key in [(d.owner.lower(), d.name.lower())]
        ]
        return declared + [
            MethodInfo(blocks[key].owner, blocks[key].name, "", f"METHOD {blocks[key].name}", span)
            for key, span in lines.items()
        ]


class Reading(Service):
    """The reads of `client.objects`. Later changes are taken to be based on what they show."""

    @takes_ref
    async def info(self, type: TypeName, name: str, *, group: str | None = None) -> ObjectInfo:
        ref = await resolve.for_reading(self._ctx, type, name, group)
        return await self._ctx.executor.run(read_info(ref))

    @takes_ref
    async def read(self, type: TypeName, name: str, **options: Unpack[ReadOptions]) -> Source:
        """The main source, or the named include."""
        source = await self.peek(type, name, **options)
        self._ctx.baselines.saw(source.ref, source.part, source.text)
        return source

    @takes_ref
    async def peek(self, type: TypeName, name: str, **options: Unpack[ReadOptions]) -> Source:
        """Like `read`, for a text that is only summarised: no later change is based on it."""
        [source] = await self.peek_all(
            type, name, **options | {"include": options.get("include") or MAIN}
        )
        return source

    @takes_ref
    async def peek_all(
        self, type: TypeName, name: str, **options: Unpack[ReadOptions]
    ) -> list[Source]:
        """Like `read_all`, for texts that are only summarised."""
        if unknown := options.keys() - ReadOptions.__annotations__.keys():
            raise TypeError(f"Unexpected keyword arguments: {', '.join(sorted(unknown))}")
        ctx, include = self._ctx, options.get("include")
        version, fresh = options.get("version", "active"), options.get("force_refresh", False)
        ref = await resolve.for_reading(ctx, type, name, options.get("group"))
        if include:
            return [
                await sources.read_source(ctx, ref, ref.type.part(include), version, fresh=fresh)
            ]
        refs = [ref, *(await group_members(ctx, ref) if ref.type is types.FUNCTION_GROUP else ())]
        parts = [(member, part) for member in refs for part in member.type.parts]
        return await sources.read_parts(ctx, parts, version, fresh=fresh)

    @takes_ref
    async def read_all(
        self, type: TypeName, name: str, **options: Unpack[ReadOptions]
    ) -> list[Source]:
        """The main source with a class's includes, or with a function group's members."""
        found = await self.peek_all(type, name, **options)
        self._ctx.baselines.saw_all((s.ref, s.part, s.text) for s in found)
        return found

    async def members(self, group: str | ObjectRef) -> list[ObjectRef]:
        """The modules and includes of a function group."""
        ref = ref_of(group, types.FUNCTION_GROUP)
        found = await group_members(self._ctx, ref)
        if not found:  # SAP answers the same for a group that does not exist.
            await self._ctx.executor.run(read_info(ref))
        return found

    @takes_ref
    async def outline(
        self, type: TypeName, name: str, **options: Unpack[ReadOptions]
    ) -> list[Outline]:
        """The blocks and methods of each part that holds code."""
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
        """Like `outline`. The signatures, or those of one class, count as read."""
        found = await self.outline(type, name, **options)
        await asyncio.to_thread(lambda: [each.methods for each in found])
        for each in found:
            await self._declared(
                each.source, lambda d: d.owner.lower() == (local_class or d.owner).lower()
            )
        return found

    @takes_ref
    async def read_public(
        self, type: TypeName, name: str, **options: Unpack[ReadOptions]
    ) -> tuple[Source, str]:
        """A source, and its public section without comments. Only that counts as read."""
        source = await self.peek(type, name, **options)
        section = await asyncio.to_thread(outline.public_section, source.text)
        await self._declared(source, lambda declared: declared.visibility == "public")
        return source, section

    async def read_methods(
        self,
        name: str | ObjectRef,
        methods: Sequence[str],
        *,
        local_class: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[Excerpt]:
        """Methods of a class, from its main source or else from its local classes."""
        name = name_of(name, types.CLASS)
        parts = [await self.peek(types.CLASS, name, **options)]
        try:
            found = await asyncio.to_thread(locate_methods, parts, methods, local_class)
        except NoSuchUnit:
            parts = await self.peek_all(types.CLASS, name, **options)
            found = await asyncio.to_thread(locate_methods, parts, methods, local_class)
        return self._shown(found)

    async def read_method(
        self, name: str | ObjectRef, method: str, **options: Unpack[ReadOptions]
    ) -> Excerpt:
        return (await self.read_methods(name, [method], **options))[0]

    @takes_ref
    async def read_lines(
        self, type: TypeName, name: str, start: int, end: int | None, **options: Unpack[ReadOptions]
    ) -> Excerpt:
        """The lines `start` to `end`, or to the last one."""
        source = await self.peek(type, name, **options)
        last = min(end or source.line_count, source.line_count)
        if not 1 <= start <= last:
            raise InvalidInput(
                f"{source.ref.label(source.part)} has lines 1 to {source.line_count},"
                f" not {start} to {end or 'the end'}.",
                hint=_draft_hint(source),
            )
        return self._shown([Excerpt(source, start, last)])[0]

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
        """The lines of all parts that match a regular expression, with some lines around them."""
        found: list[Excerpt] = []
        searched = await self.peek_all(type, name, **options)
        for source in searched:
            for number in await asyncio.to_thread(matching_lines, pattern, source.lines):
                start, end = max(number - around, 1), min(number + around, source.line_count)
                if found and found[-1].source is source and start <= found[-1].end_line + 1:
                    start = found.pop().start_line
                found.append(Excerpt(source, start, end))
        return Matches(tuple(self._shown(found)), tuple(searched))

    @takes_ref
    async def download(
        self, type: TypeName, name: str, path: str | Path, **options: Unpack[ReadOptions]
    ) -> Download:
        """Write the source, and a class's includes, to local files. See `Download`."""
        target = self._ctx.local_path(path)
        if types.object_type(type) is types.FUNCTION_GROUP:
            raise InvalidInput("Download the modules and includes of a function group one by one.")
        found = await self.peek_all(type, name, **options)
        info = await self._ctx.executor.run(read_info(found[0].ref))
        result = await asyncio.to_thread(_download.save, self._ctx, target, info, found)
        self._ctx.baselines.saw_all((s.ref, s.part, s.text) for s in found)
        return result

    async def _declared(
        self, source: Source, is_shown: Callable[[MethodDeclaration], bool]
    ) -> None:
        found = filter(is_shown, await asyncio.to_thread(outline.declarations, source.text))
        self._shown([Excerpt(source, each.start_line, each.end_line) for each in found])

    def _shown(self, excerpts: list[Excerpt]) -> list[Excerpt]:
        spans: defaultdict[Source, list[range]] = defaultdict(list)
        for each in excerpts:
            spans[each.source].append(range(each.start_line - 1, each.end_line))
        for source, lines in spans.items():
            self._ctx.baselines.saw(source.ref, source.part, source.text, lines)
        return excerpts


def _draft_hint(source: Source) -> str:
    """What the active text lacks may well be in the draft."""
    if source.version == "active" and source.has_draft:
        draft = spelled("objects.read.version", "inactive")
        return f"This is the active version. There is a draft too: read it with {draft}."
    return ""


def locate_methods(
    parts: Sequence[Source], methods: Sequence[str], local_class: str | None
) -> list[Excerpt]:
    """The global class has the first claim on a name. Among local classes it must be unique."""
    finder = cache(outline.method_finder)
    return [_locate(finder, parts, method, local_class) for method in methods]


def _locate(
    finder: Callable[[str], Callable[[str, str | None], Block]],
    parts: Sequence[Source],
    method: str,
    local_class: str | None,
) -> Excerpt:
    found, misses = [], []
    for source in parts:
        try:
            block = finder(source.text)(method, local_class)
        except NoSuchUnit as miss:
            misses += [f"{source.part}: {miss.hint}"] if source.has_code else []
            continue
        found.append(Excerpt(source, block.start_line, block.end_line, block.owner, block.name))
        if source.part == MAIN:
            break
    if len(found) > 1:
        listed = ", ".join(f"{e.owner}=>{e.name} in {e.source.part}" for e in found)
        raise InvalidInput(
            f"The method name {method} is ambiguous: {listed}.", hint="Name its class."
        )
    if not found:
        misses += list(dict.fromkeys(filter(None, map(_draft_hint, parts))))
        raise NoSuchUnit(f"{parts[0].ref} implements no method {method}.", hint="\n".join(misses))
    return found[0]
