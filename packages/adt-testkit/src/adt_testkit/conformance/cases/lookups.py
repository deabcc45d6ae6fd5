"""Keyword documentation, a second logon language, and the release state of an API."""

from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect


@case("The keyword documentation names the word at a position", optional=True)
async def keyword_help(trial: Trial) -> None:
    ref = await trial.existing_class()
    page = await trial.sap.navigation.keyword_help(ref, line=1, column=2, source="CLASS a.")
    expect("CLASS" in page.upper(), f"The page starts with {page[:80]!r}.")


@case("A second logon serves texts in its own language", optional=True)
async def second_language(trial: Trial) -> None:
    ref, other = await trial.existing_class(), "EN" if trial.sap.config.language == "DE" else "DE"
    async with trial.sap.in_language(other) as view:
        served = (await view.objects.info(ref)).text_language
    expect(served == other, f"Asked for {other}, SAP served {served}.")


@case("SAP validates the release of a class as an API", writes=True, optional=True)
async def api_validation(trial: Trial) -> None:
    ref = await trial.create()
    result = await trial.sap.documents.set_api_state(ref, transport=trial.transport, dry_run=True)
    unchecked = [note for note in result.notes if "did not validate" in note]
    expect(not unchecked, " ".join(unchecked))
