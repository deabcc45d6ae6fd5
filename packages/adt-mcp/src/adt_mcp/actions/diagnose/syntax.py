"""SAPDiagnose: the syntax check."""

from typing import Literal

from adt_core import Effect
from adt_mcp import render, tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply


@action(
    tools.DIAGNOSE,
    "syntax",
    needs=Effect.READ,
    example={"type": "CLAS", "name": "ZCL_ORDER"},
    listed="Of the stored text, or unsaved source",
)
class Syntax:
    """Check the stored text, or unsaved source.

    Errors, and a check that SAP did not run, make the call fail.
    """

    type: str = arg("", more="Object type.")
    name: str = arg("", more="Object name.")
    source: str | None = arg("", default=None, more="Unsaved text.")
    include: str | None = arg("The class include that source is for.", default=None)
    group: str | None = arg("Function group.", default=None)
    version: Literal["active", "inactive"] = arg("Default: the newest.", default="inactive")
    main_program: str | None = arg("For an INCL used by several programs.", default=None)

    async def run(self, call: Call) -> Reply:
        report = await call.sap.objects.check(
            self.type,
            self.name,
            self.source,
            include=self.include,
            group=self.group,
            version=self.version,
            main_program=self.main_program,
        )
        return Reply("\n".join(render.check_lines(report)), report, report.ok)
