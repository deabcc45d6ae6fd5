"""Changing an object's release state under one contract, which the write path takes as a part.

Its text is JSON of the state and, where the object can be used, of the visibility.
"""

import json
from functools import partial

from attrs import frozen

from adt_core.errors import InvalidInput, Unsupported
from adt_core.objects.refs import ObjectRef
from adt_core.ops import states
from adt_core.ops.checks import Message, message
from adt_core.ops.source import StoredText
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, post
from adt_core.wire.operation import Effect, Operation, no_content

API_PARTS = {f"API contract C{number}": f"C{number}" for number in range(5)}
"""The contract of each such part."""

_TYPE = f"{VENDOR}apirelease.v10+xml"
"""Version 11 fails on 7.58."""
_VALIDATION = f"{VENDOR}apireleasecontractvalidation"
_USABLE = {"RELEASED", "DEPRECATED"}
_FLAGS = {"useInCloud": "useInSAPCloudPlatform", "useInKeyUserApps": "useInKeyUserApps"}


@frozen
class _Contract:
    """One contract in the document of all."""

    ref: ObjectRef
    name: str
    root: xml.Node

    @classmethod
    def of(cls, ref: ObjectRef, part: str, body: bytes) -> "_Contract":
        found = cls(ref, API_PARTS[part], xml.parse(body, "apiRelease"))
        if not found.node["contract"]:
            own = [x for x in API_PARTS.values() if cls(ref, x, found.root).node["contract"]]
            raise InvalidInput(
                f"{ref} has no contract {found.name}. It has: {', '.join(own) or 'none'}."
            )
        return found

    @property
    def tag(self) -> str:
        return f"{self.name.lower()}Release"

    @property
    def node(self) -> xml.Node:
        return self.root.child(self.tag)

    @property
    def flags(self) -> dict[str, bool]:
        return {key: self.node[name] == "true" for key, name in _FLAGS.items()}

    @property
    def usual_flags(self) -> dict[str, bool]:
        """The visibility in force, or else SAP's default: not what an earlier release has left."""
        defaults = self.root.child("behaviour").child(self.tag)
        usual = {key: defaults[f"{name}Default"] == "true" for key, name in _FLAGS.items()}
        return self.flags if self.node.child("status")["state"] in _USABLE else usual


def part_of(contract: str) -> str:
    for part, name in API_PARTS.items():
        if name == contract.strip().upper():
            return part
    raise InvalidInput(f"The contract is one of C0 to C4, not {contract[:20]!r}.")


def read(ref: ObjectRef, part: str) -> Operation[StoredText]:
    def decode(response: Response) -> StoredText:
        found = _Contract.of(ref, part, response.body)
        return StoredText(
            _text(found.node.child("status")["state"], found.flags), body=response.body
        )

    return Operation(states.api_state(ref.uri).request, decode, Effect.READ)


def changed(
    ref: ObjectRef, part: str, stored: StoredText, state: str, flags: dict[str, bool | None]
) -> str:
    """The text for a state. A flag that is None stays, or gets SAP's default."""
    state = "_".join(state.upper().split())
    given = {key: value for key, value in flags.items() if value is not None}
    if any(given.values()) and state not in _USABLE:
        raise InvalidInput(f"An API in the state {state} has no visibility to set.")
    return _text(state, _Contract.of(ref, part, stored.body).usual_flags | given)


def write(
    ref: ObjectRef, part: str, stored: StoredText, text: str, transport: str | None
) -> Operation[None]:
    """It takes no lock, and is in force at once."""
    found = _Contract.of(ref, part, stored.body)
    request = post(
        _path(found),
        {"request": transport},
        body=_body(found, text),
        content_type=_TYPE,
        accept=_TYPE,
        method="PUT",
    )
    return Operation(request, no_content, Effect.WRITE, (ref,), transport=transport)


def validate(ref: ObjectRef, part: str, stored: StoredText, text: str) -> Operation[list[Message]]:
    """Have SAP judge the change without making it."""
    found = _Contract.of(ref, part, stored.body)
    request = post(
        f"{_path(found)}/validationrun",
        body=_body(found, text),
        content_type=f"{_VALIDATION}+xml",
        accept=f"{_VALIDATION}+xml, {_VALIDATION}.v2+xml",
    )
    return Operation(request, partial(decode_validation, ref), Effect.READ)


def decode_validation(ref: ObjectRef, response: Response) -> list[Message]:
    nodes = xml.parse(response.body, "apiRelease").children("validationMessages/validationMessage")
    return [message(node["type"], node["text"], ref.uri) for node in nodes]


def _text(state: str, flags: dict[str, bool]) -> str:
    return json.dumps({"state": state} | (flags if state in _USABLE else {}), indent=2)


def _path(found: _Contract) -> str:
    return f"{states.api_state(found.ref.uri).request.path}/{found.name.lower()}"


def _body(found: _Contract, text: str) -> bytes:
    """SAP takes only these elements, in this order, and not its own document."""
    wanted, node = json.loads(text), found.node
    _require_writable(found, wanted["state"])
    flags = found.flags | wanted
    attributes = {
        "ars:contract": found.name,
        **{f"ars:{name}": str(flags[key]).lower() for key, name in _FLAGS.items()},
        **{f"ars:{name}": node[name] for name in ("comment", "featureToggle")},
        "ars:createAuthValues": node["createAuthValues"] or "false",
    }
    contract = xml.element(
        f"ars:{found.tag}",
        attributes,
        xml.element("ars:status", {"ars:state": wanted["state"]}),
        xml.element("ars:useConceptAsSuccessor", None, "false"),
        xml.element("ars:successors"),
        xml.element("ars:successorConceptName"),
    )
    catalogs = xml.element(
        "ars:apiCatalogData",
        {"ars:isAnyAssignmentPossible": "true", "ars:isAnyContractReleased": "true"},
        xml.element("ars:ApiCatalogs"),
    )
    namespace = {"xmlns:ars": f"{xml.SAP}adt/ars"}
    return xml.element("ars:apiRelease", namespace, contract, catalogs).document()


def _require_writable(found: _Contract, state: str) -> None:
    now = found.node.child("status")["state"]
    within_reach = [each["state"] for each in found.node.children("stateTransitions/status")]
    if state not in {now, *within_reach}:
        raise InvalidInput(
            f"Under {found.name}, {found.ref} cannot go from {now} to {state}."
            f" SAP offers: {', '.join(within_reach) or 'nothing'}."
        )
    if states.successors(found.node) or found.root.children("apiCatalogData/ApiCatalogs/*"):
        raise Unsupported(
            f"{found.ref} has successors or API catalogs, which this change would remove.",
            hint="Change its API state in Eclipse.",
        )
