"""One SELECT and nothing else, with the tables that it reads known for certain."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property

from attrs import evolve, frozen

from adt_core._util.spelling import spelled
from adt_core.abap.sql_tokens import END, SqlToken, one_line, quote, tokenize, wrap
from adt_core.errors import InvalidInput

Where = Mapping[str, str | int | Iterable[str | int]]
Filter = tuple[str, str, str | None]
"""A column, an operator, and its value if it takes one."""

IN_LIST_CHUNK = 1000

_NAME = re.compile(r"(?:/[A-Z0-9_]+/[A-Z0-9_]|[A-Z_])[A-Z0-9_]*")
_NUMBER = re.compile(r"([+-]?)(\d+\.?\d*|\.\d+)(-?)")
_UP_TO = re.compile(r"UP TO (\d{1,10}) ROWS", re.IGNORECASE | re.ASCII)
_OPERATORS = (
    *("=", "<>", "<", "<=", ">", ">=", "LIKE", "NOT LIKE"),
    *("IN", "NOT IN", "IS NULL", "IS NOT NULL"),
)
_SET_OPERATORS = {"UNION", "INTERSECT", "EXCEPT"}
_AFTER_FROM = {"FIELDS", "WHERE", "GROUP", "HAVING", "ORDER", *_SET_OPERATORS}
_CLAUSES = {"SELECT", "DISTINCT", "FROM", "JOIN", "ON", "BY", "AND", "OR", "NOT", *_AFTER_FROM}
_USE_MAX_ROWS = "Leave it out, and set the number of rows with {max_rows}."
_NO_TARGET = "Leave it out: the rows come back in the reply."
_OWN_CLIENT = "Only the logon client is read. Configure another system for another client."
_FORBIDDEN = {
    ("INTO",): _NO_TARGET,
    ("APPENDING",): _NO_TARGET,
    ("PACKAGE", "SIZE"): _USE_MAX_ROWS,
    ("SELECT", "SINGLE"): "Only the outermost SELECT can have it, and no union.",
    ("FETCH", "FIRST"): _USE_MAX_ROWS,
    ("FOR", "UPDATE"): "It would lock rows.",
    ("FOR", "ALL"): "Write a JOIN or an IN list in place of FOR ALL ENTRIES.",
    ("PRIVILEGED", "ACCESS"): "It would switch off CDS access control.",
    ("CLIENT", "SPECIFIED"): _OWN_CLIENT,
    ("USING", "CLIENT"): _OWN_CLIENT,
    ("USING", "CLIENTS"): _OWN_CLIENT,
    ("USING", "ALL"): _OWN_CLIENT,
}
_BEFORE_A_NUMBER = {
    "LIMIT": _USE_MAX_ROWS,
    "TOP": _USE_MAX_ROWS,
    "OFFSET": "Page by key: ORDER BY key, and WHERE key > the last one seen.",
}


@frozen(slots=False)
class Select:
    """A statement that `parse` has accepted. `tables` are upper case, views included."""

    tokens: tuple[SqlToken, ...]
    tables: tuple[str, ...]
    limit: int | None = None
    """The rows that SINGLE or UP TO asked for. `tokens` has neither: SAP adds an UP TO."""

    def __str__(self) -> str:
        return one_line(self.tokens)

    @cached_property
    def wrapped(self) -> str:
        return wrap(self.tokens)


def parse(text: str) -> Select:
    """Accept one SELECT, with its joins, subqueries and unions, or say what is wrong with it."""
    tokens = tokenize(text)
    if len(tokens) == 1 and is_name(tokens[0].text):
        raise InvalidInput(
            f"{tokens[0].key} is only a name, and no SELECT.",
            hint=f"For its rows, give it as `name` to {spelled('data.preview')}.",
        )
    tokens, limit = _without_limit(tokens)
    return evolve(_accept(tokens), limit=limit)


def _without_limit(tokens: list[SqlToken]) -> tuple[list[SqlToken], int | None]:
    """Take SINGLE or UP TO n ROWS out, where it limits the whole result. To ABAP, 0 means all."""
    keys, depths = [token.key for token in tokens], _depths(tokens)
    outer = [index for index, depth in enumerate(depths) if depth == 0]
    last_union = max((index for index in outer if keys[index] in _SET_OPERATORS), default=0)
    if keys[:2] == ["SELECT", "SINGLE"] and not last_union:
        return [tokens[0], *_spaced(tokens[2:])], 1
    for at in (index for index in outer if index > last_union):
        if found := _UP_TO.fullmatch(" ".join(token.text for token in tokens[at : at + 4])):
            return [*tokens[:at], *_spaced(tokens[at + 4 :])], int(found[1]) or None
    return tokens, None


def sql_name(name: str, what: str = "table or view") -> str:
    upper = name.strip().upper()
    if not (name.isascii() and _NAME.fullmatch(upper)) or upper in _CLAUSES:
        raise InvalidInput(f"{name[:60]!r} is not the name of a {what}.")
    return upper


def is_name(text: str) -> bool:
    upper = text.strip().upper()
    return text.isascii() and bool(_NAME.fullmatch(upper)) and upper not in _CLAUSES


def select_from(
    table: str,
    columns: Iterable[str] = (),
    *,
    where: Where | None = None,
    filters: Iterable[Filter] = (),
    condition: str = "",
    parameters: Mapping[str, object] | None = None,
    order_by: Iterable[str] = (),
) -> Select:
    """A statement that reads this one table. Names are checked, and values are quoted."""
    text = f"SELECT {_columns(columns) or '*'} FROM {sql_name(table)}"  # noqa: S608
    if parameters:
        given = (f"{sql_name(name, 'parameter')} = {quote(v)}" for name, v in parameters.items())
        text += f"( {', '.join(given)} )"
    terms = [_comparison(column, wanted) for column, wanted in (where or {}).items()]
    terms += (_filter(*each) for each in filters)
    if own := _condition(condition):
        terms.append(f"( {own} )" if terms else own)
    if terms:
        text += f" WHERE {' AND '.join(terms)}"
    if order := _columns(order_by):
        text += f" ORDER BY {order}"
    return parse(text)


def chunks(select: Select, size: int = IN_LIST_CHUNK) -> list[Select]:
    """Statements with shorter IN lists, whose rows add up to exactly those of this one.

    Where that is not certain, as with NOT IN, OR, an aggregate or a sort, it stays whole.
    """
    tokens = select.tokens
    outer = [i for i, depth in enumerate(_depths(tokens)) if depth == 0]
    keys = [tokens[i].key for i in outer]
    unsafe = {"OR", "CASE", "DISTINCT", "GROUP", "HAVING", "ORDER", *_SET_OPERATORS}
    if "WHERE" not in keys or unsafe & set(keys) or "(" in keys[: keys.index("WHERE")]:
        return [select]
    for n, key in enumerate(keys):
        shape = [*keys[n + 1 : n + 3], *(keys[n + 3 : n + 4] or ["AND"])]
        if key != "IN" or keys[n - 2] not in {"WHERE", "AND"} or shape != ["(", ")", "AND"]:
            continue
        start, end = outer[n + 1] + 1, outer[n + 2]
        values, commas = tokens[start:end:2], tokens[start + 1 : end : 2]
        plain = all(v.kind == "literal" or v.text.isdecimal() for v in values)
        if len(values) > size and plain and all(comma.text == "," for comma in commas):
            return [
                evolve(select, tokens=(*tokens[:start], *tokenize(part), *_spaced(tokens[end:])))
                for part in _disjoint_lists(values, size)
            ]
    return [select]


def _spaced(tokens: Sequence[SqlToken]) -> list[SqlToken]:
    return [*(token._replace(spaced=True) for token in tokens[:1]), *tokens[1:]]


def _disjoint_lists(values: Sequence[SqlToken], size: int) -> list[str]:
    """Split the values of an IN list into lists that match different rows.

    Spellings that can match the same row, such as '1', '01' and 1, stay in one list.
    """
    alike: dict[object, dict[str, None]] = {}
    for value in values:
        content = value.text.strip("'` ").upper()
        number = _NUMBER.fullmatch(content)
        alike.setdefault(Decimal(number[2]) if number else content, {})[value.text] = None
    groups = [", ".join(group) for group in alike.values()]
    return [", ".join(groups[i : i + size]) for i in range(0, len(groups), size)]


def _columns(names: Iterable[str]) -> str:
    listed = [names] if isinstance(names, str) else names
    split = [part for name in listed for part in name.split(",") if part.strip() not in {"", "*"}]
    return ", ".join(sql_name(name, "column") for name in split)


def _comparison(column: str, wanted: str | int | Iterable[str | int]) -> str:
    values = [wanted] if isinstance(wanted, str | int) else list(dict.fromkeys(wanted))
    name, listed = sql_name(column, "column"), ", ".join(map(quote, values))
    if not values:
        raise InvalidInput(f"The list of values for {name} is empty.")
    return f"{name} = {listed}" if len(values) == 1 else f"{name} IN ( {listed} )"


def _filter(column: str, operator: str, value: str | None) -> str:
    name, known = sql_name(column, "column"), " ".join(operator.upper().replace("!=", "<>").split())
    if known not in _OPERATORS:
        raise InvalidInput(
            f"{operator[:40]!r} is no operator.", hint=f"Use one of: {', '.join(_OPERATORS)}."
        )
    if known.endswith("NULL"):
        return f"{name} {known}"
    if value is None:
        raise InvalidInput(f"{name} {known} needs a value.")
    if not known.endswith("IN"):
        return f"{name} {known} {quote(value)}"
    listed = re.sub(r"^\((.*)\)$", r"\1", " ".join(value.splitlines()).strip()).strip()
    try:
        values = next(csv.reader([listed], quotechar="'", skipinitialspace=True, strict=True))
    except csv.Error:
        values = []
    if not values:
        raise InvalidInput(f"{name} {known} needs a list of values, such as '261', '262'.")
    return f"{name} {known} ( {', '.join(map(quote, values))} )"


def _condition(text: str) -> str:
    """A caller's filter, which may only compare the columns of the one table."""
    tokens = tokenize(text)
    _depths(tokens)
    for token, following in zip(tokens, [*tokens[1:], END], strict=False):
        clause = token.key in {"GROUP", "ORDER"} and following.key == "BY"
        if clause or token.key in {"WHERE", "SELECT", "FROM", "JOIN", "HAVING", *_SET_OPERATORS}:
            raise InvalidInput(
                f"A filter is only a condition, like MATNR LIKE 'Z%'. It cannot have {token.key}.",
                hint="Leave out WHERE. Subqueries, joins, unions and sorting need free SQL.",
            )
    if text.strip() and not tokens:
        raise InvalidInput("The filter holds only a comment, and so would let every row through.")
    return one_line(tokens)


