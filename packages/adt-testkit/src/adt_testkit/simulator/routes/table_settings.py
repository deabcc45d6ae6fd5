"""The technical settings of database tables."""

from attrs import evolve

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator import workbench
from adt_testkit.simulator.routes import objects
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import RepositoryObject
from adt_testkit.simulator.wire import xml
from adt_testkit.simulator.wire.http import Reply, vendor

_MEDIA_TYPE = vendor("table.settings.v2")
_NAMESPACE = "http://www.sap.com/dictionary/table/settings"
_LISTED = Collection(
    "ddic/db/settings", "Technical Table Settings", ("wbobj/dictionary", "tabldtt"), (_MEDIA_TYPE,)
)


@route("GET", "ddic/db/settings/{name}", listed=_LISTED)
def _read(call: Call) -> Reply:
    table = workbench.target(call, types.TABLE)

    def values(**defaults: str) -> list[str]:
        return [xml.element(f"ts:{k}", table.settings.get(k, v)) for k, v in defaults.items()]

    root = xml.element(
        "ts:tableSettings",
        {"xmlns:ts": _NAMESPACE, **xml.xmlns("adtcore")},
        xml.core(name=table.name, type="TABL/DTT"),
        *values(dataClassCategory="APPL0", sizeCategory="0"),
        xml.element("ts:buffering", *values(allowed="N", type="", areaKeyFields="0")),
        *values(storageType="C", sharingType="", loadUnit=""),
        xml.element("ts:translation", {"ts:value": table.settings.get("translation", "")}),
        *values(loggingEnabled="false"),
    )
    return xml.document(root, call.negotiate(_MEDIA_TYPE))


def _lockable(call: Call) -> RepositoryObject:
    """A copy of the table, under the key that its settings are locked with."""
    table = workbench.target(call, types.TABLE)
    return evolve(table, type=evolve(table.type, kind="TABT", pool="TABT"))


@route("POST", "ddic/db/settings/{name}")
def _lock_or_unlock(call: Call) -> Reply:
    if call.parameter("_action") == "LOCK":
        return objects.lock(call, _lockable(call))
    return objects.unlock(call, _lockable(call).key)


@route("PUT", "ddic/db/settings/{name}")
def _write(call: Call) -> Reply:
    """Replace them all, so that one which is left out is reset."""
    table = workbench.target(call, types.TABLE)
    root = call.document(f"{{{_NAMESPACE}}}tableSettings", _MEDIA_TYPE)
    workbench.require_lock(call, _lockable(call))
    workbench.record_change(call, table)
    table.settings = {
        each.tag.partition("}")[2]: each.get(f"{{{_NAMESPACE}}}value", each.text or "")
        for each in root.iter()
    }
    return _read(call)
