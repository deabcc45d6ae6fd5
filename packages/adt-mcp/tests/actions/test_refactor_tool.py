ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}


async def test_the_answer_has_the_set_and_what_was_left_alone(call, sim):
    sim.add("PROG", "ZTOTAL", "REPORT ztotal.\n* The total\nNEW zcl_order( )->total( ).")
    reply = await call("SAPRefactor", action="rename", **ORDER, method="total", newName="gross")
    assert reply.ok
    assert reply.text.startswith("Rename total to gross: ")
    assert "comment: PROG ZTOTAL line 2: * The total" in reply.text
    assert "action=undo" in reply.text
    assert "->gross( )" in sim.source("PROG", "ZTOTAL")


async def test_hits_that_are_all_in_comments_change_nothing(call, sim):
    sim.add("PROG", "ZTOTAL", "REPORT ztotal.\n* The sum")
    scope = {
        "action": "replace_all",
        "query": " sum",
        "replacement": "",
        "objects": ["PROG:ZTOTAL"],
    }
    reply = await call("SAPRefactor", **scope)
    assert "Nothing was written." in reply.text
    assert "everywhere=true" in reply.text
    await call("SAPRefactor", **scope, everywhere=True)
    assert sim.source("PROG", "ZTOTAL") == "REPORT ztotal.\n* The"
