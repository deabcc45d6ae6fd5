"""The where-used list: on recordings, on odd replies, and against the simulator."""

import threading
from xml.etree import ElementTree as ET

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core import ObjectRef, errors
from adt_core._repository.positions import LineFinder
from adt_core.ops import where_used
from adt_core.wire import xml

ADT = "/sap/bc/adt"
ORDER = f"{ADT}/oo/classes/zcl_order"
NS = "{http://www.sap.com/adt/ris/usageReferences}"
CALLER = """CLASS zcl_caller DEFINITION PUBLIC.
  PUBLIC SECTION.
    METHODS: first, second.
ENDCLASS.
CLASS zcl_caller IMPLEMENTATION.
  METHOD first.
    NEW zcl_order( ).
  ENDMETHOD.
  METHOD second.
    " zcl_order in a comment
    DATA(text) = `zcl_order` && |zcl_order { 1 } zcl_order|.
    NEW zcl_order( ).
  ENDMETHOD.
ENDCLASS."""


def result(*rows):
    return (
        '<?xml version="1.0"?><usageReferenceResult xmlns:adtcore="http://www.sap.com/adt/core">'
        f"<referencedObjects>{''.join(rows)}</referencedObjects></usageReferenceResult>"
    ).encode()


def row(uri, parent, name, type="", traits=""):
    return (
        f'<referencedObject uri="{uri}" parentUri="{parent}" usageInformation="{traits}">'
        f'<adtObject adtcore:name="{name}" adtcore:type="{type}"/></referencedObject>'
    )


def owners(found):
    return [(usage.type, usage.name) for usage in found.usages]


def test_recorded_list_folds_to_as_many_owners_as_sap_counts(captures):
    listed = where_used.read_usages((captures / "whereused/result-187-cloud.xml").read_bytes())
    entries = list(listed.entries)
    usages = [usage for usage, _ in entries]
    assert len(usages) == listed.length == 203
    assert len({(usage.type, usage.name) for usage in usages}) == listed.total == 187
    assert sum(usage.is_test for usage in usages) == 197
    assert all(key and usage.package and usage.is_direct for usage, key in entries)
    booking = next(usage for usage in usages if usage.name == "/DMO/BP_BOOKING_D")
    assert (booking.type, booking.member) == ("CLAS/OC", "Local Test Classes")
    assert booking.package == "/DMO/FLIGHT_DRAFT"


def test_recorded_cds_list_keeps_rows_with_and_without_lines(captures):
    listed = where_used.read_usages((captures / "whereused/result-cds.xml").read_bytes())
    rows = [(usage.type, usage.member, bool(key)) for usage, key in listed.entries]
    assert rows == [("DCLS/DL", "", True), ("SKTD/TYP", "", False)]


@pytest.mark.parametrize("code", [None, "FUGR/FF"])
async def test_recorded_scope_goes_back_widened_and_otherwise_whole(sim, sap, captures, code):
    recorded = (captures / "whereused/scope-cloud.xml").read_bytes()
    sim.on("POST", "*/usageReferences/scope").status(200, recorded)
    sim.on("POST", "*/usageReferences").status(200, result())
    await sap.navigation.references(uri=ORDER, object_type=code)
    request = next(each for each in sim.requests if each.path.endswith("usageReferences"))
    sent, given = ET.fromstring(request.body).find(f"{NS}scope"), ET.fromstring(recorded)
    shapes = [
        [(n.tag, n.attrib | {"isSelected": ""}, n.text) for n in x.iter()] for x in (sent, given)
    ]
    assert shapes[0][1:] == shapes[1][1:]
    chosen = {n.get("name") for n in sent.iter(f"{NS}type") if n.get("isSelected") == "true"}
    everything = {n.get("name") for n in given.iter(f"{NS}type")}
    assert chosen == ({"FUGR/FF", "PROG/1P", "PROG/1F", "PROG/1T"} if code else everything)


