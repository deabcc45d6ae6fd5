"""The deletion service. It takes the lock itself, and answers 200 when it refuses, too."""

from functools import partial

from attrs import frozen

from adt_core.errors import SapError
from adt_core.objects.refs import ADT, ObjectRef
from adt_core.ops.locks import Lock
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, post
from adt_core.wire.operation import Effect, Operation

CHECKS = "deletion/check"
COLLECTION = "deletion/delete"


@frozen
class DeletionReply:
    """SAP's answer to a deletion. Only the flag tells success, which can have a message too."""

    is_deleted: bool
    messages: tuple[str, ...]

    def failure(self) -> SapError | None:
        if self.is_deleted:
            return None
        return SapError(" ".join(self.messages) or "SAP refused the deletion without a reason.")


def delete(ref: ObjectRef, transport: str | None) -> Operation[DeletionReply]:
    number = xml.element("del:transportNumber", {}, transport or "")
    body = xml.element(
        "del:deletionRequest",
        {"xmlns:del": f"{xml.SAP}adt/deletion", **xml.ADTCORE},
        xml.element("del:object", {"adtcore:uri": ref.uri}, number),
    )
    request = post(
        f"{ADT}/{COLLECTION}",
        body=body.document(),
        content_type=f"{VENDOR}deletion.request.v1+xml",
        accept=f"{VENDOR}deletion.response.v1+xml",
    )
    return Operation(
        request, decode, Effect.WRITE, (ref,), transport=transport, failure=DeletionReply.failure
    )


def decode(
    response: Response, root: str = "deletionResult", flag: str = "isDeleted"
) -> DeletionReply:
    result = xml.parse(response.body, root).child("object")
    texts = (message.text("text").strip() for message in result.children("message"))
    return DeletionReply(result[flag] == "true", tuple(filter(None, texts)))


def check(held: Lock) -> Operation[DeletionReply]:
    """Ask whether the locked object can be deleted. `is_deleted` is the answer."""
    handle = xml.element("del:lockHandle", {}, held.handle)
    body = xml.element(
        "del:checkRequest",
        {"xmlns:del": f"{xml.SAP}adt/deletion", **xml.ADTCORE},
        xml.element("del:object", {"adtcore:uri": held.ref.uri}, handle),
    )
    request = post(
        f"{ADT}/{CHECKS}",
        body=body.document(),
        content_type=f"{VENDOR}deletion.check.request.v1+xml",
        accept=f"{VENDOR}deletion.check.response.v1+xml",
    )
    return Operation(
        request, partial(decode, root="checkResponse", flag="isDeletable"), Effect.READ
    )
