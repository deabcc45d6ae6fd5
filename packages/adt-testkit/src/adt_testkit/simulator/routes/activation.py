"""Activation and the list of inactive objects."""

import re
from urllib.parse import parse_qs, quote, unquote, urlsplit

from attrs import Factory, define

from adt_testkit.simulator import compiler, metadata
from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents.activation import derive, fault
from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.state.repository import MAIN, Address, Key, RepositoryObject, source_path
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.state.transports import Transport
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.http import ADT, TEXT, XML, Reply, vendor
from adt_testkit.simulator.wire.xml import Attributes, Markup, core, element, prefixed

_LIST_TYPE = vendor("inactivectsobjects.v1")
_TEXT_PART = "text elements"
_TEXTS = re.compile(rf"(?i){ADT}textelements/(\w+)/([^/?#]+)")
_DICTIONARY = {types.DOMAIN, types.DATA_ELEMENT, types.TABLE, types.STRUCTURE, types.TABLE_TYPE}
_TOO_MANY = 47
"""So many dictionary objects in one request have used up the work processes of a small system."""
_SCHEME = "adt/categories/activation"
_ACTIVATION = Collection("activation", "Activation", (_SCHEME, "activationruns"))
_INACTIVE = Collection(
    "activation/inactiveobjects", "Inactive Objects", (_SCHEME, "inactiveobjects")
)


@define
class Preaudits:
    """The objects whose activation asks first which drafts to take."""

    keys: set[Key] = Factory(set)


@define
class _Run:
    """The parts that a request names, and what SAP has to say about them."""

    chosen: dict[RepositoryObject, set[str]] = Factory(dict)
    texts: list[RepositoryObject] = Factory(list)
    """The objects whose text elements it names."""
    frames: set[RepositoryObject] = Factory(set)
    """The function groups whose main program it names."""
    messages: list[Markup] = Factory(list)

    def say(self, subject: str, text: str, severity: str = "E", href: str | None = None) -> None:
        # `line` is not the source line: that is in `href`.
        head = {"objDescr": subject, "type": severity, "line": "1", "href": href}
        short = element("shortText", element("txt", text))
        self.messages.append(element("msg", head, {"forceSupported": True}, short))


@route("POST", _ACTIVATION.path, listed=_ACTIVATION)
def _activate(call: Call) -> Reply:
    system = call.system
    if call.parameter("method") != "activate":
        raise errors.invalid_data("Unknown activation method")
    # abap-adt-api sends its HTTP library's default, a form, as the content type.
    root = call.document("adtcore:objectReferences")
    run = _Run()
    for node in root.findall("adtcore:objectReference", xml.NAMESPACES):
        _choose(call, run, xml.attribute(node, "adtcore:uri"))
    if sum(each.type in _DICTIONARY for each in run.chosen) >= _TOO_MANY:
        return Reply.of("No free dialog work process", TEXT, 503)
    if call.request.query.get("preauditRequested") == "true" and (asked := _question(call, run)):
        return _inactive_objects(system, asked)
    activated = _carry_out(call, run)
    if not system.release.modern and not run.messages:
        return Reply()
    done = {"checkExecuted": True, "activationExecuted": activated, "generationExecuted": activated}
    properties = element("chkl:properties", done) if system.release.modern else None
    return xml.document(element("chkl:messages", xml.xmlns("chkl"), properties, *run.messages), XML)


def _carry_out(call: Call, run: _Run) -> bool:
    """Activate what passes, and tell whether there was any."""
    activated = False
    for found, parts in run.chosen.items():
        if found.type is types.GROUP and not _is_complete(call, run, found):
            continue
        if _passes(call.system, run, found, parts) and parts & found.drafts.keys():
            activated = True
            if found.type is types.PROGRAM and not found.parts[MAIN].active:
                found.text_draft = None
            derive(call.system, found)
            for part in parts:
                found.parts[part].activate()
    for found in run.texts:
        # The texts of a new program become active only with its first activation.
        if found.text_draft and (found.type is not types.PROGRAM or found.parts[MAIN].active):
            activated, found.text_draft = True, None
    return activated


