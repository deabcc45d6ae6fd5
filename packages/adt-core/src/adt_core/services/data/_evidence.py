"""A query's result as a file that shows where and when it was read."""

import json
import re
from datetime import datetime
from pathlib import Path

from attrs import frozen

from adt_core.ops.data import Table

_VERSION = 1
_CELL = 200
_LONGEST_FAILURE = 1_000_000
_FAILED = re.compile(
    r'\[data_preview\] .*\n.*\nERROR: .*\n|\{\n "version": .*\n(?: ".*\n){3} "error": ".*\n\}\n'
)
_BREAKS = re.compile("\r\n|[\x00-\x1f\x7f\x85\u2028\u2029]")


@frozen
class FailedQuery:
    """A query that gave no rows, and why."""

    sql: str
    error: str


def table_lines(table: Table, shown: int | None = None) -> list[str]:
    """Format a table as text. No value can add a line or a tab, and long ones are cut.

    Args:
        table: The result of a query.
        shown: How many rows to format. By default all.

    Returns:
        A line of column names, then one for each row, separated by tabs.

    """
    rows = [[column.name for column in table.columns], *table.cells[:shown]]
    return ["\t".join(map(_cell, row)) for row in rows]


def row_count(table: Table) -> str:
    """Say how many rows a table has.

    Args:
        table: The result of a query.

    Returns:
        Words such as `3 rows`, or `100 of 250 rows` if it is truncated.

    """
    if not table.truncated:
        return "1 row" if len(table) == 1 else f"{len(table)} rows"
    return f"{len(table)} of {table.total or f'more than {len(table)}'} rows"


def as_text(result: Table | FailedQuery, system: str, time: datetime) -> str:
    head = f"[data_preview] system {_cell(system)} | {time:%Y-%m-%d %H:%M}"
    if isinstance(result, FailedQuery):
        lines = (head, result.sql, f"ERROR: {result.error}")
        return "".join(_BREAKS.sub(" ", line) + "\n" for line in lines)
    return "\n".join([head, result.sql, *table_lines(result), f"({row_count(result)})\n"])


def as_json(result: Table | FailedQuery, system: str, time: datetime) -> str:
    document: dict[str, object] = {
        "version": _VERSION,
        "system": system,
        "time": time.isoformat(timespec="seconds"),
        "sql": result.sql,
    }
    if isinstance(result, FailedQuery):
        document["error"] = f"ERROR: {result.error}"
    else:
        document |= {
            "columns": [{"name": column.name, "type": column.type} for column in result.columns],
            "rows": result.cells,
            "truncated": result.truncated,
            "total": result.total,
        }
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def holds_failure(path: Path) -> bool:
    """Whether this is the file of a failed query, which a later run may replace unasked."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return bool(_FAILED.fullmatch(file.read(_LONGEST_FAILURE)))
    except (OSError, ValueError):
        return False


def _cell(value: str) -> str:
    flat = _BREAKS.sub(" ", value).rstrip(" ")
    return flat if len(flat) <= _CELL else f"{flat[:_CELL]}…"
