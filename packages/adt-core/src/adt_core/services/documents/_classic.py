"""Transactions, views and search helps: what ADT does not serve of them is read from tables."""

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.language_keys import ENGLISH, language_key
from adt_core._repository.table_reads import data_or_sql, lookup
from adt_core.errors import AdtError, NotFound
from adt_core.ops.documents.models import Transaction, View, ViewField, header
from adt_core.ops.documents.reads import classic_object

_HEADER = "ISSIMPLE SELMETHOD TEXTTAB SELMEXIT DIALOGTYPE"
_PARAMETERS = "FLPOSITION FIELDNAME ROLLNAME SHLPINPUT SHLPOUTPUT SHLPLISPOS SHLPSELPOS DEFAULTVAL"


@frozen(kw_only=True)
class SearchHelpParameter:
    """A parameter of a search help. A position of 0 means that it is not shown there."""

    name: str
    data_element: str
    is_import: bool
    is_export: bool
    list_position: int
    selection_position: int
    default: str


@frozen(kw_only=True)
class SearchHelp:
    """A search help (SHLP). A collective one has `included` helps in place of a selection."""

    name: str
    description: str
    is_collective: bool
    selection_method: str
    """The table or view that it selects from."""
    text_table: str
    exit: str
    """The function module that adapts it."""
    dialog_type: str
    parameters: tuple[SearchHelpParameter, ...]
    included: tuple[str, ...]


async def read_transaction(ctx: ServiceContext, code: str) -> Transaction:
    found = Transaction(**header(await ctx.executor.run(classic_object("TRAN/T", code))))
    rows = await _rows_or_reason(ctx, "TSTC", ("PGMNA", "DYPNO"), {"TCODE": code})
    if isinstance(rows, str):
        return evolve(found, left_out=rows)
    return evolve(found, program=rows[0]["PGMNA"], screen=rows[0]["DYPNO"])


async def read_view(ctx: ServiceContext, name: str) -> View:
    found = View(**header(await ctx.executor.run(classic_object("VIEW/DV", name))))
    columns = ("OBJPOS", "VIEWFIELD", "TABNAME", "FIELDNAME", "KEYFLAG")
    rows = await _rows_or_reason(ctx, "DD27S", columns, {"VIEWNAME": name, "AS4LOCAL": "A"})
    if isinstance(rows, str):
        return evolve(found, left_out=rows)
    fields = (
        ViewField(row["VIEWFIELD"], row["TABNAME"], row["FIELDNAME"], row["KEYFLAG"] == "X")
        for row in sorted(rows, key=lambda row: row["OBJPOS"].zfill(4))
    )
    return evolve(found, fields=tuple(fields))


async def _rows_or_reason(
    ctx: ServiceContext, table: str, columns: tuple[str, ...], where: dict[str, str]
) -> list[dict[str, str]] | str:
    """At least one row, or the reason why there is none."""
    effect = data_or_sql(ctx)
    if not ctx.executor.allows(effect):
        return f"Reading table {table} needs SAP_ALLOW_DATA_PREVIEW=true."
    try:
        found = await lookup(ctx, table, columns, where, effect=effect)
    except AdtError as error:
        return f"Table {table} could not be read: {error.message}"
    return found.texts or f"Table {table} has no entry for it."


async def read_search_help(ctx: ServiceContext, name: str) -> SearchHelp:
    ctx = ctx.workflow()

    async def rows(table: str, columns: str) -> list[dict[str, str]]:
        """The active rows, in the order of the first column."""
        where, names = {"SHLPNAME": name, "AS4LOCAL": "A"}, columns.split()
        found = await lookup(ctx, table, names, where, order_by=names[:1], effect=data_or_sql(ctx))
        return found.texts

    if not (heads := await rows("DD30L", _HEADER)):
        raise NotFound(f"SAP has no active search help {name}.")
    head, is_collective = heads[0], heads[0]["ISSIMPLE"] != "X"
    texts = {row["DDLANGUAGE"]: row["DDTEXT"] for row in await rows("DD30T", "DDLANGUAGE DDTEXT")}
    description = texts.get(await language_key(ctx)) or texts.get(ENGLISH)
    included = await rows("DD31S", "SHPOSITION SUBSHLP") if is_collective else []
    return SearchHelp(
        name=name,
        description=description or next(iter(texts.values()), ""),
        is_collective=is_collective,
        selection_method=head["SELMETHOD"],
        text_table=head["TEXTTAB"],
        exit=head["SELMEXIT"],
        dialog_type=head["DIALOGTYPE"],
        parameters=tuple(map(_parameter, await rows("DD32S", _PARAMETERS))),
        included=tuple(row["SUBSHLP"] for row in included if row["SUBSHLP"] != name),
    )


def _parameter(row: dict[str, str]) -> SearchHelpParameter:
    return SearchHelpParameter(
        name=row["FIELDNAME"],
        data_element=row["ROLLNAME"],
        is_import=row["SHLPINPUT"] == "X",
        is_export=row["SHLPOUTPUT"] == "X",
        list_position=int(row["SHLPLISPOS"] or 0),
        selection_position=int(row["SHLPSELPOS"] or 0),
        default=row["DEFAULTVAL"],
    )
