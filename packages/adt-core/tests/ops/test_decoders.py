"""Decoders on bodies that real SAP systems sent."""

import json

import pytest

from adt_core import ObjectRef, Response, errors
from adt_core.ops import activation, checks, locks, metadata, search, system, transport_check
from adt_core.wire import faults, media, xml

REF = ObjectRef("CLAS", "ZCL_X")


@pytest.fixture
def reply(captures):
    return lambda name, status=200: Response(status, {}, (captures / name).read_bytes())


def fault(response):
    with pytest.raises(errors.SapError) as caught:
        faults.raise_for_fault(response)
    return caught.value


def test_inactive_objects_in_both_shapes(reply):
    first, second = activation.decode_inactive(reply("activation/inactive-objects.xml"))
    assert (first.name, first.user, first.deleted) == ("ZC_FBCLUBTP", "DEVUSR", False)
    assert (first.task, first.transport) == ("A4HK901087", "A4HK901086")
    assert (second.ref, second.description) == (ObjectRef("DDLS", "ZARC1_TEST"), "Test CDS")
    flat = activation.decode_inactive(reply("activation/inactive-objects-flat-750.xml"))
    assert [draft.type for draft in flat] == ["DTEL/DE", "DTEL/DE", "CLAS/OC", "PROG/P"]


def test_activation_replies(reply):
    [error] = activation.decode_activation(reply("activation/syntax-error.xml")).messages
    assert (error.severity, error.location.line, error.location.column) == ("error", 26, 49)
    assert error.location.ref == ObjectRef("CLAS", "ZCL_MCP_BADI_REAL")
    assert error.text.startswith('"LV_ID" cannot be converted')
    assert len(activation.decode_activation(reply("activation/inactive-objects.xml")).asks) == 2


def test_check_reports(reply):
    assert checks.decode_check(reply("checks/two-objects-clean.xml")).ok
    [found] = checks.check_messages(xml.parse(reply("transports/release-blocked.xml").body))
    assert str(found) == "error: Task A4HK906314 is unclassified (it cannot be released)"


def test_locks(reply):
    local = locks.decode_lock(REF, reply("lock/lock-local-class.xml"))
    assert (local.handle, local.transport) == ("30EABBBEED748D6C7C013C8A35BBB7FF1902066B", None)
    assert locks.decode_lock(REF, reply("lock/lock-transportable.xml")).transport == "A4HK900117"


@pytest.mark.parametrize("status", [403, 200])
def test_a_lock_conflict_under_any_status(reply, status):
    error = fault(reply("lock/locked-by-other-user.xml", status))
    assert isinstance(error, errors.ObjectLocked)
    assert (error.type, str(error.key)) == ("ExceptionResourceNoAccess", "EU/510")
    assert error.key.variables == ("DEVUSR", "ZARC1_BAT1_MNW93T2K")
    assert "SM12" in str(error)


def test_other_errors(reply):
    assert fault(reply("activation/invalid-request.xml", 400)).type == "ExceptionInvalidData"
    assert "SE09" in fault(reply("errors/corrnr-missing-400.xml", 400)).hint
    assert fault(reply("errors/csrf-required-403.txt", 403)).text == "CSRF token validation failed"
    refusal = reply("errors/not-acceptable-406.xml", 406)
    assert media.named_types(refusal) == ["application/vnd.sap.adt.datapreview.table.v1+xml"]
    dump = fault(reply("errors/short-dump-500.html", 500))
    assert isinstance(dump, errors.ShortDump)
    assert "<" not in dump.text
    assert dump.text in reply("errors/short-dump-500.html").text


def test_a_missing_endpoint_differs_from_a_missing_object(captures):
    kinds = {}
    for path in (captures / "probe" / "nw-750-sp02").rglob("*.json"):
        probe = json.loads(path.read_bytes())
        if probe.get("statusCode") == 404:
            kinds[probe["url"]] = type(fault(Response(404, {}, probe["body"])))
    assert kinds["/sap/bc/adt/ddic/tables"] is errors.Unsupported
    assert errors.NotFound in kinds.values()


def test_transport_checks(reply):
    local, needed, held = (
        transport_check.decode_transport_check(reply(f"transports/check-{name}.xml"))
        for name in ("local", "transportable", "locked-in-request")
    )
    assert local.choose(REF, None) is local.choose(REF, "DEVK900001") is None
    with pytest.raises(errors.TransportError, match=r"A4HK900111 \(USER1: BOPF\)"):
        needed.choose(REF, None)
    assert needed.choose(REF, "A4HK900111") == "A4HK900111"
    assert held.choose(REF, None) == held.choose(REF, "DEVK900202") == "DEVK900201"
    with pytest.raises(errors.TransportError, match=r"DEVK900201.*not by DEVK900999"):
        held.choose(REF, "DEVK900999")


def test_search_hits(reply):
    hits = search.decode_hits(reply("search/quicksearch-t000.xml"))
    assert [hit.ref.type.code for hit in hits] == ["TABL/DS", "TABL/DS", "TABL/DT"]
    assert (hits[2].name, hits[2].package) == ("T000", "STRM_T000")
    foreign = search.decode_hits(reply("search/quicksearch-by-package.xml"))[0]
    assert (foreign.type, foreign.ref) == ("SUSH", None)


def test_metadata(reply):
    info = metadata.decode_info(REF, reply("objects/class.xml"))
    assert (info.package, info.description, info.is_active) == ("$TMP", "Sample class", True)
    assert {"main", "definitions"} <= {part.name for part in info.parts}
    pool = metadata.decode_info(REF, reply("objects/class-behavior-pool.xml"))
    assert (pool.category, pool.fixed_point_arithmetic) == ("behaviorPool", True)
    assert pool.root_entity.encode() in reply("objects/class-behavior-pool.xml").body.upper()
    assert pool.root_entity
    assert metadata.decode_info(REF, reply("objects/interface.xml")).changed_by == "DEVELOPER"
    assert metadata.decode_info(REF, reply("objects/program-include.xml")).package == "$TMP"


@pytest.mark.parametrize(
    ("name", "has_tables"),
    [("cloud", True), ("onprem-s4hana", True), ("onprem-trial", True), ("onprem-740", False)],
)
def test_discovery(reply, name, has_tables):
    found = system.decode_discovery(reply(f"discovery/{name}.xml"))
    assert found.offers("oo/classes")
    assert found.offers("ddic/tables") == has_tables
    assert bool(found.media_types("/sap/bc/adt/oo/classes/zcl_x")) == has_tables


def test_components(reply):
    basis = system.decode_components(reply("system/components.xml"))[0]
    assert (basis.name, basis.release, basis.level) == ("SAP_BASIS", "753", "0099")
