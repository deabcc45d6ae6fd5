"""Server-driven types. Most have SAP's JSON format in the repository too."""

import json
from xml.etree import ElementTree as ET

from adt_testkit.simulator.abapgit.translations import LANGUAGES
from adt_testkit.simulator.abapgit.values import Content, code, flag, head, number, text

_BUFFERING = {"": "none", "X": "mainBuffer"}


def description(source: str) -> str:
    """Read it from the header of a JSON file."""
    try:
        document = json.loads(source)
    except ValueError as error:
        raise ValueError(f"its JSON is malformed: {error}") from None
    match document:
        case {"header": {"description": str(found)}} if min(found, default=" ") >= " ":
            return found
    raise ValueError("its JSON has no header with a description in one line of text")


def number_range(values: ET.Element) -> Content:
    """Write the JSON source of a number range object, which abapGit keeps as XML."""
    own, title, key = (
        head(values, "ATTRIBUTES"),
        text(values, "TEXT/TXT"),
        code(values, "TEXT/LANGU"),
    )
    try:
        warning = float(code(own, "PERCENTAGE") or 0)
    except ValueError:
        raise ValueError("PERCENTAGE is not a number") from None
    source = {
        "formatVersion": "1",
        "header": {"description": title, "originalLanguage": LANGUAGES.get(key, key).lower()},
        "interval": {
            "numberLengthDomain": code(own, "DOMLEN"),
            "percentWarning": warning,
            "subType": code(own, "DTELSOBJ"),
            "untilYear": flag(own, "YEARIND"),
            "rolling": not flag(own, "NONRSWAP"),
            "prefix": False,
        },
        "configuration": {
            "buffering": _BUFFERING.get(code(own, "BUFFER"), "parallel"),
            "bufferedNumbers": number(own, "NOIVBUFFER"),
        },
    }
    return Content("NROB", title, json.dumps(source, indent=2, ensure_ascii=False))
