"""The contracts of what an object depends on."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import suppress

from attrs import Factory, define, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.lookup import choose, named
from adt_core._repository.sources import Key, fetch
from adt_core._repository.used_names import design_parts, uses
from adt_core._util.progress import report
from adt_core._util.wording import listing
from adt_core.abap import cds, outline
from adt_core.abap.dependencies import (
    Dependency,
    Relation,
    class_or_interface,
)
from adt_core.abap.signature import parse_signature
from adt_core.abap.statements import without_comments
from adt_core.errors import AdtError, InvalidInput, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, Content
from adt_core.ops.metadata import read_info
from adt_core.ops.source import StoredText
from adt_core.services.context._excerpts import Excerpts

_STANDARD = re.compile(r"(?:CL|IF|CX)_ABAP_|CX_SY_|CX_(?:ROOT|(?:STATIC|DYNAMIC|NO)_CHECK)$")
_MAX_INCLUDES = 200
_TOO_MANY = f"Only {_MAX_INCLUDES} includes are read."


@frozen(kw_only=True)
class DependencyContract:
    """What a dependency offers its users."""

    ref: ObjectRef
    relation: Relation
    depth: int
    """1 for what the object uses itself."""
    via: str
    """The name of the object that names it."""
    text: str
    """Its public section, its signature, or its CDS source without annotations and comments."""
    methods: int | None = None
    """The number of methods in `text`, for a class or an interface."""
    used_only: bool = False
    """`text` has the members that are used, of any visibility, in place of the public section."""


@frozen
class Unresolved:
    """A name whose object could not be read."""

    name: str
    reason: str
    is_absent: bool = False
    """No object of any type has the name."""


@frozen(kw_only=True)
class DependencyContext:
    """The contracts of what an object depends on."""

    ref: ObjectRef
    contracts: tuple[DependencyContract, ...]
    unresolved: tuple[Unresolved, ...]
    omitted: tuple[str, ...]
    """The names that were found beyond the limit."""
    standard: tuple[str, ...]
    """SAP's basic classes, such as `CX_ROOT`, which are not read."""
    own: str = ""
    """For one method: its declaration, and those of the object's own members that it uses."""
    documentation: str | None = None
    """The Markdown of the object's knowledge transfer document."""
    warnings: tuple[str, ...] = ()

    @property
    def found(self) -> int:
        """The number of dependencies, read or not, without the `standard` ones."""
        return len(self.contracts) + len(self.unresolved) + len(self.omitted)


def contract_text(ref: ObjectRef, text: str) -> str:
    """Cut a source down to what its users need."""
    if ref.type.is_object_oriented:
        return outline.public_section(text)
    if ref.type.has_signature:
        signature = parse_signature(text)
        lines = [without_comments(text[signature.start : signature.end])]
        if signature.in_comment:
            lines += re.findall(r'^\*" .*', text, re.MULTILINE)
        code = "\n".join([*lines, "ENDFUNCTION."])
    else:
        pieces, position = [], 0
        for token in cds.tokenize(text, comments=True):
            if token.kind in {cds.TokenKind.COMMENT, cds.TokenKind.ANNOTATION}:
                pieces.append(text[position : token.start])
                position = token.end
        code = re.sub(r"(?<=\S) {2,}", " ", " ".join([*pieces, text[position:]]))
    return "\n".join(filter(None, (line.rstrip() for line in code.split("\n"))))


async def own_dependencies(
    ctx: ServiceContext, ref: ObjectRef, source: str | None
) -> tuple[list[str], list[Dependency], list[Unresolved]]:
    """The newest texts of an object with its local and program includes, and what they use."""
    texts = [source] if source is not None else await _parts(ctx, ref)
    unread: list[Unresolved] = []
    seen: set[str] = set()
    while True:
        found = await asyncio.to_thread(uses, ref, texts)
        names = [each.name for each in found if each.types == ("INCL",) and each.name not in seen]
        if not names:
            return texts, [each for each in found if each.types != ("INCL",)], unread
        room = max(_MAX_INCLUDES - len(seen), 0)
        seen.update(names)
        unread += [Unresolved(n, _TOO_MANY) for n in names[room:]]
        keys = [_newest(ObjectRef(types.INCLUDE, name)) for name in names[:room]]
        for (include, _, _), outcome in (await fetch(ctx, keys)).items():
            if isinstance(outcome, StoredText):
                texts.append(outcome.text)
            else:
                unread.append(Unresolved(include.name, outcome.message))


def _newest(ref: ObjectRef, part: str = MAIN) -> Key:
    return ref, part, "inactive"


