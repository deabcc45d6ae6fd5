"""What a sync or a pull must never lose, when others work at the same time."""

import pytest

from adt_core import errors
from adt_core._util import progress
from adt_core._write import parts
from adt_core.proposal import Decision

REPORT = "REPORT ztax.\nWRITE 1.\nWRITE 2.\nWRITE 3.\nWRITE 4.\nWRITE 5.\nWRITE 6."
CLASS = "CLASS zcl_a DEFINITION PUBLIC.\nENDCLASS.\nCLASS zcl_a IMPLEMENTATION.\nENDCLASS."
TESTS = "CLASS ltc_{} DEFINITION FOR TESTING.\nENDCLASS."


def changed(*digits):
    """The report with a zero after each of these digits."""
    return REPORT.translate({ord(str(digit)): f"{digit}0" for digit in digits})


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
async def file(tmp_path, sim, connect):
    """The report, as another caller pulled it into the folder `f`."""
    sim.add("PROG", "ZTAX", REPORT, "$P")
    await connect().sync.pull("f", "$P")
    return tmp_path / "f/ztax.prog.abap"


@pytest.fixture
def anna_saves(sim):
    return lambda text, **more: sim.as_user("ANNA").edit("PROG", "ZTAX", text, **more)


def at_step(start, act):
    return progress.on_progress(lambda step: step.startswith(start) and act())


async def result(run):
    return (await run).objects[0].result


async def test_progress_is_reported(sap, file):
    steps = []
    with progress.on_progress(steps.append):
        await sap.sync.pull("f")
        file.write_text(changed(1))
        await sap.sync.sync("f")
    assert {
        "Comparing 1 objects with SAP",
        "Writing the files of 1 objects",
        "Syncing 1 of 1: PROG ZTAX",
        "Checking the syntax of 1 objects",
    } <= set(steps)


async def test_a_file_edited_during_a_run_is_kept(sim, sap, file, anna_saves):
    file.write_text(changed(1))
    with at_step("Syncing", lambda: file.write_text(changed(1, 2))):
        await sap.sync.sync("f")
    assert await result(sap.sync.sync("f")) == "written"
    anna_saves(changed(1, 2, 6))
    with at_step("Writing the files", lambda: file.write_text(changed(3))):
        assert await result(sap.sync.pull("f")) == "failed"
    assert file.read_text() == changed(3)


async def test_a_declined_hunk_survives_a_merge_and_a_pull(sim, connect, file, anna_saves):
    async def reviewer(_):
        anna_saves(changed(6))
        return Decision({1})

    file.write_text(changed(1, 3))
    await connect(review="always").reviewed_by(reviewer).sync.sync("f")
    assert sim.source("PROG", "ZTAX") == changed(1, 6)
    await connect().sync.pull("f", merge=True)
    assert file.read_text() == changed(1, 3, 6) + "\n"


class Stopped(BaseException):
    pass


async def test_a_merged_write_that_was_cut_off_keeps_the_other_change(
    sim, sap, file, anna_saves, monkeypatch
):
    def stop(*_):
        raise Stopped

    file.write_text(changed(1))
    with monkeypatch.context() as patch, at_step("Checking PROG", lambda: anna_saves(changed(6))):
        patch.setattr(parts, "read_back", stop)
        with pytest.raises(Stopped):
            await sap.sync.sync("f")
    await sap.sync.sync("f")
    assert sim.source("PROG", "ZTAX") == changed(1, 6)
    assert await result(sap.sync.pull("f", merge=True)) == "merged"


async def test_a_change_before_the_read_back_is_not_taken_for_layout(
    sim, sap, file, anna_saves, monkeypatch
):
    async def read(link, window, part, *, last=False, real=parts.read):
        if last:
            anna_saves(changed(1, 6), activate=False)
        return await real(link, window, part, last=last)

    file.write_text(changed(1))
    with monkeypatch.context() as patch:
        patch.setattr(parts, "read", read)
        await sap.sync.sync("f")
    assert (await sap.sync.status("f")).objects[0].files[0].state == "sap_changed"


async def test_a_dry_run_does_not_count_as_reading_a_draft(sap, file, anna_saves):
    anna_saves(changed(6), activate=False)
    await sap.sync.pull("f")
    file.write_text(changed(1, 6))
    await sap.sync.sync("f", dry_run=True)
    with pytest.raises(errors.Conflict, match="draft by ANNA"):
        await sap.objects.update("PROG", "ZTAX", changed(3))


@pytest.mark.parametrize("with_hash", [False, True])
async def test_an_inline_update_keeps_what_only_the_file_has_seen(
    sim, sap, file, anna_saves, with_hash
):
    await sap.objects.read("PROG", "ZTAX")
    anna_saves(changed(6))
    first = await sap.objects.update("PROG", "ZTAX", changed(1))
    await sap.sync.pull("f")
    file.write_text(changed(1, 4, 6))
    await sap.sync.sync("f")
    known = first.parts[0].hash if with_hash else None
    await sap.objects.update("PROG", "ZTAX", changed(1, 2), expected_hash=known)
    assert sim.source("PROG", "ZTAX") == changed(1, 2, 4, 6)


async def test_a_synced_file_is_the_base_for_who_read_nothing(sim, sap, file, anna_saves):
    file.write_text(changed(1))
    await sap.sync.sync("f")
    anna_saves(changed(1, 6))
    await sap.objects.update("PROG", "ZTAX", changed(1, 3))
    assert sim.source("PROG", "ZTAX") == changed(1, 3, 6)


