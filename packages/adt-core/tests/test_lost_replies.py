"""A lock whose reply was lost is freed soon, whatever else goes on."""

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
