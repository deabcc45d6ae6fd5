"""SAPRead: source, whole or in pieces."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Literal

from attrs import evolve

from adt_core import Effect
from adt_core.errors import InvalidInput, NotFound
from adt_core.objects import types
from adt_core.objects.refs import locate
from adt_core.objects.types import Content, ObjectType
from adt_mcp import tools
from adt_mcp._coerce import split_names
from adt_mcp.actions.read import _views
from adt_mcp.declare import Call, InLanguage, action, arg
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core import Source

_SOURCE_TYPES = dict.fromkeys(
    row.name
    for row in types.TYPES
    if row.content is not Content.DOCUMENT and not (row.enhances or row.is_server_driven)
)
_ENTITY = {"STOB", "STOB/DO"}
"""The type under which a search shows the entity that a CDS source defines."""


@action(
    tools.READ,
    "source",
    needs=Effect.READ,
    example={"type": "CLAS", "name": "ZCL_ORDER", "method": "total"},
    listed="",
)
class ReadSource(InLanguage):
    """The source of a type that has one.

    A cached text is confirmed by SAP on every read. Your later changes are taken to be based on
    what you read here, and are merged with what others have changed since. Choose at most one
    view: format, section, method(s), lines, grep or toFile. A FUGR lists its members.
    """

    type: str | None = arg(
        f"{' '.join(_SOURCE_TYPES)}, or one listed above.",
        default=None,
        more="Slash codes and aliases such as `class` work too.",
    )
    name: str | None = arg("", default=None, more="Object name.")
    uri: str | None = arg("In place of type and name.", default=None)
    group: str | None = arg("Function group.", default=None, more="Looked up if left out.")
    include: str | None = arg(
        f"CLAS: {' '.join(types.CLASS.includes)}. DDLS: elements.", default=None
    )
    version: Literal["active", "inactive", "auto"] = arg(
        "auto: the draft if any.", default="active"
    )
    format: Literal["text", "outline", "info", "structured"] = arg(
        "",
        default="text",
        more="`outline`: blocks with line ranges. `info`: package, state and last change."
        " `structured`: a class's metadata and all its parts, as JSON.",
    )
    hashes: bool = arg(
        "With info.", default=False, more="Adds the hash of each part's newest text."
    )
    section: Literal["public"] | None = arg("", default=None, more="Only the public declarations.")
    method: str | None = arg("* lists them.", default=None, more="Also found in local classes.")
    methods: list[str] | None = arg("", default=None, more="Several methods from one read.")
    local_class: str | None = arg(
        "", default=None, more="The method's class. Alone, it lists them."
    )
    start_line: int = arg("", default=0, more="First line, from 1.")
    end_line: int = arg("", default=0, more="Last line, inclusive.")
    grep: str | None = arg(
        "Regex.", default=None, more="Matching lines of all parts, with context."
    )
    to_file: str | None = arg("Save to this path; gives the outline.", default=None)
    include_signature: bool = arg("", default=False, more="FUNC: JSON with the parsed signature.")
    expand_includes: bool = arg(
        "", default=False, name="expand_includes", more="FUGR: the source of all members."
    )
    force_refresh: bool = arg("", default=False, name="force_refresh", more="Bypass the cache.")

    async def run(self, call: Call) -> Reply:
        is_entity = (self.type or "").strip().upper() in _ENTITY
        entity = await _entity_uri(call, self.name) if is_entity and self.name else None
        read = _Read(self, call, entity)
        if read.type.is_server_driven:  # A URI is no way around the denial of their action.
            call.sap.limited_to(Effect.READ, action="SAPRead.EVTB")
        choices: dict[str, tuple[object, Callable[[], Awaitable[Reply]]]] = {
            "format=outline": (self.format == "outline", read.outline),
            "format=info": (self.format == "info", read.info),
            "format=structured": (self.format == "structured", read.structured),
            "section": (self.section, read.public),
            "method": (self.method or self.methods, read.methods),
            "startLine/endLine": (self.start_line or self.end_line, read.lines),
            "grep": (self.grep, read.grep),
            "toFile": (self.to_file, read.download),
            "include=elements": (read.wants_elements, read.elements),
            "includeSignature": (
                self.include_signature and read.type.has_signature,
                read.signature,
            ),
        }
        chosen = {name: view for name, (asked, view) in choices.items() if asked}
        if len(chosen) > 1:
            raise InvalidInput(f"Choose one of: {', '.join(chosen)}.")
        default = read.group if read.type.has_members else read.whole
        if self.local_class and read.type is types.CLASS:
            default = read.methods
        return await next(iter(chosen.values()), default)()


async def _entity_uri(call: Call, name: str) -> str:
    """Where a CDS entity is defined. Its source can have another name."""
    for hit in (await call.sap.search.objects(name)).hits:
        if hit.type in _ENTITY and hit.name == name.strip().upper():
            return hit.uri
    raise NotFound(f"There is no CDS entity {name}.")


class _Read:
    """One read of a source, with a method for each view of it."""

    def __init__(self, given: ReadSource, call: Call, entity: str | None) -> None:
        from adt_core.services.objects import ReadOptions

        self._given, self._call, self._objects = given, call, call.sap.objects
        self.wants_elements = (given.include or "").strip().lower() == "elements"
        self._options = ReadOptions(
            include=None if self.wants_elements else given.include,
            group=given.group,
            version=given.version,
            force_refresh=given.force_refresh,
        )
        if given.type and given.name and not entity:
            self.type, self._name = types.object_type(given.type), given.name
        elif uri := entity or given.uri:
            place = locate(uri[max(uri.find("/sap/"), 0) :].strip())
            if not place.ref:
                raise InvalidInput(f"{uri} is not the URI of an object that has source.")
            if place.ref.type is types.PACKAGE:
                raise InvalidInput(f"For this package, give type=DEVC and name={place.ref.name}.")
            self.type, self._name = place.ref.type, place.ref.name
            self._options["group"] = place.ref.group
            if place.part != types.MAIN:
                self._options["include"] = place.part
        else:
            raise InvalidInput("SAPRead needs type and name, or uri.")

    async def whole(self) -> Reply:
        source = await self._objects.read(self.type, self._name, **self._options)
        sizes = await self._objects.includes_behind(source)
        reply = self._noted([source], source.text, source)
        whole_of = (self._call.sap.config.name, source.ref, source.part)
        return Reply(reply.text, source, whole_of=whole_of, remark=_views.include_note(sizes))

    async def group(self) -> Reply:
        if self._given.expand_includes:
            found = await self._objects.read_all(self.type, self._name, **self._options)
            return self._noted(found, _views.concatenated(found), found)
        members = await self._objects.members(self._name)
        return Reply.json(
            {
                "name": self._name.upper(),
                "functions": [ref.name for ref in members if ref.type is types.FUNCTION],
                "includes": [ref.name for ref in members if ref.type is not types.FUNCTION],
            }
        )

    async def outline(self) -> Reply:
        found = await self._objects.outline(self.type, self._name, **self._options)
        blocks = {_views.place(part.source): part.blocks for part in found}
        return self._noted([part.source for part in found], _views.outlines(found), blocks).noting(
            _views.included([part.source for part in found])
        )

    async def info(self) -> Reply:
        info = await self._objects.info(self.type, self._name, group=self._options["group"])
        newest = []
        if self._given.hashes:
            newest = await self._objects.peek_all(
                self.type, self._name, **self._options | {"version": "auto"}
            )
        hashes = {source.part: source.hash for source in newest if source.ref == info.ref}
        return Reply(_views.info(info, hashes), {"info": info, "hashes": hashes})

    async def structured(self) -> Reply:
        self._only("format=structured", types.CLASS)
        found = await self._objects.read_all(
            self.type, self._name, **self._options | {"include": None}
        )
        return Reply.json(_views.structured(await self._objects.info(self.type, self._name), found))

    async def public(self) -> Reply:
        self._only("section", types.CLASS, types.INTERFACE)
        source, section = await self._objects.read_public(self.type, self._name, **self._options)
        sizes = await self._objects.includes_behind(source)
        return evolve(self._noted([source], section), remark=_views.include_note(sizes))

    async def methods(self) -> Reply:
        given = self._given
        names = split_names([given.method or "", *(given.methods or [])]) or ["*"]
        if "*" in names:
            found = await self._objects.list_methods(
                self.type, self._name, local_class=given.local_class, **self._options
            )
            listed = _views.method_list(found, given.local_class)
            return self._noted([part.source for part in found], listed, [p.methods for p in found])
        self._only("method", types.CLASS)
        excerpts = await self._objects.read_methods(
            self._name, names, local_class=given.local_class, **self._options
        )
        return self._noted([e.source for e in excerpts], "\n\n".join(map(_views.excerpt, excerpts)))

    async def lines(self) -> Reply:
        start, end = self._given.start_line or 1, self._given.end_line or None
        found = await self._objects.read_lines(self.type, self._name, start, end, **self._options)
        return self._noted([found.source], _views.excerpt(found))

    async def grep(self) -> Reply:
        found = await self._objects.grep(
            self.type, self._name, self._given.grep or "", **self._options
        )
        text = "\n".join(map(_views.excerpt, found.excerpts)) or "No line matches."
        return self._noted(list(found.searched), text).noting(_views.included(found.searched))

    async def download(self) -> Reply:
        saved = await self._objects.download(
            self.type, self._name, self._given.to_file or "", **self._options
        )
        text = await asyncio.to_thread(_views.download, saved)
        return self._noted(list(saved.files.values()), text, list(saved.files))

    async def elements(self) -> Reply:
        from adt_core.abap import cds

        self._only("include=elements", types.DATA_DEFINITION, types.TABLE, types.STRUCTURE)
        source = await self._objects.peek(self.type, self._name, **self._options)
        found = cds.elements(source.text)
        is_extensible = "@abapcatalog.extensibility" in source.text.lower()
        note = "Elements that extensions add are not here. SAPContext action=impact names those."
        return self._noted([source], _views.elements(found), found).noting(note * is_extensible)

    async def signature(self) -> Reply:
        from adt_core.abap.signature import parse_signature

        source = await self._objects.read(self.type, self._name, **self._options)
        data = {"source": source.text, "signature": _views.signature(parse_signature(source.text))}
        notes = _views.version_notes([source], self._given.version)
        return Reply.json(data | ({"notes": notes} if notes else {}))

    def _only(self, view: str, *rows: ObjectType) -> None:
        if self.type not in rows:
            names = " and ".join(dict.fromkeys(row.name for row in rows))
            raise InvalidInput(f"{view} is for {names}, not for {self.type.name}.")

    def _noted(self, found: "list[Source]", text: str, data: object = None) -> Reply:
        cached = ["[cached:revalidated]"] if found and all(s.from_cache for s in found) else []
        return Reply(
            "\n".join([*cached, *_views.version_notes(found, self._given.version), text]), data
        )
