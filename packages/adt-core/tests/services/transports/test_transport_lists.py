"""Lists that hide requests, entries that repeat, and imports that are run again."""

import pytest
from attrs import evolve

from adt_core import Policy
from adt_core.errors import SapError
from adt_core.services.transports import queue

REQUEST, TASK = "DEVK900001", "DEVK900002"
PRICING = ("CLAS", "ZCL_SHOP_PRICING")
NO_TABLES = evolve(Policy.permissive(), allow_data_preview=False, allow_free_sql=False)


def numbers(found):
    return [each.number for each in found]


async def test_a_released_request_without_a_target_is_listed(sap):
    number = (await sap.transports.create("Local", target="LOCAL")).number
    await sap.transports.add_object(number, "CLAS", "ZCL_SHOP_STOCK")
    await sap.transports.release(number, recursive=True)
    assert numbers(await sap.transports.list(status="R")) == [number]


async def test_an_empty_list_of_a_measured_release_is_believed(sim, sap):
    found = await sap.transports.list("ANNA")
    assert (found, found.doubt) == ((), "")
    assert not [x for x in sim.requests if "searchconfiguration" in x.path or "freestyle" in x.path]


@pytest.mark.parametrize("status", ["D", "*"])
async def test_the_table_gives_what_the_list_hides(sim, sap, connect, status):
    sim.as_user("ANNA").edit(*PRICING, lambda text: text + "\n* more", activate=True)
    await sap.transports.add_task(REQUEST, "ANNA")
    released = sim.add_transport("Done", objects=[("CLAS", "ZCL_SHOP_STOCK")])
    await sap.transports.release(released, recursive=True)
    sim.script_hidden_requests()
    transports = connect(abap_release="754").transports
    found = await transports.list(status=status)
    assert (numbers(found), found.doubt) == ([released] * (status == "*") + [REQUEST], "")
    assert (
        numbers(await transports.list("ANNA")) == numbers(await transports.list("*")) == [REQUEST]
    )
    nobody = await transports.list("BEN")
    assert (nobody, nobody.doubt) == ((), "")


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("system", [{"abap_release": "754"}, {"system_type": "btp"}])
async def test_without_the_table_the_list_says_that_it_may_lack_some(sim, connect, system, saved):
    sim.script_hidden_requests(saved_search=saved)
    transports = connect(NO_TABLES, **system).transports
    found = await transports.list()
    assert numbers(found) == [REQUEST] * saved
    assert "may be incomplete" in found.doubt
    assert await transports.list("ANNA") == ()
    assert {x.method for x in sim.requests if "/cts/" in x.path} == {"GET"}


async def test_an_object_that_was_created_and_deleted_leaves_its_request(sim, sap):
    number = sim.add_transport("Trial")
    await sap.objects.create("PROG", "ZTRIAL", package="ZSHOP", transport=number)
    await sap.objects.delete("PROG", "ZTRIAL", transport=number)
    await sap.transports.remove_object(number, "PROG", "ZTRIAL")
    assert (await sap.transports.get(number)).entries == ()


async def test_each_row_of_a_repeated_entry_is_removed(sim, sap):
    sim.script_repeated_entry(TASK, *PRICING)
    await sap.transports.remove_object(REQUEST, *PRICING)
    assert sim.transport_of(*PRICING) is None


async def test_a_repeated_entry_that_sap_keeps_names_the_cure(sim, sap):
    sim.script_repeated_entry(TASK, *PRICING, removable=False)
    with pytest.raises(SapError, match=r"(?s)more than once.*SE09"):
        await sap.transports.remove_object(REQUEST, *PRICING)
    assert sim.transport_of(*PRICING) == REQUEST


@pytest.mark.parametrize(
    ("codes", "state"), [((8, 0), "imported"), ((0, 8), "imported-with-errors")]
)
async def test_the_latest_call_of_tp_decides_without_an_end_step(sim, sap, codes, state):
    for code in codes:
        sim.log_import(REQUEST, code, logs_end=False)
    [stage] = (await queue([sap], REQUEST)).stages
    assert (stage.state, stage.return_code) == (state, codes[-1])
