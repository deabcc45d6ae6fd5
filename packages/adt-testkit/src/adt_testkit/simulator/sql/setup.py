"""Giving a simulated system table data."""

from collections.abc import Iterable, Mapping

from adt_testkit.simulator.sql import catalog
from adt_testkit.simulator.sql.tables import AddedTables, Row, Table
from adt_testkit.simulator.state.system import System


class TableSetup:
    """The part of `Simulator` that concerns table data."""

    _system: System

    def add_table(self, name: str, columns: Mapping[str, str], rows: Iterable[Row] = ()) -> None:
        """Add or replace a table. A column is written as `key char(10)` or `dec(15,2)`."""
        if not columns:
            raise ValueError(f"Table {name} needs a column.")
        table, added = Table.of(columns), self._system.state(AddedTables)
        table.rows = _checked(name, table, rows)
        added.tables[name.upper()] = table
        added.rows.pop(name.upper(), None)

    def add_rows(self, name: str, rows: Iterable[Row]) -> None:
        """Add rows to any table, such as a leftover entry to TADIR."""
        table = catalog.find(self._system, name.upper())
        if table is None:
            raise LookupError(f"There is no table {name}: add it with add_table.")
        checked = _checked(name, table, rows)
        self._system.state(AddedTables).rows.setdefault(name.upper(), []).extend(checked)

    def add_view(self, name: str, table: str) -> None:
        """Add a classic view that shows all of a table, or of another view."""
        self._system.state(AddedTables).views[name.upper()] = table.upper()

    def replace_table(self, name: str, view: str) -> None:
        """Give a table a replacement object: SQL on the table then reads that view."""
        self._system.state(AddedTables).replacements[name.upper()] = view.upper()

    def set_client_role(self, role: str) -> None:
        """Set the client's CCCATEGORY in T000, such as P for productive."""
        self._system.state(AddedTables).client_role = role


def _checked(name: str, table: Table, rows: Iterable[Row]) -> list[Row]:
    columns = {column.name: column for column in table.columns}
    given = [{key.upper(): value for key, value in row.items()} for row in rows]
    if unknown := {key for row in given for key in row} - columns.keys():
        raise ValueError(f"Table {name} has no column {min(unknown)}. It has {', '.join(columns)}.")
    return [{key: columns[key].stored(value) for key, value in row.items()} for row in given]
