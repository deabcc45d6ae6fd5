"""Folders that abapGit can import, against the simulator."""

# ruff: noqa: ASYNC240 - The files are tiny.

import json
import shutil
from pathlib import Path

import pytest

import adt_core
from adt_core import Policy, errors
from adt_core.proposal import Decision
from adt_testkit import Simulator

TABLE = """@EndUserText.label : 'Stock'
@AbapCatalog.enhancement.category : #NOT_EXTENSIBLE
@AbapCatalog.tableCategory : #TRANSPARENT
@AbapCatalog.deliveryClass : #A
@AbapCatalog.dataMaintenance : #RESTRICTED
define table zstock {

  key id : zkind not null;
  note : abap.char(10);

}"""
MODULE = (
    "FUNCTION z_f\n  IMPORTING\n    VALUE(IV_A) TYPE I.\n  WRITE 1.\n\n  WRITE 2.\nENDFUNCTION."
)
NOT_SENT = "These elements of its XML are not sent to SAP:"
DOMAIN, REPORT = Path("shop/zkind.doma.xml"), Path("shop/zlist.prog.xml")


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
async def sim():
    async with Simulator(sample=False) as own:
        own.add_package("$P")
        yield own


@pytest.fixture
async def empty():
    async with Simulator(sample=False) as own:
        yield own


def client_of(sim, policy=None, **options):
    logon = {"url": sim.url, "user": sim.user, "password": sim.password}
    config = adt_core.SystemConfig(**logon, policy=policy or Policy.permissive(), **options)
    return adt_core.connect(config)


async def make(sap, kind, name, source="", package="$P", **more):
    more = {"description": name.title(), "activate": kind != "MSAG", "check": False} | more
    assert (await sap.objects.create(kind, name, source, package=package, **more)).ok


@pytest.fixture
async def shop(sap):
    values = [{"low": "A", "description": "Apple"}]
    await make(
        sap, "DOMA", "ZKIND", fields={"dataType": "CHAR", "length": 1, "fixedValues": values}
    )
    texts = {"symbols": "001=Hello", "selections": "P_A=Day\nP_B=@DDICReference"}
    await make(sap, "PROG", "ZLIST", "REPORT zlist.\nPARAMETERS p_a TYPE d.", text_elements=texts)
    assert (await sap.sync.pull("shop", "$P")).ok


def edit(path, old, new):
    text = Path(path).read_bytes().decode()
    assert old in text
    Path(path).write_bytes(text.replace(old, new).encode())


def files(folder):
    paths = (path for path in Path(folder).rglob("*.*") if ".push" not in str(path))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def results(report):
    return {each.ref.name: each.result for each in report.objects}


