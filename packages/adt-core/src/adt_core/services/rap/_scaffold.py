"""Generating a whole service from tables. Objects that exist are never written to."""

from collections.abc import Mapping, Sequence
from typing import Literal

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve, sources
from adt_core._repository.system import release
from adt_core._util import progress
from adt_core._util.tasks import gather
from adt_core._write import bindings
from adt_core._write.activation import activate
from adt_core._write.batch import BatchResult, create_all
from adt_core._write.bindings import Publication
from adt_core._write.model import ActivationReport, WriteOptions
from adt_core._write.new_object import NewObject
from adt_core._write.review import review_ahead
from adt_core.abap.cds_tokens import tokenize
from adt_core.abap.rap import generate, tables
from adt_core.abap.rap.design import Design, design
from adt_core.abap.rap.generate import Generated
from adt_core.abap.rap.tables import TableDefinition
from adt_core.errors import (
    AdtError,
    AlreadyExists,
    InvalidInput,
    NoSourceYet,
    NotFound,
    Unsupported,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import BEHAVIOR_DEFINITION, MAIN
from adt_core.ops.bindings import Binding, read_binding
from adt_core.ops.metadata import ObjectInfo, read_info
from adt_core.ops.search import quick_search

MAX_TABLES = 20

State = Literal["new", "same", "edited"]

_OLDEST_RELEASE = 756
# Objects of these types cannot share a name.
_GLOBAL_TYPES = {"STOB", "VIEW", *(row.name for row in types.TYPES if row.is_global_type)}


@frozen(kw_only=True)
class ScaffoldRequest:
    """What is to be built."""

    tables: tuple[str, ...]
    package: str
    name: str | None
    draft: bool
    odata_version: str
    ui: bool
    publish: bool


@frozen(kw_only=True)
class PlannedObject:
    """One object of the service."""

    ref: ObjectRef
    state: State
    """`new`, or it exists and is left alone: the `same` as generated, or `edited` since."""
    texts: Mapping[str, str]
    """The generated source of each part."""


@frozen(kw_only=True)
class ScaffoldResult:
    """The plan of a service, and how far it was carried out."""

    objects: tuple[PlannedObject, ...]
    dry_run: bool
    batch: BatchResult | None = None
    """None if every object exists. Its `batch_id` undoes the creation."""
    activation: ActivationReport | None = None
    """Of all the objects that needed it."""
    publication: Publication | None = None
    problem: str | None = None
    """The error of a step after the objects were created."""
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problem and all(step.ok for step in (self.batch, self.activation) if step)


async def scaffold(
    ctx: ServiceContext, request: ScaffoldRequest, options: WriteOptions
) -> ScaffoldResult:
    package = object_name(request.package)
    strict = await _strict_mode(ctx)
    progress.report("Reading the tables")
    shape = design(
        await _tables(ctx, request.tables),
        namespace=package[: package.rfind("/") + 1],
        name=request.name,
        draft=request.draft,
        ui=request.ui,
        odata_version=request.odata_version,
    )
    generated = {_ref(each): each for each in generate.objects(shape, strict=strict)}
    existing = await _existing(ctx, list(generated))
    states = await _states(ctx, generated, existing, request)
    result = ScaffoldResult(
        objects=tuple(
            PlannedObject(ref=ref, state=states[ref], texts=_texts(each))
            for ref, each in generated.items()
        ),
        dry_run=bool(options.get("dry_run")),
        notes=(*shape.notes, *_advice(shape, request)),
    )
    # Drafts from an earlier run have to be activated together with the new objects.
    waiting = [
        ref for ref, info in existing.items() if states[ref] == "same" and not info.is_active
    ]
    wants_active = bool(options.get("activate"))
    if wants_active and waiting and not result.dry_run:
        ctx = await review_ahead(ctx, waiting)
    if new := [ref for ref in generated if states[ref] == "new"]:
        items = [_new_object(generated[ref], shape, request) for ref in new]
        now = wants_active and not waiting
        batch = await create_all(
            ctx, items, activate_at_end=True, options={**options, "activate": now}
        )
        result = evolve(result, batch=batch, activation=batch.activation)
    if result.dry_run or not result.ok:
        return result
    binding = ObjectRef("SRVB", shape.binding)
    created = [each.ref for each in result.batch.results] if result.batch else []
    try:
        if wants_active and waiting:
            result = evolve(result, activation=await activate(ctx, [*waiting, *created]))
        if request.publish and result.ok:
            published = await bindings.set_published(ctx, binding, published=True)
            result = evolve(result, publication=published)
    except AdtError as error:  # It must not hide that the objects were created.
        return evolve(result, problem=f"The objects exist, but a later step failed: {error}")
    return result


async def _strict_mode(ctx: ServiceContext) -> str:
    system, discovery = await release(ctx), await ctx.executor.discovery()
    is_old = system.number is not None and system.number < _OLDEST_RELEASE
    if is_old or not discovery.offers(BEHAVIOR_DEFINITION.collection):
        raise Unsupported(
            f"The generated service needs SAP_BASIS {_OLDEST_RELEASE} or later with RAP;"
            f" this system has {system.name if is_old else 'no behavior definitions'}."
        )
    return "strict" if system.number == _OLDEST_RELEASE else "strict ( 2 )"


async def _tables(ctx: ServiceContext, named: Sequence[str]) -> list[TableDefinition]:
    names = [object_name(name) for name in named]
    if len(names) > MAX_TABLES:
        raise InvalidInput(f"A scaffold takes at most {MAX_TABLES} tables.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InvalidInput(f"The table {twice[0]} is named twice.")
    texts: dict[str, str] = {}
    wanted = names
    while wanted:
        refs = await gather(resolve.for_reading(ctx, "TABL", name, None) for name in wanted)
        found = await sources.read_parts(ctx, [(ref, MAIN) for ref in refs], "auto")
        if drafts := [each.ref.name for each in found if each.has_draft]:
            raise InvalidInput(
                f"{', '.join(drafts)} has an inactive version.",
                hint="Activate it first: the views are derived from the active definition.",
            )
        texts |= {each.ref.name: each.text for each in found}
        included = {name for each in found for name in tables.includes_of(each.text)}
        wanted = sorted(included - texts.keys())
    return [tables.parse(name, texts) for name in names]


def _ref(generated: Generated) -> ObjectRef:
    ref = ObjectRef(generated.type, generated.name)
    if len(ref.name) > ref.type.max_name:
        raise InvalidInput(
            f"{ref.name} has {len(ref.name)} characters, and the name of a {ref.type.label} has"
            f" at most {ref.type.max_name}.",
            hint="Give a shorter `name`.",
        )
    return ref


def _texts(generated: Generated) -> dict[str, str]:
    return {MAIN: generated.source, **generated.includes} if generated.source else {}


def _taken(what: Sequence[str]) -> AlreadyExists:
    return AlreadyExists(
        f"These names are taken by objects that are not this service's: {', '.join(what)}."
        " Nothing was written.",
        hint="Give another `name`. If they are left from a failed run, undo or delete them.",
    )


async def _existing(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> dict[ObjectRef, ObjectInfo]:
    """Those that exist. A name that an object of another type blocks is refused."""
    infos = {ref: read_info(ref) for ref in refs}
    searches = {ref: quick_search(ref.name, 50) for ref in refs if ref.type.name in _GLOBAL_TYPES}
    results = await ctx.executor.batch([*infos.values(), *searches.values()])
    existing, taken = {}, []
    for ref, op in infos.items():
        info = results.get(op)
        if isinstance(info, ObjectInfo):
            existing[ref] = info
        elif isinstance(info, NoSourceYet):
            taken.append(f"{ref} (empty)")
        elif not isinstance(info, NotFound):
            raise info
        elif ref in searches:
            hits = results.get(searches[ref])
            if isinstance(hits, AdtError):
                raise hits
            taken += [
                f"{hit.type[:4]} {hit.name}"
                for hit in hits
                if hit.name == ref.name and hit.type[:4] in _GLOBAL_TYPES
            ]
    if taken:
        raise _taken(taken)
    return existing


def _words(text: str) -> list[str]:
    """A source without what formatting changes."""
    return [token.key or token.text for token in tokenize(text)]


async def _states(
    ctx: ServiceContext,
    generated: Mapping[ObjectRef, Generated],
    existing: Mapping[ObjectRef, ObjectInfo],
    request: ScaffoldRequest,
) -> dict[ObjectRef, State]:
    parts = [(ref, part) for ref in existing for part in _texts(generated[ref])]
    found = await sources.read_parts(ctx, parts, "auto")
    stored = {(each.ref, each.part): _words(each.text) for each in found}
    states: dict[ObjectRef, State] = dict.fromkeys(generated, "new")
    taken = []
    for ref in existing:
        wanted = generated[ref]
        if texts := _texts(wanted):
            is_ours = wanted.builds_on.upper() in stored[ref, MAIN]
            is_same = all(stored.get((ref, part)) == _words(text) for part, text in texts.items())
        else:
            binding = await ctx.executor.run(read_binding(ref))
            is_ours = is_same = _binds(binding, wanted, request)
        states[ref] = "same" if is_same else "edited"
        taken += [] if is_ours else [f"{ref}{'' if stored.get((ref, MAIN), True) else ' (empty)'}"]
    if taken:
        raise _taken(taken)
    model = {
        ref: state for ref, state in states.items() if ref.type.name in {"DDLS", "BDEF", "TABL"}
    }
    if {"new", "edited"} <= set(model.values()):
        edited = ", ".join(str(ref) for ref, state in model.items() if state == "edited")
        raise AlreadyExists(
            f"The service exists in another shape: {edited} would have to change, and a scaffold"
            " only creates. Nothing was written.",
            hint="Give another `name`, or undo the first scaffold.",
        )
    return states


def _binds(binding: Binding, wanted: Generated, request: ScaffoldRequest) -> bool:
    protocol = f"ODATA {request.odata_version}"
    return (binding.definition, binding.protocol) == (wanted.builds_on, protocol)


def _new_object(generated: Generated, shape: Design, request: ScaffoldRequest) -> NewObject:
    fields = {
        "serviceDefinition": shape.service,
        "odataVersion": request.odata_version,
        "category": "0" if request.ui else "1",
    }
    return NewObject(
        type=generated.type,
        name=generated.name,
        source=generated.source,
        includes=generated.includes,
        description=generated.description,
        package=request.package,
        fields={} if generated.source else fields,
    )


def _advice(shape: Design, request: ScaffoldRequest) -> list[str]:
    notes = [f"No authorization is checked until {shape.pool} and an access control do so."]
    if request.ui and request.odata_version == "V4" and not request.draft:
        notes.append("Fiori elements on OData V4 needs draft handling to create and edit.")
    return notes
