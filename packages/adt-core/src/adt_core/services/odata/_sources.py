"""From a request to the CDS entities that answer it, so that blocked tables stay closed.

The gate follows those entities down to their tables.
"""

import re
from collections.abc import Iterable

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.service_addresses import service_state
from adt_core._repository.sources import Key, fetch_existing
from adt_core._repository.system import NOT_TOLD
from adt_core.abap import cds
from adt_core.abap.cds_tokens import key_at, tokenize, without_annotations
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, ObjectType
from adt_core.ops.bindings import Binding, read_binding
from adt_core.ops.odata import urls
from adt_core.ops.odata.metadata import EntitySet
from adt_core.ops.odata.reach import Reach
from adt_core.ops.odata.urls import ODataUrl
from adt_core.policy import matches

_NAMED_ASSOCIATION = re.compile(r"association\s*:\s*'(\w+)'", re.IGNORECASE)
_DRAFT_DATA = "I_DRAFTADMINISTRATIVEDATA"
"""SAP adds this view to every service with drafts."""


@frozen
class Origin:
    """What a request reads. `doubt` says why that may not be all, and `culprit` what to trust."""

    tables: tuple[str, ...] = ()
    doubt: str = ""
    culprit: str = ""


async def binding_of(ctx: ServiceContext, url: ODataUrl) -> Binding | None:
    """The binding that is named like the service, if SAP confirms that it serves this path."""
    try:
        found = await ctx.executor.run(
            read_binding(ObjectRef(types.SERVICE_BINDING, url.group), "active")
        )
    except (*NOT_TOLD, InvalidInput):
        return None
    for each in (found, *found.further):
        path = (await service_state(ctx, each)).path
        if path and urls.parse(path).root.lower() == url.root.lower():
            return each
    return None


async def origin(ctx: ServiceContext, binding: Binding | None, reach: Reach) -> Origin:
    """A service or entity in `unblocked_tables` is trusted where its source is unknown."""
    service, trusted = reach.url.group, ctx.executor.policy.unblocked_tables
    if binding and binding.is_active:
        tables, doubts = await _behind(ctx, binding.definition, reach)
    else:
        tables, doubts = [], {service: "it has no known binding, and its code may read any table"}
    left = [x for x in doubts if not (matches(x, trusted) or matches(service, trusted))]
    return Origin(tuple(tables), doubts[left[0]], left[0]) if left else Origin(tuple(tables))


async def _behind(
    ctx: ServiceContext, definition: str, reach: Reach
) -> tuple[list[str], dict[str, str]]:
    """The entities and tables that are read, and by name why there may be more."""
    exposed = _exposed(
        (await _texts(ctx, types.SERVICE_DEFINITION, [definition])).get(definition, "")
    )
    entities = {each.name: _entity(each.name, exposed) for each in reach.sets}
    unknown = (*reach.unbound, *(name for name in entities if not entities[name]))
    doubts = (
        {reach.url.group: f"{definition} does not say what {unknown[0]} reads"} if unknown else {}
    )
    views = await _views(ctx, filter(None, entities.values()))
    tables = []
    for each in (each for each in reach.sets if entities[each.name]):
        view = views.get(name := entities[each.name])
        ctx.executor.policy.check_table(name)
        if view is None or "view" in view.kind:
            tables.append(name)
        if view is None:
            doubts |= {} if name == _DRAFT_DATA else {name: f"the source of {name} cannot be read"}
        elif view.classes or "view" not in view.kind:
            code = ", ".join(view.classes) or "code"
            doubts[name] = f"{name} is filled by {code}, which may read any table"
        elif _has_added_texts(each, view):
            tables += (targets := await _text_sources(ctx, name))
            doubts |= {} if targets else {name: f"SAP adds texts of unknown source to {name}"}
    if drafted := {entities[each.name] for each in reach.sets if each.has_drafts} - {""}:
        drafts = await _draft_tables(ctx, set(exposed.values()))
        tables += [drafts[name] for name in sorted(drafted) if name in drafts]
        doubts |= {x: f"the draft table of {x} is unknown" for x in drafted - drafts.keys()}
    return list(dict.fromkeys(tables)), doubts