async def test_an_application_goes_through_an_empty_system(sim, sap, shop, empty):
    sim.add_package("$P_DATA", "$P", description="Data")
    await make(sap, "DTEL", "ZKIND", fields={"typeName": "ZKIND", "shortLabel": "Kind"})
    await make(sap, "TABL", "ZSTOCK", TABLE, "$P_DATA")
    rows = {"rowType": "ZSTOCK", "accessType": "sorted", "keyComponents": ["NOTE"]}
    await make(sap, "TTYP", "ZSTOCKS", fields=rows)
    await make(
        sap, "TABL", "ZALL", "@EndUserText.label : 'A'\ndefine structure zall { a : zstocks; }"
    )
    await make(sap, "ENQU", "EZSTOCK", fields={"primaryTable": "ZSTOCK"})
    await make(sap, "MSAG", "ZM", fields={"messages": [{"number": "1", "shortText": "A & B"}]})
    await make(sap, "FUGR", "ZG", text_elements={"symbols": "001=Group"})
    await make(sap, "FUNC", "Z_F", MODULE, group="ZG", fields={"processingType": "rfc"})
    await sap.sync.pull("shop")
    assert "<VALEXI>X" in Path("shop/data/zstock.tabl.xml").read_text()
    assert "<COMPTYPE>L" in Path("shop/zall.tabl.xml").read_text()
    assert "<REMOTE_CALL>R" in Path("shop/zg.fugr.xml").read_text()

    async with client_of(empty, review="never") as other:
        foreseen = await other.sync.sync("shop", dry_run=True)
        assert foreseen.notes == ("It would create the packages $P, $P_DATA.",)
        report = await other.sync.sync("shop")
        assert report.counts == {"created": 11}
        order = list(results(report))
        assert order.index("ZSTOCK") < order.index("ZSTOCKS") < order.index("ZALL")
        assert (await other.objects.info("TABL", "ZSTOCK")).package == "$P_DATA"
        assert (await other.sync.activate("shop")).counts == {"activated": 9, "unchanged": 2}
        await other.sync.pull("again", "$P")
        assert (await other.sync.pull("again")).counts == {"unchanged": 11}
        assert (await other.sync.status("shop")).ok
        undone = await other.changes.undo(id=report.batch_id)
        assert undone.ok
        assert "Deleted the packages $P, $P_DATA." in undone.notes
        with pytest.raises(errors.NotFound):
            await other.packages.contents("$P")
    assert not empty.exists("DOMA", "ZKIND")
    assert files("shop") == files("again")


@pytest.mark.parametrize("obstacle", ["write", "file", "review"])
async def test_an_import_is_made_whole_or_not_at_all(shop, empty, obstacle):
    async def reviewer(proposal):
        assert proposal.items[-1].subject == "packages"
        return Decision({2, len(proposal.items)})

    async with client_of(empty, review="always" if obstacle == "review" else "never") as other:
        if obstacle == "review":
            with pytest.raises(errors.Declined, match="whole or not at all"):
                await other.reviewed_by(reviewer).sync.sync("shop")
        elif obstacle == "write":
            empty.on("POST", "*/programs/programs").status(403)
            report = await other.sync.sync("shop")
            assert (results(report), report.batch_id) == (
                {"ZKIND": "rolled_back", "ZLIST": "failed"},
                None,
            )
        else:
            edit(REPORT, "<FIXPT>X", "<FIXPT>?")
            assert results(await other.sync.sync("shop")) == {
                "ZKIND": "not_tried",
                "ZLIST": "failed",
            }
            edit(REPORT, "<FIXPT>?", "<FIXPT>X")
        with pytest.raises(errors.NotFound):
            await other.packages.contents("$P")
    async with client_of(empty) as other:
        assert (await other.sync.sync("shop")).counts == {"created": 2}


@pytest.mark.parametrize(
    "policy",
    [
        Policy(allow_writes=True, allowed_packages=("$TMP",)),
        Policy(
            allow_writes=True, allowed_packages=("*",), deny_actions=("SAPManage.create_package",)
        ),
    ],
)
async def test_packages_are_created_only_where_that_is_allowed(shop, empty, policy):
    async with client_of(empty, policy) as other:
        with pytest.raises(errors.Refused):
            await other.sync.sync("shop")


async def test_fields_are_merged_and_the_rest_of_the_file_stays(sim, sap, shop):
    edit(DOMAIN, "<DDTEXT>Zkind", "<APPLCLASS>SDIC</APPLCLASS>\n    <DDTEXT>Mine")
    edit(DOMAIN, "\n", "\r\n")
    mine = DOMAIN.read_bytes()
    await sap.objects.update("DOMA", "ZKIND", fields={"lowercase": True}, activate=True)
    assert results(await sap.sync.sync("shop"))["ZKIND"] == "refused"
    assert results(await sap.sync.pull("shop"))["ZKIND"] == "conflict"
    assert DOMAIN.read_bytes() == mine
    assert results(await sap.sync.pull("shop", merge=True))["ZKIND"] == "merged"
    assert DOMAIN.read_bytes() == mine.replace(
        b"<VALEXI>", b"<LOWERCASE>X</LOWERCASE>\r\n    <VALEXI>"
    )
    assert results(await sap.sync.sync("shop"))["ZKIND"] == "written"
    assert (await sap.sync.activate("shop")).ok
    domain = await sap.documents.domain("ZKIND")
    assert (domain.description, domain.lowercase, domain.has_draft) == ("Mine", True, False)

    sim.as_user("ANNA").delete("DOMA", "ZKIND")
    assert results(await sap.sync.pull("shop"))["ZKIND"] == "conflict"
    assert DOMAIN.exists()


