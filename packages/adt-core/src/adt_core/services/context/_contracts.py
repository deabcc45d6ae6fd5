"""The public contracts of what an object depends on."""

import asyncio
import re
from collections.abc import Iterable

from attrs import Factory, define, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.lookup import choose, named
from adt_core._repository.sources import Key, fetch
from adt_core._repository.used_names import design_parts, uses
from adt_core._util.progress import report
from adt_core.abap import cds, outline
from adt_core.abap.dependencies import (
    Dependency,
    Relation,
)
from adt_core.abap.signature import parse_signature
from adt_core.abap.statements import without_comments
from adt_core.errors import AdtError, InvalidInput, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.metadata import read_info
from adt_core.ops.source import StoredText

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
    """The name of the object that uses it."""
    text: str
    """Its public section, its signature, or its CDS source without annotations and comments."""
    methods: int | None = None
    """Their number, for a class or an interface."""


@frozen
class Unresolved:
    """A name whose object could not be read."""

    name: str
    reason: str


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
) -> tuple[list[Dependency], list[Unresolved]]:
    """What the newest text of an object uses, with its local and program includes."""
    texts = [source] if source is not None else await _parts(ctx, ref)
    unread: list[Unresolved] = []
    seen: set[str] = set()
    while True:
        found = await asyncio.to_thread(uses, ref, texts)
        names = [each.name for each in found if each.types == ("INCL",) and each.name not in seen]
        if not names:
            return [each for each in found if each.types != ("INCL",)], unread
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


_Read = tuple[_Candidate, ObjectRef, str]
"""A candidate, the object that it stands for, and its main source."""


@define
class Collector:
    """Walks the dependencies breadth first, with a few batches for each level."""

    ctx: ServiceContext
    root: ObjectRef
    limit: int
    unresolved: list[Unresolved]
    contracts: list[DependencyContract] = Factory(list)
    omitted: list[str] = Factory(list)
    standard: list[str] = Factory(list)
    _seen: set[tuple[str, str]] = Factory(set)

    async def collect(self, direct: Iterable[Dependency], depth: int) -> DependencyContext:
        self._seen.add((self.root.type.name, self.root.name))
        candidates = [_Candidate(each, self.root.name) for each in direct]
        for level in range(1, depth + 1):
            waiting, candidates = self._new(candidates), []
            # An unresolved name leaves room for the next one, until too many are unresolved.
            while waiting and (room := self._room()):
                taken, waiting = waiting[:room], waiting[room:]
                report(f"Reading {len(taken)} dependencies at depth {level}")
                read = await self._read(taken)
                await asyncio.to_thread(self._add, read, level)
                candidates += await self._below(read) if level < depth else []
            self.omitted += [candidate.dependency.name for candidate in waiting]
        return DependencyContext(
            ref=self.root,
            contracts=tuple(self.contracts),
            unresolved=tuple(self.unresolved),
            omitted=tuple(self.omitted),
            standard=tuple(self.standard),
        )

    def _room(self) -> int:
        return self.limit - len(self.contracts) if len(self.unresolved) < self.limit + 20 else 0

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
            candidate: ref for candidate in candidates if (ref := self._guess(candidate.dependency))
        }
        outcomes = await fetch(self.ctx, map(_newest, guesses.values()))
        unknown = [
            x for x in candidates if x not in guesses or _is_absent(outcomes[_newest(guesses[x])])
        ]
        places = await self._search(unknown)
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
                self.unresolved.append(Unresolved(candidate.dependency.name, outcome.message))
            elif not outcome.text:
                self.unresolved.append(
                    Unresolved(candidate.dependency.name, "Its source is empty.")
                )
            elif isinstance(place, ObjectRef):
                read.append((candidate, place, outcome.text))
        return read

    def _guess(self, dependency: Dependency) -> ObjectRef | None:
        row = types.object_type(dependency.types[0])
        if row.in_group or "TABL" in dependency.types:
            return None
        return ObjectRef(row, dependency.name)

    async def _search(self, candidates: list[_Candidate]) -> dict[_Candidate, ObjectRef | AdtError]:
        hits = await named(self.ctx, (candidate.dependency.name for candidate in candidates))
        wanted = {candidate: candidate.dependency for candidate in candidates}
        return {candidate: choose(d.name, hits[d.name], d.types) for candidate, d in wanted.items()}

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
        return [
            _Candidate(d, ref.name) for ref in found for d in found[ref] if d.types != ("INCL",)
        ]

    def _add(self, read: list[_Read], level: int) -> None:
        for candidate, ref, source in read:
            try:
                text = contract_text(ref, source)
            except InvalidInput as error:
                self.unresolved.append(Unresolved(ref.name, error.message))
                continue
            self.contracts.append(
                DependencyContract(
                    ref=ref,
                    relation=candidate.dependency.relation,
                    depth=level,
                    via=candidate.via,
                    text=text,
                    methods=len(outline.declarations(text))
                    if ref.type.is_object_oriented
                    else None,
                )
            )


def _is_absent(outcome: StoredText | AdtError) -> bool:
    if isinstance(outcome, StoredText):
        return not outcome.text
    return isinstance(outcome, NotFound | Unsupported)
