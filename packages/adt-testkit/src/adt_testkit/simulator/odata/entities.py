"""CDS entities with their fields, associations and rows, as far as a service needs them.

An element that is a column of the first source has its values. Any other is initial, and joins,
conditions and groupings are ignored.
"""

import re
from collections.abc import Iterator

from attrs import Factory, define, evolve, frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.object_types import ObjectType
from adt_testkit.simulator.sql import catalog
from adt_testkit.simulator.sql.tables import Column, Row
from adt_testkit.simulator.state.repository import MAIN
from adt_testkit.simulator.state.system import System

_STRING = r"'(?:[^'\\\n]|\\.)*'"
_COMMENT = re.compile(rf"({_STRING})|//.*|--.*|/\*(?s:.*?)\*/")
_ANNOTATION = re.compile(r"@<?[\w.]+(\s*:\s*(?:#\w+|-?[\w.]+|'')?)?")
_SOURCE = re.compile(r"(?i)\b(?:from|projection\s+on)[\s(]+([\w/]+)")
_LINK = (
    r"(?:association|composition)\s*(\[[^]]*\])?([\w\s]*?)\b(?:to|of)\s+(?:(parent|many|one)\s+)?"
)
_DECLARED = re.compile(
    rf"(?is)\b{_LINK}([\w/]+)\s+as\s+(\w+)(.*?)(?=\bassociation\b|\bcomposition\b|$)"
)
_REDIRECTED = re.compile(r"(?i)redirected\s+to\s+(?:parent\s+|composition\s+child\s+)?([\w/]+)")
_ELEMENT = re.compile(
    r"(?is)(key\s+)?(?:virtual\s+)?(.*?)(?:\s+as\s+(\w+))?(?:\s*:\s*([^()]*(?:\([\d, ]*\))?))?"
)


@frozen
class Link:
    """An association. `pairs` are the own and the target's fields that must be equal."""

    target: str
    many: bool
    pairs: tuple[tuple[str, str], ...] = ()


@define
class Entity:
    """Fields and links are by their names as written. The keys of rows are in upper case."""

    name: str
    fields: dict[str, Column] = Factory(dict)
    links: dict[str, Link] = Factory(dict)
    rows: list[Row] = Factory(list)
    classes: tuple[str, ...] = ()
    """Those that implement its query or calculate its elements."""

    @property
    def keys(self) -> list[str]:
        """The names of the key fields."""
        return [name for name, column in self.fields.items() if column.key]


def active_source(system: System, row: ObjectType, name: str) -> str:
    """Give an active source without its comments. It is empty if there is none."""
    found = system.repository.objects.get((row.pool, name.upper()))
    active = found.parts[MAIN].active if found and found.type is row else None
    return _COMMENT.sub(lambda each: each[1] or " ", active.text) if active else ""


def bare(source: str) -> str:
    """Drop the annotations and the content of strings."""
    text = re.sub(_STRING, "''", source)
    while found := _ANNOTATION.search(text):
        end = found.end()
        if found[1] and text[end : end + 1] in {"{", "[", "#"}:
            end = next(
                (at + 1 for at, depth in _depths(text, end) if not depth and text[at] != "#"), end
            )
        text = f"{text[: found.start()]} {text[end:]}"
    return text


def entity(system: System, name: str, above: tuple[str, ...] = ()) -> Entity:
    """Read a view or a table. One that the system lacks has nothing."""
    name = name.upper()
    source = "" if name in above else active_source(system, types.VIEW, name)
    if not source:
        table = catalog.find(system, name)
        fields = {each.name: each for each in table.columns} if table else {}
        return Entity(name, fields=fields, rows=table.rows if table else [])
    head, _, rest = bare(source).partition("{")
    first = _SOURCE.search(head)
    base = entity(system, first[1], (*above, name)) if first else Entity("")
    classes = tuple(each.upper() for each in re.findall(r"(?i)'ABAP:([\w/]+)'", source))
    found = Entity(name, classes=classes)
    links = {key.upper(): link for key, link in (base.links | _links(head)).items()}
    columns, picked = {key.upper(): column for key, column in base.fields.items()}, {}
    for item in split(rest.partition("}")[0], ",;"):
        key, path, alias, declared = _parts(item)
        last = path.rpartition(".")[2] if re.fullmatch(r"[\w/.]+", path) else ""
        if redirected := _REDIRECTED.search(declared):
            known = links.get(last.upper(), Link("", many="child" in declared.lower()))
            found.links[alias or last] = evolve(known, target=redirected[1].upper())
        elif last.upper() in links:
            found.links[alias or last] = links[last.upper()]
        elif (own := alias or last) and not own.startswith("_"):
            column = None if re.match(r"_|.*\._", path) else columns.get(last.upper())
            found.fields[own] = evolve(column or _typed(declared), name=own, key=bool(key))
            picked[own.upper()] = last.upper() if column else ""
    found.rows = [{own: row.get(its) for own, its in picked.items()} for row in base.rows]
    return found


def _parts(item: str) -> tuple[str, ...]:
    found = _ELEMENT.fullmatch(item)
    return found.groups("") if found else ("",) * 4


def _typed(declared: str) -> Column:
    try:
        return Column.parse("", declared.lower().removeprefix("abap."))
    except ValueError:
        return Column("", "CHAR")


def _links(head: str) -> dict[str, Link]:
    links = {}
    for cardinality, _, word, target, name, condition in _DECLARED.findall(head):
        pairs = []
        for sides in re.findall(r"([\w$.]+)\s*=\s*([\w$.]+)", condition.upper()):
            own, its = sides[::-1] if sides[0].startswith(f"{name.upper()}.") else sides
            pairs.append((own.rpartition(".")[2], its.rpartition(".")[2]))
        many = "*" in cardinality or word.lower() == "many"
        links[name] = Link(target.upper(), many, tuple(pairs))
    return links


def _depths(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    depth = 0
    for at in range(start, len(text)):
        depth += (text[at] in "([{") - (text[at] in ")]}")
        yield at, depth


def split(text: str, separators: str) -> list[str]:
    """Split where no bracket is open."""
    cuts = [at for at, depth in _depths(text) if text[at] in separators and not depth]
    pieces = (text[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True))
    return [each.strip() for each in pieces if each.strip()]
