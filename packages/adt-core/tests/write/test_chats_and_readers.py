"""Chats of one caller cannot be told apart, so none may replace another's lines by a guess.

The tasks and threads of a program can, and each goes by what it has read itself.
"""

import asyncio
import re

import pytest

from adt_core import blocking, errors

REPORT = ("PROG", "ZA")
TEXT = "REPORT za.\nFORM f.\n  WRITE 'f'.\nENDFORM.\n\nFORM g.\n  WRITE 'g'.\nENDFORM."


@pytest.fixture(autouse=True)
def _report(sim):
    sim.add(*REPORT, TEXT)


@pytest.fixture
def step(sap):
    """Makes one call as a task of its own, as a server does. A write changes form f."""

    def call(kind, word="", **options):
        text = TEXT.replace("'f'", f"'{word}'")
        calls = {
            "read": lambda: sap.objects.read(*REPORT, version="auto"),
            "update": lambda: sap.objects.update(*REPORT, text, **options),
            "unit": lambda: sap.objects.replace_unit(*REPORT, "f", f"  WRITE '{word}'.", **options),
            "undo": lambda: sap.changes.undo(type=REPORT[0], name=REPORT[1]),
        }
        return asyncio.create_task(calls[kind]())

    return call


async def hash_in_refusal(call, shown):
    with pytest.raises(errors.Conflict, match=re.escape(f"+  WRITE '{shown}'.")) as caught:
        await call
    return re.search(r'expected_hash="(\w+)"', caught.value.hint)[1]


@pytest.mark.parametrize("kind", ["update", "unit"])
async def test_a_chat_that_passes_its_last_hash_changes_a_line_again_and_again(sim, step, kind):
    await step("read")
    digest = None
    for word in ("x", "y", "f", "x"):
        digest = (await step(kind, word, expected_hash=digest)).parts[0].hash
        assert sim.source(*REPORT) == TEXT.replace("'f'", f"'{word}'")


@pytest.mark.usefixtures("as_chats")
async def test_a_hash_also_stands_for_what_came_with_the_hashes_before_it(sap, sim):
    await sap.objects.read(*REPORT)
    digest = None
    for number, form in enumerate("fgfg"):
        body = f"  WRITE '{form}{number}'."
        result = await sap.objects.replace_unit(*REPORT, form, body, expected_hash=digest)
        digest = result.parts[0].hash
    assert re.findall(r"'(\w+)'", sim.source(*REPORT)) == ["f2", "g3"]


@pytest.mark.usefixtures("as_chats")
async def test_a_hash_does_not_stand_for_a_line_that_an_undo_has_brought_back(sap, sim, step):
    await step("read")
    digest = (await step("unit", "x")).parts[0].hash
    digest = (await step("unit", "y", expected_hash=digest)).parts[0].hash
    await step("undo")
    other = await sap.objects.replace_unit(*REPORT, "g", "  WRITE 1.", expected_hash=digest)
    await step("read")
    await hash_in_refusal(step("unit", "z", expected_hash=other.parts[0].hash), "x")


@pytest.mark.usefixtures("as_chats")
@pytest.mark.parametrize("author", ["ANNA", "another chat"])
@pytest.mark.parametrize("theirs", ["same x", "same x y z", "same too also x"])
async def test_lines_that_two_have_both_written_do_not_show_that_one_has_seen_the_other(
    sap, sim, author, theirs
):
    def form(words):
        return "\n".join(f"  WRITE '{word}'." for word in words.split())

    await sap.objects.read(*REPORT)
    if author == "ANNA":
        sim.as_user("ANNA").edit(*REPORT, TEXT.replace("  WRITE 'f'.", form(theirs)))
        await sap.objects.read(*REPORT)
    else:
        await sap.objects.replace_unit(*REPORT, "f", form(theirs))
    ours = form(theirs.partition(" x")[0] + " ours")
    await hash_in_refusal(sap.objects.update(*REPORT, TEXT.replace("  WRITE 'f'.", ours)), "x")
    digest = await hash_in_refusal(sap.objects.replace_unit(*REPORT, "f", ours), "x")
    assert (await sap.objects.replace_unit(*REPORT, "f", ours, expected_hash=digest)).written


