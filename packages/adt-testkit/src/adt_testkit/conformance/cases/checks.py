"""SAP's syntax check."""

from adt_core import errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    BROKEN_CLASS,
    Trial,
    expect,
    refused,
    unique_name,
)


@case("A stored source is checked")
async def stored(trial: Trial) -> None:
    ref = await trial.existing_class()
    report = await trial.sap.objects.check("CLAS", ref.name, version="active")
    expect(report.not_checked is None, f"The check did not run: {report.not_checked}")


@case("Unsaved text is checked, with positions, and is not stored")
async def unsaved(trial: Trial) -> None:
    ref = await trial.existing_class()
    before = await trial.text(ref, "inactive")
    report = await trial.sap.objects.check("CLAS", ref.name, BROKEN_CLASS.format(name=ref.name))
    expect(report.errors, f"An open IF was not reported. {report.not_checked or ''}")
    expect(any(x.location.line for x in report.errors), f"No line is named: {report.errors[0]}")
    expect(await trial.text(ref, "inactive") == before, "The check changed the stored source.")


@case("A class that does not exist is not called clean")
async def missing(trial: Trial) -> None:
    report = await trial.sap.objects.check("CLAS", unique_name())
    expect(not report.ok, "The check passed.")


@case("A change that brings a syntax error is not written", writes=True)
async def blocks_a_write(trial: Trial) -> None:
    ref = await trial.create()
    with refused(errors.CheckFailed, "The change was accepted."):
        await trial.sap.objects.replace_method(
            ref.name, "one", "IF result IS INITIAL.", transport=trial.transport
        )
    expect("`first`" in await trial.text(ref, "inactive"), "The source has changed.")
