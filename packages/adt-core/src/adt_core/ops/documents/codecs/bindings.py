"""Service bindings."""

import re
from collections.abc import Mapping
from typing import ClassVar

from attrs import frozen

from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents.codec import DESCRIPTION, Codec
from adt_core.ops.documents.codecs.dictionary import refer
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import ChoiceField, Digits, Name, Text, Values, plain
from adt_core.wire import xml

_SPELLED_OUT = re.compile(r"(?:ODATA)?(V[24])?(UI|(?:WEB)?API)?")
_CATEGORY = ChoiceField(
    "binding@category", options="01", aliases={"UI": "0", "API": "1", "WebAPI": "1"}, default="0"
)


@frozen
class _BindingType(Text):
    def check(self, name: str, value: object) -> str:
        if not _SPELLED_OUT.fullmatch(plain(str(value))):
            raise InvalidInput(f"{name} must be ODATA, or say more, as in `OData V4 - UI`.")
        return "ODATA"


class BindingCodec(Codec):
    """The codec of a service binding (SRVB). It changes only the first service and version."""

    row = types.SERVICE_BINDING
    fields: ClassVar[Mapping[str, Text]] = {
        **DESCRIPTION,
        "serviceName": Name("services@name", 40),
        "serviceDefinition": Name("services/content/serviceDefinition@adtcore:name"),
        "version": Digits("services/content@version", 4, default="0001"),
        "bindingType": _BindingType("binding@type", default="ODATA"),
        "odataVersion": ChoiceField(
            "binding@version", options=("V2", "V4"), aliases={"2": "V2", "4": "V4"}, default="V2"
        ),
        "category": _CATEGORY,
    }

    def settle(self, old: Values, new: Values, given: Values) -> None:
        self.need(new, "serviceDefinition")
        new["serviceName"] = new["serviceName"] or old["serviceName"] or self.ref.name
        if said := _SPELLED_OUT.fullmatch(plain(str(given.get("bindingType", "")))):
            implied = {"odataVersion": said[1], "category": said[2] and _CATEGORY.find(said[2])}
            for name, value in implied.items():
                if value and name in given and new[name] != value:
                    raise InvalidInput(f"bindingType {given['bindingType']} contradicts {name}.")
                new[name] = value or new[name]

    def skeleton(self) -> list[xml.Element]:
        implementation = xml.element("srvb:implementation", {**xml.ADTCORE, "adtcore:name": ""})
        return [self.child("srvb:services"), self.child("srvb:binding", implementation)]

    def write(self, root: Tree, old: Values, new: Values) -> None:
        super().write(root, old, new)
        if new["serviceDefinition"] != old.get("serviceDefinition"):
            definition = ObjectRef(types.SERVICE_DEFINITION, new["serviceDefinition"])
            refer(root.at("services/content/serviceDefinition"), definition)

    def extras(self, root: Tree) -> dict[str, Tree]:
        versions = {
            f"service {service.get('name')} {content.get('version')}": content
            for service in root.children("services")
            for content in service.children("content")
        }
        return dict(list(versions.items())[1:])

    def add_extra(self, root: Tree, extra: Tree) -> None:
        name = extra.parent.get("name")
        service = next((x for x in root.children("services") if x.get("name") == name), None)
        if not service:
            service = root.add("services", before=root.at("binding"))
            service.set("@name", name)
        service.add_copy(extra)
