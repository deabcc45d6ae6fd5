"""Enqueue locks. A handle is only good in the stateful context that obtained it."""

from collections.abc import Mapping, Sequence
from functools import partial

from attrs import field, frozen

from adt_core.errors import UnexpectedReply
from adt_core.objects.refs import ADT, ObjectRef, segment
from adt_core.wire import xml
from adt_core.wire.http import Response, get, post
from adt_core.wire.operation import Effect, Operation, no_content

_ACCEPT = (
    "application/vnd.sap.as+xml;charset=UTF-8;dataname=com.sap.adt.lock.result, application/*;q=0.8"
)
_ACCEPT_FOR_MESSAGE = "application/vnd.sap.as+xml;charset=UTF-8;dataname=com.sap.adt.StatusMessage"


@frozen
class Lock:
    """A held lock."""

    ref: ObjectRef
    handle: str = field(repr=False)
    transport: str | None = None
    """The request that holds the object already."""
    uri: str | None = None
    """What is locked, if that is not the object itself."""
    messages: Mapping[str, str] = field(factory=dict, repr=False, hash=False)
    """The handles of the messages that are locked along with their class, by number."""


def lock(ref: ObjectRef, uri: str | None = None, *, message: str | None = None) -> Operation[Lock]:
    """Lock an object.

    Once a `message` is locked, SAP grants only the lock of its class that names it.
    """
    saving = {"msgNo": message, "onSave": "X"} if message else {}
    query = {"_action": "LOCK", "accessMode": "MODIFY", **saving}
    request = post(uri or ref.uri, query, accept=_ACCEPT)
    return Operation(request, partial(decode_lock, ref, uri=uri), Effect.WRITE, (ref,))


def lock_message(ref: ObjectRef, number: str) -> Operation[Lock]:
    """Lock one message. SAP refuses that while its class is locked, even by this session."""
    uri = f"{ref.uri}/messages/{segment(number)}"
    query = {"_action": "LOCK_MSG", "accessMode": "MODIFY"}
    request = post(uri, query, content_type="text/plain", accept=_ACCEPT_FOR_MESSAGE)
    return Operation(request, partial(decode_lock, ref, uri=uri), Effect.WRITE, (ref,))


def unlock_messages(ref: ObjectRef, numbers: Sequence[str]) -> Operation[None]:
    uri, body = f"{ref.uri}/messages/{segment(numbers[-1])}", f"[{', '.join(numbers)}]"
    request = post(uri, {"_action": "UNLOCK_ALL"}, body=body, content_type="text/plain")
    return Operation(request, no_content, Effect.WRITE, (ref,), cleanup=True)


def decode_lock(ref: ObjectRef, response: Response, uri: str | None = None) -> Lock:
    data = xml.abap_values(response.body)
    handle = data.text("LOCK_HANDLE").strip()
    if not handle:
        raise UnexpectedReply(f"SAP gave no lock handle for {ref}, so it is not locked.")
    return Lock(ref, handle, data.text("CORRNR").strip() or None, uri)


def unlock(held: Lock) -> Operation[None]:
    request = post(held.uri or held.ref.uri, {"_action": "UNLOCK", "lockHandle": held.handle})
    return Operation(request, no_content, Effect.WRITE, (held.ref,), cleanup=True)


def change(
    held: Lock,
    method: str,
    path: str,
    transport: str | None,
    *,
    body: str | bytes = b"",
    content_type: str | None = None,
    accept: str = "*/*",
) -> Operation[None]:
    """A change to the locked object."""
    query = {"lockHandle": held.handle, "corrNr": transport}
    request = post(path, query, body=body, content_type=content_type, accept=accept, method=method)
    return Operation(request, no_content, Effect.WRITE, (held.ref,), transport=transport)


def keep_alive() -> Operation[None]:
    """A cheap request, which resets the idle time of the session that it is sent in."""
    return Operation(get(f"{ADT}/core/discovery"), no_content, Effect.READ)
