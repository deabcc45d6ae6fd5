"""Change sets: all or nothing, under faults, and across clients."""

import asyncio
import json

import pytest
from attrs import evolve

from adt_core import Decision, NewObject, ObjectRef, Policy, errors
from adt_core.services.changes import Edit, ObjectEdit, ObjectRemoval

NAMES = ("ZA", "ZB", "ZC")
A, B, C, NEW, OLD = (ObjectRef("PROG", name) for name in (*NAMES, "ZNEW", "ZOLD"))
ORDER = ObjectRef("CLAS", "ZCL_ORDER")
CLASS = """CLASS zcl_two DEFINITION PUBLIC.
  PUBLIC SECTION.
    METHODS one.
    METHODS two.
ENDCLASS.
CLASS zcl_two IMPLEMENTATION.
  METHOD one.
    WRITE 1.
  ENDMETHOD.
  METHOD two.
    WRITE 2.
  ENDMETHOD.
ENDCLASS."""


def program(name, word="old"):
    return f"REPORT {name.lower()}.\n\nWRITE '{word}'.\n\nWRITE 'end'."


def swap(ref, old="old", new="new"):
    return ObjectEdit(ref, [Edit(lambda text: text.replace(old, new))])


ITEMS = [
    ObjectRemoval(OLD),
    swap(A),
    NewObject(type="PROG", name="ZNEW", source=program("ZNEW")),
    swap(B),
    swap(C),
]
BEFORE = {name: (program(name), program(name), True) for name in (*NAMES, "ZOLD")}
AFTER = {name: (program(name, "new"),) * 2 + (True,) for name in NAMES} | {
    "ZNEW": (program("ZNEW"), program("ZNEW"), True)
}


@pytest.fixture(autouse=True)
def _programs(sim):
    for name in (*NAMES, "ZOLD"):
        sim.add("PROG", name, program(name))
    yield
    assert [lock for lock in sim.locks if lock.user == sim.user] == []


def state(sim):
    def one(name):
        is_active = sim.is_active("PROG", name)
        has_active = is_active or name != "ZNEW"
        return (
            sim.source("PROG", name),
            has_active and sim.source("PROG", name, "active"),
            is_active,
        )

    return {name: one(name) for name in (*NAMES, "ZNEW", "ZOLD") if sim.exists("PROG", name)}


def writes(sim):
    return [each.path for each in sim.requests if each.method in {"PUT", "DELETE"}]


async def test_a_set_is_activated_together_deletes_last_and_is_undone_in_one_call(sim, sap):
    result = await sap.changes.apply(ITEMS, activate=True)
    assert result.ok
    assert state(sim) == AFTER
    steps = [
        x.method for x in sim.requests if x.method == "DELETE" or x.path.endswith("/activation")
    ]
    assert steps == ["POST", "DELETE"]
    assert await sap.changes.objects(result.batch_id) == [A, NEW, B, C]
    assert await sap.changes.unfinished() == []
    assert (await sap.changes.undo(result.batch_id, activate=True)).ok
    assert state(sim) == BEFORE


async def test_all_faults_are_told_before_anything_is_written(sim, sap):
    items = [swap(A), swap(ObjectRef("PROG", "ZNONE")), NewObject(type="PROG", name="ZB")]
    with pytest.raises(errors.NotFound, match=r"(?s)Item 2, PROG ZNONE.*ZB exists.*Item 3"):
        await sap.changes.apply(items)
    with pytest.raises(errors.InvalidInput, match="is in item 1 too"):
        await sap.changes.apply([swap(A), ObjectRemoval(A)])
    with pytest.raises(errors.InvalidInput, match="No edit or field"):
        await sap.changes.apply([ObjectEdit(A)])
    assert (await sap.changes.apply(ITEMS, dry_run=True)).results[0].parts[0].line_counts == (1, 1)
    assert writes(sim) == []


@pytest.mark.parametrize("name", ["ZC", "ZOLD"])
async def test_a_lock_on_any_object_stops_it_before_the_first_write(sim, sap, name):
    sim.as_user("COLLEAGUE").lock("PROG", name)
    with pytest.raises(errors.ObjectLocked, match="COLLEAGUE"):
        await sap.changes.apply(ITEMS)
    assert writes(sim) == []


