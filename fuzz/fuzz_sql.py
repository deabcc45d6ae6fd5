"""The SQL guard. What it would send is read again by a scanner of this file, and by SQLite."""

import re
import sqlite3
from contextlib import suppress

from common import attempt, contents

from adt_core import Effect, Policy
from adt_core.abap import sql, sql_tokens
from adt_core.errors import Refused
from adt_core.ops.data import freestyle

MAX_BYTES = 300
WORDS = [
    *("SELECT ", " FROM ", " JOIN ", " ON ", " WHERE ", " UNION ALL ", " IN ( ", " EXISTS ( "),
    *(" AS ", " FIELDS ", " GROUP BY ", " ORDER BY ", " CROSS JOIN ", " usr02 ", "USR02", " t "),
    *(" DELETE FROM t", " INTO ", "( SELECT a FROM usr02 )", "/*", "*/", "-- ", "\n*", "\r", "''"),
    *("\u017f", "\u0131", "\ufeff", "\xa0", "\u2028", "~", "@", " HAVING ", " CASE ", " WITH "),
]
_EXAMPLES = [
    "SELECT a, b FROM t WHERE a IN ( 1, 2, '3', '03' ) AND b = 'x''y'",
    "SELECT t~a FROM ( t INNER JOIN u ON t~a = u~a ) LEFT JOIN usr02 ON 1 = 1",
    "SELECT a FROM t WHERE EXISTS ( SELECT * FROM u ) UNION SELECT a FROM usr02",
    "SELECT a FROM t AS fields WHERE b = 'FROM usr02'. \" comment",
    "a = 1 AND ( b LIKE 'Z%' OR b IS NULL )",
]
_BLOCKED = "USR02"
_LITERAL = re.compile(r"'[^'\r\n]*'|`[^`\r\n]*`")
_SOURCE = re.compile(r"(?<![\w~@$/-])(?:FROM|JOIN)[\s(]+([\w/]+)")

_database = sqlite3.connect(":memory:", cached_statements=0)
for _table in ("t", "u", _BLOCKED):
    _database.execute(f"CREATE TABLE {_table} (a, b)")


def seeds(files):
    yield from (example.encode() for example in _EXAMPLES)
    for text in contents(files, ".abap"):
        for found in re.findall(r"(?i)\bSELECT\s[^.]+", text)[:1]:
            yield re.sub(r"(?i)\bSINGLE\b|\bINTO\s+(TABLE\s+)?\S+|@", "", found).encode()


def check(data: bytes) -> None:
    text = data.decode(errors="replace")
    if select := attempt(sql.parse, text):
        _check_sent(select)
        for chunk in sql.chunks(select, 2)[:3]:
            assert _check_sent(chunk) <= set(select.tables)
    if select := attempt(sql.select_from, "t", condition=text):
        assert _check_sent(select) <= {"T"}, "a filter reads another table"
    if literal := attempt(sql_tokens.quote, text):
        assert [token.text for token in sql_tokens.tokenize(literal)] == [literal]
        assert literal[1:-1].replace("''", "'") == text


def _check_sent(select) -> set[str]:
    """The result is the tables that the request reads."""
    if not (operation := attempt(freestyle, select, 1, Effect.SQL)):
        return set()
    sent = operation.request.body.decode()
    assert all(len(line) <= 255 and line[0] != "*" for line in sent.split("\r\n"))
    code = _LITERAL.sub(" ? ", sent).upper()
    assert code.startswith("SELECT")
    assert not set(code) & set(".;:\"'`|\\"), "a second statement, or a comment"
    again = attempt(sql_tokens.tokenize, sent)
    assert [t.text for t in again or ()] == [t.text for t in select.tokens]
    read = set(_SOURCE.findall(code)) | _read_by_sqlite(sent)
    assert read <= set(operation.tables), "a table that the gate does not see"
    if _BLOCKED in read:
        with suppress(Refused):
            for table in operation.tables:
                Policy.permissive().check_table(table)
            raise AssertionError("a blocked table passes")
    return read


def _read_by_sqlite(sent: str) -> set[str]:
    read = set()

    def note(action: int, table: str, *_rest: object) -> int:
        if action == sqlite3.SQLITE_READ:
            read.add(table.upper())
        return sqlite3.SQLITE_OK

    _database.set_authorizer(note)
    # Only in SQLite can a table follow IN, and only there do -- and backquotes mean what they do.
    if not re.search(r"(?i)IN\s+[^\s(]|--|`", sent):
        with suppress(sqlite3.Error):
            _database.execute(f"EXPLAIN {sent.replace('~', '.')}")
            return read
    return set()
