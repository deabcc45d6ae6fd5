"""SAPQuery."""

from collections import Counter
from typing import TYPE_CHECKING, Any, Literal

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions._rows import FILTER_HELP, MAX_ROWS_HELP, rows_reply
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import age_note, filled
from adt_mcp.reply import Reply, to_json

if TYPE_CHECKING:
    from adt_core.services.data import QueryResult


@action(
    tools.QUERY,
    "sql",
    needs=Effect.SQL,
    example={"sql": "SELECT customer, SUM( amount ) AS total FROM zorders GROUP BY customer"},
)
class RunSql:
    """One ABAP SQL SELECT: a~b, DESCENDING, maxRows for LIMIT.

    Joins, subqueries, unions, SINGLE and UP TO n ROWS are allowed. Dynamic clauses, path
    expressions, WITH and other clients are not. Values are in SAP's internal format: leading zeros,
    dates as 20250422.
    """

    sql: str = arg("", more="Lines may have any length.")
    max_rows: int | None = arg("", default=None, more=f"{MAX_ROWS_HELP} Default: UP TO, or 100.")

    async def run(self, call: Call) -> Reply:
        return rows_reply(await call.sap.data.query(self.sql, max_rows=self.max_rows), timed=True)


@action(tools.QUERY, "preview", needs=Effect.DATA, example={"name": "ZI_ORDER", "maxRows": 3})
class Preview:
    """A table or CDS entity.

    A CDS view goes by the name of its entity, which can differ from that of its source.
    """

    name: str = arg("", more="Table, view or CDS entity.")
    columns: list[str] | None = arg("", default=None, more="By default all.")
    sql_filter: str | None = arg("", default=None, more=FILTER_HELP)
    parameters: dict[str, Any] | None = arg("", default=None, more="Of a CDS view, by name.")
    max_rows: int = arg("", default=100, more=MAX_ROWS_HELP)

    async def run(self, call: Call) -> Reply:
        table = await call.sap.data.preview(
            self.name,
            columns=self.columns or (),
            condition=self.sql_filter,
            parameters=self.parameters,
            max_rows=self.max_rows,
        )
        return rows_reply(table)


@action(tools.QUERY, "value_help", needs=Effect.DATA, example={"domain": "XFELD"})
class ValueHelp:
    """Of a domain, dataElement, or table and field.

    The domain's fixed values, else the keys of the check table with their texts. A text that is
    missing in the language is given in English. Search helps are not evaluated.
    """

    domain: str | None = arg("", default=None, more="Domain name.")
    data_element: str | None = arg("", default=None, more="Data element name.")
    table: str | None = arg("", default=None, more="Table name, with `field`.")
    field: str | None = arg("", default=None, more="A field of `table`.")
    language: str | None = arg(
        "", default=None, more="ISO code such as EN, or SAP's key. By default the logon language."
    )
    include_check_table: bool = arg("", default=False, more="Also beside fixed values.")
    max_rows: int = arg("", default=100, more=MAX_ROWS_HELP)
    force_refresh: bool = arg(
        "", default=False, name="force_refresh", more="Do not reuse a recent answer."
    )

    async def run(self, call: Call) -> Reply:
        found = await call.sap.data.value_help(
            domain=self.domain,
            data_element=self.data_element,
            table=self.table,
            field=self.field,
            language=self.language,
            include_check_table=self.include_check_table,
            max_rows=self.max_rows,
            fresh=self.force_refresh,
        )
        data = filled(
            dataElement=found.data_element,
            domain=found.domain,
            language=found.language,
            checkTable=found.check_table,
            textTable=found.text_table,
            fixedValues=[
                {"value": v.low, **filled(to=v.high), "text": v.text} for v in found.fixed_values
            ],
        )
        data |= {} if found.rows is None else {"rows": found.rows}
        notes = [age_note(found.age)]
        if found.truncated:
            notes.append(f"There are more than {self.max_rows} values: raise maxRows.")
        if not found.fixed_values and not found.check_table:
            notes.append("No fixed values and no check table. Search helps are not evaluated.")
        return Reply.json(data, *notes)


@arguments
class Query:
    """One query of a batch."""

    id: str = arg("", more="Unique.")
    sql: str = arg("", more="A SELECT, or the name of a table or CDS entity.")
    max_rows: int = arg("", default=5, name="max_rows", more=MAX_ROWS_HELP)
    return_rows: int | None = arg(
        "",
        default=None,
        name="return_rows",
        more="Rows in the reply: all, or with `out` none.",
        keep_blank=True,
    )
    out: str | None = arg("", default=None, more="The evidence file, relative to out_dir.")


@action(
    tools.QUERY,
    "batch",
    needs=Effect.SQL,
    may=Effect.DATA,
    example={"queries": [{"id": "orders", "sql": "ZORDERS", "max_rows": 2}]},
)
class Batch:
    """Many queries, with evidence files.

    Up to 200, four at a time. Ids and paths are checked before anything is sent, and all queries
    run before any file is written. Paths must lie under SAP_FILE_ROOTS.
    """

    queries: list[Query] | None = arg("", default=None, more="At most 200.", most=200)
    file: str | None = arg("", default=None, more='In place of queries: `{"queries": [...]}`.')
    out_dir: str | None = arg("", default=None, name="out_dir", more="The folder for `out`.")
    output: Literal["table", "json", "both"] = arg(
        "", default="table", more="The files' format. `both` puts a .json beside each text file."
    )
    overwrite: bool = arg("", default=False, more="Else a query whose file exists is not run.")
    stop_on_error: bool = arg(
        "", default=False, name="stop_on_error", more="Run one by one, up to the first failure."
    )

    async def run(self, call: Call) -> Reply:
        from adt_core.services.data import BatchQuery

        result = await call.sap.data.batch(
            [BatchQuery(q.id, q.sql, q.max_rows, q.return_rows, q.out) for q in self.queries or ()],
            file=self.file,
            out_dir=self.out_dir,
            output=self.output,
            overwrite=self.overwrite,
            stop_on_error=self.stop_on_error,
        )
        counts = Counter(item.status.replace("_", " ") for item in result.items)
        lines = [", ".join(f"{count} {status}" for status, count in counts.items())]
        for item in result.items:
            lines += self._lines(item)
        return Reply("\n".join(lines), result, result.ok)

    def _lines(self, item: "QueryResult") -> list[str]:
        from adt_core.services.data import row_count, table_lines

        label, paths, table = f"[{item.query.id}]", ", ".join(map(str, item.files)), item.table
        if item.status == "kept":
            return [f"{label} kept {paths}; overwrite=true replaces it"]
        if item.status != "ok" or table is None:
            state = f"FAILED: {item.error}" if item.error else "not run"
            return [f"{label} {state}", *([f"{paths} holds the error."] if paths else [])]
        shown = min(item.query.shown, len(table))
        head = f"{label} {row_count(table)}" + (f" -> {paths}" if paths else "")
        if not shown:
            return [head]
        head += f", first {shown} shown" if shown < len(table) else ""
        if self.output == "json":
            return [head, to_json(table.texts[:shown])]
        return [head, *table_lines(table, shown)]
