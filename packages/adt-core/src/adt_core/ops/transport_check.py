"""Asking SAP which transport request a change needs."""

import re

from attrs import frozen

from adt_core.errors import InvalidInput, TransportError
from adt_core.objects.refs import ADT, ObjectRef
from adt_core.wire import xml
from adt_core.wire.http import Response, post
from adt_core.wire.operation import Effect, Operation

LOCAL_COMPONENTS = frozenset({"LOCAL", "ZLOCAL"})
_MEDIA_TYPE = (
    "application/vnd.sap.as+xml; charset=UTF-8; dataname=com.sap.adt.transport.service.checkData"
)


def transport_number(number: str | None) -> str | None:
    """The number in upper case, or None for a blank one."""
    upper = (number or "").strip().upper()
    if upper and not re.fullmatch(r"[A-Z0-9_/-]{1,20}", upper):
        raise InvalidInput(f"{number!r} is not a transport number, such as DEVK900123.")
    return upper or None


@frozen
class RequestHeader:
    """A transport request in brief."""

    number: str
    owner: str = ""
    description: str = ""
    tasks: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.number} ({self.owner}: {self.description})" if self.owner else self.number


@frozen(kw_only=True)
class TransportCheck:
    """What SAP's transport check says about creating or changing an object."""

    package: str = ""
    software_component: str = ""
    is_local: bool = False
    """The change is recorded in no request."""
    needs_request: bool = False
    """A request must be named for the change."""
    holders: tuple[RequestHeader, ...] = ()
    """The requests that hold the object, or parts of it, already."""
    candidates: tuple[RequestHeader, ...] = ()
    """The caller's open requests that could take the change."""
    refusals: tuple[str, ...] = ()
    """SAP's error messages. With any, the change cannot be made."""

    def request_of(self, number: str) -> str | None:
        """The request that is or has this number, if it is among the holders and candidates."""
        known = (*self.holders, *self.candidates)
        return next((each.number for each in known if number in {each.number, *each.tasks}), None)

    def choose(self, ref: ObjectRef, named: str | None) -> str | None:
        """The request to record a change in. The named one is never swapped for another."""
        if self.refusals:
            raise TransportError(f"SAP's transport check refuses {ref}: {' '.join(self.refusals)}")
        named = named and (self.request_of(named) or named)
        for holder in self.holders:
            if named in {None, holder.number}:
                return holder.number
        if self.holders:
            raise TransportError(
                f"{ref} is held by transport {self.holders[0]}, not by {named}.",
                hint=f"Name {self.holders[0].number}, or move the object in SE09 first.",
            )
        if self.needs_request and not named:
            offers = "; ".join(map(str, self.candidates[:10])) or "none; create one in SE09"
            offers += f"; and {len(self.candidates) - 10} more" if self.candidates[10:] else ""
            raise TransportError(
                f"{ref} in package {self.package} needs a transport request.",
                hint=f"Name one as `transport`. Your open requests: {offers}.",
            )
        return None if self.is_local else named


def transport_check(ref: ObjectRef, new_in: str | None = None) -> Operation[TransportCheck]:
    """Check a change, or with `new_in` the creation of the object in that package."""
    request = post(
        f"{ADT}/cts/transportchecks",
        body=xml.abap_document(DEVCLASS=new_in or "", OPERATION="I" if new_in else "", URI=ref.uri),
        content_type=_MEDIA_TYPE,
        accept=_MEDIA_TYPE,
    )
    return Operation(request, decode_transport_check, Effect.READ)


def decode_transport_check(response: Response) -> TransportCheck:
    data = xml.abap_values(response.body)
    holders = tuple(map(_header, data.children("LOCKS/CTS_OBJECT_LOCK/LOCK_HOLDER")))
    is_recorded = data.text("KORRFLAG") == "X"
    is_new_in_recorded = is_recorded and data.text("OPERATION") == "I"
    needs_request = data.text("RECORDING") == "X" or (is_new_in_recorded and not holders)
    return TransportCheck(
        package=data.text("DEVCLASS"),
        software_component=data.text("DLVUNIT"),
        is_local=data.text("DLVUNIT") in LOCAL_COMPONENTS
        and not (holders or needs_request or is_recorded),
        needs_request=needs_request,
        holders=holders,
        candidates=tuple(map(_header, data.children("REQUESTS/CTS_REQUEST"))),
        refusals=tuple(
            node.text("TEXT")
            for node in data.children("MESSAGES/CTS_MESSAGE")
            if node.text("SEVERITY") in {"E", "A", "X"}
        ),
    )


def _header(node: xml.Node) -> RequestHeader:
    return RequestHeader(
        node.text("REQ_HEADER/TRKORR"),
        node.text("REQ_HEADER/AS4USER"),
        node.text("REQ_HEADER/AS4TEXT"),
        tuple(task.text("TRKORR") for task in node.children("TASK_HEADERS/CTS_TASK_HEADER")),
    )
