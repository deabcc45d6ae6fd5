"""SearchSource."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.objects.types import MAIN
from adt_mcp import render, tools
from adt_mcp._coerce import split_names
from adt_mcp.declare import Call, action, arg
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from collections.abc import Sequence

    from adt_core import ObjectRef
    from adt_core.services.search import ScannedObject, ScanResult

_ALWAYS_STATED = ("by_object_cap", "by_max_objects", "by_timeout")


@action(
    tools.SEARCH_SOURCE,
    "scan",
    needs=Effect.READ,
    example={"query": "SELECT", "packages": ["$TMP", "ZSHOP*"], "exclude_comments": True},
)
class ScanSource:
    """Find lines by reading the sources of packages, a transport or named objects.

    `truncated` says what cut the answer, and `skipped` which types were not searched. An object
    under `unreadable` was not searched in full.
    If there is a `next_start_at`, repeat the call with it as `start_at`. When it equals
    `start_at`, the time budget ended before the first object: raise it, or lower `max_objects`.
    One scan runs per system at a time, on a logon of its own; others wait for it.
    """

    query: str | None = arg("Substring.", default=None)
    queries: list[str] | None = arg(
        "Or several.", default=None, more="A line needs one of them. At most 50, in one pass."
    )
    packages: list[str] | None = arg(
        "Names or * masks.", default=None, more="A mask finds at most 1,000 packages."
    )
    transport: str | None = arg("", default=None, more="A request or task, in place of packages.")
    objects: list[str] | None = arg(
        "TYPE:NAME", default=None, more="At most 500, in place of packages."
    )
    case_sensitive: bool = arg(
        "", default=False, name="case_sensitive", more="For query, query2 and exclude."
    )
    regex: bool = arg("", default=False, more="Each query is a regular expression.")
    query2: str | None = arg("Also on that line.", default=None)
    exclude: list[str] | None = arg("", default=None, more="Drops lines with any of up to 3 texts.")
    exclude_comments: bool = arg(
        "", default=False, name="exclude_comments", more="Skips lines that are only a comment."
    )
    include_subpackages: bool = arg("Default true.", default=True, name="include_subpackages")
    object_types: list[str] | None = arg(
        "Default PROG FUGR CLAS; * all.",
        default=None,
        name="object_types",
        more="PROG covers includes. Other types with source, such as INTF and DDLS, work too."
        " With transport or objects, the default is all of them.",
    )
    object_filter: str | None = arg("Name glob.", default=None, name="object_filter")
    class_includes: bool = arg(
        "", default=True, name="class_includes", more="Also local classes, macros and tests."
    )
    version: Literal["active", "inactive"] = arg(
        "", default="active", more="Function groups are always read in the active version."
    )
    start_at: int = arg("", default=0, name="start_at", more="The last answer's next_start_at.")
    max_objects: int = arg(
        "", default=500, name="max_objects", more="The most objects to search in one call."
    )
    max_hits_per_object: int = arg(
        "",
        default=100,
        name="max_hits_per_object",
        more="The most lines of one object for each query.",
    )
    emit_no_hits: bool = arg(
        "", default=False, name="emit_no_hits", more="Lists the objects without a hit."
    )
    time_budget_ms: int | None = arg(
        "",
        default=None,
        name="time_budget_ms",
        more="Starts no more reads after this, and answers the objects that are complete.",
    )
    timeout: int | None = arg(
        "Seconds.", default=None, more="Then the scan is cancelled and logged off, without hits."
    )

    async def run(self, call: Call) -> Reply:
        found = await call.sap.search.scan(
            [*filter(None, [self.query]), *(self.queries or ())],
            split_names(self.packages),
            transport=self.transport,
            objects=await named_objects(call, self.objects),
            case_sensitive=self.case_sensitive,
            regex=self.regex,
            query2=self.query2,
            exclude=self.exclude or (),
            exclude_comments=self.exclude_comments,
            include_subpackages=self.include_subpackages,
            object_types=split_names(self.object_types),
            object_filter=self.object_filter,
            version=self.version,
            class_includes=self.class_includes,
            start_at=self.start_at,
            max_objects=self.max_objects,
            max_hits_per_object=self.max_hits_per_object,
            time_budget=None if self.time_budget_ms is None else self.time_budget_ms / 1000,
            timeout=self.timeout,
        )
        answer = _summary(found) | {"results": [_row(each) for each in found.objects if each.hits]}
        if self.emit_no_hits:
            answer["no_hits"] = [str(each.ref) for each in found.no_hits]
        notes = [
            found.next_start_at is not None and f"Go on with start_at={found.next_start_at}.",
            "by_object_cap" in found.truncated and "For all hits, raise max_hits_per_object.",
        ]
        return Reply.json(answer, *(note for note in notes if note), ok=not found.read_nothing)


async def named_objects(call: Call, texts: list[str] | None) -> "Sequence[ObjectRef]":
    """The objects that are given as TYPE:NAME."""
    named = [_named(each) for each in split_names(texts)]
    return await call.sap.objects.resolve_all(named) if named else ()


def _named(text: str) -> tuple[str, str, None]:
    kind, _, name = text.partition(":")
    if not (kind and name):
        raise InvalidInput(f"An object is given as TYPE:NAME, such as CLAS:ZCL_X, not {text!r}.")
    return kind, name, None


def _summary(found: "ScanResult") -> dict[str, object]:
    """The summary of a scan. It precedes the hits, so that it is on the first page."""
    flags = (*_ALWAYS_STATED, *sorted(found.truncated))
    summary = {
        "total_hits": len(found.hits),
        "hits_by_query": found.hits_by_query if len(found.hits_by_query) > 1 else None,
        "scanned": len(found.objects),
        "total_targets": found.total_targets,
        "next_start_at": found.next_start_at,
        "truncated": {flag: flag in found.truncated for flag in flags},
        "skipped": _skipped(found.skipped_types),
        "without_source": found.unsearchable_types or None,
        "problems": list(found.problems) or None,
        "unreadable": [error for each in found.unreadable for error in each.errors] or None,
    }
    return {key: value for key, value in summary.items() if value is not None}


def _skipped(types: Mapping[str, int]) -> dict[str, object] | None:
    advice = 'Not searched. Name these types in object_types, or give ["*"] for all.'
    return {"objects": sum(types.values()), "types": types, "hint": advice} if types else None


def _row(found: "ScannedObject") -> dict[str, object]:
    hits: list[dict[str, object]] = []
    for hit in found.hits:
        unit = {} if hit.part == MAIN else {"include": hit.part}
        if (hit.type, hit.name) != (found.ref.type.name, found.ref.name):
            unit = {"type": hit.type, "name": hit.name}
        hits.append({**unit, "line": hit.line, "text": hit.text})
    row = {"type": found.ref.type.name, "name": found.ref.name}
    return {**row, **render.filled(package=found.package, capped=found.capped), "hits": hits}
