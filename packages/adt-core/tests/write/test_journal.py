"""The journal's states and limits, and undo under faults."""

import json
import random
import shutil
from pathlib import Path

import pytest
from attrs import evolve

import adt_core
from adt_core import NewObject, ObjectRef, errors

ORDER = ("CLAS", "ZCL_ORDER")
LATEST = {"type": "CLAS", "name": "ZCL_ORDER"}
TIMEOUT = (500, "Connection timed out")
CLASS = """CLASS zcl_new DEFINITION PUBLIC.
  PUBLIC SECTION.
    DATA n TYPE i.
ENDCLASS.
CLASS zcl_new IMPLEMENTATION.
ENDCLASS."""


@pytest.fixture
def folder(sap, tmp_path):
    return tmp_path / "home" / "state" / "journal" / sap.config.identity


class Outage:
    """From the chosen request on, no read gets an answer."""

    def __init__(self, sim, method, path="*", *, arrives, fault=None):
        self.rules = []
        rule = sim.on(method, path).call(
            lambda: self.rules.extend(
                sim.on(*read, times=None).drop()
                for read in [("GET", "*/adt/*"), ("POST", "*/batch")]
            )
        )
        rule.status(*fault, after=arrives) if fault else rule.drop(after=arrives)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        assert self.rules
        for rule in self.rules:
            rule.times = 0


async def marks(sap, *what):
    return [change.marks for change in await sap.changes.history(*what)]


def programs(*names):
    return [NewObject(type="PROG", name=n, source=f"REPORT {n}.\nWRITE 1.") for n in names]


@pytest.mark.parametrize("arrives", [False, True])
@pytest.mark.parametrize("looks_first", [False, True])
async def test_the_retry_of_an_undo_reverts_the_same_change(connect, sim, arrives, looks_first):
    sap, original = connect(), sim.source(*ORDER)
    await sap.objects.replace(*ORDER, [("A sales order", "GOOD")])
    good = sim.source(*ORDER)
    await sap.objects.replace(*ORDER, [("five", "BAD")], activate=True)
    with Outage(sim, "PUT", arrives=arrives):
        assert "unknown" in (await sap.changes.undo(**LATEST, activate=True)).problem
        assert await marks(sap) == [["in doubt"], [], []]
    if looks_first:
        assert await marks(connect()) == [["unfinished" if arrives else "not made"], [], []]
    assert (await connect().changes.undo(**LATEST, activate=True)).ok
    assert sim.source(*ORDER, version="active") == good
    assert (await marks(sap))[-2:] == [["undone"], []]
    await sap.changes.undo(**LATEST)
    assert sim.source(*ORDER) == original


@pytest.mark.parametrize("arrives", [False, True])
@pytest.mark.parametrize(
    "step",
    [("POST", "*/oo/classes"), ("PUT", "*/main"), ("PUT", "*/testclasses"), ("PUT", "*/symbols")],
)
async def test_the_undo_of_a_delete_can_be_finished_from_each_step(sap, sim, step, arrives):
    def state():
        texts = [sim.source(*ORDER, include=part) for part in ("main", "testclasses")]
        return texts, sim.text_elements(*ORDER)

    sim.set_text_elements(*ORDER, "@MaxLength:10\n001=One")
    before = state()
    deleted = await sap.objects.delete(*ORDER)
    with Outage(sim, *step, arrives=arrives):
        assert not (await sap.changes.undo(deleted.journal_id)).ok
    assert (await marks(sap))[-1] == []
    assert (await sap.changes.undo(**LATEST, activate=True)).ok
    assert (state(), sim.is_active(*ORDER), (await marks(sap))[-1]) == (before, True, ["undone"])


