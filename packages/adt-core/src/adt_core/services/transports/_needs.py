"""What the objects of a request need from other objects, read from their active versions."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence

from attrs import define, field, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import lookup, packages, sources
from adt_core._repository.offered import components, has_components
from adt_core._repository.used_names import uses
from adt_core._util.tasks import gather
from adt_core.abap import mentions
from adt_core.abap.components import Offer, scope_components
from adt_core.abap.dependencies import BUILT_IN, Dependency, Relation
from adt_core.abap.mentions import Mentions
from adt_core.abap.outline import methods
from adt_core.abap.scopes import Member, Scope, read_definition, read_program
from adt_core.abap.used_members import used_members
from adt_core.errors import AdtError
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops.documents import CODECS
from adt_core.ops.search import Hit
from adt_core.ops.transports import TransportEntry

_OBJECTS = ("CLAS", "INTF")
_NAMING_FIELDS = {
    "typeName": (*mentions.TYPES, *_OBJECTS),
    "rowType": (*mentions.TYPES, *_OBJECTS),
    "rangeType": mentions.DATA,
    "valueTable": mentions.DATA,
    "serviceDefinition": ("SRVD",),
}
"""The fields of objects without source that name another object, and its possible types."""
_INHERITED = frozenset({Relation.EXTENDS, Relation.IMPLEMENTS, Relation.INCLUDES})
_DEPTH = 4
"""How many objects a member can be away, as in `factory=>get( )->repository( )->name`."""


@frozen
class Needed:
    """An object of this system that something needs. `ref` is None if ADT cannot open its type."""

    type: str
    name: str
    ref: ObjectRef | None
    package: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def is_custom(self) -> bool:
        """Whether it is a customer's or a partner's. SAP's own come with the system."""
        return self.name.startswith(tuple("YZ/")) or self.package.startswith(tuple("$YZ/"))


@define
class Dependant:
    """Something in the request, and what it needs."""

    label: str
    names: list[Dependency]
    mentions: Mentions = field(factory=Mentions)
    code: Sequence[str] = ()
    """Its ABAP sources."""
    reached: dict[Needed, bool] = field(factory=dict)
    """The objects that it names (True), with their parents and their members' types (False)."""
    members: set[Member] | None = None
    """The members of classes and interfaces that it uses, once that is needed."""


@define
class Needs:
    """Resolves names, and reads what the objects behind them offer. Each is asked for once."""

    ctx: ServiceContext
    gaps: list[str] = field(factory=list)
    offered: dict[Needed, dict[str, Offer]] = field(factory=dict)
    _hits: dict[str, list[Hit] | AdtError] = field(factory=dict)
    _scopes: dict[Needed, Scope] = field(factory=dict)
    _parents: dict[Needed, list[Dependency]] = field(factory=dict)

    async def of_objects(
        self, refs: Sequence[ObjectRef], entries: Sequence[TransportEntry]
    ) -> list[Dependant]:
        """A user for each object. The members of a function group count as one."""
        readable = [x for x in refs if x.type.content is not Content.DOCUMENT or x.type in CODECS]
        keys = [(ref, part) for ref in readable for part in ref.type.parts]
        texts: dict[ObjectRef, list[str]] = {}
        found = await sources.fetch(self.ctx, [(ref, part, "active") for ref, part in keys])
        for (ref, part, _), outcome in found.items():
            if not isinstance(outcome, AdtError):
                carried = _carried_text(ref, part, outcome.text, entries)
                texts.setdefault(ref.container or ref, []).append(carried)
            elif not packages.is_absent(part, outcome):
                self.gaps.append(f"{ref.label(part)} could not be read: {outcome.message}")
        return await asyncio.to_thread(lambda: [_user(*each) for each in texts.items()])

    async def resolve(
        self,
        users: Sequence[Dependant],
        meanwhile: Callable[[Sequence[Needed]], Awaitable[None]],
        *,
        standard_too: bool,
    ) -> None:
        """Find the objects that each user names, and those that it reaches through them.

        `meanwhile` is given those that were found, and runs while their sources are parsed.
        """
        waiting = [(user, each) for user in users for each in user.names]
        for depth in range(_DEPTH):
            names = dict.fromkeys(each.name for _, each in waiting if each.name not in self._hits)
            self._hits |= await lookup.named(self.ctx, names)
            new = []
            for user, each in waiting:
                if (needed := self._find(each)) and needed not in user.reached:
                    user.reached[needed] = not depth
                    new.append((user, needed))
            unread = [x for _, x in new if x.is_custom or (standard_too and not depth)]
            await gather([self._read(unread), meanwhile([needed for _, needed in new])])
            waiting = [(user, x) for user, needed in new for x in self._further(user, needed)]

    def lacking(self, user: Dependant, needed: Needed, there: Mapping[str, Offer]) -> list[str]:
        """The members that the user needs of an object, and that its other version lacks."""
        found, seen = [], user.mentions
        for name, member in self.offered.get(needed, {}).items():
            if name not in there or _is_hidden(there[name], member):
                found += [name] if name in seen.words and self._uses(user, needed, name) else []
                continue
            is_call = member.words[0].endswith(("METHODS", "EVENTS", "FUNCTION"))
            found += (
                f"{name}( {inner} )" if is_call else f"{name}-{inner}"
                for inner in sorted(member.inner - there[name].inner)
                if (name, inner) in seen.passed or (not is_call and inner in seen.loose)
                if self._uses(user, needed, name)
            )
        return found

    def differing(self, user: Dependant, needed: Needed, there: Mapping[str, Offer]) -> list[str]:
        """The members that it uses, and that the other version declares in another way."""
        return [
            name
            for name, member in self.offered.get(needed, {}).items()
            if name in there and name in user.mentions.words
            if not _only_gains(there[name], member) and self._uses(user, needed, name)
        ]

    def _uses(self, user: Dependant, needed: Needed, name: str) -> bool:
        if scope := self._scopes.get(needed):
            if user.members is None:
                known = {x.name: self._scopes[x] for x in user.reached if x in self._scopes}
                user.members = used_members(read_program(*user.code), known).members
            return scope.members[name] in user.members
        if name == needed.name or (needed.name, name) in user.mentions.qualified:
            return True
        # A field that could also be another object's, or its own, proves nothing.
        owners = [each for each in user.reached if name in self.offered.get(each, ())]
        return owners == [needed] and name in user.mentions.loose - user.mentions.declared

    def _find(self, wanted: Dependency) -> Needed | None:
        hits = self._hits[wanted.name]
        if isinstance(hits, AdtError):
            self.gaps.append(f"{wanted.name} could not be looked up: {hits.message}")
            return None
        return identified(wanted, hits)

    async def _read(self, objects: Sequence[Needed]) -> None:
        keys: dict[Needed, sources.Key] = {
            each: (each.ref, MAIN, "active")
            for each in objects
            if each.ref and has_components(each.ref) and each not in self.offered
        }
        found = await sources.fetch(self.ctx, keys.values())

        def parse() -> None:
            for needed, key in keys.items():
                if isinstance(outcome := found[key], AdtError):
                    self.gaps.append(f"{needed} could not be read: {outcome.message}")
                    continue
                if key[0].type.is_object_oriented and (scope := read_definition(outcome.text)):
                    self._scopes[needed], self.offered[needed] = scope, scope_components(scope)
                else:
                    self.offered[needed] = components(key[0], outcome.text)
                named = uses(key[0], [outcome.text.partition("ENDCLASS")[0]])
                self._parents[needed] = [each for each in named if each.relation in _INHERITED]

        await asyncio.to_thread(parse)

    def _further(self, user: Dependant, needed: Needed) -> Iterator[Dependency]:
        yield from self._parents.get(needed, ())
        offered = self.offered.get(needed, {})
        for name, member in offered.items():
            if name in user.mentions.words:
                for kind, _ in mentions.type_names(member.words):
                    is_own = kind in offered and offered[kind].words[0] == "TYPES"
                    if not (is_own or kind in BUILT_IN or "-" in kind):
                        yield Dependency(kind, (*_OBJECTS, *mentions.DATA))


