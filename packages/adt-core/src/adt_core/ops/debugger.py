"""The debugger's breakpoints and listener, and steering a program that is attached."""

import re
from collections.abc import Mapping
from typing import Literal
from urllib.parse import quote

from attrs import frozen

from adt_core.choices import StepKind
from adt_core.errors import AdtError, SapError, UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.ops.dumps import position
from adt_core.wire import xml
from adt_core.wire.http import Query, Response, get, post
from adt_core.wire.operation import Effect, Operation, no_content

DEBUGGER = f"{ADT}/debugger"
XML = "application/xml"

BreakpointScope = Literal["external", "debugger"]

_ENDED = {
    "debuggeeEnded",
    "terminateDebuggee",
    "CX_TPDAPI_DEBUGGEE_ENDED",
    "CX_TPDA_SYS_COMM_DBGSESSIONEND",
}


@frozen
class Listener:
    """Whose requests are debugged, and the two ids under which SAP knows this debugger."""

    user: str
    terminal: str
    ide: str

    @property
    def of_user(self) -> dict[str, str]:
        return {"debuggingMode": "user", "requestUser": self.user}

    @property
    def query(self) -> dict[str, str]:
        return self.of_user | {"terminalId": self.terminal, "ideId": self.ide}


@frozen
class Placed:
    """SAP's answer for one breakpoint: an id, or the reason why there is none."""

    id: str
    refusal: str
    line: int | None = None
    """Where it stands, which can be a statement near the line that was asked for."""


@frozen
class Debuggee:
    """A program that was caught, and waits for a debugger."""

    id: str
    user: str
    program: str
    is_attachable: bool
    instance: str
    """Its application server."""
    runtime_error: str = ""
    """Set if it has not reached a breakpoint, but dumped."""


@frozen
class Watchpoint:
    """Stops the program when a variable changes. `value` is the one that SAP last gave."""

    id: str
    variable: str
    value: str


@frozen
class Halt:
    """Why a program is stopped. SAP gives no position with it."""

    breakpoints: tuple[str, ...] = ()
    watchpoints: tuple[Watchpoint, ...] = ()
    bad_conditions: tuple[str, ...] = ()
    commits: bool = False
    """Every step commits the program's database work."""
    runtime_error: str = ""


@frozen
class StackEntry:
    """One call level. Positions count from 1, at the outermost."""

    position: int
    program: str
    include: str
    include_line: int
    event_type: str
    event: str
    uri: str


def subtype(error: AdtError) -> str:
    """What a debugger error means, which its status does not tell."""
    known = error.properties if isinstance(error, SapError) else {}
    return known.get("com.sap.adt.communicationFramework.subType", "")


def means_ended(error: AdtError) -> bool:
    return isinstance(error, SapError) and not _ENDED.isdisjoint(error.properties.values())


def set_breakpoints(
    listener: Listener, scope: BreakpointScope, wanted: Mapping[str, tuple[str, str]]
) -> Operation[dict[str, Placed]]:
    """Send the complete set, each as a URI and a condition under a key of ours."""
    head = {"xmlns:dbg": f"{xml.SAP}adt/debugger", **xml.ADTCORE, "scope": scope, **listener.query}
    head |= {"systemDebugging": "false", "deactivated": "false"}
    points = (
        xml.element(
            "breakpoint",
            {"kind": "line", "clientId": key, "skipCount": "0", "adtcore:uri": uri}
            | {"condition": condition or None},
        )
        for key, (uri, condition) in wanted.items()
    )
    body = xml.element("dbg:breakpoints", head, xml.element("syncScope", {"mode": "full"}), *points)
    request = post(f"{DEBUGGER}/breakpoints", body=body.document(), content_type=XML, accept=XML)
    return Operation(request, decode_breakpoints, Effect.DEBUG)


def decode_breakpoints(response: Response) -> dict[str, Placed]:
    nodes = xml.parse(response.body, "breakpoints").children("breakpoint")
    return {
        node["clientId"]: Placed(
            node["id"], node["errorMessage"], position(node["adtcore:uri"]).line
        )
        for node in nodes
    }


def delete_breakpoint(listener: Listener, scope: BreakpointScope, id: str) -> Operation[None]:
    return _delete(f"breakpoints/{quote(id, safe='')}", {"scope": scope} | listener.query)


def listen(listener: Listener, seconds: int) -> Operation[Debuggee | None]:
    """Wait for a program to be caught. It never takes over from another debugger."""
    query = listener.query | {"timeout": str(seconds)}
    query |= {"checkConflict": "true", "isNotifiedOnConflict": "true"}
    request = post(f"{DEBUGGER}/listeners", query, accept="application/vnd.sap.as+xml", slow=True)
    return Operation(request, decode_debuggee, Effect.DEBUG)


def decode_debuggee(response: Response) -> Debuggee | None:
    if not response.body.strip():
        return None
    node = xml.abap_values(response.body).child("STPDA_DEBUGGEE")
    if not node.text("DEBUGGEE_ID"):
        raise UnexpectedReply("The listener's answer names no program.")
    dump = (node.text("DUMP_ID") or node.text("DUMPID")).strip() or "a runtime error"
    return Debuggee(
        id=node.text("DEBUGGEE_ID"),
        user=node.text("DEBUGGEE_USER"),
        program=node.text("PRG_CURR"),
        is_attachable=node.text("IS_ATTACH_IMPOSSIBLE") not in {"true", "X"},
        instance=node.text("INSTANCE_NAME"),
        runtime_error=dump if "MORTEM" in node.text("DBGEE_KIND") else "",
    )