EDITS = [swap(A), swap(B), swap(C)]


def lock_requests(sim):
    return sum(dict(each.query).get("_action") == "LOCK" for each in sim.requests)


async def test_a_few_edits_and_their_undo_take_each_lock_once_and_before_any_write(sim, sap):
    held = []
    sim.on("PUT", "*/za/source/main").call(lambda: held.append(len(sim.locks)))
    result = await sap.changes.apply(EDITS, activate=True)
    assert (result.ok, held, lock_requests(sim)) == (True, [3], 3)
    sim.on("PUT", "*/zc/source/main").call(lambda: held.append(len(sim.locks)))
    assert (await sap.changes.undo(result.batch_id, activate=True)).ok
    assert (held, lock_requests(sim), state(sim)) == ([3, 3], 6, BEFORE)


async def test_refused_locks_are_told_together_and_the_others_released(sim, sap):
    for name in ("ZA", "ZC"):
        sim.as_user("COLLEAGUE").lock("PROG", name)
    with pytest.raises(errors.ObjectLocked, match=r"(?s)PROG ZA.*ZC"):
        await sap.changes.apply(EDITS)
    assert (writes(sim), {lock.user for lock in sim.locks}) == ([], {"COLLEAGUE"})
    assert (await sap.changes.apply([swap(B)])).ok


async def test_a_cancellation_while_locking_leaves_no_lock(sim, sap):
    task = asyncio.create_task(sap.changes.apply(EDITS))
    sim.on("POST", "*/zb", query={"_action": "LOCK"}).call(task.cancel).delay(0.05)
    with pytest.raises(asyncio.CancelledError):
        await task
    assert (list(sim.locks), writes(sim)) == ([], [])
    assert (await sap.changes.apply(EDITS)).ok


@pytest.mark.parametrize("most", [1, 2, 3])
async def test_sets_share_few_sessions_without_blocking_each_other(sim, connect, most):
    sap, held = connect(max_concurrent=most), []
    sim.on("PUT", "*", times=None).call(lambda: held.append(len(sim.locks)))
    sets = [swap(A), swap(B)], [swap(C), swap(OLD)], [swap(x, "end", "last") for x in (C, B, A)]
    results = await asyncio.gather(*(sap.changes.apply(each, activate=True) for each in sets))
    assert all(each.ok for each in results)
    assert max(held) <= most


async def test_one_review_and_declining_one_item_declines_all(sim, connect):
    asked = []

    async def all_but_one(proposal):
        asked.append(proposal)
        return Decision([1, 2, 3, 5])

    with pytest.raises(errors.Declined, match="whole or not at all"):
        await connect().reviewed_by(all_but_one).changes.apply(ITEMS)
    assert [[item.kind for item in each.items] for each in asked] == [
        ["update", "create", "update", "update", "delete"]
    ]
    assert writes(sim) == []


@pytest.mark.parametrize("step", [("PUT", "*/zc/source/main"), ("DELETE", "*/zold")])
async def test_a_failed_write_or_deletion_rolls_all_back(sim, sap, step):
    sim.on(*step).status(403, "Not today")
    result = await sap.changes.apply(ITEMS, activate=True)
    assert not result.ok
    assert "Nothing of the change set stands" in result.problem
    assert {A, NEW, B} <= set(result.rolled_back)
    assert state(sim) == BEFORE
    assert (result.results, result.is_unfinished, await sap.changes.unfinished()) == ((), False, [])
    assert (await sap.changes.apply(ITEMS, activate=True)).ok


async def test_updates_overlap_but_are_written_one_at_a_time_and_in_order(sim, sap):
    seen = []
    sim.on("PUT", "*/za/source/main").delay(0.05)
    sim.on("PUT", "*/zb/source/main").call(
        lambda: seen.append((state(sim)["ZA"][0], len(sim.locks)))
    )
    assert (await sap.changes.apply([swap(A), swap(B), swap(C)])).ok
    assert [path.split("/")[-3].upper() for path in writes(sim)] == list(NAMES)
    [(first, locks)] = seen
    assert (first, locks > 1) == (program("ZA", "new"), True)


