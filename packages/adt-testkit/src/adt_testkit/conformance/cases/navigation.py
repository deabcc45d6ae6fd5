"""Where-used, definitions, completion, hierarchies and CDS graphs."""

from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Skipped, Trial, expect

_PROBE = """\
CLASS {name} DEFINITION PUBLIC CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS one.
    METHODS two.
ENDCLASS.

CLASS {name} IMPLEMENTATION.
  METHOD one.
  ENDMETHOD.

  METHOD two.
    me->one( ).
  ENDMETHOD.
ENDCLASS."""
_CHILD = """\
CLASS {name} DEFINITION PUBLIC INHERITING FROM {parent} CREATE PUBLIC.
ENDCLASS.

CLASS {name} IMPLEMENTATION.
ENDCLASS."""


@case("A call in unsaved text leads to its declaration, and so does that itself")
async def definition(trial: Trial) -> None:
    ref = await trial.existing_class()
    source = _PROBE.replace("{name}", ref.name.lower())
    for line, column in ((12, 9), (3, 13)):
        found = await trial.sap.navigation.definition(
            uri=ref.uri, source=source, line=line, column=column
        )
        at = found.target and (found.target.line, found.target.column)
        expect(at == (3, 13), f"Expected line 3, column 13, and got {found}.")


@case("Completion offers the methods of unsaved text")
async def completion(trial: Trial) -> None:
    ref = await trial.existing_class()
    source = _PROBE.replace("{name}", ref.name.lower())
    found = await trial.sap.navigation.completion(uri=ref.uri, source=source, line=12, column=11)
    offered = [(each.text.upper(), each.typed) for each in found.proposals]
    expect(("ONE", 2) in offered, f"Expected ONE with two characters typed, and got {offered[:9]}.")


@case("A use within a method is listed with its line in the whole source", writes=True)
async def where_used(trial: Trial) -> None:
    used = await trial.create()
    user = await trial.create(source=_PROBE.replace("me->one( )", f"NEW {used.name}( )"))
    found = await trial.sap.navigation.references(uri=used.uri, object_type="CLAS/OC")
    if not found.usages:
        raise Skipped("The where-used index does not have the new class yet.")
    places = [(x.name, line.line) for x in found.usages for line in x.lines]
    expect(places == [(user.name, 12)], f"Expected line 12 of {user}, and got {found}.")


@case("The hierarchy tells direct subclasses from remote ones", writes=True)
async def hierarchy(trial: Trial) -> None:
    top = await trial.create(source=_PROBE)
    child = await trial.create(source=_CHILD.replace("{parent}", top.name))
    grandchild = await trial.create(source=_CHILD.replace("{parent}", child.name))
    below = await trial.sap.navigation.hierarchy(uri=top.uri)
    expect(below.subtypes == (child.name,), f"Expected only {child.name}, and got {below}.")
    above = await trial.sap.navigation.hierarchy(uri=grandchild.uri)
    expect(top.name in above.inherited, f"Expected {top.name} further above, and got {above}.")


@case("The graph of a CDS view reaches a table", optional=True)
async def cds_graph(trial: Trial) -> None:
    ref = await trial.existing("DDLS", "I_LANGUAGE", "DEMO_CDS_SUMDIST")
    root = await trial.sap.navigation.cds_dependencies(uri=ref.uri)
    expect(root.tables, f"The graph of {ref} has no table.")