async def test_the_retry_of_an_undo_finishes_its_activation(sap, sim):
    await sap.objects.replace(*ORDER, [("A sales order", "GOOD")])
    await sap.objects.replace(*ORDER, [("five", "BAD")], activate=True)
    sim.on("POST", "*/activation").status(403)
    assert not (await sap.changes.undo(**LATEST, activate=True)).ok
    assert (await sap.changes.undo(**LATEST, activate=True)).ok
    active = sim.source(*ORDER, version="active")
    assert ("GOOD" in active, "BAD" in active) == (True, False)


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
@pytest.mark.parametrize("can_look", [False, True])
async def test_a_500_after_the_work_keeps_the_entry(sap, sim, method, can_look):
    original = sim.source(*ORDER)
    edit = sap.objects.replace
    change = edit(*ORDER, [("five", "six")]) if method == "PUT" else sap.objects.delete(*ORDER)
    if can_look:
        sim.on(method, "*").status(*TIMEOUT, after=True)
        assert "timed out" in "".join((await change).notes)
    else:
        with Outage(sim, method, arrives=True, fault=TIMEOUT), pytest.raises(errors.OutcomeUnknown):
            await change
    assert [change.entry.state for change in await sap.changes.history()] == ["confirmed"]
    assert (await sap.changes.undo(**LATEST)).ok
    assert sim.source(*ORDER) == original


async def test_undoing_a_change_that_never_arrived_spares_the_one_before(sap, sim):
    await sap.objects.replace(*ORDER, [("A sales order", "GOOD")])
    with Outage(sim, "PUT", arrives=False), pytest.raises(errors.OutcomeUnknown):
        await sap.objects.replace(*ORDER, [("five", "BAD")])
    assert "never reached SAP" in (await sap.changes.undo(**LATEST)).notes[0]
    assert "GOOD" in sim.source(*ORDER)
    await sap.changes.undo(**LATEST)
    assert "GOOD" not in sim.source(*ORDER)


@pytest.mark.parametrize("arrives", [False, True])
async def test_the_next_write_settles_an_entry_without_another_look(sap, sim, arrives):
    with Outage(sim, "PUT", arrives=arrives), pytest.raises(errors.OutcomeUnknown):
        await sap.objects.replace(*ORDER, [("five", "six")])
    await sap.objects.edit(*ORDER, lambda text: text.replace("five", "ten").replace("six", "ten"))
    sim.requests.clear()
    assert (await marks(sap), sim.requests) == ([[], [] if arrives else ["not made"]], [])


async def test_a_write_that_arrives_late_is_found(sap, sim):
    with Outage(sim, "PUT", arrives=False), pytest.raises(errors.OutcomeUnknown):
        await sap.objects.replace(*ORDER, [("five", "six")])
    assert await marks(sap) == [["not made"]]
    sim.as_user(sim.user).edit(*ORDER, lambda text: text.replace("five", "six"))
    assert await marks(sap) == [[]]


async def test_what_a_colleague_has_overwritten_stays_in_doubt(sap, sim):
    with Outage(sim, "PUT", arrives=True), pytest.raises(errors.OutcomeUnknown):
        await sap.objects.replace(*ORDER, [("five", "six")])
    sim.as_user("ANNA").edit(*ORDER, lambda text: text.replace("six", "ten"))
    assert await marks(sap) == [["in doubt"]]
    with pytest.raises(errors.Conflict, match="last changed by ANNA"):
        await sap.changes.undo(**LATEST)


async def test_a_name_that_a_colleague_took_is_not_our_creation(sap, sim):
    with Outage(sim, "POST", "*/programs", arrives=False), pytest.raises(errors.OutcomeUnknown):
        await sap.objects.create("PROG", "ZA")
    sim.set_password("ANNA", "secret-of-anna")
    async with adt_core.connect(evolve(sap.config, user="ANNA", password="secret-of-anna")) as anna:
        await anna.objects.create("PROG", "ZA")
    await sap.changes.undo(type="PROG", name="ZA")
    assert sim.exists("PROG", "ZA")


async def test_a_creation_by_another_process_does_not_confirm_a_lost_one(sap, sim, connect):
    with Outage(sim, "POST", "*/programs", arrives=False), pytest.raises(errors.OutcomeUnknown):
        await sap.objects.create("PROG", "ZA")
    sim.on("GET", "*/programs/za").call(lambda: connect().objects.create("PROG", "ZA"))
    assert await marks(sap) == [[], ["not made"]]


async def test_an_undo_says_while_the_undone_code_still_runs(sap, sim):
    await sap.objects.replace(*ORDER, [("five", "six")])
    assert (await sap.changes.undo(**LATEST)).results[0].notes == ()
    await sap.objects.replace(*ORDER, [("five", "BAD")], activate=True)
    assert "STILL RUNS" in (await sap.changes.undo(**LATEST)).results[0].notes[-1]
    assert (await marks(sap))[:2] == [["undo not activated"], ["undone", "undo not activated"]]
    await sap.objects.activate(ObjectRef(*ORDER))
    assert (await marks(sap))[:2] == [[], ["undone"]]


