"""Calling OData services: what is sent, and what stays closed."""

import re

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from adt_core import Policy, errors
from adt_core.ops.odata import urls

V2, V4 = "/sap/opu/odata/sap/ZSHOP_O2", "/sap/opu/odata4/sap/zshop_o4/srvd/sap/zshop_o4/0001"
VIEWS = {
    "ZR_ORDER": """\
@UI.headerInfo: { title: { value: 'Customer, {' } }
define root view entity ZR_ORDER as select from zorders
  association [0..*] to ZR_BANK as _Bank on $projection.Customer = _Bank.Holder
{ key order_id as OrderID, customer as Customer, ordered_on as OrderedOn, _Bank }""",
    "ZC_ORDER": """\
define root view entity ZC_ORDER as projection on ZR_ORDER { key OrderID, Customer }""",
    "ZR_BANK": "define view entity ZR_BANK as select from zbank { key holder as Holder, iban }",
    "ZCE_ANY": """\
@ObjectModel.query.implementedBy: 'ABAP:ZCL_ANY'
define custom entity ZCE_ANY { key Id : abap.char(3); }""",
}


def policy(**more):
    return evolve(Policy.permissive(), **more)


def data_requests(sim):
    return [x for x in sim.requests if "/opu/" in x.path and not x.path.endswith("$metadata")]


@pytest.fixture(autouse=True)
def _services(sim):
    rows = [{"holder": "ACME", "iban": "DE02"}]
    sim.add_table("ZBANK", {"holder": "key char(10)", "iban": "char(34)"}, rows)
    for name, source in VIEWS.items():
        sim.add("DDLS", name, source)
    sim.add("BDEF", "ZR_ORDER", "managed; define behavior for ZR_ORDER { update; action ship; }")
    exposed = "expose ZR_ORDER as Orders; expose ZR_BANK as Bank; expose ZCE_ANY as Any;"
    sim.add("SRVD", "ZSHOP", f"define service ZSHOP {{ {exposed} expose ZC_ORDER as Drafts; }}")
    for version in "24":
        name = f"ZSHOP_O{version}"
        sim.add_document("SRVB", name, service_definition="ZSHOP", odata_version=f"V{version}")
        sim.set_published(name)


@pytest.mark.parametrize(
    ("service", "link", "day"),
    [(V2, "to_Bank", "2025-04-22T00:00:00Z"), ("zshop_o4", "_Bank", "2025-04-22")],
)
async def test_both_versions_read_alike(sap, sim, service, link, day):
    orders = (await sap.odata.describe(service)).entity_set("orders")
    assert (orders.keys, orders.forbids) == (("OrderID",), ("create", "delete"))
    assert [(x.name, x.target, x.many) for x in orders.navigations] == [(link, "Bank", True)]
    assert [(x.name, x.kind) for x in orders.operations] == [("ship", "action")]
    found = await sap.odata.read(service, f"orders?$expand={link}&$top=900", limit=1)
    [row] = found.rows
    assert (row["OrderedOn"], row[link]) == (day, [{"Holder": "ACME", "iban": "DE02"}])
    assert (found.truncated, data_requests(sim)[-1].query["$top"]) == (True, "2")
    assert (await sap.odata.read(service, "Orders/$count")).total == 5
    assert (await sap.odata.read(service, "Orders?$top=0")).rows == ()
    for condition in ("Customer eq 'O''NEILL'", "Customer%20eq%20%27O%27%27NEILL%27"):
        assert len((await sap.odata.read(service, f"Orders?$filter={condition}")).rows) == 1
    assert {x.method for x in sim.requests if "/opu/" in x.path} == {"GET"}


async def test_no_way_leads_to_a_blocked_table(connect, sim):
    odata = connect(policy(blocked_tables="ZBANK")).odata
    for request in (
        *("Bank", "Bank/$count", "Orders('1')/_Bank", "Orders?$expand=_Bank", "Orders?$expand=*"),
        *("Orders?%24EXPAND=%5FBank", "Orders?$expand=%255fbank", "Orders?$orderby=_Bank/$count"),
        "Orders?$filter=_Bank/any(b:startswith(b/iban,'DE'))",
        "Orders?$filter=Customer eq $root/Bank('ACME')/Holder",
        "Orders?$apply=groupby((_Bank/iban))",
    ):
        for call in (odata.read, odata.measure):
            with pytest.raises(errors.Refused, match="ZR_BANK reads ZBANK"):
                await call(V4, request)
    assert data_requests(sim) == []
    assert len((await odata.read(V4, "Orders")).rows) == 5


