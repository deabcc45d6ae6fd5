"""SAPManage: the systems, what they offer, and reports of faults in this server."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.admin import Features


@action(tools.MANAGE, "systems", needs=Effect.READ, example={}, local=True, listed="")
class ListSystems:
    """The systems, with their permissions.

    From the configuration. No system is contacted.
    """

    async def run(self, call: Call) -> Reply:
        config = call.server.config
        listed = [
            {
                "name": system.name,
                "url": system.url,
                "client": system.client,
                "user": system.user,
                "default": system.name == config.default_name,
                "readOnly": system.policy.read_only,
                "allows": [str(e.name).lower() for e in Effect if system.policy.allows(e)],
            }
            | (
                {"packages": system.policy.allowed_packages}
                if system.policy.allows(Effect.WRITE)
                else {}
            )
            for system in config.systems.values()
        ]
        return Reply.json({"systems": listed})


@action(tools.MANAGE, "ping", needs=Effect.READ, example={}, listed="")
class Ping:
    """Test the logon.

    `ms` is the time of one cheap request, with the logon if it is the first. Where SAP tells it,
    `inactivityTimeoutSeconds` is the idle time after which a session and its locks end.
    """

    async def run(self, call: Call) -> Reply:
        seconds = await call.sap.admin.ping()
        found = {"system": call.sap.config.name, "ok": True, "ms": round(seconds * 1000)}
        if timeout := await call.sap.admin.inactivity_timeout():
            found["inactivityTimeoutSeconds"] = timeout
        return Reply.json(found)


@action(tools.MANAGE, "probe", needs=Effect.READ, example={})
class Probe:
    """Detect features.

    hana, abapGit, gcts, rap, amdp, ui5, transport, ui5repo, flp, and whether this user may search.
    `available` is null where SAP's answers do not tell.
    """

    async def run(self, call: Call) -> Reply:
        return _features(await call.sap.admin.probe())


@action(tools.MANAGE, "features", needs=Effect.READ, example={}, listed="")
class ShowFeatures:
    """The result of the last probe.

    SAP is asked only if there was none.
    """

    async def run(self, call: Call) -> Reply:
        return _features(await call.sap.admin.features())


def _features(found: "Features") -> Reply:
    kind = "btp" if found.is_cloud else "onprem" if found.release else None
    system = {"abapRelease": found.release, "systemType": kind}
    return Reply.json(
        system
        | {
            name: {
                "available": each.available,
                "message": each.message,
                "mode": each.mode,
                "probedAt": found.probed_at,
            }
            for name, each in found.features.items()
        }
    )


@action(
    tools.MANAGE,
    "report_issue",
    needs=Effect.READ,
    example={"name": "SAPRead", "description": "With grep set, endLine has no effect."},
    local=True,
)
class ReportIssue:
    """A fault in these tools.

    Say what you expected and what happened, without source or data. The report is redacted and
    saved on this machine. It is sent only if the operator has set ADT_MCP_REPORT_URL.
    """

    description: str = arg("", more="Up to 4,000 characters.")
    name: str = arg("", default="", more="The tool or action that it concerns.")

    async def run(self, call: Call) -> Reply:
        filed = await call.server.reports().issue(self.description, tool=self.name)
        fate = "Sent to the operator's endpoint." if filed.sent else "Not sent anywhere."
        place = filed.path.name if call.server.caller else filed.path
        head = " ".join(filter(None, [f"Saved as {place}.", fate, filed.problem]))
        data = {"path": str(filed.path), "sent": filed.sent, "report": filed.content}
        return Reply(f"{head} It reads:\n{filed.content['description']}", data)