async def test_an_undo_does_not_claim_that_a_draft_runs(sap):
    for old, new in [("five", "six"), ("six", "seven")]:
        await sap.objects.replace(*ORDER, [(old, new)])
    assert "IF IT WAS ACTIVE" in (await sap.changes.undo(**LATEST)).results[0].notes[-1]


async def test_pruning_never_splits_a_batch(connect, sim, monkeypatch):
    monkeypatch.setattr("adt_core._gate.journal.MAX_ENTRIES", 3)
    batch = await connect().objects.create_all(programs("ZA", "ZB", "ZC", "ZD"), activate=False)
    sizes = []
    for _ in range(4):
        sizes.append(len(await connect().changes.history(id=batch.batch_id)))
        await connect().objects.edit(*ORDER, lambda text: f"{text}\n*")
    assert sizes == [4, 4, 4, 0]


async def test_a_request_whose_oldest_change_is_pruned_is_not_undone_in_part(sap, sim, monkeypatch):
    monkeypatch.setattr("adt_core._gate.journal.MAX_ENTRIES", 2)
    number = sim.add_transport("Long")
    for name in ("ZA", "ZB", "ZC"):
        await sap.objects.create("PROG", name, package="ZSHOP", transport=number)
    with pytest.raises(errors.InvalidInput, match=f"oldest changes in {number}"):
        await sap.changes.undo(number)
    assert (await sap.changes.undo(type="PROG", name="ZC")).ok


async def test_a_line_that_a_colleague_has_moved_does_not_count_as_undone(sap, sim):
    sim.add("PROG", "ZA", "REPORT za.\nWRITE 1.\nWRITE 2.\nWRITE 3.")
    result = await sap.objects.replace("PROG", "ZA", [("WRITE 3.", "WRITE 3.\nWRITE 'bad'.")])
    sim.as_user("ANNA").edit("PROG", "ZA", "REPORT za.\nWRITE 'bad'.\nWRITE 1.\nWRITE 2.\nWRITE 3.")
    with pytest.raises(errors.Conflict, match="changed again"):
        await sap.changes.undo(result.journal_id)


async def test_her_copy_of_our_line_does_not_stop_the_undo(sap, sim):
    sim.add("PROG", "ZA", "REPORT za.\nWRITE 1.\nWRITE 2.\nWRITE 3.")
    result = await sap.objects.replace("PROG", "ZA", [("WRITE 3.", "WRITE 3.\nSKIP.")])
    sim.as_user("ANNA").edit("PROG", "ZA", lambda text: text.replace("za.", "za.\nSKIP."))
    await sap.changes.undo(result.journal_id)
    assert sim.source("PROG", "ZA") == "REPORT za.\nSKIP.\nWRITE 1.\nWRITE 2.\nWRITE 3."


@pytest.mark.parametrize("then", ["undo", "repeat"])
async def test_a_batch_that_stopped_halfway(sap, sim, then):
    first, last = programs("ZA", "ZB")
    items = [first, NewObject(type="CLAS", name="ZCL_NEW", source=CLASS), last]
    with Outage(sim, "PUT", "*/zcl_new/*", arrives=False):
        batch = await sap.objects.create_all(items)
    if then == "repeat":
        again = await sap.objects.create_all(items)
        assert (again.ok, again.batch_id) == (True, batch.batch_id)
        assert sim.source("CLAS", "ZCL_NEW", version="active") == CLASS
        with pytest.raises(errors.AlreadyExists):
            await sap.objects.create_all(items)
    assert (await sap.changes.undo(batch.batch_id)).ok
    assert not any(sim.exists(item.type, item.name) for item in items)


@pytest.mark.parametrize("theirs", [CLASS.replace(" n ", " m "), "* A plan"])
async def test_a_repeated_batch_leaves_what_a_colleague_has_written(sap, sim, theirs):
    items = [NewObject(type="CLAS", name="ZCL_NEW", source=CLASS)]
    with Outage(sim, "PUT", arrives=False):
        batch = await sap.objects.create_all(items)
    sim.as_user("ANNA").edit("CLAS", "ZCL_NEW", theirs, activate=False)
    with pytest.raises(errors.AlreadyExists):
        await sap.objects.create_all(items)
    with pytest.raises(errors.Conflict, match="ANNA"):
        await sap.changes.undo(batch.batch_id)
    assert sim.source("CLAS", "ZCL_NEW") == theirs


