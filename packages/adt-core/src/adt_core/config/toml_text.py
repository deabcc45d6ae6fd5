"""Edits to the text of a TOML file that leave every other line as it is.

tomlkit counts the comments above a header to the table before it. Left to itself, it would put a
new key below them, and delete them with that table.
"""

import re
import secrets
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable, Table

_HEADER_WITH_COMMENTS = re.compile(r"(?:^[ \t]*\n)*(?:^[ \t]*#.*\n)*^[ \t]*\[", re.MULTILINE)


def spelling(table: Mapping[str, Any], key: str) -> str:
    """The key in the letter case that the table has it in."""
    return next((own for own in table if own.upper() == key.upper()), key)


def with_top_value(text: str, key: str, value: object) -> str:
    """None removes the key."""
    document = tomlkit.parse(text)
    if value is None or spelling(document, key) in document:
        _set(document, key, value)
        return document.as_string()
    first = _HEADER_WITH_COMMENTS.search(text)
    at = first.start() if first else len(text)
    return text[:at] + tomlkit.dumps({key: value}) + text[at:]


def with_table(text: str, parent: str, name: str, values: Mapping[str, object]) -> str:
    """A new table goes to the end of the file."""
    document = tomlkit.parse(text)
    parent = spelling(document, parent)
    if isinstance(inline := document.get(parent), InlineTable):
        inline[name] = dict(values)
        return document.as_string()
    gap = "" if text.endswith("\n\n") or not text else "\n"
    return text + gap + tomlkit.dumps({parent: {name: dict(values)}})


def with_values(text: str, parent: str, name: str, values: Mapping[str, object]) -> str:
    """None removes a key."""
    document: Any = tomlkit.parse(text)
    tables = document[spelling(document, parent)]
    table = tables[spelling(tables, name)]
    below = _cut_closing_comments(table)
    for key, value in values.items():
        _set(table, key, value)
    if below:
        table.value.body.extend(below)
    return str(document.as_string())


def without_table(text: str, parent: str, name: str) -> str:
    """Comments above the header and below the last key stay."""
    document: Any = tomlkit.parse(text)
    parent = spelling(document, parent)
    name = spelling(document[parent], name)
    table, mark = document[parent][name], secrets.token_hex(16)
    if below := _cut_closing_comments(table):
        table.value.body[:] = below
        table.comment(mark)
    else:
        del document[parent][name]
    text = re.sub(rf"^.*{mark}\n\n*", "", document.as_string(), flags=re.MULTILINE)
    return text if parent in tomlkit.parse(text) else text + tomlkit.dumps({parent: {}})


def _cut_closing_comments(table: object) -> list[Any]:
    body = table.value.body if isinstance(table, Table) else []
    cut: list[Any] = []
    while body and body[-1][0] is None:
        cut.insert(0, body.pop())
    return cut


def _set(table: Any, key: str, value: object) -> None:
    key = spelling(table, key)
    old = table.get(key)
    if value is None:
        table.pop(key, None)
    elif isinstance(old, Array) and isinstance(value, list):  # Its lines may have comments.
        for index in reversed(range(len(old))):
            if old[index] not in value:
                del old[index]
        old.extend([item for item in value if item not in old])
    else:
        table[key] = value
