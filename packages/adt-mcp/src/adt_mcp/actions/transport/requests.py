"""SAPTransport: requests and their tasks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import compact, filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.transports import (
        RequestHeader,
        Task,
        TransportChange,
        TransportEntry,
        TransportRequest,
    )

EXAMPLE = {"id": "DEVK900001"}
_OBJECT = {"type": "CLAS", "name": "ZCL_SHOP_PRICING"}
STATUSES = {"D": "modifiable", "L": "protected", "O": "being released", "P": "being released"}
STATUSES |= {"R": "released", "N": "released"}
_KINDS = {"K": "workbench", "W": "customizing", "T": "copies"}


@arguments
class OfRequest:
    """The parameter of an action on one request or task."""

    id: str = arg("", more="The number of a request or task.")


@arguments
class _Named:
    type: str = arg("", more="Object type, such as CLAS.")
    name: str = arg("", more="Object name.")


def _changed(change: "TransportChange") -> Reply:
    return Reply("\n".join([*change.done, *change.notes]), change)


def _line(each: "TransportRequest | Task") -> str:
    from adt_core.services.transports import TransportRequest

    facts = [each.owner, STATUSES.get(each.status, each.status)]
    if isinstance(each, TransportRequest):
        facts += [_KINDS.get(each.type, each.type), f"target {each.target or 'none'}"]
    elif each.type == "X":
        facts.append("unclassified")
    return f"{each.number} [{', '.join(facts)}] {each.description}"


def _brief(headers: "Iterable[RequestHeader]") -> list[dict[str, str]]:
    return [{"id": x.number, "description": x.description, "owner": x.owner} for x in headers]


@action(
    tools.TRANSPORT,
    "list",
    needs=Effect.READ,
    may=Effect.DATA | Effect.SQL,
    example={"status": "*"},
    listed="Yours",
)
class List(Shaped):
    """Your open requests.

    Lists workbench and customizing requests and transports of copies, newest first.
    """

    user: str | None = arg("", default=None, more="Another user's, or * for all.")
    status: str = arg("D,R,*", default="D", more="Modifiable, released in the last 90 days, both.")
    max_results: int = arg("", default=100, least=1, more="Requests in the reply.")
    summary: bool = arg(
        "", default=True, hidden=True, more="false: with the tasks and objects of each, as in get."
    )

    async def run(self, call: Call) -> Reply:
        from adt_core.services.transports import RELEASED_DAYS

        found = await call.sap.transports.list(self.user, status=self.status)
        shown = found[: self.max_results]
        gaps = [found.doubt]
        if self.status.strip().upper() not in {"D", "MODIFIABLE"}:
            gaps.insert(0, f"Released ones are those of the last {RELEASED_DAYS} days.")
        lines = [" ".join([f"{len(found)} request(s).", *gaps]).strip()]
        lines += map(_line if self.summary else _contents, shown)
        if len(shown) < len(found):
            gaps.append(f"{len(found) - len(shown)} more; raise maxResults.")
            lines.append(f"... {gaps[-1]}")
        rows = list(map(_summary if self.summary else _request, shown))
        return Reply("\n".join(lines), tuple(found)).or_json(rows, *gaps)


@action(tools.TRANSPORT, "get", needs=Effect.READ, example=EXAMPLE, listed="")
class Get(Shaped, OfRequest):
    """A request's contents.

    The request with its tasks and their objects. For a task, its whole request.
    """

    async def run(self, call: Call) -> Reply:
        request = await call.sap.transports.get(self.id)
        return Reply(_contents(request), request).or_json(_request(request))


def _held(request: "TransportRequest", task: "Task | None" = None) -> "list[TransportEntry]":
    """The entries of a task, or those of the request that no task has."""
    if task:
        transported = set(map(str, request.entries))  # A released task also lists removed ones.
        return [x for x in task.entries if str(x) in transported]
    in_tasks = {str(entry) for each in request.tasks for entry in each.entries}
    return [x for x in request.entries if str(x) not in in_tasks]


def _contents(request: "TransportRequest") -> str:
    lines = [f"Request {_line(request)}", *filter(None, [request.long_description])]
    lines += _entries(_held(request))
    for task in request.tasks:
        lines += [f"Task {_line(task)}", *(_entries(_held(request, task)) or ["  no objects"])]
    return "\n".join(lines)


def _header(each: "TransportRequest | Task") -> dict[str, object]:
    names = {"id": each.number, "description": each.description, "owner": each.owner}
    return names | {"status": each.status, "type": each.type}


def _summary(request: "TransportRequest") -> dict[str, object]:
    return _header(request) | {"target": request.target, "objectCount": len(request.entries)}


def _request(request: "TransportRequest") -> dict[str, object]:
    def objects(task: "Task | None" = None) -> list[dict[str, object]]:
        return [
            {"pgmid": x.pgmid, "type": x.type, "name": x.name}
            | filled(description=x.description, locked=x.locked)
            for x in _held(request, task)
        ]

    return (
        _summary(request)
        | filled(longDescription=request.long_description, objects=objects())
        | {"tasks": [_header(task) | {"objects": objects(task)} for task in request.tasks]}
    )


@action(tools.TRANSPORT, "targets", needs=Effect.READ, example={}, listed="")
class Targets:
    """Where a new request can go.

    The values of `target` for create. Not on 7.50.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.transports.targets()
        return Reply.json([{"name": name, "description": text} for name, text in found.items()])


