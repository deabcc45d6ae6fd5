"""The parameters of the actions that run on an object, a package or a transport."""

from typing import TYPE_CHECKING

from adt_core import ObjectRef
from adt_core.errors import InvalidInput
from adt_mcp.declare import arg, arguments

if TYPE_CHECKING:
    from adt_core import Client


@arguments
class Scoped:
    """Exactly one of an object, a package, a transport and a change set."""

    type: str | None = arg("Object type.", default=None)
    name: str | None = arg("Object name.", default=None, more="Or several, with commas.")
    group: str | None = arg("Function group.", default=None)
    package: str | None = arg("With subpackages.", default=None, more="In place of type and name.")
    transport: str | None = arg("", default=None, more="A request or task, in place of an object.")
    change_set: str | None = arg("", default=None, more="Its objects, in place of one object.")

    async def objects(self, sap: "Client") -> list[ObjectRef]:
        """The objects of the set, or those that `type` and `name` stand for, or none."""
        if self.change_set:
            if self.name or self.package or self.transport:
                raise InvalidInput("changeSet goes without name, package and transport.")
            return await sap.changes.objects(self.change_set)
        if not (self.type or self.name):
            return []
        names = [name for name in (self.name or "").split(",") if name.strip()]
        if not (self.type and names):
            raise InvalidInput("An object needs both `type` and `name`.")
        return await sap.objects.resolve_all((self.type, name, self.group) for name in names)
