"""A file from before a change on SAP never takes that change back unasked."""

import random
import shutil
from functools import partial

import pytest

from adt_core import errors, revocable_reads
from adt_core._write.merge import incoming
from adt_core.abap.merge import merge

REPORT = ("PROG", "ZA")
TEXT = """REPORT za.
COMMIT WORK.
PERFORM save.
IF sy-subrc = ( 1 + 2
  * 3 ).
  WRITE 'ok'.
ENDIF.
DELETE FROM za.
WRITE 'x'.
WRITE 'y'.
COMMIT WORK.
WRITE 'z'."""
HERS = {
    "a swap": ("COMMIT WORK.\nPERFORM save.", "PERFORM save.\nCOMMIT WORK."),
    "a moved ENDIF": ("ENDIF.\nDELETE FROM za.", "  DELETE FROM za.\nENDIF."),
    "a moved parenthesis": ("2\n  * 3 ).", "2 )\n  * 3."),
    "a line that we add elsewhere": ("PERFORM", "CHECK 1 = 1.\nPERFORM"),
    "the deletion of a line whose twin we delete": ("za.\nCOMMIT WORK.", "za."),
}


def ours(text):
    return text.replace("COMMIT WORK.\nWRITE 'z'.", "CHECK 1 = 1.\nWRITE 'z'.")


@pytest.fixture(autouse=True)
def file(sim, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)
    sim.add(*REPORT, TEXT, "$P")
    return tmp_path / "f/za.prog.abap"


@pytest.fixture
def connect(connect):
    return lambda: connect(check_before_write=False)


@pytest.mark.parametrize("way", ["pull", "download"])
@pytest.mark.parametrize("change", HERS.values(), ids=HERS)
async def test_only_the_older_file_is_refused(connect, sim, file, change, way):
    sap, hers = connect(), TEXT.replace(*change)
    for text in (TEXT, hers):
        sim.as_user("ANNA").edit(*REPORT, text)
        await (sap.sync.pull("f", "$P") if way == "pull" else sap.objects.download(*REPORT, file))
    file.write_text(ours(hers))
    assert (await sap.objects.upload(*REPORT, file)).written
    file.write_text(ours(TEXT))
    with pytest.raises(errors.Conflict, match="come from SAP") as caught:
        await sap.objects.upload(*REPORT, file)
    assert sim.source(*REPORT) == ours(hers)
    await sap.objects.upload(*REPORT, file, expected_hash=caught.value.expected_hash)
    assert sim.source(*REPORT) == ours(TEXT)


async def test_accepting_one_edit_leaves_her_other_change_guarded(sap, sim, file):
    await sap.sync.pull("f", "$P")
    hers = TEXT.replace("'ok'", "'hers'").replace("'z'", "'hers too'")
    sim.as_user("ANNA").edit(*REPORT, hers)
    await sap.sync.pull("f")
    file.write_text(edited := hers.replace("'hers'", "'ours'"))
    await sap.sync.accept_sap("f", objects=["PROG:ZA"])
    await sap.sync.sync("f")
    file.write_text(edited := edited.replace("'ours'", "'again'"))
    await sap.sync.sync("f")
    file.write_text(edited.replace("'hers too'", "'z'"))
    await sap.sync.sync("f")
    assert sim.source(*REPORT) == edited


async def test_her_change_is_guarded_after_an_upload_that_had_it(connect, sim, file):
    sap, hers = connect(), TEXT.replace("'ok'", "'hers'")
    await sap.sync.pull("f", "$P")
    sim.as_user("ANNA").edit(*REPORT, hers)
    file.write_text(ours(hers))
    await sap.objects.upload(*REPORT, file)
    file.write_text(ours(TEXT))
    with pytest.raises(errors.Conflict, match="hers"):
        await sap.objects.upload(*REPORT, file)


