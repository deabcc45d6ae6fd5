"""Which tables a system has: added ones, those of its repository, and SAP's own."""

import re
from collections.abc import Callable, Iterator

from attrs import evolve

from adt_testkit.simulator.object_sets import main_program
from adt_testkit.simulator.sql.standard import SAMPLE_ROWS, TABLES
from adt_testkit.simulator.sql.tables import AddedTables, Column, Row, Table
from adt_testkit.simulator.state.repository import MAIN
from adt_testkit.simulator.state.system import System

_FIELD = re.compile(r"(?im)^\s*(key\s+)?([\w/]+)\s*:\s*(?:abap\.(\w+(?:\([\d, ]+\))?)|([\w/]+))")
_VIEW = re.compile(r"(?is)\bas\s+select\s+from\s+([\w/]+)\s*\{([^{}]*)\}\s*")
_ELEMENT = re.compile(r"(?i)(key\s+)?(\w+)(?:\s+as\s+(\w+))?")
_NOISE = re.compile(r"(?m)//.*|^\s*@.*")


def find(system: System, name: str, above: tuple[str, ...] = ()) -> Table | None:
    """Give a table with the rows of the logon client, as it is now."""
    table = _defined(system, name) or _projection(system, name, above)
    if table is None:
        return None
    computed = _COMPUTED[name](system) if is_standard(system, name) and name in _COMPUTED else ()
    rows = [*table.rows, *computed, *system.state(AddedTables).rows.get(name, ())]
    if client := table.client_column:
        own = (row for row in rows if row.get(client) in {None, system.client})
        rows = [{**row, client: system.client} for row in own]
    return Table(table.columns, rows)


def is_standard(system: System, name: str) -> bool:
    """Tell whether it is one of SAP's tables, which a cloud system does not show."""
    return name in TABLES and name not in system.state(AddedTables).tables


def _source(system: System, code: str, name: str) -> str:
    for found in system.repository.objects.values():
        if found.name == name and found.type.code == code and MAIN in found.parts:
            active = found.parts[MAIN].active
            return _NOISE.sub("", active.text) if active else ""
    return ""


def _defined(system: System, name: str) -> Table | None:
    if table := system.state(AddedTables).tables.get(name) or TABLES.get(name):
        return table
    body = re.sub("[{;]", "\n", _source(system, "TABL/DT", name))
    columns = [_field(*found) for found in _FIELD.findall(body)]
    return Table(columns, SAMPLE_ROWS.get(name, [])) if columns else None


def _field(key: str, name: str, built_in: str, element: str) -> Column:
    """A data element, or a type that is not simulated, counts as text of any length."""
    if element:
        kind = "clnt" if element.upper() == "MANDT" else "char"
        return Column.parse(name, f"{key}{kind} element={element}")
    try:
        return Column.parse(name, key + built_in)
    except ValueError:
        return Column.parse(name, f"{key}char")


def _projection(system: System, name: str, above: tuple[str, ...]) -> Table | None:
    """A CDS view that only picks and renames the columns of one source."""
    source = _source(system, "DDLS/DF", name)
    view = _VIEW.search(source)
    if not view or view.end() < len(source) or name in above:
        return None
    base = find(system, view[1].upper(), (*above, name))
    known = {column.name: column for column in base.columns} if base else {}
    picked: dict[str, Column] = {}
    for text in view[2].upper().split(","):
        element = _ELEMENT.fullmatch(text.strip())
        if not element or element[2] not in known:
            return None
        picked[element[3] or element[2]] = evolve(known[element[2]], key=bool(element[1]))
    return Table(
        [evolve(column, name=alias) for alias, column in picked.items()],
        [{alias: row.get(c.name) for alias, c in picked.items()} for row in base.rows]
        if base
        else [],
    )


def _directory(system: System) -> Iterator[Row]:
    entries = [
        (*found.transport_key, found.package, found.author)
        for found in system.repository.objects.values()
        if not found.group
    ]
    entries += [("STOB", *entry[1:]) for entry in entries if entry[0] == "DDLS"]
    packages = system.repository.packages.values()
    entries += [("DEVC", p.name, p.name, p.responsible) for p in packages if p.name[0] != "$"]
    for entry in entries:
        named = zip(("OBJECT", "OBJ_NAME", "DEVCLASS", "AUTHOR"), entry, strict=True)
        yield {"PGMID": "R3TR", "SRCSYSTEM": system.sid, **dict(named)}


def _functions(system: System) -> Iterator[Row]:
    for found in system.repository.objects.values():
        if found.group and found.type.code == "FUGR/FF":
            yield {"FUNCNAME": found.name, "PNAME": main_program(found)}


def _components(system: System) -> Iterator[Row]:
    for name, release in system.release.components.items():
        yield {"COMPONENT": name, "RELEASE": release, "EXTRELEASE": "0000"}


def _fields(system: System) -> Iterator[Row]:
    own = (x.name for x in system.repository.objects.values() if x.type.code == "TABL/DT")
    for name in dict.fromkeys([*TABLES, *system.state(AddedTables).tables, *own]):
        table = _defined(system, name)
        for position, column in enumerate(table.columns if table else (), 1):
            yield {
                "TABNAME": name,
                "FIELDNAME": column.name,
                "AS4LOCAL": "A",
                "POSITION": position,
                "KEYFLAG": "X" if column.key else "",
                "ROLLNAME": column.links.get("ELEMENT"),
                "DOMNAME": column.links.get("DOMAIN"),
                "CHECKTABLE": column.links.get("CHECK"),
                "DATATYPE": column.type,
                "LENG": column.length,
                "DECIMALS": column.decimals,
            }


_COMPUTED: dict[str, Callable[[System], Iterator[Row]]] = {
    "TADIR": _directory,
    "TFDIR": _functions,
    "CVERS": _components,
    "DD03L": _fields,
}


def register(name: str, table: Table, rows: Callable[[System], Iterator[Row]]) -> None:
    """Give every system one more of SAP's tables, with rows that are computed on each read."""
    TABLES[name], _COMPUTED[name] = table, rows
