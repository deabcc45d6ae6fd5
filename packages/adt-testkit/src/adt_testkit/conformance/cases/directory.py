"""Looking up exact names."""

from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect, unique_name


@case("Several exact names are looked up at once")
async def exact_names(trial: Trial) -> None:
    name, unused = (await trial.existing_class()).name, unique_name()
    found = await trial.sap.data.directory([name, unused], types=["CLAS"])
    expect(found.missing == [unused], f"Of {name} and {unused}, it misses {found.missing}.")
