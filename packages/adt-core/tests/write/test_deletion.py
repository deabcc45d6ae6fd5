"""Deleting objects and messages: what is journalled, what comes back, and what SAP refuses."""

import json

import pytest
from attrs import evolve

import adt_core
from adt_core import Decision, NewObject, ObjectRef, errors
from adt_core._repository import presence
from adt_core.abap import screen_texts
from adt_core.ops import deletion, documents
from adt_core.ops.documents import models, reads
from adt_core.ops.locks import Lock
from adt_core.wire.http import Response

REPORT, GROUP, TOP = ("PROG", "ZA"), ("FUGR", "ZG"), ("FUGR/I", "LZGTOP")
MESSAGES = ("MSAG", "ZORDER_MSG")
SELECTIONS = "P_DATE=Größe\n\n@DDICReference\nS_MATNR=S_MATNR"
HEADINGS = "listHeader=Orders\ncolumnHeader_1=Number"


def reply(body):
    return Response(200, {}, body if isinstance(body, bytes) else body.encode())


def actions(sim):
    return [
        r.query.get("_action", r.method)
        for r in sim.requests
        if r.method in {"PUT", "DELETE"} or "_action" in r.query
    ]


def add_long_text(anna, sim):
    [message] = sim.document("MSAG", "ZM")["messages"]
    anna.edit_document("MSAG", "ZM", messages=[message | {"long_text": "Hers"}])


@pytest.mark.parametrize(
    ("created", "change", "named"),
    [
        (("MSAG", "ZM"), add_long_text, "ANNA.*long text 001"),
        (
            REPORT,
            lambda anna, _: anna.edit_text_elements(*REPORT, "P_A=Hers", "selections"),
            "selections",
        ),
        (
            REPORT,
            lambda anna, _: anna.edit_text_elements(*REPORT, "listHeader=Hers", "headings"),
            "headings",
        ),
        (REPORT, lambda anna, _: anna.edit_text_elements(*REPORT, "001=Hers"), "symbols"),
        (GROUP, lambda anna, _: anna.edit(*TOP, lambda text: f"{text}\n* Hers"), "LZGTOP.*ANNA"),
    ],
)
async def test_undoing_a_create_spares_any_part_that_a_colleague_changed(
    sap, sim, created, change, named
):
    fields = {"messages": [{"number": 1, "shortText": "Ours"}]} if created[0] == "MSAG" else {}
    result = await sap.objects.create(*created, fields=fields)
    change(sim.as_user("ANNA"), sim)
    with pytest.raises(errors.Conflict, match=f"(?s){named}.*Hers"):
        await sap.changes.undo(result.journal_id)
    assert sim.exists(*created)


def _append(*ref, **options):
    return (
        lambda anna: anna.edit(*ref, lambda text: f"{text}\n\n* Hers", **options),
        lambda objects: objects.edit(*ref, lambda text: f"* Ours\n{text}"),
    )


DOMAIN = ("DOMA", "ZD")


@pytest.mark.parametrize(
    ("created", "hers", "ours"),
    [
        (REPORT, *_append(*REPORT)),
        (REPORT, *_append(*REPORT, activate=False)),
        (GROUP, *_append(*TOP)),
        (
            DOMAIN,
            lambda anna: anna.edit_document(*DOMAIN, description="Hers"),
            lambda objects: objects.update(*DOMAIN, fields={"length": 2}),
        ),
    ],
)
async def test_our_later_edit_does_not_hide_hers_from_the_undo_of_a_create(
    sap, sim, created, hers, ours
):
    objects = sap.in_change_set("new").objects
    fields = {"dataType": "CHAR", "length": 1} if created == DOMAIN else {}
    await objects.create(*created, fields=fields, activate=True)
    hers(sim.as_user("ANNA"))
    await ours(objects)
    with pytest.raises(errors.Conflict, match=r"(?s)after its creation.*Hers"):
        await sap.changes.undo(change_set="new")
    assert sim.exists(*created)


async def test_undoing_a_create_spares_a_description_by_another_caller_of_our_user(sap, sim):
    result = await sap.objects.create(*REPORT, 'REPORT za. " Orders', description="Ours")
    async with adt_core.connect(sap.config, caller="ben") as ben:
        await ben.objects.update(*REPORT, fields={"description": "Orders"}, overwrite=True)
    with pytest.raises(errors.Conflict, match="Orders"):
        await sap.changes.undo(result.journal_id)
    assert sim.exists(*REPORT)


