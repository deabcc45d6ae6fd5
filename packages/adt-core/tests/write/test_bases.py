"""A replacement is based on the version that it was made from, and drops no line unseen."""

import os
import re

import pytest

import adt_core
from adt_core import errors
from adt_core._context import baseline_store

REPORT, ORDER = ("PROG", "ZA"), ("CLAS", "ZCL_ORDER")
TEXT = "REPORT za.\nWRITE 'a'.\n\nWRITE 'b'.\n\nFORM f.\n  WRITE 'c'.\nENDFORM."
VALUES = [{"low": "X", "description": "Ours"}]


@pytest.fixture(autouse=True)
def _report(sim, tmp_path, monkeypatch):
    sim.add(*REPORT, TEXT)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def anna(sim):
    return lambda old, new, **options: sim.as_user("ANNA").edit(
        *REPORT, lambda text: text.replace(old, new), **options
    )


def send(sap, old, new, **options):
    return sap.objects.update(*REPORT, TEXT.replace(old, new), **options)


async def refusal(call, match):
    """The text of the refusal, and the hash in it."""
    with pytest.raises(errors.Conflict, match=match) as caught:
        await call
    return str(caught.value), re.search(r'expected_hash="(\w+)"', caught.value.hint)[1]


REPLACEMENTS = {
    "update": (lambda o, **k: o.update(*REPORT, "REPORT za.", **k), "WRITE 'b'"),
    "unit": (lambda o, **k: o.replace_unit(*REPORT, "f", "RETURN.", **k), "WRITE 'c'"),
    "method": (lambda o, **k: o.replace_method(ORDER[1], "total", "RETURN.", **k), "LOOP AT"),
    "delete_method": (lambda o, **k: o.delete_method(ORDER[1], "total", check=False, **k), "LOOP"),
    "signature": (
        lambda o, **k: o.replace_signature(ORDER[1], "total", "METHODS total.", check=False, **k),
        "RETURNING",
    ),
    "symbols": (lambda o, **k: o.set_text_symbols("PROG", "ZORDER_REPORT", "001=a", **k), "Orders"),
    "fields": (
        lambda o, **k: o.update("DOMA", "ZORDER_STATUS", fields={"fixedValues": VALUES}, **k),
        '"low"',
    ),
    "function": (lambda o, **k: o.update("FUNC", "Z_ORDER_PRICE", "RETURN.", **k), "add_item"),
}


@pytest.mark.parametrize(("replace", "shown"), REPLACEMENTS.values(), ids=REPLACEMENTS)
async def test_unseen_text_takes_one_more_call(connect, sim, replace, shown):
    text, digest = await refusal(replace(connect().objects), "not read")
    assert shown in text
    assert "METHOD discount" not in text
    await refusal(replace(connect().objects), "not read")
    assert not any(request.method == "PUT" for request in sim.requests)
    assert (await replace(connect().objects, expected_hash=digest)).written


@pytest.mark.parametrize("replace", [r for r, _ in REPLACEMENTS.values()], ids=REPLACEMENTS)
async def test_a_script_can_overwrite(sap, replace):
    assert (await replace(sap.objects, overwrite=True)).written


async def test_what_drops_nothing_needs_no_read(sap):
    assert (await sap.objects.update(*REPORT, TEXT + "\n* more")).written
    assert (await sap.objects.set_text_symbols("PROG", "ZORDER_REPORT", "009=New")).written
    await sap.objects.create("CLAS", "ZCL_NEW")
    source = "CLASS zcl_new DEFINITION PUBLIC.\nENDCLASS.\nCLASS zcl_new IMPLEMENTATION.\nENDCLASS."
    assert (await sap.objects.update("CLAS", "ZCL_NEW", source)).written


async def test_only_the_lines_that_were_shown_count(sap):
    await sap.objects.read_method(ORDER[1], "total")
    await refusal(sap.objects.replace_method(ORDER[1], "discount", "RETURN."), "not read")
    assert (await sap.objects.replace_method(ORDER[1], "total", "RETURN.")).written
    await sap.objects.read_public(*ORDER)
    assert (await REPLACEMENTS["signature"][0](sap.objects)).written

    await sap.objects.read_lines(*REPORT, 1, 3)
    await refusal(sap.objects.update(*REPORT, "REPORT za."), "not read")
    await sap.objects.read_lines(*REPORT, 4, None)
    assert (await sap.objects.update(*REPORT, "REPORT za.")).written


