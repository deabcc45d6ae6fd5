"""Nobody's unactivated work goes live without a person's consent."""

import pytest

import adt_core
from adt_core import Decision, errors
from adt_core.objects.refs import ObjectRef
from adt_testkit.simulator import metadata
from adt_testkit.simulator.wire import xml

REPORT = ("PROG", "ZA")
REF = ObjectRef(*REPORT)
TEXT = "REPORT za.\nWRITE 'a'.\n\nWRITE 'b'.\n\nWRITE 'c'."


class Person:
    """Accepts everything, or all but activations."""

    def __init__(self, sim, *, activates):
        self.sim, self.activates, self.items, self.puts = sim, activates, [], []

    async def __call__(self, proposal):
        self.items += [item for item in proposal.items if item.kind == "activate"]
        self.puts.append(sum(request.method == "PUT" for request in self.sim.requests))
        return Decision([i.number for i in proposal.items if self.activates or i not in self.items])


@pytest.fixture(autouse=True)
def _report(sim):
    sim.add(*REPORT, TEXT)


@pytest.fixture
def anna(sim):
    def edit(**options):
        half = lambda text: text.replace("'c'", "'half done'")  # noqa: E731
        sim.as_user("ANNA").edit(*REPORT, half, **{"activate": False} | options)

    return edit


@pytest.fixture
async def callers(sap):
    async with (
        adt_core.connect(sap.config, caller="ben") as ben,
        adt_core.connect(sap.config, caller="cara") as cara,
    ):
        yield ben, cara


def change(sap, old="'a'", **options):
    return sap.objects.replace(*REPORT, [(old, "'ours'")], **options)


def live(sim):
    return sim.source(*REPORT, version="active")


@pytest.mark.parametrize("activates", [True, False])
async def test_a_change_asks_before_it_writes(sap, sim, anna, activates):
    anna()
    person = Person(sim, activates=activates)
    result = await change(sap.reviewed_by(person), activate=True)
    [item] = person.items
    assert (item.subject, item.destructive) == ("the draft of PROG ZA by ANNA", True)
    assert "+WRITE 'half done'." in item.diff
    assert person.puts == [0]
    assert "'ours'" in sim.source(*REPORT)
    assert result.ok == result.is_active == ("half done" in live(sim)) == activates


async def test_without_a_reviewer_the_change_is_refused(sap, connect, sim, anna):
    anna()
    with pytest.raises(errors.Conflict, match=r"(?s)by ANNA.*half done.*Nothing was written"):
        await change(sap, activate=True)
    assert "'ours'" not in sim.source(*REPORT)
    assert (await change(connect(review="never"), activate=True)).is_active


async def test_her_share_is_remembered_once_sap_names_only_us(sap, connect, sim, anna):
    anna()
    await change(sap)
    assert (await sap.objects.info(*REPORT)).changed_by == sim.user
    person = Person(sim, activates=False)
    with pytest.raises(errors.Declined, match="by ANNA"):
        await connect().reviewed_by(person).objects.activate(REF)
    assert live(sim) == TEXT

    person = Person(sim, activates=True)
    assert (await sap.reviewed_by(person).objects.activate(REF)).ok
    assert (await change(sap.reviewed_by(person), "'b'", activate=True)).is_active
    assert len(person.items) == 1


async def test_her_share_ends_with_her_own_activation(sap, sim, anna):
    anna()
    await change(sap)
    anna(activate=True)
    assert (await change(sap, "'b'", activate=True)).is_active


async def test_a_draft_that_arrives_before_the_lock_is_not_activated(sap, sim, anna):
    sim.on("POST", "*", query={"_action": "LOCK"}).call(anna)
    result = await change(sap, activate=True)
    assert (result.written, result.ok, live(sim)) == (True, False, TEXT)
    assert "draft by ANNA" in result.problem


