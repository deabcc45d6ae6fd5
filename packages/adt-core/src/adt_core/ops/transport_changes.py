"""Changes to requests and tasks. The gate judges each by its request, also if a task is changed."""

import re
from functools import partial

from adt_core.errors import TransportError, UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.ops.checks import check_messages
from adt_core.ops.transports import REQUESTS, TransportEntry, request_uri
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Request, Response, post
from adt_core.wire.operation import Effect, Operation, no_content

_ONE = f"{VENDOR}transportorganizer.v1+xml"
_TEXT = "text/plain"
_CREATION = (
    "application/vnd.sap.as+xml; charset=UTF-8; dataname=com.sap.adt.CreateCorrectionRequest"
)


class ReleaseFailed(TransportError):
    """The report of a release names a failure. SAP can release in spite of it (PU/238)."""

    leaves_doubt = True

    @property
    def may_be_running(self) -> bool:
        return False


def _action(name: str, number: str | None, *content: xml.Element, user: str | None = None) -> bytes:
    head = {"tm:number": number, "tm:targetuser": user, "tm:useraction": name}
    return xml.element("tm:root", {"xmlns:tm": f"{xml.SAP}cts/adt/tm"} | head, *content).document()


def _put(number: str, action: str, content: xml.Element) -> Request:
    body = _action(action, number, content)
    return post(request_uri(number), body=body, content_type=_TEXT, accept=_ONE, method="PUT")


def create_for_package(
    judged_as: str, description: str, package: str, layer: str | None
) -> Operation[str]:
    """Create a request, whose target SAP takes from the route of the package."""
    request = post(
        f"{ADT}/cts/transports",
        {"transportLayer": layer},
        body=xml.abap_document(DEVCLASS=package, REQUEST_TEXT=description, REF="", OPERATION="I"),
        content_type=_CREATION,
        accept=_TEXT,
    )
    return Operation(request, decode_record, Effect.TRANSPORT, transport=judged_as)


def create_for_target(
    judged_as: str, description: str, type: str, target: str, user: str
) -> Operation[str]:
    head = {"tm:desc": description, "tm:type": type, "tm:target": target, "tm:cts_project": ""}
    new = xml.element("tm:request", head, xml.element("tm:task", {"tm:owner": user}))
    request = post(REQUESTS, body=_action("newrequest", None, new), content_type=_TEXT, accept=_ONE)
    return Operation(request, decode_created, Effect.TRANSPORT, transport=judged_as)


def add_task(number: str, user: str) -> Operation[str]:
    body = _action("newtask", number, user=user)
    request = post(f"{request_uri(number)}/tasks", body=body, content_type=_TEXT, accept=_ONE)
    return Operation(request, decode_created, Effect.TRANSPORT, transport=number)


def decode_record(response: Response) -> str:
    return _new_number(response.text.strip().rpartition("/")[2])


def decode_created(response: Response) -> str:
    root = xml.parse(response.body, "root")
    return _new_number(root.child("request")["number"] or root["number"])


def _new_number(text: str) -> str:
    if not re.fullmatch(r"[A-Z0-9]{3}K[A-Z0-9]{6}", text):
        raise UnexpectedReply(
            "SAP's reply names no new transport number.",
            hint="It may have been created all the same. List your requests before you try again.",
        )
    return text


def release(parent: str, number: str) -> Operation[list[str]]:
    request = post(f"{request_uri(number)}/newreleasejobs", accept=_ONE, slow=True)
    return Operation(request, partial(decode_release, number), Effect.TRANSPORT, transport=parent)


def decode_release(number: str, response: Response) -> list[str]:
    """SAP's remarks. A failure comes with status 200, and only reading back tells the outcome."""
    if not response.body.strip():
        return []
    reports = list(xml.parse(response.body, "root").descendants("checkReport"))
    messages = [f"{x.severity}: {x.text}" for report in reports for x in check_messages(report)]
    if failed := [x["statusText"] or x["status"] for x in reports if x["status"] != "released"]:
        text = " ".join(" ".join(failed).split())
        raise ReleaseFailed(
            "\n".join([f"SAP's report on {number}: {text}", *messages]),
            hint="Remove the cause, or release it in SE09.",
        )
    return messages


def delete(parent: str, number: str) -> Operation[None]:
    request = post(request_uri(number), accept=_ONE, method="DELETE")
    return Operation(request, no_content, Effect.TRANSPORT, transport=parent)


def reassign(parent: str, number: str, user: str) -> Operation[None]:
    request = post(
        request_uri(number),
        {"targetuser": user},
        body=_action("changeowner", number, user=user),
        content_type=_ONE,
        accept=_ONE,
        method="PUT",
    )
    return Operation(request, no_content, Effect.TRANSPORT, transport=parent)


def classify(parent: str, task: str) -> Operation[None]:
    """Make it a development task. An unclassified one takes no entries."""
    typed = xml.element("tm:task", {"tm:number": task, "tm:type": "S"})
    request = _put(task, "changetasktype", typed)
    return Operation(request, no_content, Effect.TRANSPORT, transport=parent)


def add_entry(parent: str, number: str, entry: TransportEntry, package: str) -> Operation[None]:
    request = _put(number, "addobject", _listing(entry))
    return Operation(request, no_content, Effect.TRANSPORT, transport=parent, package=package)


def remove_entry(parent: str, number: str, entry: TransportEntry, package: str) -> Operation[None]:
    """Remove an entry by its position, without which SAP answers 200 and does nothing."""
    request = _put(number, "removeobject", _listing(entry))
    return Operation(request, no_content, Effect.TRANSPORT, transport=parent, package=package)


def _listing(entry: TransportEntry) -> xml.Element:
    key = {"tm:pgmid": entry.pgmid, "tm:type": entry.type, "tm:name": entry.name}
    more = {"tm:position": entry.position or None, "tm:obj_desc": entry.description or None}
    return xml.element("tm:request", None, xml.element("tm:abap_object", key | more))
