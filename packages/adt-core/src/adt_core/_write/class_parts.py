"""Finding the parts of a class that an edit of one method has to change."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.sources import Source
from adt_core._write.model import Edit
from adt_core._write.new_object import NewObject
from adt_core._write.sets.composing import planned_texts
from adt_core.abap.outline import Kind, NoSuchUnit, declarations, methods, outline
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN


async def class_parts(ctx: ServiceContext, ref: ObjectRef, include: str | None) -> list[Source]:
    """The parts as SAP holds them or, while a set is collected, as its items leave them."""
    named = [ref.type.part(include)] if include else ref.type.parts
    earlier = [item for item in ctx.collected or () if item.ref == ref]
    is_new = any(isinstance(item, NewObject) for item in earlier)
    found = [] if is_new else await sources.read_parts(ctx, [(ref, p) for p in named], "auto")
    if not earlier:
        return found
    stored = {source.part: source.text for source in found}
    texts = await asyncio.to_thread(planned_texts, earlier, stored)
    planned = partial(Source, ref=ref, version="inactive", has_draft=True, from_cache=False)
    return [planned(part=part, text=texts.get(part, "")) for part in named]


def member_edits(
    parts: Sequence[Source],
    method: str,
    local_class: str | None,
    change: Callable[[str, str | None], str],
    lines: Callable[[str | None, str], range] | None,
) -> list[Edit]:
    """An edit for each part that has the method. `lines` finds the lines that it replaces."""
    owner = _owner_of(parts, method, local_class)

    def bound(text: str) -> str:
        return change(text, owner)

    found = {
        part: Edit(bound, part, replaces=bool(lines)) for part in _parts_that_take(parts, bound)
    }
    for source in parts:
        if lines and source.part in found:
            with suppress(NoSuchUnit):
                lines(owner, source.text)
                piece = partial(lines, owner)
                found[source.part] = Edit(bound, source.part, replaces=True, piece=piece)
    return list(found.values())


def _owner_of(parts: Sequence[Source], method: str, local_class: str | None) -> str | None:
    """The local class that has the method. None stands for the global class, which goes first."""
    if local_class or "=>" in method or "->" in method:
        return local_class
    wanted = method.strip().lower()
    owners = {
        (source.part == MAIN, owner.lower())
        for source in parts
        for owner, name in _members(source.text)
        if wanted in {name.lower(), name.lower().partition("~")[2]}
    }
    if not owners or any(is_global for is_global, _ in owners):
        return None
    if len(owners) > 1:
        listed = ", ".join(sorted(owner for _, owner in owners))
        raise InvalidInput(
            f"Several local classes have a method {method}: {listed}.", hint="Name one."
        )
    return owners.pop()[1]


def _members(text: str) -> list[tuple[str, str]]:
    return [(m.owner, m.name) for m in declarations(text)] + [
        (m.owner, m.name) for m in methods(text)
    ]


def _parts_that_take(parts: Sequence[Source], change: Callable[[str], str]) -> list[str]:
    """The main source if `change` finds its target there, and else each include where it does."""
    found, misses = [], []
    for source in parts:
        try:
            change(source.text)
        except NoSuchUnit as miss:
            misses.append(miss)
            continue
        if source.part == MAIN:
            return [MAIN]
        found.append(source.part)
    if not found:
        raise misses[0] if misses else NoSuchUnit("The class has no such include.")
    return found


def split_of(parts: Sequence[Source], local_class: str | None) -> tuple[str, str]:
    """The part that defines a class, and the one that implements it."""
    places = {
        block.kind: source.part
        for source in parts
        for block in outline(source.text)
        if block.kind in {Kind.DEFINITION, Kind.IMPLEMENTATION, Kind.INTERFACE}
        and block.name.lower() == (local_class or "").strip().lower()
    }
    if local_class and not places:
        raise NoSuchUnit(f"{parts[0].ref} has no local class {local_class}.")
    defined = places.get(Kind.DEFINITION) or next(iter(places.values()), parts[0].part)
    return defined, places.get(Kind.IMPLEMENTATION, defined)
