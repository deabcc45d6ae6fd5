"""SAPRead: the server-driven types, most of which have JSON as their source."""

from typing import Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.objects.types import SERVER_DRIVEN
from adt_mcp import tools
from adt_mcp.declare import Call, InLanguage, action, arg
from adt_mcp.render import compact
from adt_mcp.reply import Reply, from_json

_NAME = "EVTB"
_OTHERS = [row.name for row in SERVER_DRIVEN if row.name != _NAME]


@action(
    tools.READ,
    _NAME,
    needs=Effect.READ,
    aliases=(*_OTHERS, *(name for row in SERVER_DRIVEN for name in (row.code, *row.aliases))),
    example={"name": "S_BUSINESSPARTNER_CHANGE"},
    listed=f"Also {' '.join(_OTHERS)}; include=schema",
)
class ReadServerDriven(InLanguage):
    """A server-driven object.

    Its properties and its `source`, which is JSON, or DDL for the CDS types. To change it, give
    SAPWrite update the whole source. Which of these types a system has depends on its release.
    """

    type: str = arg("", more=", ".join(f"{row.name} ({row.label})" for row in SERVER_DRIVEN) + ".")
    name: str = arg("", default="", more="Object name.")
    version: Literal["active", "inactive", "auto"] = arg(
        "", default="auto", more="`auto` is the draft if there is one."
    )
    include: str = arg(
        "", default="", more="`schema`: what the type's JSON can hold. It needs no name."
    )

    async def run(self, call: Call) -> Reply:
        if self.include.strip().lower() == "schema":
            return Reply.json(await call.sap.documents.schema(self.type))
        if self.include or not self.name:
            raise InvalidInput(f"For {self.type}, give a name, or include=schema.")
        found = await call.sap.documents.server_driven(self.type, self.name, version=self.version)
        source = from_json(found.source) or found.source
        return Reply.json(compact(found) | {"source": source}, data=found)
