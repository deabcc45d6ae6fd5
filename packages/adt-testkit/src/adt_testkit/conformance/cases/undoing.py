"""Small edits, undo and locks that are kept across calls."""

from adt_core import errors
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import NotOnRelease, Trial, expect, refused


@case("An edit is undone, and a later one is kept", writes=True)
async def keeps_later_work(trial: Trial) -> None:
    ref = await trial.create()
    edit = [("`first`", "`ours`")]
    change = await trial.sap.objects.replace(ref.type, ref.name, edit, transport=trial.transport)
    await trial.edit_elsewhere(ref, "`second`", "`theirs`")
    undone = await trial.sap.changes.undo(change.journal_id, transport=trial.transport)
    text = await trial.text(ref, "inactive")
    expect(undone.ok and "`first`" in text, f"The edit was not undone. {undone.problem or ''}")
    expect("`theirs`" in text, "The later edit was lost.")


@case("A method is added and removed", writes=True)
async def add_and_delete_method(trial: Trial) -> None:
    ref, objects = await trial.create(), trial.sap.objects
    added = await objects.add_method(ref.name, "extra", transport=trial.transport, activate=True)
    expect(added.ok and added.is_active, "The class does not activate with the new method.")
    await objects.delete_method(ref.name, "extra", transport=trial.transport)
    expect("extra" not in (await trial.text(ref, "inactive")).lower(), "The method is still there.")


@case("An object is changed and activated under a kept lock", writes=True)
async def kept_lock(trial: Trial) -> None:
    ref, objects = await trial.create(), trial.sap.objects
    await objects.lock(ref.type, ref.name)
    try:
        edit = [("`first`", "`kept`")]
        result = await objects.replace(
            ref.type, ref.name, edit, transport=trial.transport, activate=True
        )
    finally:
        await objects.unlock(ref.type, ref.name)
    expect(result.ok, result.problem or "The activation failed.")


@case("Text symbols are written and read back", writes=True, optional=True)
async def text_symbols(trial: Trial) -> None:
    ref = await trial.create()
    result = await trial.sap.objects.set_text_symbols(
        ref.type, ref.name, "001=Trial", transport=trial.transport
    )
    expect(result.ok and "001=Trial" in result.parts[0].after, "The symbol was not stored.")


@case("A deleted class comes back with its source", writes=True)
async def deletion(trial: Trial) -> None:
    ref = await trial.create()
    before = await trial.text(ref, "inactive")
    deleted = await trial.sap.objects.delete(ref.type, ref.name, transport=trial.transport)
    expect(deleted.ok, deleted.problem or "")
    undone = await trial.sap.changes.undo(deleted.journal_id, transport=trial.transport)
    expect(undone.ok, undone.problem or "The undo failed.")
    expect(await trial.text(ref, "inactive") == before, "It came back with another text.")


@case("The undo of a create tells what SAP generates from a change", writes=True, optional=True)
async def generated_content(trial: Trial) -> None:
    for kind in ("INTF", "FUGR") if trial.system.is_cloud else ("INTF", "FUGR", "PROG"):
        ref = await trial.create(kind, "", activate=False)
        undone = await trial.sap.changes.undo(type=kind, name=ref.name, transport=trial.transport)
        expect(undone.ok, undone.problem or f"{ref} was not deleted.")


@case("An include that a program uses is not deleted", writes=True, optional=True)
async def include_in_use(trial: Trial) -> None:
    if trial.system.is_cloud:
        raise NotOnRelease("ABAP Cloud has no programs.")
    include = await trial.create("INCL", "DATA n TYPE i.", activate=False)
    await trial.create("PROG", f"REPORT.\nINCLUDE {include.name}.")
    with refused(errors.SapError, "SAP deleted it."):
        await trial.sap.objects.delete(include.type, include.name, transport=trial.transport)
