"""Running one statement, and telling the caller what to do about SAP's refusal."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core._util.progress import report
from adt_core._util.wording import listing
from adt_core.abap import sql
from adt_core.abap.sql import Filter, Select, Where
from adt_core.errors import AdtError, NotAuthorized, NotFound, SapError, Unsupported
from adt_core.ops.data import MAX_ROWS, Table, check_max_rows, freestyle
from adt_core.ops.search import quick_search
from adt_core.wire.operation import Effect

_UNKNOWN_COLUMN = "ADT_DATAPREVIEW_MSG/004"
_UNKNOWN_TABLE = "ADT_DATAPREVIEW_MSG/022"
_NOT_AUTHORIZED = "ADT_DATAPREVIEW_MSG/023"
_LISTED_COLUMNS = 60
_HINTED_TABLES = 4
_DIALECT = (
    "This is ABAP SQL: commas between columns, alias~field, AS before an alias, blanks inside"
    " brackets, quoted decimals, no literal longer than its column. Older releases refuse some"
    " joins and subqueries."
)
_REFUSED_FORMS = {
    r" (INTERSECT|EXCEPT) ": "Write IN or NOT EXISTS in place of INTERSECT and EXCEPT.",
    r" FULL (OUTER )?JOIN ": "There is no FULL JOIN: write a UNION of two outer joins.",
    r" OVER \(": "The data preview runs no window functions.",
    r"^SELECT COUNT \( \* \) (AS \S+ )?FROM .* GROUP BY ": (
        "List the grouping columns beside COUNT(*): alone, SAP takes it for a single value."
    ),
    r" WHERE (.* )?(\S+~)?(MANDT|CLIENT)( |$)": (
        "Leave the client column out of the condition: the logon client applies."
    ),
}


async def read(ctx: ServiceContext, select: Select, max_rows: int, effect: Effect) -> Table:
    check_max_rows(max_rows)
    most = min(max_rows, select.limit or max_rows)
    try:
        table = await _read_chunks(ctx.workflow(), select, most, effect)
    except SapError as error:
        raise await _explained(ctx, select, effect, error) from None
    if not (select.limit and table.truncated):
        return table
    total = table.total and min(table.total, select.limit)
    return evolve(table, truncated=most < select.limit, total=total)


async def lookup(
    ctx: ServiceContext,
    table: str,
    columns: Iterable[str] = (),
    where: Where | None = None,
    *,
    order_by: Iterable[str] = (),
    max_rows: int = MAX_ROWS,
    effect: Effect = Effect.DATA,
) -> Table:
    check_max_rows(max_rows)
    wanted = {
        column: [values] if isinstance(values, str | int) else list(values)
        for column, values in (where or {}).items()
    }
    if not all(wanted.values()):
        ctx.executor.require(effect)
        return Table()
    select = sql.select_from(table, columns, where=wanted, order_by=order_by)
    return await read(ctx, select, max_rows, effect)


async def newest(
    ctx: ServiceContext,
    table: str,
    columns: Iterable[str],
    filters: Iterable[Filter],
    *,
    by: str,
    max_rows: int,
) -> Table:
    """The rows of a log with the highest values in the column `by`."""
    select = sql.select_from(table, columns, filters=filters, order_by=[by])
    return await read(ctx, sql.parse(f"{select} DESCENDING"), max_rows, Effect.DATA)


def data_or_sql(ctx: ServiceContext) -> Effect:
    """The effect to read one table with. Whoever may write the SELECT may have it written."""
    only_sql = ctx.executor.allows(Effect.SQL) and not ctx.executor.allows(Effect.DATA)
    return Effect.SQL if only_sql else Effect.DATA


async def _read_chunks(ctx: ServiceContext, select: Select, max_rows: int, effect: Effect) -> Table:
    first, *rest = sql.chunks(select)
    table = await ctx.executor.run(freestyle(first, max_rows, effect))
    for number, chunk in enumerate(rest, 2):
        if table.truncated:
            return evolve(table, total=None, sql=str(select))
        report(f"Part {number} of {len(rest) + 1} of the IN list")
        more = await ctx.executor.run(freestyle(chunk, max(max_rows - len(table), 1), effect))
        cells = table.cells + more.cells
        table = Table(
            table.columns or more.columns,
            cells[:max_rows],
            truncated=more.truncated or len(cells) > max_rows,
            total=None if more.total is None else len(table) + more.total,
            sql=str(select),
        )
    return table


async def _explained(
    ctx: ServiceContext, select: Select, effect: Effect, error: SapError
) -> SapError:
    """Turn SAP's refusal into an error with advice.

    The message key decides, since the text follows the logon language.
    """
    key = str(error.key)
    if key == _NOT_AUTHORIZED:
        hint = f"{NotAuthorized.hint} A cloud system shows only its own and released objects."
        return _recast(error, NotAuthorized, hint)
    if key == _UNKNOWN_TABLE or (isinstance(error, NotFound) and not error.status):
        return _recast(error, NotFound, await _similar_tables(ctx, select, error))
    if error.status == 404:
        return _recast(error, Unsupported, "This system does not serve the data preview.")
    if error.status in {400, 500}:
        hints = [error.hint, _DIALECT]
        if key == _UNKNOWN_COLUMN and (known := await _columns(ctx, select, effect, error)):
            hints = [known]
        hints += _advice(select, error)
        error.hint = " ".join(filter(None, hints))
    return error


def _advice(select: Select, error: SapError) -> list[str]:
    """Advice on SQL forms that live systems refuse with a message that hides the cause."""
    words = " ".join("'" if token.kind == "literal" else token.key for token in select.tokens)
    advice = [hint for pattern, hint in _REFUSED_FORMS.items() if re.search(pattern, words)]
    if "parameter" in error.text.lower():
        advice.append("A view's parameters follow its name, or go into `parameters` of a preview.")
    return advice


def _recast(error: SapError, kind: type[SapError], hint: str) -> SapError:
    return kind(
        error.text,
        status=error.status,
        type=error.type,
        key=error.key,
        properties=error.properties,
        hint=hint,
    )


def _words(error: SapError) -> list[str]:
    """The words of the message, among which SAP names the culprit in any language."""
    text = error.text.upper()
    return "".join(c if c.isalnum() or c in "_/" else " " for c in text).split()


async def _similar_tables(ctx: ServiceContext, select: Select, error: SapError) -> str:
    general = "It must be an active table, view or CDS entity, and not a structure."
    name = next((t for t in select.tables if t in _words(error)), select.tables[0])
    try:
        hits = await ctx.executor.run(quick_search(f"{name[: max(len(name) - 2, 3)]}*", 200))
    except AdtError:
        return general
    names = {hit.name for hit in hits if hit.type.startswith(("TABL/DT", "VIEW", "DDLS", "STOB"))}
    close = get_close_matches(name, sorted(names - {name}), 5)
    return f"{general} Similar names: {', '.join(close)}." if close else general


async def _columns(ctx: ServiceContext, select: Select, effect: Effect, error: SapError) -> str:
    """Advice on an unknown column.

    SAP also uses this key for other faults, so it must name a word that is not a column.
    """
    named = {token.key.rpartition("~")[2] for token in select.tokens if token.kind == "word"}
    variables = " ".join(error.key.variables if error.key else ()).upper()
    quoted = [word for word in _words(error) if word in named and f'"{word}"' in variables]
    quoted = quoted or [word for word in variables.split() if word in named]
    lines = []
    for table in select.tables[:_HINTED_TABLES] if quoted else ():
        try:
            sample = await ctx.executor.run(freestyle(sql.select_from(table), 1, effect))
        except AdtError:
            continue
        names = [column.name for column in sample.columns]
        close = get_close_matches(quoted[0], names)
        closest_first = list(dict.fromkeys([*close, *names]))
        lines.append(f"{table} has {listing(closest_first, _LISTED_COLUMNS)}.")
    return " ".join(lines)