@given(
    st.permutations(
        [
            row("/p", "", "ZP", "DEVC/K"),
            row("/w", "/p", "ZWD", "WDYN/YY"),
            row("/w/view", "/w", "MAIN", "WDYN/YV"),
            row("/w/view/m", "/w/view", "INIT", traits="gradeDirect"),
            row("/old#type=PROG%2FPU;name=X", "/p", "ZOLD", traits="gradeComponent"),
        ]
    )
)
def test_owners_of_unknown_types_are_found_in_any_order(rows):
    usages = {usage for usage, _ in where_used.read_usages(result(*rows)).entries}
    assert {(x.type, x.name, x.member, x.is_direct) for x in usages} == {
        ("WDYN/YY", "ZWD", "INIT", True),
        ("PROG/PU", "ZOLD", "", False),
    }


def test_a_cycle_of_parents_ends():
    body = result(row("/a", "/b", "A", traits="gradeDirect"), row("/b", "/a", "B"))
    assert len(list(where_used.read_usages(body).entries)) == 1


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"<other/>", errors.UnexpectedReply),
        (b"<other><a><b/></a></other>", errors.UnexpectedReply),
        (b"<r><a><b/><b>", errors.UnexpectedReply),
        (b"", errors.UnexpectedReply),
        (b'<!DOCTYPE r [<!ENTITY e "x">]><r/>', errors.LimitExceeded),
        (b"<r>" + b"<a>" * 201 + b"</a>" * 201 + b"</r>", errors.LimitExceeded),
    ],
    ids=["empty root", "root", "cut off", "nothing", "entity", "depth"],
)
def test_a_stream_refuses_what_a_parse_refuses(body, error):
    with pytest.raises(error):
        xml.parse(body, "r")
    with pytest.raises(error):
        xml.stream(body, "r", "a/b", lambda _node: None)


def test_a_stream_gives_the_nodes_of_a_parse_across_its_pieces():
    items = "".join(f'<p:b n="{n}">Größe&#1;\x02{"数" * (n % 7)}</p:b>' for n in range(5000))
    body = f' <p:r xmlns:p="u" k="v"><x><p:b/></x><p:a>{items}</p:a></p:r>'.encode()
    seen = []
    assert xml.stream(body, "r", "a/b", seen.append)["k"] == "v"
    assert seen == xml.parse(body).children("a/b")
    assert [node.text() for node in seen] == [f"Größe  {'数' * (n % 7)}" for n in range(5000)]


@pytest.mark.parametrize(
    ("fragment", "text", "line"),
    [
        ("type=CLAS%2FOM;name=SECOND;start=4,8", "NEW zcl_order( ).", 12),
        ("type=CLAS%2FOM;name=SECOND;start=12", "NEW zcl_order( ).", 12),
        ("type=CLAS%2FOSU;name=ZCL_CALLER;start=9", "METHODS: first, second.", 3),
        ("type=CLAS%2FOM;name=GONE;start=2", "NEW zcl_order( ).", None),
        ("type=CLAS%2FOM;name=FIRST", "", 6),
        ("start=7,8", "anything", 7),
    ],
)
def test_positions_within_members_are_placed_in_the_whole_source(fragment, text, line):
    assert LineFinder(CALLER).line(f"{ORDER}/source/main#{fragment}", text) == line


def test_snippets_are_joined_by_identifier():
    body = (
        "<usageSnippetResult><codeSnippetObjects><codeSnippetObject>"
        "<objectIdentifier>a&amp;b</objectIdentifier><codeSnippets>"
        '<codeSnippet uri="/u#start=3,4"><content>  IF a &lt; b.</content></codeSnippet>'
        "</codeSnippets></codeSnippetObject></codeSnippetObjects></usageSnippetResult>"
    )
    found = where_used.read_snippets(body.encode())
    assert found == {"a&b": [where_used.Snippet("/u#start=3,4", "IF a < b.")]}


