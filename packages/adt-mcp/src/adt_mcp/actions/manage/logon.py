"""SAPManage: renewing the logon."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action
from adt_mcp.reply import Reply


@action(tools.MANAGE, "refresh_logon", needs=Effect.READ, example={}, listed="")
class RefreshLogon:
    """Log on anew.

    Reads the cookie file again, refreshes the token, or asks the browser. It opens no window, and
    keeps the locks that are held. A rejected password is tried just once more, so call it only
    when the user is unlocked. An expired logon is renewed without it.
    """

    async def run(self, call: Call) -> Reply:
        status = await call.sap.logon.refresh()
        found = {"system": call.sap.config.name, "method": status.method, "user": status.user}
        if status.expires_at:
            found["expiresAt"] = status.expires_at.isoformat(timespec="seconds")
        return Reply.json(found)
