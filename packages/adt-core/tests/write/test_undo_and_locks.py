"""History, undo, review and locks that last."""

import asyncio
import json

import pytest

from adt_core import Decision, NewObject, ObjectRef, errors

ORDER = ("CLAS", "ZCL_ORDER")
LATEST = {"type": "CLAS", "name": "ZCL_ORDER"}


@pytest.fixture
def journal(tmp_path):
    return lambda: sorted((tmp_path / "home" / "state" / "journal").rglob("*.json"))


def colleague(sim, old, new):
    sim.as_user("COLLEAGUE").edit(*ORDER, lambda text: text.replace(old, new))


async def test_an_undo_after_a_move_does_not_take_back_the_edit_before_it(sap, sim):
    change = await sap.objects.replace(*ORDER, [("five", "six")])
    await sap.admin.change_package(*ORDER, to="$ORDER_DDIC")
    with pytest.raises(errors.InvalidInput, match=f"(?s)was moved.*{change.journal_id}"):
        await sap.changes.undo(**LATEST)
    await sap.changes.undo(change.journal_id)
    assert "five" in sim.source(*ORDER)


async def test_undo_walks_back_and_keeps_later_work(connect, sim):
    sap, original = connect(), sim.source(*ORDER)
    await sap.objects.replace(*ORDER, [("five", "six")])
    await sap.objects.replace(*ORDER, [("six", "seven")])
    colleague(sim, "A sales order", "An order")
    for word in ("six", "five"):
        last = await connect().changes.undo(**LATEST, activate=True)
        expected = original.replace("five", word).replace("A sales order", "An order")
        assert sim.source(*ORDER, version="active") == expected
    with pytest.raises(errors.InvalidInput, match="nothing left to undo"):
        await sap.changes.undo(**LATEST)

    await sap.changes.undo(last.results[0].journal_id)
    assert "six percent" in sim.source(*ORDER)
    history = await sap.changes.history(*ORDER)
    assert [change.is_undone for change in history] == [False, True, False, True, False]


async def test_undo_never_overwrites_later_work(sap, sim):
    await sap.objects.replace(*ORDER, [("five", "six")])
    colleague(sim, "six", "seven")
    with pytest.raises(errors.Conflict, match="seven percent"):
        await sap.changes.undo(**LATEST)

    batch = await sap.objects.create_all(
        [NewObject(type="PROG", name=n, source=f"REPORT {n}.") for n in ("ZA", "ZB")]
    )
    sim.as_user("COLLEAGUE").edit("PROG", "ZA", "REPORT za.\nWRITE 1.")
    with pytest.raises(errors.Conflict, match="WRITE 1"):
        await sap.changes.undo(batch.batch_id)
    assert sim.exists("PROG", "ZB")


async def test_a_deleted_class_comes_back_with_all_its_parts(sap, sim):
    before = {part: sim.source(*ORDER, include=part) for part in ("main", "testclasses")}
    info = await sap.objects.info(*ORDER)
    await sap.objects.delete(*ORDER)
    assert (await sap.changes.undo(**LATEST, dry_run=True)).results[0].kind == "create"
    assert (await sap.changes.undo(**LATEST, activate=True)).ok
    assert {part: sim.source(*ORDER, version="active", include=part) for part in before} == before
    assert (await sap.objects.info(*ORDER)).description == info.description


async def test_the_journal_is_private_bounded_and_versioned(sap, journal, monkeypatch, is_private):
    monkeypatch.setattr("adt_core._gate.journal.MAX_ENTRIES", 3)
    ids = [(await sap.objects.edit(*ORDER, lambda text: text + "\n*")).journal_id for _ in range(5)]
    assert [file.stem for file in journal()] == ids[2:]
    assert is_private(journal()[0])

    oldest, middle, _ = journal()
    middle.write_text("{")
    oldest.write_bytes(b"\xef\xbb\xbf" + oldest.read_bytes().replace(b"\n", b"\r\n"))
    assert [change.entry.id for change in await sap.changes.history()] == [ids[4], ids[2]]
    oldest.write_text(json.dumps({"version": 3}))
    with pytest.raises(errors.StorageError, match="newer release"):
        await sap.changes.history()


