"""Objects that are XML documents, versions and text elements."""

from adt_core import errors
from adt_core.ops import locks
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Trial, expect, refused


@case("A domain has a data type", optional=True)
async def a_domain(trial: Trial) -> None:
    ref = await trial.existing("DOMA", "MANDT")
    found = await trial.sap.documents.domain(ref.name)
    expect(found.data_type and found.package, f"{ref} lacks its data type or package.")


@case("A data element says where its type comes from", optional=True)
async def a_data_element(trial: Trial) -> None:
    ref = await trial.existing("DTEL", "MANDT")
    found = await trial.sap.documents.data_element(ref.name)
    expect(found.type_kind and (found.type_name or found.data_type), f"{ref} has no type.")


@case("A table type has a row type", optional=True)
async def a_table_type(trial: Trial) -> None:
    ref = await trial.existing("TTYP", "STRINGTAB")
    expect((await trial.sap.documents.table_type(ref.name)).row_type, f"{ref} has no row type.")


@case("A documented message has a long text")
async def a_message_class(trial: Trial) -> None:
    ref = await trial.existing("MSAG", "00")
    found = await trial.sap.documents.message_class(ref.name, max_long_texts=1)
    expect(found.messages, f"{ref} has no messages.")
    first = next((message for message in found.messages if message.documented), None)
    expect(first is None or first.long_text, f"A long text of {ref} could not be read.")


@case("The newest version of a class can be read")
async def versions(trial: Trial) -> None:
    ref = await trial.existing_class()
    history = await trial.sap.revisions.list(ref)
    expect(history.revisions, f"{ref} has no versions.")
    text = await trial.sap.revisions.source(history.revisions[0].uri)
    expect(ref.name in text.upper(), f"The text of that version is not of {ref}.")


@case("The release state is that of the object asked for", optional=True)
async def api_state(trial: Trial) -> None:
    ref = await trial.existing_class()
    found = await trial.sap.documents.api_state(ref)
    expect(found.name.upper() == ref.name, f"SAP answered about {found.name}, not about {ref}.")


@case("Each text symbol has a maximum length", optional=True)
async def text_symbols(trial: Trial) -> None:
    ref = await trial.existing_class()
    found = await trial.sap.documents.text_elements(ref)
    expect(all(each.max_length for each in found.symbols), f"A symbol of {ref} has none.")


@case("New dictionary objects keep their values, labels and row type", writes=True, optional=True)
async def dictionary_chain(trial: Trial) -> None:
    values = [{"low": "A", "description": "Größe <&>"}]
    fields = {"dataType": "CHAR", "length": 2, "fixedValues": values}
    domain = await trial.create("DOMA", "", fields=fields)
    element = await trial.create("DTEL", "", fields={"typeName": domain.name, "shortLabel": "Kept"})
    table = await trial.create("TTYP", "", fields={"rowType": element.name})
    documents = trial.sap.documents
    texts = [value.description for value in (await documents.domain(domain.name)).fixed_values]
    expect(texts == ["Größe <&>"], f"The fixed values came back as {texts}.")
    expect((await documents.data_element(element.name)).short_label == "Kept", "The label is lost.")
    expect((await documents.table_type(table.name)).row_type == element.name, "The row is wrong.")


@case("A message is changed and one removed, and a third stays", writes=True)
async def messages(trial: Trial) -> None:
    first = [{"number": number, "shortText": "Old &1"} for number in "123"]
    ref = await trial.create("MSAG", "", fields={"messages": first}, activate=False)
    changes = [{"number": "1", "shortText": "New &1"}, {"number": "2", "delete": True}]
    await trial.sap.objects.update(
        "MSAG", ref.name, fields={"messages": changes}, transport=trial.transport
    )
    found = (await trial.sap.documents.message_class(ref.name)).messages
    texts = {message.number: message.short_text for message in found}
    expect(texts == {"001": "New &1", "003": "Old &1"}, f"The messages are now {texts}.")


@case("A deleted message class can be created again at once", writes=True)
async def message_class_again(trial: Trial) -> None:
    fields = {"messages": [{"number": "1", "shortText": "Kept"}]}
    ref = await trial.create("MSAG", "", fields=fields, activate=False)
    deleted = await trial.sap.objects.delete("MSAG", ref.name, transport=trial.transport)
    undone = await trial.sap.changes.undo(deleted.journal_id, transport=trial.transport)
    expect(deleted.ok and undone.ok, deleted.problem or undone.problem or "It is not back.")


@case("A message cannot be locked while its class is", writes=True, optional=True)
async def message_and_class(trial: Trial) -> None:
    ref = await trial.create("MSAG", "", activate=False)
    async with trial.locked(ref) as (context, _):
        with refused(errors.ObjectLocked, "SAP granted both locks."):
            await context.run(locks.lock_message(ref, "001"))
