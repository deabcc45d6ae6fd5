"""Bringing a behaviour pool in line with its behaviour definition."""

from collections.abc import Mapping, Sequence
from functools import partial

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._util.spelling import spelled
from adt_core._write.model import ChangeResult, Edit, WriteOptions
from adt_core._write.update import update
from adt_core.abap import cds
from adt_core.abap.rap import behavior as bdl
from adt_core.abap.rap import handlers, pool
from adt_core.abap.rap.behavior import Behavior
from adt_core.abap.rap.handlers import Handler, Targets
from adt_core.abap.rap.pool import Addition
from adt_core.errors import InvalidInput
from adt_core.objects.naming import ref_of
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import BEHAVIOR_DEFINITION, MAIN
from adt_core.ops.metadata import read_info

_INCLUDES = ("definitions", pool.HOME)
_STALE_ACTIVE = "CL_ABAP_BEHAVIOR_HANDLER"
_RECOVERY = (
    "The draft is saved. SAP accepts handler classes only in a class that it knows as the pool of"
    " an active definition: activate the behavior definition and the class together. If that fails"
    " too, the class's active version is stale: delete the class and create it again."
)


@frozen(kw_only=True)
class HandlerReport:
    """What a pool lacked, and what was done about it."""

    pool: ObjectRef
    behavior: ObjectRef
    required: int
    """The number of methods that the definition calls for in this pool."""
    missing: tuple[Addition, ...]
    new_classes: tuple[str, ...] = ()
    """The local classes that the missing methods need."""
    change: ChangeResult | None = None
    """None if the pool was only examined."""
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.change is None or self.change.ok


async def complete_pool(
    ctx: ServiceContext,
    ref: ObjectRef,
    bdef: str | ObjectRef | None,
    alias: str | None,
    options: WriteOptions | None,
) -> HandlerReport:
    """Find what the pool lacks, and add it. Without `options`, nothing is checked or written."""
    info = await ctx.executor.run(read_info(ref))
    parts = await sources.read_parts(ctx, [(ref, part) for part in (MAIN, *_INCLUDES)], "auto")
    texts = dict.fromkeys(_INCLUDES, "") | {each.part: each.text for each in parts}
    root = pool.behavior_of(texts.pop(MAIN))
    if not root:
        raise InvalidInput(
            f"{ref} is not a behavior pool: its definition lacks FOR BEHAVIOR OF.",
            hint="Add `FOR BEHAVIOR OF <root entity>` to its CLASS ... DEFINITION statement.",
        )
    definition = ref_of(bdef or root, BEHAVIOR_DEFINITION)
    source = await sources.read_source(ctx, definition, MAIN, "auto")
    behavior = bdl.parse(source.text)
    _check_pair(ref, root, definition, behavior)
    everything = handlers.required(behavior, await _targets(ctx, behavior))
    wanted = _for_pool(behavior, everything, ref, alias)
    others = [name for name in behavior.pools if name != ref.name]
    wanted, notes = await _without_siblings(ctx, behavior, wanted, others)
    completion = pool.complete(behavior, wanted, texts)

    if info.root_entity not in {"", root}:
        notes.append(f"The active class belongs to {info.root_entity}, and its draft to {root}.")
    if source.has_draft:
        notes.append(f"This follows the draft of {definition}, which has to be activated as well.")
    if others:
        notes.append(f"Other pools of {definition.name}: {', '.join(others)}.")
    if not alias:
        notes += _leftovers(behavior, everything, texts)
    report = HandlerReport(
        pool=ref,
        behavior=definition,
        required=sum(not handler.optional for handler in wanted),
        missing=completion.additions,
        new_classes=completion.new_classes,
        notes=tuple(notes),
    )
    if options is None:
        return report
    edits = [
        Edit(partial(_completed, behavior, wanted, texts, part), part, base=texts[part])
        for part in completion.texts or [pool.HOME]
    ]
    change = await update(ctx, ref, edits, options)
    return evolve(report, change=change, notes=(*report.notes, *_recovery(change)))


