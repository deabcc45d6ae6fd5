"""What an activation or a deletion would do to the rows of tables and CDS table entities.

The active dictionary is compared with the one in which the given texts are active too.
"""

from collections.abc import Iterable, Mapping, Sequence

from attrs import define, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.columns import CDS_TYPE, COLUMN_TYPES, Definitions, is_table
from adt_core._repository.name_search import MAX_RESULTS
from adt_core._repository.resolve import for_changing
from adt_core._repository.where_used import references
from adt_core._util.tasks import gather
from adt_core._util.wording import listed
from adt_core._write.model import ChangeResult
from adt_core.abap import cds
from adt_core.abap.rap.tables import Field, includes_of
from adt_core.errors import AdtError, LimitExceeded, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, ObjectType
from adt_core.ops.source import Version
from adt_core.ops.where_used import Usage

_TYPES = (types.DOMAIN, *COLUMN_TYPES)
_VERSIONS: tuple[Version, ...] = ("active", "inactive")
_ASPECT, _ASPECTS = "DRAS", "ddic/dras/sources"


@frozen
class Loss:
    """One change that costs data. `ref` is the table or, if that is unknown, what is activated."""

    ref: ObjectRef
    what: str


def by_table(losses: Iterable[Loss]) -> dict[ObjectRef, str]:
    """What happens to each table, in one sentence."""
    found: dict[ObjectRef, list[str]] = {}
    for loss in losses:
        found.setdefault(loss.ref, []).append(loss.what)
    return {ref: f"{'; '.join(own)}." for ref, own in found.items()}


def forecast(ref: ObjectRef, what: str) -> str:
    return f"The activation would LOSE DATA. In {ref}, {what}"


async def lost_by_changes(ctx: ServiceContext, changes: Sequence[ChangeResult]) -> list[Loss]:
    """What is lost if these changes are written and activated together."""
    own = [
        (change, part)
        for change in changes
        if change.ref.type.shapes_tables and change.kind != "delete"
        for part in change.parts
        if part.part == MAIN
    ]
    updated = [
        change.ref
        for change, part in own
        if change.kind == "update" and (not change.is_active or _matters(change.ref, part.before))
    ]
    return await _losses(ctx, await _active(ctx, updated), {c.ref: p.after for c, p in own})


async def lost_by_drafts(ctx: ServiceContext, refs: Iterable[ObjectRef]) -> list[Loss]:
    """What is lost if the drafts of these objects are activated together."""
    refs = [ref for ref in refs if ref.type.shapes_tables]
    found = await sources.fetch(ctx, [(ref, MAIN, each) for ref in refs for each in _VERSIONS])
    active, drafts = dict[ObjectRef, str](), dict[ObjectRef, str]()
    for (ref, _, version), got in found.items():
        if not isinstance(got, AdtError):
            (active if version == "active" else drafts)[ref] = got.text
        elif not (version == "active" and isinstance(got, NotFound)):
            raise got
    return await _losses(ctx, {x: t for x, t in active.items() if t and _matters(x, t)}, drafts)


async def lost_by_deletion(ctx: ServiceContext, ref: ObjectRef) -> str:
    """A sentence on the data that goes with a table, a table entity or an append, if any does."""
    is_due = ref.type.shapes_tables and ref.type not in _TYPES
    if not (is_due and (text := (await _active(ctx, [ref])).get(ref))):
        return ""
    if base := _extended(text):
        return f"Its fields leave {base}, and THEIR DATA IS LOST for good."
    return "ALL ITS ROWS ARE LOST for good." if ref.type is types.TABLE or is_table(text) else ""


async def _active(ctx: ServiceContext, refs: Sequence[ObjectRef]) -> dict[ObjectRef, str]:
    """The active texts of those that are, or can be part of, a table."""
    found = await sources.read_parts(ctx, [(ref, MAIN) for ref in refs], "active") if refs else []
    return {x.ref: x.text for x in found if x.version == "active" and _matters(x.ref, x.text)}


def _matters(ref: ObjectRef, text: str) -> bool:
    return ref.type is not types.DATA_DEFINITION or is_table(text)


def _extended(text: str) -> str:
    return next((x.name.upper() for x in cds.parse(text).sources if x.relation == "extends"), "")


def _only_gains(before: str, after: str) -> bool:
    """Whether a table keeps all that it declares, and gains no key."""
    old, new = cds.parse(before), cds.parse(after)
    keys = [[x for x in each.elements if x.is_key] for each in (old, new)]
    is_same = is_table(after) and old.name == new.name and keys[0] == keys[1]
    return is_same and set(old.elements) <= set(new.elements)


async def _losses(
    ctx: ServiceContext, active: Mapping[ObjectRef, str], texts: Mapping[ObjectRef, str]
) -> list[Loss]:
    old = Definitions.of(ctx, active.items())
    comparison = _Comparison(ctx, old, Definitions.of(ctx, texts.items(), old))
    roots = [ref for ref, text in active.items() if text != texts[ref]]
    if all(ref.type is types.TABLE and _only_gains(active[ref], texts[ref]) for ref in roots):
        return []  # The common case, which needs no include to be read.
    found: list[Loss] = []
    for ref in sorted(roots, key=lambda ref: (ref.type not in _TYPES, ref.type.order, ref.name)):
        found += await comparison.follow(ref)
    return list(dict.fromkeys(found))