async def test_what_release_1_journalled_opens_whole_and_can_be_undone(sap, sim, folder):
    """The files are as commit 7a1a35c wrote them."""
    shutil.copytree(Path(__file__).parent / "journal_v1", folder)
    await sap.objects.create("FUGR", "ZGROUP")
    max(folder.iterdir()).unlink()
    sim.add("PROG", "ZEDITED", "REPORT zedited.\nWRITE 'Weite'.")
    sim.add("PROG", "ZFIRST", "REPORT zfirst.\nWRITE 1.")
    message = {"number": "001", "text": "New", "self_explanatory": True}
    sim.add_document("MSAG", "ZNOTES", description="ZNOTES", messages=[message])

    history = (await sap.changes.history())[::-1]
    for change, file in zip(history, sorted(folder.iterdir()), strict=True):
        stored = json.loads(file.read_bytes())
        assert stored.pop("version") == 1
        stored["undoes"] = tuple(stored["undoes"])
        assert {key: getattr(change.entry, key) for key in stored} == stored
    assert [change.marks for change in history] == [[], ["undone"], *[[]] * 6]

    for name in ("ZEDITED", "ZGONE", "ZNOTES", "ZNOTES"):
        assert (await sap.changes.undo(name=name)).ok
    assert (await sap.changes.undo(history[4].entry.batch)).ok
    assert sim.source("PROG", "ZEDITED") == "REPORT zedited.\nWRITE 'Größe'."
    assert sim.text_elements("PROG", "ZGONE") == "@MaxLength:10\n001=Hello"
    gone = [("PROG", "ZFIRST"), ("FUGR", "ZGROUP"), ("MSAG", "ZNOTES")]
    assert not any(sim.exists(*each) for each in gone)


async def under_fault(sap, sim, dice, call):
    """From some request on, a few fail in one way. The result is None for an error."""
    rules, length = [], dice.choice([1, 2, 99])
    status = dice.choice([None, None, (502,), TIMEOUT])
    after, countdown = dice.random() < 0.5, dice.randrange(1, 16)

    def count():
        if rules[0].hits == countdown:
            rules.append(sim.on("*", "*/adt/*", times=length))
            rules[1].status(*status, after=after) if status else rules[1].drop(after=after)

    rules.append(sim.on("*", "*/adt/*", times=None).call(count))
    try:
        return await call(sap)
    except errors.AdtError:
        return None
    finally:
        for rule in rules:
            rule.times = 0
        await sap.close()


@pytest.mark.parametrize("seed", range(4))
async def test_undos_under_random_faults_walk_back_one_change_each(connect, sim, seed):
    dice, target = random.Random(seed), {"type": "PROG", "name": "ZA"}
    sim.add("PROG", "ZA", "REPORT za.")

    def state():
        return sim.source("PROG", "ZA") if sim.exists("PROG", "ZA") else None

    def change(sap):
        if state() is None:
            return sap.objects.create("PROG", "ZA", f"REPORT za.\nWRITE {dice.random()}.")
        if dice.random() < 0.3:
            return sap.objects.delete("PROG", "ZA")
        return sap.objects.edit("PROG", "ZA", lambda text: f"{text}\nWRITE {dice.random()}.")

    sap, earlier = connect(), []
    for _ in range(6):
        before, entries = state(), len(await sap.changes.history(limit=99))
        await under_fault(connect(), sim, dice, change)
        is_journalled = len(await sap.changes.history(limit=99)) > entries
        assert is_journalled or state() == before
        earlier += [before] * is_journalled
    while earlier:
        target["activate"] = state() is None  # Only so do both of its versions come back.
        result = await under_fault(connect(), sim, dice, lambda sap: sap.changes.undo(**target))
        assert (result and result.ok) or (await sap.changes.undo(**target)).ok
        assert (state(), sim.locks) == (earlier.pop(), [])
    with pytest.raises(errors.InvalidInput, match="nothing left"):
        await sap.changes.undo(**target)