async def test_undoing_a_create_spares_an_active_change_under_a_draft(sap, sim):
    result = await sap.objects.create(*REPORT, "REPORT za.", activate=True)
    sim.as_user("ANNA").edit(*REPORT, "REPORT za.\nWRITE 'Hers'.")
    sim.as_user("ANNA").edit(*REPORT, "REPORT za.", activate=False)
    with pytest.raises(errors.Conflict, match="Hers"):
        await sap.changes.undo(result.journal_id)


async def test_undoing_a_create_spares_a_module_that_she_has_made_remote(sap, sim):
    objects, module = sap.in_change_set("new").objects, ("FUNC", "Z_NEW")
    sim.add(*GROUP)
    await objects.create(*module, "WRITE 1.", group="ZG")
    await sap.objects.update(*module, fields={"processingType": "rfc"}, overwrite=True)
    await objects.replace(*module, [("WRITE 1.", "WRITE 2.")])
    with pytest.raises(errors.Conflict, match="rfc"):
        await sap.changes.undo(change_set="new")


async def test_her_long_text_does_not_go_unasked_with_its_message(sap, sim):
    sim.add_document("MSAG", "ZM", "$TMP")
    ours = {"messages": [{"number": 1, "shortText": "Ours"}]}
    added = await sap.objects.update("MSAG", "ZM", fields=ours)
    add_long_text(sim.as_user("ANNA"), sim)
    with pytest.raises(errors.Conflict, match="long text 001"):
        await sap.changes.undo(added.journal_id)
    proposals = []

    async def accept(proposal):
        proposals.append(proposal)
        return Decision([1])

    gone = {"messages": [{"number": 1, "delete": True}]}
    result = await sap.reviewed_by(accept).objects.update("MSAG", "ZM", fields=gone)
    assert any("Hers" in line for line in proposals[0].details)
    [change] = await sap.changes.history(id=result.journal_id)
    assert change.entry.before["long text 001"] == "Hers"
    assert (await sap.changes.undo(result.journal_id)).ok


async def test_a_message_stays_while_its_long_text_cannot_be_saved(sap, sim):
    sim.add_document("MSAG", "ZM", "$TMP", messages=[{"number": "001", "text": "One"}])
    add_long_text(sim.as_user("ANNA"), sim)
    sim.on("GET", "*/longtext", times=None).status(503)
    gone = {"messages": [{"number": 1, "delete": True}]}
    with pytest.raises(errors.SapError, match="long text could not be read"):
        await sap.objects.update("MSAG", "ZM", fields=gone, overwrite=True)
    assert sim.document("MSAG", "ZM")["messages"]


async def test_undoing_a_create_needs_to_read_every_part(sap, sim):
    result = await sap.objects.create(*REPORT)
    failing = sim.on("GET", "*/selections", times=None).status(500)
    with pytest.raises(errors.Conflict, match="cannot be read"):
        await sap.changes.undo(result.journal_id)
    failing.times = 0
    sim.set_text_elements(*REPORT, "listHeader=\n\ncolumnHeader_1=", "headings")
    assert (await sap.changes.undo(result.journal_id)).ok


async def test_a_batch_with_a_group_and_its_members_is_undone(sap, sim):
    items = [
        NewObject(type="FUGR", name="ZG"),
        NewObject(type="FUGR/I", name="LZGF01", group="ZG", source="FORM a.\nENDFORM."),
        NewObject(type="FUNC", name="Z_M", group="ZG", source="FUNCTION z_m.\nENDFUNCTION."),
    ]
    batch = await sap.objects.create_all(items, activate_at_end=True)
    undone = await sap.changes.undo(batch.batch_id)
    assert (undone.problem, sim.exists(*GROUP)) == (None, False)
    assert (await sap.changes.undo(undone.batch_id, activate=True)).problem is None
    assert sim.source("FUGR/I", "LZGF01", version="active") == "FORM a.\nENDFORM."


async def test_selection_texts_and_headings_come_back(sap, sim):
    sim.add(*REPORT, "REPORT za.")
    texts = {"selections": SELECTIONS, "headings": HEADINGS}
    for category, text in texts.items():
        sim.set_text_elements(*REPORT, text, category)
    deleted = await sap.objects.delete(*REPORT)
    undone = await sap.changes.undo(deleted.journal_id, activate=True)
    assert {category: sim.text_elements(*REPORT, category) for category in texts} == texts
    assert (undone.ok, sim.is_active(*REPORT)) == (True, True)
    assert (await sap.changes.undo(undone.batch_id)).ok


