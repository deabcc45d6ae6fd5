"""What a CDS entity builds on, and what a change to it affects."""

import re
from collections.abc import Iterable, Mapping

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.lookup import named
from adt_core._repository.name_search import MAX_RESULTS, by_name
from adt_core._repository.sources import read_source
from adt_core._repository.where_used import References, references
from adt_core._util.tasks import gather
from adt_core.abap import cds
from adt_core.errors import AdtError, LogonFailed
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.metadata import read_info

MAX_SIBLINGS = 10

_MIN_STEM = 3
_SEARCHED_SIBLINGS = 500


@frozen(kw_only=True)
class Upstream:
    """What the active source names. SAP's search tells `tables` from `views`."""

    tables: tuple[str, ...]
    views: tuple[str, ...]
    unresolved: tuple[str, ...]
    associations: tuple[cds.Association, ...]
    compositions: tuple[cds.Association, ...]


@frozen(kw_only=True)
class Consumer:
    """An object in SAP's where-used list. `type` is a slash code."""

    name: str
    type: str
    is_direct: bool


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
    """The sources and the consumers of a CDS view."""

    ref: ObjectRef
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


async def impact(
    ctx: ServiceContext, ref: ObjectRef, *, indirect: bool, max_siblings: int
) -> Impact:
    source = await read_source(ctx, ref, types.MAIN, "active", fresh=False)
    upstream = await _upstream(ctx, cds.parse(source.text))
    used = await references(ctx, ref.uri, limit=MAX_RESULTS, indirect=indirect, fresh=True)
    downstream = _buckets(ref, used)
    warnings = list(used.notes)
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
        upstream=upstream,
        downstream=downstream,
        truncated=used.truncated,
        siblings=siblings,
        hints=tuple(_hints(ref, _extensions(downstream), siblings.checked if siblings else ())),
        warnings=tuple(warnings),
    )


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
    )


def _buckets(ref: ObjectRef, used: References) -> dict[str, tuple[Consumer, ...]]:
    """List each object once, and a data definition together with its entity."""
    buckets: dict[str, dict[tuple[str, str], Consumer]] = {c.value: {} for c in types.Category}
    for usage in sorted(used.usages, key=lambda usage: not usage.is_direct):
        code = ref.type.code if usage.type.startswith("STOB") else usage.type
        if (code, usage.name) != (ref.type.code, ref.name):
            consumer = Consumer(name=usage.name, type=code, is_direct=usage.is_direct)
            row = types.find_type(code[:4])
            category = row.category if row else types.Category.OTHER
            buckets[category.value].setdefault((code, usage.name), consumer)
    return {name: tuple(found.values()) for name, found in buckets.items()}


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
            buckets = _buckets(
                other, await references(ctx, other.uri, limit=MAX_RESULTS, fresh=True)
            )
        except LogonFailed:
            raise
        except AdtError as error:
            warnings.append(f"The sibling {name} was not checked: {error.message}")
            return None
        return Sibling(
            name=name,
            package=package,
            metadata_extensions=_extensions(buckets),
            consumers=sum(map(len, buckets.values())),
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
