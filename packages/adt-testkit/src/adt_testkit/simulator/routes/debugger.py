"""Running a class, and the debugger. The programs are scripts: no ABAP is interpreted."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any
from xml.etree import ElementTree as ET

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.object_sets import Text, main_program
from adt_testkit.simulator.routing import Call, route
from adt_testkit.simulator.state.debugger import Breakpoint, Debuggee, Debugging, Instance, Listener
from adt_testkit.simulator.state.repository import MAIN, Address
from adt_testkit.simulator.wire import errors, xml
from adt_testkit.simulator.wire.errors import SapError
from adt_testkit.simulator.wire.http import ABAP_XML, ADT, HTML, TEXT, XML, Reply
from adt_testkit.simulator.wire.xml import Markup, element

_NAMESPACE = "http://www.sap.com/adt/debugger"
_DBG = {"xmlns:dbg": _NAMESPACE}
_NO_STATEMENT = re.compile(r'(?i)\*|\s*(?:$|"|(?:DATA|TYPES|CLASS|ENDCLASS|METHODS)[\s:.])')
_LINK = "STPDA_ADT_VARIABLE_HIERARCHY"


def _failed(text: str, subtype: str = "", status: int = 500) -> SapError:
    return SapError(status, "AdiFailed", text, "SY/530", subtype=subtype)


@route("POST", "oo/classrun/{name}")
async def run_class(call: Call) -> Reply:
    """Run the active version. The request blocks while the program stands."""
    call.negotiate(TEXT)
    name, state = call.params["name"].upper(), call.system.state(Debugging)
    found = call.system.repository.find(Address(types.CLASS, name))
    if found is None:
        return Reply.of(f"Object {name} of type CLAS does not exist.", TEXT)
    active = found.parts[MAIN].active if MAIN in found.parts else None
    if not (active and "if_oo_adt_classrun" in active.text.lower()):
        return Reply.of("Error: Class does not implement if_oo_adt_classrun~main method!", TEXT)
    run = Debuggee(call.user, state.scripts.get(found.key, []))
    await state.play(call.system.logons, run)
    if run.is_terminated or run.error:
        return _error_page(run.error or "Communication failure")
    return Reply.of("".join(f"{line}\n" for line in run.output), TEXT)


def _error_page(text: str) -> Reply:
    """A request whose program is ended gets the web server's page, and no ADT exception."""
    body = element("p", {"class": "detailText"}, element("span", {"id": "msgText"}, text))
    head = "<head><title>Application Server Error</title></head>"
    reply = Reply.of(f"<!DOCTYPE html>\n<html>{head}<body>{body}</body></html>", HTML)
    reply.status = 500
    return reply


def _instance(call: Call) -> str:
    return f"simulator_{call.system.sid}_00"


def _attached(call: Call) -> Debuggee:
    for run in call.system.state(Debugging).running:
        if call.context and run.context == call.context.id:
            return run
    raise _failed("No session attached", "noSessionAttached")


def _breakpoints(call: Call, scope: str, user: str) -> dict[str, Breakpoint]:
    if scope == "debugger":
        return _attached(call).breakpoints
    return call.system.state(Debugging).breakpoints.setdefault(user, {})


def _breakpoint(call: Call, uri: str, condition: str = "") -> Breakpoint | None:
    found, address = call.system.repository.at(uri), Address.parse(uri)
    start = re.search(r"#start=(\d+)", uri)
    if not (found and address and address.part and start):
        return None
    part, line = found.parts.get(address.part), int(start[1])
    lines = part.active.text.split("\n") if part and part.active else []
    if not 1 <= line <= len(lines) or _NO_STATEMENT.match(lines[line - 1]):
        return None
    where = f"MAIN_PROGRAM={main_program(found)}.INCLUDE={Text(found, address.part, '').include}"
    ident = f"KIND=0.SOURCETYPE=ABAP.{where}.LINE_NR={line}"
    return Breakpoint(ident, (found.key, address.part, line), condition)