async def test_texts_are_written_activated_and_never_overwritten(sim, sap, shop):
    edit(REPORT, "Hello", "Hi")
    edit(REPORT, "<ENTRY>Zlist", "<ENTRY>Lists")
    [_, written] = (await sap.sync.sync("shop")).objects
    assert written.written_roles == ("properties", "symbols")
    assert (await sap.sync.activate("shop")).ok
    edit(REPORT, "Day", "Date")
    await sap.sync.sync("shop")
    [_, activated] = (await sap.sync.activate("shop")).objects
    assert (activated.result, activated.messages) == ("activated", ())
    assert (await sap.objects.info("PROG", "ZLIST")).description == "Lists"

    sim.as_user("ANNA").edit_text_elements("PROG", "ZLIST", "P_A     =Hers", "selections")
    edit("shop/zlist.prog.abap", "TYPE d", "TYPE t")
    assert (await sap.sync.sync("shop")).objects[1].written_roles == ("main",)
    edit(REPORT, "Date", "Mine")
    [_, refused] = (await sap.sync.sync("shop")).objects
    assert (refused.result, "+P_A=Hers" in refused.files[-1].diff) == ("refused", True)


async def test_a_colleagues_draft_of_the_fields_is_not_activated_unasked(sim, connect, shop):
    async def reviewer(_proposal):
        return Decision(set())

    sap = connect().reviewed_by(reviewer)
    sim.as_user("ANNA").edit_document("DOMA", "ZKIND", description="Hers", activate=False)
    await sap.sync.pull("shop")
    edit(DOMAIN, "Apple", "Apricot")
    assert (await sap.sync.sync("shop")).ok
    with pytest.raises(errors.Declined):
        await sap.sync.activate("shop")


async def test_a_table_is_sent_from_its_source_or_else_from_its_xml(sim, sap):
    sim.add("TABL", "ZSTOCK", TABLE, "$P")
    await sap.sync.pull("shop", "$P")
    source, xml = Path("shop/zstock.tabl.ddic"), Path("shop/zstock.tabl.xml")
    for old, new in [("(10)", "(11)"), ("(11)", "(12)")]:
        edit(source, old, new)
        assert (await sap.sync.sync("shop")).counts == {"written": 1}
    await sap.sync.pull("shop")
    edit(xml, "<LENG>000012", "<LENG>000020")
    [refused] = (await sap.sync.sync("shop")).objects
    assert "or remove that file" in refused.messages[0]
    source.unlink()
    assert (await sap.sync.sync("shop")).counts == {"written": 1}
    assert sim.source("TABL", "ZSTOCK") == TABLE.replace("(10)", "(20)")

    sim.as_user("ANNA").edit("TABL", "ZSTOCK", "@A.b : 1\n" + sim.source("TABL", "ZSTOCK"))
    edit(xml, "<LENG>000020", "<LENG>000030")
    assert "would drop @A.B" in (await sap.sync.sync("shop")).objects[0].messages[0]


