"""What the classes, interfaces and procedures of ABAP sources declare."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import dropwhile, groupby, pairwise, takewhile

from attrs import Factory, define, field

from adt_core.abap.outline import CLOSING_KEYWORDS, Kind, is_global, opened_kind
from adt_core.abap.statements import Statement, each_statement, split

METHODS = frozenset({"METHODS", "CLASS-METHODS"})
ROUTINES = METHODS | {"EVENTS", "CLASS-EVENTS"}

_DATA = frozenset(
    {"DATA", "CLASS-DATA", "CONSTANTS", "TYPES", "STATICS", "FIELD-SYMBOLS", "PARAMETERS"}
)
_ESCAPE = re.compile(r"('[^']*'|`[^`]*`)|!")
_PROCEDURES = frozenset({Kind.METHOD, Kind.FORM, Kind.FUNCTION})
_BEFORE_A_TYPE = frozenset(
    {"TYPE", "LIKE", "STANDARD", "SORTED", "HASHED", "INDEX", "TABLE", "LINE", "RANGE", "OF"}
)
_AFTER_A_PARAMETER = frozenset(
    {"IMPORTING", "EXPORTING", "CHANGING", "RETURNING", "RAISING", "EXCEPTIONS", "PREFERRED"}
)


@define(eq=False)
class Member:
    """A declared name, in upper case. That of an INTERFACES statement is the interface."""

    name: str
    keyword: str
    scope: "Scope" = field(repr=False)
    typing: Sequence[str] = ()
    """The words of its type and value. A method has its result's, and an alias its target."""
    parts: list["Member"] = Factory(list)
    """The components of a structure, or the parameters of a method."""
    statements: list[Statement] = Factory(list)
    """Its own, without those of its components."""
    visibility: str = ""
    redefines: bool = False

    def part(self, name: str) -> "Member | None":
        return next((part for part in self.parts if part.name == name), None)

    def walk(self) -> list["Member"]:
        """Return it with its parts, and theirs."""
        found = [self]
        for member in found:
            found += member.parts
        return found


@define(eq=False)
class Scope:
    """A class, an interface or a procedure. Without a `kind`, it is what lies around those."""

    kind: Kind | None = None
    header: Statement | None = None
    outer: "Scope | None" = None
    name: str = ""
    superclass: str = ""
    members: dict[str, Member] = Factory(dict)
    code: list[list[str]] = Factory(list)
    """The words of the statements that declare nothing."""

    @property
    def is_type(self) -> bool:
        return self.kind in {Kind.DEFINITION, Kind.INTERFACE}

    @property
    def declared(self) -> list[Member]:
        """Each member once, although an enumeration has many names."""
        return list(dict.fromkeys(self.members.values()))

    def excerpt(self, members: Collection[Member]) -> str:
        """Return the definition with these members and components only, a member on each line."""
        lines = [f"{self.header.text}."] if self.header else []
        kept = (member for member in self.declared if member in members)
        for visibility, section in groupby(kept, lambda member: member.visibility):
            lines += [f"{visibility} SECTION."] if visibility else []
            lines += [f"  {_one_line(member, members)}" for member in section]
        return "\n".join([*lines, "ENDINTERFACE." if self.kind is Kind.INTERFACE else "ENDCLASS."])


def _one_line(member: Member, kept: Collection[Member]) -> str:
    everything = member.walk()
    shown = [each for each in everything if each in kept]
    statements = sorted((s for each in shown for s in each.statements), key=lambda s: s.start)
    chains = []
    for _, chain in groupby(statements, lambda statement: statement.keyword):
        first, *others = (statement.text for statement in chain)
        rest = "".join(f", {text.partition(' ')[2]}" for text in others)
        chains.append(f"{first.replace(' ', ': ', 1) if others else first}{rest}.")
    if len(shown) < len(everything):
        chains.append(f'" {len(everything) - len(shown)} more')
    line = " ".join(chains)
    return _ESCAPE.sub(r"\1", line) if member.keyword in ROUTINES else line


@define(eq=False)
class Program:
    """The scopes of the sources that are compiled together."""

    top: Scope = Factory(Scope)
    types: dict[str, Scope] = Factory(dict)
    procedures: list[Scope] = Factory(list)

    @property
    def main_type(self) -> Scope | None:
        """The global class or interface, or else the first."""
        found = (s for s in self.types.values() if s.header and is_global(s.header.words))
        return next(found, next(iter(self.types.values()), None))


def read_program(*sources: str) -> Program:
    """Read the parts of one object. Of a source with syntax errors, it holds what is clear."""
    program = Program()
    for source in sources:
        reader = _Reader(program, program.top, program.top)
        for statement in split(source):
            reader.read(statement)
    return program


