"""Tables as plain values."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, time
from decimal import Decimal

from attrs import Factory, define, frozen

Row = Mapping[str, object]

# Dictionary type: ABAP's type kind, and the length where the type fixes it.
_TYPES = {
    **dict.fromkeys(("CHAR", "CUKY", "UNIT", "SSTRING"), ("C", 0)),
    **dict.fromkeys(("DEC", "CURR", "QUAN"), ("P", 0)),
    "CLNT": ("C", 3),
    "LANG": ("C", 1),
    "NUMC": ("N", 0),
    "DATS": ("D", 8),
    "TIMS": ("T", 6),
    "INT1": ("b", 0),
    "INT2": ("s", 0),
    "INT4": ("I", 0),
    "INT8": ("8", 0),
    "FLTP": ("F", 0),
    "STRING": ("g", 0),
    "RAW": ("X", 0),
}
_SPEC = re.compile(r"(KEY\s+)?(\w+)(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?((?:\s+\w+=\S+)*)")
_LINKS = {"ELEMENT", "DOMAIN", "CHECK"}


@frozen
class Column:
    """A field. A `length` of 0 is unlimited. `links` name its element, domain and check table."""

    name: str
    type: str
    length: int = 0
    decimals: int = 0
    key: bool = False
    links: Mapping[str, str] = Factory(dict)

    @classmethod
    def parse(cls, name: str, spec: str) -> "Column":
        """Read a form such as `key char(3) element=LAND1 domain=LAND1 check=T005`."""
        found = _SPEC.fullmatch(spec.strip().upper())
        links = dict(link.split("=", 1) for link in found[5].split()) if found else {}
        if not found or found[2] not in _TYPES or not links.keys() <= _LINKS:
            known = ", ".join(_TYPES).lower()
            raise ValueError(f"Column {name}: {spec!r} is not like 'key char(10)'. Types: {known}.")
        length = _TYPES[found[2]][1] or int(found[3] or 0)
        return cls(name.upper(), found[2], length, int(found[4] or 0), bool(found[1]), links)

    @property
    def kind(self) -> str:
        """ABAP's type kind."""
        return _TYPES[self.type][0]

    @property
    def is_number(self) -> bool:
        """Whether it is compared and added as a number."""
        return self.kind in "PFIbs8"

    def stored(self, value: object) -> str:
        """Give a value in the internal format. None is the initial value."""
        if isinstance(value, date | time):
            return value.strftime("%Y%m%d" if isinstance(value, date) else "%H%M%S")
        text = value.hex().upper() if isinstance(value, bytes) else str(value)
        text = "" if value is None else text
        if self.is_number:
            try:
                return str(Decimal(text or 0))
            except ArithmeticError:
                raise ValueError(f"{value!r} is not a number, as column {self.name} is.") from None
        if self.kind in "CNDT" and 0 < self.length < len(text):
            raise ValueError(f"{value!r} is longer than column {self.name}.")
        return text.zfill(self.length) if self.kind in "NDT" else text

    def shown(self, value: object) -> str:
        """Write a cell as the data preview does: a number has its sign, or a blank, at the end."""
        if not self.is_number or isinstance(value, str):
            return "" if value is None else str(value)
        number = Decimal(str(value or 0))
        digits = (
            f"{abs(float(number)):.16E}" if self.kind == "F" else f"{abs(number):.{self.decimals}f}"
        )
        if self.kind == "F":
            return f"-{digits}" if number < 0 else digits
        return digits + ("-" if number < 0 else " ")


@define
class Table:
    """Row keys are upper-case column names. A column that a row lacks is initial."""

    columns: list[Column]
    rows: list[Row] = Factory(list)
    parameters: dict[str, str] = Factory(dict)
    """Those of a CDS view, each with the column that must equal it, if any."""

    @classmethod
    def of(cls, columns: Mapping[str, str], rows: Iterable[Iterable[object]] = ()) -> "Table":
        """Make a table from column forms, and rows in their order."""
        parsed = [Column.parse(name, spec) for name, spec in columns.items()]
        names = [column.name for column in parsed]
        return cls(parsed, [dict(zip(names, row, strict=False)) for row in rows])

    @property
    def client_column(self) -> str | None:
        """The column that makes it client-dependent."""
        return self.columns[0].name if self.columns[0].type == "CLNT" else None


@define
class AddedTables:
    """What tests have added to one system."""

    tables: dict[str, Table] = Factory(dict)
    rows: dict[str, list[Row]] = Factory(dict)
    views: dict[str, str] = Factory(dict)
    """Classic views, each with the table whose rows it shows."""
    replacements: dict[str, str] = Factory(dict)
    """Tables whose rows come from a view."""
    client_role: str = "C"