async def test_a_new_parameter_merges_with_a_changed_body(sim, sap):
    await make(sap, "FUGR", "ZG")
    await make(sap, "FUNC", "Z_F", MODULE, group="ZG")
    await sap.sync.pull("shop", "$P")
    edit("shop/zg.fugr.z_f.abap", "WRITE 2", "WRITE 3")
    hers = MODULE.replace("TYPE I", "TYPE I\n    VALUE(IV_B) TYPE D")
    sim.as_user("ANNA").edit("FUNC", "Z_F", hers)
    assert results(await sap.sync.pull("shop", merge=True))["Z_F"] == "merged"
    assert "IV_B" in Path("shop/zg.fugr.xml").read_text()
    assert (await sap.sync.sync("shop")).ok
    assert sim.source("FUNC", "Z_F") == hers.replace("WRITE 2", "WRITE 3")

    Path("shop/zg.fugr.z_f.abap").unlink()
    await sap.sync.pull("shop")
    sim.as_user("ANNA").delete("FUNC", "Z_F")
    assert results(await sap.sync.pull("shop"))["Z_F"] == "removed"
    group = Path("shop/zg.fugr.xml").read_text()
    assert ("FUNCTIONS" in group, "LZGTOP" in group) == (False, True)


async def test_an_older_file_of_a_module_does_not_take_back_her_parameter(sim, sap):
    await make(sap, "FUGR", "ZG")
    await make(sap, "FUNC", "Z_F", MODULE, group="ZG")
    await sap.sync.pull("shop", "$P")
    old = (file := Path("shop/zg.fugr.z_f.abap")).read_text()
    sim.as_user("ANNA").edit("FUNC", "Z_F", MODULE.replace("TYPE I", "TYPE I\n VALUE(IV_B) TYPE D"))
    await sap.sync.pull("shop")
    edit(file, "WRITE 2", "WRITE 3")
    assert (await sap.sync.sync("shop")).ok
    file.write_text(old)
    assert not (await sap.sync.sync("shop")).ok
    with pytest.raises(errors.Conflict, match="IV_B"):
        await sap.objects.upload("FUNC", "Z_F", file)


async def test_what_is_not_sent_or_not_synced_is_listed(shop, empty):
    edit(REPORT, "</PROGDIR>", "</PROGDIR><DYNPROS><item>1</item></DYNPROS>")
    edit("shop/.abapgit.xml", "<item>/LICENSE", "<item>/ZKIND.*")
    Path("shop/zt.tran.xml").write_text("<a/>")
    async with client_of(empty) as other:
        report = await other.sync.sync("shop")
    assert report.objects[0].messages == (f"{NOT_SENT} DYNPROS.",)
    assert report.skipped == {
        "zkind.doma.xml": "ignored by .abapgit.xml",
        "zt.tran.xml": "XML of a type that is not synced",
    }


async def test_another_logon_language_leaves_the_xml_alone(sim, connect, shop):
    sim.as_user("ANNA").edit_document("DOMA", "ZKIND", description="Art")
    before = files("shop")
    report = await connect(language="DE").sync.pull("shop")
    assert files("shop") == before
    assert report.skipped["zkind.doma.xml"] == "XML in the language E, under a logon in DE"


async def test_no_package_gets_a_folder_that_windows_reserves(sim, sap, empty):
    sim.add_package("$P_AUX", "$P")
    await make(sap, "PROG", "ZLIST", "REPORT zlist.", "$P_AUX")
    assert (await sap.sync.pull("shop", "$P")).ok
    assert "p_aux/zlist.prog.abap" in files("shop")
    async with client_of(empty) as other:
        assert (await other.sync.sync("shop")).ok
        assert (await other.objects.info("PROG", "ZLIST")).package == "$P_AUX"


async def test_a_packages_description_follows_sap_unless_the_file_was_changed(sim, sap):
    sim.add_package("$OTHER", "$P", description="Old")
    await sap.sync.pull("shop", "$P")
    assert "<FOLDER_LOGIC>FULL" in Path("shop/.abapgit.xml").read_text()
    shutil.copytree("shop", "mine")
    edit("mine/other/package.devc.xml", "Old", "Mine")
    sim.add_package("$OTHER", "$P", description="New")
    for folder, text in {"shop": "New", "mine": "Mine"}.items():
        report = await sap.sync.pull(folder)
        assert f"<CTEXT>{text}<" in Path(folder, "other/package.devc.xml").read_text()
    assert "SAP's description is 'New'" in report.notes[0]


