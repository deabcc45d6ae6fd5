"""The data preview's freestyle SQL, which serves tables, views and CDS entities alike."""

import re
from collections.abc import Callable, Iterator
from datetime import date, time
from decimal import Decimal
from functools import cached_property
from itertools import count, zip_longest

from attrs import field, frozen

from adt_core.abap.sql import Select
from adt_core.errors import LimitExceeded, SapError, UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.wire import xml
from adt_core.wire.http import PLAIN_TEXT, VENDOR, Response, post
from adt_core.wire.operation import Effect, Operation

MAX_ROWS = 5000

Value = str | int | float | Decimal | date | time | bytes | None

_ACCEPT = f"application/xml, {VENDOR}datapreview.table.v1+xml"


def signed(cell: str) -> str:
    """A number with its sign in front. ABAP puts it last."""
    return f"-{cell[:-1].strip()}" if cell.endswith("-") else cell


_NUMBERS: dict[str, Callable[[str], Value]] = {
    **dict.fromkeys("Ibs8", int),
    **dict.fromkeys("Pae", Decimal),
    "F": float,
}
_OTHERS: dict[str, Callable[[str], Value]] = {
    "D": lambda cell: date.fromisoformat(cell) if cell.strip("0-") else None,
    "T": time.fromisoformat,
    **dict.fromkeys("Xy", bytes.fromhex),
}


@frozen
class Column:
    """`type` is ABAP's type kind, such as C for characters, N, D, T, P or I."""

    name: str
    type: str

    @property
    def is_number(self) -> bool:
        return self.type in _NUMBERS

    def value(self, cell: str) -> Value:
        """The typed value. What does not fit the type, such as the date 99999999, stays text."""
        convert = _NUMBERS.get(self.type) or _OTHERS.get(self.type)
        if convert is None:
            return cell
        try:
            return convert(signed(cell) if self.is_number else cell) if cell else None
        except (ValueError, ArithmeticError):
            return cell

    def text(self, cell: str) -> str:
        """SAP's internal format, but with the sign of a number in front."""
        return signed(cell) if self.is_number else cell


@frozen(slots=False)
class Table:
    """The rows of a query. Iterating gives `rows`. If `truncated`, more rows match than these."""

    columns: tuple[Column, ...] = ()
    cells: tuple[tuple[str, ...], ...] = ()
    """Row by row, in SAP's internal format."""
    truncated: bool = False
    total: int | None = 0
    """How many rows match. None if rows were cut and SAP did not count them."""
    sql: str = ""
    milliseconds: float | None = field(default=None, eq=False)
    """How long SAP ran the statement. None if it does not tell, or it was sent in parts."""

    @cached_property
    def rows(self) -> list[dict[str, Value]]:
        """Typed values by upper-case column name."""
        return [
            {
                column.name: column.value(cell)
                for column, cell in zip(self.columns, row, strict=True)
            }
            for row in self.cells
        ]

    @cached_property
    def texts(self) -> list[dict[str, str]]:
        """The same rows as text."""
        return [
            {column.name: column.text(cell) for column, cell in zip(self.columns, row, strict=True)}
            for row in self.cells
        ]

    def __iter__(self) -> Iterator[dict[str, Value]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.cells)


def check_max_rows(max_rows: int) -> None:
    if not 1 <= max_rows <= MAX_ROWS:
        raise LimitExceeded(f"The number of rows is 1 to {MAX_ROWS:,}, not {max_rows}.")


def freestyle(select: Select, max_rows: int, effect: Effect) -> Operation[Table]:
    """Run a SELECT. It asks for one row more, since SAP's own count can be absent or 0."""
    check_max_rows(max_rows)
    request = post(
        f"{ADT}/datapreview/freestyle",
        {"rowNumber": max_rows + 1},
        body=select.wrapped,
        content_type=PLAIN_TEXT,
        accept=_ACCEPT,
        slow=True,
    )
    return Operation(
        request,
        lambda response: decode_table(response, max_rows, str(select)),
        effect,
        tables=select.tables,
    )


def _distinct(names: list[str]) -> list[str]:
    """Column names without repeats. Of `a~status, b~status`, the second becomes STATUS_2."""
    taken = set(names)
    found: dict[str, None] = {}
    for name in names:
        candidates = (f"{name}_{number}" for number in count(2))
        free = next(x for x in candidates if x not in taken) if name in found else name
        taken.add(free)
        found[free] = None
    return list(found)


def decode_table(response: Response, max_rows: int = MAX_ROWS, sql: str = "") -> Table:
    root = xml.parse(response.body, "tableData")
    nodes = root.children("columns")
    for message in root.children("message"):  # SAP can refuse under 200.
        if not nodes or message["severity"] in {"E", "A"}:
            raise SapError(message["text"] or "SAP refused the preview without a reason.")
    columns, values = [], []
    names = _distinct([node.child("metadata")["name"].upper() for node in nodes])
    for name, node in zip(names, nodes, strict=True):
        column = Column(name, node.child("metadata")["type"])
        trim = str.strip if column.is_number else lambda cell: cell.rstrip(" ")
        columns.append(column)
        values.append([trim(cell.text()) for cell in node.children("dataSet/data")])
    reported = xml.number(root.text("totalRows"))
    if not all(names) or (reported and not columns):
        raise UnexpectedReply("SAP's reply does not hold the rows column by column.")
    cells = tuple(zip_longest(*values, fillvalue=""))
    took = re.fullmatch(r"\d+(\.\d+)?", root.text("queryExecutionTime").strip())
    milliseconds = float(took[0]) if took else None
    if len(cells) > max_rows:
        total = reported if reported >= len(cells) else None
        return Table(
            tuple(columns),
            cells[:max_rows],
            truncated=True,
            total=total,
            sql=sql,
            milliseconds=milliseconds,
        )
    # A system may cap the rows by itself. But where rows are merged, its count may be of others.
    merged = len(cells) < 2 or re.search(r"(?i)\b(?:GROUP|DISTINCT|UNION)\b", sql)
    capped = reported > len(cells) and not merged
    return Table(
        tuple(columns), cells, capped, reported if capped else len(cells), sql, milliseconds
    )
