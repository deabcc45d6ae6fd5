"""SAPDiagnose: the SQL of a CDS view, and the SQL trace (ST05)."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import compact
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.traces import InstanceTrace

_SECONDS = 600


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

    For each application server, the kinds of trace that are on.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.traces.sql_trace_state()
        return Reply.json(_states(found))


@action(
    tools.DIAGNOSE,
    "set_sql_trace_state",
    needs=Effect.EXECUTE,
    example={"sqlOn": True},
    listed="",
)
class SetSqlTraceState:
    """Switch the SQL trace (ST05) of your own user on or off.

    It is refused while somebody else uses ST05. It goes off after timeout, and when this server
    ends. `adt-mcp call` needs a timeout, and records for that long before it returns.
    """

    sql_on: bool = arg("", more="true starts it, and false ends it.")
    user: str | None = arg("", default=None, more="Only your own.", aliases=("traceUser",))
    timeout: int | None = arg("", default=None, more="Seconds, up to 3600. Default: 600.")

    async def run(self, call: Call) -> Reply:
        waits, seconds = self.sql_on and call.server.is_one_shot, self.timeout or _SECONDS
        if waits and not self.timeout:
            raise InvalidInput(
                "The trace ends with this command, so it would record nothing.",
                hint="Add timeout=60 to record for a minute, and repeat the slow work meanwhile.",
            )
        found = await call.sap.traces.set_sql_trace(
            on=self.sql_on, user=self.user, seconds=seconds, wait=waits
        )
        is_on = any("sql" in each.recording for each in found.states)
        step = "action=sql_trace_directory has the link to the records."
        if self.sql_on and is_on:
            ends = "" if found.notes and not found.changed else f" It ends in {seconds:g} s."
            step = f"Repeat the slow work, then call this with sqlOn=false.{ends}"
        value = {"changed": found.changed, "states": _states(found.states), "next": step}
        is_done = self.sql_on or found.changed or not is_on
        return Reply.json(value, *found.notes, ok=is_done, data=found)


@action(tools.DIAGNOSE, "sql_trace_directory", needs=Effect.READ, example={}, listed="")
class SqlTraceDirectory:
    """The link to the records of ST05.

    ADT does not serve them. The page needs the service /sap/bc/stmc, and is for a person.
    """

    async def run(self, call: Call) -> Reply:
        if url := await call.sap.traces.sql_trace_directory():
            return Reply.json({"recordViewerUrl": url})
        return Reply("SAP names no such page. Transaction ST05 shows the records.", ok=False)


def _states(found: "Iterable[InstanceTrace]") -> list[object]:
    return [compact(each) | {"recording": each.recording} for each in found]
