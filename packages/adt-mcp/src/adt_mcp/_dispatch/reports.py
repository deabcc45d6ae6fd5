"""Where this server's fault reports go, as its operator has set it."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from adt_core import AdtError, Config, log
from adt_core.errors import ConfigError, Refused
from adt_mcp._coerce import is_blank
from adt_mcp._names import plain
from adt_mcp.declare import Action, ServerState

if TYPE_CHECKING:
    from adt_core.services.admin import Reports


def reports_of(server: ServerState) -> "Reports":
    from adt_core.services.admin import Reports

    for name in ("ADT_MCP_REPORTS", "SAP_ADT_MCP_REPORT"):
        if os.environ.get(name, "").strip().lower() in {"0", "false", "no", "off"}:
            raise Refused(f"Refused: {name} turns reports off.")
    try:
        config = server.config
    except ConfigError:  # Its hosts and secrets are unknown to the redaction, so nothing is sent.
        return Reports(Config(systems={}))
    return Reports(config, os.environ.get("ADT_MCP_REPORT_URL", "").strip() or None)


async def report_crash(
    server: ServerState, error: Exception, select: Callable[[], tuple[Action, Mapping[str, object]]]
) -> str:
    """File a report with the names of the parameters, never their values. It does not raise.

    `select` gives the action and the arguments of the call. The result is a sentence for the
    caller, or empty.
    """
    try:
        action, given = select()
        names = [p.name for p in action.parameters if not is_blank(given.get(plain(p.name)))]
        filed = await server.reports().crash(error, tool=action.id, parameters=names)
    except AdtError as refusal:
        log.info("no crash report", reason=refusal.message)
    except Exception:  # noqa: BLE001 - The first fault is the one to answer with.
        log.exception("crash report failed")
    else:
        return f" A report without your data is in {filed.path}."
    return ""
