import pytest

from adt_core import Decision
from adt_core.errors import Conflict, Declined

TABLE = ("TABL", "ZORDERS")
STATUS = "abap.dats;\n  state : zorder_state;"
BASE = "CLASS zcl_base DEFINITION PUBLIC.\nPUBLIC SECTION.\n{}\nENDCLASS.\n"
BASE += "CLASS zcl_base IMPLEMENTATION.\nMETHOD a.\nENDMETHOD.\nMETHOD b.\nENDMETHOD.\nENDCLASS."


class Person:
    def __init__(self, declines=""):
        self.asked, self.declines = [], declines

    async def __call__(self, proposal):
        self.asked.append(proposal)
        kept = (x for x in proposal.items if not (self.declines and self.declines in x.subject))
        return Decision([item.number for item in kept])

    @property
    def losses(self):
        [proposal] = self.asked
        return [item.diff for item in proposal.items if item.destructive]


def changed(old, new):
    def edit(text):
        assert old in text
        return text.replace(old, new)

    return edit


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("  customer     : abap.char(10);\n", "", "column CUSTOMER is removed"),
        ("char(10)", "char(9)", "column CUSTOMER is shortened from CHAR(10) to CHAR(9)"),
        ("char(10)", "numc(10)", "column CUSTOMER is retyped from CHAR(10) to NUMC(10)"),
        ("dec(15,2)", "dec(15,3)", "column AMOUNT is shortened from DEC(15,2) to DEC(15,3)"),
        ("dec(15,2)", "dec(20,1)", "column AMOUNT is shortened from DEC(15,2) to DEC(20,1)"),
        (
            "abap.char(10)",
            "zorder_state",
            "column CUSTOMER is shortened from CHAR(10) to CHAR(1)",
        ),
        ("key order_id", "order_id", "the key changes from (CLIENT, ORDER_ID) to (CLIENT)"),
    ],
)
async def test_a_loss_is_asked_about_once_with_the_users(sap, old, new, what):
    person, edit = Person(), changed(old, new)
    result = await sap.reviewed_by(person).objects.edit(*TABLE, edit, activate=True)
    [loss] = person.losses
    assert f"In TABL ZORDERS, {what}." in loss
    assert "DDLS ZI_ORDER" in loss
    assert result.activation.notes == (f"In TABL ZORDERS, {what}.",)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("char(10)", "CHAR( 12 )"),
        ("dec(15,2)", "dec(16,3)"),
        ("abap.dats;", STATUS),
        ("abap.char(10)", "zcustomer"),
        ("'Sales orders'", "'Orders'"),
    ],
)
async def test_what_keeps_the_data_is_not_asked_about(sim, sap, old, new):
    sim.add_document(
        "DTEL", "ZCUSTOMER", type_kind="predefinedAbapType", data_type="CHAR", length=10
    )
    assert (await sap.objects.edit(*TABLE, changed(old, new), activate=True)).is_active


async def test_a_table_that_was_never_active_has_no_data(sim, sap):
    sim.add("TABL", "ZNEW", sim.source(*TABLE).replace("zorders", "znew"), active=False)
    edit = changed("char(10)", "char(1)")
    assert (await sap.objects.edit("TABL", "ZNEW", edit, activate=True)).is_active


async def test_without_a_reviewer_no_data_is_lost(sim, sap, connect):
    before, edit = sim.source(*TABLE), changed("char(10)", "char(9)")
    with pytest.raises(Conflict, match=r"(?s)CUSTOMER is shortened.*Nothing was changed"):
        await sap.objects.edit(*TABLE, edit, activate=True)
    assert sim.is_active(*TABLE)
    assert "LOSE DATA" in (await sap.objects.edit(*TABLE, edit, dry_run=True)).notes[-1]
    await sap.objects.edit(*TABLE, edit)
    with pytest.raises(Conflict, match="Nothing was changed"):
        await sap.objects.activate(*TABLE)
    with pytest.raises(Declined):
        await sap.reviewed_by(Person("LOSS")).objects.activate(*TABLE)
    assert sim.source(*TABLE, version="active") == before
    report = await connect(review="never").objects.activate(*TABLE)
    assert "CUSTOMER is shortened" in report.notes[0]


async def test_a_declined_loss_leaves_the_draft(sim, sap):
    edit = changed("char(10)", "char(9)")
    result = await sap.reviewed_by(Person("LOSS")).objects.edit(*TABLE, edit, activate=True)
    assert "Nobody has accepted this loss" in result.problem
    assert not sim.is_active(*TABLE)


async def test_a_loss_that_joins_during_the_review_is_not_activated(sap):
    await sap.objects.edit(*TABLE, changed("char(10)", "char(9)"))

    async def accept_late(_proposal):
        await sap.objects.edit(*TABLE, changed("dec(15,2)", "dec(5,2)"))
        return Decision([1])

    with pytest.raises(Conflict, match="AMOUNT is shortened"):
        await sap.reviewed_by(accept_late).objects.activate(*TABLE)


async def test_an_undo_that_takes_a_column_back_is_a_loss(sap):
    added = await sap.objects.edit(*TABLE, changed("abap.dats;", STATUS), activate=True)
    person = Person()
    assert (await sap.reviewed_by(person).changes.undo(added.journal_id, activate=True)).ok
    assert "column STATE is removed" in person.losses[0]


