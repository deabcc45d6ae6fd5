"""Every way to lose the data of a table or a CDS table entity is reviewed or refused."""

import pytest

from adt_core import Decision
from adt_core.errors import Conflict, Declined, InvalidInput

BOOK = ("DDLS", "ZBOOK")
SOURCE = """@ClientHandling.type: #CLIENT_DEPENDENT
define root table entity ZBook
{
  key BookID : abap.numc( 8 );
      @EndUserText.label: 'Title'
      Title  : abap.char(40) null;
      Shelf  : zshelf;
      Genre  : zgenre;
      include zstamp.* signature only;
      include zaspect.* signature only;
      _Order : association of many to one zi_order on _Order.OrderId = $projection.BookID;
}"""


@pytest.fixture
def sim(sim):
    """A table entity, typed through a CDS type, a data element and a domain."""
    sim.add_document("DOMA", "ZCODE", data_type="CHAR", length=4, output_length=4)
    sim.add_document("DTEL", "ZCODE", type_name="ZCODE")
    sim.add("DRTY", "ZPLACE", "@EndUserText.label: 'a: b'\ndefine type zplace : zcode;")
    sim.add("DRTY", "ZSHELF", "define type zshelf: zplace")
    sim.add("DRTY", "ZGENRE", "define type zgenre : abap.char( 2 ) enum\n{\n  none = initial;\n}")
    sim.add("TABL/DS", "ZSTAMP", "define structure zstamp {\n  stamp : zcode;\n}")
    sim.add(*BOOK, SOURCE)
    return sim


@pytest.fixture
def asked():
    return []


@pytest.fixture
def reviewed(sap, asked):
    async def accept(proposal):
        asked.extend(f"{x.diff} {proposal.details}" for x in proposal.items if x.loses_data)
        return Decision([item.number for item in proposal.items])

    return sap.reviewed_by(accept)


@pytest.mark.parametrize(
    ("target", "old", "new", "what"),
    [
        (BOOK, "Title  :", "Name :", "column TITLE is removed"),
        (BOOK, "(40)", "(39)", "column TITLE is shortened from CHAR(40) to CHAR(39)"),
        (BOOK, "zshelf", "abap.int4", "column SHELF is retyped from CHAR(4) to INT4"),
        (BOOK, "key BookID", "BookID", "the key changes from (CLIENT, BOOKID) to (CLIENT)"),
        (BOOK, "#CLIENT_", "#CLIENT_IN", "column CLIENT is removed"),
        (BOOK, "include zstamp.* signature only;", "", "column STAMP is removed"),
        (BOOK, "include zaspect.* signature only;", "", "column ZASPECT.* is removed"),
        (BOOK, "root table", "custom", "ZBOOK ceases to be a table, so all its rows are lost"),
        (BOOK, "ZBook", "ZTome", "ZBOOK is renamed to ZTOME, so all its rows are lost"),
        (("DRTY", "ZPLACE"), ": zcode", ": abap.char(3)", "column SHELF is shortened"),
        (("DRTY", "ZPLACE"), ": zcode", ": zshelf", "column SHELF is retyped"),
        (("DRTY", "ZGENRE"), "( 2 )", "(1)", "column GENRE is shortened from CHAR(2) to CHAR(1)"),
        (("TABL", "ZSTAMP"), "stamp :", "mark :", "column STAMP is removed"),
    ],
)
async def test_a_loss_is_refused_at_once_and_later(sim, sap, target, old, new, what):
    before, options = sim.source(*target), {"check": False, "preflight": False}
    with pytest.raises(Conflict) as at_once:
        await sap.objects.replace(*target, [(old, new)], activate=True, **options)
    await sap.objects.replace(*target, [(old, new)], **options)
    with pytest.raises(Conflict) as later:
        await sap.objects.activate(*target)
    for refusal in (at_once, later):
        assert f"In DDLS ZBOOK, {what}" in str(refusal.value)
    assert sim.source(*target, version="active") == before


@pytest.mark.parametrize(
    ("target", "old", "new"),
    [
        (BOOK, "(40) null", "( 50 )"),
        (BOOK, "zshelf;", "ZCODE null;\n  Pages : abap.int4;"),
        (BOOK, "_Order : association", "_Sale : association"),
        (BOOK, "root table entity ZBook", "table entity ZBOOK"),
        (("DRTY", "ZGENRE"), "initial;", "initial;\n  novel = 'N';"),
    ],
)
async def test_what_keeps_the_data_is_not_asked_about(sap, target, old, new):
    result = await sap.objects.replace(*target, [(old, new)], activate=True, preflight=False)
    assert result.is_active


