"""The blocks of an ABAP source, its methods and their declarations."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache, partial
from itertools import pairwise

from attrs import Factory, define, frozen

from adt_core._util.wording import listing
from adt_core.abap.statements import Statement, split, without_comments
from adt_core.errors import InvalidInput


class NoSuchUnit(InvalidInput):
    """The source has no method, or other unit, of that name."""


class Kind(StrEnum):
    """What a block is."""

    DEFINITION = "definition"
    SECTION = "section"
    IMPLEMENTATION = "implementation"
    INTERFACE = "interface"
    METHOD = "method"
    FORM = "form"
    FUNCTION = "function"
    MODULE = "module"
    MACRO = "macro"
    EVENT = "event"


@frozen
class Block:
    """A part of a source. `owner` is the class or interface that it stands in, if any.

    `source[start:end]` is the block, and `source[body_start:body_end]` lies between its opening
    and its closing statement. A block that lacks its END statement is not `closed`. Like a
    section or an event block, it then ends with the last statement before the next block.
    """

    kind: Kind
    name: str
    start_line: int
    end_line: int
    owner: str
    children: tuple["Block", ...]
    start: int
    end: int
    body_start: int
    body_end: int
    closed: bool

    @property
    def lines(self) -> range:
        """Its lines, counted from 0."""
        return range(self.start_line - 1, self.end_line)


@frozen
class MethodDeclaration:
    """A METHODS or CLASS-METHODS statement. `visibility` is public, protected or private."""

    owner: str
    name: str
    visibility: str
    static: bool
    abstract: bool
    start_line: int
    end_line: int
    signature: str


_Members = tuple[Block, list[tuple[str, Statement]]]

_CLOSERS = {
    Kind.DEFINITION: "ENDCLASS",
    Kind.IMPLEMENTATION: "ENDCLASS",
    Kind.INTERFACE: "ENDINTERFACE",
    Kind.METHOD: "ENDMETHOD",
    Kind.FORM: "ENDFORM",
    Kind.FUNCTION: "ENDFUNCTION",
    Kind.MODULE: "ENDMODULE",
    Kind.MACRO: "END-OF-DEFINITION",
}
CLOSING_KEYWORDS = frozenset(_CLOSERS.values())
_PARENTS = {Kind.SECTION: Kind.DEFINITION, Kind.METHOD: Kind.IMPLEMENTATION}
_CLASSES = frozenset({Kind.DEFINITION, Kind.IMPLEMENTATION, Kind.INTERFACE})
_EVENTS = frozenset(
    {
        "LOAD-OF-PROGRAM",
        "INITIALIZATION",
        "START-OF-SELECTION",
        "END-OF-SELECTION",
        "TOP-OF-PAGE",
        "END-OF-PAGE",
    }
)
_AT_EVENT = re.compile(r"SELECTION-SCREEN|LINE-SELECTION|USER-COMMAND|PF\d\d?")
_OPENING_KEYWORDS = _EVENTS | {
    *("CLASS", "INTERFACE", "METHOD", "FORM", "FUNCTION", "MODULE", "DEFINE"),
    *("PUBLIC", "PROTECTED", "PRIVATE", "AT", "GET"),
}


def opened_kind(statement: Statement) -> Kind | None:
    """Return the kind of block that the statement opens, if it opens one."""
    if statement.in_macro or statement.keyword not in _OPENING_KEYWORDS:
        return None
    kind = None
    match statement.words:
        case ["CLASS", _, "DEFINITION", "DEFERRED" | "LOAD" | "LOCAL", *_] | [
            "INTERFACE",
            _,
            "DEFERRED" | "LOAD",
            *_,
        ]:
            pass
        case ["CLASS", _, "DEFINITION" | "IMPLEMENTATION" as word, *_]:
            kind = Kind[word]
        case ["METHOD" | "INTERFACE" | "FORM" | "FUNCTION" | "MODULE" as word, _, *_]:
            kind = Kind[word]
        case ["PUBLIC" | "PROTECTED" | "PRIVATE", "SECTION"]:
            kind = Kind.SECTION
        case ["DEFINE", _]:
            kind = Kind.MACRO
        case ["AT", event, *_] if _AT_EVENT.fullmatch(event):
            kind = Kind.EVENT
        case ["GET", node] | ["GET", node, "LATE" | "FIELDS", *_] if node != "TIME":
            kind = Kind.EVENT
        case [word, *_] if word in _EVENTS:
            kind = Kind.EVENT
    return kind


@define
class _OpenBlock:
    kind: Kind
    header: Statement
    name: str
    owner: str
    children: list[Block] = Factory(list)

    def finish(self, last: Statement) -> Block:
        """End the block with the statement `last`, whether or not that is its END statement."""
        closer = _CLOSERS.get(self.kind)
        body_end = last.end
        if closer and last is not self.header and last.terminator == ".":
            # The statement before the END may lack its period, as it does in many a draft.
            tokens = last.tokens
            if tokens and tokens[-1].text.upper() == closer and not last.in_macro:
                body_end = max(tokens[-1].start, last.start)
        return Block(
            self.kind,
            self.name,
            self.header.first_line,
            last.last_line,
            self.owner,
            tuple(self.children),
            self.header.start,
            last.end,
            self.header.end,
            body_end,
            closed=closer is None or body_end < last.end,
        )


def _name(kind: Kind, header: Statement) -> str:
    if kind is Kind.SECTION:
        return header.keyword.lower()
    if kind is Kind.EVENT:
        return header.text
    parts = header.text.split(" ", 2)
    return parts[min(1, len(parts) - 1)].removeprefix("!")


def _blocks(statements: Sequence[Statement]) -> list[Block]:
    """Build the tree. It is at most three deep: a class, a method or section, and a macro."""
    top: list[Block] = []
    stack: list[_OpenBlock] = []

    def close(depth: int, last: Statement) -> None:
        while len(stack) > depth:
            block = stack.pop().finish(last)
            (stack[-1].children if stack else top).append(block)

    for index, statement in enumerate(statements):
        keyword = statement.keyword
        if keyword in CLOSING_KEYWORDS and not statement.in_macro:
            closers = [_CLOSERS.get(block.kind) for block in stack]
            if keyword in closers:
                depth = closers.index(keyword)
                close(depth + 1, statements[index - 1])
                close(depth, statement)
        elif keyword in _OPENING_KEYWORDS and (kind := opened_kind(statement)):
            outer = stack[0].kind if stack else None
            nested = outer is not None and outer is _PARENTS.get(kind)
            stray_event = kind is Kind.EVENT and outer not in {None, Kind.EVENT}
            if stray_event or (kind is Kind.SECTION and not nested):
                continue
            if kind is not Kind.MACRO:
                close(int(nested), statements[index - 1])
            owner = stack[0].name if stack and outer in _CLASSES else ""
            stack.append(_OpenBlock(kind, statement, _name(kind, statement), owner))
    if statements:
        close(0, statements[-1])
    return top


def outline(source: str) -> list[Block]:
    """Return the top-level blocks in the order of the source."""
    return _blocks(split(source))


def _methods_in(block: Block) -> list[Block]:
    return [part for part in (block, *block.children) if part.kind is Kind.METHOD]


def methods(source: str) -> list[Block]:
    """Return the method implementations of all classes in the source."""
    return [method for block in outline(source) for method in _methods_in(block)]


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield each block, followed by those within it."""
    for block in blocks:
        yield block
        yield from walk(block.children)


