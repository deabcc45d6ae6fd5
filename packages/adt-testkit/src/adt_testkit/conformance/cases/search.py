"""Finding objects by name."""

from adt_core.ops.search import quick_search
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    Trial,
    expect,
    unique_name,
)


@case("An exact name finds the object and its package")
async def exact_name(trial: Trial) -> None:
    ref = await trial.existing_class()
    hits = [hit for hit in (await trial.sap.search.objects(ref.name)).hits if hit.ref == ref]
    expect(hits, f"{ref} is not among the hits for its own name.")
    package = (await trial.sap.objects.info(ref.type, ref.name)).package
    expect(hits[0].package == package, f"Search says {hits[0].package}, the object {package}.")


@case("A pattern, a type and a limit are honoured")
async def pattern(trial: Trial) -> None:
    start = (await trial.existing_class()).name[:3]
    hits = await trial.sap.run(quick_search(f"{start}*", 2, "CLAS"))
    expect(1 <= len(hits) <= 2, f"A limit of 2 gave {len(hits)} hits.")
    for hit in hits:
        fits = hit.name.startswith(start) and hit.type.startswith("CLAS")
        expect(fits, f"{hit.type} {hit.name} is no class that matches {start}*.")


@case("Tables and structures have their own type, package and description")
async def descriptions(trial: Trial) -> None:
    for code in (None, "TABL/DT"):
        for hit in (await trial.sap.search.objects("T000*", type=code, limit=5)).hits:
            expect(code in {None, hit.type}, f"{hit.name} is a {hit.type}.")
            own = await trial.sap.run(quick_search(hit.name, 100))
            expect(hit in own, f"The list has {hit}, and the search for its name {own}.")


@case("An unused name gives no hits and no error")
async def no_hits(trial: Trial) -> None:
    hits = (await trial.sap.search.objects(unique_name())).hits
    expect(not hits, f"It found {hits}.")
