"""The handlers that a behaviour pool has, and adding those that it lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise

from attrs import Factory, define, frozen

from adt_core.abap.outline import Block, Kind, declarations, outline
from adt_core.abap.rap.behavior import Behavior
from adt_core.abap.rap.handlers import SAVER, Handler, Purpose, plain
from adt_core.abap.statements import split
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

HOME = "implementations"
"""The include that gets new classes."""

_HANDLER_BASE = "CL_ABAP_BEHAVIOR_HANDLER"
_SAVER_BASE = "CL_ABAP_BEHAVIOR_SAVER"
_MAX_NAME = 30
_ROLE = re.compile(
    r"METHODS \S+ (?:FINAL )?FOR (MODIFY|BEHAVIOR|READ|LOCK|NUMBERING|PRECHECK|VALIDATE ON SAVE"
    r"|DETERMINE ON (?:SAVE|MODIFY)|(?:INSTANCE |GLOBAL )?(?:FEATURES|AUTHORIZATION)"
    r"|DETERMINATION|VALIDATION) (.*)"
)
_SUBJECT = re.compile(
    r"(?:^| )FOR (?:(CREATE|UPDATE|DELETE|READ|LOCK|ACTION|FUNCTION) )?"
    r"(?:[\w/]+\\\\)?([\w/]+)([~\\][\w/]+)?"
)
_SHORT_ROLES = {
    "BEHAVIOR": "MODIFY",
    "FEATURES": "INSTANCE FEATURES",
    "AUTHORIZATION": "INSTANCE AUTHORIZATION",
}
_COMPONENTS = frozenset(
    {"METHODS", "DATA", "CONSTANTS", "TYPES", "EVENTS", "ALIASES"}
    | {"CLASS-METHODS", "CLASS-DATA", "CLASS-EVENTS"}
)


@frozen
class DeclaredMethod:
    """A method of a pool, with one thing that it is for. A method can have several."""

    purpose: Purpose
    local_class: str
    method: str
    implemented: bool


@frozen(kw_only=True)
class Addition:
    """A method that is added to a pool."""

    local_class: str
    method: str
    declaration: str
    """Empty if it was declared, and only its implementation is missing."""


@frozen(kw_only=True)
class PoolCompletion:
    """The includes that change, with their new texts, and what was added to them."""

    texts: Mapping[str, str]
    additions: tuple[Addition, ...]
    new_classes: tuple[str, ...]


@define
class _Class:
    name: str
    base: str
    names: set[str] = Factory(set)
    definition: tuple[str, Block] | None = None
    implementation: tuple[str, Block] | None = None
    can_grow: bool = True
    serves: set[str] = Factory(set)
    declarations: list[str] = Factory(list)
    bodies: list[str] = Factory(list)

    @property
    def is_saver(self) -> bool:
        return self.base.startswith(_SAVER_BASE)

    def implements(self, method: str) -> bool:
        blocks = self.implementation[1].children if self.implementation else ()
        return any(block.name.upper() == method.upper() for block in blocks)


def behavior_of(main: str) -> str:
    """Return the name after FOR BEHAVIOR OF in the main source of a class, or nothing."""
    for statement in split(to_lf(main)):
        words = statement.words if statement.keyword == "CLASS" else []
        for at in range(len(words) - 3):
            if words[at : at + 3] == ["FOR", "BEHAVIOR", "OF"]:
                return words[at + 3]
    return ""


def declared(behavior: Behavior, includes: Mapping[str, str]) -> list[DeclaredMethod]:
    """Return the handler and saver methods in the includes of a pool."""
    return _Pool(behavior, includes).declared


def complete(
    behavior: Behavior, wanted: Sequence[Handler], includes: Mapping[str, str]
) -> PoolCompletion:
    """Add the methods of `wanted` that the pool lacks, with empty bodies. Text is only inserted."""
    pool = _Pool(behavior, includes)
    additions = tuple(filter(None, map(pool.provide, wanted)))
    new = tuple(each.name for each in pool.classes.values() if not each.definition)
    return PoolCompletion(texts=pool.changed_texts(), additions=additions, new_classes=new)


def _purposes(behavior: Behavior, signature: str) -> Iterator[Purpose]:
    found = _ROLE.fullmatch(signature.upper())
    if not found:
        return
    role, rest = _SHORT_ROLES.get(found[1], found[1]), found[2]
    is_old = role in {"DETERMINATION", "VALIDATION"}  # FOR VALIDATION entity~name IMPORTING ...
    for operation, name, member in _SUBJECT.findall(f"FOR {rest.split()[0]}" if is_old else rest):
        entity = behavior.entity(name)
        if role == "VALIDATION":
            role = "VALIDATE ON SAVE"
        elif role == "DETERMINATION":
            members = entity.members if entity else ()
            late = any(f"~{m.name.upper()}" == member and "ON SAVE" in m.rest for m in members)
            role = f"DETERMINE ON {'SAVE' if late else 'MODIFY'}"
        yield Purpose(role, operation, entity.alias.upper() if entity else name, member)


def _free_name(wish: str, taken: set[str]) -> str:
    endings = (f"_{number}" if number > 1 else "" for number in count(1))
    names = (wish[: _MAX_NAME - len(ending)] + ending for ending in endings)
    name = next(name for name in names if name.upper() not in taken)
    taken.add(name.upper())
    return name


class _Pool:
    """The local classes of a pool, and what is to be inserted into them."""

    def __init__(self, behavior: Behavior, includes: Mapping[str, str]) -> None:
        self._behavior = behavior
        self._texts = {part: to_lf(text) for part, text in includes.items()}
        self.classes: dict[str, _Class] = {}
        self._taken: set[str] = set()
        self._undefined: dict[str, tuple[str, Block]] = {}
        """Implementations that have no definition yet."""
        self._read_classes()
        self.declared = list(self._read_methods())
        self._had_saver = any(each.is_saver for each in self.classes.values())

    def _read_classes(self) -> None:
        blocks = [(part, block) for part, text in self._texts.items() for block in outline(text)]
        for part, block in blocks:
            self._taken.add(block.name.upper())
            if not block.closed:
                raise InvalidInput(
                    f"{block.name} in line {block.start_line} of the {part} include is not closed,"
                    " so it is not clear where methods belong.",
                    hint="Repair that first.",
                )
            if block.kind is Kind.DEFINITION:
                header, *body = split(self._texts[part][block.start : block.end])
                words = header.words
                self.classes[block.name.upper()] = _Class(
                    block.name,
                    next((after for word, after in pairwise(words) if word == "FROM"), ""),
                    {
                        name
                        for each in body
                        if each.keyword in _COMPONENTS
                        for name in _named(each.words)
                    },
                    definition=(part, block),
                    can_grow=not {"ABSTRACT", "TESTING"} & set(words[3:]),
                )
        for each in self.classes.values():  # A superclass is defined before its subclasses.
            if parent := self.classes.get(each.base):
                each.base = parent.base
                each.names |= parent.names
        for part, block in blocks:
            if block.kind is Kind.IMPLEMENTATION and block.name.upper() in self.classes:
                self.classes[block.name.upper()].implementation = (part, block)
            elif block.kind is Kind.IMPLEMENTATION:
                self._undefined[block.name.upper()] = (part, block)

    def _read_methods(self) -> Iterator[DeclaredMethod]:
        for method in (each for text in self._texts.values() for each in declarations(text)):
            if not (owner := self.classes.get(method.owner.upper())):
                continue
            purposes = list(_purposes(self._behavior, method.signature))
            if owner.is_saver and method.signature.upper().endswith(" REDEFINITION"):
                purposes = [Purpose(SAVER, method.name.upper())]
            for purpose in purposes:
                owner.serves.add(purpose.entity)
                yield DeclaredMethod(
                    purpose, owner.name, method.name, owner.implements(method.name)
                )

    def provide(self, handler: Handler) -> Addition | None:
        """Plan what it takes for the pool to have this method."""
        purpose = handler.purpose
        same = {purpose}
        if purpose.role.endswith(("FEATURES", "AUTHORIZATION")):
            same.add(purpose._replace(member=""))  # One for the entity covers its groups.
        if found := next((each for each in self.declared if each.purpose in same), None):
            owner = self.classes[found.local_class.upper()]
            if found.implemented or found.method in owner.bodies:
                return None
            owner.bodies.append(found.method)
            return Addition(local_class=owner.name, method=found.method, declaration="")
        if handler.optional and self._had_saver:
            return None
        owner = self._class_for(handler)
        name = handler.method if handler.is_saver else _free_name(handler.method, owner.names)
        if owner.implements(name):
            owner.names.add(name.upper())
        else:
            owner.bodies.append(name)
        lines = handler.declaration(name)
        owner.declarations.append("".join(f"    {line}\n" for line in lines))
        statement = " ".join(line.strip() for line in lines)
        return Addition(local_class=owner.name, method=name, declaration=statement)

    def _class_for(self, handler: Handler) -> _Class:
        """The class that serves the entity already, or else the one of the usual name."""
        subject = handler.alias or self._behavior.entities[0].name
        wish = f"{'lsc' if handler.is_saver else 'lhc'}_{plain(subject).lower()}"
        base, entity = _SAVER_BASE if handler.is_saver else _HANDLER_BASE, handler.purpose.entity
        fit = [x for x in self.classes.values() if x.can_grow and x.base.startswith(base)]
        serving = (x for x in fit if handler.is_saver or entity in x.serves)
        named = (x for x in fit if x.name.lower() == wish[:_MAX_NAME] and not x.serves)
        owner = next(serving, None) or next(named, None)
        if not owner:
            begun = self._undefined.pop(wish[:_MAX_NAME].upper(), None)
            name = begun[1].name if begun else _free_name(wish, self._taken)
            owner = _Class(name, base, implementation=begun)
            self.classes[owner.name.upper()] = owner
        owner.serves.add(entity)
        return owner

    def changed_texts(self) -> dict[str, str]:
        inserts: dict[str, list[tuple[int, str]]] = defaultdict(list)
        appended = []
        for each in self.classes.values():
            section = "protected" if each.is_saver else "private"
            heading, methods = f"  {section.upper()} SECTION.\n", "\n".join(each.declarations)
            bodies = "".join(f"  METHOD {name}.\n  ENDMETHOD.\n\n" for name in each.bodies)
            if not each.definition:
                header = f"CLASS {each.name} DEFINITION INHERITING FROM {each.base.lower()}."
                definition = f"{header}\n{heading}{methods}ENDCLASS."
                if each.implementation:
                    part, block = each.implementation
                    inserts[part].append((block.start, f"{definition}\n\n"))
                else:
                    appended.append(definition)
            elif methods:
                part, block = each.definition
                sections = {x.name: x for x in block.children if x.kind is Kind.SECTION}
                follower = sections.get("private") if each.is_saver else None
                at = follower.start if follower else block.body_end
                inserts[part].append((at, ("" if section in sections else heading) + methods))
            if bodies and each.implementation:
                inserts[each.implementation[0]].append((each.implementation[1].body_end, bodies))
            elif bodies:
                appended.append(f"CLASS {each.name} IMPLEMENTATION.\n\n{bodies}ENDCLASS.")
        texts = {part: _inserted(self._texts[part], pieces) for part, pieces in inserts.items()}
        if appended:
            old = texts.get(HOME, self._texts.get(HOME, "")).rstrip("\n")
            texts[HOME] = "\n\n".join(filter(None, [old, *appended]))
        return texts


def _named(words: Sequence[str]) -> Sequence[str]:
    """The name that a declaration introduces."""
    return words[3:4] if words[1:3] == ["BEGIN", "OF"] else [w.lstrip("!") for w in words[1:2]]


def _inserted(text: str, pieces: Sequence[tuple[int, str]]) -> str:
    """Put whole lines before the statements at the given offsets."""
    for at, lines in sorted(pieces, reverse=True):
        start = text.rfind("\n", 0, at) + 1
        if text[start:at].strip():
            text = f"{text[:at]}\n{lines}{text[at:]}"
        else:
            text = text[:start] + lines + text[start:]
    return text
