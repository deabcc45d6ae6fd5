"""The values in abapGit's XML files, which leave out whatever is initial."""

from typing import Any
from xml.etree import ElementTree as ET

from attrs import Factory, frozen

# The dictionary's four-letter keys of built-in types, where ADT spells them out.
_LONG_TYPES = {
    "STRG": "STRING",
    "RSTR": "RAWSTRING",
    "SSTR": "SSTRING",
    "UTCL": "UTCLONG",
    "GGM1": "GEOM_EWKB",
    **{f"D{size}N": f"DECFLOAT{size}" for size in (16, 34)},
    **{
        f"D{size}{form[0]}": f"DF{size}_{form}"
        for size in (16, 34)
        for form in ("DEC", "RAW", "SCL")
    },
}


@frozen
class Content:
    """What the files say of an object: its source text, or else the fields of its document."""

    type: str
    description: str = ""
    source: str | None = None
    fields: dict[str, Any] = Factory(dict)
    traits: dict[str, Any] = Factory(dict)
    """Further attributes of the stored object, such as `fixed_point`."""


def head(values: ET.Element, path: str) -> ET.Element:
    """Find the element without which the file describes nothing."""
    found = values.find(path)
    if found is None:
        raise ValueError(f"it has no {path}")
    return found


def text(node: ET.Element, path: str) -> str:
    """Read a text. Blanks at its end do not count in ABAP."""
    return node.findtext(path, "").rstrip()


def code(node: ET.Element, path: str) -> str:
    """Read a name or a key."""
    return text(node, path).strip().upper()


def flag(node: ET.Element, path: str) -> bool:
    """Read `X`, or `true` as the RAP types write it."""
    return code(node, path) in {"X", "TRUE"}


def number(node: ET.Element, path: str) -> int:
    """Read digits."""
    digits = code(node, path) or "0"
    if not digits.isdecimal():
        raise ValueError(f"{path} is {digits}, not a number")
    return int(digits)


def choice(node: ET.Element, path: str, meanings: dict[str, str]) -> str:
    """Translate a key."""
    key = code(node, path)
    if key not in meanings:
        known = ", ".join(filter(None, meanings))
        raise ValueError(f"{path} is {key or 'empty'}, not one of {known}")
    return meanings[key]


def built_in(node: ET.Element, prefix: str = "") -> dict[str, Any]:
    """Read a built-in type with its sizes."""
    key = code(node, f"{prefix}DATATYPE")
    return {
        "data_type": _LONG_TYPES.get(key, key),
        "length": number(node, f"{prefix}LENG"),
        "decimals": number(node, f"{prefix}DECIMALS"),
    }
