"""What a call is about: its objects, or one source by URI or name, and a position in it."""

import re
from collections.abc import Iterable
from typing import Self, cast

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve
from adt_core._repository.positions import LineFinder, adt_uri
from adt_core._repository.sources import Wanted, read_source
from adt_core.abap.outline import NoSuchUnit, declarations
from adt_core.abap.statements import without_comments
from adt_core.abap.text import check_limits, to_lf
from adt_core.errors import InvalidInput
from adt_core.objects.naming import TypeName, named, wrong_naming
from adt_core.objects.refs import ObjectRef, locate, object_name
from adt_core.objects.types import ObjectType, find_type


async def given_objects(
    ctx: ServiceContext, objects: TypeName | ObjectRef | Iterable[ObjectRef], name: str | None
) -> list[ObjectRef]:
    """The objects of a run, which are given as a type and a name, as one ref, or as several."""
    if isinstance(objects, TypeName) and isinstance(name, str):
        return [await resolve.for_reading(ctx, objects, name, None)]
    is_several = isinstance(objects, Iterable) and not isinstance(objects, str)
    given = list(cast("Iterable[object]", objects)) if is_several else [objects]
    refs = [each for each in given if isinstance(each, ObjectRef)]
    if name is not None or len(refs) < len(given):
        raise wrong_naming(*given, *filter(None, [name]))
    return refs


@frozen
class SourceAddress:
    """One source part as the caller names it: by type and name, or by URI."""

    type: str | None = None
    name: str | None = None
    uri: str | None = None
    group: str | None = None
    include: str | None = None

    @classmethod
    def of(
        cls,
        type: TypeName | ObjectRef | None,
        name: str | None,
        uri: str | None = None,
        group: str | None = None,
        include: str | None = None,
    ) -> Self:
        """From the arguments of a public call, in which `type` may be a ref."""
        kind, name, group = named(type, name, group)
        return cls(kind.code if isinstance(kind, ObjectType) else kind, name, uri, group, include)

    def checked_uri(self) -> str:
        """The validated URI. Empty if the object is given by type and name."""
        if not self.uri:
            if not (self.type and self.name):
                raise InvalidInput("Give `uri`, or `type` and `name`.")
            return ""
        uri = adt_uri(self.uri)
        ref = locate(uri).ref
        if ref and self.name and object_name(self.name) != ref.name:
            raise InvalidInput(f"The URI is of {ref}, but the name is {self.name}. Give only one.")
        row = find_type(self.type or "")
        if ref and row and row.name != ref.type.name and row.code[:4] != ref.type.code[:4]:
            raise InvalidInput(f"The URI is of {ref}, but the type is {self.type}. Give only one.")
        return uri

    async def part(self, ctx: ServiceContext) -> tuple[ObjectRef, str]:
        """The object and the name of the part."""
        if not (uri := self.checked_uri()):
            ref = await resolve.for_reading(ctx, self.type or "", self.name or "", self.group)
            return ref, ref.type.part(self.include)
        at = locate(uri)
        if not at.ref:
            raise InvalidInput(f"{uri} is not of an object whose source can be read.")
        return at.ref, at.ref.type.part(self.include or at.part)

    async def open(
        self, ctx: ServiceContext, source: str | None, version: Wanted
    ) -> "SourceDocument":
        """The caller's text, or else SAP's, which is not recorded as seen by the caller."""
        ref, part = await self.part(ctx)
        uri, asked = ref.source_uri(part), self.uri or ""
        if source is not None:
            check_limits(source, abap=False)
            return SourceDocument(ref, part, uri, to_lf(source), asked)
        stored = await read_source(ctx, ref, part, version)
        passed_over = stored.has_draft and stored.version == "active"
        note = f"This is about the active version of {ref.label(part)}; a draft exists."
        return SourceDocument(ref, part, uri, stored.text, asked, (note,) if passed_over else ())


@frozen
class SourceDocument:
    """One source part, as it is sent to SAP."""

    ref: ObjectRef
    part: str
    uri: str
    text: str
    _asked: str
    """The caller's URI, which may hold a position."""
    notes: tuple[str, ...] = ()

    def position(self, line: int | None, column: int | None) -> tuple[int, int]:
        """The caller's position, or else the one in its URI. Both numbers count from 1."""
        if line is None and column is None:
            given = locate(self._asked).column
            line = LineFinder(self.text).line(self._asked)
            column = None if given is None else given + 1
        if line is None or column is None:
            raise InvalidInput("Give `line` and `column`, both counted from 1.")
        return line, column

    def declaration(self, method: str) -> tuple[int, int]:
        """The position of a method's name in its declaration."""
        declared, lines = declarations(self.text), self.text.split("\n")
        word = re.compile(rf"(?<![\w/-]){re.escape(method.strip())}(?![\w-])", re.IGNORECASE)
        matching = [each for each in declared if word.fullmatch(each.name)]
        if len(matching) > 1:
            places = ", ".join(f"{each.owner} in line {each.start_line}" for each in matching)
            raise InvalidInput(f"{method} is declared by {places}. Give `line` and `column`.")
        for each in matching:
            for number in range(each.start_line, each.end_line + 1):
                if found := word.search(without_comments(lines[number - 1])):
                    return number, found.start() + 1
        names = ", ".join(each.name for each in declared[:100]) or "none"
        raise NoSuchUnit(
            f"{self.ref.label(self.part)} declares no method {method}. It declares: {names}.",
            hint="For a method of an interface or a superclass, ask about that type.",
        )
