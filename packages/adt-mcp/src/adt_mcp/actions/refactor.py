"""SAPRefactor."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_mcp import render, tools
from adt_mcp._coerce import split_names
from adt_mcp.actions.search.source import named_objects
from adt_mcp.actions.write.objects import Checked
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.refactor import Refactoring

_MOST_MENTIONS = 20
_MENTION_WIDTH = 120
_ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}


@arguments
class AsOneSet(Checked):
    """The parameters of every change, without the words that the list has under SAPWrite."""

    change_set: str | None = arg("", default=None, more="A name that groups changes.")
    transport: str | None = arg("", default=None, more="Default: the one that holds each object.")
    dry_run: bool = arg("", default=False, more="Check and diff only.")


@arguments
class Renaming(AsOneSet):
    """An object, and a new name."""

    type: str = arg("", more="Such as CLAS, INTF, PROG or DDLS.")
    name: str = arg("", more="Object name.")
    new_name: str = arg("", more="At most 30 characters.")


@arguments
class InSource(Renaming):
    """A source of an object, and a new name."""

    include: str | None = arg("", default=None, more="The class include, such as testclasses.")
    group: str | None = arg("", default=None, more="The function group of a FUNC or an INCL.")
    expected_hash: str | None = arg(
        "", default=None, more="Of the read in which you counted lines."
    )


@action(
    tools.REFACTOR,
    "rename",
    needs=Effect.WRITE,
    destructive=True,
    listed="method or oldName.",
    example=_ORDER | {"method": "total", "newName": "gross_total", "activate": True},
)
class Rename(InSource):
    """Rename a method, attribute, parameter, type, constant, variable, FORM or CDS element.

    Callers, redefinitions, implementations and aliases follow. Literals, comments and dynamic
    calls are listed, and left alone. A view that selects a CDS element keeps its own name for it.
    """

    method: str | None = arg(
        "", default=None, more="The one to rename. With oldName, the one that declares it."
    )
    old_name: str | None = arg("", default=None, aliases=("member", "element"), more="Any name.")
    line: int | None = arg("", default=None, more="Where it stands in the newest source, from 1.")
    column: int | None = arg("", default=None, more="From 1. With line, in place of oldName.")
    local_class: str | None = arg("", default=None, more="Where several classes declare it.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.refactor.rename(
            self.type,
            self.name,
            self.new_name,
            method=self.method,
            old_name=self.old_name,
            line=self.line,
            column=self.column,
            include=self.include,
            local_class=self.local_class,
            group=self.group,
            expected_hash=self.expected_hash,
            **self.options,
        )
        return _reply(result)


@action(
    tools.REFACTOR,
    "rename_object",
    needs=Effect.WRITE,
    destructive=True,
    listed="",
    example=_ORDER | {"newName": "ZCL_SALES_ORDER", "activate": True},
)
class RenameObject(Renaming):
    """Copy a class, interface, program or CDS view to a new name, and change its users.

    With activate, the old object is deleted after a review, once all the rest is active.
    """

    async def run(self, call: Call) -> Reply:
        refactor = call.sap.refactor
        return _reply(
            await refactor.rename_object(self.type, self.name, self.new_name, **self.options)
        )


@action(
    tools.REFACTOR,
    "extract_method",
    needs=Effect.WRITE,
    destructive=True,
    listed="",
    example=_ORDER | {"startLine": 35, "endLine": 37, "newName": "sum_items", "dryRun": True},
)
class ExtractMethod(InSource):
    """Move statements of a method into a new one, with the signature that SAP proposes."""

    start_line: int = arg("", more="Counted from 1 in the newest source of the whole class.")
    end_line: int = arg("", more="The last line to move.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.refactor.extract_method(
            self.type,
            self.name,
            self.new_name,
            self.start_line,
            self.end_line,
            include=self.include,
            group=self.group,
            expected_hash=self.expected_hash,
            **self.options,
        )
        return _reply(result)


@action(
    tools.REFACTOR,
    "replace_all",
    needs=Effect.WRITE,
    destructive=True,
    listed="",
    example={"query": "large_order", "replacement": "threshold", "objects": ["CLAS:ZCL_ORDER"]},
)
class ReplaceAll(AsOneSet):
    """Replace a text or a pattern in the newest sources of a scope, line by line.

    It also matches within longer words, so look at a dry run first. Literals and comments are
    listed, and left alone.
    """

    query: str = arg("", keep_blank=True, more="The text, as for SearchSource.")
    replacement: str = arg("", keep_blank=True, more=r"With regex, \1 stands for a group.")
    packages: list[str] | None = arg("", default=None, more="Names or * masks.")
    objects: list[str] | None = arg("TYPE:NAME", default=None, more="In place of packages.")
    in_transport: str | None = arg(
        "", default=None, hidden=True, more="The objects of this request, in place of packages."
    )
    regex: bool = arg("", default=False, more="query is a regular expression.")
    case_sensitive: bool = arg("", default=False, hidden=True, more="Letter case matters.")
    everywhere: bool = arg("", default=False, hidden=True, more="Also in literals and comments.")
    include_subpackages: bool = arg("", default=True, hidden=True, more="Of packages.")
    object_types: list[str] | None = arg(
        "", default=None, hidden=True, more="In packages, by default all ABAP and CDS but TABL."
    )
    object_filter: str | None = arg("", default=None, hidden=True, more="A name mask, as ZCL_*.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.refactor.replace_all(
            self.query,
            self.replacement,
            split_names(self.packages),
            objects=await named_objects(call, self.objects),
            in_transport=self.in_transport,
            regex=self.regex,
            case_sensitive=self.case_sensitive,
            everywhere=self.everywhere,
            include_subpackages=self.include_subpackages,
            object_types=split_names(self.object_types),
            object_filter=self.object_filter,
            **self.options,
        )
        return _reply(result)


def _reply(result: "Refactoring") -> Reply:
    changes = result.changes
    lines = [*filter(None, [result.problem]), f"{result.summary}: {result.places} place(s)."]
    lines.append(render.change_set(changes).text if result.places else "Nothing was written.")
    listed = [
        f"  {x.kind}: {x.ref.label(x.part)} line {x.line}: {x.text[:_MENTION_WIDTH]}"
        for x in result.mentions
    ]
    if listed:
        lines += ["Left alone:", *render.cut(listed, _MOST_MENTIONS, "more lines")]
    return Reply("\n".join([*lines, *result.notes]), result, result.ok)
