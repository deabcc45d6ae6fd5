"""Feature detection, and comparing versions."""

from adt_core.services.compare import _service
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect


@case("A probe agrees with the release and the object types of the system")
async def probe(trial: Trial) -> None:
    found = await trial.sap.admin.probe()
    expect(found.release == trial.system.release, f"The probe finds release {found.release}.")
    has_rap = "BDEF/BDO" not in trial.system.missing_types
    expect(found.features["rap"].available == has_rap, "The probe and discovery disagree on RAP.")


@case("A draft differs from the active version in just its edit", writes=True)
async def draft_differs(trial: Trial) -> None:
    ref = await trial.create()
    same = await _service.versions(trial.sap, ref)
    expect(same.is_same, "Without a draft, the two versions differ.")
    await trial.edit_elsewhere(ref, "`first`", "`other`")
    found = await _service.versions(trial.sap, ref)
    lines = (found.added, found.removed)
    expect(lines == (1, 1), f"One changed line counts as {lines} added and removed.")
