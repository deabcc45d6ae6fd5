"""The tables and views that ABAP SQL statements read and change.

Only the text is read. `MODIFY name FROM row` is also the syntax for an internal table, so a name
does not count there if the source declares it. Dynamic names and native SQL are not seen.
"""

import re
from collections.abc import Iterator, Sequence

from attrs import frozen

from adt_core.abap.statements import split

_NAME = re.compile(r"/\w{1,20}/\w{1,30}|[A-Z]\w{0,29}", re.ASCII)
_QUERIES = frozenset({"SELECT", "WITH", "OPEN"})
_CHANGES = frozenset({"INSERT", "UPDATE", "MODIFY", "DELETE"})
_TYPED = frozenset({"TYPE", "LIKE", "STRUCTURE", "OCCURS", "FOR"})
_INLINE = frozenset({"DATA", "FINAL", "VALUE", "REFERENCE"})
_OF_INTERNAL_TABLES = frozenset({"INDEX", "TRANSPORTING", "TO", "KEY", "ASSIGNING"})


@frozen
class TableAccess:
    """A table or view that a statement names, in upper case. It need not exist."""

    name: str
    writes: bool


def table_accesses(*sources: str) -> list[TableAccess]:
    """The tables that the parts of one object use, each once and in order of appearance."""
    statements = [(each.keyword, each.words) for source in sources for each in split(source)]
    declared = {name for _, words in statements for name in _declared(words)}
    writes: dict[str, bool] = {}
    for keyword, words in statements:
        if keyword in _CHANGES and (name := _changed(words, declared)):
            writes[name] = True
        if keyword in _QUERIES | _CHANGES and "SELECT" in words:
            for name in _selected(words[words.index("SELECT") :]):
                writes.setdefault(name, False)
    return [TableAccess(name, each) for name, each in writes.items() if _NAME.fullmatch(name)]


def _declared(words: Sequence[str]) -> Iterator[str]:
    padded = ["", "", *words, ""]
    for earlier, before, word, after in zip(padded, padded[1:], words, padded[3:], strict=False):
        is_inline = before == "(" and earlier.lstrip("@") in _INLINE
        is_typed = after in _TYPED and words[0] not in _QUERIES
        if is_typed or is_inline or (earlier, before) == ("BEGIN", "OF"):
            yield word.removeprefix("!")


def _changed(words: Sequence[str], declared: set[str]) -> str | None:
    match words:
        case ["DELETE", "FROM", "MEMORY" | "DATABASE" | "SHARED", *_] | ["MODIFY", "SCREEN", *_]:
            return None
        case ["UPDATE", name, *_] | ["DELETE", "FROM", name, *_] | ["INSERT", "INTO", name, *_]:
            return name
        case [_, name] | [_, name, "FROM" | "CLIENT" | "USING" | "CONNECTION", *_]:
            is_internal = name in declared or not _OF_INTERNAL_TABLES.isdisjoint(words[2:])
            return None if is_internal else name
    return None


def _selected(words: Sequence[str]) -> Iterator[str]:
    for index, word in enumerate(words):
        if word in {"FROM", "JOIN"}:
            rest = words[index + 1 :]
            # Brackets open a join if one follows the name; else they hold a variable.
            start = next((at for at, each in enumerate(rest) if each != "("), len(rest))
            if start < len(rest) and not (start and ")" in rest[start + 1 : start + 2]):
                yield rest[start]