def _members(
    statements: Sequence[Statement], blocks: Sequence[Block], *keywords: str
) -> Iterator[_Members]:
    """Yield each definition and interface with its statements of `keywords`, by visibility."""
    wanted = [s for s in reversed(statements) if s.keyword in keywords and not s.in_macro]
    for block in blocks:
        if block.kind not in {Kind.DEFINITION, Kind.INTERFACE}:
            continue
        members = []
        sections = [child for child in block.children if child.kind is Kind.SECTION]
        for part in sections or [block]:
            while wanted and wanted[-1].start < part.end:
                if (statement := wanted.pop()).start >= part.start:
                    members.append((part.name if sections else "public", statement))
        yield block, members


def declarations(source: str) -> list[MethodDeclaration]:
    """Return the methods that the classes and interfaces of the source declare."""
    statements = split(source)
    return [
        MethodDeclaration(
            owner=block.name,
            name=statement.tokens[1].text.removeprefix("!"),
            visibility=visibility,
            static=statement.keyword == "CLASS-METHODS",
            abstract=words[2:3] == ["ABSTRACT"],
            start_line=statement.first_line,
            end_line=statement.last_line,
            signature=statement.text,
        )
        for block, members in _members(statements, _blocks(statements), "METHODS", "CLASS-METHODS")
        for visibility, statement in members
        if len(words := statement.words) > 1
    ]


