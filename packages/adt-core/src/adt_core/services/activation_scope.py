"""What an activation covers: the named objects, their texts, and the drafts that they need."""

from collections.abc import Sequence

from attrs import frozen

from adt_core.errors import AdtError, NoSourceYet, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.documents.text_elements import read_pool_state
from adt_core.ops.metadata import ObjectInfo, PartInfo, read_info
from adt_core.runtime.tasks import gather
from adt_core.services.base import Link
from adt_core.services.packages import group_members

_GLOBAL_DATA, _MODULE_LIST = "TOP", "UXX"


@frozen
class Pending:
    """A draft that the activation will put in force. Text elements are the part `symbols`."""

    ref: ObjectRef
    part: str
    author: str


@frozen
class Scope:
    """The state on SAP before an activation."""

    along: dict[ObjectRef, tuple[ObjectRef, ...]]
    """For each named object, the user's own drafts in its function group that go with it."""
    infos: dict[ObjectRef, ObjectInfo]
    texts: dict[ObjectRef, PartInfo]
    """The text elements that are inactive, by owner."""
    unread: dict[ObjectRef, AdtError]
    """The owners of whose text elements SAP does not tell the state."""
    notes: tuple[str, ...]

    @property
    def refs(self) -> list[ObjectRef]:
        return list(dict.fromkeys(x for ref, more in self.along.items() for x in (ref, *more)))

    @property
    def pending(self) -> list[Pending]:
        found = [Pending(ref, state.name, state.changed_by) for ref, state in self.texts.items()]
        for info in filter(None, map(self.infos.get, self.refs)):
            found += [Pending(info.ref, *each) for each in info.drafts.items()]
        return found

    def has_draft(self, ref: ObjectRef) -> bool:
        return ref not in self.infos or not self.infos[ref].is_active

    def is_harmless(self, ref: ObjectRef) -> bool:
        """It belongs to one of our groups, and activating it puts nobody's work in force."""
        return ref in self.infos and (self.infos[ref].is_active or _is_generated(ref))


async def survey(link: Link, refs: Sequence[ObjectRef], *, members: bool = True) -> Scope:
    """These lookups also tell the gate the packages."""
    relatives = dict(zip(refs, await gather(_relatives(link, ref) for ref in refs), strict=True))
    lookups = {x: read_info(x) for ref, more in relatives.items() for x in (ref, *more)}
    pools = {ref: read_pool_state(ref) for ref in refs if await _has_pool(link, ref)}
    results = await link.executor.batch([*lookups.values(), *pools.values()])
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

    user, along, notes = await link.user(), {}, []
    for ref, more in relatives.items():
        drafts = [x for x in more if x in infos and not (infos[x].is_active or _is_generated(x))]
        # A member needs the frame of its group only while the group is inactive.
        if not (ref.container in drafts if ref.container else members):
            drafts = []
        others = {
            x: infos[x].drafts_of_others(user).get(MAIN) for x in drafts if x not in relatives
        }
        along[ref] = tuple(x for x, author in others.items() if not author)
        notes += [
            f"{x} has a draft by {author}, which stays inactive."
            for x, author in others.items()
            if author
        ]
    return Scope(along, infos, texts, unread, tuple(dict.fromkeys(notes)))


async def has_text_draft(link: Link, ref: ObjectRef) -> bool:
    return not (await link.executor.run(read_pool_state(ref))).is_active


async def _relatives(link: Link, ref: ObjectRef) -> list[ObjectRef]:
    """All members of a group, or the frame of the group around a member."""
    if ref.type is types.FUNCTION_GROUP:
        return await group_members(link, ref)
    if group := ref.container:
        names = (group.generated("L", suffix) for suffix in (_GLOBAL_DATA, _MODULE_LIST))
        return [group, *(ObjectRef(types.GROUP_INCLUDE, name, group.name) for name in names)]
    return []


def _is_generated(ref: ObjectRef) -> bool:
    return bool(ref.container and ref.name == ref.container.generated("L", _MODULE_LIST))


async def _has_pool(link: Link, ref: ObjectRef) -> bool:
    if not ref.type.text_pool:
        return False
    return (await link.executor.channel.discovery()).offers(f"textelements/{ref.type.text_pool}")
