"""SAPSearch."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.app import Call
from adt_mcp.declare import action, arg
from adt_mcp.reply import Reply


@action(tools.SEARCH, "object", needs=Effect.READ, example={"query": "ZCL_ORDER*"})
class SearchObjects:
    """By name, with * as wildcard.

    Umlauts are spelt out, since object names are ASCII.
    """

    query: str = arg("Name pattern.")
    object_type: str | None = arg("Only this type.", default=None)
    max_results: int = arg("", default=100, more="At most 5,000.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.search.objects(
            self.query, type=self.object_type, limit=self.max_results
        )
        rows = [
            {
                "objectType": hit.type,
                "objectName": hit.name,
                "packageName": hit.package,
                "description": hit.description,
                "uri": hit.uri,
            }
            for hit in found.hits
        ]
        notes = []
        if found.truncated:
            notes.append(f"[More than {len(rows)} objects match: narrow it, or raise maxResults.]")
        if not rows:
            notes.append(f"[No object is named {found.query}. Use * for the rest of a name.]")
        return Reply("\n".join([Reply.json(rows).text, *notes]), rows)
