"""Reading requests. No case creates, releases or deletes one."""

from adt_core import errors
from adt_core.ops.transports import list_requests
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect, refused


@case("A listed request can be read by its number")
async def listed(trial: Trial) -> None:
    for request in (await trial.sap.transports.list())[:1]:
        read = await trial.sap.transports.get(request.number)
        expect(read.is_modifiable, f"{read.number} is listed as modifiable, and is {read.status}.")
        expect(read.owner == request.owner, f"The owners are {read.owner} and {request.owner}.")


@case("A new object shows in its request and the diff, a local one in none", writes=True)
async def traced(trial: Trial) -> None:
    transports, ref = trial.sap.transports, await trial.create()
    if not trial.transport:
        holders = (await transports.history(ref.type, ref.name)).holders
        expect(not holders, f"The local object is held by {holders}.")
        return
    request = await transports.get(trial.transport)
    mains = {entry.main for entry in request.entries}
    expect((ref.type.name, ref.name) in mains, f"{request.number} does not list {ref}.")
    related = [each.number for each in (await transports.history(ref.type, ref.name)).related]
    expect(request.number in related, f"The history has {related}.")
    found = await transports.diff(request.number)
    named = {str(part.ref) for part in found.parts} | {each.name for each in found.skipped}
    expect(str(ref) in named, f"The diff says nothing of {ref}.")


@case("An unknown number is not found, and a task leads to its request")
async def numbers(trial: Trial) -> None:
    with refused(errors.NotFound, "SAP gave a request for a number that none can have."):
        await trial.sap.transports.get("ZZZK000000")
    for request in [each for each in await trial.sap.transports.list() if each.tasks][:1]:
        found = (await trial.sap.transports.get(request.tasks[0].number)).number
        expect(found == request.number, f"A task of {request.number} leads to {found}.")


@case("The list shows modifiable requests without a saved search")
async def not_hidden(trial: Trial) -> None:
    shown = {each.number for each in await trial.sap.run(list_requests(None, "D"))}
    missing = {each.number for each in await trial.sap.transports.list()} - shown
    expect(not missing, f"Only E070 or a saved search shows {sorted(missing)}.")


@case("The requests of all users include one's own")
async def of_all(trial: Trial) -> None:
    own = {each.number for each in await trial.sap.transports.list()}
    missing = own - {each.number for each in await trial.sap.transports.list("*")}
    expect(not missing, f"The list for * lacks {sorted(missing)}.")
