"""Reading a statement as SAP's data preview does, and spelling it for SQLite."""

import re
from collections.abc import Mapping, Sequence

from adt_testkit.simulator.sql.tables import Column
from adt_testkit.simulator.wire.errors import SapError

_LINE = 255
_TOKEN = re.compile(r"'(?:[^']|'')*'|`[^`]*`|[\w/$]+~\*|[\w/$~]+|<>|<=|>=|&&|\S")
_SAME = frozenset(
    re.findall(
        r"\S+",
        """SELECT DISTINCT FROM AS INNER LEFT RIGHT OUTER CROSS JOIN ON WHERE AND OR NOT IN LIKE
        ESCAPE BETWEEN IS NULL EXISTS GROUP BY HAVING ORDER UNION ALL CASE WHEN
        THEN ELSE END ( ) , * + - / = < > <= >= <>""",
    )
)
_FUNCTIONS = {"COUNT", "SUM", "MIN", "MAX", "AVG", "ABS", "UPPER", "LOWER", "LENGTH", "COALESCE"}
_RENAMED = {"ASCENDING": "ASC", "DESCENDING": "DESC", "&&": "||", "EQ": "=", "NE": "<>"}
_RENAMED |= {"LT": "<", "GT": ">", "LE": "<=", "GE": ">="}


def refusal(text: str, number: str = "", *variables: str) -> SapError:
    """A statement that does not compile."""
    key = f"ADT_DATAPREVIEW_MSG/{number}" if number else ""
    return SapError(400, "ExceptionDataPreviewGeneral", text, key, *variables)


def as_compiled(body: str) -> str:
    """Give what is left of the text: SAP cuts lines, and knows no literals when it does so."""
    lines = [line[:_LINE] for line in re.split(r"\r?\n", body.strip("\r\n"))]
    if '"' in lines[-1]:
        raise refusal("The comment on the last line hides the INTO clause")
    kept = (line.partition('"')[0] for line in lines if not line.lstrip().startswith("*"))
    return " ".join(" ".join(kept).split())


def tokens_of(statement: str) -> list[str]:
    """Split a statement. All but literals is upper case, and FIELDS is moved behind SELECT."""
    tokens = [t if t[0] in "'`" else t.upper() for t in _TOKEN.findall(statement)]
    if tokens[:1] != ["SELECT"] or "." in tokens or ";" in tokens:
        raise refusal("Only one SELECT statement is allowed")
    if tokens[1:2] == ["FROM"] and "FIELDS" in tokens:
        start = tokens.index("FIELDS")
        ends = (i for i, t in enumerate(tokens) if i > start and t in {"WHERE", "GROUP", "ORDER"})
        end = next(ends, len(tokens))
        return ["SELECT", *tokens[start + 1 : end], *tokens[1:start], *tokens[end:]]
    return tokens


def table_names(tokens: Sequence[str]) -> list[str]:
    """List what follows FROM and JOIN."""
    starts = (i + 1 for i, token in enumerate(tokens) if token in {"FROM", "JOIN"})
    return list(dict.fromkeys(next((t for t in tokens[i:] if t != "("), "") for i in starts))


def without_arguments(tokens: Sequence[str]) -> tuple[list[str], dict[str, dict[str, str]]]:
    """Take out the `( name = value, ... )` that follows a view, and give the values by view."""
    rest, arguments = list(tokens), {}
    for index in reversed(range(1, len(rest) - 1)):
        is_view = rest[index - 1] in {"FROM", "JOIN"} and rest[index] != "("
        if is_view and rest[index + 1] == "(" and ")" in rest[index:]:
            given = rest[index + 2 : rest.index(")", index)]
            values = (value.strip("'`").replace("''", "'") for value in given[2::4])
            arguments[rest[index]] = dict(zip(given[::4], values, strict=False))
            del rest[index + 1 : index + len(given) + 3]
    return rest, arguments


def bare(token: str) -> str:
    """Drop the table from `table~column`."""
    return token.rpartition("~")[2]


def check_clauses(tokens: Sequence[str]) -> None:
    """Refuse what SQLite would run, and SAP's data preview does not."""
    for word in {"INTERSECT", "EXCEPT", "FULL", "OVER"} & set(tokens):
        raise refusal(f'"{word}" is invalid here (due to grammar)', "004")
    for keyword, name, alias in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if keyword in {"FROM", "JOIN"} and name != "(" and alias not in _SAME:
            raise refusal(f'"{alias}" is invalid here (due to grammar)', "004")
    listed = tokens[1 : tokens.index("FROM")]
    if listed[:4] == ["COUNT", "(", "*", ")"] and "," not in listed and "GROUP" in tokens:
        raise refusal('Incorrect nesting: "CATCH" is not within the open "TRY"', "004")
    if listed[:1] == ["DISTINCT"] and "*" not in listed and "ORDER" in tokens:
        for word in set(tokens[tokens.index("ORDER") :]) - {*listed, *_SAME, *_RENAMED}:
            raise refusal(f'"{word}" from the ORDER BY clause is missing in the SELECT list')


def check_conditions(tokens: Sequence[str], columns: Mapping[str, Column]) -> None:
    """Refuse in WHERE the client column, LIKE on a number, and a literal longer than its column."""
    compared: Column | None = None
    column: Column | None = None
    for token in tokens[tokens.index("WHERE") :] if "WHERE" in tokens else ():
        if token[0] == "'" and compared:
            if 0 < compared.length < len(token[1:-1].replace("''", "'").rstrip()):
                raise refusal(f"{token} is not a valid value for {compared.name}")
        elif token not in {"=", "<>", "IN", "NOT", "(", ","}:
            if token == "LIKE" and column and column.is_number:  # noqa: S105
                raise refusal("A LIKE condition can only be used with character-like fields")
            column = columns.get(bare(token))
            if column and column.type == "CLNT":
                raise refusal(f'The client field "{column.name}" cannot be specified in WHERE')
            compared = column if column and not column.is_number else None


def to_sqlite(tokens: Sequence[str], columns: Mapping[str, Column]) -> str:
    """Translate word by word. Whatever else SQLite would take becomes a name, and so fails."""
    words: list[str] = []
    for index, token in enumerate(tokens):
        called = tokens[index + 1 : index + 2] == ["("]
        if token == "INITIAL" and "IS" in words[-2:]:  # noqa: S105
            negated = words.pop() == "NOT" and words.pop()
            column = columns.get(bare(tokens[index - (3 if negated else 2)]))
            words += ["<>" if negated else "=", f"'{column.stored(None) if column else ''}'"]
        elif token in _SAME or token.isdecimal() or (called and token in _FUNCTIONS):
            words.append(token)
        elif token[0] in "'`" and len(token) > 1:
            words.append(token if token[0] == "'" else "'" + token[1:-1].replace("'", "''") + "'")
        elif token in _RENAMED:
            words.append(_RENAMED[token])
        elif re.fullmatch(r"[\w/$]+(~([\w/]+|\*))?", token):
            words.append(".".join(p if p == "*" else f"[{p}]" for p in token.split("~")))
        else:
            raise refusal(f'"{token}" is invalid here (due to grammar)')
    return " ".join(words)
