"""SAP's text tables, with the rows of the repository's objects in each of their languages."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from adt_testkit.simulator.documents import store
from adt_testkit.simulator.documents.layouts import LAYOUTS
from adt_testkit.simulator.sql.tables import Row, Table
from adt_testkit.simulator.state.repository import MAIN
from adt_testkit.simulator.state.system import System

KEYS = {"EN": "E", "DE": "D", "FR": "F", "ES": "S", "IT": "I"}
_LABELS = {
    "SCRTEXT_S": "short_label",
    "SCRTEXT_M": "medium_label",
    "SCRTEXT_L": "long_label",
    "REPTEXT": "heading_label",
}
# The kinds of object; the columns of name, language and description; further columns.
_HEADS: dict[str, tuple[str, str, dict[str, str]]] = {
    "DD01T": ("DOMA", "DOMNAME DDLANGUAGE DDTEXT", {}),
    "DD02T": ("TABL", "TABNAME DDLANGUAGE DDTEXT", {}),
    "DD04T": ("DTEL", "ROLLNAME DDLANGUAGE DDTEXT", _LABELS),
    "T100T": ("MSAG", "ARBGB SPRSL STEXT", {}),
    "TRDIRT": ("PROG INCL", "NAME SPRSL TEXT", {}),
    "SEOCLASSTX": ("CLAS INTF", "CLSNAME LANGU DESCRIPT", {}),
    "TLIBT": ("FUGR", "AREA SPRAS AREAT", {}),
    "TSTCT": ("TRAN", "TCODE SPRSL TTEXT", {}),
}


def _stored(system: System, kinds: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Name, language key and fields of each active object, in each language that it has."""
    for found in system.repository.objects.values():
        if found.type.kind in kinds.split() and (active := found.parts[MAIN].active):
            own = {"description": found.header("active").description}
            own = store.load(active) if found.type in LAYOUTS else own
            for language, fields in {**found.translations, found.language: own}.items():
                yield found.name, KEYS.get(language, language), fields


def _heads(table: str, system: System) -> Iterator[Row]:
    kinds, columns, more = _HEADS[table]
    for name, key, fields in _stored(system, kinds):
        row = dict(zip(columns.split(), (name, key, fields.get("description")), strict=True))
        yield row | {"AS4LOCAL": "A"} | {column: fields.get(own) for column, own in more.items()}


def _head_table(table: str) -> Table:
    _, columns, more = _HEADS[table]
    name, language, text = columns.lower().split()
    state = {"as4local": "key char(1)"} if table.startswith("DD") else {}
    texts = dict.fromkeys((text, *map(str.lower, more)), "char(80)")
    return Table.of({name: "key char(40)", language: "key lang"} | state | texts)


def _messages(system: System) -> Iterator[Row]:
    for name, key, fields in _stored(system, "MSAG"):
        for each in fields.get("messages", ()):
            yield {"SPRSL": key, "ARBGB": name, "MSGNR": each["number"], "TEXT": each["text"]}


def fixed_values(system: System) -> Iterator[Row]:
    """Give the rows of DD07T."""
    for name, key, fields in _stored(system, "DOMA"):
        for position, each in enumerate(fields.get("fixed_values", ()), 1):
            row = {"DOMNAME": name, "DDLANGUAGE": key, "AS4LOCAL": "A", "VALPOS": position}
            yield row | {"DDTEXT": each["text"]}


_MESSAGES = Table.of(
    {"sprsl": "key lang", "arbgb": "key char(20)", "msgnr": "key char(3)", "text": "char(73)"}
)
COMPUTED = {table: (_head_table(table), partial(_heads, table)) for table in _HEADS} | {
    "T100": (_MESSAGES, partial(_messages))
}