async def test_a_failure_calls_off_the_updates_in_flight_behind_it(sim, sap):
    sim.on("PUT", "*/zb/source/main").delay(0.05).status(403, "Not today")
    result = await sap.changes.apply([swap(A), swap(B), swap(C), swap(OLD)], activate=True)
    assert (result.rolled_back, result.remaining) == ((A,), (C, OLD))
    assert [path.split("/")[-3] for path in writes(sim)] == ["za", "zb", "za"]
    assert state(sim) == BEFORE


async def test_a_failure_that_shows_late_rolls_back_what_was_written_behind_it(sim, sap):
    sim.on("PUT", "*/za/source/main").status(200, "").call(
        lambda: sim.on("POST", "*/za", query={"_action": "UNLOCK"}).delay(0.3)
    )
    result = await sap.changes.apply([swap(A), swap(B), swap(C)], activate=True)
    assert "PROG ZA is unchanged" in result.problem
    assert "Nothing of the change set stands" in result.problem
    assert B in result.rolled_back
    assert state(sim) == BEFORE


async def test_a_cancellation_with_several_updates_in_flight_leaves_no_lock(sim, sap):
    task = asyncio.create_task(sap.changes.apply([swap(A), swap(B), swap(C)]))
    sim.on("PUT", "*/za/source/main").delay(0.05)
    sim.on("PUT", "*/zb/source/main").call(task.cancel)
    with pytest.raises(asyncio.CancelledError):
        await task
    assert (list(sim.locks), state(sim)) == ([], BEFORE)


async def test_two_sets_in_opposite_order_do_not_block_each_other(sim, sap):
    forth = [swap(ref) for ref in (A, B, C)]
    back = [swap(ref, "end", "last") for ref in (C, B, A)]
    results = await asyncio.gather(sap.changes.apply(forth), sap.changes.apply(back))
    assert all(each.ok for each in results)
    assert state(sim)["ZB"][0] == program("ZB", "new").replace("end", "last")


async def test_a_rollback_brings_a_deleted_object_back_active(sim, sap):
    sim.on("DELETE", "*/zb").status(403, "Not today")
    result = await sap.changes.apply([ObjectRemoval(A), ObjectRemoval(B)])
    assert (result.rolled_back, state(sim)) == ((A,), BEFORE)
    assert "ZA had been deleted. An undo does not bring back" in result.notes[0]


async def test_a_rollback_does_not_activate_a_draft_that_was_there_before(sim, sap):
    await sap.objects.replace(A, [("old", "older")])
    sim.on("PUT", "*/zb/source/main").status(403, "Not today")
    result = await sap.changes.apply([swap(A), swap(B)], activate=True)
    assert state(sim)["ZA"] == (program("ZA", "older"), program("ZA"), False)
    assert not result.is_unfinished


async def test_new_objects_stay_while_an_activated_user_cannot_be_rolled_back(sim, sap):
    sim.on("DELETE", "*").call(lambda: sim.as_user("COLLEAGUE").lock("PROG", "ZC")).status(403, "")
    result = await sap.changes.apply([*ITEMS, swap(C, "end", "ZNEW")], activate=True)
    assert "PROG ZNEW is created.\nPROG ZC holds the change.\nRolled back: PROG ZA, PROG ZB." in (
        result.problem
    )


async def test_a_rollback_that_fails_says_what_stands_and_can_be_finished(sim, sap):
    colleague = sim.as_user("COLLEAGUE")
    sim.on("PUT", "*/zc/source/main").call(lambda: colleague.lock("PROG", "ZB")).status(403, "No")
    result = await sap.changes.apply(ITEMS, activate=True)
    assert "HALF APPLIED.\nPROG ZB holds the change.\nRolled back: PROG ZA, PROG ZNEW." in (
        result.problem
    )
    assert result.is_unfinished
    assert state(sim) == BEFORE | {"ZB": (program("ZB", "new"), program("ZB"), False)}
    colleague.unlock("PROG", "ZB")
    with pytest.raises(errors.NotFound, match="earlier change set is unfinished"):
        await sap.changes.apply([swap(B), swap(ObjectRef("PROG", "ZNONE"))])
    assert (await sap.changes.finish(result.batch_id)).ok
    assert state(sim) == AFTER


