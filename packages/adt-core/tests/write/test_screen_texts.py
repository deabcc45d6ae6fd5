"""Selection texts and list headings, as parts of the write path."""

import pytest

from adt_core import errors
from adt_core.abap.screen_texts import editable, for_sap, merge_texts
from adt_core.services.objects import TextElement

REPORT = ("PROG", "ZA")
SOURCE = "REPORT za.\nPARAMETERS: p_state TYPE zorder_state, p_date TYPE d.\nPARAMETERS p_test."


@pytest.fixture
def report(sim):
    sim.add(*REPORT, SOURCE)
    sim.add_document("DTEL", "ZORDER_STATE", data_type="CHAR", long_label="Order status")


async def selections(sap):
    found = await sap.documents.text_elements(*REPORT)
    return {each.key: (each.text, each.from_dictionary) for each in found.selections}


def test_saps_form_loses_only_what_changes_by_itself():
    served = "P_B     =Own\r\n\r\n@DDICReference\r\nP_A     =Plant\r\n\r\nP_C     =?...\r\n"
    text = editable("selections", served)
    assert text == "P_A=@DDICReference\n\nP_B=Own" == editable("selections", text)
    assert (
        for_sap("selections", text, {"P_A": "Plant"})
        == "@DDICReference\nP_A     =Plant\n\nP_B     =Own"
    )


@pytest.mark.parametrize(
    "typed",
    ["P_A=a=b\nP_B=Ü", "\ufeffp_a =a=b  \r\n\r\n\r\n p_b=Ü\r\n", "P_B=Ü\rP_A=a=b\r"],
)
def test_lines_as_people_save_them_give_the_same_texts(typed):
    assert merge_texts("selections", "", typed) == "P_A=a=b\n\nP_B=Ü"


def test_a_heading_keeps_the_blanks_that_align_it():
    text = merge_texts("headings", "", "COLUMNHEADER_2=   Amount\nlistheader=Orders")
    assert text == "listHeader=Orders\n\ncolumnHeader_2=   Amount"


@pytest.mark.parametrize(
    ("category", "given", "cause"),
    [
        ("selections", "P_A=" + "x" * 31, "31 characters; the limit is 30"),
        ("selections", "P_TOOLONG=x", "up to 8 characters"),
        ("selections", "P_A=x\np_a=y", "Line 2 gives P_A a second time"),
        ("selections", "P_A", "Line 1 .* cannot be read"),
        ("selections", "@DDICReference:BUKRS\nP_A=x", "Line 1 .* cannot be read"),
        ("selections", "P_A=x\n@DDICReference", "No field follows"),
        ("headings", "title=x", "not a heading"),
        ("headings", "listHeader=" + "x" * 72, "the limit is 71"),
    ],
)
def test_what_sap_would_refuse_is_named(category, given, cause):
    with pytest.raises(errors.InvalidInput, match=cause):
        merge_texts(category, "", given)


@pytest.mark.usefixtures("report")
async def test_all_three_kinds_are_one_change_with_one_undo(sap, sim):
    result = await sap.objects.set_text_elements(
        *REPORT,
        symbols="001=" + "x" * 255,
        selections=[TextElement("p_date", "Date"), TextElement("P_STATE", "", None, True)],
        headings="columnHeader_1=" + "x" * 255,
        activate=True,
    )
    assert (result.ok, result.is_active, result.notes) == (True, True, ())
    assert await selections(sap) == {
        "P_DATE": ("Date", None),
        "P_STATE": ("Order status", True),
        "P_TEST": ("", None),
    }
    assert (await sap.changes.undo(result.journal_id, activate=True)).ok
    assert [sim.text_elements(*REPORT, c) for c in ("symbols", "selections", "headings")] == [
        ""
    ] * 3


@pytest.mark.usefixtures("report")
async def test_a_colleagues_text_is_kept_and_never_replaced_unread(sap, sim):
    sim.as_user("ANNA").edit_text_elements(*REPORT, "@DDICReference\nP_STATE=.", "selections")
    with pytest.raises(errors.Conflict, match="not read"):
        await sap.objects.set_text_elements(*REPORT, selections="P_STATE=Mine")
    result = await sap.objects.set_text_elements(*REPORT, selections="P_DATE=Date")
    hers = sim.text_elements(*REPORT, "selections") + "\n\nP_TEST=Hers"
    sim.as_user("ANNA").edit_text_elements(*REPORT, hers, "selections")
    await sap.changes.undo(result.journal_id)
    assert await selections(sap) == {
        "P_DATE": ("", None),
        "P_STATE": ("Order status", True),
        "P_TEST": ("Hers", None),
    }


@pytest.mark.usefixtures("report")
async def test_her_draft_of_the_pool_is_not_activated_with_our_heading(sap, sim):
    sim.as_user("ANNA").edit_text_elements(*REPORT, "001=Hers", activate=False)
    await sap.objects.set_text_elements(*REPORT, headings="listHeader=Orders")
    with pytest.raises(errors.Conflict, match="ANNA"):
        await sap.objects.set_text_elements(*REPORT, selections="P_DATE=Date", activate=True)


@pytest.mark.parametrize("kind", ["PROG", "FUGR"])
async def test_texts_are_created_deleted_and_restored_with_their_object(sap, sim, kind):
    texts = {"selections": "P_A=Ours", "headings": "listHeader=Orders"}
    made = await sap.objects.create(kind, "ZN", text_elements=texts, activate=True)
    assert (made.ok, await sap.objects.inactive()) == (True, ())
    deleted = await sap.objects.delete(kind, "ZN")
    assert (await sap.changes.undo(deleted.journal_id, activate=True)).ok
    assert {name: sim.text_elements(kind, "ZN", name) for name in texts} == texts
    assert (await sap.changes.undo(made.journal_id)).ok
    assert not sim.exists(kind, "ZN")


async def test_a_class_has_no_selection_texts(sap, sim):
    with pytest.raises(errors.InvalidInput, match="class has no selections"):
        await sap.objects.set_text_elements("CLAS", "ZCL_A", selections="P_A=x")
    with pytest.raises(errors.InvalidInput, match="domain has no text elements"):
        await sap.objects.create(
            "DOMA", "ZD", fields={"dataType": "DATS"}, text_elements={"symbols": "001=x"}
        )
    assert not sim.requests


@pytest.mark.usefixtures("report")
async def test_a_program_that_sap_activates_only_with_its_texts_is_sent_with_them(sap, sim):
    await sap.objects.edit(*REPORT, lambda text: f"{text}\nWRITE 1.")
    sim.on("POST", "*/activation").status(200, "<messages/>")
    result = await sap.objects.set_text_elements(*REPORT, selections="P_DATE=Date", activate=True)
    assert (result.ok, await sap.objects.inactive()) == (True, ())


async def test_selection_texts_that_stay_inactive_are_a_failure_also_in_a_group(sap, sim):
    sim.add("FUGR", "ZG")
    sim.on("POST", "*/activation", times=None).status(200, "<messages/>")
    result = await sap.objects.set_text_elements("FUGR", "ZG", selections="P_A=x", activate=True)
    assert not result.ok
