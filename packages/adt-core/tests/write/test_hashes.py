"""A hash stands for the text that came with it, and the one in a refusal always leads on."""

import re

import pytest

from adt_core import errors

pytestmark = pytest.mark.usefixtures("as_chats")

REPORT = ("PROG", "ZA")
TEXT = "REPORT za.\nFORM f.\n  WRITE 'f'.\nENDFORM.\n\nFORM g.\n  WRITE 'g'.\nENDFORM."
HERS = TEXT.replace("'g'", "'hers'")
OURS = TEXT.replace("'f'", "'ours'")


@pytest.fixture(autouse=True)
def _report(sim):
    sim.add(*REPORT, TEXT)


async def refusal(call, match):
    with pytest.raises(errors.Conflict, match=match) as caught:
        await call
    return caught.value


@pytest.mark.parametrize("kind", ["of a dry run", "looked up", "of another chat's read"])
async def test_a_hash_that_came_without_its_text_does_not_replace_her_lines(sap, sim, kind):
    await sap.objects.read(*REPORT)
    digest = (await sap.objects.update(*REPORT, OURS, dry_run=True)).parts[0].hash
    sim.as_user("ANNA").edit(*REPORT, HERS)
    if kind == "looked up":
        digest = (await sap.objects.peek_all(*REPORT))[0].hash
    elif kind == "of another chat's read":
        digest = (await sap.objects.read(*REPORT)).hash
    error = await refusal(sap.objects.update(*REPORT, OURS, expected_hash=digest), "'hers'")
    both = HERS.replace("'f'", "'ours'")
    await sap.objects.update(*REPORT, both, expected_hash=error.expected_hash)
    assert sim.source(*REPORT) == both


@pytest.mark.parametrize("has_read_before", [False, True])
async def test_a_text_and_its_hash_may_come_from_elsewhere(sap, sim, has_read_before):
    if has_read_before:
        await sap.objects.read(*REPORT)
    sim.as_user("ANNA").edit(*REPORT, HERS)
    [source] = await sap.objects.peek_all(*REPORT)
    both = source.text.replace("'f'", "'ours'")
    await sap.objects.update(*REPORT, both, expected_hash=source.hash)
    assert sim.source(*REPORT) == both


async def test_the_hash_of_a_small_edit_does_not_replace_a_form_that_was_never_read(sap, sim):
    digest = (await sap.objects.replace(*REPORT, [("'f'", "'ours'")])).parts[0].hash
    call = sap.objects.replace_unit(*REPORT, "g", "  WRITE 'x'.", expected_hash=digest)
    digest = (await refusal(call, "(?s)have not read.*'g'")).expected_hash
    await sap.objects.replace_unit(*REPORT, "g", "  WRITE 'x'.", expected_hash=digest)
    assert sim.source(*REPORT) == OURS.replace("'g'", "'x'")


async def test_the_hash_for_a_text_too_long_to_show_counts_once_that_is_read(sap, sim, monkeypatch):
    monkeypatch.setattr("adt_core._write.merge.rebase._MAX_SHOWN", 10)
    await sap.objects.read(*REPORT)
    await sap.objects.read(*REPORT)
    await sap.objects.update(*REPORT, TEXT.replace("'f'", "'other chat'"))
    digest = (await refusal(sap.objects.update(*REPORT, OURS), "Read it")).expected_hash
    await refusal(sap.objects.update(*REPORT, OURS, expected_hash=digest), "Read it")
    await sap.objects.read(*REPORT, version="auto")
    await sap.objects.update(*REPORT, OURS, expected_hash=digest)
    assert sim.source(*REPORT) == OURS


async def test_one_refusal_leads_on_for_all_parts_of_a_change(sap, connect):
    def set_texts(word, **options):
        texts = {"symbols": f"001={word}", "headings": f"listHeader={word}"}
        return sap.objects.set_text_elements(*REPORT, **texts, **options)

    unseen = connect().on_behalf()
    await unseen.objects.set_text_elements(*REPORT, symbols="001=One", headings="listHeader=Two")
    error = await refusal(set_texts("Ours"), "(?s)One.*Two")
    await unseen.objects.set_text_elements(*REPORT, symbols="001=Three", overwrite=True)
    error = await refusal(set_texts("Ours", expected_hash=error.expected_hash), "Three")
    result = await set_texts("Ours", expected_hash=error.expected_hash)
    assert ["=Ours" in part.after for part in result.parts] == [True, True]