@route("POST", "debugger/breakpoints")
def set_breakpoints(call: Call) -> Reply:
    """Replace the user's set; 7.50 adds to it."""
    root = call.document(f"{{{_NAMESPACE}}}breakpoints", XML)
    known = _breakpoints(call, root.get("scope", ""), root.get("requestUser", ""))
    if call.system.release.modern:
        known.clear()
    answers = []
    for node in root.findall("breakpoint"):
        uri = xml.attribute(node, "adtcore:uri")
        head = {"kind": "line", "clientId": node.get("clientId")}
        if point := _breakpoint(call, uri, node.get("condition", "")):
            known[point.id] = point
            head |= {"id": point.id, "adtcore:uri": uri}
        else:
            head |= {"errorMessage": "Cannot create a breakpoint at this position"}
        answers.append(element("breakpoint", head, xml.xmlns("adtcore")))
    return xml.document(element("dbg:breakpoints", _DBG, *answers), XML)


@route("DELETE", "debugger/breakpoints/{id}")
def delete_breakpoint(call: Call) -> Reply:
    """Answer 200, for an unknown id too."""
    known = _breakpoints(call, call.parameter("scope"), call.parameter("requestUser"))
    known.pop(call.params["id"], None)
    return Reply()


@route("GET", "debugger/listeners")
def check_conflict(call: Call) -> Reply:
    """Refuse if another IDE listens for the user."""
    user = call.parameter("requestUser")
    other = call.system.state(Debugging).listeners.get(user)
    if other and other.ide != call.parameter("ideId") and call.request.query.get("checkConflict"):
        error = _failed("An exception was raised", "conflictDetected", 409)
        text = f"Another session already exists with global debugging scope for user {user}"
        error.properties |= {"conflictText": text, "ideUser": user}
        raise error
    return Reply()


@route("POST", "debugger/listeners")
async def listen(call: Call) -> Reply:
    """Register, and wait for a program. A wrong Accept is refused only once one is caught."""
    check_conflict(call)
    listeners, user = call.system.state(Debugging).listeners, call.parameter("requestUser")
    if (old := listeners.get(user)) and old.poll and not old.poll.done():
        old.poll.set_exception(_failed("Displaced by another IDE", "conflictNotification", 409))
    poll: asyncio.Future[Debuggee | None] = asyncio.get_running_loop().create_future()
    listeners[user], run = Listener(call.parameter("ideId"), poll), None
    with suppress(TimeoutError):
        run = await asyncio.wait_for(poll, int(call.request.query.get("timeout", 240)))
    if run is None:
        return Reply()
    step, text = run.script[run.index]
    fields = xml.fields(
        DEBUGGEE_ID=run.id,
        DEBUGGEE_USER=user,
        PRG_CURR=main_program(text.holder),
        INCL_CURR=text.include,
        LINE_CURR=str(step.line),
        IS_ATTACH_IMPOSSIBLE="false",
        IS_SAME_SERVER="true",
        INSTANCE_NAME=_instance(call),
        DBGEE_KIND="PMORTEM" if run.error else "DEBUGGEE",
        DUMP_ID=run.error,
    )
    return xml.document(xml.abap_data(element("STPDA_DEBUGGEE", fields)), call.negotiate(ABAP_XML))


@route("DELETE", "debugger/listeners")
def delete_listener(call: Call) -> Reply:
    """Remove the named IDE's registration, or without an id any. The breakpoints go too."""
    listeners, user = call.system.state(Debugging).listeners, call.parameter("requestUser")
    if call.system.release.modern:
        call.system.state(Debugging).breakpoints.pop(user, None)
    if (old := listeners.get(user)) and call.request.query.get("ideId") in {None, old.ide}:
        del listeners[user]
        if old.poll and not old.poll.done():
            old.poll.set_result(None)
    return Reply()


@route("POST", "debugger")
async def command(call: Call) -> Reply:
    """Serve everything that goes by `method`."""
    method = call.parameter("method")
    if method == "attach":
        return _attach(call)
    if method in _COMMANDS:
        return _COMMANDS[method](call, _attached(call))
    if not (method in _STEPS or method in {"stepRunToLine", "stepJumpToLine"}):
        raise errors.invalid_data(f"Unknown method {method}")
    run = _attached(call)
    _aim(call, run, method)
    _resume(run)
    while not (run.is_stopped or run.is_over):
        await run.stirred.wait()
    if run.is_over:
        raise _failed("Debuggee session stopped", "debuggeeEnded")
    return _halt("dbg:step", run)


