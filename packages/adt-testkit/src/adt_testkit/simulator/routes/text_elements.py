"""Text symbols, selection texts and list headings. They have a lock of their own."""

import re

from attrs import evolve

from adt_testkit.simulator import metadata, workbench
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.routes import objects
from adt_testkit.simulator.routing import COLLECTIONS, Call, Collection, route
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject
from adt_testkit.simulator.syntax import statements
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import Reply, vendor

_KEYS = {
    "symbols": re.compile(r"[^\s=]{3}"),
    "selections": re.compile(r"[^\s=]{1,8}"),
    "headings": re.compile(r"(?i)listHeader|columnHeader_[1-4]"),
}
_HEADINGS = ("listHeader", *(f"columnHeader_{number}" for number in range(1, 5)))
_ENTRY = re.compile(r"(?m)^(@DDICReference\n)?([^\s=@]+) *=(.*)")
_FIELD = re.compile(r",\s*(\w+)(?:\(\d+\))?(?:\s+TYPE\s+([\w/]+))?")
_LONGEST = {"symbols": 255, "selections": 30, "headings": 255}

COLLECTIONS.extend(
    Collection(
        f"textelements/{kind}",
        "Text Elements",
        ("adt/categories/textelements", kind),
        (vendor("textelements.v1"),),
    )
    for kind in types.TEXT_POOLS
)


def _owner(call: Call) -> RepositoryObject:
    if call.params["kind"] not in types.TEXT_POOLS:
        raise errors.not_found(call.params["kind"])
    return workbench.target(call, types.TEXT_POOLS[call.params["kind"]])


def _pool(call: Call) -> RepositoryObject:
    """A copy of the object, under the key that its text elements are locked with."""
    found = _owner(call)
    return evolve(found, type=evolve(found.type, kind="REPT", pool=found.text_key[0]))


def _media_type(call: Call) -> str:
    if call.params["category"] not in types.TEXT_CATEGORIES:
        raise errors.not_found(call.params["category"])
    return f"application/vnd.sap.adt.textelements.{call.params['category']}.v1"


@route("POST", "textelements/{kind}/{name}")
def _lock_or_unlock(call: Call) -> Reply:
    pool = _pool(call)
    if call.parameter("_action") == "LOCK":
        return objects.lock(call, pool)
    return objects.unlock(call, pool.key)


@route("GET", "textelements/{kind}/{name}")
def _metadata(call: Call) -> Reply:
    found = _owner(call)
    draft = found.text_draft if call.request.query.get("version") != "active" else None
    root = xml.element(
        "rept:textElement",
        {"xmlns:rept": "http://www.sap.com/adt/textelements", **xml.xmlns("adtcore")},
        xml.core(name=found.name, type=types.text_code(found.type)),
        xml.core(version="inactive" if draft else "active"),
        xml.core(changedBy=draft.author if draft else found.author),
        metadata.container(call.system, found),
    )
    return xml.document(root, call.negotiate(vendor("textelements.v1")))


@route("GET", "textelements/{kind}/{name}/source/{category}")
def _read(call: Call) -> Reply:
    found, wants_active = _owner(call), call.request.query.get("version") == "active"
    texts = found.text_draft.active if found.text_draft and wants_active else found.text_pool
    texts = texts | found.translations.get(call.session.language, {})
    text = texts.get(call.params["category"], "")
    if call.params["category"] == "selections":
        text = _selections(call, found, text)
    elif call.params["category"] == "headings" and found.type is not types.CLASS:
        text = _headings(text)
    return Reply.of(text.replace("\n", "\r\n"), call.negotiate(_media_type(call)))


def _selections(call: Call, found: RepositoryObject, stored: str) -> str:
    """List the stored texts with the dictionary's labels, and then the fields that have none."""
    fields = {
        name: data_type
        for _, words in statements(found.parts[MAIN].newest.text)
        if words[0] in {"PARAMETERS", "PARAMETER", "SELECT-OPTIONS"}
        for name, data_type in _FIELD.findall(" ".join(["", ",", *words[1:]]).replace(":", ""))
    }
    entries = {}
    for marker, name, text in _ENTRY.findall(stored):
        element = call.system.repository.objects.get(("DTEL", fields.get(name.upper(), "")))
        label = store.newest(element)["long_label"] if marker and element else ""
        entries[name.upper()] = f"{marker}{name.upper():8}={label or text}"
    missing = (f"{name:8}=?..." for name in sorted(fields.keys() - entries.keys()))
    return "\n\n".join([*(entries[name] for name in sorted(entries)), *missing])


def _headings(stored: str) -> str:
    """List all five, set or not."""
    texts = {name.upper(): text for _, name, text in _ENTRY.findall(stored)}
    first, *columns = (f"{name}={texts.get(name.upper(), '')}" for name in _HEADINGS)
    return "\n".join([first, "", *columns])


@route("PUT", "textelements/{kind}/{name}/source/{category}")
def _write(call: Call) -> Reply:
    pool, category = _pool(call), call.params["category"]
    call.expect(_media_type(call))
    call.negotiate(_media_type(call))
    workbench.require_lock(call, pool)
    text = _checked(category, call.request.body.decode(errors="replace"))
    workbench.record_change(call, pool)
    _owner(call).save_texts(category, text, call.user)
    return _read(call)


def _checked(category: str, text: str) -> str:
    entries: dict[str, str] = {}
    notes: list[str] = []
    for line in filter(str.strip, text.replace("\r\n", "\n").split("\n")):
        if line.startswith("@"):
            notes.append(line.strip())
            continue
        key, equals, value = line.partition("=")
        key, value = key.strip(), value.rstrip(" ")
        limit = 71 if key.upper() == "LISTHEADER" else _LONGEST[category]
        if category == "selections" and notes not in ([], ["@DDICReference"]):
            limit = -1
        if category == "symbols":
            stated = re.fullmatch(r"@MaxLength:\s*(\d{1,3})", "".join(notes))
            limit = min(int(stated[1]), limit) if stated else -1
        fits = equals and _KEYS[category].fullmatch(key) and len(value) <= limit
        if not fits or key.upper() in entries:
            message = f"Text elements contain errors; correct all inconsistencies ({key})"
            raise SapError(406, "ExceptionResourceNotAcceptable", message)
        if value or category != "headings":
            entries[key.upper()] = "\n".join([*notes, f"{key}={value}"])
        notes = []
    return ("\n" if category == "headings" else "\n\n").join(entries.values())
