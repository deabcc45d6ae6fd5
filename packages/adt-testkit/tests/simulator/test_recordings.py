"""The simulator's replies have the element and attribute names that real systems sent."""

import json
import re
from xml.etree import ElementTree as ET

import pytest

from adt_testkit.simulator.releases import RELEASES

ORDER = "oo/classes/zcl_order"
PRICING = "oo/classes/zcl_shop_pricing"
INACTIVE = "activation/inactiveobjects"
LIST = {"Accept": "application/vnd.sap.adt.inactivectsobjects.v1+xml, application/xml;q=0.8"}
SEARCH = "repository/informationsystem/search?operation=quickSearch&query=Z*"
PROBES = {"750": "ecc-750-sp31", "758": "s4-758", "816": "abap-816"}


def leaves(paths):
    return {re.sub(r"\{.*?\}", "", path.rpartition(" ")[2]) for path in paths}


def probe(captures, release, name):
    return json.loads((captures / "probe" / PROBES[release] / f"{name}.json").read_text("utf-8"))


async def worklist(wire):
    return (await wire.atc(ORDER)).worklist


async def dump(wire):
    return await wire.get("runtime/dump/" + wire.sim.add_dump("TIME_OUT", "CLAS", "ZCL_ORDER"))


def case(recording, ask, *, release="816", lacks="", adds=""):
    return pytest.param(
        recording, ask, release, set(lacks.split()), set(adds.split()), id=recording
    )


@pytest.mark.parametrize(
    ("recording", "ask", "release", "lacks", "adds"),
    [
        # The simulator links only to what it is about: sources and their versions.
        case("objects/class.xml", lambda w: w.get(ORDER), lacks="link @href @rel @type @title"),
        case("objects/interface.xml", lambda w: w.get("oo/interfaces/zif_order"), lacks="@title"),
        case("objects/program-include.xml", lambda w: w.get("programs/includes/zorder_top")),
        case("objects/package-tmp.xml", lambda w: w.get("packages/%24tmp")),
        case("discovery/core.xml", lambda w: w.get("core/discovery")),
        case("discovery/onprem-s4hana.xml", lambda w: w.get("discovery"), lacks="@title @type"),
        case("system/components.xml", lambda w: w.get("system/components")),
        case("system/http-session.xml", lambda w: w.get("core/http/sessions")),
        case("search/quicksearch-t000.xml", lambda w: w.get(SEARCH)),
        case("lock/lock-local-class.xml", lambda w: w.try_lock(ORDER)),
        case("lock/lock-transportable.xml", lambda w: w.try_lock(PRICING)),
        case("lock/locked-by-other-user.xml", lambda w: w.try_lock("ddic/tables/zorders")),
        case("errors/corrnr-missing-400.xml", lambda w: w.write(PRICING, "")),
        case(
            "errors/not-acceptable-406.xml",
            lambda w: w.get("discovery", {"Accept": "a/b"}),
            adds="entry @key",
        ),
        case("checks/two-objects-clean.xml", lambda w: w.check(ORDER)),
        case("activation/invalid-request.xml", lambda w: w.activate("nowhere")),
        case("activation/syntax-error.xml", lambda w: w.activate(PRICING), release="750"),
        case("activation/inactive-objects.xml", lambda w: w.get(INACTIVE, LIST), adds="@parentUri"),
        case(
            "activation/inactive-objects-flat-750.xml",
            lambda w: w.get(INACTIVE, LIST),
            release="750",
        ),
        case("transports/check-local.xml", lambda w: w.transport_check(ORDER)),
        case(
            "transports/check-transportable.xml", lambda w: w.transport_check(ORDER + "2", "ZSHOP")
        ),
        case("unit/run-sample-class.xml", lambda w: w.unit(ORDER)),
        case("unit/run-no-tests.xml", lambda w: w.unit(PRICING)),
        # Scripted alerts have no nested details.
        case(
            "unit/run-old-format-failure.xml",
            lambda w: w.unit(ORDER),
            release="750",
            lacks="link @rel details detail @text",
        ),
        case("atc/customizing.xml", lambda w: w.get("atc/customizing")),
        case("atc/run-tool-failure.xml", lambda w: w.atc(ORDER)),
        case("atc/worklist-findings.xml", worklist),
        case("dumps/feed-758.xml", lambda w: w.get("runtime/dumps")),
        case("dumps/feed-750.xml", lambda w: w.get("runtime/dumps"), release="750", lacks="uri"),
        case("dumps/feed-empty.xml", lambda w: w.get("runtime/dumps?$top=0")),
        case("dumps/detail.xml", dump),
        case("search/quicksearch-by-package.xml", lambda w: w.get(SEARCH + "&packageName=ZSHOP")),
        case(
            "discovery/cloud.xml",
            lambda w: w.get("discovery"),
            release="cloud",
            lacks="@title @type",
        ),
        # This recording was trimmed: the other two show the fields that it dropped.
        case(
            "transports/check-locked-in-request.xml",
            lambda w: w.transport_check(PRICING),
            adds="CTEXT AS4USER PDEVCLASS NAMESPACE CTS_PROJECTS TARSYSTEM AS4DATE AS4TIME CLIENT",
        ),
    ],
)
async def test_names_match(captures, start_wire, recording, ask, release, lacks, adds, names):
    wire = await start_wire(release=release)
    wire.sim.add_package("$CHILD", "$TMP")
    wire.sim.as_user("DEVELOPER").edit("CLAS", "ZCL_SHOP_PRICING", "IF a.", activate=False)
    wire.sim.as_user("COLLEAGUE").lock("TABL", "ZORDERS")
    wire.sim.script_unit_tests("CLAS", "ZCL_ORDER", failed={"LTCL_ORDER->SUMS_ITEMS": "No."})
    wire.sim.script_atc("LOOP AT", "No.")
    wire.sim.add_dump("TIME_OUT", "CLAS", "ZCL_ORDER")
    ours, theirs = names((await ask(wire)).text), names((captures / recording).read_bytes())
    assert leaves(theirs - ours) == lacks
    assert leaves(ours - theirs) == adds