async def test_lines_are_those_of_the_whole_source(sim, sap):
    sim.add("CLAS", "ZCL_CALLER", CALLER)
    found = await sap.navigation.references("CLAS", "zcl_order")
    assert [(x.name, x.member, [line.line for line in x.lines]) for x in found.usages] == [
        ("ZCL_CALLER", "FIRST", [7]),
        ("ZCL_CALLER", "SECOND", [12]),
        ("Z_ORDER_PRICE", "", [8]),
    ]
    assert (found.total, found.found, found.truncated, found.notes) == (2, 3, False, ())


async def test_filter_and_cut(sim, sap):
    sim.add("CLAS", "ZCL_CALLER", CALLER)
    for code in ("FUNC", "fugr/ff", "FUGR"):
        found = await sap.navigation.references(uri=ORDER, object_type=code)
        assert (owners(found), found.total) == ([("FUGR/FF", "Z_ORDER_PRICE")], 1)
    found = await sap.navigation.references("TABL", "ZORDERS", object_type="PROG")
    assert (owners(found), found.total) == ([("PROG/P", "ZORDER_REPORT")], 1)
    cut = await sap.navigation.references(uri=ORDER, limit=1)
    assert (len(cut.usages), cut.found, cut.total, cut.truncated) == (1, 3, 2, True)
    assert sim.requests[-2].body.count(b"ABAPFullName") == 1
    with pytest.raises(errors.InvalidInput, match="not an object type"):
        await sap.navigation.references(uri=ORDER, object_type="classes")


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_a_system_without_scopes_says_what_may_be_missing(sap):
    found = await sap.navigation.references("INTF", "ZIF_ORDER")
    assert {usage.name for usage in found.usages} == {"ZCL_ORDER"}
    assert "default scope" in found.notes[0]


async def test_cds_consumers(sim, sap):
    sim.add(
        "DDLS", "ZC_SRC", "define view entity ZC_Order as projection on ZI_Order { key OrderId }"
    )
    sim.add("SRVD", "ZUI", "define service ZUI { expose ZC_Order; } // ZI_Order")
    sim.add("DCLS", "ZI_ORDER", "define role ZI_ORDER {\n grant select on ZI_Order; }")
    sim.add("BDEF", "ZI_ORDER", "managed;\ndefine behavior for ZI_Order { create; }")
    sim.add("DDLX", "ZI_ORDER", "annotate entity ZI_Order with { OrderId; }")
    direct = await sap.navigation.references("DDLS", "ZI_ORDER", indirect=False)
    assert {x.type for x in direct.usages} == {"DDLS/DF", "DCLS/DL", "BDEF/BDO", "DDLX/EX"}
    every = await sap.navigation.references("DDLS", "ZI_ORDER")
    assert [x.name for x in every.usages if not x.is_direct] == ["ZUI"]


async def test_a_method_by_name_or_position(sap):
    by_name = await sap.navigation.references("CLAS", "ZCL_ORDER", method="TOTAL")
    by_position = await sap.navigation.references(uri=ORDER, line=42, column=22)
    assert by_name.usages == by_position.usages
    assert [(x.is_test, x.lines[0].part, x.lines[0].line) for x in by_name.usages] == [
        (True, "testclasses", 13),
        (False, "main", 42),
        (False, "main", 10),
    ]
    with pytest.raises(errors.InvalidInput, match="add_item, total, discount"):
        await sap.navigation.references(uri=ORDER, method="totl")


async def test_an_empty_list_for_a_missing_object_is_an_error(sim, sap):
    sim.on("POST", "*/usageReferences").status(200, result())
    with pytest.raises(errors.NotFound):
        await sap.navigation.references("CLAS", "ZCL_NONE")


async def test_lines_that_sap_refuses_are_reported(sim, sap):
    sim.on("POST", "*/usageSnippets").status(404, "gone")
    found = await sap.navigation.references(uri=ORDER)
    assert [usage.lines for usage in found.usages] == [()]
    assert "SAP gave no lines" in found.notes[0]


