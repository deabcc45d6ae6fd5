"""The undo of a deletion brings back all that ADT can write, and whose work it was."""

import pytest

from adt_core import errors

KEY = {"name": "BY_ID", "access": "uniqueHashed", "key_components": [{"name": "ORDER_ID"}]}
SERVICE = {"service_name": "ZMORE", "version": "0002", "service_definition": "ZSD_MORE"}
DOCUMENTS = {
    "TTYP": {"type_kind": "dictionaryType", "type_name": "ZORDERS", "further_keys": [KEY]},
    "SRVB": {"service_definition": "ZSD", "further_services": [SERVICE]},
    "SKTD": {"ref_type": "DDLS/DF", "nodes": [{"id": "ZX", "text": "Long", "short_text": "Kürze"}]},
}
ACTIVE, DRAFT = "REPORT za.\nWRITE 1.", "REPORT za.\nWRITE 'half'."


@pytest.mark.parametrize("activate", [False, True])
@pytest.mark.parametrize("kind", DOCUMENTS)
async def test_content_that_no_field_holds_comes_back(sap, sim, kind, activate):
    sim.add("DDLS", "ZX", "define view entity ZX as select from zorders { key order_id }")
    for name in ("ZSD", "ZSD_MORE"):
        sim.add("SRVD", name, f"define service {name} {{ expose ZX; }}")
    sim.add_document(kind, "ZX", **DOCUMENTS[kind])
    before = sim.document(kind, "ZX")
    gone = await sap.objects.delete(kind, "ZX")
    assert (await sap.changes.undo(gone.journal_id, activate=activate)).ok
    now = sim.document(kind, "ZX", "active" if activate else "inactive")
    assert [now[key] for key in DOCUMENTS[kind]] == [before[key] for key in DOCUMENTS[kind]]


async def test_a_key_that_sap_drops_fails_the_undo_until_it_is_repeated(sap, sim):
    sim.add_document("TTYP", "ZX", **DOCUMENTS["TTYP"])
    gone = await sap.objects.delete("TTYP", "ZX")
    sim.on("PUT", "*/zx").call(lambda: sim.on("PUT", "*/zx").status(200))
    [result] = (await sap.changes.undo(gone.journal_id, activate=True)).results
    assert (result.is_active, "secondary key BY_ID" in result.problem) == (False, True)
    assert (await sap.changes.undo(gone.journal_id, activate=True)).ok
    assert sim.document("TTYP", "ZX", "active")["further_keys"] == [KEY]


async def test_undoing_a_creation_keeps_a_colleagues_key(sap, sim):
    made = await sap.objects.create("TTYP", "ZX", fields={"rowType": "ZORDERS"})
    sim.as_user("ANNA").edit_document("TTYP", "ZX", further_keys=[KEY])
    with pytest.raises(errors.Conflict, match=r"ANNA.*secondary key BY_ID"):
        await sap.changes.undo(made.journal_id)


@pytest.mark.parametrize("we_saved_last", [False, True])
async def test_both_versions_come_back_and_the_draft_stays_hers(sap, sim, we_saved_last):
    sim.add("PROG", "ZA", ACTIVE)
    sim.as_user("ANNA").edit("PROG", "ZA", DRAFT, activate=False)
    if we_saved_last:
        await sap.objects.replace("PROG", "ZA", [("REPORT", "PROGRAM")])
    draft = await sap.objects.read("PROG", "ZA", version="auto")
    gone = await sap.objects.delete("PROG", "ZA")
    with pytest.raises(errors.Conflict, match="Undo with activate"):
        await sap.changes.undo(gone.journal_id)
    [result] = (await sap.changes.undo(gone.journal_id, activate=True)).results
    assert "NOT restored, as ADT cannot write them: screens" in " ".join(result.notes)
    with pytest.raises(errors.Conflict, match="by ANNA"):
        await sap.objects.activate("PROG", "ZA")
    assert (sim.source("PROG", "ZA", "active"), sim.source("PROG", "ZA")) == (ACTIVE, draft.text)


@pytest.mark.parametrize("arrives", [False, True])
async def test_an_undo_that_fails_at_the_draft_can_be_repeated(sap, sim, arrives):
    sim.add("PROG", "ZA", ACTIVE)
    await sap.objects.replace("PROG", "ZA", [("1", "'half'")])
    gone = await sap.objects.delete("PROG", "ZA")

    def fail_next_write():
        if arrives:
            sim.on("PUT", "*/main").call(lambda: sim.on("GET", "*/main", times=2).status(500))
        else:
            sim.on("PUT", "*/main").status(403)

    sim.on("POST", "*/activation").call(fail_next_write)
    assert not (await sap.changes.undo(gone.journal_id, activate=True)).ok
    assert (await sap.changes.undo(gone.journal_id, activate=True)).ok
    assert (sim.source("PROG", "ZA", "active"), sim.source("PROG", "ZA")) == (ACTIVE, DRAFT)
    assert (await sap.changes.history(id=gone.journal_id))[0].is_undone


@pytest.mark.parametrize("is_apart", [True, False])
async def test_the_draft_does_not_come_back_over_what_she_has_just_saved(sap, sim, is_apart):
    sim.add("PROG", "ZA", f"{ACTIVE}\n\nWRITE 2.")
    await sap.objects.replace("PROG", "ZA", [("1", "'half'")])
    gone = await sap.objects.delete("PROG", "ZA")
    hers = lambda text: text.replace("2" if is_apart else "1", "'hers'")  # noqa: E731
    save = lambda: sim.as_user("ANNA").edit("PROG", "ZA", hers)  # noqa: E731
    sim.on("POST", "*/activation").call(lambda: sim.on("GET", "*/main").call(save))
    result = await sap.changes.undo(gone.journal_id, activate=True)
    text = sim.source("PROG", "ZA")
    assert ("'hers'" in text, "'half'" in text, result.ok) == (True, is_apart, is_apart)


async def test_an_undo_that_may_not_activate_is_not_told_to(sap, sim):
    active = sim.source("CLAS", "ZCL_ORDER")
    sim.add("CLAS", "ZCL_ORDER", active)
    drafts = {"main": active + "\n* half", "testclasses": "TYPES half TYPE i."}
    for part, text in drafts.items():
        sim.as_user("ANNA").edit("CLAS", "ZCL_ORDER", text, include=part, activate=False)
        await sap.objects.read("CLAS", "ZCL_ORDER", include=part, version="auto")
    gone = await sap.objects.delete("CLAS", "ZCL_ORDER")
    with pytest.raises(errors.Conflict, match="Undo without activate"):
        await sap.changes.undo(gone.journal_id, activate=True)
    [back] = (await sap.changes.undo(gone.journal_id)).results
    assert {part: sim.source("CLAS", "ZCL_ORDER", include=part) for part in drafts} == drafts
    assert f"NOT restored, but in the history of {gone.journal_id}: active main." in back.notes
