"""Edits to the text of a TOML file that leave every other line, and every comment, as it is.

tomlkit counts the comments above a header to the table before it. Left to itself, it would put a
new key below them, and delete them with that table.
"""

import re
import secrets
import tomllib
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable, Table

_HEADER_WITH_COMMENTS = re.compile(r"(?:^[ \t]*\n)*(?:^[ \t]*#.*\n)*^[ \t]*\[", re.MULTILINE)
_BASIC_STRING = r'"""(?:\\[\s\S]|[^\\])*?"{3,5}|"(?:\\.|[^"\\\n])*"'
_LITERAL_STRING = r"'''[\s\S]*?'{3,5}|'[^'\n]*'"
_STRING_OR_COMMENT = re.compile(f"{_BASIC_STRING}|{_LITERAL_STRING}|(#.*)")


def spelling(table: Mapping[str, Any], key: str) -> str:
    """The key in the letter case that the table has it in."""
    return next((own for own in table if own.upper() == key.upper()), key)


def with_top_value(text: str, key: str, value: object) -> str:
    """The text with a top-level key set. None removes the key."""
    document = tomlkit.parse(text)
    if value is None or spelling(document, key) in document:
        _set(document, key, value)
        return _with_comments_of(text, document.as_string())
    first = _HEADER_WITH_COMMENTS.search(text)
    at = first.start() if first else len(text)
    return text[:at] + tomlkit.dumps({key: value}) + text[at:]


def with_table(text: str, parent: str, name: str, values: Mapping[str, object]) -> str:
    """The text with a new table at its end."""
    document = tomlkit.parse(text)
    parent = spelling(document, parent)
    if isinstance(inline := document.get(parent), InlineTable):
        inline[name] = dict(values)
        return document.as_string()
    gap = "" if text.endswith("\n\n") or not text else "\n"
    return text + gap + tomlkit.dumps({parent: {name: dict(values)}})


def with_values(text: str, parent: str, name: str, values: Mapping[str, object]) -> str:
    """The text with these keys of a table set. None removes a key."""
    document: Any = tomlkit.parse(text)
    tables = document[spelling(document, parent)]
    table = tables[spelling(tables, name)]
    below = _cut_closing_comments(table)
    for key, value in values.items():
        _set(table, key, value)
    if below:
        table.value.body.extend(below)
    return _with_comments_of(text, document.as_string())


def without_table(text: str, parent: str, name: str) -> str:
    document: Any = tomlkit.parse(text)
    parent = spelling(document, parent)
    del document[parent][spelling(document[parent], name)]
    text = _with_comments_of(text, document.as_string())
    return text if parent in tomlkit.parse(text) else text + tomlkit.dumps({parent: {}})


def with_table_renamed(text: str, parent: str, old: str, new: str) -> str:
    """The text with a key renamed in each table called `parent`, at any depth."""
    mark, key = f"x{secrets.token_hex(16)}", tomlkit.key(new).as_string()

    def renamed(found: re.Match[str]) -> str:
        """The parser tells whether this occurrence of the name is that key."""
        with suppress(tomllib.TOMLDecodeError):
            marked = tomllib.loads(text[: found.start()] + mark + text[found.end() :])
            if _has_key(marked, parent, mark):
                return key
        return found[0]

    return re.sub(rf"""(["']?){re.escape(old)}\1""", renamed, text, flags=re.IGNORECASE)


def _has_key(table: Mapping[str, Any], parent: str, key: str) -> bool:
    return any(
        (name.lower() == parent and key in inner) or _has_key(inner, parent, key)
        for name, inner in table.items()
        if isinstance(inner, dict)
    )


def _with_comments_of(old: str, new: str) -> str:
    """`new` with the comments that it has lost, each where it stood.

    One from the end of a line gets a line of its own, which names the key but not its value.
    """
    comments = _comments(old)
    lost = Counter(comments.values()) - Counter(_comments(new).values())
    before, after, result = old.split("\n"), new.split("\n"), []
    for tag, i, end, j, stop in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        kept: list[str] = []
        for number in range(i, i if tag == "equal" else end):
            line, comment = before[number], comments.get(number, "")
            if lost[comment] and not any(own.endswith(comment) for own in after[j:stop]):
                lost[comment] -= 1
                code = line.removesuffix(comment).partition("=")[0].strip(" \t,")
                indent = line[: len(line) - len(line.lstrip())]
                kept.append(f"{indent}# {code} (removed)  {comment}" if code else line)
            elif kept and kept[-1] and not line.strip():
                kept.append("")
        result += kept + after[j:stop]
    return "\n".join(result)


def _comments(text: str) -> dict[int, str]:
    """The comments of a text, by the index of their line."""
    found = _STRING_OR_COMMENT.finditer(text)
    return {text.count("\n", 0, match.start()): match[1] for match in found if match[1]}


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
