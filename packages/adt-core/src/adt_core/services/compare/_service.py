"""The comparisons of sources: of an object, a transport, a change set or a package."""

import re
from collections.abc import Awaitable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve
from adt_core._repository.identifying import identify
from adt_core._repository.scope import ObjectScope, Skipped, objects_in
from adt_core._util.notes import noting
from adt_core._util.progress import report
from adt_core._util.tasks import gather
from adt_core._write.journal import past
from adt_core.abap.text import is_template, normalize
from adt_core.errors import InvalidInput, NotFound
from adt_core.objects import types
from adt_core.objects.naming import TypeName, named_or_searched, ref_of
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN, object_type
from adt_core.ops.revisions import ACTIVE, DRAFT, Revision
from adt_core.ops.source import Version
from adt_core.services.compare._model import Comparison, ObjectDiff
from adt_core.services.compare._sides import (
    COMPARABLE,
    Texts,
    judge,
    read_texts,
    read_with_elements,
)
from adt_core.services.revisions import Revisions
from adt_core.wire.operation import Effect

if TYPE_CHECKING:
    from adt_core.client import Client

T = TypeVar("T")


_STAMP = re.compile(r"(?<=/versions)/\d{14}")
"""The time in a version's URI, which can differ from one listing to the next."""
_STATES: dict[str, Version] = {"active": "active", "inactive": "inactive", "draft": "inactive"}


async def systems(
    a: "Client",
    b: "Client",
    type: TypeName | ObjectRef | None = None,
    name: str | None = None,
    *,
    include: str | None = None,
    group: str | None = None,
) -> Comparison:
    """Compare the active version of one object on two systems.

    Args:
        a: A client of the first system.
        b: A client of the second system.
        type: The object type, or an `ObjectRef` in place of `type` and `name`. A single string is
            the name, and its type is searched for.
        name: Such as `ZCL_ORDER`, in any letter case.
        include: Only this part of a class. By default, all parts and the text elements.
        group: The function group of a module or include. By default each system is searched.

    Returns:
        The differences, as diffs from `a` to `b`. Look at `is_same`.

    Raises:
        NotFound: Neither system has the object.
        InvalidInput: Both clients are for the same system, or the type has no text to compare.

    """
    # The group of a ref is left out, as it holds for only one of the systems.
    kind, name, _ = named_or_searched(type, name, group)
    contexts = _pair(a, b)
    found = await gather(_on(ctx, _find(ctx, kind, name, group)) for ctx in contexts)
    known = found[0] or found[1]
    if known:
        part = known.type.part(include) if include else None
        read = partial(read_texts, version="active", only=part) if part else read_with_elements
        sides = await gather(
            _on(ctx, read(ctx, [ref or known])) for ctx, ref in zip(contexts, found, strict=True)
        )
        result = _between(contexts, known.label(part or MAIN), [known], sides)
        if result.objects[0].status != "on_neither":
            return result
    names = " nor ".join(ctx.config.name for ctx in contexts)
    raise NotFound(f"Neither {names} has an active {known or object_name(name)}.")


async def transport(a: "Client", b: "Client", number: str) -> Comparison:
    """Compare the active versions of a transport's objects on two systems.

    Args:
        a: A client of the first system.
        b: A client of the second system.
        number: A request or task of system `a`.

    Returns:
        The differences, as diffs from `a` to `b`. Look at `is_same`.

    Raises:
        NotFound: System `a` has no such request or task.
        InvalidInput: Both clients are for the same system.

    """
    contexts = _pair(a, b)
    scope = await _on(contexts[0], objects_in(contexts[0], transport=number))
    result = await _many(contexts, scope.label, scope.refs)
    return evolve(result, objects=(*result.objects, *map(_skipped, scope.skipped)))


async def change_set(a: "Client", name: str, b: "Client | None" = None) -> Comparison:
    """Give the whole diff of a change set, or compare its objects with another system.

    Args:
        a: A client of the system that has the set.
        name: The name of the set, or the id of a batch.
        b: A client of a second system. The active versions on both are then compared.

    Returns:
        Without `b`, one diff for each object from the journal: what the set has changed in all.

    Raises:
        InvalidInput: The journal has no such set, or both clients are for the same system.

    """
    changes, subject = await past.of_set(_context_of(a), name), f"change set {name.strip()}"
    net = past.combined(changes)
    if b:
        return await _many(_pair(a, b), subject, [change.entry.ref for change in net])
    objects = []
    for change in net:
        ref, kind = change.entry.ref, change.entry.kind
        parts = [each for each in change.parts if each.is_changed]
        old = Texts({ref.label(each.part): each.before for each in parts})
        new = Texts({ref.label(each.part): each.after for each in parts})
        note = ", ".join([*([f"{kind}d"] if kind != "update" else []), *change.marks])
        objects.append(evolve(judge(ref, "before", old, "after", new), note=note))
    return Comparison(subject, "before", "after", tuple(objects))