async def test_an_older_xml_file_keeps_her_first_text_symbol(sap, file):
    await sap.sync.pull("f", "$P")
    old = (xml := file.with_suffix(".xml")).read_bytes()
    await sap.on_behalf().objects.set_text_symbols(*REPORT, "001=Hers", activate=True)
    await sap.sync.pull("f")
    xml.write_bytes(old)
    assert "takes back" in repr(await sap.sync.sync("f"))


@pytest.mark.usefixtures("as_chats")
async def test_a_file_keeps_its_base_beside_the_hash_of_another_answer(connect, sim, file, fetch):
    sap = connect()
    await fetch()
    shutil.rmtree("f/.push-base", ignore_errors=True)
    await sap.objects.read(*REPORT)
    digest = (await sap.objects.update(*REPORT, TEXT.replace("'ok'", "'since'"))).parts[0].hash
    file.write_text(ours(TEXT))
    await sap.objects.upload(*REPORT, file, expected_hash=digest)
    assert sim.source(*REPORT) == ours(TEXT).replace("'ok'", "'since'")


@pytest.fixture(params=["pull", "download"])
def fetch(request, sap, sim, file):
    """Brings ANNA's text into the file."""

    async def get(text=TEXT):
        sim.as_user("ANNA").edit(*REPORT, text)
        is_pull = request.param == "pull"
        await (sap.sync.pull("f", "$P") if is_pull else sap.objects.download(*REPORT, file))

    return get


async def refused(call, match):
    with pytest.raises(errors.Conflict, match=match) as caught:
        await call
    return caught.value.expected_hash


async def test_a_taken_back_line_and_a_conflict_are_confirmed_together(connect, sim, file, fetch):
    upload = partial(connect().objects.upload, *REPORT, file)
    await fetch()
    await fetch(hers := TEXT.replace("'ok'", "'hers'"))
    sim.as_user("ANNA").edit(*REPORT, hers.replace("'z'", "'later'"))
    file.write_text(mine := TEXT.replace("'ok'", "'ours'").replace("'z'", "'ours too'"))
    digest = await refused(upload(), "come from SAP")
    digest = await refused(upload(expected_hash=digest), "later")
    file.write_text(merged := f"{mine}\nWRITE 'later'.")
    digest = await refused(upload(expected_hash=digest), "come from SAP")
    await upload(expected_hash=digest)
    assert sim.source(*REPORT) == merged
    file.write_text(mine)
    await refused(upload(), "later")


@pytest.mark.usefixtures("as_chats")
async def test_the_refusal_of_another_call_is_no_merge_of_the_file(connect, sim, file, fetch):
    await fetch()
    sim.as_user("ANNA").edit(*REPORT, hers := TEXT.replace("'ok'", "'hers'"))
    digest = await refused(connect().objects.update(*REPORT, TEXT.replace("'ok'", "'b'")), "hers")
    file.write_text(ours(TEXT))
    await connect().objects.upload(*REPORT, file, expected_hash=digest)
    assert sim.source(*REPORT) == ours(hers)


async def test_accepting_an_edit_of_her_line_does_not_accept_a_newer_change(sap, sim, file):
    await sap.sync.pull("f", "$P")
    sim.as_user("ANNA").edit(*REPORT, hers := TEXT.replace("'ok'", "'hers'"))
    await sap.sync.pull("f")
    file.write_text(TEXT.replace("'ok'", "'ours'"))
    sim.as_user("ANNA").edit(*REPORT, hers.replace("'z'", "'later'"))
    await sap.sync.accept_sap("f", objects=["PROG:ZA"])
    await sap.sync.sync("f")
    assert "'later'" in sim.source(*REPORT)


@pytest.mark.parametrize("lost", ["before the pull", "after it"])
async def test_the_guard_outlives_the_stored_baselines(sap, sim, file, lost):
    await sap.sync.pull("f", "$P")
    sim.as_user("ANNA").edit(*REPORT, hers := TEXT.replace("'ok'", "'hers'"))
    if lost == "before the pull":
        shutil.rmtree("f/.push-base")
    await sap.sync.pull("f")
    shutil.rmtree("f/.push-base")
    for text, result in ((TEXT, hers), (hers, ours(hers))):
        file.write_text(ours(text))
        await sap.sync.sync("f")
        assert sim.source(*REPORT) == result


