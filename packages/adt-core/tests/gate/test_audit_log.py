"""What the audit log is told, and when."""

import errno
import json

import pytest
from attrs import evolve

from adt_core import Decision, Effect, ObjectRef, Policy, Proposal, errors
from adt_core._gate import audit
from adt_core.proposal import ReviewItem


@pytest.fixture
def log(tmp_path):
    return tmp_path / "home" / "state" / "audit.jsonl"


def lines_of(log):
    return [json.loads(line) for line in log.read_text("utf-8").splitlines()]


@pytest.fixture
def fill_disk(monkeypatch):
    """From then on the file still opens, and takes no further line."""

    def full(_path, _line):
        raise OSError(errno.ENOSPC, "No space left on device")

    return lambda: monkeypatch.setattr(audit, "_append", full)


async def test_a_change_is_announced_and_then_settled_under_one_id(sap, log):
    await sap.transports.release("DEVK900002")
    before, after = lines_of(log)[:2]
    assert (before["event"], before["ok"], before["inDoubt"]) == ("sending", False, True)
    assert (after["event"], after["ok"], after["status"]) == ("result", True, 200)
    assert before["id"] == after["id"]
    assert (before["v"], before["transport"]) == (2, "DEVK900001")


async def test_with_a_full_disk_no_transport_is_released(sap, sim, fill_disk):
    fill_disk()
    with pytest.raises(errors.StorageError, match="the change was not sent"):
        await sap.transports.release("DEVK900002")
    assert not any("releasejobs" in request.path for request in sim.requests)


async def test_a_full_disk_does_not_keep_a_lock_in_place(sap, sim, fill_disk):
    await sap.objects.lock("CLAS", "ZCL_ORDER")
    fill_disk()
    await sap.objects.unlock("CLAS", "ZCL_ORDER")
    assert sim.locks == []


async def test_half_a_line_does_not_swallow_the_next(sap, log):
    log.parent.mkdir(parents=True)
    log.write_text('{"v": 2, "ts": "2026')
    await sap.transports.release("DEVK900002")
    assert json.loads(log.read_text().splitlines()[1])["event"] == "sending"


async def test_a_refusal_names_what_was_asked_for(connect, log):
    sap = connect(Policy(allow_data_preview=True))
    with pytest.raises(errors.Refused):
        await sap.data.preview("USR02")
    with pytest.raises(errors.Refused):
        sap._ctx.executor.require(Effect.WRITE, about=[ObjectRef("CLAS", "ZPAY")])  # noqa: SLF001
    assert [(x["event"], x["objects"]) for x in lines_of(log)] == [
        ("refusal", ["USR02"]),
        ("refusal", ["CLAS ZPAY"]),
    ]


async def test_a_review_gets_a_line_without_the_source(sap, log):
    items = tuple(ReviewItem(n, "update", "CLAS ZPAY in $TMP", "+ secret_code") for n in (1, 2))
    sap._ctx.executor.record_review(  # noqa: SLF001
        Proposal("DEV", items, "abc"), Decision([2], {1: "Too slow."}), about=["CLAS ZPAY"], by="me"
    )
    [line] = lines_of(log)
    assert (
        line.items()
        >= {
            "event": "review",
            "ok": True,
            "objects": ["CLAS ZPAY"],
            "accepted": ["2. update CLAS ZPAY in $TMP."],
            "declined": ["1. update CLAS ZPAY in $TMP."],
            "notes": {"1": "Too slow."},
            "reviewer": "me",
        }.items()
    )
    assert "secret_code" not in log.read_text()


@pytest.mark.parametrize("policy", [Policy(), evolve(Policy.permissive(), deny_actions="*")])
async def test_each_refused_change_of_the_sdk_names_its_object(connect, log, policy):
    sap = connect(policy)
    for change in (
        lambda: sap.objects.create("PROG", "zpay", "REPORT zpay."),
        lambda: sap.objects.update("PROG", "zpay", "REPORT zpay."),
        lambda: sap.objects.replace_method("zpay", "total", "RETURN."),
        lambda: sap.objects.delete("PROG", "zpay"),
        lambda: sap.objects.lock("PROG", "zpay"),
        lambda: sap.transports.release("DEVK900001"),
    ):
        with pytest.raises(errors.Refused):
            await change()
    names = [line["objects"][0].split()[-1] for line in lines_of(log)]
    assert names == [*["ZPAY"] * 5, "DEVK900001"]