async def test_a_domain_reaches_every_column(sap, reviewed, asked):
    await sap.objects.read("DOMA", "ZCODE")
    assert (await reviewed.objects.update("DOMA", "ZCODE", fields={"length": 2}, activate=True)).ok
    [loss] = asked
    assert "column SHELF is shortened from CHAR(4) to CHAR(2)" in loss
    assert "column STAMP is shortened" in loss


async def test_a_loss_in_an_earlier_draft_counts(sap):
    await sap.objects.update(*BOOK, "define view entity ZBook", overwrite=True, check=False)
    with pytest.raises(Conflict, match="ceases to be a table"):
        await sap.objects.replace(*BOOK, [("view", "custom")], activate=True, check=False)


async def test_renaming_an_element_is_a_loss_and_so_is_its_undo(reviewed, asked):
    done = await reviewed.refactor.rename(
        *BOOK, "Name", old_name="Title", activate=True, preflight=False
    )
    assert (await reviewed.changes.undo(done.changes.batch_id, activate=True)).ok
    assert ["TITLE is removed" in asked[0], "NAME is removed" in asked[1]] == [True, True]


async def test_a_table_entity_is_not_renamed_by_a_copy(reviewed):
    with pytest.raises(InvalidInput, match="whose rows the copy would not have"):
        await reviewed.refactor.rename_object(*BOOK, "ZTOME", activate=True)


@pytest.mark.parametrize(
    ("target", "what"),
    [
        (BOOK, "ALL ITS ROWS ARE LOST"),
        (("TABL", "ZT"), "ALL ITS ROWS ARE LOST"),
        (("TABL", "ZMORE"), "Its fields leave ZT, and THEIR DATA IS LOST"),
    ],
)
async def test_the_review_of_a_deletion_names_the_loss(sim, reviewed, asked, target, what):
    sim.add("TABL", "ZT", "define table zt {\n  key code : zcode;\n}")
    sim.add("TABL/DS", "ZMORE", "extend type zt with zmore {\n  zzcode : zcode;\n}")
    assert (await reviewed.objects.delete(*target)).ok
    assert what in asked[0]


async def test_only_a_table_that_was_active_has_rows_to_lose(sim, sap):
    source = "define table zt {\n  key code : zcode;\n}"
    draft = await sap.objects.create("TABL", "ZT", source)
    assert (await sap.changes.undo(draft.journal_id)).ok
    made = await sap.objects.create("TABL", "ZT", source, activate=True)
    with pytest.raises(Conflict, match="ALL ITS ROWS ARE LOST"):
        await sap.changes.undo(made.journal_id)
    assert sim.exists("TABL", "ZT")


async def test_an_append_that_moves_to_another_table_takes_its_fields_along(sim, sap):
    sim.add("TABL/DS", "ZMORE", "extend type zorders with zmore {\n  zzcode : zcode;\n}")
    with pytest.raises(Conflict, match="In TABL ZORDERS, column ZZCODE is removed"):
        await sap.objects.replace("TABL", "ZMORE", [("zorders", "zstamp")], activate=True)


@pytest.mark.parametrize(
    ("method", "path", "uri"),
    [
        ("DELETE", "/sap/bc/adt/ddic/tables/zorders", ""),
        ("POST", "/sap/bc/adt/activation?method=activate", "/sap/bc/adt/ddic/ddl/sources/zbook"),
        ("POST", "/sap/bc/adt/Activation/runs", "unknown"),
        ("POST", "/sap/bc/adt/abapgit/repos/1/pull", ""),
    ],
)
async def test_a_raw_change_that_can_reach_a_table_needs_a_reviewer(
    sap, reviewed, asked, method, path, uri
):
    body = uri and (
        '<c:objectReferences xmlns:c="http://www.sap.com/adt/core">'
        f'<c:objectReference c:uri="{uri}"/></c:objectReferences>'
    )
    with pytest.raises(Conflict, match="can LOSE DATA"):
        await sap.raw.request(method, path, body=body)
    await reviewed.raw.request(method, path, body=body)
    assert "can LOSE DATA" in asked[0]


async def test_the_review_of_a_git_import_names_the_loss(sap):
    async def decline(proposal):
        assert "can LOSE DATA" in proposal.items[0].diff
        return Decision([])

    with pytest.raises(Declined):
        await sap.reviewed_by(decline).git.clone("https://git.example.com/new.git")
