"""Starting a report as a background job. Nothing runs, and a variant is ignored as on SAP."""

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator import workbench
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.wire.http import Reply


@route("POST", "programs/programrun/job/{name}")
def _start(call: Call) -> Reply:
    workbench.target(call, types.PROGRAM)
    return Reply()