@pytest.mark.parametrize(
    ("before", "kind"),
    [
        ("read read update", "update"),
        ("read unit", "unit"),  # The write may be by a chat that has not read the form.
        ("read update", "update"),
        ("read unit read", "unit"),
        ("read unit", "update"),
        ("read unit undo", "unit"),
    ],
)
async def test_a_line_that_another_chat_may_have_changed_takes_the_hash(sim, step, before, kind):
    for number, each in enumerate(before.split()):
        await step(each, f"w{number}")
    theirs = re.search(r"'(\w+)'", sim.source(*REPORT))[1]
    await hash_in_refusal(step(kind, "ours"), theirs)
    await step("read")  # It may be by yet another chat.
    digest = await hash_in_refusal(step(kind, "ours"), theirs)
    for word in ("ours", "again"):
        digest = (await step(kind, word, expected_hash=digest)).parts[0].hash
        assert sim.source(*REPORT) == TEXT.replace("'f'", f"'{word}'")


@pytest.mark.usefixtures("as_chats")
async def test_the_hash_of_a_small_edit_does_not_stand_for_the_rest(sap, sim, step):
    await step("read")
    await step("read")
    await sap.objects.update(*REPORT, TEXT.replace("'g'", "'other chat'"))
    digest = (await step("unit", "x")).parts[0].hash
    with pytest.raises(errors.Conflict, match="other chat"):
        await step("update", "y", expected_hash=digest)
    assert "'other chat'" in sim.source(*REPORT)


@pytest.mark.usefixtures("as_chats")
async def test_a_refusal_of_another_chat_does_not_change_what_a_hash_stands_for(sim, step):
    await step("read")
    await step("read")
    sim.as_user("ANNA").edit(*REPORT, TEXT.replace("'g'", "'hers'"))
    digest = (await step("update", "x")).parts[0].hash
    assert await hash_in_refusal(step("update", "other chat"), "hers") != digest
    await step("update", "y", expected_hash=digest)
    assert sim.source(*REPORT) == TEXT.replace("'g'", "'hers'").replace("'f'", "'y'")


@pytest.mark.usefixtures("as_chats")
@pytest.mark.parametrize("has_read", [False, True])
async def test_a_text_made_from_a_refusal_does_not_replace_a_later_change(sap, sim, step, has_read):
    if has_read:
        await step("read")
    shown = TEXT.replace("'f'", "'hers'").replace("'g'", "'hers too'")
    sim.as_user("ANNA").edit(*REPORT, shown)
    with pytest.raises(errors.Conflict, match="hers too"):
        await step("update", "x")
    sim.as_user("ANNA").edit(*REPORT, shown.replace("'hers'", "'later'"))
    await step("read")
    await hash_in_refusal(sap.objects.update(*REPORT, shown.replace("'hers'", "'y'")), "later")


async def test_an_undone_change_that_is_sent_with_a_new_one_is_not_dropped(sap, sim):
    await sap.objects.read(*REPORT)
    first = TEXT.replace("'f'", "'x'")
    await sap.changes.undo((await sap.objects.update(*REPORT, first)).journal_id)
    both = first.replace("'g'", "'y'")
    digest = await hash_in_refusal(sap.objects.update(*REPORT, both), "f")
    await sap.objects.update(*REPORT, both, expected_hash=digest)
    assert sim.source(*REPORT) == both


async def test_a_program_is_not_held_up_by_what_others_have_read(sap, sim, step):
    await step("read")
    sim.as_user("ANNA").edit(*REPORT, TEXT.replace("'f'", "'hers'"))
    text = (await sap.objects.read(*REPORT)).text
    assert (await sap.objects.update(*REPORT, text.replace("'hers'", "'ours'"))).written


async def test_a_program_does_not_build_on_what_others_have_read(sap, sim, step):
    await sap.objects.read(*REPORT)
    sim.as_user("ANNA").edit(*REPORT, TEXT.replace("'f'", "'hers'"))
    await step("read")
    await hash_in_refusal(sap.objects.update(*REPORT, TEXT.replace("'f'", "'ours'")), "hers")


async def test_a_thread_is_one_reader_in_all_its_calls(sap, sim):
    def script():
        with blocking.connect(sap.config) as client:
            for old, new in zip("fxy", "xyz", strict=True):
                text = client.objects.read(*REPORT, version="auto").text
                client.objects.update(*REPORT, text.replace(f"'{old}'", f"'{new}'"))

    await asyncio.to_thread(script)
    assert sim.source(*REPORT) == TEXT.replace("'f'", "'z'")