async def test_an_answer_is_reused_until_a_write(sim, sap):
    first = await sap.navigation.references(uri=ORDER)
    sim.requests.clear()
    again = await sap.navigation.references(uri=ORDER)
    assert (first.age, again.age is not None, sim.requests) == (None, True, [])
    await sap.objects.create("CLAS", "ZCL_CALLER", CALLER, package="$TMP", description="Caller")
    assert (await sap.navigation.references(uri=ORDER)).total == 1
    await sap.objects.activate(ObjectRef("CLAS", "ZCL_CALLER"))
    assert (await sap.navigation.references(uri=ORDER)).total == 2


async def test_the_list_is_read_off_the_event_loop(sap, monkeypatch):
    threads, stream = [], xml.stream

    def spy(*arguments):
        threads.append(threading.current_thread())
        return stream(*arguments)

    monkeypatch.setattr(xml, "stream", spy)
    await sap.navigation.references(uri=ORDER)
    assert len(threads) == 2
    assert threading.current_thread() not in threads


@pytest.mark.parametrize(
    "uri",
    [
        "zcl_order",
        "/sap/public/ping",
        f"{ADT}/../x",
        f"{ADT}/%2E%2e/x",
        f"{ORDER}\r\nX: y",
        f"{ADT}/a b",
    ],
)
async def test_only_adt_paths_are_taken(sim, sap, uri):
    with pytest.raises(errors.InvalidInput, match="not an ADT URI"):
        await sap.navigation.references(uri=uri)
    assert not sim.requests


async def test_a_uri_travels_as_one_query_value(sim, sap):
    uri = f"{ADT}/oo/classes/%2facme%2fcl_x?a=1&sap-client=000"
    assert not (await sap.navigation.references(uri=uri)).usages
    request = next(each for each in sim.requests if each.path.endswith("usageReferences"))
    assert request.query["uri"] == uri
    assert request.query.get("sap-client") != "000"


async def test_search_finds_the_uri_of_a_type_that_the_sdk_cannot_open(sim, sap):
    uri = f"{ADT}/vit/wb/object_type/sfpf5f/object_name/ZFORM"
    hits = (
        '<a:objectReferences xmlns:a="http://www.sap.com/adt/core">'
        f'<a:objectReference a:uri="{uri}" a:type="SFPF/5F" a:name="ZFORM"/></a:objectReferences>'
    )
    sim.on("GET", "*/search", query={"objectType": "SFPF"}).status(200, hits)
    sim.on("POST", "*/usageReferences/scope").status(404, "No")
    sim.on("POST", "*/usageReferences", query={"uri": uri}).status(200, result())
    assert (await sap.navigation.references("SFPF", "zform")).subject == "SFPF/5F ZFORM"


def test_recorded_uses_of_an_interface_method(captures):
    listed = where_used.read_usages(
        (captures / "whereused/result-interface-method.xml").read_bytes()
    )
    assert listed.total == 2
    assert [(x.type, x.name, x.member, x.package, x.is_direct) for x, _ in listed.entries] == [
        ("CLAS/OC", "ZCL_I91_PROBE", "RUN", "$TMP", True),
        ("CLAS/OC", "ZCL_I91_PROBE", "ZIF_I91_PROBE~PROCESS", "$TMP", True),
        ("CLAS/OC", "ZCL_I91_PROBE2", "ZIF_I91_PROBE~PROCESS", "$TMP", True),
    ]


@pytest.mark.parametrize(("kind", "user"), [("DTEL", "TABL/DT T001"), ("DOMA", "DTEL/DE BUKRS")])
async def test_users_of_dictionary_types(sap, kind, user):
    found = await sap.navigation.references(kind, "BUKRS")
    assert [f"{x.type} {x.name}" for x in found.usages] == [user]


async def test_an_empty_list_for_an_object_of_sap_names_the_index(sim, sap):
    sim.on("POST", "*/usageReferences", times=None).status(200, result())
    assert "SAPRSEUB" in (await sap.navigation.references("TABL", "T000")).notes[0]
    assert (await sap.navigation.references("CLAS", "ZCL_ORDER")).notes == ()
