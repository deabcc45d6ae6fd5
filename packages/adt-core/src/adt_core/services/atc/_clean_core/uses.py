"""Which objects of SAP the active sources name, and whether SAP has released them."""

import asyncio
from collections.abc import Mapping, Sequence

from attrs import Factory, define, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import packages, sources
from adt_core._repository.lookup import choose, named
from adt_core._repository.used_names import design_parts, uses
from adt_core._util import progress
from adt_core.abap.table_access import table_accesses
from adt_core.errors import AdtError, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Content
from adt_core.ops.search import Hit
from adt_core.ops.states import ApiState, api_state
from adt_core.services.atc._clean_core.model import ApiUse

_OWN_INCLUDES = ("MY", "MZ", "LY", "LZ")
"""Those of the customer's module pools and function groups."""
_CLASSIC_VIEW = "VIEW/DV"
_DATA = ("DDLS", "TABL")


@frozen
class _Name:
    name: str
    kinds: tuple[str, ...]
    in_sql: bool = False
    is_written: bool = False

    @property
    def is_global(self) -> bool:
        """Whether it must be a repository object, and no inherited type or internal table."""
        is_selected = self.in_sql and not self.is_written
        is_function = self.kinds == ("FUNC",)
        return is_selected or is_function or self.name.startswith(("CL_", "IF_", "CX_", "/"))


@define
class ApiUsage:
    """The sources of one object, the names in them, and the release states of those."""

    texts: dict[tuple[ObjectRef, str], str] = Factory(dict)
    names: list[_Name] = Factory(list)
    uses: list[ApiUse] = Factory(list)
    gaps: list[str] = Factory(list)


def own_prefixes(refs: Sequence[ObjectRef]) -> tuple[str, ...]:
    """How the names of the customer's objects and packages start."""
    return "Y", "Z", *{_namespace(ref.name) for ref in refs} - {""}


async def find_api_uses(
    ctx: ServiceContext, refs: Sequence[ObjectRef], own: tuple[str, ...]
) -> dict[ObjectRef, ApiUsage]:
    """What each object uses. Each name is searched for, and each state is read, only once."""
    found = {ref: ApiUsage() for ref in refs}
    await _read(ctx, found, own)
    foreign = {x.name for each in found.values() for x in each.names if not x.name.startswith(own)}
    progress.report(f"Looking up {len(foreign)} names")
    hits = await named(ctx, sorted(foreign))
    targets = {
        name: _target(name, hits[name.name], own)
        for each in found.values()
        for name in each.names
        if name.name in foreign
    }
    ops = {ref: api_state(ref.uri) for ref in targets.values() if isinstance(ref, ObjectRef)}
    states = await ctx.executor.run_each(ops)
    for each in found.values():
        for name in each.names:
            match targets.get(name):
                case ObjectRef() as ref:
                    each.uses.append(_use(ref.type.name, name, states[ref]))
                case Hit():
                    each.uses.append(_use("VIEW", name, None))
                case AdtError() as error:
                    each.gaps.append(f"{name.name} could not be looked up: {error.message}")
    return found


def _namespace(name: str) -> str:
    return name[: name.rfind("/") + 1]


async def _read(
    ctx: ServiceContext, found: Mapping[ObjectRef, ApiUsage], own: tuple[str, ...]
) -> None:
    """Read all objects, then the customer's includes that they name, level by level."""
    waiting = {ref: [ref] for ref in found if ref.type.content is Content.ABAP}
    waiting |= {ref: [ref] for ref in found if ref.type.has_dependencies}
    for group, members in (await packages.members_of(ctx, found)).items():
        if isinstance(members, AdtError):
            found[group].gaps.append(f"Its members could not be listed: {members.message}")
        else:
            waiting[group] += members
    while waiting:
        progress.report(f"Reading the sources of {len(waiting)} objects")
        keys: dict[ObjectRef, list[sources.Key]] = {
            ref: [(each, part, "active") for each in todo for part in design_parts(each)]
            for ref, todo in waiting.items()
        }
        texts = await sources.fetch(ctx, (key for each in keys.values() for key in each))
        waiting = {}
        for ref, own_keys in keys.items():
            each = found[ref]
            for holder, part, version in own_keys:
                outcome = texts[holder, part, version]
                each.texts[holder, part] = "" if isinstance(outcome, AdtError) else outcome.text
                if isinstance(outcome, AdtError) and not packages.is_absent(part, outcome):
                    each.gaps.append(f"{holder.label(part)} could not be read: {outcome.message}")
            if includes := await asyncio.to_thread(_parse, ref, each, own):
                waiting[ref] = includes


def _parse(ref: ObjectRef, found: ApiUsage, own: tuple[str, ...]) -> list[ObjectRef]:
    """Note the names in the texts so far, and give the includes that are still to be read."""
    texts = list(found.texts.values())
    used = uses(ref, texts)
    found.names = [_Name(each.name, each.types) for each in used if each.types != ("INCL",)]
    if ref.type.content is Content.ABAP:
        found.names += [
            _Name(each.name, _DATA, in_sql=True, is_written=each.writes)
            for each in table_accesses(*texts)
        ]
    read = {holder.name for holder, _ in found.texts}
    return [
        ObjectRef(types.INCLUDE, each.name)
        for each in used
        if each.types == ("INCL",)
        and each.name.startswith((*own, *_OWN_INCLUDES))
        and each.name not in read
        and not (ref.type.has_members and each.name.startswith(ref.generated("L")))
    ]


def _target(
    name: _Name, hits: list[Hit] | AdtError, own: tuple[str, ...]
) -> ObjectRef | Hit | AdtError | None:
    """The object, or the row of a classic view. None for a name that is local or the customer's.

    A generated object, such as ENQUEUE_EZORDER, is the customer's by its package.
    """
    if isinstance(hits, AdtError):
        return hits
    if not hits and name.is_global:
        return NotFound("The search does not find it.")
    rows = [hit for hit in hits if not hit.package.startswith((*own, "$"))]
    if name.in_sql:  # A structure of this name means that the statement is about something else.
        rows = [hit for hit in rows if hit.type != types.STRUCTURE.code]
    if isinstance(ref := choose(name.name, rows, name.kinds), ObjectRef):
        return ref
    return next((hit for hit in rows if hit.type == _CLASSIC_VIEW and name.kinds == _DATA), None)


def _use(kind: str, name: _Name, found: ApiState | AdtError | None) -> ApiUse:
    if not isinstance(found, ApiState):
        return ApiUse(type=kind, name=name.name, state=None, is_written=name.is_written)
    states = [each.state for each in found.contracts if each.state not in {"", "NOT_RELEASED"}]
    return ApiUse(
        type=kind,
        name=name.name,
        state="RELEASED" if found.usable_in_cloud else next(iter(states), "NOT_RELEASED"),
        is_released=found.usable_in_cloud,
        successors=tuple(dict.fromkeys(x for each in found.contracts for x in each.successors)),
        is_written=name.is_written,
    )
