"""Documents, text elements and revisions in the simulator."""

import json
import re

import pytest

from adt_core.objects.refs import ObjectRef
from adt_core.ops import documents
from adt_core.ops.locks import Lock
from adt_core.wire import xml

STATEFUL = {"X-sap-adt-sessiontype": "stateful"}
SYMBOLS = "application/vnd.sap.adt.textelements.symbols.v1"
FIELDS = {
    "DOMA": {"dataType": "CHAR", "length": 3, "valueTable": "T1", "fixedValues": [{"low": "<"}]},
    "DTEL": {"typeName": "ZORDER_STATUS", "shortLabel": "Größe", "changeDocument": True},
    "TTYP": {"rowType": "ZORDERS", "accessType": "sorted", "keyComponents": ["ID"]},
    "MSAG": {"messages": [{"number": 7, "shortText": "&1 & co"}]},
    "SRVB": {"serviceDefinition": "ZSD", "bindingType": "ODATA_V4_UI"},
    "SKTD": {"refObjectType": "DDLS", "source": "# Orders\n\n" + "数量 " * 40 + "."},
}


@pytest.mark.parametrize(
    ("recording", "path", "adds"),
    [
        (
            "ddic/domain-fixed-values.xml",
            "ddic/domains/zorder_status",
            "link @href @rel valueTableRef @name",
        ),
        ("ddic/data-element-bukrs.xml", "ddic/dataelements/zorder_state", ""),
        ("ddic/table-type-stringtab.xml", "ddic/tabletypes/zorder_tab", ""),
        (
            "probe/nw-750-sp02/messageclass_00.json",
            "messageclass/zorder_msg",
            "@abapLanguageVersion",
        ),
        ("objects/service-binding-v4.xml", "businessservices/bindings/zx", ""),
        ("probe/s4-758/aps_iam_auth_ACTVT.json", "aps/iam/auth/zx", ""),
        ("objects/enhancement-implementation.xml", "enhancements/enhoxhb/zx", ""),
        (
            "probe/s4-758/vit_wb_object_type_viewdv_object_name_V_USR_NAME.json",
            "vit/wb/object_type/viewdv/object_name/ZX",
            "",
        ),
        (
            "objects/api-release-unreleased.xml",
            "apireleases/%2fsap%2fbc%2fadt%2foo%2fclasses%2fzcl_order",
            "",
        ),
        (
            "revisions/class-include-5-versions.xml",
            "oo/classes/zcl_shop_pricing/includes/main/versions",
            "",
        ),
        ("bsp/app-list.xml", "filestore/ui5-bsp/objects", ""),
        ("bsp/folder-listing.xml", "filestore/ui5-bsp/objects/ZX/content", ""),
    ],
)
async def test_no_name_is_invented(wire, captures, recording, path, adds, names):
    for kind in ("SRVB", "AUTH", "VIEW"):
        wire.sim.add_document(kind, "ZX")
    wire.sim.add_document("ENHO", "ZX", implementations=[{"name": "A"}])
    wire.sim.add_ui5_application("ZX", {"a": "", "b/c": ""})
    real = (captures / recording).read_text("utf-8")
    real = json.loads(real)["body"] if recording.endswith(".json") else real
    ours = names((await wire.get(path)).text)
    assert len(ours) > 5
    assert {re.sub(r"\{.*?\}", "", x.split()[-1]) for x in ours - names(real)} == set(adds.split())


async def create(wire, ref, text, headers=None):
    head = {"xmlns:o": xml.SAP + ref.type.namespace, **xml.ADTCORE, "adtcore:name": ref.name}
    head |= {"adtcore:description": ref.name, "adtcore:masterLanguage": "DE"}
    package = xml.element("adtcore:packageRef", {"adtcore:name": "$TMP"})
    root = xml.element(f"o:{ref.type.root}", head, package, *documents.create_content(ref, text))
    headers = {"Content-Type": documents.create_media_type(ref)} | (headers or {})
    return await wire.send("POST", ref.collection_uri, root.document(), headers)


async def stored(wire, ref):
    return documents.editable_text(ref, (await wire.get(ref.uri)).text.encode())


async def write(wire, ref, text, edit=lambda body: body):
    body, handle = (await wire.get(ref.uri)).text.encode(), await wire.lock(ref.uri)
    request = documents.write_document(Lock(ref, handle), body, text, None, "EN").request
    reply = await wire.send("PUT", request.target, edit(request.body), STATEFUL | request.headers)
    await wire.unlock(ref.uri, handle)
    return reply


