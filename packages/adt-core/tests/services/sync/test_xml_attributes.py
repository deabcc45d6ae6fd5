"""What a pull and a sync do with the XML's attributes, and with packages."""

# ruff: noqa: ASYNC240 - The files are tiny.

from functools import partial
from pathlib import Path

import attrs
import pytest

import adt_core
from adt_core import errors
from adt_core.objects.refs import ObjectRef
from adt_core.services.sync._abapgit import attributes
from adt_testkit import Simulator

TABLE = """@EndUserText.label : 'Stock'
@AbapCatalog.tableCategory : #TRANSPARENT
@AbapCatalog.deliveryClass : #A
define table zstock {
  key id : abap.char(10) not null;
}"""
CLASS = """CLASS zcl_a DEFINITION PUBLIC FOR TESTING RISK LEVEL CRITICAL DURATION MEDIUM.
ENDCLASS.
CLASS zcl_a IMPLEMENTATION.
ENDCLASS."""
XML = Path("shop/zstock.tabl.xml")
BUFFERED = {"allowed": "X", "type": "G", "areaKeyFields": "1", "loggingEnabled": "true"}


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
async def sim():
    async with Simulator(sample=False) as own:
        own.add_package("$P")
        own.add("TABL", "ZSTOCK", TABLE, "$P")
        own.set_table_settings("ZSTOCK", dataClassCategory="APPL2", sizeCategory="3", **BUFFERED)
        yield own


@pytest.fixture
async def empty():
    async with Simulator(sample=False) as own:
        yield own


@pytest.fixture
async def other(empty):
    logon = {"url": empty.url, "user": empty.user, "password": empty.password}
    config = adt_core.SystemConfig(**logon, policy=adt_core.Policy.permissive())
    async with adt_core.connect(config) as client:
        yield client


def said(report):
    return "\n".join([*report.notes, *(x for each in report.objects for x in each.messages)])


def packed(path):
    return "".join(Path(path).read_text("utf-8").split())


def edit(path, old, new):
    text = Path(path).read_bytes().decode()
    assert old in text
    Path(path).write_bytes(text.replace(old, new).encode())


async def test_settings_follow_sap_unless_the_file_was_changed(sim, sap):
    first = said(await sap.sync.pull("shop", "$P"))
    assert "can REMOVE it.\n  TABL ZSTOCK: indexes" in first
    assert (
        "<TABKAT>3</TABKAT><TABART>APPL2</TABART><PUFFERUNG>G</PUFFERUNG><SCHFELDANZ>001"
        "</SCHFELDANZ><PROTOKOLL>X</PROTOKOLL><BUFALLOW>X</BUFALLOW></DD09L>"
    ) in packed(XML)
    sim.set_table_settings("ZSTOCK", sizeCategory="4", loggingEnabled="false")
    assert "SAP has <TABKAT> 4, <PROTOKOLL> empty. Pull" in said(await sap.sync.status("shop"))
    assert (await sap.sync.pull("shop", dry_run=True)).counts == {"pulled": 1}
    assert "<TABKAT>3" in packed(XML)
    report = await sap.sync.pull("shop")
    assert (report.counts, said(report)) == ({"pulled": 1}, "")
    assert ("<TABKAT>4" in packed(XML), "PROTOKOLL" in packed(XML)) == (True, False)

    edit(XML, "APPL2", "APPL1")
    sim.set_table_settings("ZSTOCK", sizeCategory="5", dataClassCategory="USER")
    for action in (sap.sync.pull, sap.sync.sync, sap.sync.pull):
        assert "SAP has <TABART> USER. A sync cannot change that" in said(await action("shop"))
    assert "<TABKAT>5</TABKAT><TABART>APPL1" in packed(XML)


async def test_a_table_whose_xml_is_as_pulled_goes_with_its_object(sim, sap):
    await sap.sync.pull("shop", "$P")
    sim.as_user("ANNA").delete("TABL", "ZSTOCK")
    await sap.sync.pull("shop")
    assert not list(Path("shop").glob("zstock.*"))


