"""SAPManage: creating and deleting packages, and moving objects between them."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_core.choices import PackageType
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.admin import PackageChange


@arguments
class WithTransport:
    """The parameters of a change that may need a transport request."""

    transport: str | None = arg("", default=None, more="Needed outside local packages.")


@action(
    tools.MANAGE,
    "create_package",
    needs=Effect.WRITE,
    example={"name": "$TRAVEL", "description": "Travel demo", "superPackage": "$TMP"},
    listed="",
)
class CreatePackage(WithTransport):
    """A new package.

    The new name and the superPackage must both be among the allowed packages.
    """

    name: str = arg("", more="A local package's name starts with $.")
    description: str = arg("", more="Up to 60 characters.")
    super_package: str | None = arg("", default=None, more="Required on cloud.")
    software_component: str | None = arg(
        "", default=None, more="Left out: the parent's, else HOME with a transport, else LOCAL."
    )
    transport_layer: str | None = arg("", default=None, more="Left out: the parent's.")
    package_type: PackageType = arg(
        "", default="development", more="Only a development package holds objects."
    )
    responsible: str | None = arg("", default=None, hidden=True, more="An ABAP user. Default: you.")
    record_changes: bool | None = arg(
        "",
        default=None,
        hidden=True,
        more="Whether changes need a request. Left out: the parent's.",
    )

    async def run(self, call: Call) -> Reply:
        change = await call.sap.admin.create_package(
            self.name,
            self.description,
            parent=self.super_package,
            software_component=self.software_component,
            transport_layer=self.transport_layer,
            type=self.package_type,
            transport=self.transport,
            responsible=self.responsible,
            record_changes=self.record_changes,
        )
        return _reply(change)


@action(
    tools.MANAGE,
    "delete_package",
    needs=Effect.WRITE,
    destructive=True,
    example={"name": "$TRAVEL"},
    listed="",
)
class DeletePackage(WithTransport):
    """Delete an empty package.

    SAPWrite undo does not bring it back.
    """

    name: str = arg("", more="Package name.")

    async def run(self, call: Call) -> Reply:
        return _reply(await call.sap.admin.delete_package(self.name, transport=self.transport))


@action(
    tools.MANAGE,
    "change_package",
    needs=Effect.WRITE,
    example={
        "objectType": "CLAS",
        "objectName": "ZCL_ORDER",
        "newPackage": "ZSHOP",
        "transport": "DEVK900001",
    },
    listed="Move objectName",
)
class ChangePackage(WithTransport):
    """Move an object.

    The package that SAP reports for it and the new one must both be allowed.
    """

    object_name: str | None = arg("", default=None, more="This or objectUri.")
    object_type: str | None = arg("", default=None, more="Found by search if left out.")
    object_uri: str | None = arg("", default=None, more="In place of objectType and objectName.")
    old_package: str | None = arg("", default=None, more="If it is elsewhere, it is not moved.")
    new_package: str = arg("", more="Where it goes.")

    async def run(self, call: Call) -> Reply:
        change = await call.sap.admin.change_package(
            self.object_type,
            self.object_name or "",  # With None, a lone type would be taken for the name.
            to=self.new_package,
            uri=self.object_uri,
            expected=self.old_package,
            transport=self.transport,
        )
        return _reply(change)


def _reply(change: "PackageChange") -> Reply:
    recorded = [f"Recorded in {change.transport}."] if change.transport else []
    return Reply(" ".join([change.summary, *recorded, *change.notes]), change)
