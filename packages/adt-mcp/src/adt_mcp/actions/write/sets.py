"""SAPWrite: many edits, creations and deletions as one change set."""

from typing import TYPE_CHECKING, Any, ClassVar, cast

import attrs

from adt_core import AdtError, Effect
from adt_core.errors import InvalidInput, LogonFailed, NetworkError
from adt_mcp import render, tools
from adt_mcp._names import plain
from adt_mcp.actions.write.edits import Replacement
from adt_mcp.actions.write.objects import Checked, Create, Named, Writing
from adt_mcp.declare import Call, action, arg, arguments, parameters_of
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.changes import SetItem

_MOST_FAULTS = 20


@arguments
class Step:
    """What the tool list shows of an item. Its action reads it, and may take more."""

    LISTED: ClassVar = (
        "action",
        "type",
        "name",
        "include",
        "method",
        "source",
        "edits",
        "expectedHash",
    )

    action: str = arg("", default="replace")
    type: str = arg("", default="")
    name: str = arg("")
    include: str = arg("", default="")
    method: str = arg("", default="")
    source: str = arg("", default="")
    edits: list[Replacement] | None = arg("", default=None)


@action(
    tools.WRITE,
    "batch_edit",
    needs=Effect.WRITE,
    destructive=True,
    example={
        "objects": [
            {"type": "CLAS", "name": "ZCL_ORDER", "edits": [{"old": "* 5 /", "new": "* 6 /"}]},
            {"action": "add_method", "name": "ZCL_ORDER", "method": "clear"},
        ],
        "activate": True,
    },
    listed="objects: any edit (default replace), create or delete; all or none",
)
class BatchEdit(Checked):
    """Edits, creations and deletions, all or none.

    Each item has the arguments of its action, and names that action unless it is replace. Several
    on one object are made in order. All are checked and reviewed first, and a write that fails
    rolls the others back. With activate, all are activated together, which decides on their syntax:
    after errors the drafts stay. Deletions come last. The answer gives the id to undo the set with.
    """

    objects: list[dict[str, Any]] | None = arg(
        "", default=None, more="At most 500.", most=500, shown=list[Step]
    )
    package: str | None = arg("", default=None, more="For new objects that name none.")
    id: str | None = arg("", default=None, more="In place of objects: finish this unfinished set.")

    async def run(self, call: Call) -> Reply:
        changes = call.sap.changes
        if bool(self.objects) == bool(self.id):
            raise InvalidInput("batch_edit needs objects, or else the id of an unfinished set.")
        if self.id:
            usual = Checked().options
            stated: Any = {k: v for k, v in self.options.items() if (k, v) not in usual.items()}
            return render.change_set(await changes.finish(self.id, **stated))
        items: list[SetItem] = []
        notes, faults = [], []
        for number, raw in enumerate(self.objects or (), 1):
            try:
                notes += [f"Item {number}: {note}" for note in await self._read(call, raw, items)]
            except (LogonFailed, NetworkError):
                raise
            except AdtError as error:
                error.add_note(f"(Item {number}.)")
                faults.append(error)
        if faults:
            more = render.cut(list(map(str, faults[1:])), _MOST_FAULTS, "more items have faults")
            faults[0].add_note("\n".join([*more, "This call wrote no item of the change set."]))
            raise faults[0]
        result = await changes.apply(items, **self.options)
        return render.change_set(attrs.evolve(result, notes=(*result.notes, *notes)))

    async def _read(self, call: Call, raw: dict[str, Any], items: "list[SetItem]") -> list[str]:
        """Run an item as its own action, with a client that only collects. Returns its notes."""
        stated = {plain(key) for key, value in raw.items() if value not in (None, "")}
        if "system" in stated:
            raise InvalidInput("A change set is on one system: give `system` beside `objects`.")
        named = raw if "action" in stated else raw | {"action": "replace"}
        own, item, remark = call.server.read_call(tools.WRITE.name, named)
        if not (isinstance(item, Named) and isinstance(item, Writing)):
            raise InvalidInput(
                f"{own.name} cannot be an item.",
                hint="An item edits, creates or deletes an object.",
            )
        values = {}
        for each in parameters_of(Checked):
            if each.name != "transport" and hasattr(item, each.attribute):
                differs = getattr(item, each.attribute) != getattr(self, each.attribute)
                if plain(each.name) in stated and differs:
                    raise InvalidInput(f"{each.name} is for the whole set: give it beside objects.")
                values[each.attribute] = each.default
        if isinstance(item, Create) and self.package and "package" not in stated:
            values["package"] = self.package
        collecting = call.through(
            lambda sap: sap.limited_to(own.needs, action=own.id).collecting(items), own
        )
        reply = await attrs.evolve(cast("Any", item), **values).run(collecting)
        return list(filter(None, [*getattr(reply.data, "notes", ()), remark.strip("[]")]))