def deciding(sim, decision, seen):
    async def reviewer(proposal):
        assert sim.locks == []
        seen.append(proposal)
        return decision

    return reviewer


async def test_only_accepted_hunks_are_written(connect, sim):
    seen, sap = [], connect(review="always")
    reviewed = sap.reviewed_by(deciding(sim, Decision({2}, {1: "Keep the wording"}), seen))
    text = (await sap.objects.read(*ORDER)).text
    colleague(sim, "quantity <= 0", "quantity < 1")
    result = await reviewed.objects.update(
        *ORDER, text.replace("A sales", "An").replace("five", "six")
    )
    assert ["six" in item.diff for item in seen[0].items] == [False, True]
    assert result.notes == (
        "Declined in review: 1. update CLAS ZCL_ORDER in $TMP. Note: Keep the wording",
    )
    kept = text.replace("five", "six").replace("quantity <= 0", "quantity < 1")
    assert sim.source(*ORDER) == kept

    accept = sap.reviewed_by(deciding(sim, Decision({1}), seen))
    await accept.objects.update(*ORDER, text.replace("five", "six") + "\n* more")
    assert sim.source(*ORDER) == kept + "\n* more"
    with pytest.raises(errors.Refused, match="no reviewer"):
        await sap.objects.replace(*ORDER, [("six", "seven")])


async def test_the_accepted_hunks_are_checked_again(connect, sim):
    sap = connect(review="always").reviewed_by(deciding(sim, Decision({1}), []))
    edits = [  # The two ends of a common block would be one item.
        ("    DATA(amount) = total( ).", "    INTERFACE lif.\n    DATA(amount) = total( )."),
        ("100.\n    ENDIF.", "100.\n    ENDIF.\n    ENDINTERFACE."),
    ]
    with pytest.raises(errors.CheckFailed):
        await sap.objects.replace(*ORDER, edits)
    assert sim.is_active(*ORDER)


async def test_by_default_only_deletions_are_reviewed(sap, sim, audit_lines):
    seen = []
    declining = sap.reviewed_by(deciding(sim, Decision(), seen))
    await declining.objects.create("PROG", "ZA", "REPORT za.")
    for attempt in (
        declining.objects.delete("PROG", "ZA"),
        declining.changes.undo(type="PROG", name="ZA"),
    ):
        with pytest.raises(errors.Declined):
            await attempt
    assert (sim.exists("PROG", "ZA"), len(seen)) == (True, 2)
    assert audit_lines()[-1]["declined"] == ["1. delete PROG ZA in $TMP."]


async def test_a_kept_lock_serves_changes_and_activation(sap, sim):
    await sap.objects.lock(*ORDER)
    await sap.objects.lock(*ORDER)
    sim.requests.clear()
    await sap.objects.replace(*ORDER, [("five", "six")])
    assert (await sap.objects.replace(*ORDER, [("six", "seven")], activate=True)).is_active
    assert not any("_action" in request.query for request in sim.requests)
    with pytest.raises(PermissionError):
        colleague(sim, "seven", "eight")
    assert [await sap.objects.unlock(*ORDER) for _ in range(2)] == [True, False]
    assert (sim.locks, sim.contexts) == ([], [])


async def test_kept_locks_do_not_starve_other_writes(connect, sim):
    sap = connect(max_concurrent=1)
    await sap.objects.lock(*ORDER)
    assert (await sap.objects.create("PROG", "ZA", "REPORT za.")).written


