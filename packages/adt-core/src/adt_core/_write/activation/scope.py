"""What an activation covers: the named objects, their texts, and the drafts that they need."""

from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.packages import group_members
from adt_core._util.tasks import gather
from adt_core._write import authors
from adt_core.errors import AdtError, NoSourceYet, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.documents.text_elements import read_pool_state
from adt_core.ops.metadata import ObjectInfo, PartInfo, read_info

_GLOBAL_DATA, _MODULE_LIST = "TOP", "UXX"


@frozen
class PendingDraft:
    """A draft that the activation will put in force. Text elements are the part `symbols`."""

    ref: ObjectRef
    part: str
    others: str
    """The other people whose work it holds. It is empty for the caller's own draft."""
    returning: str = ""
    """Those of them whose lines an undo is about to bring back."""

    @property
    def key(self) -> tuple[ObjectRef, str, str]:
        return self.ref, self.part, self.others


@frozen
class ActivationScope:
    """The state on SAP before an activation."""

    along: dict[ObjectRef, tuple[ObjectRef, ...]]
    """For each named object, the user's own drafts in its function group that go with it."""
    infos: dict[ObjectRef, ObjectInfo]
    texts: dict[ObjectRef, PartInfo]
    """The text elements that are inactive, by owner."""
    unread: dict[ObjectRef, AdtError]
    """Why the state of an object's text elements could not be read."""
    notes: tuple[str, ...]
    pending: tuple[PendingDraft, ...] = ()

    @property
    def refs(self) -> list[ObjectRef]:
        """The named objects, and those that go along."""
        return list(dict.fromkeys(x for ref, more in self.along.items() for x in (ref, *more)))

    def has_draft(self, ref: ObjectRef) -> bool:
        return ref not in self.infos or not self.infos[ref].is_active

    def is_harmless(self, ref: ObjectRef) -> bool:
        """It belongs to one of our groups, and activating it puts nobody's work in force."""
        return ref in self.infos and (self.infos[ref].is_active or _is_generated(ref))


async def survey(
    ctx: ServiceContext, refs: Sequence[ObjectRef], *, members: bool = True
) -> ActivationScope:
    """Read which of the objects, their relatives and their text elements have drafts, and whose.

    The gate learns their packages from the same requests.
    """
    relatives = dict(zip(refs, await gather(_relatives(ctx, ref) for ref in refs), strict=True))
    lookups = {x: read_info(x) for ref, more in relatives.items() for x in (ref, *more)}
    pools = {ref: read_pool_state(ref) for ref in refs if ref.type.text_pool}
    results = await ctx.executor.batch([*lookups.values(), *pools.values()])
    infos = {
        ref: results[op]
        for ref, op in lookups.items()
        if not isinstance(results.get(op), NoSourceYet if ref in relatives else NotFound)
    }
    texts, unread = {}, {}
    for ref, op in pools.items():
        state = results.get(op)
        if isinstance(state, PartInfo):
            if not state.is_active:
                texts[ref] = state
        elif state.leaves_doubt:
            raise state
        elif not isinstance(state, NotFound | Unsupported):
            unread[ref] = state

    along, notes = {}, []
    for ref, more in relatives.items():
        drafts = [x for x in more if x in infos and not (infos[x].is_active or _is_generated(x))]
        # A member needs the frame of its group only while the group is inactive.
        if not (ref.container in drafts if ref.container else members):
            drafts = []
        others = {
            x: (await authors.others(ctx, x, infos[x].drafts)).get(MAIN)
            for x in drafts
            if x not in relatives
        }
        along[ref] = tuple(x for x, author in others.items() if not author)
        notes += [
            f"{x} has a draft by {author}, which stays inactive."
            for x, author in others.items()
            if author
        ]
    scope = ActivationScope(along, infos, texts, unread, tuple(dict.fromkeys(notes)))
    pending = []
    for ref in filter(infos.__contains__, scope.refs):
        pending += await pending_in(ctx, ref, drafts_in(infos[ref], texts.get(ref)))
    return evolve(scope, pending=tuple(pending))


def drafts_in(info: ObjectInfo, pool: PartInfo | AdtError | None) -> dict[str, str]:
    """Who saved the draft of each part, with the text elements if their state is known."""
    if isinstance(pool, PartInfo) and not pool.is_active:
        return info.drafts | {pool.name: pool.changed_by}
    return info.drafts


async def pending_in(
    ctx: ServiceContext,
    ref: ObjectRef,
    drafts: Mapping[str, str],
    returning: Mapping[str, str] | None = None,
) -> list[PendingDraft]:
    back = returning or {}
    others = await authors.others(ctx, ref, drafts, back)
    return [PendingDraft(ref, p, others.get(p, ""), back.get(p, "")) for p in {**drafts, **back}]


async def _relatives(ctx: ServiceContext, ref: ObjectRef) -> list[ObjectRef]:
    """All members of a group, or the frame of the group around a member."""
    if ref.type.has_members:
        return await group_members(ctx, ref)
    if group := ref.container:
        names = (group.generated("L", suffix) for suffix in (_GLOBAL_DATA, _MODULE_LIST))
        return [group, *(ObjectRef(types.GROUP_INCLUDE, name, group.name) for name in names)]
    return []


def _is_generated(ref: ObjectRef) -> bool:
    return bool(ref.container and ref.name == ref.container.generated("L", _MODULE_LIST))
