"""Enqueue locks. A handle is only good in the stateful context that obtained it."""

from functools import partial

from attrs import field, frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.wire import xml
from adt_core.wire.http import Response, post
from adt_core.wire.operation import Effect, Operation, no_content

_ACCEPT = (
    "application/vnd.sap.as+xml;charset=UTF-8;dataname=com.sap.adt.lock.result, application/*;q=0.8"
)


@frozen
class Lock:
    """A held lock."""

    ref: ObjectRef
    handle: str = field(repr=False)
    transport: str | None = None
    """The request that holds the object already."""


def lock(ref: ObjectRef) -> Operation[Lock]:
    request = post(ref.uri, {"_action": "LOCK", "accessMode": "MODIFY"}, accept=_ACCEPT)
    return Operation(request, partial(decode_lock, ref), Effect.WRITE, (ref,))


def decode_lock(ref: ObjectRef, response: Response) -> Lock:
    data = xml.abap_values(response.body)
    handle = data.text("LOCK_HANDLE").strip()
    if not handle:
        raise UnexpectedReply(f"SAP gave no lock handle for {ref}, so it is not locked.")
    return Lock(ref, handle, data.text("CORRNR").strip() or None)


def unlock(held: Lock) -> Operation[None]:
    request = post(held.ref.uri, {"_action": "UNLOCK", "lockHandle": held.handle})
    return Operation(request, no_content, Effect.WRITE, (held.ref,), cleanup=True)