def _accept(tokens: list[SqlToken]) -> Select:
    if not tokens or tokens[0].key != "SELECT":
        found = f"starts with {tokens[0].text[:40]}" if tokens else "is empty"
        raise InvalidInput(f"Only one SELECT can be run, and this statement {found}.")
    depths = _depths(tokens)
    keys = [token.key for token in tokens]
    padded = [*tokens, END, END]
    last_order = max((i for i, key in enumerate(keys) if key == "ORDER"), default=len(keys))
    for index, key in enumerate(keys):
        _check_dialect(padded, index, outer=depths[index] == 0, sorting=index > last_order)
        if key == "(":
            _check_not_dynamic(padded, index)
        if (
            key == "SELECT"
            and index
            and keys[index - 1] not in {"(", "ALL", "DISTINCT"} | _SET_OPERATORS
        ):
            raise InvalidInput("Only one SELECT can be run, and a second one follows.")
    if keys.count("SELECT") != keys.count("FROM"):
        raise InvalidInput(
            "Each SELECT needs one FROM.",
            hint='Note that " starts a comment, and so does * at the start of a line.',
        )
    _check_no_comma_join(keys, depths)
    tables = (_table(padded, i + 1) for i, key in enumerate(keys) if key in {"FROM", "JOIN"})
    return Select(tuple(tokens), tuple(dict.fromkeys(tables)))


