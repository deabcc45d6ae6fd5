"""What a change to a view, a dictionary object or one field reaches.

SAP is asked for direct users only. What its own indirect usages cover is not known, so the users
of each view, table, type, behaviour and service definition are asked for in turn.
"""

import asyncio
from collections.abc import Iterable, Sequence

from attrs import Factory, define, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.name_search import MAX_RESULTS
from adt_core._repository.where_used import references
from adt_core._util.tasks import gather
from adt_core._util.wording import listing
from adt_core.abap import cds, field_uses
from adt_core.abap.dependencies import Relation
from adt_core.abap.field_uses import FieldUse
from adt_core.errors import AdtError, LogonFailed, NetworkError
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Category, Content
from adt_core.services.context._users import Texts, UsingObject, nodes, read_texts, relation

MAX_FOLLOWED = 50
MAX_SOURCES = 500

_CHILDREN, _TYPES = "compositionChildren", "dictionaryTypes"
_VIEWS = {
    Relation.EXTENDS: "viewExtensions",
    Relation.SELECTS: Category.VIEWS.value,
    Relation.COMPOSES: "compositionParents",
    Relation.ASSOCIATES: "associatedViews",
}
_BUCKETS = dict.fromkeys([*(c.value for c in Category), _CHILDREN, *_VIEWS.values(), _TYPES])
_CLASSIC_VIEW = "VIEW/"


@frozen(kw_only=True)
class Consumer:
    """An object in SAP's where-used list. `type` is a slash code."""

    name: str
    type: str
    is_direct: bool
    via: str = ""
    """The object that an indirect consumer uses."""
    relation: Relation = Relation.USES
    """How a view or a table uses it."""
    fields: tuple[str, ...] = ()
    """Its own fields that are made of the field, data element or domain in question."""
    lines: tuple[tuple[str, int], ...] = ()
    """The parts and lines of its active source that name such a field."""


