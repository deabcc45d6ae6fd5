"""The columns of tables and CDS table entities, and the built-in types behind them."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from attrs import define, evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.resolve import for_reading
from adt_core.abap import cds
from adt_core.abap.cds import ElementKind, TokenKind
from adt_core.abap.rap.tables import Field, fields_of, includes_of
from adt_core.errors import AdtError, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content, ObjectType
from adt_core.ops.documents.builtin import StoredType
from adt_core.ops.source import StoredText

CDS_TYPE = types.object_type("DRTY")
COLUMN_TYPES = (types.DATA_ELEMENT, CDS_TYPE)

_CLIENT = Field(name="client", type="abap.clnt", is_key=True)
"""The column that SAP adds to a client-dependent table entity."""


def is_table(text: str) -> bool:
    """Whether the source defines a table or a table entity that keeps its rows."""
    kind = cds.parse(text).kind
    return (kind == "table" or kind.endswith("table entity")) and not _is_set(
        text, "#GLOBAL_TEMPORARY"
    )


def _is_set(text: str, value: str) -> bool:
    notes = (each.text for each in cds.tokenize(text) if each.kind is TokenKind.ANNOTATION)
    return any(token.key == value for note in notes for token in cds.tokenize(note[1:]))


def _key(ref: ObjectRef) -> tuple[str, str]:
    return ref.type.name, ref.name


@define
class Definitions:
    """Sources by type and name. What it lacks comes from `below`, or else is SAP's active one."""

    ctx: ServiceContext
    texts: dict[tuple[str, str], str]
    below: "Definitions | None" = None

    @classmethod
    def of(
        cls,
        ctx: ServiceContext,
        texts: Iterable[tuple[ObjectRef, str]],
        below: "Definitions | None" = None,
    ) -> "Definitions":
        return cls(ctx, {_key(ref): text for ref, text in texts}, below)

    async def load(self, refs: Iterable[ObjectRef]) -> None:
        """Read these together. One that fails is tried again when it is needed."""
        keys: list[sources.Key] = [(x, MAIN, "active") for x in refs if _key(x) not in self.texts]
        for (ref, _, _), found in (await sources.fetch(self.ctx, keys)).items():
            if isinstance(found, StoredText):
                self.texts[_key(ref)] = found.text

    async def text(self, kind: ObjectType, name: str) -> str:
        key = kind.name, name.upper()
        if key not in self.texts:
            if self.below:
                return await self.below.text(kind, name)
            ref = await for_reading(self.ctx, *key, None)
            [found] = (await sources.fetch(self.ctx, [(ref, MAIN, "active")])).values()
            if isinstance(found, AdtError):
                raise found
            self.texts[key] = found.text
        return self.texts[key]

    async def columns(self, ref: ObjectRef) -> dict[str, Field]:
        """The fields of a table, a structure or a table entity, by upper-case name."""
        if ref.type.is_dictionary:
            found = await self._fields(ref.name)
        else:
            found = await self._elements(await self.text(ref.type, ref.name))
        return {each.name.upper(): each for each in found}

    async def _fields(self, name: str) -> list[Field]:
        texts, waiting = dict[str, str](), [name]
        for each in waiting:
            if each not in texts:
                texts[each] = await self.text(types.TABLE, each)
                waiting += includes_of(texts[each])
        return fields_of(name, texts)

    async def _elements(self, text: str) -> list[Field]:
        """An include of anything but a whole structure, such as an aspect, counts as one column."""
        found = [_CLIENT] if _is_set(text, "#CLIENT_DEPENDENT") else []
        for each in cds.elements(text):
            kind = re.sub(r"\snull$|\s", "", each.expression.lower())
            own = [Field(name=each.name, type=kind, is_key=each.is_key)]
            if each.kind is ElementKind.INCLUDE:
                own = [evolve(own[0], name=f"{each.name}.*")]
                if kind.removesuffix("signatureonly").endswith(".*"):
                    with suppress(NotFound):
                        own = await self._fields(each.name.upper())
            if each.kind is not ElementKind.ASSOCIATION:
                found += (evolve(field, is_key=each.is_key) for field in own)
        return found

    async def stored_as(self, name: str, *kinds: ObjectType) -> StoredType:
        """The built-in type behind a name of one of these kinds. Without one, it stands alone."""
        seen = []
        while not (found := StoredType.parse(name)) and (name, kinds) not in seen:
            seen.append((name, kinds))
            kind, text = await self._first(name, kinds)
            if kind.content is not Content.DOCUMENT:
                name, kinds = (base, COLUMN_TYPES) if (base := _base_type(text)) else (name, kinds)
            elif (values := json.loads(text)).get("typeKind") == "domain":
                name, kinds = values["typeName"], (types.DOMAIN,)
            elif values["dataType"]:
                return StoredType.of(values["dataType"], values["length"], values["decimals"])
        return found or StoredType(name.upper())

    async def _first(self, name: str, kinds: Iterable[ObjectType]) -> tuple[ObjectType, str]:
        for kind in kinds:
            with suppress(NotFound, Unsupported):
                return kind, await self.text(kind, name)
        return CDS_TYPE, ""


def _base_type(text: str) -> str:
    """What follows the colon of `define type name : base`, up to the values of an enumeration."""
    code = " ".join(each.key or each.text for each in cds.tokenize(text) if each.text[0] != "@")
    found = re.search(r": (.*?)(?: ;| ENUM\b|$)", code)
    return found[1].replace(" ", "") if found else ""
