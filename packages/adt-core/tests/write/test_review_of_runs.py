"""With `review = "always"`, runs, traces and settings wait for a person like any change."""

import pytest

from adt_core import Decision, ObjectRef, errors

ORDER = [ObjectRef("CLAS", "ZCL_ORDER")]
CALLS = {
    "trace": lambda sap, _: sap.traces.start("PROG", "ZORDER_REPORT"),
    "cancel": lambda sap, foreign: sap.traces.cancel(foreign),
    "run": lambda sap, _: sap.unit.run(ORDER, risk="dangerous"),
    "set": lambda sap, _: sap.lint.set_formatter_settings(style="toLower"),
}


@pytest.mark.parametrize("kind", CALLS)
async def test_nothing_is_sent_until_a_person_accepts(sim, connect, kind):
    foreign = (await connect().traces.start("PROG", "ZORDER_REPORT")).request.id
    asked = []

    async def no_then_yes(proposal):
        asked.append(proposal)
        return Decision(range(len(asked)))

    def changes():
        paths = (x.path for x in sim.requests if x.method != "GET")
        return sum(any(w in path for w in ("/traces/", "/testruns", "/settings")) for path in paths)

    sap, before = connect(review="always").reviewed_by(no_then_yes), changes()
    with pytest.raises(errors.Declined):
        await CALLS[kind](sap, foreign)
    assert changes() == before
    await CALLS[kind](sap, foreign)
    assert changes() > before
    assert (asked[0].items[0].kind, asked[0].token) == (kind, asked[1].token)


async def test_harmless_tests_are_a_read(connect):
    assert (await connect(review="always").unit.run(ORDER)).ok
