"""Activation: what goes along, and what proves it."""

import pytest

from adt_core import NewObject, ObjectRef, errors

REPORT = ("PROG", "ZORDER_REPORT")
GROUP = ("FUGR", "ZORDER_API")
TOP = ("INCL", "LZORDER_APITOP")
MODULE = ("FUNC", "Z_DRAFT")
RELEASES = [{"release": "750", "stateful": True}, {"release": "758"}, {"release": "816"}]
NOT_EXECUTED = """<chkl:messages xmlns:chkl="http://www.sap.com/abapxml/checklist">
<chkl:properties checkExecuted="false" activationExecuted="false" generationExecuted="true"/>
</chkl:messages>"""


def remark(text):
    return f"{text}\n* remark"


def activations(sim):
    return [r.body.decode() for r in sim.requests if r.path.endswith("/activation")]


def answer(sim, text):
    message = f'<msg type="E"><shortText><txt>{text}</txt></shortText></msg>'
    return sim.on("POST", "*/activation"), f"<messages>{message}</messages>"


@pytest.fixture
def module(sim):
    sim.add(*MODULE, "FUNCTION z_draft.\nENDFUNCTION.", group=GROUP[1])


async def test_a_draft_that_is_not_on_our_list_is_not_called_active(connect, sim):
    sim.as_user("ANNA").edit(*REPORT, remark, activate=False)
    sim.on("POST", "*/activation").status(200, NOT_EXECUTED)
    [outcome] = (await connect(review="never").objects.activate(ObjectRef(*REPORT))).objects
    assert (outcome.status, outcome.messages[0].text) == ("error", "The object is still inactive.")


async def test_an_active_object_stays_a_success(sap):
    assert (await sap.objects.activate(ObjectRef(*REPORT))).objects[0].status == "active"


@pytest.mark.parametrize(("has_draft", "status"), [(True, "warning"), (False, "error")])
async def test_a_reported_error_yields_only_to_a_draft_that_is_gone(sap, sim, has_draft, status):
    if has_draft:
        await sap.objects.edit(*REPORT, remark)
    rule, body = answer(sim, "A user of it is faulty")
    rule.status(200, body, after=True)
    [outcome] = (await sap.objects.activate(ObjectRef(*REPORT))).objects
    assert (outcome.status, outcome.messages[0].text) == (status, "A user of it is faulty")


async def test_a_refusal_of_the_request_is_raised(sap, sim):
    sim.on("POST", "*/activation").status(403, "No authorization")
    with pytest.raises(errors.AdtError, match="No authorization"):
        await sap.objects.activate(ObjectRef(*REPORT))


@pytest.mark.parametrize("sim", [{"batch": False}], indirect=True)
async def test_what_cannot_be_read_back_is_unverified(sap, sim):
    await sap.objects.edit(*REPORT, remark)
    sim.on("POST", "*/activation").call(
        lambda: sim.on("GET", "*/zorder_report", times=None).status(403)
    )
    assert (await sap.objects.activate(ObjectRef(*REPORT))).objects[0].status == "unverified"


@pytest.mark.parametrize("sim", RELEASES, indirect=True)
async def test_a_group_takes_its_changed_members_along(sap, sim, module):
    sim.as_user(sim.user).edit(*GROUP, remark, activate=False)
    await sap.objects.edit(*TOP, remark)
    sim.as_user("ANNA").edit(*MODULE, remark, activate=False)
    report = await sap.objects.activate(ObjectRef(*GROUP))
    assert report.ok
    assert [sim.is_active(*each) for each in (GROUP, TOP, MODULE)] == [True, True, False]
    assert report.notes == (
        "Activated along: INCL LZORDER_APITOP.",
        "FUNC Z_DRAFT has a draft by ANNA, which stays inactive.",
    )


async def test_a_group_fails_with_its_faulty_member(sap, sim):
    await sap.objects.edit(*TOP, lambda text: f"{text}\nIF 1 = 1.", check=False)
    [outcome] = (await sap.objects.activate(ObjectRef(*GROUP))).objects
    assert (outcome.status, outcome.messages[0].location.ref.name) == ("error", TOP[1])


@pytest.mark.parametrize("sim", RELEASES, indirect=True)
async def test_a_new_include_takes_the_main_program_along_but_no_sibling(sap, sim, module):
    await sap.objects.edit(*MODULE, remark)
    result = await sap.objects.create(
        "INCL", "LZORDER_APIF01", "FORM f.\nENDFORM.", group=GROUP[1], activate=True
    )
    assert (result.is_active, sim.is_active(*GROUP), sim.is_active(*MODULE)) == (True, True, False)
    assert "INCLUDE lzorder_apif01." in sim.source(*GROUP, version="active")


async def test_a_transportable_group_is_named_with_its_main_program(sap, sim):
    sim.add_package("ZSHIP", transportable=True)
    await sap.objects.create("FUGR", "/NS/NEW", package="ZSHIP", transport=sim.add_transport("x"))
    assert (await sap.objects.activate(ObjectRef("FUGR", "/NS/NEW"), preaudit=False)).ok
    assert 'adtcore:name="/NS/SAPLNEW"' in activations(sim)[0]