@pytest.mark.parametrize("ending", ["idle", "close", "delete"])
async def test_a_kept_lock_is_kept_alive_and_always_ends(connect, sim, monkeypatch, ending):
    monkeypatch.setattr("adt_core._write.locking.held_locks.KEEP_ALIVE", 0.01)
    sap, pinged = connect(lock_idle=0.3 if ending == "idle" else 60), asyncio.Event()
    await sap.objects.lock(*ORDER)
    sim.on("GET", "*/core/discovery").call(pinged.set)
    await pinged.wait()
    if ending != "idle":
        await (sap.close() if ending == "close" else sap.objects.delete(*ORDER))
    async with asyncio.timeout(10):
        while sim.contexts:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    assert sim.locks == []


async def test_a_kept_lock_that_sap_dropped_is_reported(sap, sim):
    await sap.objects.lock(*ORDER)
    sim.expire_sessions()
    with pytest.raises(errors.LockLost, match="no longer kept locked"):
        await sap.objects.replace(*ORDER, [("five", "six")])
    await sap.objects.replace(*ORDER, [("five", "six")])
    assert (await sap.objects.activate(ObjectRef(*ORDER))).ok


@pytest.mark.parametrize(
    ("source", "theirs"),
    [("REPORT za.\nWRITE 'a'.", "REPORT za.\nWRITE 'A'."), ("", "REPORT za.\n* plan")],
)
async def test_any_later_change_keeps_a_created_object(sap, sim, source, theirs):
    created = await sap.objects.create("PROG", "ZA", source)
    sim.as_user("COLLEAGUE").edit("PROG", "ZA", theirs, activate=False)
    with pytest.raises(errors.Conflict):
        await sap.changes.undo(created.journal_id)


async def test_a_create_whose_source_was_refused_can_be_undone(sap, sim):
    sim.on("PUT", "*").status(400)
    sim.on("DELETE", "*").status(403)
    with pytest.raises(errors.SapError):
        await sap.objects.create(
            "INTF", "ZIF_A", "INTERFACE zif_a PUBLIC.\n  METHODS m.\nENDINTERFACE."
        )
    assert (await sap.changes.undo(type="INTF", name="ZIF_A")).ok


async def test_undo_passes_over_what_was_taken_back_by_hand(sap, sim):
    original = sim.source(*ORDER)
    await sap.objects.replace(*ORDER, [("five", "six")])
    await sap.objects.replace(*ORDER, [("A sales", "An")])
    colleague(sim, "An order", "A sales order")
    assert [(await sap.changes.undo(**LATEST)).results[0].written for _ in range(2)] == [
        False,
        True,
    ]
    assert sim.source(*ORDER) == original


async def test_a_partly_declined_undo_can_be_finished(connect, sim):
    sap, original = connect(), sim.source(*ORDER)
    change = await sap.objects.replace(*ORDER, [("five", "six"), ("A sales", "An")])
    await (
        connect(review="always")
        .reviewed_by(deciding(sim, Decision({1}), []))
        .changes.undo(change.journal_id)
    )
    await sap.changes.undo(change.journal_id)
    assert sim.source(*ORDER) == original


async def test_messages_are_undone_by_number(sap):
    await sap.objects.create("MSAG", "ZM")
    first, _ = [
        await sap.objects.update(
            "MSAG", "ZM", fields={"messages": [{"number": n, "shortText": "x"}]}
        )
        for n in ("002", "003")
    ]
    [result] = (await sap.changes.undo(first.journal_id)).results
    assert ([m["number"] for m in json.loads(result.parts[0].after)["messages"]], result.notes) == (
        ["003"],
        (),
    )


async def test_an_unlock_that_fails_says_so(sap, sim):
    await sap.objects.lock(*ORDER)
    sim.on("*", "*", times=None).status(500)
    with pytest.raises(errors.OutcomeUnknown, match="SM12"):
        await sap.objects.unlock(*ORDER)


