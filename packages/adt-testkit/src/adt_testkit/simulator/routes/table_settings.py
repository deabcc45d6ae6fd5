"""The technical settings of database tables."""

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator import workbench
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.wire import xml
from adt_testkit.simulator.wire.http import Reply, vendor

_MEDIA_TYPE = vendor("table.settings.v2")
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
        {"xmlns:ts": "http://www.sap.com/dictionary/table/settings", **xml.xmlns("adtcore")},
        xml.core(name=table.name, type="TABL/DTT"),
        *values(dataClassCategory="APPL0", sizeCategory="0"),
        xml.element("ts:buffering", *values(allowed="N", type="", areaKeyFields="0")),
        *values(storageType="C", sharingType="", loadUnit=""),
        xml.element("ts:translation", {"ts:value": table.settings.get("translation", "")}),
        *values(loggingEnabled="false"),
    )
    return xml.document(root, call.negotiate(_MEDIA_TYPE))
