"""The kinds of value in a document: how each is read, checked and written."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from adt_core.abap.text import width
from adt_core.errors import InvalidInput
from adt_core.objects.refs import object_name
from adt_core.wire import xml

Values = dict[str, Any]

_NOT_A_LINE = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@frozen
class Text:
    """One line of text. SAP drops the blanks at its end."""

    path: str
    limit: int = 30
    default: Any = field(default="", kw_only=True)

    def read(self, root: xml.Node) -> Any:
        steps, _, attribute = self.path.partition("@")
        node = root.child(steps) if steps else root
        return self.decode(node[attribute] if attribute else node.text())

    def decode(self, stored: str) -> Any:
        return stored.rstrip()

    def encode(self, value: Any) -> str:
        return str(value)

    def check(self, name: str, value: object) -> Any:
        """The value as SAP will store it."""
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise InvalidInput(f"{name} must be text.")
        text = str(value).rstrip()
        if bad := _NOT_A_LINE.search(text):
            raise InvalidInput(f"{name} must be one line of text, but holds U+{ord(bad[0]):04X}.")
        if (length := width(text)) > self.limit:
            raise InvalidInput(f"{name} has {length} characters; the limit is {self.limit}.")
        return text


@frozen
class Name(Text):
    """The name of another object, or none."""

    def check(self, name: str, value: object) -> Any:
        text = super().check(name, value)
        try:
            return text and object_name(text)
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error.message}", hint=error.hint) from None


@frozen
class Number(Text):
    """A whole number, which SAP pads with zeros to `limit` digits."""

    default: Any = field(default=0, kw_only=True)

    def decode(self, stored: str) -> Any:
        return xml.number(stored)

    def encode(self, value: Any) -> str:
        return str(value).zfill(self.limit)

    def check(self, name: str, value: object) -> Any:
        if not re.fullmatch(f"0*[0-9]{{1,{self.limit}}}", str(value).strip()):
            raise InvalidInput(f"{name} must be a number from 0 to {'9' * self.limit}.")
        return int(str(value))


@frozen
class Digits(Text):
    """A number that keeps its leading zeros."""

    def check(self, name: str, value: object) -> Any:
        return str(Number("", self.limit).check(name, value)).zfill(self.limit)


@frozen
class Switch(Text):
    """True or false."""

    default: Any = field(default=False, kw_only=True)

    def decode(self, stored: str) -> Any:
        return stored.strip() == "true"

    def encode(self, value: Any) -> str:
        return "true" if value else "false"

    def check(self, name: str, value: object) -> Any:
        if not isinstance(value, bool):
            raise InvalidInput(f"{name} must be true or false.")
        return value


@frozen
class ChoiceField(Text):
    """One of some words, in any letter case."""

    options: Sequence[str] = field(kw_only=True)
    aliases: Mapping[str, str] = field(factory=dict, kw_only=True)

    def find(self, value: object) -> str | None:
        known = {option: option for option in self.options} | dict(self.aliases)
        return {plain(key): word for key, word in known.items()}.get(plain(str(value)))

    def check(self, name: str, value: object) -> Any:
        if (word := self.find(value)) is None:
            raise InvalidInput(
                f"{name} must be one of {', '.join(self.options)}, not {str(value)[:60]!r}."
            )
        return word


def plain(word: str) -> str:
    return re.sub(r"[\s_-]", "", word).upper()


def entries(name: str, value: object, keys: Sequence[str]) -> list[Values]:
    """A list of objects that have none but these keys."""
    if not isinstance(value, list | tuple) or not all(isinstance(v, Mapping) for v in value):
        raise InvalidInput(f"{name} must be a list of objects with {', '.join(keys)}.")
    for index, entry in enumerate(value):
        if unknown := [key for key in entry if key not in keys]:
            raise InvalidInput(f"{name}[{index}] has no {unknown[0]!r}. It has: {', '.join(keys)}.")
    return [{key: item for key, item in entry.items() if item is not None} for entry in value]