_STEPS: dict[str, Callable[[int, int], bool]] = {
    "stepInto": lambda _now, _then: True,
    "stepOver": lambda now, then: now <= then,
    "stepReturn": lambda now, then: now < then,
    "stepContinue": lambda _now, _then: False,
}


def _aim(call: Call, run: Debuggee, method: str) -> None:
    depth = run.step.depth
    if method in _STEPS:
        run.wants = lambda now: _STEPS[method](now.step.depth, depth)
        return
    target = _breakpoint(call, call.parameter("uri"))
    if target is None:
        raise _failed("There is no statement at this position")
    run.wants = lambda now: now.place == target.place
    if method == "stepJumpToLine":
        fitting = [
            index
            for index, (step, text) in enumerate(run.script)
            if (text.holder.key, text.part, step.line) == target.place
            and step.event == run.step.event
            and index != run.index
        ]
        if not fitting:
            raise _failed("A jump to this position is not possible")
        run.index = next((index for index in fitting if index > run.index), fitting[-1])


def _resume(run: Debuggee) -> None:
    run.is_stopped = False
    run.stir()


def _attach(call: Call) -> Reply:
    """On cloud, a new session lands on another server than the program's unless it is routed."""
    call.negotiate(XML)
    is_there = not call.system.release.cloud or call.request.headers.get("saplb") == _instance(call)
    for run in call.system.state(Debugging).running if is_there else ():
        if run.id == call.parameter("debuggeeId") and run.is_stopped and not run.context:
            run.context = call.context.id if call.context else "none"
            return _halt("dbg:attach", run)
    raise _failed("The debuggee is no longer available", "invalidDebuggee")


def _halt(root: str, run: Debuggee) -> Reply:
    hits = (element("dbg:breakpoint", {"id": ident}) for ident in run.reached[0])
    changes = (_watchpoint(run, ident) for ident in run.reached[1])
    lists = (
        element("dbg:reachedBreakpoints", *hits) if run.reached[0] else None,
        element("reachedWatchpoints", *changes) if run.reached[1] else None,
    )
    can_step = "false" if run.error else "true"
    head = {"debugSessionId": run.id, "isNonExclusive": "false", "isSteppingPossible": can_step}
    return xml.document(element(root, _DBG, head, *lists), XML)


@route("GET", "debugger/stack")
def stack(call: Call) -> Reply:
    """List the frames. 7.50 has only the POST."""
    if not call.system.release.modern:
        return errors.no_endpoint()
    return _stack(call, _attached(call))


def _stack(_call: Call, run: Debuggee) -> Reply:
    entries = []
    for position, (index, _) in enumerate(run.frames, 1):
        step, text = run.script[index]
        head = {
            "stackPosition": str(position),
            "stackUri": f"{ADT}debugger/stack/type/ABAP/position/{position}",
            "programName": main_program(text.holder),
            "includeName": text.include,
            "line": str(step.line),
            "eventType": "METHOD" if text.holder.type is types.CLASS else "EVENT",
            "eventName": step.event,
            "adtcore:uri": text.at(step.line),
        }
        entries.append(element("stackEntry", head, xml.xmlns("adtcore")))
    return xml.document(element("dbg:stack", _DBG, *reversed(entries)), XML)


def _select_frame(call: Call, run: Debuggee) -> Reply:
    position = call.parameter("position")
    if not (position.isdecimal() and 1 <= int(position) <= len(run.frames)):
        raise _failed("Invalid stack position")
    run.cursor = int(position) - 1
    return Reply()


def _row(id: str, value: Any) -> Markup:
    kinds = {int: "simple", list: "table", dict: "structure", Instance: "objectref"}
    kind = kinds.get(type(value), "string")
    shown = value if kind == "string" else "{O:1}" if kind == "objectref" else ""
    technical = {"simple": "I", "string": "STRING"}.get(kind, "")
    fields = xml.fields(
        ID=id,
        NAME=id,
        DECLARED_TYPE_NAME=technical,
        META_TYPE=kind,
        VALUE=_signed(value) if kind == "simple" else str(shown),
        TECHNICAL_TYPE=technical,
        TABLE_LINES=str(len(value) if kind == "table" else 0),
    )
    return element("STPDA_ADT_VARIABLE", fields)