async def test_only_the_messages_that_were_shown_count(sap, sim):
    sim.add_document("MSAG", "ZM", messages=[{"number": f"00{n}", "text": f"t{n}"} for n in (1, 2)])
    await sap.documents.message_class("ZM", numbers=[1])

    def reword(number):
        messages = [{"number": number, "shortText": "New"}]
        return sap.objects.update("MSAG", "ZM", fields={"messages": messages})

    await refusal(reword("002"), "not read")
    assert (await reword("001")).written


async def test_a_new_client_keeps_her_fixed_value(connect, sim):
    await connect().documents.domain("ZORDER_STATUS")
    sim.as_user("ANNA").edit_document(
        "DOMA", "ZORDER_STATUS", fixed_values=[{"low": "H", "text": "Hers"}]
    )
    text, _ = await refusal(REPLACEMENTS["fields"][0](connect().objects), "no longer as you read")
    assert "Hers" in text


async def test_a_later_read_by_another_chat_is_not_the_base(sap, sim, anna):
    await sap.objects.read(*REPORT)
    anna("'a'", "'hers'")
    await sap.objects.read(*REPORT)
    assert "'hers'" in (await send(sap, "'b'", "'ours'")).parts[0].merged
    assert sim.source(*REPORT) == TEXT.replace("'a'", "'hers'").replace("'b'", "'ours'")


async def test_a_text_that_fits_two_versions_is_refused_with_the_diff(sap, sim, anna):
    await sap.objects.read(*REPORT)
    anna("'c'", "'hers'")
    await sap.objects.read(*REPORT)
    for _ in range(2):
        call = sap.objects.replace_unit(*REPORT, "f", "  WRITE 'ours'.")
        text, digest = await refusal(call, "several versions")
        assert "+  WRITE 'hers'." in text
    await sap.objects.replace_unit(*REPORT, "f", "  WRITE 'ours'.", expected_hash=digest)
    assert (await sap.objects.replace_unit(*REPORT, "f", "  WRITE 'again'.")).written


async def test_a_shorter_version_is_not_taken_for_the_base_just_for_that(sap, anna):
    await sap.objects.read(*REPORT)
    anna("WRITE 'a'.\n\nWRITE 'b'.", "WRITE 'hers'.")
    await sap.objects.read(*REPORT)
    await refusal(send(sap, "WRITE 'a'.\n\nWRITE 'b'.", "WRITE 'ours'."), "'hers'")


async def test_a_program_settles_a_conflict_by_reading_and_reworking_its_text(sap, sim, anna):
    await sap.objects.read(*REPORT)
    anna("'a'", "'hers'")
    await refusal(send(sap, "'a'", "'ours'"), "no longer as you read")
    await sap.objects.read(*REPORT)
    await refusal(send(sap, "'a'", "'ours'"), "'hers'")
    await sap.objects.read(*REPORT)
    await send(sap, "'a'", "'both'")
    assert sim.source(*REPORT) == TEXT.replace("'a'", "'both'")


@pytest.mark.parametrize("rereads", [False, True])
@pytest.mark.parametrize("old", ["WRITE 'a'.", "ENDFORM."], ids=["changed", "added"])
async def test_a_program_edits_the_same_line_again_and_again(connect, sim, old, rereads):
    await connect().objects.read(*REPORT)
    for number in range(4):
        new = f"WRITE {number}." + ("\nENDFORM." if old == "ENDFORM." else "")
        await send(connect(), old, new)
        assert sim.source(*REPORT) == TEXT.replace(old, new)
        if rereads:
            await connect().objects.read(*REPORT, version="auto")


async def test_two_chats_that_read_the_same_line_do_not_both_change_it(sap, sim):
    for _ in range(2):
        await sap.objects.read(*REPORT)
    await send(sap, "'a'", "'first'")
    await refusal(send(sap, "'a'", "'second'"), "'first'")


