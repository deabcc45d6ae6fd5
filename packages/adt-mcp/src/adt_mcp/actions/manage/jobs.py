"""SAPManage: the calls that went on as jobs."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply


@action(
    tools.MANAGE,
    "job",
    needs=Effect.READ,
    example={"id": "j1"},
    local=True,
    listed="Await id, or list",
)
class CollectJob:
    """Wait for a job's result; without id, list the jobs."""

    id: str | None = arg("Job id.", default=None)

    async def run(self, call: Call) -> Reply:
        if self.id:
            return await call.server.await_job(self.id, call.listener)
        return Reply.json(call.server.job_statuses())


@action(tools.MANAGE, "job_cancel", needs=Effect.READ, example={"id": "j1"}, local=True, listed="")
class CancelJob:
    """Stop a job.

    Its locks are released. A request that SAP is working on is not undone.
    """

    id: str = arg("Job id.")

    async def run(self, call: Call) -> Reply:
        return await call.server.cancel_job(self.id)
