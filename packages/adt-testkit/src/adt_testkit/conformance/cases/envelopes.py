"""Several requests in one round trip."""

from typing import Any

from adt_core import ObjectRef, Operation, errors
from adt_core._gate.executor import Results
from adt_core.ops import checks
from adt_core.ops.activation import inactive_objects
from adt_core.ops.source import StoredText, read_text
from adt_core.ops.transport_check import transport_check
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    BROKEN_CLASS,
    NotOnRelease,
    Trial,
    expect,
    refused,
    unique_name,
)


async def _together(trial: Trial, *operations: Operation[Any]) -> Results:
    executor = trial.executor
    results = await executor.batch(operations)
    expect(not executor.batch_problem, f"The SDK gave up envelopes. {executor.batch_problem}")
    if not executor.has_batch:
        raise NotOnRelease("The batch endpoint is not listed or is off, so reads go singly.")
    return results


@case("Parts answer in order, and a failed one fails alone")
async def order(trial: Trial) -> None:
    ref = await trial.existing_class()
    missing = read_text(ObjectRef("CLAS", unique_name()), "main", "active")
    main, local = (read_text(ref, part, "active") for part in ("main", "definitions"))
    results = await _together(trial, main, missing, local)
    with refused(errors.NotFound, "The part for a missing class succeeded."):
        results[missing]
    for op in (main, local):
        same = results[op].text == (await trial.sap.run(op)).text
        expect(same, f"{op.request.path} reads differently in an envelope.")


@case("A part answers its ETag with 304")
async def etag(trial: Trial) -> None:
    ref = await trial.existing_class()
    known = await trial.sap.run(read_text(ref, "main", "active"))
    current = read_text(ref, "main", "active", known)
    outdated = read_text(ref, "main", "active", StoredText("", "190001010000000011"))
    results = await _together(trial, current, outdated)
    expect(results[current] is known, "The unchanged source was sent again.")
    expect(results[outdated] == known, "An outdated ETag did not get the source and its ETag.")


@case("A part with a body works, last or not")
async def body(trial: Trial) -> None:
    ref = await trial.existing_class()
    text = {"main": BROKEN_CLASS.format(name=ref.name)}
    first, last = (checks.check(ref, "active", text) for _ in range(2))
    read = read_text(ref, "main", "active")
    results = await _together(trial, first, read, last)
    expect(results[read].text, "The part beside a body came back empty.")
    for op in (first, last):
        expect(results[op].errors, f"The check found no error. {results[op].not_checked or ''}")


@case("A transport check and the inactive list answer in an envelope as they do singly")
async def before_a_write(trial: Trial) -> None:
    operations = transport_check(await trial.existing_class()), inactive_objects()
    results = await _together(trial, *operations)
    for op in operations:
        expect(results[op] == await trial.sap.run(op), f"{op.request.path} answers differently.")
