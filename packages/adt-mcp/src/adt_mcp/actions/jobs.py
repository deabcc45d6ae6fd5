"""SAPManage: the calls that went on as jobs."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.app import Call
from adt_mcp.declare import action, arg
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
        jobs = call.app.jobs
        if self.id:
            return await jobs.wait(jobs.find(self.id), call.listener)
        return Reply.json({name: job.status for name, job in jobs.detached.items()})


@action(tools.MANAGE, "job_cancel", needs=Effect.READ, example={"id": "j1"}, local=True, listed="")
class CancelJob:
    """Stop a job.

    Its locks are released. A request that SAP is working on is not undone.
    """

    id: str = arg("Job id.")

    async def run(self, call: Call) -> Reply:
        return await call.app.jobs.cancel(call.app.jobs.find(self.id))
