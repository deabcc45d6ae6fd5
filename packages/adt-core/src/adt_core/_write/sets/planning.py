"""From the items of a set to one plan for each object, with all faults told together."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from attrs import define, evolve, field

from adt_core._context.base import ServiceContext
from adt_core._gate.journal import JournalEntry
from adt_core._util.tasks import gather
from adt_core._util.wording import listed
from adt_core._write import create, delete, resume, update
from adt_core._write.create import Creation
from adt_core._write.delete import Deletion
from adt_core._write.model import ChangeResult, WriteOptions
from adt_core._write.new_object import NewObject
from adt_core._write.sets import composing
from adt_core._write.sets.composing import Chain, Numbered
from adt_core._write.sets.items import ObjectEdit, ObjectRemoval, SetItem
from adt_core._write.update import Plan
from adt_core.errors import AdtError, Conflict, InvalidInput, LogonFailed, NetworkError
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.ops.content import fields_part
from adt_core.ops.documents.text_elements import CATEGORIES
from adt_core.ops.transport_check import transport_number

_MOST_FAULTS = 20

FindAttempt = Callable[[ObjectRef], Awaitable[JournalEntry | None]]


@define
class SetMember:
    """All that a set does to one object."""

    ref: ObjectRef
    items: dict[int, SetItem] = field(factory=dict)
    """By their numbers in the set, which count from 1."""
    plan: Plan | Creation | Deletion = field(init=False)
    chains: dict[str, Chain] = field(factory=dict)

    @property
    def first(self) -> SetItem:
        return next(iter(self.items.values()))

    @property
    def edits(self) -> list[Numbered]:
        edited = {n: item for n, item in self.items.items() if isinstance(item, ObjectEdit)}
        return [(number, edit) for number, item in edited.items() for edit in item.all_edits]

    def with_merges(self, result: ChangeResult) -> ChangeResult:
        """The result with what was merged into each part that had several edits."""
        merged = {part: chain.merged for part, chain in self.chains.items()}
        parts = tuple(evolve(p, merged=p.merged or merged.get(p.part, "")) for p in result.parts)
        return evolve(result, parts=parts)


def members_of(items: Sequence[SetItem]) -> list[SetMember]:
    """The items by object, in the order of their first mention."""
    if not items:
        raise InvalidInput("The change set is empty.")
    members: dict[ObjectRef, SetMember] = {}
    faults = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, SetItem):
            raise TypeError("Each item must be an ObjectEdit, a NewObject or an ObjectRemoval.")
        try:
            member = members.setdefault(item.ref, SetMember(item.ref))
            _require_fit(member, item)
            member.items[number] = item
        except InvalidInput as error:
            error.add_note(f"(Item {number}.)")
            faults.append(error)
    raise_together(faults)
    return list(members.values())


async def prepare_all(
    ctx: ServiceContext,
    members: Sequence[SetMember],
    options: WriteOptions,
    find_attempt: FindAttempt | None = None,
) -> None:
    """Give each member its plan. `find_attempt` finds the creations of an earlier run."""
    groups = {
        each.ref: object_name(each.first.package or "$TMP")
        for each in members
        if isinstance(each.first, NewObject) and each.ref.type.has_members
    }

    async def prepare(member: SetMember) -> None:
        ref, first = member.ref, member.first
        named = _transports(member.items.values())
        own = options | WriteOptions(transport=named.pop() if named else options.get("transport"))
        if isinstance(first, ObjectRemoval):
            going_too = [each.ref for each in members if each.ref.container == ref]
            member.plan = await delete.prepare(ctx, ref, own, going_too)
            await delete.require_seen(ctx, member.plan, first.expected_hash)
        elif isinstance(first, NewObject):
            new = composing.folded(first, member.edits) if member.edits else first
            package = groups.get(ref.container) if ref.container else None
            member.plan = await (
                resume.prepare(ctx, new, own, package, find_attempt)
                if find_attempt
                else create.prepare(ctx, new, own, package)
            )
        else:
            _require_permitted(ctx, member)
            member.chains = composing.chains(ctx, ref, member.edits)
            edits = [chain.edit for chain in member.chains.values()]
            member.plan = await update.prepare(ctx, ref, edits, own)

    async def attempt(member: SetMember) -> AdtError | None:
        try:
            await prepare(member)
        except AdtError as error:
            if isinstance(error, LogonFailed | NetworkError):  # The others would fare no better.
                raise_for([(member, error)])
            return error
        return None

    ahead = ctx.config.max_concurrent  # These find out about the system for all.
    faults = await gather(map(attempt, members[:ahead]))
    faults += await gather(map(attempt, members[ahead:]))
    raise_for(zip(members, faults, strict=True))


def raise_for(faults: Iterable[tuple[SetMember, AdtError | None]]) -> None:
    """Raise the faults with their items, and only one of those that differ only in the object."""
    alike: dict[str, list[tuple[SetMember, AdtError]]] = {}
    for member, fault in faults:
        if fault:
            alike.setdefault(str(fault).replace(str(member.ref), ""), []).append((member, fault))
    for (member, fault), *rest in alike.values():
        if not any(note.startswith("(Item") for note in getattr(fault, "__notes__", ())):
            fault.add_note(f"(Item {', '.join(map(str, member.items))}, {member.ref}.)")
        if rest:
            fault.add_note(f"The same holds for {listed(str(other.ref) for other, _ in rest)}.")
    raise_together([group[0][1] for group in alike.values()])


def raise_together(faults: Sequence[AdtError]) -> None:
    if not faults:
        return
    first, *rest = faults
    for fault in rest[:_MOST_FAULTS]:
        fault.hint = "" if fault.hint == first.hint else fault.hint
        first.add_note(str(fault))
    if len(rest) > _MOST_FAULTS:
        first.add_note(f"{len(rest) - _MOST_FAULTS} more objects have faults.")
    if any(isinstance(each, Conflict) and each.expected_hash for each in faults):
        first.add_note("Send all items again, and give each hash within its item.")
    first.add_note("This call wrote no item of the change set.")
    raise first


def _require_fit(member: SetMember, item: SetItem) -> None:
    """Refuse an item that contradicts the earlier ones on its object."""
    if len(named := _transports([*member.items.values(), item])) > 1:
        raise InvalidInput(f"{member.ref} cannot be recorded in {' and '.join(sorted(named))}.")
    if member.items and (
        not isinstance(item, ObjectEdit) or isinstance(member.first, ObjectRemoval)
    ):
        raise InvalidInput(
            f"{member.ref} is in item {min(member.items)} too. Only edits can follow, and only"
            " after its creation or another edit."
        )


def _transports(items: Iterable[SetItem]) -> set[str]:
    return set(filter(None, (transport_number(item.transport) for item in items)))


def _require_permitted(ctx: ServiceContext, member: SetMember) -> None:
    """Refuse an edit where the call that would make it by itself is denied."""
    ref, denied = member.ref, ctx.executor.policy.denied_calls("objects")
    for _, edit in member.edits:
        call = "update" if edit.is_whole or edit.part == fields_part(ref) else "edit"
        if edit.part in CATEGORIES:
            call = "set_text_symbols"
        if call in denied:
            with ctx.executor.auditing_refusals(about=[ref]):
                raise denied[call]
