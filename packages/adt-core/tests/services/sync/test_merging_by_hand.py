"""After a conflict, a sync writes a merged file, and no file that would drop SAP's change."""

import pytest

from adt_core import errors


def report(numbers):
    return "\n".join(["REPORT ztax.", *(f"WRITE '{each}'." for each in numbers)])


@pytest.fixture(autouse=True)
def _in_scratch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
def conflict(sim, sap, tmp_path):
    async def make(mine, theirs):
        sim.add("PROG", "ZTAX", report("123456"), "$P")
        await sap.sync.pull("f", "$P")
        sim.as_user("ANNA").edit("PROG", "ZTAX", report(theirs))
        file = tmp_path / "f/ztax.prog.abap"
        file.write_text(report(mine))
        return file

    return make


@pytest.mark.parametrize(
    ("mine", "theirs", "then", "is_written"),
    [
        ("1m3456", "1t3456", "1x3456", True),
        ("1m3456", "1t3456", "1mt3456", True),
        ("1m3456", "12t456", "1mt456", True),
        ("12m3456", "12t3456", "12tm3456", True),
        ("1m3456", "13456", "1x3456", True),
        ("1m3456", "1t345u", "1x345u", True),
        ("1m3456", "1t3456", "1m3456", False),
        ("1m3456", "1t3456", "1m345x", False),
        ("1m3456", "13456", "1m345x", False),
        ("1m3456", "12t456", "1x3456", False),
        ("12m3456", "12t3456", "12x3456", False),
        ("1m3456", "1tuv3456", "1x3456", False),
        ("1m3456", "1t345u", "1x3456", False),
        ("1m34n6", "1t34u6", "1x34n6", False),
    ],
)
async def test_only_a_merge_resolves_a_conflict(sim, sap, conflict, mine, theirs, then, is_written):
    file = await conflict(mine, theirs)
    assert (await sap.sync.sync("f")).objects[0].files[0].diff
    file.write_text(report(then))
    await sap.sync.status("f")
    assert (await sap.sync.sync("f")).ok == is_written
    assert sim.source("PROG", "ZTAX") == report(then if is_written else theirs)


async def test_a_change_that_was_never_shown_is_not_taken_as_merged(sim, sap, conflict):
    file = await conflict("1m3456", "1t3456")
    await sap.sync.status("f")
    sim.as_user("ANNA").edit("PROG", "ZTAX", report("1u3456"))
    file.write_text(report("1x3456"))
    assert "+WRITE 'u'." in (await sap.sync.sync("f")).objects[0].files[0].diff


async def test_a_pull_adds_the_changes_that_did_not_conflict(sap, conflict):
    file = await conflict("1m3456", "1t345u")
    await sap.sync.pull("f")
    file.write_text(report("1x3456"))
    await sap.sync.pull("f", merge=True)
    assert file.read_text() == report("1x345u") + "\n"


@pytest.mark.parametrize(("then", "action"), [("1mt3456", "sync"), ("12t3456", "pull")])
async def test_her_line_is_guarded_however_it_came_into_the_file(sim, sap, conflict, then, action):
    file = await conflict("1m3456", "12t3456")
    file.write_text(report(then))
    assert (await getattr(sap.sync, action)("f")).ok
    file.write_text(report("1m3456"))
    assert not (await sap.sync.sync("f")).ok
    assert sim.source("PROG", "ZTAX") == report(then)


@pytest.fixture
def older(sim, sap, tmp_path):
    """A file that is made from its first pull, after others have brought ANNA's changes."""

    async def make(mine, theirs):
        sim.add("PROG", "ZTAX", steps("123456"), "$P")
        await sap.sync.pull("f", "$P")
        for version in theirs.split():
            sim.as_user("ANNA").edit("PROG", "ZTAX", steps(version))
            await sap.sync.pull("f")
        file = tmp_path / "f/ztax.prog.abap"
        file.write_text(steps(mine))
        return file

    return make


def steps(names):
    hers = {"t": "DELETE FROM ztax.", "u": "COMMIT WORK AND WAIT.", "v": "DELETE FROM ztax_old."}
    hers["h"] = "WRITE 'her'."
    return "\n".join(["REPORT ztax.", *(hers.get(x, f"WRITE '{x}'.") for x in names)])


@pytest.mark.parametrize(
    "theirs",
    [
        "1t3456",
        "12t3456",
        "13456",
        "12t3456 12tu3456",
        "1t3456 1v3456",
        "12t3456 12v3456",
        "12h3456",
    ],
)
@pytest.mark.parametrize("mine", ["123456", "12345m", "12m456"])
async def test_an_older_file_does_not_take_back_what_a_pull_brought(sim, sap, older, mine, theirs):
    file = await older(mine, theirs)
    [refused] = (await sap.sync.sync("f")).objects
    assert "come from SAP" in refused.files[0].note
    with pytest.raises(errors.Conflict, match="come from SAP"):
        await sap.objects.upload("PROG", "ZTAX", file)
    await sap.sync.pull("f", merge=True)
    assert (file.read_text(), sim.source("PROG", "ZTAX")) == (
        steps(mine),
        steps(theirs.split()[-1]),
    )


async def test_a_pulled_change_is_dropped_on_purpose(sim, sap, older):
    await older("123456", "1t3456")
    await sap.sync.accept_sap("f", objects=["PROG:ZTAX"])
    assert (await sap.sync.sync("f")).ok
    assert sim.source("PROG", "ZTAX") == steps("123456")


@pytest.mark.parametrize("mine", ["1vu3456", "1u3456", "1v3456"])
async def test_a_line_like_hers_or_one_of_hers_does_not_make_a_file_new(sim, sap, older, mine):
    await older(mine, "1tu3456")
    assert not (await sap.sync.sync("f")).ok
    assert sim.source("PROG", "ZTAX") == steps("1tu3456")
    await sap.sync.accept_sap("f", objects=["PROG:ZTAX"])
    assert (await sap.sync.sync("f")).ok
    assert sim.source("PROG", "ZTAX") == steps(mine)


async def test_an_older_file_that_has_changed_some_of_what_she_deleted(sim, sap, older):
    await older("1m3456", "1456")
    assert not (await sap.sync.sync("f")).ok
    assert sim.source("PROG", "ZTAX") == steps("1456")


@pytest.mark.parametrize("mine", ["1tu345m", "1tmu345", "mtu3456t"])
async def test_other_lines_can_be_changed_around_pulled_ones(sim, sap, older, mine):
    await older(mine, "1tu3456")
    assert (await sap.sync.sync("f")).ok
    assert sim.source("PROG", "ZTAX") == steps(mine)


async def test_an_older_xml_file_does_not_delete_a_message(sim, sap, tmp_path):
    messages = [{"number": "001", "text": "One"}, {"number": "002", "text": "Hers"}]
    sim.add_document("MSAG", "ZM", "$P", messages=messages[:1])
    await sap.sync.pull("f", "$P")
    old = (file := tmp_path / "f/zm.msag.xml").read_bytes()
    sim.as_user("ANNA").edit_document("MSAG", "ZM", messages=messages)
    await sap.sync.pull("f")
    file.write_bytes(old)
    assert not (await sap.sync.sync("f")).ok
    assert len(sim.document("MSAG", "ZM")["messages"]) == 2
