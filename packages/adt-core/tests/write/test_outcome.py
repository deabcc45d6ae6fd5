"""The one rule for every change: its outcome is what the thing itself says afterwards."""

import pytest

from adt_core import errors
from adt_core._write import outcome
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops import lifecycle, locks
from adt_core.ops.metadata import read_info

REFUSAL = (
    '<?xml version="1.0"?><exc:exception xmlns:exc="http://www.sap.com/abapxml/types/'
    'communicationframework"><type id="ExceptionResourceFailure"/><message>No way</message>'
    "</exc:exception>"
)
TIMEOUT = "Connection timed out"


async def delete_report(sap, sim, fault, *, look_fails=False, in_order=False):
    ref = ObjectRef(types.PROGRAM, "ZORDER_REPORT")
    plain = sap._ctx.executor  # noqa: SLF001

    async def is_gone(_answer):
        if look_fails:
            raise errors.NetworkError("No line.")
        return isinstance((await plain.batch([op := read_info(ref)])).get(op), errors.NotFound)

    rule = sim.on("DELETE", "*")
    fault(rule)
    async with plain.stateful() as executor:
        op = lifecycle.delete(await executor.run(locks.lock(ref)), None)
        try:
            return await outcome.send(executor, op, is_gone, "the deletion", in_order=in_order)
        finally:
            assert rule.hits == 1


@pytest.mark.parametrize(
    ("fault", "quoted"),
    [
        (lambda rule: None, ""),
        (lambda rule: rule.status(400, REFUSAL, after=True), "No way"),
        (lambda rule: rule.status(500, TIMEOUT, after=True), TIMEOUT),
        (lambda rule: rule.drop(after=True), "dropped"),
        (lambda rule: rule.cut_off(), "broke off"),
    ],
)
async def test_a_change_that_shows_is_a_success(sap, sim, fault, quoted):
    result = await delete_report(sap, sim, fault)
    assert result.state is True
    assert [quoted in note for note in result.notes] == ([True] if quoted else [])


@pytest.mark.parametrize(
    ("fault", "options", "text", "is_unknown"),
    [
        (lambda rule: rule.status(200), {}, "no error, but", False),
        (lambda rule: rule.status(400, REFUSAL), {}, "No way", False),
        (lambda rule: rule.status(500, REFUSAL), {}, "No way", False),
        (lambda rule: rule.status(500, TIMEOUT), {}, "may follow", True),
        (lambda rule: rule.drop(), {}, "may follow", True),
        (lambda rule: rule.drop(), {"in_order": True}, "was not made", False),
        (lambda rule: None, {"look_fails": True}, "No line", True),
        (lambda rule: rule.status(500, REFUSAL), {"look_fails": True}, "No line", True),
        (lambda rule: rule.status(400, REFUSAL), {"look_fails": True}, "No way", False),
    ],
)
async def test_any_other_is_an_error(sap, sim, fault, options, text, is_unknown):
    with pytest.raises(errors.AdtError, match=text) as caught:
        await delete_report(sap, sim, fault, **options)
    assert isinstance(caught.value, errors.OutcomeUnknown) == is_unknown
    assert caught.value.leaves_doubt == is_unknown