@action(tools.TRANSPORT, "layers", needs=Effect.READ, example={}, listed="")
class Layers:
    """The transport layers.

    The values of `transportLayer`, for create and for a new package. Not on 7.50.
    """

    async def run(self, call: Call) -> Reply:
        return Reply.json(compact(await call.sap.transports.layers()))


def _entries(entries: "Iterable[TransportEntry]") -> list[str]:
    return [f"  {x}" + (f": {x.description}" if x.description else "") for x in entries]


@action(
    tools.TRANSPORT,
    "create",
    needs=Effect.TRANSPORT,
    example={"description": "Net prices", "package": "ZSHOP"},
    listed="package sets its route",
)
class Create:
    """A new request.

    Opens a request. With neither package nor target it has no target, and transports nothing.
    """

    description: str = arg("", more="Up to 60 characters.")
    package: str | None = arg("", default=None, more="Its route gives the target. Default: $TMP.")
    transport_layer: str | None = arg("", default=None, more="In place of the package's layer.")
    target: str | None = arg("", default=None, more="In place of package. Not on 7.50.")
    type: str = arg("", default="K", more="K workbench, W customizing, T transport of copies.")

    async def run(self, call: Call) -> Reply:
        is_object_type = len(self.type.strip()) == 4 or "/" in self.type  # Left over from `check`.
        return _changed(
            await call.sap.transports.create(
                self.description,
                package=self.package,
                transport_layer=self.transport_layer,
                target=self.target,
                type="K" if is_object_type else self.type,
            )
        )


@action(
    tools.TRANSPORT,
    "release",
    needs=Effect.TRANSPORT,
    example=EXAMPLE,
    destructive=True,
    listed="Final",
)
class Release(OfRequest):
    """Release a request or task.

    Releases one request or task, which cannot be undone. Inactive objects prevent it, and so do
    open tasks that hold objects.
    """

    async def run(self, call: Call) -> Reply:
        return _changed(await call.sap.transports.release(self.id))


@action(
    tools.TRANSPORT,
    "release_recursive",
    needs=Effect.TRANSPORT,
    example=EXAMPLE,
    destructive=True,
    listed="With tasks",
)
class ReleaseRecursive(OfRequest):
    """Release a request with its tasks.

    Releases the open tasks, those of other users too, and then the request.
    """

    async def run(self, call: Call) -> Reply:
        return _changed(await call.sap.transports.release(self.id, recursive=True))


@action(
    tools.TRANSPORT, "delete", needs=Effect.TRANSPORT, example=EXAMPLE, destructive=True, listed=""
)
class Delete(OfRequest):
    """Delete an empty request or task.

    Deletes a request or task that holds no locked object, unless removeLockedObjects is set.
    """

    recursive: bool = arg("", default=False, more="The open tasks first.")
    remove_locked_objects: bool = arg(
        "",
        default=False,
        hidden=True,
        more="Take them out first, and delete the tasks. Their changes then have no transport.",
    )

    async def run(self, call: Call) -> Reply:
        change = await call.sap.transports.delete(
            self.id, recursive=self.recursive, remove_locked=self.remove_locked_objects
        )
        return _changed(change)


