"""Activation, and the list of inactive objects."""

from adt_core import ObjectRef
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import (
    Trial,
    expect,
)


@case("The list of inactive objects is read")
async def inactive_list(trial: Trial) -> None:
    for draft in await trial.sap.objects.inactive():
        expect(draft.uri and draft.name, f"An entry lacks its URI or name: {draft}")


@case("A draft is listed until it is activated", writes=True)
async def draft(trial: Trial) -> None:
    ref = await trial.create()
    await trial.edit_elsewhere(ref, "`first`", "`draft`")
    expect(ref in {x.ref for x in await trial.sap.objects.inactive()}, "The draft is not listed.")
    await trial.activate(ref)
    expect(ref not in {x.ref for x in await trial.sap.objects.inactive()}, "It is still listed.")
    expect("`draft`" in await trial.text(ref, "active"), "The active source is the old one.")


@case("A syntax error fails the activation, and the active source stays", writes=True)
async def failure(trial: Trial) -> None:
    ref = await trial.create()
    await trial.edit_elsewhere(ref, "`first`.", "`first`. IF result IS INITIAL.")
    report = await trial.sap.objects.activate(ref)
    expect(not report.ok, "The activation was reported as a success.")
    expect(any(x.location.line for x in report.objects[0].messages), "No message names a line.")
    expect("IS INITIAL" not in await trial.text(ref, "active"), "The faulty source is active.")


@case("Text symbols are inactive until their own URI is activated", writes=True)
async def text_symbols(trial: Trial) -> None:
    ref, objects = await trial.create(), trial.sap.objects
    await objects.set_text_symbols("CLAS", ref.name, "001=One", transport=trial.transport)
    same = await objects.set_text_symbols("CLAS", ref.name, "001=One", transport=trial.transport)
    expect(not same.is_active, "The saved symbols are active without an activation.")
    await trial.activate(ref)
    same = await objects.set_text_symbols("CLAS", ref.name, "001=One", transport=trial.transport)
    expect(same.is_active, "They are inactive after the activation.")


@case("A function group is activated with its changed include and new module", writes=True)
async def group(trial: Trial) -> None:
    ref = await trial.create("FUGR", "")
    module = await trial.create(
        "FUNC", "FUNCTION {name}.\nENDFUNCTION.", group=ref.name, activate=False
    )
    top = ObjectRef("FUGR/I", ref.generated("L", "TOP"), ref.name)
    await trial.sap.objects.edit(
        top.type,
        top.name,
        lambda text: f"{text}\nDATA count TYPE i.",
        group=ref.name,
        transport=trial.transport,
    )
    await trial.activate(ref)
    for each in (ref, module, top):
        info = await trial.sap.objects.info(each.type, each.name, group=each.group)
        expect(info.is_active, f"{each} is still inactive.")


@case("Activating an object without a draft is a success", writes=True)
async def nothing_to_activate(trial: Trial) -> None:
    await trial.activate(await trial.create())


@case("A new include of a group is activated with the group's main program", writes=True)
async def new_include(trial: Trial) -> None:
    ref = await trial.create("FUGR", "")
    name = ref.generated("L", "F01")
    await trial.create("FUGR/I", "FORM one.\nENDFORM.", group=ref.name, name=name)
    expect(name in (await trial.text(ref, "active")).upper(), "The active group does not list it.")
    expect((await trial.sap.objects.info("FUGR", ref.name)).is_active, "The group is inactive.")
