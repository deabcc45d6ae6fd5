"""Message classes."""

import json

from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.ops.documents.codec import Codec
from adt_core.ops.documents.dom import Tree
from adt_core.ops.documents.fields import Digits, Switch, Text, Values, entries
from adt_core.ops.locks import Lock
from adt_core.wire import xml

_MESSAGE = {
    "number": Digits("@msgno", 3),
    "shortText": Text("@msgtext", 73),
    "selfExplanatory": Switch("@selfexplainatory"),
}


class MessageClassCodec(Codec):
    """The codec of a message class (MSAG). Given messages are merged by number."""

    row = types.MESSAGE_CLASS
    lists = ("messages",)

    def read(self, root: xml.Node) -> Values:
        found = [
            {name: kind.read(node) for name, kind in _MESSAGE.items()}
            for node in root.children("messages")
        ]
        return super().read(root) | {"messages": sorted(found, key=lambda m: str(m["number"]))}

    def settle(self, old: Values, new: Values, given: Values) -> None:
        messages = {message["number"]: message for message in old["messages"]}
        keys = ("number", "shortText", "delete", "longText")
        seen = set()
        for index, entry in enumerate(entries("messages", given.get("messages", ()), keys)):
            number = _MESSAGE["number"].check(f"messages[{index}].number", entry.get("number"))
            if number in seen:
                raise InvalidInput(f"Message {number} is given twice.")
            seen.add(number)
            if entry.get("longText"):
                raise InvalidInput(
                    f"The longText of message {number} cannot be written through ADT.",
                    hint="Leave it out, and maintain it in SE91.",
                )
            if Switch("").check("delete", entry.get("delete", False)):
                if not messages.pop(number, None):
                    raise InvalidInput(f"{self.ref} has no message {number} to delete.")
                continue
            text = _MESSAGE["shortText"].check(f"Message {number}", entry.get("shortText", ""))
            if not text:
                raise InvalidInput(f"Message {number} needs shortText, or delete: true.")
            fresh = {"number": number, "shortText": "", "selfExplanatory": True}
            messages[number] = messages.get(number, fresh) | {"shortText": text}
        new["messages"] = [messages[number] for number in sorted(messages)]

    def skeleton(self) -> list[xml.Element]:
        return []

    def start(self, root: Tree, values: Values) -> None:
        """Leave the skeleton as it is, since the create ignores messages."""

    def write(self, root: Tree, old: Values, new: Values) -> None:
        super().write(root, old, new)
        nodes = {node.get("msgno"): node for node in root.children("messages")}
        left = {message["number"]: message for message in old["messages"]}
        for message in new["messages"]:
            if (before := left.pop(message["number"], None)) is None:
                nodes[message["number"]] = root.add("messages")
                nodes[message["number"]].set("@documented", "false")
            if message != before:
                _fill(nodes[message["number"]], message)
        # A message that is merely left out stays.
        for number, message in left.items():
            nodes[number].remove()
            _fill(root.add("deletedmessages"), message)


def touched(before: str, after: str) -> list[str]:
    """The numbers of the messages that a change of the editable text alters or deletes."""
    old, new = (json.loads(text)["messages"] for text in (before, after))
    kept = {message["number"]: message for message in new}
    return [message["number"] for message in old if kept.get(message["number"]) != message]


def add_handles(root: Tree, lock: Lock) -> None:
    """Put each message's lock handle into the document.

    While the class stays locked, no message can be locked, so the handle of the class is used.
    """
    for name, otherwise in ("messages", None), ("deletedmessages", lock.handle):
        for node in root.children(name):
            if handle := lock.messages.get(node.get("msgno"), otherwise):
                node.set("@lockhandle", handle)


def _fill(node: Tree, message: Values) -> None:
    for name, kind in _MESSAGE.items():
        node.set(kind.path, kind.encode(message[name]))
