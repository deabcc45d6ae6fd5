"""Which tables a system has: added ones, those of its repository, and SAP's own."""

import re
from collections.abc import Callable, Iterator

from attrs import evolve

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.object_sets import main_program
from adt_testkit.simulator.sql import columns, dictionary, texts
from adt_testkit.simulator.sql.standard import SAMPLE_ROWS, TABLES
from adt_testkit.simulator.sql.tables import AddedTables, Column, Row, Table
from adt_testkit.simulator.state.repository import MAIN, Address
from adt_testkit.simulator.state.system import System

_VIEW = re.compile(r"(?is)\bas\s+select\s+from\s+([\w/]+)\s*\{([^{}]*)\}\s*")
_PARAMETERS = re.compile(r"(?is)\bwith\s+parameters\b(.*?)\bas\s+select\b")
_BY_PARAMETER = re.compile(r"(?i)where\s+(\w+)\s*=\s*\$parameters\.(\w+)\s*")
_SQL_VIEW = re.compile(r"(?i)@AbapCatalog\.sqlViewName\s*:\s*'([\w/]+)'")
_ELEMENT = re.compile(r"(?i)(key\s+)?(\w+)(?:\s+as\s+(\w+))?")
_NOISE = re.compile(r"(?m)//.*|^\s*@.*")


def find(system: System, name: str, above: tuple[str, ...] = ()) -> Table | None:
    """Give a table with the rows of the logon client, as it is now."""
    added = system.state(AddedTables)
    stands_for = added.views | added.replacements | sql_views(system)
    if name in stands_for and name not in above:
        return find(system, stands_for[name], (*above, name))
    table = _defined(system, name) or _projection(system, name, above)
    if table is None:
        return None
    computed = _COMPUTED[name](system) if is_standard(system, name) and name in _COMPUTED else ()
    rows = [*table.rows, *computed, *added.rows.get(name, ())]
    if client := table.client_column:
        own = (row for row in rows if row.get(client) in {None, system.client})
        rows = [{**row, client: system.client} for row in own]
    return evolve(table, rows=rows)


def is_standard(system: System, name: str) -> bool:
    """Tell whether it is one of SAP's tables, which a cloud system does not show."""
    return name in TABLES and name not in system.state(AddedTables).tables


def _active(system: System, code: str) -> Iterator[tuple[str, str]]:
    """The names and active sources of the objects of one type."""
    for found in system.repository.objects.values():
        if found.type.code == code and MAIN in found.parts and (active := found.parts[MAIN].active):
            yield found.name, active.text


def _source(system: System, code: str, name: str) -> str:
    return _NOISE.sub("", dict(_active(system, code)).get(name, ""))


def sql_views(system: System) -> dict[str, str]:
    """The views that SAP generates for CDS views, each with its source's name."""
    found = ((_SQL_VIEW.search(text), name) for name, text in _active(system, "DDLS/DF"))
    return {view[1].upper(): name for view, name in found if view}


def _defined(system: System, name: str) -> Table | None:
    if table := system.state(AddedTables).tables.get(name) or TABLES.get(name):
        return table
    found = system.repository.find(Address(types.TABLE, name))
    fields = columns.of(system, found) if found else None
    return Table(fields, SAMPLE_ROWS.get(name, [])) if fields else None


def _projection(system: System, name: str, above: tuple[str, ...]) -> Table | None:
    """A CDS view that picks and renames the columns of one source, and may filter by parameter."""
    source = _source(system, "DDLS/DF", name)
    view = _VIEW.search(source)
    if not view or name in above:
        return None
    condition = _BY_PARAMETER.fullmatch(source, view.end())
    if view.end() < len(source) and not condition:
        return None
    base = find(system, view[1].upper(), (*above, name))
    known = {column.name: column for column in base.columns} if base else {}
    picked: dict[str, Column] = {}
    for text in view[2].upper().split(","):
        element = _ELEMENT.fullmatch(text.strip())
        if not element or element[2] not in known:
            return None
        picked[element[3] or element[2]] = evolve(known[element[2]], key=bool(element[1]))
    declared = _PARAMETERS.search(source.upper())
    parameters = dict.fromkeys(re.findall(r"(\w+)\s*:", declared[1]) if declared else (), "")
    if condition:
        aliases = [alias for alias, c in picked.items() if c.name == condition[1].upper()]
        if not aliases:
            return None
        parameters[condition[2].upper()] = aliases[0]
    return Table(
        [evolve(column, name=alias) for alias, column in picked.items()],
        [{alias: row.get(c.name) for alias, c in picked.items()} for row in base.rows]
        if base
        else [],
        parameters,
    )


def _directory(system: System) -> Iterator[Row]:
    entries = [
        (*found.transport_key, found.package, found.author, texts.KEYS.get(found.language, ""))
        for found in system.repository.objects.values()
        if not found.group
    ]
    entries += [("STOB", *entry[1:]) for entry in entries if entry[0] == "DDLS"]
    packages = system.repository.packages.values()
    entries += [("DEVC", p.name, p.name, p.responsible, "E") for p in packages if p.name[0] != "$"]
    for entry in entries:
        named = zip(("OBJECT", "OBJ_NAME", "DEVCLASS", "AUTHOR", "MASTERLANG"), entry, strict=True)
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


def _entries(system: System) -> Iterator[Row]:
    added = system.state(AddedTables)
    classes = {
        **dict.fromkeys(dict(_active(system, "TABL/DS")), "INTTAB"),
        **dict.fromkeys([*TABLES, *added.tables, *dict(_active(system, "TABL/DT"))], "TRANSP"),
        **dict.fromkeys([*added.views, *sql_views(system)], "VIEW"),
    }
    for name, kind in classes.items():
        replacement = added.replacements.get(name)
        yield {"TABNAME": name, "AS4LOCAL": "A", "TABCLASS": kind, "VIEWREF": replacement}


def _view_tables(system: System) -> Iterator[Row]:
    for view, table in system.state(AddedTables).views.items():
        yield {"VIEWNAME": view, "AS4LOCAL": "A", "TABNAME": table, "TABPOS": 1}


def _generated(system: System) -> Iterator[Row]:
    entities = [(name, name, "STOB") for name, _ in _active(system, "DDLS/DF")]
    views = [(source, view, "VIEW") for view, source in sql_views(system).items()]
    for source, name, kind in entities + views:
        yield {"DDLNAME": source, "OBJECTNAME": name, "STATE": "A", "OBJECTTYPE": kind}


def _own_client(system: System) -> Iterator[Row]:
    role = system.state(AddedTables).client_role
    if system.client != "000":
        texts = {"MTEXT": "Production" if role == "P" else "Development", "MWAER": "EUR"}
        yield {"MANDT": system.client, "CCCATEGORY": role, "CCCORACTIV": "1", **texts}


_COMPUTED: dict[str, Callable[[System], Iterator[Row]]] = {
    "TADIR": _directory,
    "TFDIR": _functions,
    "CVERS": _components,
    "DD03L": _fields,
    "DD02L": _entries,
    "DD07T": texts.fixed_values,
    "DD26S": _view_tables,
    "DDLDEPENDENCY": _generated,
    "T000": _own_client,
}


def register(name: str, table: Table, rows: Callable[[System], Iterator[Row]]) -> None:
    """Give every system one more of SAP's tables, with rows that are computed on each read."""
    TABLES[name], _COMPUTED[name] = table, rows


for _name, (_table, _rows) in (texts.COMPUTED | dictionary.COMPUTED).items():
    register(_name, _table, _rows)
