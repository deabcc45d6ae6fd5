"""What an activation would do to the rows of database tables.

The active dictionary is compared with the one in which the given texts are active too.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from attrs import define, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import sources
from adt_core._repository.name_search import MAX_RESULTS
from adt_core._repository.resolve import for_changing, for_reading
from adt_core._repository.where_used import references
from adt_core._util.tasks import gather
from adt_core._write.model import ChangeResult
from adt_core.abap import cds
from adt_core.abap.rap.tables import Field, fields_of, includes_of
from adt_core.errors import AdtError, LimitExceeded, NotFound
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops.documents.builtin import StoredType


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
    texts = {
        change.ref: part.after
        for change in changes
        if change.ref.type.shapes_tables and change.kind != "delete"
        for part in change.parts
        if part.part == MAIN
    }
    return await _losses(ctx, texts, {c.ref for c in changes if c.kind == "create"})


async def lost_by_drafts(ctx: ServiceContext, refs: Iterable[ObjectRef]) -> list[Loss]:
    """What is lost if the drafts of these objects are activated together."""
    parts = [(ref, MAIN) for ref in refs if ref.type.shapes_tables]
    drafts = await sources.read_parts(ctx, parts, "inactive") if parts else []
    return await _losses(ctx, {each.ref: each.text for each in drafts}, set())


async def _losses(
    ctx: ServiceContext, texts: Mapping[ObjectRef, str], new: set[ObjectRef]
) -> list[Loss]:
    if not (changed := [ref for ref in texts if ref not in new]):
        return []
    active = await sources.read_parts(ctx, [(ref, MAIN) for ref in changed], "active")
    known = {_key(each.ref): each.text for each in active if each.version == "active"}
    old = _Dictionary(ctx, known)
    comparison = _Comparison(ctx, old, _Dictionary(ctx, {_key(r): texts[r] for r in texts}, old))
    roots = [ref for ref in changed if known.get(_key(ref), texts[ref]) != texts[ref]]
    found: list[Loss] = []
    for ref in sorted(roots, key=lambda ref: (ref.type.order, ref.name)):
        found += await comparison.follow(ref)
    return list(dict.fromkeys(found))


def _key(ref: ObjectRef) -> tuple[str, str]:
    return ref.type.name, ref.name


@define
class _Dictionary:
    """Definitions by type and name. What it lacks comes from `below`, or else is SAP's active."""

    ctx: ServiceContext
    texts: dict[tuple[str, str], str]
    below: "_Dictionary | None" = None

    async def text(self, kind: types.ObjectType, name: str) -> str:
        key = kind.name, name.upper()
        if key not in self.texts:
            if self.below:
                return await self.below.text(kind, name)
            ref = await for_reading(self.ctx, *key, None)
            [found] = (await sources.fetch(self.ctx, [(ref, MAIN, "active")])).values()
            if isinstance(found, AdtError):
                raise found
            self.texts[key] = found.text
        return self.texts[key]

    async def fields(self, name: str) -> dict[str, Field]:
        texts, waiting = dict[str, str](), [name]
        for each in waiting:
            if each not in texts:
                texts[each] = await self.text(types.TABLE, each)
                waiting += includes_of(texts[each])
        return {each.name.upper(): each for each in fields_of(name, texts)}

    async def stored_as(self, kind: types.ObjectType, name: str) -> StoredType:
        """The built-in type behind a name. One that has none stands for itself."""
        if built_in := StoredType.parse(name):
            return built_in
        with suppress(NotFound):
            values = json.loads(await self.text(kind, name))
            if values.get("typeKind") == "domain":
                return await self.stored_as(types.DOMAIN, values["typeName"])
            if values["dataType"]:
                return StoredType.of(values["dataType"], values["length"], values["decimals"])
        return StoredType(name.upper())


@define
class _Comparison:
    ctx: ServiceContext
    old: _Dictionary
    new: _Dictionary
    narrowed: set[str] = field(factory=set)
    """The data elements whose values no longer fit."""

    async def follow(self, root: ObjectRef) -> list[Loss]:
        """The losses in every table that is built on the object. One in doubt hides no other."""
        found: list[Loss] = []
        waiting = [root]
        for ref in waiting:
            try:
                losses, spreads = await self._judge(ref)
                found += losses
                if spreads:
                    waiting += (each for each in await self._built_on(ref) if each not in waiting)
            except AdtError as error:
                what = f"whether table data is lost could not be found out ({error.message})"
                found.append(Loss(ref, what))
        return found

    async def _judge(self, ref: ObjectRef) -> tuple[list[Loss], bool]:
        """The losses that show in this object, and whether its users can have more."""
        if ref.type.content is Content.DOCUMENT:
            if is_narrowed := bool(await self._retyped(ref.type, ref.name, ref.name)):
                self.narrowed.add(ref.name)
            return [], is_narrowed
        changes, is_same = await self._compare(ref.name)
        definition = cds.parse(await self.old.text(ref.type, ref.name))
        if base := next((x for x in definition.sources if x.relation == "extends"), None):
            # An append's fields are not in the source of what it extends.
            tables = await self._tables_with(base.name) if changes else []
            return [Loss(table, what) for table in tables for what in changes], False
        if ref.type is types.TABLE or definition.kind == "table":
            return [Loss(ref, what) for what in changes], bool(changes)
        # A field that a structure gains can extend the key of a table that includes it.
        return [], bool(changes) or not is_same

    async def _compare(self, name: str) -> tuple[list[str], bool]:
        """What its fields lose, and whether they have the same names in the same order."""
        old, new = await self.old.fields(name), await self.new.fields(name)

        async def fate(column: str, before: Field) -> str:
            if not (after := new.get(column)):
                return f"column {column} is removed"
            if before.type == after.type and before.type.upper() not in self.narrowed:
                return ""
            change = await self._retyped(types.DATA_ELEMENT, before.type, after.type)
            return change and f"column {column} is {change}"

        changes = list(filter(None, await gather(fate(*each) for each in old.items())))
        was, now = (", ".join(n for n, f in own.items() if f.is_key) for own in (old, new))
        if was != now:
            changes.append(f"the key changes from ({was}) to ({now})")
        return changes, list(old) == list(new)

    async def _retyped(self, kind: types.ObjectType, before: str, after: str) -> str:
        old, new = await self.old.stored_as(kind, before), await self.new.stored_as(kind, after)
        if new.holds(old):
            return ""
        return f"{'shortened' if old.name == new.name else 'retyped'} from {old} to {new}"

    async def _tables_with(self, name: str) -> list[ObjectRef]:
        """The tables that are this table or structure, or include it."""
        waiting = [await for_changing(self.ctx, types.TABLE, name, None)]
        for ref in waiting:
            for user in await self._built_on(ref):
                text = await self.old.text(user.type, user.name)
                if user not in waiting and ref.name in includes_of(text):
                    waiting.append(user)
        return [ref for ref in waiting if ref.type is types.TABLE]

    async def _built_on(self, ref: ObjectRef) -> list[ObjectRef]:
        """Its users in the dictionary: data elements of a domain, else tables and structures."""
        kind = types.DATA_ELEMENT if ref.type is types.DOMAIN else types.TABLE
        found = await references(
            self.ctx, ref.uri, object_type=kind.name, limit=MAX_RESULTS, fresh=True
        )
        if found.truncated:
            raise LimitExceeded(f"{ref} has more than {MAX_RESULTS} users.")
        rows = ((types.find_type(usage.type), usage.name) for usage in found.usages)
        return list(dict.fromkeys(ObjectRef(row, name) for row, name in rows if row))
