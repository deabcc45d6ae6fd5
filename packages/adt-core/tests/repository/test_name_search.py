"""The search by name gives each hit its own type, package and description."""

import pytest

from adt_core import errors
from adt_core._repository import name_search
from adt_core.ops.search import decode_hits, quick_search
from adt_core.wire.http import Response

XML = {"Content-Type": "application/xml"}
PROGRAMS = [
    ("PROG/P", "ZMIX_A", "$TMP", "Report A"),
    ("PROG/I", "ZMIX_B", "$TMP", "Include B"),
    ("PROG/P", "ZMIX_C", "$TMP", "Report C"),
]


def rows(hits):
    return sorted(((x.type, x.name, x.package, x.description) for x in hits), key=lambda x: x[1])


@pytest.fixture
def mixed(sim):
    for code, name, _, description in PROGRAMS:
        sim.add("PROG" if code == "PROG/P" else "INCL", name, description=description)


@pytest.mark.usefixtures("mixed")
async def test_descriptions_that_sap_mixes_up_are_put_right(sap):
    assert rows(await sap.run(quick_search("ZMIX*", 10))) != PROGRAMS
    assert rows((await sap.search.objects("ZMIX*")).hits) == PROGRAMS


@pytest.mark.usefixtures("mixed")
@pytest.mark.parametrize("window", [2, 1000])
async def test_a_subtype_is_honoured(sap, monkeypatch, window):
    monkeypatch.setattr(name_search, "_WINDOW", window)
    found = await sap.search.objects("ZMIX*", type="PROG", limit=1)
    assert (rows(found.hits), found.truncated) == (PROGRAMS[:1], True)
    found = await sap.search.objects("ZMIX*", type="INCL")
    assert (rows(found.hits), found.truncated) == (PROGRAMS[1:2], False)


async def test_a_hit_beyond_the_window_has_its_package(sim, sap, monkeypatch):
    monkeypatch.setattr(name_search, "_WINDOW", 2)
    [hit] = (await sap.search.objects("Z*", type="INTF", limit=1)).hits
    assert hit == (await sap.search.objects(hit.name)).hits[0]
    assert hit.package


async def test_includes_of_a_group_and_unknown_types(sap):
    hits = (await sap.search.objects("LZORDER_API*", type="FUGR/I")).hits
    assert "LZORDER_APITOP" in [hit.name for hit in hits]
    with pytest.raises(errors.InvalidInput, match="does not know the object type"):
        await sap.search.objects("Z*", type="NONE")


async def test_recorded_rows_are_not_believed(captures, sim, sap):
    recorded = (captures / "search/quicksearch-t000.xml").read_bytes()
    sim.on("GET", "*/informationsystem/search").status(200, recorded, XML)
    hits = (await sap.search.objects("T000*")).hits
    assert [x.description for x in hits if x.name.startswith("T000_")] == ["", ""]


def test_recorded_rows_of_a_search_by_type(captures):
    body = (captures / "search/quicksearch-typed-754.xml").read_bytes()
    assert rows(decode_hits(Response(200, XML, body))) == [
        ("TABL/DT", "T000", "", ""),
        *(("TABL/DS", name, "", "") for name in ("T000_0001", "T000_0002", "T000_RFC")),
    ]