@pytest.mark.parametrize("has_changed_again", [False, True])
async def test_an_upload_without_its_baseline_shows_what_would_go(
    sap, sim, file, has_changed_again
):
    unrecorded = sap.on_behalf().sync  # So the shown texts lack the baseline too.
    await unrecorded.pull("f", "$P")
    sim.as_user("ANNA").edit(*REPORT, hers := TEXT.replace("'ok'", "'hers'"))
    await unrecorded.pull("f")
    shutil.rmtree("f/.push-base")
    digest = None
    if has_changed_again:
        sim.as_user("ANNA").edit(*REPORT, f"{hers}\nWRITE 'later'.")
        digest = (await sap.objects.read(*REPORT)).hash
    file.write_text(ours(TEXT))
    digest = await refused(sap.objects.upload(*REPORT, file, expected_hash=digest), "hers")
    assert (await sap.objects.upload(*REPORT, file, expected_hash=digest, check=False)).written


async def test_a_line_that_was_merged_by_hand_is_guarded(sap, sim, file):
    await sap.sync.pull("f", "$P")
    sim.as_user("ANNA").edit(*REPORT, TEXT.replace("'ok'", "'hers'"))
    for words in ("'ours'", "'ours hers'", "'ours'"):
        file.write_text(TEXT.replace("'ok'", words))
        await sap.sync.sync("f")
    assert "'ours hers'" in sim.source(*REPORT)


async def test_a_download_names_no_hash_as_it_shows_no_lines(sap, sim, file):
    await sap.objects.read(*REPORT)
    sim.as_user("ANNA").edit(*REPORT, ours(TEXT))
    with revocable_reads() as reads:
        await sap.objects.download(*REPORT, file)
        assert reads.expected_hash == ""
        await sap.objects.read(*REPORT)
        assert len(reads.expected_hash) == 16


@pytest.mark.parametrize(
    "texts",
    [
        "A|ELSE||1|ELSE||2|Z A||1|ELSE||ELSE|2|Z A|ELSE||ours|ELSE||2|Z",
        "A|ELSE||C|1|C|2|Z A|ELSE||C|C|2|Z A|ELSE|C|C|1|C|2|Z",
        "A|1|2|C||C|C|3|Z A|1|C||2|C|C|3|Z A|1|2|C||C|ELSE|3|Z",
        "A|1|E|E|2|E|E|E|3|Z A|1|E|E|E|2|E|E|3|Z A|ours|E|E|2|E|E|E|3|Z",
    ],
)
def test_twin_lines_do_not_hide_her_change(texts):
    old, hers, stale = texts.replace("|", "\n").split(" ")
    assert incoming.taken_back(incoming.moved_on([], old, hers, is_incoming=True), hers, stale)


def edited(chance, text):
    """A line is added, changed, deleted or moved. Some lines have twins."""
    lines = text.split("\n")
    at, new = chance.randrange(len(lines)), chance.choice(["ENDIF.", f"x = {chance.random()}."])
    how = chance.choice(["add", "change", "delete", "move"])
    old = new if how == "add" else lines.pop(at)
    if how != "delete":
        lines.insert(
            chance.randrange(len(lines)) if how == "move" else at, old if how == "move" else new
        )
    return "\n".join(lines)


def test_a_file_that_passes_gives_what_a_merge_would():
    chance, refused = random.Random(1), 0
    for _ in range(500):
        hers, stale = edited(chance, TEXT), edited(chance, TEXT)
        base = merge(TEXT, hers, f"* Our synced edit\n\n{TEXT}") or hers
        changes = incoming.moved_on([], TEXT, hers, is_incoming=True)
        changes = incoming.moved_on(changes, hers, base, is_incoming=False)
        if incoming.taken_back(changes, base, stale):
            refused += 1
        else:
            assert merge(TEXT, stale, hers) in {stale, None}
    assert refused > 400