async def test_the_hash_of_a_description_is_not_taken_for_that_of_the_source(sap, sim, connect):
    await sap.objects.read(*REPORT)
    await sap.objects.info(*REPORT)
    await connect().on_behalf().objects.update(*REPORT, fields={"description": "Hers"})
    fields = {"description": "Ours"}
    error = await refusal(sap.objects.update(*REPORT, OURS, fields=fields), "Hers")
    await sap.objects.update(*REPORT, OURS, fields=fields, expected_hash=error.expected_hash)
    assert sim.source(*REPORT) == OURS
    assert (await sap.objects.info(*REPORT)).description == "Ours"


async def change_both_forms(sap, word, hashes=(None, None)):
    items = []
    for form, digest in zip("fg", hashes, strict=True):
        objects = sap.collecting(items).objects
        await objects.replace_unit(*REPORT, form, f"  WRITE '{form}{word}'.", expected_hash=digest)
    return await sap.changes.apply(items)


async def test_a_set_is_refused_for_all_its_items_at_once(sap, sim):
    error = await refusal(change_both_forms(sap, 1), "(?s)'f'.*Item 1.*'g'.*Item 2")
    await change_both_forms(sap, 1, re.findall(r'expected_hash="(\w+)"', str(error)))
    assert re.findall(r"'(\w+)'", sim.source(*REPORT)) == ["f1", "g1"]


async def test_the_same_lines_are_changed_in_set_after_set_with_the_last_hash(sap, sim):
    await sap.objects.read(*REPORT)
    digest = None
    for number in range(3):
        [change] = (await change_both_forms(sap, number, [digest, digest])).results
        digest = change.parts[0].hash
    assert re.findall(r"'(\w+)'", sim.source(*REPORT)) == ["f2", "g2"]


async def test_a_set_does_not_replace_that_of_another_chat(sap):
    await sap.objects.read(*REPORT)
    await change_both_forms(sap, 1)
    await refusal(change_both_forms(sap, 2), "(?s)'f1'.*'g1'")


async def test_the_hash_of_an_include_leads_on_without_naming_the_include(sap, sim):
    local = "CLASS l DEFINITION.\nPUBLIC SECTION.\nMETHODS run.\nENDCLASS.\n"
    local += "CLASS l IMPLEMENTATION.\nMETHOD run.\nWRITE 'hers'.\nENDMETHOD.\nENDCLASS."
    sim.as_user("ANNA").edit("CLAS", "ZCL_ORDER", local, include="implementations")
    error = await refusal(sap.objects.replace_method("ZCL_ORDER", "run", "RETURN."), "'hers'")
    digest = error.expected_hash
    result = await sap.objects.replace_method("ZCL_ORDER", "run", "RETURN.", expected_hash=digest)
    assert result.parts[0].after == local.replace("WRITE 'hers'.", "RETURN.")


async def test_deleting_a_local_method_does_not_drop_its_unread_declaration(sap, sim):
    declared = "CLASS l DEFINITION.\nPUBLIC SECTION.\nMETHODS run IMPORTING hers TYPE i.\nENDCLASS."
    implemented = "CLASS l IMPLEMENTATION.\nMETHOD run.\nRETURN.\nENDMETHOD.\nENDCLASS."
    for include, text in {"definitions": declared, "implementations": implemented}.items():
        sim.as_user("ANNA").edit("CLAS", "ZCL_ORDER", text, include=include)
    await sap.objects.read_method("ZCL_ORDER", "run")
    error = await refusal(sap.objects.delete_method("ZCL_ORDER", "run"), "IMPORTING hers")
    await sap.objects.delete_method("ZCL_ORDER", "run", expected_hash=error.expected_hash)
    assert "run" not in sim.source("CLAS", "ZCL_ORDER", include="definitions")


async def test_an_older_hash_does_not_make_an_undone_change_our_own(sap, sim):
    digest = (await sap.objects.read(*REPORT)).hash
    change = await sap.objects.update(*REPORT, HERS)
    sim.as_user("ANNA").edit(*REPORT, f"{HERS}\n\n* Since")
    await sap.changes.undo(change.journal_id)
    both = HERS.replace("'f'", "'ours'")
    error = await refusal(sap.objects.update(*REPORT, both, expected_hash=digest), "taken back")
    await sap.objects.update(*REPORT, both, expected_hash=error.expected_hash)
    assert sim.source(*REPORT) == both
