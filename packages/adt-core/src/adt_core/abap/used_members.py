"""The members of classes and interfaces that ABAP code uses, and those that these refer to.

Types are followed only as far as it takes to tell whose member a name after `->` is. So a table
stands for its line, and a data reference for its target. Where the type stays unknown, the name
counts as used in every definition that has it.
"""

from collections.abc import Iterable, Mapping, Sequence

from attrs import Factory, define, frozen

from adt_core.abap.dependencies import BUILT_IN, SQL
from adt_core.abap.outline import Kind
from adt_core.abap.scopes import METHODS, ROUTINES, Member, Program, Scope

_Shape = Scope | str | Member | None
"""A class or interface of the program, the name of a global one, a structure, or anything else."""

_FOREIGN = ""
"""The shape of what comes from a class whose definition is not at hand."""
_SELECTORS = frozenset({"->", "=>"})
_CONTINUATIONS = _SELECTORS | {"(", "["}
_INLINE = frozenset({"DATA", "FINAL", "FIELD-SYMBOL"})
_CREATORS = frozenset({"NEW", "THROW"})
_NAMING_ROUTINES = (["CALL", "METHOD"], ["SET", "HANDLER"], ["RAISE", "EVENT"])
_MAX_NESTING = 50


@frozen
class UsedMembers:
    """What code uses, as far as the definitions at hand tell."""

    members: set[Member]
    types: set[Scope]
    """Those that have a used member, even if they only inherit it."""
    wanted: dict[str, str]
    """The global types to look into next, each with the type that names it, if one does."""
    unplaced: set[str]
    """The names after `->` whose class was not found. A call ends in `( )`."""


def used_members(
    program: Program, definitions: Mapping[str, Scope], only: Scope | None = None
) -> UsedMembers:
    """Find what a program uses, or `only` one of its procedures.

    `definitions` has global classes and interfaces by name. Call again with those that are wanted.
    """
    resolver = _Resolver(program, definitions)
    for scope in [only] if only else [program.top, *program.types.values(), *program.procedures]:
        resolver.read(scope)
    resolver.follow()
    return UsedMembers(resolver.used, resolver.types, resolver.wanted, resolver.unplaced)


@define
class _Group:
    """A statement, or what stands in one pair of its brackets."""

    result: _Shape = None
    """Of the operand that the brackets belong to."""
    formals: Member | None = None
    """The method or structure whose parts are named before an equals sign."""
    expected: _Shape = None
    """What `#` stands for."""
    first: _Shape = None
    """Of the first operand that has one."""
    declares: str = ""
    """A name that takes the type of the next operand."""


