"""References to repository objects, and their mapping to and from URIs."""

import re
from urllib.parse import quote, unquote

from attrs import field, frozen

from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.types import MAIN, Content, ObjectType, object_type

ADT = "/sap/bc/adt"

_NAME = re.compile(r"(/[A-Z0-9_]+/)?[A-Z0-9_$%<>=&-]+")
_POSITION = re.compile(r"[#;]start=(\d+)(?:,(\d+))?")
_URI_PATTERNS = [
    (
        row,
        re.compile(
            f"{ADT}/{row.collection.replace('{group}', '(?P<group>[^/?#]+)')}"
            r"/(?P<name>[^/?#]+)(?:/includes/(?P<part>\w+))?",
            re.IGNORECASE,
        ),
    )
    # A member's URI starts with its group's, so members are tried first.
    for row in sorted(types.TYPES, key=lambda row: not row.in_group)
]


def object_name(name: str) -> str:
    """The name in upper case, if it can be the name of an object."""
    if not isinstance(name, str):
        raise TypeError(f"The name of an object is a string, not {type(name).__name__}.")
    upper = name.strip().upper()
    if not (name.isascii() and _NAME.fullmatch(upper)) or len(upper) > 120:
        raise InvalidInput(
            f"{name!r} is not an object name.",
            hint="Names consist of ASCII letters, digits and _, with an optional /NAMESPACE/.",
        )
    return upper


def segment(name: str) -> str:
    """A name as one path segment."""
    return quote(name.lower(), safe="").lower()


def _group_name(name: str | None) -> str | None:
    return object_name(name) if name else None


@frozen
class ObjectRef:
    """One repository object. Function modules and their includes also name their group."""

    type: ObjectType = field(converter=object_type)
    name: str = field(converter=object_name)
    group: str | None = field(default=None, converter=_group_name)

    def __attrs_post_init__(self) -> None:
        if self.type.in_group != bool(self.group):
            need = "needs its" if self.type.in_group else "has no"
            raise InvalidInput(f"The {self.type.label} {self.name} {need} function group.")

    def __str__(self) -> str:
        return f"{self.type.name} {self.name}"

    @property
    def collection_uri(self) -> str:
        """The URI of the collection in which the object is created."""
        return f"{ADT}/{self.type.collection.format(group=segment(self.group or ''))}"

    @property
    def uri(self) -> str:
        """The object's URI, which serves its metadata."""
        return f"{self.collection_uri}/{segment(self.name)}"

    @property
    def container(self) -> "ObjectRef | None":
        """The function group that the object belongs to, if any."""
        return ObjectRef(types.FUNCTION_GROUP, self.group) if self.group else None

    def generated(self, prefix: str, suffix: str = "") -> str:
        """The name that SAP derives from a group's: `SAPL` and `/DMO/G` give `/DMO/SAPLG`."""
        namespace, slash, bare = self.name.rpartition("/")
        return f"{namespace}{slash}{prefix}{bare}{suffix}"

    def source_uri(self, part: str = MAIN) -> str:
        """The URI of one source part. Raises `InvalidInput` if the type has no such part."""
        if self.type.content is Content.DOCUMENT:
            raise InvalidInput(f"A {self.type.label} has no source text.")
        part = self.type.part(part)
        return f"{self.uri}/source/main" if part == MAIN else f"{self.uri}/includes/{part}"

    def label(self, part: str = MAIN) -> str:
        """The object and its part for a message, such as `CLAS ZCL_ORDER (testclasses)`."""
        return str(self) if part == MAIN else f"{self} ({part})"


@frozen
class Location:
    """What a URI from SAP points at. Lines count from 1, columns from 0."""

    ref: ObjectRef | None = None
    """None if the URI is of a type that is not in the table."""
    part: str = MAIN
    line: int | None = None
    column: int | None = None


def locate(uri: str) -> Location:
    """Map a URI, with any query and fragment, back to the object, part and position."""
    position = _POSITION.search(uri)
    line, column = (int(position[1]), int(position[2] or 0)) if position else (None, None)
    for row, pattern in _URI_PATTERNS:
        if match := pattern.match(uri):
            try:
                group = unquote(match["group"]) if row.in_group else None
                ref = ObjectRef(row, unquote(match["name"]), group)
            except InvalidInput:
                break
            part = (match["part"] or MAIN).lower()
            return Location(ref, part if part in row.parts else MAIN, line, column)
    return Location(line=line, column=column)