async def test_the_active_binding_decides_and_not_its_draft(sap, connect, sim):
    sim.add("SRVD", "ZOTHER", "define service ZOTHER { expose ZI_ORDER as Bank; }")
    await sap.objects.update(
        "SRVB", "ZSHOP_O4", fields={"serviceDefinition": "ZOTHER"}, overwrite=True
    )
    with pytest.raises(errors.Refused, match="ZBANK"):
        await connect(policy(blocked_tables="ZBANK")).odata.read("ZSHOP_O4", "Bank")


async def test_the_draft_table_counts_too(connect, sim):
    sim.add_table("ZORDERS_D", {"orderid": "key numc(10)"})
    sim.add("BDEF", "ZC_ORDER", "projection; use draft; define behavior for ZC_ORDER { }")
    odata = connect(policy(blocked_tables="ZORDERS_D")).odata
    with pytest.raises(errors.Refused, match="draft table of ZC_ORDER is unknown"):
        await odata.read(V4, "Drafts")
    sim.add("BDEF", "ZR_ORDER", "managed; define behavior for ZR_ORDER draft table zorders_d { }")
    with pytest.raises(errors.Refused, match="table ZORDERS_D is listed"):
        await odata.read(V4, "Drafts")
    assert (await connect().odata.read(V4, "Drafts")).rows[0]["IsActiveEntity"] is True


@pytest.mark.parametrize(
    ("url", "trusted"),
    [
        (f"{V4}/Any", "ZCE_ANY"),
        (
            "/sap/opu/odata/sap/APL_LOG_MANAGEMENT_SRV/ApplicationLogOverviewSet",
            "APL_LOG_MANAGEMENT_SRV",
        ),
    ],
)
async def test_an_unknown_source_gives_no_rows_and_cannot_be_probed(
    sap, connect, sim, url, trusted
):
    with pytest.raises(errors.Refused, match=f"{trusted} is not listed"):
        await sap.odata.read(url)
    for probe in ("('1')", "?$search=a", "?search=a"):
        with pytest.raises(errors.Refused, match="It was not run"):
            await sap.odata.measure(url + probe)
    assert data_requests(sim) == []
    assert (await sap.odata.measure(f"{url}?$top=5")).size is None
    assert (await connect(policy(unblocked_tables=trusted)).odata.read(url)).rows == ()


async def test_a_text_that_sap_adds_counts_too(connect, sim):
    metadata = """<Edmx Version="1.0"><DataServices><Schema Namespace="a">
    <EntityType Name="T"><Property Name="Customer_Text"/></EntityType><EntityContainer>
    <EntitySet Name="Drafts" EntityType="a.T"/></EntityContainer></Schema></DataServices></Edmx>"""
    sim.on("GET", "*/$metadata", times=None).status(200, metadata)
    odata = connect(policy(blocked_tables="ZBANK")).odata
    with pytest.raises(errors.Refused, match="texts of unknown source"):
        await odata.read(V2, "Drafts")
    text = "@ObjectModel.text.association: '_Bank' customer as"
    sim.add("DDLS", "ZR_ORDER", VIEWS["ZR_ORDER"].replace("customer as", text))
    with pytest.raises(errors.Refused, match="ZR_BANK reads ZBANK"):
        await odata.read(V2, "Drafts")


async def test_only_entities_are_read(connect, sim):
    odata = connect(policy(unblocked_tables="*")).odata
    for url in (f"{V2}/SHIP?$top=1", f"{V4}/Orders('1')/a.b.ship", f"{V4}/Orders?$filter=a.ship()"):
        with pytest.raises(errors.Refused, match="function or an action"):
            await odata.measure(url)
    for url in (
        *("/sap/bc/adt/discovery", f"{V2};o=PRD/Orders", f"{V2}/$batch", f"{V2}/Orders/%2e%2e"),
        *(f"{V2}/../../../bc/ping", f"{V2}/Orders('%2F..%2F')", f"{V2}/Orders('1')/$value"),
        *(f"{V2}/Orders?sap-client=200", f"{V2}/Orders?sap-user=X", f"{V2}/Orders?$top=1&$TOP=2"),
        *(sim.url.replace("http:", "https:") + f"{V2}/Orders", f"{V2}/Orders\n/x", V2),
    ):
        with pytest.raises(errors.InvalidInput):
            await odata.measure(url)
    assert data_requests(sim) == []


