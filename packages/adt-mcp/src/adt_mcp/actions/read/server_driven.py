"""SAPRead: the types whose source is JSON."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import compact
from adt_mcp.reply import Reply, from_json


@action(
    tools.READ,
    "EVTB",
    needs=Effect.READ,
    aliases=("EVTO", "DESD", "DTSC", "CSNM", "COTA"),
    example={"name": "S_BUSINESSPARTNER_CHANGE"},
    listed="Also EVTO DESD DTSC CSNM COTA",
)
class ReadServerDriven:
    """A server-driven object.

    An event binding, event object, external schema, static cache, CSN model or communication
    target: its properties and its source. Most need SAP_BASIS 8.16. They cannot be changed here.
    """

    type: str = arg("", more="EVTB, EVTO, DESD, DTSC, CSNM or COTA.")
    name: str = arg("", more="Object name.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.documents.server_driven(self.type, self.name)
        source = from_json(found.source) or found.source
        return Reply.json(compact(found) | {"source": source}, data=found)
