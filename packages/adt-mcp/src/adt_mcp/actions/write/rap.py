"""SAPWrite for RAP: a pool's handlers, and a service from tables."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_core.objects.types import CLASS, MAIN
from adt_mcp import render, tools
from adt_mcp.actions._rap import expect_type, publication_lines
from adt_mcp.actions.write.objects import Writing
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.rap import HandlerReport, ScaffoldResult

_EXISTING = {"same": "exists", "edited": "exists with edits, which are kept"}


@arguments
class BehaviorPool(Writing):
    """The parameters of a change to a behavior pool."""

    type: str = arg("", default="CLAS", more="Only CLAS.")
    name: str = arg("", more="The behavior pool.")
    bdef_name: str | None = arg(
        "", default=None, more="Default: the one after FOR BEHAVIOR OF. Needed for an extension."
    )
    target_alias: str | None = arg("", default=None, more="Only this entity, and no saver.")
    activate: bool = arg("", default=False, more="Activate afterwards.")
    check_before_write: bool | None = arg(
        "", default=None, more="false saves despite new syntax errors."
    )

    async def complete(self, call: Call) -> Reply:
        expect_type(self.type, CLASS)
        report = await call.sap.rap.add_handlers(
            self.name,
            behavior=self.bdef_name,
            alias=self.target_alias,
            transport=self.transport,
            dry_run=self.dry_run,
            activate=self.activate,
            check=self.check_before_write,
        )
        return _handlers(report)


@action(
    tools.WRITE,
    "scaffold_rap_handlers",
    needs=Effect.WRITE,
    example={"name": "ZBP_I_TOUR", "autoApply": True},
    listed="A pool's missing methods",
)
class ScaffoldHandlers(BehaviorPool):
    """List or add a pool's missing methods.

    They are derived from the behavior definition, and recognised by their FOR clause. With
    autoApply they are added with empty bodies; existing code is never changed.
    """

    auto_apply: bool = arg("", default=False, more="Add them. Otherwise they are only listed.")

    async def run(self, call: Call) -> Reply:
        if self.auto_apply:
            return await self.complete(call)
        expect_type(self.type, CLASS)
        return _handlers(
            await call.sap.rap.missing_handlers(
                self.name, behavior=self.bdef_name, alias=self.target_alias
            )
        )


@action(
    tools.WRITE,
    "generate_behavior_implementation",
    needs=Effect.WRITE,
    example={"name": "ZBP_I_TOUR"},
    listed="",
)
class GenerateImplementation(BehaviorPool):
    """Add a pool's missing methods, and activate it.

    Like scaffold_rap_handlers with autoApply, but it activates the pool by default.
    """

    activate: bool = arg("", default=True, more="Activate afterwards.")

    async def run(self, call: Call) -> Reply:
        return await self.complete(call)


@action(
    tools.WRITE,
    "rap_scaffold",
    needs=Effect.WRITE,
    example={"table": "ZORDERS", "name": "SALES"},
)
class Scaffold(Writing):
    """A RAP service from tables.

    It creates interface and projection views, behavior definitions, a pool, a service definition
    and a binding. By default it is a dry run that shows every source. Objects that exist are never
    changed, and one undo takes back the whole.
    """

    table: str = arg("", more="The root entity's database table.")
    children: list[str] | None = arg(
        "", default=None, more="Child tables, tied by foreign key, key names or parent_uuid."
    )
    name: str | None = arg("", default=None, more="X in ZI_X and ZC_X. Default: from the table.")
    package: str = arg("Default $TMP.", default="$TMP")
    draft: bool = arg("", default=False, more="Add draft handling and draft tables.")
    odata_version: str = arg("", default="V4", more="V2 or V4.")
    category: str = arg("", default="0", more="0 UI, 1 Web API.")
    dry_run: bool = arg("", default=True, more="false creates the objects.")
    activate: bool = arg("", default=True, more="Activate all together.")
    publish: bool = arg("", default=False, more="Publish the binding afterwards.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.rap.scaffold(
            self.table,
            self.children or (),
            package=self.package,
            name=self.name,
            draft=self.draft,
            odata_version=self.odata_version,
            category=self.category,
            publish=self.publish,
            transport=self.transport,
            dry_run=self.dry_run,
            activate=self.activate,
        )
        lines = _plan_lines(result) if result.dry_run else _outcome_lines(result)
        return Reply("\n".join(lines), result, result.ok)


def _handlers(report: "HandlerReport") -> Reply:
    change = report.change
    lines = render.change_lines(change) if change else []
    if not report.missing:
        lines.append(
            f"{report.pool} has the {report.required} methods that {report.behavior} needs."
        )
    elif not change:
        lines.append(f"{report.pool} lacks these for {report.behavior}; autoApply=true adds them:")
        lines += [
            f"{each.local_class}: {each.declaration or f'the implementation of {each.method}'}"
            for each in report.missing
        ]
    elif change.written:
        names = ", ".join(f"{each.local_class}->{each.method}" for each in report.missing)
        lines.append(f"To be filled in with edit_method: {names}.")
    return Reply("\n".join([*lines, *report.notes]), report, report.ok)


def _existing_lines(result: "ScaffoldResult") -> list[str]:
    return [f"{x.ref} {_EXISTING[x.state]}." for x in result.objects if x.state != "new"]


def _batch_notes(result: "ScaffoldResult") -> list[str]:
    """Where the objects go, and what the checks had to say."""
    results = result.batch.results if result.batch else ()
    places = dict.fromkeys(
        f"package {r.package}, transport {r.transport or 'none'}" for r in results
    )
    remarks = [f"{each.ref}: {note}" for each in results for note in each.notes]
    return [*(f"In {place}." for place in places), *remarks]


def _plan_lines(result: "ScaffoldResult") -> list[str]:
    new = [each for each in result.objects if each.state == "new"]
    lines = [f"Dry run, nothing written. dryRun=false would create {len(new)} objects."]
    lines += [*_batch_notes(result), *_existing_lines(result), *result.notes]
    for each in new:
        for part, text in (each.texts or {MAIN: "(no source)"}).items():
            lines += [f"\n=== {each.ref.label(part)} ===", text]
    return lines


def _outcome_lines(result: "ScaffoldResult") -> list[str]:
    batch, activation = result.batch, result.activation
    lines = [] if result.ok else ["The scaffold FAILED or is incomplete."]
    lines += filter(None, [result.problem])
    if not batch:
        lines.append("Nothing to create.")
    elif batch.ok:
        created = ", ".join(str(each.ref) for each in batch.results) or "nothing"
        lines += [f"Created {created}.", *_batch_notes(result), *batch.notes]
        lines += [f"To take it back: SAPWrite action=undo id={batch.batch_id}"] * bool(
            batch.results
        )
    else:
        lines.append(render.batch(batch).text)
    lines += _existing_lines(result)
    if activation and (not batch or batch.ok):
        has_news = not activation.ok or any(each.messages for each in activation.objects)
        lines += render.activation_lines(activation)[: None if has_news else 1]
    elif batch and batch.ok:
        lines.append("They are inactive until activated.")
    lines += publication_lines(result.publication) if result.publication else []
    return [*lines, *(result.notes if batch else ())]
