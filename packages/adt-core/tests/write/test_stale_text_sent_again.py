"""A refused text stays refused although another chat of the caller has read the object since."""

import re

import pytest

from adt_core import errors

pytestmark = pytest.mark.usefixtures("as_chats")

REPORT = ("PROG", "ZA")
TEXT = "REPORT za.\nWRITE 'a'.\n\nWRITE 'b'.\n\nFORM f.\n  WRITE 'c'.\nENDFORM."
OURS = TEXT.replace("'c'", "'ours'")
HERS = {
    "changed": TEXT.replace("'c'", "'hers'"),
    "added": TEXT.replace("'c'.", "'c'.\n  WRITE 'hers'."),
    "twice": TEXT.replace("'c'", "'hers'").replace("'a'", "'hers too'"),
}


@pytest.fixture(params=HERS)
def hers(request):
    return HERS[request.param]


@pytest.fixture(params=["update", "replace_unit"])
def send(request, connect):
    """Each call comes from a new client, as after a restart."""

    def update(text, **options):
        return connect().objects.update(*REPORT, text, **options)

    def replace_unit(text, **options):
        return connect().objects.replace_unit(*REPORT, "f", text[text.index("FORM f") :], **options)

    return update if request.param == "update" else replace_unit


async def refused(call):
    with pytest.raises(errors.Conflict, match="'hers") as caught:
        await call
    return re.search(r'expected_hash="(\w+)"', caught.value.hint)[1]


@pytest.fixture
async def digest(sap, sim, hers, send):
    """The hash in the first refusal, after which somebody has read."""
    sim.add(*REPORT, TEXT)
    await sap.objects.read(*REPORT)
    sim.as_user("ANNA").edit(*REPORT, hers)
    found = await refused(send(OURS))
    await sap.objects.read(*REPORT)
    return found


async def test_the_same_text_is_refused_until_it_names_the_hash(sap, sim, hers, send, digest):
    for _ in range(3):
        assert await refused(send(OURS)) == digest
        await sap.objects.read(*REPORT)
    assert sim.source(*REPORT) == hers
    assert (await send(OURS, expected_hash=digest)).written


async def test_once_it_is_written_its_lines_can_be_changed_and_changed_back(sim, send, digest):
    for word in ("'ours'", "'again'", "'ours'"):
        digest = (await send(TEXT.replace("'c'", word), expected_hash=digest)).parts[0].hash
        assert sim.source(*REPORT).endswith(f"FORM f.\n  WRITE {word}.\nENDFORM.")


@pytest.mark.usefixtures("digest")
async def test_it_is_refused_with_one_more_change_elsewhere(sap):
    await refused(sap.objects.update(*REPORT, OURS.replace("'b'", "'more'")))


@pytest.mark.usefixtures("digest")
async def test_it_is_refused_after_more_changes_by_her_and_by_the_other_chat(sap, sim, hers, send):
    await sap.objects.update(*REPORT, hers.replace("'b'", "'other chat'"))
    await refused(send(OURS))
    sim.as_user("ANNA").edit(*REPORT, lambda text: text.replace("'hers'", "'hers anew'"))
    await sap.objects.read(*REPORT, version="auto")
    await refused(send(OURS))


@pytest.mark.parametrize("hers", [HERS["twice"]])
@pytest.mark.usefixtures("digest")
async def test_a_new_text_that_lacks_her_other_change_is_refused(sap):
    await refused(sap.objects.update(*REPORT, TEXT.replace("'c'", "'second try'")))


@pytest.mark.usefixtures("digest")
async def test_a_text_that_keeps_her_lines_needs_no_hash(sim, hers, send):
    both = hers.replace("'hers'.", "'hers'.\n  WRITE 'ours'.")
    await send(both)
    assert sim.source(*REPORT) == both


@pytest.mark.parametrize("new", ["'both'.", "'c'."], ids=["rewrites", "reverts"])
async def test_a_text_without_her_lines_needs_the_hash(sim, send, digest, new):
    await refused(send(TEXT.replace("'c'.", new)))
    await send(TEXT.replace("'c'.", new), expected_hash=digest)
    assert sim.source(*REPORT).endswith(f"FORM f.\n  WRITE {new}\nENDFORM.")


async def test_retries_of_one_chat_do_not_stand_for_a_second_reader(sap, sim, send):
    sim.add(*REPORT, TEXT)
    for _ in range(2):
        await sap.objects.read(*REPORT)
    sim.as_user("ANNA").edit(*REPORT, HERS["changed"])
    for _ in range(2):
        await refused(send(OURS))
        await sap.objects.read(*REPORT)
    await refused(send(TEXT.replace("'c'", "'second reader'")))
