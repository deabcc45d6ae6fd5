"""Texts under another logon language: refused changes, reads, and missing translations."""

import asyncio
import json
from functools import partial

import pytest
from attrs import astuple

from adt_core import Policy, blocking, errors
from adt_core.services import compare
from adt_core.services.compare import _languages

HEAD = "@EndUserText.label : 'Kopf'\ndefine table zhead {\n  key id : abap.int4;\n}"
LOG = json.dumps(
    {"formatVersion": "1", "header": {"description": "Protokoll", "originalLanguage": "de"}},
    indent=2,
)
ELEMENT, REPORT, MODULE = ("DTEL", "ZSTAND"), ("PROG", "ZLISTE"), ("FUNC", "Z_LESEN")


@pytest.fixture(autouse=True)
def german(sim):
    labels = {"description": "Stand", "short_label": "Stand", "long_label": "Stand des Auftrags"}
    sim.add_document(*ELEMENT, "ZDE", type_kind="predefinedAbapType", data_type="INT4", **labels)
    messages = [{"number": "001", "text": "Eins"}, {"number": "002", "text": "Zwei"}]
    sim.add_document("MSAG", "ZMELD", "ZDE", description="Meldungen", messages=messages)
    sim.add(*REPORT, "REPORT zliste.", "ZDE", description="Liste")
    sim.add("TABL", "ZHEAD", HEAD, "ZDE")
    sim.add(*MODULE, "FUNCTION z_lesen.\nENDFUNCTION.", "ZDE", group="ZGRUPPE")
    sim.add("APLO", "ZLOG", LOG)
    sim.set_original_language("APLO", "ZLOG", "DE")
    for each in (ELEMENT, REPORT, ("MSAG", "ZMELD"), ("TABL", "ZHEAD"), ("FUGR", "ZGRUPPE")):
        sim.set_original_language(*each, "DE")
    sim.translate(*ELEMENT, "EN", description="State", short_label="State")


CHANGES = {
    "label": lambda x: x.update(*ELEMENT, fields={"shortLabel": "New"}, overwrite=True),
    "resent labels": lambda x: x.update(*ELEMENT, fields={"dataType": "INT8"}, overwrite=True),
    "message": lambda x: x.update(
        "MSAG", "ZMELD", fields={"messages": [{"number": "3", "shortText": "New"}]}, overwrite=True
    ),
    "description": lambda x: x.update(*REPORT, fields={"description": "New"}),
    "of a module": lambda x: x.update(*MODULE, fields={"description": "New"}),
    "text pool": lambda x: x.set_text_elements(*REPORT, symbols="001=New"),
    "JSON": lambda x: x.replace("APLO", "ZLOG", [("Protokoll", "New")]),
    "table label": lambda x: x.replace("TABL", "ZHEAD", [("Kopf", "New")]),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
async def test_texts_are_changed_and_undone_in_the_original_language_only(sap, connect, change):
    with pytest.raises(errors.Unsupported, match="is DE, and the logon language is EN") as refusal:
        await change(sap.objects)
    assert "SE63" in refusal.value.hint
    assert await sap.changes.history() == []

    original = connect(language="DE")
    made = await change(original.objects)
    with pytest.raises(errors.Unsupported, match="original language"):
        await sap.changes.undo(made.journal_id)
    assert (await original.changes.undo(made.journal_id)).ok


async def test_source_is_changed_under_any_language(sap):
    assert (await sap.objects.replace(*REPORT, [("zliste.", "zliste.\nWRITE 1.")])).written
    assert (await sap.objects.replace("TABL", "ZHEAD", [("int4", "int8")])).written


async def test_a_read_in_another_language_is_no_base_for_a_change(connect, sim):
    sap = connect(language="DE")
    async with sap.in_language(" en") as english:
        found = await english.documents.data_element(ELEMENT[1])
        assert (found.short_label, found.long_label) == ("State", "Stand des Auftrags")
        with pytest.raises(errors.Refused):
            await english.objects.update(*ELEMENT, fields={"shortLabel": "New"})
    with pytest.raises(errors.Conflict):
        await sap.objects.update(*ELEMENT, fields={"shortLabel": "Neu"})
    assert (await sap.documents.data_element(ELEMENT[1])).short_label == "Stand"
    with pytest.raises(errors.InvalidInput, match="no language code"):
        async with sap.in_language("German"):
            pass


async def test_a_logon_in_the_wrong_language_is_an_error_and_is_logged_off(connect, sim):
    told = {"systemID": "A4H", "client": "100", "userName": sim.user, "language": "EN"}
    sim.on("GET", "*/systeminformation").status(200, json.dumps(told))
    async with connect() as sap:
        with pytest.raises(errors.Unsupported, match="in EN in place of FR"):
            async with sap.in_language("FR"):
                pass
    assert not sim.sessions


async def test_a_borrowed_session_is_never_switched(sap, connect, sim):
    await sap.objects.info(*REPORT)
    cookie = f"SAP_SESSIONID_{sim.sid}_{sim.client}={sim.sessions[0].id}"
    with pytest.raises(errors.Unsupported, match="browser"):
        async with connect(password=None, cookie_string=cookie).in_language("DE"):
            pass
    assert all(request.query.get("sap-language") != "DE" for request in sim.requests)


async def test_the_blocking_client_reads_in_another_language(sap):
    def read():
        with blocking.connect(sap.config) as client, client.in_language("DE") as german:
            return german.documents.data_element(ELEMENT[1]).description

    assert await asyncio.to_thread(read) == "Stand"


@pytest.mark.parametrize("most_rows", [5000, 5])
async def test_the_texts_that_a_package_lacks(sap, sim, monkeypatch, most_rows):
    monkeypatch.setattr(_languages, "lookup", partial(_languages.lookup, max_rows=most_rows))
    sim.add_package("ZDE_SUB", parent="ZDE")
    sim.add_document("DOMA", "ZFLAG", "ZDE_SUB", fixed_values=[{"low": "X", "text": "Yes"}])
    sim.translate("MSAG", "ZMELD", "EN", messages=[{"number": "002", "text": "Two"}])

    found = await compare.languages(sap, "zde", "en")
    assert list(map(astuple, found.missing)) == [
        ("DTEL", "ZSTAND", "longLabel", "Stand des Auftrags", "DE"),
        ("MSAG", "ZMELD", "description", "Meldungen", "DE"),
        ("MSAG", "ZMELD", "message 001", "Eins", "DE"),
        ("PROG", "ZLISTE", "description", "Liste", "DE"),
    ]
    assert (found.checked, len(found.not_checked)) == (8, 1)
    (lacking,) = (await compare.languages(sap, "ZDE", "DE")).missing
    assert astuple(lacking) == ("DOMA", "ZFLAG", "fixed value 0001", "Yes", "EN")


async def test_missing_texts_need_table_data_and_a_package(sap, connect):
    with pytest.raises(errors.Refused):
        await compare.languages(connect(Policy()), "ZDE", "EN")
    with pytest.raises(errors.NotFound):
        await compare.languages(sap, "ZNONE", "EN")