async def test_the_comments_in_a_groups_includes_come_back(sap, sim):
    await sap.objects.create(*GROUP)
    await sap.objects.create("FUGR/I", "LZGF01", "* Plans", group="ZG")
    sim.as_user("ANNA").edit(*TOP, lambda text: f"{text}\n* Hers")
    before = [sim.source(*each) for each in (GROUP, TOP, ("FUGR/I", "LZGF01"))]
    deleted = await sap.objects.delete(*GROUP)
    assert (await sap.changes.undo(deleted.journal_id, activate=True)).ok
    assert [
        sim.source(*each, version="active") for each in (GROUP, TOP, ("FUGR/I", "LZGF01"))
    ] == before


async def test_the_review_names_what_cannot_come_back(sap, sim):
    seen = []

    async def accept(proposal):
        seen.append("\n".join(proposal.details))
        return Decision({1})

    active = sim.source("TABL", "ZORDERS")
    sim.as_user(sim.user).edit("TABL", "ZORDERS", f"// Draft\n{active}", activate=False)
    long_text = sim.document(*MESSAGES)["messages"][1]["long_text"]
    for each in MESSAGES, ("TABL", "ZORDERS"):
        await sap.reviewed_by(accept).objects.delete(*each)
    assert "long text 002" in seen[0]
    assert ("ROWS" in seen[1], "active main" in seen[1]) == (True, True)
    table, messages = (change.entry for change in await sap.changes.history())
    assert (table.before["active main"], messages.before["long text 002"]) == (active, long_text)
    assert 'adtcore:name="ZORDERS"' in table.metadata
    assert "long text 002" in "".join((await sap.changes.undo(messages.id)).results[0].notes)


async def test_an_undo_that_activates_leaves_the_draft_a_draft(sap, sim):
    sim.add(*REPORT, "REPORT za.\nWRITE 1.")
    sim.as_user("ANNA").edit(*REPORT, "REPORT za.\nWRITE 'half'.", activate=False)
    await sap.objects.read(*REPORT, version="auto")
    deleted = await sap.objects.delete(*REPORT)
    assert (await sap.changes.undo(deleted.journal_id, activate=True)).ok
    versions = [sim.source(*REPORT, version) for version in ("active", "inactive")]
    assert versions == ["REPORT za.\nWRITE 1.", "REPORT za.\nWRITE 'half'."]


async def test_an_undo_does_not_activate_a_colleagues_first_draft(sap, sim):
    await sap.objects.create(*REPORT)
    sim.as_user("ANNA").edit(*REPORT, "REPORT za.\nWRITE 'half'.", activate=False)
    await sap.objects.read(*REPORT, version="auto")
    deleted = await sap.objects.delete(*REPORT)
    with pytest.raises(errors.Conflict, match="draft by ANNA"):
        await sap.changes.undo(deleted.journal_id, activate=True)
    assert (await sap.changes.undo(deleted.journal_id)).ok


@pytest.mark.parametrize("is_on", [False, True])
async def test_a_program_comes_back_with_its_arithmetic(sap, is_on):
    await sap.objects.create_all(
        [NewObject(type="PROG", name="ZA", fields={"fixPointArithmetic": is_on})]
    )
    await sap.changes.undo((await sap.objects.delete(*REPORT)).journal_id)
    assert (await sap.objects.info(*REPORT)).fixed_point_arithmetic == is_on


async def test_denying_deletion_covers_the_deletion_service(connect, sap, sim):
    denied = connect(evolve(sap.config.policy, deny_actions=("SAPWrite.delete",)))
    with pytest.raises(errors.Refused):
        await denied.run(deletion.delete(ObjectRef(*MESSAGES), None))
    assert sim.exists(*MESSAGES)


async def test_a_draft_of_the_texts_is_not_left_behind(sap, sim):
    sim.add(*REPORT, "REPORT za.")
    sim.as_user("ANNA").edit_text_elements(*REPORT, "001=Hers", activate=False)
    with pytest.raises(errors.Conflict, match="draft by ANNA"):
        await sap.objects.delete(*REPORT)
    sim.as_user(sim.user).edit_text_elements(*REPORT, "001=Ours", activate=False)
    states = []
    sim.on("DELETE", "*").call(lambda: states.append((sim.is_active(*REPORT), len(sim.locks))))
    assert (await sap.objects.delete(*REPORT)).ok
    assert (states, sim.locks) == ([(True, 2)], [])