def read_definition(source: str) -> Scope | None:
    """Read the definition of a global class or an interface, and skip its implementation."""
    program = Program()
    reader = _Reader(program, program.top, program.top)
    for statement in each_statement(source):
        scope = reader.scope
        if scope.kind not in _PROCEDURES or statement.keyword in CLOSING_KEYWORDS:
            reader.read(statement)
        has_ended = scope.is_type and reader.scope is program.top
        if has_ended and scope.header and is_global(scope.header.words):
            break
    return program.main_type


@define
class _Reader:
    program: Program
    scope: Scope
    implemented: Scope
    """The class whose methods follow."""
    visibility: str = ""
    structures: list[Member] = Factory(list)
    """Those whose END OF is still to come, the outermost first."""

    def read(self, statement: Statement) -> None:
        words, keyword = statement.words, statement.keyword
        if kind := opened_kind(statement):
            self._open(kind, statement, words)
        elif keyword in CLOSING_KEYWORDS and keyword != "END-OF-DEFINITION":
            self.scope, self.visibility, self.structures = self.program.top, "", []
        elif len(words) < 2 or words[1] == "(":
            self.scope.code.append(words)
        elif keyword in _DATA or (keyword == "INCLUDE" and self.structures):
            self._data(statement, words)
        elif keyword in ROUTINES:
            member = self._declare(statement, words[1])
            member.redefines = "REDEFINITION" in words[2:4]
            _signature(member, words)
        elif keyword in {"INTERFACES", "ALIASES"}:
            self._declare(statement, words[1]).typing = words[3:4] if keyword == "ALIASES" else ()
        else:
            self.scope.code.append(words)

    def _open(self, kind: Kind, header: Statement, words: list[str]) -> None:
        program, name = self.program, words[min(1, len(words) - 1)].removeprefix("!")
        if kind is Kind.SECTION:
            self.visibility = words[0]
        elif kind is Kind.IMPLEMENTATION:
            self.implemented = program.types.get(name, program.top)
        elif kind in {Kind.DEFINITION, Kind.INTERFACE}:
            parent = next((word for mark, word in pairwise(words) if mark == "FROM"), "")
            self.scope = program.types[name] = Scope(kind, header, program.top, name, parent)
        elif kind in _PROCEDURES:
            outer = self.implemented if kind is Kind.METHOD else program.top
            self.scope = Scope(kind, header, outer, name)
            program.procedures.append(self.scope)
            signature = Member(name, header.keyword, self.scope)
            _signature(signature, words)
            self.scope.members = {part.name: part for part in signature.parts}

    def _declare(self, statement: Statement, name: str) -> Member:
        member = Member(name.removeprefix("!"), statement.keyword, self.scope)
        member.statements, member.visibility = [statement], self.visibility
        if self.structures:
            self.structures[-1].parts.append(member)
        else:
            self.scope.members[member.name] = member
        return member

    def _data(self, statement: Statement, words: list[str]) -> None:
        outermost = self.structures[0] if self.structures else None
        match words:
            case [_, "END", "OF", *_]:
                if self.structures:
                    self.structures.pop().statements.append(statement)
            case [_, "BEGIN", "OF", "ENUM" | "MESH" as form, name, *rest]:
                self.structures.append(member := self._declare(statement, name))
                member.keyword, member.typing = form, rest
                if rest[:1] == ["STRUCTURE"] and rest[1:]:
                    self.scope.members[rest[1]] = member
            case [_, "BEGIN", "OF", name, *_]:
                self.structures.append(self._declare(statement, name))
            case ["INCLUDE", _, *rest]:
                self._declare(statement, rest[-1] if "AS" in rest else "").typing = rest
            case [_, name, *_] if outermost and outermost.keyword == "ENUM":
                self.scope.members.setdefault(name, outermost)
                outermost.statements.append(statement)
            case [_, name, *rest]:
                self._declare(statement, name).typing = _typing(rest)


def _typing(words: Iterable[str]) -> list[str]:
    """Return a type's words from its name on, without a table's keys."""
    return list(takewhile("WITH".__ne__, dropwhile(_BEFORE_A_TYPE.__contains__, words)))


def _signature(member: Member, words: Sequence[str]) -> None:
    match words[3:] if words[2:3] in (["ABSTRACT"], ["FINAL"]) else words[2:]:
        case ["FOR", "EVENT", event, "OF", owner, *_]:
            member.typing = [owner, "=>", event]
    # Where each parameter starts, and where its type does: `name TYPE` or `VALUE ( name ) TYPE`.
    marks = [
        (at - 4 if words[at - 1] == ")" else at - 1, at)
        for at in range(3, len(words))
        if words[at] in {"TYPE", "LIKE"} and words[at + 1 : at + 2] not in (["TYPE"], ["LIKE"])
    ]
    for (start, at), (end, _) in pairwise([*marks, (len(words), 0)]):
        name = words[at - 1 if start == at - 1 else at - 2].removeprefix("!")
        typing = _typing(takewhile(lambda word: word not in _AFTER_A_PARAMETER, words[at:end]))
        member.parts.append(Member(name, "DATA", member.scope, typing))
        if words[start - 1] == "RETURNING":
            member.typing = typing
