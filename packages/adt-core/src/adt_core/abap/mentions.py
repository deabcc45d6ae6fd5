"""What a source needs beyond classes and modules, and which members of others it names.

Only the text is read, so a name may also be that of a local type or of nothing at all.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from attrs import define, field

from adt_core.abap import cds
from adt_core.abap.cds_tokens import key_at, tokenize, without_annotations
from adt_core.abap.dependencies import Dependency
from adt_core.abap.statements import split
from adt_core.abap.table_access import table_accesses

DATA = ("DDLS", "TABL", "VIEW")
TYPES = ("DTEL", "TTYP", *DATA)
_NAME = re.compile(r"/\w{1,20}/\w{1,30}|[A-Z]\w{1,29}", re.ASCII)
_IN_A_TYPE = frozenset(
    {"STANDARD", "SORTED", "HASHED", "ANY", "INDEX", "TABLE", "RANGE", "LINE", "OF", "REF", "TO"}
)
_BEFORE_A_TYPE = frozenset({"TYPE", "STRUCTURE", "VALUE", "CONV", "CORRESPONDING", "COND", "EXACT"})
_UNTYPED = frozenset({"MESSAGE", "DESCRIBE", "ASSIGN"})


def type_names(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each type that a statement names, without a component, and the word that it types."""
    for at, word in enumerate(words):
        if word not in _BEFORE_A_TYPE or (word == "TYPE" and words[0] in _UNTYPED):
            continue
        rest = words[at + 1 :]
        start = next((index for index, each in enumerate(rest) if each not in _IN_A_TYPE), None)
        is_call = start is not None and rest[start + 1 : start + 2] == ["("]
        if start is not None and (is_call or word in {"TYPE", "STRUCTURE"}):
            typed = words[at - 2] if words[at - 1] == ")" else words[at - 1]
            yield rest[start], typed.removeprefix("!") if word == "TYPE" else ""


def abap_needs(sources: Sequence[str]) -> list[Dependency]:
    """Return the dictionary types, tables and message classes that the parts of an object name."""
    found = [Dependency(each.name, DATA) for each in table_accesses(*sources)]
    local = set()
    for words in (each.words for source in sources for each in split(source)):
        match words:
            case ["TYPES", "BEGIN", "OF", "ENUM" | "MESH", name, *_]:
                local.add(name)
            case ["TYPES", "BEGIN", "OF", name, *_] | ["TYPES" | "ALIASES", name, *_]:
                local.add(name)
            case ["TABLES", name]:
                found.append(Dependency(name, DATA))
            case ["MESSAGE", _, "(", name, ")", *_]:
                found.append(Dependency(name, ("MSAG",)))
        found += (Dependency(name.partition("-")[0], TYPES) for name, _ in type_names(words))
    return [each for each in found if each.name not in local and _NAME.fullmatch(each.name)]


def remote_calls(sources: Sequence[str]) -> set[str]:
    """Return the function modules that are called only in another system."""
    statements = (x.words for source in sources for x in split(source) if x.keyword == "CALL")
    calls = [words for words in statements if words[:2] == ["CALL", "FUNCTION"] and words[2:]]
    here = {words[2] for words in calls if "DESTINATION" not in words}
    return {words[2][1:-1].rstrip() for words in calls if words[2] not in here}


def ddl_needs(source: str) -> list[Dependency]:
    """Return the types of fields and casts, check tables, and what is exposed or annotated."""
    tokens = without_annotations(tokenize(source))
    found = []
    for at, token in enumerate(tokens):
        match key_at(tokens, at - 2), key_at(tokens, at - 1), key_at(tokens, at + 1):
            case (_, "EXPOSE", _) | ("SELECT", "ON", _) | ("ANNOTATE", "VIEW" | "ENTITY", _):
                found.append(Dependency(token.key, DATA))
            case _, "]" | "KEY", "WHERE":
                found.append(Dependency(token.key, DATA))
            case (_, ":", ";" | "," | "NOT" | "WITH" | "AS") | (_, "AS", ")" | "PRESERVING"):
                found.append(Dependency(token.key, TYPES))
    own = cds.parse(source).name.upper()
    return [each for each in found if _NAME.fullmatch(each.name) and each.name != own]


@define
class Mentions:
    """The names in a source that can be members of other objects."""

    qualified: set[tuple[str, str]] = field(factory=set)
    """A table or view and its field, where the text shows that they belong together."""
    loose: set[str] = field(factory=set)
    """Fields and components whose owner the text does not show."""
    words: set[str] = field(factory=set)
    declared: set[str] = field(factory=set)
    """The names that the source declares itself."""
    passed: set[tuple[str, str]] = field(factory=set)
    """Something that is called, and a parameter that is named in the call."""


def abap_mentions(sources: Iterable[str]) -> Mentions:
    statements = [each.words for source in sources for each in split(source)]
    found, typed = Mentions(), defaultdict(set)
    for words in statements:
        for name, variable in type_names(words):
            typed[variable].add(name)
    found.declared |= typed.keys()
    for words in statements:
        _read_statement(words, typed, found)
        found.passed.update(_passed(words))
    return found


def _read_statement(words: Sequence[str], typed: dict[str, set[str]], found: Mentions) -> None:
    is_query = "SELECT" in words
    tables = [name for word, name in pairwise(words) if is_query and word in {"FROM", "JOIN"}]
    for before, word in pairwise(["", *words]):
        first, *components = word.removeprefix("!").split("-")
        name = first.rpartition("~")[2]
        found.words.update((name, *components))
        found.loose.update(components)
        found.qualified.update((table, name) for table in tables if before != "@")
        for component in components[:1]:
            found.qualified.update((each, component) for each in (name, *typed.get(name, ())))


def _passed(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each name before `=` with the call, or the constructor expression, that it is in."""
    callees = [""]
    if words[:2] == ["CALL", "FUNCTION"] and words[2:]:
        callees = [words[2][1:-1]]
    elif words[:2] == ["CALL", "METHOD"]:
        callees = [next((a for a, b in pairwise(words) if b.endswith("ING")), "")]
    elif words[:2] == ["CREATE", "OBJECT"]:
        callees = ["CONSTRUCTOR"]
    for earlier, before, word in zip(["", "", *words], ["", *words], words, strict=False):
        if word == "(":
            callees.append("CONSTRUCTOR" if earlier == "NEW" else before)
        elif word == ")" and len(callees) > 1:
            callees.pop()
        elif word == "=":
            yield callees[-1].rpartition("~")[2], before


def ddl_mentions(source: str) -> Mentions:
    """Return the elements that a view or its companion names. A table names none of others."""
    definition = cds.parse(source)
    if definition.kind in {"table", "structure", "type", "extend type"}:
        return Mentions()
    keys = [token.key for token in without_annotations(tokenize(source))]
    bases = {(x.alias or x.name).upper(): x.name.upper() for x in definition.sources}
    owners = bases | {x.name.upper(): x.target.upper() for x in definition.associations}
    found = Mentions(words=set(keys), declared={x.name.upper() for x in definition.associations})
    for earlier, before, key in zip(["", "", *keys], ["", *keys], keys, strict=False):
        if before == "." and earlier in owners:
            found.qualified.add((owners[earlier], key))
        elif before not in {".", "AS"} and len(bases) == 1:
            found.qualified.update((base, key) for base in bases.values())
        elif before not in {".", "AS"}:
            found.loose.add(key)
    return found