async def package(a: "Client", b: "Client", name: str | ObjectRef) -> Comparison:
    """Compare the active versions of all that either system has in a package and below it.

    Args:
        a: A client of the first system.
        b: A client of the second system.
        name: The name or the `ObjectRef` of the package.

    Returns:
        The differences, as diffs from `a` to `b`. Look at `is_same`.

    Raises:
        NotFound: Neither system has the package.
        InvalidInput: Both clients are for the same system.

    """
    contexts, name = _pair(a, b), ref_of(name, types.PACKAGE).name
    scopes = await gather(_on(ctx, _listing(ctx, name)) for ctx in contexts)
    if not any(scopes):
        raise NotFound(f"Neither system has a package {name}.")
    left, right = ({str(each): each for each in scope.refs} if scope else {} for scope in scopes)
    refs = sorted((right | left).values(), key=str)
    result = await _many(contexts, f"package {name}", refs)
    objects = []
    for each in result.objects:
        moved = each.status in {"same", "different"} and (each.name in left) != (each.name in right)
        where = result.b if each.name in left else result.a
        objects.append(evolve(each, note=f"outside {name} on {where}") if moved else each)
    skipped = [set(scope.skipped if scope else ()) for scope in scopes]
    for entry in sorted(skipped[0] | skipped[1], key=str):
        listing = [ctx.config.name for ctx, s in zip(contexts, skipped, strict=True) if entry in s]
        note = f"listed only on {listing[0]}" if len(listing) == 1 else ""
        objects.append(evolve(_skipped(entry), note=note))
    if not (objects or all(scopes)):  # Nothing else would show that the two differ.
        objects.append(ObjectDiff(f"DEVC {name}", "only_a" if scopes[0] else "only_b"))
    missing = (ctx for ctx, scope in zip(contexts, scopes, strict=True) if not scope)
    notes = (f"{ctx.config.name} has no package {name}." for ctx in missing)
    return evolve(result, objects=tuple(objects), notes=(*result.notes, *notes))


async def versions(
    client: "Client",
    type: TypeName | ObjectRef | None = None,
    name: str | None = None,
    *,
    old: str = "active",
    new: str = "inactive",
    include: str | None = None,
    group: str | None = None,
    old_label: str | None = None,
    new_label: str | None = None,
) -> Comparison:
    """Compare two versions of an object on one system.

    Args:
        client: A client of the system.
        type: The object type, or an `ObjectRef` in place of `type` and `name`. A single string is
            the name, and its type is searched for.
        name: Such as `ZCL_ORDER`, in any letter case.
        old: `active`, `inactive`, `previous`, a version's id or URI, or its transport's number.
        new: The other side, in the same terms.
        include: Only this part of a class. Each has a history of its own, so by default an earlier
            version is that of the main source.
        group: The function group of a module or include. By default it is searched for.
        old_label: What the result and its diffs call the old side. By default, its version.
        new_label: The same for the new side.

    Returns:
        The differences, as diffs from `old` to `new`. Look at `is_same`.

    Raises:
        NotFound: There is no such object or version.
        InvalidInput: The type has no text to compare, or several objects have this name.

    """
    ctx, labels = _context_of(client), [old.strip().lower(), new.strip().lower()]
    kind, name, group = named_or_searched(type, name, group)
    ref = await _find(ctx, kind, name, group)
    if ref is None:
        raise NotFound(f"The search finds no object {object_name(name)}.")
    earlier = any(label not in _STATES for label in labels)
    part = ref.type.part(include) if include or earlier else None
    revisions = Revisions(ctx)
    history: Sequence[Revision] = ()
    if earlier:
        found = await revisions.list(ref, include=part)
        history = found.revisions

    async def side(label: str) -> tuple[str, Texts]:
        if label in _STATES:
            return label, (await read_texts(ctx, [ref], _STATES[label], part))[0]
        chosen = _revision(history, label)
        text = normalize(await revisions.source(chosen.uri))
        is_unused = part != MAIN and is_template(text)
        texts = {} if is_unused else {ref.label(part or MAIN): text}
        return f"version {chosen.id}", Texts(texts)

    (a, left), (b, right) = await gather(map(side, labels))
    a, b = " ".join((old_label or a).split()), " ".join((new_label or b).split())
    result = judge(ref, a, left, b, right)
    if result.status == "on_neither":
        raise NotFound(f"There is no {ref} in either version.")
    notes: tuple[str, ...] = ()
    if earlier and not include and (ref.type.includes or ref.type.has_members):
        notes = ("Only the main source was compared: each include has a history of its own.",)
    return Comparison(ref.label(part or MAIN), a, b, (result,), notes)


