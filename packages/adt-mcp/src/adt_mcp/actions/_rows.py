"""Table rows, as SAPRead and SAPQuery ask for them and show them."""

from typing import TYPE_CHECKING

from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.data import Table

MAX_ROWS_HELP = "At most 5,000."
FILTER_HELP = "Only a condition, such as `MATNR LIKE 'Z%'`: no WHERE, subquery, join or union."


def rows_reply(table: "Table", *, timed: bool = False) -> Reply:
    """Rows as JSON. A note on missing rows comes first, so that it is on the first page."""
    from adt_core.services.data import row_count

    head: dict[str, object] = {}
    if table.truncated:
        head["note"] = f"Only {row_count(table)}: narrow it, raise maxRows, or page by key."
        head |= {"totalRows": table.total} if table.total else {}
    if timed and table.milliseconds is not None:
        head["queryExecutionTimeMs"] = table.milliseconds
    return Reply.json(head | {"columns": [c.name for c in table.columns], "rows": table.texts})
