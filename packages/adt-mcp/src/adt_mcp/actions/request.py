"""SAPRequest."""

from typing import TYPE_CHECKING, Any

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import _coerce, tools
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import keep
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.raw import RawReply, RawRequest

_BODY = 500_000
_ERROR_BODY = 4_000
_UNVERIFIED = "Sent once, and not read back. SAP reports many failures under HTTP 200."


@arguments
class Part:
    """One request."""

    method: str = arg("", default="GET", more="GET, HEAD, POST, PUT, PATCH or DELETE.")
    path: str = arg("", default="", more="Such as /sap/bc/adt/discovery. It may have a query.")
    query: dict[str, Any] | None = arg("", default=None, more="A list repeats a parameter.")
    headers: dict[str, Any] | None = arg("", default=None, more="Accept, Content-Type, If-Match.")
    body: str = arg("", default="", more="Text, sent as UTF-8.")

    def request(self) -> "RawRequest":
        from adt_core.services.raw import RawRequest

        if not self.path:
            raise InvalidInput("SAPRequest needs path, or parts that each have one.")
        return RawRequest(
            self.method,
            self.path,
            query=self.query or {},
            headers=self.headers or {},
            body=self.body,
        )


@action(
    tools.REQUEST,
    "request",
    needs=Effect.READ,
    may=~Effect.READ,
    destructive=True,
    example={"path": "/sap/bc/adt/oo/classes/zcl_order", "query": {"version": "active"}},
)
class Send(Part):
    """One raw ADT request, for what no other tool covers.

    Logon, client and CSRF token are added. A read needs no switch. Data preview, runs, the
    debugger, transports and Git need their own; any other change needs SAP_ALLOW_RAW_WRITES.
    A change is confirmed by the user, and has no syntax check, merge or undo. Nothing can be
    locked, so change source with SAPWrite.
    """

    parts: list[dict[str, Any]] | None = arg(
        "", default=None, more="A batch, in place of path: objects with the five fields above."
    )

    async def run(self, call: Call) -> Reply:
        listed = [part for part in self.parts or [] if not all(map(_is_unused, part.values()))]
        if listed and (self.path or self.query or self.headers or self.body):
            raise InvalidInput("With parts, give path, query, headers and body in each part.")
        parts = [_coerce.convert(part, Part, f"parts[{i}]") for i, part in enumerate(listed)]
        replies = await call.sap.raw.batch([part.request() for part in parts or [self]])
        shown = [_shown(reply, _BODY // len(replies)) for reply in replies]
        texts = list(map(_text, shown))
        if parts:
            texts = [f"--- Part {number}\n{text}" for number, text in enumerate(texts, 1)]
        if any(reply.changes and reply.ok for reply in replies):
            texts.insert(0, _UNVERIFIED)
        ok = all(reply.ok for reply in replies)
        return Reply("\n".join(texts), shown if parts else shown[0], ok)


def _is_unused(value: object) -> bool:
    return _coerce.is_blank(value) or value == {}


def _shown(reply: "RawReply", limit: int) -> dict[str, Any]:
    limit, text = limit if reply.ok else min(limit, _ERROR_BODY), reply.text
    notes = [f"Failed: {reply.problem}"] if reply.problem else []
    if text is None and reply.ok:
        notes.append(f"The body is {len(reply.body):,} bytes that are not text, and is left out.")
    elif text is None:
        text = reply.body.decode(errors="replace")
    if text and len(text) > limit:
        notes.append(f"The body is cut to {limit:,} of its {len(text):,} characters.")
        keep(notes[-1], [text[limit:]])
    if reply.redacted:
        notes.append("Secrets in the body are masked with ***. Do not write it back.")
    body = (text or "")[:limit]
    return {"status": reply.status, "headers": reply.headers, "notes": notes, "body": body}


def _text(shown: dict[str, Any]) -> str:
    status = f"HTTP {shown['status']}" if shown["status"] else "No answer"
    head = "\n".join([status, *map(": ".join, shown["headers"].items()), *shown["notes"]])
    return f"{head}\n\n{shown['body']}" if shown["body"] else head
