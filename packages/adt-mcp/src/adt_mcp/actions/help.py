"""SAPHelp."""

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import reference, tools
from adt_mcp.app import Call
from adt_mcp.declare import action, arg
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
        catalog = call.app.catalog
        if not self.tool:
            if self.action:
                raise InvalidInput("Name the tool of that action too.")
            return Reply(reference.overview(catalog.offered, catalog.permitted))
        tool_name, _, suffix = self.tool.partition(".")
        tool, name = catalog.tool(tool_name), self.action or suffix
        offered = catalog.permitted.get(tool, [])
        chosen = [catalog.action(tool, name)] if name else offered
        if not chosen or chosen[0] not in offered:
            raise InvalidInput(
                f"The configuration does not permit {tool.name} {name}".strip() + "."
            )
        return Reply(reference.tool_reference(tool, chosen))