async def test_an_include_in_use_stays_and_its_users_are_named(sap, sim):
    with pytest.raises(errors.SapError, match="include it: ZORDER_REPORT") as caught:
        await sap.objects.delete("INCL", "ZORDER_TOP")
    assert ("SU53" in str(caught.value), await sap.changes.history(), sim.locks) == (False, [], [])


async def test_an_undo_deletes_includes_after_what_uses_them(sap, sim):
    items = [
        NewObject(type="PROG", name="ZA", source="REPORT za.\nINCLUDE zouter."),
        NewObject(type="INCL", name="ZOUTER", source="INCLUDE zinner."),
        NewObject(type="INCL", name="ZINNER", source="DATA n TYPE i."),
    ]
    batch = await sap.objects.create_all(items, activate=False)
    undone = await sap.changes.undo(batch.batch_id)
    assert (undone.ok, [r.ref.name for r in undone.results]) == (True, ["ZA", "ZOUTER", "ZINNER"])


@pytest.mark.parametrize("sim", [{}, {"release": "750", "stateful": True}], indirect=True)
async def test_a_view_in_use_stays_and_an_undo_deletes_its_user_first(sap, sim):
    def view(name, source):
        head = f"@AbapCatalog.sqlViewName: '{name}_V'\ndefine view {name}"
        text = f"{head} as select from {source} {{ key id }}"
        return NewObject(type="DDLS", name=name, source=text)

    items = [view("ZOUTER", "zinner"), view("ZINNER", "zorders")]
    batch = await sap.objects.create_all(items, activate_at_end=True)
    with pytest.raises(errors.SapError, match="could not be deleted") as caught:
        await sap.objects.delete("DDLS", "ZINNER")
    assert not isinstance(caught.value, errors.NotFound)
    undone = await sap.changes.undo(batch.batch_id)
    assert (undone.ok, [r.ref.name for r in undone.results]) == (True, ["ZOUTER", "ZINNER"])


async def test_a_deletion_that_sap_only_claims_is_no_success(sap, sim, audit_lines):
    sim.on("DELETE", "*").status(200)
    assert "still exists" in (await sap.objects.delete("CLAS", "ZCL_ORDER")).problem
    assert [change.marks for change in await sap.changes.history()] == [["not made"]]
    assert [line["ok"] for line in audit_lines() if line["method"] == "DELETE"] == [True, False]


@pytest.mark.parametrize("kind", ["PROG", "MSAG"])
async def test_a_transported_object_is_deleted_and_restored_in_its_request(sap, sim, kind):
    request = sim.add_transport("Trial")
    await sap.objects.create(kind, "ZA", package="ZSHOP", transport=request)
    deleted = await sap.objects.delete(kind, "ZA")
    assert (deleted.transport, sim.exists(kind, "ZA")) == (request, False)
    [back] = (await sap.changes.undo(deleted.journal_id)).results
    assert (back.transport, back.package) == (request, "ZSHOP")


@pytest.mark.parametrize("sim", [{}, {"release": "750", "stateful": True}], indirect=True)
@pytest.mark.parametrize("kept", [False, True])
async def test_a_deleted_message_class_can_be_created_again(sap, sim, kept):
    if kept:
        await sap.objects.lock(*MESSAGES)
    await sap.objects.delete(*MESSAGES)
    assert sim.locks == sim.contexts == []
    assert (await sap.objects.create(*MESSAGES)).ok


async def test_a_refusal_of_the_deletion_service_is_an_error(sap, sim):
    sim.on("POST", "*/deletion/delete").call(lambda: sim.as_user("ANNA").lock(*MESSAGES))
    with pytest.raises(errors.SapError, match="ANNA"):
        await sap.objects.delete(*MESSAGES)
    assert await sap.changes.history() == []


@pytest.mark.parametrize("kept", [False, True])
async def test_changed_and_deleted_messages_are_locked_before_their_class(sap, sim, kept):
    await sap.documents.message_class(MESSAGES[1])
    if kept:
        await sap.objects.lock(*MESSAGES)
    sim.requests.clear()
    given = [{"number": 1, "delete": True}, *({"number": n, "shortText": "New"} for n in (2, 3))]
    assert (await sap.objects.update(*MESSAGES, fields={"messages": given})).ok
    assert [each["number"] for each in sim.document(*MESSAGES)["messages"]] == ["002", "003"]
    locking = ["LOCK_MSG", "LOCK_MSG", "LOCK", "PUT", "UNLOCK", "UNLOCK_ALL"]
    assert (actions(sim), len(sim.locks)) == ((["PUT"], 1) if kept else (locking, 0))


