"""The batch envelope is only ever a saving."""

import pytest

import adt_core
from adt_core import Effect, ObjectRef, Operation, Response, SystemConfig, errors
from adt_core.ops import checks, system
from adt_core.ops.metadata import read_info
from adt_core.ops.source import read_text
from adt_core.wire import envelope
from adt_core.wire.http import get, post
from adt_testkit.simulator.batch_faults import BATCH_FAULTS

ORDER, MISSING = ObjectRef("CLAS", "ZCL_ORDER"), ObjectRef("CLAS", "ZCL_MISSING")


def envelopes(sim):
    return [request for request in sim.requests if request.path.endswith("/batch")]


async def outcomes(sap, *ops):
    results = await sap._ctx.executor.batch(ops)  # noqa: SLF001
    return [str(x) if isinstance(x := results.get(op), Exception) else x for op in ops]


def mixed_reads():
    return [
        read_info(ORDER),
        read_text(ORDER, "main", "active"),
        read_text(ORDER, "main", "inactive"),
        read_text(ORDER, "testclasses", "inactive"),
        read_text(MISSING, "main", "active"),
        checks.check(ORDER, "active", {"main": "CLASS zcl_order DEFINITION."}),
    ]


@pytest.mark.parametrize("fault", [None, *BATCH_FAULTS])
async def test_every_kind_of_envelope_gives_what_single_requests_give(connect, sim, fault):
    await connect(batch=False).objects.replace_method(
        "ZCL_ORDER", "total", "    result = 42.", overwrite=True
    )
    expected = await outcomes(connect(batch=False), *mixed_reads())
    assert (envelopes(sim), expected[1] != expected[2]) == ([], True)
    if fault:
        sim.break_batch(fault)
    sap, works = connect(), fault in {None, "buffered"}
    for _ in range(3):
        assert await outcomes(sap, *mixed_reads()) == expected
    assert len(envelopes(sim)) == (3 if works else 1)
    assert (await sap.system.info()).has_batch is works


@pytest.mark.parametrize("sim", [{"batch": False}, {"release": "750"}], indirect=True)
async def test_an_unlisted_envelope_is_never_tried_and_costs_no_lookup(sap, sim):
    await outcomes(sap, *mixed_reads())
    assert (envelopes(sim), len(sim.requests)) == ([], 1 + len(mixed_reads()))


def test_the_recorded_core_discovery_lists_it_and_the_full_one_does_not(captures):
    def lists(name):
        reply = Response(200, {}, (captures / "discovery" / name).read_bytes())
        return system.decode_discovery(reply).offers(envelope.COLLECTION)

    assert (lists("core.xml"), lists("onprem-s4hana.xml")) == (True, False)


async def test_a_missing_object_costs_neither_a_request_nor_the_envelope(sap, sim):
    for _ in range(2):
        found, missing = await outcomes(sap, read_info(ORDER), read_info(MISSING))
        assert (found.ref, "does not exist" in missing) == (ORDER, True)
    assert (len(envelopes(sim)), len(sim.requests)) == (2, 3)


@pytest.mark.parametrize("status", [400, 403, 404, 500])
async def test_a_refusal_that_the_single_request_confirms_keeps_the_envelope(sap, sim, status):
    sim.on("GET", "*/zcl_missing", times=None).status(status, "Refused anywhere")
    for _ in range(2):
        assert "Refused anywhere" in (await outcomes(sap, read_info(ORDER), read_info(MISSING)))[1]
    assert (len(envelopes(sim)), len(sim.requests)) == (2, 5)


async def test_after_one_wrong_part_the_others_are_not_believed(sap, sim):
    sim.on("GET", "*/zcl_order").status(500, "Only in the envelope")
    sim.on("GET", "*/source/main").status(200, "Another object's text")
    info, source = await outcomes(sap, read_info(ORDER), read_text(ORDER, "main", "active"))
    assert (info.ref, source.text) == (ORDER, sim.source("CLAS", "ZCL_ORDER"))