@pytest.mark.parametrize("type", FIELDS)
async def test_life_cycle(wire, type):
    ref, sim = ObjectRef(type, "ZI_ORDER"), wire.sim
    text = documents.change(ref, "", FIELDS[type])
    created = await create(wire, ref, text)
    assert (created.status, 'masterLanguage="DE"' in created.text) == (201, True)
    assert (await stored(wire, ref) == text) == (type in {"DOMA", "SRVB"})
    assert (await write(wire, ref, text)).status == 200
    assert await stored(wire, ref) == text
    assert sim.is_active(type, ref.name) == (type == "MSAG")
    await wire.activate(ref.uri)
    assert sim.is_active(type, ref.name)
    found = await wire.get("repository/informationsystem/search?operation=quickSearch&query=ZI_*")
    assert f'"{ref.type.code}"' in found.text
    etag = (await wire.get(ref.uri)).headers["ETag"]
    assert (await wire.get(ref.uri, {"If-None-Match": etag})).status == 304
    handle = await wire.lock(ref.uri)
    await wire.send("DELETE", f"{ref.uri}?lockHandle={handle}", None, STATEFUL)
    assert (await wire.get(ref.uri)).status == 404


async def test_a_message_goes_only_when_named_and_comes_only_with_a_language(wire):
    ref = ObjectRef("MSAG", "ZORDER_MSG")
    given = {"messages": [{"number": 1, "delete": True}, {"number": 3, "shortText": "x"}]}
    text = documents.change(ref, await stored(wire, ref), given)
    await write(
        wire, ref, text, lambda x: re.sub(rb'<mc:deleted.*?>| adtcore:language="EN"', b"", x)
    )
    assert [x["number"] for x in wire.sim.document("MSAG", ref.name)["messages"]] == ["001", "002"]
    await write(wire, ref, text)
    second, third = wire.sim.document("MSAG", ref.name)["messages"]
    assert (second["documented"], third["number"]) == (True, "003")


async def test_refusals(wire):
    ref = ObjectRef("DOMA", "ZORDER_STATUS")
    text = await stored(wire, ref)
    swap = re.compile(rb"(<doma:datatype>.*?datatype>)(<doma:length>.*?length>)")
    assert (await write(wire, ref, text, lambda body: swap.sub(rb"\2\1", body))).status == 400
    assert (await wire.send("PUT", f"{ref.uri}?lockHandle=X", "")).status == 423
    orphan = ObjectRef("SKTD", "ZNOTHING")
    assert (await create(wire, orphan, documents.change(orphan, "", FIELDS["SKTD"]))).status == 400
    messages = ObjectRef("MSAG", "ZM")
    await create(wire, messages, "{}", STATEFUL)
    assert (await wire.try_lock(messages.uri)).status == 403
    with pytest.raises(ValueError, match="no field 'lenght'"):
        wire.sim.add_document("DOMA", "ZX", lenght=1)
    with pytest.raises(ValueError, match="add_document"):
        wire.sim.add("DOMA", "ZX", "text")


async def test_text_elements_have_their_own_lock_and_rules(wire):
    pool = "textelements/classes/zcl_order"

    async def put(handle, text, accept=SYMBOLS):
        headers = STATEFUL | {"Content-Type": f"{SYMBOLS}; charset=UTF-8", "Accept": accept}
        path = f"{pool}/source/symbols?lockHandle={handle}"
        return (await wire.send("PUT", path, text, headers)).status

    good = "@MaxLength:5\n001=Größe\n\n@MaxLength:9\nA02=a=b"
    assert await put(await wire.lock("oo/classes/zcl_order"), good) == 423
    handle = await wire.lock(pool)
    for bad in (good + "\n003=none", "@MaxLength:2\n001=abc", "@MaxLength:9\n1=a"):
        assert await put(handle, bad) == 406
    assert await put(handle, good, "text/plain") == 406
    assert wire.sim.text_elements("CLAS", "ZCL_ORDER") == ""
    assert await put(handle, good) == 200
    assert wire.sim.text_elements("CLAS", "ZCL_ORDER") == good
    await wire.unlock(pool, handle)
    assert [lock.type for lock in wire.sim.locks] == ["CLAS"]


async def test_a_source_object_keeps_its_original_language(wire):
    more = 'adtcore:masterLanguage="DE"'
    await wire.create("programs/programs", "adt/programs/programs/abapProgram", "ZDE", more=more)
    assert more in (await wire.get("programs/programs/zde")).text
