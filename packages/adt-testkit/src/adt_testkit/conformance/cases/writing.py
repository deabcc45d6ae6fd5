"""Creating, changing and deleting objects."""

from adt_core import errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    CLASS,
    NotOnRelease,
    Trial,
    expect,
    refused,
)

_TESTS = """\
CLASS ltcl_scratch DEFINITION FINAL FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
  PRIVATE SECTION.
    METHODS passes FOR TESTING.
ENDCLASS.

CLASS ltcl_scratch IMPLEMENTATION.
  METHOD passes.
    cl_abap_unit_assert=>assert_initial( 0 ).
  ENDMETHOD.
ENDCLASS."""


async def _life_cycle(trial: Trial, type: str, source: str, group: str | None = None) -> None:
    """The source holds the word `before`."""
    objects, transport = trial.sap.objects, trial.transport
    ref = await trial.create(type, source, group=group)
    text = (await objects.read(type, ref.name, group=group)).text
    expect("before" in text, f"{ref} was created without its source.")
    changed = text.replace("before", "after")
    await objects.update(type, ref.name, changed, group=group, transport=transport)
    await trial.activate(ref)
    expect("after" in await trial.text(ref, "active"), "The change is not active.")
    deletion = await objects.delete(type, ref.name, group=group, transport=transport)
    expect(deletion.ok, f"{deletion.problem}")


@case("A class is created, changed, activated and deleted", writes=True)
async def a_class(trial: Trial) -> None:
    await _life_cycle(trial, "CLAS", CLASS.replace("first", "before"))


@case("So is an interface", writes=True)
async def an_interface(trial: Trial) -> None:
    source = "INTERFACE {name} PUBLIC.\n  CONSTANTS c TYPE string VALUE `before`.\nENDINTERFACE."
    await _life_cycle(trial, "INTF", source)


@case("So is a program", writes=True)
async def a_program(trial: Trial) -> None:
    if trial.system.is_cloud:
        raise NotOnRelease("ABAP Cloud has no programs.")
    await _life_cycle(trial, "PROG", "REPORT {name}.\nWRITE `before`.")


@case("So is a function module, in a new group", writes=True)
async def a_function_module(trial: Trial) -> None:
    group = await trial.create("FUGR", "")
    source = "FUNCTION {name}\n  EXPORTING\n    VALUE(text) TYPE string.\n  text = `before`.\n"
    await _life_cycle(trial, "FUNC", source + "ENDFUNCTION.", group.name)


@case("So is a CDS entity", writes=True)
async def a_cds_entity(trial: Trial) -> None:
    if trial.older_than(753):
        raise NotOnRelease("Abstract entities, which need no table, come with 7.53.")
    source = "@EndUserText.label: 'before'\ndefine abstract entity {name}\n{\n  id : abap.int4;\n}"
    await _life_cycle(trial, "DDLS", source)


@case("The first write to the test include creates it", writes=True)
async def local_tests(trial: Trial) -> None:
    ref = await trial.create()
    await trial.sap.objects.update(
        "CLAS", ref.name, _TESTS, include="testclasses", transport=trial.transport
    )
    await trial.activate(ref)
    expect("ltcl_scratch" in await trial.text(ref, "active", "testclasses"), "It is not active.")


@case("Markup and non-ASCII text come back as written", writes=True)
async def characters(trial: Trial) -> None:
    literal = "`<a b=\"c\">&amp; 100% 'Größe' 価格</a>`"
    ref = await trial.create(source=CLASS.replace("`first`", literal))
    expect(literal in await trial.text(ref, "active"), f"{literal} came back changed.")


@case("A change made elsewhere to other lines is merged", writes=True)
async def merge(trial: Trial) -> None:
    ref = await trial.create()
    mine = (await trial.sap.objects.read("CLAS", ref.name)).text.replace("`first`", "`mine`")
    await trial.edit_elsewhere(ref, "`second`", "`theirs`")
    result = await trial.sap.objects.update("CLAS", ref.name, mine, transport=trial.transport)
    saved = await trial.text(ref, "inactive")
    expect("`mine`" in saved and "`theirs`" in saved, f"A change was lost:\n{saved}")
    expect(result.parts[0].merged, "The merge was not reported.")


@case("A change made elsewhere to the same line is not overwritten", writes=True)
async def conflict(trial: Trial) -> None:
    ref = await trial.create()
    mine = (await trial.sap.objects.read("CLAS", ref.name)).text.replace("`first`", "`mine`")
    await trial.edit_elsewhere(ref, "`first`", "`theirs`")
    with refused(errors.Conflict, "The write was accepted."):
        await trial.sap.objects.update("CLAS", ref.name, mine, transport=trial.transport)
    expect("`theirs`" in await trial.text(ref, "inactive"), "The other change is gone.")
