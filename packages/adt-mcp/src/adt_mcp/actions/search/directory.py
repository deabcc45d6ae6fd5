"""SAPSearch: exact names in the object directory."""

from typing import TYPE_CHECKING, Literal

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.data import DirectoryEntry


@action(
    tools.SEARCH,
    "tadir_lookup",
    needs=Effect.READ,
    may=Effect.DATA | Effect.SQL,
    example={"names": ["ZCL_ORDER", "ZCL_NEW"]},
)
class LookUpNames:
    """Which exact names exist.

    `adt` asks SAP's search, which knows only live objects. `db` reads table TADIR, which also has
    what failed creates and deletes left behind; it needs SAP_ALLOW_DATA_PREVIEW or
    SAP_ALLOW_FREE_SQL. `both` lists the names on which they disagree as `splitBrain`.
    """

    names: list[str] | None = arg("", default=None, more="At most 500.")
    query: str | None = arg("", default=None, more="Names, separated by commas or blanks.")
    object_types: list[str] | None = arg("", default=None, more="Such as TABL or CLAS/OC.")
    object_type: str | None = arg("", default=None, more="One such type.")
    source: Literal["adt", "db", "both"] = arg(
        "", default="adt", more="Ask SAP's search (`adt`), table TADIR (`db`), or both."
    )

    async def run(self, call: Call) -> Reply:
        found = await call.sap.data.directory(
            [*(self.names or ()), self.query or ""],
            types=[*(self.object_types or ()), self.object_type or ""],
            source=self.source,
        )
        lookups = [
            {"name": name, "found": bool(entries), "matches": list(map(_match, entries))}
            for name, entries in found.matches.items()
        ]
        return Reply.json(
            {"count": sum(map(len, found.matches.values())), "missing": found.missing}
            | filled(splitBrain=found.split_brain, warnings=found.warnings)
            | {"lookups": lookups}
        )


def _match(entry: "DirectoryEntry") -> dict[str, object]:
    match: dict[str, object] = {
        "objectType": entry.type,
        "objectName": entry.name,
        "packageName": entry.package,
        "description": entry.description,
        "uri": entry.uri,
        "_origin": entry.origin,
    }
    return match | filled(deleted=entry.deleted)
