"""Whether a change needs a transport request, and which."""

from adt_core import ObjectRef
from adt_core.ops.transport_check import transport_check
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    NotOnRelease,
    Skipped,
    Trial,
    expect,
    unique_name,
)


@case("The transport check knows that $TMP is local")
async def local(trial: Trial) -> None:
    if trial.system.is_cloud:
        raise NotOnRelease("ABAP Cloud has no $TMP.")
    answer = await trial.sap.run(transport_check(ObjectRef("CLAS", unique_name()), "$TMP"))
    expect(answer.is_local and not answer.needs_request, f"SAP answered {answer}.")


@case("A new object is recorded in the request, also under a task's number", writes=True)
async def recorded(trial: Trial) -> None:
    if not trial.transport:
        raise Skipped("It needs a transportable package, and --transport.")
    request = await trial.sap.transports.get(trial.transport)
    trial.transport = next((x.number for x in request.tasks if x.is_modifiable), request.number)
    answer = await trial.sap.run(transport_check(await trial.create()))
    numbers = [each.number for each in answer.holders]
    expect(request.number in numbers, f"It is held by {numbers or 'no request'}.")
