"""SAPRead: earlier versions."""

from typing import Literal

from attrs import evolve

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions._comparison import comparison_reply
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


@action(
    tools.READ,
    "diff",
    needs=Effect.READ,
    example={"action": "diff", "type": "CLAS", "name": "ZCL_ORDER"},
    hidden=True,
)
class ReadDiff:
    """Two versions of an object, as a diff.

    It is SAPCompare action=versions, in text. `action` picks it, as `type` is the object's.
    """

    action: Literal["diff"] = arg("", more="Always diff.")
    type: str = arg("", more="Object type.")
    name: str = arg("", more="Object name.")
    group: str | None = arg("", default=None, more="Function group. Looked up if left out.")
    include: str | None = arg("", default=None, more="Only this include of a class, or main.")
    old: str = arg("", default="active", name="from", more="As in SAPCompare, or a versionUri.")
    new: str = arg("", default="inactive", name="to", more="Likewise.")
    from_label: str | None = arg("", default=None, more="What the diff calls the old side.")
    to_label: str | None = arg("", default=None, more="What the diff calls the new side.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        found = await compare.versions(
            call.sap,
            self.type,
            self.name,
            old=self.old,
            new=self.new,
            include=self.include,
            group=self.group,
            old_label=self.from_label,
            new_label=self.to_label,
        )
        return evolve(comparison_reply(found), as_json=None)