async def test_a_change_set_is_judged_as_a_whole(sap):
    items, person = [], Person()
    objects = sap.collecting(items).objects
    await objects.create("DTEL", "ZSHORT", fields={"dataType": "CHAR", "length": 3})
    await objects.edit(*TABLE, changed("abap.char(10)", "zshort"))
    assert (await sap.reviewed_by(person).changes.apply(items, activate=True)).ok
    assert "CUSTOMER is shortened from CHAR(10) to CHAR(3)" in person.losses[0]


@pytest.fixture
def layered(sim):
    """A domain, its data element, a structure, and a table that includes it and has an append."""
    sim.add_document("DOMA", "ZCODE", data_type="CHAR", length=4, output_length=4)
    sim.add_document("DTEL", "ZCODE", type_name="ZCODE")
    sim.add("TABL/DS", "ZINNER", "define structure zinner {\n  code : zcode;\n}")
    sim.add("TABL/DS", "ZOUTER", "define structure zouter {\n  include zinner;\n}")
    sim.add("TABL", "ZT", "define table zt {\n  key include zouter with suffix _a;\n}")
    sim.add("TABL/DS", "ZMORE", "extend type zt with zmore {\n  zzcode : zcode;\n}")


@pytest.mark.usefixtures("layered")
@pytest.mark.parametrize(
    ("kind", "fields", "what"),
    [
        ("DOMA", {"length": 2}, "shortened from CHAR(4) to CHAR(2)"),
        ("DTEL", {"dataType": "INT4"}, "retyped from CHAR(4) to INT4"),
        ("DOMA", {"length": 9}, None),
        ("DTEL", {"shortLabel": "Code"}, None),
    ],
)
async def test_a_loss_through_a_type(sap, kind, fields, what):
    person = Person()
    await sap.objects.read(kind, "ZCODE")
    await sap.objects.update(kind, "ZCODE", fields=fields)
    assert (await sap.reviewed_by(person).objects.activate(kind, "ZCODE")).ok
    if what:
        [loss] = person.losses
        assert f"column CODE_A is {what}" in loss
        assert f"column ZZCODE is {what}" in loss
    else:
        assert not person.asked


@pytest.mark.usefixtures("layered")
@pytest.mark.parametrize(
    ("name", "old", "new", "what"),
    [
        ("ZINNER", "code :", "kode :", "column CODE_A is removed"),
        ("ZINNER", "}", "b : abap.int4;\n}", "the key changes from (CODE_A) to (CODE_A, B_A)"),
        ("ZMORE", "zzcode", "zzkode", "column ZZCODE is removed"),
    ],
)
async def test_a_loss_through_a_structure(sap, name, old, new, what):
    edit = changed(old, new)
    with pytest.raises(Conflict) as refusal:
        await sap.objects.edit("TABL", name, edit, activate=True)
    assert f"In TABL ZT, {what}" in str(refusal.value)


@pytest.mark.usefixtures("layered")
async def test_tables_that_cannot_be_found_count_as_a_loss(sim, sap):
    await sap.objects.read("DOMA", "ZCODE")
    sim.on("POST", "*/usageReferences", times=None).status(500)
    with pytest.raises(Conflict, match="could not be found out"):
        await sap.objects.update("DOMA", "ZCODE", fields={"length": 2}, activate=True)


@pytest.mark.usefixtures("layered")
async def test_a_table_in_doubt_hides_no_loss_in_another(sim, sap):
    sim.add("TABL", "ZA", "define table za {\n  key code : zcode;\n  include zunknown;\n}")
    await sap.objects.read("DOMA", "ZCODE")
    with pytest.raises(Conflict) as refusal:
        await sap.objects.update("DOMA", "ZCODE", fields={"length": 2}, activate=True)
    assert "In TABL ZA, whether table data is lost could not" in str(refusal.value)
    assert "column CODE_A is shortened" in str(refusal.value)


@pytest.mark.usefixtures("layered")
async def test_deleting_an_append_says_what_its_table_loses(sap):
    notes = (await sap.objects.delete("TABL", "ZMORE", dry_run=True)).notes
    assert "Its fields leave ZT, and THEIR DATA IS LOST for good." in notes


async def test_a_deletion_names_the_users(sap):
    person = Person()
    preview = await sap.objects.delete("INTF", "ZIF_ORDER", dry_run=True)
    await sap.reviewed_by(person).objects.delete("INTF", "ZIF_ORDER")
    assert preview.notes[-1].startswith("It is used by CLAS ZCL_ORDER")
    assert preview.notes[-1] in person.asked[0].details


@pytest.mark.parametrize(
    ("members", "notes"),
    [
        ("CLASS-METHODS: a IMPORTING x TYPE i, b.", ["A is changed. It is used by PROG ZA."]),
        ("CLASS-METHODS a.", ["B is removed. SAP lists no other user."]),
        ('class-methods: b, " Second\n !a.\nDATA c TYPE i.', []),
        (
            "CLASS-METHODS b.\nPRIVATE SECTION.\nCLASS-METHODS a.",
            ["A is changed. It is used by PROG ZA."],
        ),
    ],
)
async def test_a_dry_run_names_the_users_of_a_member(sim, sap, members, notes):
    sim.add("CLAS", "ZCL_BASE", BASE.format("CLASS-METHODS: a, b."))
    sim.add("PROG", "ZA", "REPORT za.\nzcl_base=>a( ).")
    sim.add("PROG", "ZB", "REPORT zb.\nDATA x TYPE REF TO zcl_base.")
    edit = changed("CLASS-METHODS: a, b.", members)
    result = await sap.objects.edit("CLAS", "ZCL_BASE", edit, dry_run=True, check=False)
    assert list(result.notes) == [f"The public {each}" for each in notes]
