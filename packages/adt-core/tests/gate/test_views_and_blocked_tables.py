"""No view shows the rows of a blocked table, on any path that reads rows."""

import attrs
import pytest

from adt_core import Policy, errors
from adt_core.services.data import BatchQuery

HASH = "not a real hash"
ADT = "/sap/bc/adt/datapreview"
ON_USERS = "as select from usr02 { key bname, pwdsaltedhash }"
PATHS = {
    "preview": lambda sap, name: sap.data.preview(name),
    "lookup": lambda sap, name: sap.data.lookup(name),
    "sql": lambda sap, name: sap.data.query(f"SELECT * FROM {name}"),
    "join": lambda sap, name: sap.data.query(
        f"SELECT * FROM t000 AS t JOIN {name} AS v ON v~bname <> t~mtext"
    ),
    "subquery": lambda sap, name: sap.data.query(
        f"SELECT * FROM t000 WHERE EXISTS ( SELECT bname FROM {name} )"
    ),
    "union": lambda sap, name: sap.data.query(
        f"SELECT mtext FROM t000 UNION SELECT pwdsaltedhash FROM {name}"
    ),
    "raw sql": lambda sap, name: sap.raw.request(
        "POST", f"{ADT}/freestyle", body=f"SELECT * FROM {name}"
    ),
    "raw ddic": lambda sap, name: sap.raw.request("POST", f"{ADT}/ddic?ddicEntityName={name}"),
    "raw ddic with sql": lambda sap, name: sap.raw.request(
        "POST", f"{ADT}/ddic?ddicEntityName=T000", body=f"SELECT * FROM {name}"
    ),
    "raw cds": lambda sap, name: sap.raw.request("POST", f"{ADT}/cds?ddlSourceName={name}"),
}


@pytest.fixture(autouse=True)
def _views(sim):
    sim.add("DDLS", "ZI_USER", f"define view entity ZI_USER {ON_USERS}")
    sim.add("DDLS", "ZI_OLD", f"@AbapCatalog.sqlViewName: 'ZVOLD'\ndefine view ZI_OLD {ON_USERS}")
    sim.add(
        "DDLS",
        "ZC_USER",
        "define view entity ZC_USER as select from ZI_USER { key bname, pwdsaltedhash }",
    )
    sim.add("DDLS", "ZF_ANY", "define table function ZF_ANY returns { a : abap.int4; }")
    sim.add("DDLS", "ZC_ANY", "define view entity ZC_ANY as select from ZF_ANY { a }")


def read_rows_of(sim, name):
    bodies = (r.body.decode().upper() + str(r.query) for r in sim.requests if ADT in r.path)
    return any(f"FROM {name}" in body or f": '{name}'" in body for body in bodies)


def with_policy(connect, **settings):
    return connect(attrs.evolve(Policy.permissive(), **settings))


@pytest.mark.parametrize("path", PATHS)
async def test_a_cds_view_on_a_blocked_table_is_refused_on_every_path(sap, sim, audit_lines, path):
    with pytest.raises(errors.Refused, match="ZC_USER reads USR02"):
        await PATHS[path](sap, "ZC_USER")
    assert not read_rows_of(sim, "ZC_USER")
    assert "ZC_USER" in audit_lines()[-1]["objects"]


@pytest.mark.parametrize("sim", [{"release": "750"}, {"release": "758"}], indirect=True)
@pytest.mark.parametrize("name", ["ZI_OLD", "ZVOLD", "ZV_OUTER", "ZC_ON_CLASSIC", "ZREPLACED"])
async def test_every_kind_of_view_is_followed(sap, connect, sim, name):
    sim.add_view("ZV_INNER", "USR02")
    sim.add_view("ZV_OUTER", "ZV_INNER")
    sim.add(
        "DDLS",
        "ZC_ON_CLASSIC",
        f"define view ZC_ON_CLASSIC {ON_USERS.replace('usr02', 'zv_outer')}",
    )
    sim.add_table("ZREPLACED", {"bname": "key char(12)"})
    sim.replace_table("ZREPLACED", "ZVOLD")
    with pytest.raises(errors.Refused, match=f"{name} reads USR02"):
        await sap.data.preview(name)
    lifted = with_policy(connect, unblocked_tables="USR02")
    assert (await lifted.data.preview(name)).rows[0]["PWDSALTEDHASH"] == HASH


async def test_an_association_counts_once_an_element_follows_it(sap, sim):
    def view(elements):
        return (
            "define view entity ZI_WHO as select from zorders association [0..1] to usr02 as _User"
            f" on _User.bname = zorders.customer {{ key order_id, {elements} }}"
        )

    sim.add("DDLS", "ZI_WHO", view("_User.pwdsaltedhash"))
    with pytest.raises(errors.Refused, match="ZI_WHO reads USR02"):
        await sap.data.preview("ZI_WHO")
    sim.add("DDLS", "ZI_WHO", view("_User"))
    with pytest.raises(errors.InvalidInput):
        await sap.data.query(r"SELECT \_User-pwdsaltedhash AS hash FROM zi_who")
    assert not read_rows_of(sim, "ZI_WHO")