async def test_ones_own_last_change_is_reverted_at_once_and_hers_with_the_hash(sap, sim, anna):
    await sap.objects.read(*REPORT)
    await send(sap, "'a'", "'ours'")
    await sap.objects.update(*REPORT, TEXT)
    assert sim.source(*REPORT) == TEXT
    anna("'a'", "'hers'")
    _, digest = await refusal(sap.objects.update(*REPORT, TEXT), "'hers'")
    await sap.objects.update(*REPORT, TEXT, expected_hash=digest)
    assert sim.source(*REPORT) == TEXT


async def test_an_edit_is_tried_anew_after_its_undo_but_not_after_somebody_elses(sap, sim):
    await sap.objects.read(*REPORT)
    await sap.changes.undo((await send(sap, "'a'", "'first'")).journal_id)
    second = await send(sap, "'a'", "'second'")
    await sap.on_behalf().changes.undo(second.journal_id)
    await refusal(send(sap, "'a'", "'third'"), "no longer as you read")


async def test_a_stale_text_does_not_bring_back_what_another_chat_has_undone(sap, sim):
    await sap.objects.read(*REPORT)
    first = await sap.objects.replace(*REPORT, [("'a'", "'first'")])
    second = await sap.objects.replace_unit(*REPORT, "f", "  WRITE 'second'.")
    await sap.changes.undo(second.journal_id)
    stale = (await sap.objects.read(*REPORT, version="auto")).text
    await sap.changes.undo(first.journal_id)
    await refusal(sap.objects.update(*REPORT, stale.replace("'c'", "'third'")), "'first'")
    assert sim.source(*REPORT) == TEXT


async def test_a_chat_that_went_on_unaware_of_an_undo_does_not_repeat_the_change(sap, sim):
    await sap.objects.read(*REPORT)
    first = await sap.objects.replace(*REPORT, [("'a'", "'first'")])
    await sap.changes.undo(first.journal_id)
    await sap.objects.replace(*REPORT, [("'b'", "'second'")])
    now = (await sap.objects.read(*REPORT, version="auto")).text
    stale = now.replace("'a'", "'first'").replace("'c'", "'third'")
    _, digest = await refusal(sap.objects.update(*REPORT, stale), "taken back")
    assert sim.source(*REPORT) == now
    await sap.objects.update(*REPORT, stale, expected_hash=digest)
    assert sim.source(*REPORT) == stale


async def test_the_hash_of_a_merge_stands_for_what_the_caller_sent(sap, sim, anna):
    await sap.objects.read(*REPORT)
    anna("'a'", "'hers'")
    merged = await send(sap, "'b'", "'ours'")
    await send(sap, "'b'", "'again'", expected_hash=merged.parts[0].hash)
    assert sim.source(*REPORT) == TEXT.replace("'a'", "'hers'").replace("'b'", "'again'")


@pytest.mark.usefixtures("as_chats")
async def test_a_text_from_before_a_delete_does_not_replace_the_new_object(sap, sim):
    await sap.objects.read(*REPORT)
    await sap.objects.delete(*REPORT)
    await sap.objects.create(*REPORT, "REPORT za.\nWRITE 'new'.")
    await refusal(send(sap, "'a'", "'old chat'"), "'new'")
    await sap.objects.update(*REPORT, "REPORT za.\nWRITE 'new'.\nWRITE 'more'.")
    assert "'more'" in sim.source(*REPORT)


@pytest.mark.parametrize("words", ["xxx", "xyz"])
async def test_a_script_creates_edits_and_deletes_again_and_again(sap, sim, words):
    await sap.objects.delete(*REPORT)
    for word in words:
        await sap.objects.create(*REPORT, TEXT)
        for new in (f"'{word}1'", f"'{word}2'"):
            await send(sap, "'a'", new)
            assert sim.source(*REPORT) == TEXT.replace("'a'", new)
        await sap.objects.set_text_symbols(*REPORT, f"001={word}")
        await sap.objects.delete(*REPORT)


async def test_a_pulled_file_is_based_on_its_pull(connect, sim, anna, tmp_path):
    sap, file = connect(), tmp_path / "work" / "za.prog.abap"
    await sap.sync.pull("work", "$TMP", objects=["PROG:ZA"])
    anna("'a'", "'hers'")
    await sap.objects.read(*REPORT)
    for word in ("'ours'", "'again'"):
        file.write_text(TEXT.replace("'b'", word))
        await sap.objects.upload(*REPORT, file)
        assert sim.source(*REPORT) == TEXT.replace("'a'", "'hers'").replace("'b'", word)
    assert (await sap.sync.status("work", objects=["PROG:ZA"])).objects[0].files[0].state == (
        "sap_changed"
    )


