"""Source code plug-ins: the places that a program offers, and how a new one is put at one."""

import re

from attrs import frozen

from adt_core.errors import InvalidInput, Unsupported
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, locate
from adt_core.wire import xml
from adt_core.wire.http import VENDOR, Response, get
from adt_core.wire.operation import Effect, Operation

_HOST = re.compile(r"(?:\\PR:)?([\w/]+)(?:\\\S*)?", re.ASCII)
_GROUP = re.compile(r"(/\w+/)?SAPL")


@frozen(kw_only=True)
class EnhancementOption:
    """A place at which a source code plug-in can run, such as the end of a form."""

    full_name: str
    r"""Such as `\PR:ZORDER_REPORT\FO:LIST\SE:END\EI`."""
    description: str
    mode: str
    line: int | None = None


def read_options(host: ObjectRef) -> Operation[tuple[EnhancementOption, ...]]:
    request = get(f"{host.uri}/enhancements/options", accept=f"{VENDOR}enhancementoptions.v2+xml")
    return Operation(request, decode_options, Effect.READ)


def decode_options(response: Response) -> tuple[EnhancementOption, ...]:
    return tuple(
        EnhancementOption(
            full_name=node["full_name"],
            description=node["fullDescription"],
            mode=node["mode"],
            line=locate(node.child("link")["href"]).line,
        )
        for node in xml.parse(response.body, "enhancementOption").children("option")
    )


def host_of(option: str) -> ObjectRef:
    """The program that an option is in. A create is known to work only for one place in one."""
    if not option:
        raise InvalidInput(
            "A source code plug-in needs enhancementOption.",
            hint="Give just the name of a program as that, and the answer lists its options.",
        )
    found = _HOST.fullmatch(option)
    if not found or _GROUP.match(found[1]):
        raise Unsupported(
            f"A plug-in can be created only at one place in a program, not at {option[:200]}.",
            hint="Create it in SE80. Its source can then be changed here.",
        )
    return ObjectRef(types.PROGRAM, found[1])


def create_content(option: EnhancementOption) -> list[xml.Element]:
    """The children after `packageRef` in the create body."""
    host = host_of(option.full_name)
    named = {"adtcore:uri": host.uri, "adtcore:type": host.type.code, "adtcore:name": host.name}
    usage = _element(
        "referencedObject",
        {"program_id": "R3TR", "element_usage": "REDO", "upgrade": "false"}
        | {"automatic_transport": "false"},
        xml.element("o:objectReference", named),
        xml.element("o:mainObjectReference", named),
    )
    hook = _element(
        "hookImplementation",
        {"id": "1", "spotname": "", "programname": host.name, "overwrite": "", "method": ""}
        | {"enhmode": "D", "full_name": option.full_name, "full_description": option.description},
    )
    kind = {"toolType": "HOOK_IMPL", "adjustmentStatus": "manual-adjustment"}
    hooks = _element(
        "hookTechnology", {"nextId": "2"}, xml.element("o:enhancedObject", named), hook
    )
    return [
        _element("contentCommon", kind, _element("usages", {}, usage)),
        _element("contentSpecific", {}, hooks),
    ]


def _element(name: str, attributes: dict[str, str], *content: xml.Element) -> xml.Element:
    """An element in the namespace of the root, for which a create declares the prefix `o`."""
    return xml.element(f"o:{name}", {f"o:{k}": v for k, v in attributes.items()}, *content)
