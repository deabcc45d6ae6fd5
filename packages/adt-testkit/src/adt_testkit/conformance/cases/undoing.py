"""Small edits, undo and locks that are kept across calls."""

from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect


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
