"""Faults that the soak test provokes: lost replies to locks and first writes, and long use."""

import pytest

from adt_core import errors

ORDER = ("CLAS", "ZCL_ORDER")
EDIT = [("* 5 /", "* 6 /")]


def lose_reply_to_lock(sim):
    sim.on("POST", "*", query={"_action": "LOCK"}).drop(after=True)


async def test_a_kept_lock_does_not_put_off_the_logoff(sap, sim):
    await sap.objects.lock("PROG", "ZORDER_REPORT")
    lose_reply_to_lock(sim)
    with pytest.raises(errors.NetworkError):
        await sap.objects.replace(*ORDER, EDIT)
    assert [lock.name for lock in sim.locks] == ["ZORDER_REPORT"]
    assert await sap.objects.unlock("PROG", "ZORDER_REPORT")
    assert sim.locks == sim.contexts == []


@pytest.mark.parametrize("kept", [False, True])
async def test_a_failed_logoff_is_repeated_once_sap_answers(sap, sim, kept):
    lose_reply_to_lock(sim)
    sim.on("GET", "*/logoff").drop()
    with pytest.raises(errors.NetworkError):
        await (sap.objects.lock(*ORDER) if kept else sap.objects.replace(*ORDER, EDIT))
    await sap.objects.read(*ORDER)
    assert sim.locks == sim.contexts == []


async def test_a_logoff_that_never_works_is_not_repeated_for_ever(sap, sim):
    lose_reply_to_lock(sim)
    refusal = sim.on("GET", "*/logoff", times=None).status(503)
    with pytest.raises(errors.NetworkError):
        await sap.objects.replace(*ORDER, EDIT)
    for _ in range(10):
        await sap.objects.read(*ORDER)
    assert refusal.hits == 4
    refusal.times = 0
    await sap.close()
    assert sim.locks == sim.sessions == []


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("new", ["object", "include"])
async def test_saps_template_does_not_pass_for_our_first_text(sap, sim, new, after):
    sim.on("PUT", "*").drop(after=after)
    if new == "object":
        change = sap.objects.create("PROG", "ZNEW", "REPORT znew.\nWRITE 1.")
    else:
        change = sap.objects.update("CLAS", "/ACME/CL_X", "DATA n TYPE i.", include="testclasses")
    if after:
        assert (await change).ok
    else:
        with pytest.raises(errors.AdtError, match=r"is unknown|was not made"):
            await change


async def test_only_the_latest_versions_of_a_source_are_remembered(sap, sim):
    hashes = []
    for number in range(33):
        sim.add("PROG", "ZA", f"REPORT za.\n\n\nWRITE {number}.")
        hashes.append((await sap.objects.read("PROG", "ZA")).hash)
    edit = [("REPORT za.", "REPORT za LINE-SIZE 80.")]
    with pytest.raises(errors.Conflict, match="no version with that hash"):
        await sap.objects.replace("PROG", "ZA", edit, expected_hash=hashes[0])
    await sap.objects.replace("PROG", "ZA", edit, expected_hash=hashes[1])
    assert sim.source("PROG", "ZA") == "REPORT za LINE-SIZE 80.\n\n\nWRITE 32."


async def test_closing_logs_off_the_logon_of_each_kept_lock(sap, sim):
    for name in (ORDER, ("PROG", "ZORDER_REPORT"), ("INTF", "ZIF_ORDER")):
        await sap.objects.lock(*name)
    await sap.close()
    assert sim.locks == sim.sessions == []


async def test_a_logon_that_fails_in_the_late_check_does_not_hide_the_new_object(sap, sim):
    refusal = sim.on("POST", "*/checkruns", times=None)
    refusal.status(403, "CSRF token validation failed", headers={"x-csrf-token": "Required"})
    made = await sap.objects.create("PROG", "ZNEW", "REPORT znew.")
    assert (made.written, sim.source("PROG", "ZNEW")) == (True, "REPORT znew.")
    assert "CSRF" in made.check.not_checked