def _revision(history: Sequence[Revision], label: str) -> Revision:
    for each in history:
        is_kept = each.id not in {ACTIVE, DRAFT}
        by_id = label.isdecimal() and label.zfill(5) == each.id
        if (
            by_id
            or _STAMP.sub("", label) == _STAMP.sub("", each.uri.lower())
            or (label == "previous" and is_kept)
            or (label and label == each.transport.lower() and each.id != DRAFT)
        ):
            return each
    listed = ", ".join(" ".join(filter(None, (r.id, r.transport))) for r in history[:20])
    raise NotFound(
        f"There is no version {label!r}.",
        hint=f"Give active, inactive, previous, or one of the newest: {listed or 'none'}.",
    )


def _context_of(client: "Client") -> ServiceContext:
    """The context of a client that may show source, as a diff can hold all of it."""
    ctx = client._ctx  # noqa: SLF001
    ctx.executor.require(Effect.READ, "SAPRead.source")
    return ctx


def _pair(a: "Client", b: "Client") -> list[ServiceContext]:
    contexts = [_context_of(a), _context_of(b)]
    if len({(ctx.config.url.lower(), ctx.config.client) for ctx in contexts}) == 1:
        raise InvalidInput(
            f"Both sides are the system {contexts[0].config.name}.",
            hint="Name another system, or compare versions.",
        )
    return contexts


async def _on(ctx: ServiceContext, work: Awaitable[T]) -> T:
    with noting(f"This happened on {ctx.config.name}."):
        return await work


async def _find(
    ctx: ServiceContext, type: TypeName | None, name: str, group: str | None
) -> ObjectRef | None:
    """Each system is asked by itself, as a module can be in another group there."""
    row = object_type(type) if type else None
    if row and row not in COMPARABLE:
        raise InvalidInput(f"Objects of type {row.name} have no text to compare.")
    try:
        if row is None:
            return await identify(
                ctx, None, name, COMPARABLE, group, type_argument="compare.versions.type"
            )
        if row in types.TABLE_OR_STRUCTURE:
            return ObjectRef(row, name)
        return await resolve.for_changing(ctx, row, name, group)
    except NotFound:
        return None


async def _listing(ctx: ServiceContext, name: str) -> ObjectScope | None:
    try:
        return await objects_in(ctx, package=name)
    except NotFound as error:
        if error.status:  # A listing failed, which does not show that the package is missing.
            raise
        return None


async def _many(
    contexts: list[ServiceContext], subject: str, refs: Sequence[ObjectRef]
) -> Comparison:
    report(f"Reading {len(refs)} objects on both systems")
    sides = await gather(_on(ctx, read_with_elements(ctx, refs)) for ctx in contexts)
    return _between(contexts, subject, refs, sides)


def _between(
    contexts: list[ServiceContext],
    subject: str,
    refs: Sequence[ObjectRef],
    sides: list[list[Texts]],
) -> Comparison:
    a, b = (ctx.config for ctx in contexts)
    notes: tuple[str, ...] = ()
    if a.language != b.language:
        notes = (f"The logon languages are {a.language} and {b.language}, so labels may differ.",)
    for ctx, side in zip(contexts, sides, strict=True):
        if any(texts.unserved for texts in side):
            notes += (f"{ctx.config.name} serves no text elements, so none were compared.",)
    rows = zip(refs, *sides, strict=True)
    objects = tuple(judge(ref, a.name, left, b.name, right) for ref, left, right in rows)
    return Comparison(subject, a.name, b.name, objects, notes)


def _skipped(entry: Skipped) -> ObjectDiff:
    return ObjectDiff(entry.name, "not_compared", problems=(entry.reason,))