@define
class Downstream:
    """Walks the where-used lists breadth first."""

    ctx: ServiceContext
    warnings: list[str]
    truncated: bool = False
    passed_over: list[UsingObject] = Factory(list)
    """The ABAP users that name none of the fields."""
    _users: dict[UsingObject, list[UsingObject]] = Factory(dict)
    _texts: dict[ObjectRef, Texts | AdtError] = Factory(dict)
    _names: dict[UsingObject, frozenset[str]] = Factory(dict)
    """Of each object that is reached: the names that the change affects, if not all of it."""
    _found: dict[UsingObject, Consumer] = Factory(dict)

    async def walk(
        self, ref: ObjectRef, text: str, names: Iterable[str] = (), *, indirect: bool
    ) -> None:
        """`names` are a field, or the object's own name if it is the type of fields."""
        root = UsingObject(ref.type.code, ref.name, ref.uri, ref)
        self._names[root], self._texts[ref] = frozenset(names), {MAIN: text}
        level, unfollowed = [root], []
        while level:
            new = [node for node in level if node not in self._users]
            room = (MAX_FOLLOWED if indirect else 0) + 1 - len(self._users)
            unfollowed += new[room:]
            lists = await gather(self._ask(node, root) for node in new[:room])
            self._users.update(zip(new[:room], lists, strict=True))
            await self._read([user for users in lists for user in users], root)
            level = await asyncio.to_thread(self._reach, level, root)
        self.passed_over = [x for x in dict.fromkeys(self.passed_over) if x not in self._found]
        if left := list(dict.fromkeys(node.name for node in unfollowed)):
            why = (
                f"at most {MAX_FOLLOWED} objects are followed"
                if indirect
                else "only direct ones were asked for"
            )
            self.warnings.append(f"The users of these are left out ({why}): {listing(left)}.")

    def buckets(self) -> dict[str, tuple[Consumer, ...]]:
        """The consumers by kind, the nearest first."""
        buckets: dict[str, list[Consumer]] = {name: [] for name in _BUCKETS}
        for node, consumer in self._found.items():
            buckets[self._bucket(node, consumer)].append(consumer)
        return {name: tuple(found) for name, found in buckets.items()}

    def extended_fields(self) -> set[str]:
        """The fields that the appends or view extensions among the direct users add."""
        direct = next(iter(self._users.values()))
        texts = (self._texts_of(x) for x in direct if x.ref and has_fields(x.ref))
        definitions = (cds.parse(each[MAIN]) for each in texts if each)
        extensions = (each for each in definitions if each.kind.startswith("extend"))
        return {element.name.upper() for each in extensions for element in each.elements}

    async def _ask(self, node: UsingObject, root: UsingObject) -> list[UsingObject]:
        try:
            found = await references(self.ctx, node.uri, limit=MAX_RESULTS, fresh=True)
        except AdtError as error:
            if node == root or isinstance(error, LogonFailed | NetworkError):
                raise
            self.warnings.append(f"The users of {node.name} are unknown: {error.message}")
            return []
        self.truncated |= found.truncated
        self.warnings += found.notes if node == root else ()
        return [user for user in nodes(found.usages) if user not in {node, root}]

    async def _read(self, users: Sequence[UsingObject], root: UsingObject) -> None:
        refs = (user.ref for user in users if user.ref and user.ref not in self._texts)
        wanted = [
            ref
            for ref in dict.fromkeys(refs)
            if (ref.type.content is not Content.DOCUMENT if self._names[root] else has_fields(ref))
        ]
        room = MAX_SOURCES - len(self._texts)
        read = await read_texts(self.ctx, {ref: ref.type.parts for ref in wanted[:room]})
        self._texts |= read
        for ref, outcome in read.items():
            if isinstance(outcome, AdtError):
                self.warnings.append(f"{ref} is listed unexamined: {outcome.message}")
        if wanted[room:]:
            self.warnings.append(f"Beyond {MAX_SOURCES} sources, users are listed unexamined.")

    def _reach(self, level: Sequence[UsingObject], root: UsingObject) -> list[UsingObject]:
        """Record the users of these objects. The result is those that pass something new on."""
        further = []
        for owner in level:
            for user in self._users.get(owner, ()):
                uses = self._field_uses(owner, user) if self._names[root] else {}
                if uses is None:
                    is_code = user.ref and user.ref.type.content is Content.ABAP
                    self.passed_over += [user] if is_code else []
                    continue
                known = self._names.get(user)
                names = (known or frozenset()).union(*(use.elements for use in uses.values()))
                self._names[user] = names
                self._record(owner, user, uses, is_direct=owner == root)
                if names != known and _passes_on(user) and (names or not self._names[root]):
                    further.append(user)
        return list(dict.fromkeys(further))

    def _field_uses(self, owner: UsingObject, user: UsingObject) -> dict[str, FieldUse] | None:
        """What each part of the user does with the owner's affected names. None for nothing."""
        names, texts = self._names[owner], self._texts_of(user)
        is_whole = owner.name in names
        if not (user.ref and texts):
            return {MAIN: FieldUse((), frozenset({user.name}) if is_whole else names)}
        if has_fields(user.ref):
            uses = {MAIN: field_uses.in_definition(texts[MAIN], self._entity(owner), names)}
        elif user.ref.type.content is Content.ABAP:
            uses = {part: field_uses.in_abap(text, names) for part, text in texts.items()}
        else:  # A service and a behaviour offer all fields of their entities.
            offered = names if _passes_on(user) and not is_whole else frozenset()
            uses = {MAIN: FieldUse(field_uses.in_ddl(texts[MAIN], names).lines, offered)}
        return uses if is_whole or any(use.lines or use.elements for use in uses.values()) else None

    def _record(
        self, owner: UsingObject, user: UsingObject, uses: dict[str, FieldUse], *, is_direct: bool
    ) -> None:
        """Of several ways to a user, the direct one counts, and else the closest tie."""
        texts, tie, via = self._texts_of(user), Relation.USES, self._entity(owner)
        is_definition = bool(user.ref and has_fields(user.ref))
        if user.ref and texts and is_definition:
            tie = relation(user.ref, texts, via)
        lines = {(part, line) for part, use in uses.items() for line in use.lines}
        if known := self._found.get(user):
            lines.update(known.lines)
            if known.is_direct or [*Relation].index(known.relation) <= [*Relation].index(tie):
                is_direct, tie, via = known.is_direct, known.relation, known.via
        self._found[user] = Consumer(
            name=user.name,
            type=user.code,
            is_direct=is_direct,
            via="" if is_direct else via,
            relation=tie,
            fields=tuple(sorted(self._names[user])) if is_definition else (),
            lines=tuple(sorted(lines)),
        )

    def _texts_of(self, node: UsingObject) -> Texts:
        texts = self._texts.get(node.ref) if node.ref else None
        return texts if isinstance(texts, dict) else {}

    def _entity(self, node: UsingObject) -> str:
        """The name by which sources know it. That of a CDS entity can differ from its source's."""
        if node.ref and has_fields(node.ref) and (texts := self._texts_of(node)):
            definition = cds.parse(texts[MAIN])
            if definition.name and not definition.kind.startswith("extend"):
                return definition.name.upper()
        return node.name

    def _bucket(self, node: UsingObject, consumer: Consumer) -> str:
        if not (row := types.find_type(node.code) or types.find_type(node.code[:4])):
            return Category.OTHER.value
        if row.is_dictionary and row.category is Category.OTHER:
            return _TYPES
        if row.category is not Category.VIEWS or not (texts := self._texts_of(node)):
            return row.category.value
        owner = consumer.via or self._entity(next(iter(self._users)))
        parents = {x.target.upper() for x in cds.parse(texts[MAIN]).associations if x.to_parent}
        if consumer.relation is Relation.ASSOCIATES and owner in parents:
            return _CHILDREN
        return _VIEWS.get(consumer.relation, row.category.value)


def has_fields(ref: ObjectRef) -> bool:
    """Whether it is a view, a table or a structure."""
    return ref.type.category in {Category.VIEWS, Category.TABLES}


def _passes_on(node: UsingObject) -> bool:
    """Whether a change to what it uses can change what it offers."""
    if not node.ref:
        return node.code.startswith(_CLASSIC_VIEW)
    row = node.ref.type
    return row.is_dictionary or row.category in {
        Category.VIEWS,
        Category.BEHAVIORS,
        Category.SERVICES,
    }