def _question(call: Call, run: _Run) -> dict[RepositoryObject, list[str]]:
    """List the drafts to choose from, if SAP asks."""
    system, own = call.system, _drafts_of(call.system, call.user)
    scripted = system.state(Preaudits).keys
    if any(each.key in scripted and _pending(system, each) for each in run.chosen):
        return {each: list(each.drafts) for each in run.chosen if each.drafts} | own
    listed: dict[RepositoryObject, list[str]] = {}
    for group in (each for each in run.chosen if each.type is types.GROUP):
        members = system.repository.members(group)
        if any(each in own for each in (group, *members)):
            # The two generated includes are listed whether or not they are active.
            named = (x for x in members if x in own or x.name.endswith(("TOP", "UXX")))
            listed |= {each: [MAIN] for each in (group, *named)}
    return listed


def _pending(system: System, found: RepositoryObject) -> bool:
    return any(each.drafts for each in (found, *system.repository.members(found)))


def _is_complete(call: Call, run: _Run, group: RepositoryObject) -> bool:
    """Without its main program or its changed members, a group stays as it is, in silence."""
    repository = call.system.repository
    if repository.packages[group.package].transportable and group not in run.frames:
        return False
    waiting = _drafts_of(call.system, call.user).keys() & repository.members(group)
    return not waiting or any(each.group is group for each in run.chosen)


def _choose_texts(call: Call, run: _Run, row: types.ObjectType, name: str) -> None:
    found = call.system.repository.find(Address(row, name))
    if found is None:
        run.say(name, f"{row.label} {name} does not exist")
    elif lock := call.system.logons.locks.get(found.text_key):
        raise errors.being_edited(lock.user, name)
    else:
        run.texts.append(found)


def _choose(call: Call, run: _Run, uri: str) -> None:
    system, address = call.system, Address.parse(uri)
    if (texts := _TEXTS.fullmatch(uri)) and texts[1] in types.TEXT_POOLS:
        _choose_texts(call, run, types.TEXT_POOLS[texts[1]], unquote(texts[2]).upper())
        return
    if Address.package(uri) in system.repository.packages:
        return  # A package has no inactive version.
    if address is None:
        raise errors.invalid_data("Check of condition failed")
    subject = f"{address.type.label} {address.name}"
    found = system.repository.find(address)
    if found is None:
        run.say(subject, f"{subject} does not exist")
        return
    lock = system.logons.locks.get(found.key)
    if lock and not system.logons.holds(call.context, found.key):
        raise errors.being_edited(lock.user, found.name)
    if found.type is types.INCLUDE and not _context_is_clear(system, found, uri):
        run.say(subject, f"Select a main program for include {found.name}")
        return
    parts = run.chosen.setdefault(found, set())
    if address.part and found.type is types.GROUP:
        run.frames.add(found)
    if address.part:
        parts.update({address.part} & found.parts.keys())
    elif found.type is not types.CLASS or found.key not in system.state(Preaudits).keys:
        parts.update(found.parts)  # After a question, only the parts that were named count.


def _context_is_clear(system: System, include: RepositoryObject, uri: str) -> bool:
    programs = system.repository.main_programs(include)
    if context := parse_qs(urlsplit(uri).query).get("context"):
        return system.repository.at(context[0]) in programs
    return len(programs) <= 1


def _passes(system: System, run: _Run, found: RepositoryObject, parts: set[str]) -> bool:
    passed = True
    for part in sorted(parts):
        text, fixed_point = found.parts[part].newest.text, (found.group or found).fixed_point
        for each in compiler.check(system, found.type, text, fixed_point=fixed_point):
            href = f"{found.uri}/{source_path(part)}#start={each.line},{each.column}"
            run.say(f"{found.type.label} {found.name}", each.text, each.severity, href)
            passed = passed and not each.fails
    if passed and (reason := fault(system, found)):
        run.say(f"{found.type.label} {found.name}", reason, href=found.uri)
        return False
    return passed


