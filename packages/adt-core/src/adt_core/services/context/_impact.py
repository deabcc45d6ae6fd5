"""What a CDS entity or a dictionary object builds on, and what a change to it affects."""

import json
import re
from collections.abc import Iterable, Mapping

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve
from adt_core._repository.lookup import choose, named
from adt_core._repository.name_search import MAX_RESULTS, by_name
from adt_core._repository.sources import read_source
from adt_core._repository.where_used import references
from adt_core._util.tasks import gather
from adt_core._util.wording import listing
from adt_core.abap import cds
from adt_core.errors import AdtError, InvalidInput, LogonFailed, NotFound
from adt_core.objects import types
from adt_core.objects.naming import TypeName, name_of
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.ops.metadata import read_info
from adt_core.services.context._downstream import Consumer, Downstream, has_fields
from adt_core.services.context._users import nodes

MAX_SIBLINGS = 10

_MIN_STEM = 3
_SEARCHED_SIBLINGS = 500
_SUBJECTS = (
    types.DATA_DEFINITION,
    *types.TABLE_OR_STRUCTURE,
    types.DATA_ELEMENT,
    types.TABLE_TYPE,
    types.DOMAIN,
)
"""Where several have one name, the first is meant."""
_USE_USAGES = "For other types, ask for the usages."
_ONLY_FOR = f"The impact is known for {', '.join(dict.fromkeys(row.name for row in _SUBJECTS))}."


@frozen(kw_only=True)
class Upstream:
    """What the active source names. SAP's search tells `tables` from `views`."""

    tables: tuple[str, ...]
    views: tuple[str, ...]
    unresolved: tuple[str, ...]
    associations: tuple[cds.Association, ...]
    compositions: tuple[cds.Association, ...]
    types: tuple[str, ...] = ()
    """The named types of a table's fields, a data element's domain, or a table type's row."""


@frozen(kw_only=True)
class Sibling:
    """A view of the same package and stem, with the counts of its direct consumers."""

    name: str
    package: str
    metadata_extensions: int
    consumers: int


@frozen(kw_only=True)
class Siblings:
    """Of the `considered` views that start with `stem`, at most `limit` are `checked`."""

    stem: str
    limit: int
    considered: int
    checked: tuple[Sibling, ...]


@frozen(kw_only=True)
class Impact:
    """The sources and the consumers of a CDS view, a dictionary object or one field."""

    ref: ObjectRef
    field: str = ""
    """The field or element in question, in upper case."""
    passed_over: tuple[ObjectRef, ...] = ()
    """Code that names no affected field. It can still depend on it, as `SELECT *` does."""
    upstream: Upstream
    downstream: Mapping[str, tuple[Consumer, ...]]
    """The consumers by kind, such as `projectionViews`. Every kind is a key, even if empty."""
    truncated: bool
    """SAP's where-used list was cut, so consumers are missing."""
    siblings: Siblings | None
    """None if they were not compared."""
    hints: tuple[str, ...]
    """Possible inconsistencies between it and its siblings."""
    warnings: tuple[str, ...]
    """Why the result may be incomplete, or not about the newest version."""


async def subject(ctx: ServiceContext, name: str | ObjectRef, kind: TypeName | None) -> ObjectRef:
    """The object that is meant, if a change to it has an impact."""
    if isinstance(name, ObjectRef):
        name_of(name, *(types.family(types.object_type(kind).name) if kind else _SUBJECTS))
        kind, name = name.type, name.name
    if kind is None:
        name = object_name(name)
        hits = (await named(ctx, [name]))[name]
        kinds = dict.fromkeys(row.name for row in _SUBJECTS)
        if isinstance(found := choose(name, hits, kinds), ObjectRef):
            name, kind = found.name, found.type
        elif found.is_passing:
            raise found
        elif isinstance(hits, list) and hits:
            raise InvalidInput(f"{found.message} {_ONLY_FOR}", hint=_USE_USAGES)
    row = types.object_type(kind or types.DATA_DEFINITION)
    if row not in _SUBJECTS:
        raise InvalidInput(f"{_ONLY_FOR} This is a {row.label}.", hint=_USE_USAGES)
    return await resolve.for_reading(ctx, row, name, None)


async def impact(
    ctx: ServiceContext, ref: ObjectRef, *, field: str, indirect: bool, max_siblings: int
) -> Impact:
    source = await read_source(ctx, ref, types.MAIN, "active", fresh=False)
    definition = cds.parse(source.text if has_fields(ref) else "")
    upstream = await _upstream(ctx, definition)
    warnings: list[str] = []
    walk = Downstream(ctx, warnings)
    names = [field] if field else [] if has_fields(ref) else [ref.name]
    if not has_fields(ref):
        upstream = evolve(upstream, types=_typed_by(json.loads(source.text)))
    if field and field not in (fields := await _fields(ctx, definition)) and "*" not in fields:
        await walk.walk(ref, source.text, indirect=False)
        if field not in (fields := fields | walk.extended_fields()):
            raise NotFound(
                f"The active version of {ref} has no field {field}.",
                hint=f"It has: {listing(sorted(fields))}.",
            )
        walk = Downstream(ctx, warnings := [])
    await walk.walk(ref, source.text, names, indirect=indirect)
    downstream = walk.buckets()
    if source.version == "inactive":
        warnings.append("It has no active version, so upstream is that of its draft.")
    elif source.has_draft:
        warnings.append("This is the impact of the active version; an inactive draft exists.")
    siblings = None
    try:
        siblings = await _siblings(ctx, ref, max_siblings, warnings) if max_siblings else None
    except LogonFailed:
        raise
    except AdtError as error:
        warnings.append(f"The siblings were not checked: {error.message}")
    return Impact(
        ref=ref,
        field=field,
        passed_over=tuple(filter(None, (node.ref for node in walk.passed_over))),
        upstream=upstream,
        downstream=downstream,
        truncated=walk.truncated,
        siblings=siblings,
        hints=tuple(_hints(ref, _extensions(downstream), siblings.checked if siblings else ())),
        warnings=tuple(dict.fromkeys(warnings)),
    )


