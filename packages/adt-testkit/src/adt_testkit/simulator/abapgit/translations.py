"""The texts in further languages that an XML file holds."""

from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree as ET

from adt_testkit.simulator.abapgit import dictionary, documents, programs
from adt_testkit.simulator.abapgit.values import code, text
from adt_testkit.simulator.sql.texts import KEYS

_Fields = dict[str, Any]
LANGUAGES = {key: language for language, key in KEYS.items()}


def _described(tag: str) -> Callable[[list[ET.Element]], _Fields]:
    return lambda rows: {"description": text(rows[0], tag)}


def _labels(rows: list[ET.Element]) -> _Fields:
    return {"description": text(rows[0], "DDTEXT"), **dictionary.labels(rows[0])}


def _fixed_values(rows: list[ET.Element]) -> _Fields:
    numbered = enumerate(map(dictionary.fixed_value, rows), 1)
    return {"fixed_values": [each | {"position": position} for position, each in numbered]}


def _messages(rows: list[ET.Element]) -> _Fields:
    return {"messages": [documents.message(row) | {"documented": False} for row in rows]}


def _text_pool(rows: list[ET.Element]) -> _Fields:
    title = text(rows[0], "TEXTPOOL/item[ID='R']/ENTRY")
    return {"description": title, **programs.text_pool(rows[0].findall("TEXTPOOL/item"))}


# A table of the file, its column for the language, and what the rows of one language say.
_TABLES = (
    ("DD01_TEXTS", "DDLANGUAGE", _described("DDTEXT")),
    ("DD02_TEXTS", "DDLANGUAGE", _described("DDTEXT")),
    ("DD04_TEXTS", "DDLANGUAGE", _labels),
    ("DD07_TEXTS", "DDLANGUAGE", _fixed_values),
    ("T100T", "SPRSL", _described("STEXT")),
    ("T100_TEXTS", "SPRSL", _messages),
    ("DESCRIPTIONS_CLASS", "LANGU", _described("DESCRIPT")),
    ("I18N_TPOOL", "LANGUAGE", _text_pool),
)


def of(values: ET.Element) -> dict[str, _Fields]:
    """Give the translated fields for each language that the simulator knows."""
    found: dict[str, _Fields] = {}
    for table, column, read in _TABLES:
        for key, language in LANGUAGES.items():
            if rows := [row for row in values.findall(f"{table}/*") if code(row, column) == key]:
                found.setdefault(language, {}).update({k: v for k, v in read(rows).items() if v})
    return found