@pytest.mark.parametrize("owner", [REPORT, GROUP, ("CLAS", "ZCL_ORDER")])
async def test_text_symbols_are_activated_by_their_own_uri(sap, sim, owner):
    result = await sap.objects.set_text_symbols(*owner, "009=Nine", activate=True)
    assert (result.ok, result.is_active, sim.is_active(*owner)) == (True, True, True)
    [body] = activations(sim)
    assert "/textelements/" in body


async def test_text_symbols_are_a_draft_until_their_owner_is_activated(sap, sim):
    assert not (await sap.objects.set_text_symbols(*REPORT, "009=Nine")).is_active
    assert not (await sap.objects.set_text_symbols(*REPORT, "009=Nine")).is_active
    assert [draft.ref for draft in await sap.objects.inactive()] == [ObjectRef(*REPORT)]
    await sap.objects.edit(*REPORT, remark)
    assert (await sap.objects.activate(ObjectRef(*REPORT))).ok
    assert sim.is_active(*REPORT)


async def test_texts_that_stay_inactive_are_a_failure(sap, sim):
    sim.on("POST", "*/activation").status(200, NOT_EXECUTED)
    result = await sap.objects.set_text_symbols(*REPORT, "009=Nine", activate=True)
    assert (result.ok, result.is_active) == (False, False)
    assert "text elements" in result.activation.objects[0].messages[0].text


async def test_texts_wait_for_code_that_does_not_activate(sap, sim):
    await sap.objects.edit(*REPORT, lambda text: f"{text}\nIF 1 = 1.", check=False)
    assert not (await sap.objects.set_text_symbols(*REPORT, "009=Nine", activate=True)).ok
    assert not any("/textelements/" in body for body in activations(sim))


async def test_the_first_activation_of_a_program_covers_its_texts(sap, sim):
    await sap.objects.create("PROG", "ZNEW", "REPORT znew.")
    assert (await sap.objects.set_text_symbols("PROG", "ZNEW", "001=One", activate=True)).ok
    assert (sim.is_active("PROG", "ZNEW"), len(activations(sim))) == (True, 1)


async def test_dictionary_objects_go_five_at_a_time_and_before_the_rest(sap, sim):
    names = [("DTEL", f"ZE{n}") for n in range(24)] + [("DOMA", f"ZD{n}") for n in range(24)]
    for kind, name in names:
        sim.add_document(kind, name, active=False)
    await sap.objects.edit(*REPORT, remark)
    report = await sap.objects.activate(*(ObjectRef(*each) for each in [REPORT, *names]))
    assert report.ok
    assert [each.ref.name for each in report.objects[:2]] == ["ZORDER_REPORT", "ZE0"]
    sent = activations(sim)
    assert [body.count("/ddic/") for body in sent] == [5] * 9 + [3, 0]
    assert ("/dataelements/" in sent[0], "zorder_report" in sent[-1]) == (False, True)


async def test_a_dictionary_object_that_needs_a_later_one_gets_another_turn(sap, sim):
    structures = [
        NewObject(type="TABL", name=f"ZS{n}", source=f"define structure zs{n} {{ a : abap.int4; }}")
        for n in range(7)
    ]
    rule, body = answer(sim, "ZS6 is not active")
    rule.status(200, body)
    assert (await sap.objects.create_all(structures, activate_at_end=True)).ok
    assert [body.count("/ddic/") for body in activations(sim)] == [5, 2, 5]


async def test_nothing_follows_a_request_that_may_still_run(sap, sim):
    for n in range(11):
        sim.add_document("DOMA", f"ZD{n}", active=False)
    sim.on("POST", "*/activation").drop()
    report = await sap.objects.activate(*(ObjectRef("DOMA", f"ZD{n}") for n in range(11)))
    assert [each.status for each in report.objects] == ["unverified"] * 5 + ["error"] * 6
    assert len(activations(sim)) == 1


async def test_objects_that_sap_cannot_take_together_go_one_by_one(sap, sim):
    results = [await sap.objects.edit(*each, remark) for each in (REPORT, ("INTF", "ZIF_ORDER"))]
    rule, body = answer(sim, "No next/previous object found")
    rule.status(200, body)
    report = await sap.objects.activate(*(result.ref for result in results))
    assert (report.ok, report.messages, len(activations(sim))) == (True, (), 3)


async def test_a_sync_activates_no_member_that_it_has_not_checked(
    connect, sim, module, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    sap = connect()
    await sap.sync.pull(folder := tmp_path / "all", "$TMP")
    file = folder / "zorder_api.fugr.saplzorder_api.abap"
    file.write_text(remark(file.read_text()))
    await sap.objects.edit(*MODULE, remark)
    assert (await sap.sync.sync(folder, objects=["FUGR:ZORDER_API"])).ok
    assert (await sap.sync.activate(folder, objects=["FUGR:ZORDER_API"])).ok
    assert (sim.is_active(*GROUP), sim.is_active(*MODULE)) == (True, False)
