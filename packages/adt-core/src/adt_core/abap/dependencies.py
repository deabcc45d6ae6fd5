"""The global objects that a source names.

Only the text is read. A name counts where the grammar allows nothing but a class, an interface or
a function module, or after REF TO, NEW and CAST if the source declares no type of that name.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import pairwise, takewhile

from attrs import frozen

from adt_core.abap import cds
from adt_core.abap.cds_tokens import key_at, tokenize, without_annotations
from adt_core.abap.outline import is_global
from adt_core.abap.statements import split


class Relation(StrEnum):
    """How an object is used, the closest tie first."""

    EXTENDS = "EXTENDS"
    IMPLEMENTS = "IMPLEMENTS"
    IMPLEMENTED_BY = "IMPLEMENTED_BY"
    INCLUDES = "INCLUDES"
    SELECTS = "SELECTS"
    COMPOSES = "COMPOSES"
    ASSOCIATES = "ASSOCIATES"
    CALLS = "CALLS"
    USES = "USES"


@frozen
class Dependency:
    """A name in upper case, and the object types that it can stand for, the likeliest first."""

    name: str
    types: tuple[str, ...]
    relation: Relation = Relation.USES


_CLASS, _INTERFACE, _EITHER = ("CLAS",), ("INTF",), ("CLAS", "INTF")
_FUNCTION, _INCLUDE, _BEHAVIOR = ("FUNC",), ("INCL",), ("BDEF",)
_ENTITY, _TABLE, _DATA = ("DDLS",), ("TABL",), ("DDLS", "TABL")
_RANK = {relation: rank for rank, relation in enumerate(Relation)}
_NAME = re.compile(r"/\w{1,20}/\w{1,40}|[A-Z_]\w{0,59}", re.ASCII)
_INTERFACE_NAME = re.compile(r"(?:^|[/_])[YZ]?IF_")
BUILT_IN = frozenset(
    {
        *("DATA", "OBJECT", "ANY", "STRING", "XSTRING", "INT8", "DECFLOAT16", "DECFLOAT34"),
        *("UTCLONG", "ABAP_BOOL", "ME", "SUPER", *"CDFINPTX"),
    }
)
SQL = frozenset({"SELECT", "WITH", "OPEN", "UPDATE", "INSERT", "MODIFY", "DELETE"})
_DECLARATIONS = frozenset(
    {"METHODS", "CLASS-METHODS", "DATA", "CLASS-DATA", "STATICS", "TYPES", "FIELD-SYMBOLS"}
)
_SIGNATURES = frozenset({"METHODS", "CLASS-METHODS", "FORM", "FUNCTION"})
_MARKERS = frozenset({"=>", "TO", "NEW", "CAST", "THROW", "OF", "TYPE"})


def dependencies(*sources: str) -> list[Dependency]:
    """Return what ABAP sources use, the closest ties first, and else in order of appearance.

    The sources are the parts of one object: what any of them declares is local to all.
    """
    local = set(BUILT_IN)
    found: list[Dependency] = []
    for source in sources:
        is_own = True
        for statement in split(source):
            if not (words := statement.words):
                continue
            keyword = statement.keyword
            if keyword in {"CLASS", "INTERFACE"}:
                is_own = is_global(words)
            local.update(_declared(keyword, words))
            for each in _in_statement(keyword, words):
                # What a local class extends or implements, the object merely uses.
                inherited = each.relation in {Relation.EXTENDS, Relation.IMPLEMENTS}
                found.append(
                    Dependency(each.name, each.types) if inherited and not is_own else each
                )
            found += _in_expressions(keyword, words)
            found += _qualifiers(keyword, words)
    return _merged(d for d in found if d.name not in local or not set(d.types) & set(_EITHER))


def cds_dependencies(source: str) -> list[Dependency]:
    """Return what a data definition selects from, links to and is implemented by."""
    definition = cds.parse(source)
    kinds = {"extends": (_DATA, Relation.EXTENDS), "include": (_TABLE, Relation.INCLUDES)}
    found = [
        Dependency(each.name.upper(), *kinds.get(each.relation, (_DATA, Relation.SELECTS)))
        for each in definition.sources
    ]
    for links, relation in (
        (definition.compositions, Relation.COMPOSES),
        (definition.associations, Relation.ASSOCIATES),
    ):
        found += [Dependency(link.target.upper(), _DATA, relation) for link in links]
    found += [Dependency(c.upper(), _CLASS, Relation.IMPLEMENTED_BY) for c in definition.classes]
    return _merged(found)


def behavior_dependencies(source: str) -> list[Dependency]:
    """Return the entities, tables and classes that a behaviour definition names."""
    tokens = without_annotations(tokenize(source))
    found = []
    for index, token in enumerate(tokens):
        name = token.key
        match key_at(tokens, index - 2), key_at(tokens, index - 1):
            case "IN", "CLASS":
                found.append(Dependency(name, _CLASS, Relation.IMPLEMENTED_BY))
            case "USING", "INTERFACE":
                found.append(Dependency(name, _BEHAVIOR, Relation.EXTENDS))
            case "BEHAVIOR", "FOR" if key_at(tokens, index - 3) != "EXTEND":  # That takes an alias.
                found.append(Dependency(name, _ENTITY, Relation.EXTENDS))
            case ("PERSISTENT" | "DRAFT", "TABLE") | ("MAPPING", "FOR"):
                found.append(Dependency(name, _TABLE))
            case _, "PARAMETER" | "QUERY" | "]" if name != "ENTITY":
                found.append(Dependency(name, _DATA))
            case _, "ENTITY":
                found.append(Dependency(name, _ENTITY))
    return _merged(found)


def class_or_interface(name: str, relation: Relation) -> Dependency:
    """Return the dependency on a name that can be either, with the likelier type first."""
    return Dependency(name, _EITHER[::-1] if _INTERFACE_NAME.search(name) else _EITHER, relation)


def _merged(found: Iterable[Dependency]) -> list[Dependency]:
    """Keep one entry for each object, with its closest relation and its most certain type."""
    merged: dict[tuple[str, str], Dependency] = {}
    for each in found:
        if not _NAME.fullmatch(each.name):
            continue
        family = next((f for f in (_EITHER, _DATA) if each.types[0] in f), each.types)
        known = merged.setdefault((each.name, family[0]), each)
        types = min(known.types, each.types, key=len)
        relation = min(known.relation, each.relation, key=_RANK.__getitem__)
        merged[each.name, family[0]] = (
            class_or_interface(each.name, relation)
            if types == _EITHER
            else Dependency(each.name, types, relation)
        )
    return sorted(merged.values(), key=lambda each: _RANK[each.relation])


def _declared(keyword: str, words: Sequence[str]) -> list[str]:
    """Return the class, interface or type that the statement brings into being."""
    if keyword in {"CLASS", "INTERFACE"}:
        announced = "LOAD" in words[2:4] or words[-2:] == ["DEFERRED", "PUBLIC"]
        return [] if announced else list(words[1:2])
    match words:
        case ["TYPES", "BEGIN", "OF", "ENUM" | "MESH", name, *_] | ["TYPES", "END", "OF", name]:
            return [name]
        case ["TYPES", name, *_] | ["ALIASES", name, *_]:
            return [name]
    return []


def _in_statement(keyword: str, words: Sequence[str]) -> Iterator[Dependency]:
    """Yield the names whose place in one kind of statement tells what they are."""
    match words if keyword else ():
        case ["INTERFACES", name, *_]:
            yield Dependency(name, _INTERFACE, Relation.IMPLEMENTS)
        case ["INTERFACE", name, *_]:
            yield Dependency(name, _INTERFACE)
        case ["CLASS", name, *additions]:
            yield Dependency(name, _CLASS)
            for parent in _after(additions, "FROM")[:1]:
                yield Dependency(parent, _CLASS, Relation.EXTENDS)
            friends = takewhile(lambda word: word != "FOR", _after(additions, "FRIENDS"))
            yield from (Dependency(friend, _EITHER) for friend in friends)
        case ["CALL", "FUNCTION", literal, *_] if literal[0] in "'`":
            yield Dependency(literal[1:-1].rstrip(), _FUNCTION, Relation.CALLS)
        case ["CREATE", "OBJECT", *rest]:
            target = list(takewhile(lambda word: word != "EXPORTING", rest))
            yield from (Dependency(name, _CLASS) for name in _after(target[1:], "TYPE")[:1])
        case ["INCLUDE", name] | ["INCLUDE", name, "IF", "FOUND"]:
            yield Dependency(name, _INCLUDE, Relation.INCLUDES)
        case ["CATCH", "BEFORE", "UNWIND", *names] | ["CATCH", *names] if "=" not in names:
            caught = takewhile(lambda word: word != "INTO", names)
            yield from (Dependency(name, _CLASS) for name in caught)
        case _ if keyword in _SIGNATURES:
            raised = (word for word in _after(words, "RAISING") if word != "RESUMABLE")
            yield from (Dependency(name, _CLASS) for name in raised)


def _after(words: Sequence[str], word: str) -> Sequence[str]:
    return words[words.index(word) + 1 :] if word in words else ()


def _in_expressions(keyword: str, words: Sequence[str]) -> Iterator[Dependency]:
    if _MARKERS.isdisjoint(words):
        return
    padded = ["", "", *words, "", ""]
    for index, word in enumerate(words, 2):
        if word not in _MARKERS:
            continue
        before, name, after = padded[index - 1], padded[index + 1], padded[index + 2]
        if word == "=>":
            yield Dependency(before, _EITHER)
        elif after != "=>" and (
            types := _named_by(keyword, padded[index - 2], before, word, after)
        ):
            yield Dependency(name, types)


def _named_by(keyword: str, earlier: str, before: str, word: str, after: str) -> tuple[str, ...]:
    """Tell what the name after `word` is, from the two words before it and the one after."""
    match before, word:
        case ("REF", "TO") | ("INSTANCE", "OF") | ("WHEN", "TYPE") if earlier != "LIKE":
            return _EITHER
        case ("BEHAVIOR" | "ENTITIES", "OF"):
            return _BEHAVIOR
        case _, "OF" if earlier == "EVENT":
            return _EITHER
        case ("EXCEPTION" | "SHORTDUMP", "TYPE") if keyword == "RAISE":
            return _CLASS
        case _, "NEW" | "THROW" | "CAST" if after == "(" and keyword not in {"SELECT", "WITH"}:
            return _EITHER if word == "CAST" else _CLASS
    return ()


def _qualifiers(keyword: str, words: Sequence[str]) -> Iterator[Dependency]:
    """Yield the interface of `name~member`. SQL and RAP put tables and entities there too."""
    handles_event = keyword.endswith("METHODS") and ("FOR", "EVENT") in pairwise(words)
    for index, word in enumerate(words):
        if "~" not in word:
            continue
        name = word.partition("~")[0].removeprefix("!")
        is_table = keyword in SQL and name in words
        is_entity = keyword in _DECLARATIONS and "FOR" in words[2:index] and not handles_event
        is_path = words[index - 1] == "\\" or words[index - 2 : index] == ["ENTITY", "EVENT"]
        if not (is_table or is_entity or is_path):
            yield Dependency(name, _INTERFACE)