@pytest.mark.parametrize("has_manifest", [False, True])
async def test_an_include_that_both_sides_began_is_a_conflict(sim, sap, file, has_manifest):
    sim.add("CLAS", "ZCL_A", CLASS, "$P")
    only = {"objects": ["CLAS:ZCL_A"]}
    await sap.sync.pull("f")
    file.with_name("zcl_a.clas.testclasses.abap").write_text(TESTS.format("mine"))
    if has_manifest:
        file.with_name("manifest.json").write_text(
            '{"package": "$P", "objects": [{"type": "CLAS", "name": "ZCL_A", "action": "edit",'
            ' "files": {"testclasses": "zcl_a.clas.testclasses.abap"}}]}'
        )
        for _ in range(2):
            assert (await sap.sync.status("f")).objects[0].files[0].state == "missing"
        assert await result(sap.sync.pull("f")) == "kept"
    sim.as_user("ANNA").edit("CLAS", "ZCL_A", TESTS.format("anna"), include="testclasses")
    await sap.sync.status("f")
    assert await result(sap.sync.sync("f", **only)) == "refused"
    await sap.sync.accept_sap("f", **only)
    assert await result(sap.sync.sync("f", **only)) == "written"


async def test_a_draft_saved_during_the_review_is_not_activated(sim, connect, file, anna_saves):
    async def reviewer(_):
        anna_saves(changed(1, 6), activate=False)
        return Decision({1})

    file.write_text(changed(1))
    await connect().sync.sync("f")
    with pytest.raises(errors.Conflict, match="during the review"):
        await connect(review="always").reviewed_by(reviewer).sync.activate("f")
    assert sim.source("PROG", "ZTAX", "active") == REPORT


async def test_a_failed_activation_keeps_the_results_before_it(sim, sap, file, monkeypatch):
    monkeypatch.setattr("adt_core.services.sync._activate.MAX_OBJECTS", 1)
    file.write_text(changed(1))
    for name in ("zu", "zv"):
        file.with_name(f"{name}.prog.abap").write_text(f"REPORT {name}.")
    await sap.sync.sync("f")
    with at_step("Activating PROG ZU", lambda: sim.as_user("ANNA").lock("PROG", "ZU")):
        report = await sap.sync.activate("f")
    assert [each.result for each in report.objects] == ["activated", "failed", "not_tried"]
    assert [each.ok for each in report.objects] == [True, False, False]
    assert "ANNA" in report.notes[0]
    assert sim.source("PROG", "ZTAX", "active") == changed(1)
    with pytest.raises(errors.ObjectLocked):  # With nothing done, there is nothing to hide.
        await sap.sync.activate("f")


async def test_a_second_package_does_not_take_the_folder_over(sim, sap, file):
    with pytest.raises(errors.InvalidInput, match=r"holds package \$P"):
        await sap.sync.pull("f", "ZSHOP")
    assert (await sap.sync.status("f")).counts == {"ok": 1}
    sim.add("PROG", "ZTAX", REPORT, "ZSHOP")
    assert (await sap.sync.status("f", "ZSHOP")).ok
    assert (await sap.sync.status("f")).ok


async def test_status_names_objects_without_a_file(sim, sap, file):
    sim.add("PROG", "ZNEW", "REPORT znew.", "$P")
    assert list((await sap.sync.status("f")).skipped) == ["PROG:ZNEW"]


async def test_removing_stops_at_what_a_pull_wrote(sim, sap, file):
    kept = file.rename(file.with_name("kept.txt"))
    file.symlink_to(kept)
    notes = file.with_name(".push-base") / "notes.txt"
    notes.write_text("mine")
    sim.as_user("ANNA").delete("PROG", "ZTAX")
    assert await result(sap.sync.pull("f")) == "removed"
    assert (kept.exists(), notes.exists(), file.is_symlink()) == (True, True, False)


async def test_a_clone_with_a_declined_object_is_no_success(sim, connect, file):
    async def reviewer(_):
        return Decision({1})

    sim.add("CLAS", "ZCL_A", CLASS, "$P")
    sap = connect(review="always").reviewed_by(reviewer)
    report = await sap.sync.clone_package("$P", "$TMP", activate=True, dry_run=False)
    assert (report.ok, len(report.batch.results), report.batch.activation) == (False, 1, None)


async def test_a_clone_keeps_a_field_named_like_its_data_element(sim, sap, file):
    sim.add_document("DTEL", "ZSTATE", "$P")
    sim.add("TABL", "ZT", "define table zt { key zstate : zstate; }", "$P")
    assert (await sap.sync.clone_package("$P", "$TMP", dry_run=False)).ok
    assert sim.source("TABL", "ZT_VN") == "define table zt_vn { key zstate : zstate_vn; }"


async def test_a_new_include_whose_first_write_failed_is_completed(sim, sap, file):
    sim.add("CLAS", "ZCL_A", CLASS, "$P")
    await sap.sync.pull("f")
    file.with_name("zcl_a.clas.testclasses.abap").write_text(TESTS.format("mine"))
    await sap.sync.status("f")
    sim.on("PUT", "*").status(400)
    assert await result(sap.sync.sync("f")) == "failed"
    sim.as_user("ANNA").edit("CLAS", "ZCL_A", "*\"* SAP's template", include="testclasses")
    assert await result(sap.sync.sync("f")) == "written"
