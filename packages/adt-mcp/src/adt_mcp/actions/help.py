"""SAPHelp."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply


@action(
    tools.HELP,
    "help",
    needs=Effect.READ,
    example={"tool": "SAPWrite", "action": "edit_method"},
    local=True,
)
class Help:
    """The reference of a tool or of one action; without arguments, an overview."""

    tool: str | None = arg("", default=None, more="Such as SAPWrite.")
    action: str | None = arg("", default=None, more="Such as update.")

    async def run(self, call: Call) -> Reply:
        return Reply(call.server.help(self.tool, self.action))