async def test_a_draft_that_changes_during_the_review_is_not_activated(sap, sim, anna):
    async def slow(_proposal):
        sim.as_user("ANNA").edit(*REPORT, TEXT + "\nWRITE 'more'.", activate=False)
        return Decision([1])

    anna()
    with pytest.raises(errors.Conflict, match="during the review"):
        await sap.reviewed_by(slow).objects.activate(REF)
    assert live(sim) == TEXT


async def test_an_undo_with_activation_asks_too(sap, sim, anna):
    done = await change(sap, activate=True)
    anna()
    person = Person(sim, activates=False)
    result = await sap.reviewed_by(person).changes.undo(done.journal_id, activate=True)
    assert (result.ok, len(person.items), person.puts) == (False, 1, [1])
    assert "half done" not in live(sim)


async def test_her_text_symbols_count_as_a_draft(sap, sim):
    sim.as_user("ANNA").edit_text_elements(*REPORT, "@MaxLength:9\n001=Half", activate=False)
    with pytest.raises(errors.Conflict, match=r"(?s)\(symbols\) by ANNA.*001=Half"):
        await change(sap, activate=True)


async def test_a_sync_does_not_activate_the_draft_that_it_pulled(
    connect, sim, anna, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    anna()
    sap, only = connect().reviewed_by(Person(sim, activates=False)), {"objects": ["PROG:ZA"]}
    await sap.sync.pull("work", "$TMP", **only)
    file = tmp_path / "work" / "za.prog.abap"
    file.write_text(file.read_text().replace("'a'", "'ours'"))
    assert (await sap.sync.sync("work", **only)).ok
    with pytest.raises(errors.Declined, match="by ANNA"):
        await sap.sync.activate("work", **only)
    assert live(sim) == TEXT


async def test_callers_on_one_sap_user_are_told_apart(callers, sim):
    ben, cara = callers
    await change(ben)
    with pytest.raises(errors.Conflict, match="draft by ben"):
        await cara.objects.update(*REPORT, TEXT.replace("'b'", "'hers'"))
    with pytest.raises(errors.Conflict, match="draft by ben"):
        await cara.objects.delete(*REPORT)
    assert "changes by ben" in (await change(cara, "'b'")).notes[0]
    for one, other in ((cara, "ben"), (ben, "cara")):
        with pytest.raises(errors.Declined, match=f"by {other}"):
            await one.reviewed_by(Person(sim, activates=False)).objects.activate(REF)
    assert live(sim) == TEXT


async def test_a_new_object_is_the_draft_of_its_caller(callers, sim):
    ben, cara = callers
    new = (await ben.objects.create("PROG", "ZNEW", "REPORT znew.")).ref
    person = Person(sim, activates=False)
    with pytest.raises(errors.Declined, match="by ben"):
        await cara.reviewed_by(person).objects.activate(new)
    assert (await ben.reviewed_by(person).objects.activate(new)).ok


async def test_reviewing_always_covers_ones_own_activation(sap, connect, sim):
    await change(sap)
    person = Person(sim, activates=False)
    with pytest.raises(errors.Declined):
        await connect(review="always").reviewed_by(person).objects.activate(REF)
    [item] = person.items
    assert ("+WRITE 'ours'." in item.diff, item.destructive) == (True, False)


async def test_without_a_reviewer_an_activation_is_refused(sap, connect, sim, anna):
    anna()
    await sap.in_change_set("mine").objects.replace(*REPORT, [("'a'", "'ours'")])
    for call in (sap.objects.activate(REF), sap.changes.activate("mine")):
        with pytest.raises(errors.Conflict, match=r"(?s)by ANNA.*half done.*Nothing was activ"):
            await call
    assert live(sim) == TEXT
    assert (await connect(review="never").objects.activate(REF)).ok


@pytest.fixture
def nameless(monkeypatch):
    """SAP names no author anywhere."""
    core = xml.core
    for module in (xml, metadata):
        monkeypatch.setattr(module, "core", lambda **given: core(**given | {"changedBy": None}))


@pytest.mark.usefixtures("nameless")
@pytest.mark.parametrize("after_ours", [False, True])
async def test_texts_without_an_author_are_not_taken_for_ours(sap, sim, after_ours):
    if after_ours:
        await sap.objects.set_text_elements(*REPORT, headings="listHeader=Ours")
    sim.as_user("ANNA").edit_text_elements(*REPORT, "@MaxLength:9\n001=Half", activate=False)
    for call in (sap.objects.activate(REF), sap.objects.delete(*REPORT)):
        with pytest.raises(errors.Conflict, match="by somebody unknown"):
            await call


@pytest.mark.usefixtures("nameless")
async def test_source_without_an_author_is_not_taken_for_ours(sap, sim, anna):
    anna()
    await change(sap)
    with pytest.raises(errors.Conflict, match="by somebody unknown"):
        await sap.objects.activate(REF)
    assert live(sim) == TEXT


@pytest.mark.usefixtures("nameless")
async def test_our_own_drafts_need_no_author(sap, connect, sim):
    sim.as_user("ANNA").edit_text_elements(*REPORT, "@MaxLength:9\n001=Old", activate=True)
    await sap.objects.set_text_elements(*REPORT, headings="listHeader=Ours")
    await change(sap)
    await change(sap, "'b'")
    assert (await connect().objects.activate(REF)).ok
    texts = {"symbols": "001=New"}
    new = await sap.objects.create("PROG", "ZB", "REPORT zb.", text_elements=texts, activate=True)
    assert new.is_active


async def test_the_review_shows_all_of_an_object_that_has_never_been_active(sap, sim, callers):
    await callers[0].objects.create("PROG", "ZNEW", "REPORT znew.\nWRITE 'unseen'.")
    person = Person(sim, activates=True)
    await sap.reviewed_by(person).objects.activate("PROG", "ZNEW")
    assert "WRITE 'unseen'." in person.items[0].diff


async def test_a_rename_does_not_activate_her_draft_under_our_edit(sap, sim, anna):
    anna()
    await sap.objects.replace(*REPORT, [("'a'", "'ours'")])
    with pytest.raises(errors.InvalidInput, match="draft by ANNA"):
        await sap.refactor.rename_object(*REPORT, "ZB", activate=True)
    assert not sim.exists("PROG", "ZB")


@pytest.mark.parametrize("call", ["replace", "activate"])
async def test_what_she_saves_during_the_review_is_not_activated(sap, sim, anna, call):
    async def accept_late(proposal):
        sim.as_user("ANNA").edit(*REPORT, lambda text: f"{text}\n\nWRITE 'later'.", activate=False)
        return Decision([item.number for item in proposal.items])

    anna()
    objects = sap.reviewed_by(accept_late).objects
    if call == "activate":
        with pytest.raises(errors.Conflict, match="during the review"):
            await objects.activate(*REPORT)
    else:
        result = await objects.replace(*REPORT, [("'a'", "'ours'")], activate=True)
        assert "during the review" in result.problem
    assert sim.source(*REPORT, version="active") == TEXT


async def test_an_undo_does_not_activate_her_lines_that_never_ran(sap, sim, anna):
    anna()
    person = Person(sim, activates=True)
    reviewed = sap.reviewed_by(person)
    done = await reviewed.objects.replace(*REPORT, [("'half done'", "'done'")], activate=True)
    with pytest.raises(errors.Conflict, match=r"(?s)by ANNA.*\+WRITE 'half done'"):
        await sap.changes.undo(done.journal_id, activate=True)
    await sap.changes.undo(done.journal_id)
    with pytest.raises(errors.Conflict, match="by ANNA"):
        await sap.objects.activate(*REPORT)
    assert "'done'" in sim.source(*REPORT, version="active")


async def test_an_undo_activates_her_lines_after_a_review(sap, sim, anna):
    anna()
    person = Person(sim, activates=True)
    reviewed = sap.reviewed_by(person)
    done = await reviewed.objects.replace(*REPORT, [("'half done'", "'done'")], activate=True)
    assert (await reviewed.changes.undo(done.journal_id, activate=True)).ok
    assert (len(person.items), "'half done'" in sim.source(*REPORT, version="active")) == (2, True)


async def test_an_undo_beside_her_accepted_lines_asks_nothing(sap, sim, anna):
    anna()
    reviewed = sap.reviewed_by(Person(sim, activates=True))
    done = await reviewed.objects.replace(*REPORT, [("'a'", "'ours'")], activate=True)
    assert (await sap.changes.undo(done.journal_id, activate=True)).ok


async def test_a_rollback_does_not_activate_her_lines_that_never_ran(sap, sim, anna):
    anna()
    sim.add("PROG", "ZOLD", "REPORT zold.")
    sim.on("DELETE", "*/zold").status(403)
    items = []
    await sap.collecting(items).objects.replace(*REPORT, [("'half done'", "'done'")])
    await sap.collecting(items).objects.delete("PROG", "ZOLD")
    result = await sap.reviewed_by(Person(sim, activates=True)).changes.apply(items, activate=True)
    assert "the change may still run" in result.problem
    assert "'done'" in sim.source(*REPORT, version="active")


@pytest.mark.parametrize("kind", ["create", "delete"])
async def test_an_include_that_comes_or_goes_does_not_hide_her_draft_of_the_group(sap, sim, kind):
    group, include = ("FUGR", "ZG"), ("INCL", "LZGF01")
    await sap.objects.create(*group, activate=True)
    await sap.objects.create("INCL", "LZGF02", "* Old", group="ZG", activate=True)
    sim.as_user("ANNA").edit(*group, lambda text: f"{text}\nDATA hers TYPE i.", activate=False)
    if kind == "create":
        await sap.objects.create(*include, "* New", group="ZG", activate=True)
    else:
        await sap.objects.delete("INCL", "LZGF02", group="ZG")
    with pytest.raises(errors.Conflict, match="by ANNA"):
        await sap.objects.activate(*group)
    assert "hers" not in sim.source(*group, version="active")


async def test_a_change_next_to_her_line_is_undone_without_a_review(sap, sim):
    sim.as_user("ANNA").edit(*REPORT, f"{TEXT}\nWRITE 'hers'.", activate=False)
    reviewed = sap.reviewed_by(Person(sim, activates=True))
    done = await reviewed.objects.replace(*REPORT, [("'c'", "'ours'")], activate=True)
    assert (await sap.changes.undo(done.journal_id, activate=True)).ok


async def test_her_returning_lines_do_not_hide_a_third_person(sap, sim, anna):
    anna()
    reviewed = sap.reviewed_by(Person(sim, activates=True))
    done = await reviewed.objects.replace(*REPORT, [("'half done'", "'done'")], activate=True)
    sim.as_user("BOB").edit(*REPORT, lambda text: text.replace("'a'", "'his'"), activate=False)
    with pytest.raises(errors.Conflict, match="by ANNA and BOB"):
        await sap.changes.undo(done.journal_id, activate=True)
    await sap.changes.undo(done.journal_id)
    with pytest.raises(errors.Conflict, match="by ANNA and BOB"):
        await sap.objects.activate(*REPORT)


async def test_returning_lines_of_two_authors_name_each_once(sap, sim, anna):
    anna()
    await sap.objects.replace(*REPORT, [("'b'", "'ours'")])
    sim.as_user("BOB").edit(*REPORT, lambda text: text.replace("'a'", "'his'"), activate=False)
    done = await sap.objects.replace(*REPORT, [("'half done'", "'done'")])
    await sap.changes.undo(done.journal_id)
    with pytest.raises(errors.Conflict, match=r"by ANNA and BOB\b(?! and)"):
        await sap.objects.activate(*REPORT)
