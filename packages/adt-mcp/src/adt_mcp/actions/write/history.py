"""SAPWrite: history, undo, and locks that are kept between calls."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import render, tools
from adt_mcp.actions.write.objects import Named, Writing
from adt_mcp.declare import Call, InSet, action, arg, arguments
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.changes import PastChange, UnfinishedSet

_ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
_DIFF_LINES = 12


@arguments
class Selection(InSet):
    """Some of the journalled changes."""

    id: str | None = arg(
        "Of a change or batch.", default=None, more="Or the number of a transport."
    )
    type: str | None = arg("", default=None, more="Object type.")
    name: str | None = arg("", default=None, more="Object name.")
    group: str | None = arg("", default=None, more="Only this function group and its members.")


@action(tools.WRITE, "history", needs=Effect.WRITE, example=_ORDER, listed="Your changes")
class History(Selection):
    """Your changes, with diffs.

    Newest first, from the journal on this machine. With `id`, diffs are shown whole. A change
    whose outcome was unknown is looked up on SAP, and stays marked IN DOUBT or is NOT MADE.
    """

    max_results: int = arg("", default=10, more="The most changes to list.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.changes.history(
            self.type,
            self.name,
            group=self.group,
            id=self.id,
            change_set=self.change_set,
            limit=self.max_results,
        )
        lines = list(map(_unfinished, await call.sap.changes.unfinished()))
        lines += [line for change in found for line in self._lines(change)]
        more = (
            ["[There may be older ones: raise maxResults.]"]
            if len(found) == self.max_results
            else []
        )
        return Reply("\n".join(lines + more) or "The journal has no such change.", found)

    def _lines(self, change: "PastChange") -> list[str]:
        entry = change.entry
        marks = [
            entry.transport,
            entry.batch and f"batch {entry.batch}",
            entry.change_set and f"change set {entry.change_set}",
            entry.undoes and f"undoes {' '.join(entry.undoes)}",
            *(mark.upper() for mark in change.marks),
        ]
        lines = [", ".join([f"{entry.id} {entry.kind} {entry.ref}", *(str(m) for m in marks if m)])]
        for part in change.parts:
            lines.append("{}: +{} -{}".format(part.part, *part.line_counts))
            if self.id or entry.kind == "update":
                lines += render.shortened(
                    part.diff.split("\n", 2)[-1], None if self.id else _DIFF_LINES
                )
        return lines


def _unfinished(plan: "UnfinishedSet") -> str:
    objects = ", ".join(
        render.cut(list(dict.fromkeys(str(x.ref) for x in plan.planned)), 5, "more")
    )
    if plan.is_undo:
        return (
            f"UNFINISHED, or still running: the undo of {objects}. Finish it with action=undo"
            f"{' activate=true' * bool(plan.options.get('activate'))} id={plan.id}."
        )
    return (
        f"UNFINISHED, or still running: the change set of {objects}. Finish it with"
        f" action=batch_edit, or take it back with action=undo. Give only id={plan.id}."
    )


@action(
    tools.WRITE,
    "undo",
    needs=Effect.WRITE,
    destructive=True,
    example=_ORDER | {"activate": True},
    listed="By id, changeSet, transport, or type and name",
)
class Undo(Selection, Writing):
    """By id, change set or transport, or an object's latest change.

    `transport` by itself takes back all that you changed in that request through this toolkit.
    Later changes to other lines are kept; later changes to the same lines stop it. A created
    object is deleted if nobody has changed it since, and a deleted one is created again. Undoing
    by object again goes one change further back; after an undo that failed, it finishes that one.
    Without `activate` the undo is a draft, and the undone code still runs.
    """

    activate: bool = arg("", default=False, more="Activate afterwards.")

    async def run(self, call: Call) -> Reply:
        result = await call.sap.changes.undo(
            self.id,
            type=self.type,
            name=self.name,
            group=self.group,
            change_set=self.change_set,
            transport=self.transport,
            dry_run=self.dry_run,
            activate=self.activate,
        )
        return render.batch(result, offers_undo=result.ok)  # A failed undo is to be repeated.


@arguments
class Locking(Named):
    """The parameters of lock and unlock, which have no dry run."""

    dry_run: bool = arg("", default=False, more="Refused.")

    def __attrs_post_init__(self) -> None:
        if self.dry_run:
            raise InvalidInput("lock and unlock have no dry run. Nothing was changed.")


@action(
    tools.WRITE,
    "lock",
    needs=Effect.WRITE,
    example=_ORDER,
    listed="Across calls; no change needs it",
)
class Lock(Locking):
    """Keep others out across calls.

    Rarely needed, as each change locks by itself. Changes and activations use the lock. It is
    released after 15 idle minutes (SAP_LOCK_IDLE), and when the server ends.
    """

    async def run(self, call: Call) -> Reply:
        transport = await call.sap.objects.lock(self.type, self.name, group=self.group)
        held = f" Transport {transport} holds it." if transport else ""
        idle = call.sap.config.lock_idle
        return Reply(f"Locked {self.name.upper()} until unlock, or {idle:g} s without use.{held}")


@action(tools.WRITE, "unlock", needs=Effect.WRITE, example=_ORDER, listed="")
class Unlock(Locking):
    """Release a lock that `lock` took."""

    async def run(self, call: Call) -> Reply:
        if await call.sap.objects.unlock(self.type, self.name, group=self.group):
            return Reply(f"Unlocked {self.name.upper()}.")
        return Reply(f"This server holds no lock on {self.name.upper()}; it may have timed out.")
