"""The first release pulled `folders_v1/sources_only`. It wrote none of abapGit's XML."""

# ruff: noqa: ASYNC240 - The files are tiny.

import hashlib
import json
import shutil
from pathlib import Path

TABLE = "@EndUserText.label : 'Stock'\ndefine table zstock {\n  key id : abap.int4 not null;\n}"
MODULE = "FUNCTION z_f\n  IMPORTING\n    VALUE(iv_a) TYPE i.\n  WRITE iv_a.\nENDFUNCTION."


async def test_it_goes_on_working_and_gains_the_new_files(sim, connect, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "folders_v1/sources_only", tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")
    sap, state = connect(), Path(".push-state.json")
    [address] = json.loads(state.read_text())["systems"]
    ours = hashlib.sha256(f"{sim.url} 100".encode()).hexdigest()[:16]
    state.write_text(state.read_text().replace(address, ours))
    sim.add("PROG", "ZLIST", "REPORT zlist.\nWRITE 1.", "$OLD", description="A list")
    sim.add("TABL", "ZSTOCK", TABLE, "$OLD")
    sim.add("FUGR", "ZG", "INCLUDE lzgtop.", "$OLD", description="Group")
    sim.add("FUNC", "Z_F", MODULE, "$OLD", group="ZG", description="Module")
    sim.add_document("DOMA", "ZFLAG", "$OLD")

    assert (await sap.sync.status(".")).counts == {"ok": 4}
    Path("zlist.prog.abap").write_text("REPORT zlist.\nWRITE 2.\n")
    assert (await sap.sync.sync(".")).counts == {"written": 1, "unchanged": 3}
    Path("zlist.prog.abap").write_text("REPORT zlist.\nWRITE 3.\n")
    before = {path.name for path in Path().iterdir()}

    assert (await sap.sync.pull(".")).counts == {"pulled": 5}
    assert {path.name for path in Path().iterdir()} - before == {
        *(".abapgit.xml", "package.devc.xml", "zflag.doma.xml", "zstock.tabl.xml"),
        *("zlist.prog.xml", "zg.fugr.xml", "zg.fugr.saplzg.xml"),
    }
    assert Path("zstock.tabl.ddic").read_text() == TABLE + "\n"
    assert '*"     VALUE(IV_A) TYPE  I\n' in Path("zg.fugr.z_f.abap").read_text()
    assert (await sap.sync.sync(".")).counts == {"written": 1, "unchanged": 4}
    assert sim.source("PROG", "ZLIST") == "REPORT zlist.\nWRITE 3."
    assert sim.source("FUNC", "Z_F") == MODULE