async def test_a_cancelled_set_is_rolled_back_and_says_so(sim, sap):
    task = asyncio.ensure_future(sap.changes.apply(ITEMS, activate=True))
    sim.on("PUT", "*/zb/source/main").call(task.cancel)
    with pytest.raises(asyncio.CancelledError) as stop:
        await task
    assert "Nothing of the change set stands" in stop.value.__notes__[0]
    assert state(sim) == BEFORE


async def test_a_write_that_arrives_after_the_rollback_makes_the_set_unfinished(sim, sap):
    sim.on("POST", "*/programs/programs").status(504, "")
    result = await sap.changes.apply(ITEMS)
    assert "ZNEW does not show on SAP, but may still arrive" in result.problem
    assert (state(sim), await sap.changes.unfinished()) == (BEFORE, [])
    sim.add("PROG", "ZNEW", "REPORT znew.", active=False)
    assert [plan.id for plan in await sap.changes.unfinished()] == [result.batch_id]
    assert (await sap.changes.undo(result.batch_id)).ok
    assert (state(sim), await sap.changes.unfinished()) == (BEFORE, [])


async def crash(sim, sap, monkeypatch, *step):
    """Stop the set at a request, without any of the clean-up that a cancellation gets."""

    async def nothing(*_, **__):
        pass

    with monkeypatch.context() as patch:
        patch.setattr("adt_core._write.sets.run._Run._after_stop", nothing)
        task = asyncio.ensure_future(sap.in_change_set("Job").changes.apply(ITEMS, activate=True))
        sim.on(*step).call(task.cancel)
        await asyncio.wait([task])


STEPS = [("PUT", "*/za/*"), ("POST", "*/programs/programs"), ("PUT", "*/zb/*"), ("DELETE", "*")]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("way", ["finish", "undo"])
async def test_after_a_crash_another_client_finishes_or_undoes_it(
    sim, connect, monkeypatch, step, way
):
    await crash(sim, connect(), monkeypatch, *step)
    changes = connect().changes
    [plan] = await changes.unfinished()
    assert [entry.ref for entry in plan.planned] == [A, NEW, B, C, OLD]
    result = await (
        changes.finish("job") if way == "finish" else changes.undo(plan.id, activate=True)
    )
    assert result.ok
    assert state(sim) == (AFTER if way == "finish" else BEFORE)
    assert await changes.unfinished() == []
    assert {c.entry.change_set for c in await changes.history() if not c.entry.undoes} == {"job"}


@pytest.mark.parametrize("step", [("PUT", "*/zb/*"), ("POST", "*/activation")])
@pytest.mark.parametrize("way", ["finish", "by its id", "by name"])
async def test_an_undo_that_dies_is_unfinished(sim, connect, monkeypatch, step, way):
    sap = connect()
    assert (await sap.in_change_set("job").changes.apply(ITEMS, activate=True)).ok
    with monkeypatch.context() as patch:
        patch.setattr("adt_core._write.sets.undoing._drop_settled", lambda *_: asyncio.sleep(0))
        task = asyncio.ensure_future(sap.changes.undo(change_set="job", activate=True))
        sim.on(*step).call(task.cancel)
        await asyncio.wait([task])
    changes = connect().changes
    [plan] = await changes.unfinished()
    assert plan.is_undo
    if step[0] == "PUT":
        with pytest.raises(errors.Conflict, match=f"(?s)half undone.*PROG ZA.*{plan.id}"):
            await changes.activate("job")
    named = {"id": plan.id} if way == "by its id" else {"change_set": "job"}
    rest = changes.finish(plan.id) if way == "finish" else changes.undo(**named, activate=True)
    assert (await rest).ok
    assert (state(sim), await changes.unfinished()) == (BEFORE, [])


