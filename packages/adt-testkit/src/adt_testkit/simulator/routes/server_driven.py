"""The schemas of the server-driven types. Their objects have the routes of all source."""

import json

from adt_testkit.simulator import json_sources
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routing import Call
from adt_testkit.simulator.wire.http import Reply
from adt_testkit.simulator.workbench import typed_route

_SCHEMA = "application/vnd.sap.adt.serverdriven.schema.v1+json; framework=objectTypes.v1"


@typed_route("GET", "/$schema", [row for row in types.SERVER_DRIVEN if row.language == "json"])
def _schema(call: Call, row: types.ObjectType) -> Reply:
    return Reply.of(json.dumps(json_sources.schema(row)), call.negotiate(_SCHEMA))
