"""SAPRead: earlier versions."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions.read.documents import OfAnyType
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import compact
from adt_mcp.reply import Reply


@action(tools.READ, "VERSIONS", needs=Effect.READ, example={"name": "ZCL_ORDER"}, listed="")
class ListVersions(OfAnyType):
    """The history of an object.

    Newest first. The id 00000 is the active version, and 99999 the draft. Each include of a class
    has a history of its own.
    """

    include: str | None = arg("", default=None, more="Of a class.")
    group: str | None = arg("", default=None, more="Function group; looked up if left out.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.revisions.list(
            self.object_type, self.name, include=self.include, group=self.group
        )
        subject = {"name": found.ref.name, "type": found.ref.type.name}
        note = ""
        if found.ref.type.has_members:
            note = "Only the main program's: each FUNC and INCL of the group has its own history."
        elif found.ref.type.includes and not self.include:
            note = "Only the main source's: each include has its own history. Name it as include."
        return Reply.json({"object": subject, "revisions": compact(found.revisions)}, note)


@action(
    tools.READ,
    "VERSION_SOURCE",
    needs=Effect.READ,
    example={
        "versionUri": "/sap/bc/adt/oo/classes/zcl_order/includes/main/versions"
        "/20260101120000/00000/content"
    },
    listed="",
)
class ReadVersion:
    """The source behind a uri of VERSIONS.

    The source at that version. No other kind of URI is read.
    """

    version_uri: str = arg("", more="`revisions[].uri` of a VERSIONS result.")

    async def run(self, call: Call) -> Reply:
        text = await call.sap.revisions.source(self.version_uri)
        return Reply(text or "[This version is empty.]", text)