@action(
    tools.TRANSPORT,
    "reassign",
    needs=Effect.TRANSPORT,
    example=EXAMPLE | {"owner": "COLLEAGUE"},
    listed="",
)
class Reassign(OfRequest):
    """Change the owner of a request or task."""

    owner: str = arg("", more="An SAP user.")
    recursive: bool = arg("", default=False, more="The open tasks too.")

    async def run(self, call: Call) -> Reply:
        transports = call.sap.transports
        return _changed(await transports.reassign(self.id, self.owner, recursive=self.recursive))


@action(tools.TRANSPORT, "check", needs=Effect.READ, example=_OBJECT | {"package": "ZSHOP"})
class Check(_Named):
    """Whether it needs a request.

    Whether creating or changing an object needs a request, and which ones would do.
    """

    package: str | None = arg("", default=None, more="For an object that is yet to be created.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.transports.check(self.type, self.name, self.package)
        required = found.needs_request or bool(found.holders)
        if found.refusals:
            return Reply(
                f"SAP's transport check refuses: {' '.join(found.refusals)}", found, ok=False
            )
        if found.holders:
            summary = f"The object is locked in transport {found.holders[0].number}."
        else:
            need = "requires a" if required else "requires no"
            purpose = "object creation" if self.package else "this change"
            summary = f'Package "{found.package}" {need} transport for {purpose}.'
        return Reply.json(
            {
                "package": found.package,
                "transportRequired": required,
                "isLocal": found.is_local,
                "deliveryUnit": found.software_component,
                "existingTransports": _brief(found.candidates),
                **({"lockedTransport": found.holders[0].number} if found.holders else {}),
                "summary": summary,
            }
        )


@action(tools.TRANSPORT, "history", needs=Effect.READ, example=_OBJECT, listed="")
class History(_Named):
    """The requests of an object.

    The request that holds an object now, those of its versions, and those it could go into.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.transports.history(self.type, self.name)
        ref, holder = found.ref, found.holders[0].number if found.holders else None
        state = f"locked in transport {holder}" if holder else "not locked in a transport"
        return Reply.json(
            {
                "object": {"type": ref.type.name, "name": ref.name, "uri": ref.uri},
                **({"lockedTransport": holder} if holder else {}),
                "relatedTransports": [
                    {"id": x.number, "description": x.description}
                    | {"owner": x.owner, "status": x.status}
                    for x in found.related
                ],
                "candidateTransports": _brief(found.candidates),
                "summary": " ".join([f"Object {ref.name} is {state}.", *found.notes]),
            }
        )


@action(tools.TRANSPORT, "add_task", needs=Effect.TRANSPORT, example=EXAMPLE, listed="")
class AddTask(OfRequest):
    """Add a task to a request."""

    owner: str | None = arg("", default=None, more="Default: you.")
    user: str | None = arg("", default=None, more="The same as owner.")

    async def run(self, call: Call) -> Reply:
        return _changed(await call.sap.transports.add_task(self.id, self.owner or self.user))


@action(tools.TRANSPORT, "add_object", needs=Effect.TRANSPORT, example=EXAMPLE | _OBJECT, listed="")
class AddObject(OfRequest):
    """Record a whole object, or those of a change set.

    Records an object in the task, or in your task of the request. Not on 7.50.
    """

    type: str = arg("", default="", more="Object type, such as CLAS.")
    name: str = arg("", default="", more="Object name.")
    change_set: str | None = arg("", default=None, more="Its objects, in place of one object.")

    async def run(self, call: Call) -> Reply:
        transports = call.sap.transports
        if self.change_set and not self.name:
            objects = await call.sap.changes.objects(self.change_set)
            return _changed(await transports.add_objects(self.id, objects))
        if self.change_set or not (self.type and self.name):
            raise InvalidInput(f"{call.action.id} needs type and name, or else changeSet.")
        return _changed(await transports.add_object(self.id, self.type, self.name))


@action(
    tools.TRANSPORT,
    "remove_object",
    needs=Effect.TRANSPORT,
    example=EXAMPLE | _OBJECT,
    destructive=True,
    listed="",
)
class RemoveObject(OfRequest, _Named):
    """Take an object out, which unlocks it.

    Takes out the entries of an object and its parts, whose changes then have no transport. The
    object itself stays. For one part, give type and name as `get` shows them. Not on 7.50.
    """

    pgmid: str | None = arg("", default=None, more="Only R3TR or only LIMU entries.")

    async def run(self, call: Call) -> Reply:
        remove = call.sap.transports.remove_object
        return _changed(await remove(self.id, self.type, self.name, pgmid=self.pgmid))