def _asked(call: Call, path: str) -> list[str]:
    nodes: list[ET.Element] = call.document("asx:abap", ABAP_XML).findall(f"*/DATA/{path}")
    return [node.text or "" for node in nodes]


def _variables(call: Call, run: Debuggee) -> Reply:
    slots = {ident: run.slot(ident) for ident in _asked(call, "STPDA_ADT_VARIABLE/ID")}
    rows = [_row(ident, slot[0][slot[1]]) for ident, slot in slots.items() if slot]
    return xml.document(xml.abap_data(*rows), call.negotiate(ABAP_XML)) if rows else Reply()


def _children(call: Call, run: Debuggee) -> Reply:
    rows, links = [], []
    for parent in _asked(call, f"HIERARCHIES/{_LINK}/PARENT_ID"):
        if parent == "@ROOT":
            links.append(xml.fields(PARENT_ID=parent, CHILD_ID="@LOCALS", CHILD_NAME="Locals"))
            continue
        slot = run.slot(parent)
        whole = run.frames[run.cursor][1] if parent == "@LOCALS" else slot and slot[0][slot[1]]
        prefix = parent + ("->" if isinstance(whole, Instance) else "-") if slot else ""
        for name, value in whole.items() if isinstance(whole, dict) else ():
            rows.append(_row(prefix + name, value))
            links.append(xml.fields(PARENT_ID=parent, CHILD_ID=prefix + name, CHILD_NAME=""))
    hierarchies = element("HIERARCHIES", *(element(_LINK, link) for link in links))
    data = xml.abap_data(element("VARIABLES", *rows), hierarchies)
    return xml.document(data, call.negotiate(ABAP_XML))


def _set_variable(call: Call, run: Debuggee) -> Reply:
    slot, text = run.slot(call.parameter("variableName")), call.request.body.decode()
    if not (slot and isinstance(old := slot[0][slot[1]], int | str)):
        raise _failed("The variable cannot be changed")
    try:
        slot[0][slot[1]] = type(old)(text)
    except ValueError:
        raise _failed("The value cannot be converted") from None
    return Reply.of(text, TEXT)


def _detach(_call: Call, run: Debuggee) -> Reply:
    run.context, run.watchpoints = None, {}
    _resume(run)
    return Reply()


def _terminate(call: Call, run: Debuggee) -> Reply:
    run.is_terminated = True
    _resume(run)
    if call.system.release.cloud:
        return Reply()
    raise _failed("An exception was raised", "terminateDebuggee")


_COMMANDS: dict[str, Callable[[Call, Debuggee], Reply]] = {
    "getStack": _stack,
    "setStackPosition": _select_frame,
    "getVariables": _variables,
    "getChildVariables": _children,
    "setVariableValue": _set_variable,
    "detachDebugger": _detach,
    "terminateDebuggee": _terminate,
}


@route("POST", "debugger/watchpoints")
def set_watchpoint(call: Call) -> Reply:
    """Watch a variable that is in scope."""
    run, name = _attached(call), call.parameter("variableName")
    if not (slot := run.slot(name)):
        raise _failed(f"The variable {name} is not known here")
    ident, value = str(max(map(int, run.watchpoints), default=0) + 1), deepcopy(slot[0][slot[1]])
    run.watchpoints[ident] = name, call.request.query.get("condition", ""), value
    return xml.document(element("dbg:watchpoints", _DBG, _watchpoint(run, ident)), XML)


def _watchpoint(run: Debuggee, ident: str) -> Markup:
    name, _, value = run.watchpoints[ident]
    shown = _signed(value) if isinstance(value, int) else str(value)
    return element(
        "watchpoint", {"id": ident, "variableName": name}, element("currentValue", shown)
    )


def _signed(number: int) -> str:
    return f"{abs(number)}{'-' if number < 0 else ' '}"


@route("DELETE", "debugger/watchpoints/{id}")
def delete_watchpoint(call: Call) -> Reply:
    """Stop watching."""
    _attached(call).watchpoints.pop(call.params["id"], None)
    return Reply()