async def _parts(ctx: ServiceContext, ref: ObjectRef) -> list[str]:
    keys = [_newest(ref, part) for part in design_parts(ref)]
    texts = []
    for (_, part, _), outcome in (await fetch(ctx, keys)).items():
        if isinstance(outcome, StoredText):
            texts.append(outcome.text)
        elif part == MAIN or not isinstance(outcome, NotFound):
            raise outcome
    if not texts[0]:
        await ctx.executor.run(read_info(ref))  # A deleted object can read as empty.
    return texts


@frozen
class _Candidate:
    dependency: Dependency
    via: str
    depth: int = 1
    from_abap: bool = True
    """CDS names no members of a class, so for CDS a class cannot be cut to them."""


_Read = tuple[_Candidate, ObjectRef, str]
"""A candidate, the object that it stands for, and its main source."""


@define
class Collector:
    """Walks the dependencies breadth first, with a few batches for each level."""

    ctx: ServiceContext
    root: ObjectRef
    limit: int
    used_only: bool
    unresolved: list[Unresolved]
    omitted: list[str] = Factory(list)
    standard: list[str] = Factory(list)
    _taken: list[_Read] = Factory(list)
    _seen: set[tuple[str, str]] = Factory(set)
    _users: list[list[str]] = Factory(list)
    """The ABAP texts of each dependency whose own dependencies count."""

    async def collect(
        self, texts: list[str], direct: list[Dependency], depth: int, method: str | None
    ) -> DependencyContext:
        self._seen.add((self.root.type.name, self.root.name))
        is_abap = self.root.type.content is Content.ABAP
        excerpts = Excerpts()
        if is_abap and (method or self.used_only):
            await asyncio.to_thread(excerpts.add_user, texts, method)
        named_here = await asyncio.to_thread(excerpts.narrowed, direct)
        candidates = [_Candidate(each, self.root.name, 1, is_abap) for each in named_here]
        for level in range(1, depth + 1):
            read = await self._take(self._new(candidates))
            candidates = await self._below(read) if level < depth else []
        named_count = len(self._taken)
        if self.used_only:
            await self._follow(excerpts, direct)
        contracts = await asyncio.to_thread(self._contracts, excerpts, named_count)
        calls = sorted(x for x in excerpts.unplaced if self.used_only and x.endswith(")"))
        return DependencyContext(
            ref=self.root,
            contracts=tuple(contracts),
            unresolved=tuple(self.unresolved),
            omitted=tuple(self.omitted),
            standard=tuple(self.standard),
            own=excerpts.own(),
            warnings=(f"The class of these is unknown: {listing(calls)}.",) if calls else (),
        )

    async def _take(self, waiting: list[_Candidate]) -> list[_Read]:
        start = len(self._taken)
        # An unresolved name leaves room for the next one, until too many are unresolved.
        while waiting and (room := self._room()):
            taken, waiting = waiting[:room], waiting[room:]
            report(f"Reading {len(taken)} dependencies at depth {taken[0].depth}")
            self._taken += await self._read(taken)
        self.omitted += [candidate.dependency.name for candidate in waiting]
        return self._taken[start:]

    async def _follow(self, excerpts: Excerpts, direct: list[Dependency]) -> None:
        """Read what the used members lead to: supertypes, results of calls, and types."""

        def resolve(read: list[_Read], users: list[list[str]]) -> dict[str, str]:
            for texts in users:
                excerpts.add_user(texts)
            for _, ref, source in read:
                if ref.type.is_object_oriented:
                    excerpts.add_definition(ref.name, source)
                elif ref.type.has_signature:
                    with suppress(InvalidInput):  # It is reported with the contracts.
                        excerpts.add_user([contract_text(ref, source)])
            return excerpts.resolve()

        wanted = await asyncio.to_thread(resolve, self._taken, self._users)
        relations = {each.name: each.relation for each in direct}
        while True:
            if excerpts.unplaced:  # One method may use a class that only the others name.
                classes = (x for x in direct if types.object_type(x.types[0]).is_object_oriented)
                wanted = {each.name: "" for each in classes} | wanted
            depths = {ref.name: candidate.depth for candidate, ref, _ in self._taken}
            candidates = [
                _Candidate(
                    class_or_interface(name, relations.get(name, Relation.USES)),
                    via or self.root.name,
                    depths.get(via, 1),
                )
                for name, via in wanted.items()
                if not _STANDARD.match(name)
            ]
            if not (read := await self._take(self._new(candidates))):
                return
            wanted = await asyncio.to_thread(resolve, read, [])

    def _room(self) -> int:
        return self.limit - len(self._taken) if len(self.unresolved) < self.limit + 20 else 0

    def _new(self, candidates: Iterable[_Candidate]) -> list[_Candidate]:
        """Those not met before: the strongest relations first, then the customer's objects."""
        fresh = []
        for candidate in candidates:
            name = candidate.dependency.name
            keys = {(kind, name) for kind in candidate.dependency.types}
            if self._seen.isdisjoint(keys):
                self._seen |= keys
                if _STANDARD.match(name):
                    self.standard.append(name)
                else:
                    fresh.append(candidate)
        loose = {Relation.CALLS, Relation.USES}
        return sorted(
            fresh,
            key=lambda x: (x.dependency.relation in loose, x.dependency.name[0] not in "YZ/"),
        )

    async def _read(self, candidates: list[_Candidate]) -> list[_Read]:
        """Try each name as its likeliest type, and ask the search about the rest."""
        guesses = {
            candidate: ref for candidate in candidates if (ref := _guess(candidate.dependency))
        }
        outcomes = await fetch(self.ctx, map(_newest, guesses.values()))
        unknown = [
            x for x in candidates if x not in guesses or _is_absent(outcomes[_newest(guesses[x])])
        ]
        hits = await named(self.ctx, (candidate.dependency.name for candidate in unknown))
        places = {
            x: choose(x.dependency.name, hits[x.dependency.name], x.dependency.types)
            for x in unknown
        }
        located = [ref for ref in places.values() if isinstance(ref, ObjectRef)]
        outcomes |= await fetch(self.ctx, map(_newest, located))
        # A release without the collection of tables serves them as structures.
        tables = [r for r in located if r.type is types.TABLE and _is_absent(outcomes[_newest(r)])]
        again = await fetch(self.ctx, (_newest(ObjectRef(types.STRUCTURE, r.name)) for r in tables))
        outcomes.update(zip(map(_newest, tables), again.values(), strict=True))
        read = []
        for candidate in candidates:
            place = places.get(candidate) or guesses[candidate]
            outcome = outcomes[_newest(place)] if isinstance(place, ObjectRef) else place
            if isinstance(outcome, AdtError):
                name = candidate.dependency.name
                self.unresolved.append(Unresolved(name, outcome.message, hits.get(name) == []))
            elif not outcome.text:
                self.unresolved.append(
                    Unresolved(candidate.dependency.name, "Its source is empty.")
                )
            elif isinstance(place, ObjectRef):
                read.append((candidate, place, outcome.text))
        return read

    async def _below(self, read: list[_Read]) -> list[_Candidate]:
        """What the objects use in turn. A class's includes tell which of its names are local."""
        texts = {ref: [source] for _, ref, source in read}
        keys = (_newest(ref, part) for ref in texts for part in design_parts(ref)[1:])
        for (ref, part, _), outcome in (await fetch(self.ctx, keys)).items():
            if isinstance(outcome, StoredText):
                texts[ref].append(outcome.text)
            elif not isinstance(outcome, NotFound):
                self.unresolved.append(Unresolved(ref.label(part), outcome.message))
        found = await asyncio.to_thread(lambda: {ref: uses(ref, texts[ref]) for ref in texts})
        self._users += [texts[ref] for ref in texts if ref.type.content is Content.ABAP]
        return [
            _Candidate(each, ref.name, candidate.depth + 1, ref.type.content is Content.ABAP)
            for candidate, ref, _ in read
            for each in found[ref]
            if each.types != ("INCL",)
        ]

    def _contracts(self, excerpts: Excerpts, named_count: int) -> list[DependencyContract]:
        """Those after the first `named_count` were only looked into, and may have nothing used."""
        contracts = []
        for index, (candidate, ref, source) in enumerate(self._taken):
            if index >= named_count and not excerpts.is_used(ref.name):
                continue
            is_type = ref.type.is_object_oriented
            excerpt = excerpts.of(ref.name) if is_type and candidate.from_abap else None
            try:
                text = excerpt or contract_text(ref, source)
            except InvalidInput as error:
                self.unresolved.append(Unresolved(ref.name, error.message))
                continue
            contracts.append(
                DependencyContract(
                    ref=ref,
                    relation=candidate.dependency.relation,
                    depth=candidate.depth,
                    via=candidate.via,
                    text=text,
                    methods=len(outline.declarations(text)) if is_type else None,
                    used_only=bool(excerpt),
                )
            )
        return contracts


def _is_absent(outcome: StoredText | AdtError) -> bool:
    if isinstance(outcome, StoredText):
        return not outcome.text
    return isinstance(outcome, NotFound | Unsupported)


def _guess(dependency: Dependency) -> ObjectRef | None:
    """The object of the likeliest type, unless only the search can tell where it is."""
    row = types.object_type(dependency.types[0])
    return None if row.in_group or "TABL" in dependency.types else ObjectRef(row, dependency.name)
