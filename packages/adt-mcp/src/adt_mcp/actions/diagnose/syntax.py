"""SAPDiagnose: the syntax check."""

from typing import TYPE_CHECKING, Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import render, tools
from adt_mcp.actions._places import position
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.objects import Message

_AGAINST_ACTIVE = (
    "SAP checks each object against the active versions of the others. While the set is a draft,"
    " activating all of it may resolve these errors."
)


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

    type: str = arg("", default="", more="Object type.")
    name: str = arg("", default="", more="Object name.")
    change_set: str | None = arg("", default=None, more="Its objects, in place of one object.")
    source: str | None = arg("", default=None, more="Unsaved text.")
    include: str | None = arg("The class include that source is for.", default=None)
    group: str | None = arg("Function group.", default=None)
    version: Literal["active", "inactive"] = arg("Default: the newest.", default="inactive")
    main_program: str | None = arg("For an INCL used by several programs.", default=None)

    async def run(self, call: Call) -> Reply:
        if self.change_set:
            return await self._of_set(call, self.change_set)
        if not (self.type and self.name):
            raise InvalidInput(f"{call.action.id} needs type and name, or changeSet.")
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

    async def _of_set(self, call: Call, name: str) -> Reply:
        if self.name or self.source or self.include:
            raise InvalidInput("changeSet goes without name, source and include.")
        found = await call.sap.changes.check(
            name, version=self.version, main_program=self.main_program
        )
        failed = sum(not report.ok for report in found.values())
        lines = [f"Syntax check of {len(found)} object(s): {failed or 'none'} failed."]
        for ref, report in found.items():
            if report.messages or not report.ok:
                head, *rest = render.check_lines(report)
                lines += [head.replace("Syntax check", str(ref), 1), *rest]
        note = _AGAINST_ACTIVE if any(report.errors for report in found.values()) else ""
        value = {
            "hasErrors": bool(failed),
            "checked": len(found),
            **render.filled(
                notChecked=[f"{ref}: {x.not_checked}" for ref, x in found.items() if x.not_checked]
            ),
            "messages": [
                {"object": str(ref)} | self._message(each)
                for ref, report in found.items()
                for each in report.messages
            ],
        }
        data = {str(ref): report for ref, report in found.items()}
        return render.with_notes("\n".join(lines), data, note, ok=not failed).or_json(value, note)

    def _message(self, message: "Message") -> dict[str, object]:
        where = position(message.location)
        if (ref := message.location.ref) and ref.name == self.name.strip().upper():
            del where["object"]
        return {"severity": message.severity, "text": message.text} | where
