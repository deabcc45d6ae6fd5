"""Who uses an object: from the index if it can tell, and else from SAP."""

import asyncio
import time

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.lookup import named
from adt_core._repository.name_search import MAX_RESULTS
from adt_core._repository.where_used import references
from adt_core._util.wording import listing
from adt_core.abap.dependencies import Relation
from adt_core.errors import (
    AdtError,
    InvalidInput,
    LogonFailed,
    NetworkError,
    NotFound,
    StorageError,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import find_type
from adt_core.ops.search import Hit
from adt_core.services.context._store import IndexCoverage
from adt_core.services.context._users import UsingObject, nodes, read_texts, relation
from adt_core.services.context._warmup import store_of
from adt_core.services.navigation import Navigation

_TARGETS = {row.name for row in types.TYPES if row.is_object_oriented or row is types.FUNCTION}
"""The types whose every static use the index records. It does not see SQL or dictionary types."""


@frozen(kw_only=True)
class IndexState:
    """The usage index."""

    packages: tuple[str, ...]
    age: float
    """The seconds since its oldest package was refreshed."""
    objects: int
    edges: int
    """The number of uses that it records."""
    unreadable: tuple[str, ...]
    """Objects whose entry is missing, or older than `age`."""
    size: int
    """In bytes."""


@frozen(kw_only=True)
class User:
    """An object that uses another."""

    name: str
    type: str
    package: str
    relation: Relation = Relation.USES


@frozen(kw_only=True)
class Usages:
    """The objects that use one object."""

    name: str
    users: tuple[User, ...]
    total: int
    """The number of users before `limit` was applied."""
    truncated: bool
    index: IndexState | None = None
    """The index that answered, or None for SAP's where-used list."""
    notes: tuple[str, ...] = ()


def index_state(coverage: IndexCoverage) -> IndexState | None:
    if coverage.checked is None:
        return None
    return IndexState(
        packages=coverage.packages,
        age=max(time.time() - coverage.checked, 0),
        objects=coverage.objects,
        edges=coverage.edges,
        unreadable=coverage.unreadable,
        size=coverage.size,
    )


async def usages(
    ctx: ServiceContext, name: str, kind: str | None, limit: int, *, live: bool
) -> Usages:
    kind = _short(kind.strip().upper()) if kind else None
    if live or kind not in {None, *_TARGETS}:
        return await _live(ctx, await _only(ctx, name, kind), limit)
    try:
        coverage, edges, own_types = await asyncio.to_thread(store_of(ctx).users, name)
    except StorageError as error:
        return await _live(ctx, await _only(ctx, name, kind), limit, error.message)
    state = index_state(coverage)
    if kind is None and len(own_types) == 1:
        [kind] = own_types
    if not (state and kind in own_types & _TARGETS):
        hit = await _only(ctx, name, kind)  # "Unused" must not stand for "misspelt".
        kind = _short(hit.type)
        if not (state and kind in _TARGETS):
            return await _live(ctx, hit, limit)
    users = [
        User(name=e.name, type=e.type, package=e.package, relation=Relation(e.relation))
        for e in edges
        if kind in e.types.split()
    ]
    return Usages(
        name=name,
        users=tuple(users[:limit]),
        total=len(users),
        truncated=len(users) > limit,
        index=state,
    )


async def _live(ctx: ServiceContext, hit: Hit, limit: int, *notes: str) -> Usages:
    found = await references(ctx, hit.uri, limit=MAX_RESULTS, fresh=True)
    kind = _short(hit.type)
    by_name = {(x.name, _short(x.code)): x for x in nodes(found.usages)}
    if kind == types.INTERFACE.name:
        try:
            by_name |= await _implementers(ctx, hit.name, {name for name, _ in by_name})
        except (LogonFailed, NetworkError):
            raise
        except AdtError as error:
            notes = (*notes, f"Classes that only implement it may be missing: {error.message}")
    everyone = [by_name[key] for key in sorted(by_name) if key != (hit.name, kind)]
    listed = everyone[:limit]
    parts = {x.ref: telling for x in listed if x.ref and (telling := _telling(x.ref, kind))}
    read = await read_texts(ctx, parts)
    relations = await asyncio.to_thread(
        lambda: {r: relation(r, t, hit.name) for r, t in read.items() if isinstance(t, dict)}
    )
    if unread := [ref.name for ref in read if ref not in relations]:
        notes = (*notes, f"These could not be read, so they show as USES: {listing(unread)}.")
    users = [
        User(
            name=x.name,
            type=_short(x.code),
            package=x.package,
            relation=relations.get(x.ref, Relation.USES) if x.ref else Relation.USES,
        )
        for x in listed
    ]
    return Usages(
        name=hit.name,
        users=tuple(users),
        total=max(found.total, len(everyone)) if found.truncated else len(everyone),
        truncated=found.truncated or len(everyone) > limit,
        notes=(*notes, *found.notes),
    )


async def _implementers(
    ctx: ServiceContext, interface: str, known: set[str]
) -> dict[tuple[str, str], UsingObject]:
    """Those of the type hierarchy, which SAP's where-used list can lack."""
    below = await Navigation(ctx).hierarchy(types.INTERFACE, interface, limit=MAX_RESULTS)
    found = {}
    for hits in (await named(ctx, (name for name in below.subtypes if name not in known))).values():
        if isinstance(hits, AdtError):
            raise hits
        for hit in hits:
            if hit.ref and hit.ref.type.is_object_oriented:
                node = UsingObject(hit.type, hit.name, hit.uri, hit.ref, hit.package)
                found[hit.name, _short(hit.type)] = node
    return found


def _telling(user: ObjectRef, kind: str) -> tuple[str, ...]:
    """The parts in which a user can have a closer tie than USES to an object of this type."""
    row, target = user.type, find_type(kind)
    if not (row.has_dependencies and target):
        return ()
    if row.content is not types.Content.ABAP:
        return (types.MAIN,)
    if target.is_object_oriented:
        return (types.MAIN,) if row.is_object_oriented else ()
    return row.parts if target.content is types.Content.ABAP else ()


def _short(code: str) -> str:
    row = find_type(code)
    return row.name if row else code.partition("/")[0]


async def _only(ctx: ServiceContext, name: str, kind: str | None) -> Hit:
    """The one object of this name. A CDS entity is preferred to objects that borrow its name."""
    hits = (await named(ctx, [name]))[name]
    if isinstance(hits, AdtError):
        raise hits
    by_type = {_short(hit.type): hit for hit in hits}
    if "STOB" in by_type:
        by_type.setdefault("DDLS", by_type.pop("STOB"))
    if kind is None and len(by_type) > 1:
        main = by_type.keys() - {row.name for row in types.TYPES if row.borrows_name}
        if len(main) != 1:
            raise InvalidInput(
                f"Several objects are named {name}: {', '.join(sorted(by_type))}.",
                hint="Give the type.",
            )
        kind = main.pop()
    if hit := by_type.get(kind or next(iter(by_type), "")):
        return hit
    raise NotFound(f"The search finds no {kind or 'object'} {name}.")