def _is_hidden(there: Offer, here: Offer) -> bool:
    return here.visibility == "PUBLIC" != there.visibility


def _only_gains(there: Offer, here: Offer) -> bool:
    """Whether it is the same here, but for new parameters or components."""
    words = iter(here.words)
    is_extended = there.inner < here.inner and all(word in words for word in there.words)
    return there.visibility == here.visibility and (is_extended or there.words == here.words)


def identified(wanted: Dependency, hits: list[Hit]) -> Needed | None:
    """The object among the hits for a name that is of one of the wanted types."""
    ref = lookup.choose(wanted.name, hits, wanted.types)
    if isinstance(ref, ObjectRef):
        package = next((hit.package for hit in hits if hit.ref == ref), "")
        return Needed(ref.type.name, wanted.name, ref, package)
    hit = next((each for each in hits if each.type[:4] in wanted.types), None)
    return Needed(hit.type[:4], hit.name, None, hit.package) if hit else None


def _user(ref: ObjectRef, texts: list[str]) -> Dependant:
    if ref.type.content is Content.ABAP:
        remote = mentions.remote_calls(texts)
        named = [each for each in uses(ref, texts) if each.name not in remote]
        return Dependant(
            str(ref), named + mentions.abap_needs(texts), mentions.abap_mentions(texts), texts
        )
    if ref.type.content is Content.DDL:
        named = uses(ref, texts) + mentions.ddl_needs(texts[0])
        return Dependant(str(ref), named, mentions.ddl_mentions(texts[0]))
    values = json.loads(texts[0])
    kinds = _NAMING_FIELDS | ({"typeName": ("DOMA",)} if values.get("typeKind") == "domain" else {})
    return Dependant(
        str(ref), [Dependency(values[k], v) for k, v in kinds.items() if values.get(k)]
    )


def _carried_text(ref: ObjectRef, part: str, text: str, entries: Sequence[TransportEntry]) -> str:
    """The text without the methods, or the function module, that the request does not carry."""
    if ref.type.has_signature and ref.container:
        whole = any(x.pgmid == "R3TR" and x.name == ref.group for x in entries)
        return text if whole or any(x.name == ref.name for x in entries) else ""
    own = [each for each in entries if each.main == (ref.type.name, ref.name)]
    if part != MAIN or not ref.type.includes or any(each.pgmid == "R3TR" for each in own):
        return text
    carried = {each.name[30:].strip() for each in own if each.type == "METH"}
    for block in reversed(methods(text)):
        if block.name.upper() not in carried:
            text = text[: block.start] + text[block.end :]
    return text
