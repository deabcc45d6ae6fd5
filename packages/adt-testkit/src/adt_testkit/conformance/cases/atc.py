"""The ABAP Test Cockpit and quick fixes."""

from adt_core import ObjectRef, errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import NotOnRelease, Trial, expect, refused, unique_name

_UNIMPLEMENTED = """\
CLASS {name} DEFINITION PUBLIC.
  PUBLIC SECTION.
    METHODS missing.
ENDCLASS.
CLASS {name} IMPLEMENTATION.
ENDCLASS."""


@case("Variants are listed, and an unknown one is refused", optional=True)
async def variants(trial: Trial) -> None:
    if not (await trial.sap.atc.variants()).variants:
        raise NotOnRelease("The system lists no check variants.")
    with refused(errors.InvalidInput, "An unknown variant was accepted."):
        await trial.sap.atc.run([await trial.existing_class()], variant=unique_name())


@case("A class that does not exist is not called clean", optional=True)
async def missing(trial: Trial) -> None:
    report = await trial.sap.atc.run([ObjectRef("CLAS", unique_name())])
    expect(report.verdict == "incomplete", f"The verdict is {report.verdict}.")


@case("A blocking and a polled run check a class alike", writes=True, optional=True)
async def runs(trial: Trial) -> None:
    ref = await trial.create()
    blocking = await trial.sap.atc.run([ref])
    polled = await trial.sap.atc.run([ref], background=True)
    for report in (blocking, polled):
        expect(not report.gaps, " ".join(report.gaps))
    expect(blocking.counts == polled.counts, f"They found {blocking.counts} and {polled.counts}.")


@case("Each of several classes is confirmed, and a table does not break the run", optional=True)
async def several(trial: Trial) -> None:
    hits = (await trial.sap.search.objects("Z*", type="CLAS", limit=3)).hits
    refs = [hit.ref for hit in hits if hit.ref]
    report = await trial.sap.atc.run([*refs, ObjectRef("TABL", "T000")])
    missing = [str(ref) for ref in report.unchecked if ref in refs]
    expect(not missing, f"SAP's result lacks {missing}.")


@case("A quick fix implements a method, and saves nothing", writes=True, optional=True)
async def quick_fix(trial: Trial) -> None:
    ref = await trial.create()
    before, source = await trial.text(ref, "inactive"), _UNIMPLEMENTED.format(name=ref.name.lower())
    found = await trial.sap.atc.quickfixes("CLAS", ref.name, 3, source=source)
    fixes = [fix for fix in found.proposals if fix.type == "add_unimplemented_method"]
    expect(fixes, f"SAP proposes only: {[fix.type for fix in found.proposals]}")
    result = await trial.sap.atc.apply_quickfix(
        "CLAS", ref.name, fixes[0].uri, 3, fixes[0].column, source=source
    )
    expect(any("method missing" in x.text.lower() for x in result.sources), "No method was added.")
    expect(await trial.text(ref, "inactive") == before, "The fix changed the stored source.")