async def _fields(ctx: ServiceContext, definition: cds.CdsDefinition) -> set[str]:
    """The names of its elements, and of those in its includes."""
    fields: set[str] = set()
    waiting, seen = [(definition, "")], set()
    for each, suffix in waiting:
        for element in each.elements:
            if element.kind is not cds.ElementKind.INCLUDE:
                fields.add(element.name.upper() + suffix)
                continue
            _, name, *rest = [*element.expression.upper().split(), ""]
            own = rest[-2] if "SUFFIX" in rest else ""
            if (name, own) not in seen:
                seen.add((name, own))
                included = await resolve.for_reading(ctx, types.TABLE, name, None)
                source = await read_source(ctx, included, types.MAIN, "active")
                waiting.append((cds.parse(source.text), own + suffix))
    return fields


async def _upstream(ctx: ServiceContext, definition: cds.CdsDefinition) -> Upstream:
    tables: list[str] = []
    views: list[str] = []
    unresolved: list[str] = []
    names = (source.name.upper() for source in definition.sources)
    for name, hits in (await named(ctx, names)).items():
        if isinstance(hits, AdtError):
            raise hits
        kinds = {hit.type[:4] for hit in hits}
        if kinds & {"DDLS", "STOB", "VIEW"}:
            views.append(name)
        else:
            (tables if "TABL" in kinds else unresolved).append(name)
    return Upstream(
        tables=tuple(tables),
        views=tuple(views),
        unresolved=tuple(unresolved),
        associations=definition.associations,
        compositions=definition.compositions,
        types=tuple(dict.fromkeys(_named_types(definition))),
    )


def _typed_by(document: Mapping[str, str]) -> tuple[str, ...]:
    """The domain or type of a data element, or the row type of a table type."""
    is_built_in = "predefined" in document.get("rowTypeKind", "").lower()
    name = document.get("typeName") or document.get("rowType")
    return (name,) if name and not is_built_in else ()


def _named_types(definition: cds.CdsDefinition) -> list[str]:
    if not definition.is_typed:
        return []
    fields = (each for each in definition.elements if each.kind is cds.ElementKind.FIELD)
    return [each.expression.upper() for each in fields if re.fullmatch(r"[\w/]+", each.expression)]


def _extensions(buckets: Mapping[str, tuple[Consumer, ...]]) -> int:
    return sum(each.is_direct for each in buckets["metadataExtensions"])


async def _siblings(
    ctx: ServiceContext, ref: ObjectRef, limit: int, warnings: list[str]
) -> Siblings:
    """Compare the views of its package whose names start like its own, without a final number."""
    stem = re.sub(r"_?\d+$", "", ref.name)
    if len(stem.rpartition("/")[2]) < _MIN_STEM:
        stem = ref.name
    package = (await ctx.executor.run(read_info(ref))).package
    hits, truncated = await by_name(ctx, f"{stem}*", ref.type.name, _SEARCHED_SIBLINGS)
    if truncated:
        warnings.append(
            f"Siblings were sought among {_SEARCHED_SIBLINGS} views named {stem}* only."
        )
    names = sorted({hit.name for hit in hits if hit.package == package} - {ref.name})

    async def check(name: str) -> Sibling | None:
        other = ObjectRef(ref.type, name)
        try:
            found = await references(ctx, other.uri, limit=MAX_RESULTS, fresh=True)
        except LogonFailed:
            raise
        except AdtError as error:
            warnings.append(f"The sibling {name} was not checked: {error.message}")
            return None
        users = [x.code for x in nodes(found.usages) if (x.code, x.name) != (ref.type.code, name)]
        return Sibling(
            name=name,
            package=package,
            metadata_extensions=users.count(types.METADATA_EXTENSION.code),
            consumers=len(users),
        )

    checked = tuple(filter(None, await gather(map(check, names[:limit]))))
    return Siblings(stem=stem, limit=limit, considered=len(names), checked=checked)


def _hints(ref: ObjectRef, extensions: int, siblings: Iterable[Sibling]) -> list[str]:
    return [
        f"Possible sibling metadata-extension inconsistency: {ref.name} has {extensions},"
        f" and {sibling.name} has {sibling.metadata_extensions}."
        for sibling in siblings
        if bool(sibling.metadata_extensions) != bool(extensions)
    ]