@pytest.mark.usefixtures("as_chats")
@pytest.mark.parametrize(
    "shape", ["  WRITE: 'f',\n    '{}'.", "  TRY.\n    WRITE: 'f'.\n  CATCH {}.\n  ENDTRY."]
)
async def test_what_two_people_write_alike_does_not_show_that_one_has_seen_the_other(
    sap, sim, shape
):
    sim.add(*REPORT, TEXT.replace("WRITE 'f'", "WRITE: 'f'"))
    await sap.objects.read(*REPORT)
    sim.as_user("ANNA").edit(*REPORT, TEXT.replace("  WRITE 'f'.", shape.format("hers")))
    await sap.objects.read(*REPORT)
    with pytest.raises(errors.Conflict, match="hers"):
        await sap.objects.replace_unit(*REPORT, "f", shape.format("ours"))


@pytest.mark.usefixtures("as_chats")
async def test_a_chat_extends_its_own_lists_without_a_hash(sap, sim):
    await sap.objects.create("MSAG", "ZM")
    await sap.objects.create("PROG", "ZLIST", "REPORT zlist.\nDATA: v0 TYPE i.")
    for count, number in enumerate([1, 2, 5, 4], 2):
        message = {"number": number, "shortText": f"Text {number}"}
        await sap.objects.update("MSAG", "ZM", fields={"messages": [message]})
        chain = ",\n  ".join(f"v{each} TYPE i" for each in range(count))
        await sap.objects.update("PROG", "ZLIST", f"REPORT zlist.\nDATA: {chain}.")
    assert len(sim.document("MSAG", "ZM")["messages"]) == 4
    assert sim.source("PROG", "ZLIST").endswith("v3 TYPE i,\n  v4 TYPE i.")


async def test_a_program_that_builds_on_a_refusal_does_not_replace_a_later_change(sap, sim):
    await sap.objects.read(*REPORT)
    sim.as_user("ANNA").edit(*REPORT, TEXT.replace("  WRITE 'f'.", "  WRITE 'hers'."))
    await hash_in_refusal(sap.objects.update(*REPORT, TEXT.replace("'f'", "'x'")), "hers")
    sim.as_user("ANNA").edit(*REPORT, TEXT)
    await hash_in_refusal(sap.objects.update(*REPORT, TEXT.replace("'f'", "'hers too'")), "f")


@pytest.mark.usefixtures("as_chats")
async def test_a_later_item_of_a_set_does_not_replace_what_only_another_chat_has_read(sap, sim):
    await sap.objects.read(*REPORT)
    hers = TEXT.replace("  WRITE 'g'.", "  WRITE 'g'.\n  WRITE 'hers'.")
    sim.as_user("ANNA").edit(*REPORT, hers)
    await sap.objects.read(*REPORT)
    items = []
    await sap.collecting(items).objects.replace(*REPORT, [("FORM g.", "FORM h.")])
    await sap.collecting(items).objects.replace_unit(*REPORT, "h", "  WRITE 'ours'.")
    with pytest.raises(errors.Conflict, match="hers"):
        await sap.changes.apply(items)
    assert sim.source(*REPORT) == hers


@pytest.mark.usefixtures("as_chats")
async def test_her_line_is_not_taken_as_moved_to_where_we_wrote_its_twin(sap, sim):
    await sap.objects.read(*REPORT)
    both = TEXT.replace("FORM f.", "WRITE 1.\nWRITE 2.\n\nFORM f.")
    sim.as_user("ANNA").edit(*REPORT, both.replace("  WRITE 'g'.", "  RETURN.\n  WRITE 'g'."))
    await sap.objects.read(*REPORT)
    with pytest.raises(errors.Conflict, match="RETURN"):
        await sap.objects.update(*REPORT, both.replace("  WRITE 'f'.", "  WRITE 'f'.\n  RETURN."))


@pytest.mark.usefixtures("as_chats")
async def test_the_hash_of_a_small_edit_does_not_open_unread_lines_in_a_set(sap):
    digest = (await sap.objects.replace(*REPORT, [("'f'", "'x'")])).parts[0].hash

    async def send(digest):
        objects = sap.collecting(items := []).objects
        await objects.replace(*REPORT, [("FORM g.", "FORM h.")])
        await objects.replace_unit(*REPORT, "h", "  WRITE 'ours'.", expected_hash=digest)
        return await sap.changes.apply(items)

    with pytest.raises(errors.Conflict, match="not read") as caught:
        await send(digest)
    assert (await send(re.search(r'expected_hash="(\w+)"', str(caught.value))[1])).ok
