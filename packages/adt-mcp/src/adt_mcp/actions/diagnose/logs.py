"""SAPDiagnose: gateway errors, system messages, the authorization trace and application logs."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions._places import place, position, utc
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.logs import GatewayError, LogHeader, LogList

_FRAMEWORK = ("/IWBEP/", "/IWFND/", "/IWCOR/", "CL_HTTP_SERVER", "SAPLHTTP_RUNTIME", "SAPMHTTP")


@arguments
class _Listing:
    """The filters of a log."""

    user: str | None = arg("", default=None, more="Only this user's. Default: all.")
    since: str | None = arg("", default=None, name="from", more="YYYYMMDD[hhmmss] or ISO 8601.")
    until: str | None = arg("", default=None, name="to", more="Like from. A day counts whole.")
    max_results: int = arg("", default=20, more="Entries.")

    def filters(self) -> dict[str, Any]:
        return {
            "user": self.user,
            "since": self.since,
            "until": self.until,
            "limit": self.max_results,
        }


@action(
    tools.DIAGNOSE,
    "gateway_errors",
    needs=Effect.READ,
    may=Effect.DATA,
    example={"user": "DEVELOPER"},
    listed="",
)
class GatewayErrors(_Listing):
    """List failed OData requests (/IWFND/ERROR_LOG), or read one by id.

    One error has its exceptions and its stack, each with object and line as SAPRead takes them.
    `raisedAt` is where its first cause was raised. Times without a zone are in UTC. The
    texts can quote business data, and are left out without SAP_ALLOW_DATA_PREVIEW.
    """

    id: str | None = arg(
        "",
        default=None,
        more="From the list, or the transaction id in a failed request's answer.",
        aliases=("detailUrl",),
    )
    error_type: str | None = arg(
        "", default=None, more="With a transaction id: Frontend Error or Backend Error."
    )
    full: bool = arg(
        "",
        default=False,
        more="With id: also the gateway's own frames, and the context with the request's URL and"
        " values. It needs SAP_ALLOW_DATA_PREVIEW.",
    )

    async def run(self, call: Call) -> Reply:
        if self.id:
            error = await call.sap.logs.gateway_error(self.id, type=self.error_type, full=self.full)
            return _error(error, full=self.full)
        found = await call.sap.logs.gateway_errors(**self.filters())
        rows = [
            filled(
                id=x.id,
                type=x.type,
                shortText=x.short_text,
                service=x.service,
                dateTime=_time(x.time),
                username=x.user,
                transactionId=x.transaction_id,
            )
            for x in found.entries
        ]
        return Reply.json(rows, *_notes(found), data=found)


@action(tools.DIAGNOSE, "system_messages", needs=Effect.READ, example={}, listed="")
class SystemMessages(_Listing):
    """The messages to all users (SM02), such as a planned downtime.

    `user` is the author. Times without a zone are in UTC.
    """

    async def run(self, call: Call) -> Reply:
        found = await call.sap.logs.system_messages(**self.filters())
        rows = [
            filled(id=x.id, title=x.title, text=x.text, createdBy=x.author, timestamp=_time(x.time))
            for x in found.entries
        ]
        return Reply.json(rows, *_notes(found), data=found)


@action(
    tools.DIAGNOSE,
    "authorization_trace",
    needs=Effect.DATA,
    example={"user": "DEVELOPER", "onlyFailures": True},
    listed="",
)
class AuthorizationTrace:
    """The authorization checks that STUSERTRACE has recorded, the newest first.

    SAP records them only while the profile parameter auth/auth_user_trace is set. On-premise only.
    """

    user: str | None = arg("", default=None, more="Only this user's. Default: all.")
    auth_object: str | None = arg(
        "", default=None, hidden=True, more="Only this authorization object. * is a wildcard."
    )
    only_failures: bool = arg("", default=False, more="Leave out the checks that passed.")
    max_results: int = arg("", default=50, more="Checks.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.logs.authorization_trace(
            user=self.user,
            object=self.auth_object,
            only_failures=self.only_failures,
            limit=self.max_results,
        )
        rows = [
            {"user": x.user, "authObject": x.object, "rc": x.result, "fields": x.fields}
            | {"result": "denied" if x.result else "passed"}
            | filled(
                application=x.application,
                codeLocation=f"{x.program}:{x.line}" if x.line else x.program,
                firstSeen=_time(x.first_seen),
            )
            for x in found.entries
        ]
        return Reply.json({"count": len(rows), "entries": rows}, *_notes(found), data=found)


@action(tools.DIAGNOSE, "application_log", needs=Effect.DATA, example={}, listed="")
class ApplicationLog(_Listing):
    """List application logs (SLG1), or read the messages of one by id.

    The list is by whole days of the system's clock. The messages need SAP's OData service
    APL_LOG_MANAGEMENT_SRV, which many systems have not registered.
    """

    id: str | None = arg("", default=None, more="The log's number.", aliases=("logNumber",))
    name: str | None = arg("", default=None, more="The log object. * is a wildcard.")
    subobject: str | None = arg("", default=None, hidden=True, more="Like name.")
    only_failures: bool = arg("", default=False, more="With id: only errors and terminations.")
    offset: int = arg("", default=0, hidden=True, more="With id: how many messages to skip.")

    async def run(self, call: Call) -> Reply:
        logs = call.sap.logs
        if not self.id:
            found = await logs.application_logs(
                object=self.name, subobject=self.subobject, **self.filters()
            )
            rows = [{"logNumber": x.number} | _header(x) for x in found.entries]
            return Reply.json(rows, *_notes(found), data=found)
        log = await logs.application_log(
            self.id, only_failures=self.only_failures, limit=self.max_results, offset=self.offset
        )
        messages = [
            filled(number=x.number, type=x.type, text=x.text, timestamp=x.time)
            for x in log.messages
        ]
        value = {"logNumber": log.header.number, "header": _header(log.header)}
        value |= filled(total=log.total, nextOffset=log.truncated and self.offset + len(messages))
        none = "No message matches. That does not prove success: the program chooses what it logs."
        return Reply.json(value | {"messages": messages}, "" if messages else none, data=log)


def _time(time: datetime | None) -> str:
    return utc(time) if time else ""


def _notes(found: "LogList[Any]") -> tuple[str, str]:
    more = f"More than {len(found.entries)} match: narrow it, or raise maxResults."
    return more if found.truncated else "", found.caveat


def _header(header: "LogHeader") -> dict[str, Any]:
    return filled(
        object=header.object,
        subobject=header.subobject,
        externalNumber=header.external_number,
        user=header.user,
        createdAt=header.created_at,
    )


def _error(error: "GatewayError", *, full: bool) -> Reply:
    frames = [
        x
        for x in error.stack
        if full or x is error.stack[0] or not x.program.startswith(_FRAMEWORK)
    ]
    exceptions = [
        filled(type=x.type, text=x.text, raiseLocation=place(x.location, x.program))
        for x in error.exceptions
    ]
    value = filled(
        id=error.id,
        type=error.type,
        shortText=error.short_text,
        raisedAt=position(error.location),
        transactionId=error.transaction_id,
        dateTime=error.time,
        username=error.user,
        package=error.package,
        requestKind=error.request_kind,
        serviceInfo={_camel(label): text for label, text in error.service.items()},
        errorContext=filled(exceptions=exceptions, text=error.context),
        sourceCode=error.extract,
        callStack=[
            filled(number=x.number, name=x.name, **position(x.location) or {"program": x.program})
            for x in frames
        ],
    )
    left = len(error.stack) - len(frames)
    rest = f"full=true adds {left} frame(s) of the gateway, and the request's URL and values."
    return Reply.json(value, *error.notes, "" if full else rest, data=error)


def _camel(label: str) -> str:
    first, *rest = label.split() or [""]
    return first.lower() + "".join(word.title() for word in rest)