def check_conflict(listener: Listener) -> Operation[None]:
    request = get(f"{DEBUGGER}/listeners", listener.query | {"checkConflict": "true"})
    return Operation(request, no_content, Effect.DEBUG)


def delete_listener(listener: Listener, *, by_user: bool = False) -> Operation[None]:
    """Remove the listener. Some systems need `by_user`, which removes any debugger's."""
    exact = listener.query | {"checkConflict": "false", "notifyConflict": "true"}
    return _delete("listeners", listener.of_user if by_user else exact)


def attach(listener: Listener, debuggee: Debuggee) -> Operation[Halt]:
    query = {"method": "attach", "debuggeeId": debuggee.id, "dynproDebugging": "true"}
    request = post(DEBUGGER, query | listener.of_user, accept=XML, once=True)
    return Operation(request, decode_halt, Effect.DEBUG)


class _Step(Operation[Halt | None]):
    def finish(self, response: Response) -> Halt | None:
        """SAP reports the end of the program as an error."""
        try:
            return super().finish(response)
        except SapError as error:
            if means_ended(error):
                return None
            raise


def step_effect(kind: StepKind) -> Effect:
    """The effects of a step. A jump counts as a write, as it can skip an authority check."""
    return Effect.DEBUG | Effect.WRITE if kind == "jumpToLine" else Effect.DEBUG


def step(kind: StepKind, uri: str | None = None) -> Operation[Halt | None]:
    """Take a step, which blocks until the next stop. The result is None if the program ended."""
    ends = kind == "terminate"
    method = "terminateDebuggee" if ends else f"step{kind[0].upper()}{kind[1:]}"
    request = post(DEBUGGER, {"method": method, "uri": uri}, accept=XML, slow=True, once=True)
    return _Step(request, no_content if ends else decode_halt, step_effect(kind), packageless=True)


def detach() -> Operation[Halt | None]:
    request = post(DEBUGGER, {"method": "detachDebugger"}, accept=XML)
    return _Step(request, no_content, Effect.DEBUG, cleanup=True)


def decode_halt(response: Response) -> Halt:
    root = xml.parse(response.body, "attach", "step")
    reached = root.children("reachedBreakpoints/breakpoint")
    return Halt(
        tuple(node["id"] for node in reached),
        tuple(map(_watchpoint, root.children("reachedWatchpoints/watchpoint"))),
        tuple(filter(None, (node["unresolvableCondition"] for node in reached))),
        commits=root["isNonExclusive"] == "true",
    )


def stack(*, by_post: bool = False) -> Operation[list[StackEntry]]:
    """Read the stack. 7.50 has no resource for it, and serves it `by_post`."""
    query = {"method": "getStack", "emode": "_", "semanticURIs": "true"}
    send, path = (post, DEBUGGER) if by_post else (get, f"{DEBUGGER}/stack")
    return Operation(send(path, query, accept=XML), decode_stack, Effect.DEBUG)


def decode_stack(response: Response) -> list[StackEntry]:
    """The innermost first."""
    entries = [
        StackEntry(
            xml.number(node["stackPosition"]),
            node["programName"],
            node["includeName"],
            xml.number(node["line"]),
            node["eventType"],
            node["eventName"],
            node["adtcore:uri"],
        )
        for node in xml.parse(response.body, "stack").children("stackEntry")
    ]
    if not entries:
        raise UnexpectedReply("SAP gave an empty call stack.")
    return sorted(entries, key=lambda entry: -entry.position)


def select_frame(position: int) -> Operation[None]:
    request = post(DEBUGGER, {"method": "setStackPosition", "position": str(position)})
    return Operation(request, no_content, Effect.DEBUG)


def set_watchpoint(variable: str, condition: str | None) -> Operation[list[Watchpoint]]:
    query = {"variableName": variable, "condition": condition}
    request = post(f"{DEBUGGER}/watchpoints", query, accept=XML)
    return Operation(request, decode_watchpoints, Effect.DEBUG)


def decode_watchpoints(response: Response) -> list[Watchpoint]:
    return list(map(_watchpoint, xml.parse(response.body, "watchpoints").children("watchpoint")))


def _watchpoint(node: xml.Node) -> Watchpoint:
    """SAP names no type here, and ABAP puts a number's sign last."""
    value = re.sub(r"^ *([\d.]+)-$", r"-\1", node.text("currentValue").rstrip())
    return Watchpoint(node["id"], node["variableName"], value)


def delete_watchpoint(id: str) -> Operation[None]:
    return _delete(f"watchpoints/{quote(id, safe='')}")


def _delete(path: str, query: Query = ()) -> Operation[None]:
    request = post(f"{DEBUGGER}/{path}", query, method="DELETE")
    return Operation(request, no_content, Effect.DEBUG, cleanup=True)
