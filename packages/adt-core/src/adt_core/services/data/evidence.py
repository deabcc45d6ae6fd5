"""A query's result as a file that shows where and when it was read."""

import json
import re
from datetime import datetime

from adt_core.ops.data import Table

_VERSION = 1
_CELL = 200
_BREAKS = re.compile("\r\n|[\x00-\x1f\x7f\x85\u2028\u2029]")


def table_lines(table: Table, shown: int | None = None) -> list[str]:
    """The column names and the first rows, separated by tabs. No value can add a line or a tab."""
    rows = [[column.name for column in table.columns], *table.cells[:shown]]
    return ["\t".join(map(_cell, row)) for row in rows]


def row_count(table: Table) -> str:
    if not table.truncated:
        return "1 row" if len(table) == 1 else f"{len(table)} rows"
    return f"{len(table)} of {table.total or f'more than {len(table)}'} rows"


def as_text(table: Table, system: str, time: datetime) -> str:
    head = f"[data_preview] system {_cell(system)} | {time:%Y-%m-%d %H:%M}"
    return "\n".join([head, table.sql, *table_lines(table), f"({row_count(table)})\n"])


def as_json(table: Table, system: str, time: datetime) -> str:
    document = {
        "version": _VERSION,
        "system": system,
        "time": time.isoformat(timespec="seconds"),
        "sql": table.sql,
        "columns": [{"name": column.name, "type": column.type} for column in table.columns],
        "rows": table.cells,
        "truncated": table.truncated,
        "total": table.total,
    }
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def _cell(value: str) -> str:
    flat = _BREAKS.sub(" ", value).rstrip(" ")
    return flat if len(flat) <= _CELL else f"{flat[:_CELL]}…"