def _depths(tokens: Sequence[SqlToken]) -> list[int]:
    """How many brackets enclose each token. A bracket itself counts as outside."""
    depths, depth = [], 0
    for token in tokens:
        depth -= token.text == ")"
        if depth < 0:
            break
        depths.append(depth)
        depth += token.text == "("
    if depth:
        raise InvalidInput("The brackets in the SQL do not match.")
    return depths


def _check_dialect(tokens: Sequence[SqlToken], index: int, *, outer: bool, sorting: bool) -> None:
    before, key, after = tokens[index - 1], tokens[index].key, tokens[index + 1]
    found, hint = key, _FORBIDDEN.get((key,))
    if (key, after.key) in _FORBIDDEN:
        found, hint = f"{key} {after.key}", _FORBIDDEN[key, after.key]
    elif key in _BEFORE_A_NUMBER and after.text.isdecimal():
        hint = _BEFORE_A_NUMBER[key]
    elif outer and (key, after.key) == ("UP", "TO"):
        found, hint = "UP TO here", "Write UP TO n ROWS once, with a number, and not with SINGLE."
    elif sorting and key in {"ASC", "DESC"} and before.key not in {"BY", ","}:
        hint = f"Write {key}ENDING."
    elif key == "CONNECTION" and _names_a_connection(before, after):
        hint = "Only the system's own database is read."
    if hint:
        hint = hint.format(max_rows=spelled("data.query.max_rows"))
        raise InvalidInput(f"The SQL cannot have {found}.", hint=hint)