@route("GET", _INACTIVE.path, listed=_INACTIVE)
def _list(call: Call) -> Reply:
    system = call.system
    drafts = _drafts_of(system, call.request.query.get("USERNAME", call.user).upper(), texts=True)
    if call.negotiate(*([_LIST_TYPE] if system.release.modern else []), XML) == _LIST_TYPE:
        return _inactive_objects(system, drafts)
    rows: list[Attributes] = [
        {**metadata.reference(x), **core(packageName=x.package if x.type is types.CLASS else None)}
        for x in drafts
    ]
    return xml.document(metadata.references(rows), XML)


def _drafts_of(
    system: System, user: str, *, texts: bool = False
) -> dict[RepositoryObject, list[str]]:
    drafts: dict[RepositoryObject, list[str]] = {}
    for found in system.repository.objects.values():
        for name, part in found.parts.items():
            if part.draft and part.draft.author == user:
                drafts.setdefault(found, []).append(name)
        if texts and found.text_draft and found.text_draft.author == user:
            drafts.setdefault(found, []).append(_TEXT_PART)
    return drafts


def _inactive_objects(system: System, drafts: dict[RepositoryObject, list[str]]) -> Reply:
    headers, entries = {}, []
    for found, parts in drafts.items():
        newest = found.parts[parts[0]].newest if parts[0] in found.parts else found.text_draft
        user = newest.author if newest else found.author
        transport = None
        if request := system.transports.holder(found.transport_key):
            head = _transport(request, None)
            headers[request.number] = element("ioc:entry", element("ioc:object"), head)
            task = next((x for x in request.tasks if x.owner == user), request)
            transport = _transport(task, request)
        state = prefixed("ioc", user=user, deleted=False)
        entries += [
            element("ioc:entry", element("ioc:object", state, element("ioc:ref", ref)), transport)
            for ref in _references(found, parts)
        ]
    root = element("ioc:inactiveObjects", xml.xmlns("ioc", "adtcore"), *headers.values(), *entries)
    return xml.document(root, _LIST_TYPE)


def _transport(transport: Transport, parent: Transport | None) -> Markup:
    base = f"{ADT}cts/transportrequests/"
    ref = element(
        "ioc:ref",
        core(uri=base + transport.number, type="/RQ", name=transport.number),
        core(parentUri=base + parent.number) if parent else core(description=transport.description),
    )
    return element("ioc:transport", prefixed("ioc", user=transport.owner, linked=bool(parent)), ref)


def _references(found: RepositoryObject, parts: list[str]) -> list[Attributes]:
    more = core(
        parentUri=found.group.uri if found.group else None, description=found.description or None
    )
    rows: list[Attributes] = []
    if _TEXT_PART in parts:
        parts = [part for part in parts if part != _TEXT_PART]
        rows.append(core(uri=found.text_uri, type=types.text_code(found.type), name=found.name))
    if parts:
        rows.append({**metadata.reference(found), **more})
    if parts and found.type is types.GROUP:
        uri, name = f"{found.uri}/{source_path(MAIN)}", types.group_program("SAPL", found.name)
        rows.append(core(uri=uri, type="FUGR/I", name=name, parentUri=found.uri))
    for part in parts if found.type is types.CLASS else ():
        uri, code = f"{found.uri}/{source_path(part)}", f"CLAS/OCN/{part}"
        if part == MAIN:
            uri, code = f"{uri}#type=CLAS%2FOSU;name={quote(found.name, safe='')}", "CLAS/OSU"
        rows.append(core(uri=uri, type=code, name=found.name, parentUri=found.uri))
    return rows
