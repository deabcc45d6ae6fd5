"""The objects in a where-used list, and what their sources tell about the use."""

from collections.abc import Iterable, Mapping

from attrs import field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.sources import Key, fetch
from adt_core._repository.used_names import uses
from adt_core.abap.dependencies import Relation
from adt_core.errors import AdtError, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, locate
from adt_core.ops.where_used import Usage

Texts = dict[str, str]
"""The active source of an object, by part."""


@frozen
class UsingObject:
    """An object, whose type need not be one of ours. `code` is a slash code."""

    code: str
    name: str
    uri: str = field(eq=False)
    ref: ObjectRef | None = field(eq=False)
    package: str = field(default="", eq=False)


def nodes(usages: Iterable[Usage]) -> list[UsingObject]:
    """Each object once, and a CDS entity as its data definition."""
    found = []
    for usage in usages:
        code = types.DATA_DEFINITION.code if usage.type.startswith("STOB") else usage.type
        ref = locate(usage.uri).ref
        found.append(
            UsingObject(code, usage.name, ref.uri if ref else usage.uri, ref, usage.package)
        )
    return list(dict.fromkeys(found))


async def read_texts(
    ctx: ServiceContext, parts: Mapping[ObjectRef, Iterable[str]]
) -> dict[ObjectRef, Texts | AdtError]:
    keys: list[Key] = [(ref, part, "active") for ref in parts for part in parts[ref]]
    texts: dict[ObjectRef, Texts] = {ref: {} for ref in parts}
    failed: dict[ObjectRef, AdtError] = {}
    for (ref, part, _), outcome in (await fetch(ctx, keys)).items():
        if not isinstance(outcome, AdtError):
            texts[ref][part] = outcome.text
        elif part == types.MAIN or not isinstance(outcome, NotFound):
            failed[ref] = outcome
    return {**texts, **failed}


def relation(user: ObjectRef, texts: Texts, name: str) -> Relation:
    """How a source uses a name, by the rules of the usage index."""
    found = uses(user, list(texts.values()))
    return next((each.relation for each in found if each.name == name), Relation.USES)
