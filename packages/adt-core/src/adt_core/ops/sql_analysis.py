"""What reaches the database: the SQL of a CDS view, and the state of the SQL trace (ST05)."""

from collections.abc import Collection
from urllib.parse import quote

from attrs import frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT, ObjectRef
from adt_core.ops.documents.dom import Tree
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get, post
from adt_core.wire.operation import Effect, Operation, no_content

_STATE = f"{ADT}/st05/trace/state"
_STATE_TYPE = f"{VENDOR}perf.trace.state.v1+xml"


def create_statements(view: ObjectRef) -> Operation[list[str]]:
    path = f"{ADT}/ddic/ddl/createstatements/{quote(view.name, safe='')}"
    request = post(path, accept=f"{VENDOR}ddl.createStatements+xml")
    return Operation(request, decode_create_statements, Effect.READ)


def decode_create_statements(response: Response) -> list[str]:
    found = xml.parse(response.body, "source").children("createStatements/createStatement")
    texts = ("\n".join(part.text() for part in each.children("statement")) for each in found)
    return [text.strip() for text in texts if text.strip()]


@frozen(kw_only=True)
class InstanceTrace:
    """The state of ST05 on one application server."""

    instance: str
    recording: tuple[str, ...]
    """The kinds of trace that are on, such as `sql`, `rfc` and `enq`."""
    filters: dict[str, str]
    """Those that are set, by SAP's names, such as `traceUser` and `program`."""
    changed_by: str
    changed_at: str


def trace_state() -> Operation[list[InstanceTrace]]:
    return Operation(get(_STATE, accept=_STATE_TYPE), decode_trace_state, Effect.READ)


def trace_document() -> Operation[tuple[list[InstanceTrace], bytes]]:
    """The state, and the document to change it with."""
    return Operation(trace_state().request, lambda x: (decode_trace_state(x), x.body), Effect.READ)


def switch_trace(document: bytes, instances: Collection[str], user: str | None) -> Operation[None]:
    """Trace the SQL of a user on these servers, or with None stop. All else is sent as it came."""
    root = Tree.parse(document)
    rows = zip(root.children("traceStateInstance"), _instances(document), strict=True)
    for row, state in (pair for pair in rows if pair[1].instance in instances):
        row.set("traceTypes/sqlOn", "true" if user else "false")
        # The filter is shared by all kinds of trace, and an empty one records everybody.
        if set(state.recording) <= {"sql"}:
            for name in state.filters if user else ():
                row.set(f"traceFilter/{name}", "")
            row.set("traceFilter/traceUser", user or "")
    body = root.markup().document()
    request = post(_STATE, body=body, content_type=_STATE_TYPE, accept=_STATE_TYPE, method="PUT")
    return Operation(request, no_content, Effect.EXECUTE, cleanup=not user)


def decode_trace_state(response: Response) -> list[InstanceTrace]:
    return _instances(response.body)


def _instances(document: bytes) -> list[InstanceTrace]:
    rows = xml.parse(document, "traceStateInstanceTable").children("traceStateInstance")
    if not rows:
        raise UnexpectedReply("SAP names no application server, so the state is unknown.")
    return [
        InstanceTrace(
            instance=row.text("instance"),
            recording=tuple(
                kind.name.removesuffix("On")
                for kind in row.children("traceTypes/*")
                if kind.text().strip() == "true"
            ),
            filters={x.name: x.text() for x in row.children("traceFilter/*") if x.text().strip()},
            changed_by=row.text("modificationUser"),
            changed_at=row.text("modificationDateTime"),
        )
        for row in rows
    ]


def trace_directory() -> Operation[str]:
    request = get(f"{ADT}/st05/trace/directory", accept="application/*")
    return Operation(request, decode_trace_directory, Effect.READ)


def decode_trace_directory(response: Response) -> str:
    return xml.parse(response.body, "traceDirectory").text("uri").strip()
