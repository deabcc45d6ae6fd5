"""Work grows with the input, not with its square. It is counted, not timed."""

import json
import threading

import pytest

from adt_core import errors
from adt_core._repository import sources
from adt_core.abap import outline
from adt_core.services.sync import _folder, _state


@pytest.fixture
def methods(sim):
    names = [f"m{number}" for number in range(60)]
    bodies = (f"  METHOD {name}.\n    WRITE 'hit'.\n\n\n\n\n  ENDMETHOD." for name in names)
    sim.add("CLAS", "ZCL_BIG", "\n".join(["CLASS zcl_big IMPLEMENTATION.", *bodies, "ENDCLASS."]))
    return names


async def test_many_methods_take_one_parse_off_the_loop(sap, methods, monkeypatch):
    threads, split = [], outline.split
    monkeypatch.setattr(
        outline, "split", lambda text: threads.append(threading.current_thread()) or split(text)
    )
    found = await sap.objects.read_methods("ZCL_BIG", methods)
    assert [each.name for each in found] == methods
    assert len(threads) == 1
    assert threads[0] is not threading.current_thread()


@pytest.mark.usefixtures("methods")
async def test_many_hits_take_one_pass_over_the_text(sap, monkeypatch):
    passes, init = [], sources.Source.__init__

    class Counting(str):
        __slots__ = ()

        def split(self, *arguments):
            passes.append("split")
            return str.split(self, *arguments)

        def count(self, *arguments):
            passes.append("count")
            return str.count(self, *arguments)

    monkeypatch.setattr(
        sources.Source, "__init__", lambda s, text, **rest: init(s, text=Counting(text), **rest)
    )
    found = await sap.objects.grep("CLAS", "ZCL_BIG", "hit", include="main")
    assert sum("hit" in each.text for each in found.excerpts) == 60
    assert passes == ["split"]


async def test_an_edit_does_not_parse_every_earlier_version(sap, methods, monkeypatch):
    await sap.objects.read("CLAS", "ZCL_BIG")
    parses, split, counts = [], outline.split, []
    monkeypatch.setattr(outline, "split", lambda text: parses.append(text) or split(text))
    for number in range(8):
        parses.clear()
        await sap.objects.replace_method("ZCL_BIG", methods[0], f"WRITE {number}.", check=False)
        counts.append(len(parses))
    assert counts[-1] == counts[2]


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)
    (tmp_path / "work").mkdir()
    for number in range(6):
        (tmp_path / "work" / f"z{number}.prog.abap").write_text(f"REPORT z{number}.")
    return tmp_path / "work"


async def test_a_sync_writes_its_whole_state_twice(work, sap, monkeypatch):
    names, write = [], _folder.SyncFolder.write
    monkeypatch.setattr(
        _folder.SyncFolder,
        "write",
        lambda self, name, text: names.append(name) or write(self, name, text),
    )
    assert (await sap.sync.sync(work, "$TMP")).ok
    assert names.count(_state.STATE_FILE) == 2
    assert not (work / _state.LOG_FILE).exists()


async def test_the_log_of_a_killed_sync_counts_only_on_its_own_state(work, sap, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(_state.SyncState, "finish", lambda _self: None)
        await sap.sync.sync(work, "$TMP")
    with (work / _state.LOG_FILE).open("a") as log:
        log.write('{"version": 1, "af')
    (work / "z5.prog.abap").write_text("REPORT z5 LINE-SIZE 80.")

    async def last_state():
        return (await sap.sync.status(work, "$TMP", dry_run=True)).objects[-1].files[0].state

    assert await last_state() == "local_changed"
    (work / _state.STATE_FILE).write_text(json.dumps({"version": 1, "systems": {}}))
    assert await last_state() == "differs"
    (work / _state.LOG_FILE).write_text("damaged\n")
    with pytest.raises(errors.StorageError):
        await last_state()
