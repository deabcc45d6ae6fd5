"""The classes and interfaces of a source, each with the halves of it that the source holds."""

from collections.abc import Iterator, Sequence

from attrs import Factory, define

from adt_core._util.wording import listing
from adt_core.abap._declarations import KEYWORDS, DeclaredMember
from adt_core.abap.outline import Block, Kind, NoSuchUnit, is_global, outline, split_name
from adt_core.abap.statements import Statement, split
from adt_core.errors import InvalidInput


@define
class Class:
    """A class or an interface. The names of its methods are in upper case."""

    name: str
    definition: Block | None = None
    implementation: Block | None = None
    is_global: bool = False
    members: list[DeclaredMember] = Factory(list)

    @property
    def is_interface(self) -> bool:
        return self.definition is not None and self.definition.kind is Kind.INTERFACE

    @property
    def declared(self) -> list[DeclaredMember]:
        return [member for member in self.members if member.statement.keyword in KEYWORDS]

    @property
    def methods(self) -> list[Block]:
        children = self.implementation.children if self.implementation else ()
        return [child for child in children if child.kind is Kind.METHOD]

    @property
    def aliases(self) -> list[tuple[DeclaredMember, str]]:
        """Each ALIASES statement, and what it stands for."""
        found = (m for m in self.members if m.statement.keyword == "ALIASES")
        return [(member, member.statement.words[-1]) for member in found]

    def synonyms(self, name: str) -> set[str]:
        """Return the name, and all others that ALIASES gives the same method."""
        name, aliases = name.upper(), self.aliases
        target = next((target for alias, target in aliases if alias.name == name), name)
        return {target, *(alias.name for alias, other in aliases if other == target)}


def classes(source: str) -> list[Class]:
    found: dict[str, Class] = {}
    statements = split(source)
    index = {statement.start: at for at, statement in enumerate(statements)}
    for block in outline(source):
        if block.kind not in {Kind.DEFINITION, Kind.INTERFACE, Kind.IMPLEMENTATION}:
            continue
        owner = found.setdefault(block.name.upper(), Class(block.name))
        if block.kind is Kind.IMPLEMENTATION:
            owner.implementation = block
            continue
        owner.definition = block
        owner.is_global = is_global(statements[index[block.start]].words)
        for part in sections(block) or [block]:
            first = last = index[part.start] + 1
            while last < len(statements) and statements[last].end <= part.body_end:
                last += 1
            visibility = part.name if part.kind is Kind.SECTION else "public"
            owner.members += _members(statements[first:last], visibility)
    return list(found.values())


def sections(definition: Block) -> list[Block]:
    return [child for child in definition.children if child.kind is Kind.SECTION]


def _members(statements: Sequence[Statement], visibility: str) -> Iterator[DeclaredMember]:
    chains: list[list[Statement]] = []
    for statement in statements:
        if not statement.prefix or not chains:
            chains.append([])
        chains[-1].append(statement)
    for chain in chains:
        shared = tuple(chain)
        for statement in chain:
            if not statement.in_macro and len(statement.words) > 1:
                yield DeclaredMember(
                    statement, shared, visibility, chain is chains[0], chain is chains[-1]
                )


def find_class(source: str, name: str | None) -> Class:
    """Return the class of that name, or else the global or the only one."""
    found = classes(source)
    if name := (name or "").strip():
        matches = [owner for owner in found if owner.name.upper() == name.upper()]
    else:
        matches = [owner for owner in found if owner.is_global] or found
    if len(matches) == 1:
        return matches[0]
    names = listing([owner.name for owner in found])
    if matches:
        raise InvalidInput(
            f"The source has several classes: {names}.", hint="Name the local class that is meant."
        )
    raise NoSuchUnit(
        f"There is no class or interface {name + ' ' if name else ''}in this source.",
        hint=f"It has: {names}." if found else "It has none.",
    )


def find_member(
    source: str, name: str, local_class: str | None, *, declared: bool
) -> tuple[Class, str]:
    """Return the one method that `name` stands for, by the rules of `outline.find_method`.

    With `declared`, only methods that have a declaration in the source count.
    """
    qualifier, wanted = split_name(name, local_class)
    matches, existing = [], []
    for owner in [find_class(source, qualifier)] if qualifier else classes(source):
        names = [member.name for member in owner.declared]
        if not declared:
            names += [method.name.upper() for method in owner.methods]
        if not declared and not owner.implementation:
            names += [target for _, target in owner.aliases]
        names = list(dict.fromkeys(names))
        synonyms = owner.synonyms(wanted)
        found = [n for n in names if n in synonyms][:1] or [
            n for n in names if any(s.partition("~")[2] == wanted for s in owner.synonyms(n))
        ]
        matches += [(owner, n) for n in found]
        existing += [f"{owner.name}=>{n}".lower() for n in names]
    if len(matches) == 1:
        return matches[0]
    if matches:
        listed = listing([f"{owner.name}=>{n}".lower() for owner, n in matches])
        raise InvalidInput(
            f"The method name {name} is ambiguous: {listed}.",
            hint="Give the name in full, as it is listed here.",
        )
    hint = f"It has: {listing(existing)}." if existing else "It has none."
    if declared and "~" in wanted:
        hint = "An interface method is declared in its interface; change it there."
    raise NoSuchUnit(
        f"There is no {'declaration of ' if declared else ''}method {name}"
        + (f" in class {qualifier}." if qualifier else " in this source."),
        hint=hint,
    )