@define
class _Comparison:
    ctx: ServiceContext
    old: Definitions
    new: Definitions
    narrowed: set[str] = field(factory=set)
    """The types whose values no longer fit."""

    async def follow(self, root: ObjectRef) -> list[Loss]:
        """The losses in every table that is built on the object. One in doubt hides no other."""
        found: list[Loss] = []
        waiting, seen = [root], {root}
        while waiting:
            waiting.sort(key=lambda ref: ref.type not in _TYPES)  # Before what they type.
            ref = waiting.pop(0)
            try:
                losses, spreads = await self._judge(ref)
                found += losses
                if spreads:
                    users = [each for each in await self._built_on(ref) if each not in seen]
                    waiting += users
                    seen.update(users)
                    await self._require_no_aspect(ref)
            except AdtError as error:
                what = f"whether table data is lost could not be found out ({error.message})"
                found.append(Loss(ref, what))
        return found

    async def _judge(self, ref: ObjectRef) -> tuple[list[Loss], bool]:
        """The losses that show in this object, and whether its users can have more."""
        if ref.type in _TYPES:
            if is_narrowed := bool(await self._retyped(ref.name, ref.name, ref.type)):
                self.narrowed.add(ref.name)
            return [], is_narrowed
        before = await self.old.text(ref.type, ref.name)
        if not _matters(ref, before):
            return [], False
        after = await self.new.text(ref.type, ref.name)
        base, is_moved = _extended(before), _extended(before) != _extended(after)
        was, now = (cds.parse(text).name.upper() for text in (before, after))
        if is_table(before) and (not is_table(after) or was != now):
            fate = f"is renamed to {now}" if is_table(after) else "ceases to be a table"
            return [Loss(ref, f"{was} {fate}, so all its rows are lost")], False
        changes, is_same = await self._compare(ref, is_emptied=bool(base and is_moved))
        if base and ref.type.is_dictionary:  # An append's fields are not in its table's source.
            tables = await self._tables_with(base) if changes else []
            return [Loss(table, what) for table in tables for what in changes], False
        if ref.type is types.TABLE or is_table(before):
            return [Loss(ref, what) for what in changes], bool(changes) and ref.type.is_dictionary
        # A field that a structure gains can extend the key of a table that includes it.
        return [], bool(changes) or not is_same

    async def _compare(self, ref: ObjectRef, *, is_emptied: bool) -> tuple[list[str], bool]:
        """What its fields lose, and whether they have the same names in the same order."""
        old, new = await self.old.columns(ref), {} if is_emptied else await self.new.columns(ref)

        async def fate(column: str, before: Field) -> str:
            if not (after := new.get(column)):
                return f"column {column} is removed"
            if before.type == after.type and before.type.upper() not in self.narrowed:
                return ""
            change = await self._retyped(before.type, after.type, *COLUMN_TYPES)
            return change and f"column {column} is {change}"

        changes = list(filter(None, await gather(fate(*each) for each in old.items())))
        was, now = (", ".join(n for n, f in own.items() if f.is_key) for own in (old, new))
        if was != now:
            changes.append(f"the key changes from ({was}) to ({now})")
        return changes, list(old) == list(new)

    async def _retyped(self, before: str, after: str, *kinds: ObjectType) -> str:
        old, new = await self.old.stored_as(before, *kinds), await self.new.stored_as(after, *kinds)
        if new.holds(old):
            return ""
        return f"{'shortened' if old.name == new.name else 'retyped'} from {old} to {new}"

    async def _tables_with(self, name: str) -> list[ObjectRef]:
        """The tables that are this table or structure, or include it."""
        waiting = [await for_changing(self.ctx, types.TABLE, name, None)]
        for ref in waiting:
            for user in await self._built_on(ref) if ref.type.is_dictionary else ():
                text = await self.old.text(user.type, user.name)
                if user not in waiting and ref.name in includes_of(text) and _matters(user, text):
                    waiting.append(user)
        return [ref for ref in waiting if ref.type is not types.STRUCTURE]

    async def _built_on(self, ref: ObjectRef) -> list[ObjectRef]:
        """Its users among the types, structures, tables and CDS entities."""
        kinds = [types.TABLE, types.DATA_DEFINITION]
        if ref.type is types.DOMAIN:
            kinds = [types.DATA_ELEMENT]
        elif ref.type in COLUMN_TYPES and await self._offers(CDS_TYPE.collection):
            kinds.append(CDS_TYPE)
        lists = await gather(self._users(ref, kind.name) for kind in kinds)
        rows = ((types.find_type(usage.type), usage.name) for own in lists for usage in own)
        users = list(dict.fromkeys(ObjectRef(row, name) for row, name in rows if row))
        await self.old.load(each for each in users if each.type is types.DATA_DEFINITION)
        return users

    async def _require_no_aspect(self, ref: ObjectRef) -> None:
        """A table entity can include an aspect, which is not a type that we read."""
        is_due = ref.type in COLUMN_TYPES and await self._offers(_ASPECTS)
        if is_due and (aspects := await self._users(ref, _ASPECT)):
            raise Unsupported(f"It is used in the CDS aspect {listed(x.name for x in aspects)}.")

    async def _offers(self, collection: str) -> bool:
        return (await self.ctx.executor.discovery()).offers(collection)

    async def _users(self, ref: ObjectRef, kind: str) -> Sequence[Usage]:
        found = await references(self.ctx, ref.uri, object_type=kind, limit=MAX_RESULTS, fresh=True)
        if found.truncated:
            raise LimitExceeded(f"{ref} has more than {MAX_RESULTS} users.")
        return found.usages
