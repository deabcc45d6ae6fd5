"""SAP's syntax check."""

from adt_core import errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    BROKEN_CLASS,
    NotOnRelease,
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


@case("A new report takes modern SQL, and is clean while it has no draft", writes=True)
async def new_report(trial: Trial) -> None:
    if trial.system.is_cloud:
        raise NotOnRelease("ABAP Cloud has no reports.")
    ref = await trial.create(
        "PROG", "REPORT {name}.\nSELECT mandt FROM t000 INTO TABLE @DATA(rows)."
    )
    info = await trial.sap.objects.info("PROG", ref.name)
    expect(info.fixed_point_arithmetic, "It was created without fixed-point arithmetic.")
    report = await trial.sap.objects.check("PROG", ref.name)
    expect(report.ok, f"The check says: {report.not_checked or report.errors}")


@case("A comment between methods is saved, or else refused with its line", writes=True)
async def comment_between_methods(trial: Trial) -> None:
    ref = await trial.create()
    try:
        await trial.sap.objects.edit(
            "CLAS",
            ref.name,
            lambda text: text.replace("  METHOD two.", "* remark\n  METHOD two."),
            transport=trial.transport,
        )
    except errors.SapError as error:
        expect("outside the methods" in str(error), f"The refusal is not explained: {error}")
    else:
        expect("* remark" in await trial.text(ref, "inactive"), "The comment was dropped.")


@case("The check of a new structure does not stop its activation", writes=True, optional=True)
async def new_structure(trial: Trial) -> None:
    keyword = "type" if trial.older_than(751) else "structure"
    source = (
        "@EndUserText.label : '{label}'\n@AbapCatalog.enhancement.category : #NOT_EXTENSIBLE\n"
        f"define {keyword} {{name}} {{\n  amount : abap.int4;\n}}"
    )
    await trial.create("TABL/DS", source)
