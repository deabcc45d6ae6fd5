"""SAPDiagnose: the SQL of a CDS view, and the SQL trace (ST05)."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import compact
from adt_mcp.reply import Reply


@action(tools.DIAGNOSE, "cds_sql", needs=Effect.READ, example={"name": "ZI_ORDER"}, listed="")
class CdsSql:
    """The database's SQL of a CDS view.

    The CREATE statements of the active view.
    """

    name: str = arg("", more="Name of the data definition.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.navigation.cds_sql(self.name)
        if not found:
            return Reply("SAP gives no SQL for it. Is it a view, and active?", found, ok=False)
        return Reply("\n\n".join(found), found)


@action(tools.DIAGNOSE, "sql_trace_state", needs=Effect.READ, example={}, listed="")
class SqlTraceState:
    """What ST05 is recording.

    For each application server, the kinds of trace that are on. It is switched in ST05.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.traces.sql_trace_state()
        return Reply.json([compact(each) | {"recording": each.recording} for each in found])


@action(tools.DIAGNOSE, "sql_trace_directory", needs=Effect.READ, example={}, listed="")
class SqlTraceDirectory:
    """The link to the records of ST05.

    ADT does not serve them. The page needs the service /sap/bc/stmc, and is for a person.
    """

    async def run(self, call: Call) -> Reply:
        if url := await call.sap.traces.sql_trace_directory():
            return Reply.json({"recordViewerUrl": url})
        return Reply("SAP names no such page. Transaction ST05 shows the records.", ok=False)