async def test_a_dead_kept_lock_stops_one_activation_only(sap, sim):
    await sap.objects.lock(*ORDER)
    sim.expire_sessions()
    with pytest.raises(errors.LockLost):
        await sap.objects.activate(ObjectRef(*ORDER))
    assert (await sap.objects.activate(ObjectRef(*ORDER))).ok


async def test_a_stranded_lock_is_named_also_if_nothing_was_left_to_write(sap, sim):
    def overtake():
        colleague(sim, "five", "six")
        sim.on("POST", "*", query={"_action": "UNLOCK"}).call(
            lambda: sim.on("*", "*", times=None).status(500)
        ).status(500)

    await sap.objects.read(*ORDER)
    sim.on("POST", "*", query={"_action": "LOCK"}).call(overtake)
    result = await sap.objects.replace(*ORDER, [("five", "six")])
    assert not result.written
    assert "may still be locked" in result.notes[-1]


async def test_a_deletion_says_if_the_journal_lacks_the_text_symbols(sap, sim):
    sim.on("GET", "*/source/symbols", times=None).status(500)
    assert "text symbols" in (await sap.objects.delete(*ORDER)).notes[0]


async def test_an_undo_fails_if_the_text_symbols_did_not_come_back(sap, sim):
    await sap.objects.set_text_symbols(*ORDER, "001=One")
    await sap.objects.delete(*ORDER)
    sim.on("PUT", "*/source/symbols").status(200)
    assert "(symbols) is unchanged" in (await sap.changes.undo(**LATEST)).results[0].problem


async def test_an_undo_activates_an_include_in_the_named_program(sap, sim):
    sim.add("PROG", "ZOUTER", "REPORT zouter.\nINCLUDE zorder_top.")
    options = {"activate": True, "main_program": "ZOUTER"}
    change = await sap.objects.edit("INCL", "ZORDER_TOP", lambda text: f"{text}\n*", **options)
    assert (await sap.changes.undo(change.journal_id, **options)).results[0].is_active


async def test_a_lock_that_the_logoff_frees_is_no_cause_for_a_warning(sap, sim, caplog):
    await sap.objects.lock("CLAS", "ZCL_ORDER")
    sim.on("POST", "*", query={"_action": "UNLOCK"}).delay(0.2)
    await sap.close()
    assert (sim.locks, caplog.messages) == ([], [])


async def test_undo_runs_the_local_checks_only_if_asked(sap, sim):
    wrong = "CLASS zother DEFINITION PUBLIC.\nENDCLASS.\nCLASS zother IMPLEMENTATION.\nENDCLASS."
    sim.add("CLAS", "ZNEW", wrong)
    await sap.objects.update("CLAS", "ZNEW", wrong.replace("zother", "znew"), overwrite=True)
    with pytest.raises(errors.CheckFailed, match="preflight=False"):
        await sap.changes.undo("CLAS", "ZNEW", preflight=True)
    assert "zother" not in sim.source("CLAS", "ZNEW")
    assert (await sap.changes.undo("CLAS", "ZNEW")).ok
    assert "zother" in sim.source("CLAS", "ZNEW")


async def test_the_draft_that_an_undo_restores_is_not_the_next_change_to_undo(sap, sim):
    report, text = ("PROG", "ZDRAFTED"), "REPORT zdrafted.\nWRITE 'a'.\n\nWRITE 'b'."
    sim.add(*report, text)
    sim.as_user("ANNA").edit(*report, lambda old: old.replace("'a'", "'hers'"), activate=False)
    await sap.objects.replace(*report, [("'b'", "'ours'")])
    await sap.objects.read(*report, version="auto")
    await sap.objects.delete(*report)
    await sap.changes.undo(type="PROG", name="ZDRAFTED", activate=True)
    assert not [each for each in await sap.changes.history() if "unfinished" in each.marks]
    await sap.changes.undo(type="PROG", name="ZDRAFTED")
    newest = await sap.objects.read(*report, version="auto")
    assert newest.text == text.replace("'a'", "'hers'")
