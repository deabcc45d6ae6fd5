"""SAPRead: what comes from tables."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions._rows import FILTER_HELP, MAX_ROWS_HELP, rows_reply
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.reply import Reply


@action(
    tools.READ,
    "TABLE_CONTENTS",
    needs=Effect.DATA,
    example={"name": "ZORDERS", "sqlFilter": "customer = 'ACME'"},
    listed="",
)
class ReadTableContents:
    """The rows of a table.

    Of one table, view or CDS entity, in the logon client. Values are in SAP's internal format.
    """

    name: str = arg("", more="Table, view or CDS entity.")
    max_rows: int = arg("", default=100, more=MAX_ROWS_HELP)
    sql_filter: str | None = arg("Condition, no WHERE.", default=None, more=FILTER_HELP)

    async def run(self, call: Call) -> Reply:
        data = call.sap.data
        return rows_reply(
            await data.preview(self.name, condition=self.sql_filter, max_rows=self.max_rows)
        )


@arguments
class Condition:
    """One comparison."""

    field: str = arg("", more="A column.")
    op: str = arg("", more="=, <>, <, <=, >, >=, [NOT] LIKE, [NOT] IN or IS [NOT] NULL.")
    value: str | None = arg("", default=None, keep_blank=True, more="For IN, a list with commas.")


@action(
    tools.READ,
    "TABLE_QUERY",
    needs=Effect.DATA,
    example={"name": "ZORDERS", "where": [{"field": "CUSTOMER", "op": "=", "value": "ACME"}]},
    hidden=True,
)
class QueryTable(ReadTableContents):
    """Some columns and rows of a table.

    Like TABLE_CONTENTS, with conditions whose values are quoted for you.
    """

    columns: list[str] | None = arg("", default=None, more="By default all.")
    where: list[Condition] | None = arg("", default=None, more="All must hold.")

    async def run(self, call: Call) -> Reply:
        table = await call.sap.data.preview(
            self.name,
            columns=self.columns or (),
            condition=self.sql_filter,
            filters=[(each.field, each.op, each.value) for each in self.where or ()],
            max_rows=self.max_rows,
        )
        return rows_reply(table)


@action(tools.READ, "SOBJ", needs=Effect.DATA, example={"name": "ZORDER"})
class ReadBusinessObject:
    """BOR methods.

    Lists the methods of a business object type such as BUS2032, or shows the source of one.
    """

    name: str = arg("", more="Business object type.")
    method: str | None = arg("", default=None, more="The method to show.")

    async def run(self, call: Call) -> Reply:
        if self.method and self.method.strip() != "*":
            source = await call.sap.data.bor_source(self.name, self.method)
            name, program = source.method.name, source.method.program
            head = f"[{name}: program {program}, from line {source.start_line}]"
            if not source.located:
                head = f"[No block is named {name}, so this is all of program {program}.]"
            return Reply(f"{head}\n{source.text}", source)
        methods = await call.sap.data.bor_methods(self.name)
        return Reply.json(
            [
                {"method": m.name, "program": m.program, "description": m.description}
                for m in methods
            ]
        )


@action(tools.READ, "VARIANTS", needs=Effect.DATA, example={"name": "ZORDER_REPORT"}, listed="")
class ReadVariants:
    """The variants of a report.

    Names and texts in the logon client. The saved values cannot be read through ADT.
    """

    name: str = arg("", more="The report.")

    async def run(self, call: Call) -> Reply:
        return Reply.json(
            [
                {
                    "variant": variant.name,
                    "text": variant.text,
                    "protected": variant.protected,
                    "changedBy": variant.changed_by,
                    "changedOn": str(variant.changed_on or ""),
                }
                for variant in await call.sap.data.variants(self.name)
            ]
        )
