"""SAPDiagnose: quick fixes, and the versions of an object."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import filled
from adt_mcp.reply import Reply, to_json

if TYPE_CHECKING:
    from adt_core.services.atc import Delta, QuickFix, VersionState

_ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
_EXAMPLE_URI = "/sap/bc/adt/quickfixes/proposals/providers/refactoring/quickfixes/..."


@arguments
class _Object:
    type: str = arg("Object type.")
    name: str = arg("Object name.")
    group: str | None = arg("Function group.", default=None)


@arguments
class _Position(_Object):
    line: int = arg("From 1.")
    column: int | None = arg("", default=None, more="From 1. Default: each name in the line.")
    source: str | None = arg("Unsaved text.", default=None, more="Default: the newest stored one.")
    include: str | None = arg("Class include.", default=None)
    source_uri: str | None = arg("", default=None, hidden=True, more="In place of include.")


@arguments
class Affected:
    """Another source that a fix touches."""

    uri: str = arg("", more="As in the proposal's affectedObjects.")
    content: str | None = arg("", default=None, more="Unsaved text. Default: the stored one.")
    type: str | None = arg("", default=None, more="Only describes it: the URI decides.")
    name: str | None = arg("", default=None, more="Likewise.")
    description: str | None = arg("", default=None, more="Likewise.")


@action(tools.DIAGNOSE, "quickfix", needs=Effect.READ, example=_ORDER | {"line": 42})
class Quickfix(_Position):
    """SAP's fixes for a line.

    Where the column has none, the names in the line are tried. Pass a proposal's uri, line and
    column to apply_quickfix.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.atc.quickfixes(
            self.type,
            self.name,
            self.line,
            self.column,
            source=self.source,
            include=self.include,
            group=self.group,
            source_uri=self.source_uri,
        )
        return Reply.json(list(map(_proposal, found.proposals)), *found.notes, data=found)


def _proposal(fix: "QuickFix") -> dict[str, object]:
    return filled(
        uri=fix.uri,
        type=fix.type,
        name=fix.name,
        description=fix.description,
        userContent=fix.user_content,
        line=fix.line,
        column=fix.column,
        affectedObjects=[{"uri": uri} for uri in fix.affected],
    )


@action(
    tools.DIAGNOSE,
    "apply_quickfix",
    needs=Effect.READ,
    example=_ORDER | {"line": 42, "column": 5, "proposalUri": _EXAMPLE_URI},
)
class ApplyQuickfix(Shaped, _Position):
    """Its deltas; saves nothing.

    Save the change with SAPWrite. In a delta, lines count from 1, and the end is exclusive. Columns
    count from 0 in JSON, as SAP gives them, and from 1 in text, which has the diff too.
    """

    proposal_uri: str = arg("", more="The `uri` of a proposal from quickfix.")
    proposal_user_content: str | None = arg("", default=None, more="Default: the proposal's own.")
    proposal_affected_objects: list[Affected] | None = arg(
        "", default=None, hidden=True, more="The unsaved texts of other sources that it touches."
    )

    async def run(self, call: Call) -> Reply:
        result = await call.sap.atc.apply_quickfix(
            self.type,
            self.name,
            self.proposal_uri,
            self.line,
            self.column,
            user_content=self.proposal_user_content,
            source=self.source,
            include=self.include,
            group=self.group,
            source_uri=self.source_uri,
            affected={x.uri: x.content for x in self.proposal_affected_objects or () if x.content},
        )
        if not result.ok:
            text = f"{result.fix.name}: this changes nothing. The fix may need Eclipse's dialog."
            return Reply(text, result, ok=False)
        lines = [
            f"{result.fix.name}: NOT SAVED. Make this change with SAPWrite.",
            *(source.diff for source in result.sources),
            f"Deltas: {to_json([_delta(each, 1) for each in result.deltas])}",
        ]
        return Reply("\n".join(lines), result).or_json([_delta(each, 0) for each in result.deltas])


def _delta(delta: "Delta", first_column: int) -> dict[str, object]:
    return {
        "source": delta.ref.label(delta.part),
        "uri": delta.ref.source_uri(delta.part),
        "range": {
            "start": {"line": delta.line, "column": delta.column - 1 + first_column},
            "end": {"line": delta.end_line, "column": delta.end_column - 1 + first_column},
        },
        "content": delta.content,
    }


@action(tools.DIAGNOSE, "object_state", needs=Effect.READ, example=_ORDER)
class ObjectState(_Object):
    """Active against inactive.

    ETag, length in bytes and SHA-256 of each part, without the source. A part that does not
    diverge has one entry for both versions.
    """

    async def run(self, call: Call) -> Reply:
        state = await call.sap.atc.object_state(self.type, self.name, group=self.group)
        parts = [
            {"include": x.part, "divergent": x.diverges, "active": _version(x.active)}
            | ({"inactive": _version(x.inactive)} if x.diverges else {})
            for x in state.parts
        ]
        summary = {"object": str(state.ref), "isActive": state.is_active}
        value = summary | {"divergent": state.diverges, "parts": parts}
        note = "Only the main program. SAPCompare action=versions covers the group's members."
        return Reply.json(value, note if state.ref.type.has_members else "", data=state)


def _version(state: "VersionState | None") -> dict[str, object] | None:
    if state is None:
        return None
    return {"etag": state.etag, "byteLength": state.byte_length, "sha256": state.sha256}
