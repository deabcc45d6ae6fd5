"""Knowledge transfer documents.

SAP keeps one Markdown text for the object and one for each of its nodes, such as a field or an
action. Here they are one text: the object's, then each node's after a line `<!-- node: ID -->`.
"""

import base64
import re
from collections.abc import Mapping
from typing import ClassVar

from attrs import frozen

from adt_core.abap.text import check_limits, to_lf
from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents.codec import DESCRIPTION, Codec
from adt_core.ops.documents.codecs.dictionary import refer
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import Text, Values
from adt_core.wire import xml

_MARKER = re.compile(r"^<!-- node: (.+) -->$", re.MULTILINE)
_OWN = ""


@frozen
class _DocumentedType(Text):
    def decode(self, stored: str) -> str:
        return stored

    def check(self, name: str, value: object) -> str:
        row = types.object_type(str(value))
        if row.content is types.Content.ABAP:
            # SAP answers the attempt with a short dump.
            raise InvalidInput(
                f"{name}: a {row.label} cannot have a knowledge transfer document.",
                hint="Use ABAP Doc comments in its source.",
            )
        return row.code


class DocumentationCodec(Codec):
    """The codec of a knowledge transfer document (SKTD), named like the object it documents."""

    row = types.DOCUMENTATION
    fields: ClassVar[Mapping[str, Text]] = {
        **DESCRIPTION,
        "refObjectType": _DocumentedType("refObject@adtcore:type"),
    }
    lists = ("source",)
    inputs = ("refObjectName", "refObjectDescription")

    def __init__(self, ref: ObjectRef) -> None:
        super().__init__(ref)
        self.nodes: list[str] = []
        """The ids in the document that was read last, in its order. The object's own is blank."""

    def read(self, root: xml.Node) -> Values:
        elements = root.children("element")
        ids = [element.text("id").strip() for element in elements]
        own = next((i for i, node in enumerate(ids) if node.upper() == self.ref.name), 0)
        self.nodes = [_OWN if index == own else node for index, node in enumerate(ids)]
        try:
            texts = [base64.b64decode(element.text("text")).decode() for element in elements]
        except ValueError:
            raise UnexpectedReply(f"A text of {self.ref} is not UTF-8 in Base64.") from None
        return super().read(root) | {
            "source": join_nodes(dict(zip(self.nodes, texts, strict=True)))
        }

    def settle(self, old: Values, new: Values, given: Values) -> None:
        self.need(new, "refObjectType")
        if old["refObjectType"] not in {"", new["refObjectType"]}:
            raise InvalidInput(f"{self.ref} documents a {old['refObjectType']}; that is fixed.")
        if (
            name := str(given.get("refObjectName") or self.ref.name)
        ).strip().upper() != self.ref.name:
            raise InvalidInput(
                f"A documentation has the name of its object, so {self.ref} cannot document {name}."
            )
        if old["refObjectType"] and given.get("refObjectDescription"):
            raise InvalidInput("refObjectDescription can be set only when it is created.")
        if "source" not in given:
            return
        source = given["source"]
        text = "\n".join(map(str, source)) if isinstance(source, list | tuple) else str(source)
        check_limits(text, abap=False)
        texts = split_nodes(to_lf(text))
        if len(texts) > 1 and not texts[_OWN]:
            del texts[_OWN]
        new["source"] = join_nodes(split_nodes("\n".join(old["source"])) | texts)

    def skeleton(self) -> list[xml.Element]:
        return [self.child("sktd:refObject")]

    def start(self, root: Tree, values: Values) -> None:
        refer(root.at("refObject"), ObjectRef(values["refObjectType"], self.ref.name))
        if description := values.get("refObjectDescription"):
            root.set("refObject@adtcore:description", str(description))

    def write(self, root: Tree, old: Values, new: Values) -> None:
        super().write(root, old, new)
        before, after = (split_nodes("\n".join(values["source"])) for values in (old, new))
        elements = dict(zip(self.nodes, root.children("element"), strict=True))
        for node in before | after:
            if (text := after.get(node, "")) == before.get(node, ""):
                continue
            if node not in elements:
                raise InvalidInput(
                    f"{self.ref} has no node {node or self.ref.name!r}.",
                    hint=f"Its nodes: {', '.join(filter(None, self.nodes)) or 'none'}.",
                )
            elements[node].set("text", base64.b64encode(text.encode()).decode())

    def extras(self, root: Tree) -> dict[str, Tree]:
        return {
            f"short text of {element.at('id').text()}": element
            for element in root.children("element")
            if element.at("shortText").get("text")
        }

    def add_extra(self, root: Tree, extra: Tree) -> None:
        for element in root.children("element"):
            if element.at("id").text() == extra.at("id").text():
                element.set("shortText@text", extra.at("shortText").get("text"))


def split_nodes(markdown: str) -> dict[str, str]:
    own, *rest = _MARKER.split(markdown)
    texts = {_OWN: _trimmed(own)}
    for node, text in zip(rest[::2], rest[1::2], strict=True):
        if node in texts:
            raise InvalidInput(f"The node {node} is documented twice.")
        texts[node] = _trimmed(text)
    return texts


def join_nodes(texts: Mapping[str, str]) -> list[str]:
    sections = [
        f"<!-- node: {node} -->\n{text}" if node else text
        for node in sorted(texts)
        if (text := _trimmed(to_lf(texts[node])))
    ]
    return "\n\n".join(sections).split("\n") if sections else []


def _trimmed(text: str) -> str:
    return text.lstrip("\n").rstrip()