def _completed(
    behavior: Behavior, wanted: Sequence[Handler], texts: Mapping[str, str], part: str, text: str
) -> str:
    """The part with its additions, derived anew so that a method added meanwhile is not doubled."""
    return pool.complete(behavior, wanted, {**texts, part: text}).texts.get(part, text)


def _check_pair(ref: ObjectRef, root: str, definition: ObjectRef, behavior: Behavior) -> None:
    """Refuse a pool of another definition. That of an extension names the extended definition."""
    if behavior.kind != "extension" and definition.name != root:
        raise InvalidInput(f"{ref} is FOR BEHAVIOR OF {root}, not of {definition.name}.")
    if behavior.pools and ref.name not in behavior.pools:
        raise InvalidInput(
            f"{definition} is implemented in {', '.join(behavior.pools)}, not in {ref.name}.",
            hint="If the class implements an extension, name that definition"
            f" (`{spelled('rap.add_handlers.behavior')}`).",
        )


async def _targets(ctx: ServiceContext, behavior: Behavior) -> Targets:
    """Read the views only where it matters which child a composition leads to."""
    if not any("EARLY NUMBERING" in entity.traits for entity in behavior.entities):
        return {}
    keys: list[sources.Key] = [
        (ObjectRef("DDLS", entity.name), MAIN, "inactive") for entity in behavior.entities
    ]
    return {
        (ref.name, child.name.upper()): child.target.upper()
        for (ref, _, _), text in (await sources.fetch_existing(ctx, keys)).items()
        for child in cds.parse(text).compositions
    }


async def _without_siblings(
    ctx: ServiceContext, behavior: Behavior, wanted: list[Handler], others: Sequence[str]
) -> tuple[list[Handler], list[str]]:
    """Leave out what other pools hold: the saver and unassigned methods may be in only one."""
    if not any(handler.is_saver or not handler.pool for handler in wanted):
        return wanted, []
    keys: list[sources.Key] = [
        (ObjectRef("CLAS", name), part, "inactive") for name in others for part in _INCLUDES
    ]
    homes = {
        each.purpose: ref.name
        for (ref, part, _), text in (await sources.fetch_existing(ctx, keys)).items()
        for each in pool.declared(behavior, {part: text})
    }
    saver = next((name for purpose, name in homes.items() if purpose.role == handlers.SAVER), "")
    rest = [handler for handler in wanted if handler.purpose not in homes]
    lacking = [x.method for x in rest if saver and x.is_saver and not x.optional]
    notes = [f"The saver is in {saver}, and lacks {', '.join(lacking)}."] * bool(lacking)
    return [handler for handler in rest if not (saver and handler.is_saver)], notes


def _for_pool(
    behavior: Behavior, everything: Sequence[Handler], ref: ObjectRef, alias: str | None
) -> list[Handler]:
    # Where the definition names no class, any of its pools may implement a method.
    own = [handler for handler in everything if handler.pool in {"", ref.name}]
    if not alias:
        return own
    entity = behavior.entity(alias.strip())
    if not entity:
        known = ", ".join(each.alias for each in behavior.entities)
        raise InvalidInput(f"The behavior definition has no entity {alias}. It has: {known}.")
    return [handler for handler in own if handler.alias == entity.alias]


def _leftovers(
    behavior: Behavior, everything: Sequence[Handler], texts: Mapping[str, str]
) -> list[str]:
    """A note on methods that the definition no longer calls for. They fail the activation."""
    known = {handler.purpose for handler in everything}
    stale = [
        f"{each.local_class}->{each.method} ({each.purpose})"
        for each in pool.declared(behavior, texts)
        if each.purpose.member.startswith("~") and each.purpose not in known
    ]
    return [f"Not called for by the definition, and left alone: {', '.join(stale)}."] * bool(stale)


def _recovery(change: ChangeResult) -> list[str]:
    report = change.activation
    if not report or report.ok:
        return []
    messages = [*report.messages, *(m for each in report.objects for m in each.messages)]
    if not any(_STALE_ACTIVE in message.text.upper() for message in messages):
        return []
    return [_RECOVERY]
