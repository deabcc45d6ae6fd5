"""ADT creates only executable programs, so no other type may silently become one."""

import pytest

from adt_core import errors

XML = """<abapGit><asx:abap xmlns:asx="http://www.sap.com/abapxml" version="1.0"><asx:values>
<PROGDIR><NAME>ZPOOL</NAME><SUBC>{}</SUBC><FIXPT>X</FIXPT></PROGDIR>
</asx:values></asx:abap></abapGit>"""


@pytest.fixture(params=[("M", "module pool"), ("S", "subroutine pool")], ids=["M", "S"])
def label(request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "shop").mkdir()
    (folder / "zpool.prog.abap").write_text("PROGRAM zpool.\n")
    (folder / "zpool.prog.xml").write_text(XML.format(request.param[0]))
    return request.param[1]


async def test_a_sync_does_not_create_one_but_writes_to_one_that_exists(label, sap, sim, tmp_path):
    sim.add_package("$P")
    [outcome] = (await sap.sync.sync("shop", package="$P")).objects
    assert f"would be a {label}" in outcome.messages[0]
    assert (outcome.ok, sim.exists("PROG", "ZPOOL")) == (False, False)

    sim.load_abapgit("shop", "$P")
    assert (await sap.sync.status("shop", package="$P")).objects[0].messages == ()
    (tmp_path / "shop/zpool.prog.abap").write_text("PROGRAM zpool.\nDATA a TYPE i.\n")
    assert (await sap.sync.sync("shop")).ok
    assert sim.source("PROG", "ZPOOL").endswith("DATA a TYPE i.")


async def test_it_is_not_copied(label, sap, sim):
    sim.load_abapgit("shop", "$P")
    report = await sap.sync.clone_package("$P", "$TMP", dry_run=False)
    assert f"ZPOOL_VN would be a {label}" in report.problems[0]
    with pytest.raises(errors.Unsupported, match=f"ZNEW would be a {label}"):
        await sap.refactor.rename_object("PROG", "ZPOOL", "ZNEW", dry_run=False)
    assert [sim.exists("PROG", x) for x in ("ZPOOL", "ZPOOL_VN", "ZNEW")] == [True, False, False]


async def test_its_deletion_and_the_undo_say_what_becomes_of_it(label, sap, sim):
    sim.load_abapgit("shop", "$P")
    foreseen = await sap.objects.delete("PROG", "ZPOOL", dry_run=True)
    assert f"It is a {label}, and an undo can make only" in " ".join(foreseen.notes)
    gone = await sap.objects.delete("PROG", "ZPOOL")
    [back] = (await sap.changes.undo(gone.journal_id)).results
    assert f"It was a {label}, and is NOW EXECUTABLE" in " ".join(back.notes)