def _names_a_connection(before: SqlToken, after: SqlToken) -> bool:
    """Whether the word CONNECTION introduces a database connection here.

    CONNECTION is also a common name of a column or an alias, which no operand precedes.
    """
    introduces = before.key in _CLAUSES | {"AS", "CASE", "WHEN", "THEN", "ELSE"}
    follows_operand = before.kind != "symbol" or before.text == ")"
    return follows_operand and not introduces and after is not END


def _check_not_dynamic(tokens: Sequence[SqlToken], index: int) -> None:
    """Refuse a dynamic clause.

    In `WHERE (text)` SAP compiles the text at run time, and it could name any table.
    """
    before, first = tokens[index - 1], tokens[index + 1]
    in_clause = before.key in _CLAUSES
    if before.kind == "word" and not in_clause:
        return  # A function, or IN.
    closes = tokens[index + 2]
    alone = closes.text == ")" and (in_clause or not first.spaced)
    with_suffix = first.kind != "symbol" and not first.spaced and closes.text in {"(", "+", "-"}
    if alone or (with_suffix and in_clause and not closes.spaced):
        raise InvalidInput(
            f"({first.text[:40]}) is dynamic SQL, whose tables cannot be told.",
            hint="Write the clause out.",
        )


def _check_no_comma_join(keys: Sequence[str], depths: Sequence[int]) -> None:
    in_from: dict[int, bool] = {}
    for index, (key, depth) in enumerate(zip(keys, depths, strict=True)):
        if key == "(":
            nested_join = in_from.get(depth, False) and keys[index - 1] in {"FROM", "JOIN", "("}
            in_from[depth + 1] = nested_join
        elif key == "FROM" or (key in _AFTER_FROM and keys[index - 1] != "AS"):
            in_from[depth] = key == "FROM"
        elif key == "," and in_from.get(depth):
            raise InvalidInput("FROM cannot list tables with commas.", hint="Write a JOIN.")


def _table(tokens: Sequence[SqlToken], index: int) -> str:
    while tokens[index].text == "(":
        index += 1
    name = tokens[index].key
    if name == "SELECT":
        raise InvalidInput("ABAP SQL has no subquery in FROM.", hint="Write a JOIN, or use IN.")
    generated = name.startswith("HIERARCHY") and tokens[index + 1].text == "("
    if generated or not is_name(name):
        raise InvalidInput(
            f"FROM and JOIN need the name of a table or view, not {name[:40]!r}.",
            hint="Other sources are refused, since their tables cannot be told.",
        )
    return name
