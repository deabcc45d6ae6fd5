"""SAPDiagnose: Clean Core levels."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions.diagnose._scope import Scoped
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply


@action(tools.DIAGNOSE, "clean_core", needs=Effect.READ, example={"package": "ZSHOP"})
class CleanCore(Scoped):
    """Levels A-D.

    Grades an object, package or transport by ATC findings and by the release states of what it
    uses. A: released APIs only. B: classic APIs. C: internal objects. D: not recommended, such as
    writing to SAP's tables. The share counts all objects; the debt is 10 per error, 5 per warning
    and 1 per information. An object that could not be checked has no level, and fails the call.
    """

    variant: str | None = arg(
        "", default=None, more="One with SAP's Clean Core checks. Default: found by its name."
    )
    max_results: int = arg("", default=500, more="Objects to grade. The rest is left out.")
    allow_skipped: bool = arg("", default=False, more="Succeed although objects were left out.")
    background: bool = arg("", default=True, more="false: wait in one request, without polling.")

    async def run(self, call: Call) -> Reply:
        from adt_mcp.actions.diagnose._grades import describe

        report = await call.sap.atc.clean_core(
            await self.objects(call.sap),
            package=self.package,
            transport=self.transport,
            variant=self.variant,
            max_objects=self.max_results,
            allow_skipped=self.allow_skipped,
            background=self.background,
        )
        return Reply(describe(report), report, report.ok)