async def test_an_undo_is_unfinished_only_once_it_has_written(sim, sap, tmp_path):
    batch = (await sap.changes.apply([swap(A), swap(B)], activate=True)).batch_id
    for name, count in (("zb", 0), ("za", 1)):
        sim.on("PUT", f"*/{name}/*").status(400, "No")
        assert not (await sap.changes.undo(batch)).ok
        assert len(await sap.changes.unfinished()) == count
    assert (await sap.changes.undo(batch, activate=True)).ok
    assert (state(sim), list(tmp_path.rglob("unfinished/*"))) == (BEFORE, [])


async def test_a_late_write_makes_an_undo_unfinished(sim, sap):
    batch = (await sap.changes.apply([swap(A), ObjectRemoval(OLD)], activate=True)).batch_id
    sim.on("POST", "*/programs/programs").status(504, "")
    assert not (await sap.changes.undo(batch)).ok
    assert await sap.changes.unfinished() == []
    sim.add("PROG", "ZOLD", "REPORT zold.", active=False)
    assert [plan.batches for plan in await sap.changes.unfinished()] == [{batch}]


async def test_half_an_undo_is_never_activated(sim, sap):
    batch = (await sap.changes.apply([swap(A), swap(B)], activate=True)).batch_id
    made, colleague = state(sim), sim.as_user("COLLEAGUE")
    colleague.lock("PROG", "ZA")
    with pytest.raises(errors.AdtError, match="COLLEAGUE"):
        await sap.changes.undo(batch, activate=True)
    assert state(sim) == made
    colleague.unlock("PROG", "ZA")
    sim.on("PUT", "*/za/*").status(400, "No")
    assert not (await sap.changes.undo(batch, activate=True)).ok
    assert sim.source("PROG", "ZB", "active") == program("ZB", "new")
    rest = await sap.changes.undo(batch, activate=True)
    assert (rest.ok, state(sim)) == (True, BEFORE)
    assert (await sap.changes.undo(rest.batch_id, activate=True)).ok
    assert state(sim) == made


async def test_undoing_a_request_names_the_rest_of_its_set(sim, sap):
    sim.add("PROG", "ZSHOP", program("ZSHOP"), "ZSHOP")
    items = [swap(A), evolve(swap(ObjectRef("PROG", "ZSHOP")), transport="DEVK900001")]
    batch = (await sap.changes.apply(items)).batch_id
    [note] = (await sap.changes.undo(transport="DEVK900001")).notes
    assert f"{batch} STAYS HALF APPLIED: its change to PROG ZA" in note