@define
class _Resolver:
    program: Program
    definitions: Mapping[str, Scope]
    used: set[Member] = Factory(set)
    types: set[Scope] = Factory(set)
    wanted: dict[str, str] = Factory(dict)
    unplaced: set[str] = Factory(set)
    _unfollowed: list[Member] = Factory(list)
    _named_by: dict[str, str] = Factory(dict)
    _shapes: dict[Member, _Shape] = Factory(dict)
    _variables: dict[tuple[Scope, str], _Shape] = Factory(dict)
    """Inline declarations, and the parameters of methods."""
    _nesting: int = 0

    def read(self, scope: Scope) -> None:
        if scope.kind is Kind.METHOD and (method := self._find(scope.outer, scope.name)):
            self._variables |= {(scope, part.name): self._shape(part) for part in method.parts}
        for member in scope.declared:
            self._find(scope, member.name)
            self._use(member.walk())
            if member.keyword == "INTERFACES":
                self._implement(self._type_named(member.name, scope))
        for words in scope.code:
            first = self._walk(words, scope)
            if words[:2] == ["CREATE", "OBJECT"] and "TYPE" not in words:
                self._select(first, "CONSTRUCTOR")

    def follow(self) -> None:
        """Add the types and constants that the used members are declared with."""
        while self._unfollowed:
            member = self._unfollowed.pop()
            if member.keyword != "CONSTANTS":  # Of those, each component counts by itself.
                self._use(member.parts)
            if member.keyword != "ALIASES":
                self._shape(member)

    def _implement(self, interface: _Shape) -> None:
        """Use all methods of an interface, and of those that it includes."""
        scopes = [self._definition(interface)]
        for scope in scopes:
            for member in scope.declared if scope else ():
                if member.keyword in METHODS or member.keyword == "INTERFACES":
                    self._use([member])
                if member.keyword == "INTERFACES":
                    included = self._definition(self._type_named(member.name, member.scope))
                    scopes += [] if included in scopes else [included]

    def _use(self, members: Iterable[Member]) -> None:
        new = [member for member in members if member not in self.used]
        self.used.update(new)
        self.types.update(member.scope for member in new)
        self._unfollowed += new

    def _type_named(self, name: str, seen_from: Scope) -> _Shape:
        is_own = self.program.top in {seen_from, seen_from.outer} or not seen_from.is_type
        local = self.program.types.get(name)
        if local and (is_own or local is self.program.main_type):
            return local
        if not name or name in BUILT_IN:
            return None
        self._named_by.setdefault(name, "" if is_own else seen_from.name)
        return name

    def _definition(self, shape: _Shape) -> Scope | None:
        if not (shape and isinstance(shape, str)):
            return shape if isinstance(shape, Scope) else None
        if shape not in self.definitions:
            self.wanted[shape] = self._named_by.get(shape, "")
        return self.definitions.get(shape)

    def _find(self, owner: _Shape, name: str, *, routines: bool = True) -> Member | None:
        """Use a member, with the aliases, redefinitions and INTERFACES that lead to it."""
        way: list[Member] = []
        seen = set()
        while (scope := self._definition(owner)) and (scope, name) not in seen:
            seen.add((scope, name))
            interface, tilde, rest = name.partition("~")
            member = scope.members.get(name) or scope.members.get(interface)
            way += [member] if member else []
            if member and member.keyword == "ALIASES":
                name = "".join(member.typing)
            elif member and not (member.redefines or tilde):
                if member.keyword in ROUTINES and not routines:
                    return None
                self._use(way)
                self.types.update(passed for passed, _ in seen)
                return member
            elif tilde and not (scope.superclass and (not member or member.redefines)):
                owner, name = self._type_named(interface, scope), rest
            else:
                owner = self._type_named(scope.superclass, scope)
        if "~" in name:  # The superclass that implements the interface is not at hand.
            interface, _, rest = name.rpartition("~")
            self._find(self._type_named(interface, self.program.top), rest)
        self._use(way if routines else ())
        return None

    def _select(self, owner: _Shape, name: str) -> Member | None:
        """Use the member that stands after a selector."""
        if isinstance(owner, Member):
            return self._component(owner, name)
        if owner is not None:
            return self._find(owner, name)
        everywhere = [*self.program.types.values(), *self.definitions.values()]
        return next(filter(None, [self._find(scope, name) for scope in everywhere]), None)

    def _component(self, structure: _Shape, name: str) -> Member | None:
        structures = [structure]
        for each in structures:
            if isinstance(each, Member):
                if part := each.part(name):
                    return part
                included = [self._shape(p) for p in each.parts if p.keyword == "INCLUDE"]
                structures += [shape for shape in included if shape not in structures]
        return None

    def _shape(self, member: Member) -> _Shape:
        if member.parts and member.keyword not in ROUTINES:
            return member
        if member not in self._shapes and self._nesting < _MAX_NESTING:
            self._shapes[member] = None  # A draft can declare a type by itself.
            self._nesting += 1
            self._shapes[member] = self._walk(member.typing, member.scope)
            self._nesting -= 1
        return self._shapes.get(member)

    def _walk(self, words: Sequence[str], scope: Scope) -> _Shape:
        """Use what the words name, and return the first shape among their operands."""
        groups = [_Group()]
        shape: _Shape = None
        formals: Member | None = None
        padded = ["", "", "", *words, ""]
        for at, word in enumerate(words, 3):
            group, before, after = groups[-1], padded[at - 1], padded[at + 1]
            if word in _SELECTORS:
                continue
            if word in {"(", "["}:
                if group.declares:  # The operand may end here: `FOR row IN rows ( ... )`.
                    self._variables[scope, group.declares] = shape
                groups.append(self._opened(shape, formals))
                shape = formals = None
                continue
            if word in {")", "]"}:
                shape, formals = groups.pop().result if groups[1:] else None, None
            elif before == "(" and after == ")" and padded[at - 2] in _INLINE:
                self._inline(word, padded[at - 3], groups[-2], scope)
            elif (before, after) in {("FOR", "IN"), ("LET", "=")}:
                group.declares, shape = word, None
            else:
                shape, formals = self._operand(padded, at, shape, group, scope)
            if after not in _CONTINUATIONS and not _is_component(after):
                self._complete(shape, formals, after, groups[-1], scope)
                shape = formals = None
        return groups[0].first

    def _opened(self, shape: _Shape, callee: Member | None) -> _Group:
        if callee:
            return _Group(shape, callee, self._shape(callee.parts[0]) if callee.parts else None)
        return _Group(shape, shape if isinstance(shape, Member) else None, shape)

    def _inline(self, name: str, before: str, group: _Group, scope: Scope) -> None:
        self._variables[scope, name] = group.expected if before == "=" else group.first
        group.declares = "" if before else name

    def _complete(
        self, shape: _Shape, callee: Member | None, after: str, group: _Group, scope: Scope
    ) -> None:
        group.formals = callee or group.formals  # CALL METHOD has no brackets.
        if after in {"=", "?"}:
            group.expected = shape
        if shape is not None:
            group.first = shape if group.first is None else group.first
            if group.declares:
                self._variables[scope, group.declares], group.declares = shape, ""

    def _operand(
        self, words: Sequence[str], at: int, left: _Shape, group: _Group, scope: Scope
    ) -> tuple[_Shape, Member | None]:
        """Return the shape of one word of an operand, and the method that it calls."""
        before, after = words[at - 1], words[at + 1]
        name, *components = words[at].removeprefix("!").split("-")
        member, shape = None, left
        if before in _SELECTORS and name != "*":
            member = self._select(left, name)
            if left is None and not member:
                self.unplaced.add(f"{name}( )" if after == "(" else name)
            shape = _FOREIGN if isinstance(left, Scope | str) else None
        elif after == "=>":
            shape = self._type_named(name, scope)
        elif name == "#":
            shape = group.expected
        elif after == "=" and (formal := self._component(group.formals, name)):
            member = formal
        elif name and name != "*":
            shape, member = self._unqualified(name, words, at, scope)
        shape = self._descend(self._shape(member) if member else shape, components)
        is_typed = before == "TYPE" and words[3] in {"CREATE", "RAISE"} and after != "=>"
        if (before in _CREATORS and after == "(") or (is_typed and isinstance(shape, Scope | str)):
            return shape, self._select(shape, "CONSTRUCTOR")
        return shape, member if member and member.keyword in ROUTINES else None

    def _descend(self, shape: _Shape, components: Iterable[str]) -> _Shape:
        """Follow `-a-b`. A structure of constants at the end of that is used as a whole."""
        for name in components:
            if part := self._component(shape, name):
                self._use([part])
                shape = self._shape(part)
            elif shape != _FOREIGN:
                shape = None
        if isinstance(shape, Member) and shape.keyword == "CONSTANTS":
            self._use(shape.walk())
        return shape

    def _unqualified(
        self, name: str, words: Sequence[str], at: int, scope: Scope
    ) -> tuple[_Shape, Member | None]:
        is_column = "~" in name and words[3] in SQL and name.partition("~")[0] in words
        if is_column or not (name[0].isalpha() or name[0] in "_/<"):
            return None, None
        routines = words[at + 1] == "(" or list(words[3:5]) in _NAMING_ROUTINES
        around: Scope | None = scope
        while around:
            if (around, name) in self._variables:
                return self._variables[around, name], None
            if around.is_type and name == "ME":
                return around, None
            if around.is_type and name == "SUPER":
                return self._type_named(around.superclass, around), None
            is_near = around.is_type or name in around.members
            member = self._find(around, name, routines=routines) if is_near else None
            if member and member.keyword != "INTERFACES":
                return None, member
            around = around.outer
        return self._type_named(name, scope) if _names_a_class(words, at) else None, None


def _is_component(word: str) -> bool:
    return word.startswith("-") and len(word) > 1


def _names_a_class(words: Sequence[str], at: int) -> bool:
    """Tell from its place whether a name that nothing declares is of a class or an interface."""
    keyword, before = words[3], words[at - 1]
    return (
        (words[at - 2], before) == ("REF", "TO")
        or (before in {*_CREATORS, "CAST"} and words[at + 1] == "(")
        or (before == "TYPE" and keyword in {"RAISE", "WHEN"})
        or (before == "TYPE" and list(words[3:5]) == ["CREATE", "OBJECT"])
        or (keyword == "CATCH" and before in {"CATCH", "UNWIND"} and words[at] != "BEFORE")
    )