@pytest.mark.parametrize("release", ["750", "758"])
async def test_nothing_is_made_up_for_what_sap_does_not_serve(release):
    async with Simulator(sample=False, release=release) as sim:
        sim.add_package("$P")
        sim.add("TABL", "ZSTOCK", TABLE, "$P")
        sim.add("TABL/DS", "ZS", "define structure zs { a : abap.int4; }", "$P")
        sim.on("GET", "*/ddic/db/settings/*", times=9).status(403)
        config = adt_core.SystemConfig(url=sim.url, user=sim.user, password=sim.password)
        async with adt_core.connect(config) as sap:
            report = await sap.sync.pull("shop", "$P")
    assert "SAP did not give its technical settings" in said(report)
    assert ("no package.devc.xml is written" in said(report)) == (release == "750")
    assert {path.name for path in Path("shop").glob("[zp]*")} == {
        *("zstock.tabl.ddic", "zs.tabl.ddic", "zs.tabl.xml"),
        *["package.devc.xml"] * (release != "750"),
    }


async def test_a_new_table_gets_the_files_settings(sap, other):
    await sap.sync.pull("shop", "$P")
    edit(XML, "<BUFALLOW>", "<UEBERSETZ>N</UEBERSETZ><BUFALLOW>")
    report = await other.sync.sync("shop")
    assert report.objects[0].messages[0].startswith("Unlike its XML, SAP has <UEBERSETZ> empty.")
    await other.sync.pull("again", "$P")
    expected = packed(XML).replace("<UEBERSETZ>N</UEBERSETZ>", "")
    assert packed("again/zstock.tabl.xml") == expected


async def test_settings_that_sap_refuses_are_named_and_stay_in_the_file(sap, empty, other):
    await sap.sync.pull("shop", "$P")
    before = packed(XML)
    empty.on("PUT", "*/ddic/db/settings/*").status(403)
    told = said(await other.sync.sync("shop"))
    assert "did not take its technical settings" in told
    assert "SAP has <TABKAT> 0, <TABART> APPL0" in told
    await other.sync.pull("shop")
    assert (packed(XML), list(empty.locks)) == (before, [])


async def test_the_language_version_outlasts_sync_clone_rename_and_undo(sap, other):
    await sap.objects.create("CLAS", "ZCL_A", CLASS, package="$P", activate=True, check=False)
    await sap.sync.pull("shop", "$P")
    edit("shop/zcl_a.clas.xml", "<UNICODE>X", "<UNICODE>5")
    assert "SAP has <UNICODE> X" in said(await sap.sync.sync("shop"))
    assert "UNICODE" not in said(await other.sync.sync("shop"))
    await other.sync.activate("shop")
    await other.sync.pull("again", "$P")
    expected = "<UNICODE>5</UNICODE><DURATION_TYPE>24</DURATION_TYPE><RISK_LEVEL>33<"
    assert expected in packed("again/zcl_a.clas.xml")

    await other.sync.clone_package("$P", "$TMP", objects=["CLAS:ZCL_A"], dry_run=False)
    await other.objects.delete("CLAS", "ZCL_A")
    await other.changes.undo("CLAS", "ZCL_A", activate=True)
    await other.refactor.rename_object("CLAS", "ZCL_A", "ZCL_B", dry_run=False)
    for name in ("ZCL_A_VN", "ZCL_B"):
        assert (await other.objects.info("CLAS", name)).language_version == "cloudDevelopment"


@pytest.mark.parametrize(
    ("kind", "file", "expected"),
    [
        ("CLAS", "class.xml", {"FIXPT": "X", "UNICODE": "X"}),
        ("INTF", "interface.xml", {"UNICODE": "X"}),
        ("FUGR", "function-group.xml", {"UCCHECK": "X", "RLOAD": "E"}),
        ("TABL", "table.xml", {"MASTERLANG": "E"}),
        (
            "SRVB",
            "service-binding-v4.xml",
            {
                "MASTER_LANGUAGE": "EN",
                "ABAP_LANGU_VERSION": "",
                "CONTRACT": "C1",
                "PUBLISHED": "true",
            },
        ),
        ("ENHO/XHH", "enhancement-source-plugin.xml", {"ENHMODE": "D", "OVERWRITE": ""}),
    ],
)
def test_attributes_are_read_from_recorded_metadata(captures, kind, file, expected):
    found = attributes.served(ObjectRef(kind, "Z"), (captures / "objects" / file).read_bytes())
    assert {path.rpartition("/")[2]: value for path, value in found.items()} == expected


