"""Running a statement on a fresh SQLite database that holds just the tables it names."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from adt_testkit.simulator.sql import catalog, dialect
from adt_testkit.simulator.sql.tables import Column, Table
from adt_testkit.simulator.state.system import System

if TYPE_CHECKING:
    import sqlite3

_MAX_STEPS = 50_000_000
_AGGREGATES = {"COUNT", "SUM", "MIN", "MAX", "AVG"}


@frozen
class Result:
    """All rows. `counted` is SAP's total of them, or for an aggregate 0 or the count."""

    columns: list[Column]
    rows: list[tuple[object, ...]]
    counted: int


def run(system: System, statement: str) -> Result:
    """Answer a statement, or raise SAP's refusal."""
    import sqlite3

    tokens, arguments = dialect.without_arguments(dialect.tokens_of(statement))
    tables = {
        name: _with_arguments(name, table_of(system, name), arguments.get(name, {}))
        for name in dialect.table_names(tokens)
    }
    if not tables:
        raise dialect.refusal("The FROM clause is missing")
    known = {c.name: c for table in reversed(tables.values()) for c in table.columns}
    dialect.check_clauses(tokens)
    dialect.check_conditions(tokens, known)
    with closing(sqlite3.connect(":memory:")) as database:
        database.create_collation("NUMC", _compare_digits)
        database.execute("PRAGMA case_sensitive_like = ON")
        for name, table in tables.items():
            _load(database, name, table)
        database.set_progress_handler(lambda: 1, _MAX_STEPS)
        try:
            cursor = database.execute(dialect.to_sqlite(tokens, known))
            rows = cursor.fetchall()
        except sqlite3.Error as error:
            if unknown := re.fullmatch(r"no such column: (?:.*\.)?(.*)", str(error)):
                text = f'Unknown column name "{unknown[1]}".'
                raise dialect.refusal(text, "004", text) from None
            raise dialect.refusal(f"Syntax error, or not simulated: {error}") from None
        names = [entry[0] for entry in cursor.description]
    columns = [
        _result_column(name, tokens, known, rows[0][i] if rows else None)
        for i, name in enumerate(names)
    ]
    aggregate = _AGGREGATES & set(tokens[: tokens.index("FROM")]) and "GROUP" not in tokens
    if aggregate and tokens[1] == "COUNT":
        return Result(columns, rows, rows[0][0])
    return Result(columns, rows, 0 if aggregate else len(rows))


def _with_arguments(name: str, table: Table, given: Mapping[str, str]) -> Table:
    if odd := sorted(given.keys() ^ table.parameters.keys()):
        fault = "does not exist" if odd[0] in given else "was not bound"
        raise dialect.refusal(f'The parameter "{odd[0]}" of "{name}" {fault}')
    columns = {column.name: column for column in table.columns}
    wanted = [(columns[c], given[parameter]) for parameter, c in table.parameters.items() if c]
    rows = [
        row
        for row in table.rows
        if all(c.stored(row.get(c.name)) == c.stored(value) for c, value in wanted)
    ]
    return evolve(table, rows=rows)


def table_of(system: System, name: str) -> Table:
    """Give a table or view, or raise SAP's refusal to show it."""
    table = catalog.find(system, name)
    if table is None:
        raise dialect.refusal(f"Cannot find '{name}'", "022", name)
    if system.release.cloud and catalog.is_standard(system, name):
        raise dialect.refusal("No authorization to view data", "023")
    return table


def _compare_digits(left: str, right: str) -> int:
    width = max(len(left), len(right))
    return (left.zfill(width) > right.zfill(width)) - (left.zfill(width) < right.zfill(width))


def _load(database: "sqlite3.Connection", name: str, table: Table) -> None:
    def declared(column: Column) -> str:
        collation = "NUMC" if column.kind == "N" else "RTRIM"
        return f"[{column.name}] " + (
            "NUMERIC" if column.is_number else f"TEXT COLLATE {collation}"
        )

    # The lengths are lifted, since the repository may hold names that SAP would not.
    columns = [evolve(c, length=0) if c.kind == "C" else c for c in table.columns]
    database.execute(f"CREATE TABLE [{name}] ({', '.join(map(declared, columns))})")
    database.executemany(
        f"INSERT INTO [{name}] VALUES ({', '.join('?' * len(columns))})",  # noqa: S608
        ([column.stored(row.get(column.name)) for column in columns] for row in table.rows),
    )


def _result_column(
    name: str, tokens: Sequence[str], known: Mapping[str, Column], sample: object
) -> Column:
    """An expression has the type of the first column in it, if its value fits that."""
    expression = _expression(name, tokens)
    if not expression and name in known:
        return known[name]
    if not expression and not name.startswith("COUNT"):
        raise dialect.refusal("An expression in the SELECT list needs a name: use AS")
    if not expression or expression[0] == "COUNT":
        return Column(name if expression else "COUNT", "INT8")
    source = next((known[word] for word in map(dialect.bare, expression) if word in known), None)
    if expression[0] == "AVG":
        return Column(name, "FLTP")
    if source and (sample is None or source.is_number != isinstance(sample, str)):
        return evolve(source, name=name)
    return Column(name, {int: "INT4", float: "FLTP"}.get(type(sample), "CHAR"))


def _expression(alias: str, tokens: Sequence[str]) -> list[str]:
    """Find the item of the select list that has this name."""
    item: list[str] = []
    for token in tokens[1 : tokens.index("FROM") + 1]:
        if token in {",", "FROM"} and item.count("(") == item.count(")"):
            if item[-2:] == ["AS", alias]:
                return item[:-2]
            item = []
        else:
            item.append(token)
    return []
