"""What a pull must know of the types that tables, table types and data elements use."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, ObjectType
from adt_core.ops.content import fields_part
from adt_core.ops.source import StoredText
from adt_core.services.sync._abapgit import FORMATS, TypeFacts, table_source
from adt_core.services.sync._comparison import FileComparison

# In the order in which a name is tried.
_KINDS = {
    types.DATA_ELEMENT: "E",
    types.STRUCTURE: "S",
    types.TABLE: "S",
    types.TABLE_TYPE: "L",
    types.CLASS: "C",
    types.INTERFACE: "I",
}


async def facts_for(
    ctx: ServiceContext, comparisons: Sequence[FileComparison]
) -> dict[str, TypeFacts]:
    """By name, the types of the objects whose XML may be written. SAP is asked for foreign ones."""
    texts = {
        c.item.ref: c.stored.get(MAIN) or c.sap.get(MAIN, "")
        for c in comparisons
        if not c.error and c.info
    }
    wanted = {
        name
        for each in comparisons
        if texts.get(each.item.ref) and any(each.state(part) != "same" for part in each.item.in_xml)
        for name in FORMATS[each.item.ref.type].used_types(texts[each.item.ref])
    }
    if not wanted:
        return {}
    wanted -= {ref.name for ref in texts if ref.type in _KINDS}
    for row in _KINDS:
        texts |= (found := await _read(ctx, row, wanted))
        wanted -= {ref.name for ref in found}
    elements = [json.loads(t) for ref, t in texts.items() if ref.type is types.DATA_ELEMENT and t]
    domains = {each["typeName"] for each in elements if each["typeKind"] == "domain"}
    domains -= {ref.name for ref in texts if ref.type is types.DOMAIN}
    texts |= await _read(ctx, types.DOMAIN, domains)
    by_domain = {ref.name: text for ref, text in texts.items() if ref.type is types.DOMAIN}
    return {
        ref.name: _facts(ref, text, by_domain) for ref, text in texts.items() if ref.type in _KINDS
    }


async def _read(ctx: ServiceContext, row: ObjectType, names: Iterable[str]) -> dict[ObjectRef, str]:
    """The texts of those that exist as objects of this type. Of a class, that is all it takes."""
    refs = []
    for name in sorted(names):
        with suppress(InvalidInput):
            refs.append(ObjectRef(row, name))
    keys = ((ref, fields_part(ref) if row.is_object_oriented else MAIN) for ref in refs)
    found = await sources.fetch(ctx, ((*key, "inactive") for key in keys))
    return {key[0]: got.text for key, got in found.items() if isinstance(got, StoredText)}


def _facts(ref: ObjectRef, text: str, domains: dict[str, str]) -> TypeFacts:
    facts = TypeFacts(kind=_KINDS[ref.type])
    if facts.kind == "E" and text:
        own = json.loads(text)
        domain = domains.get(own["typeName"]) if own["typeKind"] == "domain" else None
        typed = json.loads(domain) if domain else own
        return TypeFacts(
            data_type=typed["dataType"],
            length=typed["length"],
            decimals=typed["decimals"],
            has_fixed_values=bool(typed.get("fixedValues")),
            has_search_help=bool(own["searchHelp"]),
        )
    if facts.kind == "S":
        with suppress(InvalidInput):
            table = table_source.parse(text)
            fields = tuple((each.name, each.type) for each in table.components)
            return evolve(facts, description=table.label, fields=fields)
    return facts
