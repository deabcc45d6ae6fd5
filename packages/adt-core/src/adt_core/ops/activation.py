"""Activation, and the list of the user's inactive objects."""

from collections.abc import Sequence

from attrs import frozen

from adt_core.errors import AdtError
from adt_core.objects import types
from adt_core.objects.refs import ADT, ObjectRef, locate
from adt_core.ops.checks import Message, in_context, message
from adt_core.ops.documents.text_elements import pool_owner, pool_uri
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get, post
from adt_core.wire.operation import Effect, Operation


@frozen(kw_only=True)
class Draft:
    """An object, or a part of one, that waits for activation."""

    uri: str
    type: str
    name: str
    parent_uri: str = ""
    description: str = ""
    user: str = ""
    deleted: bool = False
    task: str = ""
    transport: str = ""

    @property
    def ref(self) -> ObjectRef | None:
        """The object that it is, or is a part of."""
        return locate(self.uri).ref or pool_owner(self.uri) or locate(self.parent_uri).ref


@frozen
class ActivationReply:
    """SAP's answer to an activation.

    If SAP `asks` which drafts to take, it has activated nothing.
    """

    messages: tuple[Message, ...] = ()
    asks: tuple[Draft, ...] | None = None

    def failure(self) -> AdtError | None:
        if self.asks is not None:
            return AdtError("SAP activated nothing, and asked which drafts to take.")
        return next((AdtError(m.text) for m in self.messages if m.severity == "error"), None)


def as_draft(ref: ObjectRef, main_program: ObjectRef | None = None) -> Draft:
    return Draft(uri=in_context(ref, main_program), type=ref.type.code, name=ref.name)


def frame_program(group: ObjectRef) -> Draft:
    """The draft that stands for a function group's main program.

    A group's main source is activated as an object of its own, and only with the group.
    """
    return Draft(
        uri=group.source_uri(), type=types.GROUP_INCLUDE.code, name=group.generated("SAPL")
    )


def text_pool(owner: ObjectRef) -> Draft:
    return Draft(uri=pool_uri(owner), type="", name=owner.name)


def activate(drafts: Sequence[Draft], *, preaudit: bool) -> Operation[ActivationReply]:
    references = (
        xml.element(
            "adtcore:objectReference",
            {
                "adtcore:uri": draft.uri,
                "adtcore:type": draft.type or None,
                "adtcore:name": draft.name,
                "adtcore:parentUri": draft.parent_uri or None,
            },
        )
        for draft in drafts
    )
    request = post(
        f"{ADT}/activation",
        {"method": "activate", "preauditRequested": str(preaudit).lower()},
        body=xml.element("adtcore:objectReferences", xml.ADTCORE, *references).document(),
        content_type="application/xml",
        accept="application/xml",
        slow=True,
    )
    refs = [draft.ref for draft in drafts]
    # One draft that we cannot place leaves the operation without targets, and the gate refuses it.
    targets = tuple(dict.fromkeys(filter(None, refs))) if all(refs) else ()
    return Operation(
        request,
        decode_activation,
        Effect.WRITE,
        targets,
        failure=ActivationReply.failure,
    )


def decode_activation(response: Response) -> ActivationReply:
    if not response.body.strip():
        return ActivationReply()
    root = xml.parse(response.body, "messages", "inactiveObjects")
    if root.name == "inactiveObjects":
        return ActivationReply(asks=_drafts(root))
    return ActivationReply(
        tuple(
            message(
                node["type"],
                " ".join(text.text() for text in node.descendants("txt")) or node["objDescr"],
                node["href"],
            )
            for node in root.children("msg")
        )
    )


def inactive_objects() -> Operation[tuple[Draft, ...]]:
    accept = f"{VENDOR}inactivectsobjects.v1+xml, application/xml;q=0.8"
    request = get(f"{ADT}/activation/inactiveobjects", accept=accept)
    return Operation(request, decode_inactive, Effect.READ)


def decode_inactive(response: Response) -> tuple[Draft, ...]:
    return _drafts(xml.parse(response.body, "inactiveObjects", "adtcore:objectReferences"))


def _drafts(root: xml.Node) -> tuple[Draft, ...]:
    flat = (_draft(node, xml.Node("")) for node in root.children("adtcore:objectReference"))
    entries = root.children("entry")
    nested = (_draft(node, entry) for entry in entries for node in entry.children("object/ref"))
    return (*flat, *nested)


def _draft(node: xml.Node, entry: xml.Node) -> Draft:
    task = entry.child("transport/ref")
    return Draft(
        uri=node["adtcore:uri"],
        type=node["adtcore:type"],
        name=node["adtcore:name"].upper(),
        parent_uri=node["adtcore:parentUri"],
        description=node["adtcore:description"],
        user=entry.child("object")["user"],
        deleted=entry.child("object")["deleted"] == "true",
        task=task["adtcore:name"],
        transport=task["adtcore:parentUri"].rpartition("/")[2],
    )