async def test_finishing_keeps_later_work_and_refuses_a_newer_format(
    sim, sap, monkeypatch, tmp_path
):
    await crash(sim, sap, monkeypatch, "PUT", "*/za/*")
    sim.as_user("COLLEAGUE").edit("PROG", "ZB", program("ZB", "theirs"))
    with pytest.raises(errors.Conflict, match="theirs"):
        await sap.changes.finish("job")
    [path] = tmp_path.rglob("unfinished/*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    with pytest.raises(errors.StorageError, match="newer release"):
        await sap.changes.finish("job")


async def test_a_running_set_cannot_be_finished_or_undone(sim, connect):
    seen = []

    async def meddle():
        other = connect().changes
        [plan] = await other.unfinished()
        seen.extend(await asyncio.gather(other.undo(plan.id), return_exceptions=True))
        seen.extend(await asyncio.gather(other.finish(plan.id), return_exceptions=True))

    sim.on("PUT", "*/zb/*").call(meddle)
    assert (await connect().changes.apply(ITEMS, activate=True)).ok
    assert ["still running" in str(each) for each in seen] == [True, True]


async def test_a_failed_activation_leaves_the_drafts_and_holds_the_deletions_back(sim, sap):
    result = await sap.changes.apply([*ITEMS, swap(B, "'end'.", "'end'")], activate=True)
    [error] = (m for each in result.activation.objects for m in each.messages if m.location.line)
    assert (error.location.ref, error.location.line) == (B, 5)
    assert (result.remaining, result.is_unfinished) == ((OLD,), True)
    assert sim.exists("PROG", "ZOLD")
    await sap.objects.replace(B, [("'end'", "'end'.")])
    assert (await sap.changes.finish(result.batch_id)).ok
    assert state(sim) == AFTER


async def test_errors_do_not_block_a_draft_in_a_set(sim, sap):
    sim.script_syntax_error("'new'", "Unknown so far")
    with pytest.raises(errors.CheckFailed):
        await sap.changes.apply([swap(A), swap(B)], check=True)
    result = await sap.changes.apply([swap(A), swap(B)])
    assert result.ok
    assert "the set itself may resolve" in result.notes[0]
    named = sap.in_change_set("job").objects
    with pytest.raises(errors.CheckFailed):
        await named.replace(C, [("old", "new")], activate=True)
    assert (await named.replace(C, [("old", "new")])).check.errors


async def test_collected_calls_compose_as_they_would_one_after_another(sim, sap):
    sim.add("CLAS", "ZCL_TWO", CLASS)
    await sap.objects.read("CLAS", "ZCL_TWO")
    sim.as_user("COLLEAGUE").edit("CLAS", "ZCL_TWO", CLASS.replace("WRITE 2", "WRITE 22"))
    items = []
    objects = sap.collecting(items).objects
    await objects.replace("CLAS", "ZCL_TWO", [("WRITE 1", "WRITE 11")])
    await objects.replace_method("ZCL_TWO", "one", "    WRITE 111.")
    await objects.add_method("ZCL_TWO", "three", "    WRITE 3.")
    await objects.replace_method("ZCL_TWO", "three", "    WRITE 33.")
    await objects.create("CLAS", "ZCL_NEW", CLASS.replace("zcl_two", "zcl_new"))
    await objects.delete_method("ZCL_NEW", "two")
    assert writes(sim) == []
    result = await sap.changes.apply(items, activate=True)
    assert "+    WRITE 22." in result.results[0].parts[0].merged
    found = [x.strip() for x in sim.source("CLAS", "ZCL_TWO", "active").split("\n") if "WRITE" in x]
    assert found == ["WRITE 111.", "WRITE 22.", "WRITE 33."]
    assert "METHOD two" not in sim.source("CLAS", "ZCL_NEW", "active")
    assert len(writes(sim)) == 2
    with pytest.raises(errors.Conflict, match="WRITE 22"):  # That was merged in, and never read.
        await sap.objects.replace_method("ZCL_TWO", "two", "    WRITE 0.")


@pytest.mark.parametrize("method", ["two", "renamed"])
async def test_a_later_edit_of_a_part_cannot_replace_what_was_not_read(sim, sap, method):
    sim.add("CLAS", "ZCL_TWO", CLASS)
    items = []
    objects = sap.collecting(items).objects
    await objects.edit("CLAS", "ZCL_TWO", lambda text: text.replace(" one.", " renamed."))
    await objects.replace_method("ZCL_TWO", method, "    WRITE 0.")
    with pytest.raises(errors.Conflict, match=r"(?s)have not read.*Item 2"):
        await sap.changes.apply(items)


async def test_a_collecting_view_changes_nothing_and_takes_no_option_of_the_set(sap):
    view = sap.collecting([])
    with pytest.raises(errors.Refused):
        await view.objects.lock(A)
    with pytest.raises(errors.InvalidInput, match="`activate` and `check` cannot apply"):
        await view.objects.replace(A, [("old", "new")], activate=True, check=False)


async def test_denied_calls_stay_denied_in_a_set(sim, connect):
    denied = ("SAPWrite.update", "SAPWrite.delete", "SAPWrite.create")
    sap = connect(evolve(Policy.permissive(), deny_actions=denied))
    whole = ObjectEdit(A, [Edit(lambda _: "REPORT za.", is_whole=True, overwrite=True)])
    for item in (whole, ITEMS[0], ITEMS[2]):
        with pytest.raises(errors.Refused):
            await sap.changes.apply([swap(B), item])
    assert writes(sim) == []


async def test_a_named_set_spans_calls_and_clients(sim, connect):
    for name in NAMES:
        sim.add("PROG", name, program(name), description="First")
    one, other = (connect().in_change_set(name) for name in ("Job", " job "))
    await one.objects.replace(A, [("old", "new")], activate=True)
    await connect().objects.replace(A, [("end", "other")], activate=True)
    await other.objects.replace(B, [("old", "new")], activate=True)
    await other.objects.update(B, fields={"description": "Changed"}, activate=True)
    await other.objects.delete(B)
    await one.objects.delete(C)
    await one.objects.create(C, program("ZC", "anew"), activate=True)
    assert await one.changes.objects("JOB") == [A, C]
    assert len(await one.changes.history(change_set="job")) == 6
    assert (await one.changes.undo(change_set="job", activate=True)).ok
    assert state(sim) == BEFORE | {"ZA": (program("ZA").replace("end", "other"),) * 2 + (True,)}
    assert [(await one.objects.info(ref)).description for ref in (B, C)] == ["First", "First"]
    with pytest.raises(errors.InvalidInput, match="nothing left to undo for job"):
        await one.changes.undo(change_set="job")
    with pytest.raises(errors.InvalidInput, match="Your latest are: job"):
        await one.changes.objects("jbo")
    with pytest.raises(errors.InvalidInput, match="cannot name"):
        one.in_change_set("a job")


async def test_undo_by_transport_takes_only_what_is_recorded_there(sim, sap):
    sim.add_package("ZREAL", transportable=True)
    for name in ("ZA", "ZB"):
        sim.add("PROG", name, program(name), "ZREAL")
    first, second = sim.add_transport("One"), sim.add_transport("Two")
    items = [evolve(swap(A), transport=first), evolve(swap(B), transport=second)]
    await sap.changes.apply(items, activate=True)
    assert (await sap.changes.undo(transport=first.lower(), activate=True)).ok
    assert state(sim) == BEFORE | {"ZB": AFTER["ZB"]}


async def test_an_undo_deletes_a_new_view_once_its_user_is_active_without_it(sim, sap):
    def view(name, base):
        return f"define view entity {name} as select from {base} {{ key id }}"

    sim.add("DDLS", "ZI_TOP", view("ZI_TOP", "zorders"))
    new = NewObject(type="DDLS", name="ZI_BASE", source=view("ZI_BASE", "zorders"))
    items = [new, swap(ObjectRef("DDLS", "ZI_TOP"), "zorders", "zi_base")]
    result = await sap.changes.apply(items, activate=True)
    with pytest.raises(errors.Conflict, match="ZI_BASE, which the active versions"):
        await sap.changes.undo(result.batch_id)
    assert (await sap.changes.undo(result.batch_id, activate=True)).ok
    assert not sim.exists("DDLS", "ZI_BASE")


async def test_a_draft_set_does_not_delete_what_the_active_versions_still_use(sim, sap):
    sim.add("PROG", "ZA", "REPORT za.\nSUBMIT zold.")
    result = await sap.changes.apply([swap(A, "zold", "zb"), ObjectRemoval(OLD)])
    assert (result.ok, result.remaining, result.is_unfinished) == (True, (OLD,), True)
    assert (await sap.changes.finish(result.batch_id)).remaining == (OLD,)
    assert "is unfinished" in (await sap.changes.activate(result.batch_id)).notes[-1]
    assert sim.exists("PROG", "ZOLD")
    assert not (await sap.changes.finish(result.batch_id)).is_unfinished
    assert not sim.exists("PROG", "ZOLD")


async def test_an_activation_that_cannot_begin_leaves_the_whole_set_as_drafts(sim, connect):
    sap = connect(evolve(Policy.permissive(), deny_actions=("SAPActivate",)))
    result = await sap.changes.apply([swap(A), swap(B)], activate=True)
    assert (result.ok, result.problem, len(result.results)) == (False, None, 2)
    assert "deny_actions" in result.activation.messages[0].text


async def test_collecting_makes_each_earlier_edit_only_once(sap):
    items, made = [], []
    objects = sap.collecting(items).objects
    await objects.edit("CLAS", "ZCL_ORDER", lambda text: made.append(text) or f"* First\n{text}")
    for number in range(5):
        await objects.add_method("ZCL_ORDER", f"METHODS m{number}.", "RETURN.")
    assert (len(items), len(made)) == (6, 1)
