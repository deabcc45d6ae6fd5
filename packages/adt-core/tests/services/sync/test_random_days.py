"""A user edits, restores and sends a file while a colleague works, in seeded random order.

Each line has a word of its own. One of hers may go only if the user has dropped it on purpose, or
has confirmed a diff that showed it.
"""

import contextlib
import random
import re
import shutil

import pytest

from adt_core import errors

REPORT = ("PROG", "ZA")
TEXT = "\n".join(["REPORT za.", *(f"WRITE 'old{number}'." for number in range(12))])


def hers_in(text):
    return set(re.findall(r"hers\d+", text))


def edited(chance, text, word):
    lines = text.strip().split("\n")
    at = chance.randrange(1, len(lines))
    lines[at : at + chance.randrange(2)] = [f"WRITE '{word}'."]
    return "\n".join(lines)


async def sync(sap, _file, *, confirms):
    """The diffs that were confirmed."""
    [outcome] = (await sap.sync.sync("f")).objects
    shown = "".join(each.diff or "" for each in outcome.files)
    if not (confirms and shown):
        return ""
    await sap.sync.accept_sap("f", objects=["PROG:ZA"])
    await sap.sync.sync("f")
    return shown


async def upload(sap, file, *, confirms):
    shown, digest = "", None
    for _ in range(4):
        try:
            await sap.objects.upload(*REPORT, file, expected_hash=digest)
        except errors.Conflict as error:
            if not confirms:
                return ""
            shown, digest = shown + error.message, error.expected_hash
        else:
            return shown
    pytest.fail(f"The refusals do not lead on: {shown}")


@pytest.mark.usefixtures("as_chats")
@pytest.mark.parametrize("is_synced", [True, False])
@pytest.mark.parametrize("seed", range(12))
async def test_no_line_of_hers_goes_unseen(sim, connect, tmp_path, monkeypatch, seed, is_synced):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda _: None)
    chance, sap = random.Random(seed), connect(check_before_write=False)
    file = tmp_path / "f/za.prog.abap"

    async def fetch():
        if is_synced:
            await sap.sync.pull("f", "$P", merge=chance.random() < 0.7)
        else:
            with contextlib.suppress(errors.Conflict):  # It has edits that were not sent.
                await sap.objects.download(*REPORT, file, version="auto")

    sim.add(*REPORT, TEXT, "$P")
    await fetch()
    earlier, dropped = [], set()
    for number in range(30):
        earlier.append(text := file.read_text())
        before = sim.source(*REPORT)
        match chance.choices(
            ["anna", "fetch", "edit", "restore", "lose", "send"], [5, 5, 5, 2, 1, 6]
        )[0]:
            case "anna":
                sim.as_user("ANNA").edit(*REPORT, edited(chance, before, f"hers{number}"))
            case "fetch":
                await fetch()
            case "edit":
                file.write_text(edited(chance, text, f"ours{number}"))
                dropped |= hers_in(text) - hers_in(file.read_text())
            case "restore":
                file.write_text(chance.choice(earlier))
            case "lose":
                shutil.rmtree("f/.push-base", ignore_errors=True)
            case "send":
                send = chance.choice([sync, upload]) if is_synced else upload
                dropped |= hers_in(await send(sap, file, confirms=chance.random() < 0.4))
                assert hers_in(before) - hers_in(sim.source(*REPORT)) <= dropped
