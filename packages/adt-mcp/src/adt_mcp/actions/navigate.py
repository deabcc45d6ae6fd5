"""SAPNavigate."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from adt_core import Effect
from adt_core.objects.types import MAIN
from adt_mcp import tools
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.navigation import DataSource, Usage

_SNIPPETS = 5
_SNIPPET_LENGTH = 160
_ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}


@arguments
class _Object:
    type: str | None = arg("", default=None, more="With name, in place of uri.")
    name: str | None = arg("", default=None, more="Object name.")
    uri: str | None = arg("", default=None, more="Or type and name. A path under /sap/bc/adt/.")


@arguments
class _Part(_Object):
    group: str | None = arg("", default=None, more="Function group. Looked up if left out.")
    include: str | None = arg("", default=None, more="A class include, such as testclasses.")
    line: int | None = arg("From 1.", default=None)

    def _where(self) -> dict[str, Any]:
        return {
            key: getattr(self, key) for key in ("type", "name", "uri", "group", "include", "line")
        }


@arguments
class _Text(_Part):
    source: str | None = arg("Unsaved text.", default=None, more="Whole. Read if left out.")
    version: Literal["active", "inactive", "auto"] = arg(
        "", default="active", more="What is read without source. auto: the draft if there is one."
    )

    def _where(self) -> dict[str, Any]:
        return super()._where() | {"source": self.source, "version": self.version}


def _cut(shown: int, found: int, what: str, advice: str = "raise maxResults") -> list[str]:
    return [f"{shown} of {found} {what} are shown: {advice}."] if shown < found else []


@action(
    tools.NAVIGATE,
    "definition",
    needs=Effect.READ,
    example=_ORDER | {"line": 42, "column": 20},
    listed="At line and column",
)
class FindDefinition(_Text):
    """The definition of the name at line and column.

    The reply repeats the name that stood there, and quotes the line that it leads to.
    """

    column: int | None = arg("From 1.", default=None)
    implementation: bool = arg("", default=False, more="Go to a method's body.")
    main_program: str | None = arg("", default=None, more="For an include that has several.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.navigation.definition(
            **self._where(),
            column=self.column,
            implementation=self.implementation,
            main_program=self.main_program,
        )
        shown: dict[str, Any] = {"symbol": found.symbol, "found": bool(found.target)}
        if target := found.target:
            if ref := target.ref:
                shown |= filled(type=ref.type.name, name=ref.name, group=ref.group)
            shown |= filled(
                include=target.part != MAIN and target.part,
                line=target.line,
                column=target.column,
                text=target.text,
                uri=target.uri,
            )
        return Reply.json(shown, *found.notes)


@action(
    tools.NAVIGATE,
    "references",
    needs=Effect.READ,
    example=_ORDER | {"method": "total"},
    listed="Where-used list of it, a method or a position",
)
class FindReferences(Shaped, _Part):
    """Where-used list of an object, a method or a position.

    It covers active sources, and no dynamic calls. An object can have several rows. A row quotes
    its first five lines, and gives the numbers of the others. format=text wraps the rows in an
    object whose `total` counts the objects.
    """

    column: int | None = arg("From 1.", default=None)
    method: str | None = arg("", default=None, more="Only the users of this method.")
    object_type: str | None = arg("Only users of this type.", default=None, more="CLAS, FUGR/FF.")
    max_results: int = arg("", default=200, more="At most 5,000.")
    force_refresh: bool = arg(
        "", default=False, name="force_refresh", more="Never reuse a recent answer."
    )

    async def run(self, call: Call) -> Reply:
        found = await call.sap.navigation.references(
            **self._where(),
            column=self.column,
            method=self.method,
            object_type=self.object_type,
            limit=self.max_results,
            fresh=self.force_refresh,
        )
        advice = "set objectType, or raise maxResults"
        notes = [*found.notes, *_cut(len(found.usages), found.found, "places", advice)]
        if not found.found:
            code = f"objects of type {self.object_type}" if self.object_type else "code"
            notes.append(
                f"No static use in active {code}. Drafts and dynamic calls are not indexed."
            )
        if found.age is not None:
            notes.append(f"Cached {found.age:.0f} s ago; force_refresh asks SAP again.")
        shown = {
            "of": found.subject,
            "total": found.total,
            "truncated": found.truncated,
            "references": [_usage(usage) for usage in found.usages],
        }
        cut = [f"{found.total} objects use {found.subject}."] if found.truncated else []
        return Reply.json(shown, *notes).or_json(list(map(_row, found.usages)), *cut, *notes)


def _row(usage: "Usage") -> dict[str, Any]:
    """A place with its first line among its own members."""
    row = _usage(usage)
    first, *others = row.pop("lines", [{}])
    return {**row, **first, **filled(otherLines=others)}


def _usage(usage: "Usage") -> dict[str, Any]:
    quoted, rest = usage.lines[:_SNIPPETS], usage.lines[_SNIPPETS:]
    return filled(
        type=usage.type,
        name=usage.name,
        member=usage.member,
        include=quoted and quoted[0].part != MAIN and quoted[0].part,
        packageName=usage.package,
        test=usage.is_test,
        indirect=not usage.is_direct,
        lines=[filled(line=x.line, snippet=_shortened(x.text)) for x in quoted],
        moreLines=[x.line for x in rest],
        uri=usage.uri.partition("#")[0],
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _SNIPPET_LENGTH else f"{text[:_SNIPPET_LENGTH]}…"


@action(
    tools.NAVIGATE,
    "completion",
    needs=Effect.READ,
    example=_ORDER | {"line": 42, "column": 22},
    listed="At line and column",
)
class Complete(_Text):
    """ABAP proposals at line and column.

    The cursor stands before the column. `typed` is how many characters a proposal replaces.
    """

    column: int | None = arg("From 1.", default=None)
    max_results: int = arg("", default=200, more="At most 5,000.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.navigation.completion(
            **self._where(), column=self.column, limit=self.max_results
        )
        rows = [
            filled(text=x.text, typed=x.typed, inherited=x.is_inherited) for x in found.proposals
        ]
        cut = _cut(len(rows), found.found, "proposals", "type more, or raise maxResults")
        return Reply.json({"proposals": rows, "truncated": found.truncated}, *found.notes, *cut)


@action(
    tools.NAVIGATE,
    "documentation",
    needs=Effect.READ,
    example=_ORDER | {"line": 1, "column": 1},
    listed="Of the keyword there",
)
class ShowKeywordHelp(_Text):
    """SAP's ABAP keyword documentation on the word at line and column.

    It is that of the system's release, as text.
    """

    column: int | None = arg("From 1.", default=None)

    async def run(self, call: Call) -> Reply:
        return Reply(await call.sap.navigation.keyword_help(**self._where(), column=self.column))


@action(tools.NAVIGATE, "hierarchy", needs=Effect.READ, example={"name": "ZCL_ORDER"}, listed="")
class ShowHierarchy(_Text):
    """Superclass, interfaces, subclasses.

    Subclasses are the direct ones; an interface has implementers. `inherited` lists what lies
    further above. The type may be left out. `line` picks a local class.
    """

    max_results: int = arg("", default=200, more="At most 5,000.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.navigation.hierarchy(**self._where(), limit=self.max_results)
        below = "implementers" if found.is_interface else "subclasses"
        shown = {
            "className": found.name,
            "superclass": found.superclass,
            "interfaces": list(found.interfaces),
            below: list(found.subtypes),
            **filled(inherited=list(found.inherited), truncated=found.truncated),
        }
        return Reply.json(shown, *found.notes, *_cut(len(found.subtypes), found.found, below))


@action(tools.NAVIGATE, "cds_dependencies", needs=Effect.READ, example={"name": "ZI_ORDER"})
class ShowCdsDependencies(_Object):
    """A view's sources, down to tables.

    This is SAP's graph of the active view. It lacks associations that no field uses. For the
    view's consumers, ask for its references.
    """

    async def run(self, call: Call) -> Reply:
        root = await call.sap.navigation.cds_dependencies(self.type, self.name, uri=self.uri)
        lines = [*_tree(root, 0, set()), f"Tables: {', '.join(root.tables) or 'none'}"]
        if root.unexpanded:
            lines.append(f"SAP does not look into: {', '.join(root.unexpanded)}")
        return Reply("\n".join(lines), root)


def _tree(node: "DataSource", depth: int, seen: set[str]) -> Iterator[str]:
    """A dependency tree as indented lines. A view that occurs several times is expanded once."""
    repeated = bool(node.entity and node.sources) and node.name in seen
    seen.add(node.name)
    remarks = [
        node.kind or "kind not given",
        f"entity {node.entity}" if node.entity.upper() not in {"", node.name} else "",
        f"access control {' '.join(node.access_controls)}" if node.access_controls else "",
        "see above" if repeated else "",
    ]
    label = f"{node.relation} {node.name}".strip()
    yield f"{'  ' * depth}{label} ({', '.join(filter(None, remarks))})"
    for source in () if repeated else node.sources:
        yield from _tree(source, depth + 1, seen)