@pytest.mark.usefixtures("as_chats")
async def test_the_text_of_a_pulled_file_needs_a_read_and_is_based_on_its_pull(connect, sim, anna):
    sap = connect()
    await sap.sync.pull("work", "$TMP", objects=["PROG:ZA"])
    await refusal(sap.objects.replace_unit(*REPORT, "f", "RETURN."), "have not read")
    anna("'a'", "'hers'")
    await sap.objects.read(*REPORT)
    await send(sap, "'b'", "'ours'")
    assert sim.source(*REPORT) == TEXT.replace("'a'", "'hers'").replace("'b'", "'ours'")


@pytest.mark.parametrize("activate", [False, True])
@pytest.mark.parametrize("hers", ["WRITE 'hers'.\n", ""], ids=["changed", "deleted"])
async def test_a_checkout_without_state_does_not_overwrite_her(
    connect, sim, anna, tmp_path, activate, hers
):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "za.prog.abap").write_text(TEXT)
    anna("WRITE 'a'.\n", hers, activate=activate)
    sap = connect()
    await sap.sync.status("work", "$TMP")
    assert not (await sap.sync.sync("work")).ok
    assert sim.source(*REPORT) == TEXT.replace("WRITE 'a'.\n", hers)


async def test_callers_and_systems_do_not_share_what_they_saw(sap, tmp_path, is_private):
    await sap.objects.read(*REPORT)
    async with adt_core.connect(sap.config, caller="ben") as ben:
        await refusal(send(ben, "'a'", "'his'"), "not read")
    files = list((tmp_path / "home" / "state" / "shown").iterdir())
    assert len(files) == 2
    # On Windows, the files inherit their folder's permissions.
    assert all(map(is_private, files if os.name == "posix" else [files[0].parent]))
    with pytest.raises(errors.Refused, match="own files"):
        await sap.objects.read_file(files[0])


@pytest.mark.parametrize("fault", ["no folder", "damaged"])
async def test_a_store_that_fails_does_not_fail_the_read(sap, anna, tmp_path, fault):
    folder = tmp_path / "home" / "state" / "shown"
    folder.parent.mkdir(parents=True, exist_ok=True)
    if fault == "damaged":
        folder.mkdir()
        (folder / f"{sap.config.identity}-1.sqlite").write_text("not a database" * 99)
    else:
        folder.touch()
    await sap.objects.read(*REPORT)
    anna("'a'", "'hers'")
    assert (await send(sap, "'b'", "'ours'")).parts[0].merged


@pytest.mark.skipif(os.name != "posix", reason="Windows does not remove an open file.")
async def test_an_open_store_follows_a_file_that_was_replaced(tmp_path):
    store, record = baseline_store.BaselineStore, baseline_store.SeenText
    kept, other = store(tmp_path, "me", keeps_open=True), store(tmp_path, "me")
    kept.add([("a", record("lost"))])
    kept.path.unlink()
    other.add([("a", record("theirs"))])
    kept.add([("a", record("ours"))])
    for each in (kept, other):
        assert [seen.text for seen in each.of("a")] == ["theirs", "ours"]
    await kept.close()


def test_the_store_keeps_its_limits(tmp_path, monkeypatch):
    store, record = baseline_store.BaselineStore(tmp_path, "me"), baseline_store.SeenText
    store.add([("a", record("read", how="read"))])
    store.add(("a", record(f"written {n}")) for n in range(40))
    assert [each.text for each in store.of("a")[:2]] == ["read", "written 8"]

    monkeypatch.setattr(baseline_store, "MAX_BYTES", 200_000)
    for number in range(40):
        store.add([(str(number), record(os.urandom(10_000).hex()))])
    assert (store.of("a"), len(store.of("39"))) == ([], 1)
    assert store.path.stat().st_size < 250_000

    monkeypatch.setattr(baseline_store, "MAX_AGE", -1)
    assert store.of("39") == []
