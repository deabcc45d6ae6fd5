"""The dictionary's built-in data types, and the lengths that go with them."""

import re
from typing import Self

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.ops.documents.fields import ChoiceField, Values

_FIXED_LENGTH = {
    "INT1": 3, "INT2": 5, "INT4": 10, "INT8": 19, "FLTP": 16, "PREC": 2,
    "DECFLOAT16": 16, "DF16_RAW": 16, "DF16_SCL": 16,
    "DECFLOAT34": 34, "DF34_RAW": 34, "DF34_SCL": 34,
    "DATS": 8, "DATN": 8, "TIMS": 6, "TIMN": 6, "ACCP": 6, "UTCLONG": 27,
    "CLNT": 3, "LANG": 1, "CUKY": 5,
}  # fmt: skip
_PACKED = {"DEC": 31, "CURR": 31, "QUAN": 31, "DF16_DEC": 15, "DF34_DEC": 31}
_MAX_LENGTH = {
    "CHAR": 30000, "NUMC": 255, "RAW": 32000, "SSTRING": 1333, "UNIT": 3,
    "LCHR": 32000, "LRAW": 32000,
    **_PACKED,
}  # fmt: skip
_UNBOUNDED = ("STRING", "RAWSTRING", "GEOM_EWKB")
_OUTPUT_LENGTH = {"DATS": 10, "DATN": 10, "TIMS": 8, "TIMN": 8, "FLTP": 22, "UTCLONG": 29}
# SAP silently drops the four-letter codes of its own tables.
_ALIASES = {
    "STRG": "STRING", "RSTR": "RAWSTRING", "SSTR": "SSTRING", "UTCL": "UTCLONG",
    "C": "CHAR", "N": "NUMC", "X": "RAW", "P": "DEC", "XSTRING": "RAWSTRING",
    "I": "INT4", "F": "FLTP", "D": "DATS", "T": "TIMS",
}  # fmt: skip

_IN_DDL = re.compile(r"ABAP\.(\w+)(?:\((\d+)(?:,(\d+))?\))?")


@frozen
class StoredType:
    """A built-in type as a column has it. A `length` of 0 is fixed by the type, or unlimited."""

    name: str
    length: int = 0
    decimals: int = 0

    @classmethod
    def of(cls, name: str, length: int, decimals: int) -> Self:
        name = _ALIASES.get(name, name)
        return cls(name) if name in _FIXED_LENGTH else cls(name, length, decimals)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Read a type such as `abap.dec(15,2)`. None for the name of a data element."""
        found = _IN_DDL.fullmatch(text.upper())
        return cls.of(found[1], int(found[2] or 0), int(found[3] or 0)) if found else None

    def holds(self, other: "StoredType") -> bool:
        """Whether every value of the other type fits, unchanged."""
        if self.name != other.name or self.decimals < other.decimals:
            return False
        digits = self.length - self.decimals
        return not self.length or (bool(other.length) and digits >= other.length - other.decimals)

    def __str__(self) -> str:
        size = ",".join(str(each) for each in (self.length, self.decimals) if each)
        return f"{self.name}({size})" if size else self.name


def data_type(path: str) -> ChoiceField:
    options = sorted([*_FIXED_LENGTH, *_MAX_LENGTH, *_UNBOUNDED])
    return ChoiceField(path, options=options, aliases=_ALIASES)


def settle_length(key: str, old: Values, new: Values, given: Values) -> None:
    """Make `length` and `decimals` fit the data type under `key`, if any of the three changed."""
    if all(old[name] == new[name] for name in (key, "length", "decimals")):
        return
    kind = new[key]
    if kind in _FIXED_LENGTH:
        if given.get("length") and new["length"] != _FIXED_LENGTH[kind]:
            raise InvalidInput(f"{kind} always has the length {_FIXED_LENGTH[kind]}.")
        new["length"] = _FIXED_LENGTH[kind]
    elif kind in _UNBOUNDED and kind != old[key] and "length" not in given:
        new["length"] = 0
    elif kind in _MAX_LENGTH and not 0 < new["length"] <= _MAX_LENGTH[kind]:
        raise InvalidInput(f"{kind} needs a length from 1 to {_MAX_LENGTH[kind]}.")
    if kind == "FLTP":
        new["decimals"] = 16
    elif kind not in _PACKED:
        if given.get("decimals"):
            raise InvalidInput(f"{kind} has no decimals.")
        new["decimals"] = 0
    elif new["decimals"] > new["length"]:
        raise InvalidInput(f"{new['decimals']} decimals do not fit into length {new['length']}.")


def output_length(values: Values) -> int:
    """The room for a domain's longest value, with its sign and separators."""
    kind, length = values["dataType"], int(values["length"])
    if kind in _PACKED:
        length += max(length - values["decimals"] - 1, 0) // 3 + bool(values["decimals"])
    elif kind in {"RAW", "LRAW"}:
        length *= 2
    return _OUTPUT_LENGTH.get(kind, length + bool(values["signExists"]))
