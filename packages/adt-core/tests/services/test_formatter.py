"""SAP's pretty printer and its settings."""

import pytest
from attrs import evolve

from adt_core import Policy, Response
from adt_core.errors import InvalidInput, Refused, UnexpectedReply
from adt_core.ops import formatter, system
from adt_core.services.lint import FormatterSettings
from adt_core.wire import xml


async def test_format_follows_the_settings_and_saves_nothing(sap, sim):
    source = "\ufeffif A = 1.\r\nwrite 'if Größe'. \" if\r\nendif."
    assert await sap.lint.format(source) == "IF a = 1.\n  WRITE 'if Größe'. \" if\nENDIF."
    assert await sap.lint.format("WRITE 1.") == "WRITE 1."
    changed = await sap.lint.set_formatter_settings(style="keywordLower")
    assert changed == FormatterSettings(indentation=True, style="keywordLower")
    changed = await sap.lint.set_formatter_settings(indentation=False)
    assert changed == FormatterSettings(indentation=False, style="keywordLower")
    assert await sap.lint.format(source) == "if A = 1.\nwrite 'if Größe'. \" if\nendif."

    before = sim.source("PROG", "ZORDER_REPORT")
    assert "report ZORDER_REPORT" in await sap.lint.format(type="PROG", name="ZORDER_REPORT")
    assert sim.source("PROG", "ZORDER_REPORT") == before


async def test_bad_input_is_not_sent(sap, sim):
    with pytest.raises(InvalidInput, match="is for ABAP"):
        await sap.lint.format("define view entity Z as select from t { a }")
    with pytest.raises(InvalidInput, match="255"):
        await sap.lint.format("*" * 256)
    with pytest.raises(InvalidInput, match="indentation, style or both"):
        await sap.lint.set_formatter_settings()
    with pytest.raises(InvalidInput, match="keywordUpper"):
        await sap.lint.set_formatter_settings(style="upper")
    assert sim.requests == []


async def test_a_setting_needs_the_write_switch_but_no_package(connect, sim, audit_lines):
    for policy in (Policy(), Policy(allow_writes=True, read_only=True)):
        with pytest.raises(Refused):
            await connect(policy).lint.set_formatter_settings(style="none")
    sap = connect(Policy(allow_writes=True, allowed_packages=()))
    op = formatter.write_settings(FormatterSettings(indentation=True, style="none"))
    with pytest.raises(Refused, match="names no package"):
        await sap.run(evolve(op, packageless=False))
    assert sim.requests == []
    assert (await sap.lint.set_formatter_settings(style="none")).style == "none"
    assert (audit_lines()[-1]["method"], audit_lines()[-1]["ok"]) == ("PUT", True)


async def test_a_setting_that_sap_did_not_keep_is_no_success(sap, sim):
    sim.on("PUT", "*/prettyprinter/settings").status(200)
    with pytest.raises(UnexpectedReply, match="does not show the formatter's style toLower"):
        await sap.lint.set_formatter_settings(style="toLower")


async def test_a_setting_that_sap_kept_is_a_success_although_the_reply_is_lost(sap, sim):
    sim.on("PUT", "*/prettyprinter/settings", times=None).cut_off()
    assert (await sap.lint.set_formatter_settings(style="toLower")).style == "toLower"


def test_settings_without_their_attributes_are_not_guessed():
    with pytest.raises(UnexpectedReply):
        formatter.decode_settings(Response(200, body='<PrettyPrinterSettings style="none"/>'))


@pytest.mark.parametrize("name", ["cloud", "onprem-trial", "onprem-s4hana"])
async def test_requests_and_simulator_agree_with_recorded_discovery(captures, sap, name):
    def entries(response):
        nodes = xml.parse(response.body, "service").children("workspace/collection")
        return {
            node["href"]: (node.child("category")["term"], node.child("category")["scheme"])
            for node in nodes
            if node["href"].startswith("/sap/bc/adt/abapsource/prettyprinter")
        }

    recorded = Response(200, body=(captures / "discovery" / f"{name}.xml").read_bytes())
    request = formatter.read_settings().request
    assert request.headers["accept"] in system.decode_discovery(recorded).media_types(request.path)
    assert await sap.run(evolve(system.discovery(), decode=entries)) == entries(recorded)
    assert formatter.pretty_print("").request.path in entries(recorded)
