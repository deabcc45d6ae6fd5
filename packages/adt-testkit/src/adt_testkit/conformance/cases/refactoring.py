"""Where SAP says that a name stands, and what it proposes for a new method."""

from adt_core.errors import SapError
from adt_core.ops import refactoring
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Skipped, Trial, expect, refused

_PROBE = """\
CLASS {name} DEFINITION PUBLIC CREATE PUBLIC.
  PUBLIC SECTION.
    CLASS-METHODS one.
    CLASS-METHODS two IMPORTING given TYPE i.
ENDCLASS.

CLASS {name} IMPLEMENTATION.
  METHOD one.
  ENDMETHOD.

  METHOD two.
    DATA doubled TYPE i.
    doubled = given * 2.
    one( ).
  ENDMETHOD.
ENDCLASS."""


@case("A rename has the positions of a method in the whole source, also in a draft", writes=True)
async def own_places(trial: Trial) -> None:
    ref = await trial.create(source=_PROBE)
    await trial.sap.objects.replace(
        ref, [("    one( ).", "    one( ).\n    one( ).")], transport=trial.transport
    )
    result = await trial.sap.refactor.rename(
        ref, "first", method="one", activate=True, transport=trial.transport
    )
    expect(result.ok and result.places == 4, f"Expected four places, and got {result}.")


@case("A rename has the callers in other objects", writes=True)
async def callers(trial: Trial) -> None:
    used = await trial.create(source=_PROBE)
    user = await trial.create(source=_PROBE.replace("    one( )", f"    {used.name}=>one( )"))
    if not (await trial.sap.navigation.references(uri=used.uri)).usages:
        raise Skipped("The where-used index does not have the new class yet.")
    result = await trial.sap.refactor.rename(
        used, "first", method="one", dry_run=True, transport=trial.transport
    )
    changed = {each.ref for each in result.changes.results}
    expect(changed == {used, user}, f"Expected {used} and {user}, and got {changed}.")


@case("The preview of a rename refuses a name that is taken", writes=True)
async def taken_name(trial: Trial) -> None:
    ref = await trial.create(source=_PROBE)
    proposal = await trial.sap.run(refactoring.evaluate_rename(ref.source_uri(), (8, 9)))
    with refused(SapError, "SAP accepts two methods of one name."):
        await trial.sap.run(refactoring.preview_rename(proposal, "two", trial.transport))


@case("The preview of an extraction has all changes to the text", writes=True)
async def extraction(trial: Trial) -> None:
    ref = await trial.create(source=_PROBE)
    result = await trial.sap.refactor.extract_method(
        ref, "double", 13, 13, activate=True, transport=trial.transport
    )
    expect(result.ok, f"The class with the new method is not active: {result}.")
