"""SAPSearch."""

from adt_core import Effect
from adt_core.objects.types import MAIN
from adt_mcp import tools
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import age_note
from adt_mcp.reply import Reply


@action(tools.SEARCH, "object", needs=Effect.READ, example={"query": "ZCL_ORDER*"})
class SearchObjects:
    """By name, with * as wildcard.

    Umlauts are spelt out, since object names are ASCII. A field is no object: SAPQuery finds its
    tables in DD03L.
    """

    query: str = arg("", more="Name pattern.")
    object_type: str | None = arg("", default=None, more="Only this type.")
    max_results: int = arg("", default=100, more="At most 5,000.")
    force_refresh: bool = arg(
        "", default=False, name="force_refresh", more="Do not reuse a recent answer."
    )

    async def run(self, call: Call) -> Reply:
        found = await call.sap.search.objects(
            self.query, type=self.object_type, limit=self.max_results, fresh=self.force_refresh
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
        notes = [age_note(found.age)]
        if found.truncated:
            notes.append(f"More than {len(rows)} objects match: narrow it, or raise maxResults.")
        return Reply.json(rows, *notes)


@action(
    tools.SEARCH,
    "source_code",
    needs=Effect.READ,
    example={"query": "SELECT", "packageName": "$TMP"},
)
class SearchText:
    """Text in source; give packageName.

    SAP's own text search is switched off on most systems. There, the package and its subpackages
    are scanned instead: all types with source, or only `objectType`.
    SearchSource does the same with more control.
    """

    query: str = arg("", more="The text, in any letter case.")
    object_type: str | None = arg("", default=None, more="Only objects of this type.")
    package_name: str | None = arg("", default=None, more="A name, or a mask such as Z*.")
    max_results: int = arg("", default=100, more="Lines; at most 5,000.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.search.text(
            self.query, type=self.object_type, package=self.package_name, limit=self.max_results
        )
        units: dict[tuple[str, str, str], list[object]] = {}
        for hit in found.hits:
            match = {"line": hit.line, "snippet": hit.text}
            units.setdefault((hit.type, hit.name, hit.part), []).append(match)
        rows = [
            {"objectType": kind, "objectName": name}
            | ({} if part == MAIN else {"include": part})
            | {"matches": matches}
            for (kind, name, part), matches in units.items()
        ]
        notes, ok = [], True
        if found.truncated:
            notes.append("There may be more hits: narrow it, or raise maxResults.")
        if scan := found.scan:
            notes.append(
                f"From a scan of {len(scan.objects)} of {scan.total_targets} objects,"
                " in place of SAP's text search."
            )
            notes += [f"NOT SEARCHED: {e}" for each in scan.unreadable for e in each.errors]
            notes += scan.problems
            ok = not scan.read_nothing
        return Reply.json(rows, *notes, ok=ok)


@action(tools.SEARCH, "released_apis", needs=Effect.READ, example={}, listed="")
class ReleasedApis:
    """The kinds of API release.

    SAPRead type=API_STATE tells whether one object is released, and names its successor.
    """

    async def run(self, call: Call) -> Reply:
        states = await call.sap.search.release_states()
        rows = [{"name": state.name, "description": state.description} for state in states]
        return Reply.json(rows)