def _exposed(definition: str) -> dict[str, str]:
    """The entities of a service definition, by the names that the service gives them."""
    tokens = without_annotations(tokenize(definition))
    return {
        key_at(tokens, at + 3 if key_at(tokens, at + 2) == "AS" else at + 1): key_at(tokens, at + 1)
        for at, token in enumerate(tokens)
        if token.key == "EXPOSE"
    }


def _entity(entity_set: str, exposed: dict[str, str]) -> str:
    """The rows of a view with parameters are in a second set, whose name ends in `Set`."""
    name = entity_set.upper()
    if name == _DRAFT_DATA:
        return exposed.get(name, name)
    return exposed.get(name) or exposed.get(name.removesuffix("SET").removesuffix("/"), "")


async def _texts(ctx: ServiceContext, type: ObjectType, names: Iterable[str]) -> dict[str, str]:
    """The active sources of those that exist and may be read."""
    keys: list[Key] = [(ObjectRef(type, name), MAIN, "active") for name in sorted(set(names))]
    return {key[0].name: text for key, text in (await fetch_existing(ctx, keys, NOT_TOLD)).items()}


async def _views(ctx: ServiceContext, names: Iterable[str]) -> dict[str, cds.CdsDefinition]:
    texts = await _texts(ctx, types.DATA_DEFINITION, names)
    parsed = {name: cds.parse(text) for name, text in texts.items()}
    return {name: view for name, view in parsed.items() if view.name.upper() == name}


def _has_added_texts(found: EntitySet, view: cds.CdsDefinition) -> bool:
    own = {each.name.upper() for each in view.elements}
    return any(x.name.endswith("_Text") and x.name.upper() not in own for x in found.properties)


async def _text_sources(ctx: ServiceContext, entity: str) -> list[str]:
    """The targets of the associations that annotations name, in a view or in those below it.

    SAP joins them for the texts that it adds, so the view's own dependencies lack them.
    """
    named: set[str] = set()
    links: list[cds.Association] = []
    asked, wanted = set[str](), {entity}
    while wanted:
        asked |= wanted
        texts = (await _texts(ctx, types.DATA_DEFINITION, wanted)).values()
        named |= {name.upper() for text in texts for name in _NAMED_ASSOCIATION.findall(text)}
        views = [cds.parse(text) for text in texts]
        links += [each for view in views for each in view.associations]
        wanted = {each.name.upper() for view in views for each in view.sources} - asked
    return sorted({each.target.upper() for each in links if each.name.upper() in named})


async def _draft_tables(ctx: ServiceContext, entities: set[str]) -> dict[str, str]:
    """By entity. A projection has that of its base, which the base's root names."""
    views: dict[str, cds.CdsDefinition] = {}
    bases: dict[str, str] = {}
    asked: set[str] = set()
    while wanted := (entities | set(bases.values())) - asked:
        asked |= wanted
        views |= await _views(ctx, wanted)
        bases = {
            name: source.name.upper()
            for name, view in views.items()
            for source in view.sources
            if source.relation == "projection"
        }
    roots = (name for name, view in views.items() if "root" in view.kind and name not in bases)
    tables, entity = {}, ""
    for text in (await _texts(ctx, types.BEHAVIOR_DEFINITION, roots)).values():
        keys = [each.key for each in tokenize(text)]
        for *before, name in zip(keys, keys[1:], keys[2:], strict=False):
            entity = name if before == ["BEHAVIOR", "FOR"] else entity
            if before == ["DRAFT", "TABLE"]:
                tables[entity] = name
    while more := {x: tables[bases[x]] for x in bases.keys() - tables.keys() if bases[x] in tables}:
        tables |= more
    return tables
