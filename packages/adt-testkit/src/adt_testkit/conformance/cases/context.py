"""The contracts of dependencies."""

from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect, unique_name


@case("A used class yields its public section, and an unknown one is named")
async def contract(trial: Trial) -> None:
    ref, unknown = await trial.existing("CLAS", "CL_HTTP_UTILITY", "ZCL_*"), unique_name()
    source = f"DATA a TYPE REF TO {ref.name}.\nDATA b TYPE REF TO {unknown}."
    found = await trial.sap.context.dependencies("PROG", unique_name(), source=source)
    expect([each.ref for each in found.contracts] == [ref], f"No contract: {found.unresolved}")
    expect("PRIVATE SECTION" not in found.contracts[0].text.upper(), "It holds private parts.")
    expect([each.name for each in found.unresolved] == [unknown], f"{unknown} is not reported.")


@case("A contract shows a draft saved a moment ago", writes=True)
async def fresh_contract(trial: Trial) -> None:
    ref = await trial.create()
    name, source = unique_name(), f"DATA a TYPE REF TO {ref.name}."
    await trial.sap.context.dependencies("PROG", name, source=source)
    await trial.edit_elsewhere(ref, "PUBLIC SECTION.", "PUBLIC SECTION.\n    DATA added TYPE i.")
    found = await trial.sap.context.dependencies("PROG", name, source=source)
    expect(any("added" in each.text.lower() for each in found.contracts), "The contract is stale.")