async def test_enhancements_services_and_documentation_make_the_round_trip(sap, empty):
    await make(sap, "PROG", "ZHOST", "REPORT zhost.\nFORM f.\nENDFORM.")
    place = {"enhancementOption": r"\PR:ZHOST\FO:F\SE:END\EI"}
    await make(sap, "ENHO", "ZPLUG", "  WRITE 1.", fields=place)
    await make(
        sap,
        "CLAS",
        "ZCL_I",
        "CLASS zcl_i DEFINITION PUBLIC.\nENDCLASS.\nCLASS zcl_i IMPLEMENTATION.\nENDCLASS.",
    )
    badi = {"name": "ZI", "badiDefinition": "ZB", "implementingClass": "ZCL_I", "default": True}
    await make(
        sap, "ENHO", "ZBADI", fields={"enhancementSpot": "ZS", "badiImplementations": [badi]}
    )
    await make(sap, "DDLS", "ZV", "define view entity ZV as select from t000 { key mandt }")
    await make(sap, "SKTD", "ZV", "# Über\n\nText", fields={"refObjectType": "DDLS"})
    await make(sap, "SRVD", "ZS", "define service ZS { expose ZV; }")
    await make(sap, "SRVB", "ZS_O4", fields={"serviceDefinition": "ZS", "odataVersion": "V4"})
    await sap.sync.pull("shop", "$P")
    [plug_in] = Path("shop").glob("zplug.enho.????????.abap")
    head = '"Name: \\PR:ZHOST\\FO:F\\SE:END\\EI\nENHANCEMENT 0 ZPLUG.\n'
    assert plug_in.read_text() == f"{head}  WRITE 1.\nENDENHANCEMENT.\n"
    edit(plug_in, "WRITE 1", "WRITE 2")
    assert (await sap.sync.sync("shop")).counts == {"written": 1, "unchanged": 7}
    assert "Name" not in (await sap.objects.read("ENHO", "ZPLUG", version="inactive")).text

    async def reviewer(proposal):
        assert {item.subject.split()[0] for item in proposal.items} == {"ENHO"}
        return Decision({item.number for item in proposal.items})

    async with client_of(empty) as other:
        report = await other.reviewed_by(reviewer).sync.sync("shop")
        assert (report.counts, list(report.skipped)) == ({"created": 7}, ["SKTD:ZV"])
        assert (await other.sync.activate("shop")).ok
        assert (await other.sync.sync("shop")).counts == {"created": 1, "unchanged": 7}
        await other.sync.pull("again", "$P")
    assert files("shop") == files("again")


async def test_a_number_range_is_xml_and_a_log_object_json(sap, empty):
    header = {"description": "Orders", "originalLanguage": "en"}
    interval = {"numberLengthDomain": "ZKIND", "percentWarning": 5.0, "untilYear": True}
    numbers = {"interval": interval, "configuration": {"buffering": "none", "bufferedNumbers": 0}}
    for kind, name, own in [("NROB", "ZN", numbers), ("APLO", "/ACME/LOG", {"subobjects": []})]:
        source = json.dumps({"formatVersion": "1", "header": header, **own})
        await sap.objects.create(kind, name, source, package="$P")
    assert not any(each.messages for each in (await sap.sync.pull("shop", "$P")).objects)
    assert Path("shop/(acme)log.aplo.json").exists()
    Path("shop/zn.nrob.json").unlink()
    edit("shop/zn.nrob.xml", "<PERCENTAGE>5.0", "<PERCENTAGE>7.5")
    async with client_of(empty) as other:
        for client, counts in [(sap, {"written": 1, "unchanged": 1}), (other, {"created": 2})]:
            assert (await client.sync.sync("shop")).counts == counts
            stored = json.loads((await client.objects.read("NROB", "ZN", version="inactive")).text)
            assert (stored["header"], stored["interval"]) == (
                header,
                interval | {"percentWarning": 7.5},
            )


