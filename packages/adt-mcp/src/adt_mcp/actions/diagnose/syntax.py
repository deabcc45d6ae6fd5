"""SAPDiagnose: the syntax check."""

from typing import TYPE_CHECKING, Literal

from adt_core import Effect
from adt_mcp import render, tools
from adt_mcp.actions._places import position
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core import Message


@action(
    tools.DIAGNOSE,
    "syntax",
    needs=Effect.READ,
    example={"type": "CLAS", "name": "ZCL_ORDER"},
    listed="Of the stored text, or unsaved source",
)
class Syntax(Shaped):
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
        verdict: dict[str, object] = {"hasErrors": bool(report.errors)}
        if report.not_checked is not None:  # A program that tests one member must not go on.
            verdict = {"hasErrors": True, "notChecked": report.not_checked}
        messages = [self._message(each) for each in report.messages]
        text = "\n".join(render.check_lines(report))
        return Reply(text, report, report.ok).or_json(verdict | {"messages": messages})

    def _message(self, message: "Message") -> dict[str, object]:
        where = position(message.location)
        if (ref := message.location.ref) and ref.name == self.name.strip().upper():
            del where["object"]
        return {"severity": message.severity, "text": message.text} | where
