"""A read of a class names the includes that hold code."""

import pytest

SHELL = "CLASS zbp DEFINITION PUBLIC.\nENDCLASS.\nCLASS zbp IMPLEMENTATION.\nENDCLASS."
HANDLER = "CLASS lhc DEFINITION.\nENDCLASS."
POOL = {"type": "CLAS", "name": "ZBP"}


@pytest.fixture(autouse=True)
def _pool(sim):
    sim.add("CLAS", "ZBP", SHELL)


async def test_includes_with_code_are_named_apart_from_the_source(call, sim):
    assert (await call("SAPRead", **POOL)).remark == ""
    sim.as_user("ANNA").edit("CLAS", "ZBP", HANDLER, include="implementations")
    reply = await call("SAPRead", **POOL)
    assert reply.text.endswith(SHELL)
    assert reply.remark.endswith(": implementations (2 lines, 31 characters).]")
    assert (await call("SAPRead", **POOL, include="implementations")).remark == ""


async def test_a_named_include_does_not_count_as_read(call, sim):
    sim.as_user("ANNA").edit("CLAS", "ZBP", HANDLER, include="implementations")
    await call("SAPRead", **POOL)
    await call("SAPWrite", action="update", **POOL, include="implementations", source="* Mine")
    assert sim.source("CLAS", "ZBP", "inactive", "implementations") == HANDLER


async def test_an_include_that_cannot_be_read_does_not_fail_the_read(call, sim):
    sim.on("GET", "*/includes/macros", times=None).status(403, "No authorization")
    reply = await call("SAPRead", **POOL)
    assert reply.ok
    assert "macros (NOT READ" in reply.remark


@pytest.mark.parametrize(("code", "is_asked"), [("x = 1.", False), ("lcl_helper=>run( ).", True)])
async def test_only_includes_that_a_class_points_to_are_read(call, sim, code, is_asked):
    sim.add("CLAS", "ZCL_A", SHELL.replace("TATION.", f"TATION.\nMETHOD m.\n{code}\nENDMETHOD."))
    sim.as_user("ANNA").edit("CLAS", "ZCL_A", HANDLER, include="implementations")
    assert bool((await call("SAPRead", type="CLAS", name="ZCL_A")).remark) == is_asked