async def test_denied_actions_close_the_folder_too(sim, connect, shop):
    def denying(*actions):
        return connect(Policy(allow_writes=True, allowed_packages=("*",), deny_actions=actions))

    await denying("SAPRead.DOMA", "SAPRead.TEXT_ELEMENTS").sync.pull("other", "$P")
    assert not Path("other/zkind.doma.xml").exists()
    assert "Hello" not in Path("other/zlist.prog.xml").read_text()
    edit(REPORT, "Hello", "Hi")
    assert (
        results(await denying("SAPWrite.edit_text_symbols").sync.sync("shop"))["ZLIST"] == "refused"
    )
    assert "Hello" in sim.text_elements("PROG", "ZLIST")


async def test_what_an_old_release_does_not_serve_is_listed(shop):
    async with Simulator(sample=False, release="750") as old, client_of(old) as other:
        old.add_document("DOMA", "ZOLD", "$P")
        report = await other.sync.sync("shop", objects=["PROG:ZLIST"])
        assert "does not serve its text elements" in report.objects[0].messages[0]
        report = await other.sync.pull("shop")
    assert report.skipped == {"DOMA:ZOLD": "on SAP, which does not serve it through ADT"}


def said(report):
    return "\n".join([*report.notes, *(x for each in report.objects for x in each.messages)])


async def test_xml_that_outlives_its_table_does_not_bring_it_back(sim, sap):
    sim.add("TABL", "ZSTOCK", TABLE, "$P")
    await sap.sync.pull("shop", "$P")
    edit("shop/zstock.tabl.xml", "</DD02V>", "</DD02V><DD12V><INDEXNAME>Z1</INDEXNAME></DD12V>")
    sim.as_user("ANNA").delete("TABL", "ZSTOCK")
    assert "zstock.tabl.xml is kept" in said(await sap.sync.pull("shop"))
    assert "It was deleted on SAP" in said(await sap.sync.sync("shop"))
    await sap.sync.pull("shop")
    assert "Z1" in Path("shop/zstock.tabl.xml").read_text()
    assert not sim.exists("TABL", "ZSTOCK")


async def test_an_edit_that_cannot_be_sent_is_named(sim, sap, shop):
    edit(REPORT, "</PROGDIR>", "</PROGDIR><CUA><ADM>1</ADM></CUA>")
    sim.as_user("ANNA").edit_document("DOMA", "ZKIND", length=2, activate=False)
    assert "unactivated changes by ANNA" in said(await sap.sync.pull("shop"))
    for dry_run in (True, False):
        report = await sap.sync.sync("shop", dry_run=dry_run)
        assert report.notes == ("Edited, but in nothing that a sync has to send: zlist.prog.xml.",)
        assert report.objects[1].messages == (f"{NOT_SENT} CUA.",)
    assert not (await sap.sync.sync("shop")).notes


async def test_a_pull_writes_into_no_hidden_folder(sap, shop):
    edit("shop/.abapgit.xml", "FOLDER>/<", "FOLDER>/.git/<")
    with pytest.raises(errors.InvalidInput, match="hidden"):
        await sap.sync.pull("shop")
    assert not Path("shop/.git").exists()


async def test_a_faulty_package_file_does_not_cost_the_report_of_a_pull(sap, shop):
    Path("shop/package.devc.xml").write_text("mine")
    DOMAIN.unlink()
    report = await sap.sync.pull("shop")
    assert results(report)["ZKIND"] == "pulled"
    assert "package.devc.xml: It is not XML" in said(report)
    assert Path("shop/package.devc.xml").read_text() == "mine"
