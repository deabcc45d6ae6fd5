"""SAPRead."""

from typing import Literal

from adt_core import Effect, type_names
from adt_core.errors import InvalidInput
from adt_core.objects.types import CLASS, object_type
from adt_mcp import render, tools
from adt_mcp.app import Call
from adt_mcp.declare import action, arg
from adt_mcp.reply import Reply


@action(
    tools.READ,
    "source",
    needs=Effect.READ,
    example={"type": "CLAS", "name": "ZCL_ORDER", "method": "total"},
)
class ReadSource:
    """The source of any object type.

    A cached text is confirmed by SAP on every read. Your later changes are taken to be based on
    what you read here, and are merged with what others have changed since.
    """

    type: str = arg(
        " ".join(type_names()), more="Slash codes and aliases such as `class` work too."
    )
    name: str = arg("Object name.")
    group: str | None = arg("Function group.", default=None, more="Looked up if left out.")
    include: str | None = arg(f"CLAS: {', '.join(CLASS.parts)}.", default=None)
    method: str | None = arg("CLAS: one method, or * to list them.", default=None)
    version: Literal["active", "inactive", "auto"] = arg(
        "auto: the draft if there is one.", default="active"
    )
    force_refresh: bool = arg("Bypass the cache.", default=False, name="force_refresh")

    async def run(self, call: Call) -> Reply:
        objects = call.sap.objects
        if self.method and object_type(self.type) is not CLASS:
            raise InvalidInput("Only a class has methods to read.")
        if self.method == "*":
            listing = await objects.list_methods(
                self.name,
                include=self.include,
                version=self.version,
                force_refresh=self.force_refresh,
            )
            lines = [f"{m.lines} {m.owner} {m.visibility} {m.signature}" for m in listing.methods]
            notes = render.source_notes(listing.source, self.version)
            return Reply("\n".join([*notes, *(lines or ["No methods."])]), listing.methods)
        if self.method:
            found = await objects.read_method(
                self.name,
                self.method,
                include=self.include,
                version=self.version,
                force_refresh=self.force_refresh,
            )
            notes = render.source_notes(found.source, self.version)
            return Reply(
                "\n".join([*notes, found.text]), {"text": found.text, "hash": found.source.hash}
            )
        source = await objects.read(
            self.type,
            self.name,
            include=self.include,
            group=self.group,
            version=self.version,
            force_refresh=self.force_refresh,
        )
        text = "\n".join([*render.source_notes(source, self.version), source.text])
        return Reply(text, source, whole_of=(call.sap.config.name, source.ref, source.part))