async def test_a_message_that_a_colleague_edits_leaves_no_lock_on_the_others(sap, sim):
    await sap.documents.message_class(MESSAGES[1])
    sim.on("POST", "*/messages/002").status(403)
    given = [{"number": n, "shortText": "New"} for n in (1, 2)]
    with pytest.raises(errors.SapError):
        await sap.objects.update(*MESSAGES, fields={"messages": given})
    assert sim.locks == sim.contexts == []


def test_a_recorded_message_class(captures):
    ref = ObjectRef("MSAG", "ZST_MY_MESSAGES")
    body = (captures / "objects/message-class-custom.xml").read_bytes()
    root, text = documents.root_of(ref, body), documents.editable_text(ref, body)
    found = models.message_class(root)
    assert (found.package, found.description, found.total) == ("$TMP", "Testing messages", 2)
    assert [(m.number, m.short_text, m.documented) for m in found.messages] == [
        ("000", "&", False),
        ("001", "Repository not found", False),
    ]
    assert reads.long_texts(ref, root) == {}
    assert json.loads(text)["messages"][0]["selfExplanatory"] is True

    text = documents.change(ref, text, {"messages": [{"number": 0, "delete": True}]})
    lock = Lock(ref, "CLASS", messages={"000": "MESSAGE"})
    sent = documents.root_of(
        ref, documents.write_document(lock, body, text, None, "EN").request.body
    )
    [deleted], [kept] = sent.children("deletedmessages"), sent.children("messages")
    assert (deleted["msgno"], deleted["msgtext"], deleted["lockhandle"]) == ("000", "&", "MESSAGE")
    assert (kept["msgno"], kept["lockhandle"]) == ("001", "")


@pytest.mark.parametrize(("flag", "failure"), [("true", None), ("false", "S::000")])
def test_the_flag_is_the_verdict_of_the_deletion_service(flag, failure):
    body = (
        f'<d:deletionResult xmlns:d="http://www.sap.com/adt/deletion">'
        f'<d:object d:isDeleted="{flag}">'
        "<d:message><d:text>S::000</d:text></d:message></d:object></d:deletionResult>"
    )
    error = deletion.decode(reply(body)).failure()
    assert (error and error.text) == failure


def test_headings_without_a_text_count_as_none():
    lines = ["listHeader=", "", *(f"columnHeader_{n}=" for n in range(1, 5))]
    assert screen_texts.editable("selections", "\r\n".join(lines)) == ""
    assert screen_texts.editable("selections", "P_DATE  =Date\r\n") == "P_DATE=Date"


async def test_a_missing_function_module_is_not_found_although_its_source_is_a_500(sap):
    await sap.objects.create(*GROUP)
    with pytest.raises(errors.NotFound):
        await sap.objects.read("FUNC", "Z_NONE", group="ZG")


@pytest.mark.parametrize(
    ("recording", "target", "is_answer"),
    [
        ("abap-816/ddic_domains_ABAP_BOOL", ("DOMA", "ABAP_BOOL"), True),
        ("s4-758/functions_groups_SPOP", ("FUGR", "SPOP"), True),
        ("ecc-750-sp31/functions_groups_SPOP", ("FUGR", "SPOP"), True),
        ("nw-750-sp02/programs_includes_RSDBCPRE_source_main", ("INCL", "RSDBCPRE"), True),
        ("nw-750-sp02/ddic_domains_MANDT", ("DOMA", "MANDT"), False),
    ],
)
async def test_which_recorded_404_means_absent(sap, sim, captures, recording, target, is_answer):
    body = json.loads((captures / f"probe/{recording}.json").read_bytes())["body"]
    sim.on("GET", f"*/{target[1]}", times=None).status(404, body)
    asking = presence.exists(sap._ctx, ObjectRef(*target))  # noqa: SLF001
    if is_answer:
        assert await asking is False
    else:  # The release lacks the endpoint, and the domain exists all the same.
        with pytest.raises(errors.Unsupported):
            await asking


async def test_a_description_that_changed_since_it_was_read_stops_the_deletion(sap, sim):
    await sap.objects.create(*REPORT, "REPORT za.", description="First", activate=True)
    await sap.objects.info(*REPORT)
    stored = sim._system.repository.objects[REPORT]  # noqa: SLF001
    stored.description = "Keep: needed at year end"
    with pytest.raises(errors.Conflict, match="needed at year end"):
        await sap.objects.delete(*REPORT)
    await sap.objects.info(*REPORT)
    await sap.objects.update(*REPORT, fields={"description": "Mine"})
    assert (await sap.objects.delete(*REPORT)).ok