async def test_a_redirect_is_not_followed(sap, sim):
    sim.on("GET", "*/Orders").status(302, headers={"Location": f"{V4}/Bank"})
    with pytest.raises(errors.SapError, match="redirects"):
        await sap.odata.read(V4, "Orders")
    assert [x.path for x in data_requests(sim)] == [f"{V4}/Orders"]


async def test_a_service_that_wants_another_logon_does_not_spoil_ours(sap, sim):
    sim.on("GET", "/sap/opu/*", times=None).status(401)
    with pytest.raises(errors.LogonFailed):
        await sap.odata.describe(V4)
    assert (await sap.objects.read("CLAS", "ZCL_ORDER")).text


@settings(derandomize=True, max_examples=60)
@given(st.text("ab '&#+/?=ü€;", max_size=12))
def _a_string_stays_text(text):
    url = urls.parse(f"{V2}/Orders?$filter=Customer eq {urls.literal(text)}&$top=1")
    assert url.options == (("$filter", f"Customer eq {urls.literal(text)}"), ("$top", "1"))


def test_a_string_stays_text():
    _a_string_stays_text()


@pytest.mark.parametrize("sim", [{}, {"release": "cloud"}], indirect=True)
async def test_a_failure_leads_to_its_entry(sap, connect):
    with pytest.raises(errors.SapError, match="Property 'Secret' not found") as failed:
        await sap.odata.read(V2, "Orders?$filter=Secret eq 'MY VALUE'")
    found = failed.value.properties
    logs = connect(Policy()).logs
    [entry] = (await logs.gateway_errors(user="developer")).entries
    assert (entry.id, entry.user, entry.service) == (found["logEntry"], "DEVELOPER", "ZSHOP_O2")
    error = await logs.gateway_error(found["transactionid"])
    assert (error.id, error.location.line, error.stack[0].location.line) == (entry.id, 297, 297)
    assert not re.search("MY VALUE|Secret", repr((entry, error)))  # A text can quote a value.
    assert "allow_data_preview" in error.notes[-1]
    assert "allow_data_preview" in (await logs.gateway_errors()).caveat
    assert "'Secret'" in (await sap.logs.gateway_errors()).entries[0].short_text
    assert "'Secret'" in (await sap.logs.gateway_error(entry.id)).short_text
    assert "MY VALUE" in (await sap.logs.gateway_error(entry.id, full=True)).context
    with pytest.raises(errors.Refused):
        await logs.gateway_error(entry.id, full=True)
    with pytest.raises(errors.Refused):
        await connect(Policy()).raw.request("GET", "/sap/bc/adt/gw/errorlog")
    with pytest.raises(errors.NotFound):
        await logs.gateway_error("FrontendError/0123")
    for other in ({"user": "ANNA"}, {"until": "20200101"}, {"since": "2999-01-01"}):
        assert (await logs.gateway_errors(**other)).entries == ()


async def test_the_time_is_that_of_a_warm_run(sap, sim):
    found = await sap.odata.measure(V4, "Orders?$expand=_Bank")
    assert (found.first_statistics["gwfw"], found.statistics["gwfw"], found.bound) == (150, 2, "db")
    for times, bound in [
        ({"gwapp": 900, "gwappdb": 20}, "app"),
        ({"gwhub": 70, "gwapp": 9}, "framework"),
        ({"gwtotal": 900, "gwfw": 3}, "unknown"),
    ]:
        sim.script_service_times(**times)
        assert (await sap.odata.measure(V4, "Orders")).bound == bound


@pytest.mark.parametrize(
    ("denied", "url"),
    [
        ("SAPQuery.preview", f"{V4}/Orders"),
        ("SAPDiagnose.service", f"{V4}/Orders"),
        (
            "SAPDiagnose.application_log",
            "/sap/opu/odata/sap/APL_LOG_MANAGEMENT_SRV;v=1/ApplicationLogOverviewSet",
        ),
    ],
)
async def test_a_denied_action_closes_this_way_too(connect, sim, denied, url):
    with pytest.raises(errors.Refused, match=denied):
        await connect(policy(deny_actions=denied, unblocked_tables="*")).odata.read(url)
    assert data_requests(sim) == []
