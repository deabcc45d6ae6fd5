"""The asynchronous run of ABAP Unit, and quick search within a package."""

from xml.etree import ElementTree as ET

import pytest

API = "application/vnd.sap.adt.api."
NAME = "{http://www.sap.com/adt/core}name"
RUN = (
    '<u:run xmlns:u="http://www.sap.com/adt/api/aunit" xmlns:o="http://www.sap.com/api/osl">'
    '<u:options><u:riskLevel harmless="true"/><u:duration short="true"/></u:options>{}</u:run>'
)


@pytest.mark.parametrize(
    "chosen",
    [
        '<o:objectSet><o:object name="ZCL_ORDER" type="CLAS"/></o:objectSet>',
        '<o:objectSet><o:property key="package" value="$TMP"/></o:objectSet>',
        '<u:tests><u:test containerClass="ZCL_ORDER" class="LTCL_ORDER"/></u:tests>',
    ],
)
async def test_a_run_is_polled_and_has_two_formats(wire, chosen):
    wire.sim.script_unit_tests("CLAS", "ZCL_ORDER", failed={"LTCL_ORDER": "No."})
    started = await wire.post("abapunit/runs", RUN.format(chosen), f"{API}abapunit.run.v2+xml")
    for expected in ("RUNNING", "FINISHED"):
        status = ET.fromstring((await wire.get(started.headers["Location"])).text)
        assert status.find("{*}progress").get("status") == expected
    links = [(link.get("href"), link.get("type")) for link in status.findall("{*}link")]
    junit, native = [ET.fromstring((await wire.get(uri, {"Accept": x})).text) for uri, x in links]
    assert (junit.tag, junit.get("failures")) == ("testsuites", "1")
    assert "LTCL_ORDER" in [node.get(NAME) for node in native.iter("testClass")]


async def test_a_search_within_a_package_has_only_its_packages(wire):
    wire.sim.add_package("$INNER", "$TMP")
    query = "repository/informationsystem/search?operation=quickSearch&query=*&packageName=$INNER"
    assert [row.get(NAME) for row in ET.fromstring((await wire.get(query)).text)] == ["$INNER"]
    unlimited = ET.fromstring((await wire.get(f"{query}&objectType=DEVC/K")).text)
    assert "ZSHOP" in [row.get(NAME) for row in unlimited]