async def test_a_repositorys_folder_is_a_package_even_without_its_file(sap):
    await sap.sync.pull("shop", "$P")
    Path("shop/core").mkdir()
    Path("shop/core/zcl_a.clas.abap").write_text(CLASS)
    edit("shop/package.devc.xml", "</DEVC>", "<COMP_POSID>BC</COMP_POSID></DEVC>")
    assert "Not sent to SAP from package.devc.xml: COMP_POSID." in said(await sap.sync.sync("shop"))
    assert (await sap.objects.info("CLAS", "ZCL_A")).package == "$P_CORE"
    assert "COMP_POSID" not in said(await sap.sync.sync("shop"))


async def test_new_packages_go_with_an_undo_and_come_back_with_its_undo(sim, sap, empty, other):
    sim.add_package("$P_A", "$P", description="Empty")
    await sap.sync.pull("shop", "$P")
    batch = (await other.sync.sync("shop")).batch_id
    foreseen = await other.changes.undo(id=batch, dry_run=True)
    assert "It would also delete these packages, if they are empty: $P, $P_A." in foreseen.notes
    undone = await other.changes.undo(id=batch)
    assert "Deleted the packages $P, $P_A." in undone.notes
    again = await other.changes.undo(id=undone.batch_id)
    assert (again.ok, empty.exists("TABL", "ZSTOCK")) == (True, True)

    empty.add("CLAS", "ZCL_A", CLASS, "$P_A")
    notes = "\n".join((await other.changes.undo(id=again.batch_id)).notes)
    assert "The new package $P_A stays. Package $P_A is not empty" in notes
    assert (empty.exists("TABL", "ZSTOCK"), empty.exists("CLAS", "ZCL_A")) == (False, True)


async def test_a_deletion_and_its_undo_need_the_original_language(sim, sap, connect):
    sim.add("CLAS", "ZCL_A", CLASS, "$P")
    german = connect(language="DE")
    with pytest.raises(errors.Unsupported, match="would not get its original texts"):
        await german.objects.delete("CLAS", "ZCL_A")
    assert (await sap.objects.delete("CLAS", "ZCL_A")).ok
    with pytest.raises(errors.Unsupported, match="under the wrong one"):
        await german.changes.undo("CLAS", "ZCL_A")
    assert (await sap.changes.undo("CLAS", "ZCL_A")).ok


async def test_the_undo_of_a_named_set_deletes_its_new_packages(sap, other):
    await sap.sync.pull("shop", "$P")
    await other.in_change_set("import").sync.sync("shop")
    assert "Deleted the packages $P." in (await other.changes.undo(change_set="import")).notes


async def test_packages_come_back_only_after_their_review(sap, empty, other):
    await sap.sync.pull("shop", "$P")
    undone = await other.changes.undo(id=(await other.sync.sync("shop")).batch_id)
    asked = []

    async def reviewer(proposal):
        """Each question ends the call at first, as over MCP."""
        if (subject := proposal.items[0].subject) not in asked:
            asked.append(subject)
            raise LookupError
        return adt_core.Decision([item.number for item in proposal.items])

    async with adt_core.connect(attrs.evolve(other.config, review="always")) as careful:
        redo = partial(careful.reviewed_by(reviewer).changes.undo, id=undone.batch_id)
        with pytest.raises(LookupError):
            await redo()
        with pytest.raises(errors.NotFound):
            await other.packages.contents("$P")
        with pytest.raises(LookupError):
            await redo()
        again = await redo()
    assert (asked[0], empty.exists("TABL", "ZSTOCK")) == ("the packages $P", True)
    assert "Deleted the packages $P." in (await other.changes.undo(id=again.batch_id)).notes


@pytest.mark.parametrize("status", [None, 200, 403])
async def test_the_undo_of_a_deletion_restores_the_settings_or_says_so(sim, sap, connect, status):
    await sap.sync.pull("shop", "$P")
    gone = await connect(review="never").objects.delete("TABL", "ZSTOCK")
    if status:
        sim.on("PUT", "*/ddic/db/settings/*").status(status)
    [back] = (await sap.changes.undo(gone.journal_id, activate=True)).results
    await sap.sync.pull("again", "$P")
    assert (packed("again/zstock.tabl.xml") == packed(XML)) == (not status)
    assert ("technical settings" in " ".join(gone.notes + back.notes)) == bool(status)
    assert (back.is_active, sim.locks) == (True, [])