async def test_a_batch_refuses_only_that_query(sap):
    result = await sap.data.batch([BatchQuery("a", "ZC_USER"), BatchQuery("b", "ZI_ORDER")])
    assert [type(item.error) for item in result.items] == [errors.Refused, type(None)]


async def test_value_help_does_not_read_a_blocked_check_table(sap, sim):
    sim.add_view("ZV_USER", "USR02")
    sim.add_table("ZDOC", {"owner": "key char(12) check=ZV_USER"})
    key = {"tabname": "ZV_USER", "fieldname": "BNAME", "as4local": "A", "keyflag": "X"}
    sim.add_rows("DD03L", [key])
    with pytest.raises(errors.Refused, match="ZV_USER reads USR02"):
        await sap.data.value_help(table="ZDOC", field="OWNER")


async def test_a_view_is_judged_anew_after_it_has_changed(sap, sim):
    assert len(await sap.data.preview("ZI_ORDER")) == 5
    sim.add("DDLS", "ZI_ORDER", f"define view entity ZI_ORDER {ON_USERS}")
    with pytest.raises(errors.Refused, match="USR02"):
        await sap.data.preview("ZI_ORDER")


@pytest.mark.parametrize(("blocked", "name"), [("ZI_OLD", "ZVOLD"), ("ZI_USER", "ZC_USER")])
async def test_a_blocked_view_is_blocked_under_other_names(connect, blocked, name):
    sap = with_policy(connect, unblocked_tables="*", blocked_tables=blocked)
    with pytest.raises(errors.Refused, match=f"{name} reads {blocked}"):
        await sap.data.preview(name)


@pytest.mark.parametrize("name", ["ZF_ANY", "ZC_ANY"])
async def test_a_table_function_is_refused_unless_it_is_listed(sap, connect, sim, name):
    with pytest.raises(errors.Refused, match="does not tell what ZF_ANY reads"):
        await sap.data.preview(name)
    assert not read_rows_of(sim, name)
    with pytest.raises(errors.SapError):  # The simulator runs no table function.
        await with_policy(connect, unblocked_tables="ZF_ANY").data.preview(name)
    assert read_rows_of(sim, name)


@pytest.mark.parametrize("path", ["*/graphdata", "*/informationsystem/search"])
async def test_a_view_that_sap_does_not_explain_is_refused(sap, sim, path):
    sim.on("GET", path, times=None).status(403)
    with pytest.raises(errors.Refused, match="ZI_ORDER could show a blocked table"):
        await sap.data.preview("ZI_ORDER")
    assert not read_rows_of(sim, "ZI_ORDER")


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_without_the_dictionary_tables_the_search_tells(sap):
    assert len(await sap.data.preview("ZORDERS")) == len(await sap.data.preview("ZI_ORDER")) == 5
    with pytest.raises(errors.Refused, match="ZC_USER reads USR02"):
        await sap.data.preview("ZC_USER")


async def test_a_table_costs_one_request_more_and_none_where_nothing_is_blocked(sap, connect, sim):
    for client, count in ((sap, 2), (with_policy(connect, unblocked_tables="*"), 1)):
        sim.requests.clear()
        await client.data.preview("ZORDERS")
        assert sum(request.method == "POST" for request in sim.requests) == count


async def test_a_source_is_not_taken_for_the_table_of_its_name(sap, sim):
    sim.add_table("ZTWIN", {"id": "key char(1)"})
    sim.add("DDLS", "ZTWIN", f"define view ZOTHER_NAME {ON_USERS}")
    with pytest.raises(errors.Refused, match="ZTWIN reads USR02"):
        await PATHS["raw cds"](sap, "ZTWIN")


@pytest.mark.parametrize("sim", [{"release": "cloud"}], indirect=True)
async def test_without_the_dictionary_tables_the_source_names_a_replacement(sap, connect, sim):
    source = "@AbapCatalog.replacementObject : 'zc_user'\ndefine table zt { key a : abap.char(1); }"
    sim.add("TABL", "ZT", source)
    with pytest.raises(errors.Refused, match="ZT reads USR02"):
        await sap.data.preview("ZT")
    assert not read_rows_of(sim, "ZT")
    sim.on("GET", "*/zorders/source/main", times=None).status(403)
    with pytest.raises(errors.Refused, match="ZORDERS could show a blocked table"):
        await sap.data.preview("ZORDERS")
    assert len(await with_policy(connect, unblocked_tables="ZORDERS").data.preview("ZORDERS")) == 5
