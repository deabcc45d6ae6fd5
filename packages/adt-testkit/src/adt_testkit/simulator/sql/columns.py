"""The columns of a table of the repository, from its DDL and what that refers to."""

import re

from attrs import evolve

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.sql.tables import Column
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject
from adt_testkit.simulator.state.system import System

_NOISE = re.compile(r"(?m)'[^'\n]*'|//.*|/\*[\s\S]*?\*/|^\s*@.*")
_INCLUDE = re.compile(r"(KEY\s+)?(?:\S+\s*:\s*)?INCLUDE\s+([\w/]+)(?:\s+WITH\s+SUFFIX\s+(\w+))?")
_FIELD = re.compile(r"(KEY\s+)?([\w/]+)\s*:\s*(?:ABAP\.(\w+(?:\([\d, ]+\))?)|([\w/]+))")
_CHECK_TABLE = re.compile(r"WITH\s+FOREIGN\s+KEY\s*(?:\[.*?\])?\s*([\w/]+)")


def of(system: System, found: RepositoryObject, above: tuple[str, ...] = ()) -> list[Column]:
    """List the active fields, with those of includes and appends. A missing include adds none."""
    active, objects = found.parts[MAIN].active, system.repository.objects
    if active is None or found.name in above:
        return []
    columns, above = [], (*above, found.name)
    for statement in map(str.strip, re.split("[{;]", _NOISE.sub("", active.text).upper())[1:]):
        if include := _INCLUDE.match(statement):
            structure = objects.get((types.STRUCTURE.pool, include[2]))
            columns += [
                evolve(each, name=each.name + (include[3] or ""), key=bool(include[1]))
                for each in (of(system, structure, above) if structure else ())
            ]
        elif field := _FIELD.match(statement):
            columns.append(_column(system, field))
    for each in objects.values():
        if each.extends == found.name and each.type is types.STRUCTURE:
            columns += of(system, each, above)
    return columns


def _column(system: System, field: re.Match[str]) -> Column:
    """A data element that is missing, or a type that is not simulated, is text of any length."""
    key, name, kind, element = field.groups("")
    links = {"ELEMENT": element}
    if check := _CHECK_TABLE.search(field.string):
        links["CHECK"] = check[1]
    found = system.repository.objects.get((types.DATA_ELEMENT.pool, element))
    if found and (active := found.parts[MAIN].active):
        values = store.load(active)
        kind = "{data_type}({length},{decimals})".format(**values)
        links["DOMAIN"] = values["type_name"] if values["type_kind"] == "domain" else ""
    elif element == "MANDT":
        kind = "CLNT"
    try:
        column = Column.parse(name, kind)
    except ValueError:
        column = Column.parse(name, "CHAR")
    return evolve(column, key=bool(key), links={k: v for k, v in links.items() if v})
