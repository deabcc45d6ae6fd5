"""SAPRead: the system itself, and what waits for activation on it."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.declare import Call, action
from adt_mcp.render import compact
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.objects import Draft


@action(tools.READ, "SYSTEM", needs=Effect.READ, example={}, listed="")
class ReadSystem:
    """The SID and the release.

    Also the product, the support package, whether the release has ABAP Cloud, the kernel and
    database, and the object types that this release does not serve.
    """

    async def run(self, call: Call) -> Reply:
        info, platform = await call.sap.system.info(), await call.sap.system.platform()
        data = compact(info)
        notes = [] if info.identity else ["This release does not tell its system id."]
        if not (info.release or info.is_cloud):
            del data["isCloud"]
            notes.append("SAP did not list its components: the release and isCloud are unknown.")
        if info.has_abap_cloud is not None:
            data["hasAbapCloud"] = info.has_abap_cloud
        identity = data.pop("identity", {})
        return Reply.json(({"notes": notes} if notes else {}) | identity | data | compact(platform))


@action(tools.READ, "COMPONENTS", needs=Effect.READ, example={}, listed="")
class ReadComponents:
    """The installed software components, with their releases and support packages."""

    async def run(self, call: Call) -> Reply:
        found = await call.sap.system.components()
        if not found:
            return Reply("This system does not tell its components. See System > Status.", ok=False)
        return Reply.json(compact(found))


@action(tools.READ, "INACTIVE_OBJECTS", needs=Effect.READ, example={}, listed="")
class ReadInactive:
    """Your drafts.

    One entry per object, however many of its parts wait. `transport` is the task, and
    `parentTransport` its request.
    """

    async def run(self, call: Call) -> Reply:
        objects: dict[object, list[Draft]] = {}
        for draft in await call.sap.objects.inactive():
            objects.setdefault(draft.ref or draft.uri, []).append(draft)
        return Reply.json({"count": len(objects), "objects": list(map(_entry, objects.values()))})


def _entry(parts: "list[Draft]") -> dict[str, object]:
    ref = parts[0].ref
    own = next((part for part in parts if not ref or part.type == ref.type.code), None)
    recorded = next((part for part in parts if part.task), parts[0])
    entry = {
        "name": ref.name if ref else parts[0].name,
        "type": ref.type.code if ref else parts[0].type,
        "uri": ref.uri if ref else parts[0].uri,
        "description": own.description if own else "",
        "user": parts[0].user,
        "deleted": bool(own and own.deleted),
        "transport": recorded.task,
        "parentTransport": recorded.transport,
    }
    return {key: value for key, value in entry.items() if value != ""}