@pytest.mark.parametrize("fault", ["drop", "cut_off", "logon_page"])
async def test_an_envelope_without_a_reply_is_given_up(sap, sim, fault):
    getattr(sim.on("POST", "*/batch", times=None), fault)()
    for _ in range(2):
        assert (await outcomes(sap, *mixed_reads()))[0].ref == ORDER
    assert len(envelopes(sim)) == 2


async def test_an_outage_is_not_blamed_on_the_envelope(sap, sim):
    await sap.logon.refresh()
    outage = sim.on("*", "*", times=None).status(502, "Bad gateway")
    assert "Bad gateway" in (await outcomes(sap, *mixed_reads()))[0]
    outage.times = 0
    assert (await sap.system.info()).has_batch


async def test_the_clients_of_a_pool_learn_from_each_other(sim):
    sim.break_batch("500")
    config, pool = SystemConfig(url=sim.url, user=sim.user, password=sim.password), adt_core.Pool()
    for caller in ("one", "two"):
        async with adt_core.connect(config, pool=pool, caller=caller) as sap:
            await outcomes(sap, *mixed_reads())
    assert len(envelopes(sim)) == 1


async def test_a_change_never_travels_in_an_envelope(sap, sim):
    result = await sap.objects.replace_method(
        "ZCL_ORDER", "total", "result = 1.", activate=True, overwrite=True
    )
    paths = [part.path for each in envelopes(sim) for part in each.parts]
    assert (result.is_active, bool(paths)) == (True, True)
    assert "/sap/bc/adt/activation" not in paths


def test_parts_that_could_influence_each_other_travel_apart():
    requests = [
        checks.check(ORDER, "inactive", {"main": "new"}).request,
        checks.check(ORDER, "inactive").request,
        read_text(ORDER, "main", "inactive").request,
        read_text(ORDER, "main", "active").request,
        post("/run", once=True),
        checks.check(MISSING).request,
    ]
    assert envelope.plan(requests, 8) == [[4], [2, 0, 5], [3, 1]]


@pytest.mark.parametrize(
    ("headers", "reply", "doubtful"),
    [
        ({"if-none-match": "1"}, Response(304, {"etag": "1"}), False),
        ({"if-none-match": "1"}, Response(304, {"etag": "2"}), True),
        ({"accept": "text/plain"}, Response(200, {"content-type": "text/xml"}, "<a/>"), True),
        ({"accept": "application/xml"}, Response(200, {"content-type": "text/plain"}, "x"), True),
        ({}, Response(200, {"content-type": "application/xml"}, "<a><b"), True),
        ({}, Response(200, {"content-type": "application/xml"}), False),
    ],
)
def test_a_part_must_fit_its_request(headers, reply, doubtful):
    assert envelope.is_doubtful(get("/x").with_headers(headers), reply) is doubtful


async def test_7_40_gets_its_own_media_types_without_a_version():
    class Legacy:
        def __init__(self):
            self.types = []

        async def send(self, request):
            if request.path.endswith(("discovery", "logoff")):
                return Response(200, {"x-csrf-token": "t"})
            self.types.append(
                sent := request.headers.get("content-type", request.headers["accept"])
            )
            if sent == "application/vnd.sap.adt.oo.classes+xml":
                return Response(200)
            kind = '<type id="ExceptionContentHandlerNotFound"/>'
            return Response(400, {}, f"<exception>{kind}<message>No '{sent}'</message></exception>")

        async def close(self):
            pass

    server, versioned = Legacy(), "application/vnd.sap.adt.oo.classes.v4+xml"
    create = post("/sap/bc/adt/oo/classes", body="<a/>", content_type=versioned, once=True)
    config = SystemConfig(url="http://sap.invalid", user="ME", password="x")
    async with adt_core.connect(config, transport=server) as sap:
        for request in (get(ORDER.uri), get(MISSING.uri), create):
            assert await sap.run(Operation(request, lambda r: r.status, Effect.READ)) == 200
        with pytest.raises(errors.MediaTypeRefused):
            await sap.run(Operation(get("/x"), lambda r: r.status, Effect.READ))
    own = versioned.replace(".v4", "")
    assert server.types == ["*/*", own, own, versioned, own, "*/*"]