def find_method(source: str, name: str, *, local_class: str | None = None) -> Block:
    """Return the one implementation that `name` stands for, in any letter case.

    The name may start with `class=>` or `class->`. It is tried as it is, then as an alias, then
    as the method of any interface.
    """
    return method_finder(source)(name, local_class)


@lru_cache(maxsize=4)  # Each edit of a set looks for its method in the same few texts.
def method_finder(source: str) -> Callable[[str, str | None], Block]:
    """Return `find_method` for one source, which is parsed only once."""
    statements = split(source)
    blocks = _blocks(statements)
    return partial(_find_method, blocks, list(_members(statements, blocks, "ALIASES")))


def _find_method(
    blocks: Sequence[Block], aliases: Sequence[_Members], name: str, local_class: str | None
) -> Block:
    owner, wanted = split_name(name, local_class)
    synonyms = _synonyms(aliases, wanted)
    exact, aliased, inherited = [], [], []
    in_scope = []
    for block in blocks:
        key = block.name.upper()
        if owner and (key != owner.upper() or block.kind is not Kind.IMPLEMENTATION):
            continue
        others = synonyms.get(key, set())
        for method in _methods_in(block):
            in_scope.append(method)
            implemented = method.name.upper()
            if implemented == wanted:
                exact.append(method)
            elif implemented in others:
                aliased.append(method)
            elif implemented.partition("~")[2] == wanted:
                inherited.append(method)

    matches = exact or aliased or inherited
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InvalidInput(
            f"The method name {name} is ambiguous: {_method_listing(matches, qualified=True)}.",
            hint="Give the name in full, as it is listed here.",
        )
    existing = in_scope or [method for block in blocks for method in _methods_in(block)]
    several = not in_scope or sum(block.kind is Kind.IMPLEMENTATION for block in blocks) > 1
    raise NoSuchUnit(
        f"There is no implementation of method {name}"
        + (f" in class {owner}." if owner else " in this source."),
        hint=f"It implements: {_method_listing(existing, qualified=several)}."
        if existing
        else "It implements no methods.",
    )


def split_name(name: str, local_class: str | None) -> tuple[str, str]:
    """Return the class, which may be empty, and the method's name in upper case."""
    qualifier, _, method = (part.strip() for part in name.replace("->", "=>").rpartition("=>"))
    owner = (local_class or "").strip()
    if not method:
        raise InvalidInput("The name of the method is empty.")
    if qualifier.upper() in {"", "ME"}:
        return owner, method.upper()
    if owner and owner.upper() != qualifier.upper():
        raise InvalidInput(f"{name} names class {qualifier}, but the local class is {owner}.")
    return qualifier, method.upper()


def _synonyms(aliases: Sequence[_Members], name: str) -> dict[str, set[str]]:
    """Return the other names that ALIASES gives `name` in each class. Either may be implemented."""
    synonyms: dict[str, set[str]] = {}
    for block, members in aliases:
        names = synonyms.setdefault(block.name.upper(), set())
        for _, statement in members:
            match statement.words:
                case [_, alias, "FOR", target] if name in {alias, target}:
                    names.update((alias, target))
    return synonyms


def _method_listing(found: Sequence[Block], *, qualified: bool) -> str:
    names = [
        f"{method.owner:.61}=>{method.name:.61}" if qualified and method.owner else method.name
        for method in found
    ]
    return listing(names)


def public_section(source: str) -> str:
    """Return the header and public section of a class, or a whole interface, without comments.

    Of several, the global one is taken, or else the first.
    """
    statements = split(source)
    headers = {s.start: s for s in statements if s.keyword in {"CLASS", "INTERFACE"}}
    candidates = [b for b in _blocks(statements) if b.kind in {Kind.DEFINITION, Kind.INTERFACE}]
    if not candidates:
        raise NoSuchUnit("The source defines no class or interface, so it has no public section.")
    block = next((b for b in candidates if is_global(headers[b.start].words)), candidates[0])
    if block.kind is Kind.INTERFACE:
        code = source[block.start : block.end]
    else:
        public = (c for c in block.children if c.kind is Kind.SECTION and c.name == "public")
        end = next((section.end for section in public), block.body_start)
        code = f"{source[block.start : end]}\nENDCLASS."
    return "\n".join(filter(None, (line.rstrip() for line in without_comments(code).split("\n"))))


def is_global(header: Sequence[str]) -> bool:
    """Tell from the words of its opening statement whether a class or interface is global."""
    return any(word == "PUBLIC" and before != "CREATE" for before, word in pairwise(header))