@pytest.mark.parametrize("release", PROBES)
@pytest.mark.parametrize(
    ("name", "uri"),
    [
        ("oo_classes_CL_ABAP_TYPEDESCR", ORDER),
        ("functions_groups_SUNI", "functions/groups/zorder_api"),
    ],
)
async def test_metadata_invents_no_name(captures, start_wire, release, name, uri, names):
    wire = await start_wire(release=release)
    ours = names((await wire.get(uri)).text)
    assert ours - names(probe(captures, release, name)["body"]) == set()


@pytest.mark.parametrize("release", PROBES)
async def test_bare_collections_answer_as_probed(captures, start_wire, release):
    wire = await start_wire(release=release)
    for path in (
        *("oo/classes", "oo/interfaces", "programs/programs", "programs/includes"),
        *("functions/groups", "acm/dcl/sources", "bo/behaviordefinitions", "ddic/tables"),
        *("ddic/ddl/sources", "ddic/ddlx/sources", "ddic/srvd/sources"),
    ):
        real, ours = probe(captures, release, path.replace("/", "_")), await wire.get(path)
        assert ours.status == real["statusCode"], path
        assert re.search(r"<type id=.*?>", real["body"])[0] in ours.text, path


@pytest.mark.parametrize(("release", "folder"), [*PROBES.items(), ("750", "nw-750-sp02")])
async def test_profile_matches_the_probed_system(captures, release, folder):
    profile, probed = RELEASES[release], captures / "probe" / folder
    answers = [json.loads(path.read_text("utf-8")) for path in probed.glob("*.json")]
    absent = {
        answer["url"].removeprefix("/sap/bc/adt/"): answer["statusCode"] == 404
        for answer in answers
        if re.fullmatch(r"/sap/bc/adt/(?!vit/)[a-z/]+", answer.get("url", ""))
    }
    assert len(absent) > 15
    assert {path: not profile.serves(path) for path in absent} == absent
    meta = json.loads((probed / "meta.json").read_text("utf-8"))
    installed = {product["name"]: product["release"] for product in meta["products"]}
    assert profile.components.items() <= installed.items()
    for key in meta["discoveryMapKeys"]:
        assert profile.serves(key.removeprefix("/sap/bc/adt/")), key


async def test_a_refused_token_reads_as_recorded(captures, wire):
    wire.token = "stale"
    recorded = (captures / "errors/csrf-required-403.txt").read_text("utf-8")
    assert (await wire.try_lock(ORDER)).text == recorded.strip()


async def test_a_dump_text_is_framed_as_recorded(captures, wire):
    key = wire.sim.add_dump("TIME_OUT", "CLAS", "ZCL_ORDER", exception="CX_ROOT")
    ours = (await wire.get(f"runtime/dump/{key}/formatted")).text.splitlines()
    real = (captures / "dumps/formatted-head.txt").read_text("utf-8").splitlines()
    assert {line for line in real if re.match(r"-|\|\w", line)} <= set(ours)
    assert {line[:23] for line in ours[1:6]} <= {line[:23] for line in real[1:7]}


async def test_discovery_lists_only_what_sap_lists(captures, wire):
    def entries(text):
        return {
            (each.get("href"), child.text or child.get("term"), child.get("scheme"))
            for each in ET.fromstring(text).iterfind(".//{*}collection")
            for child in (*each.findall("{*}category"), *each.findall("{*}accept")[:1])
        }

    real = (captures / "discovery/onprem-s4hana.xml").read_text("utf-8")
    ours = entries((await wire.get("discovery")).text)
    assert len(ours) > 20
    assert {entry for entry in ours if entry[2]} <= entries(real)
    assert all(f"<app:accept>{accept}<" in real for _, accept, scheme in ours if not scheme)


async def test_check_messages_have_the_recorded_shape(captures, wire, names):
    wire.sim.script_syntax_error("LOOP AT", "No.")
    real = ET.parse(captures / "transports/release-blocked.xml").find(".//{*}checkReport")
    ours = ET.fromstring((await wire.check(ORDER)).text)[0]
    assert leaves(names(ET.tostring(real)) ^ names(ET.tostring(ours))) == {
        *("link", "@href", "@rel", "@type")
    }
